version 2

// The slice takes what it overlaps of x, which may be nothing. The rest of it is
// padding.
form no-pad-under-slice {
  summary "No slice of unit stride is taken of a padded tensor"
  rule pad-after-slice:
    slice{$o, $s, 1}(pad{$l, _}(x, v))
    => pad{min(max($l - $o, 0), $s), min(max($o + $s - $l - shape(x), 0), $s)}(
         slice{max($o - $l, 0), $s - min(max($l - $o, 0), $s) - min(max($o + $s - $l - shape(x), 0), $s), 1}(x), v)
}
