// A wavefront of tiles for kernels/affine/seidel-2d.mlir.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %t, %i, %j = transform.nform.loops %root
    // After these, no dependence points backwards along any of the three loops.
    transform.nform.skew %i along %t by 1
    transform.nform.skew %j along %i by 1
    transform.nform.skew %j along %t by 1
    %tt, %ii, %jj = transform.nform.tile %t, %i, %j sizes [8, 32, 64]
    // The tiles of one diagonal do not depend on each other.
    transform.nform.skew %jj along %ii by 1
    transform.nform.interchange %ii, %jj
    transform.nform.parallelize %ii
    transform.yield
  }
}
