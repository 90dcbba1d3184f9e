// What reaches the world outside: external calls and `vector.print`.

#include "verify/model/Layouts.h"
#include "verify/scalar/Runtime.h"
#include "verify/semantics/Memory.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

/// The sizes of a result. Those that are dynamic are named after the call's
/// place among those of its callee, which both sides must agree on anyway.
static Terms sizesOfResult(Builder &b, const std::string &name,
                           ShapedType type) {
  if (!isa<BaseMemRefType>(type) && type.hasStaticShape())
    return b.sizesOf(type);
  if (b.scope != b.model.root() || b.model.parameters.cut || !type.hasRank())
    b.unsupported("an external call in a loop or a branch gives a memref or a "
                  "dynamic shape");
  Terms dynamic;
  Type index = b.index(0)->type;
  for (size_t d = 0; d < type.getNumDynamicDims(); ++d) {
    isl::pw_aff size = b.model.parameters.opaque(
        formatv("size {0} of {1}", d, name), {}, index);
    b.model.parameters.restrictTo(poly::nonNegative(size));
    b.model.parameters.assumeSmall(size, /*orComputed=*/true);
    dynamic.push_back(
        b.affine(size, index, std::ldexp(1, Parameters::sizeBits)));
  }
  return b.sizesOf(type, dynamic);
}

/// A buffer that a callee returns may be any that it could reach.
static ViewRef returnedBuffer(Builder &b, const std::string &name,
                              MemRefType type, const Shaped &contents,
                              const SmallPtrSetImpl<Array *> &reached) {
  for (Array *array : reached) {
    if (array->sharedName().empty())
      b.unsupported("an external call may return a buffer that it was given");
    array->mayAlias |= !array->readOnly;
  }
  Array *array = b.namedArray(name) = b.allocate(Array::Global, name, contents);
  array->isFromCallee = array->mayAlias = array->escapes = true;
  array->mayOverlapItself = overlapOf(type) != Overlap::None;
  return b.viewOf(array, type);
}

/// An external call is an unknown function of the calls before it, of its
/// arguments and of the memory that it can reach, all of which it may write.
void callExternal(Builder &b, Operation *call) {
  auto op = cast<func::CallOp>(call);
  bool onlyReads = callsRunnerUtility(op);
  b.model.parameters.noteAssumption(
      onlyReads ? "MLIR's runner utilities only read what they are given, and "
                  "the layouts that they print do not count"
                : "external functions return, and use only their arguments and "
                  "the globals");
  declareGlobals(b, b.callStack.front());
  if (!b.escaped.empty() && !onlyReads)
    b.unsupported(
        "an external call may reach a buffer that an unknown op was given");
  SmallVector<std::pair<std::string, ViewRef>> reachable;
  // The callee need not touch what it is given, so that need not exist.
  llvm::SaveAndRestore lenient(b.model.ubIsCertain, false);
  size_t firstAccess = b.model.accesses.size();
  Terms operands{b.load(b.externalState(), {})};
  auto pass = [&](const Binding &value, ArrayRef<Term *> sizes) {
    operands.push_back(b.snapshot(
        sizes, [&](ArrayRef<Term *> at) { return b.read(value, at); }));
  };
  for (auto [i, operand] : llvm::enumerate(op.getOperands())) {
    if (isa<BaseMemRefType>(operand.getType()) && !onlyReads)
      reachable.emplace_back(std::to_string(i), b.view(operand));
    if (isa<ShapedType>(operand.getType()))
      pass(b.get(operand), b.sizesOf(operand));
    else
      operands.push_back(b.scalar(operand));
  }
  // The declarations correspond, but a tensor may have become a memref.
  std::string name = "the call of @" + op.getCallee().str();
  for (auto &[global, array] : b.namedArrays) {
    if (!array || array->kind != Array::Global || array->readOnly ||
        onlyReads ||
        (array->isFromCallee &&
         llvm::any_of(llvm::make_second_range(reachable),
                      [&, whole = array](const ViewRef &view) {
                        return view->array == whole;
                      })))
      continue;
    name += " " + global;
    reachable.emplace_back(global, b.viewOf(array, nullptr));
    pass(reachable.back().second, array->sizes());
  }
  SmallPtrSet<Array *, 4> seen;
  for (const ViewRef &view : llvm::make_second_range(reachable))
    for (Array *array : view->arrays())
      if (!seen.insert(array).second)
        b.unsupported("an external call reaches one buffer in two ways");

  Term *state = b.opaque(name, operands.front()->type, operands);
  b.store(b.externalState(), {}, state);
  auto outcome = [&](const Twine &what, Type type, ArrayRef<Term *> sizes) {
    return b.generate(sizes, [&](ArrayRef<Term *> at) {
      Terms inputs{state};
      llvm::append_range(inputs, at);
      return b.opaque(what, type, inputs);
    });
  };
  for (auto &[what, view] : reachable)
    if (Array *array = view->arrays().front(); !array->readOnly)
      b.overwrite(view, outcome("the memory " + what,
                                array->initial.element->type, view->sizes));
    else if (!view->array && view->arrays().size() > 1)
      b.unsupported("an external call gets a choice of buffers");
  // The callee need not touch any of it.
  b.markImplied(firstAccess);
  unsigned ordinal = b.callsOf[op.getCallee()]++;
  for (OpResult result : op.getResults()) {
    auto shaped = dyn_cast<ShapedType>(result.getType());
    std::string own = formatv("result {0}", result.getResultNumber()),
                full = formatv("{0} of call {1} of @{2}", own, ordinal + 1,
                               op.getCallee());
    Shaped value =
        outcome(own, getElementTypeOrSelf(getElementTypeOrSelf(result)),
                shaped ? sizesOfResult(b, full, shaped) : Terms());
    if (auto memref = dyn_cast<MemRefType>(result.getType()))
      b.bind(result, returnedBuffer(b, full, memref, value, seen));
    else
      b.bind(result, value);
  }
}

void announce(Builder &b, const Twine &function, ArrayRef<Term *> values) {
  Terms operands{b.load(b.externalState(), {})};
  llvm::append_range(operands, values);
  b.store(
      b.externalState(), {},
      b.opaque("the call of @" + function, operands.front()->type, operands));
}

/// The rows of `value` that start with `at`, in brackets and with commas.
static void printRows(Builder &b, const Shaped &value, Terms at) {
  if (at.size() == value.sizes.size()) {
    Term *number = b.read(value, at);
    PrintCall call = *PrintCall::of(number->type);
    if (number->type.isInteger() && !number->type.isSignlessInteger())
      number = b.compute(
          "arith.bitcast",
          IntegerType::get(b.op->getContext(), bitWidthOf(number->type)),
          number);
    if (number->type != call.passed)
      number = b.compute(number->type.isIndex()      ? "arith.index_cast"
                         : !number->type.isInteger() ? "arith.bitcast"
                         : call.isSigned             ? "arith.extsi"
                                                     : "arith.extui",
                         call.passed, number);
    return announce(b, call.function, number);
  }
  announce(b, "printOpen");
  {
    Builder::Nest nest(b);
    Term *size = value.sizes[at.size()];
    at.push_back(b.enterLoop({b.index(0), size, b.index(1)}, Dim::Sequential));
    printRows(b, value, at);
    b.when(b.less(at.back(), b.subtract(size, b.index(1))),
           [&] { announce(b, "printComma"); });
  }
  announce(b, "printClose");
}

static void translatePrint(Builder &b, vector::PrintOp op) {
  if (b.model.isForFacts() || b.block)
    b.unsupported("the order of the output is not known");
  if (Value source = op.getSource()) {
    Shaped value = b.shaped(source);
    printRows(b,
              isa<VectorType>(source.getType()) && value.sizes.empty()
                  ? b.splat(b.read(value, {}), b.index(1))
                  : value,
              {});
  }
  if (std::string end = endOfPrint(op); !end.empty())
    announce(b, end);
}

void addPrintSemantics(SemanticsTable &table) {
  table.add(translatePrint);
  table.reads<vector::PrintOp>({"punctuation", "stringLiteral"});
  table.onlyIf<vector::PrintOp>(
      [](Operation *op) { return isPrintable(cast<vector::PrintOp>(op)); });
}

} // namespace nform::model
