#ifndef NFORM_SCHEDULE_PARAMETERS_H
#define NFORM_SCHEDULE_PARAMETERS_H

#include "nform/Options.h"
#include "schedule/ContractTable.h"
#include "support/Report.h"

/// A schedule's parameters are its `transform.tune.knob` and
/// `transform.tune.alternatives` ops. A knob's options are a list, or a range
/// `{min = 1, max = 64, step = 1}`. `transform.nform.require` constrains them.
namespace nform {

/// Selects `values`, as typed after `--param`. Throws an InputError if a name
/// is unknown, a value is not an option, or a parameter is left without one.
void bindParameters(ModuleOp schedule,
                    const std::map<std::string, std::string> &values);

enum class Space {
  /// Each parameter takes all of its options.
  Whole,
  /// One that has a selected value takes only that.
  Selected,
};

/// Checks that some values meet the constraints, and that for all that do, the
/// conditions in the contract of each step hold. Gives `Passed`, `Refuted` with
/// the values that break a condition, or `Unknown`. Z3 is started only if there
/// are parameters to solve for. Throws an InputError on a malformed condition.
Outcome checkParameters(ModuleOp schedule, const ContractTable &contracts,
                        const Options &options, std::vector<Finding> &findings,
                        Space space = Space::Whole);

} // namespace nform

#endif // NFORM_SCHEDULE_PARAMETERS_H
