// RUN: %exits 1 nform apply %s 2>&1 | FileCheck %s
// RUN: sed 's/addi %out, %x/addi %out, %in/' %s | nform apply - --verify
// The vectorized tile would add %x once, and not once for each of its columns.
// CHECK: an update that no input feeds cannot be masked
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0)>
func.func @test(%a: tensor<6x8xi8>, %x: i8, %o: tensor<6xi8>) -> tensor<6xi8> {
  %0 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction"]} ins(%a : tensor<6x8xi8>) outs(%o : tensor<6xi8>) {
  ^bb0(%in: i8, %out: i8):
    %4 = arith.addi %out, %x : i8
    linalg.yield %4 : i8
  } -> tensor<6xi8>
  return %0 : tensor<6xi8>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.nform.tile %op sizes [4, 4] policy "mask"
    transform.yield
  }
}
