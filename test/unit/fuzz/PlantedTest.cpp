// Faults of many kinds, each of which a campaign must find, name and shrink.

#include "fuzz/Campaign.h"
#include "normalforms/Builtin.h"
#include "rewrite/language/Loader.h"
#include "schedule/Apply.h"
#include "test/unit/verify/Fixture.h"
#include "verify/facts/Facts.h"

#include "llvm/ADT/StringExtras.h"

#include <csignal>

namespace nform::fuzz {
namespace {

/// Adds a form, a predicate and a rule, all called `name`. The predicate
/// forbids the ops that `applies` to, and the rule edits them.
template <typename Op>
void plant(Registry &registry, const std::string &name,
           std::function<bool(Op)> applies,
           std::function<void(Op, RewriterBase &)> edit) {
  std::vector<std::string> roots{Op::getOperationName().str()};
  auto check = [=](Operation *op, Workspace &) -> std::optional<Finding> {
    if (applies(cast<Op>(op)))
      return Finding::error(op->getLoc(), "this op must go");
    return std::nullopt;
  };
  auto apply = [=](Operation *op, RewriterBase &rewriter, Workspace &) {
    if (!applies(cast<Op>(op)))
      return RuleResult::noMatch();
    edit(cast<Op>(op), rewriter);
    return RuleResult::applied();
  };
  registry.add(
      Form{.name = name,
           .predicates = {registry.add(Predicate{name, "", roots, check})},
           .rules = {registry.add(Rule{name, "", roots, apply})}});
}

bool isUnmarked(Operation *op) { return !op->hasAttr("done"); }
void mark(Operation *op, RewriterBase &rewriter) {
  rewriter.modifyOpInPlace(
      op, [&] { op->setAttr("done", rewriter.getUnitAttr()); });
}

bool isInvariantInLoop(Operation *op) {
  auto loop = dyn_cast<LoopLikeOpInterface>(op->getParentOp());
  return loop && llvm::all_of(op->getOperands(), [&](Value operand) {
           return loop.isDefinedOutsideOfLoop(operand);
         });
}

void plantWrongEdits(Registry &registry) {
  plant<memref::LoadOp>(registry, "hoists-past-writes", isInvariantInLoop,
                        [](memref::LoadOp op, RewriterBase &rewriter) {
                          rewriter.moveOpBefore(op, op->getParentOp());
                        });
  plant<affine::AffineForOp>(
      registry, "drops-last-trip",
      [](auto loop) {
        return isUnmarked(loop) && loop.hasConstantUpperBound();
      },
      [](affine::AffineForOp loop, RewriterBase &rewriter) {
        loop.setConstantUpperBound(loop.getConstantUpperBound() - 1);
        mark(loop, rewriter);
      });
  plant<scf::ForOp>(
      registry, "races",
      [](auto loop) {
        return !loop.getNumResults() && loop.getStep().getType().isIndex();
      },
      [](scf::ForOp loop, RewriterBase &rewriter) {
        auto parallel = scf::ParallelOp::create(
            rewriter, loop.getLoc(), loop.getLowerBound(), loop.getUpperBound(),
            loop.getStep());
        rewriter.eraseOp(loop.getBody()->getTerminator());
        rewriter.inlineBlockBefore(loop.getBody(),
                                   parallel.getBody()->getTerminator(),
                                   parallel.getInductionVars());
        rewriter.eraseOp(loop);
      });
  plant<memref::AllocOp>(registry, "frees-early", isUnmarked,
                         [](memref::AllocOp op, RewriterBase &rewriter) {
                           rewriter.setInsertionPointAfter(op);
                           memref::DeallocOp::create(rewriter, op.getLoc(), op);
                           mark(op, rewriter);
                         });
  plant<linalg::FillOp>(
      registry, "forgets-fill",
      [](auto op) { return op.hasPureTensorSemantics(); },
      [](linalg::FillOp op, RewriterBase &rewriter) {
        rewriter.replaceOp(op, op.getOutputs());
      });
  plant<vector::TransferReadOp>(
      registry, "assumes-in-bounds",
      [](auto op) { return op.hasOutOfBoundsDim(); },
      [](vector::TransferReadOp op, RewriterBase &rewriter) {
        rewriter.modifyOpInPlace(op, [&] {
          op.setInBoundsAttr(rewriter.getBoolArrayAttr(
              SmallVector<bool>(op.getTransferRank(), true)));
        });
      });
  plant<arith::MulIOp>(
      registry, "breaks-dominance",
      [](auto op) { return isUnmarked(op) && op->getPrevNode(); },
      [](arith::MulIOp op, RewriterBase &rewriter) {
        rewriter.moveOpBefore(op, op->getPrevNode());
        mark(op, rewriter);
      });
}

void plantDeaths(Registry &registry) {
  auto isNested = [](Operation *op) {
    return isa<scf::ForOp>(op->getParentOp());
  };
  plant<scf::ForOp>(registry, "crashes", isNested,
                    [](scf::ForOp, RewriterBase &) { raise(SIGSEGV); });
  plant<scf::ForOp>(registry, "throws", isNested,
                    [](scf::ForOp, RewriterBase &) {
                      throw std::logic_error("no such case");
                    });
  plant<arith::XOrIOp>(registry, "spins", isUnmarked, [](auto, RewriterBase &) {
    for (volatile bool forever = true; forever;) {
    }
  });
  plant<arith::XOrIOp>(registry, "hoards", isUnmarked,
                       [](auto, RewriterBase &) {
                         static std::deque<std::string> hoard;
                         while (true)
                           hoard.emplace_back(1 << 20, 'x');
                       });
}

/// Remembers its first answer, however the IR changes.
struct StaleCount : Analysis {
  explicit StaleCount(const Options &) {}
  void invalidate(Operation *) override {}
  bool hasSeenOne = false;
};

void plantPredicates(Registry &registry) {
  auto keep = [](auto, RewriterBase &) {};
  plant<arith::SubIOp>(
      registry, "edits-as-it-checks",
      [](arith::SubIOp op) {
        op.setOverflowFlags(arith::IntegerOverflowFlags::none);
        return false;
      },
      keep);
  plant<arith::SelectOp>(
      registry, "asserts-in-predicate",
      [](arith::SelectOp op) {
        if (op.getCondition().getDefiningOp<arith::CmpIOp>())
          abort();
        return false;
      },
      keep);
  plant<arith::AddIOp>(
      registry, "trusts-locations",
      [](arith::AddIOp op) { return !isa<NameLoc>(op.getLoc()); },
      [](arith::AddIOp op, RewriterBase &rewriter) {
        op->setLoc(NameLoc::get(rewriter.getStringAttr("seen")));
        mark(op, rewriter);
      });

  plant<arith::AddIOp>(registry, "stale-analysis", isUnmarked, mark);
  registry.predicates.edit("stale-analysis").check =
      [](Operation *op, Workspace &workspace) -> std::optional<Finding> {
    bool &hasSeenOne = workspace.get<StaleCount>().hasSeenOne;
    hasSeenOne |= isUnmarked(op);
    if (hasSeenOne)
      return Finding::error(op->getLoc(), "an addition is not marked");
    return std::nullopt;
  };

  // It shows each dependence with its two ops the wrong way round.
  plant<affine::AffineForOp>(registry, "false-witness", isUnmarked, keep);
  registry.forms.edit("false-witness").obstructions.push_back({"a dependence"});
  registry.rules.edit("false-witness").apply =
      [](Operation *loop, RewriterBase &, Workspace &workspace) {
        Finding why = Finding::error(loop->getLoc(), "it is not parallel");
        Facts &facts = workspace.get<FactsCache>().of(loop);
        if (std::optional<Dependence> dependence = facts.carriedBy(loop)) {
          why.notes = facts.explain(*dependence);
          std::swap(why.notes[0].position, why.notes[1].position);
        }
        return RuleResult::blocked(why);
      };
}

struct Planted {
  SubjectName::Kind kind;
  const char *subject, *property, *cause;
};

class Campaigns : public WithModules {
protected:
  Campaigns() {
    DialectRegistry dialects;
    registerScheduleOps(dialects);
    context.appendDialectRegistry(dialects);
    plantWrongEdits(registry);
    plantDeaths(registry);
    plantPredicates(registry);
    loadFiles({"test/unit/fuzz/Inputs/planted.nf"}, registry, context);
  }

  Registry registry = makeBuiltinRegistry();
};

class PlantedFault : public Campaigns,
                     public testing::WithParamInterface<Planted> {};

TEST_P(PlantedFault, IsFoundNamedAndShrunk) {
  const Planted &planted = GetParam();
  StringRef property = planted.property;
  Campaign campaign{.subjects = {{planted.kind, planted.subject}},
                    .options = {.budget = {.memory = 512 << 20}},
                    .timeout = property == "hang" ? 0.3 : 10,
                    .runs = 5000,
                    .findings = 1};
  Results results = runCampaign(campaign, registry, context);
  ASSERT_EQ(results.outcome(), Outcome::Refuted);
  const Discovery &found = results.discoveries.begin()->second;
  SCOPED_TRACE(found.reproducer());
  EXPECT_EQ(found.property, planted.property);
  EXPECT_TRUE(StringRef(found.cause).contains(planted.cause));
  EXPECT_LE(found.ops, 15U);
  RecordProperty("ops", static_cast<int>(found.ops));
  RecordProperty("programs", static_cast<int>(results.total().programs));
  RecordProperty("cpu_seconds", std::to_string(results.cpuSeconds));
}

constexpr auto form = SubjectName::Form, contract = SubjectName::Contract;
constexpr Planted plantedFaults[] = {
    {form, "rounds-down", "miscompile", "rule halve"},
    {form, "loses-signed-zero", "miscompile", "rule add-nothing"},
    {form, "loses-nan", "miscompile", "rule cancel-float"},
    {form, "adds-poison", "miscompile", "rule negate-offset"},
    {form, "guard-off-by-one", "miscompile", "rule merge-shifts"},
    {form, "adds-division-by-zero", "miscompile", "rule cancel-by-remainder"},
    {form, "reorders-sums", "miscompile", "rule float-cancel"},
    {form, "needle", "miscompile", "rule never-equal"},
    {form, "hoists-past-writes", "miscompile", "rule hoists-past-writes"},
    {form, "drops-last-trip", "miscompile", "rule drops-last-trip"},
    {form, "races", "miscompile", "rule races"},
    {form, "frees-early", "miscompile", "rule frees-early"},
    {form, "forgets-fill", "miscompile", "rule forgets-fill"},
    {form, "assumes-in-bounds", "miscompile", "rule assumes-in-bounds"},
    {form, "breaks-dominance", "invalid-ir", "rule breaks-dominance"},
    {form, "crashes", "crash", "rule crashes"},
    {form, "throws", "crash", "rule throws"},
    {form, "spins", "hang", "rule spins"},
    {form, "hoards", "memory", "rule hoards"},
    {form, "ping-pong", "does-not-stop", "double-by-shift, double-by-sum"},
    {form, "grows", "measure", "rule spell-out-min"},
    {form, "misses-a-case", "stuck", "predicate "},
    {form, "order-matters", "not-confluent", "arith.muli"},
    {form, "not-so-perfect", "implication", "implies forall-nest"},
    {form, "edits-as-it-checks", "check-rewrites", "edits-as-it-checks"},
    {form, "asserts-in-predicate", "crash", "predicate asserts-in-predicate"},
    {form, "stale-analysis", "false-obstruction", "predicate stale-analysis"},
    {form, "false-witness", "false-obstruction", "witness for false-witness"},
    {form, "trusts-locations", "not-idempotent", "predicate trusts-locations"},
    {contract, "cse", "post-condition", "establish 'folded'"},
    {contract, "affine-loop-tile", "post-condition", "preserve 'zero-based'"},
    {contract, "arith-expand", "post-condition", "remove arith.divsi"},
    {contract, "transform.structured.tile_using_for", "post-condition",
     "preserve 'folded'"},
    {contract, "transform.planted.drop_subtractions", "post-condition",
     "remove arith.subi"},
};

INSTANTIATE_TEST_SUITE_P(Fuzz, PlantedFault, testing::ValuesIn(plantedFaults),
                         [](const auto &info) {
                           std::string name = info.param.subject;
                           std::ranges::replace_if(
                               name, std::not_fn(llvm::isAlnum), '_');
                           return name;
                         });

TEST_F(Campaigns, FindNothingInTheRightTwins) {
  Results results = runCampaign(
      {.subjects = {{form, "right-twins"}, {contract, "lower-affine"}},
       .runs = 80},
      registry, context);
  EXPECT_EQ(results.outcome(), Outcome::Passed);
  for (const auto &[name, tally] : results.subjects) {
    EXPECT_GT(tally.proved, 0U) << name;
    for (const auto &[rule, count] : tally.fired)
      EXPECT_GT(count, 0U) << rule;
  }
}

TEST_F(Campaigns, MissTheNeedleWithoutTheProver) {
  Results results = runCampaign({.subjects = {{form, "needle"}},
                                 .oracle = Oracle::Interpreter,
                                 .runs = 50},
                                registry, context);
  EXPECT_GT(results.total().compared, 0U);
  EXPECT_EQ(results.outcome(), Outcome::Passed);
}

} // namespace
} // namespace nform::fuzz
