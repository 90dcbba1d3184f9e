#include "verify/model/Model.h"

namespace nform::model {

Model::Model(Role role, Parameters &parameters, const Options &options)
    : role(role), parameters(parameters), options(options), integers(*this) {
  scopes.push_back({nullptr, {}, poly::universe(ctx(), 0)});
}

bool Model::mayHappen(const isl::set &instances) {
  // A transform moves code, so a fact may not rest on what else is undefined.
  if (isForFacts())
    return !parameters.possiblePart(instances).is_empty();
  return parameters.isRelevant(instances);
}

Term *Model::makeTerm(Term::Kind kind, Type type, Location loc,
                      const Scope *scope) {
  terms.push_back({kind, static_cast<unsigned>(terms.size()), type, loc, scope,
                   scope->domain, scope->depth()});
  terms.back().structural = kind == Term::Affine || kind == Term::Copy;
  return &terms.back();
}

std::optional<isl::set> Model::instancesOf(const UBCondition &ub) {
  if (!ub.condition)
    return ub.where;
  std::optional<Truth> truth = integers.truth(
      ub.condition, ub.condition->ideal ? Use::Exact : Use::Data);
  if (!truth)
    return std::nullopt;
  return uniteOptional(truth->holds, truth->poison, ub.scope->depth())
      .intersect(ub.scope->domain);
}

void Model::addUBCondition(UBCondition ub) {
  ub.certain &=
      ub.scope->exact && ubIsCertain && (!mayHaveEnded || role != Before);
  ubConditions.push_back(std::move(ub));
  const UBCondition &added = ubConditions.back();
  if (isOriginal() && added.certain && !added.scope->guard)
    parameters.exclude([this, &added] {
      std::optional<isl::set> instances =
          added.certain ? instancesOf(added) : std::nullopt;
      return instances ? *instances : isl::set();
    });
}

bool Model::splitSelect(Term *select) {
  Term *condition = select->operands[0];
  std::optional<Truth> truth = condition->structural
                                   ? integers.truth(condition, Use::Data)
                                   : std::nullopt;
  if (!truth)
    return false;
  isl::set rest = select->domain;
  std::vector<Source> sources;
  auto take = [&](const isl::set &where, Term *source) {
    isl::set part = rest.intersect(poly::lift(where, select->depth));
    if (!part.is_empty())
      sources.push_back({source, poly::mapTo(part, source->depth)});
    rest = rest.subtract(poly::lift(where, select->depth));
  };
  if (!truth->poison.is_null())
    take(truth->poison,
         makeTerm(Term::Poison, select->type, select->loc, root()));
  take(truth->holds, select->operands[1]);
  take(poly::universe(ctx(), 0), select->operands[2]);
  select->becomeCopy(std::move(sources));
  return true;
}

unsigned commonDepth(const Scope *a, const Scope *b) {
  return llvm::mismatch(a->dims, b->dims).first - a->dims.begin();
}

bool makesUndef(const Term *term) {
  // A global may be uninitialized, and so may memory that a callee was given.
  if (term->kind == Term::Input)
    return StringRef(term->name).starts_with("@");
  if (term->kind == Term::Opaque)
    return StringRef(term->name).starts_with("the memory");
  return term->kind == Term::Undef;
}

bool makesPoison(const Term *term) {
  if (term->kind == Term::Poison || term->mayBePoison ||
      (term->kind == Term::Opaque &&
       StringRef(term->name).starts_with(outcomeOfEvent)))
    return true;
  if (term->kind != Term::Compute)
    return false;
  const ScalarOp &op = *term->op;
  StringRef verb = op.name.stripDialect();
  return llvm::any_of(
             op.attributes,
             [](NamedAttribute a) { return a.getName() != "predicate"; }) ||
         verb.starts_with("sh") || verb.starts_with("fpto") ||
         verb.ends_with("powi") || verb == "absi";
}

} // namespace nform::model
