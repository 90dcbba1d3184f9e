// A[i][j] = A[i-1][j+1] + 1, which rectangular tiles get wrong.
func.func @shift(%a: memref<9x9xf32>) {
  %one = arith.constant 1.0 : f32
  %above = memref.subview %a[0, 1] [8, 8] [1, 1] : memref<9x9xf32> to memref<8x8xf32, strided<[9, 1], offset: 1>>
  %below = memref.subview %a[1, 0] [8, 8] [1, 1] : memref<9x9xf32> to memref<8x8xf32, strided<[9, 1], offset: 9>>
  linalg.map ins(%above : memref<8x8xf32, strided<[9, 1], offset: 1>>)
             outs(%below : memref<8x8xf32, strided<[9, 1], offset: 9>>) (%x: f32, %old: f32) {
    %y = arith.addf %x, %one : f32
    linalg.yield %y : f32
  }
  return
}
