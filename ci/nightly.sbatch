#!/usr/bin/env bash
# A campaign as a Slurm job array, with a shard for each task. Build first, then submit it from the repository's root:
#
#     sbatch --array=1-32 ci/nightly.sbatch night --time 8h
#     vouch merge night/shard-* --out night/all
#
# Each shard begins with what DIR/all holds, so it knows the bugs that the others found and the marks on them.
# A task that is requeued resumes its shard. To submit only some tasks again, set SHARDS to the size of the whole array.
#SBATCH --job-name=vouch-nightly
#SBATCH --array=1-8
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=2G
#SBATCH --time=10:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

out=${1:?usage: sbatch ci/nightly.sbatch DIR [FLAG OF vouch fuzz]...}
shift
[ $# -gt 0 ] || set -- --time 8h

# The tasks share one checkout, so none of them may build in it.
export VOUCH=${VOUCH:-$PWD/target/release/vouch}
shard=$out/shard-$SLURM_ARRAY_TASK_ID
if [ -d "$out/all" ]; then
  # Any status but 2 speaks only of earlier nights.
  "$VOUCH" merge "$out/all" --out "$shard" >/dev/null || [ $? -ne 2 ]
fi
exec ci/nightly "$shard" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
  --shard "$SLURM_ARRAY_TASK_ID/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" "$@"
