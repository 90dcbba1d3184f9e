// Runs a schedule up to a probe, and describes what the probed handle holds.

#include "normalforms/loops/Loop.h"
#include "python/engine/Engine.h"
#include "rewrite/Engine.h"
#include "schedule/Apply.h"
#include "schedule/contracts/Load.h"
#include "tools/nform/Load.h"

namespace nform::cli {

static llvm::json::Value describeOp(Operation *op) {
  llvm::json::Object entry{{"name", op->getName().getStringRef()}};
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    entry["sizes"] = jsonSizes(structured.getStaticLoopRanges());
    SmallVector<unsigned> reductions;
    structured.getReductionDims(reductions);
    entry["reductions"] = llvm::json::Array(reductions);
    entry["plain"] = structured.hasOnlyProjectedPermutations();
    entry["tensors"] = structured.hasPureTensorSemantics();
  }
  if (Loop::of(op)) {
    int depth = 0;
    for (Loop outer = Loop::around(op); outer; outer = Loop::around(outer.op()))
      ++depth;
    entry["depth"] = depth;
  }
  return entry;
}

namespace {

/// Answers for the first operand of the step that is marked `nform.probe`, and
/// ends the run there.
class Probe : public StepObserver {
public:
  Probe(Invocation &invocation, const Registry &registry)
      : invocation(invocation), registry(registry) {}

  void beforeStep(const ScheduleStep &step, ModuleOp) override {
    if (!step.op->hasAttr("nform.probe"))
      return;
    isReached = true;
    SmallVector<Operation *> ops;
    for (transform::MappedValue value : step.operands.front())
      ops.push_back(cast<Operation *>(value));
    llvm::json::Object &fields = invocation.report.fields;
    fields["ops"] = llvm::json::Array(llvm::map_range(ops, describeOp));
    if (!invocation.has("--forms"))
      return;
    Workspace workspace(invocation.options);
    llvm::json::Array forms;
    for (const Form &form : registry.forms.all())
      if (llvm::all_of(ops, [&](Operation *op) {
            return check(op, form, workspace, 1).outcome == Outcome::Passed;
          }))
        forms.push_back(jsonText(form.name));
    fields["forms"] = std::move(forms);
  }

  bool afterStep(const ScheduleStep &, ModuleOp, const Finding *) override {
    return !isReached;
  }

  bool isReached = false;

private:
  Invocation &invocation;
  const Registry &registry;
};

} // namespace

static Outcome runInspect(Invocation &invocation) {
  Registry registry = loadRegistry(invocation);
  OwningOpRef<ModuleOp> schedule =
      invocation.readModule(invocation.operands[0]);
  OwningOpRef<ModuleOp> payload = invocation.readModule(invocation.operands[1]);
  Probe probe(invocation, registry);
  ApplyOptions how;
  how.parameters = splitParameters(invocation.values("--param"));
  how.observer = &probe;
  ApplyResult result =
      applySchedule(*schedule, *payload, registry, loadContracts(registry),
                    invocation.options, how);
  if (probe.isReached)
    return Outcome::Passed;
  llvm::append_range(invocation.report.findings, result.findings);
  if (result.outcome == Outcome::Passed)
    invocation.report.add(
        Finding::error({}, "the schedule does not get to this handle"));
  return combine(result.outcome, Outcome::Unknown);
}

static const CommandRegistration
    inspectCommand({"py-inspect",
                    "SCHEDULE PAYLOAD",
                    "For Python: describe the ops of a handle",
                    2,
                    2,
                    {{"--param", "NAME=VALUE", "Give a parameter its value"},
                     {"--forms", "", "List the forms that they are in"}},
                    runInspect});

} // namespace nform::cli
