#include "schedule/contracts/Load.h"
#include "schedule/lint/Checks.h"
#include "support/InputError.h"

namespace nform {

static bool isMatch(const TracedStep &step) {
  return step.op->getName().getStringRef() == "transform.structured.match";
}

/// Whether `step` leaves no op called `name` in `scope`.
static bool clearsScope(const TracedStep &step, OperationName name,
                        const HandleContents &scope) {
  const HandleContents *target = step.target();
  if (!target)
    return false;
  if (holdsAll(*target, scope))
    return true;
  if (!target->matchedIn || !holdsAll(*target->matchedIn, scope))
    return false;
  if (target->isFunctions())
    return !target->filter && !name.hasInterface<SymbolOpInterface>();
  return target->epoch == step.epoch && takesEvery(*target, name);
}

/// The reason that there is no op called `name`, if it is a misspelling.
static std::optional<std::string> whyNoSuchOp(OperationName name) {
  MLIRContext *context = name.getContext();
  Dialect *dialect = context->getOrLoadDialect(name.getDialectNamespace());
  if (!dialect || dialect->allowsUnknownOperations() ||
      context->isOperationRegistered(name.getStringRef()))
    return std::nullopt;
  std::vector<std::string> names;
  for (RegisteredOperationName known : context->getRegisteredOperations())
    if (&known.getDialect() == dialect)
      names.push_back(known.getStringRef().str());
  return "there is no op called '" + name.getStringRef().str() + "'" +
         suggestName(name.getStringRef(), names);
}

namespace {
/// The steps that remove an op, since the last that may have made one.
struct Removals {
  size_t stepsSeen = 0;
  SmallVector<const TracedStep *> steps;

  void advance(ArrayRef<TracedStep> trace, StringRef name) {
    for (const TracedStep &step : trace.drop_front(stepsSeen)) {
      if (!step.edits)
        continue;
      if (!step.contract || mayNameOp(step.contract->introduced, name))
        steps.clear();
      else if (removesOp(*step.contract, name))
        steps.push_back(&step);
    }
    stepsSeen = trace.size();
  }
};
} // namespace

void checkMatches(const Trace &trace, std::vector<Finding> &findings) {
  DenseMap<OperationName, Removals> removals;
  for (auto [index, step] : llvm::enumerate(trace.steps)) {
    if (!isMatch(step))
      continue;
    const HandleContents &scope = *step.target(),
                         &found = *step.results.front();
    std::vector<Finding> reasons;
    for (OperationName name : found.names) {
      Removals &history = removals[name];
      history.advance(ArrayRef(trace.steps).take_front(index),
                      name.getStringRef());
      auto remover = llvm::find_if(llvm::reverse(history.steps),
                                   [&](const TracedStep *earlier) {
                                     return index < earlier->sureUntil &&
                                            clearsScope(*earlier, name, scope);
                                   });
      if (remover != history.steps.rend())
        reasons.push_back(Finding::note(
            (*remover)->op->getLoc(),
            stepName((*remover)->op) + " leaves no " + name.getStringRef()));
      else if (std::optional<std::string> why = whyNoSuchOp(name))
        reasons.push_back(Finding::note(step.op->getLoc(), *why));
      else if (found.isFunctions() && scope.isInsideFunction() &&
               !scope.names.empty())
        reasons.push_back(Finding::note(step.op->getOperand(0).getLoc(),
                                        "these ops are inside a function"));
    }
    if (reasons.empty() || reasons.size() < found.names.size())
      continue;
    findings.push_back(findingAt(step.op, Severity::Error, "impossible-match",
                                 "this match can never find an op"));
    findings.back().notes = std::move(reasons);
  }
}

bool isTranslatable(StringRef name) {
  return namesOp({"llvm.*", "nvvm.*", "rocdl.*", "omp.*", "acc.*", "amx.*",
                  "x86vector.*", "arm_neon.*", "arm_sve.*", "arm_sme.*",
                  "builtin.module", "gpu.module", "gpu.binary",
                  "gpu.launch_func"},
                 name);
}

/// Whether a step removes ops called `name`, at least as a rule.
static bool tendsToRemove(const Contract &contract, StringRef name) {
  return removesOp(contract, name) ||
         llvm::any_of(contract.kept, [&](const std::string &pattern) {
           return namesOp(pattern, name) &&
                  llvm::is_contained(contract.removed, pattern);
         });
}

std::string suggestLowering(StringRef op, const ContractTable &contracts,
                            ArrayRef<std::string> tried) {
  // The most specific pass is best, and then the one that leaves least to do.
  auto rank = [](const Contract *pass) {
    return std::tuple(pass->removed.size() > 3,
                      !mayNameOp(pass->introduced, "llvm.*"),
                      pass->name.size());
  };
  const Contract *best = nullptr;
  for (const Contract *pass : contracts.all())
    if (pass->kind == Contract::Kind::Pass && tendsToRemove(*pass, op) &&
        !llvm::is_contained(tried, pass->name) &&
        (!best || rank(pass) < rank(best)))
      best = pass;
  if (!best)
    return "; no other pass is known to lower it";
  return "; the pass " + best->name + " would lower it";
}

namespace {
/// The ops that may be in the payload, as the steps of a lowering go by.
class OpCensus {
public:
  struct Entry {
    bool isSure = false;
    /// The step that made it; null if the payload did.
    Operation *maker = nullptr;
  };

  OpCensus() {
    ops["func.func"] = {true};
    ops["arith.*"] = ops["math.*"] = {false};
  }
  void apply(const TracedStep &step);

  std::map<std::string, Entry> ops;

private:
  /// Whether the step meets one of `causes`: surely, maybe or not at all.
  std::optional<bool> meets(const TracedStep &step,
                            const std::vector<std::string> &causes) const;

  /// What has been removed, and so can no longer come from the payload.
  std::vector<std::string> lowered;
};
} // namespace

std::optional<bool>
OpCensus::meets(const TracedStep &step,
                const std::vector<std::string> &causes) const {
  // A step that a script aims at some ops, or runs first, has work to do.
  bool isItsJob = causes == step.contract->removed;
  if (causes.empty() ||
      (isItsJob && step.target() && step.target()->isInsideFunction()))
    return true;
  std::optional<bool> met;
  if (!llvm::all_of(causes, [&](StringRef op) { return namesOp(lowered, op); }))
    met = isItsJob;
  for (const auto &[name, entry] : ops)
    if (mayNameOp(causes, name))
      met = met.value_or(false) || entry.isSure;
  return met;
}

void OpCensus::apply(const TracedStep &step) {
  if (isMatch(step) && step.results.front()->names.size() == 1) {
    StringRef name = step.results.front()->names.front().getStringRef();
    if (!namesOp(lowered, name))
      ops.try_emplace(name.str(), Entry{step.sureUntil == SIZE_MAX});
  }
  if (!step.edits)
    return;
  if (!step.contract) {
    ops.clear();
    return;
  }
  SmallVector<std::pair<const Introduction *, bool>> made;
  for (const Introduction &introduction : step.contract->introductions)
    if (std::optional<bool> surely = meets(step, introduction.causes))
      made.emplace_back(&introduction, *surely && introduction.usual &&
                                           step.sureUntil == SIZE_MAX);
  std::erase_if(ops, [&](const auto &entry) {
    return tendsToRemove(*step.contract, entry.first);
  });
  for (const std::string &name : step.contract->removed)
    if (!llvm::is_contained(lowered, name))
      lowered.push_back(name);
  for (auto [introduction, isSure] : made)
    for (const std::string &name : introduction->ops)
      if (auto [entry, isNew] = ops.try_emplace(name); isNew || isSure)
        entry->second = {isSure, step.op};
}

/// The last edit of a script that ends in the LLVM dialect, or else null.
static Operation *findEndOfLowering(const Trace &trace) {
  Operation *last = nullptr;
  bool convertsFunctions = false, converts = false, reconciles = false,
       hasKernels = false;
  for (const TracedStep &step : trace.steps) {
    if (step.edits)
      last = step.op;
    if (!step.contract)
      continue;
    ArrayRef<std::string> made = step.contract->introduced;
    convertsFunctions |= llvm::is_contained(made, "llvm.func");
    converts |= llvm::is_contained(made, "llvm.*");
    hasKernels |= llvm::is_contained(made, "nvvm.*");
    reconciles |=
        namesOp(step.contract->removed, "builtin.unrealized_conversion_cast");
  }
  return convertsFunctions || (converts && reconciles && !hasKernels) ? last
                                                                      : nullptr;
}

void predictLeftovers(const Trace &trace, const ContractTable &contracts,
                      std::vector<Finding> &findings) {
  Operation *last = findEndOfLowering(trace);
  if (!trace.isWhole || !last)
    return;
  OpCensus census;
  for (const TracedStep &step : trace.steps)
    census.apply(step);

  // One finding for all that one pass would mend, the sure ones first.
  llvm::StringSet<> mended;
  for (bool isSure : {true, false})
    for (const auto &[name, entry] : census.ops) {
      // Whether a step makes these depends on the level that it meets.
      bool isGuess =
          entry.maker &&
          (StringRef(name).ends_with("*") ||
           namesOp({"tensor.*", "bufferization.*", "linalg.*", "gpu.*"}, name));
      if (entry.isSure != isSure || isTranslatable(name) ||
          (!isSure && isGuess))
        continue;
      std::string mend = suggestLowering(name, contracts, {});
      if (!mended.insert(mend).second)
        continue;
      Finding finding = findingAt(
          last, isSure ? Severity::Error : Severity::Warning, "leftover-ops",
          formatv("the lowering {0} {1} behind{2}{3}",
                  isSure ? "leaves" : "may leave", name,
                  isSure || entry.maker ? "" : ", if the payload has any",
                  mend));
      if (entry.maker)
        finding.addNote(entry.maker->getLoc(),
                        stepName(entry.maker) +
                            (isSure ? " makes it" : " may make it") +
                            ", and no later step lowers it");
      findings.push_back(std::move(finding));
    }
}

} // namespace nform
