// Which inputs count as sizes, and how large a value can be that is made of
// sizes. The first is the one assumption that the model makes about integers.

#include "verify/model/Model.h"

namespace nform::model {

/// With a larger factor than this in all, a product may be a hash.
constexpr double largestMultiple = 4096;

static bool isSameWidthCast(const Term *term) {
  return (term->is("arith.index_cast") || term->is("arith.index_castui")) &&
         bitWidthOf(term->operands[0]->type) == bitWidthOf(term->type);
}

/// Whether a condition around `scope` may look at `input`, as a test for a
/// sentinel does.
static bool isTested(const Scope *scope, Term *input,
                     const isl::pw_aff &value) {
  if (poly::involves(scope->domain, value))
    return true;
  llvm::SmallSetVector<Term *, 16> reached;
  if (scope->guard)
    reached.insert(scope->guard);
  for (size_t next = 0; next < reached.size(); ++next) {
    Term *at = reached[next];
    if (at == input)
      return true;
    reached.insert_range(at->operands);
    for (const Source &source : at->sources)
      reached.insert(source.term);
  }
  return false;
}

void Integers::useAsSize(Term *term, const Scope *scope, bool isExtent) {
  // A transform takes no assumption.
  if (model.role != Model::Before)
    return;
  SmallVector<std::pair<Term *, double>> open{{term, 1}};
  SmallPtrSet<Term *, 8> seen;
  while (!open.empty()) {
    auto [at, factor] = open.pop_back_val();
    if (!at->type.isIntOrIndex() || bitWidthOf(at->type) != 64 ||
        factor > largestMultiple || !seen.insert(at).second ||
        at->kind == Term::Constant || at->kind == Term::Affine ||
        magnitude(at) <= std::ldexp(1, Parameters::sizeBits))
      continue;
    if (at->is("arith.addi") || at->is("arith.subi") || isSameWidthCast(at)) {
      for (Term *operand : at->operands)
        open.emplace_back(operand, factor);
      continue;
    }
    if (at->is("arith.muli")) {
      unsigned side = at->operands[0]->asInteger() ? 0 : 1;
      if (std::optional<int64_t> by = at->operands[side]->asInteger()) {
        if (*by)
          open.emplace_back(at->operands[1 - side],
                            factor * std::abs(static_cast<double>(*by)));
        continue;
      }
    }
    // An extent is a size however it was computed.
    bool mayBeComputed = isExtent && at == term;
    if (at->kind == Term::Compute && !mayBeComputed)
      continue;
    std::optional<Integer> integer = residue(at, Use::Exact);
    std::optional<isl::pw_aff> value =
        integer ? poly::asInvariant(integer->value) : std::nullopt;
    if (value && !isTested(scope, at, *value) &&
        model.parameters.assumeSmall(*value, mayBeComputed))
      magnitudes.clear();
  }
}

Term *Integers::unclamped(Term *term) {
  bool isMin = term->is("arith.minsi");
  if (!isMin && !term->is("arith.maxsi"))
    return term;
  auto limit = static_cast<double>(term->operands[1]->asInteger().value_or(0));
  limit *= isMin ? 1 : -1;
  return limit > std::ldexp(1, Parameters::sizeBits) &&
                 magnitude(term->operands[0]) < limit
             ? unclamped(term->operands[0])
             : term;
}

static double magnitudeOfOp(Integers &integers, Term *term) {
  if (Term *plain = integers.unclamped(term); plain != term)
    return integers.magnitude(plain);
  auto of = [&](unsigned i) { return integers.magnitude(term->operands[i]); };
  // An op that takes signed values sees no more than its operands' type holds.
  auto signedOf = [&](unsigned i) {
    int bits = static_cast<int>(bitWidthOf(term->operands[i]->type));
    return std::min(of(i), std::ldexp(1, bits - 1));
  };
  if (term->is("arith.addi") || term->is("arith.subi"))
    return of(0) + of(1);
  if (term->is("arith.muli"))
    return std::max(of(0), 1.0) * std::max(of(1), 1.0);
  if (term->is("arith.minsi") || term->is("arith.maxsi"))
    return std::max(signedOf(0), signedOf(1));
  if (term->is("arith.select"))
    return std::max(of(1), of(2));
  if (term->is("arith.floordivsi") || term->is("arith.ceildivsi") ||
      term->is("arith.divsi"))
    return signedOf(0) / static_cast<double>(std::max<int64_t>(
                             term->operands[1]->asInteger().value_or(1), 1)) +
           1;
  if (term->is("arith.remsi"))
    return signedOf(1);
  if (isSameWidthCast(term))
    return of(0);
  if (term->is("arith.index_cast") || term->is("arith.extsi"))
    return bitWidthOf(term->operands[0]->type) < bitWidthOf(term->type)
               ? signedOf(0)
               : of(0);
  return INFINITY;
}

double Integers::magnitude(Term *term) {
  if (term->kind == Term::Affine)
    return term->magnitude;
  if (std::optional<int64_t> number = term->asInteger())
    return std::abs(static_cast<double>(*number));
  if (term->kind == Term::Input && term->argument && !term->depth &&
      model.parameters.isSmall(*term->argument))
    return std::ldexp(1, Parameters::sizeBits);
  if (term->kind != Term::Compute || !term->type.isIntOrIndex())
    return INFINITY;
  if (auto known = magnitudes.find(term); known != magnitudes.end())
    return known->second;
  // A double may round down, by less than this.
  constexpr double margin = 1 + 0x1p-50;
  double bound = magnitudeOfOp(*this, term) * margin;
  return magnitudes[term] = bound;
}

} // namespace nform::model
