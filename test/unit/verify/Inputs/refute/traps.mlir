// Wrong pairs that a model with one corner cut would prove. floats.mlir explains
// the attributes.

// 255 / 2, rounded up, is 128: half of an unsigned number may be negative.
func.func @half_zero_extended(%x: i8) -> i32 {
  %two = arith.constant 2 : i8
  %half = arith.ceildivui %x, %two : i8
  %r = arith.extui %half : i8 to i32
  return %r : i32
}
func.func @half_sign_extended(%x: i8) -> i32 attributes {after = @half_zero_extended, shows = "128 in BEFORE"} {
  %two = arith.constant 2 : i8
  %half = arith.ceildivui %x, %two : i8
  %r = arith.extsi %half : i8 to i32
  return %r : i32
}

func.func @count_down(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %minus = arith.constant -1 : index
  %r = scf.while (%i = %n) : (index) -> index {
    %more = arith.cmpi sgt, %i, %c0 : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%i: index):
    %next = arith.addi %i, %minus : index
    scf.yield %next : index
  }
  return %r : index
}
func.func @counter_with_nuw(%n: index) -> index attributes {after = @count_down, shows = "poison"} {
  %c0 = arith.constant 0 : index
  %minus = arith.constant -1 : index
  %r = scf.while (%i = %n) : (index) -> index {
    %more = arith.cmpi sgt, %i, %c0 : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%i: index):
    %next = arith.addi %i, %minus overflow<nuw> : index
    scf.yield %next : index
  }
  return %r : index
}

func.func @first(%x: i32, %y: i32) -> i32 {
  return %x : i32
}
func.func @scratch_with_stride_zero(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "differs"} {
  %m = memref.alloca() : memref<2xi32, strided<[0]>>
  affine.store %x, %m[0] : memref<2xi32, strided<[0]>>
  affine.store %y, %m[1] : memref<2xi32, strided<[0]>>
  %r = affine.load %m[0] : memref<2xi32, strided<[0]>>
  return %r : i32
}
func.func @padding_beyond_the_last_tile(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "shapes disagree"} {
  %c2 = arith.constant 2 : index
  %one = tensor.from_elements %x : tensor<1xi32>
  %tiles = tensor.empty(%c2) : tensor<?x4xi32>
  %packed = linalg.pack %one padding_value(%y : i32) inner_dims_pos = [0] inner_tiles = [4]
      into %tiles : tensor<1xi32> -> tensor<?x4xi32>
  return %x : i32
}
func.func @freed_in_each_trip(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "freed twice"} {
  %m = memref.alloc() : memref<0xi32>
  affine.for %i = 0 to 2 {
    memref.dealloc %m : memref<0xi32>
  }
  return %x : i32
}
func.func @unused_quotient(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "overflows"} {
  %one = arith.constant 1 : i32
  %odd = arith.ori %y, %one : i32
  %q = arith.remsi %x, %odd : i32
  return %x : i32
}
func.func @poison_cancelled(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "poison"} {
  %shifted = arith.shli %x, %y : i32
  %zero = arith.subi %shifted, %shifted : i32
  %r = arith.addi %x, %zero : i32
  return %r : i32
}
func.func @poison_bound(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "poison"} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %next = arith.addi %y, %c1 overflow<nsw> : i32
  %end = arith.minsi %next, %c0 : i32
  scf.for %i = %c0 to %end step %c1 : i32 {}
  return %x : i32
}
func.func @poison_subscript(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "poison"} {
  %poison = ub.poison : index
  %m = memref.alloca() : memref<1xi32>
  memref.store %x, %m[%poison] : memref<1xi32>
  return %x : i32
}
func.func @poison_size(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "poison"} {
  %poison = ub.poison : index
  %m = memref.alloca(%poison) : memref<?xi32>
  return %x : i32
}
func.func @poison_mask(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "poison"} {
  %c0 = arith.constant 0 : index
  %poison = ub.poison : vector<2xi1>
  %m = memref.alloca() : memref<2xi32>
  %v = vector.broadcast %x : i32 to vector<2xi32>
  vector.maskedstore %m[%c0], %poison, %v : memref<2xi32>, vector<2xi1>, vector<2xi32>
  return %x : i32
}
func.func @endless(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "never ends"} {
  scf.while : () -> () {
    %same = arith.cmpi eq, %x, %y : i32
    scf.condition(%same)
  } do {
    scf.yield
  }
  return %x : i32
}
func.func @negative_padding(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "negative"} {
  %minus = arith.constant -1 : index
  %two = tensor.from_elements %x, %y : tensor<2xi32>
  %cut = tensor.pad %two low[0] high[%minus] {
  ^bb0(%i: index):
    tensor.yield %y : i32
  } : tensor<2xi32> to tensor<?xi32>
  return %x : i32
}
func.func @scratch_shared_by_trips(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "a race"} {
  %m = memref.alloca() : memref<i32>
  scf.forall (%i) in (2) {
    memref.store %x, %m[] : memref<i32>
  }
  %r = memref.load %m[] : memref<i32>
  return %r : i32
}
func.func private @local(%x: i32) -> memref<i32> {
  %m = memref.alloca() : memref<i32>
  memref.store %x, %m[] : memref<i32>
  return %m : memref<i32>
}
func.func @dead_frame(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "lifetime"} {
  %m = call @local(%x) : (i32) -> memref<i32>
  %r = memref.load %m[] : memref<i32>
  return %r : i32
}
func.func @fresh_in_each_trip(%x: i32, %y: i32) -> i32 attributes {after = @first, shows = "uninitialized"} {
  %r = affine.for %i = 0 to 2 iter_args(%last = %y) -> i32 {
    %m = memref.alloca() : memref<i32>
    %old = affine.load %m[] : memref<i32>
    affine.store %x, %m[] : memref<i32>
    affine.yield %old : i32
  }
  return %r : i32
}

func.func @keep_float(%x: f32) -> f32 {
  return %x : f32
}
func.func @maximum_with_lowest(%x: f32) -> f32 attributes {after = @keep_float, shows = "NaN in BEFORE"} {
  %lowest = arith.constant 0xFF800000 : f32
  %r = arith.maxnumf %x, %lowest : f32
  return %r : f32
}
func.func @plus_zero_in_lanes(%x: f32) -> f32 attributes {after = @keep_float, shows = "-0.0 in BEFORE"} {
  %zeros = arith.constant dense<0.0> : vector<2xf32>
  %lanes = vector.insert %x, %zeros[1] : f32 into vector<2xf32>
  %r = vector.reduction <add>, %lanes : vector<2xf32> into f32
  return %r : f32
}

func.func @two_buffers(%a: memref<2xi32>, %x: i32) -> memref<2xi32> {
  linalg.fill ins(%x : i32) outs(%a : memref<2xi32>)
  %m = memref.alloc() : memref<2xi32>
  linalg.fill ins(%x : i32) outs(%m : memref<2xi32>)
  return %m : memref<2xi32>
}
func.func @argument_returned(%a: memref<2xi32>, %x: i32) -> memref<2xi32>
    attributes {after = @two_buffers, shows = "part of arg0 in AFTER"} {
  linalg.fill ins(%x : i32) outs(%a : memref<2xi32>)
  return %a : memref<2xi32>
}
func.func @result_freed(%a: memref<2xi32>, %x: i32) -> memref<2xi32>
    attributes {after = @two_buffers, shows = "freed in AFTER"} {
  %m = call @two_buffers(%a, %x) : (memref<2xi32>, i32) -> memref<2xi32>
  memref.dealloc %m : memref<2xi32>
  return %m : memref<2xi32>
}
