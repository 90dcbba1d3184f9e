#include "verify/lockstep/Translator.h"

#include "verify/driver/Coverage.h"
#include "verify/lockstep/Descriptor.h"
#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "verify/lockstep/Lockstep.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::lockstep {

static const MeaningTable &meaningTable() {
  static const MeaningTable table = [] {
    MeaningTable all;
    for (auto add :
         {addScalarMeanings, addParallelMeanings, addCallMeanings,
          addGpuMeanings, addLlvmMeanings, addLoopMeanings, addMemRefMeanings,
          addVectorMeanings, addVectorMemoryMeanings})
      add(all);
    return all;
  }();
  return table;
}

std::vector<std::string> opsWithMeaning() {
  auto names = meaningTable().meanings.keys();
  return {names.begin(), names.end()};
}

Translator::Translator(ProgramPair &pair, Side side, FunctionPair functions,
                       Graph &graph)
    : pair(pair), terms(pair.terms), side(side),
      op(side == Source ? functions.before : functions.after),
      node(&graph.nodes.emplace_back()),
      memory(terms.apply("the first memory", terms.none, {})),
      functions(functions), graph(graph),
      place(terms.apply("the function", terms.none, {})) {
  node->op = op;
  if (side == Source)
    serialized = guessSerialized(functions);
}

bool Translator::isFlattened(Operation *holder) const {
  if (isa<scf::ParallelOp, scf::ForallOp>(holder))
    return serialized.contains(holder);
  return isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::IndexSwitchOp,
             scf::ExecuteRegionOp, affine::AffineForOp, affine::AffineIfOp,
             memref::AllocaScopeOp>(holder);
}

std::optional<Terms> Translator::translateBody(FunctionOpInterface function,
                                               Parts arguments) {
  size_t outerVariables = variables.size();
  if (pair.reading.promotes)
    declareVariables(function);
  callStack.push_back(function);
  Join exit;
  translate(function.getFunctionBody(), arguments, &exit);
  callStack.pop_back();
  std::optional<Terms> results = enter(exit);
  variables.resize(outerVariables);
  return results;
}

Parts Translator::get(Value value) const {
  auto found = values.find(value);
  if (found == values.end())
    refuse("a value is used before it is defined");
  return found->second;
}

Terms Translator::get(ValueRange range) const {
  Terms parts;
  for (Value value : range)
    llvm::append_range(parts, get(value));
  return parts;
}

const Term *Translator::scalar(OpFoldResult value) const {
  if (auto attribute = dyn_cast<Attribute>(value))
    return isa<IntegerAttr>(attribute)
               ? terms.constant(cast<IntegerAttr>(attribute))
               : terms.poison(terms.i64);
  return get(cast<Value>(value)).front();
}

Terms Translator::scalars(ArrayRef<OpFoldResult> list) const {
  return llvm::map_to_vector<4>(
      list, [&](OpFoldResult value) { return scalar(value); });
}

void Translator::bind(Value value, Parts parts) {
  values[value] = parts.copy(storage);
}

void Translator::bind(ValueRange range, Parts parts) {
  for (Value value : range) {
    size_t count = pair.partsOf(value.getType()).size();
    bind(value, parts.take_front(count));
    parts = parts.drop_front(count);
  }
}

Terms Translator::unknown(TypeRange types) {
  Terms all;
  for (Type type : types) {
    Terms parts = llvm::map_to_vector<4>(
        pair.partsOf(type), [&](Type part) { return terms.symbol(part); });
    all.append(asStatedBy(terms, type, parts));
    if (!isa<MemRefType>(type) || !ProgramPair::hasDescriptor(type))
      continue;
    constexpr int64_t largest = int64_t{1} << 48;
    Descriptor view(terms, cast<MemRefType>(type), parts);
    for (const Term *field : Parts(parts).drop_front(2)) {
      pair.bound(field, llvm::is_contained(view.sizes, field) ? 0 : -largest,
                 largest);
      pair.hasOpenSize |=
          llvm::is_contained(Parts(all).take_back(parts.size()), field);
    }
  }
  return all;
}

Terms Translator::translate(Block &block, Parts arguments) {
  bind(block.getArguments(), arguments);
  Operation *terminator = block.mightHaveTerminator() &&
                                  block.back().hasTrait<OpTrait::IsTerminator>()
                              ? &block.back()
                              : nullptr;
  for (Operation &next : block)
    if (node && &next != terminator)
      translate(&next);
  return node && terminator ? get(terminator->getOperands()) : Terms();
}

/// Whether an inherent attribute says no more than its absence would.
static bool isDefault(NamedAttribute attribute) {
  StringRef name = attribute.getName();
  return llvm::TypeSwitch<Attribute, bool>(attribute.getValue())
      .Case([](LLVM::FastmathFlagsAttr flags) {
        return flags.getValue() == LLVM::FastmathFlags::none;
      })
      .Case([](LLVM::CConvAttr convention) {
        return convention.getCallingConv() == LLVM::CConv::C;
      })
      .Case([](LLVM::TailCallKindAttr kind) {
        return kind.getTailCallKind() == LLVM::TailCallKind::None;
      })
      .Case([&](IntegerAttr number) {
        return (name == "ordering" || name == "isVolatile") &&
               number.getValue().isZero();
      })
      .Case([&](DenseI32ArrayAttr sizes) {
        return name == "operandSegmentSizes" || sizes.empty();
      })
      .Default(false);
}

static bool isUnderstood(Operation *op) {
  auto inherent =
      dyn_cast_or_null<DictionaryAttr>(op->getPropertiesAsAttribute());
  if (!inherent)
    return true;
  ArrayRef<StringRef> modelled = model::attributesRead(op->getName());
  const auto &declared = meaningTable().attributes;
  auto own = declared.find(op->getName().getStringRef());
  return llvm::all_of(inherent, [&](NamedAttribute attribute) {
    StringRef name = attribute.getName();
    return llvm::is_contained(modelled, name) ||
           (own != declared.end() && llvm::is_contained(own->second, name)) ||
           isDefault(attribute);
  });
}

void Translator::translate(Operation *next) {
  constexpr size_t checkEvery = 256, mostTerms = 6'000'000, mostBytes = 1 << 29;
  llvm::SaveAndRestore current(op, next);
  if (++translatedOps % checkEvery == 0 && pair.budget.exhausted())
    refuse("the time or memory ran out");
  if (terms.size() + translatedOps > mostTerms ||
      storage.getBytesAllocated() > mostBytes)
    refuse("the function is too large with its vectors taken apart");
  const auto &meanings = meaningTable().meanings;
  auto found = meanings.find(op->getName().getStringRef());
  if (found == meanings.end() || isLiteral || !op->isRegistered() ||
      !isUnderstood(op) || !found->second(*this, op))
    translateUnknown();
}

std::array<Operation *, 2> Translator::resolve(SymbolRefAttr name) const {
  return {pair.symbols.lookupNearestSymbolFrom(functions.before, name),
          pair.symbols.lookupNearestSymbolFrom(functions.after, name)};
}

void Translator::translateApart(size_t step, TypeRange types,
                                function_ref<void(Parts)> body) {
  Node *outer = node;
  llvm::SaveAndRestore entry(node, &graph.nodes.emplace_back());
  llvm::SaveAndRestore inner(place, terms.symbol(terms.none));
  llvm::SaveAndRestore state(memory, terms.symbol(terms.none));
  llvm::SaveAndRestore own(variables);
  outer->steps[step].regions.push_back(node);
  node->op = op;
  Terms arguments = unknown(types);
  node->parameters = {place, memory};
  for (const Term *part : arguments)
    if (part->kind == Term::Symbol)
      node->parameters.push_back(part);
  // The types must be the same, and not only their parts.
  for (Type type : types)
    node->parameters.push_back(terms.symbol(type));
  body(arguments);
}

void Translator::translateRegionsOfUnknown(size_t step) {
  llvm::SaveAndRestore literal(
      isLiteral,
      isLiteral || isa<vector::MaskOp, scf::InParallelOp>(op) ||
          (isa<linalg::LinalgOp>(op) &&
           !isa<linalg::GenericOp, linalg::MapOp, linalg::ReduceOp>(op)));
  for (Region &region : op->getRegions()) {
    translateApart(step, region.getArgumentTypes(), [&](Parts arguments) {
      if (!region.empty())
        translate(region, arguments, nullptr);
    });
  }
  if (!model::hasSemantics(op))
    pair.assume(formatv("'{0}' does nothing with its regions but run them",
                        op->getName()));
}

/// An op without semantics is an unknown function of its operands, and of the
/// memory unless it declares otherwise.
void Translator::translateUnknown() {
  if (op->getNumSuccessors() || op->hasAttr("access_groups") ||
      op->hasTrait<OpTrait::SymbolTable>() || isa<FunctionOpInterface>(op))
    refuse("'" + op->getName().getStringRef() + "' has no semantics");
  op->getAttrDictionary().walk<WalkOrder::PreOrder>([&](SymbolRefAttr name) {
    auto [x, y] = resolve(name);
    if (x != y && (!x || !y || !pair.changes.isUnchanged(x, y)))
      refuse(formatv("'{0}' has no semantics, and names {1}, which has changed",
                     op->getName(), name));
    return WalkResult::skip();
  });
  local::OpKind kind = op->getNumRegions() || !op->getNumResults()
                           ? local::OpKind::Effect
                           : local::kindOf(op);
  Terms operands = get(op->getOperands());
  operands.push_back(place);
  if (kind == local::OpKind::Read)
    operands.push_back(memory);
  const Term *run = terms.apply("op", terms.none, operands, pair.shapeOf(op));
  if (kind > local::OpKind::Read) {
    Terms results = unknown(op->getResultTypes());
    effect(Step::Event, run).results = results;
    if (op->getNumRegions())
      translateRegionsOfUnknown(node->steps.size() - 1);
    return bind(op->getResults(), results);
  }
  if (!local::isTotal(op))
    require("runs", run);
  unsigned number = 0;
  for (Value result : op->getResults()) {
    Terms parts;
    for (Type type : pair.partsOf(result.getType()))
      parts.push_back(terms.apply("result", type, run, number++));
    bind(result, asStatedBy(terms, result.getType(), parts));
  }
}

void Translator::require(StringRef what, Parts operands, uint64_t alignment,
                         const Term *mask) {
  if (mask && mask->asInteger() == 0)
    return;
  node->steps.push_back({Step::Requirement, alignment, op,
                         terms.apply(what, terms.none, operands),
                         mask && mask->asInteger() != -1 ? mask : nullptr});
}

void Translator::requireThat(const Term *condition) {
  if (condition->asInteger() != -1)
    require("holds", condition);
}

void Translator::requireEqual(const Term *x, const Term *y) {
  if (!terms.areEqual(x, y))
    require("equal", {x, y});
}

Step &Translator::effect(Step::Kind kind, const Term *term,
                         bool changesMemory) {
  Step &step = node->steps.emplace_back(kind, 0, op, term);
  step.oldMemory = memory;
  if (changesMemory)
    step.newMemory = memory = terms.symbol(terms.none);
  return step;
}

} // namespace nform::lockstep
