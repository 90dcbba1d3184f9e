#include "verify/foreign/Uniform.h"

#include "verify/foreign/Expand.h"
#include "verify/local/OpKinds.h"
#include "verify/semantics/Semantics.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::foreign {

const OpDeclaration *UniformValues::asSource(Operation *op) const {
  const OpDeclaration *declared = declarationOf(op, declarations);
  return declared && declared->kind >= OpDeclaration::Source &&
                 declared->kind <= OpDeclaration::GridSize &&
                 op->getNumResults() == 1 && !op->getNumRegions()
             ? declared
             : nullptr;
}

std::string UniformValues::describe(const Instance &source) {
  SmallVector<std::string> keys;
  for (const std::string &key : source.declaration.keys) {
    std::string text = key + " = ";
    llvm::raw_string_ostream os(text);
    if (Attribute value = source.op->getAttr(key); !value)
      os << "none";
    else if (auto number = dyn_cast<IntegerAttr>(value))
      os << number.getValue();
    else
      os << value;
    keys.push_back(text);
  }
  return source.declaration.name +
         (keys.empty() ? "" : " {" + llvm::join(keys, ", ") + "}");
}

std::optional<std::string> UniformValues::textOf(OpResult result) {
  Operation *op = result.getOwner();
  SmallVector<Value> operands = op->getOperands();
  std::string text;
  if (const OpDeclaration *declared = asSource(op)) {
    Instance source(op, *declared);
    text = describe(source);
    if (!declared->sizes.empty()) {
      operands.clear();
      for (const auto &[name, group] : source.values)
        if (name != declared->sizes)
          operands.append(group);
    }
  } else if (result.getType().isIntOrIndex() && !op->getNumRegions() &&
             model::hasSemantics(op) && !local::asksItsPlace(op) &&
             local::kindOf(op) == local::OpKind::Pure) {
    text = formatv("{0} {1} {2} {3}", op->getName(), op->getAttrDictionary(),
                   result.getResultNumber(), result.getType());
  } else {
    return std::nullopt;
  }
  for (Value operand : operands) {
    std::optional<unsigned> number = numberOf(operand);
    if (!number)
      return std::nullopt;
    text += " " + std::to_string(*number);
  }
  return text;
}

std::optional<unsigned> UniformValues::numberOf(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  // In a graph region or in dead code, a value may depend on itself.
  known[value] = std::nullopt;
  std::optional<std::string> text;
  if (auto result = dyn_cast<OpResult>(value))
    text = textOf(result);
  else if (auto argument = cast<BlockArgument>(value);
           argument.getOwner()->isEntryBlock() &&
           isa<FunctionOpInterface>(argument.getOwner()->getParentOp()))
    text = "arg" + std::to_string(argument.getArgNumber());
  if (!text)
    return std::nullopt;
  return known[value] =
             numbers.try_emplace(*text, numbers.size()).first->second;
}

Value recompute(Value value, OpBuilder &builder, IRMapping &copies) {
  if (Operation *op = value.getDefiningOp(); op && !copies.contains(value)) {
    for (Value operand : op->getOperands())
      recompute(operand, builder, copies);
    builder.clone(*op, copies);
  }
  return copies.lookupOrDefault(value);
}

} // namespace nform::foreign
