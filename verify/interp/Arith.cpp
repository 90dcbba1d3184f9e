// arith, math, index and ub: constants, and scalar ops on each element.

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "support/Constants.h"
#include "verify/interp/Machine.h"
#include "verify/scalar/Spelling.h"

namespace nform::interp {

static Cell cellOfBits(Machine &m, const APInt &bits) {
  std::optional<int64_t> narrow = bits.trySExtValue();
  if (!narrow)
    m.unsupported("a constant of more than 64 bits");
  return {*narrow};
}

Datum Machine::constant(Attribute attribute) {
  if (isa<IntegerAttr, FloatAttr>(attribute))
    return cellOfBits(*this,
                      Scalar::fromAttribute(cast<TypedAttr>(attribute)).bits);
  if (auto known = program.constants.find(attribute);
      known != program.constants.end())
    return known->second;
  auto given = dyn_cast<ElementsAttr>(attribute);
  if (!given)
    unsupported("this kind of constant");
  BufferView result =
      array(given.getElementType(), given.getShapedType().getShape());
  DenseElementsAttr elements = denseElements(given);
  if (!elements)
    unsupported("a constant whose elements are not given");
  Cell *next = result.cells().data();
  if (elements.isSplat()) {
    llvm::fill(result.cells(),
               constant(elements.getSplatValue<Attribute>()).cell);
  } else if (auto integers = elements.tryGetValues<APInt>();
             succeeded(integers) && elements.getElementType().isIntOrIndex()) {
    for (const APInt &value : *integers)
      *next++ = cellOfBits(*this, value);
  } else if (auto floats = elements.tryGetValues<APFloat>();
             succeeded(floats)) {
    for (const APFloat &value : *floats)
      *next++ = cellOfBits(*this, value.bitcastToAPInt());
  } else {
    unsupported("this kind of constant");
  }
  return program.constants[attribute] = std::move(result);
}

const ScalarKernel &Machine::combiner(arith::AtomicRMWKind kind, Type type,
                                      arith::FastMathFlags flags) {
  using Kind = arith::AtomicRMWKind;
  StringRef name = stringifyEnum(kind);
  // MLIR's verifier lets some of these pass.
  if (name.ends_with("f") != isa<FloatType>(type))
    unsupported("'" + name + "' on this type");
  bool lacksSuffix = kind == Kind::maxs || kind == Kind::maxu ||
                     kind == Kind::mins || kind == Kind::minu;
  SmallString<24> full({"arith.", name, lacksSuffix ? "i" : ""});
  return program.kernel(full, type, type, 2, flags);
}

Cell Machine::identity(arith::AtomicRMWKind kind, Type type) {
  using Kind = arith::AtomicRMWKind;
  int64_t lowest = llvm::minIntN(std::min(bitWidthOf(type), 64U));
  switch (kind) {
  case Kind::mulf:
    return {fromDouble(type, 1)};
  case Kind::maximumf:
    return {fromDouble(type, -INFINITY)};
  case Kind::minimumf:
    return {fromDouble(type, INFINITY)};
  case Kind::maxnumf:
  case Kind::minnumf:
    return {fromDouble(type, NAN)};
  case Kind::muli:
    return {bitWidthOf(type) == 1 ? -1 : 1};
  case Kind::andi:
  case Kind::minu:
    return {-1};
  case Kind::maxs:
    return {lowest};
  case Kind::mins:
    return {~lowest};
  default:
    return {0};
  }
}

static Step compileScalar(const ScalarKernel &kernel, Slot result,
                          const std::vector<Slot> &operands) {
  size_t count = operands.size();
  if (count == 0 || count > 3)
    return [=, &kernel](Machine &m) {
      SmallVector<Cell> cells;
      for (Slot operand : operands)
        cells.push_back(m[operand].cell);
      m[result].cell = m.apply(kernel, cells);
    };
  return [&kernel, result, count, first = operands[0],
          second = operands[count > 1], third = operands.back()](Machine &m) {
    const Cell &a = m[first].cell, &b = m[second].cell, &c = m[third].cell;
    int64_t bits = 0;
    if (!(a.poison || b.poison || c.poison || m.observer) &&
        kernel.shortCut(a.bits, b.bits, c.bits, bits)) {
      m[result].cell = {bits};
      return;
    }
    Cell cells[] = {a, b, c};
    m[result].cell = m.apply(kernel, {cells, count});
  };
}

/// A scalar operand, such as the condition of a select, goes to each element.
static BufferView mapElements(Machine &m, const ScalarKernel &kernel,
                              ArrayRef<Slot> operands) {
  const BufferView *shape = nullptr;
  for (Slot operand : operands)
    if (const BufferView *view = m[operand].view.get()) {
      if (shape)
        m.requireShape(view->sizes, shape->sizes);
      shape = view;
    }
  BufferView result = m.array(kernel.op.type, shape->sizes);
  m.charge(result.cells().size());
  SmallVector<Cell, 3> cells(operands.size());
  for (auto [i, element] : llvm::enumerate(result.cells())) {
    for (size_t k = 0; k < operands.size(); ++k) {
      const Datum &operand = m[operands[k]];
      cells[k] = operand.view ? operand.view->cells()[i] : operand.cell;
    }
    element = m.apply(kernel, cells);
    element.writer = m.thread.current->id;
  }
  return result;
}

Step compileElementwise(Operation *op, CompiledProgram &program) {
  std::vector<Slot> operands = program.slots(op->getOperands());
  std::vector<Slot> results = program.slots(op->getResults());
  Type type = op->getResult(0).getType();
  // A whole value is chosen.
  if (isa<arith::SelectOp>(op) && isa<BaseMemRefType, TensorType>(type) &&
      !isa<ShapedType>(op->getOperand(0).getType()))
    return [=](Machine &m) {
      if (m[operands[0]].cell.poison)
        m.stop(Stop::Unclear, "poison selects a memref or tensor");
      if (isa<TensorType>(type) &&
          m[operands[1]].view->sizes != m[operands[2]].view->sizes)
        m.stop(Stop::Unclear, "a select has tensors of two shapes");
      m[results[0]] = m[operands[m.index(operands[0]) ? 1 : 2]];
    };
  if (isa<LLVM::SelectOp>(op) && !standardSpelling(op->getResult(0)))
    return [=](Machine &m) {
      if (m[operands[0]].cell.poison || m[operands[0]].view)
        m.stop(Stop::Unclear, "poison selects a pointer or a struct");
      m[results[0]] = m[operands[m.index(operands[0]) ? 1 : 2]];
    };
  if (isa<BaseMemRefType>(type))
    return [](Machine &m) { m.unsupported("a scalar op on a memref"); };

  SmallVector<Type> types;
  for (Value operand : op->getOperands())
    types.push_back(getElementTypeOrSelf(operand));
  std::vector<const ScalarKernel *> kernels;
  for (OpResult result : op->getResults())
    kernels.push_back(&program.kernel(
        isCoveredScalarOp(op->getName())
            ? ScalarOp::of(result)
            : standardSpelling(result).value_or(ScalarOp::of(result)),
        types));
  if (results.size() == 1 && !isa<ShapedType>(type))
    return compileScalar(*kernels[0], results[0], operands);
  return [=](Machine &m) {
    for (auto [kernel, result] : llvm::zip(kernels, results)) {
      if (isa<ShapedType>(type)) {
        m[result] = mapElements(m, *kernel, operands);
        m.requireType(*m[result].view, type);
      } else {
        compileScalar(*kernel, result, operands).action->run(m);
      }
    }
  };
}

static Step compileConstant(arith::ConstantOp op, CompiledProgram &program) {
  Slot result = program.slot(op.getResult());
  TypedAttr value = op.getValue();
  if (isa<IntegerAttr, FloatAttr>(value))
    if (std::optional<Cell> cell = toCell(Scalar::fromAttribute(value)))
      return [result, cell = *cell](Machine &m) { m[result].cell = cell; };
  return [=](Machine &m) { m[result] = m.constant(value); };
}

static void runPoison(ub::PoisonOp op, Machine &m) {
  auto shaped = dyn_cast<ShapedType>(op.getType());
  if (shaped && (!shaped.hasStaticShape() || isa<BaseMemRefType>(shaped)))
    m.unsupported("a poison memref, or a poison tensor of unknown shape");
  m[op.getResult()] =
      shaped ? Datum(m.array(shaped.getElementType(), shaped.getShape()))
             : Cell::undefined();
}

void addScalarOps(OpTable &table) {
  table.compiled<compileConstant>();
  table.add<runPoison>();
  table.passive<ub::UnreachableOp>();
}

} // namespace nform::interp
