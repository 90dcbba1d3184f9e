#include "verify/scalar/Tactics.h"

#include <cmath>
#include <random>

namespace nform::scalar {
namespace {

z3::expr negated(const z3::expr &x) {
  if (isKind(x, Z3_OP_FPA_NEG))
    return x.arg(0);
  z3::expr result = make(Z3_mk_fpa_neg, x);
  return isNumber(x) ? result.simplify() : result;
}

/// Takes a negation off `x`, and says whether there was one.
bool stripSign(z3::expr &x) {
  if (!isKind(x, Z3_OP_FPA_NEG) &&
      !(isNumber(x) && isNegativeTerm(x).simplify().is_true()))
    return false;
  x = negated(x);
  return true;
}

bool isFloatNumber(const z3::expr &x, double value) {
  return isNumber(x) && (x == floatLike(x, value)).simplify().is_true();
}

/// `1 / x`, if both are normal powers of two.
std::optional<z3::expr> exactInverse(const z3::expr &x) {
  auto isPowerOfTwo = [](const z3::expr &value) {
    return (make(Z3_mk_fpa_is_normal, value) &&
            make(Z3_mk_fpa_to_ieee_bv, value)
                    .extract(value.get_sort().fpa_sbits() - 2, 0) == 0)
        .simplify()
        .is_true();
  };
  if (!isNumber(x) || !isPowerOfTwo(x))
    return std::nullopt;
  z3::expr inverse = rounded(Z3_mk_fpa_div, floatLike(x, 1), x).simplify();
  return isPowerOfTwo(inverse) ? std::optional(inverse) : std::nullopt;
}

z3::expr orderedSum(z3::expr a, z3::expr b) {
  if (b.id() < a.id())
    std::swap(a, b);
  if (isFloatNumber(a, -0.0) || isFloatNumber(b, -0.0))
    return isFloatNumber(a, -0.0) ? b : a;
  return rounded(Z3_mk_fpa_add, a, b);
}

/// Rounding to nearest is symmetric, so signs move out of a product.
z3::expr orderedProduct(z3::expr a, z3::expr b) {
  bool negative = stripSign(a) != stripSign(b);
  if (isNumber(a) || (!isNumber(b) && b.id() < a.id()))
    std::swap(a, b);
  z3::expr product = isFloatNumber(b, 1)   ? a
                     : isFloatNumber(b, 2) ? orderedSum(a, a)
                                           : rounded(Z3_mk_fpa_mul, a, b);
  return negative ? negated(product) : product;
}

z3::expr orderedQuotient(z3::expr a, z3::expr b) {
  if (std::optional<z3::expr> inverse = exactInverse(b))
    return orderedProduct(a, *inverse);
  bool negative = stripSign(a) != stripSign(b);
  z3::expr quotient = rounded(Z3_mk_fpa_div, a, b);
  return negative ? negated(quotient) : quotient;
}

z3::expr orderedFma(z3::expr a, z3::expr b, const z3::expr &c) {
  bool negative = stripSign(a) != stripSign(b);
  if (b.id() < a.id())
    std::swap(a, b);
  if (isFloatNumber(c, -0.0) || isFloatNumber(a, 1) || isFloatNumber(b, 1) ||
      isFloatNumber(a, 0) || isFloatNumber(b, 0))
    return orderedSum(orderedProduct(negative ? negated(a) : a, b), c);
  return rounded(Z3_mk_fpa_fma, negative ? negated(a) : a, b, c);
}

z3::expr simplifyFloat(const z3::expr &term) {
  if (isKind(term, Z3_OP_FPA_NEG))
    return negated(term.arg(0));
  if (!isKind(term.arg(0), Z3_OP_FPA_RM_NEAREST_TIES_TO_EVEN))
    return term;
  switch (term.decl().decl_kind()) {
  case Z3_OP_FPA_ADD:
    return orderedSum(term.arg(1), term.arg(2));
  case Z3_OP_FPA_SUB:
    return orderedSum(term.arg(1), negated(term.arg(2)));
  case Z3_OP_FPA_MUL:
    return orderedProduct(term.arg(1), term.arg(2));
  case Z3_OP_FPA_DIV:
    return orderedQuotient(term.arg(1), term.arg(2));
  case Z3_OP_FPA_FMA:
    return orderedFma(term.arg(1), term.arg(2), term.arg(3));
  default:
    return term;
  }
}

class Sampler {
public:
  explicit Sampler(ArrayRef<z3::expr> parts) {
    for (const z3::expr &part : parts)
      if (isNumber(part))
        numerals.push_back(part);
  }

  /// Early trials keep to the plainest values, which make the best witnesses.
  std::optional<z3::expr> valueFor(const z3::expr &variable, unsigned trial) {
    z3::context &context = variable.ctx();
    if (variable.is_bool())
      return context.bool_val(trial > 2 && below(4) == 0);
    if (trial > 8 && !numerals.empty() && below(4) == 0) {
      const z3::expr &numeral = numerals[below(numerals.size())];
      if (z3::eq(numeral.get_sort(), variable.get_sort()))
        return numeral.is_bv()
                   ? (numeral + (static_cast<int>(below(3)) - 1)).simplify()
                   : numeral;
    }
    unsigned choice = trial < 3 ? trial : below(std::min(trial, 14U));
    static const int small[] = {0, 1, -1, 2, 3, -2, 7};
    if (variable.is_int())
      return context.int_val(small[choice % std::size(small)]);
    if (variable.is_bv()) {
      unsigned width = widthOf(variable);
      if (choice < std::size(small))
        return bitsTerm(context,
                        APInt(64, small[choice], true).sextOrTrunc(width));
      return bitsTerm(context, wideBits(width, choice - std::size(small)));
    }
    if (!variable.is_fpa())
      return std::nullopt;
    static const double plain[] = {0.0,      -0.0, 1,         -1,
                                   HUGE_VAL, NAN,  -HUGE_VAL, -0.5};
    if (choice < std::size(plain))
      return floatLike(variable, plain[choice]);
    z3::sort sort = variable.get_sort();
    APInt exponent = choice < 12
                         ? APInt::getSignedMaxValue(sort.fpa_ebits()) + below(3)
                         : randomBits(sort.fpa_ebits());
    APInt bits =
        randomBits(1).concat(exponent).concat(randomBits(sort.fpa_sbits() - 1));
    return make(Z3_mk_fpa_to_fp_bv, bitsTerm(context, bits), sort).simplify();
  }

private:
  unsigned below(size_t limit) { return random() % limit; }
  APInt randomBits(unsigned width) {
    return APInt(64, random()).sextOrTrunc(width);
  }
  APInt wideBits(unsigned width, unsigned choice) {
    if (choice < 2)
      return APInt::getSignedMinValue(width) - choice;
    if (choice < 4)
      return APInt::getOneBitSet(width, below(width)) - (choice - 2);
    return randomBits(width);
  }

  std::vector<z3::expr> numerals;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): verdicts must repeat.
  std::mt19937_64 random{1};
};

} // namespace

z3::expr simplifyFloats(const z3::expr &term) {
  return rebuild(term, simplifyFloat);
}

bool isCostly(const z3::expr &application) {
  if (!application.is_app())
    return false;
  switch (application.decl().decl_kind()) {
  case Z3_OP_FPA_ADD:
  case Z3_OP_FPA_SUB:
  case Z3_OP_FPA_MUL:
  case Z3_OP_FPA_DIV:
  case Z3_OP_FPA_FMA:
  case Z3_OP_FPA_SQRT:
    return isKind(application.arg(0), Z3_OP_FPA_RM_NEAREST_TIES_TO_EVEN);
  case Z3_OP_BMUL:
  case Z3_OP_BSDIV:
  case Z3_OP_BUDIV:
  case Z3_OP_BSREM:
  case Z3_OP_BUREM:
  case Z3_OP_BSDIV_I:
  case Z3_OP_BUDIV_I:
  case Z3_OP_BSREM_I:
  case Z3_OP_BUREM_I:
    return widthOf(application) > 8;
  default:
    return false;
  }
}

z3::expr abstractCostlyOps(const z3::expr &claim) {
  z3::expr_vector laws(claim.ctx());
  z3::expr abstract = rebuild(claim, [&](const z3::expr &term) {
    if (!isCostly(term) || (isKind(term, Z3_OP_BMUL) && term.num_args() == 2 &&
                            isNumber(term.arg(0))))
      return term;
    SmallVector<z3::expr, 3> arguments;
    for (unsigned i = term.is_fpa() ? 1 : 0; i < term.num_args(); ++i)
      arguments.push_back(term.arg(i));
    std::string name = "abstract!" + term.decl().name().str();
    z3::expr result = opaque(name, arguments, term.get_sort());
    if (term.is_fpa())
      for (const z3::expr &argument : arguments)
        laws.push_back(z3::implies(isNaNTerm(argument), isNaNTerm(result)));
    if (llvm::is_contained(
            {Z3_OP_FPA_ADD, Z3_OP_FPA_MUL, Z3_OP_FPA_FMA, Z3_OP_BMUL},
            term.decl().decl_kind())) {
      std::swap(arguments[0], arguments[1]);
      laws.push_back(result == opaque(name, arguments, term.get_sort()));
    }
    return result;
  });
  return z3::implies(z3::mk_and(laws), abstract);
}

std::optional<z3::model> sampleCounterexample(const z3::expr &claim,
                                              unsigned trials) {
  std::vector<z3::expr> parts = subterms(claim);
  Sampler sampler(parts);
  llvm::erase_if(parts, [](const z3::expr &part) { return !isVariable(part); });
  for (unsigned trial = 0; trial < trials; ++trial) {
    z3::model model(claim.ctx());
    for (const z3::expr &variable : parts)
      if (std::optional<z3::expr> value = sampler.valueFor(variable, trial)) {
        z3::func_decl declaration = variable.decl();
        model.add_const_interp(declaration, *value);
      }
    if (model.eval(claim, true).is_false())
      return model;
  }
  return std::nullopt;
}

} // namespace nform::scalar
