#include "verify/facts/FunctionFacts.h"

#include "verify/semantics/Semantics.h"

#include "mlir/Interfaces/LoopLikeInterface.h"
#include "verify/local/OpKinds.h"

namespace nform {
using namespace model;

FunctionFacts::FunctionFacts(isl::ctx ctx, Operation *function,
                             const Options &options, bool argumentsMayAlias,
                             const NestSlice *slice)
    : parameters(ctx), model(Model::Facts, parameters, options),
      builder(model, translateOp, function),
      argumentsMayAlias(argumentsMayAlias) {
  auto callable = dyn_cast<FunctionOpInterface>(function);
  try {
    if (callable && !callable.isExternal())
      bindArguments(builder,
                    slice ? slice->arguments.getArrayRef()
                          : callable.getArguments(),
                    callable, argumentsMayAlias);
    // An assumption is about the callers outside the module.
    if (callable && (!argumentsMayAlias || options.mayAlias) &&
        SymbolTable::getSymbolVisibility(function) ==
            SymbolTable::Visibility::Public)
      for (const std::string &text : options.assumptions)
        if (Assumption fact = Assumption::parse(text, function->getContext());
            fact.appliesTo(callable.getArgumentTypes()))
          parameters.assume(fact, callable.getArgumentTypes());
  } catch (const Unsupported &) { // NOLINT(bugprone-empty-catch)
    // An argument that is left unbound is taken to be anything.
  }
  for (Region &region : function->getRegions()) {
    if (slice) {
      nests = slice->nests;
      for (Operation *op : slice->ops) {
        size_t known = model.arrays.size();
        if (!op->hasTrait<OpTrait::IsTerminator>())
          builder.translate(op);
        for (const Array &array : llvm::drop_begin(model.arrays, known))
          if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>))
            allocations[&array] = op;
      }
      break;
    }
    if (region.hasOneBlock() && (callable || !region.getNumArguments())) {
      builder.translate(region.front());
    } else if (!region.empty()) {
      builder.noteNotAffine("it has branches");
      Builder::Nest nest(builder);
      builder.enterUnboundedLoop();
      builder.assumeWorstOf(region);
    }
  }
  for (const Access &access : model.accesses)
    if (!access.array->isCell())
      entries.push_back(
          {{access.op, access.memref, access.kind != Access::Read,
            poly::truncateDomain(access.elements, depth(access.op)),
            access.exact},
           &access});
}

bool FunctionFacts::hasUnknownMemory() const {
  return llvm::any_of(model.arrays, [](const Array &array) {
    return array.kind == Array::Unknown;
  });
}

void FunctionFacts::requireCovered(Operation *op) const {
  if (nests[0] && !nests[0]->isAncestor(op) && !nests[1]->isAncestor(op))
    throw std::logic_error("the facts of one nest were asked about another");
}

const Scope *FunctionFacts::scopeOf(Operation *op) {
  for (; op; op = op->getParentOp())
    if (const Scope *scope = model.scopeOfOp.lookup(op))
      return scope;
  return model.root();
}

isl::set FunctionFacts::possible(const isl::set &set) {
  return isl::manage(isl_set_drop_unused_params(
      set.intersect_params(parameters.known()).release()));
}

isl::set FunctionFacts::instances(Operation *op) {
  requireCovered(op);
  return possible(scopeOf(op)->domain);
}

std::optional<Finding> FunctionFacts::whyNotAffine(Operation *op) {
  requireCovered(op);
  auto found = model.notAffine.find(op);
  if (found == model.notAffine.end())
    return std::nullopt;
  return Finding::error(op->getLoc(), found->second);
}

std::optional<isl::pw_aff> FunctionFacts::valueAt(Value value, Operation *at) {
  if (!value.getType().isIntOrIndex() || !builder.isBound(value))
    return std::nullopt;
  std::optional<Integer> integer =
      model.integers.signedValue(builder.scalar(value), Use::Exact);
  if (!integer)
    return std::nullopt;
  return poly::lift(integer->value, depth(at));
}

std::vector<const MemoryAccess *> FunctionFacts::accesses(Operation *scope) {
  requireCovered(scope);
  std::vector<const MemoryAccess *> found;
  for (const Entry &entry : entries)
    if (scope->isAncestor(entry.op))
      found.push_back(&entry);
  return found;
}

/// Whether accesses to different arrays may still meet.
bool FunctionFacts::mayAlias(const Access &a, const Access &b) const {
  for (OpResult x : a.distinct)
    for (OpResult y : b.distinct)
      if (x != y && x.getOwner() == y.getOwner())
        return false;
  const Array *first = a.array, *second = b.array;
  if (first == second)
    return first->kind == Array::Unknown || first->mayOverlapItself;
  // Code outside the nests may have let a buffer escape.
  auto escapes = [&](const Array *array) {
    Operation *maker = allocations.lookup(array);
    return array->escapes ||
           (maker && array->kind != Array::Unknown &&
            (!isa<memref::AllocOp, memref::AllocaOp>(maker) ||
             !llvm::all_of(local::accessorsOf(maker->getResult(0)),
                           [](Operation *user) {
                             return isa<func::ReturnOp>(user) ||
                                    local::onlyAccesses(user);
                           })));
  };
  if (first->kind == Array::Unknown || second->kind == Array::Unknown)
    return escapes(first) || escapes(second);
  auto isShared = [&](const Array *array) {
    return array->mayAlias ||
           (array->kind == Array::Global && argumentsMayAlias);
  };
  return isShared(first) && isShared(second) &&
         (first->kind != Array::Global || second->kind != Array::Global);
}

std::optional<Dependence>
FunctionFacts::conflict(const Entry &a, const Entry &b, unsigned shared) {
  if (!a.isWrite && !b.isWrite)
    return std::nullopt;
  bool aliased = mayAlias(*a.access, *b.access);
  if (!aliased && (a.access->array != b.access->array ||
                   a.access->isPlainlyApart(*b.access)))
    return std::nullopt;
  poly::MaybeMap &pairs = meetings[{&a, &b}];
  if (pairs.is_null())
    pairs = (aliased ? poly::allPairs(a.elements.domain(), b.elements.domain())
                     : a.elements.apply_range(b.elements.reverse()))
                .intersect_params(parameters.known());
  isl::map instances = poly::equalAt(pairs, 0, shared);
  if (instances.is_empty())
    return std::nullopt;
  return Dependence{&a, &b, instances, a.exact && b.exact && !aliased, this};
}

std::vector<Dependence> FunctionFacts::conflicts(Operation *from, Operation *to,
                                                 unsigned shared) {
  std::vector<Dependence> found;
  std::vector<const MemoryAccess *> sinks = accesses(to);
  for (const MemoryAccess *source : accesses(from))
    for (const MemoryAccess *sink : sinks)
      if (std::optional<Dependence> pair =
              conflict(static_cast<const Entry &>(*source),
                       static_cast<const Entry &>(*sink), shared))
        found.push_back(*pair);
  return found;
}

std::vector<Dependence>
FunctionFacts::dependences(Operation *from, Operation *to, unsigned shared) {
  std::vector<Dependence> found;
  for (Dependence &pair : conflicts(from, to, shared)) {
    const Access *source = static_cast<const Entry *>(pair.source)->access;
    const Access *sink = static_cast<const Entry *>(pair.sink)->access;
    unsigned common = commonDepth(scopeOf(source->op), scopeOf(sink->op));
    // The accesses of an op and of its body interleave.
    bool inOrder =
        source->op != sink->op &&
        (source->tick < sink->tick || source->op->isAncestor(sink->op) ||
         sink->op->isAncestor(source->op));
    pair.instances = poly::lexicographic(pair.instances, common, inOrder);
    if (!pair.instances.is_empty())
      found.push_back(pair);
  }
  return found;
}

std::optional<Dependence> FunctionFacts::carriedBy(Operation *loop) {
  unsigned outside = depth(loop), count = 1;
  if (auto loopLike = dyn_cast<LoopLikeOpInterface>(loop))
    if (auto variables = loopLike.getLoopInductionVars())
      count = variables->size();
  std::optional<Dependence> inexact;
  for (Dependence &pair : conflicts(loop, loop, outside)) {
    unsigned common =
        commonDepth(scopeOf(pair.source->op), scopeOf(pair.sink->op));
    if (common >= outside + count)
      pair.instances =
          poly::lexicographic(pair.instances, outside + count, false);
    if (pair.instances.is_empty())
      continue;
    if (pair.exact)
      return pair;
    if (!inexact)
      inexact = pair;
  }
  return inexact;
}

/// Whether a bound is taken modulo the size of a word. To project such a set
/// can take isl minutes, in few steps.
static bool wrapsAround(const isl::set &domain) {
  bool wraps = false;
  domain.foreach_basic_set([&](const isl::basic_set &piece) {
    for (int i = 0; i < isl_basic_set_dim(piece.get(), isl_dim_div); ++i)
      if (isl_aff *ratio = isl_basic_set_get_div(piece.get(), i))
        wraps |=
            isl::manage(isl_aff_get_denominator_val(isl::manage(ratio).get()))
                .gt(INT32_MAX);
  });
  return wraps;
}

std::optional<isl::set> FunctionFacts::skipping(Operation *op,
                                                Operation *before) {
  requireCovered(op);
  const Scope *inner = scopeOf(op), *outer = scopeOf(before);
  for (const Scope *at = inner; at && at != outer; at = at->parent)
    if (at->approximates)
      return std::nullopt;
  if (inner != outer && wrapsAround(inner->domain))
    return std::nullopt;
  return parameters.possiblePart(
      outer->domain.subtract(poly::truncate(inner->domain, outer->depth())));
}

bool FunctionFacts::maySkip(Operation *op, Operation *before) {
  std::optional<isl::set> skipped = skipping(op, before);
  return !skipped || !skipped->is_empty();
}

Finding FunctionFacts::explainSkip(Operation *op, Operation *before) {
  std::optional<isl::set> skipped = skipping(op, before);
  return Finding::note(
      op->getLoc(), skipped ? describe(before, *skipped) + ", this never runs"
                            : "whether this runs depends on data, or on a "
                              "bound that wraps around");
}

std::optional<Finding> FunctionFacts::findOverrun(Operation *op) {
  requireCovered(op);
  if (!runsExactly(op))
    return std::nullopt;
  for (const UBCondition &ub : model.ubConditions) {
    if (ub.op != op || ub.kind != UBCondition::OutOfBounds)
      continue;
    std::optional<isl::set> outside = model.instancesOf(ub);
    if (!outside || llvm::any_of(parameters.all(), [&](const auto &entry) {
          return entry.kind != Parameters::Entry::Argument &&
                 poly::involves(*outside, entry.value);
        }))
      continue;
    if (isl::set part = parameters.possiblePart(*outside); !part.is_empty())
      return Finding::note(op->getLoc(),
                           describe(op, poly::truncate(part, depth(op))) +
                               ", this is out of bounds");
  }
  return std::nullopt;
}

bool FunctionFacts::staysInBounds(Operation *op) {
  requireCovered(op);
  if (!isa<memref::LoadOp, memref::StoreOp, affine::AffineLoadOp,
           affine::AffineStoreOp>(op) ||
      model.withoutSemantics.contains(op) || accesses(op).empty() ||
      whyNotAffine(op))
    return false;
  return llvm::all_of(model.ubConditions, [&](const UBCondition &ub) {
    if (ub.op != op || ub.kind != UBCondition::OutOfBounds)
      return true;
    std::optional<isl::set> outside = model.instancesOf(ub);
    return outside && parameters.possiblePart(*outside).is_empty();
  });
}

bool FunctionFacts::isInBoundsAt(Operation *load, Operation *before) {
  requireCovered(load);
  const Scope *target = scopeOf(before), *own = scopeOf(load);
  if (model.withoutSemantics.contains(load))
    return false;
  for (const UBCondition &ub : model.ubConditions) {
    if (ub.op != load)
      continue;
    std::optional<Truth> fails =
        ub.condition && ub.scope == own
            ? model.integers.truth(ub.condition, Use::Exact)
            : std::nullopt;
    if (!fails)
      return false;
    isl::set where = uniteOptional(fails->holds, fails->poison, own->depth());
    if (parameters.isRelevant(
            poly::truncate(where, target->depth()).intersect(target->domain)))
      return false;
  }
  return true;
}

SmallVector<Access> FunctionFacts::footprint(Value memref) {
  ViewRef view = builder.view(memref);
  size_t first = model.accesses.size();
  Operation *place = memref.getDefiningOp();
  builder.scope = scopeOf(place ? place : &memref.getParentBlock()->front());
  {
    Builder::Nest nest(builder);
    builder.locate(view, builder.enterLanes(view->sizes),
                   [&](Array *array, ArrayRef<Term *> at) {
                     builder.record(Access::Read, array, at);
                   });
  }
  return {model.accesses.begin() + first, model.accesses.end()};
}

std::optional<Finding> FunctionFacts::mayOverlap(Value a, Value b) {
  SmallVector<Access> first = footprint(a), second = footprint(b);
  for (const Access &x : first) {
    for (const Access &y : second) {
      if (mayAlias(x, y))
        return Finding::note(b.getLoc(), "nothing rules out that " +
                                             x.array->name + " overlaps " +
                                             y.array->name);
      if (x.array != y.array)
        continue;
      unsigned shared = commonDepth(x.scope, y.scope);
      isl::map pairs = poly::equalAt(
          x.elements.apply_range(y.elements.reverse()), 0, shared);
      isl::set elements =
          parameters.possiblePart(pairs.domain().apply(x.elements));
      if (elements.is_empty())
        continue;
      poly::Sample sample = example(elements);
      return Finding::note(b.getLoc(),
                           withSizes(sample) + "both hold " +
                               elementName(*x.array, sample.coordinates));
    }
  }
  return std::nullopt;
}

} // namespace nform
