#ifndef NFORM_VERIFY_LOCKSTEP_PAIR_H
#define NFORM_VERIFY_LOCKSTEP_PAIR_H

#include "nform/Budget.h"
#include "verify/driver/Convention.h"
#include "verify/driver/Pairing.h"
#include "verify/local/Numbering.h"
#include "verify/lockstep/Terms.h"
#include "llvm/IR/ConstantRange.h"

namespace nform::lockstep {

using local::Side;
using local::Source;
using local::Target;

/// How both functions are read. A proof tries a few of these in turn.
struct Reading {
  /// Whether a function that both sides define is inlined, or proved apart.
  bool inlines = false;
  /// Whether a scalar on the stack is a variable, as after `mem2reg`.
  bool promotes = false;
};

/// What the translations of the two programs share.
class ProgramPair {
public:
  ProgramPair(MLIRContext *context, Reading reading, const Budget &budget)
      : terms(context), reading(reading), budget(budget) {}

  /// The types of the terms that stand for a value: the lanes of a vector, the
  /// members of a struct, the fields of a descriptor, or else itself.
  ArrayRef<Type> partsOf(Type type);
  /// Whether the parts of a memref are the fields of its descriptor.
  static bool hasDescriptor(Type type);
  /// Ops get one number if they are the same but for their operands, regions
  /// and locations.
  unsigned shapeOf(Operation *op);

  void bound(const Term *term, int64_t least, int64_t most) {
    ranges.insert_or_assign(term, llvm::ConstantRange::getNonEmpty(
                                      APInt(64, least), APInt(64, most) + 1));
  }
  void assume(const Twine &text) { assumptions.insert(text.str()); }

  TermTable terms;
  const Reading reading;
  const Budget &budget;
  SymbolTableCollection symbols;
  ChangeDetector changes;
  /// Each function that is to be proved, and its twin.
  llvm::MapVector<Operation *, Operation *> functions;
  /// Terms that are never poison.
  DenseSet<const Term *> defined;
  /// Pointers of which each is into an allocation of its own, and those of them
  /// that are arguments.
  DenseSet<const Term *> buffers, arguments;
  /// What is known of sizes, strides and the ids of threads.
  DenseMap<const Term *, llvm::ConstantRange> ranges;
  SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      assumptions;
  /// On each side, how many structured loops have a counter that may overflow.
  std::array<unsigned, 2> openCounters = {};
  bool hasNarrowCounter = false;
  /// Whether an address of BEFORE has a stride that could be negative, and
  /// whether AFTER promises of any arithmetic that it does not wrap.
  bool hasOpenStride = false, hasWrapFlags = false;
  /// Whether a view of BEFORE has an offset that nothing keeps in its buffer.
  bool hasOpenOffset = false;
  /// Whether a size or a stride of a memref is not known.
  bool hasOpenSize = false;

private:
  DenseMap<Type, ArrayRef<Type>> parts;
  llvm::BumpPtrAllocator storage;
  DenseMap<size_t, SmallVector<std::pair<Operation *, unsigned>, 1>> shapes;
  unsigned shapeCount = 0;
};

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_PAIR_H
