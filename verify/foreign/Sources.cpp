#include "verify/foreign/Sources.h"

#include "verify/foreign/Uniform.h"
#include "verify/local/OpKinds.h"

namespace nform::foreign {
namespace {

/// What becomes one argument.
struct Input {
  /// The values that stand for it, on both sides.
  SmallVector<Value> values;
  std::string name;
  /// Null for an integer that is put together from two sources.
  const OpDeclaration *declaration = nullptr;
  Type type;
  /// For a buffer: those of its dynamic sizes, as its first op has them.
  SmallVector<unsigned> sizes;
  uint64_t alignment = 0;
  bool isInBefore = false;
  /// An integer that is a size of a buffer is no argument of its own.
  std::optional<std::pair<unsigned, unsigned>> sizeOf;
  unsigned position = 0;
};

class SourcePasser {
public:
  SourcePasser(FunctionPair pair, const Declarations &declarations,
               Caveats &caveats)
      : pair(pair), uniform(declarations), caveats(caveats) {}
  void run();

private:
  void collect(FunctionOpInterface function);
  void addSource(const Instance &source, bool isBefore);
  bool isPutTogether(Value value);
  void doubtNewKeys();
  void addArguments();
  void copyFacts();
  Value valueOf(const Input &input, FunctionOpInterface function,
                OpBuilder &builder);
  void replace(FunctionOpInterface function);
  void stateGridFacts(FunctionOpInterface function, OpBuilder &builder);

  FunctionPair pair;
  UniformValues uniform;
  Caveats &caveats;
  llvm::MapVector<unsigned, Input> inputs;
  /// The sources that such integers are put together from.
  DenseSet<unsigned> halves;
};

} // namespace

/// Whether `value` is `low | high << width`, of two sources. Such bit
/// arithmetic is no affine size, but takes each value, so it is an input too.
bool SourcePasser::isPutTogether(Value value) {
  Operation *cast = value.getDefiningOp();
  if (!isa<arith::IndexCastOp, arith::IndexCastUIOp>(cast) ||
      !cast->getOperand(0).getType().isInteger(64) || !uniform.numberOf(value))
    return false;
  auto whole = cast->getOperand(0).getDefiningOp<arith::OrIOp>();
  auto shift = whole ? whole.getRhs().getDefiningOp<arith::ShLIOp>() : nullptr;
  if (!shift || getConstantIntValue(shift.getRhs()) != 32 ||
      shift.getOverflowFlags() != arith::IntegerOverflowFlags::none)
    return false;
  SetVector<unsigned> parts;
  for (Value wide : {whole.getLhs(), shift.getLhs()})
    if (auto widened = wide.getDefiningOp<arith::ExtUIOp>())
      if (Operation *part = widened.getIn().getDefiningOp();
          part && uniform.asSource(part) &&
          widened.getIn().getType().isInteger(32))
        parts.insert(*uniform.numberOf(widened.getIn()));
  if (parts.size() != 2)
    return false;
  if (!inputs.contains(*uniform.numberOf(value)))
    for (unsigned part : parts)
      if (!halves.insert(part).second)
        caveats.doubt = Finding::note(
            value.getLoc(), "this shares its bits with another integer");
  return true;
}

/// Whether the elements of a buffer of this type lie in a row, without gaps.
static bool isDense(MemRefType type) {
  return type.hasStaticShape() &&
         type.getNumContiguousTrailingDims() == type.getRank();
}

static bool canBeViewedAs(Type given, Type wanted) {
  auto from = dyn_cast<MemRefType>(given), to = dyn_cast<MemRefType>(wanted);
  if (given == wanted || !from || !to)
    return given == wanted;
  return from.getShape() == to.getShape()
             ? memref::CastOp::areCastCompatible(given, wanted)
             : from.getElementType() == to.getElementType() &&
                   from.getMemorySpace() == to.getMemorySpace() &&
                   from.isStrided() && to.isStrided() && isDense(from) &&
                   isDense(to) && from.getRank() && to.getRank() &&
                   from.getNumElements() == to.getNumElements();
}

static Value viewAs(Value buffer, Type wanted, OpBuilder &builder) {
  if (buffer.getType() == wanted)
    return buffer;
  Location loc = buffer.getLoc();
  auto from = cast<MemRefType>(buffer.getType()), to = cast<MemRefType>(wanted);
  auto allOf = [](MemRefType type) {
    return SmallVector<ReassociationIndices>{
        llvm::to_vector<2>(llvm::seq<int64_t>(type.getRank()))};
  };
  if (from.getShape() != to.getShape()) {
    if (from.getRank() > 1)
      buffer =
          memref::CollapseShapeOp::create(builder, loc, buffer, allOf(from));
    if (to.getRank() > 1)
      buffer = memref::ExpandShapeOp::create(builder, loc, to.getShape(),
                                             buffer, allOf(to));
  }
  if (buffer.getType() == wanted)
    return buffer;
  if (!memref::CastOp::areCastCompatible(buffer.getType(), wanted))
    throw InputError(loc, "the two sides give this buffer other layouts");
  return memref::CastOp::create(builder, loc, wanted, buffer);
}

/// That of the first element of a buffer, in bytes, or 0.
static uint64_t statedAlignment(const Instance &source) {
  const OpDeclaration &declaration = source.declaration;
  if (!isa<MemRefType>(source.op->getResult(0).getType()) ||
      !source.op->hasAttr(declaration.alignment))
    return 0;
  uint64_t bytes = source.integer(declaration.alignment);
  if (!llvm::isPowerOf2_64(bytes) || bytes > INT32_MAX)
    source.refuse("its alignment is no power of two");
  for (Value offset : source.operands(declaration.offset))
    bytes = llvm::MinAlign(bytes, getConstantIntValue(offset).value_or(1));
  return bytes;
}

void SourcePasser::addSource(const Instance &source, bool isBefore) {
  const OpDeclaration &declaration = source.declaration;
  Value value = source.op->getResult(0);
  SmallVector<unsigned> sizes;
  for (Value size : source.operands(declaration.sizes))
    if (std::optional<unsigned> number = uniform.numberOf(size))
      sizes.push_back(*number);
  auto shaped = dyn_cast<ShapedType>(value.getType());
  std::optional<unsigned> key = uniform.numberOf(value);
  if (!key || sizes.size() != source.operands(declaration.sizes).size())
    source.refuse("its operands change as the function runs");
  if (shaped && !sizes.empty() &&
      (!isa<MemRefType>(shaped) || shaped.getNumDynamicDims() != sizes.size()))
    source.refuse("it has not one size for each '?' of a memref");
  uint64_t alignment = statedAlignment(source);
  if (!shaped)
    sizes.clear();
  Input &input = inputs
                     .try_emplace(*key, Input{{},
                                              UniformValues::describe(source),
                                              &declaration,
                                              value.getType(),
                                              sizes,
                                              0,
                                              isBefore})
                     .first->second;
  if (!canBeViewedAs(input.type, value.getType()))
    throw InputError(value.getLoc(),
                     formatv("{0} is a {1} here, and a {2} elsewhere",
                             input.name, value.getType(), input.type));
  if (input.sizes != sizes)
    throw InputError(value.getLoc(), "the sizes of " + input.name +
                                         " are computed in two ways");
  // What AFTER claims must follow from BEFORE.
  if (isBefore || !input.isInBefore)
    input.alignment = std::max(input.alignment, alignment);
  else if (alignment > input.alignment)
    throw InputError(value.getLoc(), "only AFTER says that " + input.name +
                                         " has this alignment");
  // A layout that says more is that of the buffer itself.
  if (auto type = dyn_cast<MemRefType>(value.getType());
      type && type.isStrided() &&
      type.getShape() == cast<MemRefType>(input.type).getShape() &&
      ShapedType::isStatic(type.getStridesAndOffset().second))
    input.type = type;
  input.values.push_back(value);
  caveats.assume(declaration.assumption());
}

void SourcePasser::collect(FunctionOpInterface function) {
  SmallVector<Operation *> ops;
  function->walk<WalkOrder::PreOrder>(
      [&](Operation *op) { ops.push_back(op); });
  bool isBefore = function == pair.before;
  for (Operation *op : ops) {
    if (const OpDeclaration *declaration = uniform.asSource(op)) {
      addSource({op, *declaration}, isBefore);
    } else if (op->getNumResults() == 1 && isPutTogether(op->getResult(0))) {
      Value value = op->getResult(0);
      inputs
          .try_emplace(*uniform.numberOf(value),
                       Input{.name = "an integer made of two sources",
                             .type = value.getType(),
                             .isInBefore = isBefore})
          .first->second.values.push_back(value);
    }
  }
}

/// A source that has the keys of an old one, and operands that are computed in
/// a new way, may well be the old one.
void SourcePasser::doubtNewKeys() {
  auto hasConstantOperands = [](const Input &input) {
    Instance source(input.values[0].getDefiningOp(), *input.declaration);
    return llvm::all_of(source.values, [&](const auto &group) {
      return group.first == input.declaration->sizes ||
             llvm::all_of(group.second, [](Value operand) {
               return matchPattern(operand, m_Constant());
             });
    });
  };
  for (const Input &now : llvm::make_second_range(inputs)) {
    if (now.isInBefore || !now.declaration)
      continue;
    auto old = llvm::make_filter_range(
        llvm::make_second_range(inputs), [&](const Input &input) {
          return input.isInBefore && input.name == now.name;
        });
    if (llvm::any_of(old,
                     [&](const Input &input) {
                       return !hasConstantOperands(input) ||
                              !hasConstantOperands(now);
                     }) ||
        (!old.empty() && llvm::none_of(old, [&](const Input &input) {
          return isa<ShapedType>(now.type) && isa<ShapedType>(input.type) &&
                 cast<ShapedType>(input.type).getShape() ==
                     cast<ShapedType>(now.type).getShape();
        })))
      caveats.doubt = Finding::note(now.values[0].getLoc(),
                                    now.name + " has other operands in AFTER, "
                                               "and may be the same input");
  }
}

void SourcePasser::addArguments() {
  for (auto &[key, input] : inputs)
    for (auto [i, size] : llvm::enumerate(input.sizes))
      if (auto *found = inputs.find(size);
          found != inputs.end() && !found->second.sizeOf)
        found->second.sizeOf = {key, i};
  Builder builder(pair.before);
  for (auto &[key, input] : inputs) {
    if (input.sizeOf)
      continue;
    input.position = pair.before.getNumArguments();
    NamedAttrList promises;
    if (input.alignment &&
        cast<MemRefType>(input.type).getLayout().isIdentity())
      promises.set("llvm.align", builder.getI64IntegerAttr(
                                     static_cast<int64_t>(input.alignment)));
    Location loc = input.values[0].getLoc();
    for (FunctionOpInterface function : {pair.before, pair.after})
      (void)function.insertArgument(
          input.position, input.type,
          promises.getDictionary(builder.getContext()), loc);
    if (!halves.contains(key))
      caveats.legend.push_back(Finding::note(
          loc, formatv("arg{0} is {1}", input.position, input.name)));
  }
}

static Value dynamicSizeOf(Value buffer, unsigned which, OpBuilder &builder) {
  auto type = cast<MemRefType>(buffer.getType());
  int64_t axis = 0;
  while (!type.isDynamicDim(axis) || which-- > 0)
    ++axis;
  return memref::DimOp::create(builder, buffer.getLoc(), buffer, axis);
}

Value SourcePasser::valueOf(const Input &input, FunctionOpInterface function,
                            OpBuilder &builder) {
  if (!input.sizeOf)
    return function.getArgument(input.position);
  return dynamicSizeOf(valueOf(inputs[input.sizeOf->first], function, builder),
                       input.sizeOf->second, builder);
}

static void stateFact(OpBuilder &builder, arith::CmpIPredicate relation,
                      Value x, Value y, const Twine &fact) {
  cf::AssertOp::create(
      builder, x.getLoc(),
      arith::CmpIOp::create(builder, x.getLoc(), relation, x, y), fact.str());
}

void SourcePasser::stateGridFacts(FunctionOpInterface function,
                                  OpBuilder &builder) {
  for (const Input &input : llvm::make_second_range(inputs)) {
    if (!input.declaration ||
        input.declaration->kind == OpDeclaration::Source ||
        !input.type.isSignlessIntOrIndex())
      continue;
    Value value = valueOf(input, function, builder);
    auto number = [&](int64_t n) {
      return arith::ConstantOp::create(builder, value.getLoc(),
                                       builder.getIntegerAttr(input.type, n));
    };
    std::string fact = input.name + " is in the range of a size";
    stateFact(builder, arith::CmpIPredicate::sge, value,
              number(input.declaration->kind == OpDeclaration::GridSize), fact);
    if (input.type.isIndex())
      stateFact(builder, arith::CmpIPredicate::ule, value,
                number(int64_t{1} << 48), fact);
  }
}

void SourcePasser::replace(FunctionOpInterface function) {
  OpBuilder entry = OpBuilder::atBlockBegin(&function.front());
  stateGridFacts(function, entry);
  SmallVector<Operation *> replaced;
  for (auto &[key, input] : inputs) {
    Value given = valueOf(input, function, entry);
    // `llvm.align` would not count the offset in the layout.
    if (input.alignment > 1 &&
        !cast<MemRefType>(input.type).getLayout().isIdentity())
      memref::AssumeAlignmentOp::create(entry, given.getLoc(), given,
                                        input.alignment);
    for (Value value : input.values) {
      Operation *op = value.getDefiningOp();
      if (!op || !function->isAncestor(op))
        continue;
      OpBuilder builder(op);
      if (!input.sizes.empty())
        for (auto [i, size] :
             llvm::enumerate(Instance(op, *input.declaration)
                                 .operands(input.declaration->sizes)))
          if (auto *found = inputs.find(input.sizes[i]);
              found == inputs.end() ||
              found->second.sizeOf != std::pair<unsigned, unsigned>(key, i))
            stateFact(builder, arith::CmpIPredicate::eq,
                      dynamicSizeOf(given, i, builder), size,
                      input.name + " has the sizes that it is given");
      value.replaceAllUsesWith(viewAs(given, value.getType(), builder));
      replaced.push_back(op);
    }
  }
  for (Input &input : llvm::make_second_range(inputs))
    llvm::erase_if(input.values, [&](Value value) {
      return function->isAncestor(value.getDefiningOp());
    });
  // What only put an integer together goes too.
  for (SetVector<Operation *> dead(llvm::from_range, replaced);
       !dead.empty();) {
    Operation *op = dead.pop_back_val();
    SmallVector<Value> operands = op->getOperands();
    op->erase();
    for (Value operand : operands)
      if (Operation *maker = operand.getDefiningOp();
          isa_and_present<arith::OrIOp, arith::ShLIOp, arith::ExtUIOp>(maker) &&
          maker->use_empty())
        dead.insert(maker);
  }
  for (unsigned half : halves)
    if (Value value = function.getArgument(inputs[half].position);
        !value.use_empty())
      caveats.doubt = Finding::note(
          value.getLoc(), inputs[half].name + " is used alone, and also as a "
                                              "half of an integer");
}

/// What BEFORE asserts of its inputs as it begins holds in AFTER too. Stating
/// it there lets the two align.
void SourcePasser::copyFacts() {
  auto factsOf = [&](FunctionOpInterface function) {
    llvm::MapVector<unsigned, cf::AssertOp> facts;
    for (Operation &op : function.front()) {
      auto fact = dyn_cast<cf::AssertOp>(op);
      if (std::optional<unsigned> key =
              fact ? uniform.numberOf(fact.getArg()) : std::nullopt)
        facts.insert({*key, fact});
      else if (local::mayNotReturn(&op))
        break;
    }
    return facts;
  };
  auto given = factsOf(pair.before), kept = factsOf(pair.after);
  if (llvm::all_of(given,
                   [&](auto &fact) { return kept.contains(fact.first); }))
    return;
  for (FunctionOpInterface function : {pair.before, pair.after}) {
    OpBuilder builder = OpBuilder::atBlockBegin(&function.front());
    IRMapping copies;
    copies.map(pair.before.getArguments(), function.getArguments());
    for (cf::AssertOp fact : llvm::make_second_range(given))
      cf::AssertOp::create(builder, fact.getLoc(),
                           recompute(fact.getArg(), builder, copies),
                           fact.getMsg());
  }
  for (auto [key, fact] : given) {
    fact.erase();
    if (cf::AssertOp twin = kept.lookup(key))
      twin.erase();
  }
}

void SourcePasser::run() {
  collect(pair.before);
  collect(pair.after);
  if (inputs.empty())
    return;
  if (pair.before.getNumArguments() != pair.after.getNumArguments() ||
      !isa<func::FuncOp>(pair.before) || !isa<func::FuncOp>(pair.after))
    throw InputError(pair.after.getLoc(),
                     "the signatures do not correspond: the function gets its "
                     "inputs in another way in AFTER");
  doubtNewKeys();
  pair.before->getContext()
      ->loadDialect<arith::ArithDialect, cf::ControlFlowDialect,
                    memref::MemRefDialect>();
  addArguments();
  replace(pair.before);
  replace(pair.after);
  uniform.forgetValues();
  copyFacts();
}

void passSources(FunctionPair pair, const Declarations &declarations,
                 Caveats &caveats) {
  SourcePasser(pair, declarations, caveats).run();
}

} // namespace nform::foreign
