// RUN: not mlir-opt %s --transform-interpreter 2>&1 | FileCheck %s
// CHECK: cannot lower to pad + expand + transpose

func.func @f(%t: tensor<?xf32>, %out: tensor<?x?xf32>, %tile: index) -> tensor<?x?xf32> {
  %r = linalg.pack %t inner_dims_pos = [0] inner_tiles = [%tile] into %out : tensor<?xf32> -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %op = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.pack">
    %r:3 = transform.structured.lower_pack %op : (!transform.op<"linalg.pack">)
        -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    transform.yield
  }
}
