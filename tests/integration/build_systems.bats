#!/usr/bin/env bats
# One project with static, shared and loaded libraries, through each build system and compiler.

load common

# each_compiler FUNCTION: calls it for clang and for gcc, in a fresh copy of the project.
each_compiler() {
    for compiler in clang gcc; do
        cp -r "$HERE/libraries" "$BATS_TEST_TMPDIR/$compiler"
        cd "$BATS_TEST_TMPDIR/$compiler"
        RACEBENCH_CC=$compiler "$1"
        check_libraries_app
    done
}

with_make() {
    make -f Makefile.in CC="racebench cc" CFLAGS="-O2 -Wall -Werror"
}

with_autoconf() {
    autoconf
    ./configure CC="racebench cc"
    make
}

with_cmake() {
    cmake -G Ninja -DCMAKE_C_COMPILER=racebench-cc -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_C_FLAGS=-Werror -DCMAKE_NINJA_FORCE_RESPONSE_FILE=ON .
    ninja
}

@test "Make takes 'racebench cc' as CC" {
    each_compiler with_make
}

@test "autoconf takes 'racebench cc' as CC, and its checks stay truthful" {
    each_compiler with_autoconf
}

@test "CMake takes racebench-cc as its compiler" {
    each_compiler with_cmake
}

@test "FetchContent builds racebench without oneDNN, and leaks no flag" {
    clone_project origin
    cmake -G Ninja -S "$HERE/libraries" -B build -DCMAKE_C_COMPILER=gcc -DCMAKE_C_FLAGS=-DPARENT \
        -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DRACEBENCH_URL="file://$PWD/origin" \
        -DRACEBENCH_TAG="$(git -C origin rev-parse HEAD)"
    cd build
    ninja app plugin
    run ! grep -i -e '^DNNL' -e '^CRITERION' -e '^CMAKE_BUILD_TYPE:STRING=.' CMakeCache.txt
    run -0 jq -r '.[].command | select(contains("untouched")) | sub(" +-o .*"; "")' \
        compile_commands.json
    equal "$(xargs <<<"${output#* }")" -DPARENT

    ctest --tests-regex '^locked$' --output-on-failure
    run ! ctest --tests-regex '^unlocked$' --output-on-failure
    says shared.c:6
    PATH=$PWD/_deps/racebench-build/bin:$PATH check_libraries_app
    cmake --install . --prefix installed
    [[ ! -e installed ]]
}
