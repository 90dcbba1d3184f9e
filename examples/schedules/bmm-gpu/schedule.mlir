// Batch matmul on 8x8 threads a block, with both input tiles staged in shared memory.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %bmm = transform.structured.match ops{["linalg.batch_matmul"]} in %root
            : (!transform.any_op) -> !transform.any_op
    %fill = transform.structured.match ops{["linalg.fill"]} in %root
            : (!transform.any_op) -> !transform.any_op
    %block, %grid = transform.structured.tile_using_forall %bmm tile_sizes [1, 32, 32] (mapping = [#gpu.block<z>, #gpu.block<y>, #gpu.block<x>])
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %zero, %blocks = transform.structured.fuse_into_containing_op %fill into %grid
            : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    %step, %k = transform.structured.tile_using_for %block tile_sizes [0, 0, 0, 16]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %padded, %pads, %copy = transform.structured.pad %step {padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32], padding_dimensions = [0, 1, 2, 3], nofold_flags = [1, 1, 0], copy_back_op = "none"}
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    %copies = transform.structured.rewrite_in_destination_passing_style %pads
            : (!transform.any_op) -> !transform.any_op
    %all = transform.structured.match interface{LinalgOp} in %blocks
            : (!transform.any_op) -> !transform.any_op
    %parts, %threads = transform.structured.tile_using_forall %all num_threads [0, 8, 8] (mapping = [#gpu.thread<y>, #gpu.thread<x>])
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %part = transform.structured.match ops{["linalg.batch_matmul"]} in %root
            : (!transform.any_op) -> !transform.any_op
    %micro, %kk = transform.structured.tile_using_for %part tile_sizes [0, 0, 0, 1]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %ops = transform.structured.match interface{LinalgOp} in %root
            : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %ops {create_named_contraction} : !transform.any_op
    %tiles = transform.structured.match ops{["bufferization.alloc_tensor"]} in %root
            : (!transform.any_op) -> !transform.any_op
    %buffers, %new = transform.structured.bufferize_to_allocation %tiles {memory_space = #gpu.address_space<workgroup>, alloc_op = "memref.alloca", bufferize_destination_only} : !transform.any_op
    %module = transform.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %root {bufferize_function_boundaries = true}
            : (!transform.any_op) -> !transform.any_op
    %allocas = transform.structured.match ops{["memref.alloca"]} in %module : (!transform.any_op) -> !transform.op<"memref.alloca">
    %get, %global = transform.memref.alloca_to_global %allocas : (!transform.op<"memref.alloca">) -> (!transform.any_op, !transform.any_op)
    %launch = transform.gpu.map_forall_to_blocks %module generate_gpu_launch
            : (!transform.any_op) -> !transform.any_op
    %mapped = transform.gpu.map_nested_forall_to_threads %launch block_dims = [8, 8, 1]
            : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
