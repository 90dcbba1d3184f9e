// A proof accepts anything where BEFORE is undefined. These checks keep it from
// saying "proved" where that leaves it nothing to say.

#include "verify/prove/Obligations.h"

namespace nform::prover {

void requireCoveredInputs(ModelledFunction &before, ModelledFunction &after) {
  Parameters &parameters = before.model.parameters;
  for (const UBCondition &ub : before.model.ubConditions) {
    if (ub.kind != UBCondition::Race)
      continue;
    if (isl::set racing = parameters.relevantPart(ub.where);
        !racing.is_empty()) {
      std::string sizes = Parameters::describe(poly::smallSample(racing));
      throw Unsupported{ub.op->getLoc(),
                        "BEFORE has " + ub.what +
                            (sizes.empty() ? "" : ", with " + sizes)};
    }
  }
  if (!parameters.isRelevant(poly::universe(parameters.ctx, 0)))
    throw Unsupported{
        before.function.getLoc(),
        "BEFORE is defined on no input that the assumptions allow"};
  if (before.model.splitsProduct && !after.model.splitsProduct)
    throw Unsupported{before.function.getLoc(),
                      "a loop of BEFORE runs to a product that may overflow"};
}

namespace {
/// Finds values of which each instance is poison or comes from uninitialized
/// data. A recurrence counts as such if all that enters it does.
class UndefinedValues {
public:
  explicit UndefinedValues(Origins &origins) : origins(origins) {}

  bool contains(Term *term, const isl::set &instances) {
    return llvm::all_of(
        origins.of(term, instances.identity()), [&](const Source &source) {
          return contains(source.term) ||
                 !origins.model.mayHappen(source.instances.domain());
        });
  }

private:
  bool contains(Term *origin) {
    if (origin->kind == Term::Poison || origin->kind == Term::Undef)
      return true;
    if (auto [entry, isNew] = known.try_emplace(origin, true); !isNew)
      return entry->second;
    auto viaOperand = [&](Term *operand) {
      return contains(operand, operand->domain);
    };
    ArrayRef<Term *> operands = origin->operands;
    bool found = origin->is("arith.select")
                     ? viaOperand(operands[0]) ||
                           llvm::all_of(operands.drop_front(), viaOperand)
                     : (origin->kind == Term::Compute ||
                        origin->kind == Term::ReductionBoundary) &&
                           llvm::any_of(operands, viaOperand);
    return known[origin] = found;
  }

  Origins &origins;
  DenseMap<Term *, bool> known;
};
} // namespace

void requireDefinedOutputs(Walk &walk, ModelledFunction &after,
                           ArrayRef<OutputClaim> outputs) {
  // That an input of a fragment may be poison makes no output so on all inputs.
  if (llvm::none_of(walk.before.model.terms,
                    [](const Term &term) {
                      return term.kind != Term::Input &&
                             (makesPoison(&term) || makesUndef(&term));
                    }) &&
      walk.parameters.cut)
    return;
  for (const OutputClaim &output : outputs) {
    if (!walk.reliesOnUndefined || !walk.before.mayBeUndefined(output.before))
      continue;
    isl::map pairs = output.pairs.intersect_params(walk.parameters.known());
    if (!walk.parameters.isRelevant(pairs.domain()) ||
        UndefinedValues(walk.after).contains(output.after, pairs.range()))
      continue;
    // Only poison refines to poison, which finds what flags and shifts make.
    if (UndefinedValues(walk.before).contains(output.before, pairs.domain()) ||
        (walk.before.mayBePoison(output.before) &&
         walk.prove(output.before, after.builder.poison(output.before->type),
                    poly::mapTo(pairs.domain(), 0))))
      throw Unsupported{output.before->loc,
                        output.name + " of BEFORE is undefined on all inputs, "
                                      "and that of AFTER is something else"};
  }
}

void compareNaNs(Walk &walk, ArrayRef<OutputClaim> outputs) {
  if (!walk.after.hasDroppedFloatStep() || walk.options.mayReassociate())
    return;
  auto isMovedNaN = [](const Term *term) {
    return isa<FloatType>(term->type) &&
           (term->kind == Term::Input ||
            (term->kind == Term::Constant && term->constant.isNaN()));
  };
  auto wasStep = [](const Term *term) {
    return term->wasNeutralStep && isa<FloatType>(term->type);
  };
  for (const OutputClaim &output : outputs) {
    SetVector<Term *> src = walk.before.movedInto(output.before),
                      tgt = walk.after.movedInto(output.after);
    const auto *step = llvm::find_if(tgt, wasStep);
    if (step == tgt.end() || llvm::none_of(src, isMovedNaN))
      continue;
    if (llvm::none_of(src, isFloatArithmetic) && llvm::none_of(src, wasStep))
      throw Unsupported{(*step)->loc, "this may change the bits of a NaN in " +
                                          output.name +
                                          ", which BEFORE only moves"};
    walk.parameters.noteAssumption(
        "a NaN may change its bits in a step with a neutral element");
  }
}

} // namespace nform::prover
