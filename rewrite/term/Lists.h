#ifndef NFORM_REWRITE_TERM_LISTS_H
#define NFORM_REWRITE_TERM_LISTS_H

#include "rewrite/term/Bindings.h"

/// The meaning of expressions on lists. Their arithmetic goes entry by entry,
/// and a number stands for a list of any length.
namespace nform::terms {

struct ListFunction {
  StringRef name;
  /// 0 for one that takes a tensor of the pattern.
  unsigned arity;
};
ArrayRef<ListFunction> listFunctions();
/// The name of the call that `[a, b]` is.
constexpr StringRef joinFunction = "[]";

/// Nothing where lengths differ or a position is out of range. If the value is
/// a number, it is repeated `length` times.
std::optional<Sizes> evaluateList(const Expr &list, Bindings &bound,
                                  size_t length);
/// A test that is 1 if each of the conditions holds, at each of its entries.
Size evaluateConditions(ArrayRef<Expr> conditions, Bindings &bound);

} // namespace nform::terms

#endif // NFORM_REWRITE_TERM_LISTS_H
