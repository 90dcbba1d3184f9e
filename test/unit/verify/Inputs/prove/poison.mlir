// Ops that have no trip, lane or case in which to use some of their operands.

func.func @nothing() {
  return
}
func.func @fails() {
  %false = arith.constant false
  cf.assert %false, "never holds"
  return
}

func.func @loops() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c0 step %c1 {
  }
  scf.parallel (%i, %j) = (%c0, %c0) to (%c0, %c1) step (%c1, %c1) {
  }
  scf.forall (%i, %j) = (%c0, %c0) to (%c0, %c1) step (%c1, %c1) {
  }
  affine.parallel (%i, %j) = (0, symbol(%c0)) to (0, symbol(%c1)) {
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c0, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    gpu.terminator
  }
  return
}

func.func @branches() {
  %c0 = arith.constant 0 : index
  %k = arith.constant 0 : i32
  affine.if affine_set<()[s] : (1 == 0, s >= 0)>()[%c0] {
  }
  scf.index_switch %c0
  default {
  }
  cf.switch %k : i32, [default: ^end]
^end:
  return
}

func.func @affine_arithmetic() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %0 = affine.apply affine_map<()[a, b, unused] -> (a mod b)>()[%c0, %c2, %c2]
  %1 = affine.min affine_map<()[a, b] -> (a, 3 floordiv b)>()[%c0, %c2]
  %2 = affine.linearize_index [%c0, %c0] by (%c2, %c2) : index
  %3 = affine.linearize_index disjoint [%c0, %c0] by (%c2, %c2) : index
  %4:2 = affine.delinearize_index %c0 into (%c2, %c2) : index, index
  return
}

func.func @views() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloca() : memref<4x4xf32>
  %0 = memref.subview %m[%c0, %c0] [0, 1] [%c1, %c1]
      : memref<4x4xf32> to memref<0x1xf32, strided<[?, ?], offset: ?>>
  %1 = memref.subview %m[%c0, %c0] [%c0, %c1] [%c1, %c1]
      : memref<4x4xf32> to memref<?x?xf32, strided<[?, ?], offset: ?>>
  %2 = memref.reinterpret_cast %m to offset: [%c0], sizes: [%c0], strides: [%c1]
      : memref<4x4xf32> to memref<?xf32, strided<[?], offset: ?>>
  return
}

func.func @tensors() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = arith.constant 0.0 : f32
  %t = tensor.empty(%c0, %c1) : tensor<?x?xf32>
  %0 = tensor.extract_slice %t[%c0, %c0] [0, 1] [%c1, %c1] : tensor<?x?xf32> to tensor<0x1xf32>
  %1 = tensor.pad %t low[%c0, %c0] high[%c0, %c1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  return
}

func.func @retained_buffer() {
  %true = arith.constant true
  %m = memref.alloc() : memref<4xf32>
  %owned = bufferization.dealloc (%m : memref<4xf32>) if (%true) retain (%m : memref<4xf32>)
  memref.dealloc %m : memref<4xf32>
  return
}

func.func @lanes() {
  %c0 = arith.constant 0 : index
  %x = arith.constant 0.0 : f32
  %v = arith.constant dense<0.0> : vector<2xf32>
  %0 = vector.extract %v[%c0] : f32 from vector<2xf32>
  %1 = vector.insert %x, %v[%c0] : f32 into vector<2xf32>
  %2 = vector.create_mask %c0 : vector<2xi1>
  return
}

func.func @masked_off() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %x = arith.constant 0.0 : f32
  %v = arith.constant dense<0.0> : vector<2xf32>
  %at = arith.constant dense<0> : vector<2xindex>
  %off = arith.constant dense<false> : vector<2xi1>
  %m = memref.alloca() : memref<4xf32>
  %0 = vector.transfer_read %m[%c0], %x, %off : memref<4xf32>, vector<2xf32>
  vector.transfer_write %v, %m[%c0], %off : vector<2xf32>, memref<4xf32>
  %1 = vector.maskedload %m[%c0], %off, %v
      : memref<4xf32>, vector<2xi1>, vector<2xf32> into vector<2xf32>
  vector.maskedstore %m[%c0], %off, %v : memref<4xf32>, vector<2xi1>, vector<2xf32>
  %2 = vector.gather %m[%c0] [%at], %off, %v
      : memref<4xf32>, vector<2xindex>, vector<2xi1>, vector<2xf32> into vector<2xf32>
  // Each lane is past the end.
  %mask = vector.create_mask %c0 : vector<2xi1>
  %3 = vector.transfer_read %m[%c4], %x, %mask : memref<4xf32>, vector<2xf32>
  return
}
