#!/usr/bin/env bash
# Weakens each memory order and removes each fence of the programs in tools/bench/weak, one at a
# time, and counts the mutants that are caught in 1,000 schedules. ThreadSanitizer gets racebench's
# schedules too, which serves it better than real threads. Usage: weak_orders.sh BUILD
set -euo pipefail
shopt -s inherit_errexit

subjects=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../weak")
racebench=$(realpath "$1")/bin/racebench
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
target_percent=95

# weaker_than LINE: what its first order can become by one step. A fence can also go.
weaker_than() {
    local order
    order=$(grep -o 'memory_order_[a-z_]*' <<<"$1" | head -n 1)
    case ${order#memory_order_},$1 in
    seq_cst,*_load_*) echo acquire ;;
    seq_cst,*_store_*) echo release ;;
    seq_cst,*_fence*) echo acq_rel none ;;
    seq_cst,*) echo acq_rel ;;
    acq_rel,*) echo acquire release ;;
    *,*_fence*) echo none ;;
    acquire,* | release,*) echo relaxed ;;
    esac
}

# mutate SOURCE LINE ORDER
mutate() {
    local edit="$2s/memory_order_[a-z_]*/memory_order_$3/"
    [[ $3 != none ]] || edit="$2s/.*//"
    sed "$edit" "$1" >"$work/mutant.c"
    "$racebench" cc -O1 -I"$subjects" -c "$work/mutant.c" -o "$work/mutant.o"
    "$racebench" cc "$work/mutant.o" -o "$work/mutant"
    "$racebench" cc --tsan "$work/mutant.o" -o "$work/mutant.tsan"
}

# catch PROGRAM OPTION...: the first finding and its seed, or "-".
catch() {
    {
        "$racebench" run "${@:2}" --json --jobs 1 --seeds 1000 --fail-fast --out "$work/out" \
            "$work/$1" || (($? == 1))
    } | jq -r '.findings[0] | if . then "\(.kind) at \(.first_seed)" else "-" end'
}

catch_all() {
    results=("$(catch mutant)" "$(catch mutant --memory-model sc)" "$(catch mutant.tsan --tsan)")
}

row() { printf '%-30s %-9s %-22s %-22s %s\n' "$@"; }

harmful=0 caught=(0 0 0)
row mutant "" c11 sc ThreadSanitizer
for source in "$subjects"/*.c; do
    mutate "$source" 1 relaxed # which has no order, and so stays as it is
    catch_all
    row "${source##*/}" intact "${results[@]}"
    [[ ${results[0]}${results[1]} == -- ]] || exit 1
    # ThreadSanitizer follows no fence, and a report of the intact program tells no mutant from it.
    intact_under_tsan=${results[2]}
    while IFS=: read -r -u 3 line text; do
        for order in $(weaker_than "$text"); do
            mutate "$source" "$line" "$order"
            catch_all
            [[ $intact_under_tsan == - ]] || results[2]=-
            if sed -n "$((line - 2)),${line}p" "$source" | grep -q "Harmless with $order"; then
                row "${source##*/}:$line $order" harmless "${results[@]}"
                [[ ${results[0]} == - ]] || exit 1
                continue
            fi
            row "${source##*/}:$line $order" "" "${results[@]}"
            ((++harmful))
            for i in 0 1 2; do
                [[ ${results[i]} == - ]] || ((++caught[i]))
            done
        done
    done 3< <(grep -n memory_order_ "$source")
done

row "caught, of $harmful harmful" "" "${caught[@]}"
((caught[0] * 100 >= harmful * target_percent))
