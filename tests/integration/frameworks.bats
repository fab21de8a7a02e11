#!/usr/bin/env bats
# 'racebench test' on programs of each test framework, as they are shipped.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR"
    local catch2=(-lCatch2WithMain) from=$HERE/frameworks
    ! pkg-config --atleast-version 3 catch2 || catch2=(-lCatch2Main -lCatch2)
    racebench c++ -Werror "$from/googletest.cpp" -o googletest -lgtest_main -lgtest
    racebench c++ -std=c++17 "$from/catch2.cpp" -o catch2 "${catch2[@]}"
    racebench c++ "$from/doctest.cpp" -o doctest
    racebench cc -Wall -Wextra -Werror "$from/criterion.c" -o criterion -lcriterion
}

check_awkward_names() {
    local loses='loses [1], "or" 2; $''(more) \ <*>'
    explore_suite 1 --seeds 30 "$BATS_FILE_TMPDIR/$1"
    equal "$(statuses)" "failed -adds nothing
passed -adds*
failed $loses
single-threaded ~ünïcode, alone"
    fails_at "$loses" assertion "$(line_of awkward_names.h 'CHECK(count_twice')" "1 == 2"
    fails_at "-adds nothing" assertion "$(line_of awkward_names.h FAIL)" "in any order"

    explore_suite 1 --seeds 30 --filter "$loses" "$BATS_FILE_TMPDIR/$1"
    equal "$(statuses)" "failed $loses"
}

@test "each case of GoogleTest is explored alone, and fails at its own line" {
    explore_suite 1 --seeds 30 "$BATS_FILE_TMPDIR/googletest"
    equal "$(statuses)" "failed Counter.AlwaysWrong
skipped Counter.DISABLED_Aborts
passed Counter.FetchAdd
failed Counter.LoadThenStore
single-threaded Counter.OneThread
skipped Counter.Skips
failed Counter.Throws
passed CounterDeathTest.Aborts
single-threaded Few/Repeated.FetchAdd/0
passed Few/Repeated.FetchAdd/1"
    fails_at Counter.LoadThenStore assertion "$(line_of googletest.cpp 'is lost')" "update is lost"
    fails_at Counter.Throws crash "$(line_of googletest.cpp 'throw ')" "nobody expects this"
    equal "$(jq -r '.tests[] | select(.fails_without_interleaving).name' suite.json)" \
        Counter.AlwaysWrong
    equal "$(of Counter.OneThread .schedules)" 1
    equal "$(of Counter.FetchAdd '[.warnings, .assumptions] | flatten | length')" 0
}

@test "a failed expectation is an assertion under 'run' too, and gdb stops there" {
    equal "$(findings "$BATS_FILE_TMPDIR/googletest" --gtest_filter='*.Load*')" \
        "assertion $(line_of googletest.cpp 'is lost')"
    run racebench replay racebench-out/*.json --gdb -- -batch -ex backtrace
    says "$(line_of googletest.cpp 'is lost')"
}

@test "explain keeps the lines of a failed expectation" {
    explore_suite 1 --seeds 30 --filter Counter.LoadThenStore "$BATS_FILE_TMPDIR/googletest"
    run racebench explain "$(of Counter.LoadThenStore '.findings[0].trace')"
    says $'Expected equality of these values:\n'
}

@test "Catch2's cases are explored alone, whatever their names" {
    check_awkward_names catch2
}

@test "doctest's cases are explored alone, whatever their names" {
    check_awkward_names doctest
}

@test "Criterion's tests, parameters and theories are explored with no edit" {
    explore_suite 1 --seeds 100 "$BATS_FILE_TMPDIR/criterion"
    equal "$(statuses)" "skipped counter/aborts
failed counter/fails_for_one_parameter
failed counter/fails_for_one_point
passed counter/gets_each_point
passed counter/knows_its_name
failed counter/load_then_store
passed counter/prints
skipped counter/skips"
    fails_at counter/load_then_store assertion "$(line_of criterion.c 'is lost')" "update is lost"
    fails_at counter/fails_for_one_parameter assertion "$(line_of criterion.c 'no more')" "than 1"
    fails_at counter/fails_for_one_point assertion "$(line_of criterion.c 'not above')" "above 1"
    run -0 "$BATS_FILE_TMPDIR/criterion" --filter 'counter/@(prints|gets_each_point|knows_its_name)'
}

@test "a case that ctest has already is not split again" {
    cat >CTestTestfile.cmake <<END
add_test(whole "$BATS_FILE_TMPDIR/googletest" --gtest_filter=Few/*)
add_test(one "$BATS_FILE_TMPDIR/googletest" --gtest_filter=Counter.FetchAdd)
END
    run -0 racebench test --list .
    equal "$(cut -f 1 <<<"$output" | xargs)" \
        "whole/Few/Repeated.FetchAdd/0 whole/Few/Repeated.FetchAdd/1 one"
}

@test "racebench_add_test makes each case a test of ctest, and a trace one too" {
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.22)
project(cases CXX)
enable_testing()
set_property(GLOBAL PROPERTY RACEBENCH_PREFIX "$BUILD")
include("$ROOT/cmake/Instrument.cmake")
add_executable(cases "$HERE/frameworks/doctest.cpp")
file(GLOB traces CONFIGURE_DEPENDS *.trace.json)
racebench_add_test(cases CASES SEEDS 30 TRACES \${traces})
END
    cmake -G Ninja -S . -B build -DCMAKE_CXX_COMPILER=clang++
    run ! ctest --test-dir build --output-on-failure
    says "build/cases"
    ninja -C build
    run ! ctest --test-dir build
    says "2 tests failed out of 4"
    says "cases/~ünïcode, alone (Skipped)"
    says 'cases/loses [1], "or" 2; $''(more) \ <*> (Failed)'

    run -0 racebench test --list build
    equal "$(cut -f 1 <<<"$output")" "$(ctest --test-dir build -N | sed -n 's/^ *Test *#.: //p')"

    cp "$(grep -l '1 == 2' build/racebench-out/*.json)" .
    ninja -C build
    run ! ctest --test-dir build --tests-regex near --output-on-failure
    says "1 == 2"
}
