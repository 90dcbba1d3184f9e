version 1

// Integer and index algebra. Arithmetic wraps, so each equation holds modulo
// 2^n. No result keeps nsw, nuw or exact: a merged constant can wrap where the
// ops that it replaces did not. No result has more ops than its pattern.
form algebraic extends folded {
  summary "Folded, and no rule of the integer and index algebra applies"
  require irreducible
  confluent

  use evaluate-constants

  // A constant offset is one addition, or one subtraction from a constant.
  rule add-zero:         arith.addi(x, const 0) => x
  rule sub-const:        arith.subi(x, const c) => arith.addi(x, const -c)
  rule add-add-const:    arith.addi(arith.addi(x, const c), const d) => arith.addi(x, const c + d)
  rule add-rsub-const:   arith.addi(arith.subi(const c, x), const d) => arith.subi(const c + d, x)
  rule rsub-add-const:   arith.subi(const c, arith.addi(x, const d)) => arith.subi(const c - d, x)
  rule rsub-rsub-const:  arith.subi(const c, arith.subi(const d, x)) => arith.addi(x, const c - d)

  // Terms that cancel.
  rule sub-self:         arith.subi(x, x) => const 0
  rule sub-add-cancel:   arith.subi(arith.addi(x, y), y) => x
  rule add-sub-cancel:   arith.addi(arith.subi(x, y), y) => x
  rule sub-sub-cancel:   arith.subi(x, arith.subi(x, y)) => y
  rule sub-own-offset:   arith.subi(x, arith.addi(x, const c)) => const -c
  rule sub-offsets:      arith.subi(arith.addi(x, const c), arith.addi(x, const d)) => const c - d
  rule sub-rsubs:        arith.subi(arith.subi(const c, x), arith.subi(const d, x)) => const c - d
  rule add-rsub-offset:  arith.addi(arith.subi(const c, x), arith.addi(x, const d)) => const c + d

  rule mul-zero:         arith.muli(_, const 0) => const 0
  rule mul-one:          arith.muli(x, const 1) => x
  rule mul-mul-const:    arith.muli(arith.muli(x, const c), const d) => arith.muli(x, const c * d)

  // Division by zero is undefined, so x / x may be 1 for every x.
  rule divui-one:        arith.divui(x, const 1) => x
  rule divsi-one:        arith.divsi(x, const 1) => x
  rule ceildivui-one:    arith.ceildivui(x, const 1) => x
  rule ceildivsi-one:    arith.ceildivsi(x, const 1) => x
  rule floordivsi-one:   arith.floordivsi(x, const 1) => x
  rule divui-self:       arith.divui(x, x) => const 1
  rule divsi-self:       arith.divsi(x, x) => const 1
  rule ceildivui-self:   arith.ceildivui(x, x) => const 1
  rule ceildivsi-self:   arith.ceildivsi(x, x) => const 1
  rule floordivsi-self:  arith.floordivsi(x, x) => const 1
  rule remui-one:        arith.remui(_, const 1) => const 0
  rule remsi-one:        arith.remsi(_, const 1) => const 0
  rule remui-zero:       arith.remui(const 0, _) => const 0
  rule remsi-zero:       arith.remsi(const 0, _) => const 0
  rule remui-self:       arith.remui(x, x) => const 0
  rule remsi-self:       arith.remsi(x, x) => const 0
  rule remui-remui:      arith.remui(arith.remui(x, y), y) => arith.remui(x, y)

  rule and-zero:         arith.andi(_, const 0) => const 0
  rule and-ones:         arith.andi(x, const -1) => x
  rule and-self:         arith.andi(x, x) => x
  rule and-and-const:    arith.andi(arith.andi(x, const c), const d) => arith.andi(x, const c & d)
  rule or-zero:          arith.ori(x, const 0) => x
  rule or-ones:          arith.ori(_, const -1) => const -1
  rule or-self:          arith.ori(x, x) => x
  rule or-or-const:      arith.ori(arith.ori(x, const c), const d) => arith.ori(x, const c | d)
  rule xor-zero:         arith.xori(x, const 0) => x
  rule xor-self:         arith.xori(x, x) => const 0
  rule xor-xor-const:    arith.xori(arith.xori(x, const c), const d) => arith.xori(x, const c ^ d)

  // A shift by the width or more is poison, so amounts that add up to that give
  // what the two shifts would have left.
  rule shl-by-zero:      arith.shli(x, const 0) => x
  rule shrui-by-zero:    arith.shrui(x, const 0) => x
  rule shrsi-by-zero:    arith.shrsi(x, const 0) => x
  rule shl-zero:         arith.shli(const 0, _) => const 0
  rule shrui-zero:       arith.shrui(const 0, _) => const 0
  rule shrsi-zero:       arith.shrsi(const 0, _) => const 0
  rule shrsi-ones:       arith.shrsi(const -1, _) => const -1
  rule shl-shl:          arith.shli(arith.shli(x, const c), const d) => arith.shli(x, const c + d)
                           if unsigned(c) < width(x) && unsigned(d) < width(x) && c + d < width(x)
  rule shl-shl-out:      arith.shli(arith.shli(x, const c), const d) => const 0
                           if unsigned(c) < width(x) && unsigned(d) < width(x) && c + d >= width(x)
  rule shrui-shrui:      arith.shrui(arith.shrui(x, const c), const d) => arith.shrui(x, const c + d)
                           if unsigned(c) < width(x) && unsigned(d) < width(x) && c + d < width(x)
  rule shrui-shrui-out:  arith.shrui(arith.shrui(x, const c), const d) => const 0
                           if unsigned(c) < width(x) && unsigned(d) < width(x) && c + d >= width(x)
  rule shrsi-shrsi:      arith.shrsi(arith.shrsi(x, const c), const d)
                           => arith.shrsi(x, const min(c + d, width(x) - 1))
                           if unsigned(c) < width(x) && unsigned(d) < width(x)

  rule maxsi-self:       arith.maxsi(x, x) => x
  rule minsi-self:       arith.minsi(x, x) => x
  rule maxui-self:       arith.maxui(x, x) => x
  rule minui-self:       arith.minui(x, x) => x
  rule maxsi-lowest:     arith.maxsi(x, const c) => x if c == smin(x)
  rule maxsi-highest:    arith.maxsi(x, const c) => c if c == smax(x)
  rule minsi-lowest:     arith.minsi(x, const c) => c if c == smin(x)
  rule minsi-highest:    arith.minsi(x, const c) => x if c == smax(x)
  rule maxui-lowest:     arith.maxui(x, const 0) => x
  rule maxui-highest:    arith.maxui(_, const -1) => const -1
  rule minui-lowest:     arith.minui(_, const 0) => const 0
  rule minui-highest:    arith.minui(x, const -1) => x
  rule maxsi-maxsi:      arith.maxsi(arith.maxsi(x, const c), const d) => arith.maxsi(x, const max(c, d))
  rule minsi-minsi:      arith.minsi(arith.minsi(x, const c), const d) => arith.minsi(x, const min(c, d))
  rule maxui-maxui:      arith.maxui(arith.maxui(x, const c), const d)
                           => arith.maxui(x, const max(unsigned(c), unsigned(d)))
  rule minui-minui:      arith.minui(arith.minui(x, const c), const d)
                           => arith.minui(x, const min(unsigned(c), unsigned(d)))

  // A rule for x < y is one for y > x too.
  rule eq-self:          arith.cmpi<eq>(x, x) => const 1
  rule ne-self:          arith.cmpi<ne>(x, x) => const 0
  rule slt-self:         arith.cmpi<slt>(x, x) => const 0
  rule sle-self:         arith.cmpi<sle>(x, x) => const 1
  rule ult-self:         arith.cmpi<ult>(x, x) => const 0
  rule ule-self:         arith.cmpi<ule>(x, x) => const 1
  rule slt-lowest:       arith.cmpi<slt>(x, const c) => const 0 if c == smin(x)
  rule slt-highest:      arith.cmpi<slt>(const c, x) => const 0 if c == smax(x)
  rule sle-lowest:       arith.cmpi<sle>(const c, x) => const 1 if c == smin(x)
  rule sle-highest:      arith.cmpi<sle>(x, const c) => const 1 if c == smax(x)
  rule ult-lowest:       arith.cmpi<ult>(_, const 0) => const 0
  rule ult-highest:      arith.cmpi<ult>(const -1, _) => const 0
  rule ule-lowest:       arith.cmpi<ule>(const 0, _) => const 1
  rule ule-highest:      arith.cmpi<ule>(_, const -1) => const 1
  rule not-eq:           arith.xori(arith.cmpi<eq>(x, y), const 1) => arith.cmpi<ne>(x, y)
  rule not-ne:           arith.xori(arith.cmpi<ne>(x, y), const 1) => arith.cmpi<eq>(x, y)
  rule not-slt:          arith.xori(arith.cmpi<slt>(x, y), const 1) => arith.cmpi<sge>(x, y)
  rule not-sle:          arith.xori(arith.cmpi<sle>(x, y), const 1) => arith.cmpi<sgt>(x, y)
  rule not-ult:          arith.xori(arith.cmpi<ult>(x, y), const 1) => arith.cmpi<uge>(x, y)
  rule not-ule:          arith.xori(arith.cmpi<ule>(x, y), const 1) => arith.cmpi<ugt>(x, y)

  rule select-true:      arith.select(const 1, x: int, _) => x
  rule select-false:     arith.select(const 0, _, y: int) => y
  rule select-same:      arith.select(_, x: int, x) => x
  rule select-in-true:   arith.select(b, arith.select(b, x: int, _), y) => arith.select(b, x, y)
  rule select-in-false:  arith.select(b, x: int, arith.select(b, _, y)) => arith.select(b, x, y)

  // Each applies only at the widths for which its result is a valid cast.
  rule extui-extui:      arith.extui(arith.extui(x)) => arith.extui(x)
  rule extsi-extsi:      arith.extsi(arith.extsi(x)) => arith.extsi(x)
  rule extsi-extui:      arith.extsi(arith.extui(x)) => arith.extui(x)
  rule trunc-trunc:      arith.trunci(arith.trunci(x)) => arith.trunci(x)
  rule trunc-extui-back: arith.trunci(arith.extui(x)) => x
  rule trunc-extsi-back: arith.trunci(arith.extsi(x)) => x
  rule trunc-extui-down: arith.trunci(arith.extui(x)) => arith.trunci(x)
  rule trunc-extsi-down: arith.trunci(arith.extsi(x)) => arith.trunci(x)
  rule trunc-extui-up:   arith.trunci(arith.extui(x)) => arith.extui(x)
  rule trunc-extsi-up:   arith.trunci(arith.extsi(x)) => arith.extsi(x)
  rule cast-to-index-and-back: arith.index_cast(arith.index_cast(x): index) => x if width(x) <= 64
  rule cast-to-i64-and-back:   arith.index_cast(arith.index_cast(x: index): i64) => x

  rule index-add-zero:   index.add(x, const 0) => x
  rule index-sub-const:  index.sub(x, const c) => index.add(x, const -c)
  rule index-sub-self:   index.sub(x, x) => const 0
  rule index-add-add:    index.add(index.add(x, const c), const d) => index.add(x, const c + d)
  rule index-mul-zero:   index.mul(_, const 0) => const 0
  rule index-mul-one:    index.mul(x, const 1) => x
  rule index-mul-mul:    index.mul(index.mul(x, const c), const d) => index.mul(x, const c * d)

  // Upstream's folders have to be proved at each use, so they go last.
  use inherited
}
