// RUN: rm -f %t && %exits 1 nform apply %s -o %t 2>&1 | FileCheck %s
// RUN: test ! -e %t
// RUN: %exits 1 nform apply %s --format json | FileCheck %s --check-prefix=JSON
// RUN: %exits 1 nform compile %s --schedule %s --stop-at llvm 2>&1 | FileCheck %s
// UNSUPPORTED: sanitize

// JSON-DAG: "code": "crash"
// JSON-DAG: "verdict": "refuted"
func.func @f() {
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    // Upstream's op reserves room for -1 ops.
    // CHECK: crash.mlir:[[@LINE+1]]:{{[0-9]+}}: error: transform.split_handle crashed (Aborted)
    %a, %b = transform.split_handle %f {fail_on_payload_too_small = false, overflow_result = 1} : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
