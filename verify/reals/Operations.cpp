// The ops of `arith` and `math`, on real numbers and the two infinities.

#include "verify/reals/Evaluator.h"

#include "verify/model/Algebra.h"
#include "verify/scalar/Primitive.h"

namespace nform::reals {

RealValue negated(RealValue x) {
  x.finite = scaled(std::move(x.finite), isl::val::negone(x.below.ctx()));
  std::swap(x.below, x.above);
  return x;
}

RealValue tidied(RealValue x) {
  x.unknown = x.unknown.unite(x.below.intersect(x.above)).coalesce();
  x.below = x.below.subtract(x.unknown).coalesce();
  x.above = x.above.subtract(x.unknown).coalesce();
  if (isl::set special = x.special(); !special.is_empty())
    x.finite = restricted(x.finite, special.complement());
  return x;
}

RealValue Evaluator::plus(RealValue x, const RealValue &y) {
  add(x.finite, y.finite);
  for (auto set : {&RealValue::below, &RealValue::above, &RealValue::unknown})
    x.*set = (x.*set).unite(y.*set);
  return tidied(x);
}

/// The number that a value is wherever it has a summand, if it is one.
static std::optional<isl::val> asConstant(const RealValue &x) {
  if (x.finite.size() != 1 || x.finite[0].points.range_tuple_dim() ||
      !x.finite[0].factors.empty())
    return std::nullopt;
  return x.finite[0].coefficient;
}

static size_t countDivisors(const Polynomial &polynomial) {
  size_t most = 0;
  for (const Monomial &monomial : polynomial)
    most = std::max<size_t>(
        most, llvm::count_if(monomial.factors, [](const Factor &factor) {
          return factor.atom->kind == Atom::Group && factor.power.is_neg();
        }));
  return most;
}

/// A sum that one factor is, and the other is divided by, cancels now: once the
/// product is under a further sum, no common divisor could be cleared.
static Polynomial multiplyCancelling(Algebra &algebra, const Polynomial &x,
                                     const Polynomial &y) {
  Polynomial product = algebra.multiply(x, y);
  for (auto [quotient, sum] : {std::pair(&x, &y), {&y, &x}}) {
    if (!countDivisors(*quotient) || sum->size() != 1 ||
        sum->front().points.is_single_valued())
      continue;
    Polynomial cancelled = algebra.multiply(
        *quotient, algebra.factorize(*sum, sum->front().points.domain()));
    if (countDivisors(cancelled) < countDivisors(product))
      return cancelled;
  }
  return product;
}

RealValue Evaluator::times(const RealValue &x, const RealValue &y) {
  RealValue product(x.unknown);
  product.finite = multiplyCancelling(algebra, x.finite, y.finite);
  // An infinity keeps its meaning only under a constant factor.
  for (auto [own, other] : {std::pair(&x, &y), {&y, &x}})
    if (std::optional<isl::val> factor = asConstant(*other)) {
      isl::set where = other->finite[0].points.domain();
      (factor->is_pos() ? product.below : product.above) =
          own->below.intersect(where).unite(factor->is_pos() ? product.below
                                                             : product.above);
      (factor->is_pos() ? product.above : product.below) =
          own->above.intersect(where).unite(factor->is_pos() ? product.above
                                                             : product.below);
    }
  product.unknown = x.special().unite(y.special()).subtract(product.special());
  return tidied(product);
}

RealValue Evaluator::exp(const RealValue &x, const isl::set &domain) {
  RealValue result(domain);
  result.finite =
      algebra.exp(x.finite, domain.subtract(x.special()).coalesce());
  result.above = x.above;
  result.unknown = x.unknown;
  return result;
}

/// Whether BEFORE computes each instance of the term, so that an input on which
/// one is not defined is left out.
static bool surelyRuns(const model::Model &model, const model::Term *term) {
  return model.isOriginal() && term->scope->exact && !term->scope->guard &&
         !model.mayHaveEnded;
}

isl::set Evaluator::demand(Term *term, const Atom *atom,
                           const isl::map &arguments, Need need) {
  bool isAssumed = surelyRuns(origins.model, term);
  if (isAssumed && atom->kind != Atom::Number) {
    if (atom->kind != Atom::Exp)
      universe.domains.assume(atom, need, arguments.range().coalesce());
    return isl::set::empty(arguments.domain().space());
  }
  isl::set unmet = arguments
                       .subtract(arguments.intersect_range(
                           universe.domains.whereMet(atom, need)))
                       .domain();
  if (isAssumed)
    universe.excluded = universe.excluded.unite(unmet.params());
  return unmet;
}

Polynomial Evaluator::factorsFor(Term *term, const RealValue &x, Need need,
                                 RealValue &result) {
  isl::set domain = domainOf(term).subtract(x.special()).coalesce();
  auto isPositive = [&](const Atom *atom, const isl::set &arguments) {
    return arguments.is_subset(universe.domains.whereMet(atom, Need::Positive));
  };
  Polynomial products = need == Need::NonZero
                            ? algebra.factorize(x.finite, domain)
                            : algebra.factorize(x.finite, domain, isPositive);
  result.unknown = x.special();
  if (need != Need::NonNegative) {
    isl::set zeros = domain.subtract(supportOf(products, domain));
    result.unknown = result.unknown.unite(zeros);
    if (surelyRuns(origins.model, term))
      universe.excluded = universe.excluded.unite(zeros.params());
  }
  for (const Monomial &product : products)
    for (auto [i, factor] : llvm::enumerate(product.factors))
      if (factor.power.is_pos())
        result.unknown = result.unknown.unite(
            demand(term, factor.atom, product.argumentsOf(i), need));
  result.unknown = result.unknown.coalesce();
  return restricted(products, result.unknown.complement());
}

/// `exponent` is -1, a half or minus a half.
RealValue Evaluator::power(Term *term, const RealValue &x,
                           const isl::val &exponent) {
  RealValue result(x.unknown);
  for (Monomial product : factorsFor(term, x,
                                     exponent.is_int()   ? Need::NonZero
                                     : exponent.is_pos() ? Need::NonNegative
                                                         : Need::Positive,
                                     result)) {
    isl::val &scale = product.coefficient;
    if (!exponent.is_int())
      scale = isl::val(algebra.ctx, std::lround(std::sqrt(scale.num_si())))
                  .div(std::lround(std::sqrt(scale.den_si())));
    if (exponent.is_neg())
      scale = scale.inv();
    for (Factor &factor : product.factors)
      factor.power = factor.power.mul(exponent);
    add(result.finite, algebra.simplify(product));
  }
  return result;
}

RealValue Evaluator::log(Term *term, const RealValue &x) {
  RealValue result(x.unknown);
  for (const Monomial &product : factorsFor(term, x, Need::Positive, result))
    add(result.finite, algebra.log(product));
  return result;
}

/// Any other op is a function of its operands, of which nothing is known.
RealValue Evaluator::computeFunction(Term *term, ArrayRef<RealValue> operands) {
  static constexpr StringRef total[] = {
      "absf",   "atan", "asinh", "cbrt",  "ceil",  "cmpf",  "cos",
      "cosh",   "erf",  "erfc",  "exp2",  "floor", "round", "roundeven",
      "select", "sin",  "sinh",  "trunc", "uitofp"};
  static constexpr StringRef partial[] = {"acos",  "acosh", "asin", "atanh",
                                          "fpowi", "log10", "log2", "powf",
                                          "remf",  "tan"};
  const ScalarOp &op = *term->op;
  StringRef verb = op.name.stripDialect();
  isl::set domain = domainOf(term);
  RealValue result(domain);
  Atom atom{Atom::Function, domain, {}, op.name.getStringRef().str()};
  if (Attribute predicate = op.attributes.get("predicate"))
    atom.name += formatv(" {0}", predicate);
  bool isOnIntegers = !isa<FloatType>(term->type) && !makesPoison(term);
  if (!isa<FloatType>(term->type))
    atom.name += formatv(" {0} {1}", term->type, op.resultNumber);
  for (auto [source, value] : llvm::zip(term->operands, operands)) {
    if (isa<FloatType>(source->type))
      isOnIntegers = false;
    else
      atom.name += formatv(" {0}", source->type);
    result.unknown = result.unknown.unite(value.special());
    atom.operands.push_back(value.finite);
  }
  if (!isOnIntegers && !llvm::is_contained(total, verb) &&
      !llvm::is_contained(partial, verb))
    result.unknown = domain;
  atom.domain = domain.subtract(result.unknown).coalesce();
  const Atom *made = algebra.makeAtom(atom);
  if (llvm::is_contained(partial, verb))
    result.unknown = result.unknown.unite(
        demand(term, made, atom.domain.identity(), Need::InDomain));
  result.finite = algebra.apply(made, atom.domain.identity());
  return tidied(result);
}

RealValue Evaluator::compute(Term *term) {
  isl::set domain = domainOf(term);
  RealValue result(domain);
  if (int direction = directionOf(term)) {
    RealValue choices = valueOf({term, AsChoices});
    isl::set support = supportOf(choices.finite, domain);
    bool isSolved = true;
    for (Monomial &summands : choices.finite) {
      // How often one is chosen makes no difference.
      summands = summands.only(summands.factors.size() - 1);
      isSolved &= summands.factors[0].atom->name == oneChoice;
    }
    result.unknown = isSolved ? choices.unknown : domain;
    result.below = domain.subtract(support);
    result.finite =
        algebra.apply(algebra.makeAtom({Atom::Max, support, {choices.finite}}),
                      support.identity());
    return tidied(direction < 0 ? negated(result) : result);
  }

  std::vector<RealValue> x;
  x.reserve(term->operands.size());
  for (unsigned i = 0; i < term->operands.size(); ++i)
    x.push_back(operand(term, i));
  auto number = [&](int64_t value) {
    RealValue made(domain);
    made.finite = constant(isl::val(algebra.ctx, value), domain);
    return made;
  };
  auto inverse = [&](const RealValue &divisor) {
    return power(term, divisor, algebra.one.neg());
  };
  isl::val half = algebra.one.div(2);
  StringRef verb = term->op->name.stripDialect();
  if (verb == "addf" || verb == "subf")
    return plus(x[0], verb == "addf" ? x[1] : negated(x[1]));
  if (verb == "mulf" || verb == "divf")
    return times(x[0], verb == "mulf" ? x[1] : inverse(x[1]));
  if (verb == "fma")
    return plus(times(x[0], x[1]), x[2]);
  if (verb == "negf")
    return negated(x[0]);
  if (verb == "extf" || verb == "truncf" || verb == "sitofp")
    return x[0];
  if (verb == "exp" || verb == "expm1")
    return plus(exp(x[0], domain), number(verb == "exp" ? 0 : -1));
  if (verb == "log" || verb == "log1p")
    return log(term, plus(x[0], number(verb == "log" ? 0 : 1)));
  if (verb == "sqrt" || verb == "rsqrt")
    return power(term, x[0], verb == "sqrt" ? half : half.neg());
  if (verb == "tanh")
    return plus(
        number(1),
        times(number(-2),
              inverse(plus(exp(times(number(2), x[0]), domain), number(1)))));
  if (verb == "cmpf")
    return compare(term, x);
  if (verb == "select" && isa<FloatType>(term->type))
    return select(term, x);
  if (verb == "absf")
    return absolute(term, x[0]);
  constexpr int64_t largestPower = 8;
  if (std::optional<isl::val> count =
          verb == "powf" || verb == "fpowi" ? asConstant(x[1]) : std::nullopt;
      count && count->is_int() && count->abs().le(largestPower) &&
      domain.is_subset(x[1].finite[0].points.domain())) {
    RealValue base = count->is_neg() ? inverse(x[0]) : x[0];
    result = base;
    for (int64_t left = count->abs().num_si(); left > 1; --left)
      result = times(result, base);
    return result;
  }
  return computeFunction(term, x);
}

} // namespace nform::reals
