// External calls and events, and the functions of the C library and of MLIR's
// runtime that lowered code calls.

#include "verify/interp/Pointers.h"
#include "verify/scalar/Runtime.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace nform::interp {

/// What an external function gives the program: a small number that depends on
/// nothing but the seed, the call's place in the trace and `position`.
static Cell externalValue(Machine &m, Type type, uint64_t position) {
  uint64_t random = mix(mix(m.input.seed, m.requests), position);
  return {bitsOfNumber(type, static_cast<double>(random % 8))};
}

static void overwrite(Machine &m, const BufferView &view, uint64_t salt) {
  forEachPoint(view.sizes, [&](ArrayRef<int64_t> at) {
    m.store(view, at, externalValue(m, view.buffer->element, ++salt));
  });
}

/// `callee` is null for an event.
static Data recordCall(Machine &m, Operation *op, StringAttr callee,
                       ArrayRef<Datum> arguments, TypeRange types,
                       TypeRange resultTypes) {
  for (Type type : llvm::concat<const Type>(llvm::to_vector(types),
                                            llvm::to_vector(resultTypes)))
    if (!isScalarType(scalarTypeOf(type)))
      m.unsupported(formatv("an external call on {0}", type));
  bool onlyReads =
      isa<vector::PrintOp>(op) || (callee && isRunnerUtility(callee));
  m.requests += !onlyReads || !resultTypes.empty();
  if (m.parallelDepth())
    m.execution.hasFreeOrder = m.execution.dependsOnOrder = true;
  ++m.writes;
  // A copy of memory is made for each call; this bounds the trace.
  m.charge(64);
  ExternalCall call{op, callee, {}, SmallVector<Type, 2>(types)};
  SmallVector<BufferView> reachable;
  auto record = [&](const Datum &datum) -> Datum {
    if (!datum.view || datum.view->buffer->kind == Buffer::Immutable)
      return datum;
    reachable.push_back(*datum.view);
    return m.snapshot(*datum.view);
  };
  for (const Datum &argument : arguments)
    call.arguments.push_back(record(argument));
  for (const Input::Contents &contents : m.input.buffers) {
    auto global = m.execution.globals.find(contents.global);
    if (!callee || onlyReads || global == m.execution.globals.end())
      continue;
    auto name = SymbolRefAttr::get(op->getContext(), contents.global);
    if (cast<SymbolOpInterface>(m.program.resolve(op, name)).isPublic())
      call.globals[contents.global] = record(global->second);
  }
  m.execution.calls.push_back(std::move(call));

  uint64_t salt = 0;
  constexpr uint64_t apart = static_cast<uint64_t>(1) << 32;
  Data results;
  for (Type type : resultTypes) {
    salt += apart;
    auto shaped = dyn_cast<ShapedType>(type);
    if (!shaped) {
      results.push_back(externalValue(m, type, salt));
      continue;
    }
    if (!shaped.hasRank() || isa<VectorType>(shaped.getElementType()))
      m.unsupported("this result of an external function");
    Shape sizes(shaped.getShape());
    llvm::replace(sizes, ShapedType::kDynamic,
                  static_cast<int64_t>(m.input.seed % 4 + 1));
    BufferView result =
        m.allocate(isa<MemRefType>(type) ? Buffer::Heap : Buffer::Immutable,
                   shaped.getElementType(), Layout::of(shaped, sizes));
    overwrite(m, result, salt);
    if (!callee && isa<MemRefType>(type))
      m.execution.calls.back().buffers[results.size()] = result;
    results.push_back(std::move(result));
  }
  for (const BufferView &view : reachable)
    if (callee && !onlyReads && m.input.externalsWrite &&
        !view.buffer->readOnly)
      overwrite(m, view, salt += apart);
  return results;
}

Step compileEvent(Operation *op) {
  return [op](Machine &m) {
    // A pass may know how a result follows from operands or attributes: that it
    // is a view of one, or lies within their bounds.
    auto isBuffer = llvm::IsaPred<BaseMemRefType>;
    if (op->getNumResults() &&
        (llvm::all_of(op->getResultTypes(), isBuffer)
             ? llvm::any_of(op->getOperandTypes(), isBuffer)
             : op->getNumOperands() || !op->getAttrs().empty() ||
                   op->getPropertiesAsAttribute()))
      m.unsupported("'" + op->getName().getStringRef() + "'");
    m.define(op->getResults(),
             recordCall(m, op, nullptr, m.take(op->getOpOperands()),
                        op->getOperandTypes(), op->getResultTypes()));
  };
}

/// The view that an argument of `memrefCopy` points to.
static BufferView viewAt(Machine &m, const Datum &pointer, Type element) {
  auto unranked = UnrankedMemRefType::get(element, nullptr);
  return *lift(m, loadThrough(m, pointer, loweredType(unranked)), unranked)
              .view;
}

/// The type of the elements of that view, if its memory has one yet.
static Type elementAt(Machine &m, const Datum &pointer, MLIRContext *context) {
  Datum unranked = loadThrough(
      m, pointer,
      loweredType(UnrankedMemRefType::get(IndexType::get(context), nullptr)));
  const Datum &record = membersOf(unranked)[1];
  if (!record.view || record.view->buffer->members.empty() ||
      membersOf(record.view->buffer->members[0]).size() < 3)
    m.unsupported("this descriptor");
  const Datum &data = membersOf(record.view->buffer->members[0])[1];
  return data.view ? data.view->buffer->element : nullptr;
}

/// Nothing unless the callee is one of those functions.
static std::optional<Data> callLibrary(Machine &m, FunctionOpInterface callee,
                                       ArrayRef<Datum> arguments) {
  MLIRContext *context = callee.getContext();
  Type i64 = IntegerType::get(context, 64),
       pointer = LLVM::LLVMPointerType::get(context);
  auto is = [&](StringRef name, ArrayRef<Type> types,
                ArrayRef<Type> results = {}) {
    return callee.getName() == name && callee.getArgumentTypes() == types &&
           callee.getResultTypes() == results;
  };
  if (is("malloc", i64, pointer) || is("aligned_alloc", {i64, i64}, pointer))
    return Data{allocateBytes(m, Buffer::Heap, m.index(arguments.back().cell))};
  if (is("free", pointer)) {
    if (m.index(arguments[0].cell))
      m.undefined("a pointer that 'malloc' did not give is freed");
    if (arguments[0].view)
      m.free(*arguments[0].view);
    return Data();
  }
  if (!is("memrefCopy", {i64, pointer, pointer}))
    return std::nullopt;
  Type element = elementAt(m, arguments[1], context);
  element = element ? element : elementAt(m, arguments[2], context);
  if (!element || !isScalarType(element) ||
      static_cast<int64_t>(MemoryLayout::of(element)->size) !=
          m.index(arguments[0].cell))
    m.unsupported("a copy of these elements");
  m.copy(viewAt(m, arguments[1], element), viewAt(m, arguments[2], element));
  return Data();
}

/// `wrapper` takes a pointer to each descriptor, and to a struct of results.
static Data callThroughCInterface(Machine &m, Operation *op,
                                  FunctionOpInterface original,
                                  ArrayRef<Datum> arguments) {
  ArrayRef<Datum> out = arguments.drop_back(original.getNumArguments());
  Data values;
  for (auto [argument, type] :
       llvm::zip(arguments.drop_front(out.size()), original.getArgumentTypes()))
    values.push_back(lift(m,
                          isa<BaseMemRefType>(type)
                              ? loadThrough(m, argument, loweredType(type))
                              : argument,
                          type));
  Data results = lowerResults(
      m,
      recordCall(m, op, original.getNameAttr(), values,
                 original.getArgumentTypes(), original.getResultTypes()),
      original.getResultTypes(), Convention::Descriptors);
  if (out.empty())
    return results;
  storeThrough(m, out.front(),
               packedResults(original, Convention::Descriptors).front(),
               results.front());
  return {};
}

Data callExternal(Machine &m, Operation *call, FunctionOpInterface callee,
                  Data arguments) {
  auto asDeclared = [&] {
    return recordCall(m, call, callee.getNameAttr(), arguments,
                      call->getOperandTypes(), call->getResultTypes());
  };
  if (!isa<LLVM::LLVMFuncOp>(callee))
    return asDeclared();
  if (std::optional<Data> results = callLibrary(m, callee, arguments))
    return *results;
  auto originalOf = [&](StringRef name) {
    return dyn_cast_or_null<FunctionOpInterface>(m.program.resolveOriginal(
        SymbolRefAttr::get(call->getContext(), name)));
  };
  FunctionOpInterface original = originalOf(callee.getName());
  if (StringRef name = callee.getName();
      !original && name.consume_front(cInterfacePrefix))
    if (FunctionOpInterface wrapped = originalOf(name);
        wrapped && isCInterfaceOf(callee, wrapped))
      return callThroughCInterface(m, call, wrapped, arguments);
  if (!original && isRunnerUtility(callee.getName()))
    return asDeclared();
  // One that only AFTER declares stands for some op.
  std::optional<Convention> convention =
      original ? conventionOf(original, callee) : std::nullopt;
  if (!convention || arguments.size() != callee.getNumArguments())
    m.unsupported("a call of @" + callee.getName());
  return lowerResults(
      m,
      recordCall(
          m, call, callee.getNameAttr(),
          liftArguments(m, arguments, original.getArgumentTypes(), *convention),
          original.getArgumentTypes(), original.getResultTypes()),
      original.getResultTypes(), *convention);
}

void spellOutPrints(std::vector<ExternalCall> &calls) {
  for (ExternalCall &call : std::exchange(calls, {})) {
    auto op = dyn_cast<vector::PrintOp>(call.op);
    if (!op || !isPrintable(op)) {
      calls.push_back(std::move(call));
      continue;
    }
    auto print = [&](StringRef function) -> ExternalCall & {
      return calls.emplace_back(op, StringAttr::get(op.getContext(), function));
    };
    Type type = op.getSource() ? getElementTypeOrSelf(op.getSource()) : nullptr;
    auto printRows = [&](auto &self, ArrayRef<int64_t> shape,
                         const Cell *&next) -> void {
      if (shape.empty()) {
        PrintCall how = *PrintCall::of(type);
        Cell number = *next++;
        if (type.isIntOrIndex() && !how.isSigned)
          number.bits &= static_cast<int64_t>(llvm::maxUIntN(bitWidthOf(type)));
        ExternalCall &made = print(how.function);
        made.arguments = {number};
        // A half is compared as a float, whose NaNs are all alike.
        made.types = {type.isIntOrIndex() ? how.passed : type};
        return;
      }
      print("printOpen");
      for (int64_t i = 0; i < shape.front(); ++i) {
        if (i)
          print("printComma");
        self(self, shape.drop_front(), next);
      }
      print("printClose");
    };
    if (type) {
      const Datum &value = call.arguments.front();
      const Cell *next = value.view ? value.view->cells().data() : &value.cell;
      printRows(printRows,
                !value.view          ? Shape()
                : value.view->rank() ? value.view->sizes
                                     : Shape{1},
                next);
    }
    if (std::string end = endOfPrint(op); !end.empty())
      print(end);
  }
}

} // namespace nform::interp
