#include "normalforms/Validation.h"
#include "normalforms/fold/Validate.h"

namespace nform {

std::optional<bool> proveConstantFold(const Fold &fold) {
  SmallVector<SmallVector<Scalar, 1>, 4> columns;
  auto addColumn = [&](OpFoldResult folded, Type type) {
    return !columns.emplace_back(local::elementsOf(folded, type)).empty();
  };
  for (Value operand : fold.op->getOperands())
    if (fold.isInPlace() || !addColumn(operand, operand.getType()))
      return std::nullopt;
  size_t arity = columns.size(), length = 1;
  for (auto [result, replacement] :
       llvm::zip(fold.op->getResults(), fold.replacements))
    if (!addColumn(replacement, result.getType()))
      return std::nullopt;
  for (const auto &column : columns)
    length = std::max(length, column.size());

  for (OpResult result : fold.op->getResults()) {
    std::optional<Primitive> primitive = Primitive::of(ScalarOp::of(result));
    if (!primitive)
      return false;
    for (size_t i = 0; i < length; ++i) {
      SmallVector<Scalar, 4> row;
      for (const auto &column : columns)
        row.push_back(column[i % column.size()]);
      Evaluated expected =
          evaluate(*primitive, ArrayRef(row).take_front(arity));
      const Scalar &folded = row[arity + result.getResultNumber()];
      if (expected.status == Evaluated::Unsupported ||
          !(primitive->keepsNaNBits() ? expected.value.isKeptBy(folded)
                                      : expected.value.isRefinedBy(folded)))
        return false;
    }
  }
  return true;
}

bool proveScalarFold(const Excerpt &excerpt, Budget budget) try {
  const Fold &fold = excerpt.fold;
  Operation *changed = fold.changed.get();
  // Without a select, poison in any input makes the op's results poison.
  local::StraightLineProof proof(
      (changed && canBeUndefined(ScalarOp::of(fold.op->getResult(0)))) ||
      llvm::any_of(excerpt.ops, llvm::IsaPred<arith::SelectOp>));
  auto keeps = [&](OpResult result) {
    unsigned i = result.getResultNumber();
    return proof.addOutput(result, changed ? OpFoldResult(changed->getResult(i))
                                           : fold.replacements[i]);
  };
  return llvm::all_of(excerpt.inputs,
                      [&](Value input) { return proof.addInput(input); }) &&
         llvm::all_of(excerpt.ops,
                      [&](Operation *op) { return proof.addOp(op, false); }) &&
         (!changed || proof.addOp(changed, true)) &&
         llvm::all_of(fold.op->getResults(), keeps) &&
         proof.holds(validationBudget(budget, scalarProofSteps));
} catch (const z3::exception &) {
  return false;
}

} // namespace nform
