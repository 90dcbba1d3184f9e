#include "normalforms/certify/instances/Judge.h"

#include "normalforms/Validation.h"
#include "normalforms/certify/instances/Pointwise.h"
#include "normalforms/certify/instances/Ranks.h"
#include "normalforms/certify/instances/Samples.h"
#include "rewrite/term/Match.h"
#include "support/Files.h"
#include "verify/Verify.h"
#include "verify/refute/Refute.h"

#include <random>

namespace nform::certify {

/// Whether a pointwise proof at one element type is one at all of them.
static bool ignoresTypes(const TermRule &rule) {
  auto isData = [&](const RuleTerm &term) {
    return term.kind == RuleTerm::Constant &&
           rule.classes[term.typeClass].kinds != IndexKind;
  };
  // The body of a named op depends on the type, and for integers it may trap.
  auto hasBody = [](const RuleTerm &term) {
    return term.isForeign() && term.name.starts_with("linalg.") &&
           !llvm::is_contained<ArrayRef<StringRef>>(
               {"linalg.fill", "linalg.transpose", "linalg.broadcast"},
               term.name);
  };
  // The constants of a branch or a loop are its condition and its bounds.
  return rule.casts.empty() && !rule.has(hasBody) && !rule.result.has(isData) &&
         (!rule.root.regions.empty() || !rule.root.has(isData));
}

static func::FuncOp testIn(ModuleOp module) {
  return module.lookupSymbol<func::FuncOp>("test");
}

/// A general instance as it is before the rule.
static OwningOpRef<ModuleOp> patternOf(const ProgramInstance &general) {
  IRMapping copies;
  OwningOpRef<ModuleOp> module =
      cast<ModuleOp>(general.module.get()->clone(copies));
  auto choice = cast<scf::IfOp>(copies.lookup(&*general.choice));
  IRRewriter rewriter(choice);
  scf::YieldOp yield = choice.elseYield();
  rewriter.inlineBlockBefore(choice.elseBlock(), choice);
  rewriter.replaceOp(choice, yield.getOperands());
  yield.erase();
  return module;
}

static std::optional<Inputs> inputsOf(const Verdict &refuted,
                                      MLIRContext &context) {
  std::optional<Counterexample> parsed = llvm::expectedToOptional(
      Counterexample::parse(refuted.witness(), context));
  if (!parsed)
    return std::nullopt;
  Inputs inputs;
  for (Attribute input : parsed->inputs) {
    auto dense = dyn_cast_or_null<DenseElementsAttr>(input);
    inputs.scalars.push_back(dense ? nullptr
                                   : dyn_cast_or_null<TypedAttr>(input));
    inputs.shapes.emplace_back(dense ? dense.getType().getShape()
                                     : ArrayRef<int64_t>());
  }
  return inputs;
}

namespace {

class RuleJudge {
public:
  RuleJudge(const Rule &rule, ArrayRef<Type> types, const Options &given,
            MLIRContext &context)
      : rule(rule), term(std::make_shared<TermRule>(*rule.term)),
        applied(makeTermRule(rule.name, term)), allTypes(types),
        context(context) {
    // Facts only narrow where it applies.
    term->facts.clear();
    options.floats = given.floats;
    options.budget = validationBudget(given.budget, functionProofSteps);
  }

  std::optional<Judgement> run() {
    Builder builder(&context);
    SmallVector<Type> some = {builder.getF32Type(), builder.getI32Type()};
    bool isForAllTypes = ignoresTypes(*term);
    for (size_t i = 0; isForAllTypes && !proved && i < some.size(); ++i)
      isForAllTypes = proveRanks(some[i], /*isPointwise=*/true);
    if (!refutation && (!isForAllTypes || !proved)) {
      isForAllTypes = false;
      proveRanks(allTypes, /*isPointwise=*/false);
    }
    if (!refutation)
      tryHigherRanks(isForAllTypes ? ArrayRef(some) : allTypes);
    if (!refutation)
      forSomeMatches(*term, allTypes, context, [&](ProgramInstance &made) {
        test(made, Effort::Quick);
        return !refutation && !options.budget.exhausted();
      });

    if (refutation)
      return Judgement::refuted(*refutation);
    if (options.budget.exhausted())
      return undecided("out of time or memory");
    if (!uses)
      return std::nullopt;
    if (isSuspect)
      return undecided("it fails for some sizes and constants, but no program "
                       "was found at which it applies with those");
    if (!term->isTree && !doubt.empty())
      return undecided(doubt);
    if (!doubt.empty() || !proved)
      return Judgement(Judgement::Tested,
                       formatv("'{0}' is tested on {1}, since {2}", rule.name,
                               counted(uses, "instance"),
                               proved || !doubt.empty()
                                   ? doubt
                                   : "it is not valid at dynamic sizes"));
    return Judgement(Judgement::Proved,
                     (provedRank >= enough
                          ? "at all ranks"
                          : formatv("at ranks up to {0}", provedRank).str()) +
                         (isForAllTypes ? " and any element type"
                                        : " and the certified types"));
  }

private:
  static constexpr unsigned usualRank = 4, highestRank = 8;

  Judgement undecided(const Twine &why) const {
    return Judgement::undecided(rule.position, "cannot decide whether rule '" +
                                                   rule.name +
                                                   "' is sound: " + why);
  }

  /// Takes each rank whose instances are few enough. Returns false if it stops
  /// at one that `isPointwise` does not suffice for.
  bool proveRanks(ArrayRef<Type> types, bool isPointwise) {
    constexpr size_t maxAttempts = 40000, maxInstances = 700, proverCost = 12;

    proved = provedRank = 0;
    size_t cost = 0;
    for (unsigned rank = 0;
         rank <= highestRank &&
         (!proved || rank <= (enough <= highestRank ? enough : usualRank));
         ++rank) {
      size_t attempts = 0, provedBefore = proved;
      Decisions decisions;
      do {
        if (options.budget.exhausted() || ++attempts > maxAttempts ||
            cost > maxInstances) {
          if (!provedBefore && doubt.empty())
            doubt = "it has too many instances";
          return true;
        }
        InstanceRecipe recipe{decisions, rank, types};
        ProgramInstance general = instantiateRule(*term, recipe, context);
        if (doubt.empty())
          doubt = general.gap;
        if (!general || general.rank != rank)
          continue;
        // Whether such a result is valid may depend on the types.
        if (!general.choice && isPointwise &&
            term->has(std::mem_fn(&RuleTerm::isForeign)))
          return false;
        if (!general.choice)
          continue;
        ++cost;
        if (provePointwise(general, solverContext)) {
          ++proved;
          continue;
        }
        // The prover would take long to give up on a rule that is wrong.
        if (std::optional<Inputs> inputs = findSuspect(general, solverContext))
          testAt(*inputs, recipe, decisions);
        if (refutation || isPointwise)
          return false;
        cost += proverCost;
        judgeByProver(general, recipe, decisions);
      } while (!refutation && decisions.advance());
      if (refutation)
        break;
      provedRank = rank;
    }
    return true;
  }

  void judgeByProver(ProgramInstance &general, const InstanceRecipe &recipe,
                     const Decisions &decisions) {
    OwningOpRef<ModuleOp> pattern = patternOf(general);
    func::FuncOp before = testIn(*pattern);
    std::optional<Verdict> verdict;
    if (std::optional<Witness> witness =
            refute(before, general.function, options, {}, Effort::Quick)) {
      verdict = Verdict::refuted(*witness);
    } else if (doubt.empty()) {
      Options limited = options;
      limited.budget = options.budget.share(0.5);
      verdict = verifyFunctions(before, general.function, limited);
      // The prover sees one op where a variable stands for any.
      if (verdict->isProved() && !term->has([](const RuleTerm &part) {
            return part.isOpVariable() || part.combiner.starts_with('$');
          })) {
        ++proved;
        return;
      }
      doubt = formatv("an instance of rank {0} is not proved", general.rank);
    }
    if (!verdict || !verdict->isRefuted())
      return;
    isSuspect = true;
    if (std::optional<Inputs> inputs = inputsOf(*verdict, context))
      testAt(*inputs, recipe, decisions, /*isSure=*/true);
    // A tree may be kept from all such programs by its types.
    if (!refutation && !term->isTree)
      report(*verdict, before, general.function);
  }

  /// Looks for a counterexample among the ranks that are not proved.
  void tryHigherRanks(ArrayRef<Type> types) {
    constexpr unsigned maxDraws = 2000, maxTries = 40;
    if (provedRank >= enough)
      return;
    std::minstd_rand random(std::hash<std::string>()(term->text));
    for (unsigned i = 0, tries = 0; i < maxDraws && tries < maxTries &&
                                    !refutation && !options.budget.exhausted();
         ++i) {
      unsigned rank =
          std::min(provedRank + 1 + 3 * tries / maxTries, highestRank);
      Decisions decisions;
      decisions.draw = [&](unsigned count) { return (random() >> 8) % count; };
      InstanceRecipe recipe{decisions, rank, types};
      ProgramInstance general = instantiateRule(*term, recipe, context);
      if (!general.choice || general.rank <= provedRank)
        continue;
      ++tries;
      if (provePointwise(general, solverContext))
        continue;
      tries += 3;
      if (std::optional<Inputs> inputs = findSuspect(general, solverContext))
        testAt(*inputs, recipe, decisions);
    }
  }

  /// Tests the programs that have these decisions and inputs.
  void testAt(const Inputs &inputs, InstanceRecipe recipe,
              const Decisions &decisions, bool isSure = false) {
    Valuation valuation{.constant =
                            [&](unsigned argument, Type type) {
                              TypedAttr value = argument < inputs.scalars.size()
                                                    ? inputs.scalars[argument]
                                                    : nullptr;
                              return value && value.getType() == type
                                         ? value
                                         : Builder(&context).getOneAttr(type);
                            },
                        .size = [&](unsigned argument, unsigned d) -> int64_t {
                          return argument < inputs.shapes.size() &&
                                         d < inputs.shapes[argument].size()
                                     ? inputs.shapes[argument][d]
                                     : 1;
                        }};
    // The caller goes on from its own place in the sequence.
    Decisions again = decisions;
    recipe.choose = again;
    recipe.valuation = &valuation;
    for (unsigned attempt = 0; attempt < 3 && !refutation; ++attempt) {
      again.rewind();
      if (ProgramInstance made = instantiate(*term, recipe, context))
        if (test(made, isSure ? Effort::Thorough : Effort::Quick) && !attempt)
          break;
      if (!std::exchange(valuation.size, nullptr))
        valuation.fixesLists = false;
    }
  }

  /// Applies the rule, and searches for an input on which that shows. Returns
  /// whether it applies.
  bool test(ProgramInstance &made, Effort effort) {
    OwningOpRef<ModuleOp> before = made.module->clone();
    Workspace workspace(options);
    IRRewriter rewriter(made.root);
    if (!applied.apply(made.root, rewriter, workspace).changed)
      return false;
    ++uses;
    if (std::optional<Witness> witness =
            refute(testIn(*before), made.function, options, {}, effort))
      report(Verdict::refuted(*witness), testIn(*before), made.function);
    return true;
  }

  void report(const Verdict &verdict, func::FuncOp before, func::FuncOp after) {
    refutation =
        Finding::error(rule.position, "rule '" + rule.name + "' is not sound");
    for (const Finding &finding : verdict.findings()) {
      refutation->addNote(rule.position, finding.message);
      // The other notes point into the programs, which have no lines.
      for (const Finding &note : finding.notes)
        if (note.message.starts_with("with "))
          refutation->addNote(rule.position, note.message);
    }
    for (auto [side, function] :
         {std::pair("BEFORE", before), {"AFTER", after}})
      refutation->addNote(rule.position,
                          side +
                              (" is " + StringRef(printOp(function)).rtrim()));
  }

  const Rule &rule;
  std::shared_ptr<TermRule> term;
  /// A proof up to this rank is one at all ranks.
  const unsigned enough = sufficientRank(*term).value_or(highestRank + 1);
  /// With no validation.
  Rule applied;
  ArrayRef<Type> allTypes;
  MLIRContext &context;
  Options options;
  z3::context solverContext;

  size_t proved = 0, uses = 0;
  unsigned provedRank = 0;
  /// Why there is no proof.
  std::string doubt;
  /// A general instance is refuted.
  bool isSuspect = false;
  std::optional<Finding> refutation;
};

} // namespace

std::optional<Judgement> judgeOnInstances(const Rule &rule,
                                          ArrayRef<Type> types,
                                          const Options &options,
                                          MLIRContext &context) {
  return RuleJudge(rule, types, options, context).run();
}

} // namespace nform::certify
