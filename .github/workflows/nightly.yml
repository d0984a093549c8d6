name: Nightly campaign

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
    inputs:
      time:
        description: How long each shard runs, up to 4h
        default: 4h
      known:
        description: A bug to mark as known first
      note:
        description: Why it need not fail the night

permissions:
  contents: read
  actions: read

# Each night starts from the folder that the last one left.
concurrency: campaign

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
      - name: Fetch the last night's folder
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          run=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=campaign" \
            --jq '[.artifacts[] | select(.expired | not)] | max_by(.created_at) | .workflow_run.id // empty')
          [ -z "$run" ] || gh run download "$run" --name campaign --dir campaign
      - name: Mark a bug as known
        if: ${{ inputs.known }}
        env:
          BUG: ${{ inputs.known }}
          NOTE: ${{ inputs.note }}
        run: |
          "$(ci/build)/vouch" known --note="$NOTE" -- campaign "$BUG"
      - name: Run the campaign
        timeout-minutes: 330
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          TIME: ${{ inputs.time || '4h' }}
        # Status 3 is an unknown, which the report shows. A shard that compares no program has status 2.
        run: ci/nightly campaign --shard "$SHARD" --time "$TIME" || [ $? -eq 3 ]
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
