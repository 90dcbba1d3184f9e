#include "normalforms/Builtin.h"
#include "normalforms/loops/Sample.h"
#include "rewrite/Engine.h"
#include "support/Files.h"
#include "test/unit/normalforms/NestGenerator.h"
#include "verify/facts/Facts.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace nform {
namespace {

class LoopForm : public testing::TestWithParam<const char *> {};

/// Normalizing reaches the form or names an obstruction, lowers the measure
/// with each step, keeps the meaning, and does nothing the second time.
TEST_P(LoopForm, HoldsItsPromisesOnGeneratedNests) {
  const Form &form = builtinRegistry().forms.get(GetParam());
  bool canBeObstructed = llvm::is_contained(
      {"affine", "perfect-nest", "forall-nest"}, StringRef(form.name));
  unsigned changed = 0;
  bool held = rc::check(form.name, [&] {
    std::string text = *arbitraryNest();
    OwningOpRef<ModuleOp> module = parseNest(text);
    std::string before = printOp(*module);
    std::vector<int64_t> expected = observeNest(*module, false);

    Options options{.mayAlias = *rc::gen::inRange(0, 4) == 3};
    Workspace workspace(options);
    NormalizeResult result =
        normalize(*module, form, workspace, {.checkMeasures = true});
    std::string after = printOp(*module);
    RC_LOG() << messagesOf(result.findings) << after;
    if (!result.reached()) {
      RC_ASSERT(result.stop == StopReason::Obstructed && canBeObstructed);
      RC_ASSERT(!result.findings.front().notes.empty());
      RC_ASSERT(after == before);
      return;
    }
    changed += after != before;

    OwningOpRef<ModuleOp> again = parseNest(after);
    RC_ASSERT_FALSE(observeNest(*again, true) != expected);
    Workspace fresh(options);
    RC_ASSERT(check(*again, form, fresh).outcome == Outcome::Passed);
    RC_ASSERT(normalize(*again, form, fresh).steps == 0U);
  });
  EXPECT_TRUE(held);
  EXPECT_GT(changed, 0U) << "no generated nest needed a rule";
}

INSTANTIATE_TEST_SUITE_P(, LoopForm,
                         testing::Values("hoisted", "zero-based", "affine",
                                         "view-free", "no-alias", "fissioned",
                                         "stride-ordered", "perfect-nest",
                                         "forall-nest"),
                         [](const auto &info) {
                           std::string name = info.param;
                           llvm::replace(name, '-', '_');
                           return name;
                         });

/// Sampling only saves time: all that it sees, the polyhedral model has too.
RC_GTEST_PROP(SampledDependences, AreAmongTheExactOnes, ()) {
  OwningOpRef<ModuleOp> module = parseNest(*arbitraryNest());
  FactsCache cache({});
  SmallVector<Loop> loops;
  module->walk([&](Operation *op) {
    if (Loop loop = Loop::of(op))
      loops.push_back(loop);
  });
  for (Loop loop : loops) {
    std::vector<Dependence> exact = cache.of(loop.op()).dependences(loop.op());
    for (const SeenDependence &seen : sampleDependences(loop, {}))
      RC_ASSERT(llvm::any_of(exact, [&](const Dependence &dependence) {
        return dependence.source->op == seen.source &&
               dependence.sink->op == seen.sink;
      }));
  }
}

/// The loops in that of `k` share a cycle. Those in that of `j` do not.
TEST(PerfectNest, IsReachedByANestInsideAnObstructedOne) {
  OwningOpRef<ModuleOp> module =
      readModule("examples/kernels/affine/gramschmidt.mlir", nestContext());
  const Form &form = builtinRegistry().forms.get("perfect-nest");
  Workspace workspace({});
  EXPECT_EQ(normalize(*module, form, workspace).stop, StopReason::Obstructed);

  auto function = *module->getOps<func::FuncOp>().begin();
  auto outer = *function.getOps<affine::AffineForOp>().begin();
  Operation *inner = outer.getBody()->getTerminator()->getPrevNode();
  NormalizeResult result = normalize(inner, form, workspace);
  ASSERT_TRUE(result.reached()) << messagesOf(result.findings);
  EXPECT_EQ(result.roots.size(), 3U);
  for (Operation *root : result.roots) {
    EXPECT_TRUE(isa<affine::AffineForOp>(root->getParentOp()));
    EXPECT_EQ(check(root, form, workspace).outcome, Outcome::Passed);
  }
  EXPECT_EQ(check(*module, form, workspace).outcome, Outcome::Refuted);
}

} // namespace
} // namespace nform
