version 1

// The lowering planner reaches these forms: see docs/lowering.md.

form bufferized {
  summary "No tensors"
  forbid * on tensors as no-tensors else "$op works on tensors"
  use lower-to-bufferized
  measure ops-to-lower
  obstruction "an op on tensors that cannot be bufferized"
}

form loops extends bufferized {
  summary "No tensors and no linalg"
  forbid linalg.* except (linalg.yield) as no-linalg else "$op is not in loops"
  use lower-to-loops
  measure ops-to-lower
  obstruction "a linalg op beside one that cannot be bufferized"
}

form llvm extends loops {
  summary "Only the LLVM dialect"
  // OpenMP translates to LLVM IR as it is, and a schedule is no part of the program.
  forbid * except (llvm.*, omp.*, transform.*, builtin.module) as only-llvm else "$op is not of the LLVM dialect"
  use lower-to-llvm
  measure ops-to-lower
  obstruction "an op that nothing lowers"
}
