// The ops that hold only for real numbers, and so need --reals.
version 1

contract op transform.nform.move_scales {
  summary "Scales the results of products in place of their factors"
  preserves generic, bufferized, loops
  may introduce linalg.generic, linalg.yield, tensor.empty
}

contract op transform.nform.make_online {
  summary "Computes a maximum and the sums that depend on it in one pass"
  preserves generic, bufferized, loops
  may introduce affine.apply, arith.*, linalg.generic, linalg.yield, math.exp, scf.for, scf.yield,
      tensor.empty, tensor.extract_slice
}
