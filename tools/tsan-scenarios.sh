#!/usr/bin/env bash
# usage: tsan-scenarios.sh BUILD-FOLDER
# Runs every variant on real threads under clang's ThreadSanitizer. It must report a race in those
# whose scenario.json expects one and in no other, and a fixed variant must show nothing at all.
set -euo pipefail

build=$1
runs=50
# Real threads show a race only when they happen to overlap, on a busy machine in 1 run of 100 or
# fewer. At 1 in 300, forty rounds miss it about once in 800 times. Most need one round.
rounds=40

kinds_shown() {
    {
        "$build/bin/racebench" scenario "$1" --variant "$2" --tsan --scheduler threads \
            --seeds "$runs" --out "$build/tsan/out" --json || (($? == 1))
    } | jq -r '[.findings[].kind] | unique | join(" ")'
}

# check SCENARIO VARIANT RACY
check() {
    local kinds round=1 verdict=ok
    kinds=$(kinds_shown "$1" "$2") || return
    while [[ $3 == true && $kinds != *data-race* ]] && ((round++ < rounds)); do
        kinds=$(kinds_shown "$1" "$2") || return
    done
    if [[ $3 == true && $kinds != *data-race* ]]; then
        round=$rounds verdict="FAILED: no race was reported"
    elif [[ $3 == false && $kinds == *data-race* || $2 == fixed && $kinds ]]; then
        verdict="FAILED: see 'racebench scenario $1 --variant $2 --tsan --scheduler threads'"
    fi
    printf '%-18s %-13s %4d runs  %-24s %s\n' "$1" "$2" $((round * runs)) "${kinds:-nothing}" "$verdict"
    [[ $verdict == ok ]]
}

passed=0 failed=0
for manifest in "$build"/lib/racebench/scenarios/*/scenario.json; do
    variants=$(jq -r '.variants[] | "\(.name) \(any(.expect_tsan[]; . == "data-race"))"' "$manifest")
    while read -r variant racy; do
        if check "$(basename "$(dirname "$manifest")")" "$variant" "$racy" </dev/null; then
            passed=$((passed + 1))
        else
            failed=$((failed + 1))
        fi
    done <<<"$variants"
done
echo "$passed passed, $failed failed"
((failed == 0))
