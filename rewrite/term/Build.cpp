#include "rewrite/term/Build.h"

#include "rewrite/term/Lists.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

namespace nform::terms {

SmallVector<StringRef, 3> mixedListsOf(StringRef opName) {
  if (opName == "tensor.extract_slice" || opName == "tensor.insert_slice")
    return {"static_offsets", "static_sizes", "static_strides"};
  if (opName == "tensor.pad")
    return {"static_low", "static_high"};
  if (opName == "tensor.expand_shape")
    return {"static_output_shape"};
  return {};
}

ValueRange yieldsOf(Region &region) {
  return region.empty() ? ValueRange() : region.front().back().getOperands();
}

bool TermBuilder::buildResult(const RuleTerm &result, Operation *root,
                              SmallVectorImpl<Value> &values) {
  if (!append(result, values))
    return false;
  if (adaptsShapes && result.kind <= RuleTerm::Op &&
      root->getNumResults() == 1) {
    Value old = root->getResult(0), &made = values.front();
    if (result.kind == RuleTerm::Constant && !isa<ShapedType>(made.getType()))
      made = splat(made, old);
    if (!made)
      return false;
    if (Value fitted = castTo(builder, location, made, old.getType()))
      made = fitted;
  }
  bool fits = true;
  ValueRange results = values;
  if (result.kind == RuleTerm::Inline) {
    Region &region = *bound.regions.at(result.name);
    fits = region.empty()
               ? values.empty()
               : llvm::equal(region.getArgumentTypes(), results.getTypes());
    results = yieldsOf(region);
  }
  if (!fits || !llvm::equal(results.getTypes(), root->getResultTypes()))
    return !!invalid("it has another type");
  // A size may be known only as that of the op which is to go.
  for (Operation *user : root->getUsers())
    if (user->getBlock() == builder.getBlock())
      return !!invalid("it needs a size of the op that it replaces");
  return true;
}

bool TermBuilder::append(const RuleTerm &term, SmallVectorImpl<Value> &values) {
  if (term.kind == RuleTerm::Rest) {
    llvm::append_range(values, bound.rests.at(term.slot));
    return true;
  }
  SmallVector<Value, 4> operands;
  for (const RuleTerm &operand : term.operands)
    if (!append(operand, operands))
      return false;
  if (term.kind > RuleTerm::Op) {
    llvm::append_range(values, operands);
    return true;
  }
  values.push_back(term.kind == RuleTerm::Variable   ? bound.values[term.slot]
                   : term.kind == RuleTerm::Constant ? makeConstant(term)
                                                     : create(term, operands));
  return values.back() != nullptr;
}

Value TermBuilder::makeConstant(const RuleTerm &term) {
  TypedAttr value = constants.at(&term);
  if (auto shape = dyn_cast<ShapedType>(bound.types[term.typeClass]))
    value = SplatElementsAttr::get(shape, Attribute(value));
  builder.getContext()->getOrLoadDialect<arith::ArithDialect>();
  return arith::ConstantOp::create(builder, location, value);
}

Value TermBuilder::splat(Value scalar, Value like) {
  auto shape = dyn_cast<ShapedType>(like.getType());
  if (!shape)
    return scalar;
  shape = shape.clone(scalar.getType());
  if (Attribute value; shape.hasStaticShape() && !isa<BaseMemRefType>(shape) &&
                       matchPattern(scalar, m_Constant(&value)))
    return arith::ConstantOp::create(builder, location,
                                     SplatElementsAttr::get(shape, value));
  if (isa<VectorType>(shape))
    return vector::BroadcastOp::create(builder, location, shape, scalar);
  return createOperator(*operatorNamed("fill"),
                        {{scalar}, {bound.symbols.shapeOf(like)}});
}

Type TermBuilder::elementOf(const RuleTerm &term) {
  Type type = bound.types[term.typeClass];
  if (StringRef only = pattern.classes[term.typeClass].onlyType();
      !type && !only.empty())
    type = spellings.type(only, builder.getContext());
  return type ? getElementTypeOrSelf(type) : type;
}

std::optional<ElementOp> TermBuilder::combinerOf(const RuleTerm &term,
                                                 Type element) {
  if (term.combiner.empty())
    return std::nullopt;
  if (term.combiner.starts_with('$'))
    return bound.ops.at(term.combiner);
  return ElementOp{OperationName(term.combiner, builder.getContext()),
                   builder.getDictionaryAttr({}), element};
}

Value TermBuilder::create(const RuleTerm &term, ArrayRef<Value> operands) {
  if (const Operator *known = term.tensorOperator) {
    Application applied{
        SmallVector<Value, 3>(operands), {}, combinerOf(term, elementOf(term))};
    for (const Expr &list : term.lists) {
      std::optional<Sizes> value =
          operands.empty()
              ? std::nullopt
              : evaluateList(list, bound, known->lengthOfNextList(applied));
      if (!value)
        return invalid("a list of '" + known->name + "' has no value");
      applied.lists.push_back(std::move(*value));
    }
    return createOperator(*known, applied);
  }
  if (adaptsShapes && !term.isForeign())
    return createElementwise(term, operands, elementOf(term));

  auto [name, attributes] = spellings.op(term, builder.getContext());
  OperationState state(location, name);
  if (!attributes.empty())
    state.propertiesAttr = attributes;
  state.addOperands(operands);
  Type type = pattern.isTree ? bound.types[term.typeClass] : Type();
  if (pattern.elementwise) {
    state.addTypes(type);
    return builder.create(state)->getResult(0);
  }
  for (const RuleTerm::Attribute &attribute : term.attributes)
    state.attributes.set(
        attribute.name,
        spellings.attribute(attribute, bound, builder.getContext()));
  return makeForeign(term, state, type);
}

Value TermBuilder::checked(function_ref<Value()> make) {
  ScopedDiagnosticHandler handler(builder.getContext(), [&](Diagnostic &d) {
    problem = d.str();
    return success();
  });
  Value made = make();
  Operation *op = made ? made.getDefiningOp() : nullptr;
  // Dominance cannot be checked of an op that is not in the IR yet.
  auto check = [](Operation *part) {
    return failed(part->getName().verifyInvariants(part)) ||
                   failed(part->getName().verifyRegionInvariants(part))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return op && op->walk<WalkOrder::PreOrder>(check).wasInterrupted() ? Value()
                                                                     : made;
}

Value TermBuilder::createOperator(const Operator &known,
                                  const Application &applied) {
  return checked([&] {
    Value made = known.build(builder, location, applied, bound.symbols);
    return made ? made
                : invalid("the lists of '" + known.name +
                          "' do not suit its operands");
  });
}

Value TermBuilder::createElementwise(const RuleTerm &term,
                                     ArrayRef<Value> operands, Type element) {
  MLIRContext *context = builder.getContext();
  std::optional<ElementOp> op;
  if (term.isOpVariable()) {
    op = bound.ops.at(term.name);
  } else {
    auto [name, spelled] = spellings.op(term, context);
    NamedAttrList attributes(spelled);
    for (const RuleTerm::Attribute &attribute : term.attributes)
      attributes.set(attribute.name,
                     spellings.attribute(attribute, bound, context));
    op = {name, attributes.getDictionary(context), element};
  }
  if (!op->type)
    op->type = getElementTypeOrSelf(operands.back());
  auto reversed = llvm::reverse(operands);
  auto like = llvm::find_if(
      reversed, [](Value value) { return isa<ShapedType>(value.getType()); });
  auto shaped = [&](Type scalar) -> Type {
    return like == reversed.end()
               ? scalar
               : cast<ShapedType>(like->getType()).clone(scalar);
  };
  OperationState state(location, op->name);
  for (auto [spelled, operand] : llvm::zip(term.operands, operands)) {
    Value value = operand;
    if (spelled.kind == RuleTerm::Constant && like != reversed.end() &&
        !isa<ShapedType>(value.getType()))
      value = splat(value, *like);
    if (value && isa<ShapedType>(value.getType()))
      value =
          castTo(builder, location, value, shaped(getElementTypeOrSelf(value)));
    if (!value)
      return invalid("the operands of '" + op->name.getStringRef() +
                     "' differ in shape");
    state.addOperands(value);
  }
  state.addAttributes(op->attributes.getValue());
  state.addTypes(shaped(op->type));
  return checked([&] { return builder.create(state)->getResult(0); });
}

/// The last operand of a named linalg op is its destination.
static bool addLinalgBody(OperationState &state,
                          linalg::LinalgDialect::RegionBuilderFunType build) {
  ImplicitLocOpBuilder builder(state.location, state.getContext());
  if (state.name.hasTrait<OpTrait::AttrSizedOperandSegments>())
    state.addAttribute(
        "operandSegmentSizes",
        builder.getDenseI32ArrayAttr(
            {static_cast<int32_t>(state.operands.size() - 1), 1}));
  Block *body = builder.createBlock(state.addRegion());
  for (Value operand : state.operands)
    body->addArgument(getElementTypeOrSelf(operand), state.location);
  bool complained = false;
  build(builder, *body, state.attributes.getAttrs(), [&] {
    complained = true;
    return emitError(state.location);
  });
  return !complained;
}

/// The number of operands of a named linalg op.
static size_t linalgArity(StringRef name) {
  name.consume_front("linalg.");
  if (name.contains("quantized") || name.ends_with("_q"))
    return 5;
  if (name == "select" || name == "fill_rng_2d")
    return 4;
  static constexpr StringRef unary[] = {
      "abs",   "broadcast", "ceil",   "copy", "erf",        "exp",
      "fill",  "floor",     "log",    "negf", "reciprocal", "round",
      "rsqrt", "sqrt",      "square", "tanh", "transpose"};
  return llvm::is_contained(unary, name) ? 2 : 3;
}

/// MLIR's verifier makes the maps of these ops before it checks their axes.
static bool hasValidAxes(OperationState &state) {
  bool transposes = state.name.getStringRef() == "linalg.transpose";
  if (!transposes && state.name.getStringRef() != "linalg.broadcast")
    return true;
  auto given = dyn_cast_or_null<DenseI64ArrayAttr>(
      state.attributes.get(transposes ? "permutation" : "dimensions"));
  if (!given)
    return false;
  ArrayRef<int64_t> axes = given.asArrayRef();
  size_t rank = rankOf(state.operands.back());
  if (transposes)
    return rank && axes.size() == rank && isPermutationVector(axes);
  return llvm::all_of(axes, [&](int64_t d) {
    return d >= 0 && static_cast<size_t>(d) < rank && llvm::count(axes, d) == 1;
  });
}

static void addSegmentSizes(OperationState &state) {
  StringRef name = state.name.getStringRef();
  SmallVector<int32_t> sizes(name == "tensor.insert_slice" ? 2 : 1, 1);
  for (StringRef list : mixedListsOf(name))
    if (auto entries =
            dyn_cast_or_null<DenseI64ArrayAttr>(state.attributes.get(list)))
      sizes.push_back(static_cast<int32_t>(
          llvm::count_if(entries.asArrayRef(), ShapedType::isDynamic)));
  if (sizes.size() > 2)
    state.attributes.set("operandSegmentSizes",
                         DenseI32ArrayAttr::get(state.getContext(), sizes));
}

static void inferType(Operation *op) {
  SmallVector<Type> types;
  if (auto inferring = dyn_cast<InferTypeOpInterface>(op))
    (void)inferring.inferReturnTypes(
        op->getContext(), op->getLoc(), op->getOperands(),
        op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
        op->getRegions(), types);
  else if (op->getNumOperands())
    types.push_back(op->getOperand(0).getType());
  if (types.size() == 1)
    op->getResult(0).setType(types.front());
}

Value TermBuilder::createForeign(OperationState &state, Type type) {
  return checked([&]() -> Value {
    auto *linalg =
        dyn_cast_or_null<linalg::LinalgDialect>(state.name.getDialect());
    auto buildBody =
        linalg ? linalg->getRegionBuilder(state.name.getStringRef()) : nullptr;
    if (buildBody) {
      // The builders of bodies take the number of operands for granted.
      if (state.name.getStringRef() == "linalg.elementwise"
              ? state.operands.empty()
              : state.operands.size() != linalgArity(state.name.getStringRef()))
        return invalid("'" + state.name.getStringRef() +
                       "' takes another number of operands");
      if (!hasValidAxes(state))
        return invalid("the axes of '" + state.name.getStringRef() +
                       "' do not suit its operands");
      if (!addLinalgBody(state, buildBody))
        return {};
      type = state.operands.back().getType();
    }
    addSegmentSizes(state);
    // A placeholder until the op can be asked.
    state.addTypes(type ? type : builder.getNoneType());
    Operation *op = builder.create(state);
    if (!type)
      inferType(op);
    return op->getResult(0);
  });
}

} // namespace nform::terms
