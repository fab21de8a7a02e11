#!/usr/bin/env bats
# 'racebench test' on build folders and home-made runners.

load common

setup_file() {
    export PLAIN=$BATS_FILE_TMPDIR/plain
    racebench cc -O1 "$HERE/frameworks/plain.c" -o "$PLAIN"
}

# ctest_has NAME... gives the folder a test of each name, which is also the job of plain.c.
ctest_has() {
    for name; do
        echo "add_test($name \"$PLAIN\" ${name%[0-9]})"
    done >>CTestTestfile.cmake
}

@test "the summary has a line for each test that needs attention, and its command replays" {
    ctest_has alone adds loses
    echo 'add_test(missing nowhere)' >>CTestTestfile.cmake
    run -1 --separate-stderr racebench test --junit junit.xml .
    equal "${#lines[@]}" 3
    says "error  missing: ctest finds no program"
    says "4 tests: 1 passed, 1 failed, 1 single-threaded, 1 error (2001 schedules"
    equal "$(xmllint --xpath 'string(//testcase[failure]/@name)' junit.xml)" loses
    equal "$(xmllint --xpath 'count(//testcase[error or skipped])' junit.xml)" 2
    run -1 bash -c "${lines[1]#*Replay: }"
    says "assertion"
}

@test "a suite passes only if some test had threads, and none was left unexplored" {
    ctest_has alone adds
    run -0 racebench test .
    run -3 racebench test . --filter alone
    says "no test started a second thread"
    echo 'add_test(missing nowhere)' >>CTestTestfile.cmake
    run -3 racebench test .
    run -0 racebench test . --exclude 'miss*'
}

@test "bad input is named" {
    run -2 racebench test .
    says "has no CTestTestfile.cmake"
    touch CTestTestfile.cmake
    run -3 racebench test .
    says "ctest has no tests"
    ctest_has adds
    run -2 racebench test . --filter none
    says "leave no test"
    run -2 racebench test ./nowhere
}

@test "a test has its folder and its environment, and so has its replay" {
    mkdir -p "sub folder" && touch "sub folder/data"
    cat >CTestTestfile.cmake <<END
add_test(folder "$PLAIN" reads data)
add_test(environment "$PLAIN" sees "a b:c")
add_test(wrong "$PLAIN" sees other)
set_tests_properties(folder PROPERTIES WORKING_DIRECTORY "$PWD/sub folder")
set_tests_properties(environment wrong PROPERTIES ENVIRONMENT "SEEN=a b"
                     ENVIRONMENT_MODIFICATION "SEEN=path_list_append:c;UNSEEN=unset:")
END
    UNSEEN=1 explore_suite 1 --seeds 20 .
    equal "$(statuses | xargs)" "passed environment passed folder failed wrong"
    equal "$(of wrong .fails_without_interleaving)" true
    SEEN=other run -1 racebench replay "$(of wrong '.findings[0].trace')"
}

@test "a fixture is set up once and natively, and cleaned away" {
    cat >CTestTestfile.cmake <<END
add_test(up sh -c "echo up >>log && touch made")
add_test(down sh -c "echo down >>log && rm made")
add_test(broken sh -c "echo no room && false")
add_test(first "$PLAIN" reads made)
add_test(second "$PLAIN" reads made)
add_test(third "$PLAIN" adds)
set_tests_properties(up PROPERTIES FIXTURES_SETUP file)
set_tests_properties(down PROPERTIES FIXTURES_CLEANUP file)
set_tests_properties(broken PROPERTIES FIXTURES_SETUP room)
set_tests_properties(first second PROPERTIES FIXTURES_REQUIRED file)
set_tests_properties(third PROPERTIES FIXTURES_REQUIRED room)
END
    explore_suite 3 --seeds 20 .
    equal "$(statuses | xargs)" "passed first passed second error third"
    equal "$(xargs <log)" "up down"
    [[ $(of third .error) == *broken*"no room"* ]]
}

@test "ctest's skips, expected failures and scripts are no findings" {
    cat >CTestTestfile.cmake <<END
add_test(disabled "$PLAIN" loses)
add_test(skips "$PLAIN" alone 77)
add_test(fails "$PLAIN" alone 1)
add_test(foreign sh -c "true")
add_test(hides sh -c "'$PLAIN' loses; true")
add_test(wrapped sh -c "'$PLAIN' loses")
set_tests_properties(disabled PROPERTIES DISABLED ON)
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(fails PROPERTIES WILL_FAIL ON)
END
    explore_suite 1 --seeds 100 .
    equal "$(statuses | xargs)" \
        "skipped disabled single-threaded fails skipped foreign skipped hides skipped skips failed wrapped"
}

@test "files are private, and a sleep is long enough, unless the options say otherwise" {
    run -0 racebench test "$PLAIN" creates file
    [[ ! -e file ]]
    run -1 racebench test --no-private "$PLAIN" creates file
    run -0 racebench test "$PLAIN" sleeps
    run -1 racebench test --max-stall 1s "$PLAIN" sleeps
}

@test "a schedule that is still at work is cut: its races count, and it is no pass" {
    explore_suite 3 --seeds 2 --max-events 100000 "$PLAIN" long
    equal "$(of plain '"\(.status) \(.cut) \(.findings)"')" "error 2 []"
    explore_suite 1 --seeds 5 --max-events 100000 "$PLAIN" long racing
    fails_at plain data-race "$(line_of plain.c 'unguarded = i')" "unguarded"
    run -1 racebench run --seeds 1 --max-events 100000 "$PLAIN" long
    says "timeout"
}

@test "a schedule that only spins is a hang, and is not cut" {
    explore_suite 1 --seeds 1 --max-events 100000 "$PLAIN" spins
    equal "$(of plain '"\(.status) \(.cut)"')" "failed 0"
}

@test "with --time, a test that never ends keeps no other from its look" {
    ctest_has long loses alone
    explore_suite 1 --time 3s --jobs 1 .
    equal "$(statuses | xargs)" "single-threaded alone error long failed loses"
}

@test "a failure is kept though the program does not start for a later visit" {
    cat >wrapper <<'END'
#!/bin/sh
[ -z "$(find . -name '*.trace.json')" ] && exec "$@"
END
    chmod +x wrapper
    echo "add_test(races ./wrapper \"$PLAIN\" races)" >CTestTestfile.cmake
    explore_suite 1 --jobs 1 .
    equal "$(of races '"\(.status) \(.schedules)"')" "failed 1"
}

@test "jobs and shards give the digests of one run" {
    local shown='[.tests[] | [.name, .status, .digest, .schedules, .kinds]]'
    ctest_has alone adds1 loses1 adds2 loses2
    explore_suite 1 --seeds 300 --jobs 1 .
    equal "$(racebench test --json --seeds 300 --jobs 3 . | jq "$shown")" "$(jq "$shown" suite.json)"
    for shard in 1 2; do
        racebench test --json --seeds 300 --shard $shard/2 . >$shard.json || (($? == 1))
    done
    equal "$(racebench merge --json 2.json 1.json | jq "$shown")" "$(jq "$shown" suite.json)"
    run -2 racebench merge 1.json
    says "2/2"
}

@test "an interrupted suite goes on with --resume, to the digests of one run" {
    local shown='[.tests[] | [.name, .status, .digest, .schedules]]'
    local options=(--seeds 4000 --jobs 1 --isolation fork)
    mkfifo begun
    cat >CTestTestfile.cmake <<END
add_test(announce sh -c "[ ! -p begun ] || echo >begun")
set_tests_properties(announce PROPERTIES FIXTURES_SETUP announced)
add_test(adds "$PLAIN" adds)
add_test(sleeps "$PLAIN" sleeps)
set_tests_properties(adds PROPERTIES FIXTURES_REQUIRED announced)
END
    racebench test --json "${options[@]}" . >part.json 3>&- &
    read -r <begun && rm begun
    sleep 0.3
    kill $!
    wait $! || (($? == 3))
    explore_suite 0 --resume "${options[@]}" .
    equal "$(jq "$shown" suite.json)" "$(racebench test --json --seeds 4000 . | jq "$shown")"
    equal "$(find . -name '*.resume')" ""
}

@test "a runner may fork, and execute itself" {
    racebench cc "$HERE/frameworks/forking_runner.c" -o runner
    for way in fork exec; do
        explore_suite 0 --seeds 30 ./runner $way fetch_add fetch_add
        explore_suite 1 --seeds 60 ./runner $way fetch_add load_then_store
        fails_at runner assertion "$(line_of forking_runner.c 'assert(count')" "count_twice"
    done
}

@test "the cases of C's small frameworks are explored alone" {
    for dialect in ACUTEST TINYTEST LIBUV; do
        racebench cc -D$dialect "$HERE/frameworks/imitated_runner.c" -o runner
        explore_suite 1 --seeds 100 ./runner
        equal "$(statuses | xargs)" "passed adds failed loses skipped skips"
        [[ $dialect == LIBUV ]] || fails_at loses assertion \
            "$(line_of imitated_runner.c 'printf(dialect')" "count == 2"
    done
}
