version 2

// Each is one slip away from a sound rule.
rule swapped-permutations: transpose{$p}(transpose{$q}(x)) => transpose{compose($p, $q)}(x)
rule involution:           transpose{$p}(transpose{$p}(x)) => x
rule twelfth-power:
  transpose{$p}(transpose{$p}(x))
  => transpose{compose(compose(compose($p, $p), compose(compose($p, $p), compose($p, $p))),
                       compose(compose(compose($p, $p), compose($p, $p)), compose(compose($p, $p), compose($p, $p))))}(x)
rule offset-off-by-one:    slice{$o, $s, 1}(slice{$a, _, 1}(x)) => slice{$a + $o + 1, $s, 1}(x)
rule offset-not-scaled:    slice{$o, $s, $t}(slice{$a, _, $b}(x)) => slice{$a + $o, $s, $t * $b}(x)
rule stride-dropped:       slice{$o, $s, $t}(slice{$a, _, $b}(x)) => slice{$a + $o * $b, $s, $t}(x)
rule any-stride:           slice{_, shape(x), _}(x) => x
rule two-paddings:         pad{$l, $h}(pad{$a, $b}(x, v), _) => pad{$l + $a, $h + $b}(x, v)
rule sides-swapped:        pad{$l, $h}(pad{$a, $b}(x, v), v) => pad{$l + $b, $h + $a}(x, v)
rule no-lower-guard:       slice{$o, $s, 1}(pad{$l, _}(x, _)) => slice{$o - $l, $s, 1}(x) if $o + $s <= $l + shape(x)
rule guard-off-by-one:
  slice{$o, $s, 1}(pad{$l, _}(x, _)) => slice{$o - $l, $s, 1}(x) if $l <= $o and $o + $s <= $l + shape(x) + 1
rule padding-not-mapped:   $f(pad{$l, $h}(x, v)) => pad{$l, $h}($f(x), v)
rule operands-swapped:     $f(transpose{$p}(x), transpose{$p}(y)) => transpose{$p}($f(y, x))
rule two-permutations:     $f(transpose{$p}(x), transpose{_}(y)) => transpose{$p}($f(x, y))
rule not-inverted:
  slice{$o, $s, 1}(transpose{$p}(x)) => transpose{$p}(slice{compose($o, $p), compose($s, $p), 1}(x))
rule shapes-differ:        $f(collapse{$g}(x), collapse{$g}(y)) => collapse{$g}($f(x, y))
rule any-expansion:        expand{$g, _}(collapse{$g}(x)) => x
rule smaller-insert:       insert{$o, 1}(x, insert{$o, 1}(_, z)) => insert{$o, 1}(x, z)
rule slices-not-adjacent:  t = concat{_}(slice{$o, _, 1}(x), slice{_, _, 1}(x)) => slice{$o, shape(t), 1}(x)
rule axis-not-permuted:    concat{$d}(transpose{$p}(x), transpose{$p}(y)) => transpose{$p}(concat{$d}(x, y))
rule factors-not-swapped:
  matmul(transpose{[1, 0]}(a), transpose{[1, 0]}(b), transpose{[1, 0]}(c)) => transpose{[1, 0]}(matmul(a, b, c))
rule sum-reordered:
  reduce<arith.addf>{[0]}(concat{0}(x, y), start) => reduce<arith.addf>{[0]}(x, reduce<arith.addf>{[0]}(y, start))
rule wrong-branch:         scf.if(const 1) {_} {$else} => $else()
rule two-trips:            scf.for(const l, const u, const s, xs...) {$body} => $body(l, xs...) if l < u <= l + s + 1
rule zero-trips:           scf.for(const l, const u, const s, xs...) {$body} => $body(l, xs...) if u <= l + s
