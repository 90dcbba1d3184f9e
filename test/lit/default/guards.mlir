// A condition becomes a loop bound only where its arithmetic cannot wrap.
// RUN: nform apply %s --verify | FileCheck %s
// RUN: nform run %s --schedule %s --repeat 0 --function limit_of_any_size --arg 2=9223372036854775807
// RUN: nform run %s --schedule %s --repeat 0 --function limit_of_any_size --arg 2=-9223372036854775808

// CHECK-LABEL: @counter_and_size
// CHECK-NOT: scf.if
func.func @counter_and_size(%x: memref<?xf32>, %v: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = memref.dim %x, %c0 : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %inside = arith.cmpi slt, %i, %size : index
    scf.if %inside {
      memref.store %v, %x[%i] : memref<?xf32>
    }
  }
  return
}

// One more than the largest index is the smallest, so the limit is clamped.
// CHECK-LABEL: @limit_of_any_size
// CHECK: %[[LIMIT:.*]] = arith.minsi
// CHECK: arith.addi %[[LIMIT]], %c1
func.func @limit_of_any_size(%x: memref<64xf32>, %v: f32, %limit: index) {
  affine.for %i = 0 to 64 {
    %above = arith.cmpi sgt, %i, %limit : index
    scf.if %above {
      memref.store %v, %x[%i] : memref<64xf32>
    }
  }
  return
}

// CHECK-LABEL: @cancels
// CHECK: arith.cmpi sgt
// CHECK-NEXT: scf.if
func.func @cancels(%x: memref<64xf32>, %v: f32, %any: index) {
  affine.for %i = 0 to 64 {
    %sum = arith.addi %any, %i : index
    %above = arith.cmpi sgt, %sum, %any : index
    scf.if %above {
      memref.store %v, %x[%i] : memref<64xf32>
    }
  }
  return
}

// The product is compared as it wraps.
// CHECK-LABEL: @large_factor
// CHECK: %[[PRODUCT:.*]] = arith.muli %arg2, %c1048576
// CHECK: arith.maxsi %[[PRODUCT]]
func.func @large_factor(%x: memref<?xf32>, %v: f32, %n: index) {
  %c0 = arith.constant 0 : index
  %factor = arith.constant 1048576 : index
  affine.for %i = 0 to %n {
    %product = arith.muli %n, %factor : index
    %above = arith.cmpi sgt, %product, %c0 : index
    scf.if %above {
      memref.store %v, %x[%i] : memref<?xf32>
    }
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.nform.reschedule %functions tile 8 jam 2 threads 1
    transform.yield
  }
}
