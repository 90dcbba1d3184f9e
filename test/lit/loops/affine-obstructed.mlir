// RUN: %exits 1 nform normalize %s --form affine 2>&1 | FileCheck %s

func.func @gather(%at: memref<8xindex>, %a: memref<?xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    %j = affine.load %at[%i] : memref<8xindex>
    // CHECK: :[[@LINE+1]]:{{.*}} error: cannot reach 'affine'
    memref.store %x, %a[%j] : memref<?xf32>
  }
  return
}

func.func @bound_is_written(%size: memref<1xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 8 {
    %m = affine.load %size[0] : memref<1xindex>
    // CHECK: :[[@LINE+2]]:{{.*}} error: cannot reach 'affine'
    // CHECK-NEXT: 'hoist-loaded-index' is blocked: {{.*}} the loop may write what it reads
    scf.for %j = %c0 to %m step %c1 {
      memref.store %j, %size[%c0] : memref<1xindex>
    }
  }
  return
}

func.func @counter_wraps(%n: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %three = arith.constant 3 : i8
  // CHECK: :[[@LINE+2]]:{{.*}} error: cannot reach 'affine'
  // CHECK-NEXT: the counter may wrap around its bound
  %end = scf.while (%i = %zero) : (i8) -> i8 {
    %more = arith.cmpi slt, %i, %n : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%i: i8):
    %next = arith.addi %i, %three : i8
    scf.yield %next : i8
  }
  return %end : i8
}

func.func @guarded_division(%a: memref<8xi32>) {
  %zero = arith.constant 0 : i32
  %hundred = arith.constant 100 : i32
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    %positive = arith.cmpi sgt, %x, %zero : i32
    // CHECK: :[[@LINE+2]]:{{.*}} error: cannot reach 'affine'
    // CHECK-NEXT: :[[@LINE+2]]:{{.*}} may run only if its branch is taken
    %y = scf.if %positive -> i32 {
      %share = arith.divsi %hundred, %x : i32
      scf.yield %share : i32
    } else {
      scf.yield %x : i32
    }
    affine.store %y, %a[%i] : memref<8xi32>
  }
  return
}
