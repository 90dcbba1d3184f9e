// The typed API, as a transform author uses it.

#include "Fixture.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

namespace toy {
namespace {
using nform::Outcome;

/// Adds the form `no-twice`, of one predicate and one rule.
void addNoTwice(nform::Session &session) {
  nform::Predicate absent;
  absent.name = "twice-is-absent";
  absent.roots = {"toy.twice"};
  absent.check = [](Operation *op, nform::Workspace &) {
    return nform::Finding::error(op->getLoc(), "this doubles a number");
  };

  nform::Rule toSum;
  toSum.name = "twice-to-sum";
  toSum.roots = {"toy.twice"};
  toSum.apply = [](Operation *op, RewriterBase &rewriter, nform::Workspace &) {
    rewriter.replaceOpWithNewOp<arith::AddIOp>(op, op->getOperand(0),
                                               op->getOperand(0));
    return nform::RuleResult::applied();
  };

  nform::Form form;
  form.name = "no-twice";
  form.predicates = {llvm::cantFail(session.add(absent))};
  form.rules = {llvm::cantFail(session.add(toSum))};
  llvm::cantFail(session.add(form));
}

TEST_F(Toy, ARuleInCppRunsUnderAListener) {
  struct Replacements : RewriterBase::Listener {
    using Listener::notifyOperationReplaced;
    void notifyOperationReplaced(Operation *op, ValueRange) override {
      ops.push_back(op);
    }
    std::vector<Operation *> ops;
  } replacements;
  Block &body = module->lookupSymbol<func::FuncOp>("brighten").front();
  Operation *twice = &body.front(), *mean = twice->getNextNode();
  Location where = twice->getLoc();

  nform::Session session(context);
  addNoTwice(session);
  nform::CheckResult before = session.check(*module, "no-twice");
  ASSERT_EQ(before.outcome, Outcome::Refuted);
  EXPECT_EQ(before.findings.front().position.toLocation(&context), where);

  nform::NormalizeOptions how;
  how.listener = &replacements;
  ASSERT_TRUE(session.normalize(*module, "no-twice", how).reached());
  EXPECT_EQ(replacements.ops, std::vector{twice});
  // An op that no rule replaced is still the same object.
  EXPECT_EQ(body.front().getNextNode(), mean);
  EXPECT_TRUE(mean->getOperand(1).getDefiningOp<arith::AddIOp>());
  EXPECT_EQ(session.check(*module, "no-twice").outcome, Outcome::Passed);
}

TEST_F(Toy, AFormFromAFileKeepsTheMeaning) {
  OwningOpRef<ModuleOp> before = module->clone();
  nform::Session session(context);
  llvm::cantFail(session.load({rules}));
  EXPECT_EQ(session.check(*module, "toy-free").outcome, Outcome::Refuted);
  EXPECT_TRUE(session.normalize(*module, "toy-free").reached());
  EXPECT_EQ(session.check(*module, "toy-free").outcome, Outcome::Passed);
  EXPECT_TRUE(session.verify(*before, *module).isProved());
  EXPECT_EQ(session.check(*module, "toy-less").outcome, Outcome::BadInput);
}

TEST_F(Toy, AFormThatCrashesLeavesTheProcessAlive) {
  nform::Session session(context);
  llvm::cantFail(session.loadText(R"(form crashes {
                                       forbid toy.mean
                                       use pass "toy-crash"
                                     })"));
  EXPECT_EQ(session.normalize(*module, "crashes").stop,
            nform::StopReason::Failed);
}

TEST_F(Toy, TheBlurIsParallelUnlessItsBuffersOverlap) {
  Operation *loop = &module->lookupSymbol<func::FuncOp>("blur").front().front();
  nform::Session session(context);
  EXPECT_TRUE(session.memoryFacts(loop).carriesDependence(loop).isRuledOut());

  nform::Options overlapping;
  overlapping.mayAlias = true;
  EXPECT_EQ(nform::MemoryFacts(loop, overlapping).carriesDependence(loop).kind,
            nform::Answer::Maybe);
}

TEST_F(Toy, ACounterexampleShowsTheOverflowOfTheHastyLowering) {
  module->lookupSymbol("blur")->erase();
  OwningOpRef<ModuleOp> before = module->clone();
  PassManager passes(&context);
  ASSERT_TRUE(succeeded(parsePassPipeline("toy-lower{hasty}", passes)));
  ASSERT_TRUE(succeeded(passes.run(*module)));

  nform::Verdict verdict = nform::api::verify(*before, *module);
  const nform::Counterexample *example = verdict.counterexample();
  ASSERT_TRUE(example);
  EXPECT_EQ(example->function, "brighten");
  APInt x = cast<IntegerAttr>(example->inputs[0]).getValue();
  bool overflows = false;
  (void)x.uadd_ov(x + x, overflows);
  EXPECT_TRUE(overflows);
}

class Driver : public Toy {
protected:
  /// Runs a pipeline on `module`, as a driver would, with each pass verified.
  bool runVerified(StringRef pipeline, const nform::Options &options = {}) {
    ScopedDiagnosticHandler keep(
        &context, [&](Diagnostic &diagnostic) { errors += diagnostic.str(); });
    PassManager passes(&context);
    return succeeded(parsePassPipeline(pipeline, passes)) &&
           succeeded(nform::api::verifyEachPass(passes, options)) &&
           succeeded(passes.run(*module));
  }

  std::string errors;
};

TEST_F(Driver, VerifiesEachPass) {
  nform::Options options;
  options.proveUntil = nform::ProofEnd::Loops;
  EXPECT_TRUE(runVerified("func.func(toy-lower,cse),lower-affine,"
                          "convert-scf-to-cf,convert-to-llvm,cse",
                          options))
      << errors;
  EXPECT_TRUE(
      StringRef(errors).contains("pass convert-to-llvm is past the end"))
      << errors;
}

TEST_F(Driver, ProvesALowering) {
  EXPECT_TRUE(runVerified("toy-lower,lower-affine,convert-to-llvm")) << errors;
}

TEST_F(Driver, StopsAtAWrongFunctionPass) {
  EXPECT_FALSE(runVerified("func.func(cse,toy-lower{hasty})"));
  EXPECT_TRUE(StringRef(errors).starts_with("pass toy-lower changes"))
      << errors;
}

TEST_F(Driver, StopsAtAWrongModulePass) {
  EXPECT_FALSE(runVerified("toy-lower{hasty}"));
  EXPECT_TRUE(StringRef(errors).starts_with("pass toy-lower changes"))
      << errors;
}

} // namespace
} // namespace toy
