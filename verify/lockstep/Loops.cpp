// The structured control flow of scf and affine.

#include "verify/lockstep/Loops.h"
#include "verify/lockstep/Scalars.h"

namespace nform::lockstep {
using Join = Translator::Join;
using Predicate = arith::CmpIPredicate;

static void bindResults(Translator &t, Operation *op, Join &exit) {
  if (std::optional<Terms> results = t.enter(exit))
    t.bind(op->getResults(), *results);
}

void requireRegular(Translator &t, Range range) {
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

Terms countThrough(Translator &t, Range range, Parts initial,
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
        // `requireRegular` has asked for that. AFTER may then promise it.
        uint8_t flags =
            t.side == Source && !range.isUnsigned ? Term::NoSignedWrap : 0;
        next.insert(next.begin(), t.terms.add(values[0], range.step, flags));
        t.jump(back, next);
      },
      [&] { t.jump(exit, Parts(values).drop_front()); });
  t.closeLoop(head, back);
  return *t.enter(exit);
}

/// Whether a loop passes on the value that it carries at `position` as it is.
static bool keepsCarried(scf::ForOp loop, unsigned position) {
  Value next = loop.getYieldedValues()[position];
  for (scf::ForOp inner; (inner = next.getDefiningOp<scf::ForOp>());) {
    unsigned result = cast<OpResult>(next).getResultNumber();
    if (!loop->isProperAncestor(inner) || !keepsCarried(inner, result))
      return false;
    next = inner.getInits()[result];
  }
  return next == loop.getRegionIterArg(position);
}

static void translateCounted(Translator &t, LoopLikeOpInterface op,
                             Range range) {
  // Bufferization has loops carry their buffers. Each view of one should be the
  // same term.
  auto withKept = [&](Parts given, size_t first) {
    Terms values(given);
    auto loop = dyn_cast<scf::ForOp>(*op);
    for (auto [i, initial] : llvm::enumerate(op.getInits())) {
      Parts parts = t.get(initial);
      if (loop && isa<MemRefType>(initial.getType()) && keepsCarried(loop, i))
        llvm::copy(parts, values.begin() + static_cast<ptrdiff_t>(first));
      first += parts.size();
    }
    return values;
  };
  Terms results =
      countThrough(t, range, t.get(op.getInits()), [&](Parts values) {
        return t.translate(op->getRegion(0).front(), withKept(values, 1));
      });
  t.bind(op->getResults(), withKept(results, 0));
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

/// Bounds an argument that BEFORE tests before it does anything else.
static void noteBound(Translator &t, cf::AssertOp op) {
  auto test = op.getArg().getDefiningOp<arith::CmpIOp>();
  auto tested = test ? dyn_cast<BlockArgument>(test.getLhs()) : nullptr;
  if (!tested || t.callStack.size() != 1 || !tested.getType().isIndex() ||
      op->getBlock() != tested.getOwner() ||
      op->getBlock() != &t.functions.before.front() ||
      test.getPredicate() != Predicate::ule ||
      !llvm::all_of(
          llvm::make_range(op->getBlock()->begin(), op->getIterator()),
          [](Operation &earlier) {
            return isa<arith::ConstantOp, arith::CmpIOp, cf::AssertOp>(earlier);
          }))
    return;
  if (std::optional<int64_t> most = t.scalar(test.getRhs())->asInteger();
      most >= 0)
    t.pair.bound(t.scalar(tested), 0, *most);
}

static void translateAssert(Translator &t, cf::AssertOp op) {
  noteBound(t, op);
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
