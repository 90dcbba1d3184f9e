#include "normalforms/Builtin.h"

#include "normalforms/stages/Stages.h"
#include "normalforms/Basic.h"
#include "normalforms/Upstream.h"
#include "rewrite/language/Loader.h"

namespace nform {

Registry makeBuiltinRegistry() {
  static constexpr SourceText files[] = {
#include "normalforms/Forms.inc"
  };
  Registry registry;
  registry.extensions.try_emplace("contract");
  registry.extensions.try_emplace("example");
  registerBasicRecords(registry);
  registerUpstreamRules(registry);
  registerFoldForms(registry);
  registerLoopForms(registry);
  registerStructuredForms(registry);
  registerStageForms(registry);
  loadTexts(files, registry);
  return registry;
}

const Registry &builtinRegistry() {
  static const Registry registry = makeBuiltinRegistry();
  return registry;
}

} // namespace nform
