// Lists a schedule's parameters, and moves points to the nearest that are
// valid.

#include "python/engine/Engine.h"
#include "schedule/Apply.h"
#include "schedule/Parameters.h"
#include "schedule/contracts/Load.h"
#include "schedule/parameters/Formula.h"
#include "schedule/parameters/Knob.h"
#include "support/Files.h"
#include "support/InputError.h"
#include "tools/nform/Load.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::cli {
namespace {

/// One parameter, which several knobs of one name may spell.
struct SpaceAxis {
  explicit SpaceAxis(Knob first);

  SmallVector<Knob, 1> knobs;
  /// As typed after `--param`.
  std::vector<std::string> values;
  std::vector<std::optional<int64_t>> numbers;
  std::optional<size_t> selected;
};

/// A point holds, for each axis, the position of one of its values.
using Point = std::vector<size_t>;

/// Backtracks through the axes, trying the values nearest to a wish first.
class PointSearch {
public:
  PointSearch(ModuleOp schedule, const ContractTable &contracts,
              const Options &options);

  bool isValid(const Point &point);
  std::optional<Point> nearest(const Point &wish);

  llvm::MapVector<StringRef, SpaceAxis> axes;
  /// The steps of all searches, with an allowance for each call of the solver.
  int64_t spent = 0;
  /// Whether the last search ended for want of points, not of steps.
  bool wasComplete() const { return steps > 0; }

private:
  std::optional<Point> solve(const Point &wish);
  bool extend(const Point &wish, Point &point);
  bool meetsConstraints(const Point &start);
  bool meetsConditions(const Point &point);

  ModuleOp schedule;
  const ContractTable &contracts;
  const Options &options;
  SmallVector<Operation *> constraints;
  int64_t steps = 0;
};

} // namespace

constexpr StringLiteral fixedMark = "nform.fixed";

SpaceAxis::SpaceAxis(Knob first) {
  if (first.op->hasAttr(fixedMark)) {
    first.options.emplace(1, first.selected());
    first.range.reset();
  }
  constexpr uint64_t limit = 1 << 16;
  std::optional<int64_t> chosen = numberIn(first.selected());
  if (first.range && first.range->min <= first.range->max) {
    auto [min, max, step] = *first.range;
    uint64_t last = (static_cast<uint64_t>(max) - min) / step;
    if (last >= limit)
      throw InputError(first.op->getLoc(),
                       formatv("cannot tune over more than {0} values", limit));
    for (int64_t i = 0; i <= static_cast<int64_t>(last); ++i) {
      if (chosen == min + i * step)
        selected = values.size();
      numbers.emplace_back(min + i * step);
      values.push_back(std::to_string(min + i * step));
    }
  }
  if (!first.range && !first.options)
    throw InputError(first.op->getLoc(), "cannot tune a parameter whose "
                                         "options are no list and no range");
  for (Attribute option : first.options.value_or(SmallVector<Attribute>())) {
    if (option == first.selected())
      selected = values.size();
    numbers.push_back(numberIn(option));
    llvm::raw_string_ostream spelling(values.emplace_back());
    if (auto text = dyn_cast<StringAttr>(option))
      spelling << text.getValue();
    else
      option.print(spelling, /*elideType=*/true);
  }
}

PointSearch::PointSearch(ModuleOp schedule, const ContractTable &contracts,
                         const Options &options)
    : schedule(schedule), contracts(contracts), options(options) {
  SmallVector<Operation *> all;
  schedule->walk<WalkOrder::PreOrder>(
      [&](Operation *op) { all.push_back(op); });
  for (Operation *op : all) {
    if (std::optional<Knob> knob = Knob::of(op))
      axes.try_emplace(knob->name, *knob).first->second.knobs.push_back(*knob);
    if (op->getName().getStringRef() == "transform.nform.require")
      constraints.push_back(op);
  }
}

/// A constraint that names an axis without a value yet is left out.
bool PointSearch::meetsConstraints(const Point &start) {
  auto lookUp = [&](StringRef name) -> Numbers {
    size_t axis = axes.find(name) - axes.begin();
    if (axis >= start.size())
      return {std::nullopt};
    return {axes.begin()[axis].second.numbers[start[axis]]};
  };
  for (Operation *constraint : constraints)
    for (const Number &holds :
         evaluateFormula(constraint->getAttrOfType<StringAttr>("condition"),
                         constraint->getLoc(), lookUp))
      if (!std::get<int64_t>(holds))
        return false;
  return true;
}

bool PointSearch::meetsConditions(const Point &point) {
  constexpr int64_t cost = 50;
  steps -= cost;
  for (auto [axis, position] : llvm::zip(axes.values(), point))
    for (const Knob &knob : axis.knobs)
      knob.select(axis.values[position]);
  std::vector<Finding> ignored;
  return checkParameters(schedule, contracts, options, ignored,
                         Space::Selected) == Outcome::Passed;
}

bool PointSearch::isValid(const Point &point) {
  return llvm::all_of(llvm::zip(point, axes.values()),
                      [](const auto &entry) {
                        return std::get<0>(entry) <
                               std::get<1>(entry).values.size();
                      }) &&
         meetsConstraints(point) && meetsConditions(point);
}

bool PointSearch::extend(const Point &wish, Point &point) {
  ++spent;
  if (--steps <= 0 || !meetsConstraints(point))
    return false;
  if (point.size() == axes.size())
    return meetsConditions(point);
  size_t count = axes.begin()[point.size()].second.values.size();
  size_t center = wish[point.size()];
  for (size_t turn = 0; turn < 2 * count && steps > 0; ++turn) {
    size_t position = turn % 2 ? center - (turn + 1) / 2 : center + turn / 2;
    if (position >= count)
      continue;
    point.push_back(position);
    if (extend(wish, point))
      return true;
    point.pop_back();
  }
  return false;
}

/// Has Z3 meet the constraints, where too few points do for backtracking to
/// find one. It keeps as much of the wish as it can, axis by axis.
std::optional<Point> PointSearch::solve(const Point &wish) {
  z3::context z3;
  z3::solver solver(z3);
  solver.set("rlimit", 5'000'000U);
  z3::expr_vector positions(z3);
  llvm::StringMap<std::optional<Number>> values;
  for (const auto &[name, axis] : axes) {
    z3::expr position = z3.int_const(name.str().c_str());
    positions.push_back(position);
    solver.add(position >= 0 && position < z3.int_val(axis.values.size()));
    if (llvm::is_contained(axis.numbers, std::nullopt))
      continue;
    z3::expr value = z3.int_val(axis.numbers.front().value_or(0));
    if (const std::optional<Knob::Range> &range = axis.knobs.front().range)
      value = value + position * z3.int_val(range->step);
    else
      for (auto [i, number] : llvm::enumerate(axis.numbers))
        value = z3::ite(position == z3.int_val(i),
                        z3.int_val(number.value_or(0)), value);
    values[name] = value;
  }
  for (Operation *constraint : constraints)
    for (const Number &holds :
         evaluateFormula(constraint->getAttrOfType<StringAttr>("condition"),
                         constraint->getLoc(), [&](StringRef name) -> Numbers {
                           return {values.lookup(name)};
                         }))
      if (const auto *symbolic = std::get_if<z3::expr>(&holds))
        solver.add(*symbolic != 0);
  if (solver.check() != z3::sat)
    return std::nullopt;
  z3::model model = solver.get_model();
  for (auto [i, position] : llvm::enumerate(wish)) {
    solver.push();
    solver.add(positions[static_cast<int>(i)] == z3.int_val(position));
    if (solver.check() == z3::sat)
      model = solver.get_model();
    else
      solver.pop();
  }
  Point point;
  for (const z3::expr &position : positions)
    point.push_back(model.eval(position, true).get_numeral_uint64());
  return point;
}

std::optional<Point> PointSearch::nearest(const Point &wish) {
  constexpr int64_t firstSteps = 5'000, moreSteps = 300'000;
  Point point;
  steps = firstSteps;
  if (extend(wish, point))
    return point;
  if (wasComplete())
    return std::nullopt;
  steps = moreSteps;
  spent += 10 * firstSteps;
  return extend(solve(wish).value_or(wish), point) ? std::optional(point)
                                                   : std::nullopt;
}

/// One point on each line, as positions with spaces between them.
static std::vector<Point> readWishes(StringRef path, size_t axes) {
  std::vector<Point> wishes;
  std::unique_ptr<llvm::MemoryBuffer> file = readFile(path);
  for (StringRef line : llvm::split(file->getBuffer(), '\n')) {
    Point &wish = wishes.emplace_back(axes);
    for (size_t &position : wish)
      if (line = line.ltrim(); line.consumeInteger(10, position))
        throw InputError(path.str(), "a point needs a position for each axis");
  }
  return wishes;
}

/// Leaves each of these parameters one option.
static void fixParameters(ModuleOp schedule,
                          const std::map<std::string, std::string> &values) {
  SmallVector<Operation *> all;
  schedule->walk([&](Operation *op) { all.push_back(op); });
  for (const auto &[name, value] : values) {
    bool isKnown = false;
    for (Operation *op : all)
      if (std::optional<Knob> knob = Knob::of(op); knob && knob->name == name) {
        isKnown = true;
        knob->select(value);
        op->setAttr(fixedMark, UnitAttr::get(op->getContext()));
      }
    if (!isKnown)
      throw InputError({}, "the schedule has no parameter '" + name + "'");
  }
}

static Outcome runSpace(Invocation &invocation) {
  Registry registry = loadRegistry(invocation);
  ContractTable contracts = loadContracts(registry);
  OwningOpRef<ModuleOp> schedule =
      invocation.readModule(invocation.operands[0]);
  fixParameters(*schedule, splitParameters(invocation.values("--param")));
  PointSearch search(*schedule, contracts, invocation.options);
  Report &report = invocation.report;
  llvm::json::Array axes, points;
  Point defaults;
  for (const auto &[name, axis] : search.axes) {
    defaults.push_back(axis.selected.value_or(0));
    axes.push_back(llvm::json::Object{
        {"name", jsonText(name)},
        {"values", llvm::json::Array(llvm::map_range(axis.values, jsonText))}});
  }
  if (!invocation.has("--near")) {
    // Only the solver can tell which constraint leaves no values.
    std::vector<Finding> findings;
    checkParameters(*schedule, contracts, invocation.options, findings);
    for (const Finding &finding : findings)
      if (finding.code == "empty-space" &&
          finding.severity == Severity::Error) {
        report.add(finding);
        return Outcome::Refuted;
      }
  }
  std::vector<Point> wishes = {defaults};
  if (invocation.has("--near"))
    wishes = readWishes(invocation.value("--near"), defaults.size());
  // Those that are valid cost little. The others get what effort there is.
  constexpr int64_t effort = 300'000;
  std::vector<Point> invalid;
  for (const Point &wish : wishes)
    if (search.isValid(wish))
      points.push_back(llvm::json::Array(wish));
    else
      invalid.push_back(wish);
  for (const Point &wish : invalid)
    if (search.spent < effort)
      if (std::optional<Point> point = search.nearest(wish))
        points.push_back(llvm::json::Array(*point));
  if (points.empty() && !invocation.has("--near")) {
    Finding finding = Finding::error(
        schedule->getLoc(),
        Twine(search.wasComplete() ? "there are" : "the search found") +
            " no values of the parameters that meet the constraints and the "
            "conditions of each step");
    finding.code = "empty-space";
    report.add(finding);
    return Outcome::Refuted;
  }
  report.fields["axes"] = std::move(axes);
  report.fields["points"] = std::move(points);
  return Outcome::Passed;
}

static const CommandRegistration spaceCommand(
    {"py-space",
     "SCHEDULE",
     "For Python: find values that meet a schedule's constraints",
     1,
     1,
     {{"--near", "FILE", "Points to stay close to (default: the selected)"},
      {"--param", "NAME=VALUE", "Keep a parameter at this value"}},
     runSpace});

} // namespace nform::cli
