// The ops of the math dialect, on scalars and vectors.

#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

Val applyUnary(ProgramWriter &w, const Val &value) {
  const Ty &type = value.type;
  if (!type.isFloat()) {
    if (type.isIndex() || !w.choices.wants("math.bits", 30))
      return applyBinary(w, value, constantOf(w, type));
    return w.op(type, "math.$0 $1 : $T",
                {w.choices.among({"absi", "ctlz", "cttz", "ctpop"}), value});
  }
  StringRef op = "arith.negf";
  if (w.choices.wants("math.rounding", 40))
    op = w.choices.among({"math.absf", "math.ceil", "math.floor", "math.round",
                          "math.roundeven", "math.trunc", "math.sqrt"});
  else if (w.choices.wants("math.transcendental", 20))
    op = w.choices.among(
        {"math.exp",   "math.tanh",  "math.log",   "math.exp2",  "math.rsqrt",
         "math.sin",   "math.cos",   "math.sinh",  "math.cosh",  "math.tan",
         "math.asinh", "math.acosh", "math.atanh", "math.log1p", "math.expm1",
         "math.erf",   "math.erfc",  "math.asin",  "math.acos",  "math.atan",
         "math.log2",  "math.log10", "math.cbrt"});
  return w.op(type, "$0 $1$2 : $T", {op, value, floatFlags(w)});
}

static Made ternaryOf(ProgramWriter &w, const Ty &type) {
  if (!type.isFloat())
    return {};
  return w.op(
      type,
      w.choices.wants("math.clampf", 25) ? "math.clampf $0 to [$1, $2]$3 : $T"
                                         : "math.fma $0, $1, $2$3 : $T",
      {produce(w, type), produce(w, type), produce(w, type), floatFlags(w)});
}

static Made powerOf(ProgramWriter &w, const Ty &type) {
  if (type.isBool() || type.isIndex())
    return {};
  Val base = produce(w, type);
  if (!type.isFloat())
    return w.op(type, "math.ipowi $0, $1 : $T",
                {base, splatOf(w, type, w.choices.below(5))});
  if (w.choices.chance(50))
    return w.op(type, "math.powf $0, $1$2 : $T",
                {base, produce(w, type), floatFlags(w)});
  return w.op(type, "math.fpowi $0, $1 : $T, &1",
              {base, splatOf(w, type.of("i32"), w.choices.between(-3, 4))});
}

static Made angularOf(ProgramWriter &w, const Ty &type) {
  if (!type.isFloat())
    return {};
  if (w.choices.chance(50))
    return w.op(type, "math.atan2 $0, $1$2 : $T",
                {produce(w, type), produce(w, type), floatFlags(w)});
  return w.choices.among(w.ops({type, type}, "math.sincos $0$1 : &0",
                               {produce(w, type), floatFlags(w)}));
}

static Made classOf(ProgramWriter &w, const Ty &type) {
  Ty tested = type.of(anyElement(w));
  if (!type.isBool() || !tested.isFloat())
    return {};
  return w.op(type, "math.is$0 $1 : &1",
              {w.choices.among({"nan", "inf", "finite", "normal"}),
               produce(w, tested)});
}

ArrayRef<Producer> mathProducers() {
  constexpr unsigned lanes = scalars | vectors;
  static constexpr Producer table[] = {{"math.fma", 4, lanes, ternaryOf},
                                       {"math.pow", 2, lanes, powerOf},
                                       {"math.angle", 1, lanes, angularOf},
                                       {"math.class", 30, lanes, classOf}};
  return table;
}

} // namespace nform::fuzz::synth
