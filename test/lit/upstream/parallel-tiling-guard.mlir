// With `no-min-max-bounds` the guard multiplies the inner variable by the step
// a second time, and drops trips.
//
// RUN: mlir-opt %s --scf-parallel-loop-tiling="no-min-max-bounds parallel-loop-tile-sizes=3,2" -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

module {
  func.func @test(%arg0: index, %arg1: memref<?x?x?xi8>, %arg2: i8, %arg3: index) {
    scf.parallel (%arg4) = (%arg3) to (%arg0) step (%arg3) {
      memref.store %arg2, %arg1[%arg0, %arg4, %arg0] : memref<?x?x?xi8>
      scf.reduce
    }
    return
  }
}
