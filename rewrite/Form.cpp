#include "nform/Form.h"

#include "llvm/ADT/SetVector.h"

namespace nform {

static void addLineage(const Form *form, llvm::SetVector<const Form *> &into) {
  if (into.contains(form))
    return;
  for (const Form *base : form->extends)
    addLineage(base, into);
  into.insert(form);
}

std::vector<const Form *> Form::lineage() const {
  llvm::SetVector<const Form *> forms;
  addLineage(this, forms);
  return {forms.begin(), forms.end()};
}

std::vector<const Predicate *> Form::allPredicates() const {
  llvm::SetVector<const Predicate *> all;
  for (const Form *part : lineage())
    all.insert_range(part->predicates);
  return {all.begin(), all.end()};
}

static void addRules(const Form *form, DenseSet<const Form *> &seen,
                     llvm::SetVector<const Rule *> &into) {
  if (!seen.insert(form).second)
    return;
  into.insert_range(
      ArrayRef(form->rules).take_front(form->rulesBeforeInherited));
  for (const Form *base : form->extends)
    addRules(base, seen, into);
  into.insert_range(form->rules);
}

std::vector<const Rule *> Form::allRules() const {
  DenseSet<const Form *> seen;
  llvm::SetVector<const Rule *> all;
  addRules(this, seen, all);
  return {all.begin(), all.end()};
}

bool Form::implies(const Form &other) const {
  llvm::SetVector<const Form *> reached;
  reached.insert(this);
  llvm::SmallPtrSet<const Predicate *, 16> known;
  for (size_t i = 0; i < reached.size(); ++i) {
    const Form *form = reached[i];
    known.insert_range(form->predicates);
    reached.insert_range(form->extends);
    reached.insert_range(form->weaker);
  }
  return llvm::all_of(other.allPredicates(), [&](const Predicate *predicate) {
    return known.contains(predicate);
  });
}

} // namespace nform
