// Where two terms differ in shape, each is unfolded into the last few ops that
// compute it. The values at which the unfolding stops are paired up by further
// claims, and Z3 compares what is left.

#include "verify/model/Algebra.h"
#include "verify/prove/Walk.h"
#include "verify/scalar/Encoder.h"

namespace nform::prover {
namespace {

/// A value, at each of the pairs of instances that the claim is about.
struct StepNode {
  Term *term;
  bool isAfter;
  /// From the pairs, as points, to the instances of `term`.
  isl::map at;
  /// Where those lie, seen from the claim's own.
  Precedence place;
  /// Empty if the unfolding stopped here.
  SmallVector<StepNode *, 2> operands;
  /// An equal node, whose variable this one shares.
  StepNode *leader = nullptr;
  bool leads = false;
  std::optional<Symbolic> encoded;

  bool isLiteral() const { return term->kind <= Term::Undef; }
  bool isVariable() const {
    return !isLiteral() && (operands.empty() || leader || leads);
  }
};

class ScalarStep {
public:
  ScalarStep(Walk &walk, Term *a, Term *b, const isl::set &points)
      : walk(walk), a(a), b(b), points(points), context(walk.solver()),
        encoder(context) {}

  /// Unfolds through at most `copies` loads, and splits the claim by the
  /// origins of at most `splitsLeft` of the others.
  bool prove(unsigned copies, unsigned splitsLeft);

  /// Whether it would learn more by going through loads.
  bool stoppedAtLoad = false;

private:
  Origins &side(bool isAfter) { return isAfter ? walk.after : walk.before; }
  StepNode *unfold(Term *term, const isl::map &at, bool isAfter,
                   Precedence place, unsigned copiesLeft);
  void pairUp();
  bool areEqual(StepNode &x, StepNode &y);
  std::optional<Symbolic> encode(StepNode &node);
  void bound(StepNode &node, const Symbolic &variable);
  Symbolic literal(StepNode &node);
  Symbolic withFastMath(StepNode &node, const Symbolic &exact);
  bool settleChoices(OpenChoices::Way way);
  Decision ask(const z3::expr &claim);
  void addHint(const z3::model &model);

  Walk &walk;
  Term *a, *b;
  isl::set points;
  z3::context &context;
  Encoder encoder;
  z3::expr premise = context.bool_val(true);
  /// Whether the premise says that some op of BEFORE is defined.
  bool assumesDefined = false;
  /// An op of AFTER whose flags the encoding ignores.
  struct FastMathOp {
    Term *term;
    z3::expr exact;
    Symbolic result;
  };
  std::vector<FastMathOp> fastMathOps;
  std::deque<StepNode> nodes;
  DenseSet<Term *> path;
};

} // namespace

z3::context &Walk::solver() {
  if (!solverContext)
    solverContext = std::make_shared<z3::context>();
  return *solverContext;
}

StepNode *ScalarStep::unfold(Term *term, const isl::map &at, bool isAfter,
                             Precedence place, unsigned copiesLeft) {
  std::vector<Source> origins = side(isAfter).of(term, at);
  bool isCopy = term->kind == Term::Copy;
  Source source = origins.size() == 1 ? origins.front() : Source{term, at};
  term = source.term;
  for (StepNode &node : nodes)
    if (node.term == term && term->kind != Term::Undef &&
        node.at.is_equal(source.instances))
      return &node;
  StepNode &node =
      nodes.emplace_back(StepNode{term, isAfter, source.instances, place});

  stoppedAtLoad |=
      isCopy && (term->kind == Term::Compute || term->kind == Term::Copy);
  constexpr size_t maxNodes = 2000;
  auto isEncodable = [](Term *t) { return Encoder::supports(t->type); };
  if (term->kind != Term::Compute || term->unordered ||
      (isCopy && !copiesLeft) || nodes.size() > maxNodes ||
      !llvm::all_of(term->operands, isEncodable) || path.contains(term))
    return &node;
  // isl is better at counters, and sees through the way they are spelled.
  if (!path.empty() && term->structural &&
      side(isAfter).model.integers.residue(term, Use::Data))
    return &node;
  path.insert(term);
  for (Term *operand : term->operands)
    node.operands.push_back(
        unfold(operand, poly::truncateRange(node.at, operand->depth), isAfter,
               place == Precedence::Elsewhere ? place : Precedence::Earlier,
               copiesLeft - isCopy));
  path.erase(term);
  return &node;
}

bool ScalarStep::areEqual(StepNode &x, StepNode &y) {
  StepNode &src = x.isAfter ? y : x, &tgt = x.isAfter ? x : y;
  return walk.tentatively([&] {
    return walk.equal(src.term, tgt.term,
                      src.at.reverse().apply_range(tgt.at).coalesce(),
                      {src.place, tgt.place});
  });
}

/// Finds an equal node on the other side for each one that was not unfolded.
void ScalarStep::pairUp() {
  for (bool withUnfolded : {false, true}) {
    for (StepNode &node : nodes) {
      if (!node.isVariable() || node.leader || node.leads)
        continue;
      for (StepNode &other : nodes) {
        if (other.isAfter == node.isAfter || other.leader ||
            other.isLiteral() || other.operands.empty() == withUnfolded ||
            other.term->type != node.term->type)
          continue;
        // The claim's own ops are what the solver is to compare.
        if (withUnfolded && other.place == Precedence::Same)
          continue;
        auto isPlain = [](StepNode &n) { return n.term->kind == Term::Input; };
        bool alike = node.isAfter ? walk.lookAlike(other.term, node.term)
                                  : walk.lookAlike(node.term, other.term);
        if (!alike && (isPlain(node) || isPlain(other)))
          continue;
        if (areEqual(node, other)) {
          node.leader = &other;
          other.leads = true;
          break;
        }
      }
    }
  }
}

/// Tells Z3 the range of a counter, a size or a constrained argument.
void ScalarStep::bound(StepNode &node, const Symbolic &variable) {
  std::optional<Integer> integer =
      side(node.isAfter).model.integers.signedValue(node.term, Use::Data);
  if (!integer || !integer->poison.is_null())
    return;
  isl::set values = walk.parameters.possiblePart(node.at.range())
                        .apply(integer->value.as_map())
                        .project_out_all_params();
  unsigned width = bitWidthOf(variable.type);
  isl::val half = poly::powerOfTwo(points.ctx(), width - 1);
  auto literal = [&](const isl::val &value) {
    return encoder.constant({variable.type, poly::toBits(value, width)}).value;
  };
  isl::val low = poly::least(values, 0), high = poly::most(values, 0);
  if (!low.is_int() || !high.is_int() || low.lt(half.neg()) || high.ge(half))
    return;
  premise = premise && z3::sge(variable.value, literal(low)) &&
            z3::sle(variable.value, literal(high));
}

std::optional<Symbolic> ScalarStep::encode(StepNode &node) {
  Term *term = node.term;
  if (node.encoded)
    return node.encoded;
  if (node.leader)
    return node.encoded = encode(*node.leader);
  if (node.isLiteral())
    return node.encoded = literal(node);
  if (node.isVariable()) {
    Symbolic variable = isFloatArithmetic(term)
                            ? encoder.arbitrary(term->type, "value")
                            : encoder.variable(term->type, "value");
    if (side(node.isAfter).mayBeUndefined(term))
      variable.poison = z3::expr(
          context, Z3_mk_fresh_const(context, "poison", context.bool_sort()));
    if (term->type.isIntOrIndex())
      bound(node, variable);
    return node.encoded = variable;
  }
  SmallVector<Symbolic, 3> operands;
  for (StepNode *operand : node.operands) {
    std::optional<Symbolic> value = encode(*operand);
    if (!value)
      return std::nullopt;
    operands.push_back(*value);
  }
  std::optional<Encoded> result = encoder.encode(*term->op, operands);
  if (!result)
    return std::nullopt;
  if (!node.isAfter && !term->scope->guard && !term->ideal &&
      !result->undefined.is_false()) {
    premise = premise && !result->undefined;
    assumesDefined = true;
  }
  return node.encoded = withFastMath(node, result->result);
}

/// Uninitialized data may be any value in BEFORE. In AFTER it counts as poison,
/// since no two uses of it need agree.
Symbolic ScalarStep::literal(StepNode &node) {
  Term *term = node.term;
  if (term->kind == Term::Undef && !node.isAfter)
    return encoder.variable(term->type, "undef");
  return encoder.constant(term->kind == Term::Constant
                              ? term->constant
                              : Scalar::poisonOf(term->type));
}

/// The encoding ignores most fast-math flags. So an op of AFTER with those may
/// give anything, and BEFORE gives the same only where it has that very op.
Symbolic ScalarStep::withFastMath(StepNode &node, const Symbolic &exact) {
  using Flags = arith::FastMathFlags;
  if (bitEnumContainsAll(Flags::nnan | Flags::ninf, fastMathOf(*node.term->op)))
    return exact;
  auto known = llvm::find_if(fastMathOps, [&](const FastMathOp &other) {
    return z3::eq(other.exact, exact.value) &&
           isSameFunction(node.term, other.term) &&
           (!node.isAfter || isSameFunction(other.term, node.term));
  });
  if (known == fastMathOps.end() && !node.isAfter)
    return exact;
  Symbolic result = known != fastMathOps.end()
                        ? known->result
                        : encoder.arbitrary(exact.type, "fast");
  if (known == fastMathOps.end())
    fastMathOps.push_back({node.term, exact.value, result});
  result.poison = exact.poison;
  return result;
}

bool ScalarStep::settleChoices(OpenChoices::Way way) {
  return llvm::all_of(nodes, [&](StepNode &node) {
    return node.isAfter || !node.encoded || node.isVariable() ||
           node.place == Precedence::Elsewhere ||
           !walk.choices.isOpen(node.term) ||
           walk.choices.settle(node.term, node.at.range(), way);
  });
}

Decision ScalarStep::ask(const z3::expr &claim) {
  // A guess that is hard to decide is most likely wrong.
  constexpr uint64_t stepsForGuess = 6'000'000;
  Budget budget = walk.options.budget;
  if (walk.isTentative())
    budget.steps =
        std::min(budget.steps ? budget.steps : stepsForGuess, stepsForGuess);
  return decide(z3::implies(premise, claim), budget);
}

void ScalarStep::addHint(const z3::model &model) {
  constexpr size_t maxHints = 12;
  isl::set relevant = walk.parameters.relevantPart(points);
  if (walk.hints.size() >= maxHints || relevant.is_empty())
    return;
  // The points are followed by the element of each input, to sample them all.
  SmallVector<StepNode *> inputs;
  isl::map elements = poly::mapTo(relevant, 0);
  for (StepNode &node : nodes) {
    if (!node.encoded || !node.term->argument)
      continue;
    inputs.push_back(&node);
    elements = poly::concatenate(elements, node.at);
  }
  poly::Sample sample = poly::smallSample(elements.range());
  Hint hint = walk.parameters.toHint(sample);
  ArrayRef<isl::val> coordinates = sample.coordinates;
  for (StepNode *input : inputs) {
    Hint::Element element{
        *input->term->argument, {}, encoder.valueIn(model, *input->encoded)};
    for (unsigned d = 0; d < input->term->depth; ++d)
      element.indices.push_back(
          poly::toBits(coordinates.consume_front(), 64).getSExtValue());
    if (element.indices.empty())
      hint.scalars[element.argument] = element.value;
    hint.elements.push_back(element);
  }
  walk.hints.push_back(hint);
}

bool ScalarStep::prove(unsigned copies, unsigned splitsLeft) {
  if (!walk.mayAskSolver())
    return false;
  isl::map all = points.identity();
  StepNode *src = unfold(a, poly::truncateRange(all, a->depth), false,
                         Precedence::Same, copies);
  StepNode *tgt = unfold(b, poly::dropRange(all, 0, a->depth), true,
                         Precedence::Same, copies);
  if (src->operands.empty() && tgt->operands.empty())
    return false;

  // What BEFORE checks once, outside its loops, holds here too.
  SmallVector<StepNode *> neverTrue;
  for (const UBCondition &ub : walk.before.model.ubConditions)
    if (ub.fires && ub.certain && !ub.scope->depth() &&
        ub.kind != UBCondition::Claim && !ub.condition->ideal &&
        poly::truncate(points, 0).is_subset(ub.scope->domain))
      neverTrue.push_back(unfold(ub.fires, poly::mapTo(points, 0), false,
                                 Precedence::Elsewhere, copies));

  pairUp();
  // AFTER goes first, since its flags decide how BEFORE's are encoded.
  std::optional<Symbolic> y = encode(*tgt), x = y ? encode(*src) : y;
  if (!x)
    return false;
  for (StepNode *ub : neverTrue)
    if (std::optional<Symbolic> fires = encode(*ub)) {
      premise = premise && !fires->poison && fires->value == 0;
      assumesDefined = true;
    }
  z3::expr alike = encoder.refinesAlike(*x, *y),
           chosen = encoder.refines(*x, *y);
  if (a->kind == Term::Compute && isa<FloatType>(a->type) &&
      bitEnumContainsAll(fastMathOf(*a->op), arith::FastMathFlags::nsz))
    chosen = chosen ||
             (!y->poison && x->value.mk_is_zero() && y->value.mk_is_zero());

  Decision decision = ask(chosen);
  if (decision.answer == Decision::Valid) {
    walk.reliesOnUndefined |= !x->poison.is_false();
    // From a premise that no input meets, anything follows.
    if (assumesDefined &&
        ask(context.bool_val(false)).answer == Decision::Valid) {
      walk.solverTrouble = "BEFORE is undefined on all data";
      return !walk.parameters.isRelevant(points);
    }
    if (!walk.before.areBitsSeen(a) &&
        (z3::eq(alike, chosen) || ask(alike).answer == Decision::Valid))
      return settleChoices({});
    return settleChoices({.replacement = b});
  }
  walk.noteSolverFailure();
  if (decision.answer == Decision::Unknown) {
    walk.solverTrouble = "Z3 gave up: " + decision.reason;
    stoppedAtLoad = false;
    return false;
  }
  if (!walk.isTentative())
    addHint(*decision.counterexample);

  // A value with several origins hides what each of them is.
  auto several = llvm::find_if(nodes, [](StepNode &node) {
    return node.encoded && node.term->kind == Term::Copy && !node.leader &&
           !node.leads;
  });
  if (!splitsLeft || several == nodes.end())
    return false;
  return llvm::all_of(
      side(several->isAfter).of(several->term, several->at),
      [&](const Source &origin) {
        isl::set part = origin.instances.domain();
        return !walk.parameters.isRelevant(part) ||
               ScalarStep(walk, a, b, part).prove(copies, splitsLeft - 1);
      });
}

bool equalBySolver(Walk &walk, Term *a, Term *b, const isl::map &pairs) {
  if (!Encoder::supports(a->type) ||
      (a->kind != Term::Compute && b->kind != Term::Compute))
    return false;
  // Most differences lie within a statement.
  constexpr unsigned copies = 3, splits = 4;
  isl::set points = poly::toPoints(pairs);
  ScalarStep local(walk, a, b, points);
  return local.prove(0, 0) ||
         (local.stoppedAtLoad &&
          ScalarStep(walk, a, b, points).prove(copies, splits));
}

} // namespace nform::prover
