# bash completion for racebench. Commands, options and names come from the command itself.

_racebench_words() {
    local racebench=$1 command=$2 previous=$3 current=$4
    case $previous,$current in
    *,-*) "$racebench" "$command" --help | grep -oE -- '--[a-z][a-z-]+' ;;
    scenario,*) echo all && "$racebench" list | sed -n 's/^  \([^ ]*\):.*/\1/p' ;;
    --variant,*)
        "$racebench" list | awk -v command="$command" '
            /^  [^ ]*:/ { scenario = command == "model" ? substr($1, 1, length($1) - 1) "/" : "" }
            /^    / { print scenario $1 }'
        ;;
    --scheduler,*) "$racebench" list | sed -n '/^Schedulers/,$s/^  \([^ ]*\) .*/\1/p' ;;
    --carrier,*) echo fiber baton ;;
    --isolation,*) echo fork restore ;;
    --memory-model,*) echo c11 sc ;;
    --faults,*) echo thread alloc thread,alloc ;;
    --ignore,*)
        echo data-race wrong-result assertion crash deadlock livelock use-after-free double-free \
            heap-overflow misuse exit-status timeout
        ;;
    esac
}

_racebench() {
    local current=${COMP_WORDS[COMP_CWORD]} words=
    if ((COMP_CWORD == 1)); then
        words=$("$1" --help | sed -n 's/^  \([a-z+]\+\) .*/\1/p')
    elif [[ ${COMP_WORDS[1]} != cc && ${COMP_WORDS[1]} != c++ ]]; then
        words=$(_racebench_words "$1" "${COMP_WORDS[1]}" "$3" "$current" | sort -u)
    fi 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _racebench racebench
