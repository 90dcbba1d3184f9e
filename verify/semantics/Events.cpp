// Ops without semantics. Such an op may be undefined on any operands, and may
// give poison. Unless it declares otherwise it is an event: it reads and writes
// the external state, the arguments, the globals and each buffer that an event
// has been given.

#include "verify/semantics/Memory.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

/// The operands that `op` writes, if it declares that it touches nothing else.
static std::optional<SmallVector<Value>> declaredWrites(Operation *op) {
  auto effects = getEffectsRecursively(op);
  if (!effects || choosesAnew(op))
    return std::nullopt;
  SmallVector<Value> written;
  for (const MemoryEffects::EffectInstance &effect : *effects) {
    Value value = effect.getValue();
    if (!value || !isa<MemRefType>(value.getType()) ||
        !llvm::is_contained(op->getOperands(), value) ||
        !isa<MemoryEffects::Read, MemoryEffects::Write>(effect.getEffect()))
      return std::nullopt;
    if (isa<MemoryEffects::Write>(effect.getEffect()))
      written.push_back(value);
  }
  return written;
}

bool isEffectfulEvent(Operation *op) {
  return !isa<vector::PrintOp>(op) && !hasSemantics(op) && !declaredWrites(op);
}

/// The generic form of `op`, with each of `inputs` named by its position.
static std::string textOf(Operation *op, ArrayRef<Value> inputs) {
  OperationState state(op->getLoc(), "builtin.module");
  Block *block = &state.addRegion()->emplaceBlock();
  OwningOpRef<Operation *> holder = Operation::create(state);
  IRMapping copies;
  for (Value input : inputs)
    copies.map(input, block->addArgument(input.getType(), op->getLoc()));
  Operation *copy = OpBuilder::atBlockEnd(block).clone(*op, copies);
  copy->setOperands(block->getArguments().take_front(op->getNumOperands()));
  std::string text;
  llvm::raw_string_ostream os(text);
  holder->print(os, OpPrintingFlags().printGenericOpForm().useLocalScope());
  return text;
}

/// The value of an input: for a memref, its contents and where they are.
static void pass(Builder &b, Value input, Terms &operands) {
  if (!isa<ShapedType>(input.getType()))
    return operands.push_back(b.scalar(input));
  Terms sizes = b.sizesOf(input);
  operands.push_back(b.snapshot(
      sizes, [&](ArrayRef<Term *> at) { return b.read(b.get(input), at); }));
  if (!isa<BaseMemRefType>(input.getType()))
    return;
  ViewRef view = b.view(input);
  if (view->arrays().size() > 1)
    b.unsupported("an op without semantics gets a choice of buffers");
  operands.push_back(b.snapshot(sizes, [&](ArrayRef<Term *> at) {
    Term *place = nullptr;
    b.locate(view, at, [&](Array *array, ArrayRef<Term *> indices) {
      size_t rank = llvm::find(b.escaped, array) - b.escaped.begin();
      place = b.opaque("buffer " + Twine(rank) + array->sharedName(),
                       NoneType::get(input.getContext()), indices);
    });
    return place;
  }));
}

void translateEvent(Builder &b, Operation *op) {
  auto refuse = [&](const Twine &why) {
    b.unsupported("'" + op->getName().getStringRef() +
                  "' has no semantics, and " + why);
  };
  bool dependsOnPlace = b.block || b.mask || op->getNumSuccessors();
  op->walk([&](linalg::IndexOp index) {
    dependsOnPlace |=
        !op->isAncestor(index->getParentOfType<linalg::LinalgOp>());
  });
  if (dependsOnPlace)
    refuse("may depend on the op around it");
  for (Type type : op->getResultTypes())
    if (auto shaped = dyn_cast<ShapedType>(type);
        shaped && (isa<BaseMemRefType>(type) || !shaped.hasStaticShape()))
      refuse("gives a memref or a dynamic shape");

  SmallVector<Value> inputs(op->getOperands());
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  for (Value value : captured)
    if (!llvm::is_contained(inputs, value))
      inputs.push_back(value);
  bool isEvent = isEffectfulEvent(op), prints = isa<vector::PrintOp>(op);
  SmallVector<ViewRef> written;
  for (Value input : inputs) {
    if (!isa<BaseMemRefType>(input.getType()))
      continue;
    // A result could hold the address, for an event to use.
    if (!isEvent && op->getNumResults())
      refuse("may keep the address of a buffer");
    for (Array *array : b.view(input)->arrays())
      if (isEvent && array->sharedName().empty()) {
        if (b.scope->depth())
          refuse("gets a local buffer in a loop");
        b.escaped.insert(array);
      }
  }
  if (isEvent && b.scope->depth() && !b.model.mayHaveEnded)
    refuse("is called in a loop");
  b.model.mayHaveEnded |= isEvent;

  // It need not touch what it can reach, so that need not exist.
  llvm::SaveAndRestore lenient(b.model.ubIsCertain, false);
  size_t firstAccess = b.model.accesses.size();
  std::string text = textOf(op, inputs), name = formatv("'{0}'", op->getName());
  b.events.try_emplace(text, op);
  Terms operands{b.opaque(text, NoneType::get(op->getContext()), {})};
  if (isEvent || prints)
    operands.push_back(b.load(b.externalState(), {}));
  for (Value input : inputs)
    pass(b, input, operands);
  if (isEvent) {
    declareGlobals(b, b.callStack.front());
    SmallVector<Array *> reached(b.escaped.getArrayRef());
    auto isPrivate = [cut = b.model.parameters.cut](const Array *array) {
      return cut && array->kind == Array::Argument &&
             cut->inputs[*array->initial.element->argument].isPrivate;
    };
    for (Array *array : llvm::make_second_range(b.namedArrays))
      if (array && array->kind <= Array::Global && !array->readOnly &&
          !isPrivate(array))
        reached.push_back(array);
    for (Array *array : reached) {
      written.push_back(b.viewOf(array, nullptr));
      operands.push_back(b.opaque(array->sharedName(), operands[0]->type, {}));
      operands.push_back(b.snapshot(array->sizes(), [&](ArrayRef<Term *> at) {
        return b.load(array, at);
      }));
    }
  } else if (!prints) {
    SmallVector<Value> targets = *declaredWrites(op);
    for (Value target : targets)
      written.push_back(b.view(target));
  }

  Term *run = b.opaque(name, operands[0]->type, operands);
  if (isEvent || prints)
    b.store(b.externalState(), {}, run);
  else
    b.claim("undefined behaviour in " + name, "", run);
  auto outcome = [&](const Twine &which, Type type, ArrayRef<Term *> sizes) {
    return b.generate(sizes, [&](ArrayRef<Term *> at) {
      Terms all{run};
      llvm::append_range(all, at);
      return b.opaque(outcomeOfEvent + name + ", " + which, type, all);
    });
  };
  for (auto [i, view] : llvm::enumerate(written))
    b.overwrite(view, outcome("buffer " + Twine(i),
                              view->arrays().front()->initial.element->type,
                              view->sizes));
  b.markImplied(firstAccess);
  for (OpResult result : op->getResults()) {
    auto shaped = dyn_cast<ShapedType>(result.getType());
    b.bind(result, outcome("result " + Twine(result.getResultNumber()),
                           getElementTypeOrSelf(result),
                           shaped ? b.sizesOf(shaped) : Terms()));
  }
}

} // namespace nform::model
