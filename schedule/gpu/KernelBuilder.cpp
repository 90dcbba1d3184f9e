#include "schedule/gpu/KernelBuilder.h"

#include "normalforms/loops/Loop.h"
#include "schedule/ScheduleState.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace nform::kernels {

constexpr size_t gridAxes = 3;

KernelBuilder::KernelBuilder(Operation *op)
    : ImplicitLocOpBuilder(plainLocation(op), op) {}

void KernelBuilder::launch(
    ArrayRef<IndexExpr> blocks, ArrayRef<int64_t> threads,
    function_ref<void(const Indices &, const Indices &)> body) {
  Indices sizes(blocks);
  sizes.resize(gridAxes, 1);
  llvm::append_range(sizes, threads);
  sizes.resize(2 * gridAxes, 1);
  SmallVector<Value> given = values(sizes);
  current = gpu::LaunchOp::create(*this, given[0], given[1], given[2], given[3],
                                  given[4], given[5]);
  InsertionGuard guard(*this);
  setInsertionPointToStart(&current.getBody().front());
  setInsertionPoint(gpu::TerminatorOp::create(*this));
  Indices ids;
  for (auto [size, id] : llvm::zip(sizes, current.getBody().getArguments()))
    ids.push_back(size == 1 ? IndexExpr(0) : IndexExpr(id));
  body(Indices(ArrayRef(ids).take_front(blocks.size())),
       Indices(ArrayRef(ids).slice(gridAxes, threads.size())));
}

namespace {

/// The dimensions of a box, shared out among the axes of a grid. Several go on
/// one axis only if all but the first are constant, so that they stay affine.
class AxisPacking {
public:
  /// The x axis takes more dimensions until `granule` divides it.
  AxisPacking(ArrayRef<IndexExpr> box, int64_t granule) : box(box) {
    size_t left = box.size() - llvm::count(box, IndexExpr(1));
    for (size_t dim = box.size(); dim-- > 0; onHost = dim) {
      if (box[dim] == 1)
        continue;
      std::optional<int64_t> size =
          counts.empty() ? std::nullopt : counts.back().asConstant();
      bool joins = size && *size > 0 && *size < INT32_MAX &&
                   (left > gridAxes - counts.size() ||
                    (counts.size() == 1 && *size % granule != 0));
      if (!joins && counts.size() == gridAxes) {
        onHost = dim + 1;
        return;
      }
      if (!joins) {
        counts.emplace_back(1);
        members.emplace_back();
      }
      counts.back() = counts.back() * box[dim];
      members.back().push_back(dim);
      --left;
    }
  }

  /// The point that has these indices on the host and on the axes.
  Indices unpack(Indices point, ArrayRef<IndexExpr> ids) const {
    point.resize(box.size(), 0);
    for (auto [dims, id] : llvm::zip(members, ids)) {
      IndexExpr below = 1;
      for (size_t dim : dims) {
        point[dim] = below == 1 ? id : id.floorDiv(below);
        if (dim != dims.back())
          point[dim] = point[dim].mod(box[dim]);
        below = below * box[dim];
      }
    }
    return point;
  }

  /// The size of each axis, x first.
  Indices counts;
  /// The leading dimensions for which no axis is left.
  size_t onHost = 0;

private:
  ArrayRef<IndexExpr> box;
  SmallVector<SmallVector<size_t>> members;
};

} // namespace

static bool isSeenToBeEmpty(ArrayRef<IndexExpr> box) {
  return llvm::any_of(box, [](const IndexExpr &size) {
    return size.asConstant().value_or(1) <= 0;
  });
}

void KernelBuilder::repeatOnHost(ArrayRef<IndexExpr> box, size_t count,
                                 Indices outer,
                                 function_ref<void(const Indices &)> body) {
  if (outer.size() == count) {
    body(outer);
    return;
  }
  repeat(box[outer.size()], [&](const IndexExpr &index) {
    outer.push_back(index);
    repeatOnHost(box, count, outer, body);
  });
}

void KernelBuilder::launchBlocks(
    ArrayRef<IndexExpr> box, ArrayRef<int64_t> threads,
    function_ref<void(const Indices &, const Indices &)> body) {
  if (isSeenToBeEmpty(box))
    return;
  AxisPacking axes(box, 1);
  repeatOnHost(box, axes.onHost, {}, [&](const Indices &outer) {
    launch(axes.counts, threads,
           [&](const Indices &block, const Indices &thread) {
             body(axes.unpack(outer, block), thread);
           });
  });
}

void KernelBuilder::launchThreads(ArrayRef<IndexExpr> box, int64_t threads,
                                  function_ref<void(const Indices &)> body) {
  if (isSeenToBeEmpty(box))
    return;
  AxisPacking axes(box, threads);
  SmallVector<int64_t> shape(axes.counts.size(), 1);
  if (!shape.empty()) {
    std::optional<int64_t> width = axes.counts[0].asConstant();
    shape[0] = std::min(threads, width.value_or(threads));
    // A row of unknown length may be short, so a block takes several.
    if (!width && shape.size() > 1 && threads % warpSize == 0) {
      shape[0] = warpSize;
      shape[1] = threads / warpSize;
    }
  }
  Indices blocks;
  for (auto [count, size] : llvm::zip(axes.counts, shape))
    blocks.push_back(size == 1 ? count : count.ceilDiv(size));
  repeatOnHost(box, axes.onHost, {}, [&](const Indices &outer) {
    launch(blocks, shape, [&](const Indices &block, const Indices &thread) {
      Indices ids, inside;
      for (auto [axis, count] : llvm::enumerate(axes.counts)) {
        ids.emplace_back(value(block[axis] * shape[axis] + thread[axis]));
        if (!(blocks[axis] * shape[axis] == count))
          inside.push_back(count - ids.back() - 1);
      }
      when(inside, [&] { body(axes.unpack(outer, ids)); });
    });
  });
}

Value KernelBuilder::workgroupArray(ArrayRef<int64_t> shape, Type element) {
  auto space =
      gpu::AddressSpaceAttr::get(getContext(), gpu::AddressSpace::Workgroup);
  return current.addWorkgroupAttribution(
      MemRefType::get(shape, element, AffineMap(), space), getLoc());
}

Value KernelBuilder::privateArray(ArrayRef<int64_t> shape, Type element) {
  auto space =
      gpu::AddressSpaceAttr::get(getContext(), gpu::AddressSpace::Private);
  return current.addPrivateAttribution(
      MemRefType::get(shape, element, AffineMap(), space), getLoc());
}

void KernelBuilder::barrier() { gpu::BarrierOp::create(*this); }

Value KernelBuilder::value(const IndexExpr &expr) {
  return emitIndex(*this, getLoc(), expr, LoopDialect::Affine);
}

SmallVector<Value> KernelBuilder::values(ArrayRef<IndexExpr> exprs) {
  return llvm::map_to_vector(
      exprs, [&](const IndexExpr &expr) { return value(expr); });
}

Value KernelBuilder::load(Value buffer, ArrayRef<IndexExpr> at) {
  return memref::LoadOp::create(*this, buffer, values(at));
}

void KernelBuilder::store(Value element, Value buffer, ArrayRef<IndexExpr> at) {
  memref::StoreOp::create(*this, element, buffer, values(at));
}

void KernelBuilder::copy(int64_t width, Value from, ArrayRef<IndexExpr> fromAt,
                         Value to, ArrayRef<IndexExpr> toAt) {
  if (width == 1) {
    store(load(from, fromAt), to, toAt);
    return;
  }
  Value run = vector::LoadOp::create(
      *this, VectorType::get(width, getElementTypeOrSelf(from)), from,
      values(fromAt));
  vector::StoreOp::create(*this, run, to, values(toAt));
}

SmallVector<Value> KernelBuilder::fold(
    const IndexExpr &count, ValueRange initial,
    function_ref<SmallVector<Value>(IndexExpr, ValueRange)> body) {
  if (count == 1)
    return body(0, initial);
  SmallVector<Value> range = values({0, count, 1});
  auto loop =
      scf::ForOp::create(*this, range[0], range[1], range[2], initial,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(*this,
                       body(loop.getInductionVar(), loop.getRegionIterArgs()));
  return loop.getResults();
}

void KernelBuilder::repeat(const IndexExpr &count,
                           function_ref<void(IndexExpr)> body) {
  fold(count, {}, [&](IndexExpr index, ValueRange) {
    body(std::move(index));
    return SmallVector<Value>();
  });
}

void KernelBuilder::when(ArrayRef<IndexExpr> conditions,
                         function_ref<void()> then,
                         function_ref<void()> otherwise) {
  Value all;
  bool fails = llvm::any_of(conditions, [](const IndexExpr &condition) {
    return condition.asConstant().value_or(0) < 0;
  });
  for (const IndexExpr &condition : conditions) {
    if (fails || condition.asConstant())
      continue;
    // As `small < large`, which reads better than a difference.
    IndexExpr small, large;
    for (const IndexExpr::Term &term : condition.terms())
      if (term.coefficient < 0)
        small = small - IndexExpr(term.atom) * term.coefficient;
    large = condition + small + 1;
    SmallVector<Value> sides = values({small, large});
    Value holds = arith::CmpIOp::create(*this, arith::CmpIPredicate::slt,
                                        sides[0], sides[1]);
    all = all ? arith::AndIOp::create(*this, all, holds) : holds;
  }
  if (!all) {
    if (function_ref<void()> taken = fails ? otherwise : then)
      taken();
    return;
  }
  auto branch = scf::IfOp::create(*this, all, static_cast<bool>(otherwise));
  InsertionGuard guard(*this);
  setInsertionPoint(branch.thenYield());
  then();
  if (otherwise) {
    setInsertionPoint(branch.elseYield());
    otherwise();
  }
}

SmallVector<Operation *> hostOps(Operation *root,
                                 function_ref<bool(Operation *)> test) {
  SmallVector<Operation *> found;
  if (root->getParentOfType<gpu::LaunchOp>())
    return found;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (test(op))
      found.push_back(op);
    return isa<gpu::LaunchOp, linalg::LinalgOp>(op) ? WalkResult::skip()
                                                    : WalkResult::advance();
  });
  return found;
}

/// Whether a call only computes, in a body that a kernel can take in.
static bool isPureCall(func::CallOp call) {
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      call, call.getCalleeAttr());
  return callee && callee.getBody().hasOneBlock() &&
         llvm::all_of(callee.getOps(), [](Operation &op) {
           return isMemoryEffectFree(&op) && fitsInKernel(&op);
         });
}

static bool suitsThread(Operation *op) {
  // What a thread may keep for itself, in elements.
  constexpr int64_t privateLimit = 4096;
  if (auto call = dyn_cast<func::CallOp>(op))
    return isPureCall(call);
  if (auto free = dyn_cast<memref::DeallocOp>(op))
    return free.getMemref().getParentBlock() == op->getBlock() &&
           free.getMemref().getDefiningOp<memref::AllocOp>();
  if (isa<memref::AllocOp, memref::AllocaOp>(op)) {
    auto type = cast<MemRefType>(op->getResult(0).getType());
    return !op->getNumOperands() && type.getNumElements() <= privateLimit;
  }
  if (llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>) ||
      isa<vector::PrintOp, memref::ReallocOp, memref::ViewOp>(op))
    return false;
  // Source code has no pointer that serves all address spaces.
  if ((op->getNumRegions() || isa<arith::SelectOp>(op)) &&
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<BaseMemRefType>))
    return false;
  return llvm::is_contained({"affine", "arith", "cf", "complex", "func",
                             "index", "linalg", "math", "memref", "scf", "ub",
                             "vector"},
                            op->getName().getDialectNamespace());
}

bool fitsInKernel(Operation *op) {
  return !op->walk([&](Operation *inner) {
              return WalkResult(success(suitsThread(inner)));
            }).wasInterrupted();
}

} // namespace nform::kernels
