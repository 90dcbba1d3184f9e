#ifndef NFORM_NORMALFORMS_CERTIFY_WITNESS_H
#define NFORM_NORMALFORMS_CERTIFY_WITNESS_H

#include "normalforms/certify/Algebra.h"

#include "mlir/IR/OwningOpRef.h"

namespace nform::certify {

/// As a rule would spell it: `-1`, `0.0`, `nan`, `poison`.
std::string showScalar(const Scalar &value);

/// Shows trees with the constants of one model, as text or as IR.
class TreeWitness {
public:
  TreeWitness(Algebra &algebra, const z3::model &model)
      : algebra(algebra), model(model) {}

  Scalar valueOf(const Node &constant);
  /// The tree with numbers for its constants.
  Tree concrete(const Tree &tree);

  /// In the rule language. A variable keeps its name from call to call.
  std::string show(const Tree &tree);
  /// "at i8, " for the type that the tree computes on, or nothing.
  std::string atType(const Tree &tree);

  /// A function that returns the trees, with an argument for each variable.
  /// Null unless all their ops are elementwise.
  OwningOpRef<ModuleOp> materialize(ArrayRef<Tree> trees);

private:
  Algebra &algebra;
  z3::model model;
  DenseMap<const Node *, std::string> names;
};

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_WITNESS_H
