// A pass whose contract has a stage lowers a dialect that the planner does not know.

// RUN: %exits 2 nform run %s --arg 0=2 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: nothing lowers 'tosa.const' to 'llvm'

// RUN: nform run %s --arg 0=2 --load %S/Inputs/tosa.nf --explain 2>&1 | FileCheck %s
// CHECK: to 'bufferized': tosa-to-linalg, for tosa.add, tosa.abs
// CHECK: to 'bufferized': tosa-to-arith, for tosa.const
// CHECK: to 'bufferized': bufferize
// RUN: nform run %s --arg 0=2 --load %S/Inputs/tosa.nf | FileCheck %s --check-prefix=RESULT
// RESULT: result0: i32 = 5

// RUN: sed 's/linalg.\*, //' %S/Inputs/tosa.nf > %t.nf
// RUN: %exits 2 nform compile %s --load %t.nf 2>&1 | FileCheck %s --check-prefix=BROKEN
// BROKEN: error: the step's contract does not let it introduce linalg.
// BROKEN: note: in the lowering step 'tosa-to-linalg'

// RUN: sed 's/math.\*/& waits for tosa.const/' %S/Inputs/tosa.nf > %t.nf
// RUN: %exits 2 nform compile %s --load %t.nf 2>&1 | FileCheck %s --check-prefix=CYCLE
// CYCLE: .nf:10:10: error: cannot plan with 'tosa-to-arith': it has to run both before and after tosa-to-linalg

// RUN: sed 's/tosa-to-arith/"cse,tosa-to-arith"/' %S/Inputs/tosa.nf > %t.nf
// RUN: %exits 2 nform compile %s --load %t.nf 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: there is no pass 'cse,tosa-to-arith'

// RUN: sed 's/stage bufferized/stage done/' %S/Inputs/tosa.nf > %t.nf
// RUN: %exits 2 nform compile %s --load %t.nf --format json | FileCheck %s --check-prefix=STAGE
// STAGE: "message": "expected 'bufferized', 'loops' or 'llvm', found 'done'",

func.func @distance(%x: i32) -> i32 {
  %first = arith.constant 0 : index
  %t = tensor.splat %x : tensor<2xi32>
  %c = "tosa.const"() {values = dense<[-7, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
  %sum = tosa.add %t, %c : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %abs = tosa.abs %sum : (tensor<2xi32>) -> tensor<2xi32>
  %r = tensor.extract %abs[%first] : tensor<2xi32>
  return %r : i32
}
