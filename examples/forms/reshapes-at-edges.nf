version 2

// Elementwise ops work at the higher rank: an expansion moves to the arguments,
// and a collapse to the results.
form reshapes-at-edges {
  summary "No elementwise op feeds an expansion, or reads only collapses"
  rule cancel-expand:     collapse{$g}(expand{$g, _}(x)) => x
  rule cancel-collapse:   expand{_, shape(x)}(collapse{_}(x)) => x
  rule lift-expand:       expand{$g, $s}($f(x)) => $f(expand{$g, $s}(x))
  rule lift-expand-two:   expand{$g, $s}($f(x, y)) => $f(expand{$g, $s}(x), expand{$g, $s}(y))
  rule sink-collapse:     $f(collapse{$g}(x)) => collapse{$g}($f(x))
  rule sink-collapse-two: $f(collapse{$g}(x), collapse{$g}(y)) => collapse{$g}($f(x, y)) if shape(x) == shape(y)
}
