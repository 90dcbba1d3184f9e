// A block takes one row through all the ops of a group. A thread has the same
// columns in each op, so only the reductions need barriers. A row that fits in
// registers is read once and written once.

#include "schedule/gpu/Mapping.h"
#include "schedule/gpu/RowGroup.h"
#include "schedule/loops/Legality.h"
#include "verify/model/Algebra.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

namespace nform::kernels {
namespace {

/// The body of a reduction, cut where the totals come in.
struct ReductionBody {
  explicit ReductionBody(linalg::LinalgOp op);

  /// The op that adds the one term to the one total, if any order will do.
  Operation *freeCombiner(const Options &options) const;

  linalg::LinalgOp op;
  /// The ops that depend on a total.
  DenseSet<Operation *> serial;
  /// What those ops and the results take from the others.
  SetVector<Value> terms;
};

class RowBuilder {
public:
  RowBuilder(RowGroup given, const Options &options, int64_t mostThreads);

  void build();

private:
  /// A buffer whose row is in registers, and an operand by which to move it.
  struct Resident {
    Value array;
    linalg::LinalgOp op;
    OpOperand *operand;
    bool isWritten = false;
  };

  bool isNeededLater(Value buffer) const;
  bool isResident(linalg::LinalgOp op, OpOperand &operand) const;
  void loadRowValues();
  void loadResidents(linalg::LinalgOp op);
  void storeResults();
  Value rowElement(linalg::LinalgOp op, OpOperand &operand);
  /// Runs `body` if this thread has columns in a chunk of the row.
  void inChunk(const IndexExpr &chunk, function_ref<void(const Run &)> body);
  /// Gives `body` each column that this thread has in a chunk, with the
  /// elements that `op` reads there.
  void forEachColumn(linalg::LinalgOp op, const IndexExpr &chunk,
                     function_ref<SmallVector<Value>(
                         const IndexExpr &lane, const Indices &point,
                         function_ref<Value(OpOperand &)>)>
                         body);
  void forEachTerm(const ReductionBody &body, const IndexExpr &chunk,
                   function_ref<void(const IndexExpr &, ValueRange)> visit);
  Value reduceInTree(const ReductionBody &body, Operation *combiner);
  SmallVector<Value> reduceInOrder(const ReductionBody &body);
  void buildOp(linalg::LinalgOp op);

  RowGroup group;
  const Options &options;
  KernelBuilder b;
  Indices sizes, row;
  int64_t threads = 1, width = 1;
  IndexExpr thread, chunks;
  bool fitsInRegisters = false;
  llvm::MapVector<Value, Resident> residents;
  /// The buffers that only this group uses.
  SetVector<Value> temporaries;
  /// What all threads know of the buffers with one element for each row.
  llvm::MapVector<Value, Value> rowValues;
  /// Workgroup memory for the terms, which all reductions share.
  DenseMap<std::pair<Type, size_t>, Value> termArrays;
};

} // namespace

ReductionBody::ReductionBody(linalg::LinalgOp op) : op(op) {
  DenseSet<Value> dependent(llvm::from_range, op.getRegionOutputArgs());
  for (Operation &inner : *op.getBlock()) {
    if (!inner.hasTrait<OpTrait::IsTerminator>() &&
        llvm::none_of(inner.getOperands(),
                      [&](Value value) { return dependent.contains(value); }))
      continue;
    serial.insert(&inner);
    for (Value value : inner.getOperands())
      if (!dependent.contains(value) && value.getParentBlock() == op.getBlock())
        terms.insert(value);
    dependent.insert_range(inner.getResults());
  }
}

Operation *ReductionBody::freeCombiner(const Options &options) const {
  linalg::LinalgOp whole = op;
  Operation *yield = whole.getBlock()->getTerminator();
  Operation *last = yield->getOperand(0).getDefiningOp();
  if (yield->getNumOperands() != 1 || serial.size() != 2 || terms.size() != 1 ||
      !serial.contains(last))
    return nullptr;
  StringRef name = last->getName().getStringRef();
  bool isFree = mayRunInAnyOrder(last, options, /*dropsFlags=*/true);
  return isFree && model::neutralElement(name, terms[0].getType()) ? last
                                                                   : nullptr;
}

RowBuilder::RowBuilder(RowGroup given, const Options &options,
                       int64_t mostThreads)
    : group(std::move(given)), options(options), b(group.ops.back()),
      sizes(loopSizes(b, group.anchor)), threads(mostThreads) {
  // A thread is worth its share of the barriers from this many vectors on, and
  // has registers for this many elements.
  constexpr int64_t fewChunks = 4, registerBudget = 96;
  width = INT64_MAX;
  DenseSet<Value> matrices;
  for (linalg::LinalgOp op : group.ops)
    for (OpOperand &operand : op->getOpOperands())
      if (followsLoops(op, operand, sizes.size())) {
        width = std::min(width, vectorWidth(operand.get()));
        matrices.insert(operand.get());
      }
  width = matrices.empty() ? 1 : width;
  std::optional<int64_t> columns = sizes.back().asConstant();
  while (columns && threads > 1 &&
         threads / 2 * width * (threads > warpSize ? fewChunks : 1) >= *columns)
    threads /= 2;
  chunks = b.value(sizes.back().ceilDiv(threads * width));
  fitsInRegisters = columns && *chunks.asConstant() <=
                                   registerBudget / width /
                                       std::max<int64_t>(matrices.size(), 1);
}

bool RowBuilder::isNeededLater(Value buffer) const {
  return !buffer.getDefiningOp<memref::AllocOp>() ||
         buffer.getParentBlock() != group.anchor->getBlock() ||
         llvm::any_of(buffer.getUsers(), [&](Operation *user) {
           return !isa<memref::DeallocOp, memref::DimOp>(user) &&
                  !llvm::is_contained(group.ops, user);
         });
}

bool RowBuilder::isResident(linalg::LinalgOp op, OpOperand &operand) const {
  return fitsInRegisters && followsLoops(op, operand, sizes.size());
}

/// No thread may read one of these after the barrier that lets it be written.
void RowBuilder::loadRowValues() {
  for (linalg::LinalgOp op : group.ops)
    for (Value output : op.getDpsInits())
      if (cast<MemRefType>(output.getType()).getRank() == group.rowLoops())
        rowValues[output] = nullptr;
  DenseSet<Value> defined;
  for (linalg::LinalgOp op : group.ops) {
    for (OpOperand &operand : op->getOpOperands())
      if (rowValues.contains(operand.get()) &&
          (op.payloadUsesValueFromOperand(&operand) ||
           (op.getNumReductionLoops() && op.isDpsInit(&operand))) &&
          defined.insert(operand.get()).second)
        rowValues[operand.get()] = b.load(operand.get(), row);
    defined.insert_range(op.getDpsInits());
  }
}

void RowBuilder::inChunk(const IndexExpr &chunk,
                         function_ref<void(const Run &)> body) {
  Indices point = row;
  point.push_back((chunk * threads + thread) * width);
  bool isExact = chunks * (threads * width) == sizes.back();
  b.when(isExact ? 0 : sizes.back() - point.back() - 1,
         [&] { body(Run::of(point, row.size(), width, sizes.back())); });
}

void RowBuilder::loadResidents(linalg::LinalgOp op) {
  for (OpOperand &operand : op->getOpOperands()) {
    bool isRead = op.payloadUsesValueFromOperand(&operand);
    if (!isResident(op, operand) || (!isRead && op.isDpsInput(&operand)))
      continue;
    auto [entry, isNew] = residents.try_emplace(operand.get());
    Resident &resident = entry->second;
    if (isNew)
      resident = {b.privateArray({*chunks.asConstant(), width},
                                 getElementTypeOrSelf(operand.get())),
                  op, &operand};
    resident.isWritten |= op.isDpsInit(&operand);
    if (isNew && isRead)
      b.repeat(chunks, [&](const IndexExpr &chunk) {
        inChunk(chunk, [&](const Run &run) {
          readRun(b, op, operand, run, {resident.array, {chunk, 0}});
        });
      });
  }
}

Value RowBuilder::rowElement(linalg::LinalgOp op, OpOperand &operand) {
  if (Value known = rowValues.lookup(operand.get()))
    return known;
  return b.load(operand.get(), subscripts(op, operand, row));
}

void RowBuilder::forEachColumn(
    linalg::LinalgOp op, const IndexExpr &chunk,
    function_ref<SmallVector<Value>(const IndexExpr &, const Indices &,
                                    function_ref<Value(OpOperand &)>)>
        body) {
  inChunk(chunk, [&](const Run &run) {
    DenseMap<OpOperand *, Lanes> held;
    for (OpOperand &operand : op->getOpOperands()) {
      bool isRead = op.payloadUsesValueFromOperand(&operand);
      if (!op.getMatchingIndexingMap(&operand).isFunctionOfDim(run.loop) ||
          (!isRead && op.isDpsInput(&operand)))
        continue;
      if (isResident(op, operand)) {
        held[&operand] = {residents[operand.get()].array, {chunk, 0}};
        continue;
      }
      held[&operand] = {
          b.privateArray(width, getElementTypeOrSelf(operand.get())), {0}};
      if (isRead)
        readRun(b, op, operand, run, held[&operand]);
    }
    run.forEachLane(b, [&](const IndexExpr &lane) {
      SmallVector<Value> results =
          body(lane, run.point(lane), [&](OpOperand &operand) {
            auto lanes = held.find(&operand);
            return lanes == held.end()
                       ? rowElement(op, operand)
                       : b.load(lanes->second.array, lanes->second.at(lane));
          });
      for (auto [result, output] : llvm::zip(results, op.getDpsInitsMutable()))
        b.store(result, held[&output].array, held[&output].at(lane));
    });
    for (OpOperand &output : op.getDpsInitsMutable())
      if (held.contains(&output) && !isResident(op, output))
        writeRun(b, op, output, run, held[&output]);
  });
}

void RowBuilder::forEachTerm(
    const ReductionBody &body, const IndexExpr &chunk,
    function_ref<void(const IndexExpr &, ValueRange)> visit) {
  linalg::LinalgOp op = body.op;
  forEachColumn(op, chunk,
                [&](const IndexExpr &lane, const Indices &point, auto element) {
                  IRMapping mapping;
                  bindElements(op, op.getDpsInputOperands(), mapping, element);
                  cloneBody(b, op, point, mapping, [&](Operation *inner) {
                    return !body.serial.contains(inner);
                  });
                  visit(lane, llvm::map_to_vector(body.terms, [&](Value term) {
                          return mapping.lookup(term);
                        }));
                  return SmallVector<Value>();
                });
}

/// Each thread reduces its own terms, a few threads reduce those results, and
/// all threads reduce theirs.
Value RowBuilder::reduceInTree(const ReductionBody &body, Operation *combiner) {
  constexpr int64_t few = 16;
  Type type = body.terms[0].getType();
  auto combine = [&](Value total, Value term) {
    Operation *step = b.clone(*combiner);
    step->setOperands({total, term});
    model::admitNeutralElement(step);
    // In another order, a step might overflow that did not.
    if (isa<arith::ArithIntegerOverflowFlagsInterface>(step))
      step->setAttr("overflowFlags", b.getAttr<arith::IntegerOverflowFlagsAttr>(
                                         arith::IntegerOverflowFlags::none));
    return step->getResult(0);
  };
  auto reduce = [&](Value initial, Value array, int64_t count, int64_t stride,
                    const IndexExpr &first) {
    return b.fold(count, initial, [&](const IndexExpr &i, ValueRange total) {
      return SmallVector<Value>{
          combine(total[0], b.load(array, first + i * stride))};
    })[0];
  };
  Value neutral = arith::ConstantOp::create(
      b, model::neutralElement(combiner->getName().getStringRef(), type));
  Value own = b.privateArray({}, type), parts = b.workgroupArray(threads, type);
  b.store(neutral, own, {});
  b.repeat(chunks, [&](const IndexExpr &chunk) {
    forEachTerm(body, chunk, [&](const IndexExpr &, ValueRange terms) {
      b.store(combine(b.load(own, {}), terms[0]), own, {});
    });
  });
  b.copy(1, own, {}, parts, thread);
  b.barrier();
  if (threads > few) {
    Value fewer = b.workgroupArray(few, type);
    b.when(IndexExpr(few - 1) - thread, [&] {
      b.store(reduce(neutral, parts, threads / few, few, thread), fewer,
              thread);
    });
    b.barrier();
    parts = fewer;
  }
  linalg::LinalgOp op = body.op;
  return reduce(rowValues[op.getDpsInits()[0]], parts, std::min(threads, few),
                1, 0);
}

/// All threads compute the terms of a chunk, and the first adds them in order.
SmallVector<Value> RowBuilder::reduceInOrder(const ReductionBody &body) {
  linalg::LinalgOp op = body.op;
  int64_t span = threads * width;
  SmallVector<Value> arrays, cells;
  for (auto [position, term] : llvm::enumerate(body.terms)) {
    Value &array = termArrays[{term.getType(), position}];
    if (!array)
      array = b.workgroupArray(span, term.getType());
    arrays.push_back(array);
  }
  for (Value output : op.getDpsInits())
    cells.push_back(b.workgroupArray({}, getElementTypeOrSelf(output)));
  auto loadCells = [&] {
    return llvm::map_to_vector(cells,
                               [&](Value cell) { return b.load(cell, {}); });
  };
  auto onFirstThread = [&](function_ref<SmallVector<Value>()> totals) {
    b.when(IndexExpr(0) - thread, [&] {
      for (auto [total, cell] : llvm::zip(totals(), cells))
        b.store(total, cell, {});
    });
    b.barrier();
  };
  auto step = [&](const IndexExpr &column, ValueRange totals) {
    IRMapping mapping;
    mapping.map(op.getRegionOutputArgs(), totals);
    for (auto [term, array] : llvm::zip(body.terms, arrays))
      mapping.map(term, b.load(array, column));
    cloneBody(b, op, {}, mapping,
              [&](Operation *inner) { return body.serial.contains(inner); });
    return llvm::map_to_vector(
        op.getBlock()->getTerminator()->getOperands(),
        [&](Value next) { return mapping.lookupOrDefault(next); });
  };

  onFirstThread([&] {
    return llvm::map_to_vector(op.getDpsInits(),
                               [&](Value output) { return rowValues[output]; });
  });
  b.repeat(chunks, [&](const IndexExpr &chunk) {
    forEachTerm(body, chunk, [&](const IndexExpr &lane, ValueRange terms) {
      for (auto [term, array] : llvm::zip(terms, arrays))
        b.store(term, array, thread * width + lane);
    });
    b.barrier();
    onFirstThread([&] {
      IndexExpr left = sizes.back() - chunk * span, count = span;
      if (chunks == 1)
        count = left;
      else if (!(chunks * span == sizes.back()))
        count =
            arith::MinSIOp::create(b, b.value(left), b.value(span)).getResult();
      return b.fold(count, loadCells(), step);
    });
  });
  return loadCells();
}

void RowBuilder::buildOp(linalg::LinalgOp op) {
  loadResidents(op);
  // Up to here, one thread adds the terms sooner than a tree would.
  constexpr int64_t shortRow = 64;
  bool isShort = sizes.back().asConstant().value_or(INT64_MAX) <= shortRow;
  SmallVector<Value> results;
  if (op.getNumLoops() == group.rowLoops()) {
    results = evaluate(b, op, row, [&](OpOperand &operand) {
      return rowElement(op, operand);
    });
  } else if (!op.getNumReductionLoops()) {
    b.repeat(chunks, [&](const IndexExpr &chunk) {
      forEachColumn(op, chunk,
                    [&](const IndexExpr &, const Indices &point, auto element) {
                      return evaluate(b, op, point, element);
                    });
    });
  } else if (ReductionBody body(op);
             Operation *combiner =
                 isShort ? nullptr : body.freeCombiner(options)) {
    results = {reduceInTree(body, combiner)};
  } else {
    results = reduceInOrder(body);
  }
  for (auto [output, result] : llvm::zip(op.getDpsInits(), results))
    rowValues[output] = result;
}

void RowBuilder::storeResults() {
  for (auto &[buffer, resident] : residents)
    if (resident.isWritten && !temporaries.contains(buffer))
      b.repeat(chunks, [&](const IndexExpr &chunk) {
        inChunk(chunk, [&](const Run &run) {
          writeRun(b, resident.op, *resident.operand, run,
                   {resident.array, {chunk, 0}});
        });
      });
  for (auto [buffer, value] : rowValues)
    if (!temporaries.contains(buffer))
      b.when(IndexExpr(0) - thread, [&] { b.store(value, buffer, row); });
}

void RowBuilder::build() {
  Operation *last = group.ops.back();
  for (linalg::LinalgOp op : group.ops)
    for (Value output : op.getDpsInits())
      if (!isNeededLater(output))
        temporaries.insert(output);
  for (Operation &between : llvm::make_early_inc_range(llvm::make_range(
           group.ops.front()->getIterator(), last->getIterator())))
    if (isa<memref::DeallocOp>(between))
      between.moveAfter(last);
  b.launchBlocks(ArrayRef(sizes).drop_back(), threads,
                 [&](const Indices &block, const Indices &ids) {
                   row = block;
                   thread = ids[0];
                   loadRowValues();
                   for (linalg::LinalgOp op : group.ops)
                     buildOp(op);
                   storeResults();
                 });
  for (linalg::LinalgOp op : group.ops)
    op.erase();
  for (Value buffer : temporaries)
    if (llvm::all_of(buffer.getUsers(), llvm::IsaPred<memref::DeallocOp>)) {
      while (!buffer.use_empty())
        buffer.user_begin()->erase();
      buffer.getDefiningOp()->erase();
    }
}

void mapRows(Operation *root, Workspace &workspace, int64_t threads) {
  for (RowGroup &group :
       findRowGroups(mappableOps(root, workspace), workspace.get<FactsCache>()))
    RowBuilder(std::move(group), workspace.options, threads).build();
}

} // namespace nform::kernels
