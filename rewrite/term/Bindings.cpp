#include "rewrite/term/Bindings.h"

#include "mlir/AsmParser/AsmParser.h"

namespace nform::terms {

Type Spellings::type(StringRef text, MLIRContext *context) {
  Type &known = types[text];
  return known ? known : known = parseType(text, context);
}

Attribute Spellings::attribute(const RuleTerm::Attribute &spelled,
                               const Bindings &bound, MLIRContext *context) {
  if (spelled.isVariable())
    return bound.attributes.lookup(spelled.value);
  Attribute &known = attributes[spelled.value];
  return known ? known : known = parseAttribute(spelled.value, context);
}

std::pair<OperationName, DictionaryAttr> Spellings::op(const RuleTerm &term,
                                                       MLIRContext *context) {
  if (auto known = ops.find(&term); known != ops.end())
    return known->second;
  context->getOrLoadDialect(StringRef(term.name).split('.').first);
  DictionaryAttr spelled =
      spellAttributes(context, term.name, term.predicate, term.flags);
  return ops.try_emplace(&term, OperationName(term.name, context), spelled)
      .first->second;
}

} // namespace nform::terms
