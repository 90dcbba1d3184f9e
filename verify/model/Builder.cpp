#include "verify/model/Builder.h"

#include "verify/model/Layouts.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

Builder::Builder(Model &model, Translator translator, Operation *function)
    : model(model), scope(model.root()), op(function), callStack{function},
      translator(translator) {}

void Builder::unsupported(const Twine &reason) const {
  throw Unsupported{op->getLoc(), reason.str(),
                    op->getName().getStringRef().str()};
}

void Builder::translate(Operation *next) {
  llvm::SaveAndRestore current(op, next);
  auto translateExactly = [&] {
    if (!translator(*this, op))
      unsupported("'" + op->getName().getStringRef() + "' has no semantics");
  };
  if (!model.isForFacts()) {
    // Inlined calls and branches can multiply the work.
    constexpr size_t limit = 2'000'000, checkEvery = 1024;
    if (++translatedOps > limit)
      unsupported("the function is too large with its calls inlined");
    if (translatedOps % checkEvery == 0 && model.options.budget.exhausted())
      unsupported("the time or memory ran out");
    return translateExactly();
  }

  model.scopeOfOp[op] = scope;
  size_t accesses = model.accesses.size(),
         ubConditions = model.ubConditions.size();
  try {
    translateExactly();
  } catch (const Unsupported &) {
    for (; model.accesses.size() > accesses; model.accesses.pop_back())
      model.accesses.back().array->accesses.pop_back();
    for (UBCondition &ub : llvm::drop_begin(model.ubConditions, ubConditions)) {
      ub.certain = false;
      ub.op = nullptr;
    }
    mask.reset();
    model.withoutSemantics.insert(op);
    assumeWorst(op);
  }
}

Bindings Builder::translate(Block &block, ArrayRef<Binding> arguments) {
  bind(block.getArguments().take_front(arguments.size()), arguments);
  Operation *terminator =
      block.mightHaveTerminator() ? block.getTerminator() : nullptr;
  for (Operation &next : block)
    if (&next != terminator)
      translate(&next);
  if (!terminator)
    return {};
  if (model.isForFacts())
    model.scopeOfOp[terminator] = scope;
  return get(terminator->getOperands());
}

Binding Builder::get(Value value) {
  if (auto found = bindings.find(value); found != bindings.end())
    return found->second;
  if (!model.isForFacts())
    unsupported("a value is used before it is defined");
  return unknown(value.getType());
}

Bindings Builder::get(ValueRange values) {
  Bindings result;
  for (Value value : values)
    result.push_back(get(value));
  return result;
}

Term *Builder::scalar(OpFoldResult value) {
  // MLIR folds `ub.poison` to an attribute too.
  if (auto attribute = dyn_cast<Attribute>(value))
    return isa<IntegerAttr>(attribute)
               ? index(cast<IntegerAttr>(attribute).getInt())
               : poison(IndexType::get(op->getContext()));
  if (isa<ShapedType>(cast<Value>(value).getType()))
    unsupported("a shaped value stands where a scalar is expected");
  return shaped(cast<Value>(value)).element;
}

Terms Builder::scalars(ValueRange values) {
  return llvm::map_to_vector<4>(values, [&](Value v) { return scalar(v); });
}

Terms Builder::scalars(ArrayRef<OpFoldResult> values) {
  return llvm::map_to_vector<4>(values,
                                [&](OpFoldResult v) { return scalar(v); });
}

Terms Builder::sizesOf(Value value) {
  if (auto type = dyn_cast<ShapedType>(value.getType());
      type && !type.hasRank() && model.isForFacts())
    unsupported("a value has no rank");
  Binding binding = get(value);
  if (auto *view = std::get_if<ViewRef>(&binding))
    return (*view)->sizes;
  return std::get<Shaped>(binding).sizes;
}

Terms Builder::sizesOf(ShapedType type, ArrayRef<Term *> dynamic) {
  if (!type.hasRank())
    unsupported("a value has no rank");
  auto vector = dyn_cast<VectorType>(type);
  Terms sizes;
  for (auto [d, size] : llvm::enumerate(type.getShape()))
    sizes.push_back(ShapedType::isDynamic(size) ? dynamic.consume_front()
                    : vector && vector.getScalableDims()[d]
                        ? multiply(vscale(), index(size))
                        : index(size));
  if (auto element = dyn_cast<VectorType>(type.getElementType())) {
    if (!isa<MemRefType>(type))
      unsupported("a tensor has vectors as elements");
    sizes.append(sizesOf(element));
  }
  return sizes;
}

Term *Builder::vscale() {
  if (model.isForFacts())
    unsupported("a vector is scalable");
  constexpr int64_t largest = int64_t{1} << 32;
  Type type = IndexType::get(op->getContext());
  isl::pw_aff value = model.parameters.opaque("vscale", {}, type);
  model.parameters.restrictTo(
      poly::nonNegative(value.add_constant(-1))
          .intersect(poly::nonNegative(value.neg().add_constant(largest))));
  llvm::SaveAndRestore outermost(scope, model.root());
  return affine(value, type, largest);
}

void Builder::bind(Value value, Binding binding) {
  // Unknown memory has elements of no type, and semantics rely on types.
  if (auto *read = std::get_if<Shaped>(&binding);
      read && model.isForFacts() && read->element &&
      isa<NoneType>(read->element->type))
    binding = unknown(value.getType());
  bindings.insert_or_assign(value, std::move(binding));
}

void Builder::bind(ValueRange values, ArrayRef<Binding> to) {
  for (auto [value, binding] : llvm::zip_equal(values, to))
    bind(value, binding);
}

Binding Builder::argument(unsigned position, Type type, bool mayAlias) {
  std::string name = formatv("arg{0}", position);
  auto shapedType = dyn_cast<ShapedType>(type);
  Terms sizes;
  if (shapedType && (shapedType.hasRank() || !model.isForFacts())) {
    Terms dynamic;
    for (int64_t d = 0; shapedType.hasRank() && d < shapedType.getRank(); ++d)
      if (shapedType.isDynamicDim(d))
        dynamic.push_back(affine(model.parameters.size(position, d),
                                 IndexType::get(type.getContext()),
                                 std::ldexp(1, Parameters::sizeBits)));
    sizes = sizesOf(shapedType, dynamic);
  }
  Term *elements = input(name, getElementTypeOrSelf(getElementTypeOrSelf(type)),
                         sizes.size());
  elements->argument = position;
  if (const Cut *cut = model.parameters.cut)
    elements->mayBePoison = cut->inputs[position].mayBePoison;
  Shaped value{elements, 0, sizes};
  auto memref = dyn_cast<BaseMemRefType>(type);
  if (!memref)
    return value;
  Array *array = namedArray(name) = allocate(Array::Argument, name, value);
  array->mayAlias = mayAlias;
  array->escapes = true;
  // A caller promises that an argument does not overlap itself, but cannot keep
  // that promise against its type. A transform takes no promise.
  auto ranked = dyn_cast<MemRefType>(type);
  Overlap overlap = ranked ? overlapOf(ranked) : Overlap::Possible;
  array->mayOverlapItself =
      overlap == Overlap::Built ||
      (overlap == Overlap::Possible && (mayAlias || model.isForFacts()));
  return viewOf(array, memref);
}

} // namespace nform::model
