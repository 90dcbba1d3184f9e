#include "rewrite/Engine.h"
#include "rewrite/language/Loader.h"
#include "support/Dialects.h"
#include "support/InputError.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

using namespace nform;

static constexpr StringRef fuzzedProgram = R"(
  func.func @f(%x: i8, %y: f32, %b: i1) -> (i8, f32) {
    %c = arith.constant 2 : i8
    %half = arith.constant 0.5 : f32
    %0 = arith.addi %x, %c : i8
    %1 = arith.muli %0, %c : i8
    %2 = arith.subi %1, %c : i8
    %3 = arith.select %b, %2, %0 : i8
    %4 = arith.addf %y, %half : f32
    return %3, %4 : i8, f32
  })";

// libMLIR is not instrumented, and shares allocators with code that is.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0";
}

/// Any text is refused with an InputError, or gives forms that keep IR valid.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static MLIRContext *context = [] {
    DialectRegistry dialects;
    registerUpstream(dialects);
    return new MLIRContext(dialects, MLIRContext::Threading::DISABLED);
  }();
  Registry registry;
  registry.extensions.try_emplace("contract");
  Declared declared;
  try {
    SourceText source{"input.nf", {reinterpret_cast<const char *>(data), size}};
    declared = loadTexts(source, registry, context);
  } catch (const InputError &) {
    return 0;
  }
  for (const Form *form : declared.forms) {
    auto module = parseSourceString<ModuleOp>(fuzzedProgram, context);
    Workspace workspace({});
    (void)normalize(*module, *form, workspace);
    if (failed(mlir::verify(*module)))
      abort();
  }
  return 0;
}
