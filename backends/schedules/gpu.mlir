// The default schedule for a GPU. It suits any payload: each step takes the ops
// that it knows, and leaves the others to the later steps.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    // A block's tile of a matmul or convolution, and its step along the sum.
    %tile_m = transform.tune.knob<"tile_m"> = 128 from options = [32, 64, 128] -> !transform.param<i64>
    %tile_n = transform.tune.knob<"tile_n"> = 128 from options = [32, 64, 128] -> !transform.param<i64>
    %tile_k = transform.tune.knob<"tile_k"> = 8 from options = [4, 8, 16, 32] -> !transform.param<i64>
    // The threads that share that tile. By default each has 8 x 8 totals in registers.
    %threads_m = transform.tune.knob<"threads_m"> = 16 from options = [8, 16, 32] -> !transform.param<i64>
    %threads_n = transform.tune.knob<"threads_n"> = 16 from options = [8, 16, 32] -> !transform.param<i64>
    // The most threads that share a row of a reduction, and the block of any other kernel.
    %row_threads = transform.tune.knob<"row_threads"> = 256 from options = [32, 64, 128, 256, 512, 1024] -> !transform.param<i64>
    %threads = transform.tune.knob<"threads"> = 256 from options = [32, 64, 128, 256, 512, 1024] -> !transform.param<i64>
    // The keys that attention takes at a time, if it has more.
    %keys = transform.tune.knob<"keys"> = 4096 from options = [256, 1024, 4096] -> !transform.param<i64>

    // Moves of data merge, and chains of elementwise ops become one op each, while
    // they are on tensors.
    transform.nform.normalize %root to "tensor-algebra" if_possible
    transform.nform.normalize %root to "generic" if_possible
    transform.nform.normalize %root to "fused" if_possible
    // Under --reals, attention takes a block of keys at a time, in linear memory.
    transform.nform.move_scales %root if_possible
    transform.nform.make_online %root block %keys if_possible
    transform.nform.lower %root to "bufferized"
    transform.nform.gpu.map_foralls %root
    // Each statement gets a nest of its own, whose last loop walks along rows.
    transform.nform.normalize %root to "stride-ordered" if_possible

    transform.nform.gpu.map_rows %root threads [%row_threads]
    transform.nform.gpu.map_contractions %root tile [%tile_m, %tile_n, %tile_k] threads [%threads_m, %threads_n]
    transform.nform.gpu.map_elementwise %root threads [%threads]
    transform.nform.gpu.map_loops %root threads [%threads]
    transform.yield
  }
}
