// A function with `after` is AFTER, and names its BEFORE. With `shows` it must be
// refuted by a witness whose text holds that; without, it must not be refuted.

!v = memref<?xf32>
func.func @dot(%a: !v, %b: !v, %start: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !v
  %r = affine.for %i = 0 to %n iter_args(%sum = %start) -> f32 {
    %x = affine.load %a[%i] : !v
    %y = affine.load %b[%i] : !v
    %product = arith.mulf %x, %y : f32
    %next = arith.addf %sum, %product : f32
    affine.yield %next : f32
  }
  return %r : f32
}
func.func private @fused(%a: !v, %b: !v, %start: f32, %backwards: i1) -> f32 {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !v
  %r = affine.for %i = 0 to %n iter_args(%sum = %start) -> f32 {
    %mirror = affine.apply affine_map<(i)[n] -> (n - 1 - i)>(%i)[%n]
    %at = arith.select %backwards, %mirror, %i : index
    %x = memref.load %a[%at] : !v
    %y = memref.load %b[%at] : !v
    %next = math.fma %x, %y, %sum : f32
    affine.yield %next : f32
  }
  return %r : f32
}
func.func @fused_forwards(%a: !v, %b: !v, %start: f32) -> f32
    attributes {after = @dot, shows = "with arg0 of shape 1,", unless = "fma"} {
  %no = arith.constant false
  %r = call @fused(%a, %b, %start, %no) : (!v, !v, f32, i1) -> f32
  return %r : f32
}
func.func @fused_backwards(%a: !v, %b: !v, %start: f32) -> f32
    attributes {after = @dot, given = "fma", shows = "result 0 is", unless = "reassociate"} {
  %yes = arith.constant true
  %r = call @fused(%a, %b, %start, %yes) : (!v, !v, f32, i1) -> f32
  return %r : f32
}
func.func @start_dropped(%a: !v, %b: !v, %start: f32) -> f32
    attributes {after = @dot, given = "reassociate", shows = "is 1.0 in BEFORE, but 0.0 in AFTER"} {
  %zero = arith.constant 0.0 : f32
  %r = call @dot(%a, %b, %zero) : (!v, !v, f32) -> f32
  return %r : f32
}
func.func @zero_added(%a: !v, %b: !v, %start: f32) -> f32
    attributes {after = @dot, given = "fma", shows = "-0.0 in BEFORE", unless = "reassociate"} {
  %zero = arith.constant 0.0 : f32
  %r = call @dot(%a, %b, %start) : (!v, !v, f32) -> f32
  %sum = arith.addf %r, %zero : f32
  return %sum : f32
}

// In index order the two sums are the same, but only one must keep that order.
func.func @sum(%a: memref<3xf32>) -> f32 attributes {after = @parallel_sum} {
  %zero = arith.constant 0.0 : f32
  %r = affine.for %i = 0 to 3 iter_args(%sum = %zero) -> f32 {
    %x = affine.load %a[%i] : memref<3xf32>
    %next = arith.addf %sum, %x : f32
    affine.yield %next : f32
  }
  return %r : f32
}
func.func @parallel_sum(%a: memref<3xf32>) -> f32
    attributes {after = @sum, shows = "run backwards", unless = "reassociate"} {
  %r = affine.parallel (%i) = (0) to (3) reduce ("addf") -> f32 {
    %x = affine.load %a[%i] : memref<3xf32>
    affine.yield %x : f32
  }
  return %r : f32
}
func.func @mirrored_sum(%a: memref<3xf32>) -> f32 attributes {after = @parallel_sum} {
  %r = affine.parallel (%i) = (0) to (3) reduce ("addf") -> f32 {
    %x = affine.load %a[(%i + 1) mod 3] : memref<3xf32>
    affine.yield %x : f32
  }
  return %r : f32
}

func.func @product(%x: f32, %y: f32, %z: f32) -> i1 {
  %xy = arith.mulf %x, %y : f32
  %xyz = arith.mulf %xy, %z : f32
  %r = arith.cmpf olt, %xyz, %x : f32
  return %r : i1
}
func.func @regrouped(%x: f32, %y: f32, %z: f32) -> i1
    attributes {after = @product, shows = "result 0 is", unless = "reassociate"} {
  %yz = arith.mulf %y, %z : f32
  %xyz = arith.mulf %x, %yz : f32
  %r = arith.cmpf olt, %xyz, %x : f32
  return %r : i1
}

func.func @regrouped_by_own_leave(%x: f32, %y: f32, %z: f32) -> i1
    attributes {after = @product, shows = "result 0 is"} {
  %yz = arith.mulf %y, %z fastmath<reassoc> : f32
  %xyz = arith.mulf %x, %yz fastmath<reassoc> : f32
  %r = arith.cmpf olt, %xyz, %x : f32
  return %r : i1
}

func.func @fast(%x: f32, %y: f32) -> f32 {
  %sum = arith.addf %x, %y fastmath<fast> : f32
  %back = arith.subf %sum, %y fastmath<fast> : f32
  %third = arith.constant 3.0 : f32
  %r = arith.divf %back, %third fastmath<fast> : f32
  return %r : f32
}
func.func @simplified(%x: f32, %y: f32) -> f32 attributes {after = @fast} {
  %third = arith.constant 0.333333343 : f32
  %r = arith.mulf %x, %third : f32
  return %r : f32
}
func.func @gains_nnan(%x: f32, %y: f32) -> f32 attributes {after = @simplified, shows = "poison"} {
  %third = arith.constant 0.333333343 : f32
  %r = arith.mulf %x, %third fastmath<nnan> : f32
  return %r : f32
}

func.func @cube(%x: f32) -> f32 {
  %three = arith.constant 3.0 : f32
  %r = math.powf %x, %three : f32
  return %r : f32
}
func.func @multiplied(%x: f32) -> f32 attributes {after = @cube} {
  %square = arith.mulf %x, %x : f32
  %r = arith.mulf %square, %x : f32
  return %r : f32
}
func.func @through_logarithm(%x: f32) -> f32 attributes {after = @cube, shows = "differs"} {
  %three = arith.constant 3.0 : f32
  %log = math.log %x : f32
  %scaled = arith.mulf %log, %three : f32
  %r = math.exp %scaled : f32
  return %r : f32
}

// Both call the library at the same point, so its error explains nothing.
func.func @tanh_first(%x: f32, %y: f32) -> f32 {
  %half = arith.constant 0.5 : f32
  %t = math.tanh %half : f32
  %a = arith.mulf %t, %x : f32
  %three = arith.constant 3.0 : f32
  %r = arith.divf %a, %three : f32
  return %r : f32
}
func.func @tanh_by_reciprocal(%x: f32, %y: f32) -> f32 attributes {after = @tanh_first, shows = "differs"} {
  %half = arith.constant 0.5 : f32
  %t = math.tanh %half : f32
  %a = arith.mulf %t, %x : f32
  %third = arith.constant 0.333333343 : f32
  %r = arith.mulf %a, %third : f32
  return %r : f32
}

func.func @nan_bits(%x: f32) -> i32 {
  %one = arith.constant 1.0 : f32
  %same = arith.mulf %x, %one : f32
  %r = arith.bitcast %same : f32 to i32
  return %r : i32
}
func.func @other_nan_bits(%x: f32) -> i32 attributes {after = @nan_bits} {
  %r = arith.bitcast %x : f32 to i32
  return %r : i32
}
