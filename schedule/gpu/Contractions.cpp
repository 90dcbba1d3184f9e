// A block computes one tile of the result. It walks along the last reduction
// in steps: while it multiplies one pair of tiles in workgroup memory, the next
// pair is on its way to the other half of that memory, so a step needs only one
// barrier.

#include "normalforms/loops/Effects.h"
#include "schedule/gpu/Mapping.h"
#include "schedule/gpu/Raise.h"
#include "schedule/gpu/Structured.h"
#include "schedule/nests/ProductAxes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace nform::kernels {
namespace {

/// An input, with the loop of the result that only it depends on.
struct Factor {
  OpOperand *operand = nullptr;
  unsigned loop = 0;
  /// The points of that loop in a tile, and the threads that share them.
  int64_t tile = 0, threads = 0;
  /// A thread has `groups` runs of `width` points. Neighbours have neighbouring
  /// runs, so that their reads of workgroup memory do not collide.
  int64_t groups = 0, width = 0;
  IndexExpr thread;
  Value staged, fetched, fragment;

  IndexExpr startOf(const IndexExpr &group) const {
    return (group * threads + thread) * width;
  }
};

struct TiledProduct {
  linalg::LinalgOp op;
  Factor rows, columns;
  /// The last reduction loop.
  unsigned inner = 0;
  /// The op just before that gives the result its first values, if any.
  linalg::LinalgOp initializer;
};

class ContractionBuilder : TiledProduct {
public:
  ContractionBuilder(const TiledProduct &match, const ContractionTiling &tiling)
      : TiledProduct(match), b(match.op), sizes(loopSizes(b, op)) {
    fitTiles(tiling);
  }

  void build();

private:
  void fitTiles(const ContractionTiling &tiling);
  void allocate();
  /// At least 0 if `index` is within the loop, which `tile` may overhang.
  IndexExpr within(unsigned loop, int64_t tile, const IndexExpr &index) const;
  /// Visits the runs of the result that this thread has. Those over the edge
  /// get zeros if `clears`, and are skipped.
  void forEachResultRun(bool clears,
                        function_ref<void(const Run &, const Lanes &)> visit);
  /// Runs `inside` if the conditions hold, and else fills `lanes` with zeros:
  /// stale values would be harmless too, but are harder to prove so.
  void orZeros(ArrayRef<IndexExpr> conditions, const Lanes &lanes,
               int64_t width, function_ref<void()> inside);
  void initialize(const Run &run, const Lanes &lanes);
  void reduceFrom(unsigned loop);
  void forEachFetch(
      const Factor &factor, const IndexExpr &step,
      function_ref<void(const Run &, const Indices &, const Lanes &)> visit);
  void fetch(const Factor &factor, const IndexExpr &step);
  void stage(const Factor &factor, const IndexExpr &step);
  void multiply(const IndexExpr &step, const IndexExpr &count);

  /// The loop along which neighbouring threads fetch, and how much each does.
  std::pair<unsigned, int64_t> fetchShape(const Factor &factor);
  int64_t blockSize() const { return rows.threads * columns.threads; }

  KernelBuilder b;
  Indices sizes;
  int64_t depth = 0;
  /// Where the block's tile starts, in each loop.
  Indices origin;
  Value totals;
};

} // namespace

/// Whether `op` gives each element of its output a constant or an element of
/// its one input.
static bool isInitializer(linalg::LinalgOp op) {
  return op.getNumDpsInits() == 1 && !op.getNumReductionLoops() &&
         op.getMatchingIndexingMap(op.getDpsInitOperand(0)).isIdentity() &&
         !op.payloadUsesValueFromOperand(op.getDpsInitOperand(0)) &&
         op.getNumDpsInputs() <= 1 &&
         op.getBlock()->getOperations().size() == 1;
}

static linalg::LinalgOp findInitializer(linalg::LinalgOp op,
                                        ArrayRef<linalg::LinalgOp> mappable,
                                        Facts &facts) {
  Operation *before = op->getPrevNode();
  while (before && (isa<memref::AllocOp>(before) || isMemoryEffectFree(before)))
    before = before->getPrevNode();
  auto found = dyn_cast_or_null<linalg::LinalgOp>(before);
  if (!found || !llvm::is_contained(mappable, found) || !isInitializer(found) ||
      found.getDpsInits()[0] != op.getDpsInits()[0] ||
      !hasSeparateOperands(found, facts))
    return nullptr;
  return found;
}

static std::optional<TiledProduct> matchContraction(linalg::LinalgOp op,
                                                    Facts &facts) {
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 ||
      !op.getNumReductionLoops() || op.hasIndexSemantics() ||
      // A thread also computes the lanes that hang over the edge.
      !llvm::all_of(op.getBlock()->without_terminator(),
                    [](Operation &inner) { return isSafeToSpeculate(&inner); }))
    return std::nullopt;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (!maps[2].isProjectedPermutation() || maps[2].getNumResults() < 2 ||
      maps[2].getNumResults() != op.getNumParallelLoops())
    return std::nullopt;
  auto uses = [&](unsigned input, unsigned loop) {
    return maps[input].isFunctionOfDim(loop);
  };
  std::optional<ProductAxes> axes =
      ProductAxes::of(op.getNumLoops(),
                      llvm::map_to_vector(llvm::seq(maps[2].getNumResults()),
                                          [&](unsigned at) {
                                            return maps[2].getDimPosition(at);
                                          }),
                      2, uses);
  SmallVector<unsigned> reductions;
  op.getReductionDims(reductions);
  if (!axes || axes->reduction != reductions ||
      uses(0, axes->column) == uses(1, axes->column))
    return std::nullopt;
  unsigned second = uses(1, axes->column);
  // Of the other input's loops, the longest; a dynamic one counts as long.
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  std::optional<unsigned> longest;
  for (unsigned loop : axes->rows)
    if (uses(1 - second, loop) &&
        (!longest || static_cast<uint64_t>(sizes[loop]) >=
                         static_cast<uint64_t>(sizes[*longest])))
      longest = loop;
  if (!longest || !hasSeparateOperands(op, facts))
    return std::nullopt;
  return TiledProduct{op,
                      {op.getDpsInputOperand(1 - second), *longest},
                      {op.getDpsInputOperand(second), axes->column},
                      reductions.back()};
}

bool isContraction(linalg::LinalgOp op, Facts &facts) {
  return matchContraction(op, facts).has_value();
}

void ContractionBuilder::fitTiles(const ContractionTiling &tiling) {
  // Fewer blocks than this leave processors of a large device idle.
  constexpr int64_t enoughBlocks = 128, leastPerThread = 4;
  auto fit = [&](int64_t tile, unsigned loop) {
    while (tile > 1 && tile / 2 >= sizes[loop].asConstant().value_or(tile))
      tile /= 2;
    return tile;
  };
  depth = fit(tiling.depth, inner);
  rows.tile = fit(tiling.rows, rows.loop);
  columns.tile = fit(tiling.columns, columns.loop);
  rows.threads = tiling.threadRows;
  columns.threads = tiling.threadColumns;
  auto countBlocks = [&] {
    Indices counts = sizes;
    for (Factor *factor : {&rows, &columns})
      counts[factor->loop] = counts[factor->loop].ceilDiv(factor->tile);
    double blocks = 1;
    for (const IndexExpr &count :
         subscripts(op, *op.getDpsInitOperand(0), counts))
      blocks *= count.asConstant().value_or(enoughBlocks);
    return blocks;
  };
  // Wide elements need twice the registers and workgroup memory.
  if (vectorWidth(op.getDpsInits()[0]) == 2 &&
      rows.tile > leastPerThread * rows.threads)
    rows.tile /= 2;
  for (Factor *factor : {&rows, &columns}) {
    while (countBlocks() < enoughBlocks &&
           factor->tile > leastPerThread * factor->threads)
      factor->tile /= 2;
    factor->threads =
        std::clamp<int64_t>(factor->tile / leastPerThread, 1, factor->threads);
    int64_t each = factor->tile / factor->threads;
    factor->width = std::min(each, vectorWidth(factor->operand->get()));
    factor->groups = each / factor->width;
  }
  // With the padding, this stays under the 48 KB that a block may have.
  constexpr int64_t stagingBytes = 40 << 10;
  auto bytesOfRow = [](const Factor &factor) {
    return factor.tile * 16 / vectorWidth(factor.operand->get());
  };
  while (depth > 1 &&
         2 * depth * (bytesOfRow(rows) + bytesOfRow(columns)) > stagingBytes)
    depth /= 2;
}

std::pair<unsigned, int64_t>
ContractionBuilder::fetchShape(const Factor &factor) {
  std::optional<unsigned> loop = contiguousLoop(op, *factor.operand);
  if (loop != inner && loop != factor.loop)
    return {factor.loop, 1};
  return {*loop, std::min(vectorWidth(factor.operand->get()),
                          loop == inner ? depth : factor.tile)};
}

void ContractionBuilder::allocate() {
  for (Factor *factor : {&rows, &columns}) {
    Type element = getElementTypeOrSelf(factor->operand->get());
    auto [loop, width] = fetchShape(*factor);
    // The padding spreads a transposed write over the banks.
    int64_t padding = loop == inner ? factor->width : 0;
    factor->staged =
        b.workgroupArray({2, depth, factor->tile + padding}, element);
    factor->fetched = b.privateArray(
        {llvm::divideCeilSigned(factor->tile * depth / width, blockSize()),
         width},
        element);
    factor->fragment = b.privateArray({factor->groups, factor->width}, element);
  }
  totals =
      b.privateArray({rows.groups, rows.width, columns.groups, columns.width},
                     getElementTypeOrSelf(op.getDpsInits()[0]));
}

IndexExpr ContractionBuilder::within(unsigned loop, int64_t tile,
                                     const IndexExpr &index) const {
  std::optional<int64_t> size = sizes[loop].asConstant();
  return size && *size % tile == 0 ? 0 : sizes[loop] - index - 1;
}

void ContractionBuilder::orZeros(ArrayRef<IndexExpr> conditions,
                                 const Lanes &lanes, int64_t width,
                                 function_ref<void()> inside) {
  b.when(conditions, inside, [&] {
    auto type = VectorType::get(width, getElementTypeOrSelf(lanes.array));
    vector::StoreOp::create(b,
                            arith::ConstantOp::create(b, b.getZeroAttr(type)),
                            lanes.array, b.values(lanes.first));
  });
}

void ContractionBuilder::forEachResultRun(
    bool clears, function_ref<void(const Run &, const Lanes &)> visit) {
  b.repeat(rows.groups, [&](const IndexExpr &rowGroup) {
    b.repeat(rows.width, [&](const IndexExpr &row) {
      b.repeat(columns.groups, [&](const IndexExpr &columnGroup) {
        Indices point = origin;
        IndexExpr &i = point[rows.loop], &j = point[columns.loop];
        i = i + rows.startOf(rowGroup) + row;
        j = j + columns.startOf(columnGroup);
        Indices inside = {within(rows.loop, rows.tile, i),
                          within(columns.loop, columns.tile, j)};
        Lanes lanes{totals, {rowGroup, row, columnGroup, 0}};
        auto visitRun = [&] {
          visit(
              Run::of(point, columns.loop, columns.width, sizes[columns.loop]),
              lanes);
        };
        if (clears)
          orZeros(inside, lanes, columns.width, visitRun);
        else
          b.when(inside, visitRun);
      });
    });
  });
}

void ContractionBuilder::initialize(const Run &run, const Lanes &lanes) {
  OpOperand &output = *op.getDpsInitOperand(0);
  if (!initializer) {
    readRun(b, op, output, run, lanes);
    return;
  }
  // The initializer's loops are the dimensions of the result.
  Run same{subscripts(op, output, run.first), initializer.getNumLoops() - 1,
           run.width, run.limit};
  if (initializer.getNumDpsInputs()) {
    OpOperand *source = initializer.getDpsInputOperand(0);
    if (!initializer.isScalar(source) &&
        initializer.payloadUsesValueFromOperand(source)) {
      readRun(b, initializer, *source, same, lanes);
      return;
    }
  }
  Value first = evaluate(b, initializer, same.first, nullptr).front();
  b.repeat(run.width, [&](const IndexExpr &lane) {
    b.store(first, totals, lanes.at(lane));
  });
}

/// Visits the runs of a step's tile that this thread fetches, each with its
/// place in workgroup memory and in registers.
void ContractionBuilder::forEachFetch(
    const Factor &factor, const IndexExpr &step,
    function_ref<void(const Run &, const Indices &, const Lanes &)> visit) {
  auto [loop, width] = fetchShape(factor);
  int64_t runs = factor.tile * depth / width,
          perLine = (loop == inner ? depth : factor.tile) / width;
  IndexExpr thread = rows.thread * columns.threads + columns.thread;
  b.repeat(
      llvm::divideCeilSigned(runs, blockSize()), [&](const IndexExpr &pass) {
        IndexExpr number = pass * blockSize() + thread;
        // All sizes are powers of two, so a pass takes whole lines or part of
        // one.
        bool wholeLines = blockSize() >= perLine;
        IndexExpr along = (wholeLines ? thread : number).mod(perLine) * width;
        IndexExpr across = wholeLines ? pass * (blockSize() / perLine) +
                                            thread.floorDiv(perLine)
                                      : number.floorDiv(perLine);
        IndexExpr k = loop == inner ? along : across,
                  own = loop == inner ? across : along;
        Indices point = origin;
        point[inner] = step * depth + k;
        point[factor.loop] = point[factor.loop] + own;
        b.when(runs < blockSize() ? IndexExpr(runs - 1) - thread : 0, [&] {
          visit(Run::of(point, loop, width, sizes[loop]), {step.mod(2), k, own},
                {factor.fetched, {pass, 0}});
        });
      });
}

void ContractionBuilder::fetch(const Factor &factor, const IndexExpr &step) {
  forEachFetch(
      factor, step, [&](const Run &run, const Indices &, const Lanes &lanes) {
        orZeros({within(factor.loop, factor.tile, run.first[factor.loop]),
                 within(inner, depth, run.first[inner])},
                lanes, run.width,
                [&] { readRun(b, op, *factor.operand, run, lanes); });
      });
}

void ContractionBuilder::stage(const Factor &factor, const IndexExpr &step) {
  forEachFetch(
      factor, step, [&](const Run &run, const Indices &at, const Lanes &lanes) {
        if (run.loop != inner) {
          b.copy(run.width, lanes.array, lanes.first, factor.staged, at);
          return;
        }
        b.repeat(run.width, [&](const IndexExpr &lane) {
          b.copy(1, lanes.array, lanes.at(lane), factor.staged,
                 {at[0], at[1] + lane, at[2]});
        });
      });
}

void ContractionBuilder::multiply(const IndexExpr &step,
                                  const IndexExpr &count) {
  auto forEachOf = [&](const Factor &factor,
                       function_ref<void(const Indices &)> visit) {
    b.repeat(factor.groups, [&](const IndexExpr &group) {
      b.repeat(factor.width,
               [&](const IndexExpr &lane) { visit({group, lane}); });
    });
  };
  b.repeat(count, [&](const IndexExpr &k) {
    for (const Factor *factor : {&rows, &columns})
      b.repeat(factor->groups, [&](const IndexExpr &group) {
        b.copy(factor->width, factor->staged,
               {step.mod(2), k, factor->startOf(group)}, factor->fragment,
               {group, 0});
      });
    forEachOf(rows, [&](const Indices &i) {
      forEachOf(columns, [&](const Indices &j) {
        Indices both = {i[0], i[1], j[0], j[1]};
        SmallVector<Value> next = evaluate(b, op, {}, [&](OpOperand &operand) {
          if (&operand == rows.operand)
            return b.load(rows.fragment, i);
          return &operand == columns.operand ? b.load(columns.fragment, j)
                                             : b.load(totals, both);
        });
        b.store(next.front(), totals, both);
      });
    });
  });
}

/// Builds the reduction loops from this one on.
void ContractionBuilder::reduceFrom(unsigned loop) {
  if (loop < inner) {
    if (op.getIteratorTypesArray()[loop] == utils::IteratorType::parallel) {
      reduceFrom(loop + 1);
      return;
    }
    b.repeat(sizes[loop], [&](const IndexExpr &index) {
      origin[loop] = index;
      reduceFrom(loop + 1);
    });
    return;
  }
  // Iteration `next` loads the tiles of that step, and multiplies those before
  // them.
  IndexExpr steps = b.value(sizes[inner].ceilDiv(depth));
  b.repeat(steps + 1, [&](const IndexExpr &next) {
    IndexExpr hasNext = steps - next - 1, step = next - 1;
    b.when(hasNext, [&] {
      fetch(rows, next);
      fetch(columns, next);
    });
    b.when(step, [&] {
      if (sizes[inner].asConstant().value_or(depth) < depth) {
        multiply(step, sizes[inner]);
        return;
      }
      b.when(
          within(inner, depth, next * depth - 1),
          [&] { multiply(step, depth); },
          [&] { multiply(step, sizes[inner] - step * depth); });
    });
    b.when(hasNext, [&] {
      stage(rows, next);
      stage(columns, next);
    });
    b.barrier();
  });
}

void ContractionBuilder::build() {
  OpOperand &output = *op.getDpsInitOperand(0);
  AffineMap order = op.getMatchingIndexingMap(&output);
  Indices tiles(sizes.size(), 1), counts = sizes;
  for (Factor *factor : {&rows, &columns}) {
    tiles[factor->loop] = factor->tile;
    counts[factor->loop] = sizes[factor->loop].ceilDiv(factor->tile);
  }
  b.launchBlocks(subscripts(op, output, counts),
                 {columns.threads, rows.threads},
                 [&](const Indices &block, const Indices &thread) {
                   columns.thread = thread[0];
                   rows.thread = thread[1];
                   origin.assign(sizes.size(), 0);
                   for (auto [position, id] : llvm::enumerate(block)) {
                     unsigned loop = order.getDimPosition(position);
                     origin[loop] = id * tiles[loop];
                   }
                   allocate();
                   forEachResultRun(
                       /*clears=*/true,
                       std::bind_front(&ContractionBuilder::initialize, this));
                   reduceFrom(0);
                   forEachResultRun(/*clears=*/false,
                                    [&](const Run &run, const Lanes &lanes) {
                                      writeRun(b, op, output, run, lanes);
                                    });
                 });
  if (initializer)
    initializer.erase();
  op.erase();
}

void mapContractions(Operation *root, Workspace &workspace,
                     const ContractionTiling &tiling) {
  raiseContractions(root, workspace);
  SmallVector<linalg::LinalgOp> ops = mappableOps(root, workspace);
  std::vector<TiledProduct> matches;
  for (linalg::LinalgOp op : ops) {
    Facts &facts = workspace.get<FactsCache>().of(op);
    if (std::optional<TiledProduct> match = matchContraction(op, facts)) {
      match->initializer = findInitializer(op, ops, facts);
      matches.push_back(*match);
    }
  }
  for (const TiledProduct &match : matches)
    ContractionBuilder(match, tiling).build();
}

} // namespace nform::kernels
