version 2

// The reciprocal has only invariant operands, so it is placed before the loop.
form no-invariant-division {
  summary "No loop divides by an invariant where arcp allows a product"
  forbid arith.divf<arcp>(x, y) if invariant(y) and not invariant(x)
  rule use-reciprocal:
    arith.divf<arcp>(x, y) => arith.mulf<arcp>(x, arith.divf<arcp>(const 1.0, y)) if invariant(y) and not invariant(x)
}
