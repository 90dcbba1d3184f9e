// RUN: nform fuzz --contract transform.nform.reschedule --oracle interpreter --replay %s
// END.
// inputs: {"entry":"test","may_alias":false,"seed":45720945920959,"sizes":[[6,null,null,null,null,null,null,null],[3,null,null,null,null,null,null,null],[4,null,null,null,null,null,null,null],[-3,null,null,null,null,null,null,null]],"version":1}
#map = affine_map<()[s0] -> (s0, 4)>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0) -> (d0 ceildiv 4, 1)>
#map3 = affine_map<()[s0] -> (s0, 6)>
#set = affine_set<()[s0] : (s0 - 5 >= 0)>
module {
  func.func @test(%arg0: index, %arg1: i32, %arg2: i32, %arg3: memref<12x4xi32>, %arg4: i32, %arg5: i32, %arg6: i32, %arg7: i32) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    affine.for %arg8 = 0 to min #map()[%arg0] {
      affine.for %arg9 = #map1(%arg8) to 1 {
        affine.for %arg10 = 0 to min #map()[%arg0] {
          %0 = affine.if #set()[%arg0] -> i32 {
            affine.yield %arg1 : i32
          } else {
            %c-1_i32 = arith.constant -1 : i32
            %2 = arith.muli %arg2, %c-1_i32 : i32
            affine.yield %2 : i32
          }
          %1 = math.absi %0 : i32
          affine.store %1, %arg3[%arg9, %arg10] : memref<12x4xi32>
        }
      }
    }
    affine.for %arg8 = 0 to min #map()[%arg0] {
      affine.for %arg9 = 0 to min #map()[%arg0] {
        affine.for %arg10 = 0 to min #map()[%arg0] {
          affine.for %arg11 = 0 to min #map()[%arg0] {
            %c2_i32 = arith.constant 2 : i32
            %0 = arith.muli %arg4, %c2_i32 : i32
            affine.store %0, %arg3[%arg10, %arg11] : memref<12x4xi32>
          }
        }
      }
    }
    affine.for %arg8 = 0 to min #map()[%arg0] {
      affine.for %arg9 = 0 to min #map()[%arg0] {
        affine.for %arg10 = 0 to min #map()[%arg0] {
          affine.for %arg11 = 0 to min #map()[%arg0] {
            %0 = affine.min #map2(%arg8)
            memref.store %arg5, %arg3[%arg10, %0] : memref<12x4xi32>
            affine.store %arg6, %arg3[2, %arg8] : memref<12x4xi32>
          }
        }
      }
    }
    affine.for %arg8 = 0 to 2 step 3 {
      %0 = affine.min #map3()[%arg0]
      scf.parallel (%arg9) = (%c0) to (%0) step (%c1) {
        %1 = affine.min #map3()[%arg0]
        scf.forall (%arg10) in (%1) {
          %alloca = memref.alloca() : memref<5xi32>
          affine.for %arg11 = 0 to 5 {
            affine.store %arg7, %alloca[%arg11] : memref<5xi32>
          }
          affine.for %arg11 = 0 to 2 step 3 {
            affine.store %arg1, %alloca[%arg11] : memref<5xi32>
          }
        }
        scf.reduce 
      }
    }
    return
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["func.func"]} attributes {sym_name = "test"} in %arg0 : (!transform.any_op) -> !transform.any_op
      transform.nform.reschedule %0 tile 3 jam 2 threads 1
      transform.yield 
    }
  }
}
