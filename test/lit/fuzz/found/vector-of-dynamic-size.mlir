// RUN: %exits 1 nform apply %s 2>&1 | FileCheck %s
// RUN: %exits 1 nform fuzz --contract transform.structured.vectorize_children_and_apply_patterns --replay %s 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=FUZZ
// Upstream's step makes a vector of a dynamic size, which MLIR's verifier lets through.
// CHECK: 'vector.transfer_read' op gives a type with an impossible size
// FUZZ: error: invalid-ir
// END.
// inputs: {"entry":"test","may_alias":false,"seed":25206899547313,"sizes":[[[2],[4,4],null,1],[[2],[4,4],null,2],[[2],[4,4],null,3],[[2],[4,4],null,0]],"version":1}
module {
  func.func @test(%arg0: tensor<?xi32>, %arg1: tensor<3x?xi32>, %arg2: i32, %arg3: index) -> tensor<3x?xi32> {
    %0 = linalg.fill ins(%arg2 : i32) outs(%arg1 : tensor<3x?xi32>) -> tensor<3x?xi32>
    %inserted_slice = tensor.insert_slice %arg0 into %0[1, 0] [%arg3, 1] [1, 1] : tensor<?xi32> into tensor<3x?xi32>
    return %inserted_slice : tensor<3x?xi32>
  }
  module attributes {transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op) {
      %0 = transform.structured.match ops{["func.func"]} attributes {sym_name = "test"} in %arg0 : (!transform.any_op) -> !transform.any_op
      %1 = transform.structured.vectorize_children_and_apply_patterns %0 {fold_type_extensions_into_contract, vectorize_nd_extract, vectorize_padding} : (!transform.any_op) -> !transform.any_op
      transform.yield 
    }
  }
}
