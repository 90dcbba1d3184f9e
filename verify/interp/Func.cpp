// func and cf. Machine::run follows the branches.

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "verify/interp/Machine.h"

namespace nform::interp {

template <typename OpT>
static Step compileCall(OpT op, CompiledProgram &program) {
  auto name = dyn_cast<SymbolRefAttr>(op.getCallableForCallee());
  auto callee = dyn_cast_or_null<FunctionOpInterface>(
      name ? program.resolve(op, name) : nullptr);
  return [op, callee](Machine &m) {
    Operation *function = callee;
    if (!function)
      m.unsupported("an indirect call");
    Data arguments = m.take(op->getOpOperands());
    Region &body = function->getRegion(0);
    if (body.empty())
      return m.define(op->getResults(),
                      callExternal(m, op, callee, std::move(arguments)));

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

static void runAssert(cf::AssertOp op, Machine &m) {
  if (!m.index(op.getArg()))
    m.undefined("the assertion \"" + op.getMsg() + "\" fails");
}

void addControlOps(OpTable &table) {
  table.compiled<compileCall<func::CallOp>>();
  table.compiled<compileCall<LLVM::CallOp>>();
  table.add<runAssert>();
  table.passive<func::ReturnOp, cf::BranchOp, cf::CondBranchOp, cf::SwitchOp>();
}

} // namespace nform::interp
