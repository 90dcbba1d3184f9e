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
  schema for i = a to b step s for j = c to d S(i, j) => for j = c to d for i = a to b step s S(i, j)
    with s from 1 to 3 by "transform.nform.interchange %i, %j"
  schema for i = a to b for j = c to i S(i, j) => for j = c to b - 1 for i = max(a, j + 1) to b S(i, j)
    by "transform.nform.interchange %i, %j"
}

contract op transform.nform.tile {
  summary "Tiles consecutive loops, or one linalg op"
  requires perfect-nest
  condition "sizes >= 0" else "a tile cannot have a negative size"
  returns any
  preserves forall-nest, generic, bufferized, loops
  skips scf.while
  may introduce affine.*, arith.*, scf.*, memref.*, tensor.*, vector.*, ub.poison
  schema for i = a to b step s S(i) => for t = a to b step s * n for i = t to min(b, t + s * n) step s S(i)
    with s from 1 to 2, n from 2 to 32 by "transform.nform.tile %i sizes [$n]"
  schema for i = a to b for j = c to d S(i, j)
    => for t = a floordiv m to b ceildiv m for u = c floordiv n to d ceildiv n
         for i = max(a, t * m) to min(b, t * m + m) for j = max(c, u * n) to min(d, u * n + n) S(i, j)
    with m from 2 to 4, n from 2 to 3 by "transform.nform.tile %i, %j sizes [$m, $n]"
}

contract op transform.nform.skew {
  summary "Adds a multiple of an outer loop's variable to an inner one's"
  preserves perfect-nest, forall-nest, affine, view-free, no-alias, generic, bufferized, loops
  skips scf.while
  may introduce affine.*, arith.*, scf.*, memref.*
  schema for i = a to b for j = c to d S(i, j) => for i = a to b for j = c + f * i to d + f * i S(i, j - f * i)
    with f from -8 to 8 by "transform.nform.skew %j along %i by $f"
}

contract op transform.nform.reverse {
  summary "Runs a loop backwards"
  preserves view-free, no-alias, generic, bufferized, loops
  may introduce affine.*, arith.*, scf.*, memref.*
  schema for i = a to b step s S(i) => for i = a to b step s S(2 * a + (b - a - 1) floordiv s * s - i)
    with s from 1 to 6 by "transform.nform.reverse %i"
}

contract op transform.nform.fuse {
  summary "Merges two loops of one block"
  preserves view-free, generic, bufferized, loops
  may introduce affine.*, arith.*, scf.*, memref.*
  schema { for i = a to b S(i) for j = a to b T(j) } => for i = a to b { S(i) T(i) }
    by "transform.nform.fuse %i, %j"
  schema { for i = a to b S(i) for j = a to b T(j) }
    => for i = a to b + k { if i < b S(i) if i >= a + k T(i - k) }
    with k from 1 to 6 by "transform.nform.fuse %i, %j shift $k"
}

contract op transform.nform.distribute {
  summary "Splits a loop into one for each group of statements"
  returns any
  preserves zero-based, affine, view-free, generic, bufferized, loops
  schema for i = a to b step s { S(i) T(i) } => { for i = a to b step s S(i) for i = a to b step s T(i) }
    with s from 1 to 3 by "transform.nform.distribute %i"
}

contract op transform.nform.unroll {
  summary "Unrolls a loop by a factor, or else fully"
  condition "factor >= 1" else "a loop cannot be unrolled by less than 1"
  preserves generic, bufferized, loops
  may introduce affine.*, arith.*, scf.*, memref.*
  schema for i = a to b S(i)
    => { for i = a to b - n + 1 step n unrolled u = 0 to n S(i + u) for i = max(a, b - (b - a) mod n) to b S(i) }
    with n from 2 to 7 by "transform.nform.unroll %i by $n"
  schema for i = 0 to n S(i) => unrolled i = 0 to n S(i) with n from 1 to 6 by "transform.nform.unroll %i"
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
  schema for i = a to b step s S(i) => parallel i = a to b step s S(i)
    with s from 1 to 3 by "transform.nform.parallelize %i"
}

contract op transform.nform.microkernel {
  summary "Replaces code by a call to a kernel that is proved to do the same"
  returns func.call
  introduces func.call
  may introduce memref.subview, memref.cast, tensor.cast, affine.apply, arith.*
}
