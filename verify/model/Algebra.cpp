#include "verify/model/Algebra.h"

#include "verify/scalar/Primitive.h"

namespace nform::model {

TypedAttr neutralElement(StringRef name, Type type,
                         arith::FastMathFlags flags) {
  using Flags = arith::FastMathFlags;
  if (!name.consume_front("arith."))
    return nullptr;
  if (auto floatType = dyn_cast<FloatType>(type)) {
    const llvm::fltSemantics &format = floatType.getFloatSemantics();
    if (!APFloat::isIEEELikeFP(format) || !APFloat::semanticsHasInf(format))
      return nullptr;
    if (name == "addf")
      return FloatAttr::get(type, APFloat::getZero(format, /*Negative=*/true));
    if (name == "mulf")
      return FloatAttr::get(type, APFloat::getOne(format));
    bool skipsNaN = name == "maxnumf" || name == "minnumf";
    if (skipsNaN && !bitEnumContainsAny(flags, Flags::nnan))
      return FloatAttr::get(type, APFloat::getQNaN(format));
    bool isMax = name.starts_with("max");
    if (skipsNaN || name == "maximumf" || name == "minimumf")
      return FloatAttr::get(type, bitEnumContainsAny(flags, Flags::ninf)
                                      ? APFloat::getLargest(format, isMax)
                                      : APFloat::getInf(format, isMax));
    return nullptr;
  }
  if (!type.isIntOrIndex() || !bitWidthOf(type))
    return nullptr;
  unsigned width = bitWidthOf(type);
  if (name == "addi" || name == "ori" || name == "xori" || name == "maxui")
    return IntegerAttr::get(type, APInt::getZero(width));
  if (name == "muli")
    return IntegerAttr::get(type, APInt(width, 1));
  if (name == "andi" || name == "minui")
    return IntegerAttr::get(type, APInt::getAllOnes(width));
  if (name == "maxsi")
    return IntegerAttr::get(type, APInt::getSignedMinValue(width));
  if (name == "minsi")
    return IntegerAttr::get(type, APInt::getSignedMaxValue(width));
  return nullptr;
}

bool isExactlyAssociative(StringRef name) {
  return name.consume_front("arith.") &&
         llvm::is_contained({"addi", "muli", "andi", "ori", "xori", "minsi",
                             "maxsi", "minui", "maxui", "minimumf", "maximumf"},
                            name);
}

bool isFloatSumOrProduct(StringRef name) {
  return name == "arith.addf" || name == "arith.mulf";
}

void admitNeutralElement(Operation *combiner) {
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(combiner);
  if (!flagged || !flagged.getFastMathFlagsAttr())
    return;
  using Flags = arith::FastMathFlags;
  combiner->setAttr(flagged.getFastMathAttrName(),
                    arith::FastMathFlagsAttr::get(
                        combiner->getContext(),
                        bitEnumClear(flagged.getFastMathFlagsAttr().getValue(),
                                     Flags::nnan | Flags::ninf)));
}

arith::FastMathFlags fastMathOf(const ScalarOp &op) {
  auto flags = op.attributes.getAs<arith::FastMathFlagsAttr>("fastmath");
  return flags ? flags.getValue() : arith::FastMathFlags::none;
}

arith::IntegerOverflowFlags overflowFlagsOf(const ScalarOp &op) {
  auto flags =
      op.attributes.getAs<arith::IntegerOverflowFlagsAttr>("overflowFlags");
  return flags ? flags.getValue() : arith::IntegerOverflowFlags::none;
}

std::string combinerName(vector::CombiningKind kind, Type type) {
  std::string name = "arith." + vector::stringifyCombiningKind(kind).str();
  if (kind == vector::CombiningKind::ADD || kind == vector::CombiningKind::MUL)
    return name + (isa<FloatType>(type) ? "f" : "i");
  return name.size() <= strlen("arith.xor") ? name + "i" : name;
}

std::string combinerName(arith::AtomicRMWKind kind) {
  StringRef verb = stringifyAtomicRMWKind(kind);
  return "arith." + verb.str() +
         (verb.ends_with("s") || verb.ends_with("u") ? "i" : "");
}

} // namespace nform::model
