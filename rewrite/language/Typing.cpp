#include "rewrite/language/Typing.h"

namespace nform {

static std::string describeClass(const TypeClass &type) {
  if (!type.onlyType().empty())
    return type.onlyType().str();
  if (type.kinds == FloatKind)
    return "a float";
  if (type.kinds == WideKind)
    return "an integer of several bits";
  if (type.kinds & FloatKind)
    return "a number";
  return type.kinds & IndexKind ? "an integer" : "an integer that is no index";
}

unsigned Typing::fresh(TypeClass wanted) {
  classes.push_back(std::move(wanted));
  return parents.emplace_back(parents.size());
}

unsigned Typing::find(unsigned typeClass) {
  while (parents[typeClass] != typeClass)
    typeClass = parents[typeClass] = parents[parents[typeClass]];
  return typeClass;
}

void Typing::unify(unsigned a, unsigned b, const Lexer &at) {
  TypeClass &kept = classes[find(a)], &merged = classes[find(b)];
  if (!(kept.kinds & merged.kinds) ||
      (!kept.fixed.empty() && !merged.fixed.empty() &&
       kept.fixed != merged.fixed))
    at.fail("a value here would have to be both " + describeClass(kept) +
            " and " + describeClass(merged));
  kept.kinds &= merged.kinds;
  if (kept.fixed.empty())
    kept.fixed = merged.fixed;
  parents[find(b)] = find(a);
}

void Typing::typeOp(const RuleTerm &op, const Lexer &at) {
  const Signature &signature = *op.signature;
  ArrayRef<RuleTerm> operands = op.operands;
  if (signature.shape == Signature::Select)
    restrict(operands.consume_front().typeClass, BoolKind, at);
  unsigned source = operands.front().typeClass;
  restrict(source, signature.operandKinds, at);
  for (const RuleTerm &operand : operands)
    unify(source, operand.typeClass, at);

  if (signature.shape == Signature::Test) {
    restrict(op.typeClass, BoolKind, at);
  } else if (signature.resultKinds) {
    restrict(op.typeClass, signature.resultKinds, at);
    pattern.casts.push_back({signature.shape, source, op.typeClass});
  } else {
    unify(source, op.typeClass, at);
  }
}

static bool isFloatOperator(Expr::Kind kind) {
  return llvm::is_contained(
      {Expr::Negate, Expr::Add, Expr::Subtract, Expr::Multiply, Expr::Divide},
      kind);
}

const Expr *Typing::findFloat(const Expr &expr, bool constantsOnly) {
  if (expr.kind == Expr::Real)
    return constantsOnly ? nullptr : &expr;
  if (expr.kind == Expr::Constant)
    return describe(classOf(expr)).kinds == FloatKind ? &expr : nullptr;
  if (isFloatOperator(expr.kind))
    for (const Expr &operand : expr.operands)
      if (const Expr *found = findFloat(operand, constantsOnly))
        return found;
  return nullptr;
}

void Typing::typeReal(const Expr &expr, unsigned typeClass, const Lexer &at) {
  restrict(typeClass, FloatKind, at);
  if (expr.kind == Expr::Constant)
    unify(typeClass, classOf(expr), at);
  else if (expr.kind == Expr::Integer)
    at.fail("a float is needed here: write 2.0 for 2");
  else if (expr.kind != Expr::Real && !isFloatOperator(expr.kind))
    at.fail("floats have only + - * / and comparisons");
  for (const Expr &operand : expr.operands)
    typeReal(operand, typeClass, at);
}

void Typing::typeValue(Expr &expr, unsigned typeClass, const Lexer &at) {
  if (describe(typeClass).kinds == FloatKind || findFloat(expr, false)) {
    typeReal(expr, typeClass, at);
    return;
  }
  restrict(typeClass, IntegerKinds, at);
  typeInteger(expr, at);
}

void Typing::typeInteger(Expr &expr, const Lexer &at) {
  bool compares = expr.kind >= Expr::Less && expr.kind <= Expr::Equal;
  auto hasFloat = [&](const Expr &side) { return findFloat(side, false); };
  if (compares && llvm::any_of(expr.operands, hasFloat)) {
    unsigned typeClass = fresh();
    for (const Expr &side : expr.operands) {
      typeReal(side, typeClass, at);
      if (const Expr *constant = findFloat(side, true))
        expr.floatSlot = constant->slot;
    }
    if (!expr.floatSlot)
      at.fail("a comparison of floats needs a constant of the pattern");
    return;
  }
  if (expr.kind == Expr::Real)
    at.fail("an integer is needed here, not " + expr.real);
  if (expr.operands.empty() && expr.kind != Expr::Integer)
    restrict(classOf(expr),
             expr.kind == Expr::Width ? ScalarKinds : IntegerKinds, at);
  for (Expr &operand : expr.operands)
    typeInteger(operand, at);
}

void Typing::finish(RuleTerm *result) {
  DenseMap<unsigned, unsigned> numbers;
  auto renumber = [&](unsigned &typeClass) {
    auto [entry, isNew] = numbers.try_emplace(find(typeClass), numbers.size());
    if (isNew)
      pattern.classes.push_back(describe(typeClass));
    typeClass = entry->second;
  };
  SmallVector<RuleTerm *> terms = {&pattern.root};
  if (result)
    terms.push_back(result);
  while (!terms.empty()) {
    RuleTerm *term = terms.pop_back_val();
    renumber(term->typeClass);
    llvm::append_range(terms, llvm::make_pointer_range(term->operands));
  }
  for (TermPattern::Variable &variable : pattern.variables)
    renumber(variable.typeClass);
  for (CastConstraint &cast : pattern.casts) {
    renumber(cast.from);
    renumber(cast.to);
  }
}

} // namespace nform
