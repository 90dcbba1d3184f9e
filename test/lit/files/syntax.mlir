// What mlir-opt writes is read, and its flags for that are known.
// RUN: mlir-opt %s --allow-unregistered-dialect --mlir-print-op-generic --mlir-print-debuginfo -o %t.generic.mlir
// RUN: mlir-opt %s --allow-unregistered-dialect --emit-bytecode -o %t.bc
// RUN: nform verify %t.generic.mlir %t.bc -allow-unregistered-dialect
// RUN: %exits 2 nform check %t.bc --form any 2>&1 | FileCheck %s --check-prefix=UNREGISTERED
// UNREGISTERED: -allow-unregistered-dialect

// RUN: nform normalize %s --form folded --emit-bytecode -o %t.folded.bc
// RUN: nform verify %s %t.folded.bc --mlir-disable-threading
// RUN: %exits 2 nform normalize %s --form folded --emit-bytecode --format json
// RUN: nform normalize %s --form folded --mlir-print-op-generic --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --check-prefix=GENERIC
// GENERIC: "func.return"(%arg0) : (i32) -> () loc("model.py":9:1)

// A finding is at the place that a location's alias names.
// RUN: %exits 1 nform check %s --form folded 2>&1 | FileCheck %s --check-prefix=ALIAS
// ALIAS: model.py:7:3: error:

// Passes may be flags.
// RUN: nform verify %s -canonicalize="top-down=false" --cse --format json | FileCheck %s --check-prefix=PASSES
// RUN: nform verify %s --pass-pipeline='builtin.module(canonicalize,cse)' --format json | FileCheck %s --check-prefix=PASSES
// PASSES: "name": "pass 1 (canonicalize)"
// PASSES: "name": "pass 2 (cse)"
// PASSES: {{^}}  "verdict": "proved"
// RUN: %exits 2 nform verify %s --cse --pipeline cse
// RUN: %exits 2 nform check %s --form any --cse

#sum = loc("model.py":7:3)
module @outer {
  module @inner {
    func.func @f(%x: i32) -> i32 {
      %c0 = arith.constant 0 : i32
      %r = arith.addi %x, %c0 : i32 loc(#sum)
      return %r : i32 loc("model.py":9:1)
    }
  }
  func.func @g() {
    "mine.effect"() : () -> ()
    return
  }
}
