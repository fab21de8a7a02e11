#!/usr/bin/env bats
# What a user gets from a clone of the last commit: installed to a prefix, and as a Debian package.
# The clone and its build folder are gone, and the prefix has moved, before any test runs.

load common

setup_file() {
    # Outside bats' own folder, which another user cannot enter.
    WORK=$(mktemp -d)
    export WORK PREFIX="$WORK/moved prefix" UNPACKED=$WORK/unpacked/usr
    chmod 755 "$WORK"
    cd "$WORK"
    clone_project clone
    cmake -G Ninja -S clone -B clone/build -DCMAKE_C_COMPILER="$BUILD_CC" -DRACEBENCH_TESTS=OFF
    cmake --build clone/build --target package
    cmake --install clone/build --prefix "$WORK/prefix"
    mv clone/build/racebench_*.deb racebench.deb
    dpkg-deb --extract racebench.deb unpacked
    mv prefix "$PREFIX"
    rm -rf clone
    export PKG_CONFIG_PATH=$UNPACKED/lib/pkgconfig
    export PATH=$PREFIX/bin:${PATH//"$BUILD/bin:"/}
}

teardown_file() {
    rm -rf "$WORK"
}

setup() {
    PATH=${PATH//"$BUILD/bin:"/}
    cd "$(mktemp -d "$WORK/test.XXXX")"
    chmod 777 .
}

as_a_user() {
    if ((EUID == 0)); then
        setpriv --reuid=nobody --regid=nogroup --clear-groups env HOME="$PWD" "$@"
    else
        "$@"
    fi
}

finds_and_replays_the_layout_race() {
    run -0 as_a_user "$1/bin/racebench" scenario ndarray_layout --seeds 1000
    run -1 --separate-stderr as_a_user "$1/bin/racebench" scenario ndarray_layout --variant bug --json
    trace=$(jq -r 'first(.findings[] | select(.kind == "wrong-result")).trace' <<<"$output")
    run -1 as_a_user "$1/bin/racebench" replay "$trace"
    says wrong-result
}

@test "a user who is not root runs a scenario from the prefix, and replays its trace" {
    finds_and_replays_the_layout_race "$PREFIX"
}

@test "a user who is not root runs a scenario from the Debian package, and replays its trace" {
    finds_and_replays_the_layout_race "$UNPACKED"
}

@test "the Debian package depends on its libraries and its compiler, and apt can meet that" {
    run -0 dpkg-deb --field "$WORK/racebench.deb" Depends
    for package in libdnnl libdw libjansson libc6; do
        says "$package"
    done
    [[ $output == *clang* || $output == *gcc* ]]
    apt-get install --simulate --no-install-recommends "$WORK/racebench.deb"
}

@test "a racy Criterion test fails ctest with a trace; fixed, it passes, near that trace too" {
    cp -r "$HERE/sample" tickets
    cmake -G Ninja -S tickets -B build -DCMAKE_PREFIX_PATH="$PREFIX"
    PATH=${PATH//"$PREFIX/bin:"/}
    ninja -C build
    run ! ctest --test-dir build --output-on-failure
    says "two customers hold ticket 0"

    mkdir tickets/traces
    cp build/racebench-out/*.json tickets/traces/same_ticket.json
    ninja -C build
    run ! ctest --test-dir build --tests-regex near --output-on-failure
    says "two customers hold ticket 0"

    cmake build -DCMAKE_C_FLAGS=-DFIXED
    ninja -C build
    run -0 ctest --test-dir build --output-on-failure
    says "0 tests failed out of 2"
}

@test "pkg-config's flags build for racebench with either compiler" {
    cp "$HERE"/libraries/*.[ch] .
    for compiler in clang gcc; do
        read -ra compile < <(pkg-config --cflags "racebench-$compiler")
        read -ra shared < <(pkg-config --variable shared_libs "racebench-$compiler")
        read -ra link < <(pkg-config --libs "racebench-$compiler")
        for part in shared plugin; do
            "$compiler" "${compile[@]}" -fPIC -shared $part.c -o lib$part.so "${shared[@]}"
        done
        "$compiler" "${compile[@]}" main.c static.c ./libshared.so -o app "${link[@]}"
        check_libraries_app
    done
    equal "racebench $(pkg-config --modversion racebench)" "$(racebench --version)"
}

# listing PAGE LANGUAGE: prints the page's listing, as the installation has it.
listing() {
    sed -n "/^\`\`\`$2\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$PREFIX/share/doc/racebench/docs/$1"
}

@test "the runtime's examples build with pkg-config's flags, to run and to be explored" {
    listing runtime.md c >example.c
    listing operators.md c >operator.c
    read -ra flags < <(pkg-config --cflags --libs racebench-runtime)
    for compiler in clang gcc; do
        "$compiler" example.c operator.c -o example "${flags[@]}"
        equal "$(./example)" "vertical 0.88, horizontal 0.12"
    done
    read -ra flags < <(pkg-config --cflags --libs racebench-runtime-instrumented)
    racebench cc example.c -o explored "${flags[@]}"
    run -0 racebench run --seeds 20 ./explored
}

@test "a CMake project links the runtime, and builds scenarios that the command explores" {
    listing scenarios/adding.md cmake >CMakeLists.txt
    cat >>CMakeLists.txt <<'END'
racebench_add_scenario(from_the_docs)
add_executable(example example.c)
target_link_libraries(example racebench::runtime)
END
    listing runtime.md c >example.c
    cp -r "$ROOT/scenarios/ndarray_layout" my_race
    mkdir from_the_docs
    listing scenarios/adding.md c >from_the_docs/scenario.c
    listing scenarios/adding.md json | jq 'del(.variants[0])' >from_the_docs/scenario.json
    cmake -G Ninja -B build -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_C_COMPILER="$BUILD_CC"
    ninja -C build

    equal "$(build/example)" "vertical 0.88, horizontal 0.12"
    run -0 racebench scenario build/scenarios/from_the_docs --seeds 20
    run -0 racebench scenario build/scenarios/my_race/ --seeds 250
    says upstream-fix
    run -1 racebench replay racebench-out/my_race-bug-wrong-result-*.trace.json
    says my_race/bug.c
}

@test "a model runs from the Debian package" {
    folder=/usr/share/libonnx-testdata/data/pytorch-converted/test_Conv2d
    run -0 as_a_user "$UNPACKED/bin/racebench" model --check $folder
    run -0 as_a_user "$UNPACKED/bin/racebench" model --seeds 20 $folder/model.onnx
}

@test "the man page renders without a warning, and has each command's options" {
    MANWIDTH=80 run -0 --separate-stderr man --warnings -l "$PREFIX/share/man/man1/racebench.1"
    equal "${stderr-}" ""
    says --seeds
    says --gdb
}

# Prints what bash would offer for the last of the words.
offers() {
    # shellcheck source=../../packaging/racebench.bash
    source "$PREFIX/share/bash-completion/completions/racebench"
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _racebench "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

@test "bash completes commands, options, scenarios and values" {
    equal "$(offers racebench sc)" scenario
    equal "$(offers racebench run --fail)" --fail-fast
    equal "$(offers racebench scenario ndarray_l)" ndarray_layout
    equal "$(offers racebench scenario all --variant up)" upstream-fix
    equal "$(offers racebench model --variant ndarray_layout/b)" ndarray_layout/bug
    equal "$(offers racebench run --scheduler ex)" exhaustive
    equal "$(offers racebench replay some_file)" ""
}
