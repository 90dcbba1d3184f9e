version 2

form transposes-sunk {
  summary "No elementwise op reads only transposes, and no transpose is idle or follows another"
  rule cancel:   transpose{axes(x)}(x) => x
  rule merge:    transpose{$p}(transpose{$q}(x)) => transpose{compose($q, $p)}(x)
  rule sink:     $f(transpose{$p}(x)) => transpose{$p}($f(x))
  rule sink-two: $f(transpose{$p}(x), transpose{$p}(y)) => transpose{$p}($f(x, y))
}
