#include "verify/local/Guess.h"

#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform::local {
namespace {

/// What an op is made of, down to the values that both sides have.
struct Makeup {
  SmallVector<Numbering::Number> leaves;
  /// A bit for each kind of float op.
  uint64_t work = 0;
  unsigned ops = 0;
};

/// A place between two effects.
struct Boundary {
  /// The effects before and after it. The first may be null.
  Operation *last, *next;
  /// A hash of the set of buffers that are written up to here.
  size_t written;
  /// A hash of the buffers that `next` reads and writes.
  size_t ahead;
  /// Whether `next` writes a buffer that `last` does.
  bool goesOn;
};

/// The boundaries of one side, found as they are needed.
class Boundaries {
public:
  Boundaries(Operation *first, Numbering &numbering) : numbering(numbering) {
    add(nullptr, first);
  }
  /// Up to the one after `effects` effects, or the last.
  ArrayRef<Boundary> upTo(size_t effects);
  bool isComplete() const {
    return !found.back().next ||
           found.back().next->hasTrait<OpTrait::IsTerminator>();
  }

private:
  void add(Operation *last, Operation *next);

  Numbering &numbering;
  std::vector<Boundary> found;
  DenseSet<size_t> written;
  /// Of the last `next`.
  SmallVector<Value> targets;
  SmallVector<size_t> lasting;
};

} // namespace

static std::optional<Makeup> makeupOf(Operation *root, Side side,
                                      Numbering &numbering, Frame &frame) {
  constexpr unsigned longest = 64;
  auto isPlain = [&](Value value) {
    return numbering.has(value) && numbering.isShared(value, side, frame) &&
           numbering.isCopied(numbering.targetOf(value));
  };
  Makeup makeup;
  llvm::SmallSetVector<Operation *, 16> reached;
  reached.insert(root);
  for (; makeup.ops < reached.size(); ++makeup.ops) {
    if (makeup.ops == longest)
      return std::nullopt;
    Operation *op = reached[makeup.ops];
    op->walk([&](Operation *inner) {
      if (inner->getNumResults() == 1 && inner->getNumOperands() &&
          isa<FloatType>(getElementTypeOrSelf(inner->getResult(0))) &&
          isa_and_present<arith::ArithDialect, math::MathDialect>(
              inner->getDialect()))
        makeup.work |= uint64_t{1}
                       << hash_value(inner->getName().getStringRef()) % 64;
    });
    forEachInput(op, [&](Value input) {
      Operation *source = input.getDefiningOp();
      if (!numbering.isShared(input, side, frame)) {
        if (numbering.entryOf(source))
          reached.insert(source);
      } else if (!isPlain(input) &&
                 !(isa_and_present<linalg::FillOp>(source) &&
                   llvm::all_of(source->getOperands(), isPlain))) {
        makeup.leaves.push_back(numbering.of(input));
      }
    });
  }
  llvm::sort(makeup.leaves);
  makeup.leaves.erase(llvm::unique(makeup.leaves), makeup.leaves.end());
  return makeup;
}

static Operation *soleUser(Operation *op) {
  return op->hasOneUse() ? *op->user_begin() : nullptr;
}

SmallVector<Operation *, 2> guessOriginals(Operation *op, Operation *cursor,
                                           Numbering &numbering, Frame &frame) {
  std::optional<Makeup> wanted = makeupOf(op, Target, numbering, frame);
  if (!wanted || wanted->leaves.empty())
    return {};
  bool isScalar =
      !op->getNumRegions() && !isa<TensorType>(op->getResult(0).getType());
  auto scoreOf = [&](Operation *other) -> int {
    if (!numbering.entryOf(other) ||
        !llvm::equal(other->getResultTypes(), op->getResultTypes()) ||
        numbering.isShared(other->getResult(0), Source, frame))
      return 0;
    bool sameShape = haveSameShape(other, op);
    std::optional<Makeup> makeup =
        sameShape || !isScalar ? makeupOf(other, Source, numbering, frame)
                               : std::nullopt;
    if (!makeup || makeup->leaves != wanted->leaves)
      return 0;
    Operation *user = soleUser(op), *otherUser = soleUser(other);
    // The rest of a loop that was split has the location of its first part.
    if (user && user->getLoc() == op->getLoc() && otherUser &&
        otherUser->getLoc() != other->getLoc() && user->getNumRegions())
      return 0;
    bool samePlace = other->getLoc() == op->getLoc(),
         sameUse = !user == !otherUser &&
                   (!user || user->getName() == otherUser->getName());
    int score = 2 * sameShape + 2 * (makeup->work == wanted->work) + samePlace +
                sameUse;
    return score >= 2 && (wanted->work || sameShape || sameUse) ? score : 0;
  };

  SmallVector<std::pair<int, Operation *>> scored;
  auto scan = [&](Operation *at, bool forwards, unsigned count) {
    for (unsigned steps = 4 * count; at && count && steps; --steps) {
      if (at->getNumResults() && !isContext(at)) {
        --count;
        if (int score = scoreOf(at))
          scored.emplace_back(-score, at);
      }
      at = forwards ? at->getNextNode() : at->getPrevNode();
    }
  };
  scan(cursor, true, 12 + 2 * wanted->ops);
  scan(cursor->getPrevNode(), false, 4);
  llvm::sort(scored, [](auto x, auto y) {
    return x.first != y.first ? x.first < y.first
                              : x.second->isBeforeInBlock(y.second);
  });
  return llvm::to_vector<2>(
      llvm::make_second_range(ArrayRef(scored).take_front(2)));
}

void Boundaries::add(Operation *last, Operation *next) {
  Boundary boundary{last, next, found.empty() ? 0 : found.back().written};
  for (size_t buffer : lasting)
    if (written.insert(buffer).second)
      boundary.written += buffer;
  SmallVector<Value> before = std::exchange(targets, {});
  lasting.clear();
  DenseSet<size_t> touched;
  auto visit = [&](Operation *op) {
    if (!op->getNumRegions() && !model::hasSemantics(op) &&
        !isMemoryEffectFree(op))
      lasting.push_back(hash_value(op->getName()) >> 1);
    for (Value operand : op->getOperands()) {
      if (!isa<BaseMemRefType>(operand.getType()) || isView(op) ||
          isa<memref::DimOp>(op))
        continue;
      Value base = baseOf(operand);
      auto global = base.getDefiningOp<memref::GetGlobalOp>();
      if (!global && next->isAncestor(base.getParentBlock()->getParentOp()))
        continue;
      const Numbering::Entry *entry = numbering.entryOf(base.getDefiningOp());
      // Such a buffer may be a temporary of one side.
      bool isUnpaired =
          !global &&
          (!numbering.has(base) ||
           (entry && entry->kind == OpKind::Lifetime && !entry->isProved));
      size_t name = global       ? hash_value(global.getName())
                    : isUnpaired ? hash_value(base.getType())
                                 : llvm::hash_value(numbering.of(base));
      bool writes = !isa<MemoryEffectOpInterface>(op) ||
                    hasEffect<MemoryEffects::Write>(op, operand);
      if (touched.insert(llvm::hash_combine(name, writes) >> 1).second)
        boundary.ahead += llvm::hash_combine(name, writes);
      if (!writes)
        continue;
      targets.push_back(base);
      boundary.goesOn |= llvm::is_contained(before, base);
      if (!isUnpaired)
        lasting.push_back(name >> 1);
    }
  };
  if (next)
    next->walk(visit);
  found.push_back(boundary);
}

ArrayRef<Boundary> Boundaries::upTo(size_t effects) {
  while (found.size() <= effects && !isComplete()) {
    Operation *last = found.back().next, *next = last->getNextNode();
    while (next && kindOf(next) != OpKind::Effect)
      next = next->getNextNode();
    add(last, next);
  }
  return found;
}

/// The values of a range that are used after it, and that a later fragment
/// could not compute again.
static SmallVector<Value> liveOuts(ArrayRef<Operation *> range,
                                   bool seesNaNBits) {
  auto isBound = [&](Operation *op) {
    OpKind kind = kindOf(op);
    return kind == OpKind::Read || kind == OpKind::Effect ||
           hasChoice(op, seesNaNBits);
  };
  SmallVector<Value> outputs;
  for (Operation *op : forwardSlice(range, isBound)) {
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUsers(), [&](Operation *user) {
            user = op->getBlock()->findAncestorOpInBlock(*user);
            return !user || range.back()->isBeforeInBlock(user);
          }))
        outputs.push_back(result);
  }
  return outputs;
}

/// With `isLoose`, it goes on to the next effects.
static Piece pieceOf(std::array<Operation *, 2> from,
                     std::array<Boundary, 2> to, bool isLoose,
                     bool seesNaNBits) {
  Piece piece;
  for (Side side : {Source, Target}) {
    if (!to[side].last)
      continue;
    Operation *end = isLoose ? to[side].next : to[side].last->getNextNode();
    for (Operation *op = from[side]; op != end; op = op->getNextNode())
      piece.ranges[side].push_back(op);
    piece.outputs[side] = liveOuts(piece.ranges[side], seesNaNBits);
  }
  return piece;
}

/// The pairs of boundaries that may end a piece, the likeliest first. Those
/// with at most `tried` effects on each side are left out.
static std::vector<std::pair<size_t, size_t>>
rankEnds(ArrayRef<Boundary> src, ArrayRef<Boundary> tgt, size_t tried) {
  // One side may be much longer than the other, as after unrolling.
  constexpr size_t shorterSide = 16;
  std::vector<std::tuple<unsigned, size_t, size_t, size_t>> ranked;
  for (auto [p, x] : llvm::enumerate(src))
    for (auto [q, y] : llvm::enumerate(
             p > shorterSide ? tgt.take_front(shorterSide + 1) : tgt)) {
      if (std::max(p, q) <= tried)
        continue;
      // One side may leave out a store that nothing reads.
      if (x.written != y.written) {
        if (!tried && p + q <= 3 && x.ahead == y.ahead)
          ranked.emplace_back(2, p + q, p, q);
        continue;
      }
      bool isSplit = x.last && x.next && y.next &&
                     y.next->getLoc() == x.last->getLoc() &&
                     y.next->getLoc() != x.next->getLoc();
      bool isLikely = !isSplit && (x.ahead == y.ahead ||
                                   (p && q && !x.goesOn && !y.goesOn));
      if (isLikely || !tried)
        ranked.emplace_back(!isLikely, p && q ? p + q : 2 * (p + q) + 1, p, q);
    }
  llvm::sort(ranked);
  std::vector<std::pair<size_t, size_t>> ends;
  ends.reserve(ranked.size());
  for (auto [unlikely, size, p, q] : ranked)
    ends.emplace_back(p, q);
  return ends;
}

bool guessRanges(std::array<Operation *, 2> from, Numbering &numbering,
                 bool seesNaNBits, unsigned failures,
                 function_ref<PieceResult(Piece &)> attempt) {
  Boundaries sources(from[Source], numbering), targets(from[Target], numbering);
  auto tryEnds = [&](const Boundary &x, const Boundary &y) {
    Piece tight = pieceOf(from, {x, y}, false, seesNaNBits);
    PieceResult result = attempt(tight);
    if (result == PieceResult::Proved || result == PieceResult::TooLarge ||
        (tight.outputs[Source].empty() && tight.outputs[Target].empty()))
      return result;
    Piece loose = pieceOf(from, {x, y}, true, seesNaNBits);
    PieceResult second = loose.ranges == tight.ranges ? result : attempt(loose);
    return second == PieceResult::Unfit ? result : second;
  };
  constexpr size_t firstWindow = 6, mostPerWindow = 32;
  for (size_t tried = 0, window = firstWindow; failures;
       tried = window, window *= 4) {
    ArrayRef<Boundary> src = sources.upTo(window), tgt = targets.upTo(window);
    auto ends = rankEnds(src, tgt, tried);
    ends.resize(std::min(ends.size(), mostPerWindow));
    bool isLast = sources.isComplete() && targets.isComplete();
    std::pair all(src.size() - 1, tgt.size() - 1);
    unsigned allowed = tried ? 1 : 3;
    bool triedAll = !all.first && !all.second;
    for (auto [p, q] : ends) {
      PieceResult result = tryEnds(src[p], tgt[q]);
      triedAll |= all == std::pair(p, q);
      if (result == PieceResult::Proved || result == PieceResult::TooLarge)
        return result == PieceResult::Proved;
      if (result == PieceResult::NotProved && (!--failures || !--allowed))
        break;
    }
    if (isLast)
      return !triedAll &&
             tryEnds(src.back(), tgt.back()) == PieceResult::Proved;
  }
  return false;
}

} // namespace nform::local
