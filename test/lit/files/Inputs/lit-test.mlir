// RUN: mlir-opt %s -split-input-file -verify-diagnostics \
// RUN:   -affine-loop-tile="tile-size=4" | mlir-opt --cse | FileCheck %s
// RUN: mlir-opt --pass-pipeline='builtin.module(func.func(canonicalize))' %s -split-input-file -o %t
// RUN: touch ran-a-command

// -----

func.func @f(%a: memref<?xf32>, %x: f32, %n: index) {
  affine.for %i = 0 to %n {
    affine.store %x, %a[%i] : memref<?xf32>
  }
  return
}

// -----

func.func @f(%x: i32) -> f32 {
  // expected-error @+1 {{doesn't match function result type}}
  return %x : i32
}

// -----

func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %r = arith.addi %x, %c0 : i32
  return %r : i32
}
