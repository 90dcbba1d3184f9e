#include "rewrite/term/Signature.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexAttrs.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "llvm/ADT/StringExtras.h"

namespace nform {

TypeKinds kindOf(Type element) {
  if (element.isSignlessInteger() && element.getIntOrFloatBitWidth())
    return element.isInteger(1) ? BoolKind : WideKind;
  if (element.isIndex())
    return IndexKind;
  return element.isFloat() ? FloatKind : OtherKind;
}

unsigned bitWidth(Type element) {
  return element.isIndex() ? IndexType::kInternalStorageBitWidth
                           : element.getIntOrFloatBitWidth();
}

/// In the order of their bits.
static constexpr StringRef allFlagNames[] = {
    "reassoc",  "nnan", "ninf", "nsz", "arcp",
    "contract", "afn",  "nsw",  "nuw", "exact"};

unsigned parseFlag(StringRef name) {
  if (name == "fast")
    return FastMathFlags;
  const StringRef *found = llvm::find(allFlagNames, name);
  return found == std::end(allFlagNames) ? 0 : 1U << (found - allFlagNames);
}

SmallVector<StringRef> flagNames(unsigned flags) {
  return llvm::filter_to_vector(
      allFlagNames, [&](StringRef name) { return flags & parseFlag(name); });
}

unsigned flagsOf(Operation *op) {
  if (auto fast = op->getAttrOfType<arith::FastMathFlagsAttr>("fastmath"))
    return static_cast<unsigned>(fast.getValue());
  if (auto overflow =
          op->getAttrOfType<arith::IntegerOverflowFlagsAttr>("overflowFlags"))
    return static_cast<unsigned>(overflow.getValue()) * NswFlag;
  return op->hasAttr("isExact") ? ExactFlag : 0U;
}

static llvm::StringMap<Signature> makeSignatures() {
  static constexpr StringRef integerTests[] = {
      "eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"};
  static constexpr StringRef floatTests[] = {
      "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
      "ueq",   "ugt", "uge", "ult", "ule", "une", "uno", "true"};
  llvm::StringMap<Signature> table;
  // A `*` after a name marks the op as commutative.
  auto add = [&](StringRef dialect, StringRef names, Signature signature) {
    for (StringRef name : llvm::split(names, ' ')) {
      signature.commutative = name.consume_back("*");
      table.try_emplace((dialect + "." + name).str(), signature);
    }
  };
  using enum Signature::Shape;
  add("arith", "addi* subi muli* shli",
      {Same, 2, IntegerKinds, 0, OverflowFlags});
  add("arith", "divui divsi shrui shrsi",
      {Same, 2, IntegerKinds, 0, ExactFlag});
  add("arith",
      "ceildivui ceildivsi floordivsi remui remsi andi* ori* xori* maxsi* "
      "maxui* minsi* minui*",
      {Same, 2, IntegerKinds});
  add("arith", "negf", {Same, 1, FloatKind, 0, FastMathFlags});
  add("arith",
      "addf* subf mulf* divf remf maximumf* minimumf* maxnumf* minnumf*",
      {Same, 2, FloatKind, 0, FastMathFlags});
  add("arith", "cmpi", {Test, 2, IntegerKinds, 0, 0, false, integerTests});
  add("arith", "cmpf",
      {Test, 2, FloatKind, 0, FastMathFlags, false, floatTests});
  add("arith", "select", {Select, 3, ScalarKinds});
  add("arith", "extsi extui", {Widen, 1, FixedKinds, WideKind});
  add("arith", "trunci", {Narrow, 1, WideKind, FixedKinds, OverflowFlags});
  add("arith", "extf", {Widen, 1, FloatKind, FloatKind});
  add("arith", "truncf", {Narrow, 1, FloatKind, FloatKind});
  add("arith", "sitofp uitofp", {Convert, 1, FixedKinds, FloatKind});
  add("arith", "fptosi fptoui", {Convert, 1, FloatKind, FixedKinds});
  add("arith", "index_cast index_castui",
      {IndexCast, 1, IntegerKinds, IntegerKinds});
  add("arith", "bitcast",
      {BitCast, 1, FixedKinds | FloatKind, FixedKinds | FloatKind});

  add("math", "absi ctlz cttz ctpop", {Same, 1, IntegerKinds});
  add("math", "ipowi", {Same, 2, IntegerKinds});
  add("math",
      "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp "
      "exp2 expm1 floor log log10 log1p log2 round roundeven rsqrt sin sinh "
      "sqrt tan tanh trunc",
      {Same, 1, FloatKind, 0, FastMathFlags});
  add("math", "atan2 copysign powf", {Same, 2, FloatKind, 0, FastMathFlags});
  add("math", "fma clampf", {Same, 3, FloatKind, 0, FastMathFlags});
  add("math", "isfinite isinf isnan isnormal",
      {Test, 1, FloatKind, 0, FastMathFlags});

  add("index",
      "add* sub mul* divs divu ceildivs ceildivu floordivs rems remu maxs* "
      "maxu* mins* minu* shl shrs shru and* or* xor*",
      {Same, 2, IndexKind});
  add("index", "cmp", {Test, 2, IndexKind, 0, 0, false, integerTests});
  add("index", "casts castu", {IndexCast, 1, IntegerKinds, IntegerKinds});
  return table;
}

static const llvm::StringMap<Signature> &signatures() {
  static const llvm::StringMap<Signature> table = makeSignatures();
  return table;
}

const Signature *signatureOf(StringRef opName) {
  auto found = signatures().find(opName);
  return found == signatures().end() ? nullptr : &found->second;
}

std::vector<std::string> opsWithSignatures() {
  return {signatures().keys().begin(), signatures().keys().end()};
}

StringRef predicateOf(Operation *op) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return stringifyEnum(compare.getPredicate());
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return stringifyEnum(compare.getPredicate());
  if (auto compare = dyn_cast<index::CmpOp>(op))
    return stringifyEnum(compare.getPred());
  return {};
}

StringRef mirrorPredicate(StringRef predicate) {
  static constexpr std::pair<StringRef, StringRef> mirrors[] = {
      {"slt", "sgt"}, {"sle", "sge"}, {"ult", "ugt"},
      {"ule", "uge"}, {"olt", "ogt"}, {"ole", "oge"}};
  for (auto [less, greater] : mirrors)
    if (predicate == less || predicate == greater)
      return predicate == less ? greater : less;
  return predicate;
}

DictionaryAttr spellAttributes(MLIRContext *context, StringRef opName,
                               StringRef predicate, unsigned flags) {
  context->getOrLoadDialect<arith::ArithDialect>();
  context->getOrLoadDialect(opName.split('.').first);
  NamedAttrList list;
  if (opName == "arith.cmpi")
    list.set("predicate",
             arith::CmpIPredicateAttr::get(
                 context, *arith::symbolizeCmpIPredicate(predicate)));
  if (opName == "arith.cmpf")
    list.set("predicate",
             arith::CmpFPredicateAttr::get(
                 context, *arith::symbolizeCmpFPredicate(predicate)));
  if (opName == "index.cmp")
    list.set("pred",
             index::IndexCmpPredicateAttr::get(
                 context, *index::symbolizeIndexCmpPredicate(predicate)));

  const Signature *signature = signatureOf(opName);
  unsigned possible = signature ? signature->flags : 0;
  if (possible & FastMathFlags)
    list.set("fastmath", arith::FastMathFlagsAttr::get(
                             context, arith::FastMathFlags(flags)));
  if (possible & OverflowFlags)
    list.set("overflowFlags",
             arith::IntegerOverflowFlagsAttr::get(
                 context, arith::IntegerOverflowFlags(flags / NswFlag)));
  if (flags & ExactFlag)
    list.set("isExact", UnitAttr::get(context));
  return list.getDictionary(context);
}

} // namespace nform
