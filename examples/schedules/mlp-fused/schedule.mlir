// Two dense layers, fused over blocks of eight rows.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %generics = transform.structured.match ops{["linalg.generic"]} in %root
            : (!transform.any_op) -> !transform.any_op
    %act, %out = transform.split_handle %generics
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %rows, %loop = transform.structured.fuse %out tile_sizes [8, 0]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %layers = transform.structured.match ops{["linalg.generic"]} in %loop
            : (!transform.any_op) -> !transform.any_op
    transform.foreach %layers : !transform.any_op {
    ^bb0(%layer: !transform.any_op):
      %mm = transform.get_producer_of_operand %layer[0]
              : (!transform.any_op) -> !transform.any_op
      %fill = transform.get_producer_of_operand %mm[2]
              : (!transform.any_op) -> !transform.any_op
      %tile, %cols = transform.structured.tile_using_for %layer tile_sizes [0, 32]
              : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
      %mm1, %cols1 = transform.structured.fuse_into_containing_op %mm into %cols
              : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
      %zero, %cols2 = transform.structured.fuse_into_containing_op %fill into %cols1
              : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
      %micro, %k = transform.structured.tile_using_for %mm1 tile_sizes [0, 0, 1]
              : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    }
    %ops = transform.structured.match interface{LinalgOp} in %root
            : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %ops {create_named_contraction} : !transform.any_op
    transform.nform.lower %root
    transform.yield
  }
}
