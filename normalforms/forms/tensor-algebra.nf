version 2

// Each rule holds bit for bit: none reorders a sum. The prefix leaves the plain
// names to users' own rules.
form tensor-algebra {
  summary "No tensor op is idle or can merge; slices come first, and other moves of data last"

  // Ops that do nothing.
  rule ta.transpose-by-identity: transpose{axes(x)}(x) => x
  rule ta.slice-of-all:          slice{0, shape(x), 1}(x) => x
  rule ta.pad-by-nothing:        pad{0, 0}(x, _) => x
  rule ta.insert-over-all:       insert{0, 1}(x, y) => x if shape(x) == shape(y)
  rule ta.concat-of-one:         concat{_}(x) => x
  rule ta.broadcast-to-same:     broadcast{[], _}(x) => x
  rule ta.collapse-to-same:      collapse{axes(x)}(x) => x
  rule ta.expand-to-same:        expand{axes(x), _}(x) => x
  rule ta.reduce-no-axis:        reduce<$f>{[]}(x, start) => $f(x, start)

  // Empty tensors.
  rule ta.concat-after-empty:  concat{$d}(x, y) => y if compose(shape(x), $d) == 0
  rule ta.concat-before-empty: concat{$d}(x, y) => x if compose(shape(y), $d) == 0
  rule ta.insert-of-empty:     insert{_, 1}(x, y) => y if has(shape(x), 0)
  rule ta.pad-of-empty:        t = pad{_, _}(x, v) => fill{shape(t)}(v) if has(shape(x), 0)
  rule ta.reduce-of-empty:     reduce<$f>{$d}(x, start) => start if has(compose(shape(x), $d), 0)
  rule ta.matmul-of-empty:     matmul(a, _, c) => c if compose(shape(a), 1) == 0

  // Two ops that are one, or none.
  rule ta.merge-transposes: transpose{$p}(transpose{$q}(x)) => transpose{compose($q, $p)}(x)
  rule ta.merge-slices:     slice{$o, $s, $t}(slice{$a, _, $b}(x)) => slice{$a + $o * $b, $s, $t * $b}(x)
  rule ta.merge-pads:       pad{$l, $h}(pad{$a, $b}(x, v), v) => pad{$l + $a, $h + $b}(x, v)
  rule ta.merge-collapses:  collapse{$g}(collapse{$h}(x)) => collapse{compose($g, $h)}(x)
  rule ta.merge-expands:    expand{$g, $s}(expand{$h, _}(x)) => expand{compose($h, $g), $s}(x)
  rule ta.merge-broadcasts:
    t = broadcast{$d, $s}(broadcast{$e, _}(x)) => broadcast{sort([$d, compose(without(axes(t), $d), $e)]), $s}(x)
  rule ta.undo-expand:      collapse{$g}(expand{$g, _}(x)) => x
  rule ta.undo-collapse:    expand{_, shape(x)}(collapse{_}(x)) => x
  rule ta.overwrite-insert: insert{$o, 1}(x, insert{$o, 1}(y, z)) => insert{$o, 1}(x, z) if shape(x) == shape(y)
  rule ta.put-slice-back:   insert{$o, 1}(slice{$o, _, 1}(y), y) => y
  rule ta.take-insert-out:  slice{$o, shape(x), 1}(insert{$o, 1}(x, _)) => x
  rule ta.join-slices:
    t = concat{$d}(slice{$o, $s, 1}(x), slice{$p, _, 1}(x)) => slice{$o, shape(t), 1}(x)
    if $p == with($o, $d, compose($o + $s, $d))

  // Tensors of one value.
  rule ta.transpose-of-filled: t = transpose{_}(fill{_}(v)) => fill{shape(t)}(v)
  rule ta.slice-of-filled:     slice{_, $s, _}(fill{_}(v)) => fill{$s}(v)
  rule ta.pad-of-filled:       t = pad{_, _}(fill{_}(v), v) => fill{shape(t)}(v)
  rule ta.concat-of-filled:    t = concat{_}(fill{_}(v), fill{_}(v)) => fill{shape(t)}(v)
  rule ta.broadcast-of-filled: broadcast{_, $s}(fill{_}(v)) => fill{$s}(v)
  rule ta.collapse-of-filled:  t = collapse{_}(fill{_}(v)) => fill{shape(t)}(v)
  rule ta.expand-of-filled:    expand{_, $s}(fill{_}(v)) => fill{$s}(v)
  rule ta.insert-of-filled:    insert{_, 1}(fill{_}(v), fill{$s}(v)) => fill{$s}(v)
  rule ta.map-of-filled:       $f(fill{$s}(v)) => fill{$s}($f(v))
  rule ta.zip-of-filled:       $f(fill{$s}(v), fill{_}(w)) => fill{$s}($f(v, w))
  rule ta.insert-as-pad:
    insert{$o, 1}(x, fill{$s}(v)) => pad{$o, $s - $o - shape(x)}(x, v) if 0 <= $o <= $s - shape(x)
  rule ta.append-as-pad:
    concat{$d}(x, fill{$s}(v)) => pad{0, with(zeros(x), $d, compose($s, $d))}(x, v)
  rule ta.prepend-as-pad:
    concat{$d}(fill{$s}(v), x) => pad{with(zeros(x), $d, compose($s, $d)), 0}(x, v)

  // Slices go first, so that less is computed.
  rule ta.slice-within-pad:
    slice{$o, $s, 1}(pad{$l, _}(x, _)) => slice{$o - $l, $s, 1}(x) if $l <= $o and $o + $s <= $l + shape(x)
  rule ta.slice-within-insert:
    slice{$o, $s, 1}(insert{$l, 1}(x, _)) => slice{$o - $l, $s, 1}(x) if $l <= $o and $o + $s <= $l + shape(x)
  rule ta.slice-within-first:
    slice{$o, $s, 1}(concat{_}(x, _)) => slice{$o, $s, 1}(x) if $o + $s <= shape(x)
  rule ta.slice-within-second:
    slice{$o, $s, 1}(concat{$d}(x, y)) => slice{with($o, $d, compose($o - shape(x), $d)), $s, 1}(y)
    if compose(shape(x), $d) <= compose($o, $d)
  rule ta.slice-before-transpose:
    slice{$o, $s, $t}(u = transpose{$p}(x))
    => transpose{$p}(slice{compose($o, inverse($p)), compose($s, inverse($p)), compose($t, inverse($p))}(x))
    if one-use(u)
  rule ta.slice-before-broadcast:
    slice{$o, $s, $t}(broadcast{$d, _}(x))
    => broadcast{$d, $s}(slice{without($o, $d), without($s, $d), without($t, $d)}(x))
  rule ta.slice-before-map:
    slice{$o, $s, $t}(u = $f(x)) => $f(slice{$o, $s, $t}(x)) if one-use(u)
  rule ta.slice-before-zip:
    slice{$o, $s, $t}(u = $f(x, y)) => $f(slice{$o, $s, $t}(x), slice{$o, $s, $t}(y)) if one-use(u)
  rule ta.slice-before-reduce:
    slice{$o, $s, 1}(u = reduce<$f>{$d}(x, start))
    => reduce<$f>{$d}(slice{with(zeros(x), without(axes(x), $d), $o), with(shape(x), without(axes(x), $d), $s), 1}(x),
                      slice{$o, $s, 1}(start))
    if one-use(u)
  rule ta.slice-before-matvec:
    slice{$o, $s, 1}(u = matvec(a, b, c))
    => matvec(slice{[$o, 0], [$s, shape(b)], 1}(a), b, slice{$o, $s, 1}(c))
    if one-use(u)
  rule ta.slice-before-matmul:
    slice{$o, $s, 1}(u = matmul(a, b, c))
    => matmul(slice{with($o, 1, 0), with(shape(a), 0, compose($s, 0)), 1}(a),
              slice{with($o, 0, 0), with(shape(b), 1, compose($s, 1)), 1}(b), slice{$o, $s, 1}(c))
    if one-use(u)
  rule ta.slice-before-batch-matmul:
    slice{$o, $s, 1}(u = batch_matmul(a, b, c))
    => batch_matmul(slice{with($o, 2, 0), with($s, 2, compose(shape(a), 2)), 1}(a),
                    slice{with($o, 1, 0), with($s, 1, compose(shape(b), 1)), 1}(b), slice{$o, $s, 1}(c))
    if one-use(u)
  rule ta.slice-before-conv:
    slice{$o, $s, 1}(u = conv(x, w, c))
    => conv(slice{with(zeros(x), 0, compose($o, 0)), with(shape(x), 0, compose($s, 0)), 1}(x),
            slice{with(zeros(w), 3, compose($o, 3)), with(shape(w), 3, compose($s, 3)), 1}(w), slice{$o, $s, 1}(c))
    if one-use(u) and compose($o, [1, 2]) == 0

  // Elementwise ops go before other moves of data, which may then meet.
  rule ta.map-before-transpose: $f(u = transpose{$p}(x)) => transpose{$p}($f(x)) if one-use(u)
  rule ta.zip-before-transpose:
    $f(u = transpose{$p}(x), w = transpose{$p}(y)) => transpose{$p}($f(x, y)) if one-use(u) and one-use(w)
  rule ta.map-before-broadcast: $f(broadcast{$d, $s}(x)) => broadcast{$d, $s}($f(x))
  rule ta.zip-before-broadcast: $f(broadcast{$d, $s}(x), broadcast{$d, _}(y)) => broadcast{$d, $s}($f(x, y))
  rule ta.map-before-collapse:  $f(collapse{$g}(x)) => collapse{$g}($f(x))
  rule ta.zip-before-collapse:  $f(collapse{$g}(x), collapse{$g}(y)) => collapse{$g}($f(x, y)) if shape(x) == shape(y)
  rule ta.map-before-expand:    $f(expand{$g, $s}(x)) => expand{$g, $s}($f(x))
  rule ta.zip-before-expand:    $f(expand{$g, $s}(x), expand{$g, _}(y)) => expand{$g, $s}($f(x, y))
  rule ta.map-before-pad:       $f(u = pad{$l, $h}(x, v)) => pad{$l, $h}($f(x), $f(v)) if one-use(u)
  rule ta.zip-before-pad:
    $f(t = pad{$l, $h}(x, v), u = pad{$l, $h}(y, w)) => pad{$l, $h}($f(x, y), $f(v, w)) if one-use(t) and one-use(u)
  rule ta.zip-before-concat:
    $f(t = concat{$d}(x, y), u = concat{$d}(z, w)) => concat{$d}($f(x, z), $f(y, w))
    if shape(x) == shape(z) and one-use(t) and one-use(u)

  // Transposes go after pads and concatenations, and before broadcasts.
  rule ta.pad-before-transpose:
    pad{$l, $h}(u = transpose{$p}(x), v) => transpose{$p}(pad{compose($l, inverse($p)), compose($h, inverse($p))}(x, v))
    if one-use(u)
  rule ta.concat-before-transpose:
    concat{$d}(t = transpose{$p}(x), u = transpose{$p}(y)) => transpose{$p}(concat{compose($p, $d)}(x, y))
    if one-use(t) and one-use(u)
  rule ta.transpose-before-broadcast:
    transpose{$p}(u = broadcast{$d, $s}(x))
    => broadcast{sort(find($p, $d)), compose($s, $p)}(transpose{find(without(axes(u), $d), without($p, find($p, $d)))}(x))

  // Products.
  rule ta.matmul-before-transpose:
    matmul(transpose{[1, 0]}(a), transpose{[1, 0]}(b), transpose{[1, 0]}(c)) => transpose{[1, 0]}(matmul(b, a, c))
  rule ta.share-right-factor:
    concat{0}(t = matmul(a, b, c), u = matmul(d, b, e)) => matmul(concat{0}(a, d), b, concat{0}(c, e))
    if one-use(t) and one-use(u)
  rule ta.share-left-factor:
    concat{1}(t = matmul(a, b, c), u = matmul(a, d, e)) => matmul(a, concat{1}(b, d), concat{1}(c, e))
    if one-use(t) and one-use(u)
}
