// The default schedule for the CPU.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %bits = transform.tune.knob<"vector_bits"> = 256 from options = [128, 256, 512] -> !transform.param<i64>
    %threads = transform.tune.knob<"threads"> = 2 from options = {min = 1, max = 256} -> !transform.param<i64>
    %rows = transform.tune.knob<"rows"> = 6 from options = {min = 1, max = 16} -> !transform.param<i64>
    %depth = transform.tune.knob<"depth"> = 256 from options = {min = 32, max = 1024, step = 32} -> !transform.param<i64>
    %panel = transform.tune.knob<"panel_kb"> = 256 from options = {min = 32, max = 1024, step = 32} -> !transform.param<i64>
    transform.yield
  }
}
