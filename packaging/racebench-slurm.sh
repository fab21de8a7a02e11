#!/usr/bin/env bash
# Explores on a Slurm cluster: a job array with a task for each shard, then a job that merges their
# reports. The script submits itself for both.
set -euo pipefail

usage() {
    cat <<'END'
usage: racebench-slurm SHARDS FOLDER [SBATCH-OPTION...] -- run|scenario ARGS...

Every node must see racebench, the program and FOLDER, which gets report.json, report.txt, the
traces and each shard's log. Prints the ids of the array and of the job that merges. With sbatch's
--wait it waits for both, and exits as 'racebench merge' does.
END
}

refuse() {
    echo "racebench-slurm: $*" >&2
    exit 2
}

# A task may be requeued at any moment. Its report gets its name only when the shard is over, and
# the next try goes on from the checkpoint that SIGTERM left, or else from the start.
run_shard() {
    local racebench=$1 shards=$2 folder=$3 command=$4 status=0
    local report=$folder/shard-$SLURM_ARRAY_TASK_ID.json
    local part=$report.part${SLURM_RESTART_COUNT:-0}
    trap 'rm -f "$part"; exit 143' TERM
    "$racebench" "$command" --json --resume --shard "$SLURM_ARRAY_TASK_ID/$shards" \
        --out "$folder" "${@:5}" >"$part" || status=$?
    if ((status > 1)); then
        rm -f "$part"
        exit "$status"
    fi
    mv "$part" "$report"
}

merge_shards() {
    local racebench=$1 folder=$2 status=0
    shopt -s nullglob
    local reports=("$folder"/shard-*.json)
    if ((${#reports[@]} == 0)); then
        echo "racebench-slurm: no shard finished; $folder/shard-1.log may say why" >&2
        exit 3
    fi
    "$racebench" merge "${reports[@]}" || status=$?
    ((status > 1)) || "$racebench" merge --json "${reports[@]}" >"$folder/report.json" || status=$?
    exit "$status"
}

submit() {
    local shards=${1-} folder=${2-} options=() wait=() self array merge status=0
    [[ $shards =~ ^[1-9][0-9]*$ && $folder ]] || refuse "give SHARDS and FOLDER first; see --help"
    shift 2
    while (($#)); do
        case $1 in
        --) break ;;
        -W | --wait) wait=(--wait) ;;
        *) options+=("$1") ;;
        esac
        shift
    done
    [[ ${2-} == run || ${2-} == scenario ]] || refuse "'run' or 'scenario' must follow '--'"
    shift
    [[ " $* " != *" --stdin"[\ =]"- "* ]] || refuse "a shard has no standard input; give --stdin a file"
    command -v sbatch >/dev/null || refuse "sbatch is not on the PATH; run this on a Slurm cluster"
    mkdir -p -- "$folder"
    folder=$(realpath -- "$folder")
    [[ ! -e $folder/jobs ]] || refuse "$folder holds an earlier run; name a new folder"
    self=$(realpath -- "${BASH_SOURCE[0]}")

    local racebench=${self%/*}/racebench logs=${folder//%/%%}
    array=$(sbatch --parsable --job-name racebench --requeue "${options[@]}" --array "1-$shards" \
        --open-mode append --output "$logs/shard-%a.log" \
        "$self" --as-shard "$racebench" "$shards" "$folder" "$@")
    echo "${array%%;*}" | tee "$folder/jobs"
    # afterany: if a task fails for good, the merge still runs, and names the missing shard.
    merge=$(sbatch --parsable --job-name racebench-merge --requeue "${options[@]}" "${wait[@]}" \
        --dependency "afterany:${array%%;*}" --open-mode truncate --output "$logs/report.txt" \
        "$self" --as-merge "$racebench" "$folder") || status=$?
    echo "${merge%%;*}" | tee -a "$folder/jobs"
    exit "$status"
}

case ${1-} in
-h | --help) usage ;;
--as-shard) run_shard "${@:2}" ;;
--as-merge) merge_shards "${@:2}" ;;
*) submit "$@" ;;
esac
