#include "fuzz/generate/Generate.h"
#include "fuzz/generate/Mutator.h"
#include "support/Files.h"
#include "support/InputError.h"
#include "verify/refute/Sizes.h"

namespace nform::fuzz {

/// Mutants run often, so the sizes are kept to short runs.
constexpr uint64_t maxMutantSteps = 2'000'000;

static bool runsOn(interp::Interpreter &interpreter, const Sizes &sizes) {
  // Each kind of data that `makeInput` has.
  return llvm::none_of(llvm::seq(6), [&](int seed) {
    return interpreter
        .run(makeInput(interpreter.function(), sizes, seed),
             {.steps = maxMutantSteps})
        .stop.has_value();
  });
}

std::vector<Sizes> findSizes(FunctionOpInterface function,
                             const Options &options) {
  search::SearchPair subject(function, function, options);
  search::Replay replay(subject);
  replay.limits.steps = maxMutantSteps;
  search::InputMaker maker(subject);
  search::SizeSpace space(replay, maker);
  space.workLimit = 10 * maxMutantSteps;
  std::vector<Sizes> found;
  if (!subject.isComparable || !space.learn())
    return found;
  std::set<search::Point> points;
  for (int64_t size : {5, 3, 2, 0}) {
    std::vector<std::optional<int64_t>> targets;
    for (auto [position, direction] : llvm::enumerate(space.directions))
      targets.emplace_back(direction.isSlack || size == 0
                               ? std::nullopt
                               : std::optional(size + position % 2));
    std::optional<search::Point> point = space.reach(targets);
    if (!point || !points.insert(*point).second)
      continue;
    std::optional<interp::Input> input = maker.make({*point}, maxMutantSteps);
    if (!input)
      continue;
    Sizes sizes(subject.argumentCount);
    for (auto [size, given, parameter] :
         llvm::zip(sizes, input->arguments, subject.parameters)) {
      size.shape = given.layout.sizes;
      if (parameter.isStructural && given.buffer < 0)
        size.value = given.bits;
      else if (parameter.isStructural &&
               !input->buffers[given.buffer].bits.empty())
        size.value = input->buffers[given.buffer].bits.front();
    }
    if (runsOn(subject.before, sizes))
      found.push_back(std::move(sizes));
  }
  return found;
}

/// Keeps the sizes on which the mutant is defined, and says if there are any.
static bool keepDefined(func::FuncOp mutant, std::vector<Sizes> &sizes) {
  ScopedDiagnosticHandler quiet(mutant.getContext(), [](Diagnostic &) {});
  if (failed(verify(mutant->getParentOp())))
    return false;
  interp::Interpreter interpreter(mutant);
  llvm::erase_if(sizes,
                 [&](const Sizes &one) { return !runsOn(interpreter, one); });
  return !sizes.empty();
}

Generator mutationsOf(ModuleOp module, const Options &options) {
  module.getContext()->loadDialect<affine::AffineDialect, scf::SCFDialect>();
  std::vector<GeneratedSample> originals;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      if (std::vector<Sizes> sizes = findSizes(function, options);
          !sizes.empty())
        originals.push_back({.payload = printOp(module),
                             .entry = function.getName().str(),
                             .sizes = std::move(sizes),
                             .mayAlias = options.mayAlias});
  if (originals.empty())
    throw InputError(
        Position(module.getLoc()),
        "found no public function with an input on which it is defined "
        "and ends within two million steps");

  return [module, originals = std::move(originals)](Choices &choices) mutable {
    static constexpr Choices::Option kinds[mutationCount] = {
        {"mutation.bound", 3},    {"mutation.subscript", 3},
        {"mutation.operator", 2}, {"mutation.order", 2},
        {"mutation.operand", 3},  {"mutation.removal", 1},
        {"mutation.constant", 2}, {"mutation.flag", 1},
        {"mutation.loop", 2}};
    const GeneratedSample &original =
        originals[choices.below(originals.size())];
    GeneratedSample sample = original;
    choices.retry(20, [&] {
      OwningOpRef<ModuleOp> copy = module.clone();
      auto mutant = copy->lookupSymbol<func::FuncOp>(original.entry);
      std::vector<Sizes> sizes = original.sizes;
      // A mutation may count on valid IR, so each is checked before the next.
      for (int count = choices.among({1, 1, 2, 3}); count > 0; --count)
        if (!mutate(mutant, static_cast<Mutation>(choices.choose(kinds)),
                    choices) ||
            !keepDefined(mutant, sizes))
          return false;
      sample.payload = printOp(*copy);
      sample.sizes = std::move(sizes);
      return true;
    });
    return sample;
  };
}

} // namespace nform::fuzz
