#include "verify/scalar/Primitive.h"

#include "mlir/Dialect/Index/IR/IndexAttrs.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

namespace nform {
namespace {

const Primitive::Function libraryFunctions[] = {
    {"math.acos", ::acosf, ::acos, -1, 1},
    {"math.acosh", ::acoshf, ::acosh, 1, HUGE_VAL},
    {"math.asin", ::asinf, ::asin, -1, 1},
    {"math.asinh", ::asinhf, ::asinh, -HUGE_VAL, HUGE_VAL},
    {"math.atan", ::atanf, ::atan, -HUGE_VAL, HUGE_VAL},
    {"math.atanh", ::atanhf, ::atanh, -1, 1},
    {"math.cbrt", ::cbrtf, ::cbrt, -HUGE_VAL, HUGE_VAL},
    {"math.cos", ::cosf, ::cos, -HUGE_VAL, HUGE_VAL},
    {"math.cosh", ::coshf, ::cosh, -HUGE_VAL, HUGE_VAL},
    {"math.erf", ::erff, ::erf, -HUGE_VAL, HUGE_VAL},
    {"math.erfc", ::erfcf, ::erfc, -HUGE_VAL, HUGE_VAL},
    {"math.exp", ::expf, ::exp, -HUGE_VAL, HUGE_VAL},
    {"math.exp2", ::exp2f, ::exp2, -HUGE_VAL, HUGE_VAL},
    {"math.expm1", ::expm1f, ::expm1, -HUGE_VAL, HUGE_VAL},
    {"math.log", ::logf, ::log, 0, HUGE_VAL},
    {"math.log10", ::log10f, ::log10, 0, HUGE_VAL},
    {"math.log1p", ::log1pf, ::log1p, -1, HUGE_VAL},
    {"math.log2", ::log2f, ::log2, 0, HUGE_VAL},
    {"math.sin", ::sinf, ::sin, -HUGE_VAL, HUGE_VAL},
    {"math.sinh", ::sinhf, ::sinh, -HUGE_VAL, HUGE_VAL},
    {"math.tan", ::tanf, ::tan, -HUGE_VAL, HUGE_VAL},
    {"math.tanh", ::tanhf, ::tanh, -HUGE_VAL, HUGE_VAL},
};

/// The primitive of each op's first result, before attributes are read.
const llvm::StringMap<Primitive> &primitivesByName() {
  static const llvm::StringMap<Primitive> primitives = [] {
    using P = Primitive;
    llvm::StringMap<Primitive> table = {
        {"arith.addf", {P::AddF, 2}},
        {"arith.addi", {P::AddI, 2}},
        {"arith.addui_extended", {P::AddI, 2}},
        {"arith.andi", {P::AndI, 2}},
        {"arith.bitcast", {P::Bitcast, 1}},
        {"arith.ceildivsi", {P::CeilDivS, 2}},
        {"arith.ceildivui", {P::CeilDivU, 2}},
        {"arith.cmpf", {P::CmpF, 2}},
        {"arith.cmpi", {P::CmpI, 2}},
        {"arith.constant", {P::Constant, 0}},
        {"arith.divf", {P::DivF, 2}},
        {"arith.divsi", {P::DivS, 2}},
        {"arith.divui", {P::DivU, 2}},
        {"arith.extf", {P::CastF, 1}},
        {"arith.extsi", {P::CastS, 1}},
        {"arith.extui", {P::CastU, 1}},
        {"arith.floordivsi", {P::FloorDivS, 2}},
        {"arith.fptosi", {P::FPToSI, 1}},
        {"arith.fptoui", {P::FPToUI, 1}},
        {"arith.index_cast", {P::CastS, 1}},
        {"arith.index_castui", {P::CastU, 1}},
        {"arith.maximumf", {P::MaximumF, 2}},
        {"arith.maxnumf", {P::MaxNumF, 2}},
        {"arith.maxsi", {P::MaxS, 2}},
        {"arith.maxui", {P::MaxU, 2}},
        {"arith.minimumf", {P::MinimumF, 2}},
        {"arith.minnumf", {P::MinNumF, 2}},
        {"arith.minsi", {P::MinS, 2}},
        {"arith.minui", {P::MinU, 2}},
        {"arith.mulf", {P::MulF, 2}},
        {"arith.muli", {P::MulI, 2}},
        {"arith.mulsi_extended", {P::MulI, 2}},
        {"arith.mului_extended", {P::MulI, 2}},
        {"arith.negf", {P::NegF, 1}},
        {"arith.ori", {P::OrI, 2}},
        {"arith.remf", {P::RemF, 2}},
        {"arith.remsi", {P::RemS, 2}},
        {"arith.remui", {P::RemU, 2}},
        {"arith.scaling_extf", {P::ScaleUp, 2}},
        {"arith.scaling_truncf", {P::ScaleDown, 2}},
        {"arith.select", {P::Select, 3}},
        {"arith.shli", {P::ShL, 2}},
        {"arith.shrsi", {P::ShRS, 2}},
        {"arith.shrui", {P::ShRU, 2}},
        {"arith.sitofp", {P::SIToFP, 1}},
        {"arith.subf", {P::SubF, 2}},
        {"arith.subi", {P::SubI, 2}},
        {"arith.truncf", {P::CastF, 1}},
        {"arith.trunci", {P::CastU, 1}},
        {"arith.uitofp", {P::UIToFP, 1}},
        {"arith.xori", {P::XOrI, 2}},
        {"index.add", {P::AddI, 2}},
        {"index.and", {P::AndI, 2}},
        {"index.bool.constant", {P::Constant, 0}},
        {"index.casts", {P::CastS, 1}},
        {"index.castu", {P::CastU, 1}},
        {"index.ceildivs", {P::CeilDivS, 2}},
        {"index.ceildivu", {P::CeilDivU, 2}},
        {"index.cmp", {P::CmpI, 2}},
        {"index.constant", {P::Constant, 0}},
        {"index.divs", {P::DivS, 2}},
        {"index.divu", {P::DivU, 2}},
        {"index.floordivs", {P::FloorDivS, 2}},
        {"index.maxs", {P::MaxS, 2}},
        {"index.maxu", {P::MaxU, 2}},
        {"index.mins", {P::MinS, 2}},
        {"index.minu", {P::MinU, 2}},
        {"index.mul", {P::MulI, 2}},
        {"index.or", {P::OrI, 2}},
        {"index.rems", {P::RemS, 2}},
        {"index.remu", {P::RemU, 2}},
        {"index.shl", {P::ShL, 2}},
        {"index.shrs", {P::ShRS, 2}},
        {"index.shru", {P::ShRU, 2}},
        {"index.sizeof", {P::Constant, 0}},
        {"index.sub", {P::SubI, 2}},
        {"index.xor", {P::XOrI, 2}},
        {"math.absf", {P::AbsF, 1}},
        {"math.absi", {P::AbsI, 1}},
        {"math.atan2", {P::Atan2, 2}},
        {"math.ceil", {P::RoundToIntegral, 1}},
        {"math.clampf", {P::ClampF, 3}},
        {"math.copysign", {P::CopySign, 2}},
        {"math.ctlz", {P::Ctlz, 1}},
        {"math.ctpop", {P::CtPop, 1}},
        {"math.cttz", {P::Cttz, 1}},
        {"math.floor", {P::RoundToIntegral, 1}},
        {"math.fma", {P::Fma, 3}},
        {"math.fpowi", {P::FPowI, 2}},
        {"math.ipowi", {P::IPowI, 2}},
        {"math.isfinite", {P::IsFinite, 1}},
        {"math.isinf", {P::IsInf, 1}},
        {"math.isnan", {P::IsNaN, 1}},
        {"math.isnormal", {P::IsNormal, 1}},
        {"math.powf", {P::PowF, 2}},
        {"math.round", {P::RoundToIntegral, 1}},
        {"math.roundeven", {P::RoundToIntegral, 1}},
        {"math.rsqrt", {P::Rsqrt, 1}},
        {"math.sincos", {P::Transcendental, 1}},
        {"math.sqrt", {P::Sqrt, 1}},
        {"math.trunc", {P::RoundToIntegral, 1}},
        {"llvm.mlir.poison", {P::Poison, 0}},
        {"ub.poison", {P::Poison, 0}},
    };
    for (const P::Function &function : libraryFunctions)
      table[function.name] = {
          .kind = P::Transcendental, .arity = 1, .function = &function};
    table["math.sincos"].function = table["math.sin"].function;
    table["math.ceil"].rounding = llvm::RoundingMode::TowardPositive;
    table["math.floor"].rounding = llvm::RoundingMode::TowardNegative;
    table["math.round"].rounding = llvm::RoundingMode::NearestTiesToAway;
    table["math.trunc"].rounding = llvm::RoundingMode::TowardZero;
    return table;
  }();
  return primitives;
}

llvm::RoundingMode roundingOf(arith::RoundingMode mode) {
  switch (mode) {
  case arith::RoundingMode::downward:
    return llvm::RoundingMode::TowardNegative;
  case arith::RoundingMode::upward:
    return llvm::RoundingMode::TowardPositive;
  case arith::RoundingMode::toward_zero:
    return llvm::RoundingMode::TowardZero;
  case arith::RoundingMode::to_nearest_away:
    return llvm::RoundingMode::NearestTiesToAway;
  case arith::RoundingMode::to_nearest_even:
    break;
  }
  return llvm::RoundingMode::NearestTiesToEven;
}

/// False for an attribute that could change the meaning in a way we do not
/// know.
bool readAttribute(NamedAttribute named, Primitive &primitive) {
  Attribute value = named.getValue();
  if (auto flags = dyn_cast<arith::FastMathFlagsAttr>(value)) {
    primitive.fastMath = flags.getValue();
    return true;
  }
  if (auto flags = dyn_cast<arith::IntegerOverflowFlagsAttr>(value)) {
    using Flags = arith::IntegerOverflowFlags;
    primitive.noSignedWrap = bitEnumContainsAny(flags.getValue(), Flags::nsw);
    primitive.noUnsignedWrap = bitEnumContainsAny(flags.getValue(), Flags::nuw);
    return true;
  }
  if (auto predicate = dyn_cast<index::IndexCmpPredicateAttr>(value)) {
    primitive.integerPredicate = *arith::symbolizeCmpIPredicate(
        index::stringifyIndexCmpPredicate(predicate.getValue()));
    return true;
  }
  StringRef name = named.getName().strref();
  auto number = dyn_cast<IntegerAttr>(value);
  if (name == "predicate" && number) {
    primitive.integerPredicate = arith::CmpIPredicate(number.getInt());
    primitive.floatPredicate = arith::CmpFPredicate(number.getInt());
  } else if (name == "roundingmode" && number) {
    primitive.rounding = roundingOf(arith::RoundingMode(number.getInt()));
  } else if (name == "isExact") {
    primitive.exact = true;
  } else if (name == "value") {
    if (isa<IntegerAttr, FloatAttr>(value))
      primitive.constant = cast<TypedAttr>(value);
  } else {
    // A dialect prefix marks an attribute that is not the op's own.
    return name.contains('.');
  }
  return true;
}

} // namespace

ArrayRef<StringRef> Primitive::attributesRead() {
  static constexpr StringRef names[] = {"fastmath",  "overflowFlags", "pred",
                                        "predicate", "roundingmode",  "isExact",
                                        "value"};
  return names;
}

std::optional<Primitive> Primitive::of(const ScalarOp &op) {
  auto found = primitivesByName().find(op.name.getStringRef());
  if (found == primitivesByName().end() || !op.type.isIntOrIndexOrFloat() ||
      bitWidthOf(op.type) == 0)
    return std::nullopt;
  Primitive primitive = found->second;
  primitive.type = op.type;
  if (op.attributes)
    for (NamedAttribute named : op.attributes)
      if (!readAttribute(named, primitive))
        return std::nullopt;

  if (primitive.kind == Constant) {
    if (op.is("index.sizeof"))
      primitive.constant = IntegerAttr::get(op.type, 64);
    if (!primitive.constant || primitive.constant.getType() != op.type)
      return std::nullopt;
  }
  if (op.resultNumber == 0)
    return primitive;
  if (op.is("arith.addui_extended"))
    primitive.kind = Carry;
  else if (op.is("arith.mulsi_extended"))
    primitive.kind = MulHighS;
  else if (op.is("arith.mului_extended"))
    primitive.kind = MulHighU;
  else if (op.is("math.sincos"))
    primitive.function = primitivesByName().at("math.cos").function;
  else
    return std::nullopt;
  return primitive;
}

bool Primitive::isCommutative() const {
  using F = arith::CmpFPredicate;
  if (kind == CmpI)
    return integerPredicate == arith::CmpIPredicate::eq ||
           integerPredicate == arith::CmpIPredicate::ne;
  if (kind == CmpF)
    return llvm::is_contained({F::OEQ, F::ONE, F::UEQ, F::UNE, F::ORD, F::UNO,
                               F::AlwaysFalse, F::AlwaysTrue},
                              floatPredicate);
  return llvm::is_contained({AddI, MulI, AndI, OrI, XOrI, MaxS, MaxU, MinS,
                             MinU, Carry, MulHighS, MulHighU, AddF, MulF,
                             MaximumF, MinimumF, MaxNumF, MinNumF},
                            kind);
}

std::vector<StringRef> coveredScalarOps() {
  std::vector<StringRef> names;
  llvm::append_range(names, primitivesByName().keys());
  llvm::sort(names);
  return names;
}

bool isCoveredScalarOp(OperationName name) {
  return primitivesByName().contains(name.getStringRef());
}

bool isCommutative(const ScalarOp &op) {
  std::optional<Primitive> primitive = Primitive::of(op);
  return primitive && primitive->isCommutative();
}

bool canBeUndefined(const ScalarOp &op) {
  std::optional<Primitive> primitive = Primitive::of(op);
  return !primitive || primitive->isDivision() ||
         primitive->kind == Primitive::IPowI;
}

} // namespace nform
