// Loops that the user mapped. The temporary becomes workgroup memory, with a barrier between its users.
// RUN: nform compile %s --schedule %s --target cuda --verify --stop-at loops | FileCheck %s
// CHECK: gpu.launch {{.*}} workgroup({{.*}} memref<16x16xf32, #gpu.address_space<workgroup>>)
// CHECK: arith.mulf
// CHECK: gpu.barrier
// CHECK-NOT: gpu.barrier
// RUN: %if opencl %{ nform run %s --schedule %s --device opencl --size 3 --repeat 0 | grep "all equal" %}

// Upstream's mapping, with its own workgroup memory.
// DEFINE: %{bmm} = %root/examples/schedules/bmm-gpu/payload.mlir --schedule %root/examples/schedules/bmm-gpu/schedule.mlir
// RUN: nform compile %{bmm} --target ptx | grep bar.sync
// RUN: %if opencl %{ nform run %{bmm} --device opencl --repeat 0 | grep "all equal" %}

// Blocks that all write one plane race.
// RUN: sed 's/%%y.%%block,/%%y[%%c0,/' %s > %t.mlir
// RUN: %exits 1 nform compile %t.mlir --schedule %t.mlir --target ptx 2>&1 | grep "error: a race"

!view = memref<16x16xf32, strided<[16, 1], offset: ?>>
func.func @square_transposed(%x: memref<?x16x16xf32>, %y: memref<?x16x16xf32>) {
  %c0 = arith.constant 0 : index
  %count = memref.dim %x, %c0 : memref<?x16x16xf32>
  scf.forall (%block) in (%count) {
    %from = memref.subview %x[%block, 0, 0] [1, 16, 16] [1, 1, 1] : memref<?x16x16xf32> to !view
    %to = memref.subview %y[%block, 0, 0] [1, 16, 16] [1, 1, 1] : memref<?x16x16xf32> to !view
    %t = memref.alloca() : memref<16x16xf32>
    linalg.mul ins(%from, %from : !view, !view) outs(%t : memref<16x16xf32>)
    linalg.transpose ins(%t : memref<16x16xf32>) outs(%to : !view) permutation = [1, 0]
  } {mapping = [#gpu.block<x>]}
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %ops = transform.structured.match ops{["linalg.mul", "linalg.transpose"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiles, %threads = transform.structured.tile_using_forall %ops num_threads [4, 8] (mapping = [#gpu.thread<y>, #gpu.thread<x>])
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
