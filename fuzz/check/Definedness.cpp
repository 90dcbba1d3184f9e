#include "fuzz/check/Definedness.h"

#include "fuzz/check/ModelRun.h"
#include "verify/model/Conflicts.h"
#include "verify/prove/Obligations.h"
#include "verify/refute/Outputs.h"
#include "verify/refute/Subject.h"

namespace nform::fuzz {
using namespace model;
using interp::mix;

namespace {

/// The model of one function as BEFORE, with a term for each of its outputs.
class Modelled {
public:
  Modelled(FunctionOpInterface function, const Options &options);

  /// How the model departs from a run of the interpreter, if it does.
  std::optional<Finding> compare(const interp::Input &input,
                                 const interp::Execution &run, int64_t filler);

private:
  struct Output {
    Shaped value;
    /// What isl makes of its elements, if they are quasi-affine integers.
    std::optional<Integer> integer;
  };
  void addOutput(const std::string &name, const Binding &binding);
  std::optional<std::string> departure(ModelRun &model, const Output &output,
                                       const search::Output &wanted,
                                       bool isExact);

  poly::Context context;
  Parameters parameters;
  prover::ModelledFunction program;
  std::map<std::string, Output> outputs;
};

} // namespace

Modelled::Modelled(FunctionOpInterface function, const Options &options)
    : context(options.budget), parameters(context),
      program(Model::Before, function, function, parameters, options) {
  addConflictConditions(program.model);
  program.model.ubIsCertain = false;
  program.model.integers.forgetFailures();
  for (auto [i, result] : llvm::enumerate(program.results))
    addOutput("result " + std::to_string(i), result);
  for (BlockArgument argument : function.getArguments())
    if (isa<BaseMemRefType>(argument.getType()))
      addOutput("arg" + std::to_string(argument.getArgNumber()),
                program.builder.get(argument));
  // This works out the exclusions, and so makes the last parameters.
  parameters.isRelevant(poly::universe(context, 0));
}

void Modelled::addOutput(const std::string &name, const Binding &binding) {
  const auto *view = std::get_if<ViewRef>(&binding);
  Shaped value =
      view ? program.builder.contents(*view) : std::get<Shaped>(binding);
  outputs[name] = {value,
                   program.model.integers.residue(value.element, Use::Data)};
}

std::optional<std::string> Modelled::departure(ModelRun &model,
                                               const Output &output,
                                               const search::Output &wanted,
                                               bool isExact) {
  std::optional<std::string> first;
  auto expect = [&](const Twine &place, const Scalar &value,
                    const std::optional<Scalar> &found) {
    if (first || value.poison || !found ||
        (!found->poison && (!isExact || value.isRefinedBy(*found))))
      return;
    first = formatv("{0} is {1} in the interpreter, but {2} in the model",
                    place, value.toAttribute(),
                    found->poison ? "poison"
                                  : formatv("{0}", found->toAttribute()).str());
  };
  for (auto [size, term] : llvm::zip(wanted.sizes(), output.value.sizes))
    expect("a size of " + wanted.name, interp::toScalar(term->type, {size}),
           model.valueOf(term, {}));
  // isl takes much longer for an element than the terms do.
  unsigned islChecks = 4;
  interp::forEachPoint(wanted.sizes(), [&](ArrayRef<int64_t> at) {
    if (first)
      return;
    Scalar value = interp::toScalar(wanted.type, wanted.at(at));
    std::string place =
        wanted.name + (at.empty() ? "" : interp::formatIndices(at));
    expect(place, value,
           model.valueOf(output.value.element, interp::Shape(at)));
    if (!output.integer || !islChecks)
      return;
    --islChecks;
    expect(place, value, model.valueOf(*output.integer, wanted.type, at));
  });
  return first;
}

std::optional<Finding> Modelled::compare(const interp::Input &input,
                                         const interp::Execution &run,
                                         int64_t filler) {
  Location where = program.function.getLoc();
  context.resetSteps();
  ModelRun model(program.model, input, filler, run.steps);
  if (model.isExcluded())
    return Finding::error(
        where,
        "the model leaves out an input on which the function is defined");
  if (const UBCondition *ub = model.firingCondition())
    return Finding::error(ub->op->getLoc(),
                          "the model finds " + ub->what +
                              " where the interpreter finds none");
  bool isExact = !run.approximate && !run.hasFreeOrder;
  for (const search::Output &wanted :
       search::outputsOf(program.function, input, run))
    if (auto output = outputs.find(wanted.name);
        output != outputs.end() && !wanted.isFreed())
      if (auto problem = departure(model, output->second, wanted, isExact))
        return Finding::error(where, *problem);
  return std::nullopt;
}

/// Changes some sizes a little, and leaves some integers to the data.
static Sizes near(Sizes sizes, uint64_t random) {
  // Sizes that must agree mostly change together.
  auto change = static_cast<int64_t>(random % 4);
  for (ArgumentSize &size : sizes) {
    random = mix(random, 0);
    if (random % 2)
      size.value.reset();
    for (int64_t &extent : size.shape)
      extent += (random >> 8) % 8 ? change : 1;
  }
  return sizes;
}

static std::string describeScalars(FunctionOpInterface function,
                                   const interp::Input &input) {
  std::vector<std::string> parts;
  for (auto [i, type, argument] :
       llvm::enumerate(function.getArgumentTypes(), input.arguments))
    parts.push_back(argument.buffer < 0
                        ? formatv("arg{0} = {1}", i,
                                  search::formatBits(type, argument.bits))
                              .str()
                        : formatv("arg{0} of shape {1}", i,
                                  interp::formatShape(argument.layout.sizes))
                              .str());
  return "with " + llvm::join(parts, ", ");
}

Definedness checkDefinedness(FunctionOpInterface function,
                             ArrayRef<Sizes> sizes, uint64_t seed,
                             unsigned count, const Options &options) {
  Definedness result;
  search::SearchPair subject(function, function, options);
  std::optional<Modelled> modelled;
  for (uint64_t i = 0; i < count && subject.isComparable && !result.fault;
       ++i) {
    Sizes own = sizes.empty() ? Sizes() : sizes[i % sizes.size()];
    // The data goes by the seed modulo 6, and the sizes modulo 4.
    interp::Input input =
        makeInput(function, i % 4 ? near(own, mix(seed, i)) : own, seed + i);
    if (!subject.admits(input))
      continue;
    int64_t filler = interp::fillers[i % std::size(interp::fillers)];
    interp::Execution run = subject.before.run(
        input, {.steps = 20'000, .filler = filler, .permitsOverruns = true});
    if (run.stop)
      continue;
    try {
      if (!modelled)
        modelled.emplace(function, options);
      result.fault = modelled->compare(input, run, filler);
      ++result.compared;
    } catch (const Unsupported &) {
      if (!modelled)
        break;
    } catch (const std::overflow_error &) {
      continue;
    } catch (const isl::exception &) {
      result.ranOut = true;
      break;
    }
    if (result.fault)
      result.fault->addNote(function.getLoc(),
                            describeScalars(function, input));
  }
  return result;
}

} // namespace nform::fuzz
