#include "tools/nform/verify/Suite.h"

#include "support/Files.h"
#include "support/Isolate.h"
#include "tools/nform/verify/FileVerifier.h"

#include <filesystem>
#include <numeric>

namespace nform::cli {
namespace fs = std::filesystem;

static constexpr double defaultFileSeconds = 60;

/// As in lit, the folders `Inputs` and `Output` hold no tests.
static void findTests(const fs::path &folder, const fs::path &reproducers,
                      std::set<std::string> &found) {
  std::error_code error, ignored;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const fs::path &path = entry->path();
    std::string name = path.filename();
    if (name.starts_with("."))
      continue;
    if (!entry->is_directory(ignored)) {
      if (path.extension() == ".mlir" && !entry->is_other(ignored))
        found.insert(path);
    } else if (name != "Inputs" && name != "Output" &&
               !entry->is_symlink(ignored) &&
               !fs::equivalent(path, reproducers, ignored)) {
      findTests(path, reproducers, found);
    }
  }
  if (error)
    throw InputError(folder.string(), "cannot read: " + error.message());
}

namespace {
/// A line on standard error: on a terminal it is rewritten, and elsewhere
/// repeated now and then.
class ProgressLine {
public:
  explicit ProgressLine(size_t total) : total(total) {}
  ProgressLine(const ProgressLine &) = delete;
  ~ProgressLine() {
    if (isLive)
      llvm::errs() << "\r\x1b[K";
  }

  void add(const FileResult &file) {
    ++done;
    refuted += file.outcome == Outcome::Refuted;
    open +=
        file.outcome == Outcome::Unknown || file.outcome == Outcome::BadInput;
    if (Budget::Clock::now() < next && done < total)
      return;
    next = Budget::after(isLive ? 0.1 : 10);
    llvm::errs() << formatv("{0}[{1}/{2}] files: {3} refuted, {4} unknown{5}",
                            isLive ? "\r" : "", done, total, refuted, open,
                            isLive ? "\x1b[K" : "\n");
  }

private:
  size_t total, done = 0, refuted = 0, open = 0;
  bool isLive = llvm::errs().is_displayed();
  Budget::Clock::time_point next = Budget::after(isLive ? 0 : 10);
};
} // namespace

/// A name in one folder for each file of a tree.
static std::string flatName(StringRef path, size_t index) {
  constexpr size_t longest = 150;
  std::string name = path.ltrim("./").take_back(longest).str();
  llvm::replace(name, '/', '-');
  return formatv("{0}.{1}", fs::path(name).stem().string(), index + 1);
}

/// A child's work.
static FileResult verifyTest(Invocation &invocation, const std::string &path,
                             const std::string &stem, ProofCache *cache) {
  try {
    if (!invocation.has("--pipeline") &&
        invocation.runLinesOf(readFile(path)->getBuffer(), path).runs.empty())
      return {path};
  } catch (const InputError &error) {
    FileResult result{path, Outcome::BadInput, {{error.finding}}};
    result.addOtherChecks();
    return result;
  }
  invocation.operands = {path};
  FileVerifier verifier(invocation, cache ? cache->checker()
                                          : ProofChain::Checker(verifyEach));
  verifier.evidenceStem = stem;
  FileResult result = verifier.run();
  // The parent keeps the results of all files, so they must be small.
  result.report.fields.clear();
  llvm::erase_if(result.report.findings, [](const Finding &finding) {
    return finding.code == "no-effect";
  });
  for (Finding &finding : result.report.findings)
    if (finding.position.file.empty())
      finding.position = path;
  return result;
}

std::vector<FileResult> verifySuite(Invocation &invocation, ProofCache *cache) {
  std::string folder = invocation.value("--reproducers", "nform-reproducers");
  std::set<std::string> found;
  for (const std::string &operand : invocation.operands)
    if (fs::is_directory(operand))
      findTests(operand, folder, found);
    else
      found.insert(operand);
  std::vector<FileResult> files;
  std::vector<std::pair<uintmax_t, size_t>> order;
  for (const std::string &path : found) {
    std::error_code ignored;
    order.emplace_back(fs::file_size(path, ignored), files.size());
    files.push_back({path});
  }
  // A large file that began last would leave the other cores idle.
  llvm::sort(order, std::greater());

  double seconds = invocation.has("--file-timeout")
                       ? invocation.seconds("--file-timeout")
                       : defaultFileSeconds;
  if (cache)
    *cache->limits += formatv(" file {0}", seconds);
  const Options all = invocation.options;
  auto work = [&](size_t turn) {
    size_t index = order[turn].second;
    Options &own = invocation.options;
    own.jobs = std::max<unsigned>(1, all.jobs / files.size());
    own.budget.deadline = Budget::after(seconds);
    if (all.budget.deadline && all.budget.deadline < own.budget.deadline) {
      own.budget.deadline = all.budget.deadline;
      // What is cut short by the end of the whole is worth another try.
      if (cache)
        cache->limits.reset();
    }
    keepToDeadline(own.budget);
    invocation.report = {};
    const std::string &path = files[index].path;
    Process::send(encode(verifyTest(
        invocation, path, folder + "/" + flatName(path, index), cache)));
  };

  // Each child would load these for itself.
  invocation.context()
      .loadDialect<affine::AffineDialect, arith::ArithDialect,
                   func::FuncDialect, linalg::LinalgDialect, scf::SCFDialect,
                   vector::VectorDialect>();
  constexpr size_t mostTextBytes = 32 << 20;
  size_t textBytes = invocation.has("--html") ? 0 : mostTextBytes;
  std::vector<bool> hasAnswered(files.size());
  ProgressLine progress(files.size());
  std::vector<ProcessResult> ends =
      runProcesses(files.size(), all.jobs, all.budget, work,
                   [&](size_t turn, StringRef bytes) {
                     FileResult &file = files[order[turn].second] =
                         decode<FileResult>(bytes);
                     hasAnswered[turn] = true;
                     for (FunctionCheck &check : file.checks) {
                       textBytes += check.before.size() + check.after.size();
                       if (textBytes >= mostTextBytes) {
                         std::string().swap(check.before);
                         std::string().swap(check.after);
                       }
                     }
                     progress.add(file);
                   });
  for (auto [turn, end] : llvm::enumerate(ends)) {
    if (hasAnswered[turn])
      continue;
    FileResult &file = files[order[turn].second];
    file.outcome = Outcome::Unknown;
    Verdict::unknown(file.path,
                     end.ending == ProcessResult::TimedOut
                         ? "the check of this file ran out of time "
                           "(--file-timeout or --timeout)"
                         : "the check of this file " + end.describe())
        .addTo(file.report);
    file.addOtherChecks();
    progress.add(file);
  }
  return files;
}

} // namespace nform::cli
