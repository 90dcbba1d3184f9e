// nform's own transform ops. None consumes a handle. One that may copy a view
// gives its memory two names, and so does not preserve `no-alias`. Index
// arithmetic is not sunk into an `scf.while`, so a nest around one may not stay perfect.
version 1

contract op transform.nform.loops {
  summary "Gives a handle to each of some loops"
  returns any inside 0
  preserves all
}

// The form that these two establish is their attribute.
contract op transform.nform.normalize {
  summary "Rewrites code to a form"
  may introduce affine.*, arith.*, scf.*, memref.*, tensor.*, linalg.generic
}

contract op transform.nform.check {
  summary "Fails unless code is in a form"
  preserves all
}

contract op transform.nform.interchange {
  summary "Exchanges two loops of a nest"
  requires perfect-nest
  requires perfect-nest of operand 1
  preserves perfect-nest, forall-nest, affine, view-free, no-alias, generic, bufferized, loops
  skips scf.while
  may introduce affine.*, arith.*, scf.*, memref.*
}

contract op transform.nform.tile {
  summary "Tiles consecutive loops, or one linalg op"
  requires perfect-nest
  condition "sizes >= 0" else "a tile cannot have a negative size"
  returns any
  preserves forall-nest, generic, bufferized, loops
  skips scf.while
  may introduce affine.*, arith.*, scf.*, memref.*, tensor.*, vector.*, ub.poison
}

contract op transform.nform.skew {
  summary "Adds a multiple of an outer loop's variable to an inner one's"
  preserves perfect-nest, forall-nest, affine, view-free, no-alias, generic, bufferized, loops
  skips scf.while
  may introduce affine.*, arith.*, scf.*, memref.*
}

contract op transform.nform.reverse {
  summary "Runs a loop backwards"
  preserves view-free, no-alias, generic, bufferized, loops
  may introduce affine.*, arith.*, scf.*, memref.*
}

contract op transform.nform.fuse {
  summary "Merges two loops of one block"
  preserves view-free, generic, bufferized, loops
  may introduce affine.*, arith.*, scf.*, memref.*
}

contract op transform.nform.distribute {
  summary "Splits a loop into one for each group of statements"
  returns any
  preserves zero-based, affine, view-free, generic, bufferized, loops
}

contract op transform.nform.unroll {
  summary "Unrolls a loop by a factor, or else fully"
  condition "factor >= 1" else "a loop cannot be unrolled by less than 1"
  preserves generic, bufferized, loops
  may introduce affine.*, arith.*, scf.*, memref.*
}

contract op transform.nform.unroll_and_jam {
  summary "Unrolls a loop, and merges the copies of the loops in it"
  prefers hoisted
  condition "factor >= 1" else "a loop cannot be unrolled by less than 1"
  preserves generic, bufferized, loops
  may introduce affine.*, arith.*, scf.*, memref.*
}

contract op transform.nform.parallelize {
  summary "Makes a loop parallel"
  preserves zero-based, affine, view-free, no-alias, generic, bufferized, loops
  may introduce affine.*, arith.*, scf.*, memref.*
}

contract op transform.nform.microkernel {
  summary "Replaces code by a call to a kernel that is proved to do the same"
  returns func.call
  introduces func.call
  may introduce memref.subview, memref.cast, tensor.cast, affine.apply, arith.*
}
