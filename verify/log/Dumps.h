#ifndef NFORM_VERIFY_LOG_DUMPS_H
#define NFORM_VERIFY_LOG_DUMPS_H

#include "nform/Finding.h"

namespace nform {

/// What MLIR's pass manager prints before or after a pass.
struct IrDump {
  enum Kind { Before, After, AfterFailure };
  Kind kind = After;
  /// The name of the pass on a command line, if it has one.
  std::string pass;
  /// Of the header, and of the text.
  unsigned line = 0, textLine = 0;
  /// The op with its aliases, locations and resources, and nothing else that
  /// the compiler printed.
  StringRef text;
  /// Whether the op is a `builtin.module`.
  bool isModule = false;
};

std::vector<IrDump> findDumps(StringRef log);

} // namespace nform

#endif // NFORM_VERIFY_LOG_DUMPS_H
