name: Nightly campaign

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
    inputs:
      time:
        description: How long each shard runs, up to 4h
        default: 4h

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - name: Run the campaign
        timeout-minutes: 330
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          TIME: ${{ inputs.time || '4h' }}
        # Each night starts at seeds of its own. Status 3 is an unknown, which the report shows. A shard that
        # compares no program has status 2.
        run: |
          first=$((GITHUB_RUN_NUMBER % 400 * 10000000))
          ci/nightly campaign --seeds "$first.." --shard "$SHARD" --time "$TIME" || [ $? -eq 3 ]
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: campaign
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && ci/setup && cargo build --locked --release
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - name: Merge the shards
        run: target/release/vouch merge shards/* --out campaign --must-compare || [ $? -eq 3 ]
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: campaign
          path: campaign
          overwrite: true
