// Integers wrap, and only an input that is used as a size is small.

// A hash is exact.
func.func @hash(%h: index, %t: memref<16xf32>) -> f32 {
  %c60 = arith.constant 60 : index
  %k = arith.constant 2177342782468422677 : index
  %p = arith.muli %h, %k : index
  %i = arith.shrui %p, %c60 : index
  %r = memref.load %t[%i] : memref<16xf32>
  return %r : f32
}
func.func @hash_swapped(%h: index, %t: memref<16xf32>) -> f32 attributes {same = @hash} {
  %c60 = arith.constant 60 : index
  %k = arith.constant 2177342782468422677 : index
  %p = arith.muli %k, %h : index
  %i = arith.shrui %p, %c60 : index
  %r = memref.load %t[%i] : memref<16xf32>
  return %r : f32
}
func.func @hash_other(%h: index, %t: memref<16xf32>) -> f32 attributes {wrong = @hash} {
  %c60 = arith.constant 60 : index
  %k = arith.constant 2177342782468422676 : index
  %p = arith.muli %h, %k : index
  %i = arith.shrui %p, %c60 : index
  %r = memref.load %t[%i] : memref<16xf32>
  return %r : f32
}

// A sentinel is no size, however the minimum is spelled.
func.func @sentinel(%a: memref<8xi32>, %limit: index, %v: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c9 = arith.constant 9 : index
  %n = affine.min affine_map<()[s] -> (s, 8)>()[%limit]
  scf.for %i = %c0 to %n step %c1 {
    memref.store %v, %a[%i] : memref<8xi32>
  }
  return
}
func.func @sentinel_select(%a: memref<8xi32>, %limit: index, %v: i32) attributes {same = @sentinel} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c9 = arith.constant 9 : index
  %low = arith.cmpi slt, %limit, %c8 : index
  %n = arith.select %low, %limit, %c8 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %v, %a[%i] : memref<8xi32>
  }
  return
}
func.func @sentinel_branch(%a: memref<8xi32>, %limit: index, %v: i32) attributes {same = @sentinel} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c9 = arith.constant 9 : index
  %low = arith.cmpi slt, %limit, %c8 : index
  scf.if %low {
    scf.for %i = %c0 to %limit step %c1 {
      memref.store %v, %a[%i] : memref<8xi32>
    }
  } else {
    linalg.fill ins(%v : i32) outs(%a : memref<8xi32>)
  }
  return
}
func.func @sentinel_wraps(%a: memref<8xi32>, %limit: index, %v: i32) attributes {wrong = @sentinel} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c9 = arith.constant 9 : index
  %m = affine.min affine_map<()[s] -> (s + 1, 9)>()[%limit]
  %n = arith.subi %m, %c1 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %v, %a[%i] : memref<8xi32>
  }
  return
}
func.func @sentinel_wraps_select(%a: memref<8xi32>, %limit: index, %v: i32) attributes {wrong = @sentinel_select} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c9 = arith.constant 9 : index
  %m = affine.min affine_map<()[s] -> (s + 1, 9)>()[%limit]
  %n = arith.subi %m, %c1 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %v, %a[%i] : memref<8xi32>
  }
  return
}
func.func @sentinel_wraps_branch(%a: memref<8xi32>, %limit: index, %v: i32) attributes {wrong = @sentinel_branch} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c9 = arith.constant 9 : index
  %m = affine.min affine_map<()[s] -> (s + 1, 9)>()[%limit]
  %n = arith.subi %m, %c1 : index
  scf.for %i = %c0 to %n step %c1 {
    memref.store %v, %a[%i] : memref<8xi32>
  }
  return
}

// A condition does not make a size either.
func.func @condition(%x: index) -> i1 {
  %c0 = arith.constant 0 : index
  %no = arith.constant false
  %yes = arith.constant true
  %r = affine.if affine_set<()[s] : (s * 4 >= 0)>()[%x] -> i1 {
    affine.yield %yes : i1
  } else {
    affine.yield %no : i1
  }
  return %r : i1
}
func.func @condition_divided(%x: index) -> i1 attributes {wrong = @condition} {
  %c0 = arith.constant 0 : index
  %r = arith.cmpi sge, %x, %c0 : index
  return %r : i1
}

// A long stride is out of bounds before it wraps.
func.func @rows(%a: memref<?xf32>, %b: memref<?xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %b, %c0 : memref<?xf32>
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 16 {
      affine.store %v, %a[%i * 1048576 + %j] : memref<?xf32>
    }
  }
  return
}
func.func @rows_interchanged(%a: memref<?xf32>, %b: memref<?xf32>, %v: f32) attributes {same = @rows} {
  %c0 = arith.constant 0 : index
  %n = memref.dim %b, %c0 : memref<?xf32>
  affine.for %j = 0 to 16 {
    affine.for %i = 0 to %n {
      affine.store %v, %a[%i * 1048576 + %j] : memref<?xf32>
    }
  }
  return
}
func.func @rows_short(%a: memref<?xf32>, %b: memref<?xf32>, %v: f32) attributes {wrong = @rows} {
  %c0 = arith.constant 0 : index
  %n = memref.dim %b, %c0 : memref<?xf32>
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 15 {
      affine.store %v, %a[%i * 1048576 + %j] : memref<?xf32>
    }
  }
  return
}

// A counter may overflow only where one of BEFORE does.
func.func @counter(%a: memref<?xi32>, %n: i32) {
  %z = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %step = arith.constant 1 : i32
  scf.for %i = %z to %n step %step : i32 {
    %k = arith.index_cast %i : i32 to index
    memref.store %one, %a[%k] : memref<?xi32>
  }
  return
}
func.func @counter_tiled(%a: memref<?xi32>, %n: i32) attributes {wrong = @counter} {
  %z = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %step = arith.constant 8 : i32
  scf.for %t = %z to %n step %step : i32 {
    %left = arith.subi %n, %t : i32
    %size = arith.minsi %left, %step : i32
    scf.for %j = %z to %size step %one : i32 {
      %i = arith.addi %t, %j : i32
      %k = arith.index_cast %i : i32 to index
      memref.store %one, %a[%k] : memref<?xi32>
    }
  }
  return
}
func.func @counter_tiled_again(%a: memref<?xi32>, %n: i32) attributes {same = @counter_tiled} {
  %z = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %step = arith.constant 8 : i32
  scf.for %t = %z to %n step %step : i32 {
    %left = arith.subi %n, %t : i32
    %size = arith.minsi %step, %left : i32
    scf.for %j = %z to %size step %one : i32 {
      %i = arith.addi %j, %t : i32
      %k = arith.index_cast %i : i32 to index
      memref.store %one, %a[%k] : memref<?xi32>
    }
  }
  return
}
