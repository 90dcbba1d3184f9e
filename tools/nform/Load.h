#ifndef NFORM_TOOLS_NFORM_LOAD_H
#define NFORM_TOOLS_NFORM_LOAD_H

#include "normalforms/Builtin.h"
#include "rewrite/language/Loader.h"
#include "schedule/contracts/Load.h"
#include "tools/nform/Command.h"

namespace nform::cli {

/// The built-in registry, and the files after `--load`.
inline Registry loadRegistry(Invocation &invocation) {
  Registry registry = makeBuiltinRegistry();
  if (invocation.has("--load"))
    loadFiles(invocation.values("--load"), registry, invocation.context());
  return registry;
}

} // namespace nform::cli

#endif // NFORM_TOOLS_NFORM_LOAD_H
