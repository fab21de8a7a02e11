# What the .bats files share. ctest sets BUILD, the build folder, and BUILD_CC, its compiler.

bats_require_minimum_version 1.5.0

export HERE=$BATS_TEST_DIRNAME
export ROOT=${HERE%/tests/integration}
export PATH=$BUILD/bin:$PATH
unset RACEBENCH RACEBENCH_OPTIONS RACEBENCH_CC RACEBENCH_CXX MAKEFLAGS

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

skip_loudly() {
    skip "SKIPPED: $*"
}

# says TEXT: what the last 'run' printed holds TEXT.
says() {
    [[ ${output?} == *"$1"* ]] || { echo "'$1' is missing from the output" && false; }
}

# equal ACTUAL EXPECTED
equal() {
    [[ $1 == "$2" ]] || { printf 'got      %s\nexpected %s\n' "$1" "$2" && false; }
}

# findings [OPTION...] PROGRAM [ARGS...]: prints "KIND FILE:LINE..." for each finding, in order.
findings() {
    local report status=0
    report=$(racebench run --json --seeds 30 --jobs 1 "$@") || status=$?
    ((status < 2)) || { echo "racebench exited with $status" && return; }
    jq -r '.findings[] | [.kind] + (.locations | map(sub(".*/"; "")) | unique) | join(" ")' \
        <<<"$report" | sort -u
}

# line_of FILE TEXT: "FILE:LINE" of the text in that file of frameworks/.
line_of() {
    echo "$1:$(grep -n -m 1 -F "$2" "$HERE/frameworks/$1" | cut -d: -f1)"
}

# explore_suite STATUS ARGUMENT...: 'racebench test' exits with STATUS, and writes suite.json.
explore_suite() {
    local status=0
    racebench test --json "${@:2}" >suite.json || status=$?
    equal "status $status" "status $1" || { statuses && false; }
}

# statuses: a line "STATUS NAME" for each test of suite.json, by name.
statuses() {
    jq -r '.tests | sort_by(.name)[] | "\(.status) \(.name)"' suite.json
}

# of NAME FILTER: what jq's filter gives for that test of suite.json.
of() {
    jq -r --arg name "$1" ".tests[] | select(.name == \$name) | $2" suite.json
}

# fails_at NAME KIND FILE:LINE TEXT: that test has one finding, which says TEXT and replays.
fails_at() {
    equal "$(of "$1" '.findings[] | "\(.kind) \(.locations[] | sub(".*/"; ""))"')" "$2 $3"
    run -1 racebench replay "$(of "$1" '.findings[0].trace')"
    says "$3"
    says "$4"
}

# The program of libraries/, built in this folder, shows the race in each of its three libraries.
check_libraries_app() {
    ./app ./libplugin.so locked
    equal "$(findings ./app ./libplugin.so | xargs)" \
        "data-race plugin.c:6 data-race shared.c:6 data-race static.c:6"
    equal "$(findings ./app ./libplugin.so locked)" ""
}

# Clones the last commit to $1, as a user would get it.
clone_project() {
    git -C "$ROOT" rev-parse HEAD >/dev/null 2>&1 || skip_loudly "$ROOT is no git checkout"
    git clone -q "file://$ROOT" "$1"
}
