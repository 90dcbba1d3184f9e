version 1

form my-fused extends fused {
  forbid arith.negf(arith.negf(_))
  rule negate-twice: arith.negf(arith.negf(x)) => x
}
