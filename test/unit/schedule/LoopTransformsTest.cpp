#include "normalforms/Builtin.h"
#include "normalforms/loops/Loop.h"
#include "rewrite/Engine.h"
#include "schedule/Apply.h"
#include "schedule/contracts/Load.h"
#include "support/Files.h"
#include "test/unit/normalforms/NestGenerator.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace nform {
namespace {

/// A step, on the loops `%a` and `%b` and a small number `{0}`.
struct StepKind {
  const char *name;
  const char *text;
  enum { Alone, Inside, Child, Sibling } partner;
  bool canBeIllegal;
};

std::ostream &operator<<(std::ostream &os, const StepKind &kind) {
  return os << kind.text;
}

constexpr StepKind stepKinds[] = {
    {"interchange", "interchange %a, %b", StepKind::Inside, true},
    {"skew", "skew %b along %a by {0}", StepKind::Inside, false},
    {"skew_back", "skew %b along %a by -{0}", StepKind::Inside, false},
    {"reverse", "reverse %a", StepKind::Alone, true},
    {"strip_mine", "tile %a sizes [{0}]", StepKind::Alone, false},
    {"tile", "tile %a, %b sizes [{0}, 2]", StepKind::Child, true},
    {"tile_peel", "tile %a, %b sizes [2, {0}] policy \"peel\"", StepKind::Child,
     true},
    {"tile_mask", "tile %a, %b sizes [{0}, 3] policy \"mask\"", StepKind::Child,
     true},
    {"tile_forall", "tile %a sizes [{0}] into_forall", StepKind::Alone, true},
    {"fuse", "fuse %a, %b", StepKind::Sibling, true},
    {"fuse_shifted", "fuse %a, %b shift {0}", StepKind::Sibling, true},
    {"distribute", "distribute %a", StepKind::Alone, true},
    {"unroll", "unroll %a by {0}", StepKind::Alone, false},
    {"unroll_and_jam", "unroll_and_jam %a by {0}", StepKind::Alone, true},
    {"parallelize", "parallelize %a", StepKind::Alone, true},
};

bool suits(const StepKind &kind, Operation *a, Operation *b) {
  switch (kind.partner) {
  case StepKind::Alone:
    return a == b;
  case StepKind::Inside:
    return a->isProperAncestor(b);
  case StepKind::Child:
    return b->getParentOp() == a;
  case StepKind::Sibling:
    break;
  }
  return a->getBlock() == b->getBlock() && a->isBeforeInBlock(b);
}

/// A schedule of one step on loops of `payload`, or nothing if none suit it.
std::optional<std::string> pickSchedule(const StepKind &kind,
                                        ModuleOp payload) {
  SmallVector<Operation *> loops;
  payload->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (Loop::of(op))
      loops.push_back(op);
  });
  std::vector<std::pair<size_t, size_t>> pairs;
  for (size_t a = 0; a < loops.size(); ++a)
    for (size_t b = 0; b < loops.size(); ++b)
      if (suits(kind, loops[a], loops[b]))
        pairs.emplace_back(a, b);
  if (pairs.empty())
    return std::nullopt;
  auto [a, b] = *rc::gen::elementOf(pairs);
  std::string step = kind.text;
  if (size_t gap = step.find("{0}"); gap != std::string::npos)
    step.replace(gap, 3, std::to_string(*rc::gen::element(2, 3, 1)));
  return formatv(R"(transform.sequence failures(propagate) {{
    ^bb0(%root: !transform.any_op):
      %a, %b = transform.nform.loops %root at [{0}, {1}]
      transform.nform.{2}
    })",
                 a, b, step);
}

bool isInForm(ModuleOp payload, StringRef form) {
  Workspace workspace({});
  return check(payload, builtinRegistry().forms.get(form), workspace, 1)
             .outcome == Outcome::Passed;
}

/// The forms that `step` promises to leave `payload` in, if no enabler edits
/// it.
std::vector<std::string> promisedForms(const Contract &step, ModuleOp payload) {
  std::vector<std::string> forms;
  if (llvm::all_of(step.required, [&](const FormClause &clause) {
        return isInForm(payload, clause.form);
      }))
    llvm::copy_if(step.preserved, std::back_inserter(forms),
                  [&](StringRef form) { return isInForm(payload, form); });
  return forms;
}

struct Tally {
  unsigned applied = 0, refused = 0;
};

/// Applies a step of `kind`, which must keep the meaning or else the very text.
void tryStep(const StepKind &kind, ModuleOp payload,
             const std::vector<int64_t> &expected, Tally &tally) {
  static const ContractTable contracts = loadContracts(builtinRegistry());
  std::optional<std::string> text = pickSchedule(kind, payload);
  if (!text)
    return;
  std::string before = printOp(payload);
  OwningOpRef<ModuleOp> schedule = parseNest(*text);
  Operation *step = schedule->front().getRegion(0).front().back().getPrevNode();
  std::vector<std::string> promised =
      promisedForms(contracts.of(step).value_or(Contract()), payload);
  // That depends on the loops around, so the runner decides it.
  if (step->hasAttr("into_forall"))
    llvm::erase(promised, "forall-nest");
  ApplyResult result =
      applySchedule(*schedule, payload, builtinRegistry(), contracts, {});
  RC_LOG() << before << *text << "\n"
           << messagesOf(result.findings) << printOp(payload);
  if (result.outcome == Outcome::Refuted) {
    RC_ASSERT(StringRef(result.findings.front().message).starts_with("cannot"));
    RC_ASSERT(printOp(payload) == before);
    ++tally.refused;
    return;
  }
  RC_ASSERT(result.outcome == Outcome::Passed);
  RC_ASSERT_FALSE(observeNest(payload, /*reversed=*/true) != expected);
  llvm::erase_if(promised,
                 [&](StringRef form) { return isInForm(payload, form); });
  RC_ASSERT(promised == std::vector<std::string>());
  ++tally.applied;
}

class LoopTransform : public testing::TestWithParam<StepKind> {
  void SetUp() override {
    DialectRegistry registry;
    registerScheduleOps(registry);
    nestContext().appendDialectRegistry(registry);
  }
};

/// The step runs on a generated nest, or on what another step made of one.
TEST_P(LoopTransform, KeepsTheMeaningOrRefuses) {
  Tally tally, others;
  EXPECT_TRUE(rc::check(GetParam().name, [&] {
    OwningOpRef<ModuleOp> payload =
        parseNest(*rc::gen::resize(100, arbitraryNest()));
    std::vector<int64_t> expected = observeNest(*payload, false);
    if (*rc::gen::arbitrary<bool>()) {
      Workspace workspace({});
      (void)normalize(*payload, builtinRegistry().forms.get("perfect-nest"),
                      workspace);
    }
    if (*rc::gen::arbitrary<bool>())
      tryStep(stepKinds[*rc::gen::resize(
                  100, rc::gen::inRange<size_t>(0, std::size(stepKinds)))],
              *payload, expected, others);
    tryStep(GetParam(), *payload, expected, tally);
  }));
  EXPECT_GT(tally.applied, 0U);
  EXPECT_TRUE(tally.refused > 0 || !GetParam().canBeIllegal);
}

INSTANTIATE_TEST_SUITE_P(, LoopTransform, testing::ValuesIn(stepKinds),
                         [](const auto &info) { return info.param.name; });

} // namespace
} // namespace nform
