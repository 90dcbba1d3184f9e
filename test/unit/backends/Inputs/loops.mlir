// Each function is compiled, and must give what the interpreter gives.

func.func @strided(%a: memref<?x?xf64, strided<[?, ?], offset: ?>>, %b: memref<3x2xf64, strided<[-4, 2], offset: 9>>) {
  %view = memref.subview %a[1, 2] [3, 2] [2, 3]
      : memref<?x?xf64, strided<[?, ?], offset: ?>> to memref<3x2xf64, strided<[?, ?], offset: ?>>
  memref.copy %view, %b : memref<3x2xf64, strided<[?, ?], offset: ?>> to memref<3x2xf64, strided<[-4, 2], offset: 9>>
  %zero = arith.constant 0.0 : f64
  linalg.fill ins(%zero : f64) outs(%view : memref<3x2xf64, strided<[?, ?], offset: ?>>)
  return
}

func.func @reshaped(%a: memref<4x6xi16>) -> memref<3xi16, strided<[4], offset: 13>> {
  %flat = memref.collapse_shape %a [[0, 1]] : memref<4x6xi16> into memref<24xi16>
  %cube = memref.expand_shape %flat [[0, 1, 2]] output_shape [2, 3, 4] : memref<24xi16> into memref<2x3x4xi16>
  %column = memref.subview %cube[1, 0, 1] [1, 3, 1] [1, 1, 1]
      : memref<2x3x4xi16> to memref<3xi16, strided<[4], offset: 13>>
  return %column : memref<3xi16, strided<[4], offset: 13>>
}

func.func @nested_parallel(%a: memref<?x?xi32>, %sums: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %m = memref.dim %a, %c0 : memref<?x?xi32>
  %n = memref.dim %a, %c1 : memref<?x?xi32>
  scf.parallel (%i) = (%c1) to (%m) step (%c2) {
    %row = memref.alloca(%n) : memref<?xi32>
    %cell = memref.alloc() : memref<i32>
    scf.forall (%j) in (%n) {
      %x = memref.load %a[%i, %j] : memref<?x?xi32>
      memref.store %x, %row[%j] : memref<?xi32>
    }
    %sum = scf.parallel (%j) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
      %x = memref.load %row[%j] : memref<?xi32>
      scf.reduce(%x : i32) {
      ^bb0(%left: i32, %right: i32):
        %both = arith.addi %left, %right : i32
        scf.reduce.return %both : i32
      }
    }
    memref.store %sum, %cell[] : memref<i32>
    %kept = memref.load %cell[] : memref<i32>
    memref.store %kept, %sums[%i] : memref<?xi32>
  }
  // No trips, though the product of the two counts is positive.
  scf.parallel (%i, %j) = (%m, %n) to (%c0, %c0) step (%c1, %c1) {
    memref.store %zero, %sums[%c0] : memref<?xi32>
  }
  return
}

func.func @subscripts(%out: memref<20x4xindex>) {
  affine.parallel (%i) = (-10) to (10) {
    %parts:2 = affine.delinearize_index %i into (3) : index, index
    %up = affine.apply affine_map<(i) -> (i ceildiv 4 + i mod 3)>(%i)
    %least = affine.min affine_map<(i) -> (i floordiv 4, 1)>(%i)
    affine.store %parts#0, %out[%i + 10, 0] : memref<20x4xindex>
    affine.store %parts#1, %out[%i + 10, 1] : memref<20x4xindex>
    affine.store %up, %out[%i + 10, 2] : memref<20x4xindex>
    affine.store %least, %out[%i + 10, 3] : memref<20x4xindex>
  }
  return
}

// A tree sum: barriers in a loop, with a value and a private buffer that outlast them.
func.func @launch(%in: memref<3x8xf32>, %out: memref<3x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c3, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c2, %sz = %c1)
             workgroup(%shared : memref<8xf32, #gpu.address_space<workgroup>>)
             private(%own : memref<f32, #gpu.address_space<private>>) {
    %y = gpu.thread_id y
    %width = gpu.block_dim x
    %me = affine.apply affine_map<(x, y)[w] -> (x + y * w)>(%tx, %y)[%width]
    %mine = memref.load %in[%by, %me] : memref<3x8xf32>
    memref.store %mine, %shared[%me] : memref<8xf32, #gpu.address_space<workgroup>>
    memref.store %mine, %own[] : memref<f32, #gpu.address_space<private>>
    gpu.barrier
    %seen = scf.for %round = %c0 to %c3 step %c1 iter_args(%so_far = %mine) -> f32 {
      %half = arith.shrui %c4, %round : index
      %active = arith.cmpi ult, %me, %half : index
      %x = memref.load %shared[%me] : memref<8xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      scf.if %active {
        %partner = arith.addi %me, %half : index
        %z = memref.load %shared[%partner] : memref<8xf32, #gpu.address_space<workgroup>>
        %sum = arith.addf %x, %z : f32
        memref.store %sum, %shared[%me] : memref<8xf32, #gpu.address_space<workgroup>>
      }
      gpu.barrier
      %next = arith.mulf %so_far, %x : f32
      scf.yield %next : f32
    }
    %total = memref.load %shared[%c0] : memref<8xf32, #gpu.address_space<workgroup>>
    %kept = memref.load %own[] : memref<f32, #gpu.address_space<private>>
    %rest = arith.subf %total, %kept : f32
    %result = arith.addf %rest, %seen : f32
    memref.store %result, %out[%by, %me] : memref<3x8xf32>
    gpu.terminator
  }
  return
}

func.func @branches(%a: memref<?xi64>, %n: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  cf.br ^head(%c0, %zero : index, i64)
^head(%i: index, %sum: i64):
  %more = arith.cmpi slt, %i, %n : index
  cf.cond_br %more, ^body, ^done
^body:
  %x = memref.load %a[%i] : memref<?xi64>
  %term = scf.index_switch %i -> i64
  case 2 {
    scf.yield %zero : i64
  }
  default {
    scf.yield %x : i64
  }
  %next = arith.addi %sum, %term : i64
  %after = arith.addi %i, %c1 : index
  cf.br ^head(%after, %next : index, i64)
^done:
  return %sum : i64
}

// The buffer must outlive a view that does not say that it is one.
func.func @hidden_view(%a: memref<?x?xf64>, %out: memref<?x?xf64>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?x?xf64>
  %copy = memref.alloc(%n, %n) : memref<?x?xf64>
  memref.copy %a, %copy : memref<?x?xf64> to memref<?x?xf64>
  %turned = memref.transpose %copy (i, j) -> (j, i) : memref<?x?xf64> to memref<?x?xf64, strided<[1, ?]>>
  memref.copy %turned, %out : memref<?x?xf64, strided<[1, ?]>> to memref<?x?xf64>
  return
}
