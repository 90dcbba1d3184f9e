// RUN: nform fuzz --contract transform.nform.gpu.map_rows --oracle interpreter --replay %s
// RUN: nform apply %s | FileCheck %s --implicit-check-not="fastmath<fast>" --implicit-check-not=ninf
// inputs: {"entry":"test","may_alias":false,"seed":72192385193754,"sizes":[[[4,4],[4]],[[4,4],[4]],[[4,4],[4]],[[4,4],[4]]],"version":1}
// CHECK: arith.minimumf
// END.
#map = affine_map<(d0, d1) -> (d1, d0)>
#map1 = affine_map<(d0, d1) -> (d0)>
module {
  func.func @test(%arg0: memref<?x?xf32, strided<[6, 2], offset: ?>>, %arg1: memref<?xf32, strided<[1], offset: ?>>) {
    linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction"]} ins(%arg0 : memref<?x?xf32, strided<[6, 2], offset: ?>>) outs(%arg1 : memref<?xf32, strided<[1], offset: ?>>) {
    ^bb0(%in: f32, %out: f32):
      %0 = arith.minimumf %out, %in fastmath<fast> : f32
      linalg.yield %0 : f32
    }
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      transform.nform.gpu.map_rows %arg0 threads [32]
      transform.yield 
    }
  }
}
