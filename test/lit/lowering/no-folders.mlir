// MLIR's conversion passes fold the ops around those that they convert. Each
// function has such an op, beside a pair that a folder gets wrong.
// RUN: nform compile %s --schedule none --stop-at llvm | FileCheck %s

// The folder would give the first truncation the flag of the second.
// CHECK-LABEL: llvm.func @beside_complex
// CHECK: overflow<nsw> : i16 to i8
func.func @beside_complex(%n: i64, %x: f32) -> (i8, f32) {
  %half = arith.trunci %n : i64 to i16
  %byte = arith.trunci %half overflow<nsw> : i16 to i8
  %z = complex.create %x, %x : complex<f32>
  %length = complex.abs %z : complex<f32>
  return %byte, %length : i8, f32
}

// CHECK-LABEL: llvm.func @on_threads
// CHECK: omp.parallel
// CHECK: overflow<nsw> : i16 to i8
func.func @on_threads(%from: memref<?xi64>, %to: memref<?xi8>, %count: index) {
  scf.forall (%i) in (%count) {
    %n = memref.load %from[%i] : memref<?xi64>
    %half = arith.trunci %n : i64 to i16
    %byte = arith.trunci %half overflow<nsw> : i16 to i8
    memref.store %byte, %to[%i] : memref<?xi8>
  }
  return
}

// The folder would take the narrow part that was inserted for the whole slice.
// CHECK-LABEL: llvm.func @beside_realloc
// CHECK: llvm.extractvalue %arg0[3]
func.func @beside_realloc(%whole: vector<4x4xf32>, %buffer: memref<2xf32>) -> (vector<2x4xf32>, memref<4xf32>) {
  %part = arith.constant dense<0.0> : vector<2x3xf32>
  %both = vector.insert_strided_slice %part, %whole {offsets = [2, 0], strides = [1, 1]}
      : vector<2x3xf32> into vector<4x4xf32>
  %rows = vector.extract_strided_slice %both {offsets = [2], sizes = [2], strides = [1]}
      : vector<4x4xf32> to vector<2x4xf32>
  %larger = memref.realloc %buffer : memref<2xf32> to memref<4xf32>
  return %rows, %larger : vector<2x4xf32>, memref<4xf32>
}
