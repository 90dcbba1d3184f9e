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
