#include "verify/prove/Prove.h"

#include "verify/ProofTrace.h"
#include "verify/prove/Obligations.h"
#include "verify/reals/Prove.h"

#include <z3++.h>

namespace nform {
using namespace prover;

namespace {
class Prover {
public:
  Prover(FunctionOpInterface before, FunctionOpInterface after,
         const Options &given, const Cut *cut, Refuter isRefuted)
      : options(given), isl(given.budget), parameters(isl), before(before),
        after(after), isRefuted(isRefuted) {
    parameters.cut = cut;
    // Nothing is known of the callers of a private function.
    if (SymbolTable::getSymbolVisibility(before) !=
        SymbolTable::Visibility::Public) {
      options.mayAlias = true;
      options.assumptions.clear();
    }
  }

  ProofAttempt run() {
    try {
      attempt.proved = proveAll();
    } catch (const Unsupported &problem) {
      attempt.findings.push_back(
          Finding::note(problem.position, problem.reason));
      attempt.isUnsupported = !attempt.isVacuous;
      if (!problem.op.empty() && attempt.isUnsupported)
        attempt.advice = adviceOnOp(problem.op);
    } catch (const isl::exception &error) {
      attempt.findings.push_back(
          Finding::note(before.getLoc(), isl.explain(error)));
      attempt.ranOut = true;
    } catch (const z3::exception &error) {
      attempt.findings.push_back(
          Finding::note(before.getLoc(), Twine("Z3 failed: ") + error.msg()));
    }
    return attempt;
  }

private:
  bool proveAll();
  void explain(Walk &walk, const OutputClaim &output);
  /// Adds a hint, and gives the sizes in words.
  std::string sample(const isl::set &instances);
  void listAssumptions(ModelledFunction &program);

  Options options;
  poly::Context isl;
  Parameters parameters;
  FunctionOpInterface before, after;
  Refuter isRefuted;
  ProofAttempt attempt;
};
} // namespace

std::string Prover::sample(const isl::set &instances) {
  poly::Sample point = poly::smallSample(instances);
  attempt.hints.push_back(parameters.toHint(point));
  std::string sizes = Parameters::describe(point);
  return sizes.empty() ? "" : ", with " + sizes;
}

static std::string adviceOn(const Term *a, const Term *b,
                            const Options &options) {
  auto eitherIs = [&](std::initializer_list<StringRef> names) {
    return llvm::any_of(std::array{a, b}, [&](const Term *term) {
      return llvm::is_contained(names, term->kind == Term::Compute
                                           ? term->op->name.getStringRef()
                                           : StringRef(term->name));
    });
  };
  if (eitherIs({irregularElement, "arith.muli", "arith.divsi", "arith.divui",
                "arith.floordivsi", "arith.ceildivsi", "arith.remsi",
                "arith.remui"}))
    return "a subscript or a bound that multiplies or divides by a variable, "
           "or "
           "that is loaded, is compared only as it is written; make that "
           "variable a constant, or check a step that leaves it alone";
  if (!options.mayReassociate() &&
      eitherIs({"arith.addf", "arith.subf", "arith.mulf", "math.fma"}))
    return "if the step may reorder or fuse float operations, give "
           "--reassociate";
  return "";
}

void Prover::explain(Walk &walk, const OutputClaim &output) {
  llvm::append_range(attempt.hints, walk.hints);
  attempt.findings.push_back(Finding::note(
      before.getLoc(), output.name + " could not be shown to be the same"));
  for (const Walk::Mismatch &mismatch : walk.mismatches) {
    std::string sizes = sample(mismatch.pairs);
    if (&mismatch != &walk.mismatches.front())
      continue;
    attempt.findings.push_back(Finding::note(
        mismatch.a->loc, "the proof stops at this value of BEFORE: " +
                             describeTerm(mismatch.a) + sizes));
    attempt.findings.push_back(
        Finding::note(mismatch.b->loc,
                      "it could not be shown to equal this value of AFTER: " +
                          describeTerm(mismatch.b)));
    attempt.advice = adviceOn(mismatch.a, mismatch.b, options);
  }
  if (!walk.solverTrouble.empty())
    attempt.findings.push_back(
        Finding::note(before.getLoc(), walk.solverTrouble));
}

void Prover::listAssumptions(ModelledFunction &program) {
  auto isArgument = [](const Array &array) {
    return array.kind == Array::Argument;
  };
  if (!options.mayAlias && llvm::any_of(program.model.arrays, isArgument))
    parameters.noteAssumption(argumentsDoNotOverlap.str());
  if (parameters.hasSizes())
    parameters.noteAssumption("sizes are at most 2^48");
  std::string function = "@" + before.getName().str();
  for (const std::string &name : parameters.smallValues())
    parameters.noteAssumption(
        formatv("{0} of {1} is used as a size, and lies within ±2^48", name,
                function)
            .str());
  std::vector<std::string> limits = parameters.describeLimits();
  if (parameters.cut && !limits.empty())
    attempt.coveredSizes = parameters.coveredSizes();
  for (const std::string &limit : limits)
    parameters.noteAssumption(
        (Twine(function) + definedOnlyWhere + limit).str());
  if (options.usesReals())
    parameters.noteAssumption(aboutReals.str());
  if (options.mayReassociate())
    parameters.noteAssumption("float sums and products may be reordered");
  if (options.mayFuse())
    parameters.noteAssumption("a multiply and an add may be fused or split");
  attempt.assumptions = parameters.assumptions;
}

bool Prover::proveAll() {
  compareSignatures(before, after, options);
  for (const std::string &text : options.assumptions)
    if (Assumption fact = Assumption::parse(text, before.getContext());
        fact.appliesTo(before.getArgumentTypes()))
      parameters.assume(fact, before.getArgumentTypes());
  if (parameters.cut)
    for (const Assumption &fact : parameters.cut->assumptions)
      parameters.assume(fact, before.getArgumentTypes());
  ModelledFunction src(Model::Before, before, before, parameters, options);
  ModelledFunction tgt(Model::After, after, before, parameters, options);
  compareCallees(src, tgt);
  compareEvents(src, tgt);
  if (parameters.cut)
    requireSameFootprint(src, tgt);
  std::vector<OutputClaim> outputs = collectOutputs(src, tgt);
  attempt.isVacuous = true;
  requireCoveredInputs(src, tgt);
  attempt.isVacuous = false;

  Walk walk(src.model, tgt.model);
  auto isSafe = [&](bool onData) {
    for (const UBCondition &ub : tgt.model.ubConditions) {
      if ((ub.scope->guard || !tgt.model.instancesOf(ub)) != onData)
        continue;
      isl::set open;
      if (!ProofTrace::step(
              [&] {
                return formatv(
                           "no undefined behaviour on line {0} of AFTER: {1}",
                           Position(ub.op->getLoc()).line, ub.what)
                    .str();
              },
              [&] {
                open = unprovedPart(walk, src, ub);
                return open.is_empty();
              })) {
        ProofTrace::comment(
            [&] { return "not ruled out at " + islText(open); });
        llvm::append_range(attempt.hints, walk.hints);
        attempt.findings.push_back(Finding::note(
            ub.op->getLoc(), "cannot rule out " + ub.what + sample(open)));
        return false;
      }
    }
    return true;
  };
  if (!isSafe(/*onData=*/false))
    return false;
  // The inputs of a fragment need not be finite.
  std::vector<bool> asReals(outputs.size());
  if (options.usesReals() && !parameters.cut)
    ProofTrace::step("tactic: the normal form of real terms", [&] {
      return llvm::is_contained(asReals = equalAsReals(walk, outputs), true);
    });
  std::vector<Hint> doubts = walk.hints;
  if ((doubts.empty() && llvm::is_contained(asReals, true)) ||
      !ProofTrace::step("tactic: the same stores in another order",
                        [&] { return isRescheduled(walk, outputs); }) ||
      !isSafe(/*onData=*/true)) {
    attempt = {.hints = doubts};
    if (isRefuted && options.usesReals() && !attempt.hints.empty() &&
        isRefuted(attempt.hints))
      return false;
    for (auto [output, isShown] : llvm::zip(outputs, asReals)) {
      if (!isShown && !ProofTrace::step(output.name + " is the same", [&] {
            return walk.prove(output.before, output.after, output.pairs);
          })) {
        explain(walk, output);
        return false;
      }
    }
    // These lean on the correspondences that the outputs have shown.
    if (!isSafe(/*onData=*/true))
      return false;
  }

  attempt.isVacuous = true;
  compareNaNs(walk, outputs);
  requireDefinedOutputs(walk, tgt, outputs);
  attempt.isVacuous = false;
  listAssumptions(tgt);
  return true;
}

std::string adviceOnOp(StringRef name) {
  return formatv(
      "this '{0}' is carried through a proof where both sides have it "
      "alike; check a step that leaves it alone",
      name);
}

ProofAttempt proveAsOne(FunctionOpInterface before, FunctionOpInterface after,
                        const Options &options, const Cut *cut,
                        Refuter isRefuted) try {
  return Prover(before, after, options, cut, isRefuted).run();
} catch (const isl::exception &) {
  return {.ranOut = true,
          .findings = {Finding::note(
              before.getLoc(), "the budget ran out before the proof began")}};
}

} // namespace nform
