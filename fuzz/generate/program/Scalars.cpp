#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

StringRef floatFlags(ProgramWriter &w) {
  if (!w.mayPoison() || !w.choices.wants("flags.fastmath", 25))
    return "";
  return w.choices.among({" fastmath<contract>", " fastmath<nsz>",
                          " fastmath<nnan>", " fastmath<ninf>",
                          " fastmath<reassoc>", " fastmath<nnan,nsz>",
                          " fastmath<fast>"});
}

static StringRef flagsFor(ProgramWriter &w, StringRef op, const Ty &type) {
  if (type.isFloat())
    return floatFlags(w);
  if (!w.mayPoison())
    return "";
  op.consume_front("arith.");
  if (llvm::is_contained({"addi", "subi", "muli", "shli", "trunci"}, op) &&
      w.choices.wants("flags.overflow", 50))
    return w.choices.among(
        {" overflow<nsw>", " overflow<nuw>", " overflow<nsw, nuw>"});
  if (llvm::is_contained({"divsi", "divui", "shrsi", "shrui"}, op) &&
      w.choices.wants("flags.exact", 20))
    return " exact";
  return "";
}

static StringRef roundingMode(ProgramWriter &w) {
  if (!w.choices.wants("cast.rounding-mode", 20))
    return "";
  return w.choices.among({" to_nearest_even", " downward", " upward",
                          " toward_zero", " to_nearest_away"});
}

static Val writeBinary(ProgramWriter &w, StringRef op, const Val &a,
                       const Val &b) {
  if (op.starts_with("index."))
    return w.op(a.type, "$0 $1, $2", {op, a, b});
  return w.op(a.type, "$0 $1, $2$3 : $T", {op, a, b, flagsFor(w, op, a.type)});
}

Val splatOf(ProgramWriter &w, const Ty &type, int64_t value) {
  if (!type.isStatic())
    return w.op(type, "tensor.splat $0[$1] : $T",
                {splatOf(w, type.scalar(), value), w.dynamic(type.shape)});
  return w.op(type,
              type.kind == Ty::Scalar ? "arith.constant $0 : $T"
                                      : "arith.constant dense<$0> : $T",
              {value});
}

static StringRef chooseOp(ProgramWriter &w, ArrayRef<Choices::Option> ops) {
  return ops[w.choices.choose(ops)].feature;
}

static bool usesIndexDialect(ProgramWriter &w, const Ty &type) {
  return type.kind == Ty::Scalar && type.isIndex() &&
         w.choices.wants("arith.as-index-dialect", 35);
}

Val applyBinary(ProgramWriter &w, const Val &a, const Val &b) {
  StringRef op;
  if (a.type.isFloat())
    op = chooseOp(w, {{"arith.addf", 30},
                      {"arith.subf", 20},
                      {"arith.mulf", 25},
                      {"arith.divf", 6},
                      {"arith.maximumf", 3},
                      {"arith.minimumf", 3},
                      {"arith.maxnumf", 2},
                      {"arith.minnumf", 2},
                      {"arith.remf", 1},
                      {"math.copysign", 2}});
  else if (usesIndexDialect(w, a.type))
    op = w.choices.among({"index.add", "index.sub", "index.mul", "index.and",
                          "index.or", "index.xor", "index.maxs", "index.mins",
                          "index.maxu", "index.minu"});
  else
    op = chooseOp(w, {{"arith.addi", 25},
                      {"arith.subi", 20},
                      {"arith.muli", 18},
                      {"arith.andi", 6},
                      {"arith.ori", 6},
                      {"arith.xori", 8},
                      {"arith.maxsi", 3},
                      {"arith.minsi", 3},
                      {"arith.maxui", 3},
                      {"arith.minui", 3}});
  return writeBinary(w, op, a, b);
}

Reducer anyReducer(ProgramWriter &w, const Ty &type) {
  static constexpr Reducer floats[] = {
      {"arith.addf", "add"},          {"arith.mulf", "mul"},
      {"arith.maximumf", "maximumf"}, {"arith.minimumf", "minimumf"},
      {"arith.maxnumf", "maxnumf"},   {"arith.minnumf", "minnumf"}};
  static constexpr Reducer integers[] = {
      {"arith.addi", "add"},    {"arith.muli", "mul"},
      {"arith.maxsi", "maxsi"}, {"arith.minsi", "minsi"},
      {"arith.maxui", "maxui"}, {"arith.minui", "minui"},
      {"arith.andi", "and"},    {"arith.ori", "or"},
      {"arith.xori", "xor"}};
  ArrayRef<Reducer> all = type.isFloat() ? ArrayRef(floats) : integers;
  return w.choices.wants("reduce.not-sum", 45) ? w.choices.among(all) : all[0];
}

Val applyReducer(ProgramWriter &w, const Val &a, const Val &b) {
  return writeBinary(w, anyReducer(w, a.type).op, a, b);
}

Val convert(ProgramWriter &w, const Val &value, StringRef element) {
  const Ty &from = value.type;
  Ty to = from.of(element);
  if (from.element == element)
    return value;
  auto through = [&](StringRef middle) {
    return convert(w, convert(w, value, middle), element);
  };
  auto cast = [&](StringRef op) {
    return w.op(to, "$0 $1$2 : &1 to $T",
                {op, value,
                 op == "arith.trunci"   ? flagsFor(w, op, to)
                 : op == "arith.truncf" ? roundingMode(w)
                                        : ""});
  };
  auto signedOr = [&](StringRef withSign, StringRef without) {
    return cast(w.choices.wants("cast.unsigned", 40) ? without : withSign);
  };
  if (from.isIndex() || to.isIndex()) {
    if (from.isFloat() || to.isFloat())
      return through("i32");
    return from.kind == Ty::Scalar && w.choices.chance(20)
               ? signedOr("index.casts", "index.castu")
               : signedOr("arith.index_cast", "arith.index_castui");
  }
  if (from.isFloat() && to.isFloat())
    return from.width() == to.width()
               ? through("f32")
               : cast(from.width() < to.width() ? "arith.extf"
                                                : "arith.truncf");
  if (to.isFloat())
    return signedOr("arith.sitofp", "arith.uitofp");
  if (!from.isFloat())
    return from.width() > to.width() ? cast("arith.trunci")
                                     : signedOr("arith.extsi", "arith.extui");
  // A float that does not fit gives poison.
  if (w.mayPoison())
    return signedOr("arith.fptosi", "arith.fptoui");
  return convert(w,
                 w.op(from.of("i1"), "arith.cmpf ogt, $0, $1 : &0",
                      {value, constantOf(w, from)}),
                 element);
}

static Made binaryOf(ProgramWriter &w, const Ty &type) {
  Val a = produce(w, type);
  Val b = w.choices.wants("operand.constant", 20) ? constantOf(w, type)
                                                  : produce(w, type);
  return w.choices.chance(25) ? applyBinary(w, b, a) : applyBinary(w, a, b);
}

static Made unaryOf(ProgramWriter &w, const Ty &type) {
  return applyUnary(w, produce(w, type));
}

/// Never 0, and for a signed division never -1.
static Val divisorOf(ProgramWriter &w, const Ty &type, bool isSigned) {
  int64_t most = llvm::maxIntN(type.width());
  switch (w.choices.choose(
      {{"divisor.constant", 50},
       {"divisor.guarded", 25},
       {"divisor.argument", type.kind == Ty::Scalar ? 30U : 0U}})) {
  case 0:
    return splatOf(w, type,
                   w.choices.among<int64_t>(
                       {1, 2, 3, 4, -2, 7, -3, most, -most - 1, -most}));
  case 1: {
    Val raw = produceExact(w, type);
    return writeBinary(w, isSigned ? "arith.maxsi" : "arith.maxui", raw,
                       splatOf(w, type, 1));
  }
  default:
    // It is 0 in the valuations that never get here.
    Values pinned(valuationCount, 0);
    for (size_t point = 0; point < w.space.size(); ++point)
      if (int64_t &value = pinned[w.space.ancestor(0, point)]; value == 0)
        value = w.choices.among({3, 1, 2, -2, 7, -5});
    return w.argument(type, pinned);
  }
}

static Made quotientOf(ProgramWriter &w, const Ty &type) {
  if (type.isFloat() || type.isBool())
    return {};
  StringRef op =
      usesIndexDialect(w, type)
          ? w.choices.among({"index.divs", "index.divu", "index.rems",
                             "index.remu", "index.ceildivs", "index.ceildivu",
                             "index.floordivs"})
          : w.choices.among({"arith.divsi", "arith.divui", "arith.remsi",
                             "arith.remui", "arith.ceildivsi",
                             "arith.ceildivui", "arith.floordivsi"});
  Val dividend = produce(w, type);
  return writeBinary(w, op, dividend, divisorOf(w, type, !op.contains('u')));
}

static Made shiftOf(ProgramWriter &w, const Ty &type) {
  if (type.isFloat() || type.isBool())
    return {};
  StringRef op =
      usesIndexDialect(w, type)
          ? w.choices.among({"index.shl", "index.shrs", "index.shru"})
          : w.choices.among({"arith.shli", "arith.shrsi", "arith.shrui"});
  Val value = produce(w, type);
  int64_t last = type.width() - 1;
  if (!w.choices.wants("shift.variable", 35))
    return writeBinary(
        w, op, value,
        splatOf(w, type,
                w.choices.among<int64_t>({1, 0, 2, last, last / 2 + 1})));
  Val amount = produce(w, type);
  if (!w.mayPoison())
    amount = writeBinary(w, "arith.andi", amount, splatOf(w, type, last));
  return writeBinary(w, op, value, amount);
}

static Made comparisonOf(ProgramWriter &w, const Ty &type) {
  if (!type.isBool())
    return {};
  Ty compared = type.of(anyElement(w));
  Val a = produce(w, compared), b = produce(w, compared);
  if (compared.isFloat())
    return w.op(
        type, "arith.cmpf $0, $1, $2$3 : &1",
        {w.choices.among({"olt", "oeq", "ogt", "oge", "ole", "one", "ord",
                          "ueq", "ugt", "uge", "ult", "ule", "une", "uno"}),
         a, b, floatFlags(w)});
  return w.op(type,
              usesIndexDialect(w, compared) ? "index.cmp $0($1, $2)"
                                            : "arith.cmpi $0, $1, $2 : &1",
              {w.choices.among({"slt", "eq", "ne", "sle", "sgt", "sge", "ult",
                                "ule", "ugt", "uge"}),
               a, b});
}

static Made selectionOf(ProgramWriter &w, const Ty &type) {
  Ty test = w.choices.chance(70) ? type.of("i1") : Ty{Ty::Scalar, "i1"};
  // Its operands come first, so that the test can be about them.
  Val a = produce(w, type), b = produce(w, type);
  return w.op(type,
              test.kind == Ty::Scalar ? "arith.select $0, $1, $2 : $T"
                                      : "arith.select $0, $1, $2 : &0, $T",
              {test.kind == Ty::Scalar && type.kind == Ty::Tensor
                   ? produceExact(w, test)
                   : produce(w, test),
               a, b});
}

static Made conversionOf(ProgramWriter &w, const Ty &type) {
  StringRef from = anyElement(w);
  if (from == type.element || w.choices.chance(30))
    from = type.isFloat() && w.choices.chance(60)
               ? w.choices.among({"f32", "f64", "f16"})
               : w.choices.among({"i8", "i32", "i64", "i16", "i1", "index"});
  if (from == type.element)
    return {};
  return convert(w, produce(w, type.of(from)), type.element);
}

static Made extendedOf(ProgramWriter &w, const Ty &type) {
  if (type.isFloat() || type.kind == Ty::Tensor)
    return {};
  Vals operands = {produce(w, type), produce(w, type)};
  if (w.choices.chance(35)) {
    Vals sum = w.ops({type, type.of("i1")}, "arith.addui_extended $0 : $T",
                     {operands});
    return convert(w, w.choices.among(sum), type.element);
  }
  return w.choices.among(w.ops({type, type}, "arith.mul$0i_extended $1 : $2",
                               {w.choices.among({"s", "u"}), operands, type}));
}

static Made reinterpretationOf(ProgramWriter &w, const Ty &type) {
  if (type.isIndex() || type.width() < 16)
    return {};
  SmallVector<StringRef> others;
  for (StringRef other : {"i16", "i32", "i64", "f16", "f32", "f64", "bf16"})
    if (other != type.element && type.of(other).width() == type.width())
      others.push_back(other);
  return w.op(type, "arith.bitcast $0 : &0 to $T",
              {produce(w, type.of(w.choices.among(others)))});
}

static Made poisonOf(ProgramWriter &w, const Ty &type) {
  return w.mayPoison() ? w.op(type, "ub.poison : $T") : Made();
}

ArrayRef<Producer> elementwiseProducers() {
  constexpr unsigned lanes = scalars | vectors;
  static constexpr Producer table[] = {
      {"elementwise.binary", 100, lanes, binaryOf},
      {"elementwise.unary", 15, lanes, unaryOf},
      {"elementwise.divide", 20, lanes, quotientOf},
      {"elementwise.shift", 15, lanes, shiftOf},
      {"elementwise.compare", 250, anyValues, comparisonOf},
      {"elementwise.select", 15, lanes, selectionOf},
      {"elementwise.cast", 25, lanes, conversionOf},
      {"elementwise.extended", 4, lanes, extendedOf},
      {"elementwise.bitcast", 2, lanes, reinterpretationOf},
      {"elementwise.poison", 3, lanes, poisonOf},
      {"tensor.arith.binary", 6, tensors, binaryOf},
      {"tensor.arith.cast", 2, tensors, conversionOf},
      {"tensor.arith.select", 2, tensors, selectionOf}};
  return table;
}

} // namespace nform::fuzz::synth
