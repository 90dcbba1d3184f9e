#include "verify/pipeline/ProofChain.h"

#include "support/Validity.h"
#include "verify/driver/Pairing.h"
#include "verify/local/OpKinds.h"
#include "verify/pipeline/FunctionCheck.h"
#include "verify/pipeline/Leftovers.h"
#include "verify/prove/Prove.h"

namespace nform {

/// The first note of a finding says more than its message.
static const std::string &reasonOf(const Finding &finding) {
  return finding.notes.empty() ? finding.message : finding.notes[0].message;
}
namespace json = llvm::json;

static std::optional<Finding> findInvalidOp(ModuleOp module) {
  std::optional<Finding> problem =
      errorOf(module.getContext(), [&] { return verifyMadeIr(module); });
  if (problem)
    problem->severity = Severity::Note;
  return problem;
}

static auto takeSnapshot(ModuleOp module) {
  return std::make_shared<OwningOpRef<ModuleOp>>(module.clone());
}

ProofChain::ProofChain(ModuleOp start, Options options, Checker checker)
    : options(std::move(options)),
      checker(checker ? std::move(checker) : verifyEach),
      latest(takeSnapshot(start)) {}

void ProofChain::ignoreLeftovers() {
  checker = ignoringLeftovers(std::move(checker), **latest);
}

bool ProofChain::step(const Twine &name, Position position, ModuleOp now,
                      Author author, StringRef pass) {
  if (fault)
    return false;
  Link next{name.str(), std::move(position), !isSameOp(**latest, now)};
  if (!links.empty())
    next.progress = links.back().progress;
  Link &link = links.emplace_back(std::move(next));
  link.author = author;
  link.pass = pass;
  link.input = latest;
  if (link.changed)
    link.invalid = findInvalidOp(now);
  if (link.invalid) {
    fault = {links.size() - 1, **latest};
    return false;
  }
  link.output = latest = link.changed ? takeSnapshot(now) : latest;
  if (!link.progress.advance(**link.input, **latest, options.proveUntil))
    link.role = Role::PastEnd;
  else if (author == Author::LastStage ||
           (author == Author::Lowering && link.changed &&
            link.progress.hasLeftLoops))
    link.role = Role::ToTry;
  link.usesAlgebra = std::exchange(nextUsesAlgebra, true) &&
                     options.usesReals() && author < Author::Lowering;
  // Each step that waits holds a copy of the module.
  constexpr size_t batchSize = 100;
  if (links.size() - settled >= batchSize)
    settle(0.5);
  return !fault;
}

void ProofChain::generateCode(Position position) {
  if (!fault && (links.empty() || links.back().role != Role::PastEnd))
    links.push_back(
        {"code generation", std::move(position), true, Role::Trusted});
}

void ProofChain::settle(double share) {
  Options limits = options;
  limits.budget = options.budget.share(share);
  size_t first = settled;
  while (settled < links.size()) {
    Role role = links[settled].role;
    bool usesAlgebra = links[settled].usesAlgebra;
    if (options.usesReals())
      limits.floats = usesAlgebra ? FloatMode::Reals : FloatMode::Reassociate;
    MutableArrayRef<Link> batch =
        MutableArrayRef(links).drop_front(settled).take_while(
            [&](const Link &link) {
              return link.role == role && link.usesAlgebra == usesAlgebra &&
                     !link.invalid;
            });
    size_t count = std::max<size_t>(batch.size(), 1);
    if (!batch.empty() && role == Role::ToTry)
      tryEach(batch, limits);
    else if (!batch.empty() && role == Role::ToProve &&
             (!triesWhole || !proveAtOnce(batch, limits)))
      proveOneByOne(batch, limits);
    settled = std::min(settled + count, links.size());
  }
  // The input of a wrong step stays, for `firstFault`.
  for (size_t i = first; i < (fault ? fault->index : links.size()); ++i)
    links[i].input = links[i].output = nullptr;
}

bool ProofChain::proveAtOnce(MutableArrayRef<Link> batch,
                             const Options &limits) {
  if (llvm::count_if(batch, std::mem_fn(&Link::changed)) < 2)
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
    link.verdict =
        allowingApproximation(std::move(verdict), link.pass, options);

  batch = batch.take_until(
      [](const Link &link) { return link.verdict->isRefuted(); });
  if (batch.size() == pairs.size())
    return bridgeGaps(batch, limits);
  size_t index = settled + batch.size();
  fault = {index, **links[index].input, links[index].verdict->witness().str()};
  links.resize(index + 1);
}

void ProofChain::tryEach(MutableArrayRef<Link> batch, const Options &limits) {
  constexpr std::chrono::microseconds forEachOp(150);
  std::chrono::microseconds longest = std::chrono::seconds(2);
  for (const Link &link : batch)
    longest += local::countOps(**link.input) * forEachOp;
  Options attempt = limits;
  attempt.budget = limits.budget.share(0.8);
  if (!attempt.budget.steps)
    attempt.budget.deadline =
        Budget::Clock::now() +
        attempt.budget.timeLeft(
            std::chrono::ceil<std::chrono::milliseconds>(longest));
  std::vector<ModulePair> pairs;
  for (const Link &link : batch)
    pairs.push_back({**link.input, **link.output});
  for (auto [i, link, verdict] :
       llvm::enumerate(batch, checker(pairs, attempt, Goal::DecideQuickly))) {
    link.role =
        verdict.outcome() == Outcome::Unknown ? Role::Trusted : Role::ToProve;
    if (link.role == Role::Trusted)
      link.obstacles = verdict.findings();
    else
      link.verdict = verdict;
    if (verdict.isRefuted()) {
      fault = {settled + i, **link.input, verdict.witness().str()};
      return links.resize(settled + i + 1);
    }
  }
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
      if (batch[i].changed) {
        ends.push_back(i);
        spans.push_back({**batch[0].input, **batch[i].output});
      }
    std::vector<Verdict> verdicts = checker(spans, limits, Goal::Prove);
    auto bridge = llvm::find_if(verdicts, std::mem_fn(&Verdict::isProved));
    if (bridge == verdicts.end())
      return;
    size_t end = ends[bridge - verdicts.begin()];
    for (Link &link : batch.take_front(end))
      link.bridged = link.isGap = !isProved(link);
    batch[end].verdict = std::move(*bridge);
    batch = batch.drop_front(end);
  }
}

void ProofChain::mark() { marks.emplace_back(links.size(), latest); }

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
  return true;
}

void ProofChain::reportFailure(const Link &link, Report &report) {
  const Verdict &verdict = *link.verdict;
  if (!link.position.file.empty() || verdict.functions().empty())
    return report.add(describeFailure(link.name, link.position,
                                      verdict.isRefuted(), verdict.findings()));
  for (const FunctionVerdict &function : verdict.functions())
    if (function.outcome != Outcome::Proved)
      report.add(describeFailure({link.name}, function));
}

Outcome ProofChain::decide() {
  settle(1);
  if (fault)
    return Outcome::Refuted;
  bool isOpen = llvm::any_of(links, [](const Link &link) {
    return link.verdict && !link.verdict->isProved() && !link.bridged;
  });
  return isOpen || (!links.empty() && links.front().role != Role::ToProve)
             ? Outcome::Unknown
             : Outcome::Proved;
}

void ProofChain::reportLink(size_t index, Report &report) {
  const Link &link = links[index];
  const Link *last = index ? &links[index - 1] : nullptr;
  if (link.invalid) {
    report.add({Severity::Error,
                link.position,
                link.name + " makes invalid IR",
                {*link.invalid},
                "invalid-ir"});
  } else if (link.role != Role::ToProve) {
    if (last && last->role == Role::PastEnd)
      return;
    Finding end = Finding::note(
        link.position,
        link.role == Role::PastEnd
            ? "proof ends at " + link.name + ", as --prove-until asks"
        : link.obstacles.empty()
            ? "proof ends at " + link.name +
                  ": what makes code of the last IR is trusted, "
                  "with OpenMP's outlining and LLVM or your compiler"
            : link.name + " is nform's own, and is trusted: " +
                  reasonOf(link.obstacles.front()));
    if (!last) {
      end.severity = Severity::Warning;
      end.message += ", and no step was proved";
      end.code = "unknown";
    }
    report.add(std::move(end));
  } else if (link.isGap) {
    report.add(Finding::note(link.position,
                             link.name + " is not proved alone, but is "
                                         "together with the steps after it"));
  } else if (!link.bridged) {
    for (const std::string &assumption : link.verdict->assumptions()) {
      // A step's result is defined wherever its input is, so the limits of a
      // function's first step are all that the user needs.
      auto [function, limit] = StringRef(assumption).split(definedOnlyWhere);
      if (limit.empty() ||
          firstLimited.try_emplace(function, index).first->second == index)
        report.assume(assumption);
    }
    if (link.verdict->isProved()) {
      for (const Finding &warning : link.verdict->findings())
        if (warned.insert(warning.message).second)
          report.add(warning);
      return;
    }
    reportFailure(link, report);
    bool isFirstGap = !last || !last->progress.hasLeftLoops || !last->isGap;
    if (!link.verdict->isRefuted() && link.progress.hasLeftLoops && isFirstGap)
      report.findings.back().addNote(
          link.position, "it leaves branches, or the LLVM or NVVM dialect; "
                         "--prove-until loops ends the proof before it");
  }
}

Outcome ProofChain::finish(Report &report) {
  Outcome outcome = decide();
  for (; reported < links.size(); ++reported)
    reportLink(reported, report);
  reportSteps(steps(), report);
  return outcome;
}

std::vector<ProofStep> ProofChain::steps() const {
  std::vector<ProofStep> steps;
  for (const Link &link : links) {
    ProofStep::Status status = link.invalid               ? ProofStep::Refuted
                               : link.bridged             ? ProofStep::Bridged
                               : !link.verdict            ? ProofStep::Unchecked
                               : link.verdict->isProved() ? ProofStep::Proved
                               : link.verdict->isRefuted() ? ProofStep::Refuted
                                                           : ProofStep::Unknown;
    steps.push_back({link.name, link.position, status, link.changed,
                     link.role != Role::ToProve,
                     link.verdict ? link.verdict->functions().vec()
                                  : std::vector<FunctionVerdict>()});
  }
  return steps;
}

void reportSteps(ArrayRef<ProofStep> steps, Report &report) {

  json::Array entries;
  json::Value provedThrough = nullptr;
  bool isUnbroken = true;
  for (const ProofStep &step : steps) {
    json::Object entry{{"step", entries.size() + 1},
                       {"name", jsonText(step.name)},
                       {"verdict", statusName(step.status)}};
    if (step.position.line) {
      entry["file"] = jsonText(step.position.file);
      entry["line"] = step.position.line;
    }
    isUnbroken &= step.status <= ProofStep::Bridged;
    if (isUnbroken && step.status == ProofStep::Proved)
      provedThrough = json::Object(entry);
    if (step.isPastEnd)
      report.fields.try_emplace("proof_ends_at", json::Object(entry));
    entry["changed"] = step.changed;
    entries.push_back(std::move(entry));
  }
  report.fields["proved_through"] = std::move(provedThrough);
  report.fields["steps"] = std::move(entries);
}

void ProofChain::reportIdleSteps(Report &report) const {
  auto keyOf = [](const Link &link) {
    const Position &at = link.position;
    return std::tuple(link.name, at.file, at.line, at.column);
  };
  std::set<std::invoke_result_t<decltype(keyOf), Link>> known;
  for (const Link &link : links)
    if (link.changed)
      known.insert(keyOf(link));
  for (const Link &link : links)
    if (link.author != Author::Enabler && known.insert(keyOf(link)).second)
      report.add({Severity::Note,
                  link.position,
                  link.name + " changed nothing",
                  {},
                  "no-effect"});
}

} // namespace nform
