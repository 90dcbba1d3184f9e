#include "schedule/nests/Order.h"

#include <isl/schedule.h>

namespace nform {

isl::set instancesOf(const Scop &scop, size_t statement) {
  return isl::manage(
      isl_set_set_tuple_name(scop.statements[statement].domain.copy(),
                             statementName(statement).c_str()));
}

isl::union_map dependencesOf(const Scop &scop) {
  isl::union_map all = isl::union_map::empty(scop.statements[0].domain.ctx());
  for (auto [from, source] : llvm::enumerate(scop.statements)) {
    for (auto [to, sink] : llvm::enumerate(scop.statements)) {
      unsigned shared =
          std::ranges::mismatch(source.counters, sink.counters).in1 -
          source.counters.begin();
      all = all.unite(
          poly::lexicographic(conflictsOf(source, sink), shared, from < to)
              .coalesce()
              .set_domain_tuple(statementName(from))
              .set_range_tuple(statementName(to)));
    }
  }
  return all;
}

Level tilesOf(const Level &loop, int64_t size) {
  isl::val divisor(loop.value.ctx(), size);
  return {isl::manage(isl_union_pw_aff_floor(isl_union_pw_aff_scale_down_val(
              loop.value.copy(), divisor.release()))),
          {}};
}

isl::union_map withinOneIteration(isl::union_map dependences,
                                  ArrayRef<Level> loops) {
  for (const Level &loop : loops)
    dependences = dependences.eq_at(isl::multi_union_pw_aff(loop.value));
  return dependences;
}

bool isParallel(const Level &loop, const isl::union_map &dependences) {
  return dependences.is_subset(withinOneIteration(dependences, loop));
}

bool isLegalOrder(ArrayRef<Level> loops, isl::union_map dependences) {
  for (const Level &loop : loops) {
    if (!isl::manage(isl_union_map_lex_gt_at_multi_union_pw_aff(
                         dependences.copy(),
                         isl::multi_union_pw_aff(loop.value).release()))
             .is_empty())
      return false;
    dependences = withinOneIteration(dependences, loop);
  }
  return true;
}

std::vector<std::vector<isl::union_set>>
componentsOf(ArrayRef<isl::union_set> parts,
             const isl::union_map &dependences) {
  size_t count = parts.size();
  std::vector<llvm::BitVector> needs(count, llvm::BitVector(count));
  for (size_t to : llvm::seq(count))
    for (size_t from : llvm::seq(count))
      needs[to][from] = from == to || !dependences.intersect_domain(parts[from])
                                           .intersect_range(parts[to])
                                           .is_empty();
  for (size_t via : llvm::seq(count))
    for (llvm::BitVector &row : needs)
      if (row[via])
        row |= needs[via];

  // A part needs more than any part of an earlier group that it needs.
  auto order = llvm::to_vector(llvm::seq(count));
  llvm::sort(order, [&](size_t a, size_t b) {
    return std::pair(needs[a].count(), a) < std::pair(needs[b].count(), b);
  });
  std::vector<std::vector<isl::union_set>> groups;
  llvm::BitVector placed(count);
  for (size_t first : order) {
    if (placed[first])
      continue;
    groups.emplace_back();
    for (size_t member : needs[first].set_bits())
      if (!placed[member])
        groups.back().push_back(parts[member]);
    placed |= needs[first];
  }
  return groups;
}

isl::schedule inSequence(ArrayRef<isl::schedule> parts) {
  isl::schedule all = parts.front();
  for (const isl::schedule &part : parts.drop_front())
    all = isl::manage(isl_schedule_sequence(all.release(), part.copy()));
  return all;
}

isl::schedule nestIn(ArrayRef<Level> loops, unsigned depth,
                     isl::schedule body) {
  for (size_t i : llvm::reverse(llvm::seq(loops.size()))) {
    isl::multi_union_pw_aff value(
        loops[i].value.intersect_domain(body.domain()));
    // Each copy of a statement would cost time in LLVM and in a proof.
    isl::schedule_node band = body.root()
                                  .child(0)
                                  .insert_partial_schedule(value)
                                  .as<isl::schedule_node_band>()
                                  .member_set_ast_loop_atomic(0);
    body =
        band.insert_mark(isl::id(isl::manage(isl_id_alloc(
                             body.ctx().get(),
                             loops[i].role.mark(depth + i).c_str(), nullptr))))
            .schedule();
  }
  return body;
}

} // namespace nform
