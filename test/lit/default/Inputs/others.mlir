// No vector holds these, so this is no contraction.
func.func @booleans(%a: tensor<?x?xi1>, %b: tensor<?x?xi1>, %c: tensor<?x?xi1>) -> tensor<?x?xi1> {
  %any = linalg.matmul ins(%a, %b : tensor<?x?xi1>, tensor<?x?xi1>) outs(%c : tensor<?x?xi1>) -> tensor<?x?xi1>
  return %any : tensor<?x?xi1>
}

func.func @softmax(%x: tensor<3x?x?xf32>) -> tensor<3x?x?xf32> {
  %y = linalg.softmax dimension(2) ins(%x : tensor<3x?x?xf32>) outs(%x : tensor<3x?x?xf32>) -> tensor<3x?x?xf32>
  return %y : tensor<3x?x?xf32>
}

// The squares are a buffer of their own, which shrinks.
func.func @rows(%x: memref<?x?xf32>, %sums: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : memref<?x?xf32>
  %m = memref.dim %x, %c1 : memref<?x?xf32>
  %squares = memref.alloc(%n, %m) : memref<?x?xf32>
  linalg.square ins(%x : memref<?x?xf32>) outs(%squares : memref<?x?xf32>)
  linalg.reduce { arith.addf } ins(%squares : memref<?x?xf32>) outs(%sums : memref<?xf32>) dimensions = [1]
  memref.dealloc %squares : memref<?x?xf32>
  return
}

func.func @largest(%x: tensor<70001xf32>, %least: tensor<f32>) -> tensor<f32> {
  %most = linalg.reduce { arith.maximumf } ins(%x : tensor<70001xf32>) outs(%least : tensor<f32>) dimensions = [0]
  return %most : tensor<f32>
}

func.func @sum(%x: tensor<?x?xf32>, %start: tensor<f32>) -> tensor<f32> {
  %total = linalg.reduce { arith.addf } ins(%x : tensor<?x?xf32>) outs(%start : tensor<f32>) dimensions = [0, 1]
  return %total : tensor<f32>
}

func.func @pool(%image: tensor<1x10x10x24xf32>, %window: tensor<2x2xf32>, %init: tensor<1x5x5x24xf32>) -> tensor<1x5x5x24xf32> {
  %out = linalg.pooling_nhwc_sum {strides = dense<2> : tensor<2xi64>}
      ins(%image, %window : tensor<1x10x10x24xf32>, tensor<2x2xf32>) outs(%init : tensor<1x5x5x24xf32>) -> tensor<1x5x5x24xf32>
  return %out : tensor<1x5x5x24xf32>
}

// The second nest reads rows of the first that come later.
func.func @across_rows(%x: memref<?x?xf32>, %y: memref<?x?xf32>, %z: memref<?x?xf32>) {
  linalg.square ins(%x : memref<?x?xf32>) outs(%y : memref<?x?xf32>)
  linalg.transpose ins(%y : memref<?x?xf32>) outs(%z : memref<?x?xf32>) permutation = [1, 0]
  return
}

// The rows of %last live from one step to the next, so it cannot shrink.
func.func @steps(%x: memref<20x9xf32>) {
  %last = memref.alloc() : memref<20x9xf32>
  affine.for %t = 0 to 3 {
    affine.for %i = 0 to 20 {
      affine.for %j = 0 to 9 {
        affine.if affine_set<(t) : (t - 1 >= 0)>(%t) {
          %old = affine.load %last[%i, 8 - %j] : memref<20x9xf32>
          affine.store %old, %x[%i, %j] : memref<20x9xf32>
        }
      }
    }
    affine.for %i = 0 to 20 {
      affine.for %j = 0 to 9 {
        %value = affine.load %x[%i, %j] : memref<20x9xf32>
        %twice = arith.addf %value, %value : f32
        affine.store %twice, %last[%i, %j] : memref<20x9xf32>
      }
    }
  }
  memref.dealloc %last : memref<20x9xf32>
  return
}

// The sum is invariant, but means nothing outside its mask.
func.func @masked(%v: vector<4xi32>, %out: memref<4xi32>) {
  affine.for %i = 0 to 4 {
    %mask = vector.create_mask %i : vector<4xi1>
    %sum = vector.mask %mask { vector.reduction <add>, %v : vector<4xi32> into i32 } : vector<4xi1> -> i32
    affine.store %sum, %out[%i] : memref<4xi32>
  }
  return
}
