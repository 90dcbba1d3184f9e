module attributes {transform.with_named_sequence} {
  transform.named_sequence @generalize(%op: !transform.any_op {transform.consumed}) -> !transform.any_op {
    %generic = transform.structured.generalize %op : (!transform.any_op) -> !transform.any_op
    transform.yield %generic : !transform.any_op
  }
  transform.named_sequence @idle(%op: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.yield %op : !transform.any_op
  }
}
