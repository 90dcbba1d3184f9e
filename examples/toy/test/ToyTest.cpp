#include "Toy.h"

#include "nform/Api.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

#include <fstream>
#include <gtest/gtest.h>

namespace {
using namespace mlir;
using nform::api::Result;
using nform::api::Verdict;

constexpr const char *rules = TOY_SOURCE "/toy.nf";
constexpr const char *programs = TOY_SOURCE "/test/blur.mlir";

class Toy : public testing::Test {
protected:
  Toy() {
    toy::registerDialect(dialects);
    toy::registerPasses();
    nform::api::registerAll(dialects);
    context.appendDialectRegistry(dialects);
    module = parseSourceFile<ModuleOp>(programs, &context);
  }

  /// Runs a pipeline on `module`, as a driver would, with each pass verified.
  bool runVerified(StringRef pipeline, const nform::api::Words &flags = {}) {
    ScopedDiagnosticHandler keep(
        &context, [&](Diagnostic &diagnostic) { errors += diagnostic.str(); });
    PassManager passes(&context);
    return succeeded(parsePassPipeline(pipeline, passes)) &&
           succeeded(nform::api::verifyEachPass(passes, flags)) &&
           succeeded(passes.run(*module));
  }

  DialectRegistry dialects;
  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  std::string errors;
};

TEST_F(Toy, FormsAreCertified) {
  Result result = nform::api::run({"certify", rules}, dialects);
  EXPECT_EQ(result.exitCode, 0) << result.output << result.messages;
}

/// A pass with a fault of the kind that takes a process down.
struct Crash : PassWrapper<Crash, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Crash)
  StringRef getArgument() const override { return "toy-crash"; }
  void runOnOperation() override { abort(); }
};

TEST_F(Toy, AStepThatCrashesLeavesTheProcessAlive) {
  PassRegistration<Crash>();
  std::string schedule = testing::TempDir() + "toy-crash.mlir",
              form = testing::TempDir() + "toy-crash.nf";
  std::ofstream(schedule) << R"(
    module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op) {
        %0 = transform.apply_registered_pass "toy-crash" to %root
            : (!transform.any_op) -> !transform.any_op
        transform.yield
      }
    })";
  Result result = nform::api::run({"apply", schedule, programs}, dialects);
  EXPECT_EQ(result.verdict, Verdict::Refuted);
  EXPECT_NE(result.messages.find("apply_registered_pass crashed"),
            std::string::npos)
      << result.messages;

  std::ofstream(form) << "version 1\nform crashes {\n  forbid toy.mean\n"
                         "  use pass \"toy-crash\"\n}\n";
  result = nform::api::normalize(*module, "crashes", {"--load", form});
  EXPECT_NE(result.messages.find("normalizing crashed"), std::string::npos)
      << result.messages;
}

TEST_F(Toy, LoweringKeepsItsContract) {
  Result result = nform::api::run({"fuzz", "--contract", "toy-lower", programs,
                                   "--load", rules, "--runs", "30"},
                                  dialects);
  EXPECT_EQ(result.verdict, Verdict::Passed) << result.messages;
}

TEST_F(Toy, FuzzingFindsTheHastyLowering) {
  Result result = nform::api::run(
      {"fuzz", "--pipeline", "toy-lower{hasty}", programs, "--findings", "1"},
      dialects);
  EXPECT_EQ(result.verdict, Verdict::Refuted) << result.messages;
}

TEST_F(Toy, NormalizingReachesTheFormAndKeepsTheMeaning) {
  OwningOpRef<ModuleOp> before = module->clone();
  nform::api::Words flags{"--load", rules};
  EXPECT_EQ(nform::api::check(*module, "toy-free", flags).verdict,
            Verdict::Refuted);
  Result reached = nform::api::normalize(*module, "toy-free", flags);
  EXPECT_EQ(reached.verdict, Verdict::Passed) << reached.messages;
  EXPECT_EQ(nform::api::check(*module, "toy-free", flags).verdict,
            Verdict::Passed);
  EXPECT_EQ(nform::api::verify(*before, *module).verdict, Verdict::Proved);
  EXPECT_EQ(nform::api::check(*module, "toy-less").exitCode, 2);
}

TEST_F(Toy, ADriverVerifiesEachPass) {
  EXPECT_TRUE(runVerified("func.func(toy-lower,cse),lower-affine,"
                          "convert-scf-to-cf,convert-to-llvm,cse",
                          {"--prove-until", "loops"}))
      << errors;
  EXPECT_TRUE(
      StringRef(errors).contains("pass convert-to-llvm is past the end"))
      << errors;
}

TEST_F(Toy, ADriverStopsAtALoweringThatIsNotProved) {
  EXPECT_FALSE(runVerified("toy-lower,lower-affine,convert-to-llvm"));
  EXPECT_TRUE(StringRef(errors).contains("pass convert-to-llvm is not proved"))
      << errors;
}

TEST_F(Toy, ADriverStopsAtAWrongFunctionPass) {
  EXPECT_FALSE(runVerified("func.func(cse,toy-lower{hasty})"));
  EXPECT_TRUE(StringRef(errors).starts_with("pass toy-lower changes"))
      << errors;
}

TEST_F(Toy, ADriverStopsAtAWrongModulePass) {
  EXPECT_FALSE(runVerified("toy-lower{hasty}"));
  EXPECT_TRUE(StringRef(errors).starts_with("pass toy-lower changes"))
      << errors;
}

} // namespace
