#include "schedule/apply/KnownForms.h"

#include "rewrite/Scope.h"

#include "llvm/ADT/StringExtras.h"

namespace nform {

static void addKnowledge(Knowledge &to, const Knowledge &from) {
  for (const auto &entry : from)
    to.insert(entry);
}

Knowledge KnownForms::of(Operation *op) const {
  Knowledge all;
  for (; op; op = op->getParentOp())
    if (auto found = records.find(op); found != records.end())
      addKnowledge(all, found->second);
  return all;
}

void KnownForms::learn(Operation *op, const Form &form, const Position &step) {
  for (const Form &other : registry->forms.all())
    if (!other.allPredicates().empty() && form.implies(other))
      records[op].insert({&other, step});
}

void KnownForms::learn(Operation *op, const Knowledge &knowledge) {
  if (!knowledge.empty())
    addKnowledge(records[op], knowledge);
}

Knowledge KnownForms::weaken(Operation *changed,
                             function_ref<bool(const Form &)> preserved) {
  if (records.empty())
    return {};
  auto isLost = [&](const auto &entry) { return !preserved(*entry.first); };
  SmallVector<Operation *> path;
  for (Operation *op = changed->getParentOp(); op; op = op->getParentOp())
    path.push_back(op);

  // From the top down, what an op is about to lose passes to those it holds.
  for (Operation *around : llvm::reverse(path)) {
    Knowledge had = take(around);
    if (llvm::any_of(had, isLost))
      for (Region &region : around->getRegions())
        for (Operation &child : region.getOps())
          if (child.getNumRegions())
            learn(&child, had);
    had.remove_if(isLost);
    learn(around, had);
  }
  Knowledge kept = of(changed);
  kept.remove_if(isLost);
  changed->walk([&](Operation *op) { records.erase(op); });
  return kept;
}

Knowledge KnownForms::take(Operation *op) {
  Knowledge record = records.lookup(op);
  records.erase(op);
  return record;
}

void KnownForms::copy(Operation *original, Operation *copy) {
  for (auto [from, to] : llvm::zip(opsIn(original), opsIn(copy))) {
    records.erase(to);
    learn(to, records.lookup(from));
  }
}

void KnownForms::keepOnly(Operation *payload) {
  DenseMap<Operation *, Knowledge> live;
  payload->walk([&](Operation *op) {
    if (has(op))
      live[op] = take(op);
  });
  records = std::move(live);
}

std::string strongestNames(const Knowledge &knowledge) {
  SmallVector<std::string> names;
  for (const Form *form : knowledge.keys())
    if (llvm::none_of(knowledge.keys(), [&](const Form *other) {
          return other->implies(*form) && !form->implies(*other);
        }))
      names.push_back("'" + form->name + "'");
  return names.empty() ? "'any'" : llvm::join(names, ", ");
}

} // namespace nform
