#include "verify/reals/Evaluator.h"

#include "verify/model/Algebra.h"
#include "verify/reals/Recurrence.h"

#include "llvm/ADT/APSInt.h"

namespace nform::reals {
using model::Source;

int directionOf(const model::Term *term) {
  return term->is("arith.maximumf") || term->is("arith.maxnumf")   ? 1
         : term->is("arith.minimumf") || term->is("arith.minnumf") ? -1
                                                                   : 0;
}

static bool forbidsInfinity(const model::Term *term) {
  return bitEnumContainsAny(model::fastMathOf(*term->op),
                            arith::FastMathFlags::ninf);
}

isl::val fractionOf(isl::ctx ctx, const APFloat &value) {
  constexpr int bits = 120;
  int exponent = 0;
  APFloat wide = value;
  bool isRounded = false;
  wide.convert(APFloat::IEEEquad(), APFloat::rmTowardZero, &isRounded);
  llvm::APSInt whole(bits + 2, /*isUnsigned=*/false);
  scalbn(frexp(wide, exponent, APFloat::rmTowardZero), bits,
         APFloat::rmTowardZero)
      .convertToInteger(whole, APFloat::rmTowardZero, &isRounded);
  return poly::number(ctx, whole).mul(isl::val(ctx, exponent - bits).pow2());
}

isl::set Evaluator::domainOf(const Term *term) const {
  return term->domain.intersect_params(origins.model.parameters.known());
}

void Evaluator::addAt(RealValue &total, const RealValue &part,
                      const isl::map &reach) {
  add(total.finite, algebra.sum(part.finite, reach));
  for (auto set : {&RealValue::below, &RealValue::above, &RealValue::unknown})
    if (!(part.*set).is_empty())
      total.*set = (total.*set)
                       .unite(reach.intersect_range(part.*set).domain())
                       .coalesce();
}

RealValue Evaluator::at(Term *term, const isl::map &reach) {
  RealValue total(reach.domain());
  isl::set open = reach.domain();
  for (const Source &source : origins.of(term, reach)) {
    isl::map inside = source.instances.intersect_range(domainOf(source.term));
    addAt(total, valueOf({source.term, AsValue}), inside);
    open = open.subtract(inside.domain());
  }
  total.unknown = total.unknown.unite(open).coalesce();
  return total;
}

const Atom *Evaluator::opaqueAtom(Term *term) {
  return algebra.makeAtom({.kind = Atom::Opaque,
                           .domain = domainOf(term),
                           .term = term,
                           .isOfAfter = !origins.model.isOriginal()});
}

/// `definition` took `self` to be finite wherever it used it.
RealValue Evaluator::close(const Atom *self, const RealValue &definition,
                           const std::optional<Polynomial> &solution) {
  RealValue closed(self->domain);
  closed.unknown =
      self->domain.intersect_params(definition.special().params()).coalesce();
  closed.finite =
      solution ? *solution : algebra.apply(self, self->domain.identity());
  return closed;
}

RealValue Evaluator::valueOf(Key key) {
  Term *term = key.first;
  if (auto known = values.find(key); known != values.end()) {
    leansOn = std::min(leansOn, known->second.leansOn);
    return known->second.value;
  }
  size_t level =
      llvm::find(llvm::make_first_range(open), key).getCurrent() - open.begin();
  if (level < open.size()) {
    const Atom *&self = open[level].second;
    self = self ? self : opaqueAtom(term);
    leansOn = std::min(leansOn, level);
    RealValue value(self->domain);
    value.finite = algebra.apply(self, self->domain.identity());
    return value;
  }

  size_t outer = std::exchange(leansOn, SIZE_MAX);
  open.emplace_back(key, nullptr);
  RealValue value = key.second == AsChoices ? readChoices(term) : read(term);
  if (const Atom *self = open.back().second) {
    std::optional<Polynomial> solution = solve(algebra, self, value.finite);
    value = close(self, value, solution);
    std::erase_if(values, [&](const auto &entry) {
      return entry.second.leansOn <= level;
    });
    std::optional<Key> inner = std::exchange(innerRecurrence, std::nullopt);
    // A cycle that has no closed form from here may have one from another term.
    if (!solution && inner && reentered.insert(*inner).second) {
      open.pop_back();
      leansOn = outer;
      valueOf(*inner);
      return valueOf(key);
    }
    if (leansOn < level)
      innerRecurrence = key;
  }
  open.pop_back();
  values.emplace(key, Known{value, leansOn < level ? leansOn : SIZE_MAX});
  leansOn = std::min(outer, leansOn < level ? leansOn : SIZE_MAX);
  return value;
}

/// A minimum chooses among negated values. One that is infinite on the losing
/// side is left out.
RealValue Evaluator::readChoices(Term *term) {
  isl::set domain = domainOf(term);
  RealValue choices(domain);
  for (unsigned position : {0, 1})
    for (const Source &source :
         origins.ofOperand(term, position, domain.identity())) {
      if (directionOf(source.term) == directionOf(term) &&
          !forbidsInfinity(source.term)) {
        addAt(choices, valueOf({source.term, AsChoices}), source.instances);
        continue;
      }
      RealValue value = valueOf({source.term, AsValue}),
                choice(domainOf(source.term));
      if (directionOf(term) < 0)
        value = negated(value);
      choice.unknown = value.unknown.unite(value.above);
      isl::set finite =
          domainOf(source.term).subtract(value.special()).coalesce();
      choice.finite = algebra.apply(
          algebra.makeAtom(
              {Atom::Function, finite, {value.finite}, oneChoice.str()}),
          finite.identity());
      addAt(choices, choice, source.instances);
    }
  return choices;
}

/// An element at a subscript that data picks is finite if all of them are.
RealValue Evaluator::readOpaque(Term *term) {
  isl::set domain = domainOf(term);
  RealValue value(domain);
  if (term->name != model::irregularElement) {
    value.unknown = domain;
    return value;
  }
  Term *element = term->operands[0]->operands[0];
  value.unknown = domain.intersect_params(
      at(element, domainOf(element).identity()).special().params());
  for (unsigned i = 1; i < term->operands.size(); ++i)
    value.unknown = value.unknown.unite(operand(term, i).special());
  value.finite = algebra.apply(opaqueAtom(term), domain.identity());
  return value;
}

static bool holdsOnlyNumbers(const model::Term *input) {
  return !makesUndef(input) && !makesPoison(input) &&
         !StringRef(input->name).starts_with("the elided") &&
         (!input->table || !isa<FloatType>(input->type) ||
          llvm::all_of(input->table.getValues<APFloat>(),
                       std::mem_fn(&APFloat::isFinite)));
}

RealValue Evaluator::read(Term *term) {
  isl::set domain = domainOf(term);
  RealValue value(domain);
  if (term->type.isIntOrIndex())
    if (std::optional<model::Integer> number =
            origins.model.integers.signedValue(term, model::Use::Data)) {
      value.finite =
          algebra.number(poly::lift(number->value, term->depth), domain);
      if (!number->poison.is_null())
        value.unknown = poly::lift(number->poison, term->depth);
      return value;
    }
  if (!term->type.isIntOrIndexOrFloat()) {
    value.unknown = domain;
  } else if (term->kind == Term::Constant && isa<FloatType>(term->type)) {
    APFloat number = term->constant.toFloat();
    if (number.isFinite())
      value.finite = constant(fractionOf(algebra.ctx, number), domain);
    else
      (number.isNaN()        ? value.unknown
       : number.isNegative() ? value.below
                             : value.above) = domain;
  } else if (term->kind == Term::Input && holdsOnlyNumbers(term)) {
    const Atom *&atom = universe.inputs[{term->name, term->depth}];
    atom = atom ? atom
                : algebra.makeAtom({Atom::Input,
                                    poly::universe(algebra.ctx, term->depth),
                                    {},
                                    term->name});
    value.finite = algebra.apply(atom, domain.identity());
  } else if (term->kind == Term::ReductionBoundary) {
    return operand(term, 0);
  } else if (term->kind == Term::Compute) {
    value = compute(term);
    // Under this flag an infinity is poison.
    if (forbidsInfinity(term)) {
      isl::set poison = value.special();
      for (unsigned i = 0; i < term->operands.size(); ++i)
        poison = poison.unite(operand(term, i).special());
      value.finite = restricted(value.finite, poison.complement());
      value.below = value.above = isl::set::empty(domain.space());
      value.unknown = poison;
    }
  } else {
    return readOpaque(term);
  }
  return value;
}

} // namespace nform::reals
