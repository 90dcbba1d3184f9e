#include "schedule/nests/Arrange.h"

#include "schedule/nests/Order.h"

#include "llvm/ADT/StringExtras.h"

namespace nform {

namespace {

/// Directly nested bands, and what is in them.
struct Chain {
  Levels loops;
  bool permutable = true;
  isl::union_map dependences;
  /// The statements, in the order of one iteration if no loop is below.
  std::vector<size_t> statements;
  /// The first of those in the most loops. It stands for the cost of all.
  size_t hot = 0;
  unsigned depth = 0;
  bool mayUseThreads = false;
  /// What was done, for the user.
  SmallVector<std::string> remarks;
};

class Arranger {
public:
  Arranger(const Scop &scop, const Options &options, const ArrangeSizes &sizes)
      : scop(scop), options(options), sizes(sizes) {}

  isl::schedule arrange(isl::schedule_node node, isl::union_map dependences,
                        unsigned depth, bool mayUseThreads);

  std::vector<Finding> notes;
  bool isPointless = false;

private:
  std::optional<unsigned> counterOf(const Level &loop, size_t statement) const;
  int64_t extentOf(const Chain &chain, const Level &loop) const;
  unsigned stridesOf(const Chain &chain, const Level &loop) const;
  std::vector<isl::union_set> partsOf(const Chain &chain) const {
    auto parts = llvm::map_range(chain.statements, [&](size_t number) {
      return isl::union_set(instancesOf(scop, number));
    });
    return {parts.begin(), parts.end()};
  }
  bool hasReuse(const Chain &chain) const;
  bool runsInLanes(const Chain &chain, ArrayRef<Level> order) const;
  bool isRepeated(const Chain &chain) const {
    Loop around = Loop::around(scop.nest.op());
    return chain.depth || (around && !around.isParallel());
  }
  bool suitsThreads(const Chain &chain) const;
  bool giveThreads(Chain &chain, Levels &order, size_t candidates) const;
  std::optional<Levels> wavefrontOf(Chain &chain) const;
  Levels tile(Chain &chain, const Levels &order, ArrayRef<int64_t> by) const;
  Levels orderInnermost(Chain &chain) const;
  std::vector<isl::union_set> cutAtPivot(const Chain &chain,
                                         const Level &loop) const;
  isl::schedule buildInnermost(Chain &chain, Levels order) const;

  const Scop &scop;
  const Options &options;
  ArrangeSizes sizes;
};

} // namespace

/// Stands for an extent that is not known, or a tile that is not cut.
constexpr int64_t unbounded = INT64_MAX;

/// The counter that `loop` follows, unless it is a sum or a constant.
std::optional<unsigned> Arranger::counterOf(const Level &loop,
                                            size_t statement) const {
  isl::set instances = instancesOf(scop, statement);
  isl::pw_aff value = isl::manage(isl_union_pw_aff_extract_pw_aff(
      loop.value.get(),
      isl_space_add_dims(isl_space_from_domain(instances.space().release()),
                         isl_dim_out, 1)));
  SmallVector<unsigned> used;
  for (unsigned counter : llvm::seq(instances.tuple_dim()))
    if (isl_pw_aff_involves_dims(value.get(), isl_dim_in, counter, 1))
      used.push_back(counter);
  return used.size() == 1 ? std::optional(used[0]) : std::nullopt;
}

int64_t Arranger::extentOf(const Chain &chain, const Level &loop) const {
  std::optional<unsigned> counter = counterOf(loop, chain.hot);
  return counter
             ? scop.statements[chain.hot].extent(*counter).value_or(unbounded)
             : unbounded;
}

/// The number of buffers in which one iteration of `loop` moves by over an
/// element.
unsigned Arranger::stridesOf(const Chain &chain, const Level &loop) const {
  DenseSet<Value> strided;
  for (size_t number : chain.statements) {
    const ScopStatement &statement = scop.statements[number];
    std::optional<unsigned> position = counterOf(loop, number);
    if (!position ||
        statement.counters.size() < scop.statements[chain.hot].counters.size())
      continue;
    Value counter = statement.counters[*position];
    for (const ScopAccess &each : statement.accesses) {
      ArrayRef<int64_t> shape =
          cast<MemRefType>(each.access.memref().getType()).getShape();
      for (auto [dim, at] : llvm::enumerate(each.subscripts))
        if (at && at->uses(counter) &&
            (std::abs(at->coefficientOf(counter)) != 1 ||
             llvm::any_of(shape.drop_front(dim + 1),
                          [](int64_t size) { return size != 1; })))
          strided.insert(each.access.memref());
    }
  }
  return strided.size();
}

/// Whether some loop goes over a whole matrix again on each iteration.
bool Arranger::hasReuse(const Chain &chain) const {
  const ScopStatement &hot = scop.statements[chain.hot];
  return llvm::any_of(hot.accesses, [&](const ScopAccess &each) {
    size_t moving = llvm::count_if(chain.loops, [&](const Level &loop) {
      return each.uses(hot.counters[counterOf(loop, chain.hot).value_or(0)]);
    });
    return moving >= 2 && moving < chain.loops.size();
  });
}

static isl::union_map dependencesIn(const isl::union_map &dependences,
                                    ArrayRef<isl::union_set> parts) {
  isl::union_set all = parts.front();
  for (const isl::union_set &part : parts)
    all = all.unite(part);
  return dependences.intersect_domain(all).intersect_range(all);
}

/// Whether the last of `order` is parallel for the hot statement, once that
/// loop is distributed.
bool Arranger::runsInLanes(const Chain &chain, ArrayRef<Level> order) const {
  isl::union_map inner =
      withinOneIteration(chain.dependences, order.drop_back());
  std::vector<isl::union_set> parts = partsOf(chain);
  isl::union_set hot = instancesOf(scop, chain.hot);
  for (const auto &group : componentsOf(parts, inner))
    if (llvm::any_of(group, [&](auto &part) { return part.is_equal(hot); }))
      return isParallel(order.back(), dependencesIn(inner, group));
  return false;
}

bool Arranger::suitsThreads(const Chain &chain) const {
  const ScopStatement &hot = scop.statements[chain.hot];
  // One loop inside a sequential one mostly ends before a thread has started.
  return chain.mayUseThreads && hot.volume() >= leastParallelWork &&
         hot.counters.size() > chain.depth + (isRepeated(chain) ? 1 : 0);
}

/// Takes one of the first `candidates` loops outermost, for the threads.
bool Arranger::giveThreads(Chain &chain, Levels &order,
                           size_t candidates) const {
  std::optional<size_t> best;
  auto worth = [&](size_t at) {
    return std::min(extentOf(chain, order[at]), 4 * sizes.threads);
  };
  for (size_t at : llvm::seq(candidates))
    if ((!best || worth(at) > worth(*best)) &&
        isParallel(order[at], chain.dependences))
      best = at;
  if (!best)
    return false;
  std::rotate(order.begin(), order.begin() + *best, order.begin() + *best + 1);
  const ScopStatement &hot = scop.statements[chain.hot];
  bool isBox = isl_set_is_box(hot.domain.get()) == isl_bool_true;
  order.front().role = {isBox ? LoopRole::Threads : LoopRole::UnevenThreads};
  chain.remarks.push_back("threads");
  return true;
}

/// For a recurrence in both directions of a plane: a few rows at a time, each
/// some iterations behind the one above, so that their steps are independent.
std::optional<Levels> Arranger::wavefrontOf(Chain &chain) const {
  const ScopStatement &hot = scop.statements[chain.hot];
  const ScopAccess *store = hot.onlyStore();
  if (scop.statements.size() != 1 || chain.loops.size() != 2 ||
      !chain.permutable || !store || !store->isAffine() ||
      llvm::any_of(chain.loops, [&](const Level &loop) {
        return isParallel(loop, chain.dependences);
      }))
    return std::nullopt;
  for (const ScopAccess &each : hot.accesses)
    if (each.access.memref() == store->access.memref())
      for (auto [at, written] : llvm::zip(each.subscripts, store->subscripts))
        if (!at || !(*at - *written).asConstant())
          return std::nullopt;
  Level rows = chain.loops[0];
  if (isParallel(chain.loops[1], withinOneIteration(chain.dependences, rows)))
    return std::nullopt;
  chain.remarks.push_back("a wavefront");
  rows.role.iterations = sizes.jam;
  return Levels{tilesOf(rows, sizes.jam),
                {rows.value.add(chain.loops[1].value), {}},
                rows};
}

/// Tiles `order` by a size for each loop, and gives the tiles to the threads.
Levels Arranger::tile(Chain &chain, const Levels &order,
                      ArrayRef<int64_t> by) const {
  Levels tiles;
  for (auto [loop, size] : llvm::zip(order, by))
    if (extentOf(chain, loop) > size)
      tiles.push_back(tilesOf(loop, size));
  if (!tiles.empty())
    chain.remarks.push_back("tiles");
  if (suitsThreads(chain) && !giveThreads(chain, tiles, tiles.size()) &&
      tiles.size() >= 3) {
    // The tiles of one antidiagonal do not depend on each other.
    Level across = tiles[1];
    across.role = {LoopRole::UnevenThreads};
    tiles[0].value = tiles[0].value.add(across.value);
    tiles[1] = across;
    chain.remarks.push_back("threads along a wavefront");
  }
  llvm::append_range(tiles, order);
  return tiles;
}

static Levels withInnermost(Levels loops, size_t at) {
  std::rotate(loops.begin() + at, loops.begin() + at + 1, loops.end());
  return loops;
}

Levels Arranger::orderInnermost(Chain &chain) const {
  struct Choice {
    Levels order;
    bool isShort, inLanes;
    unsigned strides;
  };
  auto choicesFor = [&](const Levels &loops) {
    std::vector<Choice> choices;
    for (size_t at : llvm::reverse(llvm::seq(loops.size()))) {
      Levels order = withInnermost(loops, at);
      if (chain.permutable || isLegalOrder(order, chain.dependences))
        choices.push_back({order, extentOf(chain, order.back()) < 4,
                           runsInLanes(chain, order),
                           stridesOf(chain, order.back())});
    }
    return choices;
  };
  auto cost = [](const Choice &choice) {
    return std::tuple(choice.isShort, choice.strides, !choice.inLanes);
  };
  Choice best = std::ranges::min(choicesFor(chain.loops), {}, cost);
  Levels order = best.order;

  // A recurrence runs at the latency of its steps, unless LLVM may reorder them
  // or others run beside it.
  bool jams = false;
  if (!best.inLanes && (extentOf(chain, order.back()) < 16 ||
                        !scop.statements[chain.hot].freeCombiner(options))) {
    std::vector<Choice> beside = choicesFor(order);
    std::erase_if(beside, [](Choice &c) { return !c.inLanes || c.isShort; });
    jams = !beside.empty();
    if (jams) {
      order = std::ranges::min(beside, {}, cost).order;
      order.back().role.iterations = sizes.jam;
      chain.remarks.push_back(
          formatv("{0} recurrences side by side", sizes.jam));
    }
  }

  size_t count = order.size();
  if (chain.permutable && count > 1 &&
      (hasReuse(chain) || (best.inLanes && best.strides))) {
    SmallVector<int64_t> by(count, sizes.tile);
    if (!best.strides || jams)
      by[count - (jams ? 2 : 1)] *= 8;
    if (jams)
      by.back() = sizes.jam;
    return tile(chain, order, by);
  }
  if (jams) {
    Levels cut = order;
    cut.insert(cut.end() - 2, tilesOf(order.back(), sizes.jam));
    if (isLegalOrder(cut, chain.dependences))
      order = cut;
  }
  if (suitsThreads(chain) && !giveThreads(chain, order, order.size() - 1) &&
      !isRepeated(chain) && isParallel(order.back(), chain.dependences)) {
    order.insert(order.begin(),
                 tilesOf(order.back(), sizes.tile * (count > 1 ? 16 : 1024)));
    giveThreads(chain, order, 1);
  }
  return order;
}

/// Where each iteration reads an element that one of them writes: the
/// iterations before that one, itself, and those after it. Otherwise the whole
/// statement.
std::vector<isl::union_set> Arranger::cutAtPivot(const Chain &chain,
                                                 const Level &loop) const {
  const ScopStatement &hot = scop.statements[chain.hot];
  isl::set all = instancesOf(scop, chain.hot);
  const ScopAccess *store = hot.onlyStore();
  std::optional<unsigned> position = counterOf(loop, chain.hot);
  if (!store || !position || !store->isAffine() || store->subscripts.empty() ||
      store->subscripts.back()->coefficientOf(hot.counters[*position]) != 1)
    return {all};
  for (const ScopAccess &read : hot.accesses) {
    if (read.access.memref() != store->access.memref() ||
        read.uses(hot.counters[*position]))
      continue;
    auto column = [&](const ScopAccess &each) {
      return poly::dropRange(each.elements, 0, each.subscripts.size() - 1)
          .set_domain_tuple(statementName(chain.hot))
          .as_pw_multi_aff()
          .at(0);
    };
    isl::pw_aff own = column(*store), pivot = column(read);
    std::vector<isl::union_set> parts{own.lt_set(pivot), own.eq_set(pivot),
                                      own.gt_set(pivot)};
    std::erase_if(parts, [](auto &part) { return part.is_empty(); });
    return parts;
  }
  return {all};
}

/// Distributes the innermost loop, and runs each parallel part in lanes.
isl::schedule Arranger::buildInnermost(Chain &chain, Levels order) const {
  Level last = order.back();
  order.pop_back();
  // LLVM's vector loop would never be entered with so few iterations.
  if (int64_t most = extentOf(chain, last); most <= 32 && !last.role.iterations)
    last.role.iterations = most;
  isl::union_map inner = withinOneIteration(chain.dependences, order);
  std::vector<isl::union_set> parts = partsOf(chain);
  if (parts.size() == 1 && !isParallel(last, inner))
    parts = cutAtPivot(chain, last);

  std::vector<isl::schedule> loops;
  bool anyLanes = false;
  for (const auto &group : componentsOf(parts, inner)) {
    bool inLanes = isParallel(last, dependencesIn(inner, group));
    anyLanes |= inLanes;
    last.role.kind = inLanes ? LoopRole::Lanes : LoopRole::Sequential;
    loops.push_back(
        nestIn(last, chain.depth + order.size(),
               inSequence(llvm::map_to_vector(group, [](const auto &part) {
                 return isl::schedule::from_domain(part);
               }))));
  }
  chain.remarks.push_back(anyLanes ? "an inner loop for vector lanes"
                                   : "a sequential inner loop");
  return nestIn(order, chain.depth, inSequence(loops));
}

/// Lists the statements below `node` in order. Gives false if a band is there.
static bool listStatements(const isl::schedule_node &node,
                           std::vector<size_t> &statements) {
  if (!node.has_children()) {
    isl::set_list sets =
        isl::manage(isl_schedule_node_get_domain(node.get())).set_list();
    for (unsigned i : llvm::seq(sets.size()))
      statements.push_back(
          std::stoul(isl_set_get_tuple_name(sets.at(i).get()) + 1));
  }
  bool isFlat = !node.isa<isl::schedule_node_band>();
  for (unsigned i : llvm::seq(node.n_children()))
    isFlat &= listStatements(node.child(i), statements);
  return isFlat;
}

isl::schedule Arranger::arrange(isl::schedule_node node,
                                isl::union_map dependences, unsigned depth,
                                bool mayUseThreads) {
  isl::union_set domain = isl::manage(isl_schedule_node_get_domain(node.get()));
  if (!node.has_children())
    return isl::schedule::from_domain(domain);
  if (!node.isa<isl::schedule_node_band>()) {
    std::vector<isl::schedule> parts;
    for (unsigned i : llvm::seq(node.n_children()))
      parts.push_back(
          arrange(node.child(i), dependences, depth, mayUseThreads));
    return inSequence(parts);
  }

  Chain chain{.dependences = dependencesIn(dependences, domain),
              .depth = depth,
              .mayUseThreads = mayUseThreads};
  for (; node.isa<isl::schedule_node_band>(); node = node.child(0)) {
    auto band = node.as<isl::schedule_node_band>();
    chain.permutable =
        chain.loops.empty() && (band.n_member() == 1 || band.permutable());
    for (unsigned i : llvm::seq(band.n_member()))
      chain.loops.push_back({band.partial_schedule().at(i), {}});
  }
  bool isInnermost = listStatements(node, chain.statements);
  chain.hot = std::ranges::max(chain.statements, {}, [&](size_t number) {
    return scop.statements[number].counters.size();
  });

  std::optional<Levels> order = isInnermost ? wavefrontOf(chain) : std::nullopt;
  isPointless |= !order && llvm::any_of(chain.loops, [&](const Level &loop) {
    return !counterOf(loop, chain.hot);
  });
  // Sequential loops around several nests would only hide their inner loops
  // from each other.
  isPointless |= !isInnermost && !depth &&
                 llvm::none_of(chain.loops, [&](const Level &loop) {
                   return isParallel(loop, chain.dependences);
                 });
  if (isPointless)
    return isl::schedule::from_domain(domain);
  if (!isInnermost) {
    bool hasThreads = suitsThreads(chain) &&
                      giveThreads(chain, chain.loops, chain.loops.size());
    return nestIn(
        chain.loops, depth,
        arrange(node, withinOneIteration(chain.dependences, chain.loops),
                depth + chain.loops.size(), mayUseThreads && !hasThreads));
  }
  isl::schedule result =
      buildInnermost(chain, order ? *order : orderInnermost(chain));
  notes.push_back(
      Finding::note(scop.statements[chain.hot].ops.back()->getLoc(),
                    "this gets " + llvm::join(chain.remarks, ", ")));
  return result;
}

std::optional<Arrangement> arrangeLoops(const Scop &scop,
                                        const isl::schedule &found,
                                        const isl::union_map &dependences,
                                        const Options &options,
                                        const ArrangeSizes &sizes) {
  Arranger arranger(scop, options, sizes);
  isl::schedule schedule = arranger.arrange(found.root().child(0), dependences,
                                            0, sizes.threads > 1);
  if (arranger.isPointless)
    return std::nullopt;
  return Arrangement{schedule, std::move(arranger.notes)};
}

} // namespace nform
