version 1

form halves {
  rule halve: arith.divsi(x, const 2) => arith.shrsi(x, const 1)
  rule never: arith.addi(x: i32, const c) => x if c != c
}

form halves-unsigned {
  rule halve-unsigned: arith.divui(x: i32, const 2) => arith.shrui(x, const 1)
}

contract sequence @generalize {
  works on linalg.matmul, linalg.fill
  establishes generic of result 0
}

contract sequence @idle {
  works on linalg.matmul, linalg.fill
  establishes generic of result 0
}
