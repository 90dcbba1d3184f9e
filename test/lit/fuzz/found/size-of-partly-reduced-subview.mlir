// RUN: nform fuzz --form unit-dim-free --form folded --form llvm --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":1761334714974,"sizes":[[null,[4,4,4],1]],"version":1}
module {
  func.func @test(%arg0: memref<2x6x1xi32>, %arg1: memref<1x?x1xi32, strided<[8, 1, 1], offset: ?>>, %arg2: index) {
    %subview = memref.subview %arg0[%arg2, %arg2, %arg2] [1, %arg2, 1] [1, 1, 3] : memref<2x6x1xi32> to memref<?x1xi32, strided<[1, 3], offset: ?>>
    linalg.broadcast ins(%subview : memref<?x1xi32, strided<[1, 3], offset: ?>>) outs(%arg1 : memref<1x?x1xi32, strided<[8, 1, 1], offset: ?>>) dimensions = [0] 
    return
  }
}
