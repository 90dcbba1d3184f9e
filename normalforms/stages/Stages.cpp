#include "normalforms/stages/Stages.h"

#include "normalforms/Builtin.h"
#include "rewrite/language/Predicates.h"

#include <atomic>

namespace nform {

static std::atomic<StageLowering> stageLowering;

void provideStageLowering(StageLowering lowering) { stageLowering = lowering; }

static RuleResult lowerModule(ModuleOp module, StringRef form,
                              const Options &options) {
  StageLowering lowering = stageLowering;
  if (!lowering)
    return RuleResult::blocked(
        Finding::note(module.getLoc(), "this program has no lowering"));
  OwningOpRef<ModuleOp> lowered = module.clone();
  if (std::optional<Finding> problem = lowering(*lowered, form, options)) {
    problem->severity = Severity::Note;
    return RuleResult::blocked(*problem);
  }
  module.getBodyRegion().takeBody(lowered->getBodyRegion());
  return RuleResult::applied();
}

static uint64_t countViolations(StringRef name, Operation *root,
                                Workspace &workspace) {
  const Predicate &predicate = builtinRegistry().predicates.get(name);
  uint64_t count = 0;
  root->walk([&](Operation *op) {
    count += llvm::any_of(predicate.sites, [&](auto &site) {
      return site->selects(op, workspace);
    });
  });
  return count;
}

void registerStageForms(Registry &registry) {
  static constexpr std::pair<StringRef, StringRef> stages[] = {
      {"bufferized", "no-tensors"},
      {"loops", "no-linalg"},
      {"llvm", "only-llvm"}};
  for (auto [form, predicate] : stages)
    registry.add(Rule{("lower-to-" + form).str(),
                      "Runs the steps that the planner derives for this stage",
                      {"builtin.module"},
                      [=](Operation *op, RewriterBase &, Workspace &workspace) {
                        if (countViolations(predicate, op, workspace) == 0)
                          return RuleResult::noMatch();
                        return lowerModule(cast<ModuleOp>(op), form,
                                           workspace.options);
                      }});
  registry.add(Measure{
      "ops-to-lower",
      "The ops on tensors, then those of linalg, then those not of LLVM",
      [](Operation *root, Workspace &workspace) {
        return llvm::map_to_vector(
            llvm::make_second_range(stages), [&](StringRef predicate) {
              return countViolations(predicate, root, workspace);
            });
      }});
}

} // namespace nform
