#include "verify/scalar/Spelling.h"

#include "verify/scalar/Primitive.h"

#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace nform {

static const llvm::StringMap<std::string> &llvmSpellings() {
  static const llvm::StringMap<std::string> spellings = [] {
    llvm::StringMap<std::string> table{
        {"llvm.ashr", "arith.shrsi"},
        {"llvm.lshr", "arith.shrui"},
        {"llvm.sdiv", "arith.divsi"},
        {"llvm.udiv", "arith.divui"},
        {"llvm.srem", "arith.remsi"},
        {"llvm.urem", "arith.remui"},
        {"llvm.icmp", "arith.cmpi"},
        {"llvm.sext", "arith.extsi"},
        {"llvm.zext", "arith.extui"},
        {"llvm.fpext", "arith.extf"},
        {"llvm.fptrunc", "arith.truncf"},
        {"llvm.intr.smax", "arith.maxsi"},
        {"llvm.intr.smin", "arith.minsi"},
        {"llvm.intr.umax", "arith.maxui"},
        {"llvm.intr.umin", "arith.minui"},
        {"llvm.intr.abs", "math.absi"},
        {"llvm.intr.fabs", "math.absf"},
        {"llvm.intr.pow", "math.powf"},
        {"llvm.intr.powi", "math.fpowi"},
        {"llvm.intr.rint", "math.roundeven"},
        {"llvm.intr.nearbyint", "math.roundeven"}};
    for (std::string verb :
         {"add", "sub", "mul", "and", "or", "xor", "shl", "trunc"})
      table["llvm." + verb] = "arith." + verb + "i";
    for (std::string verb : {"add", "sub", "mul", "div", "rem", "neg", "cmp"})
      table["llvm.f" + verb] = "arith." + verb + "f";
    for (std::string verb :
         {"select", "bitcast", "sitofp", "uitofp", "fptosi", "fptoui"})
      table["llvm." + verb] = "arith." + verb;
    for (std::string verb : {"maximum", "minimum", "maxnum", "minnum"})
      table["llvm.intr." + verb] = "arith." + verb + "f";
    for (std::string verb :
         {"acos", "asin", "atan",  "atan2", "ceil",  "copysign",  "cos",
          "cosh", "ctlz", "ctpop", "cttz",  "exp",   "exp2",      "floor",
          "fma",  "log",  "log10", "log2",  "round", "roundeven", "sin",
          "sinh", "sqrt", "tan",   "tanh",  "trunc"})
      table["llvm.intr." + verb] = "math." + verb;
    return table;
  }();
  return spellings;
}

std::vector<StringRef> llvmScalarOps() {
  return {llvmSpellings().keys().begin(), llvmSpellings().keys().end()};
}

ArrayRef<StringRef> attributesOfLlvmScalarOps() {
  static constexpr StringRef names[] = {"fastmathFlags",  "overflowFlags",
                                        "predicate",      "isExact",
                                        "is_zero_poison", "is_int_min_poison"};
  return names;
}

arith::FastMathFlags fastMathOfLlvmOp(Operation *op) {
  using From = LLVM::FastmathFlags;
  using To = arith::FastMathFlags;
  To flags = To::none;
  if (auto given = op->getAttrOfType<LLVM::FastmathFlagsAttr>("fastmathFlags"))
    for (auto [from, to] : {std::pair(From::nnan, To::nnan),
                            {From::ninf, To::ninf},
                            {From::nsz, To::nsz},
                            {From::arcp, To::arcp},
                            {From::contract, To::contract},
                            {From::afn, To::afn},
                            {From::reassoc, To::reassoc}})
      if (bitEnumContainsAny(given.getValue(), from))
        flags = flags | to;
  return flags;
}

bool isPlainLlvmConstant(Operation *op) {
  Type type = op->getResult(0).getType();
  auto value = op->getAttrOfType<TypedAttr>("value");
  return isa_and_present<IntegerAttr, FloatAttr, DenseIntOrFPElementsAttr>(
             value) &&
         (value.getType() == type ||
          (value.getType().isIndex() && type.isSignlessInteger(64)));
}

static ArrayRef<int64_t> lanesOf(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getShape() : ArrayRef<int64_t>();
}

static std::optional<ScalarOp> spellLlvm(Operation *op, StringRef name) {
  MLIRContext *context = op->getContext();
  Type type = op->getResult(0).getType();
  auto isNumber = [](Type each) {
    return getElementTypeOrSelf(each).isIntOrFloat();
  };
  if (!isNumber(type) || !llvm::all_of(op->getOperandTypes(), isNumber) ||
      (isa<LLVM::BitcastOp>(op) &&
       lanesOf(op->getOperand(0).getType()) != lanesOf(type)))
    return std::nullopt;
  context->loadDialect<arith::ArithDialect, math::MathDialect>();
  NamedAttrList attributes;
  if (auto own =
          dyn_cast_or_null<DictionaryAttr>(op->getPropertiesAsAttribute()))
    for (NamedAttribute attribute : own)
      if (!llvm::is_contained(attributesOfLlvmScalarOps(),
                              attribute.getName().strref()) ||
          (attribute.getName().strref().ends_with("_poison") &&
           cast<BoolAttr>(attribute.getValue()).getValue()))
        return std::nullopt;
  if (op->hasAttr("isExact"))
    attributes.set("isExact", UnitAttr::get(context));
  if (auto flagged = dyn_cast<LLVM::IntegerOverflowFlagsInterface>(op)) {
    using Flags = arith::IntegerOverflowFlags;
    attributes.set(
        "overflowFlags",
        arith::IntegerOverflowFlagsAttr::get(
            context,
            (flagged.hasNoSignedWrap() ? Flags::nsw : Flags::none) |
                (flagged.hasNoUnsignedWrap() ? Flags::nuw : Flags::none)));
  }
  if (arith::FastMathFlags flags = fastMathOfLlvmOp(op);
      flags != arith::FastMathFlags::none) {
    if (isa<LLVM::SelectOp>(op))
      return std::nullopt;
    attributes.set("fastmath", arith::FastMathFlagsAttr::get(context, flags));
  }
  if (auto compare = dyn_cast<LLVM::ICmpOp>(op))
    attributes.set(
        "predicate",
        arith::CmpIPredicateAttr::get(
            context, *arith::symbolizeCmpIPredicate(
                         stringifyICmpPredicate(compare.getPredicate()))));
  if (auto compare = dyn_cast<LLVM::FCmpOp>(op))
    attributes.set(
        "predicate",
        arith::CmpFPredicateAttr::get(
            context,
            *arith::symbolizeCmpFPredicate(
                stringifyFCmpPredicate(compare.getPredicate()).ltrim('_'))));
  return ScalarOp{OperationName(name, context),
                  attributes.getDictionary(context),
                  getElementTypeOrSelf(type)};
}

std::optional<ScalarOp> standardSpelling(OpResult result) {
  Operation *owner = result.getOwner();
  MLIRContext *context = result.getContext();
  if (auto found = llvmSpellings().find(owner->getName().getStringRef());
      found != llvmSpellings().end())
    return owner->isRegistered() ? spellLlvm(owner, found->second)
                                 : std::nullopt;
  bool isFma = isa<vector::FMAOp>(owner);
  if (!isFma && !isCoveredScalarOp(owner->getName()))
    return std::nullopt;
  ScalarOp op = ScalarOp::of(result);
  if (isFma)
    op.name = OperationName("math.fma", context);
  if (op.name.getDialectNamespace() != "index" || !owner->getNumOperands())
    return op;
  StringRef verb = op.name.stripDialect();
  std::string name = verb == "casts"   ? "index_cast"
                     : verb == "castu" ? "index_castui"
                                       : verb.str() + "i";
  op.name = OperationName("arith." + name, context);
  if (auto compare = dyn_cast<index::CmpOp>(owner)) {
    arith::CmpIPredicate predicate = *arith::symbolizeCmpIPredicate(
        index::stringifyIndexCmpPredicate(compare.getPred()));
    op.attributes = DictionaryAttr::get(
        context, NamedAttribute("predicate", arith::CmpIPredicateAttr::get(
                                                 context, predicate)));
  }
  return op;
}

} // namespace nform
