#ifndef NFORM_SUPPORT_LIT_SCRIPT_H
#define NFORM_SUPPORT_LIT_SCRIPT_H

#include "support/lit/Config.h"

#include <string>
#include <vector>

namespace nform::lit {

/// A `RUN:` line, joined with those that continue it.
struct ScriptLine {
  /// Where it starts, from 1.
  unsigned line;
  /// With what `DEFINE:` and `REDEFINE:` stand for. Each spelling of lit's
  /// paths has become `%s`, `%S` or `%t`.
  std::string command;
  /// Why `command` may not be all that lit runs here, or empty.
  std::string problem;
  /// Whether it follows `END.`, where lit stops reading.
  bool isPastEnd = false;
};

/// The commands of a lit test, in order. A malformed definition is a line with
/// only a problem.
std::vector<ScriptLine> readScript(StringRef text,
                                   const ConfigSubstitutions &configured = {});

} // namespace nform::lit

#endif // NFORM_SUPPORT_LIT_SCRIPT_H
