#include "verify/scalar/Tactics.h"

#include <gtest/gtest.h>

namespace nform::scalar {
namespace {

/// Random terms over two variables. `decide` tries edge values before any
/// tactic, which would hide a tactic that proves too much; so they are tested
/// directly.
class ScalarTactics : public testing::Test {
protected:
  unsigned below(unsigned limit) { return random() % limit; }

  z3::expr bitsValue() {
    static const int edges[] = {0, 1, -1, 2, 7, 15, -16, 127, -128};
    return context.bv_val(
        below(3) ? edges[below(std::size(edges))] : below(256), 8);
  }
  z3::expr bits(unsigned depth) {
    if (depth == 0)
      return below(3) == 0 ? bitsValue()
                           : context.bv_const(below(2) ? "x" : "y", 8);
    z3::expr a = bits(depth - 1), b = bits(below(depth));
    const z3::expr choices[] = {
        a + b,
        a - b,
        a * b,
        -a,
        ~a,
        a / b,
        z3::udiv(a, b),
        z3::srem(a, b),
        z3::urem(a, b),
        a & b,
        a ^ b,
        z3::shl(a, b),
        z3::lshr(a, b),
        z3::ashr(a, b),
        z3::ite(a < b, a, -b),
        z3::ite(z3::ule(a, b), b, a + 1),
        z3::ite(a != b, a, ~b),
        (z3::sext(a, 8) * z3::zext(b, 8)).extract(13, 6),
        z3::sext(a.extract(0, 0) | b.extract(7, 7), 7)};
    return choices[below(std::size(choices))];
  }

  z3::expr floatValue() {
    static const double edges[] = {
        0, -0.0,    1,      -1,           2,        -2, 0.25,
        3, 0x1p-14, 0x1p15, 1.0009765625, HUGE_VAL, NAN};
    return floatLike(context.fpa_const<16>("x"),
                     edges[below(std::size(edges))]);
  }
  z3::expr floats(unsigned depth) {
    if (depth == 0)
      return below(2) ? floatValue()
                      : context.fpa_const<16>(below(2) ? "x" : "y");
    z3::expr a = floats(depth - 1), b = floats(below(depth));
    const z3::expr choices[] = {
        make(Z3_mk_fpa_neg, a),       rounded(Z3_mk_fpa_add, a, b),
        rounded(Z3_mk_fpa_sub, a, b), rounded(Z3_mk_fpa_mul, a, b),
        rounded(Z3_mk_fpa_div, a, b), rounded(Z3_mk_fpa_fma, a, b, floats(0))};
    return choices[below(std::size(choices))];
  }

  z3::expr valueAt(z3::expr term, const z3::expr &x, const z3::expr &y) {
    z3::expr_vector from(context), to(context);
    for (const auto &[name, value] : {std::pair("x", x), std::pair("y", y)}) {
      from.push_back(context.constant(name, value.get_sort()));
      to.push_back(value);
    }
    return term.substitute(from, to).simplify();
  }

  z3::context context;
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937 random{1};
};

TEST_F(ScalarTactics, FalseClaimsStayFalseOverTheIntegers) {
  for (unsigned trial = 0; trial < 300; ++trial) {
    z3::expr term = bits(1 + below(3)), x = bitsValue(), y = bitsValue();
    z3::expr claim = context.bv_const("x", 8) != x ||
                     context.bv_const("y", 8) != y ||
                     term != valueAt(term, x, y);
    z3::solver solver(context, z3::solver::simple());
    solver.set("rlimit", 200'000U);
    solver.add(!overIntegers(claim).claim);
    ASSERT_NE(solver.check(), z3::unsat) << claim;
  }
}

TEST_F(ScalarTactics, RespellingFloatsKeepsTheirValues) {
  unsigned respelled = 0;
  for (unsigned trial = 0; trial < 500; ++trial) {
    z3::expr term = floats(1 + below(3)), simple = simplifyFloats(term);
    respelled += !z3::eq(term, simple);
    for (unsigned point = 0; point < 8; ++point) {
      z3::expr x = floatValue(), y = floatValue();
      ASSERT_TRUE(valueAt(term == simple, x, y).is_true())
          << term << " at " << x << ", " << y;
    }
  }
  EXPECT_GT(respelled, 100U);
}

} // namespace
} // namespace nform::scalar
