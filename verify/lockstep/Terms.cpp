#include "verify/lockstep/Terms.h"

namespace nform::lockstep {

TermTable::TermTable(MLIRContext *context)
    : context(context), i1(IntegerType::get(context, 1)),
      i64(IntegerType::get(context, 64)), none(NoneType::get(context)) {}

unsigned TermTable::Info::getHashValue(const Term *term) {
  return llvm::hash_combine(term->type, term->attribute, term->function,
                            term->number,
                            llvm::hash_combine_range(term->operands));
}

bool TermTable::Info::isEqual(const Term *a, const Term *b) {
  if (a == b || b == getEmptyKey() || b == getTombstoneKey() ||
      a == getEmptyKey() || a == getTombstoneKey())
    return a == b;
  return a->kind == b->kind && a->flags == b->flags && a->type == b->type &&
         a->attribute == b->attribute && a->function == b->function &&
         a->number == b->number && a->operands == b->operands;
}

const Term *TermTable::intern(Term term) {
  if (auto found = unique.find(&term); found != unique.end())
    return *found;
  term.operands = term.operands.copy(storage);
  term.id = terms.size();
  return *unique.insert(&terms.emplace_back(term)).first;
}

const Term *TermTable::symbol(Type type) {
  unsigned id = terms.size();
  return &terms.emplace_back(
      Term{.kind = Term::Symbol, .type = type, .number = id, .id = id});
}

const Term *TermTable::constant(TypedAttr value) {
  if (auto integer = dyn_cast<IntegerAttr>(value);
      integer && !value.getType().isSignlessInteger())
    value =
        IntegerAttr::get(IntegerType::get(context, bitWidthOf(value.getType())),
                         integer.getValue());
  return intern(
      {.kind = Term::Constant, .type = value.getType(), .attribute = value});
}

const Term *TermTable::constant(Type type, int64_t value) {
  const Term *&known = integers[{type, value}];
  if (!known)
    known = constant(
        IntegerAttr::get(type, APInt(64, value).sextOrTrunc(bitWidthOf(type))));
  return known;
}

const Term *TermTable::apply(StringRef name, Type type,
                             ArrayRef<const Term *> operands, unsigned number) {
  return intern({.kind = Term::Apply,
                 .type = type,
                 .attribute = StringAttr::get(context, name),
                 .operands = operands,
                 .number = number});
}

const Term *TermTable::offset(const Term *pointer, const Term *bytes,
                              uint8_t flags) {
  if (bytes->asInteger() == 0)
    return pointer;
  return intern({.kind = Term::Offset,
                 .flags = flags,
                 .type = pointer->type,
                 .operands = {pointer, bytes}});
}

const Operator *TermTable::operatorOf(ScalarOp op) {
  if (op.type.isIntOrIndex())
    op.type = IntegerType::get(context, bitWidthOf(op.type));
  std::tuple key(op.name, Attribute(op.attributes), op.type, op.resultNumber);
  if (auto found = byOp.find(key); found != byOp.end())
    return found->second;
  std::optional<Primitive> primitive = Primitive::of(op);
  if (!primitive)
    return byOp[key] = nullptr;
  auto without = [&](function_ref<bool(NamedAttribute)> isDropped) {
    ScalarOp other = op;
    other.attributes = DictionaryAttr::get(
        context, llvm::filter_to_vector(op.attributes, std::not_fn(isDropped)));
    return other == op ? nullptr : operatorOf(other);
  };
  // An attribute that has its default value is left out.
  if (const Operator *same = without([&](NamedAttribute attribute) {
        StringRef name = attribute.getName();
        return (name == "fastmath" &&
                primitive->fastMath == arith::FastMathFlags::none) ||
               (name == "overflowFlags" && !primitive->noSignedWrap &&
                !primitive->noUnsignedWrap) ||
               (name == "roundingmode" &&
                primitive->rounding == llvm::RoundingMode::NearestTiesToEven);
      }))
    return byOp[key] = same;
  const Operator *wrapping = without([](NamedAttribute attribute) {
    return attribute.getName() == "overflowFlags" ||
           attribute.getName() == "isExact";
  });
  const Operator *plain =
      wrapping ? wrapping : without([](NamedAttribute attribute) {
        return attribute.getName() == "fastmath";
      });
  Operator &made = operators.emplace_back(op, *primitive);
  made.wrapping = wrapping ? wrapping : &made;
  made.plain = plain ? plain : &made;
  seesNaNBits |= primitive->kind == Primitive::Bitcast ||
                 primitive->kind == Primitive::CopySign;
  return byOp[key] = &made;
}

const Operator *TermTable::operatorOf(StringRef name, Type type,
                                      ArrayRef<NamedAttribute> attributes) {
  if (attributes.empty())
    if (const Operator *known = byName.lookup({name, type, 0}))
      return known;
  OperationName full(name, context);
  const Operator *function =
      operatorOf({full, DictionaryAttr::get(context, attributes), type});
  if (attributes.empty())
    byName[{full.getStringRef(), type, 0}] = function;
  return function;
}

const Operator *TermTable::flagged(StringRef name, Type type, uint8_t flags) {
  using Flags = arith::IntegerOverflowFlags;
  if (!flags)
    return operatorOf(name, type);
  Flags promised = (flags & Term::NoSignedWrap ? Flags::nsw : Flags::none) |
                   (flags & Term::NoUnsignedWrap ? Flags::nuw : Flags::none);
  return operatorOf(
      name, type,
      NamedAttribute("overflowFlags",
                     arith::IntegerOverflowFlagsAttr::get(context, promised)));
}

/// Null unless the result is one of the operands, or a constant.
const Term *TermTable::fold(const Operator *function,
                            ArrayRef<const Term *> operands) {
  const Primitive &op = function->primitive;
  const Term *x = operands.front(), *y = operands.back();
  if (op.kind == Primitive::Select && x->kind == Term::Constant)
    return operands[x->asInteger() == 0 ? 2 : 1];
  if (op.kind == Primitive::Bitcast && x->type == op.type)
    return x;
  if (op.kind == Primitive::AddI || op.kind == Primitive::MulI) {
    int64_t neutral = op.kind == Primitive::MulI;
    if (y->asInteger() == neutral || x->asInteger() == neutral)
      return y->asInteger() == neutral ? x : y;
  }
  if (op.kind == Primitive::AndI &&
      (x->asInteger() == -1 || y->asInteger() == -1))
    return y->asInteger() == -1 ? x : y;
  SmallVector<Scalar, 3> values;
  for (const Term *operand : operands) {
    if (operand->kind > Term::Poison || !operand->type.isIntOrFloat())
      return nullptr;
    values.push_back(
        operand->kind == Term::Poison
            ? Scalar::poisonOf(operand->type)
            : Scalar::fromAttribute(cast<TypedAttr>(operand->attribute)));
  }
  Evaluated result = evaluate(op, values);
  if (result.status != Evaluated::Exact ||
      (result.value.isNaN() && !op.keepsNaNBits()))
    return nullptr;
  return result.value.poison ? poison(op.type)
                             : constant(result.value.toAttribute());
}

const Term *TermTable::compute(const Operator *function,
                               ArrayRef<const Term *> operands) {
  const Primitive &op = function->primitive;
  const Term *x = operands.front();
  if (function->op.is("arith.index_cast") ||
      function->op.is("arith.index_castui"))
    return resize(x, op.type, op.kind == Primitive::CastS);
  if (const Term *folded = fold(function, operands))
    return folded;
  return intern({.kind = Term::Compute,
                 .type = op.type,
                 .function = function,
                 .operands = operands});
}

const Term *TermTable::add(const Term *x, const Term *y, uint8_t flags) {
  return compute(flagged("arith.addi", x->type, flags), {x, y});
}

const Term *TermTable::multiply(const Term *x, const Term *y, uint8_t flags) {
  return compute(flagged("arith.muli", x->type, flags), {x, y});
}

const Term *TermTable::compare(arith::CmpIPredicate predicate, const Term *x,
                               const Term *y) {
  return compute(
      operatorOf("arith.cmpi", i1,
                 NamedAttribute("predicate", arith::CmpIPredicateAttr::get(
                                                 context, predicate))),
      {x, y});
}

const Term *TermTable::both(const Term *x, const Term *y) {
  return compute("arith.andi", {x, y});
}

const Term *TermTable::resize(const Term *x, Type type, bool isSigned) {
  if (x->type == type)
    return x;
  return compute(operatorOf(bitWidthOf(type) < bitWidthOf(x->type)
                                ? "arith.trunci"
                            : isSigned ? "arith.extsi"
                                       : "arith.extui",
                            type),
                 x);
}

const Term *TermTable::rebuild(const Term *term,
                               ArrayRef<const Term *> operands) {
  if (operands == term->operands)
    return term;
  if (term->kind == Term::Compute)
    return compute(term->function, operands);
  if (term->kind == Term::Offset)
    return offset(operands[0], operands[1], term->flags);
  Term changed = *term;
  changed.operands = operands;
  return intern(changed);
}

const Term *
TermTable::substitute(const Term *term,
                      DenseMap<const Term *, const Term *> &replaced,
                      unsigned oldest) {
  if (term->id < oldest)
    return term;
  if (const Term *known = replaced.lookup(term))
    return known;
  Terms operands;
  for (const Term *operand : term->operands)
    operands.push_back(substitute(operand, replaced, oldest));
  return replaced[term] = rebuild(term, operands);
}

} // namespace nform::lockstep
