// floats.mlir explains the attributes.

!v = memref<?xi32>
func.func @two_stores(%a: !v, %b: !v, %x: i32, %y: i32) {
  affine.store %x, %a[1] : !v
  affine.store %y, %b[0] : !v
  return
}
func.func @stores_swapped(%a: !v, %b: !v, %x: i32, %y: i32) attributes {after = @two_stores} {
  affine.store %y, %b[0] : !v
  affine.store %x, %a[1] : !v
  return
}
func.func @stores_overlap(%a: !v, %b: !v, %x: i32, %y: i32)
    attributes {after = @two_stores, given = "may-alias", shows = "(at element 1 of arg0)"} {
  call @stores_swapped(%a, %b, %x, %y) : (!v, !v, i32, i32) -> ()
  return
}
func.func @noalias(%a: !v {llvm.noalias}, %b: !v, %x: i32, %y: i32)
    attributes {after = @two_stores} {
  call @two_stores(%a, %b, %x, %y) : (!v, !v, i32, i32) -> ()
  return
}
func.func @stores_apart(%a: !v, %b: !v, %x: i32, %y: i32) attributes {after = @noalias, given = "may-alias"} {
  call @stores_swapped(%a, %b, %x, %y) : (!v, !v, i32, i32) -> ()
  return
}
func.func @frees_argument(%a: !v, %b: !v, %x: i32, %y: i32) attributes {after = @two_stores, shows = "freed in AFTER"} {
  call @two_stores(%a, %b, %x, %y) : (!v, !v, i32, i32) -> ()
  memref.dealloc %a : !v
  return
}

func.func @same(%a: !v) -> !v {
  return %a : !v
}
func.func @copied(%a: !v) -> !v attributes {after = @same, shows = "part of arg0 in BEFORE, but a buffer of its own"} {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !v
  %copy = memref.alloc(%n) : !v
  memref.copy %a, %copy : !v to !v
  return %copy : !v
}

!strided = memref<?xi32, strided<[?], offset: ?>>
func.func @second(%a: !strided) -> i32 {
  %x = affine.load %a[1] : !strided
  return %x : i32
}
func.func @stride_ignored(%a: !strided) -> i32 attributes {after = @second, shows = "(strides ["} {
  %flat = memref.reinterpret_cast %a to offset: [0], sizes: [2], strides: [1] : !strided to memref<2xi32>
  %x = affine.load %flat[1] : memref<2xi32>
  return %x : i32
}

func.func @squares(%t: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.muli %t, %t : tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @in_place(%m: !v) -> !v attributes {after = @squares} {
  linalg.mul ins(%m, %m : !v, !v) outs(%m : !v)
  return %m : !v
}
func.func @result_dropped(%m: !v) attributes {after = @squares} {
  linalg.mul ins(%m, %m : !v, !v) outs(%m : !v)
  return
}
func.func @result_lost(%m: !v) attributes {after = @squares, shows = "in no result or argument"} {
  return
}

memref.global @counter : memref<i32> = dense<0>
memref.global "private" @never_written : memref<i32> = dense<4>
func.func @count() -> i32 {
  %counter = memref.get_global @counter : memref<i32>
  %step = memref.get_global @never_written : memref<i32>
  %old = memref.load %counter[] : memref<i32>
  %by = memref.load %step[] : memref<i32>
  %new = arith.addi %old, %by : i32
  memref.store %new, %counter[] : memref<i32>
  return %by : i32
}
func.func @step_folded() -> i32 attributes {after = @count} {
  %counter = memref.get_global @counter : memref<i32>
  %old = memref.load %counter[] : memref<i32>
  %by = arith.constant 4 : i32
  %new = arith.addi %old, %by : i32
  memref.store %new, %counter[] : memref<i32>
  return %by : i32
}
func.func @counter_folded() -> i32 attributes {after = @count, shows = "@counter is 5 in BEFORE, but 4"} {
  %counter = memref.get_global @counter : memref<i32>
  %by = arith.constant 4 : i32
  memref.store %by, %counter[] : memref<i32>
  return %by : i32
}

func.func private @report(!v)
func.func @store_and_report(%a: !v, %x: i32) -> i32 {
  affine.store %x, %a[0] : !v
  call @report(%a) : (!v) -> ()
  %y = affine.load %a[0] : !v
  return %y : i32
}
func.func @report_first(%a: !v, %x: i32) -> i32
    attributes {after = @store_and_report, shows = "argument 0 of external call 0"} {
  call @report(%a) : (!v) -> ()
  affine.store %x, %a[0] : !v
  return %x : i32
}
func.func @report_dropped(%a: !v, %x: i32) -> i32
    attributes {after = @store_and_report, shows = "to @report in BEFORE, but not made"} {
  affine.store %x, %a[0] : !v
  return %x : i32
}
func.func @forwarded_past_report(%a: !v, %x: i32) -> i32
    attributes {after = @store_and_report, shows = "external functions that write"} {
  affine.store %x, %a[0] : !v
  call @report(%a) : (!v) -> ()
  return %x : i32
}

func.func @uninitialized() -> i32 attributes {after = @zero, shows = "poison or uninitialized in AFTER"} {
  %m = memref.alloca() : memref<i32>
  %x = memref.load %m[] : memref<i32>
  return %x : i32
}
func.func @zero() -> i32 attributes {after = @uninitialized} {
  %x = arith.constant 0 : i32
  return %x : i32
}
