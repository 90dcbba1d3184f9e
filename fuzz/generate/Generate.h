#ifndef NFORM_FUZZ_GENERATE_GENERATE_H
#define NFORM_FUZZ_GENERATE_GENERATE_H

#include "fuzz/generate/Choices.h"
#include "nform/Options.h"
#include "verify/interp/Interpreter.h"

#include <functional>

namespace rc {
template <typename T>
class Gen;
} // namespace rc

namespace nform {
struct Contract;
struct Form;
struct Rule;
} // namespace nform

/// Random programs that are valid, and free of undefined behaviour on the sizes
/// that come with them. A result may be poison, as after an `nsw` overflow.
namespace nform::fuzz {

/// What one input fixes of one argument. The rest is data, and may be anything.
struct ArgumentSize {
  /// Of an integer that feeds bounds, subscripts or divisors; or of each
  /// element of a buffer of those.
  std::optional<int64_t> value;
  /// Of a tensor or memref with a dynamic size.
  SmallVector<int64_t, 4> shape;
};
/// By argument. Those past the end are all data.
using Sizes = std::vector<ArgumentSize>;

struct GeneratedSample {
  /// A module's text.
  std::string payload;
  /// The public function to run.
  std::string entry = "test";
  /// Sizes on which `entry` is defined, whatever the data. At least one.
  std::vector<Sizes> sizes;
  /// The text of a module with a `@__transform_main`, or nothing.
  std::string schedule;
  /// It is meant to be tested as with `--may-alias`.
  bool mayAlias = false;
  /// The names that `Weights` can steer, and the decisions that give it again.
  std::vector<StringRef> features;
  std::vector<uint32_t> record;
};

/// It depends on nothing but the choices. What it was made from must outlive
/// it, and one that was given a context may be used by one thread only.
using Generator = std::function<GeneratedSample(Choices &)>;

GeneratedSample generate(const Generator &generator, uint64_t seed,
                         const Weights &weights = {});
/// The sample for a `GeneratedSample::record`, changed in any way.
GeneratedSample replay(const Generator &generator,
                       std::vector<uint32_t> record);
/// For RapidCheck's properties. It shrinks by shrinking the record.
rc::Gen<GeneratedSample> arbitrary(Generator generator);

/// An input of those sizes for `function`. The seed picks the kind of data
/// (small whole numbers, fractions, edge values, ...) and the data.
interp::Input makeInput(FunctionOpInterface function, const Sizes &sizes,
                        uint64_t seed);

/// A few sizes on which `function` is defined.
std::vector<Sizes> findSizes(FunctionOpInterface function,
                             const Options &options);

/// The features `family.scalar`, `family.affine`, `family.scf` and so on choose
/// the kind of program.
Generator anyProgram();
/// Programs on which the rules of `form` have work to do. The feature
/// `rule.NAME` aims one at that rule.
Generator programsToNormalize(const Form &form, MLIRContext &context);
/// Programs that hold the left-hand side of `rule`, or for a rule in C++ the
/// kind of code that it rewrites.
Generator programsFor(const Rule &rule, MLIRContext &context);
/// Programs that are in `form`.
Generator programsIn(const Form &form, MLIRContext &context,
                     const Options &options);
/// Programs of the dialects that the passes in `pipeline` work on.
Generator programsForPipeline(StringRef pipeline);
/// Programs with the ops that `schedule` matches.
Generator programsForSchedule(ModuleOp schedule);
/// A payload, and a schedule whose last step is the contract's op, pass or
/// pattern set, with random parameters. The steps before it find handles, and
/// make the code that it works on where that is the result of another step. The
/// payload need not be in the required forms. Null if there is no recipe.
Generator stepsOf(const Contract &contract);
/// A payload, and a schedule of several steps that suit it.
Generator anySchedule();
/// Small edits of a public function of `module`. Throws an InputError if no
/// sizes are found on which one is defined.
Generator mutationsOf(ModuleOp module, const Options &options);

} // namespace nform::fuzz

#endif // NFORM_FUZZ_GENERATE_GENERATE_H
