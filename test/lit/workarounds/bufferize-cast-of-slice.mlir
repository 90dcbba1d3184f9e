// RUN: mlir-opt %s --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map" | FileCheck %s
// CHECK: memref.cast {{.*}} strided<[?, 1]>> to memref<?x?xf32>

func.func private @g(tensor<?x?xf32>)
func.func @f(%t: tensor<?x?xf32>, %n: index) {
  %s = tensor.extract_slice %t[0, 0] [%n, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
  call @g(%s) : (tensor<?x?xf32>) -> ()
  return
}
