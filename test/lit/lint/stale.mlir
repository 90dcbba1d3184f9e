// RUN: %exits 1 nform lint %s 2>&1 | FileCheck %s --implicit-check-not=error: --implicit-check-not=stale-handle

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @itself(%root: !op {transform.readonly}) {
    %mm = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %mm tile_sizes [4] : (!op) -> (!op, !op)
    transform.print %tile : !op
    // CHECK: :[[@LINE+2]]:5: error: operand 0 of transform.print is a stale handle [stale-handle]
    // CHECK-NEXT: :[[@LINE-3]]:{{[0-9]+}}: note: transform.structured.tile_using_for consumed it
    transform.print %mm : !op
    transform.yield
  }

  transform.named_sequence @aliases(%root: !op {transform.readonly}) {
    %mm = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %both = transform.structured.match ops{["linalg.fill", "linalg.matmul"]} in %root : (!op) -> !op
    %all = transform.structured.match interface{LinalgOp} in %root : (!op) -> !op
    %merged = transform.merge_handles %mm, %fill : !op
    %typed = transform.cast %mm : !op to !transform.op<"linalg.matmul">
    %first, %second = transform.split_handle %mm : (!op) -> (!op, !op)
    transform.structured.vectorize %first : !op
    transform.print %fill : !op
    transform.print %second : !op
    // CHECK: :[[@LINE+1]]:5: error: {{.*}} [stale-handle]
    transform.print %both : !op
    // CHECK: :[[@LINE+1]]:5: error: {{.*}} [stale-handle]
    transform.print %all : !op
    // CHECK: :[[@LINE+1]]:5: error: {{.*}} [stale-handle]
    transform.print %merged : !op
    // CHECK: :[[@LINE+1]]:5: error: {{.*}} [stale-handle]
    transform.print %typed : !transform.op<"linalg.matmul">
    transform.yield
  }

  transform.named_sequence @loops(%root: !op {transform.readonly}) {
    %mm = transform.structured.match ops{["linalg.matmul"]} attributes {a} in %root : (!op) -> !op
    %other = transform.structured.match ops{["linalg.matmul"]} attributes {b} in %root : (!op) -> !op
    %tile, %i, %j, %k = transform.structured.tile_using_for %mm tile_sizes [4, 4, 4] : (!op) -> (!op, !op, !op, !op)
    transform.loop.unroll %j {factor = 2} : !op
    transform.print %i : !op
    transform.print %other : !op
    // CHECK: :[[@LINE+1]]:5: error: {{.*}} [stale-handle]
    transform.print %k : !op
    // CHECK: :[[@LINE+1]]:5: error: {{.*}} [stale-handle]
    transform.print %tile : !op
    transform.yield
  }

  transform.named_sequence @functions(%root: !op {transform.readonly}) {
    %mm = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    %f1 = transform.apply_registered_pass "cse" to %f : (!op) -> !op
    %fresh = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.print %fresh : !op
    transform.print %f1 : !op
    // CHECK: :[[@LINE+1]]:5: error: {{.*}} [stale-handle]
    transform.print %mm : !op
    transform.yield
  }

  transform.named_sequence @parents(%root: !op {transform.readonly}) {
    %mm = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!op) -> !op
    %tile, %loop = transform.structured.tile_using_for %mm tile_sizes [4] : (!op) -> (!op, !op)
    %f = transform.get_parent_op %tile {isolated_from_above} : (!op) -> !op
    %f1 = transform.structured.vectorize_children_and_apply_patterns %f : (!op) -> !op
    // CHECK: :[[@LINE+1]]:5: error: {{.*}} [stale-handle]
    transform.print %loop : !op
    // CHECK: :[[@LINE+1]]:5: warning: {{.*}} if its ops are in the function {{.*}} [stale-handle]
    transform.print %fill : !op
    transform.yield
  }

  transform.named_sequence @__transform_main(%root: !op) {
    %mm = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loop = transform.include @tile failures(propagate) (%mm) : (!op) -> (!op, !op)
    transform.print %tile : !op
    transform.foreach %loop : !op {
    ^bb0(%one: !op):
      transform.loop.unroll %one {factor = 2} : !op
    }
    // CHECK: :[[@LINE+1]]:5: error: {{.*}} [stale-handle]
    transform.print %tile : !op
    // CHECK: :[[@LINE+1]]:5: error: {{.*}} [stale-handle]
    transform.print %mm : !op
    transform.yield
  }
  transform.named_sequence @tile(%op: !op {transform.consumed}) -> (!op, !op) {
    %tile, %loop = transform.structured.tile_using_for %op tile_sizes [4] : (!op) -> (!op, !op)
    transform.yield %tile, %loop : !op, !op
  }

  transform.named_sequence @branches(%root: !op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.alternatives %f : !op {
    ^bb0(%scope: !op):
      %done = transform.structured.vectorize_children_and_apply_patterns %scope : (!op) -> !op
    }, {
    ^bb0(%scope: !op):
      %mm = transform.structured.match ops{["linalg.matmul"]} in %scope : (!op) -> !op
      transform.structured.vectorize %mm : !op
    }
    transform.yield
  }
}
