#include "normalforms/Builtin.h"
#include "normalforms/certify/Witness.h"
#include "rewrite/Engine.h"
#include "rewrite/Scope.h"
#include "rewrite/language/Loader.h"
#include "rewrite/term/Match.h"
#include "rewrite/term/RuleIndex.h"
#include "support/Dialects.h"
#include "support/Files.h"
#include "support/InputError.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace nform {
namespace {

MLIRContext &sharedContext() {
  static MLIRContext *context = [] {
    DialectRegistry dialects;
    registerUpstream(dialects);
    return new MLIRContext(dialects, MLIRContext::Threading::DISABLED);
  }();
  return *context;
}

OwningOpRef<ModuleOp> parseIr(StringRef text) {
  return parseModule(llvm::MemoryBuffer::getMemBufferCopy(text, "in.mlir"),
                     sharedContext());
}

Registry registryWith(StringRef text) {
  Registry registry = makeBuiltinRegistry();
  loadTexts(SourceText{"t.nf", text}, registry, &sharedContext());
  return registry;
}

template <typename Op>
SmallVector<Op> allOps(ModuleOp module) {
  SmallVector<Op> ops;
  module.walk([&](Op op) { ops.push_back(op); });
  return ops;
}

constexpr StringRef noSub = R"(
  form no-sub {
    forbid arith.subi
    rule sub-c: arith.subi(x, const c) => arith.addi(x, const -c)
  })";

constexpr StringRef twoFunctions = R"(
  func.func @easy(%x: i32) -> i32 {
    %c = arith.constant 1 : i32
    %a = arith.subi %x, %c : i32
    return %a : i32
  }
  func.func @stuck(%x: i32, %y: i32) -> i32 {
    %a = arith.subi %x, %y : i32
    return %a : i32
  })";

struct EditCounter : RewriterBase::Listener {
  void notifyOperationInserted(Operation *, OpBuilder::InsertPoint) override {
    ++edits;
  }
  void notifyOperationErased(Operation *op) override { erased.insert(op); }
  unsigned edits = 0;
  DenseSet<Operation *> erased;
};

TEST(Engine, FailureLeavesTheVerySameOpsAndTellsNoListener) {
  Registry registry = registryWith(noSub);
  auto module = parseIr(twoFunctions);
  std::vector<Operation *> ops = opsIn(*module);
  std::string text = printOp(*module);
  Workspace workspace({});
  EditCounter listener;
  NormalizeResult result =
      normalize(*module, registry.forms.get("no-sub"), workspace, {&listener});
  EXPECT_EQ(result.stop, StopReason::Obstructed);
  ASSERT_EQ(result.findings.size(), 1U);
  EXPECT_EQ(result.findings[0].position.line, 8U);
  EXPECT_EQ(opsIn(*module), ops);
  EXPECT_EQ(printOp(*module), text);
  EXPECT_EQ(listener.edits + listener.erased.size(), 0U);
}

TEST(Engine, AListenerHearsOfTheOriginalOpsAndLocationsSurvive) {
  Registry registry = registryWith(noSub);
  auto module = parseIr(twoFunctions);
  arith::SubIOp sub = allOps<arith::SubIOp>(*module).front();
  Location location = sub.getLoc();
  Operation *last = sub->getNextNode();
  Workspace workspace({});
  EditCounter listener;
  ASSERT_TRUE(normalize(sub->getParentOp(), registry.forms.get("no-sub"),
                        workspace, {&listener})
                  .reached());
  EXPECT_TRUE(listener.erased.contains(sub));
  arith::AddIOp add = allOps<arith::AddIOp>(*module).front();
  EXPECT_EQ(add.getLoc(), location);
  EXPECT_EQ(add->getNextNode(), last);
}

TEST(Engine, ANestIsSplitAndItsSiblingLeftAlone) {
  std::string loop = R"(
    affine.for %i = 0 to 8 {
      affine.store %v, %A[%i] : memref<8xf32>
      affine.store %v, %B[%i] : memref<8xf32>
    })";
  auto module = parseIr("func.func @f(%A: memref<8xf32>, %B: memref<8xf32>, "
                        "%v: f32) {" +
                        loop + loop + "\nreturn }");
  auto loops = allOps<affine::AffineForOp>(*module);
  Workspace workspace({});
  EditCounter listener;
  NormalizeResult result =
      normalize(loops[0], builtinRegistry().forms.get("fissioned"), workspace,
                {&listener});
  ASSERT_TRUE(result.reached());
  ASSERT_EQ(result.roots.size(), 2U);
  EXPECT_EQ(result.roots[1]->getNextNode(), loops[1]);
  EXPECT_EQ(loops[1].getBody()->getOperations().size(), 3U);
}

TEST(Engine, EachWayToStopEarlyRestoresTheIr) {
  Registry registry = registryWith(noSub);
  Form form = registry.forms.get("no-sub");
  auto stopOf = [&](const NormalizeOptions &options) {
    auto module = parseIr(twoFunctions);
    std::string text = printOp(*module);
    Workspace workspace({});
    StopReason stop =
        normalize(&module->front(), form, workspace, options).stop;
    EXPECT_EQ(printOp(*module), text);
    return stop;
  };
  EXPECT_EQ(stopOf({.validate = [](const RewriteStep &,
                                   Operation *) { return Finding(); }}),
            StopReason::Rejected);
  Measure constant{"constant", "", [](Operation *, Workspace &) {
                     return SmallVector<uint64_t>{1};
                   }};
  form.measure = &constant;
  EXPECT_EQ(stopOf({.checkMeasures = true}), StopReason::Rejected);
  Rule spender{
      "spender",
      "",
      {"arith.subi"},
      [](Operation *op, RewriterBase &rewriter, Workspace &) -> RuleResult {
        rewriter.replaceOp(op, op->getOperand(0));
        isl::exception::throw_error(isl_error_quota, "spent", __FILE__, 1);
        return {};
      }};
  form.rules = {&spender};
  EXPECT_EQ(stopOf({}), StopReason::OutOfBudget);
}

TEST(Language, MistakesAreNamedAndLocated) {
  std::string deep;
  for (int i = 0; i < 100000; ++i)
    deep += "arith.negf(";
  const std::tuple<std::string, unsigned, StringRef> cases[] = {
      {"version 3", 9, "reads versions 1 and 2"},
      {"from f {}", 1, "did you mean 'form'?"},
      {"form folded {}", 6, "already a form named 'folded'"},
      {"form f extends foldd {}", 16, "did you mean 'folded'?"},
      {"form f extends g {} form g extends f {}", 6, "cycle: f -> g -> f"},
      {"form f { require f }", 18, "declare 'f' before"},
      {"form f { use fold require irreducible }", 27, "cannot say where"},
      {"form f { use pass \"cze\" }", 19, "does not accept this pass"},
      {"form f { use patterns \"canonical\" }", 23, "'canonicalization'?"},
      {"form f { allow arth.* }", 16, "did you mean 'arith'?"},
      {"form f { summary \"open }", 18, "does not end"},
      {"form f {", 9, "found the end of the file"},
      {"rule r: arith.adi(x, y) => x", 9, "unknown op"},
      {"rule r: arith.addi(x) => x", 9, "takes 2 operands"},
      {"rule r: arith.addi(x, 0) => x", 23, "written with 'const'"},
      {"rule r: arith.cmpi(x, x) => const 1", 9, "needs a predicate"},
      {"rule r: arith.andi<nsw>(x, x) => x", 20, "cannot have 'nsw'"},
      {"rule r: arith.addf(x, const 0) => x", 9, "both a float and an integer"},
      {"rule r: arith.addi(x, y) => x if y == 0", 34, "not a constant"},
      {"rule r: arith.addi(x, _) => _", 29, "stands for nothing"},
      {"rule r: arith.addi(x: i99x, x) => x", 23, "MLIR cannot read"},
      {"rule r: arith.addi(x, x) => arith.trunci(arith.extui(x))", 42,
       "not known"},
      {"rule r: " + deep, 713, "terms nest deeper than 64"},
      {"rule r: arith.addi(x, x) => const " + std::string(9999, '('), 99,
       "at most 64 parts"},
      {"contract " + std::string(9999, '{'), 74, "nest deeper than 64"},
  };
  for (const auto &[text, column, message] : cases) {
    SCOPED_TRACE(text.substr(0, 60));
    try {
      registryWith(text);
      ADD_FAILURE() << "accepted";
    } catch (const InputError &error) {
      EXPECT_EQ(error.finding.position, Position("t.nf", 1, column))
          << error.finding.position.column;
      EXPECT_TRUE(StringRef(error.what()).contains(message)) << error.what();
    }
  }
}

std::string arbitraryExpr(int depth) {
  if (depth == 0)
    return *rc::gen::element<std::string>("c", "d", "unsigned(c)", "3", "200",
                                          "width(x)", "smin(x)", "umax(x)");
  std::string a = arbitraryExpr(depth - 1), b = arbitraryExpr(depth - 1);
  if (*rc::gen::inRange(0, 4) == 0)
    return *rc::gen::element<std::string>("-", "~", "!", "abs", "log2",
                                          "is_pow2") +
           "(" + a + ")";
  return "(" + a +
         *rc::gen::element<std::string>(
             " + ", " - ", " * ", " / ", " % ", " & ", " | ", " ^ ", " << ",
             " >> ", " < ", " >= ", " != ", " && ", " || ", " mod ",
             " floordiv ", " ceildiv ", " divides ", " and ", " or ") +
         b + ")";
}

/// What the rule `x + c + d => const EXPR` gives at i8, if it applies.
std::optional<int64_t> computeByRule(const Registry &registry, int c, int d) {
  auto module = parseIr(formatv(R"(func.func @f(%x: i8) -> i8 {{
    %c = arith.constant {0} : i8
    %d = arith.constant {1} : i8
    %0 = arith.subi %x, %c : i8
    %1 = arith.subi %0, %d : i8
    return %1 : i8 })",
                                c, d)
                            .str());
  Workspace workspace({});
  (void)normalize(*module, registry.forms.get("f"), workspace);
  return getConstantIntValue(allOps<func::ReturnOp>(*module)[0].getOperand(0));
}

Registry registryComputing(StringRef expr) {
  Registry registry;
  std::string text = "form f { rule r: arith.subi(arith.subi(x, const c), "
                     "const d) => const " +
                     expr.str() + " }";
  loadTexts(SourceText{"t.nf", text}, registry, &sharedContext());
  return registry;
}

TEST(Arithmetic, IsExactUntilTheResultWraps) {
  const std::pair<StringRef, std::optional<int64_t>> cases[] = {
      {"c + d", 56},
      {"(c + d) / 2", -100},
      {"c * d / 200", 50},
      {"unsigned(c) >> 1", 78},
      {"c >> 1", -50},
      {"c % 7", -2},
      {"(1 << 64) >> 60", 16},
      {"log2(-c)", 6},
      {"c & 4 == 4", 1},
      {"min(c, 3) + max(d, 3)", -97},
      {"1 / (c - d)", {}},
      {"c == d || 1 / (c - d)", 1},
      {"1 << c", {}},
      {"log2(c)", {}},
      {"c mod 7", 5},
      {"c floordiv 7", -15},
      {"c ceildiv 7", -14},
      {"c mod 0", {}},
      {"25 divides c", 1},
      {"-101 < c <= d < 0", 1},
      {"0 > c > d", 0},
      {"not c == 1 and d < 0", 1},
      {"c > 0 or not d < 0", 0}};
  for (auto [expr, value] : cases)
    EXPECT_EQ(computeByRule(registryComputing(expr), -100, -100), value)
        << expr.str();
}

RC_GTEST_PROP(Arithmetic, TheMatcherAndTheCertifierAgree, ()) {
  Registry registry = registryComputing(arbitraryExpr(*rc::gen::inRange(1, 4)));
  const Rule &rule = registry.rules.get("r");
  auto number = rc::gen::oneOf(rc::gen::element(-128, -1, 0, 1, 2, 64, 127),
                               rc::gen::inRange(-128, 128));
  int c = *number, d = *number;

  static certify::Algebra algebra(sharedContext(),
                                  {IntegerType::get(&sharedContext(), 8)}, {});
  certify::Instance instance = algebra.instances(*rule.term, "c").front();
  certify::Reduct result = algebra.resultOf(rule, instance);
  z3::model model(algebra.solverContext);
  for (auto [slot, value] : {std::pair(1, c), std::pair(2, d)}) {
    z3::func_decl name = instance.slots[slot]->value->decl();
    z3::expr bits = algebra.solverContext.bv_val(value, 8);
    model.add_const_interp(name, bits);
  }
  std::optional<int64_t> computed = computeByRule(registry, c, d);
  RC_ASSERT(computed.has_value() ==
            certify::Algebra::holdsIn(model, result.condition));
  if (computed)
    RC_ASSERT(*computed == certify::TreeWitness(algebra, model)
                               .valueOf(*result.tree)
                               .bits.getSExtValue());
}

RC_GTEST_PROP(Algebraic, TheIndexMissesNoRuleAndASecondRunIsIdle, ()) {
  std::string text = "func.func @f(%0: i8, %1: i8) -> i8 {\n";
  int count = *rc::gen::inRange(3, 30);
  for (int n = 2; n <= count; ++n) {
    auto earlier = rc::gen::inRange(std::max(0, n - 3), n);
    if (*rc::gen::inRange(0, 3) == 0)
      text += formatv("%{0} = arith.constant {1} : i8\n", n,
                      *rc::gen::element(-128, -1, 0, 1, 2, 5, 127));
    else
      text += formatv("%{0} = arith.{1} %{2}, %{3} : i8\n", n,
                      *rc::gen::element("addi", "subi", "muli", "andi", "xori",
                                        "shli", "remui", "maxsi"),
                      *earlier, *earlier);
  }
  auto module = parseIr(text + formatv("return %{0} : i8 }", count).str());

  const Form &form = builtinRegistry().forms.get("algebraic");
  RuleIndex index;
  for (const Rule *rule : form.rules)
    index.add(rule);
  static Workspace workspace({});
  for (Operation *op : opsIn(*module)) {
    SmallVector<const Rule *> found;
    index.lookup(index.startFor(op->getName()), op, found);
    for (const Rule *rule : form.rules)
      if (looksAt(*rule, op) && rule->wouldApply(op, workspace))
        RC_ASSERT(llvm::is_contained(found, rule));
  }
  RC_ASSERT(normalize(*module, form, workspace).reached());
  RC_ASSERT(check(*module, form, workspace).findings.empty());
  RC_ASSERT(normalize(*module, form, workspace).steps == 0U);
  workspace.invalidate(&module->front());
}

} // namespace
} // namespace nform
