// The Translator's loads, stores and allocations.

#include "verify/lockstep/Translator.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace nform::lockstep {

/// Lanes that are no whole bytes differ from all else at their address.
static unsigned packingOf(const Field &field) {
  return field.lanes << 16 | field.lane;
}

/// What an alignment of the whole value says of a field. That of the first
/// implies the others, so AFTER needs no more.
static uint64_t alignmentOf(const Field &field, uint64_t whole, Side side) {
  return side == Target && field.byte ? 1 : llvm::MinAlign(whole, field.byte);
}

const Term *Translator::load(const Term *pointer, const Field &field,
                             uint64_t alignment, const Term *mask) {
  if (field.lanes >> 16)
    refuse("a vector has too many lanes");
  alignment = alignmentOf(field, alignment, side);
  const Term *address =
      terms.offset(pointer, terms.integer(static_cast<int64_t>(field.byte)));
  const Term *value = terms.intern({.kind = Term::Load,
                                    .type = field.type,
                                    .operands = {memory, address},
                                    .number = packingOf(field)});
  require("readable", {value, address}, alignment, mask);
  return value;
}

void Translator::store(const Term *pointer, const Field &field,
                       const Term *value, uint64_t alignment,
                       const Term *mask) {
  if (field.lanes >> 16)
    refuse("a vector has too many lanes");
  alignment = alignmentOf(field, alignment, side);
  if (mask && mask->asInteger() == 0)
    return;
  const Term *address =
      terms.offset(pointer, terms.integer(static_cast<int64_t>(field.byte)));
  effect(Step::Store,
         terms.apply("store", terms.none,
                     {address, value, mask ? mask : terms.boolean(true)},
                     packingOf(field)))
      .alignment = alignment;
}

Terms Translator::load(const Term *pointer, Type type,
                       std::optional<uint64_t> alignment) {
  if (auto *slot = slots.find(pointer);
      slot != slots.end() && slot->second.contents && slot->second.type == type)
    return *slot->second.contents;
  if (pointer->kind == Term::Record &&
      pointer->attribute == TypeAttr::get(type))
    return Terms(pointer->operands);
  Terms parts;
  for (const Field &field : MemoryLayout::fieldsOf(type))
    parts.push_back(load(
        pointer, field, alignment.value_or(MemoryLayout::of(type)->alignment)));
  return parts;
}

void Translator::store(const Term *pointer, Type type, Parts value,
                       std::optional<uint64_t> alignment) {
  if (auto *slot = slots.find(pointer);
      slot != slots.end() && !slot->second.contents &&
      slot->second.node == node && slot->second.type == type) {
    slot->second.contents.emplace(value);
    return;
  }
  for (auto [field, part] :
       llvm::zip_equal(MemoryLayout::fieldsOf(type), value))
    store(pointer, field, part,
          alignment.value_or(MemoryLayout::of(type)->alignment));
}

Step &Translator::allocate(bool isOnStack, const Term *bytes,
                           uint64_t alignment, Type pointer) {
  stackAllocations += isOnStack;
  Step &step =
      effect(Step::Allocation,
             terms.apply(isOnStack ? "stack" : "heap", terms.none, bytes),
             /*changesMemory=*/false);
  step.alignment = alignment;
  step.results.assign(2, terms.symbol(pointer));
  pair.defined.insert(step.results[0]);
  pair.buffers.insert(step.results[0]);
  return step;
}

const Term *Translator::alignAllocation(Step &step) {
  const Term *aligned = step.results[1] = terms.symbol(step.results[0]->type);
  pair.defined.insert(aligned);
  pair.buffers.erase(step.results[0]);
  pair.buffers.insert(aligned);
  return aligned;
}

void Translator::requireSeparate(Parts pointers) {
  for (auto [i, first] : llvm::enumerate(pointers))
    for (const Term *second : pointers.drop_front(i + 1))
      require("separate", {first, second});
}

// The pointer to a slot is a Symbol that stands for nothing in the other
// program, so any use of it that is not understood ends the proof.

const Term *Translator::makeSlot(Type type) {
  const Term *pointer = terms.symbol(LLVM::LLVMPointerType::get(terms.context));
  slots.insert({pointer, {type, node}});
  return pointer;
}

Terms Translator::withRecords(Parts parts) {
  return llvm::map_to_vector<4>(parts, [&](const Term *part) {
    auto *slot = slots.find(part);
    if (slot == slots.end() || !slot->second.contents)
      return part;
    // A slot that holds its own address is no record.
    std::optional<Terms> contents =
        std::exchange(slot->second.contents, std::nullopt);
    const Term *record =
        terms.intern({.kind = Term::Record,
                      .type = part->type,
                      .attribute = TypeAttr::get(slot->second.type),
                      .operands = withRecords(*contents)});
    slot->second.contents = contents;
    return record;
  });
}

const Term *Translator::beginScope() {
  const Term *token = terms.symbol(LLVM::LLVMPointerType::get(terms.context));
  scopes[token] = {node, node->steps.size(), slots.size(), stackAllocations};
  effect(Step::Scope, terms.apply("save", terms.none, {}),
         /*changesMemory=*/false)
      .results = {token};
  return token;
}

void Translator::endScope(const Term *token, bool isNested) {
  auto scope = scopes.find(token);
  for (auto &[pointer, slot] :
       llvm::drop_begin(slots, scope == scopes.end() ? 0 : scope->second.slots))
    slot = {};
  if (scope == scopes.end() || (!isNested && scope->second.node != node) ||
      scope->second.allocations != stackAllocations) {
    effect(Step::Scope, terms.apply("restore", terms.none, token));
    return;
  }
  // It held slots at most.
  scope->second.node->steps[scope->second.step] = {
      Step::Requirement, 0, op,
      terms.apply("holds", terms.none, terms.boolean(true))};
  scopes.erase(scope);
}

/// The type of the one scalar that `op` puts on the stack, if it does.
static Type scalarAllocatedBy(Operation *op) {
  if (auto buffer = dyn_cast<memref::AllocaOp>(op))
    return buffer.getType().getRank() ? nullptr
                                      : buffer.getType().getElementType();
  auto cell = dyn_cast<LLVM::AllocaOp>(op);
  return cell && matchPattern(cell.getArraySize(), m_One()) ? cell.getElemType()
                                                            : nullptr;
}

static bool isPlainAccess(OpOperand &use, Type type) {
  Operation *op = use.getOwner();
  bool isLoad = isa<memref::LoadOp, LLVM::LoadOp>(op);
  auto alignment = op->getAttrOfType<IntegerAttr>("alignment");
  return (isLoad || (isa<memref::StoreOp, LLVM::StoreOp>(op) &&
                     use.getOperandNumber() == 1)) &&
         (isLoad ? op->getResult(0) : op->getOperand(0)).getType() == type &&
         (!alignment ||
          alignment.getValue().ule(MemoryLayout::of(type)->alignment));
}

void Translator::declareVariables(FunctionOpInterface function) {
  function.walk([&](Operation *allocation) {
    Type type = scalarAllocatedBy(allocation);
    if (!type || !MemoryLayout::of(type) || pair.partsOf(type).size() != 1 ||
        isa<VectorType>(type))
      return;
    auto isInGraph = [&](Operation *inner) {
      while ((inner = inner->getParentOp()) != function)
        if (!isFlattened(inner) || isa<memref::AllocaScopeOp>(inner))
          return false;
      return true;
    };
    if (!isInGraph(allocation) ||
        !llvm::all_of(allocation->getUses(), [&](OpOperand &use) {
          return isPlainAccess(use, type) && isInGraph(use.getOwner());
        }))
      return;
    variableOf[allocation->getResult(0)] = variables.size();
    variables.push_back(terms.undef(pair.partsOf(type).front()));
  });
}

const Term **Translator::variableAt(Value pointer) {
  auto found = variableOf.find(pointer);
  return found == variableOf.end() ? nullptr : &variables[found->second];
}

} // namespace nform::lockstep
