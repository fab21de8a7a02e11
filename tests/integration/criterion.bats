#!/usr/bin/env bats
# Criterion tests that explore their own bodies.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR"
    racebench cc -std=c11 -Wall -Wextra -Werror -c "$HERE/frameworks/explored.c" -o c.o
    racebench c++ -Wall -Wextra -Werror -c "$HERE/frameworks/explored.cpp" -o cxx.o
    racebench c++ c.o cxx.o -o explored -lcriterion
}

explored() {
    "$BATS_FILE_TMPDIR/explored" --filter "$@"
}

@test "a failed cr_assert in a worker fails its test, with a trace that replays" {
    run -1 explored faulty/assert_in_a_worker
    says "the worker came too early"
    says "$(line_of explored.c 'cr_assert(ready')"
    says "Failing: 1 | Crashing: 0"
    run -1 --separate-stderr racebench replay --json racebench-out/*.json
    equal "$(jq -r '.findings[].kind' <<<"$output")" assertion
}

@test "a failed cr_expect is a finding too" {
    run -1 explored faulty/expect_in_a_worker
    says "(ready) == (1)"
}

@test "Criterion's newer assertions and C++ exceptions are findings" {
    run -1 explored faulty/newer_assertion
    says "eq(int, first, 0)"
    says "$(line_of explored.cpp 'cr_assert(eq')"
    run -1 explored faulty/exception
    says "the worker came first"
}

@test "correct tests pass, explored between their fixtures or not explored" {
    run -0 explored 'correct/*' --verbose
    says "100 schedules"
    says "Passing: 2 | Failing: 0"
}

@test "a body that starts no thread does not pass" {
    run -1 explored faulty/one_thread
    says "second thread"
}

@test "RACEBENCH_OPTIONS reach racebench" {
    RACEBENCH_OPTIONS="--out 'other folder'" run -1 explored faulty/assert_in_a_worker
    ls "other folder"/*.json
}

@test "a test fails, and says why, when racebench is missing" {
    RACEBENCH=/no/racebench run -1 explored correct/between_fixtures
    says "cannot run '/no/racebench'"
}

@test "a program with its own main hands over to the header first" {
    cat >main.c <<'END'
#define RACEBENCH_OWN_MAIN
#include <racebench/criterion.h>
int main(int argc, char **argv) {
    rb_criterion_enter(argc, argv);
    criterion_options.pattern = "faulty/assert_in_a_worker";
    return criterion_run_all_tests(criterion_initialize()) ? 0 : 9;
}
END
    racebench cc main.c "$BATS_FILE_TMPDIR/c.o" -o own -lcriterion
    run -9 ./own
    says "the worker came too early"
}

@test "an ordinary build runs an explored test's body once" {
    "$BUILD_CC" -Wall -Werror -I"$BUILD/include" "$HERE/frameworks/explored.c" -o plain -lcriterion
    RACEBENCH=/no/racebench run -0 ./plain --filter 'correct/*' --verbose
    says "logging needs no runner"
}
