version 2

form slices-merged {
  summary "No slice is taken of a slice"
  rule merge-two: slice{$o, $s, $t}(slice{$a, _, $b}(x)) => slice{$a + $o * $b, $s, $t * $b}(x)
}
