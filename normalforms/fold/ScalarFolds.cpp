#include "normalforms/Validation.h"
#include "normalforms/fold/Validate.h"

namespace nform {
namespace {

/// The elements of a constant of type `type`: one, if all are alike. Empty if
/// they cannot be read.
SmallVector<Scalar, 1> elementsOfConstant(Attribute constant, Type type) {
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

SmallVector<Scalar, 1> elementsOfFolded(OpFoldResult folded, Type type) {
  auto constant = dyn_cast<Attribute>(folded);
  if (!constant && !matchPattern(cast<Value>(folded), m_Constant(&constant)))
    return {};
  return elementsOfConstant(constant, type);
}

/// One element of each value of an excerpt, in Z3.
class ExcerptEncoding {
public:
  ExcerptEncoding(z3::context &context, bool withPoison)
      : encoder(context), withPoison(withPoison) {}

  bool addInput(Value value) {
    Type type = getElementTypeOrSelf(value);
    if (!Encoder::supports(type))
      return false;
    Symbolic input = encoder.variable(type, "x");
    // Named by its place, so that like excerpts give the very same claim.
    input.value = encoder.context.constant(
        ("x" + Twine(values.size())).str().c_str(), input.value.get_sort());
    if (withPoison)
      input.poison = encoder.context.bool_const(
          ("poison" + Twine(values.size())).str().c_str());
    values.try_emplace(value, input);
    return true;
  }

  /// Adds the results of `op`, and to `undefined` when running it is.
  bool addOp(Operation *op, z3::expr &undefined) {
    if (op->hasTrait<OpTrait::ConstantLike>()) {
      Value result = op->getResult(0);
      std::optional<Symbolic> splat = splatOf(result, result.getType());
      return splat ? values.try_emplace(result, *splat).second
                   : addInput(result);
    }
    SmallVector<Symbolic, 3> operands;
    for (Value operand : op->getOperands())
      operands.push_back(values.at(operand));
    for (OpResult result : op->getResults()) {
      std::optional<Encoded> encoded =
          encoder.encode(ScalarOp::of(result), operands);
      if (!encoded)
        return false;
      undefined = undefined || encoded->undefined;
      values.try_emplace(result, encoded->result);
    }
    return true;
  }

  std::optional<Symbolic> valueOf(OpFoldResult folded, Type type) {
    if (auto value = dyn_cast<Value>(folded))
      return values.at(value);
    return splatOf(folded, type);
  }

  Encoder encoder;

private:
  std::optional<Symbolic> splatOf(OpFoldResult folded, Type type) {
    SmallVector<Scalar, 1> elements = elementsOfFolded(folded, type);
    if (elements.size() != 1 || !Encoder::supports(elements[0].type))
      return std::nullopt;
    return encoder.constant(elements[0]);
  }

  bool withPoison;
  DenseMap<Value, Symbolic> values;
};

/// To make a context takes as long as many of these proofs, and the same few
/// claims come up in one function after another.
class ClaimSolver {
public:
  bool isValid(const z3::expr &claim, const Budget &budget) {
    if (auto known = answers.find(claim.id()); known != answers.end())
      return known->second.second;
    bool isProved = decide(claim, budget).answer == Decision::Valid;
    constexpr size_t kept = 4096;
    if (answers.size() == kept)
      answers.clear();
    if (!budget.exhausted())
      answers.try_emplace(claim.id(), claim, isProved);
    return isProved;
  }

  z3::context context;

private:
  /// By Z3's id, which is the claim's own for as long as the claim is held.
  std::unordered_map<unsigned, std::pair<z3::expr, bool>> answers;
};

} // namespace

bool isScalarwise(Operation *op) {
  return op->getNumOperands() > 0 && isCoveredScalarOp(op->getName());
}

std::optional<bool> proveConstantFold(const Fold &fold) {
  SmallVector<SmallVector<Scalar, 1>, 4> columns;
  auto addColumn = [&](OpFoldResult folded, Type type) {
    return !columns.emplace_back(elementsOfFolded(folded, type)).empty();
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
  budget = validationBudget(budget, scalarProofSteps);
  thread_local ClaimSolver solver;
  z3::context &context = solver.context;
  const Fold &fold = excerpt.fold;
  // Without a select, poison in any input makes the op's results poison.
  bool withPoison =
      (fold.changed && canBeUndefined(ScalarOp::of(fold.op->getResult(0)))) ||
      llvm::any_of(excerpt.ops, llvm::IsaPred<arith::SelectOp>);
  ExcerptEncoding encoding(context, withPoison);
  z3::expr undefinedBefore = context.bool_val(false),
           undefinedAfter = undefinedBefore;
  if (!llvm::all_of(excerpt.inputs,
                    [&](Value input) { return encoding.addInput(input); }) ||
      !llvm::all_of(
          excerpt.ops,
          [&](Operation *op) { return encoding.addOp(op, undefinedBefore); }) ||
      (fold.changed && !encoding.addOp(fold.changed.get(), undefinedAfter)))
    return false;
  z3::expr refined = !undefinedAfter;
  for (OpResult result : fold.op->getResults()) {
    unsigned number = result.getResultNumber();
    std::optional<Symbolic> after = encoding.valueOf(
        fold.changed ? OpFoldResult(fold.changed.get()->getResult(number))
                     : fold.replacements[number],
        result.getType());
    if (!after)
      return false;
    refined =
        refined && encoding.encoder.refines(
                       *encoding.valueOf(result, result.getType()), *after);
  }
  return solver.isValid(undefinedBefore || refined, budget);
} catch (const z3::exception &) {
  return false;
}

} // namespace nform
