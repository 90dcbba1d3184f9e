// Matmul with packed panels of both inputs, and an 8x32 register tile.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %mm = transform.structured.match ops{["linalg.matmul"]} in %root
            : (!transform.any_op) -> !transform.any_op
    %block, %jc, %kc = transform.structured.tile_using_for %mm tile_sizes [0, 512, 256]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    %panel, %ir, %jr = transform.structured.tile_using_for %block tile_sizes [8, 32, 0]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    %padded, %pads, %copy = transform.structured.pad %panel {padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32], padding_dimensions = [0, 1, 2], nofold_flags = [1, 1, 0], copy_back_op = "none"}
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    %pad_a, %pad_b = transform.split_handle %pads
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %pack_b = transform.structured.hoist_pad %pad_b by 2 loops
            : (!transform.any_op) -> !transform.any_op
    %pack_a = transform.structured.hoist_pad %pad_a by 1 loops
            : (!transform.any_op) -> !transform.any_op
    %micro, %k = transform.structured.tile_using_for %padded tile_sizes [0, 0, 1]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %packs = transform.structured.match ops{["tensor.pad"]} in %root
            : (!transform.any_op) -> !transform.any_op
    %copies = transform.structured.rewrite_in_destination_passing_style %packs
            : (!transform.any_op) -> !transform.any_op
    %row, %rows, %cols = transform.structured.tile_using_for %copies tile_sizes [1, 32]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.structured.vectorize %row : !transform.any_op
    transform.structured.vectorize %micro {create_named_contraction} : !transform.any_op
    transform.nform.lower %root to "bufferized"
    // The handle has followed its loop from tensors to buffers.
    transform.nform.unroll %k by 4
    transform.nform.lower %root
    transform.yield
  }
}
