// Each public function is paired with mutants of itself.

!v = memref<?xi32>
!m = memref<?x?xi32>
!f = memref<?xf32>
!t = tensor<?xi32>
!tt = tensor<?x?xi32>

func.func @prefix_sums(%a: !v, %b: !v, %n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %x, %last = %x) -> (i32, i32) {
    %y = memref.load %a[%i] : !v
    %next = arith.addi %sum, %y : i32
    memref.store %last, %b[%i] : !v
    scf.yield %next, %sum : i32, i32
  }
  return %r#0 : i32
}

func.func @guarded_division(%a: !v, %n: index, %d: i32) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : !v
    %safe = arith.cmpi sgt, %d, %zero : i32
    scf.if %safe {
      %q = arith.divsi %x, %d : i32
      affine.store %q, %a[%i] : !v
    }
  }
  return
}

func.func @data_guards(%a: !v, %b: !v, %n: index, %limit: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %r = affine.for %i = 0 to %n iter_args(%best = %zero) -> i32 {
    %x = affine.load %a[%i] : !v
    %above = arith.cmpi sgt, %x, %limit : i32
    %next = scf.if %above -> i32 {
      affine.store %best, %b[%i] : !v
      %max = arith.maxsi %x, %best : i32
      scf.yield %max : i32
    } else {
      scf.yield %best : i32
    }
    affine.yield %next : i32
  }
  return %r : i32
}

func.func @histogram(%keys: memref<?xindex>, %counts: !v, %n: index, %one: i32) {
  affine.for %i = 0 to %n {
    %key = affine.load %keys[%i] : memref<?xindex>
    %old = memref.load %counts[%key] : !v
    %new = arith.addi %old, %one : i32
    memref.store %new, %counts[%key] : !v
  }
  return
}

func.func @counted_while(%a: !v, %n: index, %x: i32) -> index {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %r = scf.while (%i = %c0) : (index) -> index {
    %more = arith.cmpi slt, %i, %n : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%i: index):
    memref.store %x, %a[%i] : !v
    %next = arith.addi %i, %c2 : index
    scf.yield %next : index
  }
  return %r : index
}

func.func @search(%a: !v, %key: i32) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.while (%i = %c0) : (index) -> index {
    %x = memref.load %a[%i] : !v
    %more = arith.cmpi ne, %x, %key : i32
    scf.condition(%more) %i : index
  } do {
  ^bb0(%i: index):
    %next = arith.addi %i, %c1 : index
    scf.yield %next : index
  }
  return %r : index
}

func.func @narrow_loop(%a: !v, %low: i8, %high: i8, %step: i8) {
  %one = arith.constant 1 : i8
  scf.for %i = %low to %high step %one : i8 {
    %shifted = arith.addi %i, %step : i8
    %at = arith.index_cast %i : i8 to index
    %x = arith.extsi %shifted : i8 to i32
    memref.store %x, %a[%at] : !v
  }
  return
}

func.func @strided_loop(%a: !v, %low: index, %high: index, %step: index) {
  %c3 = arith.constant 3 : index
  scf.for %i = %low to %high step %step {
    %at = arith.remsi %i, %c3 : index
    %third = arith.divui %i, %c3 : index
    %x = arith.index_cast %third : index to i32
    memref.store %x, %a[%at] : !v
  }
  return
}

func.func @temporary(%a: !v, %b: !v, %n: index) {
  %t = memref.alloc(%n) : !v
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : !v
    affine.store %x, %t[%i] : !v
  }
  affine.for %i = 0 to %n {
    %cell = memref.alloca() : memref<i32>
    %x = affine.load %t[symbol(%n) - 1 - %i] : !v
    affine.store %x, %cell[] : memref<i32>
    %y = affine.load %cell[] : memref<i32>
    affine.store %y, %b[%i] : !v
  }
  %unused = affine.load %t[0] : !v
  memref.dealloc %t : !v
  return
}

func.func @views(%a: memref<4x6xi32>, %b: memref<12xi32>, %i: index, %pick: i1) -> (i32, memref<12xi32>) {
  %flat = memref.collapse_shape %a [[0, 1]] : memref<4x6xi32> into memref<24xi32>
  %half = memref.reinterpret_cast %a to offset: [0], sizes: [12], strides: [1] : memref<4x6xi32> to memref<12xi32>
  %odd = memref.subview %flat[%i] [12] [2] : memref<24xi32> to memref<12xi32, strided<[2], offset: ?>>
  %own = memref.alloc() : memref<12xi32>
  memref.copy %odd, %own : memref<12xi32, strided<[2], offset: ?>> to memref<12xi32>
  %chosen = arith.select %pick, %half, %b : memref<12xi32>
  memref.copy %own, %chosen : memref<12xi32> to memref<12xi32>
  %x = affine.load %a[1, 2] : memref<4x6xi32>
  return %x, %chosen : i32, memref<12xi32>
}

func.func @swapped_buffers(%a: memref<2xi32>, %b: memref<2xi32>, %n: index) -> memref<2xi32> {
  %r:2 = affine.for %i = 0 to %n iter_args(%from = %a, %to = %b) -> (memref<2xi32>, memref<2xi32>) {
    %x = affine.load %from[0] : memref<2xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %to[0] : memref<2xi32>
    affine.yield %to, %from : memref<2xi32>, memref<2xi32>
  }
  return %r#0 : memref<2xi32>
}

memref.global @state : memref<2xi32> = dense<0>
memref.global "private" constant @weights : memref<2xi32> = dense<[3, 5]>
func.func private @report(!v, i32) -> i32
func.func private @bump(%m: memref<2xi32>, %x: i32) {
  %old = affine.load %m[0] : memref<2xi32>
  %new = arith.addi %old, %x : i32
  affine.store %new, %m[1] : memref<2xi32>
  return
}
func.func @calls(%a: !v, %n: index, %x: i32) -> i32 {
  %state = memref.get_global @state : memref<2xi32>
  %weights = memref.get_global @weights : memref<2xi32>
  %w = affine.load %weights[1] : memref<2xi32>
  call @bump(%state, %w) : (memref<2xi32>, i32) -> ()
  affine.for %i = 0 to %n {
    affine.store %x, %a[%i] : !v
    %ignored = func.call @report(%a, %w) : (!v, i32) -> i32
  }
  %r = call @report(%a, %x) : (!v, i32) -> i32
  %y = affine.load %state[1] : memref<2xi32>
  %sum = arith.addi %r, %y : i32
  return %sum : i32
}

func.func @branches(%a: !v, %x: i32, %y: i32) -> i32 {
  %less = arith.cmpi slt, %x, %y : i32
  %other = arith.cmpi ne, %x, %y : i32
  cf.assert %other, "distinct"
  cf.cond_br %less, ^low(%x : i32), ^high
^low(%z: i32):
  affine.store %z, %a[0] : !v
  cf.switch %z : i32, [default: ^exit(%y : i32), 2: ^high]
^high:
  %old = affine.load %a[1] : !v
  cf.br ^exit(%old : i32)
^exit(%r: i32):
  return %r : i32
}

func.func @parallel_sums(%a: !m, %rows: !v, %f: !f, %n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%x) -> f32 {
    %row = affine.parallel (%j) = (0) to (3) reduce ("addi") -> i32 {
      %y = memref.load %a[%i, %j] : !m
      affine.yield %y : i32
    }
    memref.store %row, %rows[%i] : !v
    %z = memref.load %f[%i] : !f
    scf.reduce(%z : f32) {
    ^bb0(%p: f32, %q: f32):
      %sum = arith.addf %p, %q : f32
      scf.reduce.return %sum : f32
    }
  }
  return %r : f32
}

func.func @float_sums(%a: !f, %b: !f, %n: index, %x: f32) -> (f32, f32) {
  %zero = arith.constant 0.0 : f32
  %r:2 = affine.for %i = 0 to %n iter_args(%sum = %zero, %max = %x) -> (f32, f32) {
    %p = affine.load %a[%i] : !f
    %q = affine.load %b[%i] : !f
    %product = arith.mulf %p, %q : f32
    %next = arith.addf %sum, %product : f32
    %greater = arith.maximumf %max, %p : f32
    affine.store %sum, %b[%i] : !f
    affine.yield %next, %greater : f32, f32
  }
  return %r#0, %r#1 : f32, f32
}

func.func @tiles(%t: !t, %init: !t, %n: index) -> !t {
  %r = scf.forall (%i) = (0) to (%n) step (2) shared_outs(%out = %init) -> !t {
    %size = affine.min affine_map<(i)[n] -> (2, n - i)>(%i)[%n]
    %from = tensor.extract_slice %t[%i] [%size] [1] : !t to !t
    %to = tensor.extract_slice %out[%i] [%size] [1] : !t to !t
    %sum = arith.addi %from, %to : !t
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %sum into %out[%i] [%size] [1] : !t into !t
    }
  }
  return %r : !t
}

func.func @tensor_shapes(%t: !tt, %low: index, %x: i32) -> (!t, !tt) {
  %c0 = arith.constant 0 : index
  %padded = tensor.pad %t low[%low, 1] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : i32
  } : !tt to !tt
  %row = tensor.extract_slice %padded[%low, 0] [1, %low] [1, 1] : !tt to !t
  %marked = tensor.insert %x into %row[%c0] : !t
  %both = tensor.concat dim(0) %row, %marked : (!t, !t) -> !t
  return %both, %padded : !t, !tt
}

func.func @packing(%t: tensor<5x4xi32>, %x: i32, %y: i32) -> (tensor<2x3x2x2xi32>, tensor<5x4xi32>) {
  %tiles = tensor.empty() : tensor<2x3x2x2xi32>
  %packed = linalg.pack %t padding_value(%x : i32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 2]
      into %tiles : tensor<5x4xi32> -> tensor<2x3x2x2xi32>
  %plain = linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, 2]
      into %t : tensor<2x3x2x2xi32> -> tensor<5x4xi32>
  return %packed, %plain : tensor<2x3x2x2xi32>, tensor<5x4xi32>
}

func.func @in_place(%a: !m, %b: !m, %sums: !v) {
  linalg.generic {iterator_types = ["parallel", "reduction"], indexing_maps = [affine_map<(i, j) -> (j, i)>,
      affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]} ins(%a : !m) outs(%b, %sums : !m, !v) {
  ^bb0(%x: i32, %old: i32, %sum: i32):
    %j = linalg.index 1 : index
    %weight = arith.index_cast %j : index to i32
    %y = arith.muli %x, %weight : i32
    %next = arith.addi %sum, %y : i32
    linalg.yield %y, %next : i32, i32
  }
  return
}

func.func @transfers(%a: !m, %b: !m, %i: index, %j: index, %x: i32) {
  %mask = vector.create_mask %i, %j : vector<3x2xi1>
  %v = vector.transfer_read %a[%i, %j], %x, %mask {permutation_map = affine_map<(i, j) -> (j, i)>} : !m, vector<2x3xi32>
  %w = vector.transfer_read %a[%j, %i], %x {in_bounds = [true, false], permutation_map = affine_map<(i, j) -> (0, j)>}
      : !m, vector<2x3xi32>
  %sum = arith.addi %v, %w : vector<2x3xi32>
  vector.transfer_write %sum, %b[%j, %i] {in_bounds = [true, false]} : vector<2x3xi32>, !m
  return
}

func.func @masked(%a: !v, %b: !v, %i: index, %n: index, %old: vector<3xi32>, %at: vector<3xi32>, %x: i32) -> i32 {
  %mask = vector.create_mask %n : vector<3xi1>
  %v = vector.maskedload %a[%i], %mask, %old : !v, vector<3xi1>, vector<3xi32> into vector<3xi32>
  %g = vector.gather %a[%n][%at], %mask, %v : !v, vector<3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.maskedstore %b[%i], %mask, %g : !v, vector<3xi1>, vector<3xi32>
  %r = vector.mask %mask { vector.reduction <add>, %v, %x : vector<3xi32> into i32 } : vector<3xi1> -> i32
  return %r : i32
}

func.func @lanes(%a: vector<2x2xf32>, %b: vector<2x2xf32>, %i: index) -> (vector<2x2xf32>, vector<2xf32>) {
  %turned = vector.transpose %a, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
  %row = vector.extract %b[%i] : vector<2xf32> from vector<2x2xf32>
  %first = vector.extract %a[0] : vector<2xf32> from vector<2x2xf32>
  %picked = vector.shuffle %row, %first [0, 2] : vector<2xf32>, vector<2xf32>
  %outer = vector.outerproduct %picked, %row, %turned : vector<2xf32>, vector<2xf32>
  %product = vector.contract {iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]}
      %a, %b, %outer : vector<2x2xf32>, vector<2x2xf32> into vector<2x2xf32>
  %sums = vector.multi_reduction <add>, %b, %row [0] : vector<2x2xf32> to vector<2xf32>
  return %product, %sums : vector<2x2xf32>, vector<2xf32>
}

func.func @gpu_tiles(%in: memref<?x4xi32>, %out: memref<?x4xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1)
             workgroup(%row : memref<4xi32, #gpu.address_space<workgroup>>) {
    scf.for %round = %c0 to %c2 step %c1 {
      %mine = memref.load %in[%bx, %tx] : memref<?x4xi32>
      memref.store %mine, %row[%tx] : memref<4xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %mirror = arith.subi %c3, %tx : index
      %theirs = memref.load %row[%mirror] : memref<4xi32, #gpu.address_space<workgroup>>
      memref.store %theirs, %out[%bx, %tx] : memref<?x4xi32>
      gpu.barrier
    }
    gpu.terminator
  }
  return
}

func.func @across_buffers(%t: tensor<3xi32>, %m: memref<3xi32>, %x: i32) -> tensor<3xi32> {
  %source = bufferization.to_buffer %t read_only : tensor<3xi32> to memref<3xi32>
  %own = memref.alloc() : memref<3xi32>
  memref.copy %source, %own : memref<3xi32> to memref<3xi32>
  affine.store %x, %own[1] : memref<3xi32>
  bufferization.materialize_in_destination %t in writable %m : (tensor<3xi32>, memref<3xi32>) -> ()
  %r = bufferization.to_tensor %own restrict : memref<3xi32> to tensor<3xi32>
  return %r : tensor<3xi32>
}

func.func @linearized(%a: !v, %n: index, %m: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = arith.muli %n, %m : index
  scf.for %k = %c0 to %count step %c1 {
    %at:2 = affine.delinearize_index %k into (%n, %m) : index, index
    %x = arith.index_cast %at#0 : index to i32
    memref.store %x, %a[%at#1] : !v
  }
  return
}
