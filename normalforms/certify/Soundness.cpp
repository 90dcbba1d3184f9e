#include "normalforms/certify/Proofs.h"

#include "verify/scalar/Terms.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::certify {
namespace {

/// The flags that let an op give another value than IEEE 754 does. The encoder
/// leaves them out.
unsigned optimizationFlags() {
  return FastMathFlags & ~parseFlag("nnan") & ~parseFlag("ninf");
}

/// One rule at one choice of types.
class Obligation {
public:
  Obligation(Algebra &algebra, const Rule &rule, const Instance &instance)
      : algebra(algebra), rule(rule), instance(instance),
        result(algebra.resultOf(rule, instance)) {
    for (auto [slot, tree] : llvm::enumerate(instance.slots)) {
      Symbolic input = algebra.symbolicOf(
          tree->value ? *tree
                      : *algebra.constant(tree->type, "x" + Twine(slot)));
      if (!tree->value)
        input.poison = algebra.solverContext.bool_const(
            ("poison" + Twine(slot)).str().c_str());
      inputs.try_emplace(tree.get(), input);
    }
  }

  /// When the rule applies.
  z3::expr condition() const { return result.condition; }

  Judgement judge() {
    z3::expr undefinedBefore = algebra.truth(false),
             undefinedAfter = undefinedBefore;
    std::optional<Symbolic> before = encode(instance.tree, undefinedBefore),
                            after = encode(result.tree, undefinedAfter);
    if (!before || !after)
      return undecided("one of its ops has no semantics");
    z3::expr agree = algebra.encoder.refines(*before, *after);
    if ((instance.tree->op->flags & parseFlag("nsz")) && before->value.is_fpa())
      agree = agree || (!after->poison && scalar::isZeroTerm(before->value) &&
                        scalar::isZeroTerm(after->value));
    if (std::optional<Symbolic> product = timesReciprocal())
      agree = agree || algebra.encoder.refines(*product, *after);
    z3::expr claim = z3::implies(both(condition(), !undefinedBefore),
                                 !undefinedAfter && agree);
    Decision decision = algebra.decide(claim);
    if (decision.answer == Decision::Valid)
      return {Judgement::Proved};
    if (decision.answer == Decision::Unknown)
      return undecided(decision.reason);

    // A counterexample is easier to follow if no input is poison.
    z3::expr anyPoison = algebra.truth(false);
    for (const Tree &tree : instance.slots)
      anyPoison = scalar::either(anyPoison, inputs.at(tree.get()).poison);
    if (Algebra::holdsIn(*decision.counterexample, anyPoison))
      if (const Decision &plain = algebra.decide(claim || anyPoison);
          plain.counterexample)
        decision = plain;
    return replay(*decision.counterexample);
  }

private:
  /// The other value that `arcp` allows a division at the root.
  std::optional<Symbolic> timesReciprocal() {
    const Node &root = *instance.tree;
    if (root.op->name != "arith.divf" || !(root.op->flags & parseFlag("arcp")))
      return std::nullopt;
    RuleTerm multiply = *root.op;
    multiply.name = "arith.mulf";
    multiply.signature = signatureOf(multiply.name);
    Tree one = std::make_shared<Node>(
        RuleTerm::Constant, root.type,
        algebra.encoder
            .constant(Scalar::fromAttribute(FloatAttr::get(root.type, 1.0)))
            .value);
    // Only the division that is there may give poison.
    RuleTerm divide = *root.op;
    divide.flags = multiply.flags = parseFlag("arcp");
    Tree reciprocal = remake({RuleTerm::Op, root.type, {}, &divide}, "",
                             {one, root.operands[1]});
    z3::expr unused = algebra.truth(false);
    return encode(remake({RuleTerm::Op, root.type, {}, &multiply}, "",
                         {root.operands[0], reciprocal}),
                  unused);
  }

  std::optional<Symbolic> encode(const Tree &tree, z3::expr &undefined) {
    if (tree->kind != RuleTerm::Op)
      return tree->value ? algebra.symbolicOf(*tree) : inputs.at(tree.get());
    SmallVector<Symbolic, 3> operands;
    for (const Tree &operand : tree->operands) {
      std::optional<Symbolic> value = encode(operand, undefined);
      if (!value)
        return std::nullopt;
      operands.push_back(*value);
    }
    std::optional<Encoded> encoded =
        algebra.encoder.encode(algebra.scalarOpOf(*tree), operands);
    if (!encoded)
      return std::nullopt;
    undefined = scalar::either(undefined, encoded->undefined);
    return encoded->result;
  }

  Evaluated run(const Tree &tree, const z3::model &model) {
    if (tree->kind != RuleTerm::Op) {
      z3::expr unused = algebra.truth(false);
      return {Evaluated::Exact,
              algebra.encoder.valueIn(model, *encode(tree, unused))};
    }
    SmallVector<Scalar, 3> operands;
    for (const Tree &operand : tree->operands) {
      Evaluated value = run(operand, model);
      if (value.status != Evaluated::Exact)
        return value;
      operands.push_back(value.value);
    }
    return evaluate(algebra.scalarOpOf(*tree), operands);
  }

  /// A model refutes only if the two sides differ when they are run on it.
  Judgement replay(const z3::model &model) {
    Evaluated before = run(instance.tree, model),
              after = run(result.tree, model);
    bool isUndefined = after.status == Evaluated::Undefined;
    if (before.status != Evaluated::Exact ||
        (!isUndefined && (after.status != Evaluated::Exact ||
                          before.value.isRefinedBy(after.value))))
      return undecided("it rests on results that are not fixed to the last "
                       "bit, by a fast-math flag or by a library function");
    SmallVector<std::string> values;
    for (auto [variable, tree] :
         llvm::zip(rule.term->variables, instance.slots))
      values.push_back(variable.name + " = " +
                       showScalar(run(tree, model).value));
    return Judgement::refuted(
        Finding::error(rule.position, "rule '" + rule.name + "' is not sound")
            .addNote(rule.position,
                     formatv("{0}with {1}: the pattern gives {2}, but the "
                             "result {3}",
                             typesText(), llvm::join(values, ", "),
                             showScalar(before.value),
                             isUndefined
                                 ? "is undefined behaviour"
                                 : "gives " + showScalar(after.value))));
  }

  std::string typesText() const {
    SmallVector<std::string> names;
    for (auto [type, wanted] : llvm::zip(instance.types, rule.term->classes))
      if (wanted.kinds != BoolKind || instance.types.size() == 1)
        names.push_back(formatv("{0}", type));
    return "at " + llvm::join(names, " and ") + ", ";
  }

  Judgement undecided(const Twine &reason) const {
    return Judgement::undecided(rule.position,
                                "cannot decide whether rule '" + rule.name +
                                    "' is sound: " + typesText() + reason);
  }

  Algebra &algebra;
  const Rule &rule;
  const Instance &instance;
  Reduct result;
  DenseMap<const Node *, Symbolic> inputs;
};

} // namespace

/// The flags that the result takes, and that some op of the pattern lacks.
static unsigned newFlags(const TermRule &rule) {
  unsigned granted = optimizationFlags(), taken = 0;
  bool hasFloatOp = false;
  rule.root.walk([&](const RuleTerm &term) {
    if (!term.signature || !(term.signature->flags & FastMathFlags))
      return;
    granted &= term.flags;
    hasFloatOp = true;
  });
  rule.result.walk([&](const RuleTerm &term) { taken |= term.flags; });
  return taken & optimizationFlags() & ~(hasFloatOp ? granted : 0);
}

Judgement proveSoundAt(Algebra &algebra, const Rule &rule,
                       const Instance &instance) {
  Judgement verdict = Obligation(algebra, rule, instance).judge();
  unsigned taken = newFlags(*rule.term);
  if (!taken || verdict.status == Judgement::Refuted)
    return verdict;
  return Judgement::undecided(
      rule.position, "the result of rule '" + rule.name + "' has the flag '" +
                         flagNames(taken).front() +
                         "', which not every op of its pattern has");
}

Judgement proveSound(Algebra &algebra, const Rule &rule) {
  Judgement verdict(Judgement::Proved);
  bool canApply = false;
  for (const Instance &instance : algebra.instances(*rule.term, "c")) {
    canApply =
        canApply ||
        algebra.refute(algebra.resultOf(rule, instance).condition).answer !=
            Decision::Valid;
    Judgement atType = proveSoundAt(algebra, rule, instance);
    if (atType.status == Judgement::Refuted)
      return atType;
    if (verdict.status == Judgement::Proved)
      verdict = atType;
  }
  if (!canApply)
    return Judgement::undecided(
        rule.position, "rule '" + rule.name +
                           "' applies at none of the types that were tried, so "
                           "nothing about it is proved");
  return verdict;
}

} // namespace nform::certify
