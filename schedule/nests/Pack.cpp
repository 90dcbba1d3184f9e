// A contraction as blocked code. A wide panel of column values stays in the
// second-level cache, a narrow one of row values in the first, and a tile of
// the output in registers:
//
//   for each batch, block of columns and share of the rows (on threads)
//     for each block of the reduction:  pack the wide panel
//       for each few rows:              pack the narrow panel
//         for each few columns:         update a tile over the whole block

#include "schedule/nests/Contraction.h"
#include "schedule/nests/Generate.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform {
namespace {

class PackedWriter {
public:
  PackedWriter(OpBuilder &builder, const Scop &scop, const Contraction &what,
               const Blocking &how)
      : b(scop.nest->getLoc(), builder), nest(scop.nest),
        statement(scop.statements.front()), what(what), how(how) {}

  void write(const Scop *first, bool threads);

private:
  Value index(const IndexExpr &expr) {
    return emitIndex(b, b.getLoc(), expr, LoopDialect::Scf);
  }
  IndexExpr enter(const Bound &count, LoopRole role = {});
  void enterGuard(ArrayRef<IndexExpr> conditions) {
    Operation *guard = createGuard(b, b.getLoc(), LoopDialect::Scf, conditions);
    b.setInsertionPointToStart(&guard->getRegion(0).front());
  }
  void prefetch(const ScopAccess &each) {
    auto subscripts = llvm::map_to_vector(
        each.subscripts, [&](const auto &i) { return index(here(*i)); });
    memref::PrefetchOp::create(b, each.access.memref(), subscripts,
                               /*isWrite=*/false, /*localityHint=*/2,
                               /*isDataCache=*/true);
  }
  Bound room(const Axis &dimension, const IndexExpr &start, int64_t size) const;
  SmallVector<IndexExpr> enterDepths(LoopRole last = {});
  SmallVector<Value> allocatePanels(ArrayRef<Value> values,
                                    ArrayRef<int64_t> shape);
  void fillPanels(ArrayRef<Value> values, ArrayRef<Value> panels,
                  ArrayRef<IndexExpr> subscripts, bool withZeros);
  void packWide();
  void packNarrow();
  void initialize(const Scop &first);
  void prefetchNarrow(const IndexExpr &number);
  IndexExpr here(const IndexExpr &expr) {
    return expr.substitute([&](Value leaf) {
      return at.contains(leaf) ? at[leaf] : IndexExpr(leaf);
    });
  }
  Value tileMask();
  Value updateTile(Value tile, const IndexExpr &number,
                   SmallVector<IndexExpr> steps);
  void writeTile(const IndexExpr &number);

  ImplicitLocOpBuilder b;
  Loop nest;
  const ScopStatement &statement;
  const Contraction &what;
  const Blocking &how;
  /// The value of each counter, as far as the loops so far decide it.
  llvm::MapVector<Value, IndexExpr> at;
  IndexExpr firstRow, firstColumn, firstStep;
  SmallVector<Value> narrow, wide;
};

} // namespace

static int64_t elementsPerLine(Type element) {
  return element.isIntOrFloat()
             ? std::max(512 / element.getIntOrFloatBitWidth(), 1U)
             : 8;
}

/// Enters a loop from 0 to the least of `count`.
IndexExpr PackedWriter::enter(const Bound &count, LoopRole role) {
  Value lower = index(0);
  return enterLoop(
      b, b.getLoc(), role, lower,
      emitBound(b, b.getLoc(), count, Side::Upper, LoopDialect::Scf));
}

/// How much of a block of `size` from `start` is within a dimension.
Bound PackedWriter::room(const Axis &dimension, const IndexExpr &start,
                         int64_t size) const {
  Bound count{size};
  if (std::optional<int64_t> extent = dimension.extent();
      !extent || *extent % size)
    for (const IndexExpr &upper : dimension.upper)
      count.push_back(upper - start);
  return count;
}

static Bound inTiles(Bound count, int64_t size) {
  for (IndexExpr &each : count)
    each = each.ceilDiv(size);
  return count;
}

/// Enters the loops over one block of the reduction, and returns their
/// iterations.
SmallVector<IndexExpr> PackedWriter::enterDepths(LoopRole last) {
  SmallVector<IndexExpr> steps;
  for (auto [i, depth] : llvm::enumerate(how.depths)) {
    const Axis &dimension = what.reduction[how.cut + i];
    IndexExpr start = i ? dimension.lower[0] : firstStep;
    steps.push_back(enter(room(dimension, start, depth),
                          i + 1 == how.depths.size() ? last : LoopRole()));
    at[dimension.counter] = start + steps.back();
  }
  return steps;
}

/// The panels are freed at the end of the current block.
SmallVector<Value> PackedWriter::allocatePanels(ArrayRef<Value> values,
                                                ArrayRef<int64_t> shape) {
  return llvm::map_to_vector(values, [&](Value value) -> Value {
    Value panel = memref::AllocOp::create(
        b, MemRefType::get(shape, value.getType()), b.getI64IntegerAttr(64));
    b.setInsertionPoint(memref::DeallocOp::create(b, panel));
    return panel;
  });
}

void PackedWriter::fillPanels(ArrayRef<Value> values, ArrayRef<Value> panels,
                              ArrayRef<IndexExpr> subscripts, bool withZeros) {
  SmallVector<Value> counters, positions;
  for (const auto &[counter, position] : at) {
    if (withZeros)
      break;
    counters.push_back(counter);
    positions.push_back(index(position));
  }
  StatementCopier copier(b, nest, counters, positions);
  for (auto [value, panel] : llvm::zip(values, panels))
    createStore(
        b, b.getLoc(), LoopDialect::Scf,
        withZeros ? arith::ConstantOp::create(b, b.getZeroAttr(value.getType()))
                  : copier.valueOf(value),
        panel, subscripts);
}

/// Enters a loop over the part of a tile that `room` leaves. What is there is
/// never used, but stale bits could be subnormal numbers, which are slow.
static IndexExpr enterPadding(ImplicitLocOpBuilder &b, const Bound &room) {
  Value lower = emitBound(b, b.getLoc(), room, Side::Upper, LoopDialect::Scf);
  return enterLoop(b, b.getLoc(), {}, lower,
                   emitIndex(b, b.getLoc(), room.front(), LoopDialect::Scf));
}

void PackedWriter::packWide() {
  ArrayRef<Value> values = what.columnValues.getArrayRef();
  SmallVector<int64_t> shape{how.tiles};
  llvm::append_range(shape, how.depths);
  shape.push_back(how.columns);
  wide = allocatePanels(values, shape);

  OpBuilder::InsertionGuard guard(b);
  llvm::SaveAndRestore outside(at);
  SmallVector<IndexExpr> subscripts = enterDepths();
  IndexExpr tile = enter(inTiles(
      room(what.column, firstColumn, how.tiles * how.columns), how.columns));
  IndexExpr start = firstColumn + tile * how.columns;
  Bound count = room(what.column, start, how.columns);
  subscripts.insert(subscripts.begin(), tile);
  {
    OpBuilder::InsertionGuard lanes(b);
    subscripts.push_back(enter(count, {LoopRole::Lanes, how.columns}));
    at[what.column.counter] = start + subscripts.back();
    fillPanels(values, wide, subscripts, false);
  }
  if (count.size() > 1) {
    subscripts.back() = enterPadding(b, count);
    fillPanels(values, wide, subscripts, true);
  }
}

void PackedWriter::packNarrow() {
  ArrayRef<Value> values = what.rowValues.getArrayRef();
  SmallVector<int64_t> shape{how.rows};
  llvm::append_range(shape, how.depths);
  narrow = allocatePanels(values, shape);

  Bound count = room(what.rows.back(), firstRow, how.rows);
  for (bool withZeros : {false, true}) {
    if (withZeros && count.size() == 1)
      break;
    OpBuilder::InsertionGuard guard(b);
    llvm::SaveAndRestore outside(at);
    SmallVector<IndexExpr> subscripts{withZeros ? enterPadding(b, count)
                                                : enter(count)};
    at[what.rows.back().counter] = firstRow + subscripts.front();
    llvm::append_range(subscripts, enterDepths({LoopRole::Lanes}));
    fillPanels(values, narrow, subscripts, withZeros);
  }
}

/// With each of the first tiles, fetches one row of the next narrow panel.
void PackedWriter::prefetchNarrow(const IndexExpr &number) {
  const Axis &steps = what.reduction.back();
  Value row = what.rows.back().counter;
  if (how.depths.size() > 1)
    return;
  for (const ScopAccess &each : statement.accesses) {
    if (!each.uses(row) || each.uses(what.column.counter) ||
        each.subscripts.back()->coefficientOf(steps.counter) != 1)
      continue;
    OpBuilder::InsertionGuard guard(b);
    llvm::SaveAndRestore outside(at);
    enterGuard(IndexExpr(how.rows - 1) - number);
    int64_t perLine = elementsPerLine(each.access.value().getType());
    at[row] = firstRow + number + how.rows;
    at[steps.counter] =
        firstStep + enter(inTiles({how.depths[0]}, perLine)) * perLine;
    prefetch(each);
  }
}

/// Runs `first` on the rows at hand, before the first block of the reduction.
void PackedWriter::initialize(const Scop &first) {
  OpBuilder::InsertionGuard guard(b);
  llvm::SaveAndRestore outside(at);
  SmallVector<IndexExpr> atStart{what.reduction[how.cut].lower[0] - firstStep};
  for (const Axis &outer : ArrayRef(what.reduction).take_front(how.cut))
    atStart.push_back(outer.lower[0] - at[outer.counter]);
  enterGuard(atStart);
  at[what.rows.back().counter] =
      firstRow + enter(room(what.rows.back(), firstRow, how.rows));
  at[what.column.counter] = firstColumn + enter(room(what.column, firstColumn,
                                                     how.tiles * how.columns),
                                                {LoopRole::Lanes});
  const ScopStatement &start = first.statements.front();
  SmallVector<Value> counters, values;
  for (auto [its, own] :
       llvm::zip(start.onlyStore()->subscripts, what.store->subscripts)) {
    if (!its->asValue())
      continue;
    counters.push_back(its->asValue());
    values.push_back(index(here(*own)));
  }
  StatementCopier copier(b, first.nest, counters, values);
  for (Operation *op : start.ops)
    copier.copy(op);
}

/// The elements of the tile at `at` that are in the output; null if all are.
Value PackedWriter::tileMask() {
  Value row = what.rows.back().counter, column = what.column.counter;
  Bound height = room(what.rows.back(), at[row], how.rows);
  Bound width = room(what.column, at[column], how.columns);
  auto shaped = [&](Type element) {
    return VectorType::get({how.rows, how.columns}, element);
  };
  auto least = [&](const Bound &count) {
    return emitBound(b, b.getLoc(), count, Side::Upper, LoopDialect::Scf);
  };
  Value mask;
  if (height.size() > 1 || width.size() > 1)
    mask = vector::CreateMaskOp::create(
        b, shaped(b.getI1Type()), ValueRange{least(height), least(width)});
  if (!what.diagonal)
    return mask;

  Type lanes = shaped(b.getIndexType());
  auto counting = [&](int64_t count) -> Value {
    return vector::StepOp::create(b, VectorType::get(count, b.getIndexType()));
  };
  Value down = vector::ShapeCastOp::create(
      b, VectorType::get({how.rows, 1}, b.getIndexType()), counting(how.rows));
  IndexExpr corner = here(*what.diagonal);
  Value distance = vector::BroadcastOp::create(b, lanes, index(corner));
  for (auto [counter, offsets] :
       {std::pair(row, down), {column, counting(how.columns)}}) {
    Value spread = vector::BroadcastOp::create(b, lanes, offsets);
    distance = what.diagonal->coefficientOf(counter) > 0
                   ? arith::AddIOp::create(b, distance, spread).getResult()
                   : arith::SubIOp::create(b, distance, spread).getResult();
  }
  Value inside =
      arith::CmpIOp::create(b, arith::CmpIPredicate::sge, distance,
                            vector::BroadcastOp::create(b, lanes, index(0)));
  return mask ? arith::AndIOp::create(b, mask, inside) : inside;
}

/// Takes `tile` through the reduction loops that `steps` has not entered yet.
Value PackedWriter::updateTile(Value tile, const IndexExpr &number,
                               SmallVector<IndexExpr> steps) {
  if (size_t i = steps.size(); i < how.depths.size()) {
    const Axis &dimension = what.reduction[how.cut + i];
    Loop loop = createLoop(
        b, b.getLoc(), LoopDialect::Scf,
        {{0},
         room(dimension, i ? dimension.lower[0] : firstStep, how.depths[i])},
        tile);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.body());
    steps.emplace_back(loop.inductionVar());
    loop.body()->getTerminator()->setOperands(
        updateTile(loop.carried()[0], number, steps));
    return loop->getResult(0);
  }

  IRMapping vectors;
  auto tileOf = [&](Value scalar) {
    return VectorType::get({how.rows, how.columns}, scalar.getType());
  };
  auto spread = [&](Value scalar, Value from) {
    vectors.map(
        scalar,
        vector::BroadcastOp::create(b, tileOf(scalar), from).getResult());
  };
  auto read = [&](Value panel, ArrayRef<int64_t> shape,
                  ArrayRef<IndexExpr> subscripts, ArrayRef<unsigned> along) {
    Type element = getElementTypeOrSelf(panel);
    return vector::TransferReadOp::create(
        b, VectorType::get(shape, element), panel,
        llvm::map_to_vector(subscripts, [&](auto &i) { return index(i); }),
        arith::ConstantOp::create(b, b.getZeroAttr(element)).getResult(),
        AffineMap::getMultiDimMapWithTargets(subscripts.size(), along,
                                             b.getContext()),
        ArrayRef<bool>(SmallVector<bool>(shape.size(), true)));
  };
  unsigned depth = steps.size();
  steps.insert(steps.begin(), 0);
  for (auto [value, panel] : llvm::zip(what.rowValues, narrow))
    spread(value, read(panel, {how.rows, 1}, steps, {0, depth}));
  steps.front() = number;
  steps.emplace_back(0);
  for (auto [value, panel] : llvm::zip(what.columnValues, wide))
    spread(value, read(panel, how.columns, steps, depth + 1));
  for (Value constant : what.constants)
    spread(constant, constant);
  for (Value accumulator : what.accumulators)
    vectors.map(accumulator, tile);
  for (Operation *op : what.body)
    b.clone(*op, vectors)->getResult(0).setType(tileOf(op->getResult(0)));
  return vectors.lookup(what.store->access.value());
}

void PackedWriter::writeTile(const IndexExpr &number) {
  Value row = what.rows.back().counter, column = what.column.counter;
  prefetchNarrow(number);
  at[row] = firstRow;
  at[column] = firstColumn + number * how.columns;
  if (what.diagonal) {
    IndexExpr best = here(*what.diagonal);
    for (auto [counter, size] :
         {std::pair(row, how.rows), {column, how.columns}})
      if (what.diagonal->coefficientOf(counter) > 0)
        best = best + (size - 1);
    enterGuard(best);
  }

  SmallVector<Value> corner;
  SmallVector<unsigned> along;
  for (auto [dim, subscript] : llvm::enumerate(what.store->subscripts)) {
    corner.push_back(index(here(*subscript)));
    if (subscript->uses(row) || subscript->uses(column))
      along.push_back(dim);
  }
  Value output = what.store->access.memref(), mask = tileMask();
  Type element = getElementTypeOrSelf(output);
  auto map = AffineMapAttr::get(AffineMap::getMultiDimMapWithTargets(
      corner.size(), along, b.getContext()));
  ArrayAttr inBounds = b.getBoolArrayAttr({true, true});
  b.setLoc(what.store->access->getLoc());
  // The tile below this one comes after a sweep over the wide panel.
  for (int64_t down : llvm::seq(how.rows, 2 * how.rows)) {
    for (int64_t across = 0; across < how.columns;
         across += elementsPerLine(element)) {
      llvm::SaveAndRestore outside(at);
      at[row] = at[row] + down;
      at[column] = at[column] + across;
      prefetch(*what.store);
    }
  }
  Value tile = vector::TransferReadOp::create(
      b, VectorType::get({how.rows, how.columns}, element), output, corner, map,
      arith::ConstantOp::create(b, b.getZeroAttr(element)), mask, inBounds);
  vector::TransferWriteOp::create(b, updateTile(tile, number, {}), output,
                                  corner, map, mask, inBounds);
}

void PackedWriter::write(const Scop *first, bool threads) {
  // Where one loop has no iterations, the elements of a panel need not exist.
  SmallVector<IndexExpr> nonempty = what.conditions;
  for (const Axis &each : llvm::concat<const Axis>(
           what.batch, what.rows, what.reduction, ArrayRef(what.column)))
    for (const IndexExpr &upper : each.upper)
      if (!each.extent())
        nonempty.push_back(upper - each.lower[0] - 1);
  if (!nonempty.empty())
    enterGuard(nonempty);
  auto blocksOf = [&](const Axis &dimension, int64_t size) {
    Bound count;
    for (const IndexExpr &upper : dimension.upper)
      count.push_back((upper - dimension.lower[0]).ceilDiv(size));
    return count;
  };

  const Axis &shared = what.rows[how.shared];
  SmallVector<Bound> counts;
  for (const Axis &batch : what.batch)
    counts.push_back(blocksOf(batch, 1));
  counts.append({blocksOf(what.column, how.tiles * how.columns),
                 blocksOf(shared, how.share)});
  auto limits = llvm::map_to_vector(counts, [&](const Bound &count) {
    return emitBound(b, b.getLoc(), count, Side::Upper, LoopDialect::Scf);
  });
  SmallVector<Value> zeros(limits.size(), index(0)),
      ones(limits.size(), index(1));
  SmallVector<Value> task;
  if (threads) {
    auto loop = scf::ParallelOp::create(b, zeros, limits, ones);
    loop->setAttr(unevenAttrName, b.getUnitAttr());
    b.setInsertionPointToStart(loop.getBody());
    task = loop.getInductionVars();
  } else {
    for (Value limit : limits)
      task.push_back(enterLoop(b, b.getLoc(), {}, zeros[0], limit));
  }
  task[0].getParentBlock()->getParentOp()->setAttr(scheduledAttrName,
                                                   b.getUnitAttr());
  for (auto [batch, number] : llvm::zip(what.batch, task))
    at[batch.counter] = batch.lower[0] + number;
  firstColumn = what.column.lower[0] +
                IndexExpr(task.end()[-2]) * (how.tiles * how.columns);

  for (const Axis &outer : ArrayRef(what.reduction).take_front(how.cut))
    at[outer.counter] = outer.lower[0] + enter(blocksOf(outer, 1));
  const Axis &cut = what.reduction[how.cut];
  firstStep =
      cut.lower[0] + enter(blocksOf(cut, how.depths[0])) * how.depths[0];
  packWide();

  for (auto [i, rows] : llvm::enumerate(what.rows)) {
    int64_t step = i + 1 == what.rows.size() ? how.rows : 1;
    IndexExpr start = rows.lower[0];
    Bound count = blocksOf(rows, step);
    if (i == how.shared) {
      start = start + IndexExpr(task.back()) * how.share;
      count = inTiles(room(rows, start, how.share), step);
    }
    firstRow = at[rows.counter] = start + enter(count) * step;
  }
  packNarrow();
  if (first)
    initialize(*first);
  writeTile(enter(inTiles(
      room(what.column, firstColumn, how.tiles * how.columns), how.columns)));
}

void writePacked(OpBuilder &builder, const Scop &scop, const Contraction &what,
                 const Blocking &how, const Scop *first, bool threads) {
  PackedWriter(builder, scop, what, how).write(first, threads);
}

} // namespace nform
