#include "normalforms/Builtin.h"

#include "normalforms/Basic.h"
#include "normalforms/Upstream.h"
#include "normalforms/stages/Stages.h"
#include "rewrite/language/Loader.h"

namespace nform {

static constexpr SourceText builtinFiles[] = {
#include "normalforms/Forms.inc"
};

bool isBuiltin(const Form &form) {
  const Form *builtin = builtinRegistry().forms.find(form.name);
  return builtin && builtin->position == form.position;
}

StringRef builtinFileWithText(StringRef text) {
  for (const SourceText &file : builtinFiles)
    if (file.text == text)
      return file.name;
  return {};
}

Registry makeBuiltinRegistry() {
  Registry registry;
  registry.extensions.try_emplace("contract");
  registry.extensions.try_emplace("example");
  registerBasicRecords(registry);
  registerUpstreamRules(registry);
  registerFoldForms(registry);
  registerLoopForms(registry);
  registerStructuredForms(registry);
  registerStageForms(registry);
  loadTexts(builtinFiles, registry);
  return registry;
}

const Registry &builtinRegistry() {
  static const Registry registry = makeBuiltinRegistry();
  return registry;
}

} // namespace nform
