#include "verify/pipeline/ProofChain.h"

#include "support/Validity.h"
#include "verify/driver/Pairing.h"

namespace nform {
namespace json = llvm::json;

bool isMachineOp(Operation *op) {
  StringRef dialect = op->getName().getDialectNamespace();
  return dialect == "llvm" || dialect == "nvvm" || isa<gpu::BinaryOp>(op);
}

namespace {
/// How far some IR has been lowered.
struct LoweringLevel {
  explicit LoweringLevel(ModuleOp module) {
    module.walk([&](Operation *op) {
      if (isMachineOp(op))
        machineOps.insert(op->getName());
      branches += op->getNumSuccessors() > 0;
      structuredOps += isa<LoopLikeOpInterface, RegionBranchOpInterface>(op);
    });
  }

  /// Copying what was there, as inlining does, lowers nothing.
  bool isBelow(const LoweringLevel &before) const {
    return llvm::any_of(machineOps,
                        [&](OperationName name) {
                          return !before.machineOps.contains(name);
                        }) ||
           (branches > before.branches && structuredOps < before.structuredOps);
  }

  DenseSet<OperationName> machineOps;
  size_t branches = 0, structuredOps = 0;
};
} // namespace

static std::optional<Finding> findInvalidOp(ModuleOp module) {
  std::optional<Finding> problem;
  ScopedDiagnosticHandler handler(module.getContext(), [&](Diagnostic &found) {
    if (!problem)
      problem = Finding::note(found.getLocation(), found.str());
  });
  if (succeeded(verifyMadeIr(module)))
    return std::nullopt;
  return problem.value_or(Finding::note({}, "MLIR's verifier fails"));
}

static auto takeSnapshot(ModuleOp module) {
  return std::make_shared<OwningOpRef<ModuleOp>>(module.clone());
}

ProofChain::ProofChain(ModuleOp start, Options options, Checker checker)
    : options(std::move(options)),
      checker(checker ? std::move(checker) : verifyEach),
      latest(takeSnapshot(start)) {}

bool ProofChain::step(const Twine &name, Position position, ModuleOp now) {
  if (fault)
    return false;
  Link &link =
      links.emplace_back(Link{name.str(), std::move(position), latest});
  bool changed = !isSameOp(**latest, now);
  if (changed)
    link.invalid = findInvalidOp(now);
  if (link.invalid) {
    fault = {links.size() - 1, **latest};
    return false;
  }
  if (!loweredBy && changed &&
      LoweringLevel(now).isBelow(LoweringLevel(**latest)))
    loweredBy = links.size() - 1;
  if (loweredBy)
    return true;
  link.output = latest = changed ? takeSnapshot(now) : latest;
  // Each step that waits holds a copy of the module.
  constexpr size_t batchSize = 100;
  if (links.size() - settled >= batchSize)
    settle(0.5);
  return !fault;
}

void ProofChain::settle(double share) {
  MutableArrayRef<Link> batch =
      MutableArrayRef(links).drop_front(settled).take_while(
          [](const Link &link) { return link.output != nullptr; });
  Options limits = options;
  limits.budget = options.budget.share(share);
  if (!triesWhole || !proveAtOnce(batch, limits))
    proveOneByOne(batch, limits);
  // The input of a wrong step stays, for `firstFault`.
  for (size_t i = settled; i < (fault ? fault->index : links.size()); ++i)
    links[i].input = links[i].output = nullptr;
  settled = links.size();
}

bool ProofChain::proveAtOnce(MutableArrayRef<Link> batch,
                             const Options &limits) {
  auto changes = [](const Link &link) { return link.input != link.output; };
  if (llvm::count_if(batch, changes) < 2)
    return false;
  // It is only a short cut, so it may not run on for long.
  constexpr std::chrono::seconds longest(15);
  Options attempt = limits;
  attempt.budget = limits.budget.share(0.4);
  if (!attempt.budget.steps)
    attempt.budget.deadline =
        Budget::Clock::now() + attempt.budget.timeLeft(longest);
  Verdict whole = checker({{**batch.front().input, **batch.back().output}},
                          attempt, Goal::Prove)
                      .front();
  if (!whole.isProved())
    return false;
  for (Link &link : batch.drop_back())
    link.bridged = true;
  batch.back().verdict = std::move(whole);
  return true;
}

void ProofChain::proveOneByOne(MutableArrayRef<Link> batch,
                               const Options &limits) {
  std::vector<ModulePair> pairs;
  for (const Link &link : batch)
    pairs.push_back({**link.input, **link.output});
  Options stepLimits = limits;
  // The rest is for bridges.
  stepLimits.budget = limits.budget.share(pairs.size() > 1 ? 0.95 : 1);
  for (auto [link, verdict] :
       llvm::zip_equal(batch, checker(pairs, stepLimits, Goal::Decide)))
    link.verdict = std::move(verdict);

  batch = batch.take_until(
      [](const Link &link) { return link.verdict->isRefuted(); });
  if (batch.size() == pairs.size())
    return bridgeGaps(batch, limits);
  size_t index = settled + batch.size();
  fault = {index, **links[index].input, links[index].verdict->witness().str()};
  links.resize(index + 1);
  loweredBy.reset();
}

/// A later step often cleans up what made an earlier one hard to prove.
void ProofChain::bridgeGaps(MutableArrayRef<Link> batch,
                            const Options &limits) {
  constexpr size_t spansTried = 3;
  auto isProved = [](const Link &link) { return link.verdict->isProved(); };
  while (!(batch = batch.drop_while(isProved)).empty()) {
    SmallVector<size_t> ends;
    std::vector<ModulePair> spans;
    for (size_t i = 1; i < batch.size() && ends.size() < spansTried; ++i)
      if (batch[i].input != batch[i].output) {
        ends.push_back(i);
        spans.push_back({**batch[0].input, **batch[i].output});
      }
    std::vector<Verdict> verdicts = checker(spans, limits, Goal::Prove);
    auto bridge = llvm::find_if(verdicts, std::mem_fn(&Verdict::isProved));
    if (bridge == verdicts.end())
      return;
    size_t end = ends[bridge - verdicts.begin()];
    for (Link &link : batch.take_front(end))
      link.bridged = !isProved(link);
    batch[end].verdict = std::move(*bridge);
    batch = batch.drop_front(end);
  }
}

void ProofChain::mark() {
  if (!hasEnded())
    marks.emplace_back(links.size(), latest);
}

bool ProofChain::rewindTo(ModuleOp now) {
  // A step that is settled may be a bridge for one before the mark.
  auto found = llvm::find_if(llvm::reverse(marks), [&](auto &entry) {
    return entry.first >= settled && isSameOp(**entry.second, now);
  });
  if (fault || found == marks.rend())
    return false;
  links.resize(found->first);
  latest = found->second;
  marks.erase(found.base(), marks.end());
  loweredBy.reset();
  return true;
}

Finding ProofChain::describe(const Link &link) {
  bool wrong = link.verdict->isRefuted();
  Finding finding =
      wrong ? Finding::error(link.position,
                             link.name + " changes what the program computes")
            : Finding::warning(link.position, link.name + " is not proved");
  finding.code = wrong ? "miscompile" : "unknown";
  for (Finding detail : link.verdict->findings()) {
    if (wrong && detail.severity != Severity::Error)
      continue;
    detail.severity = Severity::Note;
    detail.code.clear();
    finding.notes.push_back(std::move(detail));
  }
  return finding;
}

Outcome ProofChain::finish(Report &report) {
  settle(1);
  Outcome outcome = Outcome::Proved;
  json::Array steps;
  json::Value provedThrough = nullptr;
  llvm::StringSet<> warned;
  for (const Link &link : links) {
    json::Object entry{{"step", steps.size() + 1},
                       {"name", jsonText(link.name)},
                       {"verdict", "unchecked"}};
    if (link.position.line) {
      entry["file"] = jsonText(link.position.file);
      entry["line"] = link.position.line;
    }
    if (link.invalid) {
      entry["verdict"] = "refuted";
      outcome = Outcome::Refuted;
      report.add({Severity::Error,
                  link.position,
                  link.name + " makes invalid IR",
                  {*link.invalid},
                  "invalid-ir"});
    } else if (link.bridged) {
      entry["verdict"] = "bridged";
    } else if (link.verdict) {
      entry["verdict"] = verdictName(link.verdict->outcome());
      outcome = combine(outcome, link.verdict->outcome());
      if (outcome == Outcome::Proved)
        provedThrough = json::Object(entry);
      for (const std::string &assumption : link.verdict->assumptions())
        report.assume(assumption);
      if (!link.verdict->isProved())
        report.add(describe(link));
      else
        for (const Finding &warning : link.verdict->findings())
          if (warned.insert(warning.message).second)
            report.add(warning);
    }
    steps.push_back(std::move(entry));
  }
  if (loweredBy) {
    const Link &link = links[*loweredBy];
    Finding end = Finding::note(
        link.position,
        "proof ends at " + link.name +
            ", which lowers to branches or to the LLVM or NVVM dialect");
    if (*loweredBy == 0) {
      end.severity = Severity::Warning;
      end.message += ", and no step was proved";
      end.code = "unknown";
      outcome = combine(outcome, Outcome::Unknown);
    }
    report.add(std::move(end));
    report.fields["proof_ends_at"] = steps[*loweredBy];
  }
  report.fields["proved_through"] = std::move(provedThrough);
  report.fields["steps"] = std::move(steps);
  return outcome;
}

} // namespace nform
