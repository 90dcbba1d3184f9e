#include "verify/scalar/Tactics.h"

#include "llvm/ADT/DynamicAPInt.h"

#include <map>
#include <unordered_map>

namespace nform::scalar {
namespace {

using Big = llvm::DynamicAPInt;

Big powerOfTwo(unsigned exponent) {
  return Big(APInt::getOneBitSet(exponent + 2, exponent));
}

/// An integer that is congruent to a bit-vector, and bounds on it. Reducing it
/// only where an op looks at the sign keeps ring identities syntactic.
struct Residue {
  z3::expr term;
  Big lowest, highest;
};

class IntegerTranslation {
public:
  explicit IntegerTranslation(z3::context &context)
      : context(context), facts(context) {}

  IntegerClaim run(const z3::expr &claim) {
    std::vector<z3::expr> parts = subterms(claim);
    auto has = [&](Z3_decl_kind kind) {
      return llvm::any_of(
          parts, [&](const z3::expr &part) { return isKind(part, kind); });
    };
    mostlyUnsigned = (has(Z3_OP_BUDIV) || has(Z3_OP_BUREM)) &&
                     !has(Z3_OP_BSDIV) && !has(Z3_OP_BSREM);
    for (const z3::expr &term : parts) {
      if (term.is_bv())
        residues.emplace(term.id(), translateBits(term));
      else
        others.emplace(term.id(), translateOther(term));
    }
    return {z3::implies(z3::mk_and(facts), others.at(claim.id())), variables};
  }

private:
  z3::expr number(const Big &value) {
    std::string digits;
    llvm::raw_string_ostream(digits) << value;
    return context.int_val(digits.c_str());
  }
  z3::expr fresh(const z3::sort &sort) {
    return {context, Z3_mk_fresh_const(context, "int", sort)};
  }
  Residue between(const Big &lowest, const Big &highest) {
    z3::expr value = fresh(context.int_sort());
    facts.push_back(number(lowest) <= value && value <= number(highest));
    return {value, lowest, highest};
  }
  Residue exactNumber(const Big &value) {
    return {number(value), value, value};
  }

  /// The representative of `value` that `width` bits hold.
  Residue reduce(const Residue &value, unsigned width, bool isSigned) {
    Big modulus = powerOfTwo(width),
        lowest = isSigned ? -powerOfTwo(width - 1) : Big(0);
    Big highest = lowest + modulus - 1;
    Big first = floorDiv(value.lowest - lowest, modulus),
        last = floorDiv(value.highest - lowest, modulus);
    if (first == last) {
      Big shift = first * modulus;
      return first == 0 ? value
                        : Residue{value.term - number(shift),
                                  value.lowest - shift, value.highest - shift};
    }
    auto key = std::tuple(value.term.id(), width, isSigned);
    if (auto found = reduced.find(key); found != reduced.end())
      return found->second;
    z3::expr term = value.term - between(first, last).term * number(modulus);
    facts.push_back(number(lowest) <= term && term <= number(highest));
    return reduced.emplace(key, Residue{term, lowest, highest}).first->second;
  }
  const Residue &residue(const z3::expr &bits) {
    return residues.at(bits.id());
  }
  Residue valueOf(const z3::expr &bits, bool isSigned) {
    return reduce(residue(bits), widthOf(bits), isSigned);
  }

  static Residue sum(const Residue &a, const Residue &b) {
    return {a.term + b.term, a.lowest + b.lowest, a.highest + b.highest};
  }
  static Residue opposite(const Residue &a) {
    return {-a.term, -a.highest, -a.lowest};
  }
  /// Z3 is slow to find by itself that multiples of one factor lie at least
  /// that factor apart.
  void relateMultiples(const z3::expr &factor, const z3::expr &count,
                       const z3::expr &multiple) {
    auto &known = multiples[factor.id()];
    constexpr size_t mostRelated = 6;
    if (factor.is_numeral() || count.is_numeral() ||
        known.size() == mostRelated)
      return;
    z3::expr size = z3::ite(factor < 0, -factor, factor);
    for (auto &[otherCount, otherMultiple] : known) {
      z3::expr steps = count - otherCount;
      z3::expr gap = z3::ite(factor < 0, otherMultiple - multiple,
                             multiple - otherMultiple);
      for (int k : {-1, 0, 1})
        facts.push_back(z3::implies(steps >= k, gap >= k * size) &&
                        z3::implies(steps <= k, gap <= k * size));
    }
    known.emplace_back(count, multiple);
  }
  Residue product(const Residue &a, const Residue &b) {
    auto [lowest, highest] =
        std::minmax({a.lowest * b.lowest, a.lowest * b.highest,
                     a.highest * b.lowest, a.highest * b.highest});
    z3::expr term = a.term * b.term;
    relateMultiples(a.term, b.term, term);
    relateMultiples(b.term, a.term, term);
    return {term, lowest, highest};
  }
  Residue shiftedDown(const Residue &a, unsigned count) {
    Big divisor = powerOfTwo(count);
    return count == 0
               ? a
               : Residue{a.term / number(divisor), floorDiv(a.lowest, divisor),
                         floorDiv(a.highest, divisor)};
  }

  /// Quotient and remainder. With a divisor of zero both are only bounded: the
  /// remainder is the dividend, as in Z3, and the quotient any residue.
  std::pair<Residue, Residue> divide(const z3::expr &term, bool isSigned) {
    auto key = std::tuple(term.arg(0).id(), term.arg(1).id(), isSigned);
    if (auto found = divisions.find(key); found != divisions.end())
      return found->second;
    Residue a = valueOf(term.arg(0), isSigned),
            b = valueOf(term.arg(1), isSigned);
    unsigned width = widthOf(term);
    Big half = powerOfTwo(width - 1);
    Residue quotient = b.lowest > 0
                           ? between(std::min(Big(0), a.lowest / b.lowest),
                                     std::max(Big(0), a.highest / b.lowest))
                       : isSigned ? between(-half, half)
                                  : between(Big(0), half * 2 - 1);
    z3::expr rest = a.term - product(quotient, b).term;
    z3::expr size =
        b.lowest >= 0 ? b.term : z3::ite(b.term < 0, -b.term, b.term);
    facts.push_back(z3::ite(a.term >= 0, 0 <= rest && rest <= a.term,
                            a.term <= rest && rest <= 0));
    facts.push_back(b.term == 0 || (-size < rest && rest < size));
    Residue remainder{rest, std::min(Big(0), a.lowest),
                      std::max(Big(0), a.highest)};
    return divisions.emplace(key, std::pair(quotient, remainder)).first->second;
  }

  std::optional<Residue> translateWithConstant(const z3::expr &term) {
    if (term.num_args() != 2)
      return std::nullopt;
    bool swap = isKind(term, Z3_OP_BAND) && term.arg(0).is_numeral();
    z3::expr a = term.arg(swap ? 1 : 0), b = term.arg(swap ? 0 : 1);
    if (!b.is_numeral() || !b.is_bv())
      return std::nullopt;
    APInt constant = numeralBits(b);
    if (isKind(term, Z3_OP_BAND)) {
      if (constant.isMask())
        return reduce(residue(a), constant.countr_one(), false);
      if ((~constant).isMask())
        return sum(residue(a),
                   opposite(reduce(residue(a), constant.countr_zero(), false)));
      return std::nullopt;
    }
    unsigned count = constant.getLimitedValue(widthOf(term));
    if (isKind(term, Z3_OP_BSHL))
      return product(residue(a), exactNumber(powerOfTwo(count)));
    return shiftedDown(valueOf(a, isKind(term, Z3_OP_BASHR)), count);
  }

  std::optional<Residue> translateKnown(const z3::expr &term) {
    auto argument = [&](unsigned i) { return residue(term.arg(i)); };
    auto accumulate = [&](auto combine) {
      Residue result = argument(0);
      for (unsigned i = 1; i < term.num_args(); ++i)
        result = combine(result, argument(i));
      return result;
    };
    switch (term.decl().decl_kind()) {
    case Z3_OP_BNUM:
      return exactNumber(Big(numeralBits(term)));
    case Z3_OP_BADD:
      return accumulate(sum);
    case Z3_OP_BMUL:
      return accumulate(
          [&](const Residue &a, const Residue &b) { return product(a, b); });
    case Z3_OP_BSUB:
      return accumulate([](const Residue &a, const Residue &b) {
        return sum(a, opposite(b));
      });
    case Z3_OP_BNEG:
      return opposite(argument(0));
    case Z3_OP_BNOT:
      return sum(opposite(argument(0)), exactNumber(Big(-1)));
    case Z3_OP_BSDIV:
      return divide(term, true).first;
    case Z3_OP_BUDIV:
      return divide(term, false).first;
    case Z3_OP_BSREM:
      return divide(term, true).second;
    case Z3_OP_BUREM:
      return divide(term, false).second;
    case Z3_OP_SIGN_EXT:
      return valueOf(term.arg(0), true);
    case Z3_OP_ZERO_EXT:
      return valueOf(term.arg(0), false);
    case Z3_OP_EXTRACT:
      return shiftedDown(argument(0), term.lo());
    case Z3_OP_ITE:
      return Residue{z3::ite(others.at(term.arg(0).id()), argument(1).term,
                             argument(2).term),
                     std::min(argument(1).lowest, argument(2).lowest),
                     std::max(argument(1).highest, argument(2).highest)};
    case Z3_OP_BAND:
    case Z3_OP_BOR:
    case Z3_OP_BXOR:
      if (widthOf(term) == 1 && term.num_args() == 2)
        return translateLogic(term);
      return isKind(term, Z3_OP_BAND) ? translateWithConstant(term)
                                      : std::nullopt;
    case Z3_OP_BSHL:
    case Z3_OP_BLSHR:
    case Z3_OP_BASHR:
      return translateWithConstant(term);
    default:
      return std::nullopt;
    }
  }

  Residue translateLogic(const z3::expr &term) {
    z3::expr a = valueOf(term.arg(0), true).term != 0,
             b = valueOf(term.arg(1), true).term != 0;
    z3::expr holds = isKind(term, Z3_OP_BAND)  ? a && b
                     : isKind(term, Z3_OP_BOR) ? a || b
                                               : a != b;
    return {z3::ite(holds, context.int_val(-1), context.int_val(0)), Big(-1),
            Big(0)};
  }

  Residue translateBits(const z3::expr &term) {
    unsigned width = widthOf(term);
    if (std::optional<Residue> known =
            term.is_app() ? translateKnown(term) : std::nullopt) {
      // Repeated squaring must not make the bounds huge.
      bool isHuge = known->highest - known->lowest > powerOfTwo(4 * width) ||
                    abs(known->highest) > powerOfTwo(4 * width);
      return isHuge ? reduce(*known, width, true) : *known;
    }
    Big lowest = mostlyUnsigned ? Big(0) : -powerOfTwo(width - 1);
    Residue unknown = between(lowest, lowest + powerOfTwo(width) - 1);
    if (isVariable(term))
      variables.emplace_back(term, unknown.term);
    return unknown;
  }

  z3::expr translateComparison(const z3::expr &term) {
    z3::expr a = term.arg(0), b = term.arg(1);
    auto less = [&](const z3::expr &x, const z3::expr &y, bool isSigned) {
      return valueOf(x, isSigned).term < valueOf(y, isSigned).term;
    };
    auto equal = [&] {
      return (residue(a).term == residue(b).term) ||
             valueOf(a, !mostlyUnsigned).term ==
                 valueOf(b, !mostlyUnsigned).term;
    };
    switch (term.decl().decl_kind()) {
    case Z3_OP_EQ:
      return equal();
    case Z3_OP_DISTINCT:
      return !equal();
    case Z3_OP_SLT:
      return less(a, b, true);
    case Z3_OP_SGT:
      return less(b, a, true);
    case Z3_OP_SLEQ:
      return !less(b, a, true);
    case Z3_OP_SGEQ:
      return !less(a, b, true);
    case Z3_OP_ULT:
      return less(a, b, false);
    case Z3_OP_UGT:
      return less(b, a, false);
    case Z3_OP_ULEQ:
      return !less(b, a, false);
    case Z3_OP_UGEQ:
      return !less(a, b, false);
    default:
      return fresh(term.get_sort());
    }
  }

  z3::expr translateOther(const z3::expr &term) {
    if (!term.is_app())
      return fresh(term.get_sort());
    if (term.is_bool() && term.num_args() == 2 && term.arg(0).is_bv() &&
        term.arg(1).is_bv())
      return translateComparison(term);
    SmallVector<z3::expr, 4> arguments;
    for (unsigned i = 0; i < term.num_args(); ++i) {
      if (!term.arg(i).is_bool() && !term.arg(i).is_int())
        return fresh(term.get_sort());
      arguments.push_back(others.at(term.arg(i).id()));
    }
    return arguments.empty() ? term : withArguments(term, arguments);
  }

  z3::context &context;
  z3::expr_vector facts;
  /// Variables take the range in which they are divided, to save a reduction.
  bool mostlyUnsigned = false;
  std::unordered_map<unsigned, Residue> residues;
  std::unordered_map<unsigned, z3::expr> others;
  std::map<std::tuple<unsigned, unsigned, bool>, Residue> reduced;
  std::map<std::tuple<unsigned, unsigned, bool>, std::pair<Residue, Residue>>
      divisions;
  std::unordered_map<unsigned, std::vector<std::pair<z3::expr, z3::expr>>>
      multiples;
  std::vector<std::pair<z3::expr, z3::expr>> variables;
};

} // namespace

IntegerClaim overIntegers(const z3::expr &claim) {
  return IntegerTranslation(claim.ctx()).run(claim);
}

} // namespace nform::scalar
