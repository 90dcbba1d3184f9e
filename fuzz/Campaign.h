#ifndef NFORM_FUZZ_CAMPAIGN_H
#define NFORM_FUZZ_CAMPAIGN_H

#include "fuzz/Results.h"
#include "nform/Options.h"

#include <functional>

namespace nform {
struct Registry;
} // namespace nform

/// Tests forms, contracts, pipelines, schedules and nform itself on generated
/// programs. docs/fuzzing.md describes the properties and the files.
///
///     Results results = runCampaign({.subjects = {{SubjectName::Form,
///     "mine"}},
///                                    .runs = 1000}, registry, context);
///
/// The tests run in forked processes, so `context` must have no thread pool. A
/// subject may use all that is registered in this process. Each function throws
/// an InputError on bad input.
namespace nform::fuzz {

struct SubjectName {
  enum Kind {
    /// By name, or `all`.
    Form,
    /// By name, or `all`.
    Contract,
    /// A textual pass pipeline. With a tool it may be empty.
    Pipeline,
    /// A file's path, or `random`.
    Schedule,
    /// The prover, the interpreter and compiled code, against each other.
    Self,
    /// `c`, `llvm` or `opencl`: the text that nform emits, built and run.
    Target,
  };
  Kind kind;
  std::string name;
};

/// What decides whether a subject kept the meaning. Each does what those before
/// it do too.
enum class Oracle {
  /// Runs both programs on some inputs.
  Interpreter,
  /// Tries to prove them equal, and follows a failed proof to a witness.
  Prover,
  /// Compares the compiled result with the interpreter.
  Compiled,
};
ArrayRef<std::string> oracleNames();

struct Campaign {
  std::vector<SubjectName> subjects;
  /// A shell command like `mlir-opt`, which runs the pipelines and schedules.
  /// For a target, the compiler.
  std::string tool;
  /// The path of the program that runs the passes of a pipeline one by one.
  std::string opt;
  /// Files to mutate. With none, programs are generated.
  std::vector<std::string> corpus;
  /// The files that were loaded into the registry, for reproducers to name.
  std::vector<std::string> loaded;
  /// Values for the parameters of schedules, each as `NAME=VALUE`.
  std::vector<std::string> parameters;
  Oracle oracle = Oracle::Prover;
  /// `jobs` counts the workers, and `budget.memory` limits each. The deadline
  /// is not used.
  Options options = {.budget = {.memory = 4096ULL << 20}};
  /// A step that takes longer on one program hangs. Time in which it waits for
  /// a core does not count.
  double timeout = 10;

  uint64_t seed = 1;
  /// It runs the programs whose number is `shard` modulo `shards`.
  unsigned shard = 0, shards = 1;
  /// It ends at the first of these, or with neither after 1,000 programs.
  /// `runs` counts the programs of all shards. Both count earlier sittings.
  std::optional<uint64_t> runs;
  std::optional<double> seconds;
  /// It also ends once it has this many findings that are not known.
  std::optional<uint64_t> findings;

  /// Where it keeps its state, reproducers and page, and resumes from. With
  /// none it writes nothing.
  std::string folder;
  /// The file that lists the known findings, if there is one.
  std::string baseline;
  /// Called a few times a second. Returns false to end this sitting.
  std::function<bool(const Results &)> progress;
};

/// With the same `runs` and seed the results are the same, for any number of
/// workers and however often it was interrupted.
Results runCampaign(const Campaign &campaign, const Registry &registry,
                    MLIRContext &context);

/// Tests the one program in the file at `path` as thoroughly as it can. It
/// needs no subject if the file holds a schedule.
Results replayProgram(StringRef path, const Campaign &campaign,
                      const Registry &registry, MLIRContext &context);

/// What the campaigns in `folders` found together, with those findings marked
/// that `baseline` lists. No two may have run the same programs.
Results mergeCampaigns(ArrayRef<std::string> folders, StringRef baseline = "");

/// Writes the state, the reproducers and the page to the folder at `path`,
/// which must not hold another campaign.
void saveResults(Results &results, StringRef path);

/// Lists the findings as known, after those that the file lists already.
void writeBaseline(const Results &results, StringRef path);

} // namespace nform::fuzz

#endif // NFORM_FUZZ_CAMPAIGN_H
