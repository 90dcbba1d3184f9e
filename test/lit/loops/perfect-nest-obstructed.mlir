// RUN: %exits 1 nform normalize %s --form perfect-nest 2>&1 | FileCheck %s
// RUN: %exits 1 nform normalize %root/examples/kernels/affine/jacobi-2d.mlir --form perfect-nest 2>&1 \
// RUN:   | FileCheck %s --check-prefix=JACOBI

// JACOBI: jacobi-2d.mlir:6:3: error: cannot reach 'perfect-nest': this loop holds more than one loop
// JACOBI: rule 'distribute-nest' is blocked: sibling loops share a dependence cycle
// JACOBI-NEXT: :19:9: note: this statement must run before the one on line 34
// JACOBI: iteration ({{.*}} = 0, {{.*}} = 1, {{.*}} = 1)
// JACOBI: :34:9: note: this statement must run before the one on line 19
// JACOBI: iteration ({{.*}} = 1, {{.*}} = 1, {{.*}} = 1)

func.func @loaded_bound(%n: index, %size: memref<?xindex>, %a: memref<?x?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // CHECK: :[[@LINE+4]]:{{.*}} error: cannot reach 'perfect-nest'
  // CHECK: :[[@LINE+4]]:{{.*}} the inner loop needs this value before it starts
  // CHECK-NEXT: it may be undefined where it does not run now
  // CHECK-NEXT: with {{.*}}arg0 = 0{{.*}} this never runs
  scf.for %i = %c0 to %n step %c1 {
    %m = memref.load %size[%c0] : memref<?xindex>
    scf.for %j = %c0 to %m step %c1 {
      memref.store %x, %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// The scalar is read after the nest, so it is not expanded.
func.func @scalar_lives_on(%n: index, %a: memref<?x?xf32>, %first: f32) -> f32 {
  %last = memref.alloca() : memref<f32>
  affine.store %first, %last[] : memref<f32>
  // CHECK: :[[@LINE+2]]:{{.*}} error: cannot reach 'perfect-nest'
  // CHECK: sibling loops share a dependence cycle
  affine.for %i = 0 to %n {
    affine.store %first, %last[] : memref<f32>
    affine.for %j = 0 to %n {
      %x = affine.load %a[%i, %j] : memref<?x?xf32>
      affine.store %x, %last[] : memref<f32>
    }
    affine.for %j = 0 to %n {
      %x = affine.load %last[] : memref<f32>
      affine.store %x, %a[%i, %j] : memref<?x?xf32>
    }
  }
  %result = affine.load %last[] : memref<f32>
  return %result : f32
}

// The divisor may be 0 where the branch is not taken.
func.func @guarded_bound(%n: index, %parts: index, %a: memref<?x?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // CHECK: :[[@LINE+2]]:{{.*}} error: cannot reach 'perfect-nest'
  // CHECK: this step or divisor may be invalid where it is not reached now
  scf.for %i = %c0 to %n step %c1 {
    %positive = arith.cmpi sgt, %parts, %c0 : index
    scf.if %positive {
      %m = arith.divsi %i, %parts : index
      scf.for %j = %c0 to %m step %c1 {
        memref.store %x, %a[%i, %j] : memref<?x?xf32>
      }
    }
  }
  return
}

func.func @barrier(%a: memref<4xf32>, %x: f32) {
  // CHECK: :[[@LINE+2]]:{{.*}} error: cannot reach 'perfect-nest': this loop is parallel
  // CHECK: this op needs the trips to run side by side
  scf.forall (%i) in (4) {
    memref.store %x, %a[%i] : memref<4xf32>
    gpu.barrier
  } {mapping = [#gpu.thread<x>]}
  return
}
