// The mask of a transposing read is indexed in the order of the result, and so
// out of bounds.
//
// RUN: mlir-opt %s --convert-vector-to-scf -o %t
// RUN: %exits 1 nform verify %s %t 2>&1 | FileCheck %s
// CHECK: error: @test is undefined in AFTER
//
// nform's own forms and lowering get it right.
// RUN: nform fuzz --form folded --form loops --oracle interpreter --replay %s
// RUN: nform fuzz --form llvm --replay %s --format json > %t.json
// RUN: grep -q '"compiled": [1-9]' %t.json

func.func @test(%i: index, %mask: vector<2x1xi1>, %m: memref<4x?x?xf32>, %pad: f32) -> vector<1x2xf32> {
  %r = vector.transfer_read %m[%i, %i, %i], %pad, %mask
      {in_bounds = [true, true], permutation_map = affine_map<(a, b, c) -> (b, a)>}
      : memref<4x?x?xf32>, vector<1x2xf32>
  return %r : vector<1x2xf32>
}
