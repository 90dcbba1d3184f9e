// RUN: nform fuzz --form bufferized --form llvm --replay %s
// RUN: nform run %s --arg 0=3 --arg 1=true --arg 2=2 --print | FileCheck %s
// RUN: nform run %s --arg 0=3 --arg 1=false --arg 2=2 --print | FileCheck %s --check-prefix=ELSE
// CHECK: [5, 8, 11]
// CHECK: {{\[\[}}7, 8], [13, 14]]
// ELSE: {{\[\[}}4, 5], [7, 8]]
func.func @test(%x: index, %p: i1, %n: index) -> (tensor<3xindex>, tensor<?x2xindex>) {
  %0 = scf.execute_region -> tensor<3xindex> {
    %all = tensor.generate {
    ^bb0(%i: index):
      %v = arith.addi %i, %x : index
      tensor.yield %v : index
    } : tensor<9xindex>
    %part = tensor.extract_slice %all[2] [3] [3] : tensor<9xindex> to tensor<3xindex>
    scf.yield %part : tensor<3xindex>
  }
  %1 = scf.if %p -> tensor<?x2xindex> {
    %all = tensor.generate {
    ^bb0(%i: index, %j: index):
      %v = affine.apply affine_map<(i, j) -> (6 * i + j)>(%i, %j)
      tensor.yield %v : index
    } : tensor<4x4xindex>
    %part = tensor.extract_slice %all[1, 1] [%n, 2] [1, 1] : tensor<4x4xindex> to tensor<?x2xindex>
    scf.yield %part : tensor<?x2xindex>
  } else {
    %all = tensor.generate {
    ^bb0(%i: index, %j: index):
      %v = affine.apply affine_map<(i, j) -> (3 * i + j)>(%i, %j)
      tensor.yield %v : index
    } : tensor<4x4xindex>
    %part = tensor.extract_slice %all[1, 1] [%n, 2] [1, 1] : tensor<4x4xindex> to tensor<?x2xindex>
    scf.yield %part : tensor<?x2xindex>
  }
  return %0, %1 : tensor<3xindex>, tensor<?x2xindex>
}
