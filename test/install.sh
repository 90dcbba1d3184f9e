#!/usr/bin/env bash
# Usage: test/install.sh BUILD   Uses nform as installed, and as a Debian package.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Runs the main job with nothing but what is under a prefix.
main_job() {
  local example=$1/share/doc/nform/examples/interchange
  if grep -rlF -e "$build" "$1/lib/cmake" || objdump -p "$1/bin/nform" "$1"/lib/*.so | grep -F "$build"; then
    echo "the installed files name the build folder" >&2
    return 1
  fi
  "$1/bin/nform" run "$example/payload.mlir" --schedule "$example/schedule.mlir" --size 64 --verify \
    --format json | grep '^  "verdict": "proved"'
}

cmake --install "$build" --prefix "$scratch/prefix" >/dev/null
main_job "$scratch/prefix"

cmake -S prefix/share/doc/nform/examples/toy -B toy -GNinja --log-level=WARNING \
  -DCMAKE_PREFIX_PATH="$scratch/prefix" -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22
cmake --build toy
# The library exports its API alone.
if nm -DC --defined-only prefix/lib/libnform.so | grep -E 'nform::(fuzz|backend|model|prover)::|isl_'; then
  exit 1
fi
echo 'include "nform/Semantics.td"
def D : Dialect { let name = "d"; }
def D_TwiceOp : Op<D, "twice", [DeclareOpInterfaceMethods<Nform_SemanticsInterface>]>;' |
  mlir-tblgen-22 -gen-op-decls -I prefix/include -I "$(llvm-config-22 --includedir)" | grep -F ' expand('
ctest --test-dir toy --output-on-failure --no-tests=error

cpack --config "$build/CPackConfig.cmake" -B package >/dev/null
dpkg-deb --field package/nform_*.deb Depends | grep libmlir-22
dpkg-deb --extract package/nform_*.deb unpacked
main_job "$scratch/unpacked/usr"
cmp "$root/include/nform/Api.h" unpacked/usr/include/nform/Api.h
