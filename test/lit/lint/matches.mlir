// RUN: %exits 1 nform lint %s 2>&1 | FileCheck %s --implicit-check-not=error:

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @generalized(%root: !op {transform.readonly}) {
    %mm = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %generic = transform.structured.generalize %mm : (!op) -> !op
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %either = transform.structured.match ops{["linalg.matmul", "linalg.generic"]} in %root : (!op) -> !op
    // CHECK: :[[@LINE+2]]:{{[0-9]+}}: error: this match can never find an op [impossible-match]
    // CHECK-NEXT: :[[@LINE-4]]:{{[0-9]+}}: note: transform.structured.generalize leaves no linalg.matmul
    %gone = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %named = transform.structured.specialize %generic : (!op) -> !op
    %back = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.yield
  }

  transform.named_sequence @only_some(%root: !op {transform.readonly}) {
    %mm = transform.structured.match ops{["linalg.matmul"]} attributes {a} in %root : (!op) -> !op
    transform.structured.vectorize %mm : !op
    %rest = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.yield
  }

  transform.named_sequence @lowered(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %f1 = transform.apply_registered_pass "lower-affine" to %f : (!op) -> !op
    %scf = transform.structured.match ops{["scf.for"]} in %root : (!op) -> !op
    // CHECK: :[[@LINE+1]]:{{[0-9]+}}: error: this match can never find an op
    %affine = transform.structured.match ops{["affine.for"]} in %root : (!op) -> !op
    // CHECK: :[[@LINE+2]]:{{[0-9]+}}: error: this match can never find an op
    // CHECK-NEXT: there is no op called 'linalg.matmull'; did you mean 'linalg.matmul'?
    %typo = transform.structured.match ops{["linalg.matmull"]} in %root : (!op) -> !op
    transform.yield
  }
}
