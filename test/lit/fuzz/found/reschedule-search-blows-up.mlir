// isl's search for a schedule of this nest does not end in minutes, and is given up.
// RUN: nform fuzz --contract transform.nform.reschedule --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":270502598868268,"sizes":[[4,null,null],[8,null,null],[4,null,null],[-3,null,null]],"version":1}
#map = affine_map<(d0)[s0] -> (d0 + 1, s0)>
#map1 = affine_map<()[s0] -> (4, s0)>
module {
  func.func @test(%arg0: index, %arg1: memref<10x6x10xi8>, %arg2: memref<12x5xi8>) {
    affine.for %arg3 = 0 to 5 {
      affine.for %arg4 = 0 to min #map(%arg3)[%arg0] step 3 {
        affine.for %arg5 = 0 to 5 {
          %0 = affine.load %arg1[%arg3, %arg4, %arg5] : memref<10x6x10xi8>
          %1 = arith.maxsi %0, %0 : i8
          affine.store %1, %arg1[%arg3, %arg4, %arg5] : memref<10x6x10xi8>
          affine.for %arg6 = 0 to 5 {
            %11 = affine.load %arg1[%arg4, %arg5, %arg6] : memref<10x6x10xi8>
            %c8_i8 = arith.constant 8 : i8
            %12 = arith.andi %11, %c8_i8 : i8
            affine.store %12, %arg1[%arg4, %arg5, %arg6] : memref<10x6x10xi8>
          }
          affine.for %arg6 = 0 to min #map1()[%arg0] step 3 {
            %11 = affine.load %arg1[%arg4, %arg6, %arg6 + 2] : memref<10x6x10xi8>
            %12 = affine.load %arg1[%arg4, %arg4, %arg6] : memref<10x6x10xi8>
            %13 = arith.addi %11, %12 : i8
            affine.store %13, %arg1[%arg4, %arg6, %arg6 + 2] : memref<10x6x10xi8>
          }
          %2 = affine.load %arg1[%arg3 + 1, %arg4, %arg5] : memref<10x6x10xi8>
          %3 = affine.load %arg1[%arg3, %arg4 + 1, %arg3] : memref<10x6x10xi8>
          %4 = arith.addi %2, %3 : i8
          affine.store %4, %arg1[%arg3 + 1, %arg4, %arg5] : memref<10x6x10xi8>
          %5 = affine.load %arg1[%arg3, 1, %arg5] : memref<10x6x10xi8>
          %6 = affine.load %arg1[%arg3, %arg4, %arg3] : memref<10x6x10xi8>
          %7 = arith.andi %5, %6 : i8
          affine.store %7, %arg1[%arg3, 1, %arg5] : memref<10x6x10xi8>
          affine.for %arg6 = 0 to min #map1()[%arg0] step 3 {
            %11 = affine.load %arg1[%arg4, %arg5, %arg6] : memref<10x6x10xi8>
            %12 = affine.load %arg1[%arg4 + 2, %arg5, %arg6] : memref<10x6x10xi8>
            %13 = arith.addi %11, %12 : i8
            affine.store %13, %arg1[%arg4, %arg5, %arg6] : memref<10x6x10xi8>
          }
          %8 = affine.load %arg2[%arg4 + 2, %arg5] : memref<12x5xi8>
          %9 = affine.load %arg2[%arg4 + 2, %arg5] : memref<12x5xi8>
          %10 = arith.muli %8, %9 overflow<nuw> : i8
          affine.store %10, %arg2[%arg4 + 2, %arg5] : memref<12x5xi8>
        }
      }
    }
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["func.func"]} attributes {sym_name = "test"} in %arg0 : (!transform.any_op) -> !transform.any_op
      transform.nform.reschedule %0 tile 3 jam 2 threads 2
      transform.yield 
    }
  }
}
