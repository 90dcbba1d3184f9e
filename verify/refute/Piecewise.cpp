#include "verify/refute/Piecewise.h"

#include "verify/model/Term.h"

#include <isl/constraint.h>

namespace nform::search {

[[noreturn]] static void tooWide() {
  throw std::overflow_error("a number needs more than 64 bits");
}

int64_t toInt64(const isl::val &value) {
  if (!value.is_int() || value.abs().gt(INT64_MAX))
    tooWide();
  return value.num_si();
}

Piecewise::Form::Form(const isl::aff &value) {
  isl::val scale = isl::manage(isl_aff_get_denominator_val(value.get()));
  auto factor = [&](isl_dim_type type, int position) {
    return toInt64(
        isl::manage(isl_aff_get_coefficient_val(value.get(), type, position))
            .mul(scale));
  };
  denominator = toInt64(scale);
  constant = toInt64(value.constant_val().mul(scale));
  for (int i = 0; i < isl_aff_dim(value.get(), isl_dim_in); ++i)
    factors.push_back(factor(isl_dim_in, i));
  for (int i = 0; i < isl_aff_dim(value.get(), isl_dim_div); ++i)
    if (int64_t used = factor(isl_dim_div, i)) {
      floorFactors.push_back(used);
      floors.emplace_back(isl::manage(isl_aff_get_div(value.get(), i)));
    }
}

int64_t Piecewise::Form::numerator(ArrayRef<int64_t> point) const {
  int64_t total = constant;
  auto add = [&](int64_t a, int64_t b) {
    if (__builtin_mul_overflow(a, b, &a) ||
        __builtin_add_overflow(total, a, &total))
      tooWide();
  };
  for (size_t i = 0; i < factors.size(); ++i)
    add(factors[i], point[i]);
  for (size_t i = 0; i < floors.size(); ++i)
    add(floorFactors[i], floors[i].at(point));
  return total;
}

int64_t Piecewise::Form::at(ArrayRef<int64_t> point) const {
  return llvm::divideFloorSigned(numerator(point), denominator);
}

Piecewise::Piecewise(const isl::map &function) {
  std::vector<std::pair<isl::basic_set, isl::multi_aff>> parts;
  function.as_pw_multi_aff().foreach_piece(
      [&](isl::set domain, const isl::multi_aff &values) {
        isl::manage(isl_set_compute_divs(domain.release()))
            .foreach_basic_set([&](const isl::basic_set &part) {
              parts.emplace_back(part, values);
            });
      });
  for (auto &[domain, values] : parts) {
    Piece &piece = pieces.emplace_back();
    for (unsigned i = 0; i < values.size(); ++i)
      piece.results.emplace_back(values.at(static_cast<int>(i)));
    std::unique_ptr<isl_constraint_list, decltype(&isl_constraint_list_free)>
        constraints(isl_basic_set_get_constraint_list(domain.get()),
                    isl_constraint_list_free);
    if (!constraints)
      isl::exception::throw_last_error(function.ctx());
    for (int i = 0; i < isl_constraint_list_size(constraints.get()); ++i) {
      std::unique_ptr<isl_constraint, decltype(&isl_constraint_free)>
          constraint(isl_constraint_list_get_at(constraints.get(), i),
                     isl_constraint_free);
      (isl_constraint_is_equality(constraint.get()) ? piece.zero
                                                    : piece.nonNegative)
          .emplace_back(isl::manage(isl_constraint_get_aff(constraint.get())));
    }
  }
}

std::optional<interp::Shape> Piecewise::at(ArrayRef<int64_t> point) const {
  for (const Piece &piece : pieces) {
    if (llvm::any_of(piece.zero,
                     [&](const Form &f) { return f.numerator(point) != 0; }) ||
        llvm::any_of(piece.nonNegative,
                     [&](const Form &f) { return f.numerator(point) < 0; }))
      continue;
    interp::Shape image;
    for (const Form &result : piece.results)
      image.push_back(result.at(point));
    return image;
  }
  return std::nullopt;
}

isl::map atSizes(const isl::map &map, const isl::set &sizes) {
  isl::map fixed = map.intersect_params(sizes);
  for (int i = 0; i < isl_map_dim(fixed.get(), isl_dim_param); ++i) {
    const char *name = isl_map_get_dim_name(fixed.get(), isl_dim_param, i);
    int position = isl_set_find_dim_by_name(sizes.get(), isl_dim_param, name);
    if ((position < 0 ||
         !isl_set_involves_dims(sizes.get(), isl_dim_param, position, 1)) &&
        isl_map_involves_dims(fixed.get(), isl_dim_param, i, 1))
      throw model::Unsupported{{}, "a size is not affine"};
  }
  return fixed.project_out_all_params().coalesce();
}

isl::set atSizes(const isl::set &set, const isl::set &sizes) {
  return atSizes(poly::mapTo(set, 0), sizes).domain();
}

} // namespace nform::search
