#include "normalforms/certify/Algebra.h"

#include "rewrite/term/Arithmetic.h"
#include "rewrite/term/Facts.h"
#include "support/InputError.h"
#include "verify/scalar/Terms.h"

#include "mlir/AsmParser/AsmParser.h"

namespace nform::certify {

z3::expr both(const z3::expr &a, const z3::expr &b) {
  if (a.is_true() || b.is_false())
    return b;
  return b.is_true() || a.is_false() ? a : a && b;
}

RuleSystem::RuleSystem(ArrayRef<const Rule *> all) {
  for (const Rule *rule : all) {
    if (rule->term)
      equations.push_back(rule);
    if (rule->evaluatesConstants)
      evaluator = rule;
  }
}

/// The domain of Arithmetic, for the constants of one instance.
struct Algebra::Numbers {
  using Int = z3::expr;
  using Real = z3::expr;
  using Bool = z3::expr;

  Type typeOf(unsigned slot) { return instance.slots[slot]->type; }
  Int integerOf(unsigned slot) { return *instance.slots[slot]->value; }
  Real realOf(unsigned slot) { return integerOf(slot); }
  Bool truth(bool value) { return context.bool_val(value); }
  Int integer(const APInt &value) { return scalar::bitsTerm(context, value); }
  Real real(const APFloat &value, Type) {
    return scalar::floatTerm(context, value);
  }
  static unsigned width(const Int &a) { return scalar::widthOf(a); }
  static Int resize(const Int &a, unsigned bits) {
    if (bits == width(a))
      return a;
    return bits < width(a) ? a.extract(bits - 1, 0)
                           : z3::sext(a, bits - width(a));
  }
  static Int withZeroOnTop(const Int &a) { return z3::zext(a, 1); }
  static Bool less(const Int &a, const Int &b) { return a < b; }
  static Int select(const Bool &first, const Int &a, const Int &b) {
    return z3::ite(first, a, b);
  }
  static Int shift(Expr::Kind kind, const Int &a, const Int &by) {
    return kind == Expr::ShiftLeft ? z3::shl(a, by) : z3::ashr(a, by);
  }
  static Int divide(Expr::Kind kind, const Int &a, const Int &b) {
    return kind == Expr::Divide ? a / b : z3::srem(a, b);
  }
  static Bool compare(Expr::Kind kind, const Real &a, const Real &b) {
    return scalar::make(kind == Expr::Less    ? Z3_mk_fpa_lt
                        : kind == Expr::Equal ? Z3_mk_fpa_eq
                                              : Z3_mk_fpa_leq,
                        a, b);
  }

  z3::context &context;
  const Instance &instance;
};

Type Algebra::parseType(StringRef text) {
  Type &known = parsedTypes[text];
  return known ? known : known = mlir::parseType(text, &context);
}

std::vector<SmallVector<Type>> Algebra::typings(const TermPattern &pattern,
                                                bool distinctPlaceholders) {
  constexpr size_t maxTypings = 20000;
  std::vector<SmallVector<Type>> found = {
      SmallVector<Type>(pattern.classes.size())};
  for (auto [index, wanted] : llvm::enumerate(pattern.classes)) {
    SmallVector<Type> choices = types;
    if (!wanted.onlyType().empty())
      choices = {parseType(wanted.onlyType())};
    else if (wanted.kinds == AllKinds)
      choices = {TupleType::get(
          &context, SmallVector<Type>(distinctPlaceholders ? index : 0,
                                      NoneType::get(&context)))};
    for (SmallVector<Type> &typing : std::exchange(found, {}))
      for (Type choice : choices) {
        typing[index] = choice;
        if (pattern.admits(typing,
                           [&](StringRef text) { return parseType(text); }))
          found.push_back(typing);
      }
    if (found.size() > maxTypings)
      throw InputError(pattern.position,
                       formatv("this can be typed in more than {0} ways: fix "
                               "some of its types",
                               maxTypings));
  }
  return found;
}

Tree Algebra::constant(Type type, const Twine &name) {
  Type element = getElementTypeOrSelf(type);
  if (!Encoder::supports(element))
    throw std::runtime_error(formatv("{0} has no semantics", type));
  // Types of one sort share their symbols, and so their decisions.
  std::string key = element.isFloat()
                        ? formatv("{0}.{1}", name, element).str()
                        : formatv("{0}.{1}", name, bitWidth(element)).str();
  auto known = constants.find(key);
  if (known == constants.end())
    known = constants.emplace(key, encoder.variable(element, key).value).first;
  return std::make_shared<Node>(RuleTerm::Constant, type, known->second);
}

Tree Algebra::build(const RuleTerm &term, Instance &instance, bool isResult) {
  Type type = instance.types[term.typeClass];
  if (term.kind == RuleTerm::Op) {
    auto operands =
        llvm::map_to_vector(term.operands, [&](const RuleTerm &operand) {
          return build(operand, instance, isResult);
        });
    return remake(
        {.kind = RuleTerm::Op, .type = type, .op = &term, .isNew = isResult},
        term.predicate, operands);
  }
  if (!term.value)
    return instance.slots[term.slot];

  Numbers numbers{solverContext, instance};
  Arithmetic arithmetic(numbers);
  Type element = getElementTypeOrSelf(type);
  z3::expr value = element.isFloat()
                       ? arithmetic.real(*term.value, element)
                       : arithmetic.wrapped(*term.value, bitWidth(element));
  z3::expr needs = isResult || element.isFloat()
                       ? arithmetic.defined
                       : arithmetic.isLiteral(value, term.value->integer);
  instance.condition = both(instance.condition, needs.simplify());
  return std::make_shared<Node>(RuleTerm::Constant, type, value.simplify());
}

void Algebra::addGuard(Instance &instance) {
  // Nothing is known of a fact, but that it is the same for the same terms.
  for (const auto &[fact, slots, isNegated] : instance.pattern->facts) {
    std::string name = fact->name.str();
    for (unsigned slot : slots)
      name += formatv(" {0}",
                      static_cast<const void *>(instance.slots[slot].get()));
    z3::expr holds = solverContext.bool_const(name.c_str());
    instance.condition = both(instance.condition, isNegated ? !holds : holds);
  }
  if (!instance.pattern->guard)
    return;
  Numbers numbers{solverContext, instance};
  Arithmetic arithmetic(numbers);
  z3::expr holds = arithmetic.test(*instance.pattern->guard);
  instance.condition =
      both(instance.condition, both(holds, arithmetic.defined));
}

Instance Algebra::instantiate(const TermPattern &pattern, ArrayRef<Type> typing,
                              function_ref<Tree(size_t, Type)> constantAt) {
  Instance instance{
      &pattern, SmallVector<Type>(typing), {}, nullptr, truth(true)};
  for (auto [slot, variable] : llvm::enumerate(pattern.variables)) {
    Type type = typing[variable.typeClass];
    instance.slots.push_back(
        variable.isConstant ? constantAt(slot, type)
                            : std::make_shared<Node>(RuleTerm::Variable, type));
  }
  instance.tree = build(pattern.root, instance, false);
  addGuard(instance);
  return instance;
}

std::vector<Instance> Algebra::instances(const TermPattern &pattern,
                                         StringRef tag,
                                         bool distinctPlaceholders) {
  std::vector<Instance> found;
  if (!pattern.isTree)
    return found;
  for (SmallVector<Type> &typing : typings(pattern, distinctPlaceholders)) {
    Instance instance =
        instantiate(pattern, typing, [&](size_t slot, Type type) {
          return constant(type, tag + Twine(slot));
        });
    if (!instance.condition.is_false())
      found.push_back(std::move(instance));
  }
  return found;
}

Instance Algebra::instanceAt(const TermPattern &pattern, ArrayRef<Type> typing,
                             ArrayRef<TypedAttr> values) {
  return instantiate(pattern, typing, [&](size_t slot, Type type) {
    return std::make_shared<Node>(
        RuleTerm::Constant, type,
        encoder.constant(Scalar::fromAttribute(values[slot])).value);
  });
}

Reduct Algebra::resultOf(const Rule &rule, const Instance &instance) {
  Instance scratch = instance;
  for (auto [type, wanted] : llvm::zip(scratch.types, rule.term->classes))
    if (!type)
      type = wanted.onlyType().empty() ? TupleType::get(&context)
                                       : parseType(wanted.onlyType());
  if (!rule.term->admits(scratch.types,
                         [&](StringRef text) { return parseType(text); }))
    return {rule.name, instance.tree, truth(false)};
  Tree result = build(rule.term->result, scratch, true);
  return {rule.name, result, scratch.condition};
}

ScalarOp Algebra::scalarOpOf(const Node &op) {
  DictionaryAttr attributes =
      spellAttributes(&context, op.op->name, op.predicate, op.op->flags);
  return {OperationName(op.op->name, &context), attributes,
          getElementTypeOrSelf(op.type)};
}

std::optional<Reduct> Algebra::evaluate(const Tree &tree) {
  SmallVector<Symbolic, 3> operands;
  for (const Tree &operand : tree->operands) {
    if (operand->kind != RuleTerm::Constant)
      return std::nullopt;
    operands.push_back(symbolicOf(*operand));
  }
  // A function of `math` on floats may have no exact value.
  if (!tree->op->signature || (StringRef(tree->op->name).starts_with("math.") &&
                               tree->op->signature->operandKinds == FloatKind))
    return std::nullopt;
  ScalarOp op = scalarOpOf(*tree);
  op.attributes = spellAttributes(&context, tree->op->name, tree->predicate, 0);
  std::optional<Encoded> encoded = encoder.encode(op, operands);
  if (!encoded)
    return std::nullopt;
  return Reduct{"evaluation",
                std::make_shared<Node>(RuleTerm::Constant, tree->type,
                                       encoded->result.value),
                (!encoded->undefined && !encoded->result.poison).simplify()};
}

bool isAtLeast(const Node &node, const RuleTerm &wanted, StringRef predicate) {
  const RuleTerm &op = *node.op;
  size_t listed = wanted.operands.size(), present = node.operands.size();
  return wanted.name == op.name &&
         (wanted.isOpen ? present >= listed
                        : present == listed && !op.isOpen) &&
         (predicate.empty() || predicate == node.predicate) &&
         !(wanted.flags & ~op.flags) &&
         llvm::all_of(wanted.attributes, [&](const RuleTerm::Attribute &a) {
           return llvm::any_of(op.attributes,
                               [&](const RuleTerm::Attribute &b) {
                                 return a.name == b.name &&
                                        (a.isVariable() || a.value == b.value);
                               });
         });
}

bool Algebra::matchTerm(const RuleTerm &term, const Tree &tree,
                        Instance &instance, bool sharesOps) {
  if (term.kind != RuleTerm::Variable && term.kind != tree->kind)
    return false;
  Type &type = instance.types[term.typeClass];
  if (type && type != tree->type)
    return false;
  type = tree->type;
  if (term.kind == RuleTerm::Op) {
    if (!isAtLeast(*tree, term, term.predicate))
      return false;
    for (auto [operand, subtree] : llvm::zip(term.operands, tree->operands))
      if (!matchTerm(operand, subtree, instance, sharesOps))
        return false;
    return true;
  }

  z3::expr needs = truth(true);
  if (term.value) {
    if ((term.value->kind == Expr::Real) != tree->value->is_fpa())
      return false;
    needs = equal(build(term, instance, false), tree);
  } else if (Tree &bound = instance.slots[term.slot]) {
    needs = equal(bound, tree, sharesOps);
  } else {
    bound = tree;
  }
  instance.condition = both(instance.condition, needs);
  return !instance.condition.is_false();
}

std::vector<Instance> Algebra::match(const TermPattern &pattern,
                                     const Tree &tree, bool sharesOps) {
  std::vector<Instance> found;
  if (!pattern.isTree || tree->kind != RuleTerm::Op ||
      tree->op->name != pattern.root.name)
    return found;
  for (const RuleTerm &variant : pattern.variants) {
    Instance instance{&pattern, SmallVector<Type>(pattern.classes.size()),
                      SmallVector<Tree>(pattern.variables.size()), tree,
                      truth(true)};
    if (!matchTerm(variant, tree, instance, sharesOps) ||
        !pattern.admits(instance.types,
                        [&](StringRef text) { return parseType(text); }))
      continue;
    addGuard(instance);
    found.push_back(std::move(instance));
  }
  return found;
}

std::vector<Reduct> Algebra::rootReducts(const RuleSystem &rules,
                                         const Tree &tree) {
  std::vector<Reduct> found;
  if (tree->kind != RuleTerm::Op)
    return found;
  if (std::optional<Reduct> value =
          rules.evaluator ? evaluate(tree) : std::nullopt)
    found.push_back(*value);
  for (const Rule *rule : rules.equations)
    for (const Instance &instance : match(*rule->term, tree, rules.sharesOps))
      found.push_back(resultOf(*rule, instance));
  return found;
}

std::vector<Reduct> Algebra::reducts(const RuleSystem &rules,
                                     const Tree &tree) {
  std::vector<Reduct> found;
  forEachSubtree(tree, [&](const Tree &subtree, const Path &path) {
    for (const Reduct &reduct : rootReducts(rules, subtree))
      found.push_back(
          {reduct.rule, replaceAt(tree, path, reduct.tree), reduct.condition});
  });
  return found;
}

Tree Algebra::normalize(const RuleSystem &rules, Tree tree,
                        const z3::model &model, z3::expr &needs) {
  constexpr unsigned maxSteps = 100, maxNodes = 2000;
  for (unsigned step = 0; step < maxSteps; ++step) {
    Tree next;
    unsigned nodes = 0;
    forEachSubtree(tree, [&](const Tree &subtree, const Path &path) {
      ++nodes;
      if (next)
        return;
      // A step that needs nothing of the constants holds for more of them.
      std::vector<Reduct> choices = rootReducts(rules, subtree);
      auto chosen = llvm::find_if(choices, [](const Reduct &reduct) {
        return reduct.condition.is_true();
      });
      if (chosen == choices.end())
        chosen = llvm::find_if(choices, [&](const Reduct &reduct) {
          return holdsIn(model, reduct.condition);
        });
      if (chosen == choices.end())
        return;
      needs = both(needs, chosen->condition);
      next = replaceAt(tree, path, chosen->tree);
    });
    if (!next)
      return tree;
    if (nodes > maxNodes)
      break;
    tree = next;
  }
  return nullptr;
}

} // namespace nform::certify
