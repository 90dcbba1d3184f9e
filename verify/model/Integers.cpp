#include "verify/model/Integers.h"

#include "verify/model/Algebra.h"
#include "verify/model/Model.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace nform::model {

poly::MaybeSet uniteOptional(const isl::set &a, const isl::set &b,
                             unsigned dims) {
  if (a.is_null())
    return b.is_null() ? isl::set() : poly::lift(b, dims);
  if (b.is_null())
    return poly::lift(a, dims);
  return poly::lift(a, dims).unite(poly::lift(b, dims));
}

/// Cases multiply, so a value with more of them is taken not to be affine.
constexpr unsigned maxCases = 128;

/// Where `value` is not among the `count` numbers from `low`.
static isl::set outside(const isl::pw_aff &value, const isl::val &low,
                        const isl::val &count) {
  return poly::nonNegative(value.neg().add_constant(low.sub(1)))
      .unite(poly::nonNegative(value.add_constant(low.add(count).neg())));
}

static Integer lifted(Integer integer, unsigned dims) {
  return {poly::lift(integer.value, dims),
          uniteOptional(integer.poison, {}, dims), integer.isSigned};
}

static Integer parameter(const isl::pw_aff &value, Term *term) {
  return {poly::lift(value, term->depth), {}, true};
}

void Integers::forgetFailures() {
  auto failed = [](const auto &entry) { return !entry.second; };
  std::erase_if(residues, failed);
  std::erase_if(signedValues, failed);
  std::erase_if(truths, failed);
}

std::optional<Integer> Integers::residue(Term *term, Use use) {
  if (!term->type.isIntOrIndex())
    return std::nullopt;
  // The entry stays empty meanwhile, which ends a recurrence.
  auto [entry, isNew] = residues.try_emplace({term, use});
  if (!isNew)
    return entry->second;
  std::optional<Integer> result = term->kind == Term::Compute
                                      ? compute(term, use)
                                  : term->kind == Term::Copy ? copy(term, use)
                                                             : leaf(term, use);
  if (result && result->value.n_piece() > maxCases)
    result.reset();
  if (!result && use != Use::Data)
    result = opaque(term, use);
  return entry->second = result;
}

std::optional<Integer> Integers::signedValue(Term *term, Use use) {
  std::optional<Integer> integer = residue(term, use);
  if (!integer || integer->isSigned)
    return integer;
  if (auto found = signedValues.find({term, use}); found != signedValues.end())
    return found->second;
  int valueBits = static_cast<int>(bitWidthOf(term->type)) - 1;
  if (magnitude(term) >= std::ldexp(1, valueBits))
    integer = wrap(term, *integer,
                   poly::powerOfTwo(model.ctx(), valueBits).neg(), use);
  if (integer)
    integer->isSigned = true;
  return signedValues[{term, use}] = integer;
}

std::optional<Integer> Integers::unsignedValue(Term *term, Use use) {
  std::optional<Integer> integer =
      term->type.isIndex() ? signedValue(term, use) : residue(term, use);
  if (!integer)
    return std::nullopt;
  integer->isSigned = false;
  return wrap(term, *integer, isl::val(model.ctx(), 0), use);
}

std::optional<Integer> Integers::wrap(Term *term, Integer integer,
                                      const isl::val &low, Use use) {
  isl::val period = poly::powerOfTwo(model.ctx(), bitWidthOf(term->type));
  isl::pw_aff &value = integer.value;
  // Facts too leave out the inputs on which the function is undefined: a
  // subscript that grows is mostly out of bounds long before it wraps.
  auto leaves = [&](const isl::val &from, const isl::val &count) {
    isl::set out = outside(value, from, count).intersect(term->domain);
    if (!integer.poison.is_null())
      out = out.subtract(integer.poison);
    return model.parameters.isRelevant(out);
  };
  if (!leaves(low, period))
    return integer;
  if (leaves(low.sub(period), period.mul(3))) {
    if (use == Use::Data)
      return std::nullopt;
    value = value.add_constant(low.neg()).mod(period).add_constant(low);
    return integer;
  }
  isl::set below = poly::nonNegative(value.neg().add_constant(low.sub(1)));
  isl::set above = poly::nonNegative(value.add_constant(low.add(period).neg()));
  for (const auto &[region, shift] :
       {std::pair(below, period), {above, period.neg()}})
    if (model.parameters.isRelevant(region.intersect(term->domain)))
      value = value.subtract_domain(region).union_add(
          value.intersect_domain(region).add_constant(shift));
  return integer;
}

std::optional<Integer> Integers::leaf(Term *term, Use use) {
  isl::ctx ctx = model.ctx();
  switch (term->kind) {
  case Term::Constant:
    return Integer{
        poly::constant(poly::number(ctx, term->constant.bits), term->depth),
        {},
        true};
  case Term::Poison:
    return Integer{poly::constant(isl::val(ctx, 0), term->depth),
                   poly::universe(ctx, term->depth), true};
  case Term::Affine:
    return Integer{term->affine, {}, true};
  case Term::Input:
    if (!term->argument || term->depth)
      return std::nullopt;
    return Integer{model.parameters.scalar(*term->argument, term->type),
                   term->mayBePoison
                       ? model.parameters.wherePoison(*term->argument,
                                                      term->type.getContext())
                       : isl::set(),
                   true};
  default:
    return std::nullopt;
  }
}

std::optional<Integer> Integers::copy(Term *term, Use use) {
  if (!model.canResolve(term))
    return std::nullopt;
  Integer result{
      poly::constant(isl::val(model.ctx(), 0), term->depth), {}, true};
  bool first = true;
  for (const auto &[source, instances] : std::vector(model.sourcesOf(term))) {
    isl::pw_multi_aff where = instances.as_pw_multi_aff();
    std::optional<Integer> piece = residue(source, use);
    if (piece) {
      piece->value = piece->value.pullback(where);
      if (!piece->poison.is_null())
        piece->poison = piece->poison.preimage(where);
    } else if (source->kind == Term::Input && use != Use::Data &&
               !source->mayBePoison) {
      // One element of an input, the same at every instance, is a parameter.
      isl::map element = poly::truncateDomain(instances, 0);
      if (!element.is_single_valued())
        return std::nullopt;
      SmallVector<isl::pw_aff> indices;
      isl::pw_multi_aff function = element.as_pw_multi_aff();
      for (unsigned i = 0; i < source->depth; ++i)
        indices.push_back(function.at(i).gist(element.domain()));
      piece = parameter(
          model.parameters.element(source->name, indices, term->type), term);
      piece->value = piece->value.intersect_domain(instances.domain());
    } else if (source->kind == Term::Undef &&
               !model.mayHappen(instances.domain())) {
      piece = Integer{poly::constant(isl::val(model.ctx(), 0), term->depth)
                          .intersect_domain(instances.domain()),
                      {},
                      true};
    } else {
      return std::nullopt;
    }
    result.value = std::exchange(first, false)
                       ? piece->value
                       : result.value.union_add(piece->value);
    result.poison = uniteOptional(result.poison, piece->poison, term->depth);
    result.isSigned &= piece->isSigned;
  }
  result.value = result.value.coalesce().gist(term->domain);
  return result;
}

std::optional<Integer> Integers::operand(Term *user, unsigned position, Use use,
                                         bool isSigned) {
  Term *term = user->operands[position];
  std::optional<Integer> integer =
      isSigned ? signedValue(term, use) : unsignedValue(term, use);
  if (!integer)
    return std::nullopt;
  return lifted(*integer, user->depth);
}

/// The ops that commute with taking residues.
std::optional<Integer> Integers::ring(Term *term, Use use) {
  using Flags = arith::IntegerOverflowFlags;
  isl::ctx ctx = model.ctx();
  unsigned width = bitWidthOf(term->type);
  auto apply = [&](const std::optional<Integer> &x,
                   const std::optional<Integer> &y) -> std::optional<Integer> {
    if (!x || !y)
      return std::nullopt;
    isl::pw_aff a = poly::lift(x->value, term->depth),
                b = poly::lift(y->value, term->depth), value;
    std::optional<isl::val> right = poly::asConstant(b);
    if (term->is("arith.addi"))
      value = a.add(b);
    else if (term->is("arith.subi"))
      value = a.sub(b);
    else if (term->is("arith.shli") && right && right->is_nonneg() &&
             right->lt(width))
      value = a.scale(right->pow2());
    else if (term->is("arith.muli") && right)
      value = a.scale(*right);
    else if (auto left = poly::asConstant(a); left && term->is("arith.muli"))
      value = b.scale(*left);
    else
      return std::nullopt;
    return Integer{value, uniteOptional(x->poison, y->poison, term->depth)};
  };

  Flags flags = overflowFlagsOf(*term->op);
  bool noSignedWrap = bitEnumContainsAll(flags, Flags::nsw);
  auto get = [&](unsigned i) {
    return term->ideal || noSignedWrap ? signedValue(term->operands[i], use)
                                       : residue(term->operands[i], use);
  };
  std::optional<Integer> left = get(0);
  std::optional<Integer> result = apply(left, left ? get(1) : std::nullopt);
  if (!result)
    return std::nullopt;
  result->isSigned = term->ideal || noSignedWrap;
  isl::val period = poly::powerOfTwo(ctx, width);
  auto poisonOutside = [&](const isl::pw_aff &value, const isl::val &low) {
    isl::set overflow = outside(value, low, period);
    if (model.mayHappen(overflow.intersect(term->domain)))
      result->poison = uniteOptional(result->poison, overflow, term->depth);
  };
  if (noSignedWrap && magnitude(term) >= std::ldexp(1, width - 1))
    poisonOutside(result->value, period.div(-2));
  if (bitEnumContainsAll(flags, Flags::nuw)) {
    std::optional<Integer> exact =
        apply(operand(term, 0, use, false), operand(term, 1, use, false));
    if (!exact)
      return std::nullopt;
    poisonOutside(exact->value, isl::val(ctx, 0));
  }
  return result;
}

std::optional<Integer> Integers::division(Term *term, Use use) {
  StringRef name = term->op->name.stripDialect();
  bool isSigned = name.ends_with("si");
  bool isRemainder = name.starts_with("rem") || name == "andi";
  if (term->op->attributes.contains("isExact"))
    return std::nullopt;
  std::optional<Integer> right = operand(term, 1, use, isSigned);
  std::optional<isl::val> divisor =
      right ? poly::asConstant(right->value) : std::nullopt;
  if (!divisor)
    return std::nullopt;
  if (name.starts_with("shr")) {
    if (divisor->is_neg() || divisor->ge(bitWidthOf(term->type)))
      return std::nullopt;
    divisor = divisor->pow2();
  } else if (name == "andi") {
    if (!poly::toBits(*divisor, bitWidthOf(term->type)).isMask())
      return std::nullopt;
    divisor = divisor->add(1);
  }
  if (divisor->is_zero() || divisor->is_negone())
    return std::nullopt;
  std::optional<Integer> result = operand(term, 0, use, isSigned);
  if (!result)
    return std::nullopt;

  isl::pw_aff x = result->value;
  isl::pw_aff ratio = x.div(poly::constant(*divisor, term->depth));
  std::optional<isl::pw_aff> invariant = poly::asInvariant(x);
  auto rounded = [&](bool up) {
    if (!invariant || model.isForFacts() || use == Use::Data ||
        divisor->le(1) || poly::asConstant(x))
      return up ? ratio.ceil() : ratio.floor();
    return poly::lift(
        model.parameters.quotient(up ? invariant->add_constant(divisor->sub(1))
                                     : *invariant,
                                  *divisor),
        term->depth);
  };
  isl::pw_aff quotient = rounded(name.starts_with("ceil"));
  if (name == "divsi" || name == "remsi") {
    isl::set negative =
        poly::nonNegative((divisor->is_pos() ? x.neg() : x).add_constant(-1));
    if (model.mayHappen(negative.intersect(term->domain)))
      quotient = quotient.subtract_domain(negative).union_add(
          rounded(true).intersect_domain(negative));
  }
  return Integer{isRemainder ? x.sub(quotient.scale(*divisor)) : quotient,
                 uniteOptional(result->poison, right->poison, term->depth),
                 isSigned || (divisor->gt(2) && !isRemainder)};
}

std::optional<Integer> Integers::conversion(Term *term, Use use) {
  Term *source = term->operands[0];
  if (!term->op->attributes.empty() || !source->type.isIntOrIndex())
    return std::nullopt;
  unsigned from = bitWidthOf(source->type), to = bitWidthOf(term->type);
  if (to <= from) {
    std::optional<Integer> result = residue(source, use);
    if (!result)
      return std::nullopt;
    result->isSigned &= to == from;
    return lifted(*result, term->depth);
  }
  std::optional<Integer> result =
      operand(term, 0, use, !term->op->name.stripDialect().ends_with("ui"));
  if (result)
    result->isSigned = true;
  return result;
}

std::optional<Integer> Integers::compute(Term *term, Use use) {
  if (term->op->name.getDialectNamespace() != "arith")
    return std::nullopt;
  StringRef name = term->op->name.stripDialect();
  auto isOneOf = [&](std::initializer_list<StringRef> names) {
    return llvm::is_contained(names, name);
  };
  if (isOneOf({"cmpi", "andi", "ori", "xori"}) && term->type.isInteger(1)) {
    std::optional<Truth> condition = truth(term, use);
    if (!condition)
      return std::nullopt;
    return Integer{condition->holds.indicator_function().neg(),
                   condition->poison, true};
  }
  if (isOneOf({"addi", "subi", "muli", "shli"}))
    return ring(term, use);
  if (isOneOf({"divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi",
               "ceildivui", "shrsi", "shrui", "andi"}))
    return division(term, use);
  if (isOneOf({"index_cast", "index_castui", "extsi", "extui", "trunci"}))
    return conversion(term, use);
  if (Term *plain = unclamped(term); plain != term) {
    std::optional<Integer> value = residue(plain, use);
    return value ? std::optional(lifted(*value, term->depth)) : std::nullopt;
  }
  if (isOneOf({"minsi", "maxsi", "minui", "maxui"})) {
    bool isSigned = name.ends_with("si");
    std::optional<Integer> x = operand(term, 0, use, isSigned);
    std::optional<Integer> y =
        x ? operand(term, 1, use, isSigned) : std::nullopt;
    if (!y)
      return std::nullopt;
    isl::pw_aff value = name.starts_with("min") ? x->value.min(y->value)
                                                : x->value.max(y->value);
    return Integer{value.coalesce(),
                   uniteOptional(x->poison, y->poison, term->depth), isSigned};
  }
  if (name != "select")
    return std::nullopt;
  std::optional<Truth> condition = truth(term->operands[0], use);
  std::optional<Integer> x =
      condition ? residue(term->operands[1], use) : std::nullopt;
  std::optional<Integer> y = x ? residue(term->operands[2], use) : std::nullopt;
  if (!y)
    return std::nullopt;
  isl::set holds = poly::lift(condition->holds, term->depth);
  x = lifted(*x, term->depth);
  y = lifted(*y, term->depth);
  poly::MaybeSet poison = uniteOptional(
      x->poison.is_null() ? isl::set() : x->poison.intersect(holds),
      y->poison.is_null() ? isl::set() : y->poison.subtract(holds),
      term->depth);
  return Integer{x->value.intersect_domain(holds)
                     .union_add(y->value.subtract_domain(holds))
                     .coalesce(),
                 uniteOptional(poison, condition->poison, term->depth),
                 x->isSigned && y->isSigned};
}

std::optional<Integer> Integers::opaque(Term *term, Use use) {
  StringRef name =
      term->kind == Term::Compute ? term->op->name.getStringRef() : "";
  // Only ops that give no poison can hide behind a parameter.
  bool isTotal =
      llvm::is_contained({"arith.muli", "arith.divsi", "arith.divui",
                          "arith.remsi", "arith.remui", "arith.floordivsi",
                          "arith.ceildivsi", "arith.ceildivui"},
                         name) &&
      (term->op->attributes.empty() || model.isForFacts());
  SmallVector<isl::pw_aff> operands;
  for (Term *input : isTotal ? ArrayRef(term->operands) : ArrayRef<Term *>()) {
    std::optional<Integer> integer = signedValue(input, use);
    if (!integer || !integer->poison.is_null())
      break;
    if (std::optional<isl::pw_aff> invariant =
            poly::asInvariant(integer->value))
      operands.push_back(*invariant);
  }
  if (operands.size() == 2)
    return parameter(model.parameters.opaque(name.str(), operands, term->type),
                     term);
  // Facts concern one program, so any value outside its loops has a name.
  if (!model.isForFacts() || term->depth)
    return std::nullopt;
  isl::pw_aff key = poly::constant(isl::val(model.ctx(), term->id), 0);
  return parameter(model.parameters.opaque(formatv("the value on line {0}",
                                                   Position(term->loc).line),
                                           key, term->type),
                   term);
}

std::optional<Truth> Integers::comparison(Term *term, Use use) {
  using P = arith::CmpIPredicate;
  auto predicate =
      P(term->op->attributes.getAs<IntegerAttr>("predicate").getInt());
  bool isSigned = predicate < P::ult;
  std::optional<Integer> x = operand(term, 0, use, isSigned);
  std::optional<Integer> y = x ? operand(term, 1, use, isSigned) : std::nullopt;
  if (!y)
    return std::nullopt;
  isl::pw_aff a = x->value, b = y->value;
  isl::set holds = predicate == P::eq                           ? a.eq_set(b)
                   : predicate == P::ne                         ? a.ne_set(b)
                   : predicate == P::slt || predicate == P::ult ? a.lt_set(b)
                   : predicate == P::sle || predicate == P::ule ? a.le_set(b)
                   : predicate == P::sgt || predicate == P::ugt ? a.gt_set(b)
                                                                : a.ge_set(b);
  return Truth{holds.coalesce(),
               uniteOptional(x->poison, y->poison, term->depth)};
}

std::optional<Truth> Integers::logic(Term *term, Use use) {
  std::optional<Truth> x = truth(term->operands[0], use);
  std::optional<Truth> y = x ? truth(term->operands[1], use) : std::nullopt;
  if (!y)
    return std::nullopt;
  isl::set a = poly::lift(x->holds, term->depth),
           b = poly::lift(y->holds, term->depth);
  if (a.n_basic_set() * b.n_basic_set() > maxCases)
    return std::nullopt;
  isl::set holds = term->is("arith.andi")  ? a.intersect(b)
                   : term->is("arith.ori") ? a.unite(b)
                                           : a.subtract(b).unite(b.subtract(a));
  return Truth{holds.coalesce(),
               uniteOptional(x->poison, y->poison, term->depth)};
}

std::optional<Truth> Integers::truth(Term *term, Use use) {
  auto [entry, isNew] = truths.try_emplace({term, use});
  if (!isNew)
    return entry->second;
  if (term->is("arith.cmpi"))
    return entry->second = comparison(term, use);
  if (term->is("arith.andi") || term->is("arith.ori") || term->is("arith.xori"))
    return entry->second = logic(term, use);
  if (std::optional<Integer> integer = signedValue(term, use))
    entry->second =
        Truth{poly::nonNegative(integer->value.neg().add_constant(-1)),
              integer->poison};
  return entry->second;
}

} // namespace nform::model
