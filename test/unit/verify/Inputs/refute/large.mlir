// floats.mlir explains the attributes. These are too long to run in full.

!m = memref<2048x2048xf32>
func.func @matmul(%a: !m, %b: !m, %c: !m) {
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  return
}
func.func @one_term_lost(%a: !m, %b: !m, %c: !m)
    attributes {after = @matmul, given = "reassociate", shows = "arg2[2047, 2047] is"} {
  affine.for %k = 0 to 2048 {
    affine.for %i = 0 to 2048 {
      affine.for %j = 0 to min affine_map<(i, k) -> (2048, 6141 - i - k)>(%i, %k) {
        %x = affine.load %a[%i, %k] : !m
        %y = affine.load %b[%k, %j] : !m
        %old = affine.load %c[%i, %j] : !m
        %new = math.fma %x, %y, %old : f32
        affine.store %new, %c[%i, %j] : !m
      }
    }
  }
  return
}
func.func @backwards(%a: !m, %b: !m, %c: !m)
    attributes {after = @matmul, shows = "only what this element depends on", unless = "reassociate"} {
  affine.for %k = 0 to 2048 {
    affine.parallel (%i, %j) = (0, 0) to (2048, 2048) {
      %x = affine.load %a[%i, 2047 - %k] : !m
      %y = affine.load %b[2047 - %k, %j] : !m
      %old = affine.load %c[%i, %j] : !m
      %product = arith.mulf %x, %y : f32
      %new = arith.addf %old, %product : f32
      affine.store %new, %c[%i, %j] : !m
    }
  }
  return
}
func.func @last_tile_overruns(%a: !m, %b: !m, %c: !m) attributes {after = @matmul, shows = "undefined in AFTER"} {
  affine.for %i = 0 to 2048 step 48 {
    %rows = memref.subview %a[%i, 0] [48, 2048] [1, 1] : !m to memref<48x2048xf32, strided<[2048, 1], offset: ?>>
    %out = memref.subview %c[%i, 0] [48, 2048] [1, 1] : !m to memref<48x2048xf32, strided<[2048, 1], offset: ?>>
    linalg.matmul ins(%rows, %b : memref<48x2048xf32, strided<[2048, 1], offset: ?>>, !m)
                  outs(%out : memref<48x2048xf32, strided<[2048, 1], offset: ?>>)
  }
  return
}
func.func @parallel_terms(%a: !m, %b: !m, %c: !m) attributes {after = @matmul, shows = "a race"} {
  affine.parallel (%k) = (0) to (2048) step (1024) {
    %columns = memref.subview %a[0, %k] [2048, 1024] [1, 1] : !m to memref<2048x1024xf32, strided<[2048, 1], offset: ?>>
    %rows = memref.subview %b[%k, 0] [1024, 2048] [1, 1] : !m to memref<1024x2048xf32, strided<[2048, 1], offset: ?>>
    linalg.matmul ins(%columns, %rows : memref<2048x1024xf32, strided<[2048, 1], offset: ?>>,
                                        memref<1024x2048xf32, strided<[2048, 1], offset: ?>>) outs(%c : !m)
  }
  return
}

// Nothing refutes a function whose BEFORE is undefined at its one size.
func.func @does_nothing(%a: !m, %b: !m, %c: !m) attributes {after = @last_tile_overruns} {
  return
}

!t = tensor<5000x5000xi32>
func.func @transpose(%t: !t) -> !t {
  %empty = tensor.empty() : !t
  %r = linalg.transpose ins(%t : !t) outs(%empty : !t) permutation = [1, 0]
  return %r : !t
}
func.func @remainder_lost(%t: !t) -> !t attributes {after = @transpose, shows = "poison or uninitialized in AFTER"} {
  %empty = tensor.empty() : !t
  %r = scf.forall (%i) = (0) to (4992) step (64) shared_outs(%out = %empty) -> !t {
    %columns = tensor.extract_slice %t[0, %i] [5000, 64] [1, 1] : !t to tensor<5000x64xi32>
    %tile = tensor.empty() : tensor<64x5000xi32>
    %rows = linalg.transpose ins(%columns : tensor<5000x64xi32>) outs(%tile : tensor<64x5000xi32>) permutation = [1, 0]
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %rows into %out[%i, 0] [64, 5000] [1, 1] : tensor<64x5000xi32> into !t
    }
  }
  return %r : !t
}
