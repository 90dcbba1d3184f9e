// floats.mlir explains the attributes.

!v = memref<?xi32>
func.func @clear(%a: !v, %n: index) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to %n {
    affine.store %zero, %a[%i] : !v
  }
  return
}
func.func @whole_tiles_only(%a: !v, %n: index)
    attributes {after = @clear, shows = "with arg1 = 1\n", unless = "arg1 mod 48 == 0"} {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to affine_map<()[n] -> (n floordiv 48 * 48)>()[%n] {
    affine.store %zero, %a[%i] : !v
  }
  return
}
func.func @one_tile_only(%a: !v, %n: index)
    attributes {after = @clear, given = "arg1 mod 48 == 0", shows = "with arg1 = 96\n"} {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to min affine_map<()[n] -> (n, 48)>()[%n] {
    affine.store %zero, %a[%i] : !v
  }
  return
}
// The bounds differ only where n - 1 wraps, which a proof assumes it does not.
func.func @shifted(%a: !v, %n: index) attributes {after = @clear} {
  %zero = arith.constant 0 : i32
  %c1 = arith.constant 1 : index
  %last = arith.subi %n, %c1 : index
  %minus = arith.constant -1 : index
  scf.for %k = %minus to %last step %c1 {
    %i = arith.addi %k, %c1 : index
    memref.store %zero, %a[%i] : !v
  }
  return
}

// The input must be as long as the output and the filter together.
!t = tensor<?xi32>
func.func @convolve(%in: !t, %filter: !t, %out: !t) -> !t {
  %r = linalg.conv_1d ins(%in, %filter : !t, !t) outs(%out : !t) -> !t
  return %r : !t
}
func.func @long_filter_cut(%in: !t, %filter: !t, %out: !t) -> !t
    attributes {after = @convolve, shows = "with arg1 of shape 21"} {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %filter, %c0 : !t
  %kept = affine.min affine_map<()[n] -> (n, 20)>()[%n]
  %cut = tensor.extract_slice %filter[0] [%kept] [1] : !t to !t
  %r = linalg.conv_1d ins(%in, %cut : !t, !t) outs(%out : !t) -> !t
  return %r : !t
}

// No constant of either function is near the value that tells them apart.
func.func @keep(%a: memref<2xi32>) -> i32 {
  %x = affine.load %a[1] : memref<2xi32>
  return %x : i32
}
func.func private @is_rare(%x: i32) -> i1 {
  %factor = arith.constant 7919 : i32
  %goal = arith.constant 97759423 : i32
  %product = arith.muli %x, %factor : i32
  %scrambled = arith.xori %product, %factor : i32
  %rare = arith.cmpi eq, %scrambled, %goal : i32
  return %rare : i1
}
func.func @rare_select(%a: memref<2xi32>) -> i32 attributes {after = @keep, shows = "but 0 in AFTER"} {
  %x = affine.load %a[1] : memref<2xi32>
  %rare = call @is_rare(%x) : (i32) -> i1
  %zero = arith.constant 0 : i32
  %r = arith.select %rare, %zero, %x : i32
  return %r : i32
}
func.func @rare_branch(%a: memref<2xi32>) -> i32 attributes {after = @keep, shows = "out of the bounds"} {
  %x = affine.load %a[1] : memref<2xi32>
  %rare = call @is_rare(%x) : (i32) -> i1
  scf.if %rare {
    affine.store %x, %a[2] : memref<2xi32>
  }
  return %x : i32
}

func.func @scatter(%a: !v, %at: memref<?xindex>, %out: !v) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %at, %c0 : memref<?xindex>
  affine.for %i = 0 to %n {
    %j = affine.load %at[%i] : memref<?xindex>
    %x = affine.load %a[%i] : !v
    memref.store %x, %out[%j] : !v
  }
  return
}
func.func @parallel_scatter(%a: !v, %at: memref<?xindex>, %out: !v) attributes {after = @scatter, shows = "a race"} {
  %c0 = arith.constant 0 : index
  %n = memref.dim %at, %c0 : memref<?xindex>
  affine.parallel (%i) = (0) to (symbol(%n)) {
    %j = affine.load %at[%i] : memref<?xindex>
    %x = affine.load %a[%i] : !v
    memref.store %x, %out[%j] : !v
  }
  return
}
