// The default schedule for the CPU. It suits any payload: each step finds the
// code that it is for, and leaves the rest alone.
module attributes {nform.complete, transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    // The width of a vector register, and the threads that the work is cut for.
    %bits = transform.tune.knob<"vector_bits"> = 256 from options = [128, 256, 512] -> !transform.param<i64>
    %threads = transform.tune.knob<"threads"> = 2 from options = {min = 1, max = 256} -> !transform.param<i64>
    // A product keeps up to rows x vectors registers of sums. Its panels are
    // `depth` terms deep, and the wide one should fill half the L2 cache.
    %rows = transform.tune.knob<"rows"> = 6 from options = {min = 1, max = 16} -> !transform.param<i64>
    %vectors = transform.tune.knob<"vectors"> = 2 from options = [1, 2, 4] -> !transform.param<i64>
    %depth = transform.tune.knob<"depth"> = 256 from options = {min = 32, max = 1024, step = 32} -> !transform.param<i64>
    %panel = transform.tune.knob<"panel_kb"> = 256 from options = {min = 4, max = 1024, step = 4} -> !transform.param<i64>
    // Other nests get square tiles, and run `jam` rows side by side.
    %tile = transform.tune.knob<"tile"> = 32 from options = [8, 16, 32, 64, 128] -> !transform.param<i64>
    %jam = transform.tune.knob<"jam"> = 8 from options = [2, 4, 8, 16] -> !transform.param<i64>
    // The keys that attention takes at a time, if it has more.
    %keys = transform.tune.knob<"keys"> = 512 from options = [64, 128, 256, 512, 1024] -> !transform.param<i64>

    // Moves of data merge, elementwise chains become one op each, and then all is
    // loops on buffers.
    transform.nform.normalize %root to "tensor-algebra" if_possible
    transform.nform.normalize %root to "fused" if_possible
    // Under --reals, attention becomes flash attention.
    transform.nform.move_scales %root if_possible
    transform.nform.make_online %root block %keys if_possible
    transform.nform.normalize %root to "copy-free" if_possible
    transform.nform.normalize %root to "loops"
    transform.nform.normalize %root to "view-free" if_possible
    transform.nform.expose_nests %root
    transform.nform.normalize %root to "folded" if_possible
    transform.nform.normalize %root to "fissioned" if_possible
    transform.nform.untile %root

    // Matrix products and convolutions, however they were written.
    transform.nform.pack_contractions %root vector_bits %bits rows %rows vectors %vectors
        depth %depth panel_kb %panel threads %threads
    // Softmax, layer norm and the like.
    transform.nform.fuse_rows %root rows %jam threads %threads
    transform.nform.split_reductions %root terms 32768 threads %threads
    // All other nests, and those inside the last two.
    transform.nform.reschedule %root tile %tile jam %jam threads %threads
    transform.yield
  }
}
