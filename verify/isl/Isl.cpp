#include "verify/isl/Isl.h"

#include "rewrite/SolverStop.h"

#include "llvm/ADT/StringExtras.h"

#include <isl/options.h>

#include <condition_variable>
#include <sstream>

namespace nform::poly {

Context::Context(const Budget &budget)
    : owner(makeSolverContext()), raw(owner.get()), budget(budget) {
  isl_options_set_on_error(raw, ISL_ON_ERROR_CONTINUE);
  isl_ctx_set_max_operations(raw, budget.steps);
  if (!budget.deadline && !budget.memory)
    return;
  watchdog = std::jthread([this](const std::stop_token &stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    while (!stopped.wait_for(lock, stop, std::chrono::milliseconds(20),
                             [&] { return stop.stop_requested(); }))
      if (this->budget.exhausted())
        return isl_ctx_abort(raw);
  });
}

void Context::resetSteps() { isl_ctx_reset_operations(raw); }

std::string Context::explain(const isl::exception &error) const {
  if (budget.pastDeadline())
    return "the time ran out (--timeout)";
  if (isl_ctx_aborted(raw))
    return "the memory limit was reached (--memory)";
  if (dynamic_cast<const isl::exception_quota *>(&error) || isSpent(raw))
    return "the solver steps ran out (--budget)";
  return std::string("isl failed: ") + error.what();
}

static bool checked(isl_bool answer, isl::ctx ctx) {
  if (answer == isl_bool_error)
    isl::exception::throw_last_error(ctx);
  return answer == isl_bool_true;
}

isl::val number(isl::ctx ctx, const APInt &value, bool isSigned) {
  if (isSigned && value.getSignificantBits() <= 64)
    return isl::val(ctx, value.getSExtValue());
  return isl::val(ctx, llvm::toString(value, 10, isSigned));
}

isl::val powerOfTwo(isl::ctx ctx, unsigned exponent) {
  return isl::val(ctx, exponent).pow2();
}

APInt toBits(const isl::val &value, unsigned width) {
  std::ostringstream digits;
  digits << value.mod(powerOfTwo(value.ctx(), width));
  return APInt(width + 8, digits.str(), 10).trunc(width);
}

isl::set universe(isl::ctx ctx, unsigned dims) {
  return isl::manage(isl_set_universe(isl_space_set_alloc(ctx.get(), 0, dims)));
}

isl::set noParameters(isl::ctx ctx) { return universe(ctx, 0).params(); }

static isl_local_space *localSpace(isl::ctx ctx, unsigned dims) {
  return isl_local_space_from_space(isl_space_set_alloc(ctx.get(), 0, dims));
}

isl::pw_aff constant(const isl::val &value, unsigned dims) {
  return isl::manage(
      isl_aff_val_on_domain(localSpace(value.ctx(), dims), value.copy()));
}

isl::pw_aff dimension(isl::ctx ctx, unsigned position, unsigned dims) {
  return isl::manage(
      isl_aff_var_on_domain(localSpace(ctx, dims), isl_dim_set, position));
}

isl::pw_aff parameter(isl::ctx ctx, const std::string &name, unsigned dims) {
  isl::id id = isl::manage(isl_id_alloc(ctx.get(), name.c_str(), nullptr));
  return isl::pw_aff::param_on_domain(universe(ctx, dims), id);
}

isl::set lift(const isl::set &set, unsigned dims) {
  unsigned more = dims - set.tuple_dim();
  return more ? isl::manage(isl_set_add_dims(set.copy(), isl_dim_set, more))
              : set;
}

isl::pw_aff lift(const isl::pw_aff &value, unsigned dims) {
  unsigned more = dims - isl_pw_aff_dim(value.get(), isl_dim_in);
  return more ? isl::manage(isl_pw_aff_add_dims(value.copy(), isl_dim_in, more))
              : value;
}

isl::set truncate(const isl::set &set, unsigned dims) {
  return isl::manage(isl_set_project_out(set.copy(), isl_dim_set, dims,
                                         set.tuple_dim() - dims));
}

isl::map dropRange(const isl::map &map, unsigned first, unsigned count) {
  if (!count)
    return map;
  return isl::manage(
      isl_map_project_out(map.copy(), isl_dim_out, first, count));
}

isl::map truncateRange(const isl::map &map, unsigned dims) {
  return dropRange(map, dims, map.range_tuple_dim() - dims);
}

isl::map truncateDomain(const isl::map &map, unsigned dims) {
  unsigned count = map.domain_tuple_dim() - dims;
  if (!count)
    return map;
  return isl::manage(isl_map_project_out(map.copy(), isl_dim_in, dims, count));
}

isl::map liftRange(const isl::map &map, unsigned dims) {
  return isl::manage(
      isl_map_add_dims(map.copy(), isl_dim_out, dims - map.range_tuple_dim()));
}

isl::map liftDomain(const isl::map &map, unsigned dims) {
  return isl::manage(
      isl_map_add_dims(map.copy(), isl_dim_in, dims - map.domain_tuple_dim()));
}

isl::map withoutDomain(const isl::map &map, const isl::set &domain) {
  return isl::manage(isl_map_subtract_domain(map.copy(), domain.copy()));
}

isl::map allPairs(const isl::set &from, const isl::set &to) {
  return isl::manage(isl_map_from_domain_and_range(from.copy(), to.copy()));
}

isl::map concatenate(const isl::map &left, const isl::map &right) {
  return isl::manage(isl_map_flat_range_product(left.copy(), right.copy()));
}

isl::map mapTo(const isl::set &domain, unsigned dims,
               ArrayRef<isl::pw_aff> values) {
  isl::map map =
      equalAt(liftRange(isl::manage(isl_map_from_domain(domain.copy())), dims),
              0, dims);
  for (const isl::pw_aff &value : values)
    map = concatenate(map, lift(value, domain.tuple_dim()).as_map());
  return map.coalesce();
}

isl::set toPoints(const isl::map &map) { return map.wrap().flatten(); }

isl::map toPairs(const isl::set &points, unsigned domainDims) {
  return isl::manage(isl_map_move_dims(isl_map_from_range(points.copy()),
                                       isl_dim_in, 0, isl_dim_out, 0,
                                       domainDims));
}

isl::map equalAt(isl::map map, unsigned first, unsigned count) {
  if (!count)
    return map;
  // All at once, as each intersection looks for redundant constraints.
  isl_basic_map *equal = isl_basic_map_universe(map.space().release());
  for (unsigned i = first; i < first + count; ++i)
    equal = isl_basic_map_equate(equal, isl_dim_in, i, isl_dim_out, i);
  return isl::manage(
      isl_map_intersect(map.release(), isl_map_from_basic_map(equal)));
}

isl::map risesAt(const isl::map &map, unsigned level) {
  return isl::manage(isl_map_order_lt(equalAt(map, 0, level).release(),
                                      isl_dim_in, level, isl_dim_out, level));
}

isl::map lexicographic(const isl::map &map, unsigned dims, bool orEqual) {
  isl::map result =
      orEqual ? equalAt(map, 0, dims) : isl::map::empty(map.space());
  for (unsigned level = 0; level < dims; ++level)
    result = isl::manage(isl_map_union_disjoint(result.release(),
                                                risesAt(map, level).release()));
  return result;
}

isl::map lexicographicAt(isl::map map, ArrayRef<unsigned> levels,
                         bool orEqual) {
  isl::map result = isl::map::empty(map.space());
  for (unsigned level : levels) {
    result = result.unite(isl::manage(
        isl_map_order_lt(map.copy(), isl_dim_in, level, isl_dim_out, level)));
    map = equalAt(map, level, 1);
  }
  return orEqual ? result.unite(map) : result;
}

isl::set nonNegative(const isl::pw_aff &value) {
  return isl::manage(isl_pw_aff_nonneg_set(value.copy()));
}

isl::set zeros(const isl::pw_aff &value) {
  return isl::manage(isl_pw_aff_zero_set(value.copy()));
}

std::optional<isl::val> asConstant(const isl::pw_aff &value) {
  std::optional<isl::val> found;
  bool isConstant = true;
  value.foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
    isl::aff aff = piece.at(0);
    isConstant &= aff.is_cst() && (!found || found->eq(aff.constant_val()));
    found = aff.constant_val();
  });
  return isConstant ? found : std::nullopt;
}

std::optional<isl::val> valueAt(const isl::pw_aff &value,
                                const isl::set &where) {
  isl::map function = value.as_map();
  isl::set values = (isl_set_is_params(where.get()) == isl_bool_true
                         ? function.intersect_params(where)
                         : function.intersect_domain(where))
                        .range()
                        .project_out_all_params();
  if (values.is_empty() || !values.is_singleton())
    return std::nullopt;
  return values.sample_point().multi_val().at(0);
}

std::optional<isl::pw_aff> asInvariant(const isl::pw_aff &value) {
  unsigned dims = isl_pw_aff_dim(value.get(), isl_dim_in);
  if (checked(isl_pw_aff_involves_dims(value.get(), isl_dim_in, 0, dims),
              value.ctx()))
    return std::nullopt;
  return isl::manage(isl_pw_aff_drop_dims(value.copy(), isl_dim_in, 0, dims));
}

bool equal(const isl::pw_aff &a, const isl::pw_aff &b) {
  return a.as_map().is_equal(b.as_map());
}

/// isl takes the extreme of a first part that is empty for 0.
static isl::val extreme(const isl::set &set, int position, bool isMost) {
  std::optional<isl::val> found;
  set.foreach_basic_set([&](const isl::basic_set &part) {
    if (part.is_empty())
      return;
    isl::val own = isMost ? isl::set(part).dim_max_val(position)
                          : isl::set(part).dim_min_val(position);
    found = !found ? own : isMost ? found->max(own) : found->min(own);
  });
  return found ? *found : isl::val::nan(set.ctx());
}

isl::val least(const isl::set &set, unsigned position) {
  return extreme(set, static_cast<int>(position), false);
}

isl::val most(const isl::set &set, unsigned position) {
  return extreme(set, static_cast<int>(position), true);
}

/// The id of the parameter that `value` is; null if it is something else.
static isl::id idOf(const isl::pw_aff &value) {
  isl::id id;
  value.foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
    isl::aff sum = piece.at(0);
    for (int i = 0; i < isl_aff_dim(sum.get(), isl_dim_param); ++i)
      if (isl_aff_involves_dims(sum.get(), isl_dim_param, i, 1))
        id = isl::manage(isl_pw_aff_get_dim_id(value.get(), isl_dim_param, i));
  });
  return id;
}

bool involves(const isl::pw_aff &value, const isl::pw_aff &parameter) {
  isl::id id = idOf(parameter);
  return !id.is_null() &&
         checked(isl_pw_aff_involves_param_id(value.get(), id.get()),
                 value.ctx());
}

bool involves(const isl::set &set, const isl::pw_aff &parameter) {
  isl::id id = idOf(parameter);
  int position =
      id.is_null() ? -1
                   : isl_set_find_dim_by_id(set.get(), isl_dim_param, id.get());
  return position >= 0 &&
         checked(isl_set_involves_dims(set.get(), isl_dim_param, position, 1),
                 set.ctx());
}

isl::set withoutParameter(const isl::set &set, const isl::pw_aff &parameter) {
  return set.project_out_param(idOf(parameter));
}

Sample smallSample(const isl::set &set) {
  unsigned count = isl_set_dim(set.get(), isl_dim_param);
  isl::set points = isl::manage(
      isl_set_move_dims(set.copy(), isl_dim_set, 0, isl_dim_param, 0, count));
  unsigned dims = points.tuple_dim();
  auto magnitude = [&](unsigned i, bool negated) {
    isl::pw_aff value = dimension(set.ctx(), i, dims);
    return negated ? value.neg() : value;
  };
  // The smallest box around the origin that holds a point, roughly.
  for (long radius : {2L, 4L, 8L, 32L, 256L, 1L << 16}) {
    isl::set near = points;
    for (unsigned i = 0; i < count; ++i)
      for (bool negated : {false, true})
        near = near.intersect(
            nonNegative(magnitude(i, negated).add_constant(radius)));
    if (!near.is_empty()) {
      points = near;
      break;
    }
  }
  Sample sample;
  for (unsigned i = 0; i < dims; ++i) {
    isl::set upper = points.intersect(nonNegative(magnitude(i, false)));
    isl::val value = upper.is_empty() ? most(points, i) : least(upper, i);
    points = isl::manage(
        isl_set_fix_val(points.release(), isl_dim_set, i, value.copy()));
    if (i < count)
      sample.parameters.emplace_back(
          isl_set_get_dim_name(set.get(), isl_dim_param, i), value);
    else
      sample.coordinates.push_back(value);
  }
  return sample;
}

} // namespace nform::poly
