// Conditions on the parameters, in the words of `--assume`.

#include "verify/isl/Isl.h"

#include "llvm/ADT/StringExtras.h"

#include <isl/constraint.h>

#include <sstream>

namespace nform::poly {

static std::string digitsOf(const isl::val &number) {
  std::ostringstream digits;
  digits << number;
  return digits.str();
}

namespace {
/// A sum, as its positive terms and its negated negative ones.
struct Sides {
  /// The terms of `sum` times its denominator.
  explicit Sides(const isl::aff &sum);

  static std::string text(ArrayRef<std::string> terms) {
    return terms.empty() ? "0" : llvm::join(terms, " + ");
  }
  std::string difference() const {
    std::string all = left.empty() && !right.empty() ? "" : text(left);
    for (const std::string &term : right)
      all += (all.empty() ? "-" : " - ") + term;
    return all;
  }

  std::vector<std::string> left, right;
  isl::val denominator;
};

/// That `sum` is 0, or at least 0.
struct Constraint {
  isl::aff sum;
  bool isEquality;
};
} // namespace

Sides::Sides(const isl::aff &sum)
    : denominator(isl::manage(isl_aff_get_denominator_val(sum.get()))) {
  auto add = [&](isl_val *coefficient, const std::string &name) {
    isl::val factor = isl::manage(coefficient).mul(denominator);
    if (factor.is_zero())
      return;
    std::string size = digitsOf(factor.abs());
    (factor.is_pos() ? left : right)
        .push_back(name.empty()  ? size
                   : size == "1" ? name
                                 : size + " * " + name);
  };
  for (int i = 0; i < isl_aff_dim(sum.get(), isl_dim_param); ++i)
    add(isl_aff_get_coefficient_val(sum.get(), isl_dim_param, i),
        isl_aff_get_dim_name(sum.get(), isl_dim_param, i));
  for (int i = 0; i < isl_aff_dim(sum.get(), isl_dim_div); ++i) {
    if (isl::manage(isl_aff_get_coefficient_val(sum.get(), isl_dim_div, i))
            .is_zero())
      continue;
    Sides ratio(isl::manage(isl_aff_get_div(sum.get(), i)));
    bool isOneTerm = ratio.left.size() == 1 && ratio.right.empty();
    add(isl_aff_get_coefficient_val(sum.get(), isl_dim_div, i),
        formatv(isOneTerm ? "({0} floordiv {1})" : "(({0}) floordiv {1})",
                ratio.difference(), digitsOf(ratio.denominator)));
  }
  add(isl_aff_get_constant_val(sum.get()), "");
}

std::string describeValue(const isl::pw_aff &value) {
  std::vector<std::string> pieces;
  value.foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
    pieces.push_back(Sides(piece.at(0)).difference());
  });
  return llvm::join(pieces, " or ");
}

static std::vector<Constraint> constraintsOf(const isl::basic_set &part) {
  std::unique_ptr<isl_constraint_list, decltype(&isl_constraint_list_free)>
      list(isl_basic_set_get_constraint_list(part.get()),
           isl_constraint_list_free);
  std::vector<Constraint> constraints;
  for (int i = 0; i < isl_constraint_list_size(list.get()); ++i) {
    std::unique_ptr<isl_constraint, decltype(&isl_constraint_free)> one(
        isl_constraint_list_get_at(list.get(), i), isl_constraint_free);
    constraints.push_back(
        {isl::manage(isl_constraint_get_aff(one.get())),
         isl_constraint_is_equality(one.get()) == isl_bool_true});
  }
  return constraints;
}

/// The two sides in `relation`, with a lone number on the right.
static std::string relate(const Sides &sides, StringRef relation,
                          StringRef converse) {
  std::string left = Sides::text(sides.left), right = Sides::text(sides.right);
  return llvm::all_of(left, llvm::isDigit)
             ? formatv("{0} {1} {2}", right, converse, left)
             : formatv("{0} {1} {2}", left, relation, right);
}

std::vector<std::string> describeComplement(const isl::set &values,
                                            const isl::set &context) {
  isl::set outside = values.gist(context).coalesce();
  // Sizes that must agree read best as an equation.
  if (outside.n_basic_set() == 2) {
    isl::set inside = outside.complement().coalesce();
    isl::basic_set hull = inside.affine_hull();
    std::vector<Constraint> equations = constraintsOf(hull);
    if (equations.size() == 1 && inside.is_equal(hull))
      return {relate(Sides(equations[0].sum), "==", "==")};
  }
  std::vector<std::string> conditions;
  isl::manage(isl_set_compute_divs(outside.release()))
      .foreach_basic_set([&](const isl::basic_set &part) {
        std::vector<std::string> alternatives;
        for (const auto &[sum, isEquality] : constraintsOf(part))
          alternatives.push_back(
              isEquality ? relate(Sides(sum), "!=", "!=")
                         : relate(Sides(sum.add_constant(1)), "<=", ">="));
        llvm::sort(alternatives);
        conditions.push_back(llvm::join(alternatives, " or "));
      });
  return conditions;
}

} // namespace nform::poly
