// As a converter from StableHLO spells it: generic, with B transposed.
func.func @generic(%a: tensor<2x37x70xf32>, %b: tensor<2x45x70xf32>) -> tensor<2x37x45xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<2x37x45xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x37x45xf32>) -> tensor<2x37x45xf32>
  %c = linalg.generic {
      indexing_maps = [affine_map<(b, i, j, k) -> (b, i, k)>, affine_map<(b, i, j, k) -> (b, j, k)>,
                       affine_map<(b, i, j, k) -> (b, i, j)>],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<2x37x70xf32>, tensor<2x45x70xf32>) outs(%zeros : tensor<2x37x45xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %product = arith.mulf %x, %y : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> tensor<2x37x45xf32>
  return %c : tensor<2x37x45xf32>
}

func.func @widening(%a: tensor<?x?xi8>, %b: tensor<?x?xi8>, %c: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %sum = linalg.matmul ins(%a, %b : tensor<?x?xi8>, tensor<?x?xi8>) outs(%c : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %sum : tensor<?x?xi32>
}

func.func @halves(%a: tensor<20x33xf16>, %b: tensor<33x21xf16>, %c: tensor<20x21xf16>) -> tensor<20x21xf16> {
  %sum = linalg.matmul ins(%a, %b : tensor<20x33xf16>, tensor<33x21xf16>) outs(%c : tensor<20x21xf16>) -> tensor<20x21xf16>
  return %sum : tensor<20x21xf16>
}

func.func @nhwc(%image: tensor<2x9x13x5xf32>, %filter: tensor<3x3x5x20xf32>, %init: tensor<2x7x11x20xf32>) -> tensor<2x7x11x20xf32> {
  %out = linalg.conv_2d_nhwc_hwcf ins(%image, %filter : tensor<2x9x13x5xf32>, tensor<3x3x5x20xf32>)
      outs(%init : tensor<2x7x11x20xf32>) -> tensor<2x7x11x20xf32>
  return %out : tensor<2x7x11x20xf32>
}

func.func @strided_nchw(%image: tensor<1x13x7x39xf32>, %filter: tensor<9x13x3x3xf32>, %init: tensor<1x9x3x19xf32>) -> tensor<1x9x3x19xf32> {
  %out = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>}
      ins(%image, %filter : tensor<1x13x7x39xf32>, tensor<9x13x3x3xf32>)
      outs(%init : tensor<1x9x3x19xf32>) -> tensor<1x9x3x19xf32>
  return %out : tensor<1x9x3x19xf32>
}

// Parallel loops, a carried sum and a guard for the triangle, in a callee.
func.func private @lower_half(%a: memref<?x?xf64>, %c: memref<?x?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %n = memref.dim %a, %c0 : memref<?x?xf64>
  %m = memref.dim %a, %c1 : memref<?x?xf64>
  scf.parallel (%i, %j) = (%c0, %c0) to (%n, %n) step (%c1, %c1) {
    %below = arith.cmpi slt, %j, %i : index
    scf.if %below {
      %dot = scf.for %k = %c0 to %m step %c1 iter_args(%sum = %zero) -> f64 {
        %x = memref.load %a[%i, %k] : memref<?x?xf64>
        %y = memref.load %a[%j, %k] : memref<?x?xf64>
        %product = arith.mulf %x, %y : f64
        %next = arith.addf %sum, %product : f64
        scf.yield %next : f64
      }
      memref.store %dot, %c[%i, %j] : memref<?x?xf64>
    }
  }
  return
}

func.func @triangle(%a: memref<?x?xf64>, %c: memref<?x?xf64>) {
  call @lower_half(%a, %c) : (memref<?x?xf64>, memref<?x?xf64>) -> ()
  return
}

// Tiled by hand, with a point loop of each kind.
func.func @tiled(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %c, %c0 : memref<?x?xf32>
  affine.for %ii = 0 to %n step 4 {
    affine.for %kk = 0 to %n step 3 {
      affine.for %j = 0 to %n {
        affine.for %i = affine_map<(t) -> (t)>(%ii) to min affine_map<(t)[n] -> (t + 4, n)>(%ii)[%n] {
          affine.for %k = 0 to min affine_map<(t)[n] -> (3, n - t)>(%kk)[%n] {
            %x = affine.load %a[%i, %kk + %k] : memref<?x?xf32>
            %y = affine.load %b[%kk + %k, %j] : memref<?x?xf32>
            %sum = affine.load %c[%i, %j] : memref<?x?xf32>
            %product = arith.mulf %x, %y : f32
            %next = arith.addf %sum, %product : f32
            affine.store %next, %c[%i, %j] : memref<?x?xf32>
          }
        }
      }
    }
  }
  return
}
