// Updates that LLVM has no instruction for lose no trip of a parallel loop.
// RUN: nform run %s --function race --schedule none -j 4 --repeat 0 --print \
// RUN:   --arg '0=[1]' --arg '1=[0]' --arg '2=[1]' | FileCheck %s
// RUN: nform fuzz --form llvm --replay %s

// 3 to the power of 20,001, in 32 bits.
// CHECK: arg0: 1xi32 = [673039235]
// CHECK: arg1: 1xf32 = [20001]
// CHECK: arg2: 1xf64 = [-1]
func.func @race(%product: memref<1xi32>, %count: memref<1xf32>, %sign: memref<1xf64>) {
  %c0 = arith.constant 0 : index
  %three = arith.constant 3 : i32
  %one = arith.constant 1.0 : f32
  %minus = arith.constant -1.0 : f64
  scf.forall (%i) in (20001) {
    %0 = memref.atomic_rmw muli %three, %product[%c0] : (i32, memref<1xi32>) -> i32
    %1 = memref.generic_atomic_rmw %count[%c0] : memref<1xf32> {
    ^bb0(%old: f32):
      %new = arith.addf %old, %one : f32
      memref.atomic_yield %new : f32
    }
    %2 = memref.atomic_rmw mulf %minus, %sign[%c0] : (f64, memref<1xf64>) -> f64
  }
  return
}

func.func @narrow(%flags: memref<i1>, %halves: memref<bf16>, %flag: i1, %half: bf16) -> (i1, i1, bf16) {
  %0 = memref.atomic_rmw xori %flag, %flags[] : (i1, memref<i1>) -> i1
  %1 = memref.atomic_rmw assign %flag, %flags[] : (i1, memref<i1>) -> i1
  %2 = memref.generic_atomic_rmw %halves[] : memref<bf16> {
  ^bb0(%old: bf16):
    memref.atomic_yield %half : bf16
  }
  return %0, %1, %2 : i1, i1, bf16
}

// The power becomes a loop, which no atomic op could hold.
func.func @power(%cell: memref<i32>) -> i32 {
  %three = arith.constant 3 : i32
  %0 = memref.generic_atomic_rmw %cell[] : memref<i32> {
  ^bb0(%old: i32):
    %new = math.ipowi %old, %three : i32
    memref.atomic_yield %new : i32
  }
  return %0 : i32
}
