#include "normalforms/Builtin.h"

#include "normalforms/Basic.h"
#include "normalforms/Upstream.h"
#include "normalforms/certify/Uses.h"
#include "normalforms/stages/Stages.h"
#include "rewrite/language/Loader.h"
#include "rewrite/term/Term.h"
#include "verify/foreign/Declarations.h"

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

static std::function<Rule(Rule)> validatorFor(certify::ProvedAt proved) {
  return [proved](Rule rule) {
    if (!rule.term)
      return validatedRule(std::move(rule));
    return rule.term->elementwise ? certify::validatedEquation(rule, proved)
                                  : certify::validatedTermRule(rule);
  };
}

Registry makeBuiltinRegistry() {
  Registry registry;
  registry.extensions.try_emplace("contract");
  registry.extensions.try_emplace("example");
  Declarations::reserveKeywords(registry);
  registerBasicRecords(registry);
  registerUpstreamRules(registry);
  registerFoldForms(registry);
  registerLoopForms(registry);
  registerStructuredForms(registry);
  registerStageForms(registry);
  // The built-in equations are certified when nform is tested.
  registry.validated = validatorFor(certify::ProvedAt::StandardTypes);
  loadTexts(builtinFiles, registry);
  registry.validated = validatorFor(certify::ProvedAt::NoType);
  return registry;
}

const Registry &builtinRegistry() {
  static const Registry registry = makeBuiltinRegistry();
  return registry;
}

} // namespace nform
