#include "verify/prove/Walk.h"

#include "verify/ProofTrace.h"
#include "verify/model/Algebra.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nform::prover {

std::string describeTerm(const Term *term) {
  switch (term->kind) {
  case Term::Constant:
    return formatv("the constant {0}", term->constant.toAttribute());
  case Term::Poison:
    return "poison";
  case Term::Undef:
    return "uninitialized data";
  case Term::Input:
    return term->table   ? "an element of a constant"
           : term->depth ? "an element of " + term->name
                         : term->name;
  case Term::Compute:
    return formatv(term->unordered ? "the result of '{0}' in any order"
                                   : "the result of '{0}'",
                   term->op->name);
  case Term::Opaque:
    return term->name;
  case Term::ReductionBoundary:
    return "a parallel reduction";
  default:
    return term->kind == Term::Affine ? "a counter or a size" : "an array";
  }
}

static std::string describeClaim(const Term *a, const Term *b,
                                 const isl::map &pairs) {
  return formatv("{0} (line {1}) and {2} (line {3})\n  at {4}", describeTerm(a),
                 Position(a->loc).line, describeTerm(b), Position(b->loc).line,
                 islText(pairs));
}

Walk::Walk(Model &before, Model &after)
    : before(before), after(after), choices(this->before),
      parameters(before.parameters), options(before.options) {}

bool Walk::prove(Term *a, Term *b, const isl::map &pairs) {
  isl::map possible = pairs.intersect_params(parameters.known());
  auto attempt = [&](bool effort) {
    thorough = effort;
    failed.clear();
    failures = solverFailures = 0;
    mismatches.clear();
    return scoped([&] {
      return equal(a, b, possible, {Precedence::Same, Precedence::Same});
    });
  };
  if (attempt(false))
    return true;
  bool src = before.dropAllNeutralSteps(), tgt = after.dropAllNeutralSteps();
  return ((src || tgt) && attempt(false)) || attempt(true);
}

bool Walk::scoped(function_ref<bool()> attempt) {
  return induction.scoped([&] { return choices.scoped(attempt); });
}

bool Walk::tentatively(function_ref<bool()> attempt) {
  llvm::SaveAndRestore nested(trials, trials + 1);
  return scoped(attempt);
}

bool Walk::equal(Term *a, Term *b, const isl::map &pairs, Descent descent) {
  if (pairs.is_empty())
    return true;
  for (const Source &y : after.of(b, pairs))
    for (const Source &x : before.of(a, y.instances.reverse()))
      if (!equalOrigins(x.term, y.term, x.instances.reverse(), descent))
        return false;
  return true;
}

isl::map Walk::provedPairs(Term *a, Term *b) {
  isl::map all = isl::map::empty(poly::allPairs(a->domain, b->domain).space());
  for (const Source &x : before.of(a))
    for (const Source &y : after.of(b))
      if (poly::MaybeMap known = induction.known({x.term, y.term});
          !known.is_null())
        all = all.unite(
            x.instances.apply_range(known).apply_range(y.instances.reverse()));
  return all;
}

bool Walk::differ(Term *a, Term *b, const isl::map &pairs) {
  isl::set relevant = parameters.relevantPart(poly::toPoints(pairs));
  if (relevant.is_empty())
    return true;
  ProofTrace::comment(
      [&] { return "mismatch: " + describeClaim(a, b, pairs); });
  constexpr size_t kept = 8;
  if (!trials && mismatches.size() < kept)
    mismatches.push_back({a, b, relevant});
  return false;
}

/// Compares large constants element by element.
bool Walk::equalTables(Term *a, Term *b, const isl::map &pairs) {
  auto box = [](Term *term) {
    isl::set inside = term->domain;
    for (unsigned d = 0; d < term->depth; ++d) {
      isl::pw_aff i = poly::dimension(inside.ctx(), d, term->depth);
      inside = inside.intersect(poly::nonNegative(i))
                   .intersect(poly::nonNegative(i.neg().add_constant(
                       term->table.getType().getDimSize(d) - 1)));
    }
    return inside;
  };
  bool same = true;
  poly::toPoints(pairs.intersect_domain(box(a)).intersect_range(box(b)))
      .project_out_all_params()
      .foreach_point([&](const isl::point &point) {
        isl::multi_val at = point.multi_val();
        auto valueOf = [&](Term *term, unsigned first) {
          if (!term->table)
            return term->constant;
          SmallVector<uint64_t> indices;
          for (unsigned d = 0; d < term->depth; ++d)
            indices.push_back(at.at(first + d).num_si());
          return Scalar::fromAttribute(
              term->table.getValues<TypedAttr>()[indices]);
        };
        same = same && valueOf(a, 0).isKeptBy(valueOf(b, a->depth));
      });
  return same;
}

std::optional<bool> Walk::equalIntegers(Term *a, Term *b,
                                        const isl::map &pairs) {
  std::optional<Integer> x = before.model.integers.residue(a, Use::Data);
  std::optional<Integer> y =
      x ? after.model.integers.residue(b, Use::Data) : std::nullopt;
  if (!y)
    return std::nullopt;
  reliesOnUndefined |= !x->poison.is_null();
  isl::map defined =
      x->poison.is_null() ? pairs : poly::withoutDomain(pairs, x->poison);
  isl::map wrong = defined.subtract(
      x->value.as_map().apply_range(y->value.as_map().reverse()));
  if (!wrong.is_empty() && !(x->isSigned && y->isSigned)) {
    isl::val period = poly::powerOfTwo(pairs.ctx(), bitWidthOf(a->type));
    wrong = wrong.subtract(x->value.mod(period).as_map().apply_range(
        y->value.mod(period).as_map().reverse()));
  }
  if (!y->poison.is_null())
    wrong = wrong.unite(defined.intersect_range(y->poison));
  return differ(a, b, wrong);
}

/// Any value but poison may stand for uninitialized data that is only moved.
/// Under arithmetic, as in `x & 0` or `x - x`, the result may be defined.
bool Walk::refinesUndef(Term *b) {
  if (b->kind == Term::Undef)
    return true;
  Term *user = induction.innermost();
  if ((user && user->kind != Term::Snapshot) || after.mayBePoison(b))
    return false;
  return reliesOnUndefined = true;
}

std::optional<bool> Walk::equalLeaves(Term *a, Term *b, const isl::map &pairs) {
  if (a->kind == Term::Poison) {
    reliesOnUndefined |= b->kind != Term::Poison;
    return true;
  }
  if (a->type != b->type)
    return differ(a, b, pairs);
  if (a->kind == Term::Undef)
    return refinesUndef(b) || differ(a, b, pairs);
  if (a->kind == Term::Input && b->kind == Term::Input && a->name == b->name &&
      a->depth == b->depth) {
    isl::map wrong = pairs.subtract(
        poly::equalAt(isl::map::universe(pairs.space()), 0, a->depth));
    return wrong.is_empty() || (a->table && equalTables(a, b, wrong)) ||
           differ(a, b, wrong);
  }
  auto isKnown = [](Term *term) {
    return term->table || term->kind == Term::Constant;
  };
  if (a->kind == Term::Constant && b->kind == Term::Constant)
    return a->constant.isKeptBy(b->constant) || differ(a, b, pairs);
  if (isKnown(a) && isKnown(b))
    return equalTables(a, b, pairs) || differ(a, b, pairs);
  return equalIntegers(a, b, pairs);
}

bool Walk::equalOrigins(Term *a, Term *b, const isl::map &pairs,
                        Descent descent) {
  if (std::optional<bool> decided = equalLeaves(a, b, pairs))
    return *decided;
  auto show = [&](Induction::Assume assume) {
    ArrayRef<isl::map> open = induction.open({a, b});
    if (size_t rounds = open.size()) {
      isl::map general = widen(*this, a, b, pairs.unite(open.back()));
      ProofTrace::comment(
          [&] { return "tactic: widening, from " + islText(pairs); });
      // Each round that widens adds a dimension or a case, so this is ample.
      constexpr size_t maxRounds = 48, maxUnrolled = 3;
      if (rounds < maxRounds && assumeAndProve(a, b, general, assume))
        return true;
      if (rounds > maxUnrolled)
        return false;
    }
    return assumeAndProve(a, b, pairs, assume);
  };
  return induction.prove({a, b}, pairs, descent, show) || differ(a, b, pairs);
}

bool Walk::assumeAndProve(Term *a, Term *b, const isl::map &pairs,
                          Induction::Assume assume) {
  Claim claim{a, b};
  if (failures > maxFailures + 4 * after.model.terms.size() ||
      llvm::any_of(failed[claim],
                   [&](isl::map &bad) { return bad.is_subset(pairs); }))
    return false;
  auto tactic = [&](StringRef name, function_ref<bool()> attempt) {
    return ProofTrace::step("tactic: " + name, attempt);
  };
  auto tryTactics = [&] {
    // Comparing reordered sums step by step would fail, and slowly.
    return (thorough && tentatively([&] {
              return tactic("a reordered reduction",
                            [&] { return equalUpToOrder(*this, a, b, pairs); });
            })) ||
           scoped([&] {
             return tactic("the same op",
                           [&] { return equalInShape(a, b, pairs); });
           }) ||
           (thorough && scoped([&] {
              return tactic("Z3",
                            [&] { return equalBySolver(*this, a, b, pairs); });
            }));
  };
  bool proved =
      ProofTrace::step([&] { return "claim: " + describeClaim(a, b, pairs); },
                       [&] { return assume(pairs, tryTactics); });
  if (!proved) {
    failed[claim].push_back(pairs);
    ++failures;
  }
  return proved;
}

bool isSameFunction(const Term *a, const Term *b) {
  if (a->kind != b->kind || a->type != b->type ||
      a->operands.size() != b->operands.size())
    return false;
  if (a->kind == Term::Snapshot || a->kind == Term::ReductionBoundary)
    return true;
  if (a->kind == Term::Opaque)
    return a->name == b->name;
  if (a->kind != Term::Compute)
    return false;
  const ScalarOp &x = *a->op, &y = *b->op;
  // AFTER may drop a flag, but not add one.
  auto isFlag = [](NamedAttribute entry) {
    return llvm::is_contained({"fastmath", "overflowFlags", "isExact"},
                              entry.getName().getValue());
  };
  auto others = [&](const ScalarOp &op) {
    return llvm::make_filter_range(op.attributes.getValue(),
                                   std::not_fn(isFlag));
  };
  return x.name == y.name && x.resultNumber == y.resultNumber &&
         llvm::equal(others(x), others(y)) && (a->unordered || !b->unordered) &&
         bitEnumContainsAll(fastMathOf(x), fastMathOf(y)) &&
         bitEnumContainsAll(overflowFlagsOf(x), overflowFlagsOf(y)) &&
         (x.attributes.contains("isExact") ||
          !y.attributes.contains("isExact"));
}

isl::map betweenOperands(const isl::map &pairs, const Term *x, const Term *y) {
  if (x->depth == pairs.domain_tuple_dim() &&
      y->depth == pairs.range_tuple_dim())
    return pairs;
  return poly::truncateRange(poly::truncateDomain(pairs, x->depth), y->depth)
      .coalesce();
}

bool Walk::lookAlike(Term *a, Term *b) {
  std::vector<Source> tgt = after.of(b);
  for (const Source &x : before.of(a))
    for (const Source &y : tgt)
      if (x.term->kind == Term::ReductionBoundary ||
          (x.term->kind == y.term->kind && x.term->name == y.term->name &&
           (x.term->kind != Term::Compute ||
            x.term->op->name == y.term->op->name)))
        return true;
  return false;
}

bool Walk::equalOperands(Term *a, Term *b, const isl::map &pairs,
                         bool swapped) {
  if (choices.isOpen(a) &&
      !choices.settle(a, pairs.domain(),
                      {swapped, fastMathOf(*a->op) != fastMathOf(*b->op)}))
    return false;
  // An operand that leads round a recurrence goes last: the others fail fast.
  SmallVector<unsigned> order, recurrent;
  for (auto [i, operand] : llvm::enumerate(a->operands))
    (llvm::any_of(
         before.of(operand),
         [&](const Source &source) { return source.term->id >= a->id; })
         ? recurrent
         : order)
        .push_back(i);
  order.append(recurrent);
  for (unsigned i : order) {
    Term *x = a->operands[i], *y = b->operands[swapped && i < 2 ? 1 - i : i];
    if (a->kind != Term::Snapshot || i) {
      if (!equal(x, y, betweenOperands(pairs, x, y), Descent::toOperands()))
        return false;
      continue;
    }
    // The sizes are the other operands, so the elements pair up by position.
    isl::map elements =
        poly::liftDomain(poly::liftRange(pairs, y->depth), x->depth);
    for (unsigned d = 0; d < x->depth - a->depth; ++d)
      elements =
          isl::manage(isl_map_equate(elements.release(), isl_dim_in,
                                     a->depth + d, isl_dim_out, b->depth + d));
    if (!equal(x, y,
               elements.intersect_domain(x->domain).intersect_range(y->domain),
               Descent::toOperands()))
      return false;
  }
  return true;
}

Term *Walk::splitFma(Term *fma) {
  Term *&sum = splitFmas[fma];
  if (sum)
    return sum;
  MLIRContext *context = fma->type.getContext();
  NamedAttribute flags(
      "fastmath",
      arith::FastMathFlagsAttr::get(
          context, fastMathOf(*fma->op) | arith::FastMathFlags::contract));
  auto make = [&](StringRef name, Term *x, Term *y) {
    Term *term =
        after.model.makeTerm(Term::Compute, fma->type, fma->loc, fma->scope);
    term->op = {OperationName(name, context),
                DictionaryAttr::get(context, flags), fma->type};
    term->operands = {x, y};
    return term;
  };
  return sum = make("arith.addf",
                    make("arith.mulf", fma->operands[0], fma->operands[1]),
                    fma->operands[2]);
}

bool Walk::equalInShape(Term *a, Term *b, const isl::map &pairs) {
  // AFTER may settle on the order in which the model runs a parallel reduction.
  if (a->kind == Term::ReductionBoundary &&
      b->kind != Term::ReductionBoundary && !b->unordered)
    return equal(a->operands[0], b, betweenOperands(pairs, a->operands[0], b),
                 {Precedence::Earlier, Precedence::Same});
  if (a->is("arith.addf") && b->is("math.fma"))
    b = splitFma(b);
  if (!isSameFunction(a, b))
    return false;
  if (a->kind != Term::Compute || !(isCommutative(*a->op) || a->is("math.fma")))
    return equalOperands(a, b, pairs, false);

  auto likeness = [&](bool swapped) {
    return lookAlike(a->operands[0], b->operands[swapped]) +
           lookAlike(a->operands[1], b->operands[!swapped]);
  };
  bool first = likeness(true) > likeness(false);
  return scoped([&] { return equalOperands(a, b, pairs, first); }) ||
         (a->operands[0] != a->operands[1] &&
          (!thorough || likeness(!first) == likeness(first)) &&
          tentatively([&] { return equalOperands(a, b, pairs, !first); }));
}

} // namespace nform::prover
