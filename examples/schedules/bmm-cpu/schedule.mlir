// Batch matmul for one core, in 4x16 register tiles.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %bmm = transform.structured.match ops{["linalg.batch_matmul"]} in %root
            : (!transform.any_op) -> !transform.any_op
    %tile, %b, %i, %j = transform.structured.fuse %bmm tile_sizes [1, 4, 16]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    %zero = transform.get_producer_of_operand %tile[2]
            : (!transform.any_op) -> !transform.any_op
    %micro, %k = transform.structured.tile_using_for %tile tile_sizes [0, 0, 0, 1]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.structured.vectorize %micro {create_named_contraction} : !transform.any_op
    transform.structured.vectorize %zero : !transform.any_op
    transform.nform.lower %root
    transform.yield
  }
}
