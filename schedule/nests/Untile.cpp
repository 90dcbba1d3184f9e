// Joins the loops over tiles to the loops within them, so that a nest that was
// tiled by hand is scheduled like one that was not.

#include "schedule/nests/Order.h"

namespace nform {

/// The `k` for which all subscripts use the two only as `k * tile + point`.
static std::optional<int64_t> tileFactor(const ScopStatement &statement,
                                         Value tile, Value point) {
  std::optional<int64_t> factor;
  for (const ScopAccess &each : statement.accesses) {
    for (const std::optional<IndexExpr> &at : each.subscripts) {
      int64_t outer = at->coefficientOf(tile), inner = at->coefficientOf(point);
      if (inner && !factor)
        factor = outer / inner;
      if (outer != factor.value_or(0) * inner)
        return std::nullopt;
    }
  }
  return factor;
}

/// The loops of the statement without those over tiles, if there are any.
static std::optional<Levels> withoutTiles(const Scop &scop) {
  const ScopStatement &statement = scop.statements.front();
  ArrayRef<Value> counters = statement.counters;
  std::map<unsigned, isl::pw_aff> values;
  for (unsigned i : llvm::seq(counters.size()))
    values.emplace(i,
                   poly::dimension(statement.domain.ctx(), i, counters.size()));
  auto tellsApart = [&](const std::map<unsigned, isl::pw_aff> &kept) {
    return poly::mapTo(statement.domain, 0,
                       llvm::to_vector(llvm::make_second_range(kept)))
        .is_injective();
  };
  for (unsigned tile : llvm::reverse(llvm::seq(counters.size()))) {
    if (statement.extent(tile) == 1)
      continue;
    for (unsigned point : llvm::seq<unsigned>(tile + 1, counters.size())) {
      auto factor = tileFactor(statement, counters[tile], counters[point]);
      if (!factor || !values.contains(point))
        continue;
      std::map<unsigned, isl::pw_aff> joined = values;
      joined.at(point) = joined.at(point).add(joined.at(tile).scale(*factor));
      joined.erase(tile);
      if (tellsApart(joined)) {
        values = std::move(joined);
        break;
      }
    }
  }
  if (values.size() == counters.size())
    return std::nullopt;
  Levels loops;
  for (const isl::pw_aff &value : llvm::make_second_range(values))
    loops.push_back({isl::manage(isl_pw_aff_set_tuple_id(
                         value.copy(), isl_dim_in,
                         isl::id(value.ctx(), statementName(0)).release())),
                     {}});
  return loops;
}

void untileNests(NestEdit &edit, Operation *function) {
  ScopSpace space(edit.options);
  visitNests(function, [&](Loop nest) {
    bool done = false;
    space.attempt([&] {
      std::optional<Scop> scop = Scop::of(space, nest);
      if (!scop || scop->statements.size() != 1 ||
          !llvm::all_of(scop->statements[0].accesses,
                        std::mem_fn(&ScopAccess::isAffine)))
        return;
      std::optional<Levels> loops = withoutTiles(*scop);
      if (!loops || !isLegalOrder(*loops, dependencesOf(*scop)))
        return;
      Finding note =
          Finding::note(nest->getLoc(), "took the tiles out of this nest");
      done = generateNest(
          edit.rewriter, space, *scop,
          nestIn(*loops, 0, isl::schedule::from_domain(instancesOf(*scop, 0))));
      if (done)
        edit.notes.push_back(note);
    });
    return done;
  });
}

} // namespace nform
