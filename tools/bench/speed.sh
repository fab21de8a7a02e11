#!/usr/bin/env bash
# Schedules a second, and how cost grows, each beside its baseline. Usage: speed.sh BUILD
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..")
racebench=$(realpath "$1")/bin/racebench
scenarios=$(realpath "$1")/lib/racebench/scenarios
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
# Otherwise TSan sleeps for a second at exit, which would flatter racebench.
export TSAN_OPTIONS=atexit_sleep_ms=0

lost_update=$root/tests/programs/pthread/lost_update.c
large=$root/tests/scheduler/subjects/large.c
cc -O2 "$root/tools/bench/restart.c" -o restart
cc -O1 -pthread "$lost_update" -o lost_update.plain
clang -O1 -fsanitize=thread "$large" -o large.tsan
"$racebench" cc -O1 "$lost_update" -o lost_update
"$racebench" cc -O1 "$large" -o large

calc() { jq -n "$1"; }
one_core() { taskset -c "$(taskset -cp $$ | sed 's/.*: \([0-9]*\).*/\1/')" "$@"; }
# The best of three runs, since noise only ever adds time.
best() { for _ in 1 2 3; do "${@:2}"; done | jq -s "$1"; }
starts() { one_core ./restart "$@" 2>/dev/null | tail -n 1; }
# Whole commands are timed, with their start-up and their reports.
seconds() {
    local start=$EPOCHREALTIME
    "$@" >/dev/null || (($? == 1))
    calc "$EPOCHREALTIME - $start"
}
explore() { one_core "$racebench" run --jobs 1 "$@"; }
peak_kib() { /usr/bin/time -f %M "$racebench" run --jobs 1 "$@" 2>&1 >/dev/null | tail -n 1; }

# row WORK OURS BASELINE UNIT least|most|- TARGET
row() {
    local ratio verdict=""
    ratio=$(calc "$2 / $3")
    [[ $5 == - ]] ||
        verdict="at $5 $6: $(jq -rn "if (\"$5\" == \"least\") == ($ratio >= $6) then \"met\" else \"MISSED\" end")"
    printf '%-52s %11.6g %11.6g %-4s %9.3g  %s\n' "$1" "$2" "$3" "$4" "$ratio" "$verdict"
}
printf '%-52s %11s %11s %-4s %9s  %s\n' work racebench baseline unit ratio target

row "headline command on all cores, against its limit" \
    "$(best min seconds "$racebench" scenario ndarray_layout --seeds 1000)" 5 s most 1

plain=$(best max starts 1000 ./lost_update.plain)
row "lost_update.c, against starting it plain" \
    "$(calc "1e6 / $(best min seconds explore --seeds 1000000 ./lost_update)")" "$plain" /s least 100
row "lost_update.c with fork isolation, likewise" \
    "$(calc "2000 / $(best min seconds explore --seeds 2000 --isolation fork ./lost_update)")" \
    "$plain" /s least 1

if [[ -x $scenarios/ndarray_layout/fixed.tsan ]]; then
    row "ndarray_layout fixed, against starting it under TSan" \
        "$(calc "20000 / $(best min seconds explore --seeds 20000 "$scenarios/ndarray_layout/fixed")")" \
        "$(OMP_NUM_THREADS=1 best max starts 40 "$scenarios/ndarray_layout/fixed.tsan")" /s least 200
else
    echo "SKIPPED ndarray_layout against TSan: this build has no TSan scenarios"
fi

for way in events:"a table" stream:"fresh memory" locks:"one lock"; do
    target=(most 1)
    [[ $way != locks* ]] || target=(- -)
    row "10 million events on ${way#*:}, against TSan" \
        "$(best min seconds explore --seeds 1 ./large "${way%:*}" 10000000 fixed)" \
        "$(best min seconds one_core ./large.tsan "${way%:*}" 10000000 fixed)" s "${target[@]}"
done

for way in stream locks; do
    row "time of 10 million events ($way), against 1 million" \
        "$(best min seconds explore --seeds 4 ./large "$way" 10000000 fixed)" \
        "$(best min seconds explore --seeds 4 ./large "$way" 1000000 fixed)" s most 12
    row "memory, likewise" "$(peak_kib --seeds 4 ./large "$way" 10000000 fixed)" \
        "$(peak_kib --seeds 4 ./large "$way" 1000000 fixed)" KiB most 12
done

event_ns() { explore --json --seeds "$2" ./large threads "$1" fixed | jq '1e9 * .seconds / .events'; }
row "an event among 1,000 threads, against 100" \
    "$(best min event_ns 1000 100)" "$(best min event_ns 100 2000)" ns most 12

side_by_side() {
    "$racebench" run --jobs 1 --seeds 500000 ./lost_update &
    "$racebench" run --jobs 1 --seeds 500000 --first-seed 500001 ./lost_update
    wait
}
row "--jobs 2, against two runs side by side" \
    "$(calc "1e6 / $(best min seconds "$racebench" run --jobs 2 --seeds 1000000 ./lost_update)")" \
    "$(calc "1e6 / $(best min seconds side_by_side)")" /s least 0.9
