#include "schedule/lint/HandleGraph.h"

namespace nform {

static bool isFunctionName(OperationName name) {
  return name.getStringRef() == func::FuncOp::getOperationName();
}

/// Whether ops of this name stand outside functions.
static bool isOuterName(OperationName name) {
  return llvm::is_contained({"builtin.module", "gpu.module", "gpu.func",
                             "llvm.func", "func.func", "memref.global"},
                            name.getStringRef());
}

OpSet &HandleGraph::add(ArrayRef<OperationName> names, size_t step) {
  OpSet &set = sets.emplace_back();
  set.names.assign(names);
  if (!names.empty() && llvm::all_of(names, isFunctionName))
    set.function = &set;
  set.birth = step;
  set.epoch = set.isFunctions() ? functionEdits : edits;
  set.index = stale.size();
  stale.emplace_back();
  return set;
}

OpSet &HandleGraph::addSuccessor(const OpSet &old, size_t step) {
  OpSet &set = add(old.names, step);
  set.identity = old.identity;
  set.enclosing = old.enclosing;
  for (OpSet *parent : old.parents)
    if (!stale[parent->index].whole)
      nest(set, *parent);
  if (old.isFunctions()) {
    set.matchedIn = old.matchedIn;
    set.filter = old.filter;
    set.epoch = old.epoch;
  } else {
    set.function = old.function;
  }
  return set;
}

OpSet &HandleGraph::addFunctionsOf(OpSet &inner, OpSet &scope, size_t step) {
  OpSet &functions = add({}, step);
  functions.function = inner.function = &functions;
  functions.epoch = functionEdits;
  if (scope.function)
    include(functions, *scope.function);
  else
    nest(functions, scope);
  nest(inner, functions);
  return functions;
}

OpSet &HandleGraph::addSubset(OpSet &whole, size_t step) {
  OpSet &part = add(whole.names, step);
  part.epoch = whole.epoch;
  part.filter = whole.filter;
  include(part, whole);
  if (whole.isFunctions())
    part.function = &part;
  else if (whole.function)
    addFunctionsOf(part, whole, step);
  // What takes the place of the part is still inside what held the whole.
  for (OpSet *parent : whole.parents)
    nest(part, *parent);
  return part;
}

OpSet &HandleGraph::addInside(OpSet &scope, ArrayRef<OperationName> names,
                              size_t step) {
  OpSet &set = add(names, step);
  nest(set, scope);
  if (llvm::any_of(names, isOuterName))
    return set;
  if (scope.isInsideFunction())
    nest(set, *(set.function = scope.function));
  else
    addFunctionsOf(set, scope, step);
  return set;
}

void HandleGraph::nest(OpSet &inner, OpSet &outer) {
  if (&inner == &outer || llvm::is_contained(inner.parents, &outer))
    return;
  inner.parents.push_back(&outer);
  outer.children.push_back(&inner);
}

void HandleGraph::include(OpSet &part, OpSet &whole) {
  nest(part, whole);
  part.supersets.push_back(&whole);
}

void HandleGraph::forgetNesting(OpSet &set) {
  auto separate = [](OpSet &inner, OpSet &outer) {
    if (!outer.isInsideFunction() ||
        llvm::is_contained(inner.supersets, &outer))
      return;
    llvm::erase(inner.parents, &outer);
    llvm::erase(outer.children, &inner);
    inner.enclosing = nullptr;
    nest(inner, *outer.function);
  };
  for (OpSet *child : llvm::to_vector(set.children))
    separate(*child, set);
  for (OpSet *parent : llvm::to_vector(set.parents))
    separate(set, *parent);
}

bool takesEvery(const OpSet &match, OperationName name) {
  if (!match.matchedIn ||
      (!match.names.empty() && !llvm::is_contained(match.names, name)))
    return false;
  if (!match.filter)
    return true;
  auto interface = match.filter.getAs<IntegerAttr>("interface");
  if (!interface || match.filter.size() != 1)
    return false;
  // The cases of upstream's MatchInterfaceEnum.
  switch (interface.getInt()) {
  case 0:
    return name.hasInterface<linalg::LinalgOp>();
  case 1:
    return name.hasInterface<TilingInterface>();
  default:
    return name.hasInterface<LoopLikeOpInterface>();
  }
}

/// Whether `match` would take the ops of `set`, were they in its scope.
static bool wouldTake(const OpSet &match, const OpSet &set) {
  if (!match.matchedIn || match.isFunctions() != set.isFunctions())
    return false;
  if (match.isFunctions())
    return !match.filter || match.filter == set.filter;
  if (set.names.empty())
    return match.names.empty() && match.filter == set.filter;
  return llvm::all_of(set.names, [&](OperationName name) {
    return takesEvery(match, name) || (match.filter == set.filter &&
                                       llvm::is_contained(match.names, name));
  });
}

/// Whether `test` holds of `set` or of a set around it.
static bool anyAround(const OpSet &set,
                      function_ref<bool(const OpSet &)> test) {
  llvm::SmallSetVector<const OpSet *, 8> reached;
  reached.insert(&set);
  for (size_t i = 0; i < reached.size(); ++i) {
    if (test(*reached[i]))
      return true;
    reached.insert_range(reached[i]->parents);
  }
  return false;
}

/// Whether the ops of `set` were there for `match` to take, and it took them.
static bool hasTaken(const OpSet &match, const OpSet &set) {
  return set.epoch <= match.epoch && wouldTake(match, set) &&
         holdsAll(*match.matchedIn, set);
}

bool holdsAll(const OpSet &outer, const OpSet &inner) {
  if (anyAround(inner, [&](const OpSet &set) {
        return set.identity == outer.identity;
      }))
    return true;
  return outer.matchedIn && holdsAll(*outer.matchedIn, inner) &&
         anyAround(inner, [&](const OpSet &set) {
           return set.epoch <= outer.epoch && wouldTake(outer, set);
         });
}

void HandleGraph::markPart(const OpSet &set, OpOperand &by) {
  if (stale[set.index].consumed)
    return;
  stale[set.index].consumed = &by;
  for (const OpSet *superset : set.supersets)
    markPart(*superset, by);
}

void HandleGraph::consume(OpSet &consumed, OpOperand &by) {
  SmallVector<const OpSet *> work{&consumed};
  while (!work.empty()) {
    const OpSet &set = *work.pop_back_val();
    if (stale[set.index].whole)
      continue;
    markPart(set, by);
    stale[set.index].whole = true;
    llvm::append_range(work, set.children);
    for (const OpSet &other : sets) {
      if (stale[other.index].whole)
        continue;
      if (set.matchedIn && hasTaken(set, other))
        work.push_back(&other);
      else if (other.matchedIn && !stale[other.index].consumed &&
               hasTaken(other, set))
        markPart(other, by);
    }
  }
}

void HandleGraph::restoreStaleness(std::vector<Staleness> saved) {
  // What was made since belongs to the branch, and has no part in the next.
  saved.resize(stale.size(), {nullptr, /*whole=*/true});
  stale = std::move(saved);
}

} // namespace nform
