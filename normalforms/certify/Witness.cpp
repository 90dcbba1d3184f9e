#include "normalforms/certify/Witness.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

namespace nform::certify {

std::string showScalar(const Scalar &value) {
  if (value.poison)
    return "poison";
  if (!value.type.isFloat())
    return llvm::toString(value.bits, 10, !value.type.isInteger(1));
  APFloat real = value.toFloat();
  if (!real.isFinite())
    return real.isNaN() ? "nan" : real.isNegative() ? "-inf" : "inf";
  SmallString<32> text;
  real.toString(text);
  return (text + (text.find_first_of(".E") == StringRef::npos ? ".0" : ""))
      .str();
}

Scalar TreeWitness::valueOf(const Node &constant) {
  Symbolic symbolic = algebra.symbolicOf(constant);
  symbolic.type = getElementTypeOrSelf(symbolic.type);
  return algebra.encoder.valueIn(model, symbolic);
}

Tree TreeWitness::concrete(const Tree &tree) {
  if (tree->kind == RuleTerm::Variable)
    return tree;
  if (tree->kind == RuleTerm::Constant)
    return std::make_shared<Node>(RuleTerm::Constant, tree->type,
                                  model.eval(*tree->value, true));
  return remake(*tree, tree->predicate,
                llvm::map_to_vector(tree->operands, [&](const Tree &operand) {
                  return concrete(operand);
                }));
}

std::string TreeWitness::show(const Tree &tree) {
  if (tree->kind == RuleTerm::Constant)
    return "const " + showScalar(valueOf(*tree));
  if (tree->kind == RuleTerm::Variable) {
    constexpr StringRef letters = "xyzw";
    size_t count = names.size();
    return names
        .try_emplace(tree.get(), count < letters.size()
                                     ? letters.substr(count, 1).str()
                                     : "x" + llvm::utostr(count))
        .first->second;
  }
  const RuleTerm &op = *tree->op;
  std::string text = op.name;
  SmallVector<StringRef> modifiers = flagNames(op.flags);
  if (!tree->predicate.empty())
    modifiers.insert(modifiers.begin(), tree->predicate);
  if (!modifiers.empty())
    text += "<" + llvm::join(modifiers, ", ") + ">";
  auto attributes = llvm::map_to_vector(
      op.attributes, [](const auto &a) { return a.name + " = " + a.value; });
  if (!attributes.empty())
    text += "{" + llvm::join(attributes, ", ") + "}";
  bool isCast = op.signature && op.signature->resultKinds;
  auto operands = llvm::map_to_vector(tree->operands, [&](const Tree &operand) {
    return show(operand) +
           (isCast ? formatv(": {0}", operand->type).str() : "");
  });
  if (op.isOpen)
    operands.push_back("...");
  return text + "(" + llvm::join(operands, ", ") + ")";
}

std::string TreeWitness::atType(const Tree &tree) {
  bool isTest = tree->op && tree->op->signature &&
                tree->op->signature->shape == Signature::Test;
  Type type = isTest ? tree->operands[0]->type : tree->type;
  return isa<TupleType>(type) ? "" : formatv("at {0}, ", type).str();
}

OwningOpRef<ModuleOp> TreeWitness::materialize(ArrayRef<Tree> trees) {
  algebra.context.loadDialect<arith::ArithDialect, func::FuncDialect>();
  OpBuilder builder(&algebra.context);
  Location location = builder.getUnknownLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  builder.setInsertionPointToEnd(module->getBody());
  auto function = func::FuncOp::create(builder, location, "term",
                                       builder.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  builder.setInsertionPointToEnd(body);

  DenseMap<const Node *, Value> values;
  bool isScalar = true;
  auto emit = [&](const Node &node) -> Value {
    if (node.kind == RuleTerm::Variable)
      return body->addArgument(node.type, location);
    if (node.kind == RuleTerm::Constant)
      return arith::ConstantOp::create(builder, location,
                                       valueOf(node).toAttribute());
    ScalarOp op = algebra.scalarOpOf(node);
    auto operands =
        llvm::map_to_vector(node.operands, [&](const Tree &operand) {
          return values[operand.get()];
        });
    return builder
        .create(location, op.name.getIdentifier(), operands, node.type,
                op.attributes.getValue())
        ->getResult(0);
  };
  SmallVector<Value> results;
  for (const Tree &tree : trees) {
    forEachSubtree(tree, [&](const Tree &node, const Path &) {
      isScalar &=
          kindOf(node->type) != OtherKind &&
          (!node->op || (node->op->signature && node->op->attributes.empty()));
      if (isScalar && !values.contains(node.get())) {
        Value value = emit(*node);
        values[node.get()] = value;
      }
    });
    results.push_back(values.lookup(tree.get()));
  }
  if (!isScalar)
    return nullptr;
  func::ReturnOp::create(builder, location, results);
  function.setType(builder.getFunctionType(body->getArgumentTypes(),
                                           ValueRange(results).getTypes()));
  return module;
}

} // namespace nform::certify
