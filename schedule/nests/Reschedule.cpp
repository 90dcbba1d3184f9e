// isl finds the nests that a loop can be cut into, and the loops of each that
// may be permuted. Their order, tiles and roles are then chosen by the strides
// of the accesses.

#include "schedule/loops/LoopTransforms.h"
#include "schedule/nests/Arrange.h"
#include "schedule/nests/Order.h"

#include <isl/mat.h>
#include <isl/schedule.h>

#include "llvm/ADT/ScopeExit.h"

namespace nform {

/// Whether each iteration of the outermost loop overwrites the same elements,
/// with several statements. All that isl could do with such time steps is skew
/// them.
static bool countsTimeSteps(const Scop &scop) {
  Value counter = scop.nest.inductionVar();
  return scop.statements.size() > 1 &&
         llvm::all_of(scop.statements, [&](const ScopStatement &statement) {
           return llvm::none_of(statement.accesses, [&](const ScopAccess &a) {
             return a.access.isStore() && a.uses(counter);
           });
         });
}

/// The most inequalities in one piece. isl's scheduler takes time exponential
/// in that, and counts few steps meanwhile. One with a factor, as from a
/// division, counts three times, since the numbers in its eliminations grow.
static int mostInequalities(const isl::union_map &dependences) {
  int most = 0;
  dependences.foreach_map([&](const isl::map &map) {
    map.foreach_basic_map([&](const isl::basic_map &piece) {
      isl_mat *rows = isl_basic_map_inequalities_matrix(
          piece.get(), isl_dim_cst, isl_dim_param, isl_dim_in, isl_dim_out,
          isl_dim_div);
      llvm::scope_exit release([&] { isl_mat_free(rows); });
      auto hasFactor = [&](int row) {
        return llvm::any_of(llvm::seq(1, isl_mat_cols(rows)), [&](int column) {
          return isl::manage(isl_mat_get_element_val(rows, row, column))
              .abs()
              .gt(1);
        });
      };
      int count = 0;
      for (int row = 0; row < isl_mat_rows(rows); ++row)
        count += hasFactor(row) ? 3 : 1;
      most = std::max(most, count);
    });
  });
  return most;
}

/// The numbers in isl's search can grow without bound, until each step takes
/// milliseconds. So it gets few steps, over twice what any example needs.
static isl::schedule computeSchedule(const isl::schedule_constraints &wanted) {
  constexpr unsigned long searchSteps = 30'000;
  isl_ctx *ctx = wanted.ctx().get();
  unsigned long usual = isl_ctx_get_max_operations(ctx);
  llvm::scope_exit restore([&] { isl_ctx_set_max_operations(ctx, usual); });
  isl_ctx_reset_operations(ctx);
  isl_ctx_set_max_operations(ctx, std::min(usual, searchSteps));
  return wanted.compute_schedule();
}

/// Gives false if the loops in the nest are better taken one by one.
static bool rescheduleScop(NestEdit &edit, ScopSpace &space, const Scop &scop,
                           ArrangeSizes sizes) {
  if (countsTimeSteps(scop))
    return false;
  isl::union_set domain = isl::union_set::empty(space.ctx());
  for (size_t number : llvm::seq(scop.statements.size()))
    domain = domain.unite(instancesOf(scop, number));
  isl::union_map dependences = dependencesOf(scop);
  // Without the bounds of the loops there are more pairs, which is safe.
  constexpr int inequalityLimit = 18;
  isl::union_map kept = dependences;
  if (mostInequalities(kept) > inequalityLimit) {
    kept = kept.gist_domain(domain).gist_range(domain);
    if (mostInequalities(kept) > inequalityLimit)
      return false;
  }
  isl::schedule found =
      computeSchedule(isl::schedule_constraints::on_domain(domain)
                          .set_validity(kept)
                          .set_coincidence(kept));
  if (isInParallelLoop(scop.nest.op()))
    sizes.threads = 1;
  std::optional<Arrangement> best =
      arrangeLoops(scop, found, dependences, edit.options, sizes);
  if (!best)
    return false;
  Finding note = Finding::note(scop.nest->getLoc(), "rescheduled this nest");
  note.notes = std::move(best->notes);
  if (!generateNest(edit.rewriter, space, scop, best->schedule))
    return false;
  edit.notes.push_back(std::move(note));
  return true;
}

/// For an outermost loop that is no Scop, and holds a loop.
static bool tryThreads(NestEdit &edit, Loop nest) {
  if (edit.threads == 1 || nest.isParallel() || nest->getNumResults() ||
      !nest.hasSignedRange() || Loop::around(nest.op()) ||
      llvm::none_of(*nest.body(), [](Operation &op) { return hasLoop(&op); }))
    return false;
  Workspace workspace(edit.options);
  LoopEdit loopEdit{edit.rewriter, workspace, {}};
  return !parallelizeLoop(loopEdit, nest.op(), /*intoForall=*/false);
}

void rescheduleNests(NestEdit &edit, Operation *function, int64_t tile,
                     int64_t jam) {
  ScopSpace space(edit.options);
  isl_options_set_schedule_serialize_sccs(space.ctx().get(), 1);
  isl_options_set_schedule_max_coefficient(space.ctx().get(), 2);
  SmallVector<Loop> irregular;
  visitNests(function, [&](Loop nest) {
    bool done = false, isScop = false;
    std::optional<std::string> failure = space.attempt([&] {
      std::optional<Scop> scop = Scop::of(space, nest);
      isScop = scop.has_value();
      done =
          scop && rescheduleScop(edit, space, *scop, {tile, jam, edit.threads});
    });
    if (done || nest.isParallel())
      return done;
    edit.notes.push_back(Finding::note(
        nest->getLoc(),
        "this loop stays as it is written: " +
            failure.value_or(
                isScop ? "each trip needs the last one"
                       : "it is not affine, or its buffers may overlap")));
    if (!isScop)
      irregular.push_back(nest);
    return false;
  });
  for (Loop nest : irregular) {
    Position position = nest->getLoc();
    bool holdsThreads = false;
    nest->walk([&](Operation *op) { holdsThreads |= isForThreads(op); });
    if (!holdsThreads && tryThreads(edit, nest))
      edit.notes.push_back(Finding::note(position, "it runs on threads"));
  }
}

} // namespace nform
