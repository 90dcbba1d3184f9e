// Subscripts that are loaded.
func.func @histogram(%at: memref<8xindex>, %bins: memref<?xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    %k = affine.load %at[%i] : memref<8xindex>
    %v = memref.load %bins[%k] : memref<?xi32>
    %w = arith.muli %v, %x : i32
    memref.store %w, %bins[%k] : memref<?xi32>
  }
  return
}
func.func @histogram_shifted(%at: memref<8xindex>, %bins: memref<?xi32>, %x: i32) attributes {same = @histogram} {
  affine.for %i = 1 to 9 {
    %k = affine.load %at[%i - 1] : memref<8xindex>
    %v = memref.load %bins[%k] : memref<?xi32>
    %w = arith.muli %v, %x : i32
    memref.store %w, %bins[%k] : memref<?xi32>
  }
  return
}
func.func @histogram_parallel(%at: memref<8xindex>, %bins: memref<?xi32>, %x: i32) attributes {wrong = @histogram} {
  affine.parallel (%i) = (0) to (8) {
    %k = affine.load %at[%i] : memref<8xindex>
    %v = memref.load %bins[%k] : memref<?xi32>
    %w = arith.muli %v, %x : i32
    memref.store %w, %bins[%k] : memref<?xi32>
  }
  return
}
func.func @histogram_reads_on(%at: memref<8xindex>, %bins: memref<?xi32>, %x: i32) attributes {wrong = @histogram} {
  affine.for %i = 0 to 8 {
    %k = affine.load %at[%i] : memref<8xindex>
    %v = memref.load %bins[%k] : memref<?xi32>
    %far = arith.addi %k, %k : index
    %unused = memref.load %bins[%far] : memref<?xi32>
    %w = arith.muli %v, %x : i32
    memref.store %w, %bins[%k] : memref<?xi32>
  }
  return
}

func.func private @show(memref<2xf32>)

// An external call sees the memory that it is given.
func.func @report(%a: memref<2xf32>, %x: f32, %y: f32) {
  affine.store %x, %a[0] : memref<2xf32>
  affine.store %y, %a[1] : memref<2xf32>
  call @show(%a) : (memref<2xf32>) -> ()
  return
}
func.func @report_swapped(%a: memref<2xf32>, %x: f32, %y: f32) attributes {same = @report} {
  affine.store %y, %a[1] : memref<2xf32>
  affine.store %x, %a[0] : memref<2xf32>
  call @show(%a) : (memref<2xf32>) -> ()
  return
}
func.func @report_early(%a: memref<2xf32>, %x: f32, %y: f32) attributes {wrong = @report} {
  affine.store %x, %a[0] : memref<2xf32>
  call @show(%a) : (memref<2xf32>) -> ()
  affine.store %y, %a[1] : memref<2xf32>
  return
}
func.func @report_twice(%a: memref<2xf32>, %x: f32, %y: f32) attributes {wrong = @report} {
  affine.store %x, %a[0] : memref<2xf32>
  affine.store %y, %a[1] : memref<2xf32>
  call @show(%a) : (memref<2xf32>) -> ()
  call @show(%a) : (memref<2xf32>) -> ()
  return
}

// A load passes a store only if the arguments are apart.
func.func @store_then_load(%a: memref<2xf32>, %b: memref<2xf32>, %x: f32) -> f32 {
  affine.store %x, %a[0] : memref<2xf32>
  %v = affine.load %b[0] : memref<2xf32>
  return %v : f32
}
func.func @load_then_store(%a: memref<2xf32>, %b: memref<2xf32>, %x: f32) -> f32 attributes {same = @store_then_load} {
  %v = affine.load %b[0] : memref<2xf32>
  affine.store %x, %a[0] : memref<2xf32>
  return %v : f32
}
func.func @load_then_store_aliased(%a: memref<2xf32>, %b: memref<2xf32>, %x: f32) -> f32 attributes {wrong = @store_then_load, flag = "--may-alias"} {
  %v = affine.load %b[0] : memref<2xf32>
  affine.store %x, %a[0] : memref<2xf32>
  return %v : f32
}

// Lifetimes and initialization.
func.func @copy(%a: memref<4xf32>, %b: memref<4xf32>) {
  memref.copy %a, %b : memref<4xf32> to memref<4xf32>
  return
}
func.func @copy_twice(%a: memref<4xf32>, %b: memref<4xf32>) attributes {same = @copy} {
  %t = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  memref.copy %t, %b : memref<4xf32> to memref<4xf32>
  memref.dealloc %t : memref<4xf32>
  return
}
func.func @copy_after_free(%a: memref<4xf32>, %b: memref<4xf32>) attributes {wrong = @copy} {
  %t = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  memref.dealloc %t : memref<4xf32>
  memref.copy %t, %b : memref<4xf32> to memref<4xf32>
  return
}
func.func @free_twice(%a: memref<4xf32>, %b: memref<4xf32>) attributes {wrong = @copy} {
  %t = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  memref.copy %t, %b : memref<4xf32> to memref<4xf32>
  memref.dealloc %t : memref<4xf32>
  memref.dealloc %t : memref<4xf32>
  return
}
func.func @copy_nothing(%a: memref<4xf32>, %b: memref<4xf32>) attributes {wrong = @copy} {
  %t = memref.alloc() : memref<4xf32>
  memref.copy %t, %b : memref<4xf32> to memref<4xf32>
  memref.dealloc %t : memref<4xf32>
  return
}
func.func @free_argument(%a: memref<4xf32>, %b: memref<4xf32>) attributes {wrong = @copy} {
  memref.copy %a, %b : memref<4xf32> to memref<4xf32>
  memref.dealloc %a : memref<4xf32>
  return
}

// A returned memref aliases what it did.
func.func @pass_on(%a: memref<4xf32>) -> memref<4xf32> {
  return %a : memref<4xf32>
}
func.func @pass_on_a_view(%a: memref<4xf32>) -> memref<4xf32> attributes {same = @pass_on} {
  %v = memref.subview %a[0] [4] [1] : memref<4xf32> to memref<4xf32>
  return %v : memref<4xf32>
}
func.func @pass_on_a_copy(%a: memref<4xf32>) -> memref<4xf32> attributes {wrong = @pass_on} {
  %t = memref.alloc() : memref<4xf32>
  memref.copy %a, %t : memref<4xf32> to memref<4xf32>
  return %t : memref<4xf32>
}

// Addresses in a flattened buffer.
func.func @column(%a: memref<4x6xf32>, %x: f32) {
  affine.for %i = 0 to 4 {
    affine.store %x, %a[%i, 2] : memref<4x6xf32>
  }
  return
}
func.func @column_flat(%a: memref<4x6xf32>, %x: f32) attributes {same = @column} {
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %a : memref<4x6xf32> -> memref<f32>, index, index, index, index, index
  %flat = memref.reinterpret_cast %base to offset: [0], sizes: [24], strides: [1] : memref<f32> to memref<24xf32>
  affine.for %i = 0 to 4 {
    affine.store %x, %flat[%i * 6 + 2] : memref<24xf32>
  }
  return
}
func.func @column_of_another_width(%a: memref<4x6xf32>, %x: f32) attributes {wrong = @column} {
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %a : memref<4x6xf32> -> memref<f32>, index, index, index, index, index
  %flat = memref.reinterpret_cast %base to offset: [0], sizes: [24], strides: [1] : memref<f32> to memref<24xf32>
  affine.for %i = 0 to 4 {
    affine.store %x, %flat[%i * 4 + 2] : memref<24xf32>
  }
  return
}

// A barrier is needed across the end of a trip too.
func.func @mirror(%a: memref<3x8xf32>, %b: memref<3x8xf32>) {
  affine.parallel (%i, %j) = (0, 0) to (3, 8) {
    %v = affine.load %a[%i, 7 - %j] : memref<3x8xf32>
    affine.store %v, %b[%i, %j] : memref<3x8xf32>
  }
  return
}
func.func @mirror_on_gpu(%a: memref<3x8xf32>, %b: memref<3x8xf32>) attributes {same = @mirror} {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1)
      workgroup(%row: memref<8xf32, #gpu.address_space<workgroup>>) {
    %mirror = affine.apply affine_map<()[t] -> (7 - t)>()[%tx]
    affine.for %i = 0 to 3 {
      %v = memref.load %a[%i, %tx] : memref<3x8xf32>
      memref.store %v, %row[%tx] : memref<8xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %w = memref.load %row[%mirror] : memref<8xf32, #gpu.address_space<workgroup>>
      memref.store %w, %b[%i, %tx] : memref<3x8xf32>
      gpu.barrier
    }
    gpu.terminator
  }
  return
}
func.func @mirror_with_one_barrier(%a: memref<3x8xf32>, %b: memref<3x8xf32>) attributes {wrong = @mirror} {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1)
      workgroup(%row: memref<8xf32, #gpu.address_space<workgroup>>) {
    %mirror = affine.apply affine_map<()[t] -> (7 - t)>()[%tx]
    affine.for %i = 0 to 3 {
      %v = memref.load %a[%i, %tx] : memref<3x8xf32>
      memref.store %v, %row[%tx] : memref<8xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %w = memref.load %row[%mirror] : memref<8xf32, #gpu.address_space<workgroup>>
      memref.store %w, %b[%i, %tx] : memref<3x8xf32>
    }
    gpu.terminator
  }
  return
}

// A clone may be its source, so neither may be written afterwards.
func.func @written_twice(%a: memref<2xi32>, %x: i32) -> i32 {
  affine.store %x, %a[0] : memref<2xi32>
  affine.store %x, %a[1] : memref<2xi32>
  return %x : i32
}
func.func @cloned_last(%a: memref<2xi32>, %x: i32) -> i32 attributes {same = @written_twice} {
  affine.store %x, %a[0] : memref<2xi32>
  affine.store %x, %a[1] : memref<2xi32>
  %clone = bufferization.clone %a : memref<2xi32> to memref<2xi32>
  %y = affine.load %clone[0] : memref<2xi32>
  return %y : i32
}
func.func @source_written(%a: memref<2xi32>, %x: i32) -> i32 attributes {wrong = @written_twice} {
  affine.store %x, %a[0] : memref<2xi32>
  %clone = bufferization.clone %a : memref<2xi32> to memref<2xi32>
  affine.store %x, %a[1] : memref<2xi32>
  return %x : i32
}
func.func @source_written_on_next_trip(%a: memref<2xi32>, %x: i32) -> i32 attributes {wrong = @written_twice} {
  affine.for %i = 0 to 2 {
    affine.store %x, %a[%i] : memref<2xi32>
    %clone = bufferization.clone %a : memref<2xi32> to memref<2xi32>
  }
  return %x : i32
}
func.func @clone_written(%a: memref<2xi32>, %x: i32) -> i32 attributes {wrong = @written_twice} {
  affine.store %x, %a[0] : memref<2xi32>
  affine.store %x, %a[1] : memref<2xi32>
  %clone = bufferization.clone %a : memref<2xi32> to memref<2xi32>
  %zero = arith.constant 0 : i32
  affine.store %zero, %clone[0] : memref<2xi32>
  return %x : i32
}

// The base of an empty buffer has no element, but it can be returned, passed on
// and taken apart. Each wrong twin differs only there.
func.func private @inspect(memref<i32>)
func.func @base_returned(%m: memref<?xi32>) -> (index, memref<i32>) {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %m : memref<?xi32> -> memref<i32>, index, index, index
  return %size, %base : index, memref<i32>
}
func.func @base_returned_nonempty(%m: memref<?xi32>) -> (index, memref<i32>) attributes {wrong = @base_returned} {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %m : memref<?xi32> -> memref<i32>, index, index, index
  %one = arith.constant 1 : index
  %least = arith.maxsi %size, %one : index
  return %least, %base : index, memref<i32>
}
func.func @base_passed(%m: memref<?xi32>) -> (index) {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %m : memref<?xi32> -> memref<i32>, index, index, index
  call @inspect(%base) : (memref<i32>) -> ()
  return %size : index
}
func.func @base_passed_nonempty(%m: memref<?xi32>) -> (index) attributes {wrong = @base_passed} {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %m : memref<?xi32> -> memref<i32>, index, index, index
  call @inspect(%base) : (memref<i32>) -> ()
  %one = arith.constant 1 : index
  %least = arith.maxsi %size, %one : index
  return %least : index
}
func.func @base_taken_apart(%m: memref<?xi32>) -> (index) {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %m : memref<?xi32> -> memref<i32>, index, index, index
  %again, %zero = memref.extract_strided_metadata %base : memref<i32> -> memref<i32>, index
  return %size : index
}
func.func @base_taken_apart_nonempty(%m: memref<?xi32>) -> (index) attributes {wrong = @base_taken_apart} {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %m : memref<?xi32> -> memref<i32>, index, index, index
  %again, %zero = memref.extract_strided_metadata %base : memref<i32> -> memref<i32>, index
  %one = arith.constant 1 : index
  %least = arith.maxsi %size, %one : index
  return %least : index
}
