// RUN: mlir-opt %S/../fuzz/found/trips-overwrite-one-tensor.mlir --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map" -o %t
// RUN: %exits 1 nform verify %S/../fuzz/found/trips-overwrite-one-tensor.mlir %t
