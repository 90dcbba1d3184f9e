#include "nform/Api.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

namespace nform {
namespace {

constexpr StringLiteral shiftLoop = R"(
  func.func @shift(%a: memref<?xi32>, %b: memref<8xi32>, %at: memref<8xindex>, %n: index) {
    affine.for %i = 1 to %n {
      %x = affine.load %a[%i - 1] {name = "read"} : memref<?xi32>
      affine.store %x, %a[%i] {name = "write"} : memref<?xi32>
    } {name = "serial"}
    affine.for %i = 0 to 8 {
      %k = affine.load %at[%i] {name = "inside"} : memref<8xindex>
      %x = memref.load %b[%k] {name = "gather"} : memref<8xi32>
      affine.store %x, %b[%i] : memref<8xi32>
    } {name = "indirect"}
    return
  })";

constexpr StringLiteral sum = R"(
  func.func @f(%x: i32, %y: i32) -> i32 {
    %s = arith.addi %x, %y {name = "sum"} : i32
    return %s : i32
  })";

/// The parameter says whether the context has threads.
class SessionTest : public testing::TestWithParam<bool> {
protected:
  SessionTest() {
    DialectRegistry registry;
    api::registerAll(registry);
    context.appendDialectRegistry(registry);
    context.enableMultithreading(GetParam());
  }

  ModuleOp parse(StringRef text) {
    modules.push_back(parseSourceString<ModuleOp>(text, &context, "test.mlir"));
    return *modules.back();
  }
  Operation *named(StringRef name) {
    Operation *found = nullptr;
    modules.back()->walk([&](Operation *op) {
      if (op->getAttr("name") == StringAttr::get(&context, name))
        found = op;
    });
    return found;
  }
  ModuleOp scheduleOf(StringRef pass) {
    return parse(
        formatv(R"(module attributes {{transform.with_named_sequence} {{
      transform.named_sequence @__transform_main(%root: !transform.any_op) {{
        %0 = transform.apply_registered_pass "{0}" to %root : (!transform.any_op) -> !transform.any_op
        transform.yield
      }})",
                pass)
            .str());
  }

  MLIRContext context;
  std::vector<OwningOpRef<ModuleOp>> modules;
  Session session{context};
};

INSTANTIATE_TEST_SUITE_P(Threads, SessionTest, testing::Bool());

std::string mistakeIn(llvm::Error error) {
  return llvm::toString(std::move(error));
}

/// Makes a difference of each sum.
void spoilSums(Operation *root, RewriterBase &rewriter) {
  root->walk([&](arith::AddIOp op) {
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<arith::SubIOp>(op, op.getLhs(), op.getRhs());
  });
}

struct SpoilPass : PassWrapper<SpoilPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SpoilPass)
  StringRef getArgument() const override { return "spoil-sums"; }
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    spoilSums(getOperation(), rewriter);
  }
};
const PassRegistration<SpoilPass> spoilPass;

TEST_P(SessionTest, AWrongRuleInCppDoesNotApply) {
  ModuleOp module = parse(sum);
  Operation *original = named("sum");
  ASSERT_EQ(
      mistakeIn(session
                    .add(Rule{.name = "spoil",
                              .roots = {"arith.addi"},
                              .apply =
                                  [](Operation *op, RewriterBase &rewriter,
                                     Workspace &) {
                                    spoilSums(op, rewriter);
                                    return RuleResult::applied();
                                  }})
                    .takeError()),
      "");
  ASSERT_EQ(mistakeIn(session.loadText(
                "form no-sum { forbid arith.addi  use spoil }")),
            "");
  EXPECT_EQ(session.normalize(module, "no-sum").stop, StopReason::Obstructed);
  EXPECT_EQ(named("sum"), original);
}

TEST_P(SessionTest, AFailedLoadLeavesNothing) {
  std::string good = "form first { forbid arith.addi }\n";
  std::string mistake = mistakeIn(
      session.loadText(good + "form second extends nothing {}", "mine.nf"));
  EXPECT_TRUE(StringRef(mistake).starts_with("mine.nf:2:")) << mistake;
  EXPECT_FALSE(session.findForm("first"));
  EXPECT_EQ(mistakeIn(session.loadText(good)), "");
  EXPECT_EQ(session.check(parse(sum), "first").outcome, Outcome::Refuted);
}

TEST_P(SessionTest, ARecordNeedsItsPartsAndAFreeName) {
  const Form *folded = session.findForm("folded");
  EXPECT_NE(mistakeIn(session.add(Rule{.name = "idle"}).takeError()), "");
  EXPECT_NE(
      mistakeIn(
          session.add(Form{.name = "folded", .extends = {folded}}).takeError()),
      "");
  EXPECT_NE(
      mistakeIn(
          session.add(Form{.name = "mine", .extends = {nullptr}}).takeError()),
      "");
  EXPECT_NE(mistakeIn(session.add(
                Contract{.name = "step", .required = {{"nothing"}}})),
            "");
  const Form *mine =
      llvm::cantFail(session.add(Form{.name = "mine", .extends = {folded}}));
  EXPECT_TRUE(mine->implies(*session.findForm("folded")));
}

TEST_P(SessionTest, BadInputIsAnOutcome) {
  MLIRContext other;
  OwningOpRef<ModuleOp> foreign = ModuleOp::create(UnknownLoc::get(&other));
  EXPECT_EQ(session.check(*foreign, "folded").outcome, Outcome::BadInput);
  EXPECT_EQ(session.normalize(nullptr, "folded").stop, StopReason::BadInput);
  EXPECT_EQ(session.verify(parse(sum), *foreign).outcome(), Outcome::BadInput);
  EXPECT_EQ(session.apply(parse(sum), parse(sum)).outcome, Outcome::BadInput);
  EXPECT_EQ(api::verify(parse(sum), parse(sum), {.assumptions = {"arg0 <"}})
                .outcome(),
            Outcome::BadInput);
}

TEST_P(SessionTest, ACounterexampleHasTheElementsOfAStridedBuffer) {
  auto text = [](StringRef result) {
    return formatv(
               R"(func.func @f(%m: memref<2x3xi8, strided<[7, 2], offset: 1>>, %x: f32) -> i1 {{
      %v = affine.load %m[1, 2] : memref<2x3xi8, strided<[7, 2], offset: 1>>
      %c = arith.constant 77 : i8
      %hit = arith.cmpi eq, %v, %c : i8
      %never = arith.constant false
      return %{0} : i1 })",
               result)
        .str();
  };
  for (bool isolate : {true, false}) {
    Verdict verdict = api::verify(parse(text("hit")), parse(text("never")),
                                  {.isolate = isolate});
    const Counterexample *example = verdict.counterexample();
    ASSERT_TRUE(example);
    EXPECT_EQ(example->output, "result 0");
    auto elements = cast<DenseElementsAttr>(example->inputs[0]);
    EXPECT_EQ(elements.getType().getShape(), (ArrayRef<int64_t>{2, 3}));
    EXPECT_EQ((elements.getValues<int8_t>()[{1, 2}]), 77);
    EXPECT_TRUE(isa<FloatAttr>(example->inputs[1]));
  }
}

TEST_P(SessionTest, ProofsRunInAChildProcess) {
  ModuleOp before = parse(sum), after = parse(sum);
  named("sum")->insertOperands(0, named("sum")->getOperand(1));
  named("sum")->eraseOperand(2);
  rusage children{}, later{};
  for (bool isolate : {false, true}) {
    getrusage(RUSAGE_CHILDREN, &children);
    EXPECT_TRUE(api::verify(before, after, {.isolate = isolate}).isProved());
    getrusage(RUSAGE_CHILDREN, &later);
    EXPECT_EQ(later.ru_minflt > children.ru_minflt, isolate);
  }
}

TEST_P(SessionTest, AnswersQuestionsAboutMemory) {
  ModuleOp module = parse(shiftLoop);
  auto function = module.lookupSymbol<func::FuncOp>("shift");
  MemoryFacts facts = session.memoryFacts(function);
  EXPECT_EQ(facts.carriesDependence(named("serial")).kind, Answer::Yes);
  EXPECT_EQ(facts.carriesDependence(named("indirect")).kind, Answer::Maybe);
  EXPECT_EQ(facts.carriesDependence(named("read")).kind, Answer::Maybe);

  FailureOr<SmallVector<MemoryDependence>> found =
      facts.dependences(named("serial"));
  ASSERT_TRUE(succeeded(found));
  ASSERT_EQ(found->size(), 1U);
  EXPECT_EQ(found->front().source, named("write"));
  EXPECT_EQ(found->front().sink, named("read"));

  EXPECT_EQ(facts.mayOverrun(named("inside")).kind, Answer::No);
  EXPECT_EQ(facts.mayOverrun(named("write")).kind, Answer::Yes);
  EXPECT_NE(facts.mayOverrun(named("gather")).kind, Answer::No);
  EXPECT_EQ(
      facts.mayAlias(function.getArgument(0), function.getArgument(1)).kind,
      Answer::No);
  EXPECT_EQ(
      facts.mayAlias(function.getArgument(0), function.getArgument(0)).kind,
      Answer::Maybe);
}

TEST_P(SessionTest, FactsFollowEditsBetweenCalls) {
  ModuleOp module = parse(shiftLoop);
  auto function = module.lookupSymbol<func::FuncOp>("shift");
  Operation *loop = named("serial");
  EXPECT_EQ(session.memoryFacts(loop).carriesDependence(loop).kind,
            Answer::Yes);
  cast<affine::AffineLoadOp>(named("read")).setMemRef(function.getArgument(1));
  EXPECT_EQ(session.memoryFacts(loop).carriesDependence(loop).kind, Answer::No);
  // An edit of another function counts too: a caller may pass one buffer twice.
  OpBuilder b(function);
  auto caller = func::FuncOp::create(b, function.getLoc(), "caller",
                                     function.getFunctionType());
  b.setInsertionPointToStart(caller.addEntryBlock());
  func::CallOp::create(b, function.getLoc(), function, caller.getArguments());
  func::ReturnOp::create(b, function.getLoc());
  EXPECT_EQ(session.memoryFacts(loop).carriesDependence(loop).kind,
            Answer::Maybe);
}

TEST_P(SessionTest, ApplyAndLintProveEachStep) {
  ApplyResult right = session.apply(scheduleOf("lower-affine"),
                                    parse(shiftLoop), {.verify = true});
  EXPECT_EQ(right.outcome, Outcome::Proved);
  ASSERT_EQ(right.steps.size(), 1U);
  EXPECT_EQ(right.steps[0].status, ProofStep::Proved);
  EXPECT_EQ(session.lint(scheduleOf("lower-affine"), parse(shiftLoop)).outcome,
            Outcome::Proved);

  ModuleOp spoiling = scheduleOf("spoil-sums");
  EXPECT_EQ(session.lint(spoiling).outcome, Outcome::Passed);
  EXPECT_EQ(session.lint(spoiling, parse(sum)).outcome, Outcome::Refuted);
  ApplyResult wrong = session.apply(spoiling, parse(sum), {.verify = true});
  EXPECT_EQ(wrong.outcome, Outcome::Refuted);
  ASSERT_TRUE(wrong.counterexample);
  EXPECT_NE(cast<IntegerAttr>(wrong.counterexample->inputs[1]).getInt(), 0);
}

TEST_P(SessionTest, AContractInCppGetsItsEnabler) {
  ASSERT_EQ(mistakeIn(session.add(Contract{.kind = Contract::Kind::Pass,
                                           .name = "symbol-dce",
                                           .required = {{"algebraic"}}})),
            "");
  ModuleOp schedule = scheduleOf("symbol-dce");
  ModuleOp payload = parse(R"(func.func @f(%x: i32) -> i32 {
    %s = arith.subi %x, %x {name = "zero"} : i32
    return %s : i32 })");
  EXPECT_EQ(session.apply(schedule, payload).outcome, Outcome::Passed);
  EXPECT_FALSE(named("zero"));
}

TEST_P(SessionTest, CertifiesAForm) {
  ASSERT_EQ(mistakeIn(session.loadText(R"(
    form right { forbid arith.andi(x, x)  rule same: arith.andi(x, x) => x }
    form wrong { forbid arith.xori(x, x)  rule other: arith.xori(x, x) => x })")),
            "");
  EXPECT_EQ(llvm::cantFail(session.certify("right")).outcome(),
            Outcome::Proved);
  EXPECT_EQ(llvm::cantFail(session.certify("wrong")).outcome(),
            Outcome::Refuted);
}

TEST_P(SessionTest, TheTimeoutIsForEachCall) {
  Session timed(context, {.timeout = std::chrono::hours(1)});
  EXPECT_FALSE(timed.options().budget.deadline);
  EXPECT_TRUE(timed.options().startingNow().budget.deadline);
  ModuleOp before = parse(sum), after = parse(sum);
  named("sum")->setOperand(0, named("sum")->getOperand(1));
  EXPECT_TRUE(timed.verify(before, after).isRefuted());
  ModuleOp lowered = parse(shiftLoop);
  ASSERT_TRUE(session.apply(scheduleOf("lower-affine"), lowered).completed);
  EXPECT_EQ(
      api::verify(parse(shiftLoop), lowered, {.timeout = std::chrono::hours(0)})
          .outcome(),
      Outcome::Unknown);
}

} // namespace
} // namespace nform
