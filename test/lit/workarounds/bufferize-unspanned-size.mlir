// RUN: mlir-opt %S/../fuzz/found/result-larger-than-loops.mlir --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map allow-return-allocs-from-loops" -o %t
// RUN: %exits 1 nform verify %S/../fuzz/found/result-larger-than-loops.mlir %t
