// Where two terms differ in shape, each is unfolded into the last few ops that
// compute it. The values at which the unfolding stops are paired up by further
// claims, and Z3 compares what is left.

#include "verify/model/Algebra.h"
#include "verify/prove/Walk.h"
#include "verify/scalar/Encoder.h"

namespace nform::prover {
namespace {

/// A value, at each of the pairs of instances that the claim is about.
struct Node {
  Term *term;
  bool isAfter;
  /// From the pairs, as points, to the instances of `term`.
  isl::map at;
  /// Empty if the unfolding stopped here.
  SmallVector<Node *, 2> operands;
  /// An equal node, whose variable this one shares.
  Node *leader = nullptr;
  bool leads = false;
  std::optional<Symbolic> encoded;

  bool isLiteral() const {
    return term->kind == Term::Constant || term->kind == Term::Poison;
  }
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
  Node *unfold(Term *term, const isl::map &at, bool isAfter,
               unsigned copiesLeft);
  void pairUp(Node *ours, Node *theirs);
  bool areEqual(Node &x, Node &y);
  std::optional<Symbolic> encode(Node &node);
  void bound(Node &node, const Symbolic &variable);
  bool takesNoLiberty();
  void addHint(const z3::model &model);

  Walk &walk;
  Term *a, *b;
  isl::set points;
  z3::context &context;
  Encoder encoder;
  z3::expr premise = context.bool_val(true);
  std::deque<Node> nodes;
  DenseSet<Term *> path;
};

} // namespace

z3::context &Walk::solver() {
  if (!solverContext)
    solverContext = std::make_shared<z3::context>();
  return *solverContext;
}

Node *ScalarStep::unfold(Term *term, const isl::map &at, bool isAfter,
                         unsigned copiesLeft) {
  std::vector<Source> origins = side(isAfter).of(term, at);
  bool isCopy = term->kind == Term::Copy;
  Source source = origins.size() == 1 ? origins.front() : Source{term, at};
  term = source.term;
  for (Node &node : nodes)
    if (node.term == term && node.at.is_equal(source.instances))
      return &node;
  Node &node = nodes.emplace_back(Node{term, isAfter, source.instances});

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
    node.operands.push_back(unfold(operand,
                                   poly::truncateRange(node.at, operand->depth),
                                   isAfter, copiesLeft - isCopy));
  path.erase(term);
  return &node;
}

bool ScalarStep::areEqual(Node &x, Node &y) {
  Node &ours = x.isAfter ? y : x, &theirs = x.isAfter ? x : y;
  return walk.tentatively([&] {
    return walk.equal(ours.term, theirs.term,
                      ours.at.reverse().apply_range(theirs.at).coalesce());
  });
}

/// Finds an equal node on the other side for each one that was not unfolded.
void ScalarStep::pairUp(Node *ours, Node *theirs) {
  for (bool withUnfolded : {false, true}) {
    for (Node &node : nodes) {
      if (!node.isVariable() || node.leader || node.leads)
        continue;
      for (Node &other : nodes) {
        bool isClaim = (&node == ours && &other == theirs) ||
                       (&node == theirs && &other == ours);
        if (other.isAfter == node.isAfter || other.leader ||
            other.isLiteral() || other.operands.empty() == withUnfolded ||
            isClaim || other.term->type != node.term->type)
          continue;
        // The claim itself must still be unfolded, or it would prove itself.
        if (withUnfolded && (&other == ours || &other == theirs))
          continue;
        auto isPlain = [](Node &n) { return n.term->kind == Term::Input; };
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
void ScalarStep::bound(Node &node, const Symbolic &variable) {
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

std::optional<Symbolic> ScalarStep::encode(Node &node) {
  Term *term = node.term;
  if (node.encoded)
    return node.encoded;
  if (node.leader)
    return node.encoded = encode(*node.leader);
  if (node.isLiteral())
    return node.encoded = encoder.constant(term->kind == Term::Poison
                                               ? Scalar::poisonOf(term->type)
                                               : term->constant);
  if (node.isVariable()) {
    Symbolic variable = encoder.variable(term->type, "value");
    if (side(node.isAfter).mayBePoison(term))
      variable.poison = z3::expr(
          context, Z3_mk_fresh_const(context, "poison", context.bool_sort()));
    if (term->type.isIntOrIndex())
      bound(node, variable);
    return node.encoded = variable;
  }
  SmallVector<Symbolic, 3> operands;
  for (Node *operand : node.operands) {
    std::optional<Symbolic> value = encode(*operand);
    if (!value)
      return std::nullopt;
    operands.push_back(*value);
  }
  std::optional<Encoded> result = encoder.encode(*term->op, operands);
  if (!result)
    return std::nullopt;
  if (!node.isAfter && !term->scope->guard && !term->ideal)
    premise = premise && !result->undefined;
  return node.encoded = result->result;
}

/// The encoding ignores most fast-math flags. That is safe for an op of AFTER
/// only if BEFORE has the same op on the same operands, with those flags.
bool ScalarStep::takesNoLiberty() {
  using Flags = arith::FastMathFlags;
  auto isEncodedOp = [](Node &node) {
    return node.encoded && !node.isVariable() && !node.isLiteral();
  };
  for (Node &theirs : nodes) {
    if (!theirs.isAfter || !isEncodedOp(theirs) ||
        bitEnumContainsAll(Flags::nnan | Flags::ninf,
                           fastMathOf(*theirs.term->op)))
      continue;
    if (llvm::none_of(nodes, [&](Node &ours) {
          return !ours.isAfter && isEncodedOp(ours) &&
                 isSameFunction(ours.term, theirs.term) &&
                 z3::eq(ours.encoded->value, theirs.encoded->value);
        }))
      return false;
  }
  return true;
}

void ScalarStep::addHint(const z3::model &model) {
  constexpr size_t maxHints = 12;
  isl::set relevant = walk.parameters.relevantPart(points);
  if (walk.hints.size() >= maxHints || relevant.is_empty())
    return;
  // The points are followed by the element of each input, to sample them all.
  SmallVector<Node *> inputs;
  isl::map elements = poly::mapTo(relevant, 0);
  for (Node &node : nodes) {
    if (!node.encoded || !node.term->argument)
      continue;
    inputs.push_back(&node);
    elements = poly::concatenate(elements, node.at);
  }
  poly::Sample sample = poly::smallSample(elements.range());
  Hint hint = walk.parameters.toHint(sample);
  ArrayRef<isl::val> coordinates = sample.coordinates;
  for (Node *input : inputs) {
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
  Node *ours = unfold(a, poly::truncateRange(all, a->depth), false, copies);
  Node *theirs = unfold(b, poly::dropRange(all, 0, a->depth), true, copies);
  if (ours->operands.empty() && theirs->operands.empty())
    return false;

  // What BEFORE checks once, outside its loops, holds here too.
  SmallVector<Node *> neverTrue;
  for (const Hazard &hazard : walk.before.model.hazards)
    if (hazard.fires && hazard.certain && !hazard.scope->depth() &&
        !hazard.condition->ideal &&
        poly::truncate(points, 0).is_subset(hazard.scope->domain))
      neverTrue.push_back(
          unfold(hazard.fires, poly::mapTo(points, 0), false, copies));

  pairUp(ours, theirs);
  std::optional<Symbolic> x = encode(*ours), y = encode(*theirs);
  if (!x || !y || !takesNoLiberty())
    return false;
  for (Node *hazard : neverTrue)
    if (std::optional<Symbolic> fires = encode(*hazard))
      premise = premise && !fires->poison && fires->value == 0;
  z3::expr claim = encoder.refines(*x, *y);
  if (a->kind == Term::Compute && isa<FloatType>(a->type) &&
      bitEnumContainsAll(fastMathOf(*a->op), arith::FastMathFlags::nsz))
    claim =
        claim || (!y->poison && x->value.mk_is_zero() && y->value.mk_is_zero());

  // A guess that is hard to decide is most likely wrong.
  constexpr uint64_t stepsForGuess = 6'000'000;
  Budget budget = walk.options.budget;
  if (walk.isTentative())
    budget.steps =
        std::min(budget.steps ? budget.steps : stepsForGuess, stepsForGuess);
  Decision decision = decide(z3::implies(premise, claim), budget);
  if (decision.answer == Decision::Valid)
    return true;
  walk.noteSolverFailure();
  if (decision.answer == Decision::Unknown) {
    walk.solverTrouble = decision.reason;
    stoppedAtLoad = false;
    return false;
  }
  if (!walk.isTentative())
    addHint(*decision.counterexample);

  // A value with several origins hides what each of them is.
  auto several = llvm::find_if(nodes, [](Node &node) {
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
