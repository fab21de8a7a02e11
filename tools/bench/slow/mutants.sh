#!/usr/bin/env bash
# Builds the runtime without each of its locks and wake-ups in turn, and counts the mutants that
# racebench catches in 1,000 seeds. Real threads under ThreadSanitizer get the time that those seeds
# take on the intact runtime. Usage: mutants.sh BUILD
set -euo pipefail
shopt -s inherit_errexit

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../..")
build=$(realpath "$1")
racebench=$build/bin/racebench
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

workloads=(tests/scenarios/engine_workload.c scenarios/engine_push_order/scenario.c
    scenarios/model_inference/scenario.c scenarios/random_graphs/scenario.c)
seeds_each=$((1000 / ${#workloads[@]}))
target_percent=90
dnnl=$(sed -n 's/^DNNL_LIBRARY:FILEPATH=//p' "$build/CMakeCache.txt")
runs=() # for each workload: how many on real threads take as long as its seeds, rounded up

compile() { "$racebench" cc -O2 -D_GNU_SOURCE -I"$root" -c "$1" -o "$work/$2"; }

# attempt WORKLOAD OPTION...: links it with mutant.o in the place of the original, and explores it.
attempt() {
    local workload=$1 mode=()
    shift
    [[ $1 != --tsan ]] || mode=(--tsan)
    "$racebench" cc "${mode[@]}" "$work/$workload.o" "$work/mutant.o" \
        "$build/scenarios/libscenario_support.a" "$build/runtime/librt_runtime_instrumented.a" \
        "$dnnl" -lm -Wl,-rpath,"$(dirname "$dnnl")" -o "$work/program"
    "$racebench" run "$@" --json --jobs 1 --fail-fast --out "$work/out" "$work/program" \
        >"$work/report.json" || (($? == 1))
}

by_racebench() { attempt "$1" --seeds "$seeds_each"; }
by_tsan() { attempt "$1" --tsan --scheduler threads --seeds "${runs[$1]}"; }

# first_catch METHOD: prints the first finding, and the schedules run up to it, or nothing.
first_catch() {
    local workload before=0 caught
    for workload in "${!workloads[@]}"; do
        "$1" "$workload"
        caught=$(jq -r --argjson before "$before" \
            '.findings | min_by(.first_seed) // empty | "\(.kind) at \($before + .first_seed)"' \
            "$work/report.json")
        [[ -z $caught ]] || break
        before=$((before + $(jq .schedules "$work/report.json")))
    done
    echo "$caught"
}

# mutate FILE LINE: drops that wake-up, or that lock and the unlock after it.
mutate() {
    awk -v line="$2" '
        NR == line { held = /pthread_mutex_lock/; print ";"; next }
        held && /pthread_mutex_unlock/ { held = 0; print ";"; next }
        { print }' "$root/$1" >"$work/mutant.c"
    compile "$work/mutant.c" mutant.o
}

require_clean() {
    jq -e '.findings == []' "$work/report.json" >/dev/null && return
    echo "mutants.sh: $1 fails on the intact runtime, so no count would mean anything" >&2
    exit 1
}

mutate runtime/engine/engine.c 0
budget=0
for workload in "${!workloads[@]}"; do
    compile "$root/${workloads[workload]}" "$workload.o"
    by_racebench "$workload"
    require_clean "${workloads[workload]}"
    seconds=$(jq .seconds "$work/report.json")
    runs[workload]=10
    by_tsan "$workload"
    require_clean "${workloads[workload]} under ThreadSanitizer"
    runs[workload]=$(jq "$seconds / (.seconds / .schedules) | ceil" "$work/report.json")
    budget=$((budget + runs[workload]))
done

total=0 explored=0 stressed=0
row() { printf '%-26s %-8s %-24s %s\n' "$@"; }
row without "" racebench "real threads under TSan"
while IFS=: read -r -u 3 file line call; do
    mutate "$file" "$line"
    ours=$(first_catch by_racebench)
    theirs=$(first_catch by_tsan)
    ((++total))
    [[ -z $ours ]] || ((++explored))
    [[ -z $theirs ]] || ((++stressed))
    what=wake-up
    [[ $call != *lock ]] || what=lock
    row "${file#runtime/}:$line" "$what" "${ours:-SURVIVED}" "${theirs:-SURVIVED}"
done 3< <(cd "$root" && grep -rnoE 'pthread_(mutex_lock|cond_signal|cond_broadcast)' runtime |
    sort -t: -k1,1 -k2,2n)

echo "racebench caught $explored of $total within 1,000 seeds (target: $target_percent%)"
echo "real threads under TSan caught $stressed of $total in the same time, $budget runs"
((explored * 100 >= total * target_percent))
