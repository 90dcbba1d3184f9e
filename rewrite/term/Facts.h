#ifndef NFORM_REWRITE_TERM_FACTS_H
#define NFORM_REWRITE_TERM_FACTS_H

#include "nform/Options.h"
#include "rewrite/term/Term.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

namespace nform::terms {

/// What a guard can ask about the place of a value in the program. A fact says
/// where a rule pays. No proof of soundness rests on one.
struct Fact {
  StringRef name;
  unsigned arity;
  bool (*holds)(Operation *root, ArrayRef<Value> values, const Options &);
};

ArrayRef<Fact> allFacts();
/// Null if there is none.
const Fact *factNamed(StringRef name);

/// The nearest loop around `op` in its function, or null.
LoopLikeOpInterface loopAround(Operation *op);
/// Whether the guard has `invariant(x)`, or `not invariant(x)`, of some
/// variable or of the one in `slot`.
bool demandsInvariance(const TermPattern &pattern, bool isNegated,
                       std::optional<unsigned> slot = std::nullopt);

} // namespace nform::terms

#endif // NFORM_REWRITE_TERM_FACTS_H
