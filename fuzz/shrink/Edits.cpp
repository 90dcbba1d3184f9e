// The ways to make a program smaller. None uses a folder or a pattern of
// MLIR's, which may be the very thing at fault. Each makes its new ops before
// it erases any, so that no new op takes the address of an old one.

#include "fuzz/shrink/Shrink.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

namespace nform::fuzz {

static bool isInPayload(Operation *op, const Program &program) {
  return program.payload.get()->isAncestor(op);
}

/// The function around `op`, if nothing but the test calls it and it has one
/// block, so that its signature can change.
static func::FuncOp freeFunction(Operation *op) {
  auto function = dyn_cast<func::FuncOp>(op);
  if (!function)
    function = op->getParentOfType<func::FuncOp>();
  if (function && function.getBody().hasOneBlock() &&
      isa<func::ReturnOp>(function.front().back()) &&
      SymbolTable::symbolKnownUseEmpty(function, function->getParentOp()))
    return function;
  return nullptr;
}

static void setResults(func::FuncOp function, ValueRange results) {
  function.front().getTerminator()->setOperands(llvm::to_vector(results));
  function.removeResAttrsAttr();
  function.setFunctionType(
      FunctionType::get(function.getContext(), function.getArgumentTypes(),
                        function.front().getTerminator()->getOperandTypes()));
}

static void addResults(func::FuncOp function, ValueRange more) {
  SmallVector<Value> results(function.front().getTerminator()->getOperands());
  llvm::append_range(results, more);
  setResults(function, results);
}

/// Null if the signature must stay.
static Value newArgument(Operation *op, Type type, Program &program) {
  constexpr int64_t extent = 4;
  func::FuncOp function = freeFunction(op);
  if (!function || !interp::isScalarType(interp::scalarTypeOf(type)))
    return nullptr;
  unsigned position = function.getNumArguments();
  // It is likeliest to fit if it has the sizes of its like.
  size_t like = llvm::find(function.getArgumentTypes(), type) -
                function.getArgumentTypes().begin();
  if (failed(function.insertArgument(position, type, {}, op->getLoc())))
    return nullptr;
  auto shaped = dyn_cast<ShapedType>(type);
  if (function.getName() == program.entry)
    for (auto [index, sizes] : llvm::enumerate(program.sizes)) {
      sizes.resize(position + 1);
      if (type.isIndex())
        sizes.back().value = static_cast<int64_t>(index + 1) % extent;
      else if (shaped && like < position)
        sizes.back() = sizes[like];
      else if (shaped && shaped.hasRank() && !shaped.hasStaticShape())
        sizes.back().shape.assign(shaped.getRank(), extent);
    }
  return function.getArgument(position);
}

/// Null if the type has no constants.
static Value newConstant(Operation *before, Type type, int64_t number) {
  OpBuilder builder(before);
  Type element = getElementTypeOrSelf(type);
  auto shaped = dyn_cast<ShapedType>(type);
  if (!element.isSignlessIntOrIndexOrFloat() || isa<BaseMemRefType>(type) ||
      (shaped && !shaped.hasStaticShape()))
    return nullptr;
  TypedAttr value =
      number ? builder.getOneAttr(element) : builder.getZeroAttr(element);
  if (shaped)
    value = DenseElementsAttr::get(shaped, value);
  return arith::ConstantOp::create(builder, before->getLoc(), value);
}

/// The value of `type` among `values` that has `skip` such before it.
static Value nthOfType(ValueRange values, Type type, unsigned skip) {
  for (Value value : values)
    if (value.getType() == type && skip-- == 0)
      return value;
  return nullptr;
}

/// Makes the results of `op` those of its function, and drops what follows.
static bool endAt(Operation *op, unsigned variant, Program &) {
  func::FuncOp function = freeFunction(op);
  if (variant || !function || op->getParentOp() != function ||
      op->hasTrait<OpTrait::IsTerminator>())
    return false;
  setResults(function, op->getResults());
  while (op->getNextNode() != function.front().getTerminator())
    function.front().getTerminator()->getPrevNode()->erase();
  return true;
}

static bool dropResult(Operation *op, unsigned variant, Program &) {
  func::FuncOp function = freeFunction(op);
  if (!function || !isa<func::ReturnOp>(op) || variant >= op->getNumOperands())
    return false;
  SmallVector<Value> results(op->getOperands());
  results.erase(results.begin() + variant);
  setResults(function, results);
  return true;
}

/// Erases `op`, and gives its users something simpler.
static bool removeOp(Operation *op, unsigned variant, Program &program) {
  enum { Operand0, Operand1, Operand2, Argument, Fresh, Zero, One, Count };
  auto function = dyn_cast<FunctionOpInterface>(op);
  if (op->hasTrait<OpTrait::IsTerminator>() || isa<ModuleOp>(op) ||
      variant >= (op->use_empty() ? 1 : Count) ||
      (function && (function.getName() == program.entry ||
                    function.getName() == "__transform_main")) ||
      (!op->use_empty() && !isInPayload(op, program)))
    return false;
  function = op->getParentOfType<FunctionOpInterface>();
  for (Value result : op->getResults()) {
    if (result.use_empty())
      continue;
    Type type = result.getType();
    Value other =
        variant <= Operand2   ? nthOfType(op->getOperands(), type, variant)
        : !function           ? nullptr
        : variant == Argument ? nthOfType(function.getArguments(), type, 0)
        : variant == Fresh    ? newArgument(op, type, program)
                              : newConstant(op, type, variant == One);
    if (!other)
      return true;
    result.replaceAllUsesWith(other);
  }
  op->erase();
  return true;
}

/// Returns what a store would have put in memory, or what a last op is given.
static bool returnOperand(Operation *op, unsigned variant, Program &) {
  func::FuncOp function = freeFunction(op);
  if (!function || op->getParentOp() != function ||
      op->hasTrait<OpTrait::IsTerminator>() ||
      variant >= op->getNumOperands() ||
      !llvm::all_of(op->getUsers(), llvm::IsaPred<func::ReturnOp>))
    return false;
  SmallVector<Value> results(function.front().getTerminator()->getOperands());
  llvm::erase_if(results, [&](Value one) { return one.getDefiningOp() == op; });
  results.push_back(op->getOperand(variant));
  setResults(function, results);
  op->erase();
  return true;
}

/// What an argument of a region of `op` is when that first runs, or else what
/// can stand for it.
static Value firstValueOf(BlockArgument argument, Operation *op,
                          Program &program) {
  if (auto loop = dyn_cast<LoopLikeOpInterface>(op)) {
    if (OpOperand *start = loop.getTiedLoopInit(argument))
      return start->get();
    if (auto sequential = dyn_cast<scf::ForOp>(op))
      return sequential.getLowerBound();
    if (argument.getType().isIndex())
      return newConstant(op, argument.getType(), 0);
  }
  return newArgument(op, argument.getType(), program);
}

/// Replaces a loop by one iteration, a branch by one arm, or a linalg op by its
/// body.
static bool inlineRegion(Operation *op, unsigned variant, Program &program) {
  if (variant >= op->getNumRegions() || !isInPayload(op, program) ||
      op->hasTrait<OpTrait::IsIsolatedFromAbove>())
    return false;
  Region &region = op->getRegion(variant);
  if (!region.hasOneBlock() || !region.front().mightHaveTerminator())
    return true;
  Block &body = region.front();
  for (BlockArgument argument : body.getArguments()) {
    if (argument.use_empty())
      continue;
    Value first = firstValueOf(argument, op, program);
    if (!first)
      return true;
    argument.replaceAllUsesWith(first);
  }
  SmallVector<Value> yielded(body.getTerminator()->getOperands());
  while (&body.front() != body.getTerminator())
    body.front().moveBefore(op);
  if (ValueRange(yielded).getTypes() == op->getResultTypes()) {
    op->replaceAllUsesWith(yielded);
  } else {
    func::FuncOp function = freeFunction(op);
    if (function && op->getParentOp() == function)
      addResults(function, yielded);
    for (Value result : op->getResults())
      if (Value other = nthOfType(op->getOperands(), result.getType(), 0))
        result.replaceAllUsesWith(other);
  }
  if (op->use_empty())
    op->erase();
  return true;
}

/// Drops one value that a loop carries, or that a branch gives.
static bool dropCarried(Operation *op, unsigned variant, Program &) {
  bool isLoop = isa<scf::ForOp, affine::AffineForOp>(op);
  if (variant >= op->getNumResults() ||
      (!isLoop && !isa<scf::IfOp, affine::AffineIfOp>(op)))
    return false;
  SmallVector<Value> operands(op->getOperands());
  SmallVector<Type> types(op->getResultTypes());
  NamedAttrList attributes(op->getAttrDictionary());
  if (isLoop) {
    auto *start = operands.end() - types.size() + variant;
    Block &body = op->getRegion(0).front();
    body.getArgument(variant + 1).replaceAllUsesWith(*start);
    body.eraseArgument(variant + 1);
    op->getResult(variant).replaceAllUsesWith(*start);
    operands.erase(start);
  } else if (!op->getResult(variant).use_empty()) {
    return true;
  }
  types.erase(types.begin() + variant);
  StringRef segments = "operandSegmentSizes";
  if (auto counts =
          dyn_cast_or_null<DenseI32ArrayAttr>(attributes.get(segments))) {
    SmallVector<int32_t> fewer(counts.asArrayRef());
    --fewer.back();
    attributes.set(segments, DenseI32ArrayAttr::get(op->getContext(), fewer));
  }
  OperationState state(op->getLoc(), op->getName(), operands, types,
                       attributes);
  for (Region &region : op->getRegions()) {
    region.front().getTerminator()->eraseOperand(variant);
    state.addRegion()->takeBody(region);
  }
  Operation *twin = OpBuilder(op).create(state);
  for (OpResult result : twin->getResults()) {
    unsigned number = result.getResultNumber();
    op->getResult(number + (number >= variant)).replaceAllUsesWith(result);
  }
  op->erase();
  return true;
}

static bool dropLinalgInput(Operation *op, unsigned variant, Program &) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || variant >= generic.getInputs().size())
    return false;
  if (!generic.getBody()->getArgument(variant).use_empty())
    return true;
  SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
  maps.erase(maps.begin() + variant);
  generic.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
  generic.getBody()->eraseArgument(variant);
  generic.getInputsMutable().erase(variant);
  return true;
}

static bool dropArgument(Operation *op, unsigned variant, Program &program) {
  func::FuncOp function = freeFunction(op);
  if (function != op || variant >= function.getNumArguments())
    return false;
  unsigned position = function.getNumArguments() - 1 - variant;
  if (!function.getArgument(position).use_empty() ||
      failed(function.eraseArgument(position)) ||
      function.getName() != program.entry)
    return true;
  for (Sizes &sizes : program.sizes)
    if (position < sizes.size())
      sizes.erase(sizes.begin() + position);
  return true;
}

/// Adds the simpler values that an attribute could have.
static void listSimpler(Attribute value, SmallVectorImpl<Attribute> &simpler) {
  MLIRContext *context = value.getContext();
  if (isa<arith::FastMathFlagsAttr>(value)) {
    simpler.push_back(arith::FastMathFlagsAttr::get(context, {}));
  } else if (isa<arith::IntegerOverflowFlagsAttr>(value)) {
    simpler.push_back(arith::IntegerOverflowFlagsAttr::get(context, {}));
  } else if (auto number = dyn_cast<IntegerAttr>(value)) {
    if (number.getValue().getBitWidth() > 2)
      for (int64_t small : {1, 0, 2})
        simpler.push_back(IntegerAttr::get(number.getType(), small));
  } else if (auto attribute = dyn_cast<AffineMapAttr>(value)) {
    AffineMap map = attribute.getValue();
    for (auto [position, result] : llvm::enumerate(map.getResults())) {
      if (map.getNumResults() > 1)
        simpler.push_back(AffineMapAttr::get(map.dropResult(position)));
      SmallVector<AffineExpr> parts;
      if (auto binary = dyn_cast<AffineBinaryOpExpr>(result))
        parts = {binary.getLHS(), binary.getRHS()};
      for (int64_t small : {0, 2})
        parts.push_back(getAffineConstantExpr(small, context));
      for (AffineExpr part : parts) {
        SmallVector<AffineExpr> results(map.getResults());
        results[position] = part;
        simpler.push_back(AffineMapAttr::get(AffineMap::get(
            map.getNumDims(), map.getNumSymbols(), results, context)));
      }
    }
  }
}

static bool simplifyAttribute(Operation *op, unsigned variant,
                              Program &program) {
  if (!isInPayload(op, program))
    return false;
  for (NamedAttribute entry : op->getAttrDictionary()) {
    SmallVector<Attribute> simpler;
    listSimpler(entry.getValue(), simpler);
    // MLIR's own code takes a loop's step to be positive.
    if (entry.getName() == "step")
      simpler.truncate(std::min<size_t>(simpler.size(), 1));
    llvm::erase(simpler, entry.getValue());
    if (variant < simpler.size()) {
      op->setAttr(entry.getName(), simpler[variant]);
      return true;
    }
    variant -= simpler.size();
  }
  return false;
}

/// A schedule that picks its target by position keeps all earlier ops of that
/// kind alive. This makes it match an attribute instead.
static bool markTarget(Operation *op, unsigned variant, Program &program) {
  if (variant || !isa<transform::SplitHandleOp>(op) || !op->hasOneUse())
    return false;
  Operation *match = op->getOperand(0).getDefiningOp();
  auto names =
      match ? dyn_cast_or_null<ArrayAttr>(match->getAttr("ops")) : nullptr;
  if (!names)
    return false;
  auto handle = cast<OpResult>(op->use_begin()->get());
  Builder builder(op);
  NamedAttribute mark = builder.getNamedAttr(
      "target" + std::to_string(
                     std::distance(op->getBlock()->begin(), op->getIterator())),
      builder.getUnitAttr());
  unsigned position = 0;
  program.payload->walk([&](Operation *candidate) {
    if (llvm::is_contained(names, candidate->getName().getIdentifier()) &&
        position++ == handle.getResultNumber())
      candidate->setDiscardableAttr(mark.getName(), mark.getValue());
  });
  match->setAttr("op_attrs", builder.getDictionaryAttr(mark));
  handle.replaceAllUsesWith(op->getOperand(0));
  op->erase();
  return true;
}

ArrayRef<Edit> allEdits() {
  static constexpr Edit edits[] = {
      markTarget,        dropResult,  endAt,         removeOp,
      inlineRegion,      dropCarried, returnOperand, dropLinalgInput,
      simplifyAttribute, dropArgument};
  return edits;
}

} // namespace nform::fuzz
