// Mutates the AFTER of proved pairs, and fails if the prover accepts a mutant
// that the interpreter shows to differ.
//
// For a longer campaign set NFORM_MUTATE_PAIRS to a folder. A folder in it
// holds before.mlir, after.mlir and perhaps a case.json with "flags"; in a
// file, each function is paired with itself. NFORM_MUTATE_COUNT gives the
// mutants of each pair, NFORM_MUTATE_SEED the seed, and NFORM_MUTATE_FLAGS
// one more flag. With NFORM_MUTATE_THOROUGH set, each proved mutant gets the
// thorough search as well as the quick one.

#include "fuzz/generate/Mutator.h"
#include "test/unit/verify/Fixture.h"
#include "verify/refute/Refute.h"

#include <filesystem>

namespace nform {
namespace {

std::string setting(const char *name, const char *otherwise) {
  const char *text = std::getenv(name);
  return text ? text : otherwise;
}

class MutationTest : public WithModules {
protected:
  /// Whether the prover accepts the pair. It must not if there is a witness.
  bool checkProof(func::FuncOp before, func::FuncOp after, unsigned &refuted) {
    std::optional<Witness> witness =
        refute(before, after, options, {}, Effort::Quick);
    refuted += witness.has_value();
    Options limited = options;
    limited.budget.steps = 1'000'000;
    ProofAttempt attempt = attemptProof(before, after, limited);
    ++attempts;
    ranOut += attempt.ranOut;
    if (!attempt.proved && !attemptByFragments(before, after, limited).proved)
      return false;
    ++proofs;
    limited.budget.steps = 100'000;
    if (!witness && std::getenv("NFORM_MUTATE_THOROUGH"))
      witness = refute(before, after, limited, {}, Effort::Thorough);
    EXPECT_FALSE(witness) << "a false proof: " << witness->finding().message
                          << "\n// BEFORE\n"
                          << printOp(before) << "\n// AFTER\n"
                          << printOp(after);
    return true;
  }

  void mutatePair(func::FuncOp before, ModuleOp after) {
    auto twinIn = [&](ModuleOp module) {
      return module.lookupSymbol<func::FuncOp>(before.getName());
    };
    ++pairs;
    unsigned ignored = 0;
    if (!checkProof(before, twinIn(after), ignored)) {
      // These two are beyond the prover even unchanged.
      EXPECT_TRUE(isCampaign || before.getName() == "swapped_buffers" ||
                  before.getName() == "lanes")
          << before.getName().str() << " is not proved";
      return;
    }
    ++provedPairs;

    ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
    fuzz::Choices choices(rc::Random(
        std::stoull(setting("NFORM_MUTATE_SEED", "1")) + 1000ULL * pairs));
    std::set<std::string> seen = {printOp(twinIn(after))};
    for (int i = 0; i < std::stoi(setting("NFORM_MUTATE_COUNT", "9")); ++i) {
      unsigned kind = i % fuzz::mutationCount;
      OwningOpRef<ModuleOp> module = after.clone();
      func::FuncOp mutant = twinIn(*module);
      if (!fuzz::mutate(mutant, fuzz::Mutation(kind), choices) ||
          failed(verify(mutant)) || !seen.insert(printOp(mutant)).second)
        continue;
      checkProof(before, mutant, refuted[kind]);
      // As BEFORE, a mutant tests what the prover takes to be undefined.
      if (isCampaign)
        checkProof(mutant, before, ignored);
    }
  }

  void mutateAll(const std::filesystem::path &path) {
    SCOPED_TRACE(path.string());
    std::string flags = setting("NFORM_MUTATE_FLAGS", "");
    bool isFolder = std::filesystem::is_directory(path);
    if (isFolder && std::filesystem::exists(path / "case.json"))
      flags += readFile((path / "case.json").string())->getBuffer();
    auto has = [&](const std::string &flag) {
      return flags.starts_with(flag) ||
             StringRef(flags).contains('"' + flag + '"');
    };
    options.floats = floatModeOf(has("--fma"), has("--reassociate"));
    options.mayAlias = has("--may-alias");
    auto side = [&](const char *name) {
      return readModule((isFolder ? path / name : path).string(), context);
    };
    OwningOpRef<ModuleOp> before = side("before.mlir"),
                          after = side("after.mlir");
    for (func::FuncOp function : before->getOps<func::FuncOp>())
      if (function.isPublic())
        mutatePair(function, *after);
  }

  const bool isCampaign = std::getenv("NFORM_MUTATE_PAIRS");

  Options options;
  unsigned pairs = 0, provedPairs = 0, proofs = 0, attempts = 0, ranOut = 0;
  std::array<unsigned, fuzz::mutationCount> refuted = {};
};

TEST_F(MutationTest, NoMutantThatDiffersIsProved) {
  context.loadDialect<affine::AffineDialect>();
  std::set<std::filesystem::path> paths;
  for (const auto &entry : std::filesystem::directory_iterator(
           setting("NFORM_MUTATE_PAIRS", "test/unit/verify/Inputs/mutate")))
    paths.insert(entry.path());
  for (const std::filesystem::path &path : paths)
    mutateAll(path);
  llvm::outs() << provedPairs << " of " << pairs << " pairs proved; "
               << std::reduce(refuted.begin(), refuted.end())
               << " mutants refuted, " << proofs - provedPairs << " proved; "
               << ranOut << " of " << attempts << " proofs ran out of steps\n";
  if (isCampaign)
    return;
  // Some mutants are harmless, and the limits must leave room to prove them.
  EXPECT_GT(proofs, provedPairs);
  // A mutant on which the prover runs out of steps shows nothing.
  EXPECT_LE(ranOut, attempts / 20);
  for (unsigned count : refuted)
    EXPECT_GT(count, 0U);
}

} // namespace
} // namespace nform
