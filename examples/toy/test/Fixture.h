#ifndef TOY_TEST_FIXTURE_H
#define TOY_TEST_FIXTURE_H

#include "Toy.h"

#include "nform/Api.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"

#include <gtest/gtest.h>

namespace toy {
using namespace mlir;

constexpr const char *rules = TOY_SOURCE "/toy.nf";
constexpr const char *programs = TOY_SOURCE "/test/blur.mlir";

/// A pass with a fault of the kind that takes a process down.
struct Crash : PassWrapper<Crash, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Crash)
  StringRef getArgument() const override { return "toy-crash"; }
  void runOnOperation() override { abort(); }
};

class Toy : public testing::Test {
protected:
  Toy() {
    registerDialect(dialects);
    registerPasses();
    PassRegistration<Crash>();
    nform::api::registerAll(dialects);
    context.appendDialectRegistry(dialects);
    module = parseSourceFile<ModuleOp>(programs, &context);
  }

  DialectRegistry dialects;
  /// With MLIR's default of many threads.
  MLIRContext context;
  OwningOpRef<ModuleOp> module;
};

} // namespace toy

#endif // TOY_TEST_FIXTURE_H
