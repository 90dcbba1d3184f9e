version 1

form generic {
  summary "Linalg ops are generic"
  forbid linalg.* except (linalg.generic, linalg.yield, linalg.index)
    as no-named-linalg else "$op is not a linalg.generic"
  use decompose, generalize
  measure named-linalg-count
  obstruction "a linalg op that is no loop nest, and has no decomposition that is proved right"
}

form unit-dim-free {
  summary "Linalg ops have no unit dimensions"
  require no-unit-dim
  use drop-unit-dims
  measure unit-dim-count
  obstruction "an operand with an encoding or a layout that cannot be reshaped"
  obstruction "a window that would become a plain subscript of another size than its loop"
}

// To add rules of your own, declare a form that extends this one.
form fused {
  summary "No elementwise producer can be fused"
  require no-1x1-convolution, no-transposed-factor, no-fusable-producer
  use conv-1x1-to-matmul, fuse-transpose-into-matmul, fuse-elementwise
  measure fusion-count
}

form static-tiles {
  summary "A tile whose size is constant has a static type"
  require no-constant-dynamic-size, no-hidden-size
  use pin-constant-size, skip-shape-cast
  measure dynamic-dim-count
}

form in-registers {
  summary "No loop reads and writes back one invariant element or slice on every trip"
  require no-accumulator-in-memory
  use promote-accumulator
  measure access-depth
  obstruction "another access in the loop may touch the same elements"
  obstruction "the transfers have different masks, or both pad and permute"
  obstruction "an unsigned loop may run no trip"
}

form copy-free {
  summary "No copy can be removed"
  require no-idle-copy, no-needless-temporary, no-slice-of-empty
  use erase-idle-copy, bypass-temporary, shrink-empty
  measure copy-count
}

form allocs-hoisted {
  summary "No allocation can leave its loop"
  require no-hoistable-allocation
  use hoist-allocation
  measure allocation-depth
}
