// Softmax one row at a time, with 16-lane partial reductions.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %generics = transform.structured.match ops{["linalg.generic"]} in %root
            : (!transform.any_op) -> !transform.any_op
    %max, %exp, %sum, %div = transform.split_handle %generics
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    %fills = transform.structured.match ops{["linalg.fill"]} in %root
            : (!transform.any_op) -> !transform.any_op
    %div1, %rows = transform.structured.tile_using_for %div tile_sizes [1, 0]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %sum1, %rows1 = transform.structured.fuse_into_containing_op %sum into %rows
            : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    %exp1, %rows2 = transform.structured.fuse_into_containing_op %exp into %rows1
            : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    %max1, %rows3 = transform.structured.fuse_into_containing_op %max into %rows2
            : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    %fills1, %row = transform.structured.fuse_into_containing_op %fills into %rows3
            : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    %totals = transform.merge_handles %max1, %sum1 : !transform.any_op
    %init, %partial, %merge, %loop = transform.structured.tile_reduction_using_for %totals by tile_sizes = [0, 16]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    %maps = transform.merge_handles %exp1, %div1 : !transform.any_op
    %lanes, %loops = transform.structured.tile_using_for %maps tile_sizes [0, 16]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %ops = transform.structured.match interface{LinalgOp} in %root
            : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %ops : !transform.any_op
    transform.nform.lower %root
    transform.yield
  }
}
