#ifndef NFORM_SCHEDULE_NESTS_SCOP_H
#define NFORM_SCHEDULE_NESTS_SCOP_H

#include "normalforms/loops/Access.h"
#include "normalforms/loops/Loop.h"
#include "schedule/nests/NestTransforms.h"
#include "support/SymbolUses.h"
#include "verify/isl/Isl.h"

/// A loop nest as statements that code can be generated from. The prover's
/// model is not used: it has no way back to the IR, and a proof should not rest
/// on the analysis that it checks.
namespace nform {

/// An isl context whose parameters are SSA values, or clamps of sums of them.
class ScopSpace {
public:
  explicit ScopSpace(const Options &options);

  isl::ctx ctx() const { return context; }
  /// Nothing unless `expr` is quasi-affine in `counters` and in values from
  /// outside `nest`, on which new code may branch anywhere.
  std::optional<isl::pw_aff> convert(const IndexExpr &expr,
                                     ArrayRef<Value> counters, Loop nest);
  const IndexExpr &parameter(StringRef name) const;
  /// All values of the parameters so far.
  isl::set anyParameters() const;

  /// Runs `work` with a fixed number of isl steps. If isl gives up, says why.
  std::optional<std::string> attempt(function_ref<void()> work);

  const Options &options;
  /// The transforms of nests call nothing new.
  ReferencedSymbols referenced;

private:
  poly::Context context;
  SmallVector<IndexExpr> parameters;
};

struct ScopAccess {
  ElementAccess access;
  /// In terms of the counters. Nothing for one that is not quasi-affine.
  SmallVector<std::optional<IndexExpr>> subscripts;
  /// From the statement's instances to the elements that it may touch.
  isl::map elements;

  bool uses(Value counter) const;
  bool isAffine() const {
    return !llvm::is_contained(subscripts, std::nullopt);
  }
};

/// Consecutive ops that pass nothing to other ops but through memory, bar
/// values that can be computed again from the counters.
struct ScopStatement {
  SmallVector<Operation *> ops;
  /// The variables of the loops around it, outermost first.
  SmallVector<Value> counters;
  /// An unnamed set of values of the counters.
  isl::set domain;
  /// The same as expressions that are at least 0, if it is of that kind.
  std::optional<SmallVector<IndexExpr>> constraints;
  std::vector<ScopAccess> accesses;

  /// How many values a counter takes, if no parameter changes that.
  std::optional<int64_t> extent(unsigned counter) const;
  /// About how many instances there are; infinity if that depends on sizes.
  double volume() const;
  /// The store, if there is just one, and no op has a region.
  const ScopAccess *onlyStore() const;
  /// For `x = x op e`, where `e` does not read the array of `x`: that op, if
  /// `options` let the updates change order.
  Operation *freeCombiner(const Options &options) const;
};

struct Scop {
  /// Nothing if `nest` is no sequential loop with quasi-affine bounds, has
  /// effects other than scalar loads and stores, or may write one element
  /// by two names.
  static std::optional<Scop> of(ScopSpace &space, Loop nest);

  Loop nest;
  /// That of `nest`, with small bounds.
  LoopRange range;
  /// In source order.
  std::vector<ScopStatement> statements;
};

/// The pairs of instances that touch one element, one of them by writing.
isl::map conflictsOf(const ScopStatement &a, const ScopStatement &b);

/// Whether an access of `a` may meet one of `b` under another name, or at
/// other subscripts.
bool hasHiddenConflict(const Scop &a, const Scop &b, ScopSpace &space);

/// Whether a nest has more levels than isl handles in good time.
bool isTooDeep(Operation *nest);

/// Offers `visit` each outermost loop in `root` that is not too deep, and the
/// loops in one for which it returns false. It may replace the loop, if it
/// returns true.
void visitNests(Operation *root, function_ref<bool(Loop)> visit);

/// Whether a loop around `op` is for threads already.
bool isInParallelLoop(Operation *op);

/// Less work than this, in statement instances, is not worth waking a thread.
constexpr double leastParallelWork = 1 << 16;

/// Copies ops of a nest to a place outside it, where its counters are other
/// values. What they use of the nest is computed again.
class StatementCopier {
public:
  StatementCopier(OpBuilder &builder, Loop nest, ArrayRef<Value> counters,
                  ArrayRef<Value> values);

  void copy(Operation *op);
  Value valueOf(Value original);

private:
  bool copyControl(Operation *op);

  OpBuilder &builder;
  Loop nest;
  IRMapping copies;
};

} // namespace nform

#endif // NFORM_SCHEDULE_NESTS_SCOP_H
