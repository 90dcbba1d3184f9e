// The Builder's loops and branches.

#include "verify/model/Builder.h"

namespace nform::model {
using Predicate = arith::CmpIPredicate;

static constexpr StringLiteral counterOverflow =
    "a loop counter that overflows";

Builder::Nest::~Nest() {
  for (Dim *dim : llvm::drop_begin(builder.scope->dims, outer->depth()))
    dim->open = false;
  builder.scope = outer;
}

void Builder::enterSubset(const isl::set &instances, bool exact) {
  Scope inner = *scope;
  inner.parent = scope;
  inner.domain =
      scope->domain.intersect(poly::lift(instances, scope->depth())).coalesce();
  inner.exact &= exact;
  inner.approximates = !exact;
  scope = &model.scopes.emplace_back(std::move(inner));
}

/// Adds a dimension without bounds, and returns its counter.
Term *Builder::enterDim(Dim::Kind kind, Value variable, Type type) {
  Scope inner = *scope;
  inner.parent = scope;
  inner.approximates = false;
  inner.dims.push_back(&model.dims.emplace_back(Dim{kind, variable}));
  inner.domain = poly::lift(scope->domain, inner.depth());
  scope = &model.scopes.emplace_back(std::move(inner));
  return affine(
      poly::dimension(model.ctx(), scope->depth() - 1, scope->depth()), type);
}

/// Keeps `value` below an upper bound, or at or above a lower one. A minimum or
/// maximum is a constraint for each operand, which keeps the domain convex.
bool Builder::constrain(isl::set &domain, const isl::pw_aff &value, Term *bound,
                        bool isUpper, bool isSigned) {
  bound = model.integers.unclamped(bound);
  if (isSigned && bound->is(isUpper ? "arith.minsi" : "arith.maxsi")) {
    bool first = constrain(domain, value, bound->operands[0], isUpper, true);
    return constrain(domain, value, bound->operands[1], isUpper, true) && first;
  }
  std::optional<isl::pw_aff> limit = address(bound, isSigned);
  if (!limit)
    return false;
  isl::pw_aff lifted = poly::lift(*limit, domain.tuple_dim());
  domain =
      domain.intersect(isUpper ? value.lt_set(lifted) : value.ge_set(lifted));
  return true;
}

Term *Builder::enterUnboundedLoop(Dim::Kind kind, Value variable) {
  Term *iteration = enterDim(kind, variable, index(0)->type);
  enterSubset(poly::nonNegative(iteration->affine));
  return affine(iteration->affine, iteration->type);
}

Term *Builder::enterLongLoop(Dim::Kind kind, Value variable) {
  // A proof for every limit covers every run that ends.
  isl::pw_aff limit = model.parameters.tripLimit(index(0)->type);
  Term *iteration = enterUnboundedLoop(kind, variable);
  enterSubset(iteration->affine.lt_set(poly::lift(limit, scope->depth())));
  return affine(iteration->affine, iteration->type);
}

/// A loop whose bounds or step isl cannot express runs long, under a guard.
Term *Builder::enterIrregularLoop(Range range, Dim::Kind kind, Value variable) {
  Type type = range.lower->type, indexType = index(0)->type;
  auto convert = [&](Term *term, Type to) {
    return term->type == to ? term : compute("arith.index_castui", to, term);
  };
  Term *one = constant(IntegerAttr::get(type, 1));
  Term *runs = compare(range.isUnsigned ? Predicate::ult : Predicate::slt,
                       range.lower, range.upper);
  Term *span =
      compute("arith.subi", type,
              {compute("arith.subi", type, {range.upper, range.lower}), one});
  Term *lastCount = compute("arith.divui", type, {span, range.step});
  Term *lastIteration = convert(lastCount, indexType);
  undefinedIf(compute("arith.xori", runs->type, {runs, runs}),
              "poison in a loop bound", runs);
  if (range.step->asInteger() != 1) {
    Term *last = compute(
        "arith.addi", type,
        {range.lower, compute("arith.muli", type, {lastCount, range.step})});
    Term *next = compute("arith.addi", type, {last, range.step});
    Nest overflowing(*this);
    enterBranch(
        {both(runs, compare(range.isUnsigned ? Predicate::ult : Predicate::slt,
                            next, last)),
         {}},
        true);
    claim(counterOverflow);
  }
  Term *iteration = enterLongLoop(kind, variable);
  enterBranch(
      {both(runs, compare(Predicate::ule, iteration, lastIteration)), {}},
      true);
  return compute(
      "arith.addi", type,
      {range.lower,
       compute("arith.muli", type, {convert(iteration, type), range.step})});
}

/// A coalesced loop, which counts to a product of sizes, as one loop for each.
Term *Builder::enterProductLoop(Term *count, Dim::Kind kind) {
  if (!count->is("arith.muli") || !count->type.isIndex() ||
      !count->op->attributes.empty())
    return nullptr;
  Term *outer = count->operands[0], *inner = count->operands[1];
  std::optional<isl::pw_aff> x = address(outer), y = address(inner);
  if (!x || !y || poly::asConstant(*x) || poly::asConstant(*y))
    return nullptr;
  auto negative = [](const isl::pw_aff &value) {
    return poly::nonNegative(value.neg().add_constant(-1));
  };
  // Two negative factors would give a positive count.
  if (model.mayHappen(
          scope->domain.intersect(negative(*y)).intersect(negative(*x))))
    return nullptr;
  if (model.integers.magnitude(count) >= 0x1p63) {
    model.splitsProduct = true;
    model.parameters.noteAssumption("a product of sizes does not overflow");
  }
  Term *high = enterProductLoop(outer, kind);
  if (!high)
    high = enterLoop({index(0), outer, index(1)}, kind);
  Term *low = enterLoop({index(0), inner, index(1)}, kind);
  Term *counter = add(multiply(high, inner), low);
  digits[counter] = {high, inner, low};
  return counter;
}

void Builder::requirePositiveStep(Range range) {
  Term *zero = constant(IntegerAttr::get(range.step->type, 0));
  undefinedIf(range.isUnsigned ? equal(zero, range.step)
                               : negate(less(zero, range.step)),
              "a step below 1");
}

void Builder::enterParallelLoops(ArrayRef<Range> ranges, ValueRange variables) {
  // All ranges are evaluated at once, even if an outer one is empty.
  for (Range range : llvm::drop_begin(ranges, !ranges.empty())) {
    requireDefined({range.lower, range.upper});
    requirePositiveStep(range);
  }
  for (auto [range, variable] : llvm::zip_equal(ranges, variables))
    bind(variable, enterLoop(range, Dim::Parallel, variable));
}

/// MLIR's text ends a loop whose counter steps past the greatest value of its
/// type, and its lowering does not.
void Builder::claimCounterFits(Range range, const isl::pw_aff &counter,
                               const isl::val &step, double magnitude) {
  int valueBits =
      static_cast<int>(bitWidthOf(range.lower->type)) - !range.isUnsigned;
  if (step.is_one() ||
      (!range.isUnsigned && magnitude + model.integers.magnitude(range.step) <
                                std::ldexp(1, valueBits)))
    return;
  Nest overflowing(*this);
  enterSubset(poly::nonNegative(counter.add_constant(
      step.sub(poly::powerOfTwo(model.ctx(), valueBits)))));
  claim(counterOverflow);
}

/// A bound on the absolute value of a counter that `bound` limits.
static double magnitudeWithin(Integers &integers, Term *bound, bool isUpper) {
  if (!bound->is(isUpper ? "arith.minsi" : "arith.maxsi"))
    return integers.magnitude(bound);
  return std::min(magnitudeWithin(integers, bound->operands[0], isUpper),
                  magnitudeWithin(integers, bound->operands[1], isUpper));
}

Term *Builder::enterLoop(Range range, Dim::Kind kind, Value variable) {
  Type type = range.lower->type;
  bool isSigned = !range.isUnsigned;
  useAsSize(range.lower);
  useAsSize(range.upper);
  requirePositiveStep(range);
  if (variable && !model.isForFacts() && isSigned &&
      range.lower->asInteger() == 0 && range.step->asInteger() == 1)
    if (Term *counter = enterProductLoop(range.upper, kind))
      return counter;

  std::optional<isl::pw_aff> lower = address(range.lower, isSigned);
  std::optional<isl::pw_aff> stepValue = address(range.step, isSigned);
  std::optional<isl::val> step =
      stepValue ? poly::asConstant(*stepValue) : std::nullopt;
  if (step && !step->is_pos())
    step = isl::val(model.ctx(), 1);

  // A proof counts a strided loop by its iterations, which keeps existential
  // variables out of the sets. Facts speak of the variable's own values.
  unsigned depth = scope->depth() + 1;
  isl::pw_aff counter = poly::dimension(model.ctx(), depth - 1, depth);
  isl::pw_aff value = counter;
  isl::set domain = poly::universe(model.ctx(), depth);
  bool exact = lower && step;
  if (exact && !step->is_one() && !model.isForFacts()) {
    value = poly::lift(*lower, depth).add(counter.scale(*step));
    domain = poly::nonNegative(counter);
  } else {
    exact &= constrain(domain, value, range.lower, false, isSigned);
    if (exact && !step->is_one())
      domain = domain.intersect(
          poly::zeros(counter.sub(poly::lift(*lower, depth)).mod(*step)));
  }
  exact &= constrain(domain, value, range.upper, true, isSigned);
  if (!exact && !model.isForFacts()) {
    if (!variable || bitWidthOf(type) > 64)
      unsupported("a size is not quasi-affine");
    return enterIrregularLoop(range, kind, variable);
  }
  if (!exact)
    noteNotAffine(step ? "a loop bound is not quasi-affine"
                       : "the step is not a constant");
  enterDim(kind, variable, type);
  enterSubset(domain, exact);
  double magnitude =
      isSigned && exact
          ? std::max(magnitudeWithin(model.integers, range.lower, false),
                     magnitudeWithin(model.integers, range.upper, true))
          : INFINITY;
  if (!model.isForFacts())
    claimCounterFits(range, value, *step, magnitude);
  if (!isSigned) {
    isl::val half = poly::powerOfTwo(model.ctx(), bitWidthOf(type) - 1);
    isl::set high = poly::nonNegative(value.add_constant(half.neg()));
    if (model.mayHappen(high.intersect(scope->domain)))
      value = value.subtract_domain(high).union_add(
          value.intersect_domain(high).add_constant(half.mul(-2)));
  }
  Term *result = affine(value, type, magnitude);
  if (!model.isForFacts())
    noteWideningHint(result);
  return result;
}

Terms Builder::enterLanes(ArrayRef<Term *> sizes) {
  return llvm::map_to_vector<4>(sizes, [&](Term *size) {
    useAsSize(size, /*isExtent=*/true);
    return enterLoop({index(0), size, index(1)}, Dim::Sequential);
  });
}

Builder::Condition Builder::decide(Term *condition) {
  Use use = condition->ideal || condition->structural || model.isForFacts()
                ? Use::Exact
                : Use::Data;
  StringRef what = "a branch on poison";
  std::optional<Truth> truth = model.integers.truth(condition, use);
  if (!truth) {
    undefinedIf(compute("arith.xori", condition->type, {condition, condition}),
                what, condition);
    noteNotAffine("the condition is not quasi-affine");
    return {condition, {}};
  }
  if (!truth->poison.is_null())
    model.addUBCondition(
        {what.str(), op, scope, nullptr,
         poly::lift(truth->poison, scope->depth()).intersect(scope->domain)});
  return {condition, truth->holds};
}

void Builder::enterBranch(const Condition &condition, bool taken) {
  if (!condition.holds.is_null())
    return enterSubset(taken ? isl::set(condition.holds)
                             : condition.holds.complement());
  if (model.isForFacts())
    return enterSubset(scope->domain, /*exact=*/false);
  Term *guard = taken ? condition.term : negate(condition.term);
  Scope inner = *scope;
  inner.parent = scope;
  inner.guard = scope->guard ? compute("arith.select", guard->type,
                                       {scope->guard, guard, boolean(false)})
                             : guard;
  scope = &model.scopes.emplace_back(std::move(inner));
}

Term *Builder::merge(const Condition &condition, Term *x, Term *y) {
  if (x == y)
    return x;
  if (condition.holds.is_null())
    return compute("arith.select", x->type, {condition.term, x, y});
  Term *term = make(Term::Copy, x->type);
  isl::set holds = poly::lift(condition.holds, scope->depth());
  for (const auto &[source, part] :
       {std::pair(x, scope->domain.intersect(holds)),
        {y, scope->domain.subtract(holds)}})
    if (!part.is_empty())
      term->sources.push_back({source, poly::mapTo(part, source->depth)});
  return term;
}

Binding Builder::merge(const Condition &condition, const Binding &x,
                       const Binding &y) {
  auto mergeSizes = [&](const Terms &a, const Terms &b) {
    if (a.size() != b.size())
      unsupported("the ranks of two values differ");
    Terms sizes;
    for (auto [i, j] : llvm::zip(a, b))
      sizes.push_back(condition.holds.is_null() && areEqual(i, j)
                          ? i
                          : merge(condition, i, j));
    return sizes;
  };
  if (const auto *first = std::get_if<ViewRef>(&x)) {
    const auto &second = std::get<ViewRef>(y);
    if (*first == second)
      return x;
    View choice{(*first)->type == second->type ? second->type : nullptr,
                mergeSizes((*first)->sizes, second->sizes), scope};
    choice.parent = *first;
    choice.condition = condition.term;
    choice.otherwise = second;
    return std::make_shared<View>(std::move(choice));
  }
  const auto &a = std::get<Shaped>(x), &b = std::get<Shaped>(y);
  return generate(mergeSizes(a.sizes, b.sizes), [&](ArrayRef<Term *> at) {
    auto side = [&](const Shaped &value, bool taken) {
      Nest nest(*this);
      if (!at.empty())
        enterBranch(condition, taken);
      return read(value, at);
    };
    Term *first = side(a, true);
    return merge(condition, first, side(b, false));
  });
}

Bindings Builder::branch(Term *term, function_ref<Bindings()> taken,
                         function_ref<Bindings()> otherwise) {
  Condition condition = decide(term);
  auto run = [&](function_ref<Bindings()> body, bool side) {
    Nest nest(*this);
    enterBranch(condition, side);
    return body();
  };
  Bindings first = run(taken, true), second = run(otherwise, false), results;
  for (auto [x, y] : llvm::zip_equal(first, second))
    results.push_back(merge(condition, x, y));
  return results;
}

void Builder::when(Term *condition, function_ref<void()> body) {
  if (std::optional<int64_t> known = condition->asInteger()) {
    if (*known)
      body();
    return;
  }
  Condition decided = decide(condition);
  Nest nest(*this);
  enterBranch(decided, true);
  body();
}

Term *Builder::choose(Term *term, function_ref<Term *()> taken,
                      function_ref<Term *()> otherwise) {
  if (std::optional<int64_t> known = term->asInteger())
    return *known ? taken() : otherwise();
  Condition condition = decide(term);
  if (!condition.holds.is_null()) {
    isl::set holds = poly::lift(condition.holds, scope->depth());
    if (scope->domain.is_subset(holds))
      return taken();
    if (scope->domain.is_disjoint(holds))
      return otherwise();
  }
  auto run = [&](function_ref<Term *()> body, bool side) {
    Nest nest(*this);
    enterBranch(condition, side);
    return body();
  };
  Term *first = run(taken, true);
  return merge(condition, first, run(otherwise, false));
}

} // namespace nform::model
