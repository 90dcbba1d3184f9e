#ifndef NFORM_REWRITE_TERM_BINDINGS_H
#define NFORM_REWRITE_TERM_BINDINGS_H

#include "nform/Workspace.h"
#include "rewrite/term/Operators.h"
#include "rewrite/term/Term.h"

namespace nform::terms {

/// What the variables of a pattern stand for. Those with a `$` go by name.
struct Bindings {
  /// By TermPattern::variables.
  SmallVector<Value> values;
  /// By TermPattern::classes.
  SmallVector<Type> types;
  llvm::SmallDenseMap<StringRef, Attribute, 2> attributes;

  // The rest is empty for a pattern that is a tree.
  std::map<StringRef, Sizes> lists;
  std::map<StringRef, ElementOp> ops;
  std::map<StringRef, Region *> regions;
  /// By slot.
  std::map<unsigned, SmallVector<Value>> rests;
  /// By RuleTerm::number.
  std::map<unsigned, Value> terms;
  Symbols symbols;
};

/// The types and attributes that rules spell, each parsed once.
class Spellings : public Memo {
public:
  explicit Spellings(const Options &) {}

  Type type(StringRef text, MLIRContext *context);
  /// Null for a variable that is not bound.
  Attribute attribute(const RuleTerm::Attribute &spelled, const Bindings &bound,
                      MLIRContext *context);
  /// The name of the op, and the attributes for its predicate and flags.
  std::pair<OperationName, DictionaryAttr> op(const RuleTerm &term,
                                              MLIRContext *context);

private:
  DenseMap<const RuleTerm *, std::pair<OperationName, DictionaryAttr>> ops;
  llvm::StringMap<Type> types;
  llvm::StringMap<Attribute> attributes;
};

} // namespace nform::terms

#endif // NFORM_REWRITE_TERM_BINDINGS_H
