#include "rewrite/Form.h"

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

template <typename T>
static std::vector<const T *> inherited(const Form &form,
                                        std::vector<const T *> Form::*member) {
  llvm::SetVector<const T *> all;
  for (const Form *part : form.lineage())
    all.insert_range(part->*member);
  return {all.begin(), all.end()};
}

std::vector<const Predicate *> Form::allPredicates() const {
  return inherited(*this, &Form::predicates);
}

std::vector<const Rule *> Form::allRules() const {
  return inherited(*this, &Form::rules);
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
