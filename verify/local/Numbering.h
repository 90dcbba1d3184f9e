#ifndef NFORM_VERIFY_LOCAL_NUMBERING_H
#define NFORM_VERIFY_LOCAL_NUMBERING_H

#include "verify/local/OpKinds.h"
#include <deque>

namespace nform::local {

/// BEFORE and AFTER.
enum Side : uint8_t { Source, Target };

/// Two blocks that run in lockstep.
struct Frame {
  Frame *outer;
  std::array<Block *, 2> blocks;
  /// Stands for the contents of memory. Each effect makes a new one.
  unsigned memory;
  /// The nearest frame whose op is not plain control flow. The value of an op
  /// without semantics may depend on it.
  const Frame *anchor = this;
  /// What else may run at the same time.
  enum Concurrency : uint8_t {
    Alone,
    InUnknownOp,
    InParallelLoop
  } concurrency = Alone;
  /// Ops of AFTER that may be undefined, until BEFORE is seen to run them too.
  SmallVector<Operation *> unjustified;
  /// The keys that it has added to the table.
  SmallVector<size_t> keys;

  bool isInside(const Block *target) const {
    return blocks[Target] == target || (outer && outer->isInside(target));
  }
};

/// Value numbering over both functions at once. A value of AFTER equals what
/// its number stands for, and that refines each value of BEFORE with the
/// number.
class Numbering {
public:
  using Number = unsigned;

  /// What is known of an op that is no effect.
  struct Entry {
    Operation *op;
    Side side;
    OpKind kind;
    /// Of its first result, as it was given.
    Number first;
    unsigned memory;
    const Frame *anchor;
    /// The first op of its class: those that compute the same.
    Entry *leader = this;
    /// Of a leader: AFTER's twin of the block in which BEFORE runs the class.
    const Block *runIn = nullptr;
    /// Whether a proof has dealt with this very op.
    bool isProved = false;
    /// How many context ops lead to it; see `isCopied`.
    unsigned depth = 0;
  };

  /// `mayCommute` says whether the operands of an op may be swapped, and
  /// `areTwins` compares two ops that are the same but for their regions and
  /// the symbols that they name.
  Numbering(std::function<bool(Operation *)> mayCommute,
            std::function<bool(Operation *, Operation *)> areTwins)
      : mayCommute(std::move(mayCommute)), areTwins(std::move(areTwins)) {}

  Number fresh(unsigned count = 1);
  Number of(Value value);
  bool has(Value value) const { return values.contains(value); }
  /// Gives both values one new number.
  void equate(Value src, Value tgt);
  /// Gives the results of an effect numbers of their own.
  void distinguish(Operation *op, Side side);
  /// Numbers an op that is no effect, in the block of `frame`.
  void add(Operation *op, Side side, OpKind kind, Frame &frame);
  /// Forgets what an earlier attempt made of the ops in `block`.
  void enter(Block &block);
  /// Later ops are not compared with those of a frame that ends.
  void leave(Frame &frame);
  /// Null for an effect.
  Entry *entryOf(Operation *op) const { return entries.lookup(op); }

  /// Whether AFTER has this value of BEFORE, or BEFORE computes this one of
  /// AFTER, whenever `frame` runs.
  bool isShared(Value value, Side side, const Frame &frame);
  /// The value of AFTER that stands for a shared value.
  Value targetOf(Value value) { return numbers[of(value)].target; }
  /// Whether fragments take a copy of the op of AFTER that makes `value`.
  bool isCopied(Value value) const;
  /// Whether BEFORE runs this op of AFTER too, or a proof has covered it.
  bool isJustified(Operation *op, const Frame &frame) const;

  /// From here on BEFORE uses `tgt`, which refines `src`, in its place. That
  /// holds only while `frame` runs, so `src` must be of its block.
  void replace(Value src, Value tgt, Frame &frame);
  /// Takes two scoped buffers that nothing has accessed for one.
  bool pairBuffers(Value src, Value tgt, Frame &frame);

  /// Whether a value was used before its definition, as in a graph region.
  bool isOutOfOrder = false;

private:
  struct Meaning {
    Value target;
    /// AFTER's twin of a block in which BEFORE has the value.
    const Block *knownIn = nullptr;
  };
  struct Bucket {
    SmallVector<Entry *, 1> leaders;
    /// How many of the first have a twin.
    size_t paired = 0;
  };
  SmallVector<Entry *, 3> candidatesIn(Bucket &bucket, Operation *op);
  size_t keyOf(const Entry &entry);
  bool isSame(const Entry &known, const Entry &entry);
  void list(Entry &entry, Frame &frame);
  void addViews(Value buffer, Side side, Frame &frame);

  std::function<bool(Operation *)> mayCommute;
  std::function<bool(Operation *, Operation *)> areTwins;
  DenseMap<Value, Number> values;
  std::vector<Meaning> numbers;
  std::deque<Entry> storage;
  DenseMap<Operation *, Entry *> entries;
  /// Leaders by the hash of their shape and operands.
  DenseMap<size_t, Bucket> table;
  DenseSet<Block *> entered;
};

} // namespace nform::local

#endif // NFORM_VERIFY_LOCAL_NUMBERING_H
