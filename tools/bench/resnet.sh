#!/usr/bin/env bash
# What the runtime adds to oneDNN's own time on ResNet-18. Usage: resnet.sh BUILD
set -euo pipefail

cmake --build "$1" --target bench_resnet >/dev/null
exec "$1/runtime/bench_resnet"
