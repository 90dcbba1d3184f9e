#include "verify/scalar/Terms.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>
#include <unordered_map>

namespace nform::scalar {

z3::expr either(const z3::expr &a, const z3::expr &b) {
  if (a.is_false() || b.is_true() || z3::eq(a, b))
    return b;
  return b.is_false() || a.is_true() ? a : a || b;
}

z3::expr asBit(const z3::expr &condition) {
  z3::context &context = condition.ctx();
  return z3::ite(condition, context.bv_val(1, 1), context.bv_val(0, 1));
}

z3::expr bitsTerm(z3::context &context, const APInt &bits) {
  if (bits.getBitWidth() <= 64)
    return context.bv_val(bits.getZExtValue(), bits.getBitWidth());
  return context.bv_val(llvm::toString(bits, 10, false).c_str(),
                        bits.getBitWidth());
}

APInt numeralBits(const z3::expr &numeral) {
  const char *digits = Z3_get_numeral_string(numeral.ctx(), numeral);
  numeral.check_error();
  return {widthOf(numeral), digits, 10};
}

z3::sort floatSort(z3::context &context, const llvm::fltSemantics &semantics) {
  return context.fpa_sort(
      llvm::Log2_32(APFloat::semanticsMaxExponent(semantics) + 1) + 1,
      APFloat::semanticsPrecision(semantics));
}

z3::expr roundingTerm(z3::context &context, llvm::RoundingMode mode) {
  switch (mode) {
  case llvm::RoundingMode::TowardZero:
    return {context, Z3_mk_fpa_rtz(context)};
  case llvm::RoundingMode::TowardPositive:
    return {context, Z3_mk_fpa_rtp(context)};
  case llvm::RoundingMode::TowardNegative:
    return {context, Z3_mk_fpa_rtn(context)};
  case llvm::RoundingMode::NearestTiesToAway:
    return {context, Z3_mk_fpa_rna(context)};
  default:
    return {context, Z3_mk_fpa_rne(context)};
  }
}

z3::expr floatTerm(z3::context &context, const APFloat &value) {
  APInt bits = value.bitcastToAPInt();
  // Z3 leaves the leading bit of the significand implicit.
  if (&value.getSemantics() == &APFloat::x87DoubleExtended())
    bits = bits.extractBits(16, 64).concat(bits.trunc(63));
  z3::expr term = make(Z3_mk_fpa_to_fp_bv, bitsTerm(context, bits),
                       floatSort(context, value.getSemantics()));
  // A NaN keeps its payload while it stays a cast.
  return value.isNaN() ? term : term.simplify();
}

z3::expr floatLike(const z3::expr &like, double value) {
  z3::context &context = like.ctx();
  z3::sort sort = like.get_sort();
  if (std::isnan(value))
    return {context, Z3_mk_fpa_nan(context, sort)};
  if (std::isinf(value))
    return {context, Z3_mk_fpa_inf(context, sort, value < 0)};
  if (value == 0)
    return {context, Z3_mk_fpa_zero(context, sort, std::signbit(value))};
  return {context, Z3_mk_fpa_numeral_double(context, value, sort)};
}

bool isFromBits(const z3::expr &x) {
  return isKind(x, Z3_OP_FPA_TO_FP) && x.num_args() == 1 && x.arg(0).is_bv();
}

/// The bits of a NaN whose sign and payload are the variable `name`.
static z3::expr unknownNaN(const std::string &name, const z3::sort &sort) {
  z3::context &context = sort.ctx();
  unsigned fraction = sort.fpa_sbits() - 1;
  z3::expr unknown = context.bv_const(name.c_str(), fraction + 1);
  z3::expr payload = unknown.extract(fraction - 1, 0);
  return z3::concat(
      z3::concat(unknown.extract(fraction, fraction),
                 bitsTerm(context, APInt::getAllOnes(sort.fpa_ebits()))),
      z3::ite(payload == 0, bitsTerm(context, APInt::getSignMask(fraction)),
              payload));
}

static constexpr StringLiteral choicePrefix = "any nan!";

z3::expr chosenNaN(const std::string &name, const z3::sort &sort) {
  return unknownNaN(choicePrefix.str() + name, sort);
}

bool isNaNChoice(const z3::expr &term) {
  return isVariable(term) &&
         StringRef(term.decl().name().str()).starts_with(choicePrefix);
}

z3::expr bitsOfNaN(const z3::expr &x) {
  // The id names the expression for as long as a term that holds it lives.
  return isFromBits(x)
             ? x.arg(0)
             : unknownNaN("nan!" + std::to_string(x.id()), x.get_sort());
}

z3::expr bitsOfFloat(const z3::expr &x) {
  if (isFromBits(x))
    return x.arg(0);
  return z3::ite(isNaNTerm(x), bitsOfNaN(x), make(Z3_mk_fpa_to_ieee_bv, x));
}

z3::expr opaque(StringRef name, ArrayRef<z3::expr> arguments,
                const z3::sort &range) {
  z3::context &context = range.ctx();
  z3::sort_vector domain(context);
  z3::expr_vector values(context);
  for (const z3::expr &argument : arguments) {
    domain.push_back(argument.get_sort());
    values.push_back(argument);
  }
  return context.function(name.str().c_str(), domain, range)(values);
}

std::vector<z3::expr> subterms(const z3::expr &term) {
  std::vector<z3::expr> order;
  llvm::DenseSet<unsigned> seen{term.id()};
  std::vector<std::pair<z3::expr, unsigned>> stack{{term, 0}};
  while (!stack.empty()) {
    auto &[current, next] = stack.back();
    if (!current.is_app() || next == current.num_args()) {
      order.push_back(current);
      stack.pop_back();
    } else if (z3::expr argument = current.arg(next++);
               seen.insert(argument.id()).second) {
      stack.emplace_back(argument, 0);
    }
  }
  return order;
}

z3::expr withArguments(const z3::expr &application,
                       ArrayRef<z3::expr> arguments) {
  SmallVector<Z3_ast> raw(arguments.begin(), arguments.end());
  return make(Z3_update_term, application, static_cast<unsigned>(raw.size()),
              raw.data());
}

z3::expr rebuild(const z3::expr &term,
                 function_ref<z3::expr(const z3::expr &)> rule) {
  std::unordered_map<unsigned, z3::expr> rebuilt;
  for (const z3::expr &old : subterms(term)) {
    if (!old.is_app() || old.num_args() == 0) {
      rebuilt.emplace(old.id(), old);
      continue;
    }
    SmallVector<z3::expr, 4> arguments;
    for (unsigned i = 0; i < old.num_args(); ++i)
      arguments.push_back(rebuilt.at(old.arg(i).id()));
    rebuilt.emplace(old.id(), rule(withArguments(old, arguments)));
  }
  return rebuilt.at(term.id());
}

} // namespace nform::scalar
