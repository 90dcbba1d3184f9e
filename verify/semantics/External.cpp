// What reaches the world outside: external calls and `vector.print`.

#include "verify/scalar/Runtime.h"
#include "verify/semantics/Memory.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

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
    if (!array || array->kind != Array::Global || array->readOnly || onlyReads)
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
  for (OpResult result : op.getResults()) {
    auto shaped = dyn_cast<ShapedType>(result.getType());
    if (shaped && (isa<BaseMemRefType>(shaped) || !shaped.hasStaticShape()))
      b.unsupported("an external call gives a memref or a dynamic shape");
    b.bind(result, outcome("result " + Twine(result.getResultNumber()),
                           getElementTypeOrSelf(result),
                           shaped ? b.sizesOf(shaped) : Terms()));
  }
}

static void print(Builder &b, const Twine &function,
                  ArrayRef<Term *> values = {}) {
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
    return print(b, call.function, number);
  }
  print(b, "printOpen");
  {
    Builder::Nest nest(b);
    Term *size = value.sizes[at.size()];
    at.push_back(b.enterLoop({b.index(0), size, b.index(1)}, Dim::Sequential));
    printRows(b, value, at);
    b.when(b.less(at.back(), b.subtract(size, b.index(1))),
           [&] { print(b, "printComma"); });
  }
  print(b, "printClose");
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
    print(b, end);
}

void addPrintSemantics(SemanticsTable &table) {
  table.add(translatePrint);
  table.reads<vector::PrintOp>({"punctuation", "stringLiteral"});
  table.onlyIf<vector::PrintOp>(
      [](Operation *op) { return isPrintable(cast<vector::PrintOp>(op)); });
}

} // namespace nform::model
