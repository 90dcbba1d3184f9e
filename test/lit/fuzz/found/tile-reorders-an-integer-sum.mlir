// RUN: nform apply %s --verify --timeout 60 > %t.mlir
// RUN: nform fuzz --contract transform.nform.tile --oracle interpreter --replay %s
// A difference is not the same in another order, and so still needs a proof.
// RUN: sed 's/index.add/index.sub/' %s | %exits 1 nform apply - 2>&1 | FileCheck %s
// CHECK: the new order is not proved to give the same result
// END.
func.func @test(%a: memref<8x6x8x2xi8>, %b: memref<6x2xindex>, %out: memref<6x8xindex>) {
  linalg.generic {
    indexing_maps = [affine_map<(i, j, k, l) -> (i, j, k, l)>, affine_map<(i, j, k, l) -> (j, l)>, affine_map<(i, j, k, l) -> (j, k)>],
    iterator_types = ["reduction", "parallel", "parallel", "reduction"]
  } ins(%a, %b : memref<8x6x8x2xi8>, memref<6x2xindex>) outs(%out : memref<6x8xindex>) {
  ^bb0(%x: i8, %y: index, %sum: index):
    %wide = arith.index_castui %x : i8 to index
    %both = index.or %wide, %y
    %less = index.sub %wide, %both
    %least = arith.constant -2 : index
    %term = index.maxs %less, %least
    %next = index.add %term, %sum
    linalg.yield %next : index
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.nform.tile %op sizes [2, 0, 3, 1]
    transform.yield
  }
}
