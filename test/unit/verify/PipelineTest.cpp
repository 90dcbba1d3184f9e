#include "verify/pipeline/Pipeline.h"

#include "support/Dialects.h"
#include "support/InputError.h"
#include "verify/driver/Wire.h"
#include "verify/pipeline/ProofChain.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

#include <unistd.h>

namespace nform {
namespace {
using namespace std::chrono_literals;

/// A pass that does whatever it is given.
class FaultyPass : public PassWrapper<FaultyPass, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(FaultyPass)
  StringRef getArgument() const override { return "faulty"; }
  void runOnOperation() override { fault(getOperation()); }

  static inline void (*fault)(ModuleOp);
};

class Pipelines : public testing::Test {
protected:
  Pipelines() : context(MLIRContext::Threading::DISABLED) {
    DialectRegistry dialects;
    registerUpstream(dialects);
    context.appendDialectRegistry(dialects);
    PassRegistration<FaultyPass>();
  }

  OwningOpRef<ModuleOp> returning(int value) {
    std::string text = formatv("func.func @f() -> i32 {{ %c = arith.constant "
                               "{0} : i32 return %c : i32 }",
                               value);
    return parseSourceString<ModuleOp>(text, &context);
  }

  /// The outcome of `cse,faulty,cse`, and the code of its finding.
  std::string runFaulty(void (*fault)(ModuleOp), const Options &options = {}) {
    FaultyPass::fault = fault;
    Report report;
    PipelineResult result = verifyPipeline(
        {*returning(1)}, splitPipeline("cse,faulty,cse"), options, report);
    EXPECT_TRUE(
        StringRef(result.reproducer).contains("builtin.module(faulty)"));
    EXPECT_TRUE(StringRef(report.findings.at(0).message).starts_with("pass 2"));
    return verdictName(result.outcome).str() + " " + report.findings[0].code;
  }

  /// The verdicts on steps to each of `values`, from 0, if one program can be
  /// proved equal to another just where their values differ by an even number.
  std::string chainOf(ArrayRef<int> values) {
    auto valueOf = [](ModuleOp module) {
      int64_t value = 0;
      module.walk([&](arith::ConstantIntOp op) { value = op.value(); });
      return value;
    };
    ProofChain chain(*returning(0), {}, [&](auto pairs, auto &, Goal) {
      std::vector<Verdict> verdicts;
      for (ModulePair pair : pairs)
        verdicts.push_back((valueOf(pair.before) - valueOf(pair.after)) % 2
                               ? Verdict::unknown({}, "odd")
                               : VerdictAccess::trivial());
      return verdicts;
    });
    for (int value : values)
      chain.step("step", {}, *returning(value));
    Report report;
    std::string text = verdictName(chain.finish(report)).str() + ":";
    for (const llvm::json::Value &step : *report.fields.getArray("steps"))
      text += " " + step.getAsObject()->getString("verdict")->str();
    const llvm::json::Object *last = report.fields.getObject("proved_through");
    return text + " through " +
           std::to_string(last ? *last->getInteger("step") : 0);
  }

  MLIRContext context;
};

TEST_F(Pipelines, SplitsAtEachPass) {
  auto split = [](StringRef text) {
    return llvm::join(
        llvm::map_range(splitPipeline(text),
                        [](auto step) { return step.pipeline(); }),
        " ");
  };
  EXPECT_EQ(split("builtin.module( cse , func.func(scf-parallel-loop-tiling"
                  "{parallel-loop-tile-sizes=2,4}),builtin.module(any(cse)))"),
            "builtin.module(cse) builtin.module(func.func(scf-parallel-loop-"
            "tiling{parallel-loop-tile-sizes=2,4})) "
            "builtin.module(builtin.module(any(cse)))");
  EXPECT_EQ(split("func.func(cse),cse"),
            "builtin.module(func.func(cse)) builtin.module(cse)");
  for (StringRef bad : {"", "cse)", "func.func(cse", "cse{", "no-such-pass",
                        "cse{bad=1}", "builtin.module(cse),cse", "cse{} cse"})
    EXPECT_THROW(splitPipeline(bad), InputError) << bad.str();
}

TEST_F(Pipelines, ReportsAPassThatCrashes) {
  EXPECT_EQ(runFaulty([](ModuleOp) { abort(); }), "refuted crash");
}

TEST_F(Pipelines, ReportsAPassThatHangs) {
  Options options;
  options.budget.deadline = Budget::Clock::now() + 1500ms;
  EXPECT_EQ(runFaulty([](ModuleOp) { pause(); }, options), "unknown hang");
}

TEST_F(Pipelines, ReportsAPassThatMakesInvalidIR) {
  EXPECT_EQ(runFaulty([](ModuleOp module) {
              module.walk([](func::ReturnOp op) { op->eraseOperand(0); });
            }),
            "refuted invalid-ir");
}

TEST_F(Pipelines, OnlyAProofAcrossAGapClosesIt) {
  EXPECT_EQ(chainOf({2, 4}), "proved: proved proved through 2");
  EXPECT_EQ(chainOf({2, 3, 5}), "unknown: proved unknown proved through 1");
  EXPECT_EQ(chainOf({1, 3, 4}), "proved: bridged proved proved through 3");
  EXPECT_EQ(chainOf({1, 2, 3}), "unknown: bridged proved unknown through 2");
}

} // namespace
} // namespace nform
