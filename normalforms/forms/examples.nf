version 1

// Structural rules cannot be proved for all programs, so `nform certify` tests
// each form on all of these. Every such rule must apply in at least one.

// erase-dead, fold
example {
  func.func @sizes(%m: memref<8xf32>, %x: f32) {
    %c0 = arith.constant 0 : index
    %any = memref.cast %m : memref<8xf32> to memref<?xf32>
    %n = memref.dim %any, %c0 : memref<?xf32>
    affine.for %i = 0 to %n {
      %j = affine.apply affine_map<(d0) -> (d0)>(%i)
      affine.store %x, %any[%j] : memref<?xf32>
    }
    return
  }
}

// drop-idle-carried, fold-control
example {
  func.func @control(%n: index, %x: f32) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %true = arith.constant true
    %r = scf.if %true -> f32 {
      %sum:3 = scf.for %i = %c0 to %n step %c1 iter_args(%s = %x, %same = %x, %unused = %x) -> (f32, f32, f32) {
        %next = arith.addf %s, %same : f32
        %wasted = arith.mulf %unused, %next : f32
        scf.yield %next, %same, %wasted : f32, f32, f32
      }
      scf.yield %sum#0 : f32
    } else {
      scf.yield %x : f32
    }
    %never = scf.for %i = %c1 to %c0 step %c1 iter_args(%s = %r) -> f32 {
      %next = arith.negf %s : f32
      scf.yield %next : f32
    }
    return %never : f32
  }
}

// merge-repeated
example {
  func.func @repeats(%x: i32, %y: i32) -> (i32, i32, i32) {
    %a = arith.muli %x, %y : i32
    %b = arith.muli %y, %x : i32
    %zero = arith.subi %a, %b : i32
    %flagged = arith.muli %x, %y overflow<nsw> : i32
    return %b, %zero, %flagged : i32, i32, i32
  }
}

// hoist-loaded-index
example {
  func.func @loaded_bound(%n: index, %size: memref<index>, %a: memref<?x?xf32>, %x: f32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    scf.for %i = %c0 to %n step %c1 {
      %m = memref.load %size[] : memref<index>
      scf.for %j = %c0 to %m step %c1 {
        memref.store %x, %a[%i, %j] : memref<?x?xf32>
      }
    }
    return
  }
}

// branch-to-select
example {
  func.func @branch_on_data(%a: memref<8xf32>, %limit: f32) {
    affine.for %i = 0 to 8 {
      %x = affine.load %a[%i] : memref<8xf32>
      %large = arith.cmpf ogt, %x, %limit : f32
      %y = scf.if %large -> f32 {
        %less = arith.subf %x, %limit : f32
        scf.yield %less : f32
      } else {
        scf.yield %x : f32
      }
      affine.store %y, %a[%i] : memref<8xf32>
    }
    return
  }
}

// close-recurrence
example {
  func.func @carried_counter(%n: i32, %a: memref<?xf32>, %x: f32) -> i32 {
    %c1 = arith.constant 1 : i32
    %c3 = arith.constant 3 : i32
    %end = scf.for %i = %c1 to %n step %c3 iter_args(%left = %n) -> i32 : i32 {
      %at = arith.index_cast %left : i32 to index
      memref.store %x, %a[%at] : memref<?xf32>
      %next = arith.subi %left, %c1 : i32
      scf.yield %next : i32
    }
    return %end : i32
  }
}

// forward-stored-index
example {
  func.func @local_variable(%n: index, %a: memref<?xf32>, %x: f32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %k = memref.alloc() : memref<1xindex>
    scf.for %i = %c0 to %n step %c1 {
      %twice = arith.addi %i, %i : index
      memref.store %twice, %k[%c0] : memref<1xindex>
      %at = memref.load %k[%c0] : memref<1xindex>
      memref.store %x, %a[%at] : memref<?xf32>
    }
    return
  }
}

// while-to-for
example {
  func.func @counted_while(%n: i32, %a: memref<?xf32>, %x: f32) -> i32 {
    %zero = arith.constant 0 : i32
    %two = arith.constant 2 : i32
    %end = scf.while (%i = %zero) : (i32) -> i32 {
      %more = arith.cmpi slt, %i, %n : i32
      scf.condition(%more) %i : i32
    } do {
    ^bb0(%i: i32):
      %at = arith.index_cast %i : i32 to index
      memref.store %x, %a[%at] : memref<?xf32>
      %next = arith.addi %i, %two overflow<nsw> : i32
      scf.yield %next : i32
    }
    return %end : i32
  }
}

// sequentialize-inner
example {
  func.func @inside(%n: index, %a: memref<4x8xf32>) {
    affine.for %t = 0 to %n {
      affine.parallel (%i, %j) = (0, 0) to (4, 8) {
        %x = affine.load %a[%i, %j] : memref<4x8xf32>
        %y = arith.mulf %x, %x : f32
        affine.store %y, %a[%i, %j] : memref<4x8xf32>
      }
    }
    return
  }
}

// sequentialize
example {
  func.func @inside(%n: index, %a: memref<4x8xf32>) {
    affine.for %t = 0 to %n {
      affine.parallel (%i, %j) = (0, 0) to (4, 8) {
        %x = affine.load %a[%i, %j] : memref<4x8xf32>
        %y = arith.mulf %x, %x : f32
        affine.store %y, %a[%i, %j] : memref<4x8xf32>
      }
    }
    return
  }
}

// hoist-invariant
example {
  func.func @some_trips(%s: memref<?xf32>, %out: memref<?xf32>) {
    affine.for %i = 0 to 3 {
      %x = affine.load %s[0] : memref<?xf32>
      affine.store %x, %out[%i] : memref<?xf32>
    }
    return
  }
}

// merge-names
example {
  memref.global @counter : memref<i32> = dense<0>
  func.func @two_names() {
    %old = memref.get_global @counter : memref<i32>
    %x = memref.load %old[] : memref<i32>
    %y = arith.addi %x, %x : i32
    %new = memref.get_global @counter : memref<i32>
    memref.store %y, %new[] : memref<i32>
    return
  }
}

// carry-in-memory, distribute-nest, expand-scalar, sink-value
example {
  func.func @scalar_expansion(%n: index, %a: memref<?x?xf32>, %first: f32) {
    affine.for %i = 1 to %n {
      %sum = affine.for %j = 0 to %n iter_args(%s = %first) -> f32 {
        %x = affine.load %a[%i, %j] : memref<?x?xf32>
        %next = arith.addf %s, %x : f32
        affine.yield %next : f32
      }
      affine.for %j = 0 to %n {
        %x = affine.load %a[%i, %j] : memref<?x?xf32>
        %share = arith.divf %x, %sum : f32
        affine.store %share, %a[%i, %j] : memref<?x?xf32>
      }
    }
    return
  }
}

// sink-under-guard, spill-value
example {
  func.func @under_guard(%n: index, %m: index, %v: memref<?xf32>) {
    affine.for %i = 0 to %n {
      %x = affine.load %v[%i] : memref<?xf32>
      affine.for %j = 0 to %m step 2 {
        %y = affine.load %v[%j] : memref<?xf32>
        %z = arith.subf %x, %y : f32
        affine.store %z, %v[%j] : memref<?xf32>
      }
      affine.store %x, %v[%i + 1] : memref<?xf32>
    }
    return
  }
}

// sink-condition
example {
  func.func @under_condition(%n: index, %keep: memref<?xi1>, %a: memref<?x?xf32>, %x: f32) {
    affine.for %i = 0 to %n {
      %kept = affine.load %keep[%i] : memref<?xi1>
      scf.if %kept {
      } else {
        affine.for %j = 0 to %n {
          affine.store %x, %a[%i, %j] : memref<?x?xf32>
        }
      }
    }
    return
  }
}

// hoist-from-nest
example {
  func.func @loads_between(%n: index, %s: memref<f32>, %v: memref<?xf32>, %a: memref<?x?xf32>) {
    affine.for %i = 0 to %n {
      %x = affine.load %s[] : memref<f32>
      %y = affine.load %v[0] : memref<?xf32>
      affine.for %j = 0 to %n {
        %z = arith.mulf %x, %y : f32
        affine.store %z, %a[%i, %j] : memref<?x?xf32>
      }
    }
    return
  }
}

// order-by-stride
example {
  func.func @triangle(%n: index, %a: memref<?x?xf32>, %x: f32) {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
        affine.store %x, %a[%j, %i] : memref<?x?xf32>
      }
    }
    return
  }
}

// distribute
example {
  func.func @shared_load(%a: memref<8xf32>, %b: memref<8xf32>) {
    affine.for %i = 0 to 8 {
      %x = affine.load %a[%i] : memref<8xf32>
      %y = arith.mulf %x, %x : f32
      affine.store %y, %a[%i] : memref<8xf32>
      affine.store %x, %b[%i] : memref<8xf32>
    }
    return
  }
}

// fold-view
example {
  func.func @padded_read(%a: memref<16xf32>, %n: index, %pad: f32) -> vector<4xf32> {
    %c0 = arith.constant 0 : index
    %s = memref.subview %a[2] [%n] [1] : memref<16xf32> to memref<?xf32, strided<[1], offset: 2>>
    %v = vector.transfer_read %s[%c0], %pad : memref<?xf32, strided<[1], offset: 2>>, vector<4xf32>
    return %v : vector<4xf32>
  }
}

// count-trips
example {
  func.func @strided(%n: index, %a: memref<?xf32>, %x: f32) {
    affine.for %i = 2 to %n step 3 {
      affine.store %x, %a[%i] : memref<?xf32>
    }
    return
  }
}

// hoist-allocation
example {
  func.func @scratch(%m: memref<?xf32>) {
    %c0 = arith.constant 0 : index
    affine.for %i = 0 to 3 {
      affine.for %j = 0 to 3 {
        %n = memref.dim %m, %c0 : memref<?xf32>
        %t = memref.alloc(%n) : memref<?xf32>
        linalg.negf ins(%m : memref<?xf32>) outs(%t : memref<?xf32>)
        memref.copy %t, %m : memref<?xf32> to memref<?xf32>
        memref.dealloc %t : memref<?xf32>
      }
    }
    return
  }
}

// shrink-empty
example {
  func.func @scratch(%n: index, %x: f32) -> tensor<?xf32> {
    %all = tensor.empty() : tensor<64x64xf32>
    %row = tensor.extract_slice %all[3, 0] [1, %n] [1, 1] : tensor<64x64xf32> to tensor<?xf32>
    %r = linalg.fill ins(%x : f32) outs(%row : tensor<?xf32>) -> tensor<?xf32>
    return %r : tensor<?xf32>
  }
}

// bypass-temporary
example {
  func.func @temporaries(%in: memref<8xf32>, %out: memref<8xf32>) {
    %a = memref.alloc() : memref<8xf32>
    %b = memref.alloc() : memref<8xf32>
    linalg.copy ins(%in : memref<8xf32>) outs(%a : memref<8xf32>)
    linalg.exp ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
    memref.copy %b, %out : memref<8xf32> to memref<8xf32>
    memref.dealloc %a : memref<8xf32>
    memref.dealloc %b : memref<8xf32>
    return
  }
}

// erase-idle-copy
example {
  func.func @idle(%m: memref<8xf32>, %i: index, %t: tensor<4xf32>) -> tensor<4xf32> {
    %a = memref.subview %m[%i] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: ?>>
    %b = memref.subview %m[%i] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: ?>>
    memref.copy %a, %b : memref<4xf32, strided<[1], offset: ?>> to memref<4xf32, strided<[1], offset: ?>>
    %unread = memref.alloc() : memref<8xf32>
    memref.copy %m, %unread : memref<8xf32> to memref<8xf32>
    memref.dealloc %unread : memref<8xf32>
    %unwritten = memref.alloca() : memref<8xf32>
    memref.copy %unwritten, %m : memref<8xf32> to memref<8xf32>
    %empty = tensor.empty() : tensor<4xf32>
    %same = linalg.copy ins(%t : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
    return %same : tensor<4xf32>
  }
}

// conv-1x1-to-matmul
example {
  func.func @strided_1x1(%image: tensor<2x6x5x4xf32>, %filter: tensor<7x1x1x4xf32>, %out: tensor<2x3x3x7xf32>) -> tensor<2x3x3x7xf32> {
    %r = linalg.conv_2d_nhwc_fhwc {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
        ins(%image, %filter : tensor<2x6x5x4xf32>, tensor<7x1x1x4xf32>) outs(%out : tensor<2x3x3x7xf32>) -> tensor<2x3x3x7xf32>
    return %r : tensor<2x3x3x7xf32>
  }
}

// fuse-transpose-into-matmul
example {
  func.func @transposed(%a: tensor<4x5xi8>, %b: tensor<4x3xi8>, %c: tensor<5x3xi32>) -> tensor<5x3xi32> {
    %empty = tensor.empty() : tensor<5x4xi8>
    %t = linalg.transpose ins(%a : tensor<4x5xi8>) outs(%empty : tensor<5x4xi8>) permutation = [1, 0]
    %r = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%t, %b : tensor<5x4xi8>, tensor<4x3xi8>) outs(%c : tensor<5x3xi32>) -> tensor<5x3xi32>
    return %r : tensor<5x3xi32>
  }
}

// fuse-elementwise
example {
  func.func @chain(%x: tensor<?x9xf32>, %bias: tensor<9xf32>, %out: tensor<?x9xf32>) -> tensor<?x9xf32> {
    %wide = linalg.broadcast ins(%bias : tensor<9xf32>) outs(%out : tensor<?x9xf32>) dimensions = [0]
    %sum = linalg.add ins(%x, %wide : tensor<?x9xf32>, tensor<?x9xf32>) outs(%out : tensor<?x9xf32>) -> tensor<?x9xf32>
    %square = linalg.mul ins(%sum, %sum : tensor<?x9xf32>, tensor<?x9xf32>) outs(%out : tensor<?x9xf32>) -> tensor<?x9xf32>
    return %square : tensor<?x9xf32>
  }
}

// promote-accumulator
example {
  func.func @solve(%a: memref<?xf32>, %n: index) {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
        %known = affine.load %a[%j] : memref<?xf32>
        %old = affine.load %a[%i] : memref<?xf32>
        %new = arith.subf %old, %known : f32
        affine.store %new, %a[%i] : memref<?xf32>
      }
    }
    return
  }
}

// generalize
example {
  func.func @window(%image: memref<?x?xf32>, %filter: memref<2x1xf32>, %out: memref<?x?xf32>) {
    linalg.conv_2d ins(%image, %filter : memref<?x?xf32>, memref<2x1xf32>) outs(%out : memref<?x?xf32>)
    return
  }
}

// pin-constant-size, skip-shape-cast
example {
  func.func @peeled(%m: memref<?xf32>, %x: f32) {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %size = memref.dim %m, %c0 : memref<?xf32>
    %end = affine.apply affine_map<()[n] -> (n - n mod 8)>()[%size]
    scf.for %i = %c0 to %end step %c8 {
      %n = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[%size]
      %tile = memref.subview %m[%i] [%n] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
      linalg.fill ins(%x : f32) outs(%tile : memref<?xf32, strided<[1], offset: ?>>)
    }
    return
  }
}

// drop-unit-dims
example {
  func.func @window(%image: memref<9xf32>, %filter: memref<1xf32>, %out: memref<6xf32>) {
    linalg.conv_1d ins(%image, %filter : memref<9xf32>, memref<1xf32>) outs(%out : memref<6xf32>)
    return
  }
}

// decompose
example {
  func.func @softmax(%x: tensor<2x5xf32>, %out: tensor<2x5xf32>) -> tensor<2x5xf32> {
    %r = linalg.softmax dimension(1) ins(%x : tensor<2x5xf32>) outs(%out : tensor<2x5xf32>) -> tensor<2x5xf32>
    return %r : tensor<2x5xf32>
  }
}

// erase-overwritten
example {
  func.func @twice(%t: tensor<4xf32>, %i: index, %a: f32, %b: f32) -> tensor<4xf32> {
    %first = tensor.insert %a into %t[%i] : tensor<4xf32>
    %second = tensor.insert %b into %first[%i] : tensor<4xf32>
    return %second : tensor<4xf32>
  }
}

// hoist-scratch
example {
  func.func @scratch(%A: memref<8x8xf32>) {
    affine.for %i = 0 to 8 {
      %row = memref.alloca() : memref<8xf32>
      affine.for %j = 0 to 8 {
        %v = affine.load %A[%i, %j] : memref<8x8xf32>
        affine.store %v, %row[%j] : memref<8xf32>
        %first = affine.load %row[0] : memref<8xf32>
        affine.store %first, %A[%i, %j] : memref<8x8xf32>
      }
    }
    return
  }
}

// sequentialize-host
example {
  func.func @host(%A: memref<8x8xf32>, %B: memref<8xf32>) {
    affine.parallel (%i) = (0) to (8) {
      %s = func.call @next() : () -> f32
      affine.parallel (%j) = (0) to (8) {
        affine.store %s, %A[%i, %j] : memref<8x8xf32>
      }
    }
    return
  }
  func.func private @next() -> f32
}

// version-on-overlap
example may-alias {
  func.func @overlap(%A: memref<8xf32>, %B: memref<8xf32>) {
    affine.for %i = 0 to 8 {
      %v = affine.load %A[%i] : memref<8xf32>
      affine.store %v, %B[%i] : memref<8xf32>
    }
    return
  }
}

// skip-shape-cast
example {
  func.func @hidden(%t: tensor<4xf32>, %v: f32) -> tensor<?xf32> {
    %cast = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
    %filled = linalg.fill ins(%v : f32) outs(%cast : tensor<?xf32>) -> tensor<?xf32>
    return %filled : tensor<?xf32>
  }
}

// carry-stored-index
example {
  func.func @counter_in_memory(%n: index, %a: memref<?xf32>, %x: f32) -> index {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %k = memref.alloca() : memref<index>
    memref.store %c0, %k[] : memref<index>
    scf.for %i = %c1 to %n step %c1 {
      %at = memref.load %k[] : memref<index>
      memref.store %x, %a[%at] : memref<?xf32>
      %next = arith.addi %at, %c1 : index
      memref.store %next, %k[] : memref<index>
    }
    %count = memref.load %k[] : memref<index>
    return %count : index
  }
}
