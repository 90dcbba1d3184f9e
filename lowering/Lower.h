#ifndef NFORM_LOWERING_LOWER_H
#define NFORM_LOWERING_LOWER_H

#include "nform/Finding.h"
#include "nform/Options.h"

#include "verify/scalar/Runtime.h"
#include <functional>

namespace nform {
class ContractTable;

/// The forms that a lowering passes through, in order.
enum class Stage { Bufferized, Loops, Llvm };

/// The names of the stages' forms, in order.
ArrayRef<std::string> stageNames();
StringRef stageName(Stage stage);
std::optional<Stage> findStage(StringRef form);

/// Checked code calls this function, which must not return, with three index
/// values: the number of a RuntimeCheck, and the two values that its message
/// shows.
constexpr StringLiteral faultFunction = "nform.fault";

/// A test that checked code makes at run time.
struct RuntimeCheck {
  Position position;
  /// What is wrong if it fails. The two values are added to it, if `subject`
  /// says what the first is, as in "index 7, size 7".
  std::string message;
  std::string subject;
};

struct LoweringOptions {
  /// What may be fused, reordered or taken not to overlap.
  Options options;
  Stage stopAt = Stage::Llvm;
  /// If set, each pass in it whose contract has a stage is a step too.
  const ContractTable *contracts = nullptr;
  /// Whether the outermost parallel loops become OpenMP loops.
  bool threads = true;
  /// Whether to leave out the steps that only LLVM needs. That leaves loops,
  /// scalars, rows of vectors and plain buffers, to be written as source code.
  bool keepsStructure = false;
  /// Whether the code is a kernel's. A GPU has `fma` on halves, may lack
  /// doubles, and flushes subnormal numbers in its atomic add.
  bool forGpu = false;
  /// If set, the code tests its subscripts, slices, divisors and assertions,
  /// and this gets an entry for each test.
  std::vector<RuntimeCheck> *checks = nullptr;
  /// Whether to test after each step that it kept its contract.
  bool checkContracts = false;
  /// Called for each step that runs, with the kinds of ops that call for it.
  std::function<void(StringRef step, Stage, ArrayRef<StringRef>)> beforeStep;
  /// Called after each step that runs, and after each stage.
  std::function<void(StringRef step, Stage)> afterStep;
  std::function<void(Stage)> afterStage;
};

/// Loads the dialects that the steps may introduce.
void loadLoweringDialects(MLIRContext *context);

/// Plans the way to `stopAt`, and rewrites the module along it. Returns why it
/// could not. An op that nothing lowers is found before anything is changed;
/// after any other failure the module is only fit to be erased.
[[nodiscard]] std::optional<Finding> lower(ModuleOp module,
                                           const LoweringOptions &options);

} // namespace nform

#endif // NFORM_LOWERING_LOWER_H
