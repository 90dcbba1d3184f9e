// The structured control flow of scf and affine.

#include "verify/lockstep/Scalars.h"

namespace nform::lockstep {
using Join = Translator::Join;
using Predicate = arith::CmpIPredicate;

namespace {
struct Range {
  const Term *lower, *upper, *step;
  bool isUnsigned = false;
};
} // namespace

static void bindResults(Translator &t, Operation *op, Join &exit) {
  if (std::optional<Terms> results = t.enter(exit))
    t.bind(op->getResults(), *results);
}

/// The graph has a counter that wraps, which a structured loop leaves open.
static void requireRegular(Translator &t, Range range) {
  TermTable &terms = t.terms;
  t.requireThat(
      terms.compare(range.isUnsigned ? Predicate::ugt : Predicate::sgt,
                    range.step, terms.constant(range.step->type, 0)));
  if (range.step->asInteger() == 1)
    return;
  const Term *last = terms.add(
      range.upper, terms.add(range.step, terms.constant(range.step->type, -1)),
      range.isUnsigned ? Term::NoUnsignedWrap : Term::NoSignedWrap);
  if (last->kind == Term::Constant)
    return;
  t.require("the counter fits", last);
  ++t.pair.openCounters[t.side];
  t.pair.hasNarrowCounter |=
      last->kind == Term::Poison || bitWidthOf(last->type) < 32;
}

/// `body` takes the counter and the carried values, and gives the next of
/// those.
static Terms countThrough(Translator &t, Range range, Parts initial,
                          function_ref<Terms(Parts)> body) {
  requireRegular(t, range);
  Terms values{range.lower};
  llvm::append_range(values, initial);
  Node *head = t.enterLoop(values);
  Join back, exit;
  t.branch(
      t.terms.compare(range.isUnsigned ? Predicate::ult : Predicate::slt,
                      values[0], range.upper),
      [&] {
        Terms next = body(values);
        next.insert(next.begin(), t.terms.add(values[0], range.step));
        t.jump(back, next);
      },
      [&] { t.jump(exit, Parts(values).drop_front()); });
  t.closeLoop(head, back);
  return *t.enter(exit);
}

static void translateCounted(Translator &t, LoopLikeOpInterface op,
                             Range range) {
  t.bind(op->getResults(),
         countThrough(t, range, t.get(op.getInits()), [&](Parts values) {
           return t.translate(op->getRegion(0).front(), values);
         }));
}

static void translateAffineFor(Translator &t, affine::AffineForOp op) {
  translateCounted(
      t, op,
      {fold(t, "arith.maxsi",
            evaluate(t, op.getLowerBoundMap(), op.getLowerBoundOperands())),
       fold(t, "arith.minsi",
            evaluate(t, op.getUpperBoundMap(), op.getUpperBoundOperands())),
       t.terms.integer(op.getStepAsInt())});
}

/// Row-major order is one of those in which a parallel loop may run.
static Terms serialize(Translator &t, LoopLikeOpInterface op, Terms counters,
                       Parts totals) {
  size_t d = counters.size();
  if (d < op.getLoopSteps()->size())
    return countThrough(t,
                        {t.scalar((*op.getLoopLowerBounds())[d]),
                         t.scalar((*op.getLoopUpperBounds())[d]),
                         t.scalar((*op.getLoopSteps())[d])},
                        totals, [&](Parts values) {
                          Terms all = counters;
                          all.push_back(values.front());
                          return serialize(t, op, all, values.drop_front());
                        });
  Block &body = op->getRegion(0).front();
  t.translate(body, counters);
  Terms next;
  if (auto reduce = dyn_cast<scf::ReduceOp>(body.back()); reduce && t.node)
    for (auto [operand, combiner] :
         llvm::zip(reduce.getOperands(), reduce.getReductions())) {
      Parts own = t.get(operand);
      Terms both(totals.take_front(own.size()));
      totals = totals.drop_front(own.size());
      llvm::append_range(both, own);
      next.append(t.translate(combiner.front(), both));
    }
  return next;
}

static void translateWhile(Translator &t, scf::WhileOp op) {
  Terms values = t.get(op.getInits());
  Node *head = t.enterLoop(values);
  Terms passed = t.translate(*op.getBeforeBody(), values);
  Join back, exit;
  if (t.node)
    t.branch(
        passed.front(),
        [&] {
          t.jump(back,
                 t.translate(*op.getAfterBody(), Parts(passed).drop_front()));
        },
        [&] { t.jump(exit, Parts(passed).drop_front()); });
  t.closeLoop(head, back);
  bindResults(t, op, exit);
}

static void translateIf(Translator &t, Operation *op, const Term *condition) {
  Join exit;
  auto run = [&](Region &arm) {
    t.jump(exit, arm.empty() ? Terms() : t.translate(arm.front()));
  };
  t.branch(
      condition, [&] { run(op->getRegion(0)); },
      [&] { run(op->getRegion(1)); });
  bindResults(t, op, exit);
}

static void translateAffineIf(Translator &t, affine::AffineIfOp op) {
  IntegerSet set = op.getIntegerSet();
  const Term *holds = t.terms.boolean(true);
  for (auto [value, isEquality] :
       llvm::zip(evaluate(t,
                          AffineMap::get(set.getNumDims(), set.getNumSymbols(),
                                         set.getConstraints(), op.getContext()),
                          op.getOperands()),
                 set.getEqFlags()))
    holds = t.terms.both(
        holds, t.terms.compare(isEquality ? Predicate::eq : Predicate::sge,
                               value, t.terms.integer(0)));
  translateIf(t, op, holds);
}

static void translateSwitch(Translator &t, scf::IndexSwitchOp op) {
  Join exit;
  t.choose(t.scalar(op.getArg()),
           llvm::map_to_vector(op.getCases(),
                               [](int64_t key) { return APInt(64, key); }),
           [&](size_t i) {
             t.jump(exit,
                    t.translate(i == op.getNumCases() ? op.getDefaultBlock()
                                                      : op.getCaseBlock(i)));
           });
  bindResults(t, op, exit);
}

static void translateAssert(Translator &t, cf::AssertOp op) {
  if (t.scalar(op.getArg())->asInteger() == 0)
    t.refuse("an assertion always fails");
  if (t.side == Source)
    t.pair.assume("the assertion \"" + op.getMsg() + "\"");
  Join exit;
  t.branch(t.scalar(op.getArg()), [&] { t.jump(exit, {}); }, [&] { t.stop(); });
  t.enter(exit);
}

void addLoopMeanings(MeaningTable &table) {
  table.add(translateAffineFor);
  table.add(translateWhile);
  table.add(translateAffineIf);
  table.add(translateSwitch);
  table.add(translateAssert);
  table.add<scf::ForOp>([](Translator &t, scf::ForOp op) {
    translateCounted(t, op,
                     {t.scalar(op.getLowerBound()),
                      t.scalar(op.getUpperBound()), t.scalar(op.getStep()),
                      op.getUnsignedCmp()});
  });
  table.add<scf::ParallelOp, scf::ForallOp>(
      [](Translator &t, LoopLikeOpInterface op) {
        if (t.isFlattened(op))
          t.bind(op->getResults(), serialize(t, op, {}, t.get(op.getInits())));
        return t.isFlattened(op);
      });
  table.add<scf::IfOp>([](Translator &t, scf::IfOp op) {
    translateIf(t, op, t.scalar(op.getCondition()));
  });
  table.add<scf::ExecuteRegionOp>([](Translator &t, scf::ExecuteRegionOp op) {
    Join exit;
    t.translate(op.getRegion(), {}, &exit);
    bindResults(t, op, exit);
  });
  table.add<memref::AllocaScopeOp>([](Translator &t, memref::AllocaScopeOp op) {
    const Term *token = t.beginScope();
    Terms results = t.translate(op.getBodyRegion().front());
    if (!t.node)
      return;
    t.endScope(token);
    t.bind(op.getResults(), results);
  });
}

} // namespace nform::lockstep
