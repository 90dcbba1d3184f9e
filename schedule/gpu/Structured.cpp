#include "schedule/gpu/Structured.h"

#include "normalforms/loops/Loop.h"
#include "normalforms/loops/Overlap.h"
#include "schedule/gpu/Mapping.h"
#include "support/Slices.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

namespace nform::kernels {

static bool holdsNumbers(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer ? buffer.isStrided() &&
                      buffer.getElementType().isIntOrIndexOrFloat()
                : type.isIntOrIndexOrFloat();
}

/// A launch for each iteration of such a loop would waste it.
static bool isInParallelLoop(Operation *op) {
  for (Loop loop = Loop::around(op); loop; loop = Loop::around(loop.op()))
    if (loop.isParallel() && !loop->getNumResults() && fitsInKernel(loop.op()))
      return true;
  return false;
}

static bool isMappable(Operation *candidate) {
  auto op = dyn_cast<linalg::LinalgOp>(candidate);
  return op && !isInParallelLoop(op) &&
         llvm::all_of(op->getOperandTypes(), holdsNumbers) &&
         op.getNumDpsInits() > 0 &&
         op.getBlock()->getNumArguments() == op->getNumOperands() &&
         llvm::all_of(*op.getBlock(), [](Operation &inner) {
           return !inner.getNumRegions() && isMemoryEffectFree(&inner) &&
                  fitsInKernel(&inner) &&
                  llvm::all_of(inner.getResultTypes(), holdsNumbers);
         });
}

SmallVector<linalg::LinalgOp> mappableOps(Operation *root,
                                          Workspace &workspace) {
  auto isCopy = [&](Operation *op) {
    return op != root && isa<memref::CopyOp>(op) && !isInParallelLoop(op) &&
           llvm::all_of(op->getOperandTypes(), holdsNumbers);
  };
  SmallVector<Operation *> copies =
      llvm::filter_to_vector(hostOps(root, isCopy), [&](Operation *copy) {
        return !workspace.get<FactsCache>().of(copy).mayOverlap(
            copy->getOperand(0), copy->getOperand(1));
      });
  for (Operation *copy : copies) {
    workspace.get<FactsCache>().invalidate(
        copy->getParentOfType<FunctionOpInterface>());
    KernelBuilder b(copy);
    linalg::CopyOp::create(b, copy->getOperand(0), copy->getOperand(1));
    copy->erase();
  }
  return llvm::map_to_vector(hostOps(root, isMappable),
                             llvm::CastTo<linalg::LinalgOp>);
}

Indices loopSizes(KernelBuilder &b, linalg::LinalgOp op) {
  Indices sizes;
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    SmallVector<std::pair<Value, unsigned>> places;
    for (OpOperand &operand : op->getOpOperands())
      if (auto dim = op.getMatchingIndexingMap(&operand).getResultPosition(
              b.getAffineDimExpr(loop)))
        places.emplace_back(operand.get(), *dim);
    auto *fixed = llvm::find_if(places, [](auto place) {
      return !cast<MemRefType>(place.first.getType())
                  .isDynamicDim(place.second);
    });
    auto [buffer, dim] = fixed == places.end() ? places.front() : *fixed;
    sizes.push_back(IndexExpr::of(mixedSizeOf(b, b.getLoc(), buffer, dim)));
  }
  return sizes;
}

bool hasSeparateOperands(linalg::LinalgOp op, Facts &facts) {
  if (llvm::any_of(op.getDpsInits(), mayOverlapItself))
    return false;
  for (OpOperand &output : op.getDpsInitsMutable())
    for (OpOperand &other : op->getOpOperands()) {
      bool inPlace = other.get() == output.get() && op.isDpsInput(&other) &&
                     !op.getNumReductionLoops() &&
                     op.getMatchingIndexingMap(&other) ==
                         op.getMatchingIndexingMap(&output);
      if (&other != &output && !inPlace && !op.isScalar(&other) &&
          (other.get() == output.get() ||
           facts.mayOverlap(other.get(), output.get())))
        return false;
    }
  return true;
}

int64_t vectorWidth(Value buffer) {
  constexpr unsigned accessBits = 128, mostLanes = 8;
  Type element = getElementTypeOrSelf(buffer);
  unsigned bits = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  if (bits < 8 || bits > accessBits || !llvm::isPowerOf2_32(bits))
    return 1;
  return std::min(accessBits / bits, mostLanes);
}

std::optional<unsigned> contiguousLoop(linalg::LinalgOp op,
                                       OpOperand &operand) {
  ArrayRef<AffineExpr> results =
      op.getMatchingIndexingMap(&operand).getResults();
  auto last =
      results.empty() ? nullptr : dyn_cast<AffineDimExpr>(results.back());
  if (!last ||
      !cast<MemRefType>(operand.get().getType()).isLastDimUnitStride() ||
      llvm::any_of(results.drop_back(), [&](AffineExpr result) {
        return result.isFunctionOfDim(last.getPosition());
      }))
    return std::nullopt;
  return last.getPosition();
}

static IndexExpr substituteLoops(AffineExpr expr, ArrayRef<IndexExpr> point) {
  return IndexExpr::substitute(expr, [&](AffineExpr loop) {
    return point[cast<AffineDimExpr>(loop).getPosition()];
  });
}

Indices subscripts(linalg::LinalgOp op, OpOperand &operand,
                   ArrayRef<IndexExpr> point) {
  return llvm::map_to_vector(
      op.getMatchingIndexingMap(&operand).getResults(),
      [&](AffineExpr result) { return substituteLoops(result, point); });
}

Run Run::of(Indices first, unsigned loop, int64_t width,
            const IndexExpr &size) {
  Run run{std::move(first), loop, width, size};
  if (width == 1 || size.asConstant().value_or(1) % width == 0)
    run.limit.reset();
  return run;
}

Indices Run::point(const IndexExpr &lane) const {
  Indices point = first;
  point[loop] = point[loop] + lane;
  return point;
}

void Run::forEachLane(KernelBuilder &b,
                      function_ref<void(IndexExpr)> body) const {
  b.repeat(width, [&](const IndexExpr &lane) {
    b.when(limit ? *limit - first[loop] - lane - 1 : 0, [&] { body(lane); });
  });
}

Indices Lanes::at(const IndexExpr &lane) const {
  Indices place = first;
  place.back() = place.back() + lane;
  return place;
}

static void moveRun(KernelBuilder &b, linalg::LinalgOp op, OpOperand &operand,
                    const Run &run, const Lanes &lanes, bool reads) {
  Value buffer = operand.get();
  auto copy = [&](int64_t width, const IndexExpr &lane) {
    Indices at = subscripts(op, operand, run.point(lane));
    if (reads)
      b.copy(width, buffer, at, lanes.array, lanes.at(lane));
    else
      b.copy(width, lanes.array, lanes.at(lane), buffer, at);
  };
  if (run.width == 1 || vectorWidth(buffer) == 1 ||
      contiguousLoop(op, operand) != run.loop) {
    run.forEachLane(b, [&](const IndexExpr &lane) { copy(1, lane); });
    return;
  }
  if (!run.limit) {
    copy(run.width, 0);
    return;
  }
  auto type = VectorType::get(run.width, getElementTypeOrSelf(buffer));
  SmallVector<Value> start = b.values(subscripts(op, operand, run.first)),
                     held = b.values(lanes.first);
  if (reads) {
    Value zero =
        arith::ConstantOp::create(b, b.getZeroAttr(type.getElementType()));
    Value row = vector::TransferReadOp::create(b, type, buffer, start, zero);
    vector::StoreOp::create(b, row, lanes.array, held);
  } else {
    Value row = vector::LoadOp::create(b, type, lanes.array, held);
    vector::TransferWriteOp::create(b, row, buffer, start);
  }
}

void readRun(KernelBuilder &b, linalg::LinalgOp op, OpOperand &operand,
             const Run &run, const Lanes &to) {
  moveRun(b, op, operand, run, to, /*reads=*/true);
}

void writeRun(KernelBuilder &b, linalg::LinalgOp op, OpOperand &operand,
              const Run &run, const Lanes &from) {
  moveRun(b, op, operand, run, from, /*reads=*/false);
}

void cloneBody(KernelBuilder &b, linalg::LinalgOp op, ArrayRef<IndexExpr> point,
               IRMapping &mapping, function_ref<bool(Operation *)> wanted) {
  for (Operation &inner : op.getBlock()->without_terminator()) {
    if (wanted && !wanted(&inner))
      continue;
    if (auto index = dyn_cast<linalg::IndexOp>(inner))
      mapping.map(index.getResult(), b.value(point[index.getDim()]));
    else
      b.clone(inner, mapping);
  }
}

void bindElements(linalg::LinalgOp op, ArrayRef<OpOperand *> operands,
                  IRMapping &mapping,
                  function_ref<Value(OpOperand &)> element) {
  for (OpOperand *operand : operands)
    if (op.payloadUsesValueFromOperand(operand))
      mapping.map(op.getMatchingBlockArgument(operand),
                  op.isScalar(operand) ? operand->get() : element(*operand));
}

SmallVector<Value> evaluate(KernelBuilder &b, linalg::LinalgOp op,
                            ArrayRef<IndexExpr> point,
                            function_ref<Value(OpOperand &)> element) {
  IRMapping mapping;
  bindElements(op, op.getOpOperandsMatchingBBargs(), mapping, element);
  cloneBody(b, op, point, mapping);
  return llvm::map_to_vector(
      op.getBlock()->getTerminator()->getOperands(),
      [&](Value yielded) { return mapping.lookupOrDefault(yielded); });
}

/// Reads, computes and writes one run of an op with no reduction.
static void buildElementwiseRun(KernelBuilder &b, linalg::LinalgOp op,
                                const Run &run) {
  DenseMap<OpOperand *, Lanes> held;
  for (OpOperand &operand : op->getOpOperands()) {
    bool isRead = op.payloadUsesValueFromOperand(&operand);
    if (op.isScalar(&operand) || (!isRead && op.isDpsInput(&operand)))
      continue;
    held[&operand] = {
        b.privateArray(run.width, getElementTypeOrSelf(operand.get())), {0}};
    if (isRead)
      readRun(b, op, operand, run, held[&operand]);
  }
  run.forEachLane(b, [&](const IndexExpr &lane) {
    SmallVector<Value> results =
        evaluate(b, op, run.point(lane), [&](OpOperand &operand) {
          return b.load(held[&operand].array, lane);
        });
    for (auto [result, output] : llvm::zip(results, op.getDpsInitsMutable()))
      b.store(result, held[&output].array, lane);
  });
  for (OpOperand &output : op.getDpsInitsMutable())
    writeRun(b, op, output, run, held[&output]);
}

void mapElementwise(Operation *root, Workspace &workspace, int64_t threads) {
  SmallVector<linalg::LinalgOp> ops = mappableOps(root, workspace);
  llvm::erase_if(ops, [&](linalg::LinalgOp op) {
    return !op.getNumLoops() || op.getNumReductionLoops() ||
           llvm::any_of(
               op.getDpsInitsMutable(),
               [&](OpOperand &output) {
                 return !op.getMatchingIndexingMap(&output).isPermutation();
               }) ||
           !hasSeparateOperands(op, workspace.get<FactsCache>().of(op));
  });
  for (linalg::LinalgOp op : ops) {
    KernelBuilder b(op);
    Indices sizes = loopSizes(b, op);
    // Threads follow the first output, so that their writes are neighbours.
    OpOperand &first = *op.getDpsInitOperand(0);
    AffineMap order = op.getMatchingIndexingMap(&first);
    unsigned last = order.getDimPosition(order.getNumResults() - 1);
    int64_t width = vectorWidth(first.get());
    while (width > 1 && width > sizes[last].asConstant().value_or(width))
      width /= 2;
    Indices box = subscripts(op, first, sizes);
    box.back() = box.back().ceilDiv(width);
    b.launchThreads(box, threads, [&](const Indices &ids) {
      Indices point(ids.size());
      for (auto [position, id] : llvm::enumerate(ids))
        point[order.getDimPosition(position)] = id;
      point[last] = point[last] * width;
      buildElementwiseRun(b, op, Run::of(point, last, width, sizes[last]));
    });
    op.erase();
  }
}

} // namespace nform::kernels
