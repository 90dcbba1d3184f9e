form no-add-zero {
  forbid arith.addi(_, const 0)
  rule drop-zero: arith.addi(x, const 0) => x
}
