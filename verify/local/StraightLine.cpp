#include "verify/local/StraightLine.h"

#include "mlir/Dialect/UB/IR/UBOps.h"
#include "verify/scalar/ClaimSolver.h"

namespace nform::local {

bool isScalarwise(Operation *op) {
  return op->getNumOperands() > 0 && isCoveredScalarOp(op->getName());
}

static SmallVector<Scalar, 1> elementsOfConstant(Attribute constant,
                                                 Type type) {
  Type element = getElementTypeOrSelf(type);
  if (!element.isIntOrIndexOrFloat())
    return {};
  if (isa<ub::PoisonAttr>(constant))
    return {Scalar::poisonOf(element)};
  auto typed = dyn_cast<TypedAttr>(constant);
  if (!typed || typed.getType() != type)
    return {};
  if (isa<IntegerAttr, FloatAttr>(typed))
    return {Scalar::fromAttribute(typed)};
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(typed);
  if (!dense || dense.empty())
    return {};
  SmallVector<Scalar, 1> elements;
  for (Attribute value :
       llvm::make_range(dense.value_begin<Attribute>(),
                        dense.value_begin<Attribute>() +
                            (dense.isSplat() ? 1 : dense.size())))
    elements.push_back(Scalar::fromAttribute(cast<TypedAttr>(value)));
  return elements;
}

SmallVector<Scalar, 1> elementsOf(OpFoldResult folded, Type type) {
  auto constant = dyn_cast<Attribute>(folded);
  if (!constant && !matchPattern(cast<Value>(folded), m_Constant(&constant)))
    return {};
  return elementsOfConstant(constant, type);
}

StraightLineProof::StraightLineProof(bool withPoison)
    : encoder(ClaimSolver::get().context), withPoison(withPoison),
      undefinedBefore(encoder.context.bool_val(false)),
      poisonBefore(undefinedBefore), refined(encoder.context.bool_val(true)) {}

bool StraightLineProof::addInput(Value value, Value twin) {
  Type type = getElementTypeOrSelf(value);
  if (!Encoder::supports(type))
    return false;
  Symbolic input = encoder.variable(type, "x");
  // Named by its place, so that like code gives the very same claim.
  input.value = encoder.context.constant(
      ("x" + Twine(values.size())).str().c_str(), input.value.get_sort());
  if (withPoison)
    input.poison = encoder.context.bool_const(
        ("poison" + Twine(values.size())).str().c_str());
  values.try_emplace(value, input);
  if (twin)
    values.try_emplace(twin, input);
  return true;
}

bool StraightLineProof::addOp(Operation *op, bool isAfter) {
  if (op->hasTrait<OpTrait::ConstantLike>()) {
    Value result = op->getResult(0);
    std::optional<Symbolic> splat = splatOf(result, result.getType());
    return splat ? values.try_emplace(result, *splat).second : addInput(result);
  }
  SmallVector<Symbolic, 3> operands;
  for (Value operand : op->getOperands())
    operands.push_back(values.at(operand));
  for (OpResult result : op->getResults()) {
    std::optional<Encoded> encoded =
        encoder.encode(ScalarOp::of(result), operands);
    if (!encoded)
      return false;
    if (isAfter)
      refined = refined && !encoded->undefined;
    else
      undefinedBefore = undefinedBefore || encoded->undefined;
    values.try_emplace(result, encoded->result);
  }
  return true;
}

bool StraightLineProof::addOutput(Value src, OpFoldResult tgt) {
  std::optional<Symbolic> after = isa<Value>(tgt) ? values.at(cast<Value>(tgt))
                                                  : splatOf(tgt, src.getType());
  if (!after)
    return false;
  refined = refined && encoder.refines(values.at(src), *after);
  poisonBefore = poisonBefore || values.at(src).poison;
  return true;
}

bool StraightLineProof::holds(const Budget &budget) {
  return ClaimSolver::get().isValid(undefinedBefore || refined, budget);
}

bool StraightLineProof::isVacuous(const Budget &budget) {
  return ClaimSolver::get().isValid(undefinedBefore || poisonBefore, budget);
}

std::optional<Symbolic> StraightLineProof::splatOf(OpFoldResult constant,
                                                   Type type) {
  SmallVector<Scalar, 1> elements = elementsOf(constant, type);
  if (elements.size() != 1 || !Encoder::supports(elements[0].type))
    return std::nullopt;
  return encoder.constant(elements[0]);
}

} // namespace nform::local
