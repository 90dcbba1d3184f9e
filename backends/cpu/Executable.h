#ifndef NFORM_BACKENDS_CPU_EXECUTABLE_H
#define NFORM_BACKENDS_CPU_EXECUTABLE_H

#include "backends/data/Datum.h"
#include "lowering/Lower.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <map>

namespace nform::backend {

/// The code of the error for text that a driver does not accept.
constexpr StringLiteral rejectedCode = "rejected";

struct RunOptions {
  Budget budget;
  unsigned threads = 1;
  /// Shared libraries that define the external functions.
  std::vector<std::string> libraries;
  /// Runs that are not timed. The one that gives the results counts as one.
  unsigned warmUps = 1;
  /// Timed runs. If empty, as many as fit in a fraction of a second.
  std::optional<unsigned> repeats = 0;
  /// Functions of this process that the code may call, by their names.
  std::map<std::string, void *> symbols;
  /// If set, gives the seconds of the last call, in place of the wall clock.
  std::function<double()> clock;
};

struct NativeRun {
  enum Ending {
    Returned,
    /// A failed check, or a signal.
    Faulted,
    /// Out of time or memory.
    OverBudget,
  };
  Ending ending = Faulted;
  /// What went wrong, unless it returned.
  Finding problem;

  std::vector<HostValue> results;
  /// The final contents of each argument.
  std::vector<HostValue> arguments;
  /// What the code wrote to standard output and standard error.
  std::string printed;
  /// What it allocated, and neither freed nor returned.
  uint64_t leakedBytes = 0;
  /// The wall-clock time of each timed run, in ascending order.
  std::vector<double> seconds;
};

/// One function, compiled for this machine.
///
///     Execution run = Executable(function, options).run(arguments, {});
class Executable {
public:
  enum class Mode {
    Fast,
    /// On one thread, with a test before each access, slice and division.
    Checked,
  };

  /// Lowers a copy of the module around `function`, and compiles it. If that is
  /// in the LLVM dialect already, `original` says what it was lowered from.
  /// Throws an InputError or a ToolFailure.
  Executable(FunctionOpInterface function, const Options &options,
             Mode mode = Mode::Fast, FunctionType original = {},
             const ContractTable *contracts = nullptr);

  /// Calls the function in a child process. Each call gets its own copy of the
  /// arguments, which must suit their types. Memory that it allocates starts
  /// with all bits set. Throws an InputError if an external function is
  /// missing.
  NativeRun run(ArrayRef<HostValue> arguments, const RunOptions &options) const;

private:
  FunctionType type;
  Position position;
  std::string object;
  std::vector<RuntimeCheck> checks;
};

/// Throws an InputError unless the function's arguments and results can be held
/// as data.
void checkRunnable(FunctionType type, const Position &position);

} // namespace nform::backend

#endif // NFORM_BACKENDS_CPU_EXECUTABLE_H
