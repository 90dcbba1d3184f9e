version 1

// The lowering planner reaches these forms: see docs/lowering.md.

form bufferized {
  summary "No tensors"
  require no-tensors
  use lower-to-bufferized
  measure ops-to-lower
  obstruction "an op on tensors that cannot be bufferized"
}

form loops extends bufferized {
  summary "No tensors and no linalg"
  require no-linalg
  use lower-to-loops
  measure ops-to-lower
  obstruction "a linalg op beside one that cannot be bufferized"
}

form llvm extends loops {
  summary "Only the LLVM dialect"
  require only-llvm
  use lower-to-llvm
  measure ops-to-lower
  obstruction "an op that nothing lowers"
}
