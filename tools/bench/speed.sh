#!/usr/bin/env bash
# What a schedule and a verdict cost, each beside its baseline. Usage: speed.sh BUILD
#   ONLY=REGEX      only the parts with such a name: rates, gains, one_schedule, computations,
#                   verdicts, deadlines, growth
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..")
racebench=$(realpath "$1")/bin/racebench
scenarios=$(realpath "$1")/lib/racebench/scenarios
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
# Otherwise TSan sleeps for a second at exit, which would flatter racebench.
export TSAN_OPTIONS=atexit_sleep_ms=0

# ---- Programs ----

# build plain|tsan|explored NAME...: each program of the tests or of this folder, as
# NAME.plain, NAME.tsan or NAME.
build() {
    local name source program compiler
    for name in "${@:2}"; do
        source=$(find "$root"/{tests/{libraries,programs,scheduler,tools},tools/bench} \
            -name "$name.c" -o -name "$name.cpp" | sort | head -n 1)
        program=$name.$1
        case $1,$source in
        plain,*.c) compiler=(clang -pthread) ;;
        plain,*) compiler=(clang++ -pthread) ;;
        tsan,*.c) compiler=(clang -fsanitize=thread) ;;
        tsan,*) compiler=(clang++ -fsanitize=thread) ;;
        *.c) compiler=("$racebench" cc) program=$name ;;
        *) compiler=("$racebench" c++) program=$name ;;
        esac
        [[ -e $program ]] || "${compiler[@]}" -O1 -g "$source" -o "$program"
    done
}

cc -O2 "$root/tools/bench/restart.c" -o restart

# ---- Measuring ----

calc() { jq -n "$1"; }
one_core() { taskset -c "$(taskset -cp $$ | sed 's/.*: \([0-9]*\).*/\1/')" "$@"; }
# The best of three runs, since noise only ever adds time.
best() { for _ in 1 2 3; do "${@:2}"; done | jq -s "$1"; }
starts() { one_core ./restart "$@" 2>/dev/null | tail -n 1; }
explore() { one_core "$racebench" run --jobs 1 "$@"; }

# Whole commands are timed, with their start-up and their reports.
seconds() {
    local start=$EPOCHREALTIME
    "$@" >/dev/null || (($? == 1))
    calc "$EPOCHREALTIME - $start"
}

peak_mib() { calc "$(/usr/bin/time -f %M "$@" 2>&1 >/dev/null | tail -n 1) / 1024"; }
our_peak_mib() { peak_mib "$racebench" run --jobs 1 "$@"; }

# Captured output lies in shared memory, which no process's size counts.
peak_with_output_mib() {
    local before most now
    before=$(awk '/^Shmem:/ { print $2 }' /proc/meminfo)
    most=$before
    our_peak_mib "$@" >peak &
    while kill -0 $! 2>/dev/null; do
        now=$(awk '/^Shmem:/ { print $2 }' /proc/meminfo)
        most=$((now > most ? now : most))
    done
    calc "$(<peak) + ($most - $before) / 1024"
}

# row WORK OURS BASELINE UNIT least|most TARGET
row() {
    local ratio verdict
    ratio=$(calc "$2 / $3")
    verdict="at $5 $6: $(jq -rn "if (\"$5\" == \"least\") == ($ratio >= $6) then \"met\" else \"MISSED\" end")"
    printf '%-56s %11.6g %11.6g %-4s %9.3g  %s\n' "$1" "$2" "$3" "$4" "$ratio" "$verdict"
}

# ---- The parts ----

rate() { calc "$1 / $(best min seconds explore --seeds "$@")"; }

rates() {
    build explored lost_update
    build plain lost_update
    row "headline command on all cores, against its limit" \
        "$(best min seconds "$racebench" scenario ndarray_layout --seeds 1000)" 5 s most 1

    local plain fixed=$scenarios/ndarray_layout/fixed
    plain=$(best max starts 1000 ./lost_update.plain)
    row "lost_update.c, against starting it plain" "$(rate 500000 ./lost_update)" "$plain" /s least 400
    row "lost_update.c with fork isolation, likewise" \
        "$(rate 2000 --isolation fork ./lost_update)" "$plain" /s least 1
    if [[ -x $fixed.tsan ]]; then
        row "ndarray_layout fixed, against starting it under TSan" "$(rate 10000 "$fixed")" \
            "$(OMP_NUM_THREADS=1 best max starts 40 "$fixed.tsan")" /s least 200
    else
        echo "SKIPPED ndarray_layout against TSan: this build has no TSan scenarios"
    fi
}

# released COMMAND...: with version 0.1.0, and in the folder of the programs that it builds.
released() {
    local racebench=$work/released/build/bin/racebench
    (cd released && "$@")
}

gains() {
    local commit=bfc27e9
    if ! git -C "$root" cat-file -e "$commit" 2>/dev/null; then
        echo "SKIPPED the gains since version 0.1.0: its commit $commit is not in this copy"
        return
    fi
    git -C "$root" archive --prefix=released/ "$commit" | tar -x
    CC=clang cmake -G Ninja -S released -B released/build -DRACEBENCH_TESTS=OFF >/dev/null
    cmake --build released/build --target racebench racebench_library >/dev/null
    build explored lost_update eigen_pool
    released build explored lost_update eigen_pool
    row "lost_update.c, against version 0.1.0" "$(rate 500000 ./lost_update)" \
        "$(released rate 500000 ./lost_update)" /s least 1
    row "Eigen's pool, likewise" "$(rate 1000 ./eigen_pool)" \
        "$(released rate 1000 ./eigen_pool)" /s least 10
}

# against_tsan WORK SEEDS NAME [ARGS...]: the mean of that many schedules, and of as many runs.
against_tsan() {
    local seeds=$2 program=./$3 ours='' theirs=''
    build explored "$3"
    build tsan "$3"
    explore --seeds "$seeds" "$program" "${@:4}" >/dev/null || (($? == 1))
    # These ratios are near 1, so the sides take turns, and a busy spell slows both.
    for _ in 1 2 3 4 5; do
        ours+=$(starts 1 "$racebench" run --jobs 1 --seeds "$seeds" "$program" "${@:4}"),
        theirs+=$(starts "$seeds" "$program.tsan" "${@:4}"),
    done
    row "$1, against TSan" "$(calc "1000 / ([${ours%,}] | max) / $seeds")" \
        "$(calc "1000 / ([${theirs%,}] | max)")" ms most 1
    row "  its memory" "$(our_peak_mib --seeds "$seeds" "$program" "${@:4}")" \
        "$(peak_mib "$program.tsan" "${@:4}")" MiB most 1
}

one_schedule() {
    against_tsan million_atomics.c 1 million_atomics
    against_tsan "10 million events on a table" 1 large events 10000000 fixed
    against_tsan "10 million events on fresh memory" 1 large stream 10000000 fixed
    against_tsan "10 million events on one lock" 1 large locks 10000000 fixed
    against_tsan "Eigen's pool" 20 eigen_pool
    against_tsan "dmlc's ThreadedIter" 20 dmlc_iter
    against_tsan readerwriterqueue 20 reader_writer_queue
}

computations() {
    local way
    for way in tree strings sort search matrix tasks counter histogram blocks; do
        against_tsan "computation.cpp $way" 1 computation "$way"
    done
}

verdicts() {
    build explored short_barrier loops many_functions endless_output
    build plain lost_update many_functions
    # A livelock never ends by itself, so a program of its size stands in for it.
    local start way
    start=$(calc "1 / $(best max starts 1000 ./lost_update.plain)")
    row "short_barrier.c with 10 seeds, against a plain start" \
        "$(best min seconds explore --seeds 10 ./short_barrier)" "$start" s most 2000
    for way in naps lock; do
        row "loops.c $way, likewise" "$(best min seconds explore --seeds 10 ./loops "$way")" \
            "$start" s most 2000
    done
    row "many_functions.c with its trace, likewise" \
        "$(best min seconds explore --seeds 1 ./many_functions)" \
        "$(calc "1 / $(best max starts 1000 ./many_functions.plain)")" s most 500
    row "memory of endless_output.c, against its limit" \
        "$(peak_with_output_mib --seeds 1 --timeout 1s ./endless_output)" 100 MiB most 1
}

# in_time NAME [ARGS...]. Status 3 is a run that finished no schedule.
in_time() {
    build explored "$1"
    local start=$EPOCHREALTIME
    "$racebench" run --time 3s "./$1" "${@:2}" >/dev/null 2>&1 || (($? == 1 || $? == 3))
    row "--time 3s on $1, against 10% and 1 s more" "$(calc "$EPOCHREALTIME - $start")" 4.3 s most 1
}

deadlines() {
    in_time short_barrier
    in_time endless_output
    in_time million_atomics
    in_time many_functions
    in_time eigen_pool
    in_time large locks 10000000
    in_time subject naps
}

event_ns() { explore --json --seeds "$2" ./large threads "$1" fixed | jq '1e9 * .seconds / .events'; }

side_by_side() {
    "$racebench" run --jobs 1 --seeds 250000 ./lost_update &
    "$racebench" run --jobs 1 --seeds 250000 --first-seed 250001 ./lost_update
    wait
}

growth() {
    local way
    build explored large lost_update
    for way in stream locks; do
        row "time of 10 million events ($way), against 1 million" \
            "$(best min seconds explore --seeds 4 ./large "$way" 10000000 fixed)" \
            "$(best min seconds explore --seeds 4 ./large "$way" 1000000 fixed)" s most 12
        row "  its memory" "$(our_peak_mib --seeds 4 ./large "$way" 10000000 fixed)" \
            "$(our_peak_mib --seeds 4 ./large "$way" 1000000 fixed)" MiB most 12
    done
    row "an event among 1,000 threads, against 100" \
        "$(best min event_ns 1000 100)" "$(best min event_ns 100 2000)" ns most 12
    row "--jobs 2, against two runs side by side" \
        "$(calc "5e5 / $(best min seconds "$racebench" run --jobs 2 --seeds 500000 ./lost_update)")" \
        "$(calc "5e5 / $(best min seconds side_by_side)")" /s least 0.9
}

printf '%-56s %11s %11s %-4s %9s  %s\n' work racebench baseline unit ratio target
for part in rates gains one_schedule computations verdicts deadlines growth; do
    [[ ! $part =~ ${ONLY:-.} ]] || "$part"
done
