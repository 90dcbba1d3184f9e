#ifndef NFORM_FUZZ_CHECK_TRIAL_H
#define NFORM_FUZZ_CHECK_TRIAL_H

#include "backends/cpu/Executable.h"
#include "fuzz/Campaign.h"
#include "fuzz/check/Program.h"
#include "verify/pipeline/LoweringProgress.h"

#include <set>

namespace nform::fuzz {

/// A piece of work that may be at fault.
struct Actor {
  enum Kind {
    /// A pass or transform op from elsewhere.
    Foreign,
    Own,
    /// A proof or a search, which may run out of time or memory with no fault.
    Solver,
  };
  std::string name;
  Kind kind = Own;
};

/// A property that does not hold on a program.
struct Fault {
  std::string property;
  /// A smaller program shows the same fault if it gives this and the property.
  std::string culprit;
  Finding finding;
  bool isInNform = true;
  /// Whether `culprit` is the whole cause, or only the step in which it lies.
  bool isPinned = true;
  /// It took more than a few runs of the interpreter to see it.
  bool isSubtle = false;
  /// What the step made, if it ended.
  std::string after;
  /// The names of the ops that it left fewer of.
  std::vector<std::string> removed;

  std::string key() const { return property + " " + culprit; }
  void serialize(auto &archive) {
    archive(property, culprit, finding, isInNform, isPinned, isSubtle, after,
            removed);
  }
};

enum class Rigor {
  /// For one program among many.
  Routine,
  /// For a variant of one that failed: more inputs, and no second opinion.
  Shrinking,
  /// For one that is to be reported.
  Final,
};

/// One test of a subject on a program, and what it has shown so far.
class Trial {
public:
  Trial(const Program &program, const Options &granted, Oracle oracle,
        Rigor rigor);

  /// Checks that `after` is valid and computes what `before` does, where `step`
  /// made the one of the other. False if there is a fault.
  bool judge(const Actor &step, ModuleOp before, ModuleOp after);
  /// The same for a step that the user gave, which goes into `givenSteps`
  /// unless it is past `--prove-until`, or the last stage of nform's lowering.
  bool judgeGiven(const Actor &step, ModuleOp before, ModuleOp after);
  /// The second half of `judge`.
  std::optional<Fault> compare(const Actor &step, ModuleOp before,
                               ModuleOp after);
  /// The same by the cheapest means that showed `fault`, and without counting.
  bool differs(ModuleOp before, ModuleOp after) const;
  /// Compares `after` as compiled code with the interpreter, which runs
  /// `before` instead if `after` is in the LLVM dialect. False if there is a
  /// fault.
  bool checkCompiled(ModuleOp before, ModuleOp after);
  bool checkCompiledFunction(ModuleOp before, ModuleOp after, StringRef name);
  /// Compares the interpreter on `model` with the code that `build` gives under
  /// some options. `after` is what to show of it, if anything.
  using Runner =
      std::function<backend::NativeRun(ArrayRef<backend::HostValue>)>;
  bool checkCode(FunctionOpInterface model, Operation *after,
                 function_ref<Runner(const Options &)> build);

  /// Whether `function` is one to run: the program's entry, or any public one
  /// if it names none.
  bool runs(FunctionOpInterface function) const;
  /// Sizes on which such a function is defined.
  std::vector<Sizes> sizesFor(FunctionOpInterface function) const;

  /// Records a fault if `problem` is that a step of the lowering failed, which
  /// no valid program should make one do. False if it is.
  bool checkLowering(const Finding &problem);

  /// Counts as fired that a step removed and made kinds of ops.
  void noteOps(ModuleOp before, ModuleOp after);
  /// Runs `repeat` on a copy of `start`, and if one of MLIR's rewrite patterns
  /// or folders then goes wrong, makes that the culprit.
  void blamePattern(ModuleOp start, function_ref<void(ModuleOp)> repeat);

  /// Records a fault that `culprit` explains in full. Returns false.
  bool fail(StringRef property, const Twine &culprit, Finding finding,
            Operation *after = nullptr);

  const Program &program;
  /// For the subject, and for proofs. The verdict must not depend on the
  /// machine, so solver steps are the limit of both.
  Options options, proofOptions;
  const Oracle oracle;
  const Rigor rigor;
  /// Whether a proof is itself on trial, and a difference is no fault.
  bool doubtsProofs = false;

  bool changed = false, refused = false, undecided = false;
  bool compared = false, compiled = false;
  /// The changed functions that were proved, and that were not.
  unsigned proofs = 0, gaps = 0;
  std::set<std::string> fired;
  struct StepSeen {
    /// Whether it changed the program, and that was then proved or compared.
    bool changed = false, checked = false;
  };
  std::map<std::string, StepSeen> givenSteps;
  std::optional<Fault> fault;

private:
  LoweringProgress progress;
  const Options &granted;
};

/// By name, how many more ops `after` has than `before`; none that are 0.
std::map<StringRef, int> opBalance(Operation *before, Operation *after);

/// `text` without the numbers and addresses in which failures of one kind
/// differ, cut to the length of a label, and as valid UTF-8.
std::string gistOf(StringRef text);

} // namespace nform::fuzz

#endif // NFORM_FUZZ_CHECK_TRIAL_H
