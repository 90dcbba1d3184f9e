// Exact dataflow: which write each read sees.

#include "verify/model/Model.h"

#include <isl/flow.h>

namespace nform::model {

/// Threads are taken to run in lock step, an access at a time. Where there is
/// no race, every order that respects the barriers gives the same values. So
/// this maps instances to coordinates in which the threads come last.
static isl::map threadsLast(const Scope *scope) {
  SmallVector<isl::pw_aff> order;
  for (bool threads : {false, true})
    for (auto [i, dim] : llvm::enumerate(scope->dims))
      if (dim->isThread() == threads)
        order.push_back(
            poly::dimension(scope->domain.ctx(), i, scope->depth()));
  return poly::mapTo(poly::universe(scope->domain.ctx(), scope->depth()), 0,
                     order);
}

static bool hasThreads(const Access *access) {
  return llvm::any_of(access->scope->dims, std::mem_fn(&Dim::isThread));
}

/// Twice the number of shared loops, plus one if `first` comes first in them.
static int levelBefore(void *first, void *second) {
  const auto *a = static_cast<const Access *>(first);
  const auto *b = static_cast<const Access *>(second);
  unsigned shared = commonDepth(a->scope, b->scope);
  if (a != b)
    shared -= llvm::count_if(ArrayRef(a->scope->dims).take_front(shared),
                             std::mem_fn(&Dim::isThread));
  return 2 * shared + (a->tick < b->tick);
}

bool Model::canResolve(const Term *copy) const {
  const Access *read = copy->pendingRead;
  if (!read)
    return true;
  return !isForFacts() &&
         llvm::none_of(ArrayRef(read->scope->dims)
                           .drop_front(read->array->scope->depth()),
                       [](const Dim *dim) { return dim->open; });
}

Source initialSource(const Array *array, const isl::map &elements) {
  const Shaped &initial = array->initial;
  isl::map instances = poly::dropRange(elements, initial.depth,
                                       array->scope->depth() - initial.depth);
  return {initial.element,
          poly::truncateRange(instances, initial.element->depth).coalesce()};
}

const std::vector<Source> &Model::sourcesOf(Term *copy) {
  const Access *read = copy->pendingRead;
  if (!read)
    return copy->sources;
  assert(canResolve(copy) && "a later write may still reach this read");

  SmallVector<const Access *> writes;
  isl::space space = read->elements.space();
  for (const Access *write : read->array->accesses) {
    if (write->kind != Access::Write || write->isPlainlyApart(*read))
      continue;
    unsigned shared = commonDepth(write->scope, read->scope);
    if ((write->tick > read->tick && shared <= read->array->scope->depth()) ||
        read->elements.apply_range(write->elements.reverse()).is_empty())
      continue;
    writes.push_back(write);
    space = isl::manage(isl_space_align_params(
        space.release(), write->elements.space().release()));
  }

  std::vector<Source> sources;
  isl::map unwritten = read->elements;
  if (!writes.empty()) {
    auto inOrder = [&](const Access *access) {
      isl::map elements = access->elements;
      if (hasThreads(access))
        elements = elements.apply_domain(threadsLast(access->scope));
      return isl::manage(
          isl_map_align_params(elements.release(), space.copy()));
    };
    auto maps = llvm::map_to_vector(writes, inOrder);
    isl_access_info *info = isl_access_info_alloc(inOrder(read).release(),
                                                  const_cast<Access *>(read),
                                                  levelBefore, writes.size());
    for (auto [write, map] : llvm::zip(writes, maps))
      info = isl_access_info_add_source(info, map.release(), /*must=*/1,
                                        const_cast<Access *>(write));
    std::unique_ptr<isl_flow, decltype(&isl_flow_free)> flow(
        isl_access_info_compute_flow(info), isl_flow_free);
    if (!flow)
      isl::exception::throw_last_error(ctx());

    using Found = std::vector<std::pair<const Access *, isl::map>>;
    Found found;
    auto collect = [](isl_map *map, int, void *write, void *list) {
      if (!map)
        return isl_stat_error;
      static_cast<Found *>(list)->emplace_back(static_cast<Access *>(write),
                                               isl::manage(map));
      return isl_stat_ok;
    };
    if (isl_flow_foreach(flow.get(), collect, &found) != isl_stat_ok)
      isl::exception::throw_last_error(ctx());
    auto restore = [](const Access *access, const isl::map &map) {
      return hasThreads(access)
                 ? map.apply_domain(threadsLast(access->scope).reverse())
                 : map;
    };
    for (auto &[write, map] : found) {
      isl::map seen = restore(read, restore(write, map).reverse());
      if (!seen.is_empty())
        sources.push_back(
            {write->value,
             poly::truncateRange(seen, write->value->depth).coalesce()});
    }
    unwritten =
        restore(read, isl::manage(isl_flow_get_no_source(flow.get(), 1)));
  }
  if (!unwritten.is_empty())
    sources.push_back(initialSource(read->array, unwritten));
  copy->pendingRead = nullptr;
  return copy->sources = std::move(sources);
}

} // namespace nform::model
