// Each loop transform with a request that it proves and a twin that it refuses.
// RUN: split-file %s %t
// DEFINE: %{apply} = nform apply - --verify
// DEFINE: %{refuse} = %exits 1 nform apply -

// RUN: %schedule '$a, $b = nform.loops $root' 'nform.fuse $a, $b' | %{refuse} %t/pair.mlir 2>&1 | FileCheck %s --check-prefix=FUSE
// FUSE:      pair.mlir:2:3: error: cannot fuse the loops: a read would run before the write it needs
// FUSE-NEXT: pair.mlir:3:5: note: {{.*}}iteration (i = 1) writes arg2[1]
// FUSE-NEXT: pair.mlir:6:10: note: iteration (i = 0) reads arg2[1], and would now run first
// Both handles follow into the fused loop, which distribution splits again.
// RUN: %schedule '$a, $b = nform.loops $root' 'nform.fuse $a, $b shift 1' 'nform.unroll $b by 2' \
// RUN:   | %{apply} %t/pair.mlir | FileCheck %s --check-prefix=FUSED
// FUSED: affine.for {{.*}} step 2
// RUN: %schedule '$a, $b = nform.loops $root' 'nform.fuse $a, $b shift 1' '$parts = nform.distribute $a' \
// RUN:   'nform.parallelize $parts' | %{apply} %t/pair.mlir | grep -c affine.parallel | FileCheck %s --check-prefix=TWO
// TWO: 2
// RUN: %schedule '$t = nform.loops $root' 'nform.distribute $t' \
// RUN:   | %{refuse} %root/examples/kernels/affine/jacobi-1d.mlir 2>&1 | FileCheck %s --check-prefix=CYCLE
// CYCLE: error: cannot distribute the loop: its statements depend on each other
// CYCLE: iteration

// A float sum keeps its order, unless the flags say otherwise.
// RUN: %schedule '$i, $j = nform.loops $root' 'nform.interchange $i, $j' > %t/swap.mlir
// RUN: %{refuse} %t/sum.mlir < %t/swap.mlir 2>&1 | FileCheck %s --check-prefix=SUM
// SUM: sum.mlir:8:15: note: {{.*}}iteration (i = 0, j = 1) writes
// SUM: note: --reassociate allows this reduction in any order
// RUN: nform apply %t/swap.mlir %t/sum.mlir --reassociate
// RUN: %schedule '$j = nform.loops $root at [1]' 'nform.parallelize $j' > %t/parallel.mlir
// RUN: %{refuse} %t/sum.mlir < %t/parallel.mlir
// RUN: nform apply %t/parallel.mlir %t/sum.mlir --reassociate | FileCheck %s --check-prefix=REDUCE
// REDUCE: scf.parallel
// REDUCE: scf.reduce
// RUN: %schedule '$j = nform.loops $root at [1]' 'nform.reverse $j' | %{refuse} %t/sum.mlir
// RUN: %schedule '$i, $j = nform.loops $root' 'nform.tile $j sizes [8]' 'nform.unroll $j by 3' | %{apply} %t/sum.mlir

// RUN: %schedule '$i, $j = nform.loops $root' 'nform.reverse $j' | %{apply} %S/Inputs/shift.mlir
// RUN: %schedule '$i, $j = nform.loops $root' 'nform.reverse $i' | %{refuse} %S/Inputs/shift.mlir
// RUN: %schedule '$i, $j = nform.loops $root' 'nform.parallelize $j into_forall' | %{apply} %S/Inputs/shift.mlir
// RUN: %schedule '$i, $j = nform.loops $root' 'nform.parallelize $i' | %{refuse} %S/Inputs/shift.mlir
// RUN: %schedule '$i, $j = nform.loops $root' 'nform.unroll_and_jam $i by 2' | %{refuse} %S/Inputs/shift.mlir
// RUN: %schedule '$i, $j = nform.loops $root' 'nform.reverse $j' 'nform.unroll_and_jam $i by 2' \
// RUN:   | %{apply} %S/Inputs/shift.mlir

// Jamming gives each row a total of its own.
// RUN: %schedule '$i = nform.loops $root' 'nform.unroll_and_jam $i by 2' | %{apply} %t/rows.mlir | FileCheck %s --check-prefix=JAM
// JAM: %{{.*}}:2 = affine.for {{.*}} iter_args

// A whole tile of a triangle has a constant size, so it unrolls fully.
// RUN: %schedule '$i, $j = nform.loops $root' 'nform.tile $i, $j sizes [4, 2] policy "peel"' 'nform.unroll $j' \
// RUN:   | %{apply} %t/triangle.mlir | FileCheck %s --check-prefix=PEEL
// PEEL:         affine.if
// PEEL-COUNT-2:   affine.store
// PEEL:         } else {
// RUN: %schedule '$i, $j = nform.loops $root' 'nform.tile $i, $j sizes [4, 2] policy "mask"' 'nform.unroll $j' \
// RUN:   | %{apply} %t/triangle.mlir | grep -c affine.if | FileCheck %s --check-prefix=TWO
// RUN: %schedule '$i, $j = nform.loops $root' 'nform.tile $i, $j sizes [4, 2]' 'nform.unroll $j' \
// RUN:   | %{refuse} %t/triangle.mlir 2>&1 | FileCheck %s --check-prefix=FULL
// FULL: error: cannot unroll the loop fully: its trip count is not constant

// Steps that start from the outer variable must be counted from 0 to move out.
// RUN: %{refuse} %t/triangle.mlir < %t/swap.mlir
// RUN: %schedule '$i, $j = nform.loops $root' 'nform.normalize $i to "zero-based"' 'nform.interchange $i, $j' \
// RUN:   | %{apply} %t/triangle.mlir

// Two arguments that may overlap are a dependence.
// RUN: %schedule '$i = nform.loops $root' 'nform.parallelize $i' > %t/rows-parallel.mlir
// RUN: %{apply} %t/rows.mlir < %t/rows-parallel.mlir
// RUN: %{refuse} %t/rows.mlir --may-alias < %t/rows-parallel.mlir

//--- pair.mlir
func.func @pair(%n: index, %x: f32, %A: memref<?xf32>, %B: memref<?xf32>) {
  affine.for %i = 0 to %n {
    affine.store %x, %A[%i] : memref<?xf32>
  }
  affine.for %i = 0 to %n {
    %v = affine.load %A[%i + 1] : memref<?xf32>
    affine.store %v, %B[%i] : memref<?xf32>
  }
  return
}

//--- sum.mlir
func.func @sum(%n: index, %A: memref<?x?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %all = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> f32 {
    %row = scf.for %j = %c0 to %n step %c1 iter_args(%t = %s) -> f32 {
      %v = memref.load %A[%i, %j] : memref<?x?xf32>
      %next = arith.addf %t, %v : f32
      scf.yield %next : f32
    }
    scf.yield %row : f32
  }
  return %all : f32
}

//--- rows.mlir
func.func @rows(%n: index, %A: memref<?x?xf32>, %y: memref<?xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to %n {
    %row = affine.for %j = 0 to %n iter_args(%t = %zero) -> f32 {
      %v = affine.load %A[%i, %j] : memref<?x?xf32>
      %next = arith.addf %t, %v : f32
      affine.yield %next : f32
    }
    affine.store %row, %y[%i] : memref<?xf32>
  }
  return
}

//--- triangle.mlir
func.func @triangle(%n: index, %x: f32, %A: memref<?x?xf32>) {
  affine.for %i = 0 to %n {
    affine.for %j = affine_map<(i) -> (i)>(%i) to %n step 3 {
      affine.store %x, %A[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
