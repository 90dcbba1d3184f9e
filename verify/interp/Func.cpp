// func and cf. Machine::run follows the branches.

#include "verify/interp/Machine.h"

namespace nform::interp {

/// What an external function gives the program: a small number that depends on
/// nothing but the seed, the call's place in the trace and `position`.
static Cell externalValue(Machine &m, Type type, uint64_t position) {
  uint64_t random = mix(mix(m.input.seed, m.execution.calls.size()), position);
  return {bitsOfNumber(type, static_cast<double>(random % 8))};
}

static void overwrite(Machine &m, const BufferView &view, uint64_t salt) {
  forEachPoint(view.sizes, [&](ArrayRef<int64_t> at) {
    m.store(view, at, externalValue(m, view.buffer->element, ++salt));
  });
}

/// `callee` is null for an event.
static Data callExternal(Operation *op, StringAttr callee, Data arguments,
                         Machine &m) {
  if (m.parallelDepth())
    m.execution.hasFreeOrder = m.execution.dependsOnOrder = true;
  ++m.writes;
  // A copy of memory is made for each call; this bounds the trace.
  m.charge(64);
  ExternalCall call{op, callee};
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
    if (!callee || global == m.execution.globals.end())
      continue;
    auto name = SymbolRefAttr::get(op->getContext(), contents.global);
    if (cast<memref::GlobalOp>(m.program.resolve(op, name)).isPublic())
      call.globals[contents.global] = record(global->second);
  }
  m.execution.calls.push_back(std::move(call));

  uint64_t salt = 0;
  constexpr uint64_t apart = static_cast<uint64_t>(1) << 32;
  Data results;
  for (Type type : op->getResultTypes()) {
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
    if (callee && m.input.externalsWrite && !view.buffer->readOnly)
      overwrite(m, view, salt += apart);
  return results;
}

static Step compileCall(func::CallOp op, CompiledProgram &program) {
  auto callee =
      cast<FunctionOpInterface>(program.resolve(op, op.getCalleeAttr()));
  return [op, callee](Machine &m) {
    Operation *function = callee;
    Data arguments = m.take(op->getOpOperands());
    Region &body = function->getRegion(0);
    if (body.empty()) {
      m.define(op->getResults(),
               callExternal(op, SymbolTable::getSymbolName(function),
                            std::move(arguments), m));
      return;
    }

    // Each value has one register, so recursion has to save them.
    std::vector<Datum> saved;
    if (llvm::is_contained(m.callStack, function)) {
      m.charge(m.program.slotCount / 4);
      saved.assign(m.thread.registers,
                   m.thread.registers + m.program.slotCount);
    }
    m.callStack.push_back(function);
    Data results = m.runScope(body, std::move(arguments));
    m.callStack.erase(llvm::find(m.callStack, function));
    llvm::move(saved, m.thread.registers);
    m.define(op->getResults(), std::move(results));
  };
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
             callExternal(op, nullptr, m.take(op->getOpOperands()), m));
  };
}

static void runAssert(cf::AssertOp op, Machine &m) {
  if (!m.index(op.getArg()))
    m.undefined("the assertion \"" + op.getMsg() + "\" fails");
}

void addControlOps(OpTable &table) {
  table.compiled<compileCall>();
  table.add<runAssert>();
  table.passive<func::ReturnOp, cf::BranchOp, cf::CondBranchOp, cf::SwitchOp>();
}

} // namespace nform::interp
