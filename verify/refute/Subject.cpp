#include "verify/refute/Subject.h"

#include "verify/model/Layouts.h"

namespace nform::search {

/// A proof takes the inputs that are used as sizes to be no greater.
static constexpr int64_t sizeLimit = static_cast<int64_t>(1) << 48;

SearchPair::SearchPair(FunctionOpInterface first, FunctionOpInterface second,
                       const Options &options)
    : before(first), after(second, first), options(options) {
  for (const std::string &text : options.assumptions) {
    Assumption assumption = Assumption::parse(text, first.getContext());
    if (assumption.appliesTo(first.getArgumentTypes()))
      assumptions.push_back(std::move(assumption));
  }
  addArguments();
  if (!isComparable)
    return;
  addGlobals();
  findStructural(before, /*sizesOnly=*/true);
  findStructural(before, /*sizesOnly=*/false);
  if (after.interface() == after.function())
    findStructural(after, /*sizesOnly=*/false);
  for (const Assumption &assumption : assumptions)
    for (Assumption::Quantity quantity : assumption.quantities)
      parameters[quantity.argument].isStructural |= !quantity.dimension;
  for (unsigned i = 0; i < argumentCount; ++i) {
    const Parameter &parameter = parameters[i];
    if (parameter.isStructural && parameter.type.isIntOrIndex())
      variables.push_back({i});
    for (auto [axis, size] : llvm::enumerate(parameter.shape))
      if (ShapedType::isDynamic(size))
        variables.push_back({i, axis});
  }
}

/// An argument without a rank gets the one that it is cast to.
static Shape shapeOfArgument(BlockArgument argument) {
  auto type = cast<ShapedType>(argument.getType());
  for (Operation *user : argument.getUsers())
    if (!type.hasRank() && isa<memref::CastOp, tensor::CastOp>(user))
      type = cast<ShapedType>(user->getResult(0).getType());
  Shape shape(type.hasRank() ? type.getShape()
                             : ArrayRef(ShapedType::kDynamic));
  if (auto vector = dyn_cast<VectorType>(type.getElementType()))
    llvm::append_range(shape, vector.getShape());
  return shape;
}

void SearchPair::addArguments() {
  FunctionOpInterface first = before.function(), second = after.interface();
  argumentCount = second.getNumArguments();
  isComparable = !first.isExternal() && !second.isExternal() &&
                 first.getNumArguments() <= argumentCount;
  for (unsigned i = 0; isComparable && i < argumentCount; ++i) {
    // Bufferization may have turned a result into a further argument.
    bool isAdded = i >= first.getNumArguments();
    BlockArgument now = second.getArgument(i);
    BlockArgument old = isAdded ? now : first.getArgument(i);
    Parameter &parameter = parameters.emplace_back(
        Parameter{old.getType(), scalarTypeOf(old.getType())});
    isComparable = isScalarType(parameter.scalar) &&
                   parameter.scalar == scalarTypeOf(now.getType());
    if (!isa<ShapedType>(old.getType()) || !isa<ShapedType>(now.getType())) {
      isComparable &= old.getType() == now.getType() && !isAdded;
      continue;
    }
    if (!isa<BaseMemRefType>(old.getType()))
      parameter.type = now.getType();
    parameter.shape = shapeOfArgument(old);
    for (auto [size, other] : llvm::zip(parameter.shape, shapeOfArgument(now)))
      size = ShapedType::isDynamic(size) ? other : size;
    isComparable &= !isAdded || ShapedType::isStaticShape(parameter.shape);
    parameter.mayAlias = options.mayAlias && !isAdded &&
                         isa<BaseMemRefType>(old.getType()) &&
                         isa<BaseMemRefType>(now.getType()) &&
                         !first.getArgAttr(i, "llvm.noalias");
  }
}

static void forEachOp(const Interpreter &side,
                      function_ref<void(Operation *)> visit) {
  for (Operation *function : side.functions())
    function->walk(visit);
}

/// Whether the global may hold something else than its initial value.
static bool mayHaveChanged(memref::GlobalOp global) {
  bool mayChange =
      global.isPublic() || global.isExternal() || global.isUninitialized();
  global->getParentOp()->walk([&](memref::GetGlobalOp use) {
    mayChange |=
        use.getName() == global.getSymName() &&
        !llvm::all_of(use->getUsers(),
                      llvm::IsaPred<memref::LoadOp, affine::AffineLoadOp>);
  });
  return mayChange;
}

void SearchPair::addGlobals() {
  SetVector<StringAttr> named;
  bool callsExternal = false, typesAgree = true;
  auto find = [](const Interpreter &side, StringAttr name) {
    return SymbolTable::lookupNearestSymbolFrom(side.function(), name);
  };
  for (const Interpreter *side : {&before, &after})
    forEachOp(*side, [&](Operation *op) {
      if (auto use = dyn_cast<memref::GetGlobalOp>(op))
        named.insert(use.getNameAttr().getAttr());
      auto function = dyn_cast<func::FuncOp>(op);
      if (!function || !function.isExternal())
        return;
      auto twin = dyn_cast_or_null<func::FuncOp>(
          find(side == &before ? after : before, function.getSymNameAttr()));
      callsExternal = true;
      typesAgree &=
          twin && twin.getFunctionType() == function.getFunctionType();
    });
  externalsMayWrite = callsExternal && typesAgree;
  for (StringAttr name : named) {
    auto old = dyn_cast_or_null<memref::GlobalOp>(find(before, name));
    auto now = dyn_cast_or_null<memref::GlobalOp>(find(after, name));
    if (old && now && !old.getConstant() && old.getType() == now.getType() &&
        isScalarType(old.getType().getElementType()) && mayHaveChanged(old))
      parameters.push_back({old.getType(), old.getType().getElementType(),
                            Shape(old.getType().getShape()), name.str(), false,
                            options.mayAlias});
  }
}

/// Whether the op takes this integer as a bound, size or subscript.
static bool isStructuralUse(OpOperand &use) {
  Operation *op = use.getOwner();
  Type type = use.get().getType();
  unsigned number = use.getOperandNumber();
  if (isa<scf::ForOp>(op))
    return number < 3;
  if (isa<vector::GatherOp, vector::ScatterOp, tensor::GatherOp,
          tensor::ScatterOp, tensor::ReshapeOp, memref::ReshapeOp>(op))
    return getElementTypeOrSelf(type).isIntOrIndex();
  if (isa<memref::StoreOp, affine::AffineStoreOp, tensor::InsertOp,
          vector::InsertOp>(op))
    return number > 1;
  return type.isIndex() && !isCoveredScalarOp(op->getName()) &&
         !op->hasTrait<OpTrait::IsTerminator>() &&
         !isa<func::CallOp, UnrealizedConversionCastOp, scf::WhileOp,
              linalg::LinalgOp, vector::BroadcastOp, tensor::SplatOp,
              tensor::FromElementsOp, vector::FromElementsOp>(op);
}

/// Whether an input that the op takes may still count as a size behind it. That
/// holds for sums and small multiples, and not for hashes, masks or a minimum.
static bool passesSizesOn(Operation *op) {
  constexpr int64_t largestMultiple = 4096;
  if (isa<affine::AffineMinOp, affine::AffineMaxOp, affine::AffineIfOp,
          vector::CreateMaskOp>(op))
    return false;
  if (!isCoveredScalarOp(op->getName()) || !op->getNumResults())
    return true;
  std::optional<Primitive> primitive =
      Primitive::of(ScalarOp::of(op->getResult(0)));
  if (primitive && primitive->kind == Primitive::MulI)
    return llvm::none_of(op->getOperands(), [](Value factor) {
      std::optional<int64_t> number = getConstantIntValue(factor);
      return number &&
             (*number > largestMultiple || *number < -largestMultiple);
    });
  return !primitive || llvm::is_contained({Primitive::AddI, Primitive::SubI,
                                           Primitive::CastS, Primitive::CastU,
                                           Primitive::CmpI, Primitive::Select},
                                          primitive->kind);
}

/// Walks back from the structural uses. What goes through memory, a call or a
/// carried value is followed by its element type alone.
void SearchPair::findStructural(const Interpreter &side, bool sizesOnly) {
  auto mark = sizesOnly ? &Parameter::isSize : &Parameter::isStructural;
  SetVector<Value> reached;
  DenseMap<Type, SmallVector<Value>> passed;
  forEachOp(side, [&](Operation *op) {
    if (sizesOnly && !passesSizesOn(op))
      return;
    for (OpOperand &use : op->getOpOperands())
      if (isStructuralUse(use))
        reached.insert(use.get());
      else if (!isCoveredScalarOp(op->getName()))
        passed[scalarTypeOf(use.get().getType())].push_back(use.get());
    // The condition of a while loop is its bound.
    if (auto condition = dyn_cast<scf::ConditionOp>(op))
      reached.insert(condition.getCondition());
  });
  Block *entry = &side.function().front();
  for (size_t i = 0; i < reached.size(); ++i) {
    Value value = reached[i];
    Type type = scalarTypeOf(value.getType());
    Operation *source = value.getDefiningOp();
    auto argument = dyn_cast<BlockArgument>(value);
    if (!type.isIntOrIndex() || (sizesOnly && source && !passesSizesOn(source)))
      continue;
    if (argument && argument.getOwner() == entry &&
        argument.getArgNumber() < argumentCount) {
      parameters[argument.getArgNumber()].*mark = true;
      continue;
    }
    if (source && isCoveredScalarOp(source->getName())) {
      reached.insert_range(source->getOperands());
      continue;
    }
    auto loop = dyn_cast_or_null<LoopLikeOpInterface>(
        argument ? argument.getOwner()->getParentOp() : nullptr);
    auto counters = loop ? loop.getLoopInductionVars() : std::nullopt;
    if ((counters && llvm::is_contained(*counters, value)) ||
        isa_and_nonnull<memref::DimOp, tensor::DimOp, linalg::IndexOp,
                        affine::AffineApplyOp, affine::AffineMinOp,
                        affine::AffineMaxOp>(source))
      continue;
    reached.insert_range(std::exchange(passed[type], {}));
    for (Parameter &global :
         MutableArrayRef(parameters).drop_front(argumentCount))
      global.*mark |= global.scalar == type;
  }
}

const SearchPair::Constants &SearchPair::constants() const {
  if (collected)
    return *collected;
  constexpr size_t maxConstants = 64;
  constexpr int64_t maxBoundary = 1 << 20;
  SetVector<int64_t, std::vector<int64_t>, std::set<int64_t>> numbers, reals;
  auto addExpression = [&](AffineExpr expression) {
    expression.walk([&](AffineExpr part) {
      if (auto constant = dyn_cast<AffineConstantExpr>(part))
        numbers.insert(constant.getValue());
    });
  };
  auto addAttribute = [&](Attribute attribute) {
    if (auto splat = dyn_cast<SplatElementsAttr>(attribute))
      attribute = splat.getSplatValue<Attribute>();
    if (auto integer = dyn_cast<IntegerAttr>(attribute))
      numbers.insert(integer.getValue().trySExtValue().value_or(0));
    else if (auto real = dyn_cast<FloatAttr>(attribute))
      reals.insert(std::bit_cast<int64_t>(real.getValueAsDouble()));
    else if (auto array = dyn_cast<DenseI64ArrayAttr>(attribute))
      numbers.insert_range(array.asArrayRef());
    else if (auto map = dyn_cast<AffineMapAttr>(attribute))
      llvm::for_each(map.getValue().getResults(), addExpression);
    else if (auto set = dyn_cast<IntegerSetAttr>(attribute))
      llvm::for_each(set.getValue().getConstraints(), addExpression);
  };
  for (const Interpreter *side : {&after, &before})
    forEachOp(*side, [&](Operation *op) {
      op->getAttrDictionary().walk(addAttribute);
      for (Type type : op->getResultTypes())
        if (auto shaped = dyn_cast<ShapedType>(type);
            shaped && shaped.hasRank())
          numbers.insert_range(shaped.getShape());
    });
  for (const Assumption &assumption : assumptions)
    for (const Assumption::Constraint &constraint : assumption.constraints)
      addExpression(constraint.expression);

  std::set<int64_t> marks;
  for (int64_t number : numbers)
    if (number > -maxBoundary && number < maxBoundary)
      marks.insert(std::abs(number));
  auto &[integers, floats, boundaries] = collected.emplace();
  boundaries.assign(marks.begin(), marks.end());
  integers = numbers.getArrayRef().take_front(maxConstants);
  for (int64_t bits : reals.getArrayRef().take_front(maxConstants))
    floats.push_back(std::bit_cast<double>(bits));
  return *collected;
}

const Assumption *SearchPair::violated(
    function_ref<int64_t(Assumption::Quantity)> valueOf) const {
  for (const Assumption &assumption : assumptions)
    if (!assumption.holds(llvm::map_to_vector(assumption.quantities, valueOf)))
      return &assumption;
  return nullptr;
}

bool SearchPair::admits(const Input &input) const {
  if (input.misfit(before.function().getArgumentTypes()) ||
      input.misfit(after.interface().getArgumentTypes()))
    return false;
  auto isModest = [](int64_t value) {
    return value >= -sizeLimit && value <= sizeLimit;
  };
  for (auto [parameter, argument] : llvm::zip(parameters, input.arguments)) {
    ArrayRef<int64_t> values(argument.bits);
    if (argument.buffer >= 0) {
      values = input.buffers[argument.buffer].bits;
      auto memref = dyn_cast<MemRefType>(parameter.type);
      if (!parameter.mayAlias && !argument.layout.isInjective() &&
          (!memref || model::overlapOf(memref) != model::Overlap::Built))
        return false;
    }
    if (parameter.isSize && !llvm::all_of(values, isModest))
      return false;
  }
  return meetsAssumptions(input);
}

bool SearchPair::meetsAssumptions(const Input &input) const {
  return !violated([&](Assumption::Quantity quantity) {
    const Input::Argument &argument = input.arguments[quantity.argument];
    return quantity.dimension ? argument.layout.sizes[*quantity.dimension]
                              : argument.bits;
  });
}

} // namespace nform::search
