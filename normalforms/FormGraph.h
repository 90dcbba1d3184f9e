#ifndef NFORM_NORMALFORMS_FORMGRAPH_H
#define NFORM_NORMALFORMS_FORMGRAPH_H

#include "rewrite/Registry.h"

namespace nform {

/// How the forms of a registry stand to each other.
class FormGraph {
public:
  /// Two forms conflict if one says so, or if their term rules loop together
  /// and not apart. Forms that imply two such forms conflict too.
  FormGraph(const Registry &registry, MLIRContext &context);

  /// The other forms that `form` implies, or conflicts with, by name.
  std::vector<const Form *> impliedBy(const Form &form) const;
  std::vector<const Form *> conflictsOf(const Form &form) const;

  /// The forms to normalize to, in order, so that all of `needed` hold, given
  /// that `known` do. A step costs 1, and 1 for each of its rules that no known
  /// form has; it is expected to keep the forms that it does not conflict with.
  /// Nothing if there is no such order. Throws an InputError if more than 12
  /// forms are needed.
  std::optional<std::vector<const Form *>>
  route(ArrayRef<const Form *> known, ArrayRef<const Form *> needed) const;

  /// In Graphviz's language, without the edges that others imply.
  void printDot(raw_ostream &os) const;

private:
  size_t indexOf(const Form *form) const;
  bool implies(size_t a, size_t b) const { return implied[a][b]; }
  bool conflict(size_t a, size_t b) const;

  std::vector<const Form *> forms;
  std::vector<BitVector> implied;
  std::vector<std::pair<size_t, size_t>> directConflicts;
};

} // namespace nform

#endif // NFORM_NORMALFORMS_FORMGRAPH_H
