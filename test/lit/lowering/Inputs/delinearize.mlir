func.func @last(%i: index, %n: index) -> index {
  %r:3 = affine.delinearize_index %i into (2, %n, %n) : index, index, index
  return %r#2 : index
}
