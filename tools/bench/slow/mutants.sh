#!/usr/bin/env bash
# Builds the runtime without each of its locks and wake-ups in turn, and counts the mutants that
# racebench catches in 1,000 seeds. Real threads under ThreadSanitizer get the time that those seeds
# take on the intact runtime. Usage: mutants.sh BUILD
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../..")
build=$(realpath "$1")
racebench=$build/bin/racebench
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

workloads=(tests/scenarios/engine_workload.c scenarios/engine_push_order/scenario.c
    scenarios/model_inference/scenario.c scenarios/random_graphs/scenario.c)
seeds_each=$((1000 / ${#workloads[@]}))
target_percent=90
hang_seconds=2 # a run on real threads takes a tenth of that

cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }
dnnl=$(cached DNNL_LIBRARY)
flags=(-O2 -g -D_GNU_SOURCE -I"$root" -I"$root/scheduler/include" -I"$(cached DNNL_INCLUDE_DIR)")
export TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1

# compile TOOL ARGS...: TOOL is racebench or tsan.
compile() {
    local compiler=("$racebench" cc)
    [[ $1 == racebench ]] || compiler=(clang -fsanitize=thread)
    "${compiler[@]}" "${flags[@]}" "${@:2}"
}

# prepare TOOL: the intact runtime as an archive, and each workload as an object.
prepare() {
    local tool=$1 source i
    mkdir "$work/$tool"
    while read -r source; do
        compile "$tool" -c "$source" -o "$work/$tool/part-${source//\//-}.o"
    done < <(jq -r --arg runtime "$root/runtime/" \
        '[.[].file | select(startswith($runtime))] | unique[]' "$build/compile_commands.json"
        echo "$root/scenarios/support/support.c")
    ar rcs "$work/$tool/runtime.a" "$work/$tool"/part-*.o
    for i in "${!workloads[@]}"; do
        compile "$tool" -c "$root/${workloads[i]}" -o "$work/$tool/$i.o"
    done
}

# link TOOL SOURCE: the workloads, with SOURCE in the place of its original.
link() {
    local tool=$1 i
    compile "$tool" -c "$2" -o "$work/$tool/mutant.o"
    for i in "${!workloads[@]}"; do
        compile "$tool" "$work/$tool"/{"$i".o,mutant.o,runtime.a} "$dnnl" \
            -Wl,-rpath,"$(dirname "$dnnl")" -o "$work/$tool/$i"
    done
}

# Prints the first finding and the seeds used up to it, or nothing.
explore() {
    local i status
    for i in "${!workloads[@]}"; do
        status=0
        "$racebench" run --json --jobs 1 --fail-fast --seeds "$seeds_each" --out "$work/out" \
            "$work/racebench/$i" >"$work/report.json" || status=$?
        ((status <= 1)) || return "$status"
        ((status == 0)) && continue
        jq -r --argjson before $((i * seeds_each)) \
            '.findings | min_by(.first_seed) | "\(.kind), seed \($before + .first_seed)"' \
            "$work/report.json"
        return
    done
}

milliseconds() { echo $((${EPOCHREALTIME//[.,]/} / 1000)); }

# stress MILLISECONDS: runs the workloads in turn on real threads. Prints the first failure.
stress() {
    local deadline=$(($(milliseconds) + $1)) runs=0 status=0
    while ((status == 0 && $(milliseconds) < deadline)); do
        { timeout "$hang_seconds" "$work/tsan/$((runs++ % ${#workloads[@]}))"; } &>/dev/null ||
            status=$?
    done
    case $status in
    0) ;;
    66) echo "report, run $runs" ;;
    124) echo "hang, run $runs" ;;
    *) echo "crash, run $runs" ;;
    esac
}

# mutate FILE LINE: drops that wake-up, or that lock and the unlock after it.
mutate() {
    awk -v line="$2" '
        NR == line { held = /pthread_mutex_lock/; print ";"; next }
        held && /pthread_mutex_unlock/ { held = 0; print ";"; next }
        { print }' "$root/$1" >"$work/mutant.c"
}

for tool in racebench tsan; do
    prepare "$tool"
    link "$tool" "$root/runtime/engine/engine.c"
done
start=$(milliseconds)
false_alarm=$(explore)
budget=$(($(milliseconds) - start))
false_alarm+=$(stress "$budget")
if [[ $false_alarm ]]; then
    echo "mutants.sh: the intact runtime fails ($false_alarm), so no count would mean anything" >&2
    exit 1
fi

total=0 explored=0 stressed=0
row() { printf '%-28s %-8s %-26s %s\n' "$@"; }
row without "" racebench "real threads under TSan"
while IFS=: read -r file line call; do
    mutate "$file" "$line"
    link racebench "$work/mutant.c"
    link tsan "$work/mutant.c"
    by_racebench=$(explore)
    by_tsan=$(stress "$budget")
    ((++total))
    [[ -z $by_racebench ]] || ((++explored))
    [[ -z $by_tsan ]] || ((++stressed))
    [[ $call == *lock ]] && what=lock || what=wake-up
    row "${file#runtime/}:$line" "$what" "${by_racebench:-SURVIVED}" "${by_tsan:-SURVIVED}"
done < <(cd "$root" && grep -rnoE 'pthread_(mutex_lock|cond_signal|cond_broadcast)' runtime |
    sort -t: -k1,1 -k2,2n)

echo "racebench caught $explored of $total within 1,000 seeds (target: $target_percent%)"
echo "real threads under TSan caught $stressed of $total in the same time, $budget ms a mutant"
((explored * 100 >= total * target_percent))
