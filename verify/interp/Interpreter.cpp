#include "verify/interp/Machine.h"
#include "verify/interp/Pointers.h"
#include "verify/scalar/Spelling.h"

namespace nform::interp {

/// Why `argument` is no value of the shaped `type`, if it is none.
static StringRef shapedMisfit(const Input &input,
                              const Input::Argument &argument, ShapedType type,
                              bool shapesOnly) {
  if (static_cast<size_t>(argument.buffer) >= input.buffers.size())
    return "it is not given as a shaped value";
  const Input::Contents &contents = input.buffers[argument.buffer];
  const Layout &layout = argument.layout;
  if (contents.element != scalarTypeOf(type))
    return "the element type differs";
  Shape wanted = type.hasRank() ? Shape(type.getShape()) : layout.sizes;
  if (auto vector = dyn_cast<VectorType>(type.getElementType()))
    llvm::append_range(wanted, vector.getShape());
  if (failed(verifyCompatibleShape(wanted, layout.sizes)) ||
      layout.strides.size() != layout.rank() ||
      llvm::any_of(layout.sizes, [](int64_t size) { return size < 0; }))
    return "the shape differs";
  if (layout.count() == 0)
    return "";
  // Strides of 0 let a small buffer stand for any number of elements.
  if (!shapesOnly && layout.count() > int64_t{1} << 28)
    return "it has too many elements";
  double lowest = static_cast<double>(layout.offset);
  for (auto [size, stride] : llvm::zip(layout.sizes, layout.strides))
    lowest += static_cast<double>(size - 1) *
              static_cast<double>(std::min<int64_t>(stride, 0));
  if (lowest < 0 || layout.extent() > (shapesOnly ? llvm::maxIntN(50)
                                                  : static_cast<int64_t>(
                                                        contents.bits.size())))
    return "it reaches outside its buffer";
  return layout.hasStridesOf(type) ? "" : "the strides or the offset differ";
}

std::optional<std::string> Input::misfit(TypeRange types,
                                         bool shapesOnly) const {
  if (types.size() > arguments.size())
    return formatv("the function takes {0} arguments, not {1}", types.size(),
                   arguments.size());
  for (auto [i, type, argument] :
       llvm::enumerate(types, ArrayRef(arguments).take_front(types.size()))) {
    StringRef why;
    auto shaped = dyn_cast<ShapedType>(type);
    if (!isScalarType(scalarTypeOf(type)))
      why = "the type has no semantics";
    else if (shaped)
      why = shapedMisfit(*this, argument, shaped, shapesOnly);
    else if (argument.buffer >= 0)
      why = "it is not given as a scalar";
    else if (!llvm::isIntN(bitWidthOf(type), argument.bits))
      why = "the value is too wide";
    if (!why.empty())
      return formatv("arg{0} does not fit {1}: {2}", i, type, why);
  }
  return std::nullopt;
}

Interpreter::Interpreter(FunctionOpInterface function,
                         FunctionOpInterface original)
    : program(std::make_unique<CompiledProgram>(
          function, original ? original : function)) {}

Interpreter::~Interpreter() = default;

FunctionOpInterface Interpreter::function() const { return program->entry; }

FunctionOpInterface Interpreter::interface() const {
  return program->convention == Convention::Same ? program->entry
                                                 : program->original;
}

ArrayRef<Operation *> Interpreter::functions() const {
  return program->functions;
}

Operation *Interpreter::opAt(uint16_t writer) const {
  return program->ops[writer];
}

/// Puts the input into the machine's memory, and returns the arguments.
static Data bindInput(Machine &m, FunctionOpInterface function) {
  for (auto [i, contents] : llvm::enumerate(m.input.buffers)) {
    int64_t size = static_cast<int64_t>(contents.bits.size());
    Ref<Buffer> buffer =
        m.allocate(Buffer::Argument, contents.element, Layout::dense(size))
            .buffer;
    buffer->input = static_cast<int>(i);
    for (int64_t cell = 0; cell < size; ++cell) {
      buffer->cells[cell] = {contents.bits[cell]};
      if (m.observer)
        m.observer->given(static_cast<int>(i), cell, contents.element,
                          buffer->cells[cell]);
    }
    m.execution.buffers.push_back(buffer);
  }

  for (const Input::Contents &contents : m.input.buffers) {
    if (contents.global.empty())
      continue;
    auto name = SymbolRefAttr::get(function.getContext(), contents.global);
    if (isa_and_nonnull<memref::GlobalOp>(m.program.resolve(function, name)))
      m.global(function, name);
  }

  Data arguments;
  for (auto [i, type, argument] :
       llvm::enumerate(function.getArgumentTypes(),
                       ArrayRef(m.input.arguments)
                           .take_front(function.getNumArguments()))) {
    if (argument.buffer < 0) {
      Cell cell{argument.bits};
      if (m.observer)
        m.observer->given(-1, static_cast<int64_t>(i), type, cell);
      arguments.push_back(cell);
      continue;
    }
    BufferView view(m.execution.buffers[argument.buffer], argument.layout);
    if (!isa<BaseMemRefType>(type)) {
      view = m.snapshot(view);
      view.buffer->input = argument.buffer;
    }
    arguments.push_back(std::move(view));
  }
  return arguments;
}

Execution Interpreter::run(const Input &input, const Limits &limits,
                           Observer *observer) {
  Machine m(*program, input, limits, observer);
  std::vector<Datum> registers(program->slotCount);
  Step start = [](Machine &) {};
  start.action->op = program->entry;
  m.thread.registers = registers.data();
  m.thread.current = start.action.get();
  m.callStack.push_back(program->entry);
  try {
    if (program->entry.isExternal())
      m.unsupported("a function without a body");
    if (program->indexWidth != 64)
      m.unsupported("an 'index' of " + Twine(program->indexWidth) + " bits");
    FunctionOpInterface face = interface();
    for (Type type : face.getResultTypes())
      if (!isScalarType(scalarTypeOf(type)))
        m.unsupported(formatv("a result of type {0}", type));
    // The descriptors that unranked arguments point to.
    std::vector<Ref<Buffer>> records;
    m.thread.allocas = &records;
    Data arguments = lowerArguments(
        m, bindInput(m, face), face.getArgumentTypes(), program->convention);
    if (auto kernel = dyn_cast<gpu::GPUFuncOp>(*program->entry);
        kernel && kernel.isKernel())
      runKernel(m, kernel, arguments);
    else
      m.execution.results = liftResults(
          m, m.runScope(program->entry.getFunctionBody(), std::move(arguments)),
          face.getResultTypes(), program->convention);
  } catch (Stop &stop) {
    if (!stop.op)
      stop.op = m.thread.current->op;
    m.execution.stop = std::move(stop);
  }
  m.execution.approximate |= program->hasFastMath;
  return std::move(m.execution);
}

std::vector<std::string> coveredOps(MLIRContext &context) {
  std::set<std::string> names;
  for (StringRef name : OpTable::get().handlers.keys())
    names.emplace(name);
  for (StringRef name :
       llvm::concat<const StringRef>(coveredScalarOps(), llvmScalarOps()))
    names.emplace(name);
  names.emplace(vector::PrintOp::getOperationName());
  context.getOrLoadDialect<linalg::LinalgDialect>();
  for (RegisteredOperationName op :
       context.getRegisteredOperationsByDialect("linalg"))
    if (op.hasInterface<linalg::LinalgOp>())
      names.emplace(op.getStringRef());
  return {names.begin(), names.end()};
}

} // namespace nform::interp
