#!/bin/sh
# gdb starts the program through this, to clear away the last start. It lies in the scratch folder.
scratch=${0%/*}

# If gdb followed a child, it let go of the first process, which is still gdb's own child.
if [ -e "$scratch/pid" ] && read -r last <"$scratch/pid" &&
    grep -qsx "PPid:.$PPID" "/proc/$last/status"; then
    kill -KILL "$last"
fi
echo $$ >"$scratch/pid"

# The last start's private files go with the scratch folder.
if [ -d "$scratch/world" ]; then
    used=$(mktemp -d "$scratch/used-XXXXXX") && mv "$scratch/world" "$used" &&
        mkdir "$scratch/world" || exit
    [ ! -e "$used/world/input" ] || mv "$used/world/input" "$scratch/world"
fi

exec "$@" </dev/null
