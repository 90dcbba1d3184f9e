#include "schedule/contracts/Load.h"
#include "schedule/lint/PayloadRun.h"
#include "schedule/lint/Trace.h"
#include "support/Isolate.h"
#include "verify/driver/Pairing.h"

namespace nform {

bool didItsJob(const ScheduleStep &step, ModuleOp before, ModuleOp after) {
  auto countByDepth = [&](ModuleOp module) {
    std::map<std::pair<StringRef, unsigned>, size_t> counts;
    module.walk([&](Operation *op) {
      StringRef name = op->getName().getStringRef();
      if (!step.contract || !namesOp(step.contract->subjects, name))
        return;
      unsigned depth = 0;
      while ((op = op->getParentOp()))
        depth += isa<LoopLikeOpInterface>(op);
      ++counts[{name, depth}];
    });
    return counts;
  };
  auto counts = countByDepth(before);
  return counts.empty() ? !isSameOp(before, after)
                        : counts != countByDepth(after);
}

namespace {
/// Watches whether one step does its job.
class EditProbe : public StepObserver {
public:
  explicit EditProbe(Operation *watched) : watched(watched) {}

  void beforeStep(const ScheduleStep &step, ModuleOp payload) override {
    if (step.op == watched)
      before = payload.clone();
  }
  bool afterStep(const ScheduleStep &step, ModuleOp payload,
                 const Finding *failure) override {
    if (step.op != watched)
      return true;
    hasFailed |= failure != nullptr;
    hasEdited |= !failure && didItsJob(step, *before, payload);
    // A step in a loop or a sequence runs again.
    return !hasFailed && (!step.callers.empty() ||
                          watched->getParentOfType<transform::ForeachOp>());
  }

  bool hasFailed = false, hasEdited = false;

private:
  Operation *watched;
  OwningOpRef<ModuleOp> before;
};
} // namespace

static bool worksWith(const Enabler &enabler, const LintJob &job,
                      Operation *step, const LintSetup &setup) {
  auto works = [&] {
    EditProbe probe(step);
    if (succeeded(enabler.insert()))
      (void)runAsWritten(job.schedule, job.payload, setup, probe);
    return probe.hasEdited && !probe.hasFailed;
  };
  return !runIsolated<bool>(setup.options.budget, [&](auto parent) {
            if (works())
              parent.send(true);
          }).messages.empty();
}

/// Where an enabler for a step can go: right before it, or ahead of the matches
/// that lead up to it, which may find more, or other, ops afterwards.
static SmallVector<Enabler> placesFor(const Trace &trace, size_t index) {
  SmallVector<Enabler> places;
  const TracedStep &step = trace.steps[index];
  auto addPlace = [&](const TracedStep &at, unsigned operand) {
    if (operand < at.operands.size() && at.operands[operand] &&
        isa<transform::TransformHandleTypeInterface>(
            at.op->getOperand(operand).getType()))
      places.push_back(
          {at.op, operand, at.operands[operand]->isInsideFunction()});
  };
  addPlace(step, 0);
  size_t first = index;
  while (first > 0 && !trace.steps[first - 1].edits &&
         trace.steps[first - 1].op->getBlock() == step.op->getBlock())
    --first;
  if (first < index)
    addPlace(trace.steps[first], 0);
  return places;
}

/// The series of forms to try, each with whether it takes nform's own rules.
static std::vector<std::pair<std::vector<FormClause>, bool>>
remediesFor(const std::optional<Contract> &contract, bool didFail,
            bool followsCleanUp) {
  std::vector<std::pair<std::vector<FormClause>, bool>> remedies;
  ArrayRef<FormClause> wanted;
  if (contract)
    wanted = contract->required;
  auto wants = [&](StringRef form) {
    return didFail || llvm::any_of(wanted, [&](const FormClause &clause) {
             return clause.form == form ||
                    (clause.form == "perfect-nest" && form == "hoisted");
           });
  };
  // One clean-up often gives the next one work, and that is not a mistake.
  if (!didFail && wanted.empty() && contract && contract->isEnabler &&
      followsCleanUp)
    return remedies;
  FormClause folded{"folded"}, hoisted{"hoisted"}, viewFree{"view-free"};
  remedies.push_back({{folded}, false});
  if (wants("hoisted")) {
    remedies.push_back({{hoisted}, false});
    remedies.push_back({{folded, hoisted, folded}, false});
  }
  if (wants("view-free"))
    remedies.push_back({{viewFree, folded, hoisted, folded}, false});
  if (!wanted.empty())
    remedies.emplace_back(wanted, true);
  return remedies;
}

std::optional<Enabler> findMissingEnabler(const LintJob &job, Operation *step,
                                          bool didFail,
                                          const LintSetup &setup) {
  for (const Trace &trace : traceSchedule(job.schedule, setup.contracts)) {
    auto found = llvm::find_if(trace.steps, [&](const TracedStep &traced) {
      return traced.op == step;
    });
    if (found == trace.steps.end())
      continue;
    auto lastEdit =
        std::find_if(std::reverse_iterator(found), trace.steps.rend(),
                     std::mem_fn(&TracedStep::edits));
    bool followsCleanUp = lastEdit != trace.steps.rend() &&
                          lastEdit->contract && lastEdit->contract->isEnabler;
    for (Enabler enabler : placesFor(trace, found - trace.steps.begin()))
      for (auto &[forms, normalize] :
           remediesFor(found->contract, didFail, followsCleanUp)) {
        enabler.forms = std::move(forms);
        enabler.normalize = normalize;
        if (worksWith(enabler, job, step, setup))
          return enabler;
      }
    break;
  }
  return std::nullopt;
}

} // namespace nform
