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
  bool isNamed =
      a->kind <= Array::ExternalState || b->kind <= Array::ExternalState;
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

bool StatementMatcher::collectOperands(const Operand &src, const Operand &tgt,
                                       bool swapped) {
  size_t leavesBefore = leaves.size(), visitedBefore = visited.size();
  for (auto [i, x] : llvm::enumerate(src.term->operands)) {
    Term *y = tgt.term->operands[swapped && i < 2 ? 1 - i : i];
    if (!collect({x, src.copies}, {y, tgt.copies})) {
      leaves.resize(leavesBefore);
      visited.resize(visitedBefore);
      return false;
    }
  }
  return true;
}

bool StatementMatcher::collect(Operand src, Operand tgt) {
  constexpr unsigned maxSteps = 2000;
  if (++steps > maxSteps || src.term->type != tgt.term->type)
    return false;
  bool areCounters = isCounter(src.term, walk.before.model) &&
                     isCounter(tgt.term, walk.after.model);
  if (!areCounters && !(lookThroughCopies(src) && lookThroughCopies(tgt)))
    return false;
  if (llvm::any_of(visited, [&](const Leaf &pair) {
        return pair.src == src && pair.tgt == tgt;
      }))
    return true;
  visited.push_back({src, tgt});

  Term *a = src.term;
  if (src.read || tgt.read) {
    leaves.push_back({src, tgt});
    return src.read && tgt.read &&
           mayCorrespond(src.read->array, tgt.read->array);
  }
  if (areCounters || a->kind <= Term::Affine) {
    leaves.push_back({src, tgt});
    return areCounters ||
           (a->kind == tgt.term->kind && a->name == tgt.term->name);
  }
  if (a->is("arith.addf") && tgt.term->is("math.fma"))
    tgt.term = walk.splitFma(tgt.term);
  if ((a->kind != Term::Compute && a->kind != Term::Opaque) || a->unordered ||
      !isSameFunction(a, tgt.term))
    return false;
  return collectOperands(src, tgt, false) ||
         (a->kind == Term::Compute && isCommutative(*a->op) &&
          !walk.choices.isOpen(a) && collectOperands(src, tgt, true));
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
