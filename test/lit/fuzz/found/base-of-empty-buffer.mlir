// RUN: nform fuzz --self --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":126396327211529,"sizes":[[[6,6],1],[[7,6],2],[[2,6],3],[[1,6],0]],"version":1}
module {
  func.func @test(%arg0: memref<?x6xi64>, %arg1: index) -> memref<i64> {
    %alloc = memref.alloc(%arg1) : memref<?x6xi64>
    memref.copy %arg0, %alloc : memref<?x6xi64> to memref<?x6xi64>
    %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %alloc : memref<?x6xi64> -> memref<i64>, index, index, index, index, index
    return %base_buffer : memref<i64>
  }
}
