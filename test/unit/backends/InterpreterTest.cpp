// Compiled code against the interpreter, which shares nothing with it.

#include "verify/interp/Interpreter.h"
#include "backends/cpu/Executable.h"
#include "backends/data/Arguments.h"
#include "backends/data/Compare.h"
#include "backends/gpu/Gpu.h"
#include "backends/schedules/Defaults.h"
#include "fuzz/check/Emitted.h"
#include "lowering/Register.h"
#include "normalforms/Builtin.h"
#include "schedule/contracts/Load.h"
#include "support/Dialects.h"
#include "support/Files.h"
#include "support/InputError.h"
#include "support/SymbolUses.h"

#include "llvm/Support/FileSystem.h"

#include <gtest/gtest.h>
#include <random>

namespace nform::backend {
namespace {

/// Where the interpreter has poison, anything is right.
void expectRefines(const HostValue &found, const interp::Datum &reference,
                   bool approximate, const std::string &name) {
  ArrayRef<int64_t> shape;
  if (reference.view)
    shape = reference.view->sizes;
  ASSERT_EQ(shape, found.shape()) << name;
  HostValue expected = found;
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

NativeRun runAsC(func::FuncOp function, ArrayRef<HostValue> arguments) {
  return fuzz::EmittedCode(function, fuzz::EmittedCode::C,
                           fuzz::ownClang() + " -Werror -fsanitize=undefined "
                                              "-fsanitize-trap=all",
                           {})
      .run(arguments, {});
}

enum class Route { Fast, Checked, ThroughC, Scheduled, OpenCl };

/// What a default schedule makes of the function.
OwningOpRef<ModuleOp> scheduleFor(const std::string &device,
                                  func::FuncOp function,
                                  const ApplyOptions &how = {}) {
  static const ContractTable contracts = loadContracts(builtinRegistry());
  OwningOpRef<ModuleOp> module = FunctionCopy(function).module;
  ApplyResult result =
      applySchedule(*defaultSchedule(*function.getContext(), {device}), *module,
                    builtinRegistry(), contracts, {}, how);
  EXPECT_EQ(result.outcome, Outcome::Passed);
  return module;
}

/// Under the default schedule, with tiles so small that each loop has several.
NativeRun runScheduled(func::FuncOp function, ArrayRef<HostValue> arguments) {
  OwningOpRef<ModuleOp> module = scheduleFor(
      "cpu", function,
      {.parameters = {{"tile", "8"}, {"depth", "32"}, {"panel_kb", "4"}}});
  return Executable(module->lookupSymbol<func::FuncOp>(function.getName()), {},
                    Executable::Mode::Fast, function.getFunctionType())
      .run(arguments, {.threads = 2});
}

NativeRun runAsOpenCl(func::FuncOp function, ArrayRef<HostValue> arguments) {
  static const DeviceInfo device = findDevice(Driver::OpenCl, {});
  OwningOpRef<ModuleOp> module = scheduleFor("gpu", function);
  lowerToLaunches(*module, {});
  return runOnDevice(device,
                     module->lookupSymbol<func::FuncOp>(function.getName()),
                     arguments, {}, {});
}

NativeRun runBy(Route route, func::FuncOp function,
                ArrayRef<HostValue> arguments) {
  if (route == Route::ThroughC)
    return runAsC(function, arguments);
  if (route == Route::Scheduled)
    return runScheduled(function, arguments);
  if (route == Route::OpenCl)
    return runAsOpenCl(function, arguments);
  return Executable(function, {},
                    route == Route::Fast ? Executable::Mode::Fast
                                         : Executable::Mode::Checked)
      .run(arguments, {.threads = 2});
}

void expectAgreement(func::FuncOp function, ArrayRef<Route> routes,
                     ArrayRef<HostValue> arguments) {
  SCOPED_TRACE(function.getName().str());
  interp::Input input = toInput(function.getArgumentTypes(), arguments);
  interp::Execution reference =
      interp::Interpreter(function).run(input, {.steps = 100'000'000});
  ASSERT_FALSE(reference.stop) << reference.stop->message;

  for (Route route : routes) {
    SCOPED_TRACE(static_cast<int>(route));
    NativeRun run = runBy(route, function, arguments);
    ASSERT_EQ(run.ending, NativeRun::Returned) << run.problem.message;
    EXPECT_EQ(run.leakedBytes, 0U);
    for (auto [i, result] : llvm::enumerate(run.results))
      expectRefines(result, reference.results[i], reference.approximate,
                    formatv("result{0}", i));
    for (auto [i, given] : llvm::enumerate(input.arguments)) {
      if (isa<MemRefType>(function.getArgumentTypes()[i]))
        expectRefines(
            run.arguments[i],
            interp::BufferView(reference.buffers[given.buffer], given.layout),
            reference.approximate, formatv("arg{0}", i));
      else
        EXPECT_TRUE(run.arguments[i] == arguments[i])
            << "arg" << i << " changed";
    }
  }
}

/// Each public function of each file under `folder`.
void expectAgreementUnder(const std::string &folder, ArrayRef<Route> routes,
                          int64_t size = 7) {
  DialectRegistry registry;
  registerUpstream(registry);
  registerScheduleOps(registry);
  registerLowering(registry);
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
        EXPECT_NO_THROW(expectAgreement(
            function, routes, makeArguments(function, {.size = size}, {})))
            << function.getName().str();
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

TEST(DefaultSchedule, AgreesWithTheInterpreterOnTheKernels) {
  expectAgreementUnder("examples/kernels", Route::Scheduled, 19);
}

TEST(DefaultSchedule, AgreesWithTheInterpreterOnEachKindOfNest) {
  expectAgreementUnder("test/lit/default/Inputs", Route::Scheduled, 41);
}

/// Tries floats from all over the range, and the special ones.
TEST(CompiledCode, HasExpAndTanhWithinTwoUnitsInTheLastPlace) {
  DialectRegistry registry;
  registerUpstream(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(R"(
    func.func @f(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
      %exp = math.exp %x : tensor<?xf32>
      %tanh = math.tanh %x : tensor<?xf32>
      return %exp, %tanh : tensor<?xf32>, tensor<?xf32>
    })",
                                                             &context);
  auto function = module->lookupSymbol<func::FuncOp>("f");
  constexpr uint32_t count = 1 << 20;
  std::vector<HostValue> x = makeArguments(function, {.size = count}, {});
  for (uint32_t i = 0; i < count; ++i)
    x[0].setBits(i, APInt(32, i << 12 | (i % 2 ? i * 2654435761U >> 20 : 0)));
  NativeRun run = Executable(function, {}).run(x, {});
  ASSERT_EQ(run.ending, NativeRun::Returned);
  for (uint32_t i = 0; i < count; ++i) {
    double input = x[0].bits(i).bitsToFloat();
    for (auto [result, exact] : llvm::zip(
             run.results, std::array{std::exp(input), std::tanh(input)})) {
      float found = result.bits(i).bitsToFloat(),
            nearest = static_cast<float>(exact);
      if (std::isnan(exact) || std::isinf(nearest) || exact == 0) {
        ASSERT_TRUE(std::isnan(exact)
                        ? std::isnan(found)
                        : found == nearest &&
                              std::signbit(found) == std::signbit(nearest))
            << input;
        continue;
      }
      double unit = std::ldexp(1.0, std::max(std::ilogb(exact), -126) - 23);
      ASSERT_LT(std::abs(found - exact), 2 * unit) << input;
    }
  }
}

/// Operands whose exact result lies on or beside a tie between two halves, in
/// all of the range.
void expectHalvesRoundOnce(ArrayRef<Route> routes) {
  DialectRegistry registry;
  registerUpstream(registry);
  registerScheduleOps(registry);
  registerLowering(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937_64 random(1);
  auto fewBits = [&](unsigned width) {
    uint64_t bits = 0;
    for (unsigned left = random() % 7; left; --left)
      bits |= uint64_t{1} << random() % width;
    return random() % 2 ? bits : random() % 2 ? -bits : random();
  };
  for (StringRef half : {"f16", "bf16"}) {
    std::string text = formatv(R"(
      !h = tensor<?x{0}>
      func.func @f(%a: !h, %b: !h, %c: !h, %i: tensor<?xi64>, %d: tensor<?xf64>)
          -> (!h, !h, !h, !h) {{
        %fused = math.fma %a, %b, %c : !h
        %signed = arith.sitofp %i : tensor<?xi64> to !h
        %unsigned = arith.uitofp %i : tensor<?xi64> to !h
        %narrow = arith.truncf %d : tensor<?xf64> to !h
        return %fused, %signed, %unsigned, %narrow : !h, !h, !h, !h
      })",
                               half);
    OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, &context);
    auto function = module->lookupSymbol<func::FuncOp>("f");
    constexpr int64_t count = 100'000;
    std::vector<HostValue> x = makeArguments(function, {.size = count}, {});
    for (int64_t i = 0; i < count; ++i) {
      for (HostValue &factor : MutableArrayRef(x).take_front(3))
        factor.setBits(i,
                       APInt(64, (random() & 0xFC00) ^ fewBits(16)).trunc(16));
      // One bit, one that makes a tie, and perhaps a far smaller one.
      uint64_t tie = uint64_t{1} << (half == "f16" ? 41 : 44);
      x[3].setBits(
          i, APInt(64, ((uint64_t{1} << 52 | tie | fewBits(40) % tie) << 11 >>
                        random() % 50)));
      x[4].setBits(
          i, APInt(64, (880 + random() % 280) << 52 | tie | fewBits(40) % tie));
    }
    expectAgreement(function, routes, x);
  }
}

TEST(CompiledCode, RoundsToAHalfOnce) {
  expectHalvesRoundOnce({Route::Fast, Route::ThroughC});
}

class OnOpenCl : public testing::Test {
  void SetUp() override {
    // PoCL's time goes to compiling: it need not copy a kernel for each size.
    setenv("POCL_WORK_GROUP_METHOD", "loops", 0);
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
    try {
      findDevice(Driver::OpenCl, {});
    } catch (const InputError &error) {
      GTEST_SKIP() << error.what();
    }
  }
};

TEST_F(OnOpenCl, EachKindOfOpAgreesWithTheInterpreter) {
  expectAgreementUnder("test/unit/backends/Inputs", Route::OpenCl);
}

TEST_F(OnOpenCl, AHalfIsRoundedOnce) { expectHalvesRoundOnce(Route::OpenCl); }

TEST_F(OnOpenCl, TheKernelsAgreeWithTheInterpreter) {
  const char *folder = getenv("NFORM_KERNELS");
  expectAgreementUnder(folder ? folder : "examples/kernels", Route::OpenCl);
}

} // namespace
} // namespace nform::backend
