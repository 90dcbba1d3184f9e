// Polynomials as products, for what divides by them or takes a root or a
// logarithm; and the exponential, which makes a product of a sum.

#include "verify/reals/Algebra.h"

namespace nform::reals {

const Atom *Algebra::atomOver(Atom::Kind kind, const Monomial &product) {
  for (const Atom &atom : atoms)
    if (atom.kind == kind && atom.name == "of a product" &&
        atom.operands[0][0].factors == product.factors &&
        atom.operands[0][0].coefficient.eq(product.coefficient))
      return &atom;
  isl::set all = poly::universe(ctx, product.offsetOf(product.factors.size()));
  return makeAtom({kind,
                   all,
                   {{{product.coefficient, product.factors, all.identity()}}},
                   "of a product"});
}

std::optional<Monomial> Algebra::asNumber(const Polynomial &polynomial,
                                          const isl::set &domain) const {
  isl::pw_aff total = poly::constant(isl::val::zero(ctx), domain.tuple_dim());
  for (const Monomial &monomial : polynomial) {
    bool isConstant = monomial.factors.empty();
    if (!monomial.coefficient.is_int() || !monomial.points.is_single_valued() ||
        (!isConstant && monomial.factors != Factors{{numberAtom, one}}))
      return std::nullopt;
    total = total.add(
        isConstant ? poly::constant(monomial.coefficient, domain.tuple_dim())
                   : monomial.points.as_pw_multi_aff().at(0).scale(
                         monomial.coefficient));
  }
  return Monomial{
      one, {{numberAtom, one}}, total.as_map().intersect_domain(domain)};
}

/// Whether a square root of the number is exact.
static bool isSquare(const isl::val &number) {
  constexpr int64_t largest = int64_t{1} << 52;
  return llvm::all_of(
      std::array{isl::manage(isl_val_get_den_val(number.get())),
                 number.mul(isl::manage(isl_val_get_den_val(number.get())))},
      [&](const isl::val &part) {
        return part.is_pos() && part.lt(largest) &&
               std::rint(std::sqrt(part.num_si())) == std::sqrt(part.num_si());
      });
}

/// Each monomial has a summand at each index of `domain`.
Monomial Algebra::factorizePart(Polynomial polynomial, const isl::set &domain,
                                SignTest isPositive) {
  Monomial product{one, {}, toNothing(domain)};
  auto takeOut = [&](const Factor &factor, const isl::map &arguments) {
    product.factors.push_back(factor);
    product.points = poly::concatenate(product.points, arguments);
  };
  for (size_t i = polynomial[0].factors.size(); i--;) {
    Factor factor = polynomial[0].factors[i];
    isl::map arguments = polynomial[0].argumentsOf(i);
    if (!arguments.is_single_valued() ||
        (isPositive && !isPositive(factor.atom, arguments.range())))
      continue;
    Polynomial rest;
    for (const Monomial &monomial : polynomial) {
      auto places = llvm::to_vector(llvm::seq(monomial.factors.size()));
      const size_t *twin =
          rest.empty() ? &places[i] : llvm::find_if(places, [&](size_t j) {
            return monomial.factors[j].power.eq(factor.power) &&
                   arguments.reverse()
                       .apply_range(monomial.argumentsOf(j))
                       .is_subset(
                           whereEqual(factor.atom, monomial.factors[j].atom));
          });
      if (twin == places.end())
        break;
      places.erase(twin);
      count(rest.emplace_back(monomial.keeping(places)));
    }
    if (rest.size() == polynomial.size() &&
        rest[0].factors.size() < polynomial[0].factors.size()) {
      takeOut(factor, arguments);
      polynomial = rest;
    }
  }

  isl::val scale = polynomial[0].coefficient.abs();
  for (const Monomial &monomial : polynomial)
    scale = scale.min(monomial.coefficient.abs());
  const Monomial &first = polynomial[0];
  bool isProduct = polynomial.size() == 1 && first.counters().empty() &&
                   first.points.is_single_valued();
  if (isProduct && first.factors.empty() && !isPositive) {
    product.coefficient = first.coefficient;
    return product;
  }
  if (std::optional<Monomial> number =
          isProduct ? std::nullopt : asNumber(polynomial, domain)) {
    takeOut(number->factors[0], number->points);
    return product;
  }
  if (!isPositive || isSquare(scale))
    polynomial = scaled(polynomial, (product.coefficient = scale).inv());
  if (const Monomial &rest = polynomial[0]; !isProduct)
    takeOut({makeAtom({Atom::Group, domain, {polynomial}}), one},
            domain.identity());
  else if (!rest.coefficient.is_one() || rest.factors.size() > 1 ||
           (!rest.factors.empty() && !rest.factors[0].power.is_one()))
    takeOut({atomOver(Atom::Group, rest), one}, rest.points);
  else if (!rest.factors.empty())
    takeOut(rest.factors[0], rest.points);
  return product;
}

Polynomial Algebra::factorize(const Polynomial &polynomial,
                              const isl::set &domain, SignTest isPositive) {
  auto supports = llvm::map_to_vector(polynomial, [](const Monomial &monomial) {
    return monomial.points.domain();
  });
  Polynomial products;
  for (const isl::set &part : splitBy(domain, supports))
    if (Polynomial here = restricted(polynomial, part); !here.empty())
      products.push_back(factorizePart(here, part, isPositive));
  return products;
}

Polynomial Algebra::exp(const Polynomial &exponent, const isl::set &domain) {
  Polynomial product = constant(one, domain);
  for (Monomial monomial : restricted(exponent, domain)) {
    isl::set support = monomial.points.domain();
    isl::val power = std::exchange(monomial.coefficient, one);
    Monomial factor{one, {}, monomial.points};
    if (!monomial.counters().empty() || !monomial.points.is_single_valued()) {
      factor = {one,
                {{makeAtom({Atom::Exp, support, {{monomial}}}), power}},
                support.identity()};
    } else if (monomial.factors.size() == 1 &&
               monomial.factors[0].atom->kind == Atom::Log &&
               monomial.factors[0].power.is_one() &&
               !monomial.factors[0].atom->operands[0][0].factors.empty()) {
      factor.factors = {
          {monomial.factors[0].atom->operands[0][0].factors[0].atom, power}};
    } else {
      factor.factors = {{atomOver(Atom::Exp, monomial), power}};
    }
    Polynomial next = constant(one, domain.subtract(support).coalesce());
    next.push_back(factor);
    product = multiply(product, next);
  }
  return product;
}

Polynomial Algebra::log(const Monomial &product) {
  Polynomial total;
  if (!product.coefficient.is_one())
    total =
        apply(atomOver(Atom::Log, {product.coefficient, {}, product.points}),
              toNothing(product.points.domain()));
  for (auto [i, factor] : llvm::enumerate(product.factors))
    add(total,
        scaled(
            factor.atom->kind == Atom::Exp
                ? sum(factor.atom->operands[0], product.argumentsOf(i))
                : apply(atomOver(Atom::Log,
                                 {one, {{factor.atom, one}}, product.points}),
                        product.argumentsOf(i)),
            factor.power));
  return total;
}

} // namespace nform::reals
