version 1

// Integer and index algebra. Arithmetic wraps, so each equation holds modulo
// 2^n. No result keeps nsw, nuw or exact: a merged constant can wrap where the
// ops that it replaces did not. No result has more ops than its pattern.
// The prefix leaves the plain names to users.
form algebraic extends folded {
  summary "Folded, and no rule of the integer and index algebra applies"
  require irreducible
  confluent

  use evaluate-constants

  // A constant offset is one addition, or one subtraction from a constant.
  rule int.add-zero:         arith.addi(x, const 0) => x
  rule int.sub-const:        arith.subi(x, const c) => arith.addi(x, const -c)
  rule int.add-add-const:    arith.addi(arith.addi(x, const c), const d) => arith.addi(x, const c + d)
  rule int.add-rsub-const:   arith.addi(arith.subi(const c, x), const d) => arith.subi(const c + d, x)
  rule int.rsub-add-const:   arith.subi(const c, arith.addi(x, const d)) => arith.subi(const c - d, x)
  rule int.rsub-rsub-const:  arith.subi(const c, arith.subi(const d, x)) => arith.addi(x, const c - d)

  // Terms that cancel.
  rule int.sub-self:         arith.subi(x, x) => const 0
  rule int.sub-add-cancel:   arith.subi(arith.addi(x, y), y) => x
  rule int.add-sub-cancel:   arith.addi(arith.subi(x, y), y) => x
  rule int.sub-sub-cancel:   arith.subi(x, arith.subi(x, y)) => y
  rule int.sub-own-offset:   arith.subi(x, arith.addi(x, const c)) => const -c
  rule int.sub-offsets:      arith.subi(arith.addi(x, const c), arith.addi(x, const d)) => const c - d
  rule int.sub-rsubs:        arith.subi(arith.subi(const c, x), arith.subi(const d, x)) => const c - d
  rule int.add-rsub-offset:  arith.addi(arith.subi(const c, x), arith.addi(x, const d)) => const c + d

  rule int.mul-zero:         arith.muli(_, const 0) => const 0
  rule int.mul-one:          arith.muli(x, const 1) => x
  rule int.mul-mul-const:    arith.muli(arith.muli(x, const c), const d) => arith.muli(x, const c * d)

  // Division by zero is undefined, so x / x may be 1 for every x.
  rule int.divui-one:        arith.divui(x, const 1) => x
  rule int.divsi-one:        arith.divsi(x, const 1) => x
  rule int.ceildivui-one:    arith.ceildivui(x, const 1) => x
  rule int.ceildivsi-one:    arith.ceildivsi(x, const 1) => x
  rule int.floordivsi-one:   arith.floordivsi(x, const 1) => x
  rule int.divui-self:       arith.divui(x, x) => const 1
  rule int.divsi-self:       arith.divsi(x, x) => const 1
  rule int.ceildivui-self:   arith.ceildivui(x, x) => const 1
  rule int.ceildivsi-self:   arith.ceildivsi(x, x) => const 1
  rule int.floordivsi-self:  arith.floordivsi(x, x) => const 1
  rule int.remui-one:        arith.remui(_, const 1) => const 0
  rule int.remsi-one:        arith.remsi(_, const 1) => const 0
  rule int.remui-zero:       arith.remui(const 0, _) => const 0
  rule int.remsi-zero:       arith.remsi(const 0, _) => const 0
  rule int.remui-self:       arith.remui(x, x) => const 0
  rule int.remsi-self:       arith.remsi(x, x) => const 0
  rule int.remui-remui:      arith.remui(arith.remui(x, y), y) => arith.remui(x, y)

  rule int.and-zero:         arith.andi(_, const 0) => const 0
  rule int.and-ones:         arith.andi(x, const -1) => x
  rule int.and-self:         arith.andi(x, x) => x
  rule int.and-and-const:    arith.andi(arith.andi(x, const c), const d) => arith.andi(x, const c & d)
  rule int.or-zero:          arith.ori(x, const 0) => x
  rule int.or-ones:          arith.ori(_, const -1) => const -1
  rule int.or-self:          arith.ori(x, x) => x
  rule int.or-or-const:      arith.ori(arith.ori(x, const c), const d) => arith.ori(x, const c | d)
  rule int.xor-zero:         arith.xori(x, const 0) => x
  rule int.xor-self:         arith.xori(x, x) => const 0
  rule int.xor-xor-const:    arith.xori(arith.xori(x, const c), const d) => arith.xori(x, const c ^ d)

  // A shift by the width or more is poison, so amounts that add up to that give
  // what the two shifts would have left.
  rule int.shl-by-zero:      arith.shli(x, const 0) => x
  rule int.shrui-by-zero:    arith.shrui(x, const 0) => x
  rule int.shrsi-by-zero:    arith.shrsi(x, const 0) => x
  rule int.shl-zero:         arith.shli(const 0, _) => const 0
  rule int.shrui-zero:       arith.shrui(const 0, _) => const 0
  rule int.shrsi-zero:       arith.shrsi(const 0, _) => const 0
  rule int.shrsi-ones:       arith.shrsi(const -1, _) => const -1
  rule int.shl-shl:          arith.shli(arith.shli(x, const c), const d) => arith.shli(x, const c + d)
                               if unsigned(c) < width(x) && unsigned(d) < width(x) && c + d < width(x)
  rule int.shl-shl-out:      arith.shli(arith.shli(x, const c), const d) => const 0
                               if unsigned(c) < width(x) && unsigned(d) < width(x) && c + d >= width(x)
  rule int.shrui-shrui:      arith.shrui(arith.shrui(x, const c), const d) => arith.shrui(x, const c + d)
                               if unsigned(c) < width(x) && unsigned(d) < width(x) && c + d < width(x)
  rule int.shrui-shrui-out:  arith.shrui(arith.shrui(x, const c), const d) => const 0
                               if unsigned(c) < width(x) && unsigned(d) < width(x) && c + d >= width(x)
  rule int.shrsi-shrsi:      arith.shrsi(arith.shrsi(x, const c), const d)
                               => arith.shrsi(x, const min(c + d, width(x) - 1))
                               if unsigned(c) < width(x) && unsigned(d) < width(x)

  rule int.maxsi-self:       arith.maxsi(x, x) => x
  rule int.minsi-self:       arith.minsi(x, x) => x
  rule int.maxui-self:       arith.maxui(x, x) => x
  rule int.minui-self:       arith.minui(x, x) => x
  rule int.maxsi-lowest:     arith.maxsi(x, const c) => x if c == smin(x)
  rule int.maxsi-highest:    arith.maxsi(x, const c) => c if c == smax(x)
  rule int.minsi-lowest:     arith.minsi(x, const c) => c if c == smin(x)
  rule int.minsi-highest:    arith.minsi(x, const c) => x if c == smax(x)
  rule int.maxui-lowest:     arith.maxui(x, const 0) => x
  rule int.maxui-highest:    arith.maxui(_, const -1) => const -1
  rule int.minui-lowest:     arith.minui(_, const 0) => const 0
  rule int.minui-highest:    arith.minui(x, const -1) => x
  rule int.maxsi-maxsi:      arith.maxsi(arith.maxsi(x, const c), const d) => arith.maxsi(x, const max(c, d))
  rule int.minsi-minsi:      arith.minsi(arith.minsi(x, const c), const d) => arith.minsi(x, const min(c, d))
  rule int.maxui-maxui:      arith.maxui(arith.maxui(x, const c), const d)
                               => arith.maxui(x, const max(unsigned(c), unsigned(d)))
  rule int.minui-minui:      arith.minui(arith.minui(x, const c), const d)
                               => arith.minui(x, const min(unsigned(c), unsigned(d)))

  // A rule for x < y is one for y > x too.
  rule int.eq-self:          arith.cmpi<eq>(x, x) => const 1
  rule int.ne-self:          arith.cmpi<ne>(x, x) => const 0
  rule int.slt-self:         arith.cmpi<slt>(x, x) => const 0
  rule int.sle-self:         arith.cmpi<sle>(x, x) => const 1
  rule int.ult-self:         arith.cmpi<ult>(x, x) => const 0
  rule int.ule-self:         arith.cmpi<ule>(x, x) => const 1
  rule int.slt-lowest:       arith.cmpi<slt>(x, const c) => const 0 if c == smin(x)
  rule int.slt-highest:      arith.cmpi<slt>(const c, x) => const 0 if c == smax(x)
  rule int.sle-lowest:       arith.cmpi<sle>(const c, x) => const 1 if c == smin(x)
  rule int.sle-highest:      arith.cmpi<sle>(x, const c) => const 1 if c == smax(x)
  rule int.ult-lowest:       arith.cmpi<ult>(_, const 0) => const 0
  rule int.ult-highest:      arith.cmpi<ult>(const -1, _) => const 0
  rule int.ule-lowest:       arith.cmpi<ule>(const 0, _) => const 1
  rule int.ule-highest:      arith.cmpi<ule>(_, const -1) => const 1
  rule int.not-eq:           arith.xori(arith.cmpi<eq>(x, y), const 1) => arith.cmpi<ne>(x, y)
  rule int.not-ne:           arith.xori(arith.cmpi<ne>(x, y), const 1) => arith.cmpi<eq>(x, y)
  rule int.not-slt:          arith.xori(arith.cmpi<slt>(x, y), const 1) => arith.cmpi<sge>(x, y)
  rule int.not-sle:          arith.xori(arith.cmpi<sle>(x, y), const 1) => arith.cmpi<sgt>(x, y)
  rule int.not-ult:          arith.xori(arith.cmpi<ult>(x, y), const 1) => arith.cmpi<uge>(x, y)
  rule int.not-ule:          arith.xori(arith.cmpi<ule>(x, y), const 1) => arith.cmpi<ugt>(x, y)

  rule int.select-true:      arith.select(const 1, x: int, _) => x
  rule int.select-false:     arith.select(const 0, _, y: int) => y
  rule int.select-same:      arith.select(_, x: int, x) => x
  rule int.select-in-true:   arith.select(b, arith.select(b, x: int, _), y) => arith.select(b, x, y)
  rule int.select-in-false:  arith.select(b, x: int, arith.select(b, _, y)) => arith.select(b, x, y)

  // Each applies only at the widths for which its result is a valid cast.
  rule int.extui-extui:      arith.extui(arith.extui(x)) => arith.extui(x)
  rule int.extsi-extsi:      arith.extsi(arith.extsi(x)) => arith.extsi(x)
  rule int.extsi-extui:      arith.extsi(arith.extui(x)) => arith.extui(x)
  rule int.trunc-trunc:      arith.trunci(arith.trunci(x)) => arith.trunci(x)
  rule int.trunc-extui-back: arith.trunci(arith.extui(x)) => x
  rule int.trunc-extsi-back: arith.trunci(arith.extsi(x)) => x
  rule int.trunc-extui-down: arith.trunci(arith.extui(x)) => arith.trunci(x)
  rule int.trunc-extsi-down: arith.trunci(arith.extsi(x)) => arith.trunci(x)
  rule int.trunc-extui-up:   arith.trunci(arith.extui(x)) => arith.extui(x)
  rule int.trunc-extsi-up:   arith.trunci(arith.extsi(x)) => arith.extsi(x)
  rule int.cast-to-index-and-back: arith.index_cast(arith.index_cast(x): index) => x if width(x) <= 64
  rule int.cast-to-i64-and-back:   arith.index_cast(arith.index_cast(x: index): i64) => x

  rule int.index-add-zero:   index.add(x, const 0) => x
  rule int.index-sub-const:  index.sub(x, const c) => index.add(x, const -c)
  rule int.index-sub-self:   index.sub(x, x) => const 0
  rule int.index-add-add:    index.add(index.add(x, const c), const d) => index.add(x, const c + d)
  rule int.index-mul-zero:   index.mul(_, const 0) => const 0
  rule int.index-mul-one:    index.mul(x, const 1) => x
  rule int.index-mul-mul:    index.mul(index.mul(x, const c), const d) => index.mul(x, const c * d)

  // Upstream's folders have to be proved at each use, so they go last.
  use inherited
}
