#include "verify/pipeline/ProofChain.h"

#include "verify/Verify.h"
#include "verify/driver/Pairing.h"

namespace nform {
namespace json = llvm::json;

namespace {
/// How far some IR has been lowered.
struct LoweringLevel {
  explicit LoweringLevel(ModuleOp module) {
    module.walk([&](Operation *op) {
      if (llvm::is_contained({"llvm", "nvvm"},
                             op->getName().getDialectNamespace()) ||
          isa<gpu::BinaryOp>(op))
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
  if (succeeded(mlir::verify(module)))
    return std::nullopt;
  return problem.value_or(Finding::note({}, "MLIR's verifier fails"));
}

ProofChain::ProofChain(ModuleOp start, Options options, Checker checker)
    : options(std::move(options)),
      checker(checker ? std::move(checker) : verifyModules),
      latest(start.clone()) {}

Verdict ProofChain::check(ModuleOp before, ModuleOp after, double share) const {
  Options part = options;
  part.budget = options.budget.share(share);
  return checker(before, after, part);
}

bool ProofChain::step(const Twine &name, Position position, ModuleOp now) {
  if (refuted)
    return false;
  Link &link = links.emplace_back(Link{name.str(), std::move(position)});
  if (!isSameOp(*latest, now))
    link.invalid = findInvalidOp(now);
  refuted = link.invalid.has_value();
  if (refuted || loweredBy)
    return !refuted;
  if (LoweringLevel(now).isBelow(LoweringLevel(*latest))) {
    loweredBy = links.size() - 1;
    return true;
  }
  // The steps to come are not known, and each needs some of the time.
  constexpr double stepShare = 0.6, bridgeShare = 0.2;
  link.verdict = check(*latest, now, stepShare);
  if (link.verdict->isRefuted()) {
    refuted = true;
    witnessFile = link.verdict->witness();
    return false;
  }
  if (isSameOp(*latest, now))
    return true;
  // A later step often cleans up what made an earlier one hard to prove.
  bool proved = link.verdict->isProved();
  if (beforeGap && bridgesLeft-- > 0) {
    if (Verdict bridge = check(*beforeGap, now, bridgeShare);
        bridge.isProved()) {
      link.verdict = std::move(bridge);
      for (Link &earlier : links)
        earlier.bridged |= !earlier.verdict->isProved();
      beforeGap = nullptr;
    }
  } else if (!beforeGap && !proved) {
    beforeGap = std::move(latest);
    bridgesLeft = 3;
  }
  latest = now.clone();
  return true;
}

void ProofChain::mark() {
  if (!hasEnded())
    marks.emplace_back(links.size(), latest->clone());
}

bool ProofChain::rewindTo(ModuleOp now) {
  // A bridge may have made up for a step that comes before the mark.
  if (refuted || llvm::any_of(links, [](Link &link) { return link.bridged; }))
    return false;
  auto found = llvm::find_if(llvm::reverse(marks), [&](auto &entry) {
    return isSameOp(*entry.second, now);
  });
  if (found == marks.rend())
    return false;
  links.resize(found->first);
  marks.erase(found.base(), marks.end());
  latest = now.clone();
  loweredBy.reset();
  if (llvm::all_of(links, [](Link &link) { return link.verdict->isProved(); }))
    beforeGap = nullptr;
  return true;
}

Finding ProofChain::describe(const Link &link) const {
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

Outcome ProofChain::finish(Report &report) const {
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
