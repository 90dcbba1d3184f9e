// RUN: nform compile %s --target opencl 2>&1 | FileCheck %s --implicit-check-not=warning
// CHECK: __local
// CHECK: barrier(

// No code is written if a barrier is missing,
// RUN: rm -f %t.cu && grep -v gpu.barrier %s | %exits 1 nform compile - --target cuda -o %t.cu 2>%t.err
// RUN: test ! -e %t.cu
// if blocks write the same elements,
// RUN: sed 's/%%out.%%block,/%%out[%%c0,/' %s | %exits 1 nform run - --device opencl 2>>%t.err
// or if some threads do not reach it.
// RUN: sed 's/^ *gpu.barrier/gpu.barrier scf.if %%early { gpu.barrier }/' %s | %exits 1 nform compile - --target ptx 2>>%t.err
// RUN: FileCheck %s --check-prefix=RACE < %t.err
// RACE: error: a race: this {{.*}} [race]
// RACE: note: no barrier orders it with this access
// RACE: error: a race: this writes an element that another parallel trip writes
// RACE: note: in @reverse(2x32xf32, 2x32xf32)
// RACE: error: not all threads of the block reach this barrier

// Nor if the kernel is outlined already.
// RUN: mlir-opt %s --gpu-kernel-outlining | nform compile - --target ptx | grep bar.sync
// RUN: grep -v gpu.barrier %s | mlir-opt --gpu-kernel-outlining | %exits 1 nform compile - --target ptx

// RUN: sed 's/%%n = %%c32/%%n = %%c2048/' %s | sed 's/x32x/x2048x/g; s/<32x/<2048x/g; s/constant 31/constant 2047/' \
// RUN:   | %exits 2 nform compile - --target ptx 2>&1 | grep "a block has at most 1024 threads"

func.func @reverse(%in: memref<?x32xf32>, %out: memref<?x32xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c31 = arith.constant 31 : index
  %c32 = arith.constant 32 : index
  %c2048 = arith.constant 2048 : index
  %rows = memref.dim %in, %c0 : memref<?x32xf32>
  gpu.launch blocks(%block, %by, %bz) in (%gx = %rows, %gy = %c1, %gz = %c1)
      threads(%thread, %ty, %tz) in (%n = %c32, %sy = %c1, %sz = %c1)
      workgroup(%row : memref<32xf32, #gpu.address_space<workgroup>>) {
    %early = arith.cmpi slt, %thread, %c31 : index
    %value = memref.load %in[%block, %thread] : memref<?x32xf32>
    memref.store %value, %row[%thread] : memref<32xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %other = arith.subi %c31, %thread : index
    %moved = memref.load %row[%other] : memref<32xf32, #gpu.address_space<workgroup>>
    memref.store %moved, %out[%block, %thread] : memref<?x32xf32>
    gpu.terminator
  }
  return
}
