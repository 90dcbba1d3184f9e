// RUN: nform apply %s | FileCheck %s --implicit-check-not=omp.
// RUN: sed 's/root serial/root/' %s > %t.mlir
// RUN: nform apply %t.mlir | grep omp.parallel
// RUN: nform compile %t.mlir --schedule %t.mlir --serial | not grep kmpc

// CHECK: llvm.store
func.func @clear(%x: memref<64xf32>, %zero: f32) {
  scf.forall (%i) in (64) {
    memref.store %zero, %x[%i] : memref<64xf32>
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.nform.lower %root serial
    transform.yield
  }
}
