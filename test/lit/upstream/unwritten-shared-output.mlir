// A shared output that no trip writes is taken for dead, though it is the
// result of its loop.
//
// RUN: mlir-opt %s --remove-dead-values -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test differs
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": 1' %t.json

func.func @test(%arg0: tensor<6x5x2x2xf32>) -> tensor<6x5x2x2xf32> {
  %0 = scf.forall (%arg1) in (5) shared_outs(%arg2 = %arg0) -> (tensor<6x5x2x2xf32>) {
    scf.forall.in_parallel {
    }
  }
  return %0 : tensor<6x5x2x2xf32>
}
