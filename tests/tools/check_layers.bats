# tools/check-layers, on a small tree of the project's shape.

bats_require_minimum_version 1.5.0

check=$BATS_TEST_DIRNAME/../../tools/check-layers

# write FILE [HEADER...]: a file that includes each header, from its second line on.
write() {
    mkdir -p "$(dirname "$1")"
    echo '#include <stdio.h>' >"$1"
    for header in "${@:2}"; do
        echo "#include $header" >>"$1"
    done
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    write scheduler/include/racebench/event.h
    write scheduler/shims/ck_pr.h
    write scheduler/protocol.h '<racebench/event.h>'
    write scheduler/strategy/list.h
    write scheduler/core/step.h '"scheduler/protocol.h"' '"scheduler/strategy/list.h"'
    write scheduler/intercept/sync/mutex.h '"../../core/step.h"'
    write scheduler/intercept/io/pipe.h '"scheduler/intercept/sync/mutex.h"'
    printf '%s\n' '# Lowest first.' 'strategy  who runs' '' 'core  the loop # and threads' \
        'intercept/sync  locks' 'intercept/io  descriptors' >scheduler/LAYERS
    write runtime/runtime.h '<racebench/event.h>'
    write replay/base/text.h '"scheduler/protocol.h"'
    write replay/study/shrink.h '"replay/base/text.h"'
    printf 'base  text\nstudy  experiments' >replay/LAYERS
    write tools/report/report.h '"replay/study/shrink.h"'
    write tools/explore/explore.h '"tools/report/report.h"'
    write tools/cli/options.h '"tools/explore/explore.h"' '"scheduler/strategy/list.h"'
}

# fails_with MESSAGE: the check fails, and that is all that it says.
fails_with() {
    run -1 "$check" .
    [[ $output == "$1"* && ${#lines[@]} == 1 ]]
}

# refuses FILE HEADER MESSAGE: a new file that includes the header is the one fault.
refuses() {
    write "$1" "$2"
    fails_with "$1:2: includes $3"
    rm "$1"
}

@test "includes that point down pass in silence" {
    run -0 "$check" .
    [[ -z $output ]]
}

@test "an include of a higher layer is named with its line and the rule" {
    refuses replay/base/new.c '"replay/study/shrink.h"' \
        'replay/study/shrink.h, but replay/LAYERS does not list replay/study above replay/base'
    refuses scheduler/intercept/sync/new.c '"scheduler/intercept/io/pipe.h"' scheduler/intercept/io
    refuses scheduler/new.h '"scheduler/core/step.h"' scheduler/core/step.h
}

@test "no spelling of a path hides it" {
    for header in '"../study/shrink.h"' '"replay/base/../study/shrink.h"' '<replay/study/shrink.h>' \
        '"./replay//study/shrink.h"' '<racebench/../../../replay/study/shrink.h>' \
        "\"$PWD/replay/study/shrink.h\""; do
        refuses replay/base/new.c "$header" 'replay/study/shrink.h, but replay/LAYERS'
    done
}

@test "the top folders point one way" {
    refuses replay/study/new.c '"tools/report/report.h"' 'tools/report/report.h, but replay may'
    refuses replay/study/new.c '"scheduler/core/step.h"' scheduler/core/step.h
    refuses tools/cli/new.c '"../../scheduler/core/step.h"' scheduler/core/step.h
    refuses scheduler/core/new.c '"replay/base/text.h"' replay/base/text.h
    refuses scheduler/core/new.c '"runtime/runtime.h"' runtime/runtime.h
    refuses runtime/new.c '"scheduler/protocol.h"' scheduler/protocol.h
    refuses tools/report/new.c '"tools/explore/explore.h"' tools/explore/explore.h
    refuses tools/explore/new.c '"../cli/options.h"' tools/cli/options.h
}

@test "a source outside every listed folder is refused" {
    for file in replay/extra/new.c replay/base/nested/new.h scheduler/intercept/new.c \
        scheduler/shims/new.c; do
        write "$file"
        fails_with "$file:1: ${file%%/*}/LAYERS does not list ${file%/*};"
        rm "$file"
    done
    write tools/extra/new.c
    fails_with 'tools/extra/new.c:1: tools/check-layers does not say'
}

@test "a line of LAYERS must name a folder, once" {
    printf 'base\nstudy\ngone\n' >replay/LAYERS
    fails_with 'replay/LAYERS:3: there is no folder replay/gone'
    printf 'base\nstudy\nstudy\n' >replay/LAYERS
    fails_with 'replay/LAYERS:3: replay/study is listed twice'
}

@test "a folder without sources is no pass" {
    mkdir empty
    run -2 "$check" empty
}
