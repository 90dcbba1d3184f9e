// Only what is certainly undefined excuses AFTER.

// Uninitialized data is weaker than poison.
func.func @masked(%x: i32) -> i32 {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  %r = arith.andi %u, %zero : i32
  return %r : i32
}
func.func @masked_folded(%x: i32) -> i32 attributes {same = @masked} {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  return %zero : i32
}
func.func @masked_other(%x: i32) -> i32 attributes {wrong = @masked} {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  return %x : i32
}
func.func @masked_poison(%x: i32) -> i32 attributes {wrong = @masked} {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  %r = arith.andi %p, %zero : i32
  return %r : i32
}
func.func @masked_cancelled(%x: i32) -> i32 {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  %r = arith.xori %u, %u : i32
  return %r : i32
}
func.func @masked_not_cancelled(%x: i32) -> i32 attributes {wrong = @masked_cancelled} {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  %r = arith.xori %x, %zero : i32
  return %r : i32
}

// Any value but poison may take its place in part of a result.
func.func @partly(%x: i32) -> memref<2xi32> {
  %m = memref.alloc() : memref<2xi32>
  affine.store %x, %m[0] : memref<2xi32>
  return %m : memref<2xi32>
}
func.func @partly_filled(%x: i32) -> memref<2xi32> attributes {same = @partly} {
  %m = memref.alloc() : memref<2xi32>
  affine.store %x, %m[0] : memref<2xi32>
  affine.store %x, %m[1] : memref<2xi32>
  return %m : memref<2xi32>
}
func.func @partly_poisoned(%x: i32) -> memref<2xi32> attributes {wrong = @partly} {
  %m = memref.alloc() : memref<2xi32>
  affine.store %x, %m[0] : memref<2xi32>
  %p = ub.poison : i32
  affine.store %p, %m[1] : memref<2xi32>
  return %m : memref<2xi32>
}

// Nothing is proved of a result that is never defined.
func.func @never(%x: i32) -> i32 {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  %wide = arith.constant 32 : i32
  return %u : i32
}
func.func @never_again(%x: i32) -> i32 attributes {same = @never} {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  %wide = arith.constant 32 : i32
  return %u : i32
}
func.func @never_other(%x: i32) -> i32 attributes {wrong = @never} {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  %wide = arith.constant 32 : i32
  return %x : i32
}
func.func @never_poison(%x: i32) -> i32 {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  %wide = arith.constant 32 : i32
  %r = arith.addi %p, %x : i32
  return %r : i32
}
func.func @never_still_poison(%x: i32) -> i32 attributes {same = @never_poison} {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  %wide = arith.constant 32 : i32
  return %p : i32
}
func.func @never_not_poison(%x: i32) -> i32 attributes {wrong = @never_poison} {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  %wide = arith.constant 32 : i32
  return %x : i32
}
func.func @never_shifted(%x: i32) -> i32 {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  %wide = arith.constant 32 : i32
  %r = arith.shli %x, %wide : i32
  return %r : i32
}
func.func @never_not_shifted(%x: i32) -> i32 attributes {wrong = @never_shifted} {
  %cell = memref.alloca() : memref<i32>
  %u = memref.load %cell[] : memref<i32>
  %p = ub.poison : i32
  %zero = arith.constant 0 : i32
  %wide = arith.constant 32 : i32
  return %x : i32
}

// Nor of a function that is undefined on all data.
func.func @fails(%x: f32) -> f32 {
  %less = arith.cmpf olt, %x, %x : f32
  cf.assert %less, "never holds"
  %r = arith.addf %x, %x : f32
  return %r : f32
}
func.func @fails_other(%x: f32) -> f32 attributes {wrong = @fails} {
  %less = arith.cmpf olt, %x, %x : f32
  cf.assert %less, "never holds"
  %r = arith.mulf %x, %x : f32
  return %r : f32
}

// Nor of one that races.
func.func @races(%a: memref<?xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    memref.store %v, %a[%c0] : memref<?xf32>
  }
  return
}
func.func @races_other(%a: memref<?xf32>, %v: f32) attributes {wrong = @races} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    memref.store %v, %a[%i] : memref<?xf32>
  }
  return
}

// A select may choose between tensors of two shapes.
func.func @choice(%c: i1, %a: tensor<?xf32>, %b: tensor<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %t = arith.select %c, %a, %b : tensor<?xf32>
  %r = tensor.dim %t, %c0 : tensor<?xf32>
  return %r : index
}
func.func @choice_first(%c: i1, %a: tensor<?xf32>, %b: tensor<?xf32>) -> index attributes {wrong = @choice} {
  %c0 = arith.constant 0 : index
  %r = tensor.dim %a, %c0 : tensor<?xf32>
  return %r : index
}
