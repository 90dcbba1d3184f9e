// The ops of an instance that the rule language knows only by their names.

#include "normalforms/certify/instances/Writer.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Verifier.h"

namespace nform::certify {
using terms::rankOf;

/// In a general instance, an entry of a mixed list from here on stands for the
/// argument of that number.
constexpr int64_t firstMarker = int64_t{1} << 56;

/// The letters are those of `Operator::operands`, and: `i` an index, `b` a
/// condition, `v` a vector like the result, `V` any vector, `a` that or a
/// scalar. Nothing for an op whose instances may miss some of its uses.
static StringRef operandLetters(StringRef name) {
  static const llvm::StringMap<StringRef> known = [] {
    llvm::StringMap<StringRef> all = {{"tensor.extract_slice", "Ti*"},
                                      {"tensor.insert_slice", "Tti*"},
                                      {"tensor.collapse_shape", "T"},
                                      {"tensor.expand_shape", "Ti*"},
                                      {"tensor.pad", "ti*"},
                                      {"tensor.cast", "t"},
                                      {"tensor.concat", "t*"},
                                      {"tensor.empty", "i*"},
                                      {"tensor.splat", "si*"},
                                      {"tensor.dim", "Ti"},
                                      {"tensor.rank", "T"},
                                      {"tensor.extract", "Ti*"},
                                      {"tensor.insert", "sti*"},
                                      {"tensor.from_elements", "s*"},
                                      {"linalg.fill", "st"},
                                      {"linalg.transpose", "tt"},
                                      {"linalg.broadcast", "Tt"},
                                      {"linalg.dot", "110"},
                                      {"linalg.matvec", "211"},
                                      {"linalg.vecmat", "121"},
                                      {"linalg.matmul", "222"},
                                      {"linalg.batch_matmul", "333"},
                                      {"linalg.conv_1d", "111"},
                                      {"linalg.conv_2d", "222"},
                                      {"vector.broadcast", "a"},
                                      {"vector.reduction", "Vs*"},
                                      {"vector.transpose", "V"},
                                      {"vector.shape_cast", "V"},
                                      {"vector.extract", "Vi*"},
                                      {"vector.insert", "avi*"},
                                      {"vector.fma", "vvv"}};
    for (StringRef op :
         {"abs",  "add",    "ceil",  "copy",       "div",   "div_unsigned",
          "erf",  "exp",    "floor", "log",        "max",   "min",
          "mul",  "negf",   "powf",  "reciprocal", "round", "rsqrt",
          "sqrt", "square", "sub",   "tanh"})
      all[("linalg." + op).str()] = "t*";
    return all;
  }();
  return known.lookup(name);
}

static ArrayRef<int64_t> entriesOf(OperationState &state, StringRef name) {
  auto list = dyn_cast_or_null<DenseI64ArrayAttr>(state.attributes.get(name));
  return list ? list.asArrayRef() : ArrayRef<int64_t>();
}

static size_t leadingOperands(StringRef name) {
  return name == "tensor.insert_slice" ? 2 : 1;
}

Attribute InstanceWriter::chooseMixedList(size_t length, size_t &dynamicLeft,
                                          bool mayDrop) {
  terms::Numbers entries;
  while (entries.size() < length) {
    if (dynamicLeft && choose(2)) {
      --dynamicLeft;
      entries.push_back(ShapedType::kDynamic);
    } else if (mayDrop && choose(2)) {
      entries.push_back(1);
    } else {
      Value value = parameter(builder.getIndexType());
      entries.push_back(
          isGeneral() ? firstMarker + cast<BlockArgument>(value).getArgNumber()
                      : *getConstantIntValue(value));
    }
  }
  return builder.getDenseI64ArrayAttr(entries);
}

bool InstanceWriter::chooseAttributes(const RuleTerm &term,
                                      OperationState &state) {
  MLIRContext *context = builder.getContext();
  auto bind = [&] {
    for (const RuleTerm::Attribute &attribute : term.attributes) {
      if (Attribute chosen = state.attributes.get(attribute.name);
          chosen && attribute.isVariable())
        bound.attributes.try_emplace(attribute.value, chosen);
      if (Attribute known = spellings.attribute(attribute, bound, context))
        state.attributes.set(attribute.name, known);
    }
  };
  auto settle = [&](StringRef name, function_ref<Attribute()> make) {
    bind();
    if (!state.attributes.get(name))
      state.attributes.set(name, make());
  };
  StringRef name = term.name;
  size_t rank = state.operands.empty() ? 0 : rankOf(state.operands[0]);
  auto axes = [&](char letter, bool adds = false) {
    return builder.getDenseI64ArrayAttr(chooseAxes(letter, rank, adds));
  };
  if (name.ends_with(".transpose"))
    settle("permutation", [&] { return axes('p'); });
  if (name == "linalg.broadcast")
    settle("dimensions", [&] { return axes('d', true); });
  if (name == "tensor.concat")
    settle("dim", [&] { return builder.getI64IntegerAttr(choose(rank)); });
  if (name == "vector.reduction")
    settle("kind", [&] {
      return vector::CombiningKindAttr::get(
          context, *vector::symbolizeCombiningKind(
                       choose(vector::getMaxEnumValForCombiningKind() + 1)));
    });
  if (name == "vector.extract" || name == "vector.insert")
    settle("static_position", [&] {
      made.gap = "it leaves a position out";
      terms::Numbers position(choose(3));
      for (int64_t &entry : position)
        entry = choose(3) ? choose(2) : ShapedType::kDynamic;
      return builder.getDenseI64ArrayAttr(position);
    });
  if (name.starts_with("tensor.") && name.ends_with("_shape")) {
    settle("reassociation", [&] {
      bool expands = name == "tensor.expand_shape";
      // A reshape to or from rank 0 has no groups.
      if (expands ? !rank : choose(2))
        return builder.getArrayAttr({});
      return getReassociationIndicesAttribute(
          builder, terms::reassociationOf(chooseAxes('g', rank, expands)));
    });
    auto groups = dyn_cast<ArrayAttr>(state.attributes.get("reassociation"));
    if (!groups || !llvm::all_of(groups, llvm::IsaPred<ArrayAttr>))
      return false;
    rank = groups.empty() ? choose(recipe.maxRank + 1) : 0;
    for (auto group : groups.getAsRange<ArrayAttr>())
      rank += group.size();
  }
  SmallVector<StringRef, 3> lists = terms::mixedListsOf(name);
  if (!lists.empty()) {
    if (name == "tensor.insert_slice")
      rank = rankOf(state.operands[1]);
    size_t dynamicLeft = state.operands.size() - leadingOperands(name);
    bind();
    for (StringRef list : lists)
      dynamicLeft -=
          std::min<size_t>(dynamicLeft, llvm::count_if(entriesOf(state, list),
                                                       ShapedType::isDynamic));
    for (StringRef list : lists) {
      settle(list, [&] {
        return chooseMixedList(rank, dynamicLeft, list == "static_sizes");
      });
      if (entriesOf(state, list).size() != rank)
        return false;
    }
  }
  bind();
  return llvm::all_of(term.attributes, [&](const RuleTerm::Attribute &wanted) {
    if (!state.attributes.get(wanted.name))
      made.gap = "the values of '" + wanted.name + "' are not known";
    return state.attributes.get(wanted.name) != nullptr;
  });
}

/// Makes each entry of the mixed lists an operand, but for the `dropped` sizes.
bool InstanceWriter::liftNumbers(OperationState &state,
                                 const llvm::SmallBitVector &dropped) {
  SmallVector<StringRef, 3> lists =
      terms::mixedListsOf(state.name.getStringRef());
  size_t leading = leadingOperands(state.name.getStringRef());
  if (lists.empty() || state.operands.size() < leading)
    return lists.empty();
  ArrayRef<Value> given = ArrayRef(state.operands).drop_front(leading);
  SmallVector<Value, 4> operands(ArrayRef(state.operands).take_front(leading));
  Block &body = made.function.front();
  for (StringRef list : lists) {
    terms::Numbers entries(entriesOf(state, list));
    for (auto [d, entry] : llvm::enumerate(entries)) {
      if (ShapedType::isDynamic(entry)) {
        if (given.empty())
          return false;
        operands.push_back(given.consume_front());
      } else if (isGeneral() && (list != "static_sizes" ||
                                 d >= dropped.size() || !dropped[d])) {
        bool isMarker = entry >= firstMarker &&
                        entry - firstMarker < body.getNumArguments();
        operands.push_back(isMarker ? body.getArgument(entry - firstMarker)
                                    : index(entry));
        entry = ShapedType::kDynamic;
      }
    }
    state.attributes.set(list, builder.getDenseI64ArrayAttr(entries));
  }
  if (!given.empty())
    return false;
  state.operands = operands;
  return true;
}

/// Null at a dead end. It may cast the first operand to what the op needs.
Type InstanceWriter::foreignType(const RuleTerm &term, OperationState &state,
                                 const Wanted &wanted) {
  StringRef name = term.name;
  Type element = wanted.element;
  auto tensorOf = [&](ArrayRef<int64_t> shape) -> RankedTensorType {
    return llvm::any_of(shape,
                        [](int64_t size) {
                          return size < 0 && ShapedType::isStatic(size);
                        })
               ? nullptr
               : RankedTensorType::get(shape, element);
  };
  llvm::SmallBitVector dropped;
  for (int64_t size : entriesOf(state, "static_sizes"))
    dropped.push_back(size == 1 && choose(2));
  if (!liftNumbers(state, dropped))
    return {};
  if (name.ends_with("_slice")) {
    terms::Numbers shape;
    for (auto [d, size] : llvm::enumerate(entriesOf(state, "static_sizes")))
      if (!dropped[d])
        shape.push_back(size);
    Type part = tensorOf(shape);
    if (name == "tensor.extract_slice" || !part)
      return part;
    return state.operands[0].getType() == part ? state.operands[1].getType()
                                               : Type();
  }
  if (name == "tensor.expand_shape")
    return tensorOf(entriesOf(state, "static_output_shape"));
  if (name == "tensor.dim" || name == "tensor.rank")
    return builder.getIndexType();
  if (name == "tensor.extract" || name == "vector.reduction")
    return element;
  if (name == "tensor.insert" || name == "vector.insert")
    return state.operands[1].getType();
  if (name == "tensor.from_elements") {
    if (wanted.rank != 1)
      made.gap = "the shape of 'tensor.from_elements' is left out";
    return tensorOf(static_cast<int64_t>(state.operands.size()));
  }
  if (name == "tensor.empty" || name == "tensor.splat") {
    // The sizes that are not operands may be anything.
    size_t leading = name == "tensor.splat";
    SmallVector<Value, 4> given = state.operands;
    size_t left = given.size() - leading;
    auto list = cast<DenseI64ArrayAttr>(chooseMixedList(
        wanted.rank ? *wanted.rank : choose(recipe.maxRank + 1), left, false));
    terms::Numbers shape(list.asArrayRef());
    state.operands.truncate(leading);
    for (int64_t &size : shape)
      if (ShapedType::isDynamic(size))
        state.operands.push_back(given[leading++]);
      else if (isGeneral())
        state.operands.push_back(made.function.front().getArgument(
            std::exchange(size, ShapedType::kDynamic) - firstMarker));
    return left ? nullptr : tensorOf(shape);
  }
  if (state.operands.empty())
    return {};
  Value first = state.operands[0];
  if (name == "tensor.collapse_shape") {
    terms::Numbers shape;
    auto groups = cast<ArrayAttr>(state.attributes.get("reassociation"));
    ArrayRef<int64_t> from = cast<ShapedType>(first.getType()).getShape();
    for (auto group : groups.getAsRange<ArrayAttr>()) {
      ArrayRef<int64_t> part = from.take_front(group.size());
      from = from.drop_front(part.size());
      shape.push_back(ShapedType::isDynamicShape(part) ? ShapedType::kDynamic
                                                       : computeProduct(part));
    }
    return tensorOf(shape);
  }
  if (name == "tensor.pad") {
    Block *body =
        OpBuilder(builder.getContext()).createBlock(state.addRegion());
    for (int64_t d = 0; d < rankOf(first); ++d)
      body->addArgument(builder.getIndexType(), location);
    OpBuilder inner = OpBuilder::atBlockEnd(body);
    tensor::YieldOp::create(inner, location, argument(element));
  }
  if (name == "tensor.pad" || name == "tensor.concat" || name == "tensor.cast")
    return tensorOf(terms::Numbers(rankOf(first), ShapedType::kDynamic));
  if (name == "vector.broadcast" || name == "vector.shape_cast")
    return chooseType(term,
                      {Wanted::Vector, element, wanted.rank, wanted.shape});
  if (name == "vector.transpose" || name == "vector.extract") {
    ArrayRef<int64_t> shape = cast<VectorType>(first.getType()).getShape(),
                      order = entriesOf(state, "permutation");
    if (size_t taken = entriesOf(state, "static_position").size())
      return taken >= shape.size()
                 ? element
                 : VectorType::get(shape.drop_front(taken), element);
    if (order.size() == shape.size() && isPermutationVector(order))
      return VectorType::get(applyPermutation(shape, order), element);
  }
  return name.starts_with("linalg.") ? state.operands.back().getType()
                                     : first.getType();
}

Value InstanceWriter::writeForeign(const RuleTerm &term, const Wanted &wanted) {
  StringRef letters = operandLetters(term.name);
  if (letters.empty()) {
    made.gap = "not all uses of '" + term.name + "' are known";
    letters = term.name.starts_with("linalg.")   ? "T*"
              : term.name.starts_with("vector.") ? "V*"
                                                 : "t*";
  }
  Wanted result = wanted;
  if (term.name == "tensor.dim" || term.name == "tensor.rank")
    result.element = {};
  std::string ranked = std::to_string(term.operands.size() - 1) + "i*";
  if (term.name == "tensor.extract" && ranked.size() == 3 &&
      term.operands.back().kind != RuleTerm::Rest)
    letters = ranked;
  Values operands;
  if (!writeOperands(term, letters, result, operands))
    return {};
  OperationState state(location,
                       spellings.op(term, builder.getContext()).first);
  state.addOperands(operands);
  if (!state.name.isRegistered() || !chooseAttributes(term, state))
    return {};
  Type type = foreignType(term, state, wanted), fixed = fixedType(term);
  if (type && fixed && (!isGeneral() || isa<VectorType>(fixed)))
    type = fixed;
  return type ? createForeign(state, type) : Value();
}

Value InstanceWriter::makeForeign(const RuleTerm &term, OperationState &state,
                                  Type type) {
  // A static type would be a claim about sizes, of which nothing is left here.
  static constexpr StringRef claiming[] = {"tensor.cast", "tensor.concat",
                                           "tensor.empty", "tensor.splat"};
  if (llvm::is_contained(claiming, term.name) &&
      term.typeClass != pattern.root.typeClass)
    made.gap = "the type of a new '" + term.name + "' may be static";
  Type fixed = fixedType(term);
  if (auto shaped = dyn_cast_or_null<RankedTensorType>(type ? type : fixed))
    type = shaped.clone(terms::Numbers(shaped.getRank(), ShapedType::kDynamic));
  else if (!type)
    type = fixed;

  ArrayRef<int64_t> sizes = entriesOf(state, "static_sizes");
  llvm::SmallBitVector dropped;
  auto part = dyn_cast_or_null<ShapedType>(term.name == "tensor.insert_slice" &&
                                                   !state.operands.empty()
                                               ? state.operands[0].getType()
                                               : type);
  if (part && part.hasRank() && part.getShape().size() < sizes.size())
    for (int64_t size : sizes)
      dropped.push_back(size == 1);
  Value value =
      liftNumbers(state, dropped) ? createForeign(state, type) : Value();
  if (value && fixed)
    value = terms::castTo(builder, location, value, fixed);
  if (!value)
    made.gap = "a new '" + term.name + "' is not valid at dynamic sizes";
  return value ? generalize(value) : value;
}

/// Each region that is not empty calls a function of which nothing is known.
Operation *InstanceWriter::writeRegionOp(const RuleTerm &term) {
  bool isLoop = term.name == "scf.for";
  Values operands;
  // What the op carries has any type, unless the pattern speaks of it.
  Type carried =
      recipe.like ? builder.getF32Type() : chooseElement(term, Type());
  if ((!isLoop && term.name != "scf.if") || !term.attributes.empty() ||
      term.regions.size() != (isLoop ? 1 : 2) || !carried ||
      !writeOperands(term, isLoop ? "iiis*" : "b", {Wanted::Scalar, carried},
                     operands))
    return nullptr;
  SmallVector<Type> types;
  Operation *op = nullptr;
  if (isLoop) {
    if (!llvm::all_of(ArrayRef(operands).take_front(3),
                      [](Value bound) { return bound.getType().isIndex(); }))
      return nullptr;
    op = scf::ForOp::create(builder, location, operands[0], operands[1],
                            operands[2], ArrayRef(operands).drop_front(3));
  } else {
    types.assign(recipe.like ? recipe.like->regions.begin()
                                   ->second->getParentOp()
                                   ->getNumResults()
                             : choose(recipe.maxRank + 1),
                 carried);
    made.rank = std::max<unsigned>(made.rank, types.size());
    op = scf::IfOp::create(builder, location, types, operands[0], true);
  }
  for (auto [name, region] : llvm::zip(term.regions, op->getRegions())) {
    bound.regions[name] = &region;
    if (name.empty() && op->getNumResults())
      return nullptr;
    if (name.empty())
      continue;
    OpBuilder inner(made.function);
    auto callee = func::FuncOp::create(
        inner, location, formatv("region{0}", region.getRegionNumber()).str(),
        builder.getFunctionType(region.getArgumentTypes(),
                                op->getResultTypes()));
    callee.setPrivate();
    inner.setInsertionPointToStart(&region.front());
    auto call = func::CallOp::create(inner, location, callee,
                                     ValueRange(region.getArguments()));
    if (call.getNumResults())
      scf::YieldOp::create(inner, location, call.getResults());
  }
  return op;
}

} // namespace nform::certify
