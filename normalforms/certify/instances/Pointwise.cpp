#include "normalforms/certify/instances/Pointwise.h"

#include "normalforms/certify/instances/Denotation.h"
#include "verify/scalar/Terms.h"

namespace nform::certify {

static z3::solver pointwiseSolver(z3::context &context) {
  constexpr unsigned steps = 1'000'000;
  z3::solver solver(context, z3::solver::simple());
  solver.set("rlimit", steps);
  return solver;
}

namespace {

/// Proves goals, each from just the facts that bear on it. Most dimensions have
/// nothing to do with each other, and Z3 is slow on products.
class GoalProver {
public:
  explicit GoalProver(z3::context &context) : context(context) {}

  void assume(ArrayRef<z3::expr> given) {
    for (const z3::expr &fact : given.drop_front(assumed))
      addFact(fact.simplify());
    assumed = given.size();
  }

  bool proves(const z3::expr &given) {
    z3::expr goal = given.simplify();
    auto each = [&](auto part, unsigned count) {
      return llvm::all_of(llvm::seq(count),
                          [&](unsigned i) { return proves(part(i)); });
    };
    if (goal.is_true() || ids.contains(goal.id()))
      return true;
    if (goal.is_and())
      return each([&](unsigned i) { return goal.arg(i); }, goal.num_args());
    if (goal.is_eq() && goal.arg(0).num_args() &&
        scalar::isKind(goal.arg(0), Z3_OP_UNINTERPRETED) &&
        z3::eq(goal.arg(0).decl(), goal.arg(1).decl()) &&
        each(
            [&](unsigned i) {
              return goal.arg(0).arg(i) == goal.arg(1).arg(i);
            },
            goal.arg(0).num_args()))
      return true;

    z3::solver solver = pointwiseSolver(context);
    solver.add(!goal);
    DenseSet<unsigned> reached = variablesOf(goal);
    llvm::BitVector used(facts.size());
    for (bool grew = true; std::exchange(grew, false);)
      for (auto [i, fact] : llvm::enumerate(facts))
        if (!used[i] && (reached.empty() || fact.second.empty() ||
                         llvm::any_of(fact.second, [&](unsigned variable) {
                           return reached.contains(variable);
                         }))) {
          solver.add(fact.first);
          if (!reached.empty())
            reached.insert_range(fact.second);
          used.set(i);
          grew = true;
        }
    if (solver.check() == z3::unsat) {
      addFact(goal);
      return true;
    }
    return false;
  }

  /// Whether nothing at all meets the facts.
  bool isVacuous() { return proves(context.bool_val(false)); }

private:
  static DenseSet<unsigned> variablesOf(const z3::expr &term) {
    DenseSet<unsigned> variables;
    for (const z3::expr &part : scalar::subterms(term))
      if (scalar::isVariable(part))
        variables.insert(part.id());
    return variables;
  }

  void addFact(const z3::expr &fact) {
    if (fact.is_and())
      for (unsigned i = 0; i < fact.num_args(); ++i)
        addFact(fact.arg(i));
    else if (!fact.is_true() && ids.insert(fact.id()).second)
      facts.emplace_back(fact, variablesOf(fact));
  }

  z3::context &context;
  std::vector<std::pair<z3::expr, DenseSet<unsigned>>> facts;
  DenseSet<unsigned> ids;
  size_t assumed = 0;
};

} // namespace

bool provePointwise(const ProgramInstance &instance, z3::context &context) {
  try {
    Denotation meaning(instance, context);
    GoalProver prover(context);
    auto proves = [&](const z3::expr &goal) { return prover.proves(goal); };
    prover.assume(meaning.facts);
    if (!llvm::all_of(meaning.goals, proves))
      return prover.isVacuous();
    Denotation::Exprs ways = meaning.compareElements();
    prover.assume(meaning.facts);
    return llvm::any_of(ways, proves) || prover.isVacuous();
  } catch (const Denotation::Declined &) {
    return false;
  }
}

/// Tensors that are not empty show more of what goes wrong.
static std::optional<z3::model> smallestModel(z3::solver &solver,
                                              ArrayRef<z3::expr> sizes,
                                              ArrayRef<z3::expr> indices) {
  if (solver.check() == z3::unsat)
    return std::nullopt;
  for (int bound : {1, 2, 3, 4, 5, 8, 32, 256, 4096}) {
    solver.push();
    for (const z3::expr &size : sizes)
      solver.add(size >= (bound <= 4 ? 1 : 0) && size <= bound);
    for (const z3::expr &index : indices)
      solver.add(index >= (bound <= 5 ? 0 : -bound) && index <= bound);
    if (solver.check() == z3::sat)
      return solver.get_model();
    solver.pop();
  }
  return std::nullopt;
}

std::optional<Inputs> findSuspect(const ProgramInstance &instance,
                                  z3::context &context) {
  try {
    Denotation meaning(instance, context);
    func::FuncOp function = instance.function;
    Denotation::Exprs sizes, indices;
    for (Value argument : function.getArguments()) {
      const Denotation::Meaning &value = meaning.meaningOf(argument);
      llvm::append_range(sizes, value.shape);
      if (value.scalar && value.scalar->is_int())
        indices.push_back(*value.scalar);
    }
    auto breaking = [&](const Denotation::Exprs &goals) {
      z3::solver solver = pointwiseSolver(context);
      for (const z3::expr &fact : meaning.facts)
        solver.add(fact);
      z3::expr all = context.bool_val(true);
      for (const z3::expr &goal : goals)
        all = all && goal;
      solver.add(!all);
      return smallestModel(solver, sizes, indices);
    };
    std::optional<z3::model> model = breaking(meaning.goals);
    if (!model)
      model = breaking({meaning.compareElements().back()});
    if (!model)
      return std::nullopt;
    auto numberOf = [&](const z3::expr &term) -> int64_t {
      z3::expr value = model->eval(term, true);
      return value.is_bool() ? -value.is_true() : value.get_numeral_int64();
    };
    Inputs inputs;
    for (Value argument : function.getArguments()) {
      const Denotation::Meaning &value = meaning.meaningOf(argument);
      inputs.shapes.push_back(llvm::map_to_vector<4>(value.shape, numberOf));
      inputs.scalars.push_back(
          value.scalar && (value.scalar->is_int() || value.scalar->is_bool())
              ? IntegerAttr::get(argument.getType(), numberOf(*value.scalar))
              : nullptr);
    }
    return inputs;
  } catch (const Denotation::Declined &) {
    return std::nullopt;
  }
}

} // namespace nform::certify
