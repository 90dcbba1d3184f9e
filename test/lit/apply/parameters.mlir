// RUN: nform apply %s %S/Inputs/matmul.mlir --param outer=8 --param inner=4 --param lanes=4 | FileCheck %s
// CHECK: vector<4x9x7xf32>

// The expanded script has the values, in upstream's own spelling.
// RUN: nform apply %s %S/Inputs/matmul.mlir --param outer=8 --param lanes=4 --emit-schedule | FileCheck %s --check-prefix=BOUND
// BOUND: transform.tune.knob<"outer"> = 8 : i64 from options
// BOUND: transform.tune.knob<"inner"> = 2 : i64 from options

// RUN: %exits 1 nform apply %s %S/Inputs/matmul.mlir --param outer=8 --param inner=3 --param lanes=4 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DIVIDES
// DIVIDES: error: 'inner divides outer' does not hold with inner = 3, lanes = 4, outer = 8
// RUN: %exits 1 nform apply %s %S/Inputs/matmul.mlir --param outer=8 --param inner=8 --param lanes=4 2>&1 \
// RUN:   | FileCheck %s --check-prefix=COVER
// COVER: error: 'vector_sizes >= tile' does not hold with inner = 8, lanes = 4, outer = 8

// RUN: %exits 2 nform apply %s %S/Inputs/matmul.mlir --param lanes=4 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: parameter 'outer' needs a value, one of 1, 2, 4, 8
// RUN: %exits 2 nform apply %s %S/Inputs/matmul.mlir --param outer=3 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: error: parameter 'outer' is one of 1, 2, 4, 8, not '3'
// RUN: %exits 2 nform apply %s %S/Inputs/matmul.mlir --param outer=4 --param inner=17 2>&1 | FileCheck %s --check-prefix=RANGE
// RANGE: error: parameter 'inner' is from 1 to 16, not '17'
// RUN: %exits 2 nform apply %s %S/Inputs/matmul.mlir --param outr=4 2>&1 | FileCheck %s --check-prefix=NAME
// NAME: error: the schedule has no parameter 'outr'; did you mean 'outer'?
// RUN: %exits 2 nform apply %s %S/Inputs/matmul.mlir --param outer

// Lint checks the whole space: Z3 finds the values that break a condition.
// RUN: %exits 1 nform lint %s 2>&1 | FileCheck %s --check-prefix=COVER
// RUN: sed 's/"inner divides outer"/"inner divides outer and lanes >= inner"/' %s | nform lint -
// RUN: sed 's/"inner divides outer"/"outer mod inner == 0 \&\& 1 <= inner <= min(lanes, 8)"/' %s | nform lint -
// RUN: sed 's/"inner divides outer"/"inner divides outer and inner > 8"/' %s | %exits 1 nform lint - 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EMPTY
// EMPTY: error: no values of the parameters meet
// RUN: sed 's/"inner divides outer"/"inner divides"/' %s | %exits 2 nform lint -

module attributes {transform.with_named_sequence} {
  transform.named_sequence @vectorize(%op: !transform.any_op {transform.consumed},
                                      %lanes: !transform.param<i64> {transform.readonly}) {
    transform.structured.vectorize %op vector_sizes [%lanes, 9, 7] : !transform.any_op, !transform.param<i64>
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %outer = transform.tune.knob<"outer"> options = [1, 2, 4, 8] -> !transform.param<i64>
    %inner = transform.tune.knob<"inner"> = 2 from options = {min = 1, max = 16} -> !transform.param<i64>
    %lanes = transform.tune.knob<"lanes"> options = [4, 8] -> !transform.param<i64>
    transform.nform.require "inner divides outer"
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.nform.tile %op sizes [%outer]
    transform.nform.tile %op sizes [%inner]
    transform.include @vectorize failures(propagate) (%op, %lanes) : (!transform.any_op, !transform.param<i64>) -> ()
    transform.yield
  }
}
