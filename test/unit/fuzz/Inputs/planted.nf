// Each form and contract here has one fault, which PlantedTest.cpp must find.
version 1

// Rules that change the meaning.

form rounds-down {
  rule halve: arith.divsi(x, const 2) => arith.shrsi(x, const 1)
}

form loses-signed-zero {
  rule add-nothing: arith.addf(x, const 0.0) => x
}

form loses-nan {
  rule cancel-float: arith.subf(x, x) => const 0.0
}

form adds-poison {
  rule negate-offset: arith.subi(x, const c) => arith.addi<nsw>(x, const -c)
}

form guard-off-by-one {
  rule merge-shifts: arith.shli(arith.shli(x, const c), const d) => arith.shli(x, const c + d)
      if c >= 0 && d >= 0 && c + d <= width(x)
}

form adds-division-by-zero {
  rule cancel-by-remainder: arith.xori(x, x) => arith.remui(x, x)
}

form reorders-sums {
  rule float-cancel: arith.subf(arith.addf(x, y), y) => x
}

// Wrong for one input in 2^32, so only the prover finds it.
form needle {
  rule never-equal: arith.cmpi<eq>(arith.xori(x: i32, const 40503), const 19088743) => const 0
}

// Rules that are sound, in forms that claim too much.

form ping-pong {
  rule double-by-shift: arith.addi(x: i32, x) => arith.shli(x, const 1)
  rule double-by-sum: arith.shli(x: i32, const 1) => arith.addi(x, x)
}

form misses-a-case {
  forbid arith.subi(_, const _)
  rule only-positive: arith.subi(x, const c) => arith.addi(x, const -c) if c > 0
}

form order-matters {
  confluent
  rule twice-is-sum: arith.muli(x: i32, const 2) => arith.addi(x, x)
  rule twice-is-shift: arith.muli(x: i32, const 2) => arith.shli(x, const 1)
}

form grows {
  rule spell-out-min: arith.minsi(x, y) => arith.select(arith.cmpi<slt>(x, y), x, y)
  measure op-count
}

// A predicate that is too weak for what it is said to imply.
form not-so-perfect {
  require sequential-loops
  use sequentialize
  implies forall-nest
  obstruction "any"
}

// Contracts that promise too much.

contract pass cse {
  establishes folded
}

contract pass affine-loop-tile {
  preserves zero-based
}

contract pass arith-expand {
  removes arith.divsi
}

contract op transform.structured.tile_using_for {
  consumes 0
  preserves loops, folded
}

rule drop-offset: arith.subi(x, const c) => arith.addi(x, const -c)

contract op transform.planted.drop_subtractions {
  use drop-offset
  removes arith.subi
}

// The right twins of some of these.

form right-twins {
  rule halve-unsigned: arith.divui(x: i32, const 2) => arith.shrui(x, const 1)
  rule add-minus-zero: arith.addf(x, const -0.0) => x
  rule plain-offset: arith.subi(x, const c) => arith.addi(x, const -c)
  rule merge-short-shifts: arith.shli(arith.shli(x, const c), const d) => arith.shli(x, const c + d)
      if c >= 0 && d >= 0 && c + d < width(x)
}

contract pass lower-affine {
  removes affine.for, affine.load
  preserves bufferized, loops
}
