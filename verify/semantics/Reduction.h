#ifndef NFORM_VERIFY_SEMANTICS_REDUCTION_H
#define NFORM_VERIFY_SEMANTICS_REDUCTION_H

#include "verify/model/Builder.h"

namespace nform::model {

/// The `arith` op that combines values of `type` in this kind of reduction.
ScalarOp combinerOf(Builder &b, arith::AtomicRMWKind kind, Type type);

/// A reduction over a parallel loop, which may run in any order. It is modelled
/// in index order. Where the order matters its steps are marked, and fences
/// keep it from being mistaken for a part of another reduction.
class ParallelReduction {
public:
  /// Made before the loop.
  ParallelReduction(Builder &b, const ScalarOp &combiner, Term *initial);
  void add(Term *value);
  Term *result();

private:
  Term *fenced(Term *value);

  Builder &b;
  ScalarOp combiner;
  bool orderMatters;
  Array *total;
};

} // namespace nform::model

#endif // NFORM_VERIFY_SEMANTICS_REDUCTION_H
