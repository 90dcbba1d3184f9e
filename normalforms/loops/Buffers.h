#ifndef NFORM_NORMALFORMS_LOOPS_BUFFERS_H
#define NFORM_NORMALFORMS_LOOPS_BUFFERS_H

#include "normalforms/loops/Distribute.h"

/// Scratch buffers, and giving each iteration of a loop its own part of one.
namespace nform {

/// Whether `buffer` is allocated in its function, and is only loaded from,
/// stored to and freed. Nothing else can then reach it.
bool isScratch(Value buffer);

/// Whether it is a scratch buffer of one element, as a C compiler makes for a
/// local variable.
bool isCell(Value buffer);

/// The last store to a cell on every path to `load`, if it is the same for all.
Operation *findOnlyStoreSeenBy(Operation *load);

/// The scratch buffers of `nest` that carry nothing from one iteration of some
/// loop in it to the next, nor out of the nest.
PrivateBuffers findPrivateBuffers(Loop nest);

/// Replaces a private buffer, within a nest, by one that is allocated around
/// the nest and has a leading dimension for each variable of some loops.
class Expansion {
public:
  /// Nothing if the sizes have no bound that is known before the nest.
  static std::optional<Expansion> plan(Value buffer, Loop nest,
                                       ArrayRef<Loop> along);
  void apply(RewriterBase &rewriter) const;

private:
  Expansion(Value buffer, Loop nest) : buffer(buffer), nest(nest) {}
  bool addSize(const Bound &sizes);

  Value buffer;
  Loop nest;
  SmallVector<IndexExpr> leading, shape;
};

/// The loops from `nest` down to `inner`, which it is or holds.
SmallVector<Loop> loopsDownTo(Loop nest, Loop inner);

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_BUFFERS_H
