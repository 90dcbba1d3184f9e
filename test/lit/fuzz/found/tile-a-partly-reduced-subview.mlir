// RUN: nform apply %s --verify | FileCheck %s --implicit-check-not=unrealized --implicit-check-not='memref.dim %%subview'
// RUN: sed 's/sizes \[2\]/sizes [2, 1, 2] policy "peel"/' %s | nform apply - --verify > /dev/null
// RUN: nform fuzz --contract transform.nform.tile --replay %s
// Upstream's folder crashes on the size of such a subview, also behind a cast.
// CHECK-COUNT-2: scf.for
// END.
!whole = memref<1x4x3x4xi32, strided<[560, 35, 7, 1], offset: ?>>
!part = memref<1x1x?xi32, strided<[?, 35, 1], offset: ?>>
!any = memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>
#sum = {
  indexing_maps = [affine_map<(i, j, k) -> (k, i, j)>, affine_map<(i, j, k) -> (j, i)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

func.func @test(%step: index, %n: index, %a: !whole, %out: memref<?x1xi32>) {
  %subview = memref.subview %a[0, 0, 0, 0] [1, 1, 1, %n] [%step, 1, 1, 1] : !whole to !part
  linalg.generic #sum ins(%subview : !part) outs(%out : memref<?x1xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  }
  %cast = memref.cast %subview : !part to !any
  linalg.generic #sum ins(%cast : !any) outs(%out : memref<?x1xi32>) {
  ^bb0(%x: i32, %old: i32):
    %new = arith.addi %old, %x : i32
    linalg.yield %new : i32
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.nform.tile %op sizes [2]
    transform.yield
  }
}
