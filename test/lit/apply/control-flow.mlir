// RUN: split-file %s %t

// Try interchange, else tile. The first branch normalizes and is then refused;
// the second runs on untouched IR, where the load is still between the loops.
// RUN: nform apply %t/alternatives.mlir %t/blocked.mlir --verify | FileCheck %s --check-prefix=ELSE
// ELSE:      affine.for
// ELSE-NEXT:   affine.load %arg1[]
// ELSE-NEXT:   affine.for %[[TILE:.*]] = 0 to
// ELSE-NEXT:     affine.for %{{.*}} = #{{.*}}(%[[TILE]]) to min
// RUN: sed 's/%%j + 1/%%j/' %t/blocked.mlir | nform apply %t/alternatives.mlir - | FileCheck %s --check-prefix=THEN
// THEN-NOT: min

// A refusal takes its enabler back, also where nothing was cloned.
// RUN: nform apply %t/suppress.mlir %t/blocked.mlir | mlir-opt -o %t/same.mlir
// RUN: mlir-opt %t/blocked.mlir | diff - %t/same.mlir

// Enablers are inserted through include, foreach and foreach_match, and the
// expanded scripts give the same IR under upstream's interpreter.
// RUN: nform apply %t/foreach.mlir %S/Inputs/two-nests.mlir --verify | mlir-opt -o %t/each.mlir
// RUN: nform check %t/each.mlir --form perfect-nest
// RUN: nform apply %t/match.mlir %S/Inputs/two-nests.mlir --verify | mlir-opt | diff - %t/each.mlir
// RUN: nform apply %t/foreach.mlir %S/Inputs/two-nests.mlir --emit-schedule -o %t/foreach.out.mlir
// RUN: nform apply %t/match.mlir %S/Inputs/two-nests.mlir --emit-schedule -o %t/match.out.mlir
// RUN: nform-opt %S/Inputs/two-nests.mlir --transform-preload-library=transform-library-paths=%t/foreach.out.mlir \
// RUN:   --transform-interpreter | diff - %t/each.mlir
// RUN: nform-opt %S/Inputs/two-nests.mlir --transform-preload-library=transform-library-paths=%t/match.out.mlir \
// RUN:   --transform-interpreter | diff - %t/each.mlir

// A loop that is yet to be visited is followed through an edit of the function.
// RUN: nform apply %t/replaced.mlir %root/examples/kernels/affine/gemm.mlir | grep -c visited | FileCheck %s --check-prefix=COUNT
// COUNT: 4

//--- blocked.mlir
func.func @shift(%N: index, %c: memref<f32>, %A: memref<?x?xf32>) {
  affine.for %i = 1 to %N {
    %s = affine.load %c[] : memref<f32>
    affine.for %j = 0 to %N {
      %v = affine.load %A[%i - 1, %j + 1] : memref<?x?xf32>
      %w = arith.mulf %v, %s : f32
      affine.store %w, %A[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

//--- alternatives.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.alternatives %f : !transform.any_op {
    ^bb0(%copy: !transform.any_op):
      %i, %j = transform.nform.loops %copy
      transform.nform.interchange %i, %j
    }, {
    ^bb0(%copy: !transform.any_op):
      %i, %j = transform.nform.loops %copy
      transform.nform.tile %j sizes [32]
    }
    transform.yield
  }
}

//--- suppress.mlir
transform.sequence failures(suppress) {
^bb0(%root: !transform.any_op):
  %i, %j = transform.nform.loops %root
  transform.nform.interchange %i, %j
  // The handles are as good as before.
  transform.nform.skew %j along %i by 0
}

//--- foreach.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence @swap(%nest: !transform.any_op {transform.readonly}) {
    %i, %j = transform.nform.loops %nest
    transform.nform.interchange %i, %j
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %a, %b = transform.nform.loops %root at [0, 2]
    %nests = transform.merge_handles %a, %b : !transform.any_op
    transform.foreach %nests : !transform.any_op {
    ^bb0(%nest: !transform.any_op):
      transform.include @swap failures(propagate) (%nest) : (!transform.any_op) -> ()
    }
    transform.yield
  }
}

//--- match.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence @outermost(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.operation_name %op ["affine.for"] : !transform.any_op
    %parent = transform.get_parent_op %op : (!transform.any_op) -> !transform.any_op
    transform.match.operation_name %parent ["func.func"] : !transform.any_op
    transform.yield %op : !transform.any_op
  }
  transform.named_sequence @swap(%nest: !transform.any_op {transform.readonly}) {
    %i, %j = transform.nform.loops %nest
    transform.nform.interchange %i, %j
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %updated = transform.foreach_match in %root @outermost -> @swap : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

//--- replaced.mlir
transform.sequence failures(propagate) {
^bb0(%root: !transform.any_op):
  %loops = transform.structured.match ops{["affine.for"]} in %root : (!transform.any_op) -> !transform.any_op
  transform.foreach %loops : !transform.any_op {
  ^bb0(%loop: !transform.any_op):
    transform.nform.normalize %loop to "fissioned" in_function
    transform.annotate %loop "visited" : !transform.any_op
  }
}
