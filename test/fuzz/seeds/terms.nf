version 1
form a { confluent forbid arith.subi(_, const _) obstruction "why" at arith.subi
  rule r: arith.subi<nsw>(x, const c) => arith.addi(x, const -c) if c != smin(x)
  rule s: arith.muli(x: i8, const c) => arith.shli(x, const log2(c) % 3) if is_pow2(c) && c << 1 > 0
  rule t: arith.addf(x: T, const c) => arith.mulf(x, const c / 2.0) if c < 1.5e3
  rule u: arith.select(b, x, y) => arith.select(arith.cmpi<ult>(x, y), x, y) }
