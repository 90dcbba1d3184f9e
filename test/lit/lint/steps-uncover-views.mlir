// Each access reaches a view only through a value that a step can fold or unroll away. No
// contract may promise that the form holds after such a step.
// RUN: nform check --form view-free %s
// DEFINE: %{pass} =
// DEFINE: %{test} = sed 's/"[P]ASS"/"%{pass}"/' %s > %t.mlir && \
// DEFINE:   nform apply %t.mlir | %exits 1 nform check --form view-free - && \
// DEFINE:   nform lint %t.mlir --payload %t.mlir --all-contracts
// REDEFINE: %{pass} = affine-expand-index-ops
// RUN: %{test}
// REDEFINE: %{pass} = affine-expand-index-ops-as-affine
// RUN: %{test}
// REDEFINE: %{pass} = affine-loop-unroll
// RUN: %{test}
// REDEFINE: %{pass} = empty-tensor-to-alloc-tensor
// RUN: %{test}
func.func @test(%m: memref<4xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %true = arith.constant true
  %view = memref.subview %m[0] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1]>>
  %same = arith.select %true, %view, %view : memref<2xf32, strided<[1]>>
  memref.store %x, %same[%c0] : memref<2xf32, strided<[1]>>
  %chosen = scf.if %true -> memref<2xf32, strided<[1]>> {
    scf.yield %view : memref<2xf32, strided<[1]>>
  } else {
    scf.yield %view : memref<2xf32, strided<[1]>>
  }
  memref.store %x, %chosen[%c1] : memref<2xf32, strided<[1]>>
  %last = scf.for %i = %c0 to %c2 step %c1 iter_args(%carried = %view) -> memref<2xf32, strided<[1]>> {
    memref.store %x, %carried[%i] : memref<2xf32, strided<[1]>>
    scf.yield %view : memref<2xf32, strided<[1]>>
  }
  %only = affine.for %i = 0 to 4 iter_args(%carried = %view) -> memref<2xf32, strided<[1]>> {
    affine.store %x, %carried[0] : memref<2xf32, strided<[1]>>
    affine.yield %carried : memref<2xf32, strided<[1]>>
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %g = transform.apply_registered_pass "PASS" to %f : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
