#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "support/IndexWidth.h"
#include "verify/interp/Machine.h"
#include "verify/scalar/Spelling.h"

namespace nform::interp {

const OpTable &OpTable::get() {
  static const OpTable table = [] {
    OpTable all;
    for (auto add :
         {addAffineOps, addBufferizationOps, addComplexOps, addControlOps,
          addLlvmOps, addGpuOps, addLinalgOps, addMemRefOps, addScalarOps,
          addScfOps, addTensorOps, addVectorOps, addVectorMemoryOps})
      add(all);
    return all;
  }();
  return table;
}

CompiledProgram::CompiledProgram(FunctionOpInterface entry,
                                 FunctionOpInterface original)
    : entry(entry), original(original),
      convention(conventionOf(original, entry).value_or(Convention::Same)),
      functions{entry}, indexWidth(indexWidthAt(entry)) {
  // NOLINTNEXTLINE(modernize-loop-convert): compiling adds callees.
  for (size_t i = 0; i < functions.size(); ++i)
    for (Block &block : functions[i]->getRegion(0))
      code(block);
}

Slot CompiledProgram::slot(Value value) {
  auto [at, isNew] = valueSlots.try_emplace(value, slotCount);
  slotCount += isNew;
  return at->second;
}

std::vector<Slot> CompiledProgram::slots(ValueRange values) {
  std::vector<Slot> all;
  for (Value value : values)
    all.push_back(slot(value));
  return all;
}

OperandUse CompiledProgram::use(OpOperand &operand) {
  return {slot(operand.get()), lastUses.contains(&operand)};
}

Slot CompiledProgram::scratch(Operation *op, unsigned count) {
  auto [at, isNew] = scratchSlots.try_emplace(op, slotCount);
  slotCount += isNew ? count : 0;
  return at->second;
}

/// The one use after which nothing reads `value` until it is defined again.
static OpOperand *lastUseOf(Value value,
                            const DenseMap<Operation *, unsigned> &positions) {
  Block *block = value.getParentBlock();
  OpOperand *last = nullptr;
  unsigned latest = 0;
  for (OpOperand &use : value.getUses()) {
    Operation *user = block->findAncestorOpInBlock(*use.getOwner());
    if (!user)
      return nullptr;
    unsigned position = positions.lookup(user);
    if (position >= latest)
      last = position > latest && user == use.getOwner() ? &use : nullptr;
    latest = std::max(latest, position);
  }
  return last;
}

const Code &CompiledProgram::code(Block &block) {
  if (const Code *known = blocks.lookup(&block))
    return *known;
  Code &compiled = codes.emplace_back();
  blocks[&block] = &compiled;
  compiled.arguments = slots(block.getArguments());

  DenseMap<Operation *, unsigned> positions;
  SmallVector<Value> values(block.getArguments());
  for (Operation &op : block) {
    positions.try_emplace(&op, positions.size() + 1);
    llvm::append_range(values, op.getResults());
  }
  for (Value value : values) {
    slot(value);
    if (isa<TensorType, VectorType>(value.getType()))
      if (OpOperand *last = lastUseOf(value, positions))
        lastUses.insert(last);
  }

  for (Operation &op : block) {
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        code(inner);
    if (op.hasTrait<OpTrait::IsTerminator>()) {
      compiled.terminator = &op;
      for (OpOperand &operand : op.getOpOperands())
        compiled.yields.push_back(use(operand));
      // One without semantics must still stop the run.
      if (OpTable::get().handlers.contains(op.getName().getStringRef()) &&
          !returnsOtherTypes(&op))
        continue;
    }
    Step step = compile(&op);
    step.action->op = &op;
    if (ops.size() <= UINT16_MAX) {
      step.action->id = ops.size();
      ops.push_back(&op);
    }
    compiled.steps.push_back(std::move(step));
  }
  return compiled;
}

/// Whether `op` can be run on a value of this type.
static bool handlesType(Operation *op, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (tensor && tensor.getEncoding())
    return false;
  if (isa<BaseMemRefType>(type))
    if (auto vector = dyn_cast<VectorType>(getElementTypeOrSelf(type))) {
      if (vector.getRank() == 0 ||
          !isa<memref::AllocOp, memref::AllocaOp, memref::DeallocOp,
               memref::LoadOp, memref::StoreOp, memref::DimOp, memref::CopyOp,
               memref::CastOp, affine::AffineLoadOp, affine::AffineStoreOp,
               vector::TypeCastOp, func::CallOp>(op))
        return false;
      type = vector;
    }
  // These are only passed on, but by the ops of their own dialect.
  if (isa<LLVM::LLVMPointerType, LLVM::LLVMStructType, LLVM::LLVMArrayType,
          ComplexType>(type)) {
    StringRef dialect = op->getName().getDialectNamespace();
    if (auto complex = dyn_cast<ComplexType>(type))
      return isScalarType(complex.getElementType()) &&
             (dialect == "complex" || isa<scf::ForOp, scf::IfOp>(op));
    return (dialect == "llvm" &&
            (isa<LLVM::SelectOp>(op) ||
             !llvm::is_contained(llvmScalarOps(),
                                 op->getName().getStringRef()))) ||
           isa<UnrealizedConversionCastOp, scf::ForOp, scf::IfOp, scf::WhileOp>(
               op);
  }
  return isScalarType(getElementTypeOrSelf(type));
}

static Step unsupportedStep(std::string what) {
  return [what = std::move(what)](Machine &m) { m.unsupported(what); };
}

Step CompiledProgram::compile(Operation *op) {
  if (returnsOtherTypes(op))
    return unsupportedStep("a return of other types than its function has");
  for (TypeRange types :
       {TypeRange(op->getOperands()), TypeRange(op->getResults())})
    for (Type type : types)
      if (!handlesType(op, type))
        return unsupportedStep(formatv("'{0}' on {1}", op->getName(), type));

  OpTable::Handler handler =
      OpTable::get().handlers.lookup(op->getName().getStringRef());
  if (handler.compile)
    return handler.compile(op, *this);
  if (handler.run)
    return [op, run = handler.run](Machine &m) {
      m.charge(8);
      run(op, m);
    };
  if (isa<linalg::LinalgOp>(op))
    return compileStructured(op, *this);
  if (isCoveredScalarOp(op->getName()) || isa<LLVM::SelectOp>(op) ||
      (op->getNumResults() == 1 && standardSpelling(op->getResult(0))))
    return compileElementwise(op, *this);
  if (isa<vector::PrintOp>(op) ||
      (!op->isRegistered() && !op->getNumRegions() && op->getNextNode()))
    return compileEvent(op);
  return unsupportedStep(formatv("'{0}'", op->getName()));
}

const ScalarKernel &CompiledProgram::kernel(const ScalarOp &op,
                                            ArrayRef<Type> operandTypes) {
  const ScalarKernel &made = kernels.emplace_back(op, operandTypes);
  hasFastMath |=
      made.primitive && made.primitive->fastMath != arith::FastMathFlags::none;
  return made;
}

const ScalarKernel &CompiledProgram::kernel(StringRef name, Type result,
                                            Type operand, unsigned operands,
                                            arith::FastMathFlags flags) {
  if (const ScalarKernel *known =
          named.lookup({name, result, operand, static_cast<unsigned>(flags)}))
    return *known;
  MLIRContext *context = result.getContext();
  NamedAttrList attributes;
  if (flags != arith::FastMathFlags::none)
    attributes.set("fastmath", arith::FastMathFlagsAttr::get(context, flags));
  OperationName op(name, context);
  const ScalarKernel &made =
      kernel({op, attributes.getDictionary(context), result},
             SmallVector<Type>(operands, operand));
  named[{op.getStringRef(), result, operand, static_cast<unsigned>(flags)}] =
      &made;
  return made;
}

Operation *CompiledProgram::resolve(Operation *from, SymbolRefAttr name) {
  Operation *symbol = symbols.lookupNearestSymbolFrom(from, name);
  if (isa_and_nonnull<FunctionOpInterface>(symbol) &&
      !llvm::is_contained(functions, symbol))
    functions.push_back(symbol);
  return symbol;
}

IndexMap::IndexMap(ArrayRef<AffineExpr> expressions, unsigned dimensions,
                   ArrayRef<Slot> operands)
    : operands(operands) {
  for (AffineExpr expression : expressions) {
    Sum &sum = results.emplace_back();
    addTo(sum, expression, dimensions);
    if (isa<AffineDimExpr, AffineSymbolExpr>(expression))
      sum.only = sum.terms.front().slot;
  }
}

IndexMap::IndexMap(ArrayRef<Slot> operands) : operands(operands) {
  for (Slot operand : operands)
    results.push_back({operand});
}

void IndexMap::addTo(Sum &sum, AffineExpr expression, unsigned dimensions) {
  int64_t factor = 1;
  if (expression.getKind() == AffineExprKind::Mul) {
    auto product = cast<AffineBinaryOpExpr>(expression);
    if (auto constant = dyn_cast<AffineConstantExpr>(product.getRHS())) {
      factor = constant.getValue();
      expression = product.getLHS();
    }
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expression);
  if (auto dimension = dyn_cast<AffineDimExpr>(expression)) {
    sum.terms.push_back({factor, operands[dimension.getPosition()]});
  } else if (auto symbol = dyn_cast<AffineSymbolExpr>(expression)) {
    sum.terms.push_back({factor, operands[dimensions + symbol.getPosition()]});
  } else if (!binary) {
    sum.constant +=
        static_cast<uint64_t>(factor) *
        static_cast<uint64_t>(cast<AffineConstantExpr>(expression).getValue());
  } else if (binary.getKind() == AffineExprKind::Add && factor == 1) {
    addTo(sum, binary.getLHS(), dimensions);
    addTo(sum, binary.getRHS(), dimensions);
  } else {
    Nonlinear other{factor, binary.getKind(), std::vector<Sum>(2)};
    addTo(other.sides[0], binary.getLHS(), dimensions);
    addTo(other.sides[1], binary.getRHS(), dimensions);
    sum.others.push_back(std::move(other));
  }
}

int64_t IndexMap::divisorOf(const Nonlinear &division, Machine &m) {
  int64_t divisor = evaluate(division.sides[1], m);
  if (divisor < 1)
    m.undefined("an affine divisor is " + Twine(divisor));
  return divisor;
}

int64_t IndexMap::evaluate(const Sum &sum, Machine &m) {
  int64_t total = sum.constant;
  for (const Term &term : sum.terms)
    total = m.multiplyAdd(term.factor, m.index(term.slot), total);
  for (const Nonlinear &other : sum.others) {
    int64_t a = evaluate(other.sides[0], m), value = 0;
    if (other.kind == AffineExprKind::Add)
      value = m.multiplyAdd(a, 1, evaluate(other.sides[1], m));
    else if (other.kind == AffineExprKind::Mul)
      value = m.multiplyAdd(a, evaluate(other.sides[1], m), 0);
    else if (other.kind == AffineExprKind::Mod)
      value = llvm::mod(a, divisorOf(other, m));
    else if (other.kind == AffineExprKind::FloorDiv)
      value = llvm::divideFloorSigned(a, divisorOf(other, m));
    else
      value = llvm::divideCeilSigned(a, divisorOf(other, m));
    total = m.multiplyAdd(other.factor, value, total);
  }
  return total;
}

Shape IndexMap::evaluate(Machine &m) const {
  Shape values;
  for (size_t i = 0; i < size(); ++i)
    values.push_back(evaluate(i, m));
  return values;
}

bool IndexMap::isPoison(const Sum &sum, Machine &m) {
  bool poison = llvm::any_of(
      sum.terms, [&](const Term &term) { return m[term.slot].cell.poison; });
  for (const Nonlinear &other : sum.others) {
    poison |= isPoison(other.sides[0], m);
    if (other.kind == AffineExprKind::Add || other.kind == AffineExprKind::Mul)
      poison |= isPoison(other.sides[1], m);
    else
      divisorOf(other, m);
  }
  return poison;
}

bool IndexMap::givesPoison(Machine &m) const {
  if (llvm::none_of(operands, [&](Slot slot) { return m[slot].cell.poison; }))
    return false;
  return llvm::count_if(results,
                        [&](const Sum &sum) { return isPoison(sum, m); }) > 0;
}

} // namespace nform::interp
