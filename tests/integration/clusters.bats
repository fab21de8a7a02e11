#!/usr/bin/env bats
# Shards through real Slurm and GNU parallel give the report of one run.

load common
load cluster

setup_file() {
    cd "$BATS_FILE_TMPDIR"
    "$BUILD_CC" -shared -fPIC "$HERE/gate.c" -o libgate.so
    racebench cc -O1 "$ROOT/tests/programs/pthread/lost_update.c" -o "gated program" \
        -Wl,--no-as-needed "$PWD/libgate.so"
    export PROGRAM="$PWD/gated program" ONE_RUN
    racebench run --seeds 2000 --json "$PROGRAM" >one.json || (($? == 1))
    ONE_RUN=$(essence one.json)
    ! host_is_loopback || start_cluster
}

teardown_file() {
    stop_cluster
}

essence() {
    jq -c '[.digest, .schedules, .failing, (.findings[] | [.kind, .count, .first_seed])]' "$1"
}

needs_slurm() {
    [[ ${CLUSTER-} ]] || skip_loudly "this host's name is no loopback address, and Slurm binds to it"
}

@test "four shards through Slurm merge to the digest and findings of one run" {
    needs_slurm
    run -1 racebench-slurm 4 "night 100%" --wait -- run --seeds 2000 "$PROGRAM"
    equal "$(essence "night 100%/report.json")" "$ONE_RUN"
    grep -q assertion "night 100%/report.txt"
    run -1 racebench replay "$(jq -r '.findings[0].trace' "night 100%/report.json")"
    run -2 racebench-slurm 4 "night 100%" -- run "$PROGRAM"
    says "earlier run"
}

@test "a scenario is sharded as a program is" {
    needs_slurm
    [[ -d $BUILD/lib/racebench/scenarios ]] || skip_loudly "this build has no scenarios"
    run -0 racebench-slurm 2 night --wait -- scenario engine_push_order --seeds 500
    digests='[.variants[] | [.variant, .digest, .as_expected]]'
    equal "$(jq -c "$digests" night/report.json)" \
        "$(racebench scenario engine_push_order --seeds 500 --json | jq -c "$digests")"
}

task_waits_again() {
    [[ $(squeue --noheader --array --jobs "$1" --format %T) == PENDING ]]
}

@test "the merge waits for a task that is requeued in mid-run, and the digest is the same" {
    needs_slurm
    touch gate
    GATE=$PWD/gate run -0 racebench-slurm 4 night -- run --seeds 2000 --timeout 5m "$PROGRAM"
    task=${lines[0]}_1
    eventually test -e gate.reached
    scontrol requeue "$task"
    eventually task_waits_again "$task"
    [[ ! -e night/shard-1.json ]]
    rm gate
    sleep 1 # slurmd refuses to start a task in the second in which it killed it
    scontrol update JobId="$task" StartTime=now
    eventually queue_is_empty
    grep -q REQUEUE night/shard-1.log
    equal "$(essence night/report.json)" "$ONE_RUN"
}

@test "the merge names a shard whose task was cancelled" {
    needs_slurm
    run -0 racebench-slurm 4 night --hold -- run --seeds 2000 "$PROGRAM"
    scancel "${lines[0]}_3"
    scontrol release "${lines[0]},${lines[1]}"
    eventually queue_is_empty
    grep 'missing' night/report.txt | grep -w 3
    [[ ! -e night/report.json ]]
}

@test "the GNU parallel recipe of docs/clusters.md merges to the digest and findings of one run" {
    ln -s "$PROGRAM" queue_test
    sed -n '/^## GNU parallel/,/^```$/p' "$ROOT/docs/clusters.md" | sed '1,/^```sh/d; $d' |
        sed 's/--seeds [0-9]*/--seeds 2000/' >recipe.sh
    PARALLEL_HOME=$PWD run -1 bash recipe.sh
    equal "$(essence report.json)" "$ONE_RUN"
}
