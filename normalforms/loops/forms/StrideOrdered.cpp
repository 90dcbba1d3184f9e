#include "normalforms/loops/Access.h"
#include "normalforms/loops/Permute.h"
#include "normalforms/loops/Sample.h"
#include "normalforms/loops/forms/Forms.h"

#include "mlir/Interfaces/VectorInterfaces.h"

namespace nform {
namespace {

/// How far one iteration of a loop moves the accesses in it, summed by
/// subscript position. The last entry is for last subscripts. Compared
/// lexicographically, one step in an earlier subscript outweighs any number in
/// a later one.
using Strides = std::array<uint64_t, 8>;

/// Places in a band, outermost first.
using LoopOrder = SmallVector<unsigned>;

/// Finds the legal order of some loops whose strides, read from the innermost
/// loop outwards, are least. Whether a loop may come just inside some others
/// does not depend on their order, so each subset is solved once.
class OrderSearch {
public:
  /// Whether a loop may not come just inside some others.
  using Obstacle = function_ref<bool(ArrayRef<unsigned> outer, unsigned loop)>;

  OrderSearch(ArrayRef<Strides> strides, Obstacle isIllegal)
      : strides(strides), isIllegal(isIllegal) {}

  /// Nothing if the source order is the best.
  std::optional<LoopOrder> improve() {
    auto order = best(llvm::to_vector(llvm::seq<unsigned>(strides.size())));
    return order && !llvm::is_sorted(*order) ? order : std::nullopt;
  }

private:
  std::optional<LoopOrder> best(const LoopOrder &loops) {
    if (loops.empty())
      return loops;
    if (auto known = solved.find(loops); known != solved.end())
      return known->second;
    // Among equals the last in the source comes first, and wins.
    LoopOrder candidates = loops;
    llvm::sort(candidates, [&](unsigned a, unsigned b) {
      return std::tie(strides[a], b) < std::tie(strides[b], a);
    });
    std::optional<LoopOrder> found;
    for (unsigned innermost : candidates) {
      if (found && strides[found->back()] < strides[innermost])
        break;
      LoopOrder outer = loops;
      llvm::erase(outer, innermost);
      if (isIllegal(outer, innermost))
        continue;
      std::optional<LoopOrder> order = best(outer);
      if (!order)
        continue;
      order->push_back(innermost);
      if (!found || isCheaper(*order, *found))
        found = order;
    }
    return solved[loops] = found;
  }

  bool isCheaper(const LoopOrder &a, const LoopOrder &b) const {
    return std::lexicographical_compare(
        a.rbegin(), a.rend(), b.rbegin(), b.rend(),
        [&](unsigned x, unsigned y) { return strides[x] < strides[y]; });
  }

  ArrayRef<Strides> strides;
  Obstacle isIllegal;
  std::map<LoopOrder, std::optional<LoopOrder>> solved;
};

struct BetterOrder {
  SmallVector<Loop> loops;
  LoopOrder order;
};

} // namespace

/// The values in a loop that are computed from its variable.
static DenseSet<Value> valuesThatVaryWith(Loop loop) {
  if (!loop.rank())
    return {};
  DenseSet<Value> varying{loop.inductionVar()};
  SmallVector<Value> pending{loop.inductionVar()};
  while (!pending.empty())
    for (Operation *user : pending.pop_back_val().getUsers())
      for (Value result : user->getResults())
        if (result.getType().isIntOrIndex() && varying.insert(result).second)
          pending.push_back(result);
  return varying;
}

static SmallVector<IndexExpr> subscriptsOf(Operation *op) {
  if (ElementAccess access = ElementAccess::of(op))
    return access.subscripts();
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(op))
    return {transfer.getIndices().begin(), transfer.getIndices().end()};
  return {};
}

static SmallVector<Strides> stridesOf(ArrayRef<Loop> band) {
  SmallVector<Strides> strides(band.size());
  auto varying = llvm::map_to_vector<4>(band, valuesThatVaryWith);
  auto steps = llvm::map_to_vector(band, [](Loop loop) -> uint64_t {
    return loop.rank() ? loop.range().step.asConstant().value_or(1) : 0;
  });
  auto add = [&](const IndexExpr::Term &term, size_t fromLast) {
    // A product with a size is how a flattened array spells its rows.
    fromLast += term.atom.kind == IndexExpr::Atom::Kind::Product;
    IndexExpr atom(term.atom);
    for (auto [own, values, step] : llvm::zip(strides, varying, steps)) {
      if (!atom.anyLeaf([&, &in = values](Value v) { return in.contains(v); }))
        continue;
      uint64_t &sum = own[own.size() - 1 - std::min(fromLast, own.size() - 1)];
      sum = llvm::SaturatingMultiplyAdd(llvm::AbsoluteValue(term.coefficient),
                                        step, sum);
    }
  };
  band.back().body()->walk([&](Operation *op) {
    SmallVector<IndexExpr> subscripts = subscriptsOf(op);
    for (auto [fromLast, subscript] :
         llvm::enumerate(llvm::reverse(subscripts))) {
      IndexExpr expanded = subscript.expand(nullptr);
      for (const IndexExpr::Term &term : expanded.terms())
        add(term, fromLast);
    }
  });
  return strides;
}

constexpr size_t maxOrderedLoops = 12;

/// Whether the order is the best even if a few sampled dependences were all.
static bool isSeenToBeBest(ArrayRef<Loop> loops, ArrayRef<Strides> strides,
                           const Options &options) {
  if (llvm::is_sorted(strides, std::greater<>()))
    return true;
  if (loops.size() > maxOrderedLoops)
    return false;
  std::vector<SeenDependence> seen = sampleDependences(loops.front(), options);
  auto isIllegal = [&](ArrayRef<unsigned> outer, unsigned loop) {
    uint32_t mask = 0;
    for (unsigned place : outer)
      mask |= 1U << place;
    return llvm::any_of(seen, [&](const SeenDependence &dependence) {
      return !((dependence.rises | dependence.falls) & mask) &&
             dependence.falls >> loop & 1;
    });
  };
  return !OrderSearch(strides, isIllegal).improve();
}

/// Whether the last of `loops` can change places with all the others. A point
/// loop does not change places with its tile loop, which moves both its bounds
/// and no subscript: that would undo the tiling.
static bool canJoin(ArrayRef<Loop> loops, ArrayRef<Strides> strides) {

  LoopOrder reversed(llvm::reverse(llvm::seq<unsigned>(loops.size())));
  if (loops.size() > maxOrderedLoops || whyNotPermutable(loops, reversed))
    return false;
  LoopRange range = loops.back().range().expand(loops.front().op());
  for (auto [outer, own] : llvm::zip(loops.drop_back(), strides)) {
    auto moves = [variable = outer.inductionVar()](const IndexExpr &bound) {
      return bound.uses(variable);
    };
    if (own == Strides() && llvm::any_of(range.lower, moves) &&
        llvm::any_of(range.upper, moves))
      return false;
  }
  return true;
}

/// Looks at the band that starts at `op`, if one does.
static std::optional<BetterOrder> findBetterOrder(Operation *op,
                                                  Workspace &workspace) {
  Loop parent = Loop::of(op->getParentOp());
  if (parent && workspace.inScope(parent.op()) && onlyInnerLoop(parent))
    return std::nullopt;
  SmallVector<Loop> band = bandOf(Loop::of(op));
  if (band.size() < 2)
    return std::nullopt;
  SmallVector<Strides> strides = stridesOf(band);
  if (isSeenToBeBest(band, strides, workspace.options))
    return std::nullopt;

  for (size_t first = 0, count; first < band.size(); first += count) {
    count = 1;
    while (first + count < band.size() &&
           canJoin(ArrayRef(band).slice(first, count + 1),
                   ArrayRef(strides).drop_front(first)))
      ++count;
    ArrayRef<Loop> loops = ArrayRef(band).slice(first, count);
    ArrayRef<Strides> own = ArrayRef(strides).slice(first, count);

    if (count < band.size() && isSeenToBeBest(loops, own, workspace.options))
      continue;
    BandDependences dependences(workspace.get<FactsCache>().of(op), loops);
    auto order = OrderSearch(own, [&](ArrayRef<unsigned> outer, unsigned loop) {
                   return dependences.reversedBy(outer, loop).has_value();
                 }).improve();
    if (order && !whyNotPermutable(loops, *order))
      return BetterOrder{SmallVector<Loop>(loops), *order};
  }
  return std::nullopt;
}

static std::optional<Repair> findLargeStrides(Operation *op,
                                              Workspace &workspace) {
  std::optional<BetterOrder> better = findBetterOrder(op, workspace);
  if (!better)
    return std::nullopt;
  auto finding =
      Finding::error(better->loops.front()->getLoc(),
                     "another legal order of these loops has smaller strides");
  for (auto [level, place] : llvm::enumerate(better->order))
    if (level != place)
      finding.addNote(better->loops[place]->getLoc(),
                      formatv("this loop would be number {0}, not {1}",
                              level + 1, place + 1));
  return Repair{
      std::move(finding), [better = *better](RewriterBase &rewriter) mutable {
        SmallVector<Loop> band = bandOf(better.loops.front());
        llvm::append_range(better.order, llvm::seq<unsigned>(
                                             better.order.size(), band.size()));
        permuteBand(rewriter, band, better.order);
      }};
}

/// Adds the strides of each loop to those of the others that are as far from
/// an innermost loop. Returns how many loops deep `op` is.
static size_t addStridesByHeight(Operation *op, SmallVector<Strides> &sums) {
  size_t height = 0;
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps())
      height = std::max(height, addStridesByHeight(&inner, sums));
  Loop loop = Loop::of(op);
  if (!loop || loop.isParallel())
    return height;
  sums.resize(std::max(sums.size(), height + 1));
  Strides own = stridesOf(loop).front();
  for (auto [sum, stride] : llvm::zip(sums[height], own))
    sum = llvm::SaturatingAdd(sum, stride);
  return height + 1;
}

void registerStrideOrdered(Registry &registry) {
  addLoopRepair(
      registry,
      {"least-strides", "No legal order of a band of loops has smaller strides",
       "order-by-stride",
       "Gives a band of loops the legal order with the smallest strides"},
      findLargeStrides);
  registry.add(Measure{
      "strides",
      "The pairs of statements that share a loop; then the strides of all "
      "loops, from the innermost outwards",
      [](Operation *root, Workspace &) {
        SmallVector<Strides> sums;
        addStridesByHeight(root, sums);
        SmallVector<uint64_t> counts{countStatementPairs(root)};
        for (const Strides &sum : sums)
          llvm::append_range(counts, sum);
        return counts;
      }});
}

} // namespace nform
