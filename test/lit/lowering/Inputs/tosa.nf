version 1

contract pass tosa-to-linalg {
  stage bufferized
  changes function
  removes tosa.* except tosa.const
  may introduce linalg.*, tensor.*, arith.*, math.*
}

contract pass tosa-to-arith {
  stage bufferized
  changes function
  removes tosa.const
  may introduce arith.*
  waits for tosa.*
}
