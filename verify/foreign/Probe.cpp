#include "verify/foreign/Probe.h"

#include "support/SymbolUses.h"
#include "verify/driver/Convention.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace nform::foreign {
namespace {

/// An argument, or a field of the memory that such a pointer points to.
struct Datum {
  std::string name;
  Type type;
  /// The values that are it, on both sides.
  SmallVector<Value> values;
  /// Of a pointer: the fields that are read, by their offsets.
  std::map<int64_t, Datum> fields;
  /// Set if it is used in any other way: the type of its elements.
  Type element;
};

} // namespace

static void followPointer(Value pointer, Datum &table, int64_t offset);

static bool addField(Value value, Datum &table, int64_t offset) {
  Type type = value.getType();
  if (!isa<LLVM::LLVMPointerType, IntegerType>(type))
    return false;
  Datum &field =
      table.fields
          .try_emplace(
              offset, Datum{formatv("{0}[byte {1}]", table.name, offset), type})
          .first->second;
  field.values.push_back(value);
  if (isa<LLVM::LLVMPointerType>(type))
    followPointer(value, field, 0);
  return field.type == type;
}

/// Whether `load` reads a field, or a struct of which only fields are used.
static bool readsFields(LLVM::LoadOp load, Datum &table, int64_t offset) {
  if (!isa<LLVM::LLVMStructType>(load.getType()))
    return addField(load, table, offset);
  return MemoryLayout::of(load.getType()) &&
         llvm::all_of(load->getUsers(), [&](Operation *user) {
           auto part = dyn_cast<LLVM::ExtractValueOp>(user);
           return part && part.getPosition().size() == 1 &&
                  addField(part, table,
                           offset +
                               static_cast<int64_t>(MemoryLayout::offsetIn(
                                   load.getType(), part.getPosition()[0])));
         });
}

/// The first type of numbers that is accessed through `value`, or null.
static Type elementBehind(Value value) {
  for (Operation *user : value.getUsers()) {
    Type type;
    if (auto step = dyn_cast<LLVM::GEPOp>(user))
      type = step.getElemType().isInteger(CHAR_BIT) ? elementBehind(step)
                                                    : step.getElemType();
    else if (isa<LLVM::LoadOp, LLVM::MaskedLoadOp>(user))
      type = user->getResult(0).getType();
    else if (isa<LLVM::StoreOp, LLVM::MaskedStoreOp>(user))
      type = user->getOperand(0).getType();
    if (type && getElementTypeOrSelf(type).isIntOrFloat())
      return getElementTypeOrSelf(type);
  }
  return nullptr;
}

static void followPointer(Value pointer, Datum &table, int64_t offset) {
  for (Operation *user : pointer.getUsers()) {
    auto step = dyn_cast<LLVM::GEPOp>(user);
    std::optional<MemoryLayout> layout =
        step && step.getIndices().size() == 1 &&
                step.getDynamicIndices().empty()
            ? MemoryLayout::of(step.getElemType())
            : std::nullopt;
    if (layout)
      followPointer(step, table,
                    offset + step.getRawConstantIndices()[0] *
                                 static_cast<int64_t>(layout->size));
    else if (auto load = dyn_cast<LLVM::LoadOp>(user);
             !load || !readsFields(load, table, offset))
      table.element = NoneType::get(user->getContext());
  }
}

/// Adds the buffers and the numbers under `input`. False if fields overlap.
static bool findLeaves(Datum &input, SmallVectorImpl<Datum *> &leaves) {
  if (input.element || !isa<LLVM::LLVMPointerType>(input.type)) {
    leaves.push_back(&input);
    return true;
  }
  int64_t end = INT64_MIN;
  for (auto &[offset, field] : input.fields) {
    std::optional<MemoryLayout> layout = MemoryLayout::of(field.type);
    if (offset < end || !layout || !findLeaves(field, leaves))
      return false;
    end = offset + static_cast<int64_t>(layout->size);
  }
  return true;
}

/// Moves the body to a `func.func` that takes the leaves.
static FunctionOpInterface takeLeaves(LLVM::LLVMFuncOp function,
                                      ArrayRef<Datum> leaves) {
  constexpr int64_t elements = 1 << 14, alignment = 64;
  OpBuilder builder(function);
  Location loc = function.getLoc();
  Block &entry = function.front();
  unsigned tables = entry.getNumArguments();
  builder.setInsertionPointToStart(&entry);
  SetVector<Operation *> dead;
  for (const Datum &leaf : leaves) {
    Type type =
        leaf.element ? MemRefType::get(elements, leaf.element) : leaf.type;
    Value given = entry.addArgument(type, loc);
    if (leaf.element)
      given = LLVM::ExtractValueOp::create(
          builder, loc,
          UnrealizedConversionCastOp::create(builder, loc, loweredType(type),
                                             given)
              .getResult(0),
          1);
    for (Value value : leaf.values)
      value.replaceAllUsesWith(given);
  }
  // All that is left of the tables is dead.
  for (Value table : entry.getArguments().take_front(tables))
    dead.insert_range(table.getUsers());
  for (size_t next = 0; next < dead.size(); ++next)
    dead.insert_range(dead[next]->getUsers());
  for (Operation *op : dead)
    op->dropAllReferences();
  for (Operation *op : dead)
    op->erase();
  entry.eraseArguments(0, tables);

  builder.setInsertionPoint(function);
  auto probe =
      func::FuncOp::create(builder, loc, function.getName(),
                           builder.getFunctionType(entry.getArgumentTypes(),
                                                   function.getResultTypes()));
  probe.getBody().takeBody(function.getBody());
  for (auto [i, leaf] : llvm::enumerate(leaves))
    if (leaf.element)
      probe.setArgAttr(i, "llvm.align", builder.getI64IntegerAttr(alignment));
  probe.walk([&](LLVM::ReturnOp end) {
    builder.setInsertionPoint(end);
    func::ReturnOp::create(builder, end.getLoc(), end->getOperands());
    end.erase();
  });
  function.erase();
  return probe;
}

std::unique_ptr<Probe> Probe::of(FunctionPair pair) {
  if (!isa<LLVM::LLVMFuncOp>(pair.before) ||
      pair.before.getFunctionType() != pair.after.getFunctionType())
    return nullptr;
  auto probe = std::make_unique<Probe>();
  std::array<LLVM::LLVMFuncOp, 2> copies;
  std::vector<Datum> arguments(pair.before.getNumArguments());
  for (auto [function, copy, module] :
       llvm::zip(std::array{pair.before, pair.after}, copies, probe->modules)) {
    FunctionCopy own(function);
    module = std::move(own.module);
    copy = cast<LLVM::LLVMFuncOp>(own.function);
    for (auto [value, input] : llvm::zip(copy.getArguments(), arguments)) {
      input.name = formatv("the function's arg{0}", value.getArgNumber());
      input.type = value.getType();
      input.values.push_back(value);
      if (isa<LLVM::LLVMPointerType>(input.type))
        followPointer(value, input, 0);
    }
  }
  SmallVector<Datum *> leaves;
  for (Datum &input : arguments)
    if (!findLeaves(input, leaves))
      return nullptr;
  for (auto [i, leaf] : llvm::enumerate(leaves)) {
    for (Value value : leaf->values)
      if (Type type = leaf->element ? elementBehind(value) : nullptr)
        leaf->element = type;
    if (isa_and_present<NoneType>(leaf->element))
      leaf->element = IntegerType::get(leaf->type.getContext(), CHAR_BIT);
    probe->legend.push_back(Finding::note(
        leaf->values[0].getLoc(),
        formatv("arg{0} is {1}{2}", i,
                leaf->element ? "what is pointed to by " : "", leaf->name)));
  }
  pair.before->getContext()->loadDialect<func::FuncDialect>();
  std::array<std::vector<Datum>, 2> sides;
  for (auto [copy, own] : llvm::zip(copies, sides))
    for (const Datum *leaf : leaves)
      own.push_back(
          {"",
           leaf->type,
           llvm::filter_to_vector(leaf->values,
                                  [&](Value value) {
                                    return copy->isAncestor(
                                        value.getParentBlock()->getParentOp());
                                  }),
           {},
           leaf->element});
  probe->functions = {takeLeaves(copies[0], sides[0]),
                      takeLeaves(copies[1], sides[1])};
  return probe;
}

} // namespace nform::foreign
