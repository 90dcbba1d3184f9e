#ifndef NFORM_FUZZ_RESULTS_H
#define NFORM_FUZZ_RESULTS_H

#include "support/Report.h"

#include <map>

namespace nform::fuzz {

/// What became of the programs of one subject.
struct Tally {
  uint64_t programs = 0;
  uint64_t changed = 0;
  /// The subject reported an error or an obstruction.
  uint64_t refused = 0;
  /// Of those that changed: both sides ran to their ends on some input; each
  /// step was proved; the result was compiled and run.
  uint64_t compared = 0, proved = 0, compiled = 0;
  /// A property was violated, or could not be decided in the budget.
  uint64_t failed = 0, undecided = 0;
  /// By rule, the programs in which it fired; 0 for one that never did. A pass
  /// or a transform op has entries such as `removes scf.for` and `makes
  /// arith.addi` instead.
  std::map<std::string, uint64_t> fired;
  /// By pass or step that the user gave, the programs that it changed, and
  /// those of them on which its result was proved or compared.
  std::map<std::string, uint64_t> changedBy, checkedOf;

  void add(const Tally &other);
  void serialize(auto &archive) {
    archive(programs, changed, refused, compared, proved, compiled, failed,
            undecided, fired, changedBy, checkedOf);
  }
};

/// The failures that have one cause, and the smallest program that shows it.
struct Discovery {
  /// Such as `miscompile` or `crash`.
  std::string property;
  /// The rule, pattern or stack frames at fault; or else the step, and the ops
  /// that it takes to make it fail.
  std::string cause;
  /// A key of `Results::subjects`.
  std::string subject;
  /// It lies in nform, or in a form or contract, and not in the code of a pass
  /// or transform op from elsewhere.
  bool isInNform = false;
  /// Its positions in `programFile` are those in the reproducer.
  Finding finding;

  /// The program with its schedule, and what the step at fault made of it.
  std::string before, after;
  /// The sizes and the seed that the program is run with, as a line of JSON.
  std::string inputs;
  /// The words after `nform fuzz` that name the subject and its options.
  std::vector<std::string> arguments;
  /// In the program, with its functions and terminators.
  uint64_t ops = 0;
  /// The number of the program that this one was shrunk from.
  uint64_t run = 0;
  /// The failures that were traced to this cause.
  uint64_t count = 1;
  /// The baseline lists it.
  bool isKnown = false;

  static constexpr StringLiteral programFile = "<program>";
  /// A name that depends on the property and the cause alone, and is safe in a
  /// path.
  std::string id() const;
  /// A lit test that fails for as long as the fault is there.
  std::string reproducer() const;
  /// The shell command that reproduces it from `path`, which is not quoted.
  std::string command(StringRef path) const;
  void serialize(auto &archive) {
    archive(property, cause, subject, isInNform, finding, before, after, inputs,
            arguments, ops, run, count, isKnown);
  }
};

/// One shard of one campaign.
struct Part {
  /// A hash of the subjects, options and files.
  std::string setup;
  uint64_t seed = 0, shard = 0, shards = 1;

  bool operator==(const Part &) const = default;
};

struct Results {
  std::vector<Part> parts;
  bool isMerged = false;
  /// By a name such as `form folded`.
  std::map<std::string, Tally> subjects;
  /// By `Discovery::id`.
  std::map<std::string, Discovery> discoveries;
  /// The subjects for which no program can be generated.
  std::vector<std::string> skipped;
  /// Wall-clock time, and CPU time with that of the workers.
  double seconds = 0, cpuSeconds = 0;
  /// The greatest resident size of a worker that was not ended for it.
  uint64_t peakBytes = 0;
  /// Where they are saved, if they are.
  std::string folder;

  /// Counts a discovery, and keeps the smaller program of its cause.
  void add(Discovery discovery);
  /// All subjects together. A rule counts as fired if it did under any.
  Tally total() const;
  /// The discoveries that are not known.
  size_t fresh() const;
  /// `Refuted` if there is one; `Unknown` if no program was tested to the end.
  Outcome outcome() const;
  /// Adds an error for each, warnings on what was not tested, and the figures.
  void addTo(Report &report) const;
  /// A self-contained HTML page.
  std::string page() const;
};

template <typename T>
llvm::json::Object toObject(const std::map<std::string, T> &map) {
  llvm::json::Object object;
  for (const auto &[name, value] : map)
    object[jsonText(name).getAsString()->str()] = value;
  return object;
}

llvm::json::Value toJSON(const Tally &tally);
llvm::json::Value toJSON(const Discovery &discovery);
llvm::json::Value toJSON(const Part &part);
llvm::json::Value toJSON(const Results &results);
bool fromJSON(const llvm::json::Value &value, Tally &tally,
              llvm::json::Path path);
bool fromJSON(const llvm::json::Value &value, Discovery &discovery,
              llvm::json::Path path);
bool fromJSON(const llvm::json::Value &value, Part &part,
              llvm::json::Path path);
bool fromJSON(const llvm::json::Value &value, Results &results,
              llvm::json::Path path);

} // namespace nform::fuzz

#endif // NFORM_FUZZ_RESULTS_H
