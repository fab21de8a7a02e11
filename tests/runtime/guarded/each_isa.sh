#!/usr/bin/env bash
# usage: each_isa.sh EFFECTIVE-ISA-PROGRAM COMMAND...
# Runs the command once under each instruction set that oneDNN can use here, up to the caller's own
# DNNL_MAX_CPU_ISA. Fails if any run does.
set -euo pipefail

probe=$1
shift
# Oldest first. A name that the CPU or this oneDNN lacks stands for some other set.
caps=(SSE41 AVX AVX2 AVX2_VNNI AVX2_VNNI_2 AVX512_CORE AVX512_CORE_VNNI AVX512_CORE_BF16
    AVX512_CORE_FP16 AVX512_CORE_AMX AVX512_CORE_AMX_FP16 ALL)

callers=$("$probe")
unset ONEDNN_MAX_CPU_ISA # it would overrule the other spelling
uncapped=$(DNNL_MAX_CPU_ISA=ALL "$probe")

tried=() failed=()
for cap in "${caps[@]}"; do
    isa=$(DNNL_MAX_CPU_ISA=$cap "$probe")
    # An unknown name caps nothing, so the machine's newest set waits for the end.
    [[ $isa != "$uncapped" || $cap == ALL ]] || continue
    [[ " ${tried[*]} " != *" ${isa#cpu_isa_} "* ]] || continue
    tried+=("${isa#cpu_isa_}")
    echo "== DNNL_MAX_CPU_ISA=$cap: ${isa#cpu_isa_}"
    DNNL_MAX_CPU_ISA=$cap "$@" || failed+=("${isa#cpu_isa_}")
    [[ $isa != "$callers" ]] || break
done

echo "ran under: ${tried[*]}"
[[ ${tried[*]} == *avx512* ]] ||
    echo "SKIPPED AVX-512: the CPU or DNNL_MAX_CPU_ISA rules it out, so ${1##*/} has NOT tested" \
        "oneDNN's kernels for it; it ran under ${tried[*]}"
((${#failed[@]} == 0)) || {
    echo "FAILED under: ${failed[*]}"
    exit 1
}
