// What AFTER claims must follow from BEFORE.

// Alignment.
func.func @aligned(%a: memref<16xf32>) -> vector<4xf32> {
  %c8 = arith.constant 8 : index
  %v = vector.load %a[%c8] : memref<16xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
func.func @aligned_naturally(%a: memref<16xf32>) -> vector<4xf32> attributes {same = @aligned} {
  %c8 = arith.constant 8 : index
  %v = vector.load %a[%c8] {alignment = 4} : memref<16xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
func.func @aligned_stated(%a: memref<16xf32>) -> vector<4xf32> attributes {wrong = @aligned} {
  %c8 = arith.constant 8 : index
  %v = vector.load %a[%c8] {alignment = 32} : memref<16xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
func.func @aligned_less(%a: memref<16xf32>) -> vector<4xf32> attributes {same = @aligned_stated} {
  %c8 = arith.constant 8 : index
  %v = vector.load %a[%c8] {alignment = 16} : memref<16xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
func.func @aligned_more(%a: memref<16xf32>) -> vector<4xf32> attributes {wrong = @aligned_stated} {
  %c8 = arith.constant 8 : index
  %v = vector.load %a[%c8] {alignment = 64} : memref<16xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
func.func @aligned_assumed(%a: memref<16xf32>) -> vector<4xf32> attributes {wrong = @aligned} {
  %c8 = arith.constant 8 : index
  %m = memref.assume_alignment %a, 64 : memref<16xf32>
  %v = vector.load %m[%c8] : memref<16xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
func.func @aligned_follows(%a: memref<16xf32>) -> vector<4xf32> attributes {same = @aligned_assumed} {
  %c8 = arith.constant 8 : index
  %v = vector.load %a[%c8] {alignment = 32} : memref<16xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
func.func @aligned_off(%a: memref<16xf32>) -> vector<4xf32> attributes {wrong = @aligned_assumed} {
  %c8 = arith.constant 8 : index
  %m = memref.assume_alignment %a, 64 : memref<16xf32>
  %v = vector.load %m[%c8] {alignment = 64} : memref<16xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
func.func @aligned_by_attribute(%a: memref<16xf32> {llvm.align = 32}) -> vector<4xf32> attributes {wrong = @aligned} {
  %c8 = arith.constant 8 : index
  %v = vector.load %a[%c8] : memref<16xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
func.func @aligned_as_attribute(%a: memref<16xf32> {llvm.align = 32}) -> vector<4xf32> attributes {same = @aligned_by_attribute} {
  %c8 = arith.constant 8 : index
  %v = vector.load %a[%c8] {alignment = 32} : memref<16xf32>, vector<4xf32>
  return %v : vector<4xf32>
}

// The alignment of a new buffer.
func.func @buffer(%x: f32) -> vector<4xf32> {
  %c8 = arith.constant 8 : index
  %a = memref.alloca() : memref<16xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<16xf32>)
  %v = vector.load %a[%c8] : memref<16xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
func.func @buffer_aligned(%x: f32) -> vector<4xf32> attributes {same = @buffer} {
  %c8 = arith.constant 8 : index
  %a = memref.alloca() {alignment = 32} : memref<16xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<16xf32>)
  %v = vector.load %a[%c8] {alignment = 32} : memref<16xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
func.func @buffer_less_aligned(%x: f32) -> vector<4xf32> attributes {wrong = @buffer_aligned} {
  %c8 = arith.constant 8 : index
  %a = memref.alloca() {alignment = 16} : memref<16xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<16xf32>)
  %v = vector.load %a[%c8] {alignment = 32} : memref<16xf32>, vector<4xf32>
  return %v : vector<4xf32>
}

// A vector access past the end excuses nothing.
func.func @overrun(%a: memref<?xi32>, %v: vector<4xi32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %a, %c0 : memref<?xi32>
  scf.for %i = %c0 to %n step %c4 {
    vector.store %v, %a[%i] : memref<?xi32>, vector<4xi32>
  }
  return
}
func.func @overrun_again(%a: memref<?xi32>, %v: vector<4xi32>) attributes {same = @overrun} {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %a, %c0 : memref<?xi32>
  scf.for %i = %c0 to %n step %c4 {
    %w = arith.ori %v, %v : vector<4xi32>
    vector.store %w, %a[%i] : memref<?xi32>, vector<4xi32>
  }
  return
}
func.func @overrun_masked(%a: memref<?xi32>, %v: vector<4xi32>) attributes {same = @overrun} {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %a, %c0 : memref<?xi32>
  scf.for %i = %c0 to %n step %c4 {
    vector.transfer_write %v, %a[%i] : vector<4xi32>, memref<?xi32>
  }
  return
}
func.func @overrun_unmasked(%a: memref<?xi32>, %v: vector<4xi32>) attributes {wrong = @overrun_masked} {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %a, %c0 : memref<?xi32>
  scf.for %i = %c0 to %n step %c4 {
    vector.store %v, %a[%i] : memref<?xi32>, vector<4xi32>
  }
  return
}
func.func @overrun_no_tail(%a: memref<?xi32>, %v: vector<4xi32>) attributes {wrong = @overrun} {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %a, %c0 : memref<?xi32>
  scf.for %i = %c0 to %n step %c4 {
    %left = arith.subi %n, %i : index
    %full = arith.cmpi sge, %left, %c4 : index
    scf.if %full {
      vector.store %v, %a[%i] : memref<?xi32>, vector<4xi32>
    }
  }
  return
}
func.func @overrun_in_bounds(%a: memref<?xi32>, %v: vector<4xi32>) attributes {wrong = @overrun} {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %a, %c0 : memref<?xi32>
  scf.for %i = %c0 to %n step %c4 {
    vector.transfer_write %v, %a[%i] {in_bounds = [true]} : vector<4xi32>, memref<?xi32>
  }
  return
}
func.func @overrun_lowered(%a: memref<?xi32>, %v: vector<4xi32>) attributes {same = @overrun_in_bounds} {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = memref.dim %a, %c0 : memref<?xi32>
  scf.for %i = %c0 to %n step %c4 {
    vector.store %v, %a[%i] : memref<?xi32>, vector<4xi32>
  }
  return
}

// Parallel iterators, and an attribute that is not read.
func.func @shift(%a: memref<8xf32>) {
  affine.for %i = 0 to 7 {
    %x = affine.load %a[%i] : memref<8xf32>
    affine.store %x, %a[%i + 1] : memref<8xf32>
  }
  return
}
func.func @shift_in_order(%a: memref<8xf32>) attributes {same = @shift} {
  %from = memref.subview %a[0] [7] [1] : memref<8xf32> to memref<7xf32, strided<[1]>>
  %to = memref.subview %a[1] [7] [1] : memref<8xf32> to memref<7xf32, strided<[1], offset: 1>>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["reduction"]}
      ins(%from : memref<7xf32, strided<[1]>>) outs(%to : memref<7xf32, strided<[1], offset: 1>>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}
func.func @shift_parallel(%a: memref<8xf32>) attributes {wrong = @shift} {
  %from = memref.subview %a[0] [7] [1] : memref<8xf32> to memref<7xf32, strided<[1]>>
  %to = memref.subview %a[1] [7] [1] : memref<8xf32> to memref<7xf32, strided<[1], offset: 1>>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%from : memref<7xf32, strided<[1]>>) outs(%to : memref<7xf32, strided<[1], offset: 1>>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}
func.func @shift_library(%a: memref<8xf32>) attributes {wrong = @shift} {
  %from = memref.subview %a[0] [7] [1] : memref<8xf32> to memref<7xf32, strided<[1]>>
  %to = memref.subview %a[1] [7] [1] : memref<8xf32> to memref<7xf32, strided<[1], offset: 1>>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["reduction"], library_call = "shift"}
      ins(%from : memref<7xf32, strided<[1]>>) outs(%to : memref<7xf32, strided<[1], offset: 1>>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// Parallel iterators over arguments that may alias.
func.func @aliased(%a: memref<8xf32>, %b: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xf32>
    affine.store %x, %b[%i] : memref<8xf32>
  }
  return
}
func.func @aliased_raised(%a: memref<8xf32>, %b: memref<8xf32>) attributes {wrong = @aliased, flag = "--may-alias"} {
  linalg.copy ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
  return
}
func.func @aliased_unchanged(%a: memref<8xf32>, %b: memref<8xf32>) attributes {same = @aliased_raised, flag = "--may-alias"} {
  linalg.copy ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
  return
}

// A tensor of a buffer is no copy once it is bufferized.
func.func @loan(%m: memref<f32>, %v: f32) -> f32 {
  %r = memref.load %m[] : memref<f32>
  memref.store %v, %m[] : memref<f32>
  return %r : f32
}
func.func @loan_restrict(%m: memref<f32>, %v: f32) -> f32 attributes {wrong = @loan} {
  %t = bufferization.to_tensor %m restrict : memref<f32> to tensor<f32>
  memref.store %v, %m[] : memref<f32>
  %r = tensor.extract %t[] : tensor<f32>
  return %r : f32
}
func.func @loan_again(%m: memref<f32>, %v: f32) -> f32 attributes {same = @loan_restrict} {
  %t = bufferization.to_tensor %m restrict : memref<f32> to tensor<f32>
  memref.store %v, %m[] : memref<f32>
  %r = tensor.extract %t[] : tensor<f32>
  return %r : f32
}
func.func @loan_writable(%m: memref<f32>, %v: f32) -> f32 attributes {wrong = @loan_restrict} {
  %t = bufferization.to_tensor %m restrict writable : memref<f32> to tensor<f32>
  memref.store %v, %m[] : memref<f32>
  %r = tensor.extract %t[] : tensor<f32>
  return %r : f32
}

// Attributes of arguments.
func.func @promise(%x: i32) -> i32 {
  return %x : i32
}
func.func @promise_range(%x: i32 {llvm.range = #llvm.constant_range<i32, 0, 8>}) -> i32 attributes {wrong = @promise} {
  return %x : i32
}
func.func @promise_dropped(%x: i32) -> i32 attributes {same = @promise_range} {
  return %x : i32
}
func.func @promise_extended(%x: i32 {llvm.signext}) -> i32 attributes {wrong = @promise} {
  return %x : i32
}
func.func @promise_not_extended(%x: i32) -> i32 attributes {wrong = @promise_extended} {
  return %x : i32
}

// A tensor that is not writable.
func.func @read_only(%t: tensor<f32> {bufferization.writable = false}) -> f32 {
  %z = arith.constant 0.0 : f32
  %r = tensor.extract %t[] : tensor<f32>
  return %r : f32
}
func.func @read_only_read(%t: memref<f32>) -> f32 attributes {same = @read_only} {
  %z = arith.constant 0.0 : f32
  %r = memref.load %t[] : memref<f32>
  return %r : f32
}
func.func @read_only_overwritten(%t: memref<f32>) -> f32 attributes {wrong = @read_only} {
  %z = arith.constant 0.0 : f32
  %r = memref.load %t[] : memref<f32>
  memref.store %z, %t[] : memref<f32>
  return %r : f32
}

// The identity layout says that rows follow on.
func.func @layout(%a: memref<64xf32>, %o: memref<2x?xf32>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %n = memref.dim %o, %c1 : memref<2x?xf32>
  %v = memref.reinterpret_cast %a to offset: [0], sizes: [2, %n], strides: [%c32, 1] : memref<64xf32> to memref<2x?xf32, strided<[?, 1]>>
  memref.copy %v, %o : memref<2x?xf32, strided<[?, 1]>> to memref<2x?xf32>
  return
}
func.func @layout_claimed(%a: memref<64xf32>, %o: memref<2x?xf32>) attributes {wrong = @layout} {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %n = memref.dim %o, %c1 : memref<2x?xf32>
  %v = memref.reinterpret_cast %a to offset: [0], sizes: [2, %n], strides: [%c32, 1] : memref<64xf32> to memref<2x?xf32>
  memref.copy %v, %o : memref<2x?xf32> to memref<2x?xf32>
  return
}
func.func @layout_dense(%a: memref<64xf32>, %o: memref<2x?xf32>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %n = memref.dim %o, %c1 : memref<2x?xf32>
  %v = memref.reinterpret_cast %a to offset: [0], sizes: [2, %n], strides: [%n, 1] : memref<64xf32> to memref<2x?xf32, strided<[?, 1]>>
  memref.copy %v, %o : memref<2x?xf32, strided<[?, 1]>> to memref<2x?xf32>
  return
}
func.func @layout_dense_claimed(%a: memref<64xf32>, %o: memref<2x?xf32>) attributes {same = @layout_dense} {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %n = memref.dim %o, %c1 : memref<2x?xf32>
  %v = memref.reinterpret_cast %a to offset: [0], sizes: [2, %n], strides: [%n, 1] : memref<64xf32> to memref<2x?xf32>
  memref.copy %v, %o : memref<2x?xf32> to memref<2x?xf32>
  return
}

// A returned clone counts as the buffer that it clones.
func.func @returned(%a: memref<4xf32>) -> memref<4xf32> {
  return %a : memref<4xf32>
}
func.func @returned_clone(%a: memref<4xf32>) -> memref<4xf32> attributes {same = @returned} {
  %r = bufferization.clone %a : memref<4xf32> to memref<4xf32>
  return %r : memref<4xf32>
}
func.func @returned_copy(%a: memref<4xf32>) -> memref<4xf32> attributes {wrong = @returned} {
  %r = memref.alloc() : memref<4xf32>
  memref.copy %a, %r : memref<4xf32> to memref<4xf32>
  return %r : memref<4xf32>
}
func.func @returned_unwrapped(%a: memref<4xf32>) -> memref<4xf32> attributes {same = @returned_clone} {
  return %a : memref<4xf32>
}
func.func @returned_lowered(%a: memref<4xf32>) -> memref<4xf32> attributes {same = @returned_clone} {
  %r = memref.alloc() : memref<4xf32>
  memref.copy %a, %r : memref<4xf32> to memref<4xf32>
  return %r : memref<4xf32>
}
func.func @returned_raised(%a: memref<4xf32>) -> memref<4xf32> attributes {wrong = @returned_copy} {
  %r = bufferization.clone %a : memref<4xf32> to memref<4xf32>
  return %r : memref<4xf32>
}
