#include "schedule/lint/Trace.h"

#include "schedule/contracts/Load.h"

#include "mlir/Dialect/Transform/IR/TransformTypes.h"

namespace nform {

std::string stepName(Operation *step) {
  if (auto pass = dyn_cast<transform::ApplyRegisteredPassOp>(step))
    return "pass " + pass.getPassName().str();
  if (auto include = dyn_cast<transform::IncludeOp>(step))
    return "@" + include.getTarget().getLeafReference().str();
  return step->getName().getStringRef().str();
}

Finding findingAt(Operation *step, Severity severity, StringRef code,
                  const Twine &message) {
  return {severity, step->getLoc(), message.str(), {}, code.str()};
}

namespace {
using OpSets = SmallVector<HandleContents *, 2>;

/// Follows the handles of a script from one entry.
class Tracer {
public:
  Tracer(Trace &trace, const ContractTable &contracts,
         SymbolTableCollection &symbols, DenseSet<Operation *> &entered)
      : trace(trace), graph(trace.handles), contracts(contracts),
        symbols(symbols), entered(entered) {}

  /// Traces `region`, and returns what it yields. Missing arguments are fresh.
  OpSets traceRegion(Region &region, ArrayRef<HandleContents *> arguments);

private:
  void traceOp(Operation *op);
  void checkUse(OpOperand &use, const HandleContents &set);
  OpSets traceNested(Operation *op, const OpSets &arguments);
  OpSets traceOptional(Region &region, ArrayRef<HandleContents *> arguments);
  OpSets navigate(Operation *op, const OpSets &operands);
  HandleContents *findParents(transform::GetParentOp op, HandleContents &child);
  HandleContents *findMatches(Operation *op, HandleContents &scope);
  OpSets makeResults(Operation *op, const Contract &contract,
                     const OpSets &operands);
  HandleContents &addBeside(const HandleContents &old,
                            ArrayRef<OperationName> names, Extent reach);
  void bind(ValueRange values, ArrayRef<HandleContents *> sets);
  Region *findBody(Operation *user, Attribute name);
  size_t now() const { return trace.steps.size(); }

  /// Sequences that include each other twice grow exponentially when inlined.
  static constexpr size_t inliningLimit = 50000;

  Trace &trace;
  HandleGraph &graph;
  const ContractTable &contracts;
  SymbolTableCollection &symbols;
  DenseSet<Operation *> &entered;
  size_t visits = 0;
  SmallPtrSet<Region *, 8> active;
  DenseMap<Value, HandleContents *> setOf;
  DenseSet<const HandleContents *> reported;
  /// The results of the read-only ops since the last edit.
  DenseMap<std::tuple<OperationName, Attribute, HandleContents *, unsigned>,
           OpSets>
      seen;
  /// The last consumption of the functions around some ops, and the number of
  /// steps before it. Other ops may well be in the same functions.
  std::pair<OpOperand *, size_t> functionsConsumed;
};
} // namespace

void Tracer::bind(ValueRange values, ArrayRef<HandleContents *> sets) {
  for (auto [i, value] : llvm::enumerate(values)) {
    if (isa<transform::TransformParamTypeInterface>(value.getType()))
      continue;
    SmallVector<OperationName, 1> names;
    if (auto type = dyn_cast<transform::OperationType>(value.getType()))
      names.emplace_back(type.getOperationName(), value.getContext());
    HandleContents *set =
        i < sets.size() && sets[i] ? sets[i] : &graph.add(names, now());
    if (set->names.empty())
      set->names = names;
    setOf[value] = set;
  }
}

OpSets Tracer::traceRegion(Region &region,
                           ArrayRef<HandleContents *> arguments) {
  if (region.empty() || !active.insert(&region).second)
    return {};
  entered.insert(region.getParentOp());
  bind(region.getArguments(), arguments);
  OpSets yielded;
  for (Operation &op : region.front()) {
    if (!op.hasTrait<OpTrait::IsTerminator>()) {
      traceOp(&op);
      continue;
    }
    // A stale handle may be yielded. To use it then is the mistake.
    for (Value value : op.getOperands())
      yielded.push_back(setOf.lookup(value));
  }
  active.erase(&region);
  return yielded;
}

OpSets Tracer::traceOptional(Region &region,
                             ArrayRef<HandleContents *> arguments) {
  size_t first = now();
  OpSets yielded = traceRegion(region, arguments);
  for (TracedStep &step : llvm::drop_begin(trace.steps, first))
    step.sureUntil = std::min(step.sureUntil, now());
  seen.clear();
  return yielded;
}

Region *Tracer::findBody(Operation *user, Attribute name) {
  auto callee = symbols.lookupNearestSymbolFrom<transform::NamedSequenceOp>(
      user, cast<SymbolRefAttr>(name));
  if (!callee || callee.isExternal() || visits > inliningLimit)
    return nullptr;
  return &callee.getBody();
}

/// Traces the steps in an op that holds or calls some, and returns its results.
OpSets Tracer::traceNested(Operation *op, const OpSets &arguments) {
  if (auto include = dyn_cast<transform::IncludeOp>(op))
    return traceRegion(*findBody(op, include.getTarget()), arguments);
  if (isa<transform::SequenceOp>(op))
    return traceRegion(op->getRegion(0), arguments);
  if (isa<transform::ForeachOp>(op)) {
    OpSets each;
    for (HandleContents *all : arguments)
      each.push_back(all ? &graph.addSubset(*all, now()) : nullptr);
    return traceOptional(op->getRegion(0), each);
  }
  if (auto walk = dyn_cast<transform::ForeachMatchOp>(op)) {
    for (auto [matcher, action] :
         llvm::zip(walk.getMatchers(), walk.getActions())) {
      Region *test = findBody(op, matcher), *body = findBody(op, action);
      if (test && body)
        traceOptional(
            *body,
            traceOptional(*test, &graph.addInside(*arguments[0], {}, now())));
    }
    return {arguments[0]};
  }
  // One branch runs, on the payload as it was before the others were tried.
  std::vector<Staleness> before = graph.saveStaleness();
  for (Region &branch : op->getRegions()) {
    OpSets copies;
    if (isa<transform::AlternativesOp>(op) && !arguments.empty())
      copies.push_back(&graph.addSuccessor(*arguments[0], now()));
    traceOptional(branch, copies);
    graph.restoreStaleness(before);
  }
  return {};
}

HandleContents *Tracer::findMatches(Operation *op, HandleContents &scope) {
  SmallVector<OperationName> names;
  NamedAttrList filter(op->getAttrDictionary());
  if (auto listed = dyn_cast_or_null<ArrayAttr>(filter.erase("ops")))
    for (StringRef name : listed.getAsValueRange<StringAttr>())
      names.emplace_back(name, op->getContext());
  HandleContents &set = graph.addInside(scope, names, now());
  set.matchedIn = &scope;
  if (!filter.empty())
    set.filter = filter.getDictionary(op->getContext());
  return &set;
}

HandleContents *Tracer::findParents(transform::GetParentOp op,
                                    HandleContents &child) {
  SmallVector<OperationName, 1> names;
  if (std::optional<StringRef> name = op.getOpName())
    names.emplace_back(*name, op.getContext());
  bool wantsFunction = op.getOpName() ? op.getOpName() == "func.func"
                                      : op.getIsolatedFromAbove();
  bool isNearest = op.getNthParent() == 1;
  if (isNearest && wantsFunction && child.isInsideFunction())
    return child.function;
  if (isNearest && !wantsFunction && child.enclosing &&
      !graph.staleness(*child.enclosing).consumed &&
      (names.empty() || names == child.enclosing->names))
    return child.enclosing;
  HandleContents &parents = graph.add(names, now());
  if (child.isInsideFunction() && !wantsFunction && op.getOpName() &&
      !op.getOpName()->ends_with("module"))
    HandleGraph::nest(parents, *(parents.function = child.function));
  if (!op.getAllowEmptyResults())
    HandleGraph::nest(child, parents);
  return &parents;
}

/// The results of an op that only looks at the payload.
OpSets Tracer::navigate(Operation *op, const OpSets &operands) {
  HandleContents *source = operands.empty() ? nullptr : operands.front();
  if (!source || op->getNumResults() == 0)
    return {};
  if (isa<transform::CastOp>(op))
    return {source};
  if (isa<transform::MergeHandlesOp>(op)) {
    HandleContents &all = graph.add({}, now());
    for (HandleContents *part : operands)
      HandleGraph::include(*part, all);
    return {&all};
  }
  OpSets &results = seen[{op->getName(), op->getAttrDictionary(), source,
                          op->getNumResults()}];
  if (!results.empty() && operands.size() == 1 &&
      llvm::none_of(results, [&](HandleContents *set) {
        return graph.staleness(*set).consumed;
      }))
    return results;
  results.clear();
  if (op->getName().getStringRef() == "transform.structured.match") {
    results.push_back(findMatches(op, *source));
  } else if (auto parent = dyn_cast<transform::GetParentOp>(op)) {
    results.push_back(findParents(parent, *source));
  } else if (isa<transform::SplitHandleOp, transform::SelectOp>(op)) {
    while (results.size() < op->getNumResults())
      results.push_back(&graph.addSubset(*source, now()));
    if (auto select = dyn_cast<transform::SelectOp>(op))
      results[0]->names = {OperationName(select.getOpName(), op->getContext())};
  } else if (isa<transform::GetResultOp>(op)) {
    results.push_back(&graph.addInside(*source, {}, now()));
  } else if (isa<transform::GetProducerOfOperand, transform::GetDefiningOp,
                 transform::GetConsumersOfResult, transform::GetOperandOp>(
                 op)) {
    results.push_back(&addBeside(*source, {}, Extent::Function));
  }
  return results;
}

/// Adds a set of ops that a step made within `reach` of the ops of `old`.
HandleContents &Tracer::addBeside(const HandleContents &old,
                                  ArrayRef<OperationName> names, Extent reach) {
  HandleContents &set = graph.add(names, now());
  if (set.isFunctions() || !old.isInsideFunction() ||
      llvm::any_of(names, [](OperationName name) {
        return name.hasInterface<SymbolOpInterface>();
      }))
    return set;
  HandleGraph::nest(set, *(set.function = old.function));
  if (reach == Extent::Target)
    for (HandleContents *parent : old.parents)
      if (!graph.staleness(*parent).whole)
        HandleGraph::nest(set, *parent);
  return set;
}

OpSets Tracer::makeResults(Operation *op, const Contract &contract,
                           const OpSets &operands) {
  OpSets results;
  auto shapeOf = [&](size_t i) {
    return contract.results.empty()
               ? ResultShape{"any"}
               : contract.results[std::min(i, contract.results.size() - 1)];
  };
  HandleContents &target = *operands.front();
  for (size_t i = 0; i < op->getNumResults(); ++i) {
    ResultShape shape = shapeOf(i);
    SmallVector<OperationName, 1> names;
    if (shape.op != "any" && shape.op != "target")
      names.emplace_back(shape.op, op->getContext());
    HandleContents *holder = shape.inside < operands.size() && shape.inside
                                 ? operands[*shape.inside]
                                 : nullptr;
    if (holder && !graph.staleness(*holder).whole)
      results.push_back(&graph.addInside(*holder, names, now()));
    else if (shape.op == "target")
      results.push_back(&graph.addSuccessor(target, now()));
    else if (target.isFunctions() && !graph.staleness(target).whole)
      results.push_back(&graph.addInside(target, names, now()));
    else
      results.push_back(&addBeside(target, names, contract.changes));
  }
  // The innermost loop comes last, so it is the first to go around.
  SmallVector<HandleContents *> outermost(results.begin(), results.end());
  for (size_t i = results.size(); i-- > 0;) {
    std::optional<unsigned> inner = shapeOf(i).around;
    if (!inner || *inner >= i)
      continue;
    // The loop has the same parents, and a short list keeps deep nests cheap.
    if (contract.changes == Extent::Target)
      llvm::erase_if(outermost[*inner]->parents, [&](HandleContents *parent) {
        return llvm::is_contained(results[i]->parents, parent);
      });
    HandleGraph::nest(*outermost[*inner], *results[i]);
    outermost[*inner]->enclosing = results[i];
    outermost[*inner] = results[i];
  }
  return results;
}

void Tracer::checkUse(OpOperand &use, const HandleContents &set) {
  OpOperand *consumed = graph.staleness(set).consumed;
  bool isSure = consumed != nullptr;
  if (!isSure && set.isInsideFunction() && set.birth < functionsConsumed.second)
    consumed = functionsConsumed.first;
  if (!consumed || !reported.insert(&set).second)
    return;
  Operation *user = use.getOwner(), *consumer = consumed->getOwner();
  Finding finding = findingAt(
      user, isSure ? Severity::Error : Severity::Warning, "stale-handle",
      formatv("operand {0} of {1} {2}", use.getOperandNumber(), stepName(user),
              isSure ? "is a stale handle"
                     : "is a stale handle if its ops are in the "
                       "function that an earlier step consumed"));
  finding.addNote(consumer->getLoc(),
                  stepName(consumer) +
                      (consumed->get() == use.get()
                           ? " consumed it"
                           : " consumed another handle to its ops, or to an op "
                             "around them"));
  finding.addNote(use.get().getLoc(), "the handle is made here");
  trace.findings.push_back(std::move(finding));
}

void Tracer::traceOp(Operation *op) {
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  if (!isa<transform::TransformOpInterface>(op) || !effects)
    return;
  ++visits;
  auto include = dyn_cast<transform::IncludeOp>(op);
  bool holdsSteps =
      isa<transform::SequenceOp, transform::ForeachOp,
          transform::ForeachMatchOp, transform::AlternativesOp>(op) ||
      op->getName().getStringRef() == "transform.tune.alternatives" ||
      (include && findBody(op, include.getTarget()));
  TracedStep step{op};
  if (include || !holdsSteps)
    step.contract = contracts.of(op);
  step.epoch = graph.editCount();

  SmallVector<MemoryEffects::EffectInstance> instances;
  effects.getEffects(instances);
  SmallVector<Value, 2> freed;
  for (const MemoryEffects::EffectInstance &effect : instances) {
    if (isa<MemoryEffects::Free>(effect.getEffect()))
      freed.push_back(effect.getValue());
    step.edits |= isa<MemoryEffects::Write>(effect.getEffect()) &&
                  isa<transform::PayloadIRResource>(effect.getResource());
  }
  step.edits |= include && !holdsSteps;

  OpSets operands;
  for (OpOperand &use : op->getOpOperands()) {
    operands.push_back(setOf.lookup(use.get()));
    if (operands.back())
      checkUse(use, *operands.back());
  }
  OpSets arguments = operands;
  for (auto [use, set] : llvm::zip(op->getOpOperands(), operands)) {
    if (!set ||
        (!llvm::is_contained(freed, use.get()) &&
         !(step.contract && llvm::is_contained(step.contract->consumed,
                                               use.getOperandNumber()))))
      continue;
    graph.consume(*set, use);
    if (set->isFunctions() && use.get().getDefiningOp<transform::GetParentOp>())
      functionsConsumed = {&use, now()};
    if (holdsSteps)
      arguments[use.getOperandNumber()] = &graph.addSuccessor(*set, now());
  }

  OpSets results;
  bool hasTarget = step.contract && !operands.empty() && operands.front();
  bool hasShapes = hasTarget && !step.contract->results.empty();
  if (holdsSteps) {
    results = traceNested(op, arguments);
  } else if (!step.edits) {
    results = hasShapes ? makeResults(op, *step.contract, operands)
                        : navigate(op, operands);
  } else {
    graph.noteEdit(!step.contract ||
                   mayNameOp(step.contract->introduced, "func.func"));
    seen.clear();
    // A step that is given several loops, and keeps them, may nest them anew.
    if (freed.empty() &&
        llvm::count(operands, nullptr) + 1 < std::ssize(operands))
      for (HandleContents *set : operands)
        if (set && set->isInsideFunction())
          HandleGraph::forgetNesting(*set);
    if (isa<transform::ApplyRegisteredPassOp>(op))
      results = {&graph.addSuccessor(*operands.front(), now())};
    else if (hasTarget)
      results = makeResults(op, *step.contract, operands);
  }
  bind(op->getResults(), results);
  // A sequence that has a contract is a step too, after those in it.
  if (holdsSteps && !step.contract)
    return;
  step.operands.assign(operands.begin(), operands.end());
  for (Value result : op->getResults())
    step.results.push_back(setOf.lookup(result));
  trace.steps.push_back(std::move(step));
}

std::deque<Trace> traceSchedule(ModuleOp schedule,
                                const ContractTable &contracts) {
  SmallVector<Operation *> entries, others;
  schedule.walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto named = dyn_cast<transform::NamedSequenceOp>(op);
    if (isa<transform::SequenceOp>(op) ||
        (named && named.getName() == "__transform_main"))
      entries.push_back(op);
    else if (named)
      others.push_back(op);
    return named || isa<transform::SequenceOp, FunctionOpInterface>(op)
               ? WalkResult::skip()
               : WalkResult::advance();
  });
  std::deque<Trace> traces;
  SymbolTableCollection symbols;
  DenseSet<Operation *> entered;
  for (Operation *entry : llvm::concat<Operation *>(entries, others)) {
    if (entered.contains(entry))
      continue;
    Trace &trace = traces.emplace_back();
    trace.isWhole = traces.size() <= entries.size();
    Tracer(trace, contracts, symbols, entered)
        .traceRegion(entry->getRegion(0), {});
  }
  return traces;
}

} // namespace nform
