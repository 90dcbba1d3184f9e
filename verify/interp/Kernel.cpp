#include "verify/interp/Kernel.h"

#include "llvm/Support/xxhash.h"

namespace nform::interp {

/// The outcomes on which a predicate such as `slt`, `oge` or `eq` holds.
static unsigned outcomesOf(StringRef predicate) {
  return llvm::StringSwitch<unsigned>(predicate.take_back(2))
      .Case("lt", 0b001)
      .Case("eq", 0b010)
      .Case("le", 0b011)
      .Case("gt", 0b100)
      .Case("ne", 0b101)
      .Case("ge", 0b110)
      .Default(0);
}

ScalarKernel::ScalarKernel(ScalarOp op, ArrayRef<Type> operandTypes)
    : op(op), primitive(Primitive::of(op)), operandTypes(operandTypes) {
  if (!primitive)
    return;
  const Primitive &decoded = *primitive;
  commutes = decoded.isCommutative();
  StringRef predicate;
  if (decoded.kind == Primitive::CmpI)
    predicate = stringifyEnum(decoded.integerPredicate);
  else if (decoded.kind == Primitive::CmpF)
    predicate = stringifyEnum(decoded.floatPredicate);
  bool mayBePoison =
      decoded.noSignedWrap || decoded.noUnsignedWrap || decoded.exact ||
      decoded.has(arith::FastMathFlags::nnan | arith::FastMathFlags::ninf);
  fingerprint =
      mix(mix(llvm::xxh3_64bits(op.name.getStringRef()),
              llvm::xxh3_64bits(predicate)),
          bitWidthOf(op.type) * 4 + op.resultNumber * 2 + mayBePoison);

  auto isWide = [](Type type) { return bitWidthOf(type) > 64; };
  outcomes = outcomesOf(predicate);
  if (mayBePoison || operandTypes.empty() || isWide(op.type) ||
      llvm::any_of(operandTypes, isWide) || (!predicate.empty() && !outcomes))
    return;
  kind = decoded.kind;
  spare = 64 - bitWidthOf(op.type);
  bias = predicate.starts_with("u") ? INT64_MIN : 0;
  if (operandTypes[0].isF32())
    domain = Domain::Float32;
  else if (operandTypes[0].isF64())
    domain = Domain::Float64;
}

Evaluated::Status ScalarKernel::apply(ArrayRef<Cell> operands,
                                      Cell &result) const {
  result = {};
  int64_t bits[3] = {};
  bool plain = operands.size() <= 3;
  for (size_t i = 0; plain && i < operands.size(); ++i) {
    bits[i] = operands[i].bits;
    plain = !operands[i].poison;
  }
  if (plain && shortCut(bits[0], bits[1], bits[2], result.bits))
    return Evaluated::Exact;

  SmallVector<Scalar, 3> scalars;
  for (auto [type, operand] : llvm::zip(operandTypes, operands))
    scalars.push_back(toScalar(type, operand));
  Evaluated evaluated = primitive ? evaluate(*primitive, scalars) : Evaluated();
  if (evaluated.status == Evaluated::Undefined ||
      evaluated.status == Evaluated::Unsupported)
    return evaluated.status;
  std::optional<Cell> cell = toCell(evaluated.value);
  if (!cell)
    return Evaluated::Unsupported;
  result = *cell;
  return evaluated.status;
}

} // namespace nform::interp
