// %m is not initialized where %n is 0, and then no loop or size may be given it.
// RUN: split-file %s %t
// RUN: nform fuzz --form stride-ordered --replay %t/perfect.mlir
// RUN: %exits 1 nform normalize --form perfect-nest %t/branch.mlir 2>&1 | FileCheck %s --check-prefix=BRANCH
// BRANCH: 'sink-condition' is blocked: these bounds may be uninitialized or poison
// RUN: %exits 1 nform normalize --form perfect-nest %t/scratch.mlir 2>&1 | FileCheck %s --check-prefix=SCRATCH
// SCRATCH: sibling loops share a dependence cycle
// RUN: nform compile %t/perfect.mlir --stop-at loops --verify -o %t/cpu.mlir
// RUN: nform compile %t/perfect.mlir --stop-at loops --verify --target cuda -o %t/gpu.mlir
// RUN: %exits 1 nform apply %t/interchange.mlir %t/perfect.mlir 2>&1 | FileCheck %s
// CHECK: its bounds may be uninitialized or poison where it did not run

// A bound that an earlier loop had, or that the caller gave, is safe.
// RUN: nform apply %t/interchange.mlir %t/safe.mlir --verify -o %t/done.mlir

//--- interchange.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %i, %j = transform.nform.loops %root nest 1
    transform.nform.interchange %i, %j
    transform.yield
  }
}

//--- perfect.mlir
func.func @f(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %n: index, %k: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cell = memref.alloca() : memref<2xindex>
  scf.for %z = %c0 to %n step %c1 {
    memref.store %k, %cell[%c1] : memref<2xindex>
  }
  %m = memref.load %cell[%c1] : memref<2xindex>
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %m step %c1 {
      %v = memref.load %b[%j, %i] : memref<?x?xf32>
      memref.store %v, %a[%j, %i] : memref<?x?xf32>
    }
  }
  return
}

//--- branch.mlir
func.func @f(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %n: index, %k: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cell = memref.alloca() : memref<2xindex>
  scf.for %z = %c0 to %n step %c1 {
    memref.store %k, %cell[%c1] : memref<2xindex>
  }
  %m = memref.load %cell[%c1] : memref<2xindex>
  scf.for %i = %c0 to %k step %c1 {
    %c = arith.cmpi slt, %i, %n : index
    scf.if %c {
      scf.for %j = %c0 to %m step %c1 {
        %v = memref.load %b[%j, %i] : memref<?x?xf32>
        memref.store %v, %a[%j, %i] : memref<?x?xf32>
      }
    }
  }
  return
}

//--- scratch.mlir
func.func @f(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %n: index, %k: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cell = memref.alloca() : memref<2xindex>
  scf.for %z = %c0 to %n step %c1 {
    memref.store %k, %cell[%c1] : memref<2xindex>
  }
  %m = memref.load %cell[%c1] : memref<2xindex>
  scf.for %i = %c0 to %n step %c1 {
    %t = memref.alloc(%m) : memref<?xf32>
    scf.for %j = %c0 to %m step %c1 {
      %v = memref.load %b[%j, %i] : memref<?x?xf32>
      memref.store %v, %t[%j] : memref<?xf32>
    }
    scf.for %j = %c0 to %m step %c1 {
      %v = memref.load %t[%j] : memref<?xf32>
      memref.store %v, %a[%j, %i] : memref<?x?xf32>
    }
    memref.dealloc %t : memref<?xf32>
  }
  return
}

//--- safe.mlir
func.func @f(%a: memref<?x?xf32>, %sizes: memref<2xindex>, %scratch: memref<2xindex>, %n: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %given = memref.load %sizes[%c0] : memref<2xindex>
  %used = memref.load %scratch[%c1] : memref<2xindex>
  scf.for %z = %c0 to %used step %c1 {
    memref.store %z, %scratch[%c0] : memref<2xindex>
  }
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %given to %used step %c1 {
      memref.store %x, %a[%j, %i] : memref<?x?xf32>
    }
  }
  return
}
