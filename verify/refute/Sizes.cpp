#include "verify/refute/Sizes.h"

namespace nform::search {

bool SizeSpace::isExcluded(const Point &point) const {
  return llvm::any_of(tooLong, [&](const Point &known) {
    return llvm::equal(known, point, std::less_equal());
  });
}

ReplayResult SizeSpace::probe(const Point &point) {
  auto [known, isNew] = probed.try_emplace(point);
  replay.work += 50;
  if (!isNew)
    return known->second;
  std::optional<Input> input;
  if (!isExcluded(point))
    input = maker.make({point}, replay.limits.cells / 4);
  if (!input)
    return known->second = {Stop{Stop::OverLimit}, 0, false, true};
  known->second = replay.probe(*input);
  if (known->second.isTooLong)
    exclude(point);
  return known->second;
}

/// Moves one variable at a time to the nearest value that meets an assumption.
bool SizeSpace::meetAssumptions(Point &point, std::set<size_t> &frozen) const {
  const SearchPair &subject = replay.subject;
  auto valueOf = [&](Assumption::Quantity quantity) {
    auto variable = llvm::find(subject.variables, quantity);
    if (variable != subject.variables.end())
      return point[variable - subject.variables.begin()];
    return subject.parameters[quantity.argument].shape[*quantity.dimension];
  };
  auto misses = [&](const Assumption &assumption) {
    auto values = llvm::map_to_vector(assumption.quantities, valueOf);
    return llvm::count_if(assumption.constraints, [&](auto constraint) {
      return !Assumption{"", assumption.quantities, {constraint}}.holds(values);
    });
  };
  auto improve = [&](const Assumption &assumption, size_t i) {
    int64_t start = point[i], before = misses(assumption);
    Point values;
    for (int64_t step = 1; step <= 64; ++step)
      values.insert(values.end(), {start + step, start - step});
    for (int64_t mark : subject.constants().boundaries)
      values.insert(values.end(), {mark, mark + 1, mark - 1, -mark, 2 * mark});
    for (int64_t other : point)
      values.insert(values.end(), {other, other + 1, 2 * other});
    for (int64_t value : values) {
      point[i] = value;
      replay.work += 30;
      if ((value >= 0 || !subject.variables[i].dimension) &&
          misses(assumption) < before)
        return true;
    }
    point[i] = start;
    return false;
  };
  std::set<size_t> moved;
  for (int round = 0; round < 16; ++round) {
    const Assumption *assumption = subject.violated(valueOf);
    if (!assumption) {
      frozen.merge(moved);
      return true;
    }
    auto all = llvm::seq(point.size());
    auto found = llvm::find_if(all, [&](size_t i) {
      return !frozen.contains(i) &&
             llvm::is_contained(assumption->quantities, subject.variables[i]) &&
             improve(*assumption, i);
    });
    if (found == all.end())
      return false;
    moved.insert(*found);
  }
  return false;
}

/// The changes of one variable that may get past `stop`, the likeliest first.
std::vector<Point> SizeSpace::remedies(const Point &point, const Stop &stop,
                                       const std::set<size_t> &frozen) const {
  const SearchPair &subject = replay.subject;
  std::multimap<int, Point> ranked;
  auto offer = [&](int rank, size_t i, int64_t value) {
    if (frozen.contains(i) || value == point[i] ||
        (value < 0 && subject.variables[i].dimension))
      return;
    ranked.emplace(rank, point)->second[i] = value;
  };
  // Without overlaps the globals come first, and then a buffer an argument.
  SmallVector<int> buffers;
  int next =
      static_cast<int>(subject.parameters.size() - subject.argumentCount);
  for (const SearchPair::Parameter &parameter : subject.parameters)
    buffers.push_back(isa<ShapedType>(parameter.type) ? next++ : -1);

  for (auto [i, variable] : llvm::enumerate(subject.variables)) {
    int64_t value = point[i];
    if (!stop.mismatch || !llvm::isInt<32>(stop.mismatch->have) ||
        !llvm::isInt<32>(stop.mismatch->want)) {
      for (int64_t other : {value + 1, value - 1, static_cast<int64_t>(1),
                            static_cast<int64_t>(0)})
        offer(0, i, other);
      for (int64_t mark :
           ArrayRef(subject.constants().boundaries).take_front(8))
        offer(1, i, mark);
      continue;
    }
    auto [have, want, buffer, axis] = *stop.mismatch;
    int64_t change = want - have;
    bool isNamed = variable.dimension && buffer == buffers[variable.argument];
    if (isNamed && value == have &&
        static_cast<int>(*variable.dimension) == axis)
      offer(0, i, want);
    else if (isNamed)
      offer(value == have ? 1 : 2, i, value + change);
    else
      offer(value == have && buffer < 0 ? (change > 0 ? 3 : 4) : 6, i,
            value + change);
    offer(value == want ? (change > 0 ? 4 : 3) : 5, i, value - change);
    if (value > 1 && change > 1)
      offer(7, i, value - 1);
  }
  auto points = llvm::make_second_range(ranked);
  return {points.begin(), points.end()};
}

/// Whether the run of `next` got past what stopped that of `trial`.
static bool getsFurther(const ReplayResult &trial, const ReplayResult &next) {
  const Stop &old = *trial.stop, &now = *next.stop;
  if (next.isTooLong || !now.op)
    return false;
  if (old.mismatch && old.mismatch->axis < 0 && old.mismatch->have >= 0)
    return next.checks > trial.checks;
  return now.op != old.op || now.mismatch != old.mismatch;
}

std::optional<Point> SizeSpace::descend(const Point &point,
                                        const ReplayResult &trial,
                                        const std::set<size_t> &frozen,
                                        int &probesLeft) {
  if (!trial.stop)
    return point;
  if (trial.isTooLong || trial.stop->kind == Stop::Unsupported)
    return std::nullopt;
  for (Point &candidate : remedies(point, *trial.stop, frozen)) {
    std::set<size_t> kept = frozen;
    if (--probesLeft < 0 || replay.work > workLimit)
      break;
    if (!meetAssumptions(candidate, kept))
      continue;
    ReplayResult next = probe(candidate);
    if (next.isTooLong)
      break;
    if (next.stop && !getsFurther(trial, next))
      continue;
    if (std::optional<Point> valid = descend(candidate, next, kept, probesLeft))
      return valid;
  }
  return std::nullopt;
}

std::optional<Point>
SizeSpace::repair(Point point, const std::set<size_t> &frozen, int probes) {
  for (auto [variable, value] : llvm::zip(replay.subject.variables, point))
    value = variable.dimension ? std::max<int64_t>(value, 0) : value;
  std::set<size_t> kept = frozen;
  if (!meetAssumptions(point, kept))
    return std::nullopt;
  return descend(point, probe(point), kept, probes);
}

bool SizeSpace::learn() {
  const SearchPair &subject = replay.subject;
  size_t count = subject.variables.size();
  int probes = 60 + 20 * static_cast<int>(count);
  Point starts = {2, 3, 4, 1, 8};
  llvm::append_range(starts, subject.constants().boundaries);
  starts.push_back(0);
  std::optional<Point> found;
  for (size_t i = 0; i < starts.size() && !found && replay.work < workLimit;
       ++i)
    found = repair(Point(count, starts[i]), {}, probes);
  if (!found)
    return false;
  base = *found;

  for (size_t leader = 0; leader < count && replay.work < workLimit; ++leader) {
    std::optional<Point> grown;
    for (int64_t by :
         {static_cast<int64_t>(1), static_cast<int64_t>(2), base[leader]}) {
      Point point = base;
      point[leader] += by;
      if (!grown && by > 0)
        grown = repair(point, {leader}, probes / 2);
    }
    if (!grown)
      continue;
    for (auto [value, start] : llvm::zip(*grown, base))
      value -= start;
    if (llvm::none_of(directions,
                      [&](const Direction &old) { return old.step == *grown; }))
      directions.push_back({leader, *grown});
  }
  for (Direction &direction : directions)
    direction.isSlack = llvm::any_of(directions, [&](const Direction &other) {
      return other.step[direction.leader] > 0 && !direction.step[other.leader];
    });
  return true;
}

std::optional<Point>
SizeSpace::reach(ArrayRef<std::optional<int64_t>> targets) {
  // A size that two directions move needs the larger of their shares, as a
  // buffer for two loops does, or their sum, as a convolution's input does.
  std::vector<std::optional<int64_t>> largest(base.size());
  Point sum = base, slack(base.size());
  std::set<size_t> leaders;
  for (auto [direction, target] : llvm::zip(directions, targets)) {
    size_t leader = direction.leader;
    int64_t times =
        (target.value_or(base[leader]) - base[leader]) / direction.step[leader];
    if (target && !direction.isSlack)
      leaders.insert(leader);
    for (auto [i, step] : llvm::enumerate(direction.step)) {
      sum[i] += times * step;
      if (direction.isSlack)
        slack[i] += times * step;
      else if (step)
        largest[i] = std::max(largest[i].value_or(INT64_MIN), times * step);
    }
  }
  Point tight = base;
  for (size_t i = 0; i < tight.size(); ++i)
    tight[i] += largest[i].value_or(0) + slack[i];
  for (const Point &point : {tight, sum})
    if (std::optional<Point> valid = repair(point, leaders, 0))
      return valid;
  return repair(sum, leaders.size() == 1 ? leaders : std::set<size_t>());
}

} // namespace nform::search
