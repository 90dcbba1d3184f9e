#include "verify/prove/Statements.h"

#include "verify/model/Algebra.h"

namespace nform::prover {

StatementMatcher::StatementMatcher(Walk &walk) : walk(walk) {
  for (Model *model : {&walk.before.model, &walk.after.model})
    for (const Access &access : model->accesses)
      if (access.kind == Access::Read)
        reads[access.value] = &access;
}

isl::map StatementMatcher::Operand::from(const isl::set &instances) const {
  isl::map reach = instances.identity();
  for (Term *copy : copies)
    reach = poly::truncateRange(reach, copy->depth)
                .apply_range(copy->sources.front().instances);
  return poly::truncateRange(reach, term->depth);
}

bool StatementMatcher::mayCorrespond(const Array *a, const Array *b) {
  bool isNamed = a->kind <= Array::World || b->kind <= Array::World;
  return (!isNamed || a->name == b->name) &&
         a->scope->depth() == b->scope->depth() &&
         a->sizes().size() == b->sizes().size();
}

bool StatementMatcher::lookThroughCopies(Operand &operand) const {
  while (operand.term->kind == Term::Copy) {
    operand.read = reads.lookup(operand.term);
    if (operand.read)
      return true;
    // A source that was made later leads round a recurrence.
    ArrayRef<Source> sources = operand.term->sources;
    if (sources.size() != 1 || sources.front().term->id >= operand.term->id)
      return false;
    operand.copies.push_back(std::exchange(operand.term, sources.front().term));
  }
  return true;
}

bool StatementMatcher::readsMemory(Term *term) {
  if (auto [entry, isNew] = reading.try_emplace(term, true); !isNew)
    return entry->second;
  auto viaSource = [&](const Source &source) {
    return readsMemory(source.term);
  };
  bool found = reads.contains(term) || llvm::any_of(term->sources, viaSource) ||
               llvm::any_of(term->operands, [&](Term *operand) {
                 return readsMemory(operand);
               });
  return reading[term] = found;
}

bool StatementMatcher::isCounter(Term *term, Model &model) {
  return term->type.isIntOrIndex() && !readsMemory(term) &&
         model.integers.residue(term, Use::Data);
}

bool StatementMatcher::collectOperands(const Operand &ours,
                                       const Operand &theirs, bool swapped) {
  size_t leavesBefore = leaves.size(), visitedBefore = visited.size();
  for (auto [i, x] : llvm::enumerate(ours.term->operands)) {
    Term *y = theirs.term->operands[swapped && i < 2 ? 1 - i : i];
    if (!collect({x, ours.copies}, {y, theirs.copies})) {
      leaves.resize(leavesBefore);
      visited.resize(visitedBefore);
      return false;
    }
  }
  return true;
}

bool StatementMatcher::collect(Operand ours, Operand theirs) {
  constexpr unsigned maxSteps = 2000;
  if (++steps > maxSteps || ours.term->type != theirs.term->type)
    return false;
  bool areCounters = isCounter(ours.term, walk.before.model) &&
                     isCounter(theirs.term, walk.after.model);
  if (!areCounters && !(lookThroughCopies(ours) && lookThroughCopies(theirs)))
    return false;
  if (llvm::any_of(visited, [&](const Leaf &pair) {
        return pair.ours == ours && pair.theirs == theirs;
      }))
    return true;
  visited.push_back({ours, theirs});

  Term *a = ours.term;
  if (ours.read || theirs.read) {
    leaves.push_back({ours, theirs});
    return ours.read && theirs.read &&
           mayCorrespond(ours.read->array, theirs.read->array);
  }
  if (areCounters || a->kind <= Term::Affine) {
    leaves.push_back({ours, theirs});
    return areCounters ||
           (a->kind == theirs.term->kind && a->name == theirs.term->name);
  }
  if (a->is("arith.addf") && theirs.term->is("math.fma"))
    theirs.term = walk.splitFma(theirs.term);
  if ((a->kind != Term::Compute && a->kind != Term::Opaque) || a->unordered ||
      !isSameFunction(a, theirs.term))
    return false;
  return collectOperands(ours, theirs, false) ||
         (a->kind == Term::Compute && isCommutative(*a->op) &&
          !walk.choices.isOpen(a) && collectOperands(ours, theirs, true));
}

std::optional<std::vector<StatementMatcher::Leaf>>
StatementMatcher::leavesOf(Term *a, Term *b) {
  leaves.clear();
  visited.clear();
  steps = 0;
  if (!collect({a}, {b}))
    return std::nullopt;
  return leaves;
}

} // namespace nform::prover
