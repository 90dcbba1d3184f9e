// Runs a schedule up to its probes, and describes what each probed handle
// holds.

#include "normalforms/loops/Loop.h"
#include "python/engine/Engine.h"
#include "rewrite/Engine.h"
#include "schedule/Apply.h"
#include "schedule/contracts/Load.h"
#include "schedule/lint/PayloadRun.h"
#include "tools/nform/Load.h"

namespace nform::cli {

static llvm::json::Value describeOp(Operation *op, size_t index) {
  llvm::json::Object entry{{"name", op->getName().getStringRef()},
                           {"index", index}};
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    entry["sizes"] = jsonSizes(structured.getStaticLoopRanges());
    SmallVector<unsigned> reductions;
    structured.getReductionDims(reductions);
    entry["reductions"] = llvm::json::Array(reductions);
    entry["plain"] = structured.hasOnlyProjectedPermutations();
    entry["tensors"] = structured.hasPureTensorSemantics();
  }
  if (Loop::of(op))
    entry["depth"] = loopDepth(op);
  return entry;
}

namespace {

/// Answers for the first operand of each step that is marked `nform.probe`.
/// Those stand together, and the run ends after them.
class Probe : public StepObserver {
public:
  Probe(Invocation &invocation, const Registry &registry)
      : invocation(invocation), registry(registry) {}

  void beforeStep(const ScheduleStep &step, ModuleOp payload) override {
    if (!step.op->hasAttr("nform.probe"))
      return;
    if (answers.empty())
      payload.walk(
          [&](Operation *op) { indices.try_emplace(op, indices.size()); });
    SmallVector<Operation *> ops = opsAt(step.operands, 0);
    llvm::json::Array described, forms;
    for (Operation *op : ops)
      described.push_back(describeOp(op, indices.lookup(op)));
    Workspace workspace(invocation.options);
    for (const Form &form : registry.forms.all())
      if (answers.empty() && invocation.has("--forms") &&
          llvm::all_of(ops, [&](Operation *op) {
            return check(op, form, workspace, 1).outcome == Outcome::Passed;
          }))
        forms.push_back(jsonText(form.name));
    answers.push_back(llvm::json::Object{{"ops", std::move(described)},
                                         {"forms", std::move(forms)}});
  }

  bool afterStep(const ScheduleStep &step, ModuleOp, const Finding *) override {
    return !step.op->hasAttr("nform.probe") ||
           step.op->getNextNode()->hasAttr("nform.probe");
  }

  llvm::json::Array answers;

private:
  Invocation &invocation;
  const Registry &registry;
  DenseMap<Operation *, size_t> indices;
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
  if (!probe.answers.empty()) {
    invocation.report.fields["handles"] = std::move(probe.answers);
    invocation.emit(*payload);
    return Outcome::Passed;
  }
  llvm::append_range(invocation.report.findings, result.findings);
  if (result.outcome == Outcome::Passed)
    invocation.report.add(
        Finding::error({}, "the schedule does not get to this handle"));
  return combine(result.outcome, Outcome::Unknown);
}

static const CommandRegistration inspectCommand(
    {"py-inspect",
     "SCHEDULE PAYLOAD",
     "For Python: describe the ops of a handle",
     2,
     2,
     {{"--param", "NAME=VALUE", "Give a parameter its value"},
      {"--forms", "", "List the forms that they are in"},
      {"-o", "FILE", "Where to write the payload as it then is"}},
     runInspect});

} // namespace nform::cli
