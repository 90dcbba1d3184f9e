#!/bin/sh
# Tests and times the emitted kernels in this folder on the first GPU.
# It needs nvcc alone. With --build-only it needs no GPU either.
set -eu
cd "$(dirname "$0")"
architecture=native
[ "${1:-}" = --build-only ] && architecture=sm_90
nvcc -std=c++17 -O2 -arch=$architecture -w tests.cu -o tests
nvcc -std=c++17 -O2 -arch=$architecture -w benchmark.cu -lcublas -o benchmark
[ "${1:-}" = --build-only ] && exit
./tests
./benchmark
