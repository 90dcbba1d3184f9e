memref.global "private" constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>
memref.global "private" constant @shape : memref<2xindex> = dense<[3, 2]>

func.func @views() -> (memref<2xi32, strided<[2], offset: 3>>, memref<3x2xi32, strided<[1, 3]>>,
                       memref<3x2xi32>, memref<3x2xi32>, memref<2x2xi32, strided<[1, 1], offset: 1>>)
    attributes {expect = "2[4 6], 3x2[1 4 2 5 3 6], 3x2[1 2 3 4 5 6], 3x2[1 2 3 4 5 6], 2x2[2 3 3 4]"} {
  %t = memref.get_global @table : memref<2x3xi32>
  %row = memref.subview %t[1, 0] [1, 2] [1, 2] : memref<2x3xi32> to memref<2xi32, strided<[2], offset: 3>>
  %turned = memref.transpose %t (i, j) -> (j, i) : memref<2x3xi32> to memref<3x2xi32, strided<[1, 3]>>
  %flat = memref.collapse_shape %t [[0, 1]] : memref<2x3xi32> into memref<6xi32>
  %pairs = memref.expand_shape %flat [[0, 1]] output_shape [3, 2] : memref<6xi32> into memref<3x2xi32>
  %shape = memref.get_global @shape : memref<2xindex>
  %reshaped = memref.reshape %t(%shape) : (memref<2x3xi32>, memref<2xindex>) -> memref<3x2xi32>
  %window = memref.reinterpret_cast %row to offset: [1], sizes: [2, 2], strides: [1, 1]
      : memref<2xi32, strided<[2], offset: 3>> to memref<2x2xi32, strided<[1, 1], offset: 1>>
  return %row, %turned, %pairs, %reshaped, %window : memref<2xi32, strided<[2], offset: 3>>,
      memref<3x2xi32, strided<[1, 3]>>, memref<3x2xi32>, memref<3x2xi32>, memref<2x2xi32, strided<[1, 1], offset: 1>>
}
func.func @metadata() -> (index, index, index, index, index, i1) attributes {expect = "3, 2, 2, 3, 2, true"} {
  %c1 = arith.constant 1 : index
  %t = memref.get_global @table : memref<2x3xi32>
  %row = memref.subview %t[1, 0] [1, 2] [1, 2] : memref<2x3xi32> to memref<2xi32, strided<[2], offset: 3>>
  %base, %offset, %size, %stride = memref.extract_strided_metadata %row
      : memref<2xi32, strided<[2], offset: 3>> -> memref<i32>, index, index, index
  %aligned = memref.assume_alignment %t, 4 : memref<2x3xi32>
  %far = memref.memory_space_cast %aligned : memref<2x3xi32> to memref<2x3xi32, 1>
  memref.prefetch %t[%c1, %c1], read, locality<3>, data : memref<2x3xi32>
  %dim = memref.dim %far, %c1 : memref<2x3xi32, 1>
  %rank = memref.rank %t : memref<2x3xi32>
  %p = memref.extract_aligned_pointer_as_index %t : memref<2x3xi32> -> index
  %q = memref.extract_aligned_pointer_as_index %base : memref<i32> -> index
  %same = arith.cmpi eq, %p, %q : index
  return %offset, %size, %stride, %dim, %rank, %same : index, index, index, index, index, i1
}
func.func @past_the_row() attributes {expect = "undefined: [0, 3] is out of the bounds 2x3"} {
  %t = memref.get_global @table : memref<2x3xi32>
  %x = affine.load %t[0, 3] : memref<2x3xi32>
  return
}
func.func @unused_slice() attributes {expect = "undefined: slice"} {
  %c2 = arith.constant 2 : index
  %t = memref.get_global @table : memref<2x3xi32>
  %s = memref.subview %t[0, %c2] [2, 2] [1, 1] : memref<2x3xi32> to memref<2x2xi32, strided<[3, 1], offset: ?>>
  return
}
func.func @wrong_cast() attributes {expect = "undefined: shapes disagree"} {
  %c2 = arith.constant 2 : index
  %m = memref.alloc(%c2) : memref<?xi32>
  %cast = memref.cast %m : memref<?xi32> to memref<3xi32>
  return
}
func.func @constant_is_written() attributes {expect = "undefined: constant"} {
  %t = memref.get_global @table : memref<2x3xi32>
  %x = affine.load %t[0, 0] : memref<2x3xi32>
  affine.store %x, %t[0, 0] : memref<2x3xi32>
  return
}
func.func @not_distinct() attributes {expect = "undefined: overlap"} {
  %m = memref.alloc() : memref<2xi32>
  %a, %b = memref.distinct_objects %m, %m : memref<2xi32>, memref<2xi32>
  return
}
func.func @huge() attributes {expect = "limit: memory"} {
  %m = memref.alloc() : memref<1000000000x1000000000xi32>
  return
}

func.func @grown() -> memref<3xi32> attributes {expect = "3[3 4 ?]"} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %m = memref.alloc() : memref<2xi32>
  linalg.fill ins(%one : i32) outs(%m : memref<2xi32>)
  scf.forall (%i) in (2) {
    %old = memref.atomic_rmw addi %one, %m[%c0] : (i32, memref<2xi32>) -> i32
    %older = memref.generic_atomic_rmw %m[%c1] : memref<2xi32> {
    ^bb0(%x: i32):
      %twice = arith.addi %x, %x : i32
      memref.atomic_yield %twice : i32
    }
  }
  %grown = memref.realloc %m : memref<2xi32> to memref<3xi32>
  return %grown : memref<3xi32>
}
func.func @freed_twice() attributes {expect = "undefined: freed twice"} {
  %m = memref.alloc() : memref<2xi32>
  %grown = memref.realloc %m : memref<2xi32> to memref<3xi32>
  memref.dealloc %m : memref<2xi32>
  return
}
func.func @out_of_scope() attributes {expect = "undefined: lifetime"} {
  %m = memref.alloca_scope -> memref<i32> {
    %local = memref.alloca() : memref<i32>
    memref.alloca_scope.return %local : memref<i32>
  }
  %x = memref.load %m[] : memref<i32>
  return
}
func.func private @byte_views(%shift: index) -> memref<3xi32> {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %bytes = memref.alloc() : memref<12xi8>
  %all = memref.view %bytes[%c0][] : memref<12xi8> to memref<3xi32>
  %part = memref.view %bytes[%shift][] : memref<12xi8> to memref<2xi32>
  linalg.fill ins(%one : i32) outs(%part : memref<2xi32>)
  return %all : memref<3xi32>
}
func.func @view_fits() -> memref<3xi32> attributes {expect = "3[? 1 1]"} {
  %c4 = arith.constant 4 : index
  %r = call @byte_views(%c4) : (index) -> memref<3xi32>
  return %r : memref<3xi32>
}
func.func @view_overruns() -> memref<3xi32> attributes {expect = "undefined: out of the bounds"} {
  %c8 = arith.constant 8 : index
  %r = call @byte_views(%c8) : (index) -> memref<3xi32>
  return %r : memref<3xi32>
}

func.func @bufferization() -> (tensor<2xi32>, memref<2xi32>, i1) attributes {expect = "2[1 2], 2[1 2], true"} {
  %true = arith.constant true
  %t = arith.constant dense<[1, 2]> : tensor<2xi32>
  %m = bufferization.to_buffer %t read_only : tensor<2xi32> to memref<2xi32>
  %clone = bufferization.clone %m : memref<2xi32> to memref<2xi32>
  %kept = memref.alloc() : memref<2xi32>
  memref.copy %clone, %kept : memref<2xi32> to memref<2xi32>
  %back = bufferization.to_tensor %clone restrict : memref<2xi32> to tensor<2xi32>
  %fresh = bufferization.alloc_tensor() : tensor<2xi32>
  %moved = bufferization.materialize_in_destination %back in %fresh : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %owned = bufferization.dealloc (%clone, %clone, %kept : memref<2xi32>, memref<2xi32>, memref<2xi32>)
      if (%true, %true, %true) retain (%kept : memref<2xi32>)
  bufferization.dealloc_tensor %fresh : tensor<2xi32>
  return %moved, %kept, %owned : tensor<2xi32>, memref<2xi32>, i1
}

func.func @clone_written() attributes {expect = "unsupported: may be one buffer"} {
  %m = memref.alloc() : memref<2xi32>
  %clone = bufferization.clone %m : memref<2xi32> to memref<2xi32>
  %zero = arith.constant 0 : i32
  affine.store %zero, %clone[0] : memref<2xi32>
  return
}

func.func @float_update_of_integer() attributes {expect = "unsupported: 'minnumf'"} {
  %m = memref.alloc() : memref<i32>
  %zero = arith.constant 0 : i32
  %old = memref.atomic_rmw minnumf %zero, %m[] : (i32, memref<i32>) -> i32
  return
}
