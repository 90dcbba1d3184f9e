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

HandleContents &HandleGraph::add(ArrayRef<OperationName> names, size_t step) {
  HandleContents &set = sets.emplace_back();
  set.names.assign(names);
  if (!names.empty() && llvm::all_of(names, isFunctionName))
    set.function = &set;
  set.birth = step;
  set.epoch = set.isFunctions() ? functionEdits : edits;
  set.index = stale.size();
  stale.emplace_back();
  return set;
}

HandleContents &HandleGraph::addSuccessor(const HandleContents &old,
                                          size_t step) {
  HandleContents &set = add(old.names, step);
  set.identity = old.identity;
  set.enclosing = old.enclosing;
  for (HandleContents *parent : old.parents)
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

HandleContents &HandleGraph::addFunctionsOf(HandleContents &inner,
                                            HandleContents &scope,
                                            size_t step) {
  HandleContents &functions = add({}, step);
  functions.function = inner.function = &functions;
  functions.epoch = functionEdits;
  if (scope.function)
    include(functions, *scope.function);
  else
    nest(functions, scope);
  nest(inner, functions);
  return functions;
}

HandleContents &HandleGraph::addSubset(HandleContents &whole, size_t step) {
  HandleContents &part = add(whole.names, step);
  part.epoch = whole.epoch;
  part.filter = whole.filter;
  include(part, whole);
  if (whole.isFunctions())
    part.function = &part;
  else if (whole.function)
    addFunctionsOf(part, whole, step);
  // The subset inherits the parent handles of the set that it came from.
  for (HandleContents *parent : whole.parents)
    nest(part, *parent);
  return part;
}

HandleContents &HandleGraph::addInside(HandleContents &scope,
                                       ArrayRef<OperationName> names,
                                       size_t step) {
  HandleContents &set = add(names, step);
  nest(set, scope);
  if (llvm::any_of(names, isOuterName))
    return set;
  if (scope.isInsideFunction())
    nest(set, *(set.function = scope.function));
  else
    addFunctionsOf(set, scope, step);
  return set;
}

void HandleGraph::nest(HandleContents &inner, HandleContents &outer) {
  if (&inner == &outer || llvm::is_contained(inner.parents, &outer))
    return;
  inner.parents.push_back(&outer);
  outer.children.push_back(&inner);
}

void HandleGraph::include(HandleContents &part, HandleContents &whole) {
  nest(part, whole);
  part.supersets.push_back(&whole);
}

void HandleGraph::forgetNesting(HandleContents &set) {
  auto separate = [](HandleContents &inner, HandleContents &outer) {
    if (!outer.isInsideFunction() ||
        llvm::is_contained(inner.supersets, &outer))
      return;
    llvm::erase(inner.parents, &outer);
    llvm::erase(outer.children, &inner);
    inner.enclosing = nullptr;
    nest(inner, *outer.function);
  };
  for (HandleContents *child : llvm::to_vector(set.children))
    separate(*child, set);
  for (HandleContents *parent : llvm::to_vector(set.parents))
    separate(set, *parent);
}

bool takesEvery(const HandleContents &match, OperationName name) {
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
static bool wouldTake(const HandleContents &match, const HandleContents &set) {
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
static bool anyAround(const HandleContents &set,
                      function_ref<bool(const HandleContents &)> test) {
  llvm::SmallSetVector<const HandleContents *, 8> reached;
  reached.insert(&set);
  for (size_t i = 0; i < reached.size(); ++i) {
    if (test(*reached[i]))
      return true;
    reached.insert_range(reached[i]->parents);
  }
  return false;
}

/// Whether the ops of `set` were there for `match` to take, and it took them.
static bool hasTaken(const HandleContents &match, const HandleContents &set) {
  return set.epoch <= match.epoch && wouldTake(match, set) &&
         holdsAll(*match.matchedIn, set);
}

bool holdsAll(const HandleContents &outer, const HandleContents &inner) {
  if (anyAround(inner, [&](const HandleContents &set) {
        return set.identity == outer.identity;
      }))
    return true;
  return outer.matchedIn && holdsAll(*outer.matchedIn, inner) &&
         anyAround(inner, [&](const HandleContents &set) {
           return set.epoch <= outer.epoch && wouldTake(outer, set);
         });
}

void HandleGraph::markPart(const HandleContents &set, OpOperand &by) {
  if (stale[set.index].consumed)
    return;
  stale[set.index].consumed = &by;
  for (const HandleContents *superset : set.supersets)
    markPart(*superset, by);
}

void HandleGraph::consume(HandleContents &consumed, OpOperand &by) {
  SmallVector<const HandleContents *> work{&consumed};
  while (!work.empty()) {
    const HandleContents &set = *work.pop_back_val();
    if (stale[set.index].whole)
      continue;
    markPart(set, by);
    stale[set.index].whole = true;
    llvm::append_range(work, set.children);
    for (const HandleContents &other : sets) {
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
