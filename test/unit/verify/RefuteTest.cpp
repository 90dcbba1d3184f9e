#include "verify/refute/Refute.h"
#include "support/InputError.h"
#include "test/unit/verify/Fixture.h"
#include "verify/Verify.h"
#include "verify/refute/WitnessFile.h"

namespace nform {
namespace {

/// Adds a flag, or else an assumption, if `function` has the attribute.
void grant(Options &options, func::FuncOp function, StringRef attribute) {
  auto text = function->getAttrOfType<StringAttr>(attribute);
  if (!text)
    return;
  if (text == "may-alias")
    options.mayAlias = true;
  else if (text == "fma" || text == "reassociate")
    options.floats = floatModeOf(true, text == "reassociate");
  else
    options.assumptions.push_back(text.str());
}

class RefuteTest : public WithModules {
protected:
  /// Replays the witness on `function`, whichever function it names.
  Outcome replay(const Witness &witness, func::FuncOp function) {
    WitnessFile file = WitnessFile::parse(witness.serialize(), "w", context);
    EXPECT_EQ(file.serialize(), witness.serialize());
    file.function = function.getName();
    Report report;
    return file.replay(function->getParentOfType<ModuleOp>(), {}, report);
  }

  void check(func::FuncOp before, func::FuncOp after) {
    Options options;

    grant(options, after, "given");
    if (auto shows = after->getAttrOfType<StringAttr>("shows")) {
      std::optional<Witness> witness =
          refute(before, after, options, {}, Effort::Thorough);
      ASSERT_TRUE(witness);
      Options limited = options;
      limited.budget.steps = 1'000'000;
      ProofAttempt attempt = attemptProof(before, after, limited);
      EXPECT_FALSE(attempt.proved) << "a false proof";
      ranOut += attempt.ranOut;
      std::string text;
      llvm::raw_string_ostream os(text);
      Report{{witness->finding()}}.printText(os);
      EXPECT_TRUE(StringRef(text).contains(shows)) << text;
      EXPECT_EQ(replay(*witness, before), Outcome::Passed) << text;
      EXPECT_EQ(replay(*witness, after), Outcome::Refuted) << text;
      if (!after->hasAttr("unless"))
        return;
      grant(options, after, "unless");
    }
    std::optional<Witness> alarm =
        refute(before, after, options, {}, Effort::Thorough);
    EXPECT_FALSE(alarm) << alarm->serialize();
  }

  /// A wrong pair on which the prover runs out of steps shows nothing of it.
  void TearDown() override { EXPECT_LE(ranOut, 1U); }
  unsigned ranOut = 0;

  void checkFile(const std::string &name) {
    OwningOpRef<ModuleOp> module = read("refute/" + name);
    for (func::FuncOp after : module->getOps<func::FuncOp>())
      if (auto before = after->getAttrOfType<FlatSymbolRefAttr>("after")) {
        SCOPED_TRACE(after.getName().str());
        check(module->lookupSymbol<func::FuncOp>(before.getAttr()), after);
      }
  }
};

TEST_F(RefuteTest, RoundingIsAWitnessOnlyWhereNothingPermitsIt) {
  checkFile("floats.mlir");
}
TEST_F(RefuteTest, SeesMemoryCallsAndAliases) { checkFile("memory.mlir"); }
TEST_F(RefuteTest, FindsRareSizesAndValues) { checkFile("rare.mlir"); }

TEST_F(RefuteTest, ReplaysSlicesOfLargeRuns) { checkFile("large.mlir"); }

TEST_F(RefuteTest, NoTrapIsProved) { checkFile("traps.mlir"); }

TEST_F(RefuteTest, FollowsHints) {
  // The sizes differ only at 100 * 37 + 11, which is near no constant.
  OwningOpRef<ModuleOp> module = parse(R"(
    func.func @before(%a: tensor<?xi8>) -> i1 {
      %no = arith.constant false
      return %no : i1
    }
    func.func @after(%a: tensor<?xi8>) -> i1 {
      %c0 = arith.constant 0 : index
      %n = tensor.dim %a, %c0 : tensor<?xi8>
      %square = arith.muli %n, %n : index
      %goal = arith.constant 13771521 : index
      %r = arith.cmpi eq, %square, %goal : index
      return %r : i1
    })");
  auto search = [&](ArrayRef<Hint> hints) {
    return refute(module->lookupSymbol<func::FuncOp>("before"),
                  module->lookupSymbol<func::FuncOp>("after"), {}, hints,
                  Effort::Thorough);
  };
  Hint hint;
  hint.sizes[{0, 0}] = 3711;
  EXPECT_TRUE(search(hint));
  // A hint that makes no sense is only a wasted try.
  hint.sizes = {{{0, 0}, INT64_MAX}, {{5, 5}, 1}};
  hint.elements.push_back(
      {0, {-1, 2}, Scalar::poisonOf(IndexType::get(&context))});
  EXPECT_FALSE(search(hint));
}

TEST_F(RefuteTest, RejectsBadWitnessFiles) {
  OwningOpRef<ModuleOp> module =
      parse("func.func @f(%a: memref<2xi8>, %x: f32) { return }");
  const std::string good = R"({"format": "nform-witness", "version": 1,
    "function": "f", "reversed": false, "external_seed": "1",
    "externals_write": false,
    "difference": {"aspect": "value", "output": "arg0", "counterpart": "arg0",
                   "indices": [1], "before": "7", "after": "8"},
    "arguments": [{"buffer": 0, "origin": 0, "offset": 0, "sizes": [2],
                   "strides": [1]}, {"type": "f32", "value": "1.5"}],
    "buffers": [{"type": "i8", "elements": ["2 * 7"]}]})";
  auto outcomeWith = [&](StringRef from, StringRef to) -> std::string {
    std::string text = good;
    text.replace(text.find(from), from.size(), to);
    try {
      Report report;
      return verdictName(WitnessFile::parse(text, "w", context)
                             .replay(*module, {}, report))
          .str();
    } catch (const InputError &error) {
      return error.what();
    }
  };
  const std::string deep(100000, '[');
  const std::tuple<StringRef, StringRef, StringRef> cases[] = {
      {"{", "\xEF\xBB\xBF{", "passed"},
      {"2 * 7", "2 * 8", "refuted"},
      {"2 * 7", "2 * 9", "unknown"},
      {"{", "", "is not JSON"},
      {"{", deep, "nests too deeply"},
      {"nform-witness", "other", "format is not"},
      {"\"version\": 1", "\"version\": 2", "has version 2"},
      {R"("function": "f")", R"("function": "g")", "@g, which is not defined"},
      {"\"reversed\"", "\"other\"", "has no \"reversed\""},
      {"\"value\",", "\"smell\",", "difference.aspect is not"},
      {"2 * 7", "2 * 700", "elements[0] is not a value of its type"},
      {"2 * 7", "7", "reaches outside its buffer"},
      {"2 * 7", "-2 * 7", "has no count"},
      {"2 * 7", "99999999999 * 7", "too large"},
      {"\"i8\"", "\"tensor<2xi8>\"", "buffers[0].type is not"},
      {"\"f32\"", "\"f64\"", "does not fit"},
      {"\"buffer\": 0", "\"buffer\": 1", "position of a buffer"},
      {"[2]", "[3]", "the shape differs"},
      {"\"strides\": [1]", "\"strides\": [-1]", "reaches outside"},
      {"\"strides\": [1]", "\"strides\": []", "the shape differs"}};
  for (auto [from, to, expected] : cases) {
    std::string outcome = outcomeWith(from, to);
    EXPECT_TRUE(StringRef(outcome).contains(expected)) << outcome;
  }
}

} // namespace
} // namespace nform
