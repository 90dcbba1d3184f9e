#include "schedule/nests/Scop.h"

#include "normalforms/loops/Clamp.h"
#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Poison.h"
#include "schedule/loops/Legality.h"
#include "schedule/nests/Guards.h"
#include "verify/model/Algebra.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <isl/ilp.h>

namespace nform {

/// A limit in steps, so that the code does not depend on the machine's load.
static Budget withStepLimit(Budget budget) {
  constexpr uint64_t most = 4'000'000;
  budget.steps = budget.steps ? std::min(budget.steps, most) : most;
  return budget;
}

ScopSpace::ScopSpace(const Options &options)
    : options(options), context(withStepLimit(options.budget)) {}

std::optional<std::string> ScopSpace::attempt(function_ref<void()> work) {
  context.resetSteps();
  try {
    work();
    return std::nullopt;
  } catch (const isl::exception_quota &) {
    return "it is too complex for isl";
  } catch (const isl::exception &error) {
    if (options.budget.exhausted())
      throw;
    return context.explain(error);
  }
}

const IndexExpr &ScopSpace::parameter(StringRef name) const {
  return parameters[std::stoul(name.drop_front().str())];
}

isl::set ScopSpace::anyParameters() const {
  isl::space all = isl::space::unit(ctx());
  for (size_t number : llvm::seq(parameters.size()))
    all = all.add_param(formatv("p{0}", number).str());
  return all.universe_set();
}

std::optional<isl::pw_aff>
ScopSpace::convert(const IndexExpr &expr, ArrayRef<Value> counters, Loop nest) {
  unsigned dims = counters.size();
  isl::pw_aff sum = poly::constant(isl::val(ctx(), expr.constantTerm()), dims);
  for (const auto &[atom, coefficient] : expr.terms()) {
    std::optional<isl::pw_aff> term;
    if (const Value *at = llvm::find(counters, atom.value);
        at != counters.end()) {
      term = poly::dimension(ctx(), at - counters.begin(), dims);
    } else if (atom.value || atom.kind == IndexExpr::Atom::Kind::Clamp) {
      IndexExpr own(atom);
      if (own.anyLeaf([&](Value leaf) { return nest.defines(leaf); }) ||
          !own.isTotal() || mayBePoisonBound(own, nest.op()))
        return std::nullopt;
      if (!llvm::is_contained(parameters, own))
        parameters.push_back(own);
      size_t number = llvm::find(parameters, own) - parameters.begin();
      term = poly::parameter(ctx(), formatv("p{0}", number), dims);
    } else if (atom.kind != IndexExpr::Atom::Kind::Product &&
               atom.operands->second.asConstant().value_or(0) > 0) {
      isl::val divisor(ctx(), *atom.operands->second.asConstant());
      term = convert(atom.operands->first, counters, nest);
      if (term)
        term = atom.kind == IndexExpr::Atom::Kind::Mod
                   ? term->mod(divisor)
                   : term->scale_down(divisor).floor();
    }
    if (!term)
      return std::nullopt;
    sum = sum.add(term->scale(isl::val(ctx(), coefficient)));
  }
  return sum;
}

namespace {

/// Cuts a nest into statements. Each function gives false if it cannot.
class ScopReader {
public:
  ScopReader(ScopSpace &space, Scop &scop) : space(space), scop(scop) {}

  /// `place` has the counters, domain and constraints of the code around.
  bool readLoop(Loop loop, ScopStatement place);

private:
  bool readGuarded(Operation *branch, const ScopStatement &place);
  bool readBlock(Block &block, const ScopStatement &place);
  bool readStatement(ArrayRef<Operation *> ops, ScopStatement statement);
  bool constrain(ScopStatement &place, ArrayRef<IndexExpr> rows);

  ScopSpace &space;
  Scop &scop;
  /// The ops that depend on nothing but counters and values from outside.
  DenseSet<Operation *> repeatable;
  Intervals intervals;
};

} // namespace

bool ScopReader::constrain(ScopStatement &place, ArrayRef<IndexExpr> rows) {
  for (const IndexExpr &row : rows) {
    auto value = space.convert(row, place.counters, scop.nest);
    if (!value)
      return false;
    place.domain = place.domain.intersect(poly::nonNegative(*value));
    if (place.constraints)
      place.constraints->push_back(row);
  }
  return true;
}

bool ScopReader::readLoop(Loop loop, ScopStatement place) {
  if (!loop || loop.isParallel() || loop->getNumResults() ||
      !loop.hasSignedRange())
    return false;
  Value counter = loop.inductionVar();
  std::optional<LoopRange> small =
      clampRange(loop.range().expand(nullptr), loop, 0, intervals);
  if (!small)
    return false;
  const LoopRange &range = *small;
  if (loop == scop.nest)
    scop.range = range;
  place.counters.push_back(counter);
  place.domain = poly::lift(place.domain, place.counters.size());
  SmallVector<IndexExpr> rows = range.constraintsOn(counter);
  if (range.step.asConstant() != 1) {
    if (range.lower.size() != 1)
      return false;
    rows.push_back((IndexExpr(counter) - range.lower[0]).mod(range.step) * -1);
  }
  return constrain(place, rows) && readBlock(*loop.body(), place);
}

bool ScopReader::readGuarded(Operation *branch, const ScopStatement &place) {
  if (!isBranch(branch) || branch->getNumResults())
    return false;
  auto rows = exactConditionsOf(branch, intervals);
  ScopStatement taken = place, other = place;
  if (!rows || !constrain(taken, *rows) ||
      !readBlock(branch->getRegion(0).front(), taken))
    return false;
  other.domain = place.domain.subtract(taken.domain);
  other.constraints.reset();
  return branch->getRegion(1).empty() ||
         readBlock(branch->getRegion(1).front(), other);
}

bool ScopReader::readBlock(Block &block, const ScopStatement &place) {
  auto isAtHand = [&](Value value) {
    return !scop.nest.defines(value) ||
           llvm::is_contained(place.counters, value) ||
           repeatable.contains(value.getDefiningOp());
  };
  SmallVector<Operation *> run;
  DenseSet<Operation *> awaited;
  for (Operation &op : block.without_terminator()) {
    awaited.erase(&op);
    if (!op.getNumRegions() && effectOf(&op) == Effect::None &&
        llvm::all_of(op.getOperands(), isAtHand)) {
      repeatable.insert(&op);
      continue;
    }
    run.push_back(&op);
    for (Operation *user : op.getUsers())
      awaited.insert(block.findAncestorOpInBlock(*user));
    if (!awaited.empty())
      continue;
    size_t before = scop.statements.size();
    if (run.size() > 1 ||
        !(readLoop(Loop::of(&op), place) || readGuarded(&op, place))) {
      scop.statements.erase(scop.statements.begin() + before,
                            scop.statements.end());
      if (!readStatement(run, place))
        return false;
    }
    run.clear();
  }
  return true;
}

bool ScopReader::readStatement(ArrayRef<Operation *> ops,
                               ScopStatement statement) {
  SmallVector<Operation *> all;
  for (Operation *op : ops)
    op->walk([&](Operation *inner) { all.push_back(inner); });
  auto isOwnBuffer = [&](Value buffer) {
    Operation *maker = buffer.getDefiningOp();
    return isa_and_present<memref::AllocOp, memref::AllocaOp>(maker) &&
           llvm::is_contained(all, maker);
  };
  for (Operation *op : all) {
    ElementAccess access = ElementAccess::of(op);
    // Such an op would not accept the new counters, and is only made scf where
    // StatementCopier goes op by op.
    if (isa<affine::AffineDialect>(op->getDialect()) &&
        (access || op->getNumRegions()))
      for (Operation *around = access ? op->getParentOp() : op;
           llvm::is_contained(all, around); around = around->getParentOp())
        if (around->getNumResults() || isa<scf::WhileOp>(around))
          return false;
    if (!access) {
      bool isPlain =
          op->getNumRegions()
              ? isBranch(op) ||
                    isa<scf::ForOp, affine::AffineForOp, scf::WhileOp>(op)
              : effectOf(op) == Effect::None ||
                    isa<memref::AllocOp, memref::AllocaOp>(op) ||
                    (isa<memref::DeallocOp>(op) &&
                     isOwnBuffer(op->getOperand(0)));
      if (!isPlain)
        return false;
      continue;
    }
    if (isOwnBuffer(access.memref()))
      continue;
    if (access.isVector() || scop.nest.defines(access.memref()))
      return false;
    SmallVector<std::optional<IndexExpr>> subscripts;
    isl::map elements = poly::mapTo(statement.domain, 0);
    for (const IndexExpr &written : access.subscripts()) {
      IndexExpr subscript = written.expand(nullptr);
      // It is in bounds, so what may wrap in it can be taken as one value.
      auto value = space.convert(clampSubscript(subscript, intervals),
                                 statement.counters, scop.nest);
      subscripts.push_back(value ? std::optional(subscript) : std::nullopt);
      elements = value ? poly::concatenate(
                             elements, poly::mapTo(statement.domain, 0, *value))
                       : poly::liftRange(elements, subscripts.size());
    }
    statement.accesses.push_back({access, subscripts, elements});
  }
  statement.ops.assign(ops.begin(), ops.end());
  if (!statement.domain.is_empty() &&
      llvm::any_of(statement.accesses,
                   [](const ScopAccess &a) { return a.access.isStore(); }))
    scop.statements.push_back(std::move(statement));
  return true;
}

std::optional<Scop> Scop::of(ScopSpace &space, Loop nest) {
  Scop scop{nest, {}, {}};
  ScopStatement outside{.domain = poly::universe(space.ctx(), 0),
                        .constraints = SmallVector<IndexExpr>()};
  if (!nest || isTooDeep(nest.op()) ||
      !ScopReader(space, scop).readLoop(nest, outside) ||
      scop.statements.empty() || hasHiddenConflict(scop, scop, space))
    return std::nullopt;
  return scop;
}

bool ScopAccess::uses(Value counter) const {
  return llvm::any_of(subscripts, [&](const std::optional<IndexExpr> &at) {
    return !at || at->uses(counter);
  });
}

std::optional<int64_t> ScopStatement::extent(unsigned counter) const {
  isl::val most = poly::most(domain, counter),
           least = poly::least(domain, counter);
  if (!most.is_int() || !least.is_int() || most.sub(least).gt(INT32_MAX))
    return std::nullopt;
  return most.sub(least).num_si() + 1;
}

double ScopStatement::volume() const {
  double product = 1;
  for (unsigned counter : llvm::seq(counters.size())) {
    std::optional<int64_t> count = extent(counter);
    product *= count ? static_cast<double>(*count) : HUGE_VAL;
  }
  return product;
}

const ScopAccess *ScopStatement::onlyStore() const {
  auto stores = llvm::make_filter_range(
      accesses, [](const ScopAccess &a) { return a.access.isStore(); });
  if (!llvm::hasSingleElement(stores) ||
      llvm::any_of(ops, [](Operation *op) { return op->getNumRegions(); }))
    return nullptr;
  return &*stores.begin();
}

Operation *ScopStatement::freeCombiner(const Options &options) const {
  const ScopAccess *store = onlyStore();
  Operation *op = store ? store->access.value().getDefiningOp() : nullptr;
  if (!op || !store->isAffine())
    return nullptr;
  StringRef name = op->getName().getStringRef();
  if (!model::neutralElement(name, store->access.value().getType()) ||
      !mayRunInAnyOrder(op, options))
    return nullptr;
  auto reads = llvm::make_filter_range(accesses, [&](const ScopAccess &a) {
    return &a != store && a.access.memref() == store->access.memref();
  });
  if (!llvm::hasSingleElement(reads))
    return nullptr;
  Value old = reads.begin()->access.value();
  return reads.begin()->subscripts == store->subscripts && old.hasOneUse() &&
                 *old.user_begin() == op
             ? op
             : nullptr;
}

isl::map conflictsOf(const ScopStatement &a, const ScopStatement &b) {
  isl::map pairs = isl::map::empty(poly::allPairs(a.domain, b.domain).space());
  for (const ScopAccess &x : a.accesses)
    for (const ScopAccess &y : b.accesses)
      if (x.access.memref() == y.access.memref() &&
          (x.access.isStore() || y.access.isStore()))
        pairs = pairs.unite(x.elements.apply_range(y.elements.reverse()));
  return pairs.coalesce();
}

} // namespace nform
