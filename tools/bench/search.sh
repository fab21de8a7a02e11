#!/usr/bin/env bash
# How many schedules the search needs: the mean, over disjoint ranges of seeds, of the schedules up
# to the first expected finding (one other than a data race, where there is one).
#
# usage: search.sh BUILD [STRATEGY...]      a column for each strategy; the default is auto
#   ONLY=REGEX      only the rows with such a name
#   RANGES, SEEDS   the number of ranges (20) and the seeds in each (10000)
# Exits 1 if auto misses a range or exceeds a row's limit.
set -euo pipefail
shopt -s inherit_errexit

build=${1:?usage: search.sh BUILD [STRATEGY...]}
shift
strategies=("${@:-auto}")
root=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../..
racebench=$build/bin/racebench
own=$root/tests/scheduler/strategy/programs
ranges=${RANGES:-20}
seeds=${SEEDS:-10000}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
status=0

is_wanted() { [[ $1 =~ ${ONLY:-.} ]]; }

# Prints the JSON report of 'racebench ARGS...', whether or not it found something. 'run' runs the
# program that was built last.
report() {
    local program=()
    [[ $1 != run ]] || program=("$work/program")
    "$racebench" "$@" --json --out "$work/out" "${program[@]}" || (($? == 1))
}

# mean ARGS...: prints the mean for 'racebench ARGS...', or '-' once a range has no finding.
mean() {
    local range first found total=0
    for ((range = 0; range < ranges; range++)); do
        first=$((1 + range * seeds))
        found=$(report "$@" --fail-fast --jobs 1 --first-seed "$first" --seeds "$seeds" |
            jq '[.findings[].first_seed] | min')
        if [[ $found == null ]]; then
            echo -
            return
        fi
        total=$((total + found - first + 1))
    done
    jq -n "$total / $ranges * 10 | round / 10"
}

# row NAME LIMIT EXPECTED ALLOWED ARGS...
row() {
    local name=$1 limit=$2 ignored=$4 options=() kind strategy value verdict=
    [[ $3 == data-race ]] || ignored+=" data-race"
    shift 4
    for kind in $ignored; do options+=(--ignore "$kind"); done
    printf '%-36s %6s' "$name" "$limit"
    for strategy in "${strategies[@]}"; do
        value=$(mean "$@" "${options[@]}" --scheduler "$strategy")
        printf ' %10s' "$value"
        if [[ $strategy == auto ]] && [[ $value == - || $(jq -n "$value > $limit") == true ]]; then
            verdict='  MISSED'
            status=1
        fi
    done
    printf '%s\n' "$verdict"
}

header() { sed -n "s|^// $2: *||p" "$1"; }

# program NAME LIMIT SOURCE [FLAG...]
program() {
    local name=$1 limit=$2 source=$3 compiler=cc flags
    shift 3
    is_wanted "$name" || return 0
    [[ $source == *.c ]] || compiler=c++
    read -ra flags <<<"$(header "$source" flags)"
    "$racebench" "$compiler" -O1 -g "$source" "$@" "${flags[@]}" -o "$work/program"
    row "$name" "$limit" "$(header "$source" expect)" "$(header "$source" allow)" run
}

cases() {
    local name limit
    for name in torn_pair two_stage aba_pool evicted_entry fence_publish lock_order lost_update \
        lost_wakeup shared_scratch stolen_item unlocked_counter c11_lazy_table futex_event \
        future_before_result notify_after_free spin_handshake timed_out_request \
        write_under_read_lock; do
        case $name in
        torn_pair) limit=20 ;;
        aba_pool) limit=500 ;;
        *) limit=50 ;;
        esac
        program "$name" "$limit" "$(find "$root/tests/programs" -name "$name.c*")"
    done
}

buried_windows() {
    local depth kind name
    for depth in 2 3 4; do
        for kind in private shared locked idle; do
            program "depth $depth, $kind noise" 50 "$own/buried_window.c" -DDEPTH="$depth" \
                -DKIND="${kind}_noise"
        done
        program "depth $depth, noise inside too" 50 "$own/buried_window.c" -DDEPTH="$depth" \
            -DKIND=shared_noise -DINSIDE='shared_noise()'
        program "depth $depth, 30 copies" 50 "$own/buried_window.c" -DDEPTH="$depth" \
            -DKIND=shared_noise -DCOPIES=30
    done
    for name in buried_update one_slot_of_many polled_window unrolled_noise; do
        program "$name" 50 "$own/$name.c"
    done
    program early_flag 50 "$own/early_flag.c"
    program long_rally 250 "$own/long_rally.c"
    program last_round 250 "$own/last_round.c"
    program three_parties 250 "$own/three_parties.c"
}

scenarios() {
    local manifest name variant expected allowed
    for manifest in "$root"/scenarios/*/scenario.json; do
        name=$(basename "$(dirname "$manifest")")
        while IFS=: read -r variant expected allowed; do
            is_wanted "$name $variant" || continue
            row "$name $variant" 50 "$expected" "$allowed" scenario "$name" --variant "$variant"
        done < <(jq -r '.variants[] | select(.expect != []) |
            [.name, (.expect, .allow | join(" "))] | join(":")' "$manifest")
    done
}

wrong_results() {
    local strategy
    printf '\nwrong results in 2000 schedules of ndarray_layout, variant bug\n'
    for strategy in threads auto random pct pos surw reads-from; do
        printf '%-12s %6s\n' "$strategy" "$(
            report scenario ndarray_layout --variant bug --scheduler "$strategy" --seeds 2000 |
                jq '[.findings[] | select(.kind == "wrong-result").count] | add // 0'
        )"
    done
}

printf '%-36s %6s' 'schedules to the first finding' limit
printf ' %10s' "${strategies[@]}"
printf '\n'
cases
buried_windows
scenarios
! is_wanted 'wrong results' || wrong_results
exit "$status"
