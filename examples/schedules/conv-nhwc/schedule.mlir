// A 3x3 convolution with bias, in 7x32 register tiles.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %conv = transform.structured.match ops{["linalg.conv_2d_nhwc_hwcf"]} in %root
            : (!transform.any_op) -> !transform.any_op
    %tile, %n, %h, %w, %f = transform.structured.fuse %conv tile_sizes [1, 1, 7, 32]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    %start = transform.get_producer_of_operand %tile[2]
            : (!transform.any_op) -> !transform.any_op
    %micro, %kh, %kw, %c = transform.structured.tile_using_for %tile tile_sizes [0, 0, 0, 0, 1, 1, 1]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    %conv1d = transform.structured.decompose %micro
            : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %conv1d : !transform.any_op
    transform.structured.vectorize %start : !transform.any_op
    transform.nform.lower %root
    transform.yield
  }
}
