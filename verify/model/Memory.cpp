// The Builder's arrays, views and accesses.

#include "verify/model/Builder.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

Array *Builder::allocate(Array::Kind kind, const Twine &name, Shaped initial) {
  return &model.arrays.emplace_back(
      Array{kind, name.str(), scope, std::move(initial)});
}

Array *Builder::externalState() {
  Array *&array = namedArray("the external calls");
  if (!array) {
    llvm::SaveAndRestore outermost(scope, model.root());
    array = allocate(
        Array::ExternalState, "the external calls",
        asValue(input("the world", NoneType::get(op->getContext()), 0)));
  }
  return array;
}

ViewRef Builder::viewOf(Array *array, BaseMemRefType type) {
  return std::make_shared<View>(
      View{type, Terms(array->sizes()), scope, array});
}

ViewRef Builder::window(ViewRef parent, BaseMemRefType type, Terms sizes,
                        View::Mapping toParent) {
  return std::make_shared<View>(View{type, std::move(sizes), scope, nullptr,
                                     std::move(parent), std::move(toParent)});
}

static constexpr StringLiteral writtenAfterClone =
    "the source or the result of a 'bufferization.clone' may be written after "
    "it, which MLIR leaves undefined";

void Builder::markCloned(const ViewRef &source, const ViewRef &clone) {
  cloneSources[clone->array] = source;
  if (model.isOriginal())
    return;
  SmallVector<Array *> arrays = source->arrays();
  arrays.push_back(clone->array);
  for (Array *array : arrays) {
    array->isCloned = true;
    // What is earlier in the text may be later on another iteration.
    for (const Access *access : array->accesses)
      if (access->kind == Access::Write &&
          commonDepth(access->scope, scope) > array->scope->depth())
        unsupported(writtenAfterClone);
  }
}

Access &Builder::record(Access::Kind kind, Array *array,
                        ArrayRef<Term *> indices, Term *value) {
  if (kind == Access::Write && array->isCloned)
    unsupported(writtenAfterClone);
  bool isOnDevice = block || isa_and_present<gpu::GPUDialect>(op->getDialect());
  if (!model.isOriginal() && !array->isCell() &&
      !isa<FunctionOpInterface>(op) &&
      (kind == Access::Free
           ? isOnDevice != (array->owner != Array::Host) && !block
           : array->owner == Array::Device && !isOnDevice))
    unsupported("the host uses memory of the device as its own, or the other "
                "way round");
  // Each product would simplify the domain's constraints again, so they come
  // last.
  isl::map elements = poly::mapTo(isl::set::universe(scope->domain.space()),
                                  array->scope->depth());
  bool exact = scope->exact && !scope->guard;
  SmallVector<std::optional<int64_t>, 4> fixed;
  for (Term *i : indices) {
    fixed.emplace_back();
    if (std::optional<isl::pw_aff> where = i ? address(i) : std::nullopt) {
      if (std::optional<isl::val> value = poly::asConstant(*where);
          value && value->abs().lt(INT32_MAX))
        fixed.back() = value->num_si();
      elements = poly::concatenate(elements, where->as_map());
      continue;
    }
    if (i)
      noteNotAffine("a subscript is not quasi-affine");
    elements = poly::liftRange(elements, elements.range_tuple_dim() + 1);
    exact = false;
  }
  const auto *operand = llvm::find_if(op->getOpOperands(), [&](OpOperand &use) {
    auto found = bindings.find(use.get());
    const auto *view = found == bindings.end()
                           ? nullptr
                           : std::get_if<ViewRef>(&found->second);
    return view && *view == accessedView;
  });
  Access &access = model.accesses.emplace_back(
      Access{kind, array, scope, nextTick(),
             elements.intersect_domain(scope->domain).coalesce(), value, op,
             operand == op->getOpOperands().end() ? Value() : operand->get(),
             distinctPath, exact});
  access.constants = std::move(fixed);
  array->accesses.push_back(&access);
  return access;
}

Term *Builder::load(Array *array, ArrayRef<Term *> indices) {
  if (!model.isForFacts() && !areAffine(indices))
    return gather(indices, array->sizes(), [&](ArrayRef<Term *> at) {
      Term *element = load(array, at);
      model.accesses.back().exact = false;
      return element;
    });
  Term *term = make(Term::Copy, array->initial.element->type);
  term->pendingRead = &record(Access::Read, array, indices, term);
  return term;
}

/// A store at indices that are not affine updates every element it might hit.
void Builder::scatter(Array *array, ArrayRef<Term *> indices, Term *value) {
  size_t first = model.accesses.size();
  Nest nest(*this);
  Terms regular(indices);
  Term *isTarget = boolean(true);
  for (auto [i, size] : llvm::zip(regular, array->sizes())) {
    if (areAffine(i))
      continue;
    Term *lane = enterLanes(size).front();
    isTarget = both(isTarget, compare(arith::CmpIPredicate::eq, lane, i));
    i = lane;
  }
  store(array, regular,
        compute("arith.select", value->type,
                {isTarget, value, load(array, regular)}));
  for (Access &access : llvm::drop_begin(model.accesses, first))
    access.exact = false;
}

void Builder::markImplied(size_t firstAccess) {
  for (Access &access : llvm::drop_begin(model.accesses, firstAccess)) {
    access.exact = false;
    access.isImplied = true;
  }
}

/// However two arrays overlap, a store to one changes each element of the other
/// by a fixed function of the two positions and the two values.
void Builder::disturbAliases(Array *array, ArrayRef<Term *> indices,
                             Term *value) {
  auto isSymbol = [](const Array *named) {
    return named->kind == Array::Global && !named->isFromCallee;
  };
  for (Array *other : llvm::make_second_range(namedArrays)) {
    if (!other || (other == array ? !array->mayOverlapItself
                                  : !array->mayAlias || !other->mayAlias ||
                                        (isSymbol(other) && isSymbol(array))))
      continue;
    Nest nest(*this);
    Terms at = enterLanes(other->sizes());
    size_t first = model.accesses.size();
    Term *old = load(other, at);
    Terms operands{old, value};
    llvm::append_range(operands, indices);
    llvm::append_range(operands, at);
    Term *updated = opaque("overlap of " + array->name + " with " + other->name,
                           old->type, operands);
    if (scope->guard)
      updated =
          compute("arith.select", old->type, {scope->guard, updated, old});
    record(Access::Write, other, at, updated);
    markImplied(first);
  }
}

void Builder::store(Array *array, ArrayRef<Term *> indices, Term *value) {
  if (model.isForFacts()) {
    record(Access::Write, array, indices, value);
    return;
  }
  if (array->readOnly && array->kind != Array::Global)
    unsupported("a buffer that stands for a tensor is written");
  if (array->readOnly)
    undefinedIf(boolean(true), "a write to a constant");
  if (!areAffine(indices))
    return scatter(array, indices, value);
  Term *stored = value;
  if (scope->guard != array->scope->guard)
    stored = compute("arith.select", value->type,
                     {scope->guard, value, load(array, indices)});
  if (array->mayAlias || array->mayOverlapItself)
    disturbAliases(array, indices, value);
  record(Access::Write, array, indices, stored);
}

void Builder::locate(const ViewRef &view, ArrayRef<Term *> indices,
                     function_ref<void(Array *, ArrayRef<Term *>)> visit) {
  llvm::SaveAndRestore named(accessedView, accessedView ? accessedView : view);
  llvm::SaveAndRestore path(distinctPath);
  if (view->distinct)
    distinctPath.push_back(view->distinct);
  if (view->array)
    return visit(view->array, indices);
  if (view->condition) {
    when(view->condition, [&] { locate(view->parent, indices, visit); });
    when(negate(view->condition),
         [&] { locate(view->otherwise, indices, visit); });
    return;
  }
  bool isKnown = view->toParent && !llvm::is_contained(indices, nullptr);
  if (!isKnown && !llvm::is_contained(indices, nullptr))
    noteNotAffine("it goes through a view that is not quasi-affine");
  locate(view->parent,
         isKnown ? view->toParent(indices)
                 : Terms(view->parent->sizes.size(), nullptr),
         visit);
}

/// What is within a valid view is within its array. isl cannot see that where
/// strides are symbolic, so BEFORE says it outright.
void Builder::requireInArray(const ViewRef &view, Array *array,
                             ArrayRef<Term *> indices) {
  if (model.role == Model::Before && !view->array)
    requireInBounds(indices, array->sizes());
}

Term *
Builder::loadVia(const ViewRef &view, ArrayRef<Term *> indices,
                 function_ref<Term *(Array *, ArrayRef<Term *>)> element) {
  // If the view may name several buffers, the loads merge through a temporary.
  Array *result = nullptr;
  if (SmallVector<Array *> arrays = view->arrays(); arrays.size() > 1)
    result = allocate(Array::Cell, "",
                      asValue(poison(arrays.front()->initial.element->type)));
  Term *value = nullptr;
  locate(view, indices, [&](Array *array, ArrayRef<Term *> at) {
    value = element(array, at);
    if (result)
      store(result, {}, value);
  });
  return result ? load(result, {}) : value;
}

Term *Builder::load(const ViewRef &view, ArrayRef<Term *> indices) {
  requireInBounds(indices, view->sizes);
  return loadVia(view, indices, [&](Array *array, ArrayRef<Term *> at) {
    requireInArray(view, array, at);
    return load(array, at);
  });
}

void Builder::store(const ViewRef &view, ArrayRef<Term *> indices,
                    Term *value) {
  requireInBounds(indices, view->sizes);
  locate(view, indices, [&](Array *array, ArrayRef<Term *> at) {
    requireInArray(view, array, at);
    store(array, at, value);
  });
}

/// Whether a lane is modelled as one that may be past the end. If none of
/// BEFORE is, one of AFTER is simply undefined there.
bool Builder::mayOverrun(const ViewRef &view, ArrayRef<Term *> indices) {
  if (model.isForFacts() ||
      (!model.isOriginal() && !model.parameters.hasOverruns))
    return false;
  for (Term *i : indices)
    useAsSize(i);
  std::optional<Truth> inside =
      model.integers.truth(within(indices, view->sizes), Use::Exact);
  if (inside && !model.mayHappen(scope->domain.subtract(
                    poly::lift(inside->holds, scope->depth()))))
    return false;
  return model.parameters.hasOverruns = true;
}

void Builder::claimOverrun(const ViewRef &view, ArrayRef<Term *> indices) {
  when(negate(within(indices, view->sizes)), [&] {
    locate(view, indices, [&](Array *array, ArrayRef<Term *> at) {
      claim("a vector access out of bounds",
            Twine(hasEffect<MemoryEffects::Write>(op) ? "to " : "from ") +
                array->sharedName(),
            at);
    });
  });
}

// A lane that leaves its view but not its buffer is an access like any other.
// One that leaves the buffer reads unknown data, and its write is lost.

Term *Builder::loadLane(const ViewRef &view, ArrayRef<Term *> indices) {
  llvm::SaveAndRestore lenient(model.ubIsCertain, !model.isOriginal());
  if (!mayOverrun(view, indices))
    return load(view, indices);
  claimOverrun(view, indices);
  return loadVia(view, indices, [&](Array *array, ArrayRef<Term *> at) {
    return choose(
        within(at, array->sizes()), [&] { return load(array, at); },
        [&] { return undef(array->initial.element->type); });
  });
}

void Builder::storeLane(const ViewRef &view, ArrayRef<Term *> indices,
                        Term *value) {
  llvm::SaveAndRestore lenient(model.ubIsCertain, !model.isOriginal());
  if (!mayOverrun(view, indices))
    return store(view, indices, value);
  claimOverrun(view, indices);
  locate(view, indices, [&](Array *array, ArrayRef<Term *> at) {
    when(within(at, array->sizes()), [&] { store(array, at, value); });
  });
}

bool Builder::mayOverlapItself(const ViewRef &view) {
  if (view->array)
    return view->array->mayOverlapItself;
  if (mayOverlapItself(view->parent) ||
      (view->otherwise && mayOverlapItself(view->otherwise)))
    return true;
  if (!view->mayRepeat)
    return false;
  llvm::SaveAndRestore lenient(model.ubIsCertain, false);
  unsigned depth = scope->depth();
  Nest nest(*this);
  SmallVector<isl::pw_aff> where;
  for (Term *i : view->toParent(enterLanes(view->sizes))) {
    if (!areAffine(i))
      return true;
    where.push_back(*address(i));
  }
  isl::map elements = poly::mapTo(scope->domain, depth, where);
  return model.mayHappen(elements.apply_range(elements.reverse())
                             .subtract(scope->domain.identity())
                             .domain());
}

void Builder::free(const ViewRef &view) {
  if (view->condition) {
    when(view->condition, [&] { free(view->parent); });
    when(negate(view->condition), [&] { free(view->otherwise); });
    return;
  }
  if (view->isWholeBuffer)
    return free(view->parent);
  Array *array = view->array;
  if (!array)
    unsupported("a view is freed in place of its buffer");
  if (array->isFromCallee)
    unsupported("a buffer that an external call gave is freed");
  if (array->kind == Array::Stack || array->kind == Array::Global)
    undefinedIf(boolean(true), "a free of memory that is not on the heap");
  if (array->readOnly && array->kind == Array::Heap)
    unsupported("a buffer that stands for a tensor is freed");
  if (array->mayAlias && !model.isForFacts())
    unsupported("an argument that may alias others is freed");
  llvm::SaveAndRestore named(accessedView, view);
  record(Access::Free, array, Terms(array->sizes().size(), nullptr)).exact =
      scope->exact && !scope->guard;
}

Shaped Builder::contents(Array *array) {
  return generate(array->sizes(),
                  [&](ArrayRef<Term *> at) { return load(array, at); });
}

Shaped Builder::contents(const ViewRef &view) {
  return generate(view->sizes,
                  [&](ArrayRef<Term *> at) { return load(view, at); });
}

void Builder::overwrite(const ViewRef &view, const Shaped &value) {
  requireEqual(view->sizes, value.sizes, "shapes that disagree");
  Nest nest(*this);
  Terms at = enterLanes(view->sizes);
  store(view, at, read(value, at));
}

} // namespace nform::model
