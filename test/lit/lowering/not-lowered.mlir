// RUN: %exits 2 nform compile %s 2>&1 | FileCheck %s
// RUN: %exits 1 nform normalize %s --form bufferized 2>&1 | FileCheck %s --check-prefix=OBSTRUCTION
// OBSTRUCTION: nothing lowers 'tensor.gather' to 'bufferized'

func.func @gather(%a: tensor<4xf32>, %where: tensor<2x1xindex>) -> tensor<2xf32> {
  // CHECK: not-lowered.mlir:[[# @LINE + 1]]:8: error: nothing lowers 'tensor.gather' to 'llvm': it cannot be bufferized
  %r = tensor.gather %a[%where] gather_dims([0]) : (tensor<4xf32>, tensor<2x1xindex>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

func.func @lane() -> index {
  // CHECK: not-lowered.mlir:[[# @LINE + 1]]:8: note: nothing lowers 'gpu.lane_id' to 'llvm': no step removes it
  %r = gpu.lane_id
  return %r : index
}

// They are no obstacle to running another function.
// RUN: nform run %s --function fine --arg 0=3 | FileCheck %s --check-prefix=FINE
// FINE: result0: i32 = 9
func.func @fine(%x: i32) -> i32 {
  %r = arith.muli %x, %x : i32
  return %r : i32
}

// CHECK: not-lowered.mlir:[[# @LINE + 1]]:1: note: nothing lowers 'func.func' to 'llvm': a memref's layout must be strided
func.func @tiled_layout(%a: memref<8xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>>, %x: f8E5M2) {
  // CHECK: not-lowered.mlir:[[# @LINE + 1]]:8: note: nothing lowers 'arith.extf' to 'llvm': floats of under 16 bits
  %r = arith.extf %x : f8E5M2 to f32
  return
}
