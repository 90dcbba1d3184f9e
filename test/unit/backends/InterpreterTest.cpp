// Compiled code against the interpreter, which shares nothing with it.

#include "verify/interp/Interpreter.h"
#include "backends/Toolchain.h"
#include "backends/cpu/Executable.h"
#include "backends/data/Arguments.h"
#include "backends/data/Compare.h"
#include "backends/source/Source.h"
#include "support/Dialects.h"
#include "support/Files.h"

#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Program.h"

#include <gtest/gtest.h>

namespace nform::backend {
namespace {

interp::Input toInput(TypeRange types, ArrayRef<Datum> arguments) {
  interp::Input input;
  for (auto [type, datum] : llvm::zip(types, arguments)) {
    auto shaped = dyn_cast<ShapedType>(type);
    if (!shaped) {
      input.arguments.push_back({datum.bits(0).getSExtValue()});
      continue;
    }
    interp::Layout layout = interp::Layout::of(shaped, datum.shape());
    std::vector<int64_t> bits(layout.extent());
    size_t next = 0;
    interp::forEachPoint(layout.sizes, [&](ArrayRef<int64_t> point) {
      bits[layout.cellOf(point)] = datum.bits(next++).getSExtValue();
    });
    input.arguments.push_back(
        {0, static_cast<int>(input.buffers.size()), layout});
    input.buffers.push_back({datum.element(), std::move(bits)});
  }
  return input;
}

/// Where the interpreter has poison, anything is right.
void expectRefines(const Datum &found, const interp::Datum &reference,
                   bool approximate, const std::string &name) {
  ArrayRef<int64_t> shape;
  if (reference.view)
    shape = reference.view->sizes;
  ASSERT_EQ(shape, found.shape()) << name;
  Datum expected = found;
  size_t next = 0;
  interp::forEachPoint(shape, [&](ArrayRef<int64_t> point) {
    interp::Cell cell =
        reference.view ? reference.view->at(point) : reference.cell;
    if (!cell.poison)
      expected.setBits(next, interp::toScalar(found.element(), cell).bits);
    ++next;
  });
  // For transcendental functions: a few units in the last place.
  double tolerance = roundingTolerance(found.element());
  Comparison comparison =
      compare(expected, found, approximate ? 8 * tolerance * tolerance : 0);
  EXPECT_EQ(comparison.mismatches, 0U)
      << name << found.formatPosition(comparison.firstMismatch) << " is "
      << found.format(comparison.firstMismatch) << ", not "
      << expected.format(comparison.firstMismatch);
}

/// Makes `function` private, behind one that has buffers for its vectors, which
/// C cannot pass.
func::FuncOp wrapForC(func::FuncOp function) {
  auto inMemory = [](Type type) -> Type {
    auto vector = dyn_cast<VectorType>(type);
    return vector ? MemRefType::get(vector.getShape(), vector.getElementType())
                  : type;
  };
  ImplicitLocOpBuilder b(function.getLoc(), function);
  auto wrapper = func::FuncOp::create(
      b, "wrapper",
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

/// Writes the function as C, builds that, and calls it through its interface.
Execution runAsC(func::FuncOp function, ArrayRef<Datum> arguments) {
  OwningOpRef<ModuleOp> module = function->getParentOfType<ModuleOp>().clone();
  loadLoweringDialects(module->getContext());
  for (auto other :
       llvm::make_early_inc_range(module->getOps<func::FuncOp>())) {
    if (other.isPublic() && other.getName() != function.getName())
      other.erase();
    else
      other.setPrivate();
  }
  func::FuncOp wrapper =
      wrapForC(module->lookupSymbol<func::FuncOp>(function.getName()));
  if (std::optional<Finding> problem = lower(*module, {.keepsStructure = true}))
    throw InputError(*problem);

  SmallString<128> source, library;
  EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("nform", "c", source));
  EXPECT_FALSE(llvm::sys::fs::createTemporaryFile("nform", "so", library));
  llvm::FileRemover sourceRemover(source), libraryRemover(library);
  writeFile(source, emitC(*module, {}));
  StringRef compiler = NFORM_LLVM_TOOLS "/clang";
  EXPECT_EQ(llvm::sys::ExecuteAndWait(
                compiler,
                {compiler, "-std=c11", "-Werror", "-shared", "-fPIC",
                 "-fuse-ld=lld", "--rtlib=compiler-rt", "-fsanitize=undefined",
                 "-fsanitize-trap=all", source, "-o", library, "-lm"}),
            0);

  OwningOpRef<ModuleOp> host = ModuleOp::create(function.getLoc());
  auto b = ImplicitLocOpBuilder::atBlockEnd(function.getLoc(), host->getBody());
  auto external = func::FuncOp::create(b, "wrapper", wrapper.getFunctionType());
  external.setPrivate();
  external->setAttr("llvm.emit_c_interface", b.getUnitAttr());
  auto caller = func::FuncOp::create(b, "caller", wrapper.getFunctionType());
  b.setInsertionPointToStart(caller.addEntryBlock());
  func::ReturnOp::create(
      b, func::CallOp::create(b, external, caller.getArguments()).getResults());
  return Executable(caller, {})
      .run(arguments, {.libraries = {library.str().str()}});
}

enum class Route { Fast, Checked, ThroughC };

Execution runBy(Route route, func::FuncOp function, ArrayRef<Datum> arguments) {
  if (route == Route::ThroughC)
    return runAsC(function, arguments);
  return Executable(function, {},
                    route == Route::Fast ? Executable::Mode::Fast
                                         : Executable::Mode::Checked)
      .run(arguments, {.threads = 2});
}

void expectAgreement(func::FuncOp function, ArrayRef<Route> routes) {
  SCOPED_TRACE(function.getName().str());
  std::vector<Datum> arguments = makeArguments(function, {.size = 7}, {});
  interp::Input input = toInput(function.getArgumentTypes(), arguments);
  interp::Execution reference =
      interp::Interpreter(function).run(input, {.steps = 100'000'000});
  ASSERT_FALSE(reference.stop) << reference.stop->message;

  for (Route route : routes) {
    SCOPED_TRACE(static_cast<int>(route));
    Execution run = runBy(route, function, arguments);
    ASSERT_EQ(run.ending, Execution::Returned) << run.problem.message;
    EXPECT_EQ(run.leakedBytes, 0U);
    for (auto [i, result] : llvm::enumerate(run.results))
      expectRefines(result, reference.results[i], reference.approximate,
                    formatv("result{0}", i));
    for (auto [i, given] : llvm::enumerate(input.arguments)) {
      if (isa<MemRefType>(function.getArgumentTypes()[i]))
        expectRefines(
            run.arguments[i],
            interp::View(reference.buffers[given.buffer], given.layout),
            reference.approximate, formatv("arg{0}", i));
      else
        EXPECT_TRUE(run.arguments[i] == arguments[i])
            << "arg" << i << " changed";
    }
  }
}

/// Each public function of each file under `folder`.
void expectAgreementUnder(const std::string &folder, ArrayRef<Route> routes) {
  DialectRegistry registry;
  registerUpstream(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  std::error_code error;
  int functions = 0;
  for (llvm::sys::fs::recursive_directory_iterator file(folder, error), end;
       file != end; file.increment(error)) {
    if (!StringRef(file->path()).ends_with(".mlir"))
      continue;
    SCOPED_TRACE(file->path());
    OwningOpRef<ModuleOp> module = readModule(file->path(), context);
    for (func::FuncOp function : module->getOps<func::FuncOp>())
      if (function.isPublic()) {
        EXPECT_NO_THROW(expectAgreement(function, routes));
        ++functions;
      }
    std::vector<RuntimeCheck> checks;
    std::optional<Finding> problem =
        lower(*module, {.checks = &checks, .checkContracts = true});
    EXPECT_FALSE(problem) << problem->message << ", "
                          << problem->notes.back().message;
  }
  EXPECT_GT(functions, 0);
}

TEST(CompiledCode, AgreesWithTheInterpreterOnEachKindOfOp) {
  expectAgreementUnder("test/unit/backends/Inputs",
                       {Route::Fast, Route::Checked, Route::ThroughC});
}

/// NFORM_KERNELS names another folder to try.
TEST(CompiledCode, AgreesWithTheInterpreterOnTheKernels) {
  const char *folder = getenv("NFORM_KERNELS");
  expectAgreementUnder(folder ? folder : "examples/kernels",
                       {Route::Fast, Route::ThroughC});
}

} // namespace
} // namespace nform::backend
