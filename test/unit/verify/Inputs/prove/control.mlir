// A loop that data ends.
func.func @halve(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %r = scf.while (%v = %x) : (i32) -> i32 {
    %go = arith.cmpi ugt, %v, %two : i32
    scf.condition(%go) %v : i32
  } do {
  ^bb0(%v: i32):
    %next = arith.divui %v, %two : i32
    scf.yield %next : i32
  }
  return %r : i32
}
func.func @halve_by_shift(%x: i32) -> i32 attributes {same = @halve} {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %r = scf.while (%v = %x) : (i32) -> i32 {
    %go = arith.cmpi ugt, %v, %two : i32
    scf.condition(%go) %v : i32
  } do {
  ^bb0(%v: i32):
    %next = arith.shrui %v, %one : i32
    scf.yield %next : i32
  }
  return %r : i32
}
func.func @halve_signed(%x: i32) -> i32 attributes {wrong = @halve} {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %r = scf.while (%v = %x) : (i32) -> i32 {
    %go = arith.cmpi ugt, %v, %two : i32
    scf.condition(%go) %v : i32
  } do {
  ^bb0(%v: i32):
    %next = arith.divsi %v, %two : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// AFTER must end if BEFORE does.
func.func @idle(%x: i32) {
  return
}
func.func @spin(%x: i32) attributes {wrong = @idle} {
  %zero = arith.constant 0 : i32
  scf.while : () -> () {
    %go = arith.cmpi eq, %x, %zero : i32
    scf.condition(%go)
  } do {
    scf.yield
  }
  return
}

// Bounds that are loaded.
func.func @rows(%ends: memref<8xindex>, %a: memref<?xf32>, %s: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 8 {
    %end = affine.load %ends[%i] : memref<8xindex>
    scf.for %j = %c0 to %end step %c1 {
      %v = memref.load %a[%j] : memref<?xf32>
      %w = arith.mulf %v, %s : f32
      memref.store %w, %a[%j] : memref<?xf32>
    }
  }
  return
}
func.func @rows_commuted(%ends: memref<8xindex>, %a: memref<?xf32>, %s: f32) attributes {same = @rows} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 8 {
    %end = affine.load %ends[%i] : memref<8xindex>
    scf.for %j = %c0 to %end step %c1 {
      %v = memref.load %a[%j] : memref<?xf32>
      %w = arith.mulf %s, %v : f32
      memref.store %w, %a[%j] : memref<?xf32>
    }
  }
  return
}
func.func @rows_from_one(%ends: memref<8xindex>, %a: memref<?xf32>, %s: f32) attributes {wrong = @rows} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to 8 {
    %end = affine.load %ends[%i] : memref<8xindex>
    scf.for %j = %c1 to %end step %c1 {
      %v = memref.load %a[%j] : memref<?xf32>
      %w = arith.mulf %v, %s : f32
      memref.store %w, %a[%j] : memref<?xf32>
    }
  }
  return
}

// A division stays behind its test.
func.func @guarded(%a: memref<?xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %a, %c0 : memref<?xi32>
  affine.for %i = 0 to %n {
    %d = affine.load %a[%i] : memref<?xi32>
    %ok = arith.cmpi ne, %d, %zero : i32
    scf.if %ok {
      %q = arith.divui %x, %d : i32
      affine.store %q, %a[%i] : memref<?xi32>
    }
  }
  return
}
func.func @guarded_backwards(%a: memref<?xi32>, %x: i32) attributes {same = @guarded} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %a, %c0 : memref<?xi32>
  affine.for %i = 0 to %n {
    %d = affine.load %a[symbol(%n) - 1 - %i] : memref<?xi32>
    %ok = arith.cmpi ne, %d, %zero : i32
    scf.if %ok {
      %q = arith.divui %x, %d : i32
      affine.store %q, %a[symbol(%n) - 1 - %i] : memref<?xi32>
    }
  }
  return
}
func.func @unguarded(%a: memref<?xi32>, %x: i32) attributes {wrong = @guarded} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %a, %c0 : memref<?xi32>
  affine.for %i = 0 to %n {
    %d = affine.load %a[%i] : memref<?xi32>
    %ok = arith.cmpi ne, %d, %zero : i32
    %q = arith.divui %x, %d : i32
    scf.if %ok {
      affine.store %q, %a[%i] : memref<?xi32>
    }
  }
  return
}

// Branches against a select.
func.func @larger(%x: f32, %y: f32) -> f32 {
  %gt = arith.cmpf ogt, %x, %y : f32
  %r = arith.select %gt, %x, %y : f32
  return %r : f32
}
func.func @larger_by_branch(%x: f32, %y: f32) -> f32 attributes {same = @larger} {
  %gt = arith.cmpf ogt, %x, %y : f32
  cf.cond_br %gt, ^end(%x : f32), ^other
  ^other:
  cf.br ^end(%y : f32)
  ^end(%r: f32):
  return %r : f32
}
func.func @larger_or_equal(%x: f32, %y: f32) -> f32 attributes {wrong = @larger} {
  %gt = arith.cmpf oge, %x, %y : f32
  cf.cond_br %gt, ^end(%x : f32), ^other
  ^other:
  cf.br ^end(%y : f32)
  ^end(%r: f32):
  return %r : f32
}

// An assumption rules out the partial tile.
func.func @fill(%a: memref<?xf32>, %x: f32) {
  linalg.fill ins(%x : f32) outs(%a : memref<?xf32>)
  return
}
func.func @fill_whole_tiles(%a: memref<?xf32>, %x: f32) attributes {same = @fill, flag = "--assume dim(arg0, 0) mod 4 == 0"} {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %v = vector.broadcast %x : f32 to vector<4xf32>
  scf.for %i = %c0 to %n step %c4 {
    vector.store %v, %a[%i] : memref<?xf32>, vector<4xf32>
  }
  return
}
func.func @fill_past_the_end(%a: memref<?xf32>, %x: f32) attributes {wrong = @fill} {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %v = vector.broadcast %x : f32 to vector<4xf32>
  scf.for %i = %c0 to %n step %c4 {
    vector.store %v, %a[%i] : memref<?xf32>, vector<4xf32>
  }
  return
}

// AFTER may fix the order of a parallel sum.
func.func @parallel_sum(%a: memref<8xf32>, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %r = scf.parallel (%i) = (%c0) to (%c8) step (%c1) init (%x) -> f32 {
    %v = memref.load %a[%i] : memref<8xf32>
    scf.reduce(%v : f32) {
    ^bb0(%p: f32, %q: f32):
      %s = arith.addf %p, %q : f32
      scf.reduce.return %s : f32
    }
  }
  return %r : f32
}
func.func @sum_backwards(%a: memref<8xf32>, %x: f32) -> f32 attributes {same = @parallel_sum} {
  %r = affine.for %i = 0 to 8 iter_args(%p = %x) -> f32 {
    %v = affine.load %a[7 - %i] : memref<8xf32>
    %s = arith.addf %p, %v : f32
    affine.yield %s : f32
  }
  return %r : f32
}
func.func @sum_of_one_element(%a: memref<8xf32>, %x: f32) -> f32 attributes {wrong = @parallel_sum} {
  %r = affine.for %i = 0 to 8 iter_args(%p = %x) -> f32 {
    %v = affine.load %a[0] : memref<8xf32>
    %s = arith.addf %p, %v : f32
    affine.yield %s : f32
  }
  return %r : f32
}
func.func @sum_of_seven(%a: memref<8xf32>, %x: f32) -> f32 attributes {wrong = @parallel_sum, flag = "--reassociate"} {
  %r = affine.for %i = 0 to 7 iter_args(%p = %x) -> f32 {
    %v = affine.load %a[7 - %i] : memref<8xf32>
    %s = arith.addf %p, %v : f32
    affine.yield %s : f32
  }
  return %r : f32
}

// It may not free the order of a sequential one.
func.func @ordered_sum(%a: memref<8xf32>, %x: f32) -> f32 {
  %r = affine.for %i = 0 to 8 iter_args(%p = %x) -> f32 {
    %v = affine.load %a[%i] : memref<8xf32>
    %s = arith.addf %p, %v : f32
    affine.yield %s : f32
  }
  return %r : f32
}
func.func @reordered_sum(%a: memref<8xf32>, %x: f32) -> f32 attributes {same = @ordered_sum, flag = "--reassociate"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %r = scf.parallel (%i) = (%c0) to (%c8) step (%c1) init (%x) -> f32 {
    %v = memref.load %a[%i] : memref<8xf32>
    scf.reduce(%v : f32) {
    ^bb0(%p: f32, %q: f32):
      %s = arith.addf %p, %q : f32
      scf.reduce.return %s : f32
    }
  }
  return %r : f32
}
func.func @unordered_sum(%a: memref<8xf32>, %x: f32) -> f32 attributes {wrong = @ordered_sum} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %r = scf.parallel (%i) = (%c0) to (%c8) step (%c1) init (%x) -> f32 {
    %v = memref.load %a[%i] : memref<8xf32>
    scf.reduce(%v : f32) {
    ^bb0(%p: f32, %q: f32):
      %s = arith.addf %p, %q : f32
      scf.reduce.return %s : f32
    }
  }
  return %r : f32
}

// An exponent of 0 is no division by zero.
func.func @power(%x: i8) -> i8 {
  %zero = arith.constant 0 : i8
  %r = math.ipowi %x, %zero : i8
  return %r : i8
}
func.func @power_folded(%x: i8) -> i8 attributes {same = @power} {
  %one = arith.constant 1 : i8
  return %one : i8
}
func.func @power_swapped(%x: i8) -> i8 attributes {wrong = @power} {
  %zero = arith.constant 0 : i8
  %r = math.ipowi %zero, %x : i8
  return %r : i8
}

// `true` is no neutral factor under `nsw`: it is -1.
func.func @is_ordered(%x: f32) -> i1 {
  %r = arith.cmpf ord, %x, %x : f32
  return %r : i1
}
func.func @times_true(%x: f32) -> i1 attributes {same = @is_ordered} {
  %true = arith.constant true
  %p = arith.cmpf ord, %x, %x : f32
  %r = arith.muli %p, %true overflow<nuw> : i1
  return %r : i1
}
func.func @times_true_signed(%x: f32) -> i1 attributes {wrong = @is_ordered} {
  %true = arith.constant true
  %p = arith.cmpf ord, %x, %x : f32
  %r = arith.muli %p, %true overflow<nsw> : i1
  return %r : i1
}
