// A matmul that is written as loops gets the kernel that linalg's gets.
// RUN: nform compile %s --target cuda --verify | FileCheck %s
// RUN: %if opencl %{ nform run %s --function in_memory --device opencl --schedule default --repeat 0 --size 70 | grep "all equal" %}
// RUN: %if opencl %{ nform run %s --function carried --device opencl --schedule default --repeat 0 | grep "all equal" %}

// CHECK: void {{.*}}in_memory_kernel0
// CHECK: __shared__
func.func @in_memory(%n: index, %a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  affine.for %i = 0 to %n {
    affine.for %k = 0 to %n {
      affine.for %j = 0 to %n {
        %x = affine.load %a[%i, %k] : memref<?x?xf32>
        %y = affine.load %b[%j, %k] : memref<?x?xf32>
        %s = affine.load %c[%i, %j] : memref<?x?xf32>
        %p = arith.mulf %x, %y : f32
        %t = arith.addf %s, %p : f32
        affine.store %t, %c[%i, %j] : memref<?x?xf32>
      }
    }
  }
  return
}

// CHECK: void {{.*}}carried_kernel
// CHECK: __shared__
func.func @carried(%a: memref<70x33xf32>, %b: memref<33x40xf32>, %c: memref<70x40xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 70 {
    affine.for %j = 0 to 40 {
      %sum = affine.for %k = 0 to 33 iter_args(%s = %zero) -> f32 {
        %x = affine.load %a[%i, %k] : memref<70x33xf32>
        %y = affine.load %b[%k, %j] : memref<33x40xf32>
        %p = arith.mulf %x, %y : f32
        %t = arith.addf %s, %p : f32
        affine.yield %t : f32
      }
      affine.store %sum, %c[%i, %j] : memref<70x40xf32>
    }
  }
  return
}

// An operand that is also the result leaves the loops as they are.
// CHECK: void {{.*}}in_place_kernel
// CHECK-NOT: __shared__
func.func @in_place(%a: memref<40x40xf32>, %c: memref<40x40xf32>) {
  affine.for %i = 0 to 40 {
    affine.for %j = 0 to 40 {
      affine.for %k = 0 to 40 {
        %x = affine.load %c[%i, %k] : memref<40x40xf32>
        %y = affine.load %a[%k, %j] : memref<40x40xf32>
        %s = affine.load %c[%i, %j] : memref<40x40xf32>
        %p = arith.mulf %x, %y : f32
        %t = arith.addf %s, %p : f32
        affine.store %t, %c[%i, %j] : memref<40x40xf32>
      }
    }
  }
  return
}
