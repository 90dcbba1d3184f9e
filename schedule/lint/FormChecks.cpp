#include "rewrite/Registry.h"
#include "schedule/lint/Checks.h"

namespace nform {
namespace {
/// What the steps so far say about one form on one handle.
struct FormStatus {
  enum Level {
    /// It holds.
    Known,
    /// A step established it or worked towards it, and none has plainly broken
    /// it since.
    Likely,
    /// `cause` does not preserve it.
    Broken,
    /// It holds if the payload starts out in it.
    UpToPayload,
  };
  Level level;
  Operation *cause = nullptr;
};

/// A step's effect on forms, or that of an enabler that is to be inserted.
struct FormEvent {
  const TracedStep *step;
  size_t index;
  /// Set for an inserted enabler.
  const FormClause *inserted = nullptr;
};

/// The step at which a look back through the events ends, if there is one.
struct FormOrigin {
  FormStatus::Level level;
  const TracedStep *step = nullptr;
};

/// A look back for `form` on `set`, part of the way.
struct LookBack {
  const HandleContents *set;
  const Form *form;
  /// The events that are still to be looked at.
  size_t left;
  /// Forms that give `form` now, if they held after those.
  std::vector<const Form *> wanted;
  /// Whether an event that was looked at may have broken them.
  bool hasDoubt = false;

  auto operator<=>(const LookBack &) const = default;
};

class FormChecker {
public:
  FormChecker(const Trace &trace, const Registry &registry)
      : trace(trace), registry(registry) {}

  /// Reports what step `index` lacks, and returns the enablers for that.
  std::vector<Enabler> checkRequirements(size_t index, bool strict,
                                         std::vector<Finding> &findings);
  /// The earlier step that makes step `index` redundant, if any.
  Operation *findMakesRedundant(size_t index) const;
  void record(size_t index) { events.push_back({&trace.steps[index], index}); }

private:
  FormStatus query(const HandleContents &set, const Form &form,
                   size_t index) const;
  /// Sets the look back on by one event, unless it ends there.
  std::optional<FormOrigin> lookAt(const FormEvent &event,
                                   LookBack &look) const;
  std::optional<Finding> whyUnreachable(const TracedStep &step,
                                        const FormClause &clause,
                                        const FormStatus &status) const;
  bool mayUndo(const TracedStep &step, const Form &form) const;
  bool impliesAny(StringRef name, ArrayRef<const Form *> wanted) const;

  const Trace &trace;
  const Registry &registry;
  std::vector<FormEvent> events;
  /// Each query asks this of each step before it.
  mutable DenseMap<std::pair<const Form *, const Form *>, bool> implied;
  /// How earlier looks ended, so that a long schedule takes linear time.
  mutable std::map<LookBack, FormOrigin> origins;
};
} // namespace

static const HandleContents *subjectOf(const TracedStep &step,
                                       const FormClause &clause) {
  ArrayRef<const HandleContents *> sets =
      clause.onResult ? step.results : step.operands;
  const HandleContents *set =
      clause.handle < sets.size() ? sets[clause.handle] : nullptr;
  bool widens = set && set->function && clause.extent == Extent::Function;
  return widens ? set->function : set;
}

/// Whether the step was not aimed at `set`, which it then likely leaves alone.
static bool isAimedElsewhere(const FormEvent &event,
                             const HandleContents &set) {
  const TracedStep &step = *event.step;
  return step.contract && step.contract->changes != Extent::Function &&
         set.isInsideFunction() && set.identity->birth < event.index &&
         llvm::all_of(
             step.operands,
             [&](const HandleContents *target) {
               return !target ||
                      (target->isInsideFunction() && !holdsAll(*target, set) &&
                       !holdsAll(set, *target));
             });
}

static bool isNormalization(const TracedStep &step) {
  return step.op->getName().getStringRef() == "transform.nform.normalize";
}

static bool areInConflict(const Form &a, const Form *b) {
  return b && (llvm::is_contained(a.conflicts, b) ||
               llvm::is_contained(b->conflicts, &a));
}

/// False for a step that only tidies up, and in a way that suits `form`.
bool FormChecker::mayUndo(const TracedStep &step, const Form &form) const {
  if (!isNormalization(step))
    return step.contract->approached.empty();
  return llvm::any_of(
      step.contract->established, [&](const FormClause &clause) {
        return areInConflict(form, registry.forms.find(clause.form));
      });
}

bool FormChecker::impliesAny(StringRef name,
                             ArrayRef<const Form *> wanted) const {
  const Form *form = registry.forms.find(name);
  return form && llvm::any_of(wanted, [&](const Form *goal) {
           auto [entry, isNew] = implied.try_emplace({form, goal});
           if (isNew)
             entry->second = form->implies(*goal);
           return entry->second;
         });
}

std::optional<FormOrigin> FormChecker::lookAt(const FormEvent &event,
                                              LookBack &look) const {
  const TracedStep &step = *event.step;
  auto isWanted = [&](StringRef name) { return impliesAny(name, look.wanted); };
  auto gives = [&](const FormClause &clause) {
    const HandleContents *subject = subjectOf(step, clause);
    return subject && isWanted(clause.form) && holdsAll(*subject, *look.set);
  };
  if (event.inserted) {
    if (gives(*event.inserted))
      return FormOrigin{FormStatus::Likely, &step};
    return std::nullopt;
  }
  if (!step.contract)
    return FormOrigin{FormStatus::Broken, &step};
  const Contract &contract = *step.contract;
  if (llvm::any_of(contract.established, gives))
    return FormOrigin{FormStatus::Known, &step};
  if (llvm::any_of(contract.approached, isWanted))
    return FormOrigin{FormStatus::Likely, &step};
  if (contract.preservesAll)
    return std::nullopt;
  std::vector<const Form *> kept;
  for (const std::string &name : contract.preserved)
    if (isWanted(name))
      kept.push_back(registry.forms.find(name));
  if (!kept.empty())
    look.wanted = std::move(kept);
  else if (isAimedElsewhere(event, *look.set) || !mayUndo(step, *look.form))
    look.hasDoubt = true;
  else
    return FormOrigin{FormStatus::Broken, &step};
  return std::nullopt;
}

FormStatus FormChecker::query(const HandleContents &set, const Form &form,
                              size_t index) const {
  constexpr size_t rememberedEvery = 16, mostRemembered = 4;
  LookBack look{&set, &form, events.size(), {&form}};
  std::vector<LookBack> passed;
  std::optional<FormOrigin> origin;
  while (!origin && look.left > 0) {
    if (look.left % rememberedEvery == 0) {
      if (auto known = origins.find(look); known != origins.end()) {
        origin = known->second;
        break;
      }
      if (passed.size() < mostRemembered)
        passed.push_back(look);
    }
    origin = lookAt(events[--look.left], look);
  }
  FormOrigin found = origin.value_or(FormOrigin{FormStatus::UpToPayload});
  if (found.level == FormStatus::Known && look.hasDoubt)
    found.level = FormStatus::Likely;
  for (LookBack &earlier : passed)
    origins.emplace(std::move(earlier), found);
  if (found.level == FormStatus::Known && index >= found.step->sureUntil)
    found.level = FormStatus::Likely;
  return {found.level, found.step ? found.step->op : nullptr};
}

std::optional<Finding>
FormChecker::whyUnreachable(const TracedStep &step, const FormClause &clause,
                            const FormStatus &status) const {
  const Form &form = registry.forms.get(clause.form);
  auto refuse = [&](Severity severity, const Twine &reason) {
    return findingAt(step.op, severity, "unreachable-form",
                     stepName(step.op) + " requires the form '" + form.name +
                         "', " + reason);
  };
  for (const FormClause &other : step.contract->required) {
    if (&other > &clause && !other.preferred && other.handle == clause.handle &&
        areInConflict(form, registry.forms.find(other.form)))
      return refuse(Severity::Error,
                    "and also '" + other.form + "', whose rules undo it");
  }
  if (status.level <= FormStatus::Likely || !form.allRules().empty())
    return std::nullopt;
  if (status.level == FormStatus::UpToPayload)
    return refuse(
        Severity::Warning,
        "which no rule establishes: the payload must start out in it");
  return refuse(Severity::Error, "which no rule establishes")
      .addNote(status.cause->getLoc(),
               stepName(status.cause) + " does not preserve it");
}

/// Whether the names of the ops alone show that they are in the form.
static bool holdsByName(const HandleContents &set, const Form &form) {
  return form.allPredicates().empty() ||
         (form.name == "generic" && set.names.size() == 1 &&
          set.names[0].getStringRef() == linalg::GenericOp::getOperationName());
}

std::vector<Enabler>
FormChecker::checkRequirements(size_t index, bool strict,
                               std::vector<Finding> &findings) {
  const TracedStep &step = trace.steps[index];
  std::vector<Enabler> enablers;
  std::optional<size_t> preferences;
  for (const FormClause &clause : step.contract->required) {
    const HandleContents *subject = subjectOf(step, clause);
    const Form *form = registry.forms.find(clause.form);
    if (!form) {
      findings.push_back(findingAt(step.op, Severity::Error, "unreachable-form",
                                   registry.forms.unknown(clause.form)));
      continue;
    }
    if (!subject || (clause.preferred && !strict) ||
        holdsByName(*subject, *form))
      continue;
    FormStatus status = query(*subject, *form, index);
    if (!clause.preferred)
      if (std::optional<Finding> why = whyUnreachable(step, clause, status)) {
        findings.push_back(std::move(*why));
        continue;
      }
    bool broken = status.level == FormStatus::Broken;
    if (status.level <= FormStatus::Likely || (clause.preferred && !broken))
      continue;
    events.push_back({&step, index, &clause});
    if (!strict)
      continue;
    // What a step makes is often in a form that it does not promise.
    bool isSure = broken && !clause.preferred &&
                  trace.steps[subject->birth].op != status.cause;
    // One finding names all the forms that are only preferred.
    if (clause.preferred && preferences) {
      findings[*preferences].message += ", '" + form->name + "'";
    } else {
      if (clause.preferred)
        preferences = findings.size();
      findings.push_back(findingAt(
          step.op, isSure ? Severity::Error : Severity::Warning,
          "missing-enabler",
          formatv("no step establishes what {0} {1}: '{2}'", stepName(step.op),
                  clause.preferred ? "works best on" : "requires",
                  form->name)));
      if (broken)
        findings.back().addNote(status.cause->getLoc(),
                                stepName(status.cause) +
                                    " does not preserve '" + form->name + "'");
    }
    if (enablers.empty() || enablers.back().operand != clause.handle)
      enablers.push_back({step.op, clause.handle,
                          step.operands[clause.handle]->isInsideFunction()});
    enablers.back().forms.push_back(clause);
  }
  return enablers;
}

/// What a clean-up that runs to a fixpoint consists of. Empty for other steps.
static SmallVector<std::pair<StringRef, Attribute>> cleanUpsOf(Operation *op) {
  constexpr StringRef cse = "transform.apply_cse";
  Attribute plain = DictionaryAttr::get(op->getContext());
  if (isa<transform::ApplyCommonSubexpressionEliminationOp,
          transform::ApplyDeadCodeEliminationOp>(op))
    return {{op->getName().getStringRef(), plain}};
  if (auto pass = dyn_cast<transform::ApplyRegisteredPassOp>(op)) {
    if (pass.getOptions().empty() && pass.getPassName() == "canonicalize")
      return {{"transform.apply_patterns.canonicalization", plain}};
    if (pass.getOptions().empty() && pass.getPassName() == "cse")
      return {{cse, plain}};
  }
  SmallVector<std::pair<StringRef, Attribute>> parts;
  auto patterns = dyn_cast<transform::ApplyPatternsOp>(op);
  if (!patterns || patterns.getMaxIterations() != UINT64_MAX ||
      patterns.getMaxNumRewrites() != UINT64_MAX)
    return parts;
  for (Operation &set : patterns.getRegion().getOps())
    parts.emplace_back(set.getName().getStringRef(), set.getAttrDictionary());
  if (patterns.getApplyCse() && !parts.empty())
    parts.emplace_back(cse, plain);
  return parts;
}

Operation *FormChecker::findMakesRedundant(size_t index) const {
  const TracedStep &step = trace.steps[index];
  const Contract &contract = *step.contract;
  if (!(contract.isEnabler || isNormalization(step)) || !step.target() ||
      events.empty())
    return nullptr;
  Operation *cause = nullptr;
  auto isKnown = [&](const HandleContents *set, StringRef name) {
    const Form *form = registry.forms.find(name);
    if (!set || !form)
      return false;
    FormStatus status = query(*set, *form, index);
    cause = status.cause;
    return status.level == FormStatus::Known;
  };
  if (!contract.established.empty()) {
    bool allKnown = llvm::all_of(contract.established, [&](FormClause clause) {
      clause.handle *= !std::exchange(clause.onResult, false);
      return isKnown(subjectOf(step, clause), clause.form);
    });
    return allKnown ? cause : nullptr;
  }
  auto parts = cleanUpsOf(step.op);
  if (parts.empty())
    return nullptr;
  // `folded` leaves nothing for these two, though it does for the patterns.
  if (parts.size() == 1 && !parts[0].first.contains("apply_patterns") &&
      isKnown(step.target(), "folded"))
    return cause;
  const TracedStep &last = *events.back().step;
  auto done = cleanUpsOf(last.op);
  bool repeats =
      !events.back().inserted && index < last.sureUntil &&
      llvm::all_of(
          parts, [&](auto part) { return llvm::is_contained(done, part); }) &&
      holdsAll(*last.target(), *step.target());
  return repeats ? last.op : nullptr;
}

void checkForms(const std::deque<Trace> &traces, const Registry &registry,
                bool strict, std::vector<Finding> &findings, Repairs &repairs) {
  // A step in a sequence is redundant only if it is so wherever it is included.
  llvm::MapVector<Operation *, Operation *> redundantAfter;
  DenseSet<Operation *> enabled;
  for (const Trace &trace : traces) {
    FormChecker checker(trace, registry);
    for (auto [index, step] : llvm::enumerate(trace.steps)) {
      if (step.contract) {
        Operation *cause = checker.findMakesRedundant(index);
        if (auto [entry, isNew] = redundantAfter.try_emplace(step.op, cause);
            !isNew && !cause)
          entry->second = nullptr;
        std::vector<Enabler> enablers =
            checker.checkRequirements(index, strict, findings);
        if (!enablers.empty() && enabled.insert(step.op).second)
          llvm::append_range(repairs.insertions, enablers);
      }
      if (step.edits || (step.contract && !step.contract->established.empty()))
        checker.record(index);
    }
  }
  for (auto [op, cause] : redundantAfter) {
    if (!cause)
      continue;
    findings.push_back(
        findingAt(op, Severity::Warning, "redundant-enabler",
                  stepName(op) + " has nothing left to do")
            .addNote(cause->getLoc(), "this step did it already"));
    if (op->getNumResults() == 0 ||
        (op->getNumResults() == 1 &&
         op->getResult(0).getType() == op->getOperand(0).getType()))
      repairs.removals.push_back(op);
  }
}

} // namespace nform
