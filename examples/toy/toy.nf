version 1

form toy-simple extends folded {
  summary "No mean is taken of one value"
  forbid toy.mean(x: T, x): T
  rule mean-of-one: toy.mean(x, x) => x
}

form toy-free {
  summary "No op is of the toy dialect"
  forbid toy.*
  use pass "toy-lower"
}

contract pass toy-lower {
  summary "Lowers the toy dialect to arith"
  prefers toy-simple
  establishes toy-free
  preserves bufferized, loops
  removes toy.*
  introduces arith.*
  // With this, `nform compile` and `nform run` use the pass.
  stage bufferized
}

example {
  func.func @blend(%x: i8, %y: i8) -> i8 {
    %same = "toy.mean"(%x, %x) : (i8, i8) -> i8
    %twice = "toy.twice"(%y) : (i8) -> i8
    %mean = "toy.mean"(%same, %twice) : (i8, i8) -> i8
    return %mean : i8
  }
}
