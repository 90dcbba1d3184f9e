#include "fuzz/Campaign.h"
#include "support/InputError.h"
#include "tools/nform/Load.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <dlfcn.h>

namespace nform::cli {
using fuzz::SubjectName;

static void readShard(StringRef text, fuzz::Campaign &campaign) {
  auto [shard, shards] = text.split('/');
  if (shard.getAsInteger(10, campaign.shard) ||
      shards.getAsInteger(10, campaign.shards) || campaign.shards == 0 ||
      campaign.shard > campaign.shards)
    throw InputError({}, "--shard takes I/N with I from 1 to N, not '" + text +
                             "'");
  campaign.shard %= campaign.shards;
}

static fuzz::Campaign readCampaign(const Invocation &invocation) {
  fuzz::Campaign campaign{.tool = invocation.sole("--tool"),
                          .opt = invocation.has("--opt") ? invocation.optTool()
                                                         : "",
                          .corpus = invocation.operands,
                          .loaded = invocation.values("--load"),
                          .parameters = invocation.values("--param"),
                          .options = invocation.options,
                          .seed = invocation.number("--seed", 1),
                          .folder = invocation.value("-o"),
                          .baseline = invocation.value("--baseline")};
  for (auto [flag, kind] : {std::pair("--form", SubjectName::Form),
                            {"--contract", SubjectName::Contract},
                            {"--pipeline", SubjectName::Pipeline},
                            {"--schedule", SubjectName::Schedule},
                            {"--target", SubjectName::Target},
                            {"--self", SubjectName::Self}})
    for (const std::string &name : invocation.values(flag))
      campaign.subjects.push_back({kind, name});
  if (invocation.has("--oracle"))
    campaign.oracle = static_cast<fuzz::Oracle>(
        llvm::find(fuzz::oracleNames(),
                   invocation.choice("--oracle", fuzz::oracleNames())) -
        fuzz::oracleNames().begin());
  if (invocation.has("--timeout"))
    campaign.timeout = invocation.seconds("--timeout");
  if (invocation.has("--time"))
    campaign.seconds = invocation.seconds("--time");
  for (auto [flag, limit] : {std::pair("--runs", &campaign.runs),
                             {"--findings", &campaign.findings}})
    if (invocation.has(flag)) {
      *limit = invocation.number(flag, 0);
      if (*limit == 0)
        throw InputError({}, Twine(flag) + " takes a number above 0");
    }
  if (invocation.has("--shard"))
    readShard(invocation.value("--shard"), campaign);
  for (StringRef flag : {"--tool", "-o", "--baseline", "--write-baseline"})
    if (invocation.has(flag) &&
        StringRef(invocation.value(flag)).trim().empty())
      throw InputError({}, flag + " needs a value");
  return campaign;
}

static std::string summaryOf(const fuzz::Results &results) {
  fuzz::Tally sum = results.total();
  auto counts = llvm::make_second_range(sum.fired);
  size_t silent = llvm::count(counts, 0);
  std::string line = formatv(
      "{0} programs in {1:F0} s: {2} changed, {3} proved, {4} failed",
      sum.programs, results.seconds, sum.changed, sum.proved, sum.failed);
  size_t rules = llvm::count_if(sum.fired, [](const auto &entry) {
    return !StringRef(entry.first).contains(' ');
  });
  if (rules)
    line += formatv("; {0} of {1} rules fired", rules - silent, rules);
  line += formatv("; {0} finding{1}", results.fresh(),
                  results.fresh() == 1 ? "" : "s");
  if (size_t known = results.discoveries.size() - results.fresh())
    line += formatv(" and {0} known", known);
  return line;
}

static volatile std::sig_atomic_t isInterrupted = 0;

/// Main.cpp tells jemalloc to keep what is freed, which in a long campaign adds
/// up. 4096 stands for all arenas.
static void releaseFreedMemory() {
  using Control = int(const char *, void *, size_t *, void *, size_t);
  static auto *control =
      reinterpret_cast<Control *>(dlsym(RTLD_DEFAULT, "mallctl"));
  if (control)
    control("arena.4096.purge", nullptr, nullptr, nullptr, 0);
}

/// Runs it with a progress line, until it ends or the user ends it.
static fuzz::Results runWatched(fuzz::Campaign campaign,
                                const Registry &registry,
                                MLIRContext &context) {
  bool isTerminal = llvm::errs().is_displayed();
  auto nextLine = Budget::Clock::now() + std::chrono::seconds(1);
  campaign.progress = [&](const fuzz::Results &results) {
    releaseFreedMemory();
    if (isTerminal) {
      // A line that wraps cannot be written over.
      llvm::errs() << "\r\x1b[K\x1b[?7l" << summaryOf(results) << "\x1b[?7h";
    } else if (Budget::Clock::now() >= nextLine) {
      nextLine = Budget::Clock::now() + std::chrono::seconds(10);
      llvm::errs() << summaryOf(results) << '\n';
    }
    return !isInterrupted;
  };
  for (int number : {SIGINT, SIGTERM})
    std::signal(number, [](int) { isInterrupted = 1; });
  fuzz::Results results = fuzz::runCampaign(campaign, registry, context);
  if (isTerminal)
    llvm::errs() << "\r\x1b[K";
  return results;
}

static Outcome runFuzz(Invocation &invocation) {
  fuzz::Campaign campaign = readCampaign(invocation);
  bool merges = invocation.has("--merge"), replays = invocation.has("--replay");
  fuzz::Results results;
  if (merges) {
    if (!campaign.subjects.empty() || replays || invocation.operands.empty())
      throw InputError({}, "usage: nform fuzz --merge FOLDER... [-o FOLDER]");
    results = fuzz::mergeCampaigns(invocation.operands, campaign.baseline);
  } else if (replays) {
    if (!invocation.operands.empty() || !campaign.folder.empty())
      throw InputError({}, "usage: nform fuzz [SUBJECT] --replay FILE");
    results =
        fuzz::replayProgram(invocation.sole("--replay"), campaign,
                            loadRegistry(invocation), invocation.context());
  } else {
    if (campaign.subjects.empty() && campaign.tool.empty())
      throw InputError({}, "give one of --form, --contract, --pipeline, "
                           "--schedule, --target, --tool and --self");
    if (campaign.subjects.empty())
      campaign.subjects.push_back({SubjectName::Pipeline, ""});
    results =
        runWatched(campaign, loadRegistry(invocation), invocation.context());
  }

  // Findings are always saved: without -o, to a folder that is not there yet.
  std::string folder = campaign.folder;
  if (folder.empty() && results.fresh() && !replays) {
    folder = "nform-fuzz";
    for (int n = 2; llvm::sys::fs::exists(folder); ++n)
      folder = formatv("nform-fuzz-{0}", n);
  }
  try {
    if (results.folder != folder)
      fuzz::saveResults(results, folder);
  } catch (const InputError &error) {
    if (merges)
      throw;
    invocation.report.add(error.finding);
  }
  results.addTo(invocation.report);
  if (invocation.has("--write-baseline"))
    fuzz::writeBaseline(results, invocation.value("--write-baseline"));
  invocation.say(summaryOf(results));
  if (!results.folder.empty())
    invocation.say("report: " + results.folder + "/report.html");
  Outcome outcome = results.outcome();
  if (isInterrupted) {
    invocation.report.add(Finding::warning({}, "the campaign was interrupted"));
    outcome = combine(outcome, Outcome::Unknown);
  }
  invocation.say(verdictName(outcome));
  return outcome;
}

static const CommandRegistration fuzzCommand({
    "fuzz",
    "(--form F | --contract NAME | --pipeline P | --schedule S) [FILE...]",
    "Test on generated programs, or on mutations of the files",
    0,
    UINT_MAX,
    {{"--form", "F|all", "Test a form"},
     {"--contract", "NAME|all", "Test a transform against its contract"},
     {"--pipeline", "P", "Test a pass pipeline"},
     {"--schedule", "S|random", "Test a schedule"},
     {"--self", "", "Test the prover, the interpreter and compiled code"},
     {"--target", "c|llvm|opencl", "Test emitted code against the interpreter"},
     {"--tool", "CMD",
      "The opt program to run the steps, or a target's compiler"},
     {"--opt", "PROGRAM",
      "Run each pass in this program, of any version of MLIR"},
     {"--param", "K=V", "Set a parameter of the schedule"},
     {"--oracle", "interpreter|prover|compiled", "How far to check (prover)"},
     {"--seed", "N", "Picks the programs (default 1)"},
     {"--runs", "N", "End after this many programs (default 1000)"},
     {"--time", "SECONDS", "End after this time; --timeout is for one step"},
     {"--findings", "N", "End after this many new findings"},
     {"--shard", "I/N", "Run one of N parts of the campaign"},
     {"-o", "FOLDER", "Keep the campaign here, and resume it from here"},
     {"--baseline", "FILE", "Leave out the findings that this file lists"},
     {"--write-baseline", "FILE", "Add the findings to this file as known"},
     {"--merge", "", "Merge the campaigns in the folders that are given"},
     {"--replay", "FILE", "Test just this program"}},
    runFuzz,
    /*takesParts=*/false,
    /*limitsAreForSteps=*/true,
});

} // namespace nform::cli
