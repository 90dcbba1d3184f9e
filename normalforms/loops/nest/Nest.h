#ifndef NFORM_NORMALFORMS_LOOPS_NEST_NEST_H
#define NFORM_NORMALFORMS_LOOPS_NEST_NEST_H

#include "nform/Form.h"
#include "normalforms/loops/Loop.h"

/// The steps towards a perfect nest. A *level* is a block of a nest that holds
/// a loop. A *stray* is an op of a level that neither holds a loop nor is the
/// arithmetic of a range. A use *crosses* if a loop starts or ends between it
/// and the definition, which is at a level.
namespace nform {

/// An outermost loop of the code in scope, and its levels.
struct Nest {
  explicit Nest(Loop root);

  Loop root;
  /// Outer ones first. Only those that are reached through loops and branches.
  SmallVector<Block *> levels;

  /// In source order within a level, outer levels first.
  SmallVector<Operation *> strays() const;
  /// Whether each level is the body of a loop and holds one loop and no stray.
  bool isPerfect() const;
};

SmallVector<Operation *> straysOf(Block *level);
/// The ops of a block that are or hold loops.
SmallVector<Operation *> loopHoldersOf(Block *block);

/// The op before which a copy of the used value would have to stand.
Operation *siteOf(OpOperand &use, Block *level);
SmallVector<OpOperand *> crossingUsesOf(Operation *op);

/// Each step is tried on a nest that is not perfect. They are listed in the
/// order of preference, which `forms/loops.nf` repeats.
using NestStep = RuleResult(const Nest &, RewriterBase &, Workspace &);
NestStep hoistStrays;
NestStep distributeNest;
NestStep demoteResults;
NestStep sinkValues;
NestStep expandScalars;
NestStep spillValues;
NestStep hoistAllocations;
NestStep sinkCondition;
NestStep sinkUnderGuard;

} // namespace nform

#endif // NFORM_NORMALFORMS_LOOPS_NEST_NEST_H
