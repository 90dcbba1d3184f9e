#ifndef NFORM_TOOLS_NFORM_LOAD_H
#define NFORM_TOOLS_NFORM_LOAD_H

#include "normalforms/Builtin.h"
#include "rewrite/language/Loader.h"
#include "schedule/contracts/Load.h"
#include "tools/nform/Command.h"
#include "verify/foreign/Declarations.h"

namespace nform::cli {

/// The built-in registry, and the files after `--load`. What they declare of
/// foreign ops goes to the options.
inline Registry loadRegistry(Invocation &invocation) {
  Registry registry = makeBuiltinRegistry();
  if (invocation.has("--load"))
    loadFiles(invocation.values("--load"), registry, invocation.context());
  invocation.options.declarations = Declarations::of(registry);
  return registry;
}

/// Tells apart builds that share a version number, and what they have loaded.
std::string saltOfCache(const Invocation &invocation);

} // namespace nform::cli

#endif // NFORM_TOOLS_NFORM_LOAD_H
