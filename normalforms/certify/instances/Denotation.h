#ifndef NFORM_NORMALFORMS_CERTIFY_INSTANCES_DENOTATION_H
#define NFORM_NORMALFORMS_CERTIFY_INSTANCES_DENOTATION_H

#include "normalforms/certify/instances/Instance.h"

#include <deque>
#include <z3++.h>

namespace nform::certify {

/// What a general instance means, for Z3. A tensor is its sizes and a function
/// of a position. Sizes are integers; elements, and all ops on them, are
/// uninterpreted. So it knows no arithmetic on elements, but unlike the prover
/// it can multiply sizes, as reshapes and strides need.
///
/// Ops are undefined just where docs/proofs.md says.
class Denotation {
public:
  /// Thrown for an op that it has no meaning for.
  struct Declined : std::exception {};

  using Exprs = std::vector<z3::expr>;
  struct Meaning {
    /// An element; or an integer that is right modulo its width, or a Boolean.
    std::optional<z3::expr> scalar;
    Exprs shape;
    std::function<z3::expr(const Exprs &)> at;
    /// By the position in row-major order.
    std::function<z3::expr(const z3::expr &)> flat;
  };

  Denotation(const ProgramInstance &instance, z3::context &context);

  /// One goal for each way to compare the elements of the results. Any will do.
  Exprs compareElements();
  const Meaning &meaningOf(Value value) { return *meanings.at(value); }

  /// What holds where the pattern is defined and the guard passes.
  Exprs facts;
  /// That the result is defined, and has the shape and effects of the pattern.
  Exprs goals;

private:
  /// A reduction at one position of its result.
  struct Fold {
    bool isNew;
    z3::expr value, initial;
    Exprs extents;
    std::function<z3::expr(const Exprs &, const z3::expr &)> step;
  };

  z3::expr fresh(const z3::sort &sort);
  z3::expr number(int64_t value) { return context.int_val(value); }
  z3::expr apply(const Twine &name, const Exprs &operands,
                 const z3::sort &sort);
  z3::expr wrap(const z3::expr &exact, unsigned width);
  z3::expr integer(OpFoldResult given);
  Exprs integers(ArrayRef<OpFoldResult> values);
  z3::expr element(Value value);
  z3::expr within(const Exprs &position, const Exprs &shape);
  z3::expr linearize(const Exprs &position, const Exprs &shape);
  /// The op is undefined unless this holds.
  void require(const z3::expr &condition);
  void requireSame(const Exprs &a, const Exprs &b);

  Meaning &define(Value value);
  void defineTensor(Value value, Exprs shape,
                    std::function<z3::expr(const Exprs &)> at,
                    std::function<z3::expr(const z3::expr &)> flat = nullptr);
  void defineUnknown(Value value, Exprs shape);
  void run(Block &block);
  void run(Operation *op);
  std::optional<z3::expr> onIntegers(Operation *op);
  z3::expr onElements(Operation *op, const Exprs &operands);
  void runElementwise(Operation *op);
  void runControl(Operation *op);
  bool runTensorOp(Operation *op);
  void runSlice(OffsetSizeAndStrideOpInterface op);
  void runReshape(Operation *op, ArrayRef<ReassociationIndices> groups);
  void runStructured(Operation *op);
  void relateFolds();

  const ProgramInstance &instance;
  z3::context &context;
  z3::sort elementSort;
  /// All that calls have done so far.
  z3::expr effects;
  /// Under which the current op runs.
  z3::expr path;
  bool isNew = false, hasReshapes = false;
  unsigned names = 0;
  std::deque<Meaning> storage;
  DenseMap<Value, Meaning *> meanings;
  std::deque<Fold> folds;
};

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_INSTANCES_DENOTATION_H
