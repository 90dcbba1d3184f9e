// RUN: nform fuzz --form folded --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":181064894656102,"sizes":[[[6],null],[[6],null],[[6],null],[[6],null]],"version":1}
module {
  func.func @test(%arg0: memref<?xf32>, %arg1: vector<6xf32>) {
    %c0 = arith.constant 0 : index
    %cast = memref.cast %arg0 : memref<?xf32> to memref<6xf32, strided<[1], offset: ?>>
    vector.transfer_write %arg1, %cast[%c0] : vector<6xf32>, memref<6xf32, strided<[1], offset: ?>>
    return
  }
}
