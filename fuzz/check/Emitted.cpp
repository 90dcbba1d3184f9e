#include "fuzz/check/Emitted.h"

#include "backends/Toolchain.h"
#include "backends/cpu/Codegen.h"
#include "backends/source/Source.h"
#include "support/InputError.h"
#include "support/Isolate.h"
#include "support/SymbolUses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace nform::fuzz {

std::string ownClang() {
  return NFORM_LLVM_TOOLS "/clang -fuse-ld=lld --rtlib=compiler-rt";
}

constexpr StringLiteral wrapperName = "nform_wrapper";

/// Adds a caller of `function` that has buffers for its vectors, which C cannot
/// pass.
static func::FuncOp wrapForC(func::FuncOp function) {
  auto inMemory = [](Type type) -> Type {
    auto vector = dyn_cast<VectorType>(type);
    return vector ? MemRefType::get(vector.getShape(), vector.getElementType())
                  : type;
  };
  ImplicitLocOpBuilder b(function.getLoc(), function);
  auto wrapper = func::FuncOp::create(
      b, wrapperName,
      b.getFunctionType(
          llvm::map_to_vector(function.getArgumentTypes(), inMemory),
          llvm::map_to_vector(function.getResultTypes(), inMemory)));
  b.setInsertionPointToStart(wrapper.addEntryBlock());
  auto origin = [&](VectorType type) {
    return SmallVector<Value>(type.getRank(),
                              arith::ConstantIndexOp::create(b, 0));
  };
  SmallVector<Value> values(wrapper.getArguments());
  for (auto [value, type] : llvm::zip(values, function.getArgumentTypes()))
    if (auto vector = dyn_cast<VectorType>(type))
      value = vector::TransferReadOp::create(b, vector, value, origin(vector),
                                             std::nullopt);
  values = func::CallOp::create(b, function, values).getResults();
  for (Value &value : values)
    if (auto vector = dyn_cast<VectorType>(value.getType())) {
      Value buffer =
          memref::AllocOp::create(b, cast<MemRefType>(inMemory(vector)));
      vector::TransferWriteOp::create(b, std::exchange(value, buffer), buffer,
                                      origin(vector));
    }
  func::ReturnOp::create(b, values);
  return wrapper;
}

/// A module whose function `caller` passes all on to the wrapper.
static OwningOpRef<ModuleOp> makeCaller(FunctionType type, Location loc) {
  OwningOpRef<ModuleOp> host = ModuleOp::create(loc);
  auto b = ImplicitLocOpBuilder::atBlockEnd(loc, host->getBody());
  auto external = func::FuncOp::create(b, wrapperName, type);
  external.setPrivate();
  external->setAttr("llvm.emit_c_interface", b.getUnitAttr());
  auto caller = func::FuncOp::create(b, "caller", type);
  b.setInsertionPointToStart(caller.addEntryBlock());
  func::ReturnOp::create(
      b, func::CallOp::create(b, external, caller.getArguments()).getResults());
  return host;
}

EmittedCode::EmittedCode(func::FuncOp function, Language language,
                         const std::string &compiler, const Options &options) {
  backend::checkRunnable(function.getFunctionType(), function.getLoc());
  OwningOpRef<ModuleOp> module = FunctionCopy(function).module;
  loadLoweringDialects(module->getContext());
  for (auto each : module->getOps<func::FuncOp>())
    each.setPrivate();
  func::FuncOp wrapper =
      wrapForC(module->lookupSymbol<func::FuncOp>(function.getName()));
  OwningOpRef<ModuleOp> host =
      makeCaller(wrapper.getFunctionType(), function.getLoc());
  if (std::optional<Finding> problem =
          lower(*module, {.options = options,
                          .threads = language == C,
                          .keepsStructure = language == C}))
    throw InputError(*problem);
  std::string text = language == C
                         ? backend::emitC(*module, options)
                         : backend::generateCode(
                               *module, backend::CodeFormat::LlvmIr, {options});

  if (std::error_code error =
          llvm::sys::fs::createTemporaryFile("nform", "so", library))
    throw backend::ToolFailure("cannot make a file: " + error.message());
  remover.setFile(library);
  ToolResult build = runTool(
      {"/bin/sh", "-c", compiler + R"( -shared -fPIC -x "$0" - -o "$1" -lm)",
       language == C ? "c" : "ir", library.str().str()},
      options.budget, text);
  if (build.ending != ProcessResult::Returned)
    throw backend::ToolFailure("the compiler fails: " +
                               build.printed.substr(0, 1000));
  caller.emplace(host->lookupSymbol<func::FuncOp>("caller"), options);
}

backend::NativeRun EmittedCode::run(ArrayRef<backend::HostValue> arguments,
                                    backend::RunOptions how) const {
  how.libraries.push_back(library.str().str());
  return caller->run(arguments, how);
}

} // namespace nform::fuzz
