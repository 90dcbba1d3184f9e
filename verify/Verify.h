#ifndef NFORM_VERIFY_VERIFY_H
#define NFORM_VERIFY_VERIFY_H

#include "nform/Options.h"
#include "nform/Verdict.h"
#include "support/Report.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

/// Decides whether AFTER refines BEFORE. Both sides must be in one
/// MLIR context, and are left alone. Nothing here needs a deep stack of its
/// caller, and only `checkAssumptions` throws.
namespace nform {

/// Throws an InputError if an assumption in `options` is malformed, or applies
/// to no public function of `module`. Call it once, on the user's input.
void checkAssumptions(ModuleOp module, const Options &options);

/// Compares each public function of `before`, nested modules included, with the
/// one of that name in `after`, and so each private one that is not checked
/// through its callers. A missing function, signatures that cannot correspond,
/// any other symbol that changes unchecked, and a module with nothing to
/// compare are unknown.
///
/// With `options.isolate`, each changed function is checked in a child process,
/// `options.jobs` at a time, so a solver that crashes, or overruns the deadline
/// or the memory limit, gives unknown. Otherwise the checks run in turn, and
/// the solvers keep the limits. So they do for IR of a multithreaded context
/// that cannot be copied to another.
Verdict verifyModules(ModuleOp before, ModuleOp after, const Options &options);

struct ModulePair {
  ModuleOp before, after;
};

enum class Goal {
  Decide,
  /// Only a short search is made for a witness.
  DecideQuickly,
  /// No witness is searched for, so nothing is refuted.
  Prove,
};

/// `verifyModules` for each pair, with all their functions sharing the jobs and
/// the time.
std::vector<Verdict> verifyEach(ArrayRef<ModulePair> pairs,
                                const Options &options, Goal goal);

/// Compares two functions in this process. Each must be in a symbol table that
/// holds its callees and globals, if it has any.
Verdict verifyFunctions(FunctionOpInterface before, FunctionOpInterface after,
                        const Options &options);

/// The same with only a quick search, for pairs that are as likely to differ as
/// not: a witness then costs much less than a proof that fails.
Verdict verifyFunctionsQuickly(FunctionOpInterface before,
                               FunctionOpInterface after,
                               const Options &options);

/// The same without the search for a witness, for callers that treat all but a
/// proof alike. It is never refuted.
Verdict proveFunctions(FunctionOpInterface before, FunctionOpInterface after,
                       const Options &options);

} // namespace nform

#endif // NFORM_VERIFY_VERIFY_H
