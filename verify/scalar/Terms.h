#ifndef NFORM_VERIFY_SCALAR_TERMS_H
#define NFORM_VERIFY_SCALAR_TERMS_H

#include "nform/LLVM.h"

#include <z3++.h>

/// What Z3's C++ interface lacks.
namespace nform::scalar {

/// Calls a function of Z3's C interface that makes a term.
template <typename Function, typename... Rest>
z3::expr make(Function function, const z3::expr &first, const Rest &...rest) {
  Z3_ast result = function(first.ctx(), first, rest...);
  first.check_error();
  return {first.ctx(), result};
}

inline bool isKind(const z3::expr &term, Z3_decl_kind kind) {
  return term.is_app() && term.decl().decl_kind() == kind;
}
/// Unlike `is_numeral`, true of floats too.
inline bool isNumber(const z3::expr &term) {
  return Z3_is_numeral_ast(term.ctx(), term);
}
inline unsigned widthOf(const z3::expr &bits) {
  return bits.get_sort().bv_size();
}
/// `a || b`, without a literal `false`.
z3::expr either(const z3::expr &a, const z3::expr &b);
/// A Boolean as one bit.
z3::expr asBit(const z3::expr &condition);

z3::expr bitsTerm(z3::context &context, const APInt &bits);
APInt numeralBits(const z3::expr &numeral);

z3::sort floatSort(z3::context &context, const llvm::fltSemantics &semantics);
z3::expr
roundingTerm(z3::context &context,
             llvm::RoundingMode mode = llvm::RoundingMode::NearestTiesToEven);
z3::expr floatTerm(z3::context &context, const APFloat &value);
/// `value`, which must be exact in the sort of `like`, as a float of that sort.
z3::expr floatLike(const z3::expr &like, double value);
inline z3::expr isNaNTerm(const z3::expr &x) {
  return make(Z3_mk_fpa_is_nan, x);
}
inline z3::expr isInfiniteTerm(const z3::expr &x) {
  return make(Z3_mk_fpa_is_infinite, x);
}
inline z3::expr isZeroTerm(const z3::expr &x) {
  return make(Z3_mk_fpa_is_zero, x);
}
/// True of -0, and false of NaN.
inline z3::expr isNegativeTerm(const z3::expr &x) {
  return make(Z3_mk_fpa_is_negative, x);
}
/// An IEEE operation, such as `Z3_mk_fpa_add`, that rounds to nearest.
template <typename Function, typename... Rest>
z3::expr rounded(Function function, const z3::expr &first,
                 const Rest &...rest) {
  return make(function, roundingTerm(first.ctx()), first, rest...);
}

/// Whether a float is a cast of bits.
bool isFromBits(const z3::expr &x);
/// The bits of a float input or constant, in the IEEE interchange layout.
z3::expr bitsOfFloat(const z3::expr &x);
/// The same, where `x` is NaN.
z3::expr bitsOfNaN(const z3::expr &x);
/// The bits of the NaN that an op chooses. Equal names give the same choice.
z3::expr chosenNaN(const std::string &name, const z3::sort &sort);
/// Whether `term` is the variable of such a choice.
bool isNaNChoice(const z3::expr &term);

/// An uninterpreted function of `arguments`.
z3::expr opaque(StringRef name, ArrayRef<z3::expr> arguments,
                const z3::sort &range);

/// The distinct subterms of `term`, each after its arguments. It does not enter
/// quantifiers.
std::vector<z3::expr> subterms(const z3::expr &term);
/// Rebuilds `term` from the leaves up. `rule` sees each application with its
/// arguments already rebuilt.
z3::expr rebuild(const z3::expr &term,
                 function_ref<z3::expr(const z3::expr &)> rule);
/// The function of `application`, on other arguments of the same sorts.
z3::expr withArguments(const z3::expr &application,
                       ArrayRef<z3::expr> arguments);
inline bool isVariable(const z3::expr &term) {
  return isKind(term, Z3_OP_UNINTERPRETED) && term.num_args() == 0;
}

} // namespace nform::scalar

#endif // NFORM_VERIFY_SCALAR_TERMS_H
