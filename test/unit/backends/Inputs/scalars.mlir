// Each function is compiled, and must give what the interpreter gives.

// Every pair of bytes for which the division is defined.
func.func @rounded_divisions(%out: memref<3x256x256xi8>) {
  %zero = arith.constant 0 : i8
  %least = arith.constant -128 : i8
  %minus = arith.constant -1 : i8
  affine.for %i = 0 to 256 {
    affine.for %j = 1 to 256 {
      %x = arith.index_cast %i : index to i8
      %y = arith.index_cast %j : index to i8
      %unsigned = arith.ceildivui %x, %y : i8
      affine.store %unsigned, %out[0, %i, %j] : memref<3x256x256xi8>
      %usual = arith.cmpi ne, %x, %least : i8
      %other = arith.cmpi ne, %y, %minus : i8
      %defined = arith.ori %usual, %other : i1
      scf.if %defined {
        %up = arith.ceildivsi %x, %y : i8
        %down = arith.floordivsi %x, %y : i8
        affine.store %up, %out[1, %i, %j] : memref<3x256x256xi8>
        affine.store %down, %out[2, %i, %j] : memref<3x256x256xi8>
      }
    }
  }
  return
}

// MLIR's folders get these wrong.
func.func @folds(%n: index) -> (index, index, f32, f32, f32) {
  %least = index.constant -9223372036854775808
  %two = index.constant 2
  %half = index.ceildivs %least, %two
  %high = arith.constant 0x500000000 : index
  %wide = arith.addi %n, %high : index
  %low = arith.index_castui %wide : index to i32
  %back = arith.index_castui %low : i32 to index
  %odd = arith.constant 0x4000004000000001 : i64
  %double = arith.sitofp %odd : i64 to f64
  %twice = arith.truncf %double : f64 to f32
  %nan = arith.constant 0x7FC00000 : f32
  %infinity = arith.constant 0x7F800000 : f32
  %least_number = arith.minnumf %nan, %infinity : f32
  %small = arith.constant -0.5 : f32
  %zero = math.ceil %small : f32
  return %half, %back, %twice, %least_number, %zero : index, index, f32, f32, f32
}

func.func @integer_powers(%out: memref<9x12xi32>) {
  affine.for %i = -4 to 5 {
    affine.for %j = 0 to 12 {
      %base = arith.index_cast %i : index to i32
      %exponent = arith.index_cast %j : index to i32
      %power = math.ipowi %base, %exponent : i32
      affine.store %power, %out[%i + 4, %j] : memref<9x12xi32>
    }
  }
  return
}

func.func @library_math(%x: vector<2x2xf32>, %h: f16, %n: vector<2x2xi64>)
    -> (vector<2x2xf32>, vector<2x2xf32>, vector<2x2xf32>, vector<2x2xf32>, f16, f16, f32) {
  %erf = math.erf %x : vector<2x2xf32>
  %root = math.cbrt %x : vector<2x2xf32>
  %tanh = math.tanh %x : vector<2x2xf32>
  %power = math.fpowi %x, %n : vector<2x2xf32>, vector<2x2xi64>
  %log = math.log1p %h : f16
  %exp = math.exp %h : f16
  // exp(x) - 1 would give 0.
  %tiny = arith.constant 1.0e-20 : f32
  %growth = math.expm1 %tiny : f32
  return %erf, %root, %tanh, %power, %log, %exp, %growth
      : vector<2x2xf32>, vector<2x2xf32>, vector<2x2xf32>, vector<2x2xf32>, f16, f16, f32
}

// Named like the functions of the C library that they come to call.
func.func @exp(%x: f64) -> f64 {
  %r = math.exp %x : f64
  return %r : f64
}

func.func @erf(%x: f64) -> f64 {
  %r = math.erf %x : f64
  return %r : f64
}

func.func @unfused(%a: memref<?xf32>, %b: memref<?xf32>) -> (f32, f32) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %zero = arith.constant 0.0 : f32
  %r:2 = affine.for %i = 0 to %n iter_args(%sum = %zero, %fused = %zero) -> (f32, f32) {
    %x = affine.load %a[%i] : memref<?xf32>
    %y = affine.load %b[%i] : memref<?xf32>
    %product = arith.mulf %x, %y : f32
    %next = arith.addf %sum, %product : f32
    %exact = math.fma %x, %y, %fused : f32
    affine.yield %next, %exact : f32, f32
  }
  return %r#0, %r#1 : f32, f32
}

// Upstream converts these for one row at most.
func.func @many_rows(%n: vector<2x3xi8>)
    -> (vector<2x3xi1>, vector<2x3xi1>, vector<2x3xi1>, vector<2x3xi1>, vector<2x3xi8>, vector<2x3xi8>,
        vector<2x3xi8>, vector<2x3xi8>, vector<2x3xi8>, vector<2x3xi1>) {
  %x = arith.constant dense<[[0x7FC00000, 0xFF800000, 0x7F7FFFFF], [0.0, 0x00000001, 0x80800000]]> : vector<2x3xf32>
  %nan = math.isnan %x : vector<2x3xf32>
  %infinite = math.isinf %x : vector<2x3xf32>
  %finite = math.isfinite %x : vector<2x3xf32>
  %normal = math.isnormal %x : vector<2x3xf32>
  %m = arith.constant dense<[[0, -1, 100], [-127, 8, -3]]> : vector<2x3xi8>
  %size = math.absi %m : vector<2x3xi8>
  %leading = math.ctlz %m : vector<2x3xi8>
  %trailing = math.cttz %m : vector<2x3xi8>
  %signed:2 = arith.mulsi_extended %m, %n : vector<2x3xi8>
  %unsigned:2 = arith.mului_extended %m, %n : vector<2x3xi8>
  %sum:2 = arith.addui_extended %m, %n : vector<2x3xi8>, vector<2x3xi1>
  return %nan, %infinite, %finite, %normal, %size, %leading, %trailing, %signed#1, %unsigned#1, %sum#1
      : vector<2x3xi1>, vector<2x3xi1>, vector<2x3xi1>, vector<2x3xi1>, vector<2x3xi8>, vector<2x3xi8>,
        vector<2x3xi8>, vector<2x3xi8>, vector<2x3xi8>, vector<2x3xi1>
}

// Upstream converts a sum with carry on none of these types.
func.func @carries() -> (index, i1, i1, vector<2xi1>, vector<i8>, vector<i1>) {
  %largest = arith.constant -1 : index
  %two = arith.constant 2 : index
  %wrapped:2 = arith.addui_extended %two, %largest : index, i1
  %small:2 = arith.addui_extended %two, %two : index, i1
  %row = vector.from_elements %largest, %two : vector<2xindex>
  %lanes:2 = arith.addui_extended %row, %row : vector<2xindex>, vector<2xi1>
  %point = arith.constant dense<-100> : vector<i8>
  %twice:2 = arith.addui_extended %point, %point : vector<i8>, vector<i1>
  return %wrapped#0, %wrapped#1, %small#1, %lanes#1, %twice#0, %twice#1
      : index, i1, i1, vector<2xi1>, vector<i8>, vector<i1>
}

// Ties, signs, zeros, subnormals, and both sides of the largest f16.
func.func @rounding_modes() -> (vector<20xf16>, vector<20xf16>, vector<20xf16>, vector<20xf16>) {
  %x = arith.constant dense<[1.00048828125, -1.00048828125, 1.00146484375, 0.1, -0.1, 0.3, -0.3, 0.0, -0.0, 1.0e-30,
      -1.0e-30, 2.98023223876953125e-8, 65504.0, 65505.0, 65520.0, -1.0e30, 0x7F800000, 0xFF800000, 0x7FC00000,
      2.0]> : vector<20xf32>
  %downward = arith.truncf %x downward : vector<20xf32> to vector<20xf16>
  %upward = arith.truncf %x upward : vector<20xf32> to vector<20xf16>
  %toward_zero = arith.truncf %x toward_zero : vector<20xf32> to vector<20xf16>
  %to_nearest_away = arith.truncf %x to_nearest_away : vector<20xf32> to vector<20xf16>
  return %downward, %upward, %toward_zero, %to_nearest_away
      : vector<20xf16>, vector<20xf16>, vector<20xf16>, vector<20xf16>
}

func.func @clamp() -> vector<3xf32> {
  %x = arith.constant dense<[1.0, 3.0, 5.0]> : vector<3xf32>
  %first = arith.constant dense<4.0> : vector<3xf32>
  %second = arith.constant dense<2.0> : vector<3xf32>
  %clamped = math.clampf %x to [%first, %second] : vector<3xf32>
  return %clamped : vector<3xf32>
}
