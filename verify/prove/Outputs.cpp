#include "verify/model/Conflicts.h"
#include "verify/prove/Obligations.h"
#include "verify/semantics/Loans.h"
#include "verify/semantics/Memory.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::prover {

ModelledFunction::ModelledFunction(Model::Role role,
                                   FunctionOpInterface function,
                                   FunctionOpInterface before,
                                   Parameters &parameters,
                                   const Options &options)
    : function(function), model(role, parameters, options),
      builder(model, translateOp, function) {
  if (function.isExternal())
    builder.unsupported("the function has no body");
  Bindings arguments = bindArguments(
      builder, function.getArguments().take_front(function.getNumArguments()),
      before, options.mayAlias);
  declareGlobals(builder, function);
  auto kernel = dyn_cast<gpu::GPUFuncOp>(*function);
  results =
      kernel && kernel.isKernel()
          ? translateKernel(builder, kernel, arguments)
          : translateRegion(builder, function.getFunctionBody(), arguments);
  requireOutlivesFrame(builder, results, 0);
}

namespace {
class OutputCollector {
public:
  OutputCollector(ModelledFunction &before, ModelledFunction &after)
      : before(before), after(after) {}

  std::vector<OutputClaim> collect() {
    if (before.results.size() != after.results.size())
      after.builder.unsupported("the numbers of results differ");
    // Reading a returned buffer that was freed is a UB condition, so this comes
    // first.
    for (unsigned i = 0; i < before.results.size(); ++i)
      addResult(i);
    for (ModelledFunction *program : {&before, &after}) {
      addConflictConditions(program->model);
      addLoanClaims(program->builder);
    }

    std::set<std::string> names;
    for (ModelledFunction *program : {&before, &after})
      for (const auto &[name, array] : program->builder.namedArrays)
        if (array && array->kind <= Array::ExternalState)
          names.insert(name);
    for (const std::string &name : names)
      addMemory(name);
    return outputs;
  }

private:
  void add(const std::string &name, const Shaped &x, const Shaped &y,
           const isl::set &inputs) {
    if (x.sizes.size() != y.sizes.size())
      after.builder.unsupported("the rank of " + name + " differs");
    isl::set scalar =
        poly::universe(before.model.ctx(), 0).intersect_params(inputs);
    for (auto [i, j] : llvm::zip(x.sizes, y.sizes))
      outputs.push_back({"the shape of " + name, i, j, scalar.identity()});
    Builder::Nest nest(before.builder);
    before.builder.enterLanes(x.sizes);
    isl::map same =
        before.builder.scope->domain.intersect_params(inputs).identity();
    outputs.push_back({name, x.element, y.element,
                       betweenOperands(same, x.element, y.element)});
  }

  /// The arrays that a view is part of. With `throughClones`, a clone counts as
  /// the buffer that it clones.
  static SmallVector<Array *>
  arraysOf(ModelledFunction &program, const ViewRef &view, bool throughClones) {
    SmallVector<Array *> found;
    for (Array *array : view->arrays())
      if (ViewRef source = program.builder.cloneSources.lookup(array);
          source && throughClones)
        found.append(arraysOf(program, source, throughClones));
      else
        found.push_back(array);
    return found;
  }

  /// Which element of which argument, global or shared new buffer this is.
  static Term *placeOf(ModelledFunction &program, const ViewRef &view,
                       ArrayRef<Term *> at, bool throughClones,
                       bool byElement) {
    Builder &b = program.builder;
    auto within = [&](const ViewRef &other, ArrayRef<Term *> indices) {
      return placeOf(program, other, indices, throughClones, byElement);
    };
    if (view->condition)
      return b.choose(
          view->condition, [&] { return within(view->parent, at); },
          [&] { return within(view->otherwise, at); });
    if (!view->array)
      return within(view->parent, view->toParent(at));
    if (ViewRef source = b.cloneSources.lookup(view->array);
        source && throughClones)
      return within(source, at);
    Type type = NoneType::get(b.op->getContext());
    if (view->array->kind <= Array::Global)
      return b.opaque(view->array->name, type, at);
    std::string name = view->array->owner == Array::Host
                           ? "a new buffer of results"
                       : view->array->owner == Array::Device
                           ? "a new buffer on the device, of results"
                           : "a new shared buffer of results";
    unsigned holders = 0;
    for (auto [i, result] : llvm::enumerate(program.results)) {
      const auto *other = std::get_if<ViewRef>(&result);
      if (other && llvm::is_contained(arraysOf(program, *other, throughClones),
                                      view->array)) {
        name += " " + std::to_string(i);
        ++holders;
      }
    }
    return b.opaque(name, type,
                    byElement || holders > 1 ? at : ArrayRef<Term *>());
  }

  /// Compares what two returned memrefs alias.
  void addPlaces(const std::string &name, const ViewRef &src,
                 const ViewRef &tgt) {
    auto standsForTensor = [](const Array *array) {
      return array->readOnly && array->kind == Array::Heap;
    };
    if (llvm::any_of(tgt->arrays(), standsForTensor) &&
        llvm::none_of(src->arrays(), standsForTensor))
      after.builder.unsupported("only in AFTER is " + name +
                                " the buffer of a tensor");
    // A clone of BEFORE may also be a copy, which is how it is lowered.
    bool throughClones = !after.builder.cloneSources.empty() ||
                         llvm::any_of(tgt->arrays(), [](const Array *array) {
                           return array->kind <= Array::Global;
                         });
    // The caller can tell if two elements of a new buffer are one.
    bool byElement = before.builder.mayOverlapItself(src) ||
                     after.builder.mayOverlapItself(tgt);
    auto placesOf = [&](ModelledFunction &program, const ViewRef &view) {
      return program.builder.generate(view->sizes, [&](ArrayRef<Term *> at) {
        return placeOf(program, view, at, throughClones, byElement);
      });
    };
    add("the memory that " + name + " aliases", placesOf(before, src),
        placesOf(after, tgt), everything());
  }

  void addResult(unsigned i) {
    // A view may be returned though its elements do not exist, as the base of
    // an empty buffer is.
    llvm::SaveAndRestore lenient(before.model.ubIsCertain, false);
    auto valueOf = [&](ModelledFunction &program) {
      const auto *view = std::get_if<ViewRef>(&program.results[i]);
      return view ? program.builder.contents(*view)
                  : std::get<Shaped>(program.results[i]);
    };
    std::string name = "result " + std::to_string(i);
    add(name, valueOf(before), valueOf(after), everything());
    const auto *src = std::get_if<ViewRef>(&before.results[i]),
               *tgt = std::get_if<ViewRef>(&after.results[i]);
    if (src && tgt)
      addPlaces(name, *src, *tgt);
  }

  static bool isWritten(const Array *array) {
    return array && llvm::any_of(array->accesses, [](const Access *access) {
             return access->kind == Access::Write;
           });
  }

  static bool isWrittenBy(const Array *array, bool atomic) {
    return array && llvm::any_of(array->accesses, [&](const Access *access) {
             return access->kind == Access::Write && !access->isImplied &&
                    isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(
                        access->op) == atomic;
           });
  }

  /// The inputs on which an argument is freed.
  isl::set freedOn(const Array *array) {
    isl::set inputs = isl::set::empty(everything().space());
    for (const Access *access :
         array ? ArrayRef(array->accesses) : ArrayRef<const Access *>()) {
      if (access->kind == Access::Free && !access->exact)
        after.builder.unsupported("whether " + array->name +
                                  " is freed depends on data");
      if (access->kind == Access::Free)
        inputs = inputs.unite(access->scope->domain.params());
    }
    return inputs;
  }

  static memref::GlobalOp globalOf(ModelledFunction &program, StringRef name) {
    Operation *table = program.function->getParentOp();
    if (!table || !name.consume_front("@"))
      return nullptr;
    return dyn_cast_or_null<memref::GlobalOp>(
        SymbolTable::lookupSymbolIn(table, name));
  }

  void addMemory(const std::string &name) {
    Array *src = before.builder.namedArray(name),
          *tgt = after.builder.namedArray(name);
    if ((src ? src : tgt)->kind == Array::ExternalState) {
      src = before.builder.externalState();
      tgt = after.builder.externalState();
    }
    isl::set freed = freedOn(src), alsoFreed = freedOn(tgt);
    if (before.model.mayHappen(
            freed.subtract(alsoFreed).unite(alsoFreed.subtract(freed))))
      after.builder.unsupported("only one of the two frees " + name);

    memref::GlobalOp old = globalOf(before, name), now = globalOf(after, name);
    // The elements of a constant are compared where they are read.
    if (old && now && !old.getConstantInitValue() &&
        (old.getType() != now.getType() ||
         old.getInitialValueAttr() != now.getInitialValueAttr() ||
         (old.isExternal() && old.getAlignment() < now.getAlignment())))
      after.builder.unsupported(
          "the type, the alignment or the initial value of " + name +
          " differs");
    if (!isWritten(src) && !isWritten(tgt))
      return;
    // Other threads may count on an atomic.
    if (isWrittenBy(src, /*atomic=*/true) &&
        isWrittenBy(tgt, /*atomic=*/false) &&
        (!isWrittenBy(src, /*atomic=*/false) ||
         !isWrittenBy(tgt, /*atomic=*/true)))
      after.builder.unsupported("only BEFORE writes " + name + " atomically");
    if (const Cut *cut = before.model.parameters.cut;
        cut && src && src->kind == Array::Argument &&
        cut->inputs[*src->initial.element->argument].isDead)
      return;
    if (!src && tgt->kind == Array::Argument &&
        isReadOnlyTensor(before.function, *tgt->initial.element->argument))
      after.builder.unsupported("AFTER overwrites " + name +
                                ", which is not 'bufferization.writable'");
    // AFTER may overwrite what was a tensor, and have private scratch space.
    if (!src && (!now || (!old && now.isPrivate())))
      return;
    if (!src || !tgt)
      after.builder.unsupported("only one of the two has " + name +
                                " in memory");
    add(name, before.builder.contents(src), after.builder.contents(tgt),
        freed.complement());
  }

  isl::set everything() { return poly::noParameters(before.model.ctx()); }

  ModelledFunction &before, &after;
  std::vector<OutputClaim> outputs;
};
} // namespace

std::vector<OutputClaim> collectOutputs(ModelledFunction &before,
                                        ModelledFunction &after) {
  std::vector<OutputClaim> outputs = OutputCollector(before, after).collect();
  before.model.integers.forgetFailures();
  after.model.integers.forgetFailures();
  return outputs;
}

} // namespace nform::prover
