#!/usr/bin/env bats
# The compiler driver, over the compiler that built it; 'tools/dev matrix' varies that.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR"
    cat >race.c <<'END'
#include <pthread.h>
int count;
static void *add(void *unused) { count++; return unused; }
int main(void) { pthread_t t; pthread_create(&t, 0, add, 0); add(0); return pthread_join(t, 0); }
END
}

setup() {
    cd "$BATS_TEST_TMPDIR"
    cp "$BATS_FILE_TMPDIR/race.c" .
}

shows_the_race() {
    equal "$(findings "$1")" "data-race race.c:3"
}

@test "one step compiles and links, with lines, and without ThreadSanitizer's runtime" {
    run -0 racebench cc -Wall -Werror race.c -o race
    equal "$output" ""
    shows_the_race ./race
    run -0 nm -D race
    [[ $output != *__interceptor_malloc* && $(ldd race) != *libtsan* ]]
}

@test "a program runs natively when racebench did not start it" {
    echo 'int puts(const char *); int main(void) { puts("alone"); return 7; }' |
        racebench-cc -x c - -o alone
    run -7 ./alone
    equal "$output" alone
}

@test "each stage runs alone under -Werror: -E, -S, assembling, -r and linking" {
    racebench-cc -Werror -E race.c -o race.i
    racebench-cc -Werror -S race.i
    racebench-cc -Werror -c race.s
    racebench-cc -Werror -r race.o -o partial.o
    racebench-cc -Werror partial.o -o race
    shows_the_race ./race
}

@test "dependency files and the RACEBENCH macro are there" {
    run -0 racebench-cc -Werror -MM race.c
    equal "$output" "race.o: race.c"
    run -0 racebench-cc -Werror -dM -E -include racebench/racebench.h -x c /dev/null
    says "#define RACEBENCH 1"
}

@test "questions and mistakes get the compiler's own answer" {
    for argument in --version -dumpversion -print-file-name=libc.so missing.c --no-such-option; do
        expected=$("$BUILD_CC" "$argument" 2>&1 || echo "status $?")
        equal "$(racebench cc "$argument" 2>&1 || echo "status $?")" "$expected"
    done
}

@test "options inside nested response files count, and paths may hold spaces" {
    mv race.c "a race.c"
    echo '-c @inner' >outer
    echo '"a race.c" -o "a race.o"' >inner
    run -0 racebench-cc -Werror @outer
    equal "$output" ""
    echo '"a race.o" -o race' >linking
    racebench-cc -Werror @linking
    equal "$(findings ./race)" "data-race a race.c:3"
}

@test "-pie, -flto and -fsanitize=thread of the user's own do no harm" {
    run -0 racebench-cc -Werror -O2 -fPIE -pie -flto -fsanitize=thread race.c -o race
    equal "$output" ""
    shows_the_race ./race
    [[ $(readelf -h race) == *"EXEC (Executable file)"* ]]
}

@test "another sanitizer is left out, with a warning" {
    run -0 racebench-cc -fsanitize=address,undefined race.c -o race
    says "building without the sanitizers"
    shows_the_race ./race
}

@test "a static executable is refused, with the way out" {
    echo -static-pie >options
    for option in -static @options; do
        run -2 racebench-cc "$option" race.c -o race
        says "link without -static"
        [[ ! -e race ]]
    done
}

@test "RACEBENCH_CC and RACEBENCH_CXX pick the compiler, and may hold several words" {
    RACEBENCH_CC="env gcc" run -0 racebench cc --version
    says "Free Software Foundation"
    RACEBENCH_CXX=clang++ run -0 racebench c++ --version
    says clang
}

@test "a compiler that is missing, or is racebench again, is named" {
    RACEBENCH_CC=no-such-compiler run -3 racebench cc race.c
    says "'no-such-compiler'"
    RACEBENCH_CC=racebench-cc run -2 racebench cc race.c
    says "RACEBENCH_CC leads back to racebench"
    RACEBENCH_CC='"' run -2 racebench cc race.c
    says "no command"
    RACEBENCH_CC=gcc run -3 racebench cc --tsan race.c
    says "--tsan needs clang"
}

@test "clang is not given an -mllvm option that the user gave already" {
    RACEBENCH_CC=clang racebench-cc -Werror -mllvm -tsan-instrument-read-before-write -c race.c
}

@test "optimising hides no access and no line, with clang or with gcc" {
    local flags=(-O3 -D_FORTIFY_SOURCE=2)
    ! grep -qw avx2 /proc/cpuinfo || flags+=(-mavx2)
    for compiler in "$BUILD_CC" gcc; do
        RACEBENCH_CC=$compiler racebench-cc "${flags[@]}" "$HERE/accesses.c" -o accesses
        for way in loop fields copy memcpy builtin branch; do
            numbers=$(grep -n "; */\*.* $way .*\*/$" "$HERE/accesses.c" | cut -d: -f1)
            # shellcheck disable=SC2086 # a word for each line
            expected=data-race$(printf ' accesses.c:%s' $numbers)
            equal "$compiler $way $(findings --seeds 2 ./accesses $way)" "$compiler $way $expected"
        done
    done
}
