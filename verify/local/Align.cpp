// Effects of the two functions must match one for one and in order, or be in a
// fragment. Other ops are value-numbered wherever they stand, and each of AFTER
// must be defined on all operands, be one that BEFORE runs too, or be in a
// fragment. Regions of ops that match are aligned in turn, by induction.

#include "verify/local/Align.h"

#include "verify/ProofTrace.h"
#include "verify/local/AlignedProgram.h"
#include "verify/local/Guess.h"
#include "verify/local/Surroundings.h"
#include "verify/model/Algebra.h"
#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::local {
namespace {

class Aligner {
public:
  Aligner(AlignedProgram &program, Setting setting,
          Frame::Concurrency concurrency)
      : program(program), setting(std::move(setting)), concurrency(concurrency),
        numbering([this](Operation *op) { return mayCommute(op); },
                  [this](Operation *src, Operation *tgt) {
                    llvm::SaveAndRestore plain(level, Level::Identity);
                    return alignInsides(src, tgt, frame->memory);
                  }),
        level(program.tactics == Tactics::Identity ? Level::Identity
                                                   : Level::Effects) {}

  bool run();

private:
  /// What may go into a fragment.
  enum class Level : uint8_t { Identity, Values, Effects };

  bool mayCommute(Operation *op);
  bool alignRegions(Region &src, Region &tgt, std::optional<unsigned> memory);
  bool alignBlocks();
  void pairSlice(memref::SubViewOp tgt);
  void addValueOp(Operation *op, OpKind kind, Operation *&cursor);
  bool alignOps(Operation *src, Operation *tgt, std::optional<unsigned> memory);
  bool alignInsides(Operation *src, Operation *tgt,
                    std::optional<unsigned> memory);
  bool haveSameRange(affine::AffineForOp src, scf::ForOp tgt);
  bool alignCallees(Operation *src, Operation *tgt);
  bool refines(Value src, Value tgt);
  bool alignValueOps(Operation *src, Operation *tgt);
  bool proveValues(ValueRange src, ValueRange tgt, bool isRequired);
  bool alignRanges(Operation *&src, Operation *&tgt);
  bool justify();
  PieceResult prove(const Piece &piece);

  AlignedProgram &program;
  Setting setting;
  Frame::Concurrency concurrency;
  Numbering numbering;
  Level level;
  Frame *frame = nullptr;
  /// Pairs of numbers that were not shown to refine, each at a level.
  DenseSet<std::tuple<unsigned, unsigned, Level>> failed;
  /// How many ops are being compared for the sake of those that use them.
  unsigned depth = 0;
  /// How many more fragments may fail under the outermost of those, and how
  /// many more guesses may.
  int retries = 0, guesses = 3;
};

} // namespace

bool Aligner::mayCommute(Operation *op) {
  if (op->getNumResults() != 1 || !isCoveredScalarOp(op->getName()) ||
      !isCommutative(ScalarOp::of(op->getResult(0))))
    return false;
  // Which zero or which NaN comes out may depend on the order.
  return !isa<FloatType>(getElementTypeOrSelf(op->getOperand(0))) ||
         !hasChoice(op, program.seesNaNBits());
}

PieceResult Aligner::prove(const Piece &piece) {
  if (program.options.budget.exhausted())
    return PieceResult::TooLarge;
  std::optional<Fragment> fragment =
      Fragment::outline(piece, setting, numbering, *frame);
  if (!fragment) {
    ProofTrace::comment([] { return "a fragment cannot stand alone"; });
    return PieceResult::Unfit;
  }
  if (!setting.isCallee && program.isMostOfIt(fragment->size))
    return PieceResult::TooLarge;
  bool isNested = setting.isCallee || frame->outer ||
                  !frame->blocks[Source]->isEntryBlock();
  if (!program.prover.prove(*fragment, setting, isNested)) {
    if (!program.suspect && !setting.isCallee)
      program.suspect = std::move(fragment);
    return PieceResult::NotProved;
  }
  program.suspect.reset();
  for (const Frame *at = frame; at->outer; at = at->outer)
    if (Operation *op = at->blocks[Source]->getParentOp();
        !model::hasSemantics(op))
      program.prover.assume(formatv(
          "'{0}' does nothing with its regions but run them", op->getName()));
  for (Side side : {Source, Target})
    for (Operation *op : fragment->ops[side])
      if (Numbering::Entry *entry = numbering.entryOf(op);
          entry && op->getBlock() == frame->blocks[side])
        entry->isProved = true;
  return PieceResult::Proved;
}

bool Aligner::proveValues(ValueRange src, ValueRange tgt, bool isRequired) {
  if (level == Level::Identity || (!isRequired && retries <= 0))
    return false;
  Piece piece;
  piece.outputs = {llvm::to_vector(src), llvm::to_vector(tgt)};
  PieceResult result = prove(piece);
  if (result == PieceResult::NotProved && isRequired) {
    piece.reach = 2;
    result = prove(piece);
  }
  if (result != PieceResult::Proved) {
    --retries;
    return false;
  }
  for (auto [x, y] : llvm::zip(src, tgt))
    if (x.getParentBlock() == frame->blocks[Source] &&
        !numbering.isShared(x, Source, *frame))
      numbering.replace(x, y, *frame);
  return true;
}

/// Two ops of the frame's blocks that are no effects, and have the same shape.
bool Aligner::alignValueOps(Operation *src, Operation *tgt) {
  Numbering::Entry *a = numbering.entryOf(src), *b = numbering.entryOf(tgt);
  if (!a || !b || a->kind == OpKind::Lifetime || a->kind != b->kind ||
      a->memory != b->memory || src->getBlock() != frame->blocks[Source] ||
      tgt->getBlock() != frame->blocks[Target] || !haveSameShape(src, tgt))
    return false;
  bool isShared = llvm::any_of(src->getResults(), [&](Value result) {
    return numbering.isShared(result, Source, *frame);
  });
  llvm::SaveAndRestore deeper(depth, depth + 1);
  // Other uses have seen how BEFORE's op chooses.
  llvm::SaveAndRestore plain(level, isShared ? Level::Identity : level);
  if (!alignOps(src, tgt, a->kind == OpKind::Read ? a->memory : frame->memory))
    return false;
  b->isProved = true;
  if (!isShared)
    for (auto [x, y] : llvm::zip(src->getResults(), tgt->getResults()))
      numbering.replace(x, y, *frame);
  return true;
}

bool Aligner::refines(Value src, Value tgt) {
  std::tuple key(numbering.of(src), numbering.of(tgt), level);
  if (std::get<0>(key) == std::get<1>(key))
    return true;
  if (isa<BaseMemRefType>(src.getType()) &&
      numbering.pairBuffers(baseOf(src), baseOf(tgt), *frame))
    return refines(src, tgt);
  if (failed.contains(key))
    return false;
  if (!depth)
    retries = 3;
  auto x = dyn_cast<OpResult>(src), y = dyn_cast<OpResult>(tgt);
  if ((x && y && x.getResultNumber() == y.getResultNumber() &&
       alignValueOps(x.getOwner(), y.getOwner())) ||
      ((x || y) && proveValues(src, tgt, /*isRequired=*/!depth)))
    return true;
  failed.insert(key);
  return false;
}

bool Aligner::alignCallees(Operation *src, Operation *tgt) {
  if (model::hasSemantics(src) &&
      !isa<memref::GetGlobalOp, CallOpInterface, gpu::LaunchFuncOp>(src))
    return true;
  if (program.namesTheSame(src, tgt))
    return true;
  auto call = dyn_cast<func::CallOp>(src);
  if (!call)
    return false;
  return program.provesCallee(
      call, cast<func::CallOp>(tgt), !areSeparate(tgt->getOperands(), setting),
      frame->concurrency, [&](Setting callee) {
        return Aligner(program, std::move(callee), frame->concurrency).run();
      });
}

bool Aligner::alignInsides(Operation *src, Operation *tgt,
                           std::optional<unsigned> memory) {
  if (!alignCallees(src, tgt))
    return false;
  if (!src->getNumRegions())
    return true;
  Level inside = level;
  // The body of a named op is implied, and a mask changes what its op means.
  if (isa<vector::MaskOp, scf::InParallelOp>(src) ||
      (isa<linalg::LinalgOp>(src) &&
       !isa<linalg::GenericOp, linalg::MapOp, linalg::ReduceOp>(src)))
    inside = Level::Identity;
  // A small nest is better proved as one than level by level.
  else if (inside == Level::Effects && isSmallNest(src) && isModelled(src) &&
           isModelled(tgt))
    inside = Level::Values;
  llvm::SaveAndRestore limited(level, inside);
  llvm::SaveAndRestore outermost(depth, 0U);
  llvm::SaveAndRestore own(retries);
  return llvm::all_of(llvm::zip(src->getRegions(), tgt->getRegions()),
                      [&](auto regions) {
                        auto &[x, y] = regions;
                        return alignRegions(x, y, memory);
                      });
}

/// Whether a large loop has been lowered with its plain bounds as they were.
bool Aligner::haveSameRange(affine::AffineForOp src, scf::ForOp tgt) {
  auto keeps = [&](AffineMap map, ValueRange operands, Value bound) {
    if (map.isSingleConstant())
      return getConstantIntValue(bound) == map.getSingleConstantResult();
    return map.getNumResults() == 1 && operands.size() == 1 &&
           isa<AffineDimExpr, AffineSymbolExpr>(map.getResult(0)) &&
           refines(operands[0], bound);
  };
  // With a step of 1 neither counter can overflow.
  return !isSmallNest(src) && !src.getNumResults() && !tgt.getNumResults() &&
         model::hasSemantics(tgt) && !tgt.getUnsignedCmp() &&
         tgt.getInductionVar().getType().isIndex() && src.getStepAsInt() == 1 &&
         getConstantIntValue(tgt.getStep()) == 1 &&
         keeps(src.getLowerBoundMap(), src.getLowerBoundOperands(),
               tgt.getLowerBound()) &&
         keeps(src.getUpperBoundMap(), src.getUpperBoundOperands(),
               tgt.getUpperBound());
}

/// `memory` is what the ops see, unless they are effects.
bool Aligner::alignOps(Operation *src, Operation *tgt,
                       std::optional<unsigned> memory) {
  auto samePlace = [](Block *x, Block *y) {
    return x->computeBlockNumber() == y->computeBlockNumber();
  };
  if (auto loop = dyn_cast<affine::AffineForOp>(src);
      loop && isa<scf::ForOp>(tgt))
    return !memory && haveSameRange(loop, cast<scf::ForOp>(tgt)) &&
           alignInsides(src, tgt, memory);
  bool areYields = isa<affine::AffineYieldOp>(src) && isa<scf::YieldOp>(tgt);
  return (areYields || haveSameShape(src, tgt)) &&
         llvm::equal(src->getSuccessors(), tgt->getSuccessors(), samePlace) &&
         llvm::equal(src->getOperands(), tgt->getOperands(),
                     [&](Value x, Value y) { return refines(x, y); }) &&
         alignInsides(src, tgt, memory);
}

bool Aligner::justify() {
  llvm::erase_if(frame->unjustified, [&](Operation *op) {
    return numbering.isJustified(op, *frame);
  });
  if (frame->unjustified.empty())
    return true;
  if (level == Level::Identity)
    return false;
  Piece piece;
  piece.extras[Target] = frame->unjustified;
  for (Operation &op : *frame->blocks[Source])
    if (Numbering::Entry *entry = numbering.entryOf(&op);
        entry && !entry->isProved && op.getNumResults() && !isTotal(&op) &&
        !numbering.isShared(op.getResult(0), Source, *frame) &&
        (entry->kind == OpKind::Pure || entry->memory == frame->memory))
      piece.extras[Source].push_back(&op);
  if (prove(piece) != PieceResult::Proved)
    return false;
  frame->unjustified.clear();
  return true;
}

/// Proves a fragment that starts at two effects, and moves past it.
bool Aligner::alignRanges(Operation *&src, Operation *&tgt) {
  // That would take a race for a reason to accept anything.
  if (level != Level::Effects || frame->concurrency == Frame::InParallelLoop)
    return false;
  Piece proved;
  auto attempt = [&](Piece &piece) {
    for (Side side : {Source, Target})
      for (Operation *op : piece.ranges[side]) {
        if (side == Target && mayNotReturn(op) && !justify())
          return PieceResult::Unfit;
        if (!numbering.entryOf(op) && isScopedBuffer(op) &&
            llvm::all_of(op->getOperands(),
                         [&](Value size) { return numbering.has(size); }))
          numbering.add(op, side, OpKind::Lifetime, *frame);
      }
    return prove(proved = piece);
  };
  if (!guessRanges({src, tgt}, numbering, program.seesNaNBits(),
                   program.isModelled() ? 4 : 8, attempt))
    return false;
  frame->memory = numbering.fresh();
  for (Side side : {Source, Target})
    for (Operation *op : proved.ranges[side]) {
      OpKind kind = kindOf(op);
      if (!numbering.entryOf(op) && kind == OpKind::Pure)
        numbering.add(op, side, kind, *frame);
      else if (!numbering.entryOf(op))
        numbering.distinguish(op, side);
      else if (side == Target && !isTotal(op))
        frame->unjustified.push_back(op);
      (side == Source ? src : tgt) = op->getNextNode();
    }
  for (auto [x, y] : llvm::zip(proved.outputs[Source], proved.outputs[Target]))
    numbering.equate(x, y);
  return true;
}

/// Looks for a slice of BEFORE that `tgt` spells in another way. In a parallel
/// loop no fragment could take in the stores to it.
void Aligner::pairSlice(memref::SubViewOp tgt) {
  if (numbering.isShared(tgt, Target, *frame))
    return;
  auto isSame = [&](OpFoldResult x, OpFoldResult y) {
    if (getConstantIntValue(x) || getConstantIntValue(y))
      return getConstantIntValue(x) == getConstantIntValue(y);
    return refines(cast<Value>(x), cast<Value>(y));
  };
  for (auto src : frame->blocks[Source]->getOps<memref::SubViewOp>())
    if (numbering.entryOf(src) && !numbering.isShared(src, Source, *frame) &&
        src.getType() == tgt.getType() &&
        src.getType().getRank() == src.getSourceType().getRank() &&
        numbering.of(src.getSource()) == numbering.of(tgt.getSource()) &&
        llvm::equal(src.getMixedStrides(), tgt.getMixedStrides(), isSame) &&
        llvm::equal(src.getMixedOffsets(), tgt.getMixedOffsets(), isSame) &&
        llvm::equal(src.getMixedSizes(), tgt.getMixedSizes(), isSame)) {
      numbering.entryOf(tgt)->isProved = true;
      return numbering.replace(src, tgt, *frame);
    }
}

/// Numbers an op of AFTER. If it has no twin, looks for ops of BEFORE that it
/// refines, so that the ops after it have twins again. `cursor` is where.
void Aligner::addValueOp(Operation *op, OpKind kind, Operation *&cursor) {
  if (!numbering.entryOf(op))
    numbering.add(op, Target, kind, *frame);
  if (!isTotal(op) && !isa<memref::DeallocOp>(op))
    frame->unjustified.push_back(op);
  if (auto slice = dyn_cast<memref::SubViewOp>(op);
      slice && level == Level::Effects &&
      frame->concurrency == Frame::InParallelLoop)
    pairSlice(slice);
  if (level != Level::Effects || kind == OpKind::Lifetime ||
      !op->getNumResults() || isContext(op))
    return;
  if (Operation *twin = numbering.entryOf(op)->leader->op; twin != op) {
    if (twin->getBlock() == frame->blocks[Source])
      cursor = twin;
    return;
  }
  if (guesses <= 0)
    return;
  for (Operation *original : guessOriginals(op, cursor, numbering, *frame)) {
    retries = 2;
    if (alignValueOps(original, op) ||
        proveValues(original->getResults(), op->getResults(), false)) {
      cursor = original;
      guesses = std::min(guesses + 2, 8);
      return;
    }
    --guesses;
  }
}

bool Aligner::alignBlocks() {
  auto firstOf = [](Block *block) {
    return block->empty() ? nullptr : &block->front();
  };
  Operation *src = firstOf(frame->blocks[Source]),
            *tgt = firstOf(frame->blocks[Target]);
  while (true) {
    Operation *cursor = src;
    for (OpKind kind; src && (kind = kindOf(src)) != OpKind::Effect;
         src = src->getNextNode())
      if (!numbering.entryOf(src))
        numbering.add(src, Source, kind, *frame);
    for (OpKind kind; cursor && tgt && (kind = kindOf(tgt)) != OpKind::Effect;
         tgt = tgt->getNextNode())
      addValueOp(tgt, kind, cursor);
    if (!src || !tgt)
      return !src && !tgt && justify();
    if (!frame->unjustified.empty() && mayNotReturn(tgt) && !justify())
      return false;
    if (alignOps(src, tgt, std::nullopt)) {
      for (auto [x, y] : llvm::zip(src->getResults(), tgt->getResults()))
        numbering.equate(x, y);
      frame->memory = numbering.fresh();
      src = src->getNextNode();
      tgt = tgt->getNextNode();
    } else if (!alignRanges(src, tgt)) {
      if (level != Level::Identity)
        ProofTrace::comment([&] {
          return formatv(
              "line {0} of BEFORE does not align with line {1} of AFTER",
              Position(src->getLoc()).line, Position(tgt->getLoc()).line);
        });
      program.noteMismatch(src, tgt);
      return false;
    }
  }
}

bool Aligner::alignRegions(Region &src, Region &tgt,
                           std::optional<unsigned> memory) {
  if (src.getBlocks().size() != tgt.getBlocks().size())
    return false;
  if (src.empty())
    return true;
  llvm::SmallDenseMap<Block *, Block *> twins;
  for (auto [x, y] : llvm::zip(src, tgt)) {
    if (!llvm::equal(x.getArgumentTypes(), y.getArgumentTypes()))
      return false;
    twins[&x] = &y;
    numbering.enter(x);
    numbering.enter(y);
    for (auto [a, b] : llvm::zip(x.getArguments(), y.getArguments()))
      numbering.equate(a, b);
  }
  Operation *op = src.getParentOp();
  bool isPlain = model::hasSemantics(op) &&
                 isa<scf::ForOp, scf::IfOp, scf::WhileOp, scf::IndexSwitchOp,
                     scf::ExecuteRegionOp, affine::AffineForOp,
                     affine::AffineIfOp, memref::AllocaScopeOp>(op);
  Frame::Concurrency inside = concurrency;
  if (frame)
    inside = std::max(frame->concurrency, isPlain ? Frame::Alone
                                          : model::hasSemantics(op)
                                              ? Frame::InParallelLoop
                                              : Frame::InUnknownOp);
  auto alignBlock = [&](Block *block) {
    Frame inner{
        frame, {block, twins[block]}, memory ? *memory : numbering.fresh()};
    if (frame && isPlain)
      inner.anchor = frame->anchor;
    inner.concurrency = inside;
    llvm::SaveAndRestore entered(frame, &inner);
    llvm::scope_exit leave([&] { numbering.leave(inner); });
    return alignBlocks();
  };
  if (src.hasOneBlock())
    return alignBlock(&src.front());
  // Each block comes after those that dominate it. An unknown op may run those
  // that no branch reaches.
  llvm::ReversePostOrderTraversal<Block *> order(&src.front());
  return (!frame || isPlain ||
          static_cast<size_t>(llvm::size(order)) == twins.size()) &&
         llvm::all_of(order, alignBlock);
}

bool Aligner::run() {
  auto [before, after] = setting.functions;
  return haveSameInterface(before, after) &&
         alignRegions(before.getFunctionBody(), after.getFunctionBody(),
                      std::nullopt) &&
         !numbering.isOutOfOrder;
}

ProofAttempt align(FunctionOpInterface before, FunctionOpInterface after,
                   const Options &options, Tactics tactics) {
  AlignedProgram program(before, after, options, tactics);
  // A kernel runs beside other copies of itself.
  bool isKernel = !isa<func::FuncOp>(before);
  before->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::LaunchOp, gpu::LaunchFuncOp>(op))
      return WalkResult::skip();
    isKernel |= isa_and_present<gpu::GPUDialect>(op->getDialect());
    return WalkResult::advance();
  });
  bool isAligned = Aligner(program, program.rootSetting(),
                           isKernel ? Frame::InUnknownOp : Frame::Alone)
                       .run();
  return program.finish(isAligned);
}

} // namespace nform::local
