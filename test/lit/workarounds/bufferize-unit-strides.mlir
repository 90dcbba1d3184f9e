// RUN: not mlir-opt %S/../fuzz/found/strided-unit-dimension.mlir --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map" 2>&1 | FileCheck %s
// CHECK: mismatch of result layout
