#include "normalforms/certify/instances/Ranks.h"

#include "rewrite/term/Operators.h"

namespace nform::certify {

static bool goesEntryByEntry(const Expr &list) {
  return !list.has([](const Expr &part) {
    return part.kind == Expr::Call
               ? part.name != "shape" && part.name != "zeros"
               : part.kind == Expr::Not ||
                     (part.kind >= Expr::Less && part.kind <= Expr::Or);
  });
}

/// Such a test still holds when dimensions are dropped.
static bool holdsAtEachEntry(const Expr &test) {
  if (test.kind == Expr::And)
    return llvm::all_of(test.operands, holdsAtEachEntry);
  return test.kind >= Expr::Less && test.kind <= Expr::Equal &&
         llvm::all_of(test.operands, goesEntryByEntry);
}

std::optional<unsigned> sufficientRank(const TermRule &rule) {
  using enum terms::Operator::Kind;
  bool isUniform = llvm::all_of(rule.conditions, holdsAtEachEntry);
  unsigned rank = 0;
  // By slot.
  DenseMap<unsigned, unsigned> reads;
  auto count = [&](const RuleTerm &term) {
    const terms::Operator *known = term.tensorOperator;
    isUniform &=
        term.kind <= RuleTerm::Op && !term.isForeign() &&
        llvm::all_of(term.lists, goesEntryByEntry) &&
        (!known || llvm::is_contained({Slice, Insert, Pad, Fill}, known->kind));
    rank += known && (known->kind == Insert || known->kind == Pad);
    if (term.kind == RuleTerm::Variable)
      rank += reads[term.slot]++;
  };
  rule.root.walk(count);
  rule.result.walk(count);
  return isUniform && !rule.isTree ? std::optional(std::max(rank, 1U))
                                   : std::nullopt;
}

} // namespace nform::certify
