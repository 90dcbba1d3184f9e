#include "verify/ProofTrace.h"
#include "verify/scalar/Encoder.h"
#include "verify/scalar/Tactics.h"

#include <condition_variable>
#include <thread>

namespace nform {
using namespace scalar;

namespace {

/// What a query may spend if the user set no limit. The steps are some ten
/// seconds of work; the clock catches the parts of Z3 that do not count steps.
constexpr uint64_t defaultSolverSteps = 60'000'000;
constexpr std::chrono::seconds defaultSolverTime{60};
/// The share of each way of solving in the first round, and its growth.
constexpr uint64_t firstRoundSteps = 250'000, roundGrowth = 8;

/// Interrupts a solver when the time or the memory runs out. Z3's own timer
/// knows nothing of memory, and hangs in a forked process.
class SolverWatch {
public:
  SolverWatch(const z3::solver &solver, const Budget &budget)
      : thread([this, &solver, &budget] {
          std::unique_lock lock(mutex);
          while (!finished.wait_for(lock, std::chrono::milliseconds(20),
                                    [&] { return done; }))
            if (budget.exhausted())
              Z3_solver_interrupt(solver.ctx(), solver);
        }) {}
  ~SolverWatch() {
    {
      std::scoped_lock lock(mutex);
      done = true;
    }
    finished.notify_one();
    thread.join();
  }

private:
  std::mutex mutex;
  std::condition_variable finished;
  bool done = false;
  std::thread thread;
};

/// One way to decide the claim.
struct Approach {
  enum Kind { Abstract, Integers, Exact };
  Kind kind;
  z3::expr claim;
  /// It has shown all that it can.
  bool spent = false;
};

class Portfolio {
public:
  Portfolio(const z3::expr &claim, const Budget &given)
      : claim(claim), context(claim.ctx()), budget(given) {
    bool isTimed = budget.deadline && !budget.isDefault;
    stepsLeft = budget.steps ? budget.steps
                : isTimed    ? UINT64_MAX
                             : defaultSolverSteps;
    if (!budget.steps && !isTimed)
      budget.deadline =
          Budget::Clock::now() + budget.timeLeft(defaultSolverTime);
  }

  Decision run() {
    z3::expr simple = claim.simplify();
    if (!simple.is_true())
      simple = simplifyFloats(simple).simplify();
    if (simple.is_true()) {
      ProofTrace::comment([] { return "Z3's simplifier proves it"; });
      return {Decision::Valid};
    }
    if (budget.exhausted())
      return giveUp();
    std::vector<z3::expr> parts = subterms(simple);
    bool costly = llvm::any_of(parts, isCostly);
    unsigned trials =
        std::min<size_t>(costly ? 200 : 24, 1 + 100'000 / parts.size());
    if (std::optional<z3::model> model = sampleCounterexample(claim, trials)) {
      ProofTrace::comment(
          [&] { return "false on a sample:\n" + model->to_string(); });
      return {Decision::Invalid, model};
    }

    std::vector<Approach> approaches;
    if (costly)
      approaches.push_back({Approach::Abstract, abstractCostlyOps(simple)});
    if (llvm::any_of(subterms(claim), [](const z3::expr &part) {
          return part.is_bv() && isCostly(part);
        })) {
      integers = overIntegers(claim);
      approaches.push_back({Approach::Integers, integers->claim});
    }
    approaches.push_back({Approach::Exact, simple});

    for (uint64_t share = firstRoundSteps; !approaches.empty();
         share *= roundGrowth) {
      for (Approach &approach : approaches) {
        if (stepsLeft == 0 || budget.exhausted())
          return giveUp();
        uint64_t steps = std::min<uint64_t>(
            approaches.size() == 1 ? stepsLeft : std::min(share, stepsLeft),
            UINT32_MAX);
        if (std::optional<Decision> decision = attempt(approach, steps))
          return *decision;
        stepsLeft -= steps;
        approach.spent |= steps == UINT32_MAX || approaches.size() == 1;
      }
      llvm::erase_if(approaches, [](const Approach &a) { return a.spent; });
    }
    return giveUp();
  }

private:
  z3::solver solverFor(const Approach &approach) {
    auto tactic = [&](const char *name) { return z3::tactic(context, name); };
    if (approach.kind == Approach::Integers)
      return (tactic("simplify") & tactic("smt")).mk_solver();
    bool blastable =
        llvm::all_of(subterms(approach.claim), [](const z3::expr &part) {
          return part.is_app() &&
                 (part.is_bool() || part.is_bv() || part.is_fpa() ||
                  part.get_sort().sort_kind() == Z3_ROUNDING_MODE_SORT);
        });
    if (!blastable)
      return {context};
    // Functions become constraints, so that the SAT solver can take over.
    z3::tactic toBits = tactic("simplify") & tactic("propagate-values") &
                        tactic("solve-eqs") & tactic("fpa2bv") &
                        tactic("simplify") & tactic("propagate-values") &
                        tactic("ackermannize_bv") & tactic("simplify");
    z3::tactic blast = tactic("bit-blast") & tactic("aig") & tactic("sat");
    return (toBits &
            z3::cond(z3::probe(context, "is-qfbv"), blast, tactic("smt")))
        .mk_solver();
  }

  std::optional<Decision> attempt(Approach &approach, uint64_t steps) {
    z3::solver solver = solverFor(approach);
    z3::params parameters(context);
    parameters.set("rlimit", static_cast<unsigned>(steps));
    parameters.set("ctrl_c", false);
    solver.set(parameters);
    solver.add(!approach.claim);
    ProofTrace::query([&] { return solver.to_smt2(); });
    z3::check_result result = [&] {
      SolverWatch watch(solver, budget);
      return solver.check();
    }();
    ProofTrace::comment([&] {
      static constexpr StringRef kinds[] = {"with costly ops left opaque",
                                            "over the integers", "exact"};
      return formatv("Z3, {0}: {1}", kinds[approach.kind],
                     result == z3::unsat ? "unsat"
                     : result == z3::sat ? "sat"
                                         : "unknown");
    });
    if (result == z3::unsat)
      return Decision{Decision::Valid};
    if (result == z3::unknown)
      return std::nullopt;
    if (approach.kind == Approach::Exact)
      return Decision{Decision::Invalid, solver.get_model()};
    approach.spent = true;
    if (approach.kind == Approach::Integers)
      if (z3::model model = bitsModel(solver.get_model());
          model.eval(claim, true).is_false())
        return Decision{Decision::Invalid, model};
    return std::nullopt;
  }

  z3::model bitsModel(const z3::model &found) {
    z3::model model(context);
    auto assign = [&](const z3::expr &variable, const z3::expr &from) {
      z3::func_decl declaration = variable.decl();
      z3::expr value = found.eval(from, true);
      model.add_const_interp(declaration, value);
    };
    for (auto &[variable, integer] : integers->variables)
      assign(variable, z3::int2bv(widthOf(variable), integer));
    for (const z3::expr &part : subterms(claim))
      if (isVariable(part) && !part.is_bv())
        assign(part, part);
    return model;
  }

  Decision giveUp() const {
    return {Decision::Unknown, std::nullopt,
            budget.pastMemory()     ? "Z3 ran out of memory"
            : budget.pastDeadline() ? "Z3 ran out of time"
                                    : "Z3 ran out of steps"};
  }

  z3::expr claim;
  z3::context &context;
  Budget budget;
  uint64_t stepsLeft;
  std::optional<IntegerClaim> integers;
};

} // namespace

Decision decide(const z3::expr &claim, const Budget &budget) {
  try {
    return Portfolio(claim, budget).run();
  } catch (const z3::exception &error) {
    return {Decision::Unknown, std::nullopt,
            std::string("Z3 failed: ") + error.msg()};
  } catch (const std::exception &error) {
    return {Decision::Unknown, std::nullopt,
            std::string("Z3 could not run: ") + error.what()};
  }
}

} // namespace nform
