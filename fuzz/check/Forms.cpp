// The properties of a form, and of a contract that is made of rules.

#include "fuzz/check/Subject.h"
#include "fuzz/check/Worker.h"
#include "normalforms/certify/Examples.h"
#include "rewrite/Engine.h"
#include "rewrite/Registry.h"
#include "rewrite/Scope.h"
#include "schedule/contracts/Load.h"
#include "support/Files.h"
#include "verify/driver/Pairing.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::fuzz {
using interp::mix;

namespace {

/// A copy of a form whose rules and predicates say when they run, so that a
/// crash or a hang has a culprit.
class WatchedForm {
public:
  explicit WatchedForm(const Form &original) {
    for (const Form *part : original.lineage()) {
      Form &copy = forms.try_emplace(part, *part).first->second;
      for (const Form *&base : copy.extends)
        base = &forms.at(base);
      for (const Rule *&rule : copy.rules)
        rule = watch(rules, rule, &Rule::apply, "rule ");
      for (const Predicate *&predicate : copy.predicates)
        predicate =
            watch(predicates, predicate, &Predicate::check, "predicate ");
    }
    form = &forms.at(&original);
  }

  const Form *form;

private:
  template <typename Record, typename Function>
  static const Record *watch(std::map<const Record *, Record> &copies,
                             const Record *record, Function Record::*work,
                             const std::string &kind) {
    Record &copy = copies.try_emplace(record, *record).first->second;
    copy.*work = [record, work, label = kind + record->name](auto &&...given) {
      handOver(label);
      return (record->*work)(given...);
    };
    return &copy;
  }

  std::map<const Form *, Form> forms;
  std::map<const Rule *, Rule> rules;
  std::map<const Predicate *, Predicate> predicates;
};

/// One normalization of a copy of a module.
struct Normalized {
  Normalized(ModuleOp start, const Form &form, const Options &options,
             NormalizeOptions how = {.restoreOnFailure = false})
      : module(start.clone()) {
    announce({"form " + form.name});
    Workspace workspace(options);
    result = normalize(*module, form, workspace, how);
  }

  OwningOpRef<ModuleOp> module;
  NormalizeResult result;
};

class FormSubject : public Subject {
public:
  FormSubject(const Form &form, const Setting &setting)
      : original(form), watched(original), form(*watched.form),
        setting(setting) {
    for (const Rule *rule : form.allRules())
      rules.push_back(rule->name);
    generator = programsToNormalize(original, setting.context);
  }

  void test(Trial &trial) override;

protected:
  /// Normalizes `start`, and checks that the rules stop and keep the meaning.
  std::optional<Normalized> runRules(ModuleOp start, Trial &trial) const;

  const Form original;
  const WatchedForm watched;
  const Form &form;
  const Setting &setting;

private:
  void blameRule(ModuleOp start, Trial &trial) const;
  bool checkPredicates(Trial &trial) const;
  bool checkReached(ModuleOp result, Trial &trial) const;
  bool checkObstructed(const Normalized &stuck, Trial &trial) const;
  bool checkConfluence(ModuleOp result, Trial &trial) const;
};

/// Its rules, run until none applies, are the transform.
class RulesSubject : public FormSubject {
public:
  RulesSubject(const Form &form, const Contract &contract,
               const Setting &setting)
      : FormSubject(form, setting), contract(contract) {}

  void test(Trial &trial) override;

private:
  const Contract &contract;
};

} // namespace

static CheckResult checkAfresh(ModuleOp module, const Form &form,
                               const Trial &trial) {
  announce({"form " + form.name});
  Workspace workspace(trial.options);
  return check(module, form, workspace);
}

/// The rules of the last steps, which are those that loop.
static std::string loopingRules(ArrayRef<RewriteStep> trace) {
  constexpr size_t window = 200;
  std::set<std::string> names;
  for (const RewriteStep &step : trace.take_back(window))
    names.insert(step.rule->name);
  return (names.size() > 1 ? "rules " : "rule ") + llvm::join(names, ", ");
}

/// Runs the rules again, to find the first step that is at fault.
void FormSubject::blameRule(ModuleOp start, Trial &trial) const {
  bool wasInvalid = trial.fault->property == "invalid-ir";
  if (!wasInvalid && trial.fault->property != "miscompile")
    return;
  OwningOpRef<ModuleOp> last = start.clone();
  auto inspect = [&](const RewriteStep &step,
                     Operation *op) -> std::optional<Finding> {
    op = topLevelOp(op);
    auto now = cast<ModuleOp>(op);
    if (findInvalid(now) || (!wasInvalid && trial.differs(*last, now))) {
      trial.fault->culprit = "rule " + step.rule->name;
      trial.fault->isPinned = true;
      trial.fault->finding.addNote(
          step.location,
          formatv("'{0}' applies at this {1}", step.rule->name, step.op));
      return Finding();
    }
    last = now.clone();
    announce({"form " + form.name});
    return std::nullopt;
  };
  Normalized again(start, form, trial.options,
                   {.validate = inspect, .restoreOnFailure = false});
}

std::optional<Normalized> FormSubject::runRules(ModuleOp start,
                                                Trial &trial) const {
  Normalized run(
      start, form, trial.options,
      {.trace = true, .checkMeasures = true, .restoreOnFailure = false});
  const NormalizeResult &result = run.result;
  for (const RewriteStep &step : result.trace)
    trial.fired.insert(step.rule->name);
  if (result.stop == StopReason::StepLimit) {
    trial.fail("does-not-stop", loopingRules(result.trace),
               result.findings.back());
  } else if (result.stop == StopReason::Rejected) {
    trial.fail("measure", "rule " + result.trace.back().rule->name,
               result.findings.back(), *run.module);
  } else if (result.outcome() == Outcome::Unknown ||
             result.outcome() == Outcome::BadInput) {
    const Finding &why = result.findings.back();
    trial.undecided = result.stop == StopReason::OutOfBudget;
    if (!trial.undecided)
      trial.fail("crash",
                 Twine(ownWindow().name.data()) + ": " + gistOf(why.message),
                 why);
  } else if (trial.judge({"form " + form.name}, start, *run.module)) {
    return run;
  } else {
    blameRule(start, trial);
  }
  return std::nullopt;
}

/// `check` must leave the IR alone, and agree with `normalize` on whether there
/// is anything to do.
bool FormSubject::checkPredicates(Trial &trial) const {
  ModuleOp given = trial.program.payload.get();
  OwningOpRef<ModuleOp> copy = given.clone();
  (void)checkAfresh(*copy, form, trial);
  return isSameOp(given, *copy) ||
         trial.fail("check-rewrites", "form " + form.name,
                    Finding::error(given.getLoc(), "a predicate edits the IR"),
                    *copy);
}

bool FormSubject::checkReached(ModuleOp result, Trial &trial) const {
  // Through text, which keeps no location, address or cached analysis.
  OwningOpRef<ModuleOp> reread = parseModule(
      llvm::MemoryBuffer::getMemBufferCopy(printOp(result), "<result>"),
      setting.context);
  Normalized again(*reread, form, trial.options,
                   {.trace = true, .restoreOnFailure = false});
  if (!again.result.trace.empty() ||
      again.result.stop == StopReason::Obstructed) {
    CheckResult checked = checkAfresh(*reread, form, trial);
    Finding why = checked.findings.empty() ? Finding::error({}, "rules apply")
                                           : checked.findings.front();
    why.message.insert(0,
                       "the result is not in the form when it is read again: ");
    return trial.fail("not-idempotent", "predicate " + why.code, why, result);
  }
  for (const Form *part : original.lineage())
    for (const Form *weaker : part->weaker)
      if (CheckResult checked = checkAfresh(result, *weaker, trial);
          checked.outcome == Outcome::Refuted)
        return trial.fail("implication",
                          part->name + " implies " + weaker->name,
                          checked.findings.front(), result);
  return true;
}

bool FormSubject::checkObstructed(const Normalized &stuck, Trial &trial) const {
  ModuleOp given = trial.program.payload.get(), result = stuck.module.get();
  const Finding &first = stuck.result.findings.front();
  if (checkAfresh(result, form, trial).outcome == Outcome::Passed)
    return trial.fail("false-obstruction", "predicate " + first.code, first,
                      result);
  if (!trial.checkLowering(first))
    return false;
  Workspace workspace(trial.options);
  if (const Predicate *open =
          certify::findUndeclaredObstruction(result, form, workspace)) {
    const Finding &why = *llvm::find_if(stuck.result.findings, [&](auto &one) {
      return one.code == open->name || &one == &stuck.result.findings.back();
    });
    return trial.fail("stuck", "predicate " + open->name, why, result);
  }
  for (const Finding &obstruction : stuck.result.findings)
    if (std::optional<Finding> why =
            findFalseWitness(obstruction, result, trial))
      return trial.fail("false-obstruction",
                        "the witness for " + obstruction.code, *why, result);
  if (!trial.changed)
    return true;
  Normalized restored(given, form, trial.options, {});
  return isSameOp(given, *restored.module) ||
         trial.fail("not-restored", "form " + form.name, first,
                    *restored.module);
}

/// Equal for two modules that differ only in the order of their pure ops and of
/// commutative operands, in sharing, and in flags.
static uint64_t hashOfDataflow(ModuleOp module) {
  DenseMap<Value, uint64_t> values;
  uint64_t effects = 0;
  auto hashOf = [](const auto &entity) {
    return reinterpret_cast<uintptr_t>(entity.getAsOpaquePointer());
  };
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    uint64_t hash = hashOf(op->getName());
    for (NamedAttribute attribute : op->getAttrDictionary())
      if (!isa<arith::IntegerOverflowFlagsAttr, arith::FastMathFlagsAttr>(
              attribute.getValue()) &&
          attribute.getName() != "isExact")
        hash = mix(hash, hashOf(attribute.getValue()));
    auto operands = llvm::map_to_vector(
        op->getOperands(), [&](Value value) { return values.lookup(value); });
    if (op->hasTrait<OpTrait::IsCommutative>())
      llvm::sort(operands);
    for (uint64_t operand : operands)
      hash = mix(hash, operand);
    if (op->getNumRegions() || op->hasTrait<OpTrait::IsTerminator>() ||
        !isMemoryEffectFree(op))
      hash = effects = mix(effects, hash);
    SmallVector<Value> defined(op->getResults());
    for (Region &region : op->getRegions())
      for (Block &block : region)
        llvm::append_range(defined, block.getArguments());
    for (Value value : defined)
      values[value] = hash = mix(hash, hashOf(value.getType()));
  });
  return effects;
}

bool FormSubject::checkConfluence(ModuleOp result, Trial &trial) const {
  Form shuffled = form;
  std::vector<const Rule **> equations;
  for (const Rule *&rule : shuffled.rules)
    if (rule->term)
      equations.push_back(&rule);
  // Reversed and then turned, so that of any two rules each comes first in one
  // of the orders, whatever the seed.
  for (size_t i = 0; i < equations.size() / 2; ++i)
    std::swap(*equations[i], *equations[equations.size() - 1 - i]);
  if (trial.program.seed % 2)
    for (size_t i = 1; i < equations.size(); ++i)
      std::swap(*equations[i],
                *equations[mix(trial.program.seed, i) % (i + 1)]);
  Normalized other(trial.program.payload.get(), shuffled, trial.options,
                   {.trace = true, .restoreOnFailure = false});
  for (const RewriteStep &step : other.result.trace)
    trial.fired.insert(step.rule->name);
  if (!other.result.reached() ||
      hashOfDataflow(result) == hashOfDataflow(*other.module))
    return true;
  trial.fail(
      "not-confluent", "form " + form.name,
      Finding::error(result.getLoc(),
                     "the result depends on the order of the rules")
          .addNote({}, "another order gives:\n" + printOp(*other.module)),
      result);
  return trial.fault->isPinned = false;
}

void FormSubject::test(Trial &trial) {
  ModuleOp given = trial.program.payload.get();
  // `normalize` checks first too, so what a predicate edits shows only here.
  if (trial.program.seed % 8 == 0 && !checkPredicates(trial))
    return;
  std::optional<Normalized> run = runRules(given, trial);
  if (!run)
    return;
  trial.refused = !run->result.reached();
  if (trial.refused) {
    checkObstructed(*run, trial);
    return;
  }
  if ((trial.changed || !original.weaker.empty()) &&
      !checkReached(*run->module, trial))
    return;
  if (trial.changed && form.confluent && !checkConfluence(*run->module, trial))
    return;
  // Neither the prover nor the interpreter reads the LLVM dialect.
  if (trial.changed &&
      (trial.oracle == Oracle::Compiled ||
       (trial.oracle == Oracle::Prover && form.name == "llvm")))
    trial.checkCompiled(given, *run->module);
}

void RulesSubject::test(Trial &trial) {
  const Registry &registry = setting.registry;
  OwningOpRef<ModuleOp> start = trial.program.payload.get().clone();
  for (const FormClause &clause : contract.required) {
    Normalized ready(*start, registry.forms.get(clause.form), trial.options,
                     {});
    trial.refused = !ready.result.reached() && !clause.preferred;
    if (trial.refused)
      return;
    start = std::move(ready.module);
  }
  std::optional<Normalized> run = runRules(*start, trial);
  if (!run)
    return;
  auto breach = [&](const Twine &promise, const Finding &evidence) {
    trial.fail("post-condition", contract.name + " does not " + promise,
               evidence, *run->module);
  };
  for (const Form &promised : registry.forms.all()) {
    bool isEstablished = llvm::any_of(contract.established, [&](auto &clause) {
      return clause.form == promised.name;
    });
    if (!isEstablished &&
        (!contract.preserves(promised.name) ||
         checkAfresh(*start, promised, trial).outcome != Outcome::Passed))
      continue;
    CheckResult checked = checkAfresh(*run->module, promised, trial);
    if (checked.outcome == Outcome::Refuted)
      return breach((isEstablished ? "establish '" : "preserve '") +
                        promised.name + "'",
                    checked.findings.front());
  }
  for (Operation *op : opsIn(*run->module))
    if (StringRef name = op->getName().getStringRef();
        removesOp(contract, name) && !skipsOp(contract, op) &&
        !namesOp(contract.introduced, name))
      return breach("remove " + name,
                    Finding::error(op->getLoc(), "this one is left"));
}

std::unique_ptr<Subject> formSubject(const Form &form, const Setting &setting) {
  auto subject = std::make_unique<FormSubject>(form, setting);
  subject->name = "form " + form.name;
  subject->arguments = {"--form", form.name};
  return subject;
}

std::unique_ptr<Subject> rulesSubject(const Contract &contract,
                                      const Setting &setting) {
  static const Predicate unfinished{
      .name = "rules-done", .check = [](Operation *op, Workspace &) {
        return std::optional(Finding::error(op->getLoc(), "rules may apply"));
      }};
  // A predicate that never holds lets the rules run for as long as they can.
  Form form{.name = contract.name, .predicates = {&unfinished}};
  for (const std::string &rule : contract.rules)
    form.rules.push_back(&setting.registry.rules.get(rule));
  auto subject = std::make_unique<RulesSubject>(form, contract, setting);
  subject->name = "contract " + contract.name;
  subject->arguments = {"--contract", contract.name};
  return subject;
}

} // namespace nform::fuzz
