#!/usr/bin/env bash
# Explains 10 traces of each faulty program and scenario variant, and checks each cause against the
# lines at fault. Usage: [TRACES=N] [ONLY=PATTERN] causes.sh BUILD
# A program marks those lines "// cause", and causes.jq says what counts as right.
set -euo pipefail
shopt -s inherit_errexit

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../..")
racebench=$(realpath "$1")/bin/racebench
traces=${TRACES:-10}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# SCENARIO VARIANT KIND FILE PATTERN: the lines of FILE that match are at fault.
variants='
concat_padding bug heap-overflow runtime/dnnl/primitive.c rb_opaque_
engine_push_order bug deadlock scenarios/engine_push_order/bug.c rt_var_request
engine_wakeup bug deadlock scenarios/engine_wakeup/bug.c atomic_
fused_op_infer bug assertion scenarios/fused_op_infer/bug.c rt_graph_(move|erase)|subgraph.=
ndarray_layout bug wrong-result scenarios/ndarray_layout/bug.c stored
ndarray_layout upstream-fix wrong-result scenarios/ndarray_layout/upstream-fix.c stored|make_plain.c|push_update
openmp_workspace bug wrong-result scenarios/openmp_workspace/bug.c part.number
primitive_cache bug wrong-result scenarios/primitive_cache/bug.c key.=
primitive_cache upstream-fix wrong-result scenarios/primitive_cache/upstream-fix.c key.=
primitive_sharing bug wrong-result runtime/dnnl/primitive.c rb_opaque_begin'

header() { sed -n "s|^// $2: *||p" "$1"; }

# judge_traces NAME FILE LINES ENDS KINDS COMMAND...: a line for each trace, which go round KINDS.
judge_traces() {
    local name=$1 file=$2 lines=$3 ends=$4 kinds n trace ignored kind
    read -ra kinds <<<"$5"
    for ((n = 0; n < traces; n++)); do
        ignored=()
        for kind in data-race wrong-result assertion crash deadlock livelock use-after-free \
            double-free heap-overflow misuse exit-status; do
            [[ $kind == "${kinds[n % ${#kinds[@]}]}" ]] || ignored+=(--ignore "$kind")
        done
        trace=$("${@:6:2}" --json --jobs 1 --fail-fast --first-seed $((n * 100000 + 1)) \
            --seeds 50000 "${ignored[@]}" "${@:8}" | jq -r '.findings[0].trace') || true
        "$racebench" explain --json "$trace" 2>/dev/null |
            jq -r --arg name "$name" --arg file "${file##*/}" --arg lines "$lines" \
                --arg ends "$ends" -f "$root/tools/bench/slow/causes.jq" |
            grep . || printf 'wrong\t%s\tno explanation\n' "$name"
    done
}

lines_of() { grep -nE "$2" "$1" | cut -d: -f1 | xargs; }

judge_program() {
    local source=$1 flags options kinds driver=cc
    [[ $source == *.c ]] || driver=c++
    read -ra flags <<<"$(header "$source" flags)"
    read -ra options <<<"$(header "$source" options | sed 's/--scheduler exhaustive//')"
    header "$source" suppress >rules
    [[ ! -s rules ]] || options+=(--suppressions rules)
    # A race's cause is its two accesses, so it is asked for only where there is nothing else.
    kinds=$(header "$source" expect | sed -E 's/data-race (.)/\1/; s/(.) data-race/\1/')
    "$racebench" $driver -O1 "$source" "${flags[@]}" -o program
    judge_traces "${source#"$root/tests/programs/"}" "$source" "$(lines_of "$source" '// cause$')" \
        all "$kinds" "$racebench" run "${options[@]}" ./program
}

judge_job() {
    cd "$(mktemp -d -p "$work")"
    if (($# == 1)); then
        judge_program "$1"
    else
        judge_traces "$1/$2" "$4" "$(lines_of "$root/$4" "$5")" any "$3" \
            "$racebench" scenario "$1" --variant "$2"
    fi
}

export root racebench traces work
export -f header judge_traces lines_of judge_program judge_job
{ echo "$variants" && grep -l '^// expect: [a-z]' "$root"/tests/programs/*/*; } |
    grep -E "${ONLY:-.}" | xargs -L 1 -P "$(nproc)" bash -c 'judge_job "$@"' job >"$work/verdicts"

grep -v $'^right\t' "$work/verdicts" | sort | uniq -c || true
awk -F '\t' '
    { all++; count[$1]++; if ($3 != "data-race") { hard++; hard_right += $1 ~ /^right/ } }
    END {
        right = count["right"] + count["right-but-unsure"]
        printf "%d traces: %.1f%% right (%d of them called unsure), %.1f%% wrong and unsure, " \
            "%.1f%% wrong and sure\n", all, 100 * right / all, count["right-but-unsure"],
            100 * count["unsure"] / all, 100 * count["wrong"] / all
        if (hard) printf "of the %d that are no data race: %.1f%% right\n", hard, 100 * hard_right / hard
        exit right < 0.9 * all || count["wrong"] > 0.02 * all
    }' "$work/verdicts"
