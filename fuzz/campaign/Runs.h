#ifndef NFORM_FUZZ_CAMPAIGN_RUNS_H
#define NFORM_FUZZ_CAMPAIGN_RUNS_H

#include "fuzz/check/Subject.h"
#include "fuzz/check/Worker.h"

namespace nform::fuzz {

/// What came of one program.
struct Record {
  void serialize(auto &archive) {
    archive(index, tally, features, fault, isPinned, discovery);
  }

  /// Its position among the runs of this shard.
  uint64_t index = 0;
  /// With each count 0 or 1.
  Tally tally;
  /// What the generator gave it.
  std::vector<std::string> features;
  /// `Fault::key` of its fault, and whether that names the cause.
  std::string fault;
  bool isPinned = false;
  /// Nothing if it was not worth shrinking.
  std::optional<Discovery> discovery;
};

/// Stands for the ops in the cause of a fault that is known whatever they are.
constexpr StringLiteral unshrunkMark = ": (not shrunk)";

/// The subjects of a campaign, and the program that each of its runs tests.
class Runs {
public:
  /// Throws an InputError if the campaign is malformed.
  Runs(const Campaign &campaign, const Registry &registry,
       MLIRContext &context);

  Subject &subjectOf(uint64_t index) const {
    return *turns[(index + setting.campaign.shard) % turns.size()];
  }
  /// Its number among the runs of all shards.
  uint64_t numberOf(uint64_t index) const {
    return index * setting.campaign.shards + setting.campaign.shard;
  }
  /// With no run counted yet.
  Results emptyResults() const;
  Limits limits() const {
    return {setting.campaign.timeout, setting.options.budget.memory};
  }

  /// How far a worker is with a run. It keeps this in `WorkerStatus::stage`.
  enum Stage { Idle, Generating, Testing, Shrinking };
  /// What an earlier worker died of in the same run.
  struct Death {
    Stage stage;
    std::optional<Fault> fault;
  };

  /// What to do about a failure. One that is known is reported as it is.
  enum class Interest { None, Known, Shrink };

  /// Generates and tests a program, and asks `interestIn` if it fails.
  /// After a death each test has a process of its own. Call it in a worker.
  Record run(uint64_t index, const Weights &weights,
             function_ref<Interest(const Fault &)> interestIn,
             const std::optional<Death> &death) const;
  /// The record of a run in which there was no program to blame.
  Record lost(uint64_t index, const std::optional<Fault> &fault) const;
  /// Tests `given` with each subject, each in a process of its own.
  Results replay(const Program &given) const;

  Setting setting;
  /// Shrinking ends here.
  std::optional<Budget::Clock::time_point> deadline;

private:
  void addSubjects(const SubjectName &subject);
  void addContracts(StringRef name);
  void addCorpus();
  Discovery describe(const Subject &subject, const Fault &fault,
                     const Program *program) const;

  std::vector<std::unique_ptr<Subject>> subjects;
  std::vector<std::string> skipped;
  /// Each subject as often as its weight says.
  std::vector<Subject *> turns;
  std::vector<OwningOpRef<ModuleOp>> corpus;
  /// The flags that all reproducers need, and a hash of all that results rest
  /// on.
  std::vector<std::string> flags;
  std::string setup;
};

} // namespace nform::fuzz

#endif // NFORM_FUZZ_CAMPAIGN_RUNS_H
