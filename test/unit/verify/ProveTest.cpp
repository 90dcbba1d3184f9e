// The prover alone. In `nform verify` the search for a witness runs first, and
// would hide a false proof.

#include "test/unit/verify/Fixture.h"
#include "verify/interp/Interpreter.h"
#include "verify/refute/Refute.h"
#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include "verify/lockstep/Lockstep.h"
#include "verify/spell/Speller.h"
#include <filesystem>

namespace nform {
namespace {

class ProveTest : public WithModules {
protected:
  static Options optionsFrom(ArrayRef<StringRef> flags) {
    Options options;
    options.floats = floatModeOf(llvm::is_contained(flags, "--fma"),
                                 llvm::is_contained(flags, "--reassociate"));
    options.mayAlias = llvm::is_contained(flags, "--may-alias");
    for (size_t i = 0; i < flags.size(); ++i)
      if (StringRef flag = flags[i]; flag.consume_front("--assume"))
        options.assumptions.push_back(
            (flag.empty() ? flags[i + 1] : flag.trim()).str());
    return options;
  }

  static std::string reasonsOf(const ProofAttempt &attempt) {
    std::string text;
    for (const Finding &finding : attempt.findings)
      text +=
          formatv("line {0}: {1}\n", finding.position.line, finding.message);
    return text;
  }
};

TEST_F(ProveTest, ProvesTheEquivalentPairsOfTheCorpusAndNoOthers) {
  unsigned cases = 0, ranOut = 0;
  for (const auto &entry :
       std::filesystem::recursive_directory_iterator("test/corpus")) {
    if (entry.path().filename() != "case.json")
      continue;
    std::string folder = entry.path().parent_path();
    llvm::json::Value label = llvm::cantFail(
        llvm::json::parse(readFile(entry.path().string())->getBuffer()));
    SmallVector<StringRef> flags;
    for (const llvm::json::Value &flag :
         *label.getAsObject()->getArray("flags"))
      flags.push_back(*flag.getAsString());
    StringRef expected = *label.getAsObject()->getString("expect");
    bool equivalent = expected == "equivalent";
    Options options = optionsFrom(flags);
    options.budget.steps = equivalent ? 100'000'000 : 2'000'000;

    auto before = readModule(folder + "/before.mlir", context);
    auto after = readModule(folder + "/after.mlir", context);
    bool proved = true;
    std::string reasons;
    for (func::FuncOp function : before->getOps<func::FuncOp>()) {
      if (!function.isPublic())
        continue;
      auto twin = after->lookupSymbol<func::FuncOp>(function.getName());
      if (expected == "never-refuted")
        EXPECT_FALSE(refute(function, twin, options, {}, Effort::Thorough))
            << folder;
      ProofAttempt attempt = attemptProof(function, twin, options);
      ranOut += attempt.ranOut;
      proved &= attempt.proved ||
                (!equivalent && !attempt.isVacuous &&
                 attemptByFragments(function, twin, options).proved);
      reasons += reasonsOf(attempt);
    }
    if (expected != "never-refuted")
      EXPECT_EQ(proved, equivalent) << folder << '\n' << reasons;
    ++cases;
  }
  EXPECT_GT(cases, 200U);
  // A wrong pair on which the prover runs out of steps shows nothing.
  llvm::outs() << ranOut << " of " << cases << " cases ran out of steps\n";
  EXPECT_LE(ranOut, cases / 20);
}

/// A function with `same = @f` must be proved equal to @f, and one with
/// `wrong = @f` must not.
TEST_F(ProveTest, ProvesEachFeatureButNotItsWrongTwin) {
  for (std::string name : {"control", "memory", "shapes", "integers", "claims",
                           "floats", "undefined"}) {
    OwningOpRef<ModuleOp> module = read("prove/" + name + ".mlir");
    for (func::FuncOp after : module->getOps<func::FuncOp>()) {
      auto before = after->getAttrOfType<FlatSymbolRefAttr>(
          after->hasAttr("same") ? "same" : "wrong");
      if (!before)
        continue;
      auto flag = after->getAttrOfType<StringAttr>("flag");
      ProofAttempt attempt =
          attemptProof(module->lookupSymbol<func::FuncOp>(before), after,
                       optionsFrom(flag ? flag.getValue() : ""));
      EXPECT_EQ(attempt.proved, after->hasAttr("same"))
          << after.getName().str() << '\n'
          << reasonsOf(attempt);
      EXPECT_FALSE(attempt.ranOut) << after.getName().str();
    }
  }
}

/// Makes each integer operand poison in turn. The interpreter says whether that
/// is undefined; if so AFTER may not do it, and if not BEFORE stays meaningful.
TEST_F(ProveTest, TakesPoisonOperandsAsTheInterpreterDoes) {
  OwningOpRef<ModuleOp> module = read("prove/poison.mlir");
  auto nothing = module->lookupSymbol<func::FuncOp>("nothing");
  auto fails = module->lookupSymbol<func::FuncOp>("fails");
  unsigned undefined = 0, defined = 0;
  auto check = [&](func::FuncOp function, OpOperand &operand) {
    Operation *op = operand.getOwner();
    Value original = operand.get();
    auto builder = OpBuilder::atBlockBegin(&function.front());
    operand.set(
        ub::PoisonOp::create(builder, op->getLoc(), original.getType()));
    SCOPED_TRACE(formatv("operand {0} on line {1}", operand.getOperandNumber(),
                         Position(op->getLoc()).line)
                     .str());
    if (refute(nothing, function, {}, {}, Effort::Quick)) {
      ++undefined;
      EXPECT_FALSE(attemptProof(nothing, function, {}).proved);
    } else {
      ++defined;
      EXPECT_FALSE(attemptProof(function, fails, {}).proved);
    }
    operand.set(original);
  };
  for (func::FuncOp function : module->getOps<func::FuncOp>()) {
    if (function == fails)
      continue;
    ProofAttempt attempt = attemptProof(nothing, function, {});
    ASSERT_TRUE(attempt.proved) << reasonsOf(attempt);
    function.walk([&](Operation *op) {
      for (OpOperand &operand : op->getOpOperands())
        if (operand.get().getType().isIntOrIndex())
          check(function, operand);
    });
  }
  EXPECT_GT(undefined, 50U);
  EXPECT_GT(defined, 10U);
}

/// The model writes the UB conditions of these ops apart from the evaluator.
/// One too many makes proofs vacuous, and one too few lets AFTER be undefined.
TEST_F(ProveTest, TakesAnOpToBeUndefinedJustWhereTheEvaluatorDoes) {
  auto nothing = parse("func.func @f() { return }");
  auto functionOf = [](ModuleOp module) {
    return module.lookupSymbol<func::FuncOp>("f");
  };
  Type type = IntegerType::get(&context, 2);
  std::vector<Scalar> values{Scalar::poisonOf(type)};
  for (uint64_t bits : {0, 1, 2, 3})
    values.push_back({type, APInt(2, bits)});
  auto define = [](const Scalar &value) -> std::string {
    return value.poison
               ? "ub.poison : i2"
               : formatv("arith.constant {0}", value.toAttribute()).str();
  };
  for (StringRef name : {"arith.divsi", "arith.divui", "arith.remsi",
                         "arith.remui", "arith.ceildivsi", "arith.ceildivui",
                         "arith.floordivsi", "arith.shli", "math.ipowi"})
    for (const Scalar &x : values)
      for (const Scalar &y : values) {
        std::string text = formatv("func.func @f() {{\n%x = {0}\n%y = {1}\n"
                                   "%r = {2} %x, %y : i2\nreturn\n}",
                                   define(x), define(y), name);
        auto module = parse(text);
        Operation *op = functionOf(*module).front().back().getPrevNode();
        bool isDefined =
            evaluate(ScalarOp::of(op->getResult(0)), {x, y}).status !=
            Evaluated::Undefined;
        EXPECT_EQ(
            attemptProof(functionOf(*nothing), functionOf(*module), {}).proved,
            isDefined)
            << text;
      }
}

TEST_F(ProveTest, ProvesNothingIfBeforeIsNeverDefined) {
  auto module = parse(R"(
    func.func @f(%a: memref<4xf32>) -> f32 {
      %c4 = arith.constant 4 : index
      %v = memref.load %a[%c4] : memref<4xf32>
      return %v : f32
    })");
  auto function = module->lookupSymbol<func::FuncOp>("f");
  ProofAttempt attempt = attemptProof(function, function, {});
  EXPECT_FALSE(attempt.proved);
  EXPECT_TRUE(StringRef(reasonsOf(attempt)).contains("defined on no input"));
}

TEST_F(ProveTest, ListsTheSizesThatItCovers) {
  auto module = parse(R"(
    func.func @f(%a: tensor<?xi32>, %b: tensor<?xi32>, %m: memref<?xi32>,
                 %n: index, %key: index) -> tensor<?xi32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %v = arith.constant dense<0> : vector<4xi32>
      scf.for %i = %c0 to %n step %c1 {
        vector.transfer_write %v, %m[%i] {in_bounds = [true]}
            : vector<4xi32>, memref<?xi32>
      }
      %sum = arith.addi %a, %b : tensor<?xi32>
      return %sum : tensor<?xi32>
    })");
  auto function = module->lookupSymbol<func::FuncOp>("f");
  EXPECT_EQ(llvm::join(attemptProof(function, function, {}).assumptions, "\n"),
            "memref arguments do not overlap\n"
            "sizes are at most 2^48\n"
            "arg3 of @f is used as a size, and lies within ±2^48\n"
            "@f is defined only where arg3 + 3 <= dim(arg2, 0) or arg3 <= 0\n"
            "@f is defined only where dim(arg0, 0) == dim(arg1, 0)");
}

TEST_F(ProveTest, RunningOutOfStepsIsNoProof) {
  auto module =
      readModule("test/corpus/kernels/3mm--tile/before.mlir", context);
  func::FuncOp function = *module->getOps<func::FuncOp>().begin();
  Options options;
  options.budget.steps = 500;
  ProofAttempt attempt = attemptProof(function, function, options);
  EXPECT_FALSE(attempt.proved);
  EXPECT_TRUE(StringRef(reasonsOf(attempt)).contains("--budget"))
      << reasonsOf(attempt);
}

/// A new release of MLIR may give an op an attribute that changes its meaning.
TEST_F(ProveTest, EachAttributeIsReadOrKnownNotToBe) {
  context.loadAllAvailableDialects();
  std::vector<std::string> names = model::modelledOps(context);
  llvm::append_range(names, std::array{"cf.br", "cf.cond_br", "cf.switch",
                                       "tensor.parallel_insert_slice"});
  std::set<std::string> unread;
  std::set<StringRef> declared, registered;
  for (const std::string &name : names) {
    OperationName op(name, &context);
    ArrayRef<StringRef> read = model::attributesRead(op);
    declared.insert(read.begin(), read.end());
    for (StringAttr attribute : op.getAttributeNames()) {
      registered.insert(attribute);
      if (attribute != "operandSegmentSizes" &&
          !llvm::is_contained(read, attribute.getValue()))
        unread.insert(name + " " + attribute.str());
    }
  }
  EXPECT_EQ(unread, (std::set<std::string>{
                        "func.call arg_attrs", "func.call res_attrs",
                        "gpu.global_id upper_bound", "tensor.gather unique",
                        "vector.scatter alignment",
                        "linalg.generic library_call", "llvm.or isDisjoint",
                        "llvm.uitofp nonNeg", "llvm.zext nonNeg"}));
  for (StringRef attribute : declared)
    EXPECT_TRUE(registered.contains(attribute)) << attribute.str();
}

/// Set NFORM_UPDATE_DOCS to write the page.
TEST_F(ProveTest, TheListOfCoveredOpsIsCurrent) {
  context.loadAllAvailableDialects();
  std::vector<std::string> proved = model::modelledOps(context);
  for (StringRef name : spell::spellingTable().keys())
    proved.push_back(name.str());
  std::vector<std::string> lowered = lockstep::opsWithMeaning();
  std::set<std::string> all(proved.begin(), proved.end());
  all.insert(lowered.begin(), lowered.end());
  for (const std::string &name : interp::coveredOps(context))
    all.insert(name);
  std::map<std::string, std::array<std::vector<std::string>, 3>> byDialect;
  for (const std::string &name : all) {
    OperationName op(name, &context);
    if (!op.hasTrait<OpTrait::IsTerminator>() &&
        name != "tensor.parallel_insert_slice")
      byDialect[op.getDialectNamespace().str()]
               [llvm::is_contained(proved, name)    ? 0
                : llvm::is_contained(lowered, name) ? 1
                                                    : 2]
                   .push_back("`" + op.stripDialect().str() + "`");
  }
  std::string page =
      "# Covered ops\n\n<!-- Generated by test/unit/verify/ProveTest.cpp. "
      "-->\n\n"
      "Terminators are covered with the ops that hold them, and so are "
      "`cf.br`, `cf.cond_br` and `cf.switch`. An op in the third column is "
      "part "
      "of a proof only [in lockstep](lockstep.md). An op in the last column "
      "can be "
      "part of a witness but not of a proof. Any other op gives `unknown`.\n\n"
      "| Dialect | Proofs | Lockstep only | Witnesses only "
      "|\n|---|---|---|---|\n";
  for (const auto &[dialect, ops] : byDialect)
    page += formatv("| `{0}` | {1} | {2} | {3} |\n", dialect,
                    llvm::join(ops[0], ", "), llvm::join(ops[1], ", "),
                    llvm::join(ops[2], ", "));
  if (std::getenv("NFORM_UPDATE_DOCS"))
    writeFile("docs/covered-ops.md", page);
  EXPECT_EQ(readFile("docs/covered-ops.md")->getBuffer(), page);
}

} // namespace
} // namespace nform
