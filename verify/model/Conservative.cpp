// What a model for facts makes of an op without semantics.

#include "verify/model/Builder.h"

#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

void Builder::noteNotAffine(const Twine &reason) {
  if (model.isForFacts())
    model.notAffine.try_emplace(op, reason.str());
}

Array *Builder::anyMemory() {
  Array *&array = namedArray("unknown memory");
  if (!array) {
    llvm::SaveAndRestore outermost(scope, model.root());
    array =
        allocate(Array::Unknown, "unknown memory",
                 asValue(make(Term::Unknown, NoneType::get(op->getContext()))));
  }
  return array;
}

Binding Builder::unknown(Type type) {
  Terms sizes;
  Type element = type;
  while (auto shapedType = dyn_cast<ShapedType>(element)) {
    for (int64_t size :
         shapedType.hasRank() ? shapedType.getShape() : ArrayRef<int64_t>())
      sizes.push_back(ShapedType::isDynamic(size)
                          ? make(Term::Unknown, index(0)->type)
                          : index(size));
    element = shapedType.getElementType();
  }
  if (auto memref = dyn_cast<BaseMemRefType>(type))
    return window(viewOf(anyMemory(), memref), memref, sizes, nullptr);
  // Lanes of their own keep two elements from passing for the same value.
  Nest nest(*this);
  unsigned depth = scope->depth();
  for (size_t i = 0; i < sizes.size(); ++i)
    enterUnboundedLoop();
  return Shaped{make(Term::Unknown, element), depth, sizes};
}

void Builder::escape(const Binding &binding) {
  if (const auto *view = std::get_if<ViewRef>(&binding))
    for (Array *array : (*view)->arrays())
      array->escapes = true;
}

void Builder::touch(Access::Kind kind, Value memref) {
  bool isMemRef = memref && isa<BaseMemRefType>(memref.getType());
  ViewRef target = isMemRef ? view(memref) : viewOf(anyMemory(), nullptr);
  locate(target, Terms(target->sizes.size(), nullptr),
         [&](Array *array, ArrayRef<Term *> at) {
           record(kind, array, at).exact = false;
         });
}

void Builder::assumeWorstOf(Region &region) {
  Nest nest(*this);
  enterSubset(scope->domain, /*exact=*/false);
  for (Block &block : region) {
    // The arguments of the function under study are bound already.
    if (!block.isEntryBlock() || region.getParentOp() != callStack.front())
      for (Value argument : block.getArguments())
        bind(argument, unknown(argument.getType()));
    for (Operation &inner : block)
      translate(&inner);
  }
}

void Builder::assumeWorst(Operation *worst) {
  auto viewLike = dyn_cast<ViewLikeOpInterface>(worst);
  Value source = viewLike ? viewLike.getViewSource() : Value();
  if (source && !isa<BaseMemRefType>(source.getType()))
    source = nullptr;
  bool isTerminator = worst->hasTrait<OpTrait::IsTerminator>();
  for (Value operand : worst->getOperands())
    if (operand != source)
      escape(get(operand));

  SmallVector<MemoryEffects::EffectInstance> effects;
  auto declared = dyn_cast<MemoryEffectOpInterface>(worst);
  if (declared)
    declared.getEffects(effects);
  else if (!worst->hasTrait<OpTrait::HasRecursiveMemoryEffects>() &&
           !isTerminator)
    touch(Access::Write, nullptr);
  for (const MemoryEffects::EffectInstance &effect : effects) {
    Value value = effect.getValue();
    if (isa<MemoryEffects::Allocate>(effect.getEffect()) ||
        (value && isa<TensorType>(value.getType())))
      continue;
    // An effect on a value that the op itself defines may be on anything.
    if (value && !llvm::is_contained(worst->getOperands(), value))
      value = nullptr;
    touch(isa<MemoryEffects::Read>(effect.getEffect()) ? Access::Read
                                                       : Access::Write,
          value);
  }

  if (worst->getNumRegions() &&
      !worst->hasTrait<OpTrait::IsIsolatedFromAbove>()) {
    auto branches = dyn_cast<RegionBranchOpInterface>(worst);
    bool repeats = !branches || branches.hasLoop() ||
                   llvm::any_of(worst->getRegions(), [](Region &region) {
                     return !region.empty() && !region.hasOneBlock();
                   });
    noteNotAffine("the control flow of '" + worst->getName().getStringRef() +
                  "' is not quasi-affine");
    Nest nest(*this);
    if (repeats)
      enterUnboundedLoop();
    for (Region &region : worst->getRegions())
      assumeWorstOf(region);
  } else if (worst->getNumRegions()) {
    touch(Access::Write, nullptr);
  }

  for (Value result : worst->getResults()) {
    Binding binding = unknown(result.getType());
    if (auto *view = std::get_if<ViewRef>(&binding);
        view && source && result == viewLike.getViewDest())
      binding =
          window(this->view(source), (*view)->type, (*view)->sizes, nullptr);
    else if (view && source)
      escape(get(source));
    bind(result, binding);
  }
}

} // namespace nform::model
