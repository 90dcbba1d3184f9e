// What a kernel needs to be fast, and no schedule has to spell out.

#include "backends/data/Datum.h"
#include "backends/gpu/Kernels.h"
#include "lowering/steps/Building.h"
#include "normalforms/loops/Legalize.h"
#include "support/Alias.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"

#include <numeric>

namespace nform::backend {
using steps::BuilderAt;

/// Computes an affine expression with no tests of signs: it does not overflow,
/// and a shift rounds down.
static Value expandIndex(BuilderAt &b, AffineExpr expr, ValueRange dims,
                         ValueRange symbols) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary)
    return affine::expandAffineExpr(b, b.getLoc(), expr, dims, symbols);
  auto side = [&](AffineExpr part) {
    return expandIndex(b, part, dims, symbols);
  };
  auto exact = arith::IntegerOverflowFlags::nsw;
  Value left = side(binary.getLHS());
  if (expr.getKind() == AffineExprKind::Add)
    return arith::AddIOp::create(b, left, side(binary.getRHS()), exact);
  if (expr.getKind() == AffineExprKind::Mul)
    return arith::MulIOp::create(b, left, side(binary.getRHS()), exact);
  auto constant = dyn_cast<AffineConstantExpr>(binary.getRHS());
  int64_t divisor = constant ? constant.getValue() : 0;
  if (divisor < 1 || !llvm::isPowerOf2_64(divisor))
    return affine::expandAffineExpr(
        b, b.getLoc(),
        getAffineBinaryOpExpr(expr.getKind(), b.getAffineDimExpr(0),
                              b.getAffineSymbolExpr(0)),
        left, side(binary.getRHS()));
  if (expr.getKind() == AffineExprKind::Mod)
    return arith::AndIOp::create(b, left, b.index(divisor - 1));
  if (expr.getKind() == AffineExprKind::CeilDiv)
    left = arith::AddIOp::create(b, left, b.index(divisor - 1), exact);
  return arith::ShRSIOp::create(b, left, b.index(llvm::Log2_64(divisor)));
}

/// Replaces `op` by a choice between two copies, and returns those. The first
/// runs where `condition` holds.
static SmallVector<Operation *> versionOp(BuilderAt &b, Operation *op,
                                          Value condition) {
  SmallVector<Operation *> copies;
  auto branch = scf::IfOp::create(b, op->getResultTypes(), condition, true);
  for (Block *block : {branch.thenBlock(), branch.elseBlock()}) {
    b.setInsertionPointToStart(block);
    Operation *copy = copies.emplace_back(b.clone(*op));
    if (op->getNumResults())
      scf::YieldOp::create(b, copy->getResults());
  }
  steps::replaceOp(op, branch.getResults());
  return copies;
}

/// Only the last run of a row needs a mask.
static void splitTransfer(VectorTransferOpInterface transfer) {
  if (transfer.getVectorType().getRank() != 1 || transfer.getMask() ||
      !transfer.hasOutOfBoundsDim() ||
      !transfer.getPermutationMap().isMinorIdentity())
    return;
  BuilderAt b(transfer);
  Value first = transfer.getIndices().back();
  Value end = arith::AddIOp::create(
      b, first, b.index(transfer.getVectorType().getDimSize(0)),
      arith::IntegerOverflowFlags::nsw);
  Value size = b.sizeOf(transfer.getBase(), transfer.getIndices().size() - 1);
  Value isInside =
      b.both(b.compare(arith::CmpIPredicate::sge, first, b.index(0)),
             b.compare(arith::CmpIPredicate::sle, end, size));
  versionOp(b, transfer, isInside)[0]->setAttr("in_bounds",
                                               b.getBoolArrayAttr(true));
}

void simplifyKernel(func::FuncOp kernel) {
  // Legalizing may add some of these, which lowering then takes.
  for (auto apply : steps::collect<affine::AffineApplyOp>(kernel)) {
    BuilderAt b(apply);
    steps::replaceOp(apply, expandIndex(b, apply.getAffineMap().getResult(0),
                                        apply.getDimOperands(),
                                        apply.getSymbolOperands()));
  }
  IRRewriter rewriter(kernel.getContext());
  legalizeAffine(rewriter, kernel);
  for (auto transfer : steps::collect<VectorTransferOpInterface>(kernel))
    if (!isa<vector::MaskOp>(transfer->getParentOp()))
      splitTransfer(transfer);
}

/// A power of two that divides an index, up to the alignment of a buffer.
static int64_t knownFactor(OpFoldResult index, unsigned depth = 0) {
  constexpr unsigned deepest = 12;
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return std::gcd(*constant % bufferAlignment, bufferAlignment);
  auto value = cast<Value>(index);
  auto of = [&](Value part) { return knownFactor(part, depth + 1); };
  if (depth == deepest)
    return 1;
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return std::gcd(of(loop.getLowerBound()), of(loop.getStep()));
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<arith::MulIOp>(op))
    return std::gcd(of(op->getOperand(0)) * of(op->getOperand(1)),
                    bufferAlignment);
  if (isa_and_nonnull<arith::AddIOp, arith::SubIOp, arith::MinSIOp,
                      arith::MaxSIOp>(op))
    return std::gcd(of(op->getOperand(0)), of(op->getOperand(1)));
  return 1;
}

/// Whether the pointer of `buffer` is that of a parameter or of workgroup
/// memory, which are aligned. A `memref.view` moves it by any number of bytes.
static bool hasAlignedPointer(Value buffer, bool ofParameters) {
  Operation *op = buffer.getDefiningOp();
  if (!op)
    return ofParameters && buffer.getParentBlock()->isEntryBlock() &&
           isa<func::FuncOp>(buffer.getParentBlock()->getParentOp());
  if (auto view = dyn_cast<memref::ViewOp>(op);
      view && knownFactor(view.getByteShift()) < bufferAlignment)
    return false;
  if (isa<ViewLikeOpInterface>(op))
    return hasAlignedPointer(op->getOperand(0), ofParameters);
  return isa<memref::GetGlobalOp>(op);
}

static bool isPrivateArray(Value buffer) {
  return isa<MemRefType>(buffer.getType()) &&
         baseOfViews(buffer).getDefiningOp<memref::AllocaOp>();
}

/// LLVM would merge two vector accesses that differ only in their alignment.
template <typename Op>
static void accessByLanes(Op op) {
  BuilderAt b(op);
  SmallVector<Value> lanes, subscripts = op.getIndices();
  for (int64_t lane : llvm::seq(op.getVectorType().getDimSize(0))) {
    subscripts.back() =
        arith::AddIOp::create(b, op.getIndices().back(), b.index(lane),
                              arith::IntegerOverflowFlags::nsw);
    if constexpr (std::is_same_v<Op, vector::LoadOp>)
      lanes.push_back(memref::LoadOp::create(b, op.getBase(), subscripts));
    else
      memref::StoreOp::create(
          b, vector::ExtractOp::create(b, op.getValueToStore(), lane),
          op.getBase(), subscripts);
  }
  if (!lanes.empty())
    op->replaceAllUsesWith(
        vector::FromElementsOp::create(b, op.getVectorType(), lanes));
  op.erase();
}

/// Gives a row access its alignment, under a test where that is not known.
template <typename Op>
static void alignAccess(Op op, bool hasAlignedParameters) {
  Value buffer = op.getBase();
  VectorType row = op.getVectorType();
  op.setAlignment(std::nullopt);
  if (!hasAlignedPointer(buffer, hasAlignedParameters))
    return;
  if (row.getRank() != 1 || op.getIndices().empty() ||
      row.getElementType() != op.getMemRefType().getElementType())
    return;
  int64_t size = HostValue::sizeOf(row.getElementType());
  int64_t bytes = std::gcd(size * row.getDimSize(0), bufferAlignment);
  int64_t lanes = bytes / size;
  if (lanes < 2)
    return;
  BuilderAt b(op);
  auto layout = memref::ExtractStridedMetadataOp::create(b, buffer);
  OpFoldResult offset = layout.getConstifiedMixedOffset();
  SmallVector<OpFoldResult> strides = layout.getConstifiedMixedStrides();
  if (auto view = buffer.getDefiningOp<memref::ReinterpretCastOp>()) {
    offset = view.getConstifiedMixedOffset();
    strides = view.getConstifiedMixedStrides();
  }
  // The terms of the address that may not be multiples of the lanes.
  Value rest;
  auto add = [&](OpFoldResult count, OpFoldResult stride) {
    if (knownFactor(count) * knownFactor(stride) % lanes == 0)
      return;
    Value term = arith::MulIOp::create(
        b, getValueOrCreateConstantIndexOp(b, b.getLoc(), count),
        getValueOrCreateConstantIndexOp(b, b.getLoc(), stride),
        arith::IntegerOverflowFlags::nsw);
    rest = rest ? arith::AddIOp::create(b, rest, term,
                                        arith::IntegerOverflowFlags::nsw)
                : term;
  };
  add(offset, b.getIndexAttr(1));
  for (auto [subscript, stride] : llvm::zip(op.getIndices(), strides))
    add(subscript, stride);
  if (!rest) {
    op.setAlignment(bytes);
    return;
  }
  Value low = arith::AndIOp::create(b, rest, b.index(lanes - 1));
  SmallVector<Operation *> versions =
      versionOp(b, op, b.compare(arith::CmpIPredicate::eq, low, b.index(0)));
  cast<Op>(versions[0]).setAlignment(bytes);
  accessByLanes(cast<Op>(versions[1]));
}

namespace {
/// What an op holds once the marked loops in it are unrolled.
struct UnrolledCode {
  int64_t ops = 1;
  bool usesRegisters = false, hasCall = false;
};
} // namespace

/// Whether a subscript of a private array depends on `index`.
static bool picksRegister(Value index) {
  return llvm::any_of(index.getUsers(), [](Operation *user) {
    if (llvm::any_of(user->getOperands(), isPrivateArray))
      return true;
    return isa<arith::AddIOp, arith::MulIOp>(user) &&
           picksRegister(user->getResult(0));
  });
}

static UnrolledCode markLoops(Operation *op, Attribute mark) {
  constexpr int64_t maxTripCount = 32, mostOps = 24000;
  UnrolledCode code{1, llvm::any_of(op->getOperands(), isPrivateArray),
                    isa<func::CallOp>(op)};
  for (Region &region : op->getRegions())
    for (Operation &inner : region.getOps()) {
      UnrolledCode part = markLoops(&inner, mark);
      code.ops += part.ops;
      code.usesRegisters |= part.usesRegisters;
      code.hasCall |= part.hasCall;
    }
  auto loop = dyn_cast<scf::ForOp>(op);
  std::optional<APInt> iterations =
      loop ? loop.getStaticTripCount() : std::nullopt;
  if (iterations && iterations->ule(maxTripCount) && code.usesRegisters &&
      code.ops * iterations->getSExtValue() <= mostOps &&
      (!code.hasCall || picksRegister(loop.getInductionVar()))) {
    loop->setAttr(unrollMark, mark);
    code.ops *= iterations->getSExtValue();
  }
  return code;
}

void tuneKernel(func::FuncOp kernel, bool hasAlignedParameters) {
  for (vector::LoadOp load : steps::collect<vector::LoadOp>(kernel))
    alignAccess(load, hasAlignedParameters);
  for (vector::StoreOp store : steps::collect<vector::StoreOp>(kernel))
    alignAccess(store, hasAlignedParameters);
  kernel.getBody().walk<WalkOrder::PostOrder, ReverseIterator>(
      [](Operation *op) {
        if (isOpTriviallyDead(op))
          op->erase();
      });
  // As text, to keep the LLVM dialect's heavy header out of this file.
  markLoops(kernel,
            parseAttribute("#llvm.loop_annotation<unroll = <full = true>>",
                           kernel.getContext()));
}

} // namespace nform::backend
