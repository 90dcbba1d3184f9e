// RUN: nform fuzz --form static-tiles --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":268140015678647,"sizes":[[[15,4,7],5],[[6,4,7],2],[[6,4,7],2],[[3,4,7],1]],"version":1}
module {
  func.func @test(%arg0: memref<?x4x7xi16>, %arg1: index) -> memref<?x?xi16, strided<[84, 1], offset: 8>> {
    %c2 = arith.constant 2 : index
    %c1 = arith.constant 1 : index
    %subview = memref.subview %arg0[0, 1, 1] [%arg1, %c2, 4] [3, 1, 1] : memref<?x4x7xi16> to memref<?x?x4xi16, strided<[84, 7, 1], offset: 8>>
    %subview_0 = memref.subview %subview[0, 0, 0] [%arg1, 1, %c1] [1, 1, 1] : memref<?x?x4xi16, strided<[84, 7, 1], offset: 8>> to memref<?x?xi16, strided<[84, 1], offset: 8>>
    return %subview_0 : memref<?x?xi16, strided<[84, 1], offset: 8>>
  }
}
