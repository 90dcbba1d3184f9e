// Which contractions are packed, and in blocks of what size.

#include "normalforms/loops/Effects.h"
#include "normalforms/loops/Poison.h"
#include "schedule/nests/Contraction.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <numeric>

namespace nform {

/// The size of equal parts of `total` that are multiples of `unit`, and about
/// `most` at most.
static int64_t evenPart(int64_t total, int64_t most, int64_t unit) {
  return llvm::alignTo(llvm::divideCeil(total, llvm::divideCeil(total, most)),
                       unit);
}

Blocking::Blocking(const Contraction &contraction,
                   const ContractionSizes &sizes, int64_t threads) {
  auto bitsOf = [](Value value) -> int64_t {
    return value.getType().getIntOrFloatBitWidth();
  };
  int64_t lanes = std::max<int64_t>(
      sizes.vectorBits / bitsOf(contraction.store->access.value()), 1);
  std::optional<int64_t> width = contraction.column.extent();
  int64_t vectors = std::min<int64_t>(
      sizes.vectors, llvm::divideCeil(width.value_or(INT32_MAX), lanes));
  columns = vectors * lanes;
  rows = sizes.rows;
  if (std::optional<int64_t> height = contraction.rows.back().extent()) {
    // Fewer than 8 sums at once leave the pipeline idle, and a tile has a cost
    // of its own.
    auto cost = [&](int64_t count) {
      return llvm::divideCeil(*height, count) *
             std::max<int64_t>(count * vectors + 1, 10);
    };
    for (int64_t count = rows; count > 0; --count)
      if (cost(count) < cost(rows))
        rows = count;
  }

  int64_t whole = 1;
  for (cut = contraction.reduction.size() - 1;; --cut) {
    std::optional<int64_t> extent = contraction.reduction[cut].extent();
    int64_t most = std::max<int64_t>(sizes.depth / whole, 1);
    bool fits = extent && *extent * whole <= sizes.depth * (whole > 1 ? 3 : 1);
    depths.insert(depths.begin(), fits     ? *extent
                                  : extent ? evenPart(*extent, most, 1)
                                           : most);
    whole *= depths.front();
    if (!fits || !cut)
      break;
  }

  int64_t bytes = 0;
  for (Value value : contraction.columnValues)
    bytes += bitsOf(value) / 8 * whole * columns;
  tiles = std::max<int64_t>(sizes.panelBytes / bytes, 1);
  if (width)
    tiles = evenPart(llvm::divideCeil(*width, columns), tiles, 1);

  // Each share of the rows packs the wide panel again, so they are few.
  while (shared + 1 < contraction.rows.size() &&
         contraction.rows[shared].extent() == 1)
    ++shared;
  int64_t unit = shared + 1 == contraction.rows.size() ? rows : 1;
  int64_t tasks = width ? llvm::divideCeil(*width, tiles * columns) : 1;
  for (const Axis &batch : contraction.batch)
    tasks = std::min(tasks * batch.extent().value_or(1), 1024 * threads);
  std::optional<int64_t> length = contraction.rows[shared].extent();
  int64_t shares =
      tasks >= 4 * threads ? 1 : threads / std::gcd(tasks, threads);
  if (length)
    share = llvm::alignTo(llvm::divideCeil(*length, shares), unit);
  else
    share = unit == 1 ? 4 : llvm::alignTo(threads > 4 ? 192 : 512, unit);
}

/// Packing pays only if each panel is used a few times.
static bool isWorthPacking(const Scop &scop, const Contraction &contraction) {
  auto atLeast = [](ArrayRef<Axis> dimensions, double least) {
    double product = 1;
    for (const Axis &each : dimensions)
      product *= static_cast<double>(each.extent().value_or(INT32_MAX));
    return product >= least;
  };
  return scop.statements[0].volume() >= 4096 &&
         atLeast(contraction.rows.back(), 3) &&
         atLeast(contraction.column, 4) && atLeast(contraction.reduction, 4);
}

/// The nest just before a contraction, if it sets each element of the output
/// once, by itself, and no other element.
static std::optional<Scop> findInitializer(ScopSpace &space, const Scop &scop,
                                           const Contraction &contraction) {
  Operation *op = scop.nest->getPrevNode();
  while (op && !op->getNumRegions() &&
         (effectOf(op) == Effect::None || isa<memref::AllocOp>(op)))
    op = op->getPrevNode();
  std::optional<Scop> first = op && !op->hasAttr(scheduledAttrName)
                                  ? Scop::of(space, Loop::of(op))
                                  : std::nullopt;
  if (!first || first->statements.size() != 1 || contraction.diagonal ||
      hasHiddenConflict(*first, scop, space))
    return std::nullopt;
  const ScopStatement &statement = first->statements.front();
  const ScopAccess *store = statement.onlyStore();
  if (!store || !store->isAffine() ||
      store->access.memref() != contraction.store->access.memref())
    return std::nullopt;
  SmallVector<Value> counters;
  for (const std::optional<IndexExpr> &at : store->subscripts)
    if (!at->asConstant())
      counters.push_back(at->asValue());
  auto isElsewhere = [&](const ScopAccess &each) {
    return each.access.memref() == store->access.memref() &&
           each.subscripts != store->subscripts;
  };
  if (!std::ranges::is_permutation(counters, statement.counters) ||
      llvm::any_of(statement.accesses, isElsewhere) ||
      !store->elements.range().is_equal(contraction.store->elements.range()))
    return std::nullopt;
  return first;
}

void packContractions(NestEdit &edit, Operation *function,
                      const ContractionSizes &sizes) {
  ScopSpace space(edit.options);
  visitNests(function, [&](Loop nest) {
    std::optional<Scop> scop, first;
    std::optional<Contraction> found;
    bool threads = edit.threads > 1 && !isInParallelLoop(nest.op());
    space.attempt([&] {
      scop = Scop::of(space, nest);
      std::optional<Contraction> match =
          scop ? Contraction::match(*scop) : std::nullopt;
      // A step in a register tile is far cheaper than other statements.
      threads &= match && scop->statements[0].volume() >= 8 * leastParallelWork;
      if (!match || !isWorthPacking(*scop, *match))
        return;
      found = match;
      first = findInitializer(space, *scop, *match);
    });
    if (!found)
      return false;
    Blocking blocking(*found, sizes, threads ? edit.threads : 1);
    edit.notes.push_back(Finding::note(
        nest->getLoc(),
        formatv("packed this contraction: {0}x{1} elements in registers, and "
                "panels {2} wide and {3} deep",
                blocking.rows, blocking.columns,
                blocking.tiles * blocking.columns,
                ShapedType::getNumElements(blocking.depths))));
    for (const IndexExpr &row : *scop->statements.front().constraints)
      dropPoisonFlags(edit.rewriter, row, nest.op());
    edit.rewriter.setInsertionPoint(nest.op());
    writePacked(edit.rewriter, *scop, *found, blocking,
                first ? &*first : nullptr, threads);
    if (first)
      edit.rewriter.eraseOp(first->nest.op());
    edit.rewriter.eraseOp(nest.op());
    return true;
  });
}

} // namespace nform
