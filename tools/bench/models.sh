#!/usr/bin/env bash
# Real networks against ONNX Runtime, on oneDNN 3. Both come from conda-forge, through micromamba.
# Usage: models.sh BUILD
set -euo pipefail

root=$(dirname "$(realpath "$0")")/../..
build=$(realpath "$1")
tools=$build/conda/models
if ! command -v micromamba >/dev/null; then
    echo "SKIPPED: ONNX Runtime and oneDNN 3 come from conda-forge, through micromamba"
    exit 0
fi
# Apart, so that the runtime links none of the libraries that Python brings.
[[ -d $tools ]] || micromamba create -y -q -p "$tools" --override-channels -c conda-forge \
    python=3.12 onnx 'onnxruntime=*=*cpu*'
[[ -d $build/conda/onednn ]] || micromamba create -y -q -p "$build/conda/onednn" \
    --override-channels -c conda-forge 'onednn>=3,<4'

CC=${CC:-clang} cmake -G Ninja -S "$root" -B "$build/onednn3" -DRACEBENCH_TESTS=OFF \
    -DCMAKE_PREFIX_PATH="$build/conda/onednn" >/dev/null
cmake --build "$build/onednn3" --target bench_model model_native racebench >/dev/null
exec "$tools/bin/python" -B "$root/tools/bench/models/compare.py" "$build/onednn3" "$build/networks"
