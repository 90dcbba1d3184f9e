version 1

form folded {
  summary "No op can be folded, is dead, or repeats a dominating pure op"
  require no-repeated-op, no-dead-op, no-foldable-op
  use erase-dead, fold, fold-control, drop-idle-carried, erase-overwritten,
      merge-repeated
  measure op-count
}
