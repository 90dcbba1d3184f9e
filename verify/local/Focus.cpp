#include "verify/local/Focus.h"

#include "verify/refute/Refute.h"
#include "verify/refute/WitnessFile.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace nform::local {

/// The argument whose data most likely reaches `value`: at each op, that of the
/// first operand that is not made of constants.
static std::optional<unsigned> feederOf(Value value,
                                        FunctionOpInterface function) {
  while (value) {
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      Operation *owner = argument.getOwner()->getParentOp();
      if (owner == function)
        return argument.getArgNumber();
      auto structured = dyn_cast<linalg::LinalgOp>(owner);
      value = structured && argument.getArgNumber() < owner->getNumOperands()
                  ? owner->getOperand(argument.getArgNumber())
                  : Value();
      continue;
    }
    OperandRange operands = value.getDefiningOp()->getOperands();
    auto data = llvm::find_if(operands, [](Value operand) {
      return !matchPattern(operand, m_Constant()) &&
             !operand.getType().isIndex();
    });
    value = data == operands.end() ? Value() : *data;
  }
  return std::nullopt;
}

std::optional<Hint> focusOn(const Fragment &fragment, FunctionOpInterface after,
                            const Options &options) {
  Options own = options;
  own.assumptions.clear();
  own.mayAlias = false;
  std::optional<Witness> witness =
      refute(fragment.function(Source), fragment.function(Target), own, {},
             Effort::Quick);
  if (!witness)
    return std::nullopt;
  interp::Input input =
      WitnessFile::parse(witness->serialize(), "<witness>", *after.getContext())
          .input;
  Hint hint;
  hint.focus.emplace();
  for (auto [value, given] : llvm::zip(fragment.inputs, input.arguments)) {
    std::optional<unsigned> argument = feederOf(value, after);
    if (!argument)
      continue;
    std::optional<Scalar> &splat = (*hint.focus)[*argument];
    if (given.buffer < 0 && !splat)
      splat = interp::toScalar(value.getType(), {given.bits});
  }
  return hint;
}

} // namespace nform::local
