// The Builder's scalar terms and UB conditions.

#include "verify/model/Builder.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {
using Predicate = arith::CmpIPredicate;

Term *Builder::make(Term::Kind kind, Type type, ArrayRef<Term *> operands) {
  bool isGlobal = kind <= Term::Input;
  Term *term =
      model.makeTerm(kind, type, op->getLoc(), isGlobal ? model.root() : scope);
  term->operands.assign(operands.begin(), operands.end());
  for (Term *operand : operands)
    term->structural |= operand->structural;
  return term;
}

Term *Builder::constant(TypedAttr value) {
  if (!isa<IntegerAttr, FloatAttr>(value))
    unsupported("a constant is neither an integer nor a float");
  Term *&term = constants[value];
  if (!term) {
    term = make(Term::Constant, value.getType());
    term->constant = Scalar::fromAttribute(value);
  }
  return term;
}

Term *Builder::index(int64_t value) {
  return constant(IntegerAttr::get(IndexType::get(op->getContext()), value));
}

Term *Builder::boolean(bool value) {
  return constant(cast<TypedAttr>(BoolAttr::get(op->getContext(), value)));
}

Term *Builder::poison(Type type) { return make(Term::Poison, type); }

Term *Builder::undef(Type type) { return make(Term::Undef, type); }

Term *Builder::affine(const isl::pw_aff &value, Type type, double magnitude) {
  Term *term = make(Term::Affine, type);
  term->magnitude = magnitude;
  term->affine = poly::lift(value, scope->depth());
  return term;
}

Term *Builder::input(const std::string &name, Type type, unsigned rank) {
  Term *term = make(Term::Input, type);
  term->name = name;
  term->depth = rank;
  term->domain = poly::universe(model.ctx(), rank);
  return term;
}

Term *Builder::opaque(const Twine &name, Type type, ArrayRef<Term *> operands) {
  Term *term = make(Term::Opaque, type, operands);
  term->name = name.str();
  return term;
}

/// Drops the flags that say nothing, or nothing that the options do not grant.
static DictionaryAttr significant(const ScalarOp &op, const Options &options) {
  DictionaryAttr attributes = op.attributes;
  using arith::FastMathFlags;
  SmallVector<NamedAttribute> kept;
  for (NamedAttribute entry : attributes) {
    if (auto flags =
            dyn_cast<arith::IntegerOverflowFlagsAttr>(entry.getValue());
        flags && flags.getValue() == arith::IntegerOverflowFlags::none)
      continue;
    if (auto flags = dyn_cast<arith::FastMathFlagsAttr>(entry.getValue())) {
      FastMathFlags rest = flags.getValue();
      // On a cast it lets the rounding be skipped, which `--fma` does not.
      if (options.mayFuse() && !op.is("arith.truncf"))
        rest = bitEnumClear(rest, FastMathFlags::contract);
      if (options.mayReassociate())
        rest = bitEnumClear(rest, FastMathFlags::reassoc);
      if (rest == FastMathFlags::none)
        continue;
      entry.setValue(arith::FastMathFlagsAttr::get(flags.getContext(), rest));
    }
    kept.push_back(entry);
  }
  return DictionaryAttr::getWithSorted(attributes.getContext(), kept);
}

/// The quotient and remainder of a split counter are its digits.
Term *Builder::simplifyDivision(const ScalarOp &division,
                                ArrayRef<Term *> operands) {
  auto split = operands.size() == 2 ? digits.find(operands[0]) : digits.end();
  if (split == digits.end() || !division.attributes.empty())
    return nullptr;
  StringRef name = division.name.getStringRef();
  bool isQuotient = llvm::is_contained(
      {"arith.divsi", "arith.divui", "arith.floordivsi"}, name);
  if ((!isQuotient && name != "arith.remsi" && name != "arith.remui") ||
      !areEqual(split->second.radix, operands[1]))
    return nullptr;
  return isQuotient ? split->second.high : split->second.low;
}

Term *Builder::compute(ScalarOp scalarOp, ArrayRef<Term *> operands) {
  scalarOp.attributes = significant(scalarOp, model.options);
  if (scalarOp.is("math.fma") && model.options.mayFuse()) {
    ArrayRef<NamedAttribute> flags = scalarOp.attributes.getValue();
    Term *product =
        compute("arith.mulf", scalarOp.type, operands.take_front(2), flags);
    return compute("arith.addf", scalarOp.type, {operands[2], product}, flags);
  }
  if (Term *digit = simplifyDivision(scalarOp, operands))
    return digit;
  Term *term = make(Term::Compute, scalarOp.type, operands);
  term->op = scalarOp;
  return model.integers.unclamped(term);
}

Term *Builder::compute(StringRef name, Type type, ArrayRef<Term *> operands,
                       ArrayRef<NamedAttribute> attributes) {
  MLIRContext *context = op->getContext();
  return compute({OperationName(name, context),
                  DictionaryAttr::get(context, attributes), type},
                 operands);
}

static NamedAttribute predicateAttribute(MLIRContext *context,
                                         Predicate predicate) {
  return {"predicate", IntegerAttr::get(IntegerType::get(context, 64),
                                        static_cast<int64_t>(predicate))};
}

Term *Builder::compare(Predicate predicate, Term *x, Term *y) {
  return compute("arith.cmpi", IntegerType::get(op->getContext(), 1), {x, y},
                 predicateAttribute(op->getContext(), predicate));
}

Term *Builder::select(Term *condition, Term *x, Term *y) {
  if (std::optional<int64_t> known = condition->asInteger())
    return *known ? x : y;
  Term *term = compute("arith.select", x->type, {condition, x, y});
  if (!x->type.isIndex() && !model.isForFacts())
    model.splitSelect(term);
  return term;
}

Term *Builder::divisorOf(Term *value) {
  undefinedIf(less(value, index(1)), "a divisor below 1");
  return value;
}

Term *Builder::wrappingMod(Term *x, Term *divisor) {
  Type type = x->type;
  Term *quotient = compute("arith.floordivsi", type, {x, divisor});
  if (auto split = digits.find(x);
      split != digits.end() && split->second.high == quotient)
    return split->second.low;
  return compute("arith.subi", type,
                 {x, compute("arith.muli", type, {quotient, divisor})});
}

Term *Builder::evaluate(AffineExpr expr, ArrayRef<Term *> dims,
                        ArrayRef<Term *> symbols) {
  if (auto number = dyn_cast<AffineConstantExpr>(expr))
    return index(number.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Term *x = evaluate(binary.getLHS(), dims, symbols);
  Term *y = evaluate(binary.getRHS(), dims, symbols);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return compute("arith.addi", x->type, {x, y});
  case AffineExprKind::Mul:
    return compute("arith.muli", x->type, {x, y});
  case AffineExprKind::Mod:
    return wrappingMod(x, divisorOf(y));
  case AffineExprKind::FloorDiv:
    return compute("arith.floordivsi", x->type, {x, divisorOf(y)});
  default:
    return compute("arith.ceildivsi", x->type, {x, divisorOf(y)});
  }
}

Terms Builder::evaluate(AffineMap map, ArrayRef<Term *> operands) {
  return llvm::map_to_vector<4>(map.getResults(), [&](AffineExpr expr) {
    return evaluate(expr, operands.take_front(map.getNumDims()),
                    operands.drop_front(map.getNumDims()));
  });
}

Term *Builder::ideal(StringRef name, Type type, ArrayRef<Term *> operands,
                     ArrayRef<NamedAttribute> attributes) {
  size_t next = model.terms.size();
  Term *term = compute(name, type, operands, attributes);
  term->ideal |= term->id >= next;
  return term;
}

/// Both as numbers, if they are constants too small for a product to overflow.
static std::optional<std::pair<int64_t, int64_t>> smallPair(Term *x, Term *y) {
  std::optional<int64_t> a = x->asInteger(), b = y->asInteger();
  if (a && b && llvm::isInt<32>(*a) && llvm::isInt<32>(*b))
    return std::pair(*a, *b);
  return std::nullopt;
}

Term *Builder::add(Term *x, Term *y) {
  if (x->asInteger() == 0 || y->asInteger() == 0)
    return x->asInteger() == 0 ? y : x;
  if (auto pair = smallPair(x, y); pair && x->type.isIndex())
    return index(pair->first + pair->second);
  return ideal("arith.addi", x->type, {x, y});
}

Term *Builder::subtract(Term *x, Term *y) {
  if (y->asInteger() == 0)
    return x;
  if (auto pair = smallPair(x, y); pair && x->type.isIndex())
    return index(pair->first - pair->second);
  return ideal("arith.subi", x->type, {x, y});
}

Term *Builder::multiply(Term *x, Term *y) {
  if (x->asInteger() == 1 || y->asInteger() == 1)
    return x->asInteger() == 1 ? y : x;
  if (auto pair = smallPair(x, y); pair && x->type.isIndex())
    return index(pair->first * pair->second);
  return ideal("arith.muli", x->type, {x, y});
}

Term *Builder::floorDiv(Term *x, Term *y) {
  return y->asInteger() == 1 ? x : ideal("arith.floordivsi", x->type, {x, y});
}

Term *Builder::mod(Term *x, Term *y) {
  if (y->asInteger() == 1)
    return index(0);
  return subtract(x, multiply(floorDiv(x, y), y));
}

Term *Builder::less(Term *x, Term *y) {
  if (x->asInteger() && y->asInteger())
    return boolean(*x->asInteger() < *y->asInteger());
  return ideal("arith.cmpi", boolean(true)->type, {x, y},
               predicateAttribute(op->getContext(), Predicate::slt));
}

Term *Builder::equal(Term *x, Term *y) {
  if (x == y || (x->asInteger() && y->asInteger()))
    return boolean(x == y || x->asInteger() == y->asInteger());
  return ideal("arith.cmpi", boolean(true)->type, {x, y},
               predicateAttribute(op->getContext(), Predicate::eq));
}

Term *Builder::within(Term *x, Term *size) {
  return both(less(index(-1), x), less(x, size));
}

Term *Builder::within(ArrayRef<Term *> indices, ArrayRef<Term *> sizes) {
  Term *inside = boolean(true);
  for (auto [i, size] : llvm::zip(indices, sizes))
    inside = both(inside, within(i, size));
  return inside;
}

Term *Builder::both(Term *x, Term *y) {
  if (y->asInteger())
    std::swap(x, y);
  if (x->asInteger())
    return *x->asInteger() ? y : x;
  Term *term = compute("arith.andi", x->type, {x, y});
  term->ideal = x->ideal && y->ideal;
  return term;
}

Term *Builder::either(Term *x, Term *y) {
  if (y->asInteger())
    std::swap(x, y);
  if (x->asInteger())
    return *x->asInteger() ? x : y;
  Term *term = compute("arith.ori", x->type, {x, y});
  term->ideal = x->ideal && y->ideal;
  return term;
}

Term *Builder::negate(Term *x) {
  if (x->asInteger())
    return boolean(!*x->asInteger());
  Term *term = compute("arith.xori", x->type, {x, boolean(true)});
  term->ideal = x->ideal;
  return term;
}

UBCondition *Builder::undefinedIf(Term *condition, const Twine &what,
                                  Term *anchor, UBCondition::Kind kind) {
  if (condition->asInteger() == 0)
    return nullptr;
  model.addUBCondition(
      {what.str(), op, scope, condition, {}, true, anchor, kind});
  model.ubConditions.back().fires =
      scope->guard ? compute("arith.select", condition->type,
                             {scope->guard, condition, boolean(false)})
                   : condition;
  return &model.ubConditions.back();
}

void Builder::claim(const Twine &what, const Twine &key,
                    ArrayRef<Term *> subject) {
  if (model.isForFacts() || !model.mayHappen(scope->domain))
    return;
  llvm::SaveAndRestore matchable(model.ubIsCertain, true);
  undefinedIf(opaque(what + ": " + key, boolean(true)->type, subject), what,
              nullptr, UBCondition::Claim);
}

/// Whether plain arithmetic makes `term` of constants, counters and arguments.
static bool isPlainlyDefined(Term *term) {
  llvm::SmallSetVector<Term *, 8> reached;
  reached.insert(term);
  for (size_t next = 0; next < reached.size(); ++next) {
    Term *at = reached[next];
    if (makesPoison(at) || makesUndef(at) ||
        !llvm::is_contained(
            {Term::Constant, Term::Affine, Term::Input, Term::Compute},
            at->kind))
      return false;
    reached.insert_range(at->operands);
  }
  return true;
}

void Builder::requireDefined(ArrayRef<Term *> values) {
  if (model.isForFacts())
    return;
  for (Term *value : values) {
    if (isPlainlyDefined(value) || (value->type.isIndex() && address(value)))
      continue;
    Term *same = compare(Predicate::eq, value, value);
    undefinedIf(compute("arith.xori", same->type, {same, same}),
                "poison in a bound or subscript", value);
  }
}

void Builder::requireEqual(Term *x, Term *y, const Twine &what) {
  UBCondition *ub = undefinedIf(negate(equal(x, y)), what);
  // Sizes that must agree are the same from here on, which spares the proof
  // many cases.
  if (ub && ub->certain && model.role == Model::Before && scope == model.root())
    if (std::optional<isl::set> differ = model.instancesOf(*ub))
      if (isl::set agree = differ->complement().coalesce();
          agree.n_basic_set() == 1)
        model.parameters.restrictTo(agree);
}

void Builder::requireEqual(ArrayRef<Term *> x, ArrayRef<Term *> y,
                           const Twine &what) {
  if (x.size() != y.size())
    unsupported("the ranks of two values differ");
  for (auto [a, b] : llvm::zip(x, y))
    requireEqual(a, b, what);
}

/// A subscript such as `65536 * i` would wrap on the largest sizes, but is out
/// of bounds long before. Ruling those sizes out first keeps it affine.
void Builder::excludeOverrunsBeforeWrap(Term *subscript, Term *size) {
  constexpr int valueBits = 63;
  if (!model.isOriginal() || !model.ubIsCertain || !scope->exact ||
      scope->guard || !subscript->type.isIndex())
    return;
  if (model.integers.magnitude(subscript) < std::ldexp(1, valueBits))
    return;
  std::optional<Integer> at = model.integers.residue(subscript, Use::Exact);
  if (!at || at->isSigned)
    return;
  std::optional<Integer> end = model.integers.signedValue(size, Use::Exact);
  if (!end)
    return;
  isl::pw_aff value = poly::lift(at->value, scope->depth());
  isl::val half = poly::powerOfTwo(model.ctx(), valueBits);
  isl::set outside =
      value.ge_set(poly::lift(end->value, scope->depth()))
          .intersect(poly::nonNegative(value.neg().add_constant(half)))
          .unite(poly::nonNegative(value.neg().add_constant(-1))
                     .intersect(poly::nonNegative(value.add_constant(half))))
          .intersect(scope->domain);
  model.parameters.exclude([outside] { return outside; });
}

void Builder::requireInBounds(ArrayRef<Term *> indices,
                              ArrayRef<Term *> sizes) {
  if (indices.size() != sizes.size())
    unsupported("the indices do not match the rank");
  for (auto [i, size] : llvm::zip(indices, sizes)) {
    useAsSize(i);
    excludeOverrunsBeforeWrap(i, size);
    undefinedIf(negate(within(i, size)), "an access out of bounds", i,
                UBCondition::OutOfBounds);
  }
}

bool Builder::areEqual(Term *x, Term *y) {
  if (x == y)
    return true;
  std::optional<Integer> a = model.integers.signedValue(x, Use::Exact);
  std::optional<Integer> b =
      a ? model.integers.signedValue(y, Use::Exact) : std::nullopt;
  if (!b || !a->poison.is_null() || !b->poison.is_null())
    return false;
  unsigned depth = scope->depth();
  return !model.mayHappen(scope->domain.subtract(
      poly::lift(a->value, depth).eq_set(poly::lift(b->value, depth))));
}

void Builder::noteWideningHint(Term *term) {
  if (term->ideal && (term->is("arith.addi") || term->is("arith.subi"))) {
    for (Term *operand : term->operands)
      noteWideningHint(operand);
    return;
  }
  isl::pw_aff value = model.integers.signedValue(term, Use::Exact)->value;
  if ((value.n_piece() > 1 || value.involves_locals()) &&
      llvm::none_of(model.wideningHints, [&](const Model::WideningHint &known) {
        return known.scope == term->scope && known.value.plain_is_equal(value);
      }))
    model.wideningHints.push_back({term->scope, value});
}

std::optional<isl::pw_aff> Builder::address(Term *term, bool isSigned) {
  std::optional<Integer> integer =
      isSigned ? model.integers.signedValue(term, Use::Exact)
               : model.integers.unsignedValue(term, Use::Exact);
  if (!integer)
    return std::nullopt;
  if (!integer->poison.is_null())
    model.addUBCondition(
        {"poison in a bound or subscript", op, scope, nullptr,
         poly::lift(integer->poison, scope->depth()).intersect(scope->domain)});
  if (!model.isForFacts() && isSigned)
    noteWideningHint(term);
  return poly::lift(integer->value, scope->depth());
}

} // namespace nform::model
