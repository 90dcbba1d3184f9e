#ifndef NFORM_TOOLS_LIBRARY_CALL_H
#define NFORM_TOOLS_LIBRARY_CALL_H

#include "include/nform/Api.h"
#include "tools/nform/Driver.h"

namespace nform::api {

/// One call of the library, which is a command whose output is kept.
class Call {
public:
  explicit Call(const DialectRegistry *dialects = nullptr)
      : invocation(output, dialects) {}

  /// Reads the shared flags, and then does `work`.
  Outcome perform(const Words &flags, function_ref<Outcome()> work);
  Result finish(Outcome outcome) { return finish(outcome, invocation); }
  /// The same with the report of `ended`, which prints where this call does.
  Result finish(Outcome outcome, cli::Invocation &ended);

private:
  Result result;
  llvm::raw_string_ostream output{result.output};

public:
  cli::Invocation invocation;
};

} // namespace nform::api

#endif // NFORM_TOOLS_LIBRARY_CALL_H
