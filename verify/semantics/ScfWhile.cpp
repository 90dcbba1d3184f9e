#include "verify/model/Carried.h"
#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace nform::model {
using scf::WhileOp;

/// By how much each iteration raises the argument, if by a constant.
static std::optional<int64_t> growthOf(WhileOp op, BlockArgument argument) {
  Value next = op.getYieldOp().getOperand(argument.getArgNumber());
  for (auto [passed, received] :
       llvm::zip(op.getConditionOp().getArgs(), op.getAfterArguments())) {
    std::optional<int64_t> before = constantOffset(passed, argument),
                           after = constantOffset(next, received);
    if (before && after)
      return *before + *after;
  }
  return std::nullopt;
}

namespace {
/// The arguments of a while loop that grow by a constant on each iteration.
struct Counters {
  Counters(Builder &b, WhileOp op) : b(b), op(op) {
    markBounds();
    for (auto [argument, init] :
         llvm::zip(op.getBeforeArguments(), op.getInits())) {
      std::optional<int64_t> growth = growthOf(op, argument);
      // To pass on a value that is poison is not undefined.
      std::optional<Integer> start =
          growth && argument.getType().isIntOrIndex()
              ? b.model.integers.signedValue(b.scalar(init), Use::Exact)
              : std::nullopt;
      if (start && start->poison.is_null())
        all.insert({argument, {start->value, *growth}});
    }
  }

  /// Binds them for an iteration, and gives the instances at which none has
  /// wrapped.
  isl::set bind(Term *iteration) {
    isl::set inRange = b.scope->domain;
    for (const auto &[argument, counter] : all) {
      isl::pw_aff value = poly::lift(counter.first, iteration->depth)
                              .add(iteration->affine.scale(counter.second));
      // Room is left for the arithmetic of the condition.
      Type type = argument.getType();
      bool wraps = mayWrap && bitWidthOf(type) <= 32;
      isl::val limit = poly::powerOfTwo(
          b.model.ctx(),
          wraps ? bitWidthOf(type) + 1 : std::min(bitWidthOf(type) - 1, 60U));
      if (counter.second)
        inRange =
            inRange.intersect(poly::nonNegative(value.add_constant(limit)))
                .intersect(
                    poly::nonNegative(value.neg().add_constant(limit.sub(1))));
      b.bind(argument, wraps ? b.compute("arith.index_cast", type,
                                         b.affine(value, b.index(0)->type))
                             : b.affine(value, type));
    }
    return inRange;
  }

  /// Translates the ops that compute `value` from the counters, if those do.
  bool translateSlice(Value value) {
    if (all.contains(value) || value.getParentBlock() != op.getBeforeBody())
      return true;
    Operation *definition = value.getDefiningOp();
    if (!definition || definition->getNumRegions() || !isPure(definition) ||
        !llvm::all_of(definition->getOperands(),
                      [&](Value operand) { return translateSlice(operand); }))
      return false;
    if (translated.insert(definition).second)
      b.translate(definition);
    return true;
  }

  /// The instances at which the condition is tested, if the counters decide it.
  isl::set testedInstances() {
    isl::set outer = b.scope->domain;
    Builder::Nest nest(b);
    // The scope is not exact: it goes on after the loop has ended.
    Term *iteration = b.enterUnboundedLoop();
    b.enterSubset(bind(iteration), /*exact=*/false);
    bind(iteration);
    Value condition = op.getConditionOp().getCondition();
    if (!translateSlice(condition))
      return {};
    std::optional<Truth> truth =
        b.model.integers.truth(b.scalar(condition), Use::Exact);
    if (!truth)
      return {};
    isl::set goesOn = poly::lift(truth->holds, b.scope->depth());
    if (!truth->poison.is_null())
      goesOn = goesOn.subtract(poly::lift(truth->poison, b.scope->depth()));
    isl::map last =
        poly::toPairs(b.scope->domain.subtract(goesOn), outer.tuple_dim())
            .lexmin();
    // It must end, and its counters be in range from the first iteration.
    isl::map iterations = last.apply_range(
        isl::map(b.model.ctx(), "{ [last] -> [t] : 0 <= t <= last }"));
    isl::set tested = poly::toPoints(iterations);
    if (b.model.mayHappen(outer.subtract(last.domain())) ||
        b.model.mayHappen(tested.subtract(b.scope->domain)))
      return {};
    return tested.coalesce();
  }

  /// If the loop ends on a comparison with a counter, the start of that counter
  /// and what it is compared with are its bounds.
  void markBounds() {
    auto test =
        op.getConditionOp().getCondition().getDefiningOp<arith::CmpIOp>();
    for (unsigned side = 0; test && side < 2; ++side) {
      for (auto [argument, init] :
           llvm::zip(op.getBeforeArguments(), op.getInits())) {
        if (!constantOffset(test->getOperand(side), argument) ||
            !growthOf(op, argument).value_or(0))
          continue;
        b.useAsSize(b.scalar(init));
        Value limit = test->getOperand(1 - side);
        if (auto passed = dyn_cast<BlockArgument>(limit);
            passed && passed.getOwner() == op.getBeforeBody())
          limit = growthOf(op, passed) ? op.getInits()[passed.getArgNumber()]
                                       : nullptr;
        if (limit && !op->isAncestor(limit.getParentBlock()->getParentOp()))
          b.useAsSize(b.scalar(limit));
      }
    }
  }

  Builder &b;
  WhileOp op;
  llvm::MapVector<Value, std::pair<isl::pw_aff, int64_t>> all;
  DenseSet<Operation *> translated;
  /// Whether narrow counters are followed a little past their wrap.
  bool mayWrap = false;
};
} // namespace

/// A loop that counters do not end runs long, for as long as a flag stays up.
static void translateWhile(Builder &b, WhileOp op) {
  if (b.model.isForFacts())
    b.unsupported("a while loop has no induction variable");
  Counters counters(b, op);
  isl::set tested = counters.testedInstances();
  if (tested.is_null() && llvm::any_of(counters.all, [](auto &counter) {
        return bitWidthOf(counter.first.getType()) <= 32;
      })) {
    counters.mayWrap = true;
    counters.translated.clear();
    tested = counters.testedInstances();
  }
  if (tested.is_null())
    counters.all.clear();

  SmallVector<Carried> carried, results;
  for (auto [argument, init] :
       llvm::zip(op.getBeforeArguments(), op.getInits()))
    carried.emplace_back(b, b.get(init), init.getType(),
                         counters.all.contains(argument));
  for (auto [type, passed] :
       llvm::zip(op.getResultTypes(), op.getConditionOp().getArgs())) {
    auto shaped = dyn_cast<ShapedType>(type);
    Terms sizes;
    // Its sizes must be those that some argument starts with.
    if (const auto *like =
            llvm::find(op.getBeforeBody()->getArguments(), passed);
        shaped && !shaped.hasStaticShape() &&
        like != op.getBeforeBody()->getArguments().end())
      sizes = b.sizesOf(op.getInits()[like->getArgNumber()]);
    else if (shaped && shaped.hasStaticShape())
      sizes = b.sizesOf(shaped);
    if (isa<BaseMemRefType>(type) ||
        (shaped && sizes.empty() && !shaped.hasStaticShape()))
      b.unsupported("a while loop gives a memref, or a tensor of a new size");
    results.emplace_back(
        b, b.splat(b.poison(getElementTypeOrSelf(type)), sizes), type, false);
  }
  Array *running = b.allocate(Array::Cell, "", b.asValue(b.boolean(true)));
  {
    Builder::Nest nest(b);
    if (tested.is_null()) {
      b.enterLongLoop();
      b.enterBranch({b.load(running, {}), {}}, true);
    } else {
      Term *iteration = b.enterUnboundedLoop();
      b.enterSubset(tested);
      counters.bind(iteration);
    }
    for (auto [argument, value] : llvm::zip(op.getBeforeArguments(), carried))
      if (!counters.all.contains(argument))
        b.bind(argument, value.current());
    Bindings passed = b.translate(*op.getBeforeBody());
    Term *condition = std::get<Shaped>(passed.front()).element;
    passed.erase(passed.begin());
    Builder::Condition decided = b.decide(condition);
    if (tested.is_null())
      b.store(running, {}, condition);
    {
      Builder::Nest ending(b);
      b.enterBranch(decided, false);
      for (auto [result, value] : llvm::zip(results, passed))
        result.update(value);
    }
    b.enterBranch(decided, true);
    Bindings next = b.translate(*op.getAfterBody(), passed);
    for (auto [value, binding] : llvm::zip(carried, next))
      value.update(binding);
    // The formula for a counter knows nothing of the flags on its increment.
    for (auto [argument, binding] : llvm::zip(op.getBeforeArguments(), next))
      if (!b.model.isOriginal() && counters.all.contains(argument) &&
          !b.address(std::get<Shaped>(binding).element))
        b.unsupported("the increment of a counter may be poison");
  }
  if (tested.is_null())
    b.undefinedIf(b.load(running, {}), "a loop that does not end", nullptr,
                  UBCondition::EndlessLoop);
  for (auto [result, value] : llvm::zip(op.getResults(), results))
    b.bind(result, value.result());
}

void addScfWhileSemantics(SemanticsTable &table) { table.add(translateWhile); }

} // namespace nform::model
