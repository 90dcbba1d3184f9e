// Hands each 4x8 tile of a matmul to an external kernel.
!lhs = memref<4x?xf32, strided<[?, 1], offset: ?>>
!rhs = memref<?x8xf32, strided<[?, 1], offset: ?>>
!tile = memref<4x8xf32, strided<[?, 1], offset: ?>>

module attributes {transform.with_named_sequence} {
  func.func private @kernel_4x8(!tile, !lhs, !rhs)

  // What the kernel does.
  func.func private @reference(%c: !tile, %a: !lhs, %b: !rhs) {
    linalg.matmul ins(%a, %b : !lhs, !rhs) outs(%c : !tile)
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %i, %j = transform.nform.loops %root
    transform.nform.tile %i, %j sizes [4, 8]
    transform.nform.microkernel %i with @kernel_4x8 like @reference
    transform.yield
  }
}
