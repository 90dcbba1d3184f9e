#include "schedule/Parameters.h"
#include "schedule/ops/Ops.h"
#include "schedule/parameters/Formula.h"
#include "schedule/parameters/Knob.h"
#include "support/InputError.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "llvm/ADT/StringExtras.h"

namespace nform {
namespace {

/// The values that a schedule's parameters can take together, and a walk of its
/// steps that checks their conditions for all of them.
class ParameterSpace {
public:
  ParameterSpace(const ContractTable &contracts, const Options &options,
                 std::vector<Finding> &findings)
      : contracts(contracts), options(options), findings(findings) {}

  Outcome check(ModuleOp schedule, Space space) {
    SmallVector<Operation *> all;
    schedule->walk<WalkOrder::PreOrder>(
        [&](Operation *op) { all.push_back(op); });
    for (Operation *op : all)
      if (std::optional<Knob> knob = Knob::of(op))
        declare(*knob, space);
    for (Operation *op : all)
      if (auto require = dyn_cast<ops::RequireOp>(op))
        if (!constrain(require))
          return outcome;
    // A sequence is checked for each call, with its arguments, and else alone.
    DenseSet<Attribute> included;
    for (Operation *op : all)
      if (auto include = dyn_cast<transform::IncludeOp>(op))
        included.insert(include.getTarget().getLeafReference());
    for (Operation *op : all)
      if (!isa<ModuleOp>(op) && isa<ModuleOp>(op->getParentOp()) &&
          !included.contains(op->getAttr(SymbolTable::getSymbolAttrName())))
        visit(op);
    return outcome;
  }

private:
  z3::solver &solver() {
    if (!lazySolver) {
      constexpr uint64_t defaultSteps = 50'000'000;
      lazySolver.emplace(lazyContext.emplace());
      lazySolver->set("rlimit", static_cast<unsigned>(std::min<uint64_t>(
                                    options.budget.steps ? options.budget.steps
                                                         : defaultSteps,
                                    UINT_MAX)));
    }
    return *lazySolver;
  }

  void report(Outcome kind, Finding finding, StringRef code) {
    outcome = combine(outcome, kind);
    finding.code = code;
    findings.push_back(std::move(finding));
  }

  void declare(const Knob &knob, Space space) {
    std::optional<Number> &value = parameters[knob.name.str()];
    if (space == Space::Selected && knob.selected()) {
      value = numberIn(knob.selected());
    } else if (knob.range ||
               (knob.options && llvm::all_of(*knob.options, [](Attribute a) {
                  return numberIn(a).has_value();
                }))) {
      z3::context &z3 = solver().ctx();
      z3::expr unknown = z3.int_const(knob.name.str().c_str());
      z3::expr_vector choices(z3);
      if (knob.range)
        choices.push_back(unknown >= z3.int_val(knob.range->min) &&
                          unknown <= z3.int_val(knob.range->max) &&
                          z3::mod(unknown - z3.int_val(knob.range->min),
                                  z3.int_val(knob.range->step)) == 0);
      for (Attribute option : knob.options.value_or(SmallVector<Attribute>()))
        choices.push_back(unknown == z3.int_val(numberIn(option).value_or(0)));
      solver().add(z3::mk_or(choices));
      value = unknown;
      if (solver().check() == z3::unsat)
        report(Outcome::Refuted,
               Finding::error(knob.op->getLoc(),
                              "parameter '" + knob.name + "' has no options"),
               "empty-space");
    }
    if (knob.op->getName().getStringRef().ends_with(".knob"))
      params[knob.op->getResult(0)] = value;
  }

  /// Adds a constraint. False if that leaves no values, or it is not known.
  bool constrain(ops::RequireOp require) {
    Position where = require.getLoc();
    auto lookUp = [&](StringRef name) -> Numbers {
      auto found = parameters.find(name.str());
      if (found == parameters.end() || !found->second)
        throw InputError(
            where, "no parameter with whole numbers is named '" + name + "'" +
                       suggestName(name, llvm::to_vector(llvm::make_first_range(
                                             parameters))));
      return {found->second};
    };
    z3::check_result answer = z3::sat;
    for (const Number &holds :
         evaluateFormula(require.getCondition(), where, lookUp)) {
      if (const auto *symbolic = std::get_if<z3::expr>(&holds)) {
        solver().add(*symbolic != 0);
        answer = solver().check();
      } else if (!std::get<int64_t>(holds)) {
        answer = z3::unsat;
      }
    }
    std::string quoted = "'" + require.getCondition().str() + "'";
    if (answer == z3::unknown)
      report(Outcome::Unknown,
             Finding::warning(where, "cannot decide whether any values meet " +
                                         quoted),
             "empty-space");
    else if (answer == z3::unsat)
      report(Outcome::Refuted,
             Finding::error(where,
                            lazySolver
                                ? "no values of the parameters meet " + quoted +
                                      " and the constraints before it"
                                : quoted + " does not hold" + withValues()),
             "empty-space");
    return answer == z3::sat;
  }

  /// " with a = 1, b = 2", by the solver's last model.
  std::string withValues() {
    SmallVector<std::string> parts;
    for (const auto &[name, value] : parameters) {
      if (!value)
        continue;
      const auto *symbolic = std::get_if<z3::expr>(&*value);
      parts.push_back(name + " = " +
                      (symbolic ? solver()
                                      .get_model()
                                      .eval(*symbolic, true)
                                      .get_decimal_string(0)
                                : std::to_string(std::get<int64_t>(*value))));
    }
    return parts.empty() ? "" : " with " + llvm::join(parts, ", ");
  }

  /// The attribute `name` or `static_NAME`, with its params filled in.
  Numbers attributeOf(Operation *step, StringRef name) {
    Attribute attribute = step->getAttr(name);
    if (!attribute)
      attribute = step->getAttr(("static_" + name).str());
    SmallVector<std::optional<int64_t>> entries;
    if (auto dense = dyn_cast_if_present<DenseI64ArrayAttr>(attribute))
      entries.assign(dense.asArrayRef().begin(), dense.asArrayRef().end());
    else if (auto list = dyn_cast_if_present<ArrayAttr>(attribute))
      entries = llvm::map_to_vector(list, numberIn);
    else
      entries = {numberIn(attribute)};

    // The operands that fill the gaps come last.
    size_t gaps = llvm::count(entries, ShapedType::kDynamic);
    size_t next = step->getNumOperands() - gaps;
    Numbers numbers;
    for (std::optional<int64_t> entry : entries) {
      if (entry != ShapedType::kDynamic)
        numbers.emplace_back(entry);
      else if (next < step->getNumOperands())
        numbers.push_back(params.lookup(step->getOperand(next++)));
      else
        numbers.emplace_back();
    }
    return numbers;
  }

  void checkCondition(Operation *step, const Condition &condition) {
    auto lookUp = [&](StringRef name) {
      return name == "tile" && step->getNumOperands()
                 ? tiles.lookup(step->getOperand(0))
                 : attributeOf(step, name);
    };
    for (const Number &holds :
         evaluateFormula(condition.text, condition.position, lookUp)) {
      const auto *symbolic = std::get_if<z3::expr>(&holds);
      if (!symbolic && std::get<int64_t>(holds))
        continue;
      z3::check_result broken = z3::sat;
      if (lazySolver) {
        z3::expr_vector assumed(solver().ctx());
        if (symbolic)
          assumed.push_back(*symbolic == 0);
        broken = solver().check(assumed);
      }
      if (broken == z3::unsat)
        continue;
      if (!failedConditions.insert({step, condition.text}).second)
        return;
      Finding finding =
          broken == z3::sat
              ? Finding::error(step->getLoc(), "'" + condition.text +
                                                   "' does not hold" +
                                                   withValues())
              : Finding::warning(step->getLoc(), "cannot decide whether '" +
                                                     condition.text +
                                                     "' always holds");
      if (!condition.reason.empty())
        finding.message += ": " + condition.reason;
      report(broken == z3::sat ? Outcome::Refuted : Outcome::Unknown,
             std::move(finding), "condition");
    }
  }

  /// Notes the sizes that a tiling step gives to its target.
  void followTiling(Operation *step) {
    auto name = step->getName().getStringRef();
    bool inPlace = isa<ops::TileOp>(step);
    if (!inPlace &&
        !llvm::is_contained({"transform.structured.tile_using_for",
                             "transform.structured.tile_using_forall",
                             "transform.structured.fuse"},
                            name))
      return;
    Numbers sizes = attributeOf(
        step, step->hasAttr("static_sizes") ? "sizes" : "tile_sizes");
    Numbers tile = tiles.lookup(step->getOperand(0));
    // One entry would stand for every position.
    tile.resize(std::max({tile.size(), sizes.size(), size_t{2}}));
    for (auto [old, size] : llvm::zip(tile, sizes))
      if (!size || size->index() || std::get<int64_t>(*size))
        old = size;
    tiles[inPlace ? step->getOperand(0) : step->getResult(0)] = tile;
  }

  void forward(ValueRange from, ValueRange to) {
    for (auto [source, target] : llvm::zip(from, to)) {
      std::optional<Number> param = params.lookup(source);
      Numbers tile = tiles.lookup(source);
      params[target] = param;
      tiles[target] = tile;
    }
  }

  void visit(Operation *op) {
    if (std::optional<Contract> contract = contracts.of(op))
      for (const Condition &condition : contract->conditions)
        checkCondition(op, condition);
    followTiling(op);
    if (auto constant = dyn_cast<transform::ParamConstantOp>(op))
      params[constant.getParam()] = numberIn(constant.getValue());

    Operation *holder = op;
    if (auto include = dyn_cast<transform::IncludeOp>(op)) {
      // Calls can fan out exponentially.
      constexpr unsigned maxCalls = 10'000;
      holder = symbols.lookupNearestSymbolFrom(op, include.getTarget());
      if (!holder || ++calls > maxCalls) {
        if (calls == maxCalls + 1 && !parameters.empty())
          report(Outcome::Unknown,
                 Finding::warning(op->getLoc(),
                                  "too many calls to check every condition"),
                 "condition");
        return;
      }
    }
    for (Region &region : holder->getRegions()) {
      if (region.empty() || isa<transform::ApplyPatternsOp>(op))
        continue;
      if (!isa<transform::AlternativesOp>(op))
        forward(op->getOperands(), region.getArguments());
      for (Operation &step : region.front())
        visit(&step);
      if (holder->getNumRegions() == 1 && region.front().mightHaveTerminator())
        forward(region.front().getTerminator()->getOperands(),
                op->getResults());
    }
  }

  const ContractTable &contracts;
  const Options &options;
  std::vector<Finding> &findings;
  Outcome outcome = Outcome::Passed;

  std::optional<z3::context> lazyContext;
  std::optional<z3::solver> lazySolver;
  std::map<std::string, std::optional<Number>> parameters;
  DenseMap<Value, std::optional<Number>> params;
  DenseMap<Value, Numbers> tiles;
  std::set<std::pair<Operation *, std::string>> failedConditions;
  SymbolTableCollection symbols;
  unsigned calls = 0;
};

} // namespace

Outcome checkParameters(ModuleOp schedule, const ContractTable &contracts,
                        const Options &options, std::vector<Finding> &findings,
                        Space space) {
  return ParameterSpace(contracts, options, findings).check(schedule, space);
}

} // namespace nform
