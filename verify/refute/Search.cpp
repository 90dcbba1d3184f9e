#include "verify/refute/Search.h"

#include "verify/interp/Kernel.h"

#include "verify/refute/Symbolic.h"

namespace nform::search {

namespace {

/// How much a search may do, in steps of the interpreter. A step takes some
/// nanoseconds.
struct Allowance {
  uint64_t total;
  /// For one run of BEFORE.
  uint64_t run;
  int64_t cells;
};
constexpr Allowance quickAllowance = {5'000'000, 200'000, 1 << 17};
constexpr Allowance thoroughAllowance = {300'000'000, 8'000'000, 1 << 23};
/// For functions whose smallest input is over `thoroughAllowance.run`.
constexpr Allowance longAllowance = {2'400'000'000, 400'000'000, 1 << 24};
/// For a few runs that a fragment has shown to be promising.
constexpr Allowance focusedAllowance = {8'000'000'000, 2'000'000'000, 1 << 26};
constexpr Allowance sliceAllowance = {40'000'000, 8'000'000, 1 << 23};
constexpr uint64_t shrinkAllowance = 30'000'000, solverSteps = 4'000'000;

/// Tags each value with a hash of the ops and the data that it comes from, so
/// that one run shows which outputs two programs compute differently.
struct Fingerprints : Observer {
  static uint32_t of(const Cell &cell) {
    return cell.tag ? cell.tag
                    : static_cast<uint32_t>(mix(cell.bits, cell.poison));
  }
  void given(int buffer, int64_t position, Type, Cell &cell) override {
    cell.tag = static_cast<uint32_t>(mix(buffer, position)) | 1;
  }
  void computed(const ScalarKernel &kernel, ArrayRef<Cell> operands,
                Cell &result, Evaluated::Status, bool) override {
    uint64_t hash = kernel.fingerprint, weight = 0x9E3779B97F4A7C15;
    uint32_t tags = 0;
    for (const Cell &operand : operands) {
      hash += of(operand) * weight;
      weight *= kernel.commutes ? 1 : 0xBF58476D1CE4E5B9;
      tags |= operand.tag;
    }
    result.tag = tags ? static_cast<uint32_t>(mix(hash, 0)) | 1 : 0;
  }
};

class Search {
public:
  Search(SearchPair &subject, Allowance allowance)
      : subject(subject), replay(subject), maker(subject), sizes(replay, maker),
        allowance(allowance) {
    replay.limits.steps = allowance.run;
    replay.limits.cells = allowance.cells;
    allow(1);
  }

  void runQuick();
  void runThorough(ArrayRef<Hint> hints);
  void runLong(const Point &point, ArrayRef<Hint> hints);
  void runFocused(const Hint &hint);
  void runOnSlices(bool deep);
  /// Whether no input was small enough.
  bool wasTooLong() const { return tooLong && valid.empty(); }
  std::optional<FailingInput> finish();

  /// Hinted points, and the smallest one, if runs there take too long.
  SetVector<Point, std::vector<Point>, std::set<Point>> longPoints;

private:
  /// Lets the next stage use this share of the allowance.
  void allow(double share) {
    sizes.workLimit = std::min<uint64_t>(
        allowance.total,
        replay.work + static_cast<uint64_t>(
                          static_cast<double>(allowance.total) * share));
  }
  bool isOver() const {
    constexpr unsigned hopeless = 24;
    return failure || unsupported >= hopeless ||
           replay.work > sizes.workLimit || replay.limits.budget.pastDeadline();
  }
  uint64_t random(uint64_t range) { return mix(0, ++draws) % range; }

  void attempt(const InputRecipe &recipe);
  /// Tries the two styles that show the most, unless `point` has had them.
  void attemptSizes(const std::optional<Point> &point);
  Point pointOf(const Hint &hint, std::set<size_t> &given) const;
  std::optional<Point> uniform(int64_t size);
  Point sizePool() const;

  void tryHints(ArrayRef<Hint> hints, unsigned styles);
  void trySmall();
  void tryBoundaries();
  void tryRandom(uint64_t trials);
  void trySolver();
  void trySuspects();

  SearchPair &subject;
  Replay replay;
  InputMaker maker;
  SizeSpace sizes;
  Allowance allowance;
  std::optional<FailingInput> failure;
  /// The points at which both sides ran to their ends, by their cost.
  std::multimap<uint64_t, Point> valid;
  std::set<Point> tried;
  bool tooLong = false;
  uint64_t draws = 0;
  /// How many trials have met an op without semantics, if none has ended.
  unsigned unsupported = 0;
};

} // namespace

void Search::attempt(const InputRecipe &recipe) {
  if (isOver())
    return;
  uint64_t start = replay.work;
  replay.work += 200;
  std::optional<Input> input;
  if (!sizes.isExcluded(recipe.point))
    input = maker.make(recipe, allowance.cells / 4);
  if (!input) {
    tooLong = true;
    if (!recipe.varies)
      sizes.exclude(recipe.point);
    return;
  }
  ReplayResult trial = replay.run(*input);
  tooLong |= trial.isTooLong;
  unsupported = valid.empty() ? unsupported + trial.isUnsupported : 0;
  if (trial.isTooLong && !recipe.varies)
    sizes.exclude(recipe.point);
  if (trial.difference)
    failure = {recipe, std::move(*input), std::move(*trial.difference),
               trial.restsOnLibrary};
  else if (trial.isComplete && tried.insert(recipe.point).second)
    valid.emplace(replay.work - start, recipe.point);
}

void Search::attemptSizes(const std::optional<Point> &point) {
  replay.work += 100;
  if (!point || tried.contains(*point))
    return;
  attempt({*point});
  tried.insert(*point);
  // Where rounding is free, fractions show less than whole numbers do.
  attempt({*point,
           subject.options.mayReassociate() ? Style::Signed : Style::Fractions,
           ++draws, true});
}

std::optional<Point> Search::uniform(int64_t size) {
  if (isOver())
    return std::nullopt;
  if (sizes.directions.empty())
    return sizes.repair(Point(subject.variables.size(), size));
  SmallVector<std::optional<int64_t>> targets;
  for (const SizeSpace::Direction &direction : sizes.directions)
    targets.push_back(direction.isSlack ? std::nullopt : std::optional(size));
  return sizes.reach(targets);
}

/// The sizes at which a loop gains a tile or a remainder, in ascending order.
Point Search::sizePool() const {
  std::set<int64_t> pool = {0, 1, 2, 3, 4, 5, 6, 7};
  for (int64_t mark : subject.constants().boundaries)
    pool.insert({mark - 1, mark, mark + 1, mark + 2, mark + 3, 2 * mark - 1,
                 2 * mark, 2 * mark + 1, 2 * mark + 3});
  pool.erase(-1);
  return {pool.begin(), pool.end()};
}

Point Search::pointOf(const Hint &hint, std::set<size_t> &given) const {
  Point point = sizes.base;
  point.resize(subject.variables.size(), 2);
  for (auto [i, variable] : llvm::enumerate(subject.variables)) {
    if (!variable.dimension && hint.scalars.contains(variable.argument))
      point[i] =
          hint.scalars.at(variable.argument).bits.trySExtValue().value_or(0);
    else if (variable.dimension &&
             hint.sizes.contains({variable.argument, *variable.dimension}))
      point[i] = hint.sizes.at({variable.argument, *variable.dimension});
    else
      continue;
    point[i] = std::clamp(point[i], llvm::minIntN(50), llvm::maxIntN(50));
    given.insert(i);
  }
  return point;
}

void Search::tryHints(ArrayRef<Hint> hints, unsigned styles) {
  for (unsigned style = 0; style < styles; ++style)
    for (const Hint &hint : hints) {
      if (isOver())
        return;
      std::set<size_t> given;
      Point point = pointOf(hint, given);
      point = sizes.repair(point, given, 64).value_or(point);
      attempt({point, Style(style), style + 1, style > 0, hint});
      if (sizes.isExcluded(point))
        longPoints.insert(point);
    }
}

void Search::trySmall() {
  for (int64_t size : {1, 2, 3, 0, -1, 5, 4, -3})
    attemptSizes(uniform(size));
  // One size at a time is empty, negative or longer than it has to be.
  std::vector<std::optional<int64_t>> targets(sizes.directions.size());
  for (int64_t size : {0, 3, -1, 1, 6})
    for (std::optional<int64_t> &target : targets) {
      target = size;
      if (!isOver())
        attemptSizes(sizes.reach(targets));
      target.reset();
    }
  for (int64_t size : {2, 1, 3})
    if (std::optional<Point> point = uniform(size))
      for (unsigned style = 2; style < static_cast<unsigned>(Style::Zeros);
           ++style)
        attempt({*point, Style(style), ++draws, true});
}

void Search::tryBoundaries() {
  std::vector<std::optional<int64_t>> targets(sizes.directions.size());
  for (int64_t size : sizePool()) {
    for (auto [direction, target] : llvm::zip(sizes.directions, targets)) {
      target = size;
      if (!isOver() && (!direction.isSlack || size <= 8))
        attemptSizes(sizes.reach(targets));
      target.reset();
    }
    attemptSizes(uniform(size));
  }
}

void Search::tryRandom(uint64_t trials) {
  // Without arguments, only the order and the external functions can vary.
  if (subject.parameters.empty())
    trials = std::min<uint64_t>(trials, 16);
  Point pool = sizePool();
  auto anySize = [&]() -> int64_t {
    int64_t size = pool[random(1 + random(pool.size()))];
    return random(8) == 0 ? -size : size;
  };
  for (; trials > 0 && !isOver(); --trials) {
    replay.work += 200;
    std::optional<Point> point = sizes.base;
    point->resize(subject.variables.size(), 2);
    if (!valid.empty()) {
      // Cheap points get more of the data.
      size_t rank = random(1 + random(std::min<size_t>(valid.size(), 64)));
      point = std::next(valid.begin(), static_cast<int64_t>(rank))->second;
    }
    uint64_t move = point->empty() ? 0 : random(8);
    if (move == 7 && !sizes.directions.empty()) {
      SmallVector<std::optional<int64_t>> targets;
      for (const SizeSpace::Direction &direction : sizes.directions)
        targets.push_back(direction.isSlack && random(4)
                              ? std::nullopt
                              : std::optional(anySize()));
      point = sizes.reach(targets);
    } else if (move >= 4) {
      size_t moved = random(point->size());
      (*point)[moved] = anySize();
      if (random(2))
        (*point)[random(point->size())] = anySize();
      // Sizes on which only some data is valid get no repair.
      if (move < 6)
        point = sizes.repair(*point, {moved});
    } else if (move == 3) {
      // A narrow integer may wrap, which no small size shows.
      size_t moved = random(point->size());
      Type type = subject.parameters[subject.variables[moved].argument].type;
      if (type.isInteger() && bitWidthOf(type) < 64)
        (*point)[moved] = llvm::maxIntN(bitWidthOf(type)) + anySize();
      else if (type.isIntOrIndex())
        (*point)[moved] =
            (int64_t{1} << narrowEdges[random(std::size(narrowEdges))]) +
            anySize();
    }
    if (point)
      attempt({*point,
               random(3) ? Style(random(static_cast<unsigned>(Style::Zeros)))
                         : Style::Mixed,
               ++draws, true});
  }
}

void Search::trySolver() {
  constexpr uint64_t maxCost = 200'000;
  constexpr int maxRuns = 6;
  Budget budget = subject.options.budget.share(0.6);
  budget.steps = budget.steps ? budget.steps : solverSteps;
  std::deque<InputRecipe> seeds;
  for (int64_t size : {1, 2})
    if (std::optional<Point> point = uniform(size);
        point && (seeds.empty() || seeds.back().point != *point) &&
        llvm::any_of(valid, [&](auto &entry) {
          return entry.second == *point && entry.first <= maxCost;
        }))
      seeds.push_back({*point});
  for (int run = 0; run < maxRuns && !seeds.empty() && !isOver(); ++run) {
    InputRecipe recipe = seeds.front();
    seeds.pop_front();
    std::optional<Input> input = maker.make(recipe, allowance.cells);
    if (!input)
      continue;
    solveForData(replay, *input, budget,
                 [&](const Hint &model, bool isNewPath) {
                   InputRecipe next = recipe;
                   for (auto &[argument, value] : model.scalars)
                     next.fixed.scalars[argument] = value;
                   llvm::append_range(next.fixed.elements, model.elements);
                   attempt(next);
                   if (isNewPath)
                     seeds.push_back(next);
                   return isOver();
                 });
  }
}

/// Where each trial is dear, data is better aimed than drawn: finds an element
/// that the two sides compute differently, and sets it alone among zeros.
void Search::trySuspects() {
  if (valid.empty() || isOver())
    return;
  InputRecipe recipe{valid.begin()->second, Style::Zeros};
  std::optional<Input> input = maker.make(recipe, allowance.cells);
  if (!input)
    return;
  Fingerprints fingerprints;
  std::optional<Shape> suspect, shape;
  for (auto &[old, now] : replay.observe(*input, fingerprints).outputs)
    forEachPoint(old.sizes(), [&](ArrayRef<int64_t> at) {
      if (!suspect &&
          Fingerprints::of(old.at(at)) != Fingerprints::of(now.at(at))) {
        suspect.emplace(at);
        shape.emplace(old.sizes());
      }
    });
  if (!suspect)
    return;
  for (double value : {-1, 1}) {
    recipe.fixed = {};
    for (auto [i, parameter] : llvm::enumerate(subject.parameters)) {
      Type type = parameter.scalar;
      Scalar scalar = toScalar(type, {bitsOfNumber(type, value)});
      if (!isa<ShapedType>(parameter.type))
        recipe.fixed.scalars[i] = scalar;
      else if (maker.sizesOf(recipe.point, i) == *shape)
        recipe.fixed.elements.push_back(
            {static_cast<unsigned>(i), llvm::to_vector(*suspect), scalar});
    }
    attempt(recipe);
  }
}

void Search::runQuick() {
  allow(0.12);
  sizes.learn();
  allow(0.2);
  attemptSizes(sizes.base.size() == subject.variables.size()
                   ? std::optional(sizes.base)
                   : std::nullopt);
  if (wasTooLong())
    return;
  trySmall();
  tryRandom(32);
  // A proof can take long to fail, so the tile edges get a first look here.
  allow(1);
  for (int64_t size : sizePool())
    if (std::optional<Point> point = uniform(size);
        point && !tried.contains(*point))
      attempt({*point, Style::Signed});
}

void Search::runThorough(ArrayRef<Hint> hints) {
  allow(0.1);
  bool hasBase = sizes.learn();
  allow(0.15);
  tryHints(hints, 4);
  allow(0.15);
  Point smallest = hasBase ? sizes.base : Point(subject.variables.size(), 1);
  attempt({smallest});
  if (wasTooLong()) {
    longPoints.insert(smallest);
    return;
  }
  trySmall();
  allow(0.03);
  tryRandom(2000);
  allow(0.35);
  tryBoundaries();
  allow(0.1);
  tryHints(hints, static_cast<unsigned>(Style::Zeros));
  allow(0.1);
  trySolver();
  if (!valid.empty() && valid.begin()->first > allowance.total / 1000) {
    trySuspects();
    longPoints.insert(valid.begin()->second);
  }
  allow(1);
  tryRandom(40'000);
}

void Search::runLong(const Point &point, ArrayRef<Hint> hints) {
  sizes.base = point;
  attempt({point, Style::Signed});
  // What a shorter search has run many times needs no long one.
  if (wasTooLong() || replay.work < thoroughAllowance.run)
    return;
  trySuspects();
  tryHints(hints, 1);
  for (unsigned style = 0; style < static_cast<unsigned>(Style::Zeros); ++style)
    attempt({point, Style(style), ++draws, true});
}

void Search::runFocused(const Hint &hint) {
  Point point(subject.variables.size(), 2);
  if (!point.empty() && sizes.learn())
    point = sizes.base;
  uint64_t seed = 0;
  for (Style style : {Style::Whole, Style::Whole, Style::Signed})
    attempt({point, style, ++seed, false, hint});
  // A short run is cheap to shrink.
  if (replay.work <= shrinkAllowance / 16)
    allowance.run = shrinkAllowance;
}

void Search::runOnSlices(bool deep) {
  // Among small numbers a long sum is exact, so one wrong term shows.
  for (Style style : {Style::Tiny, Style::Whole, Style::Fractions})
    attempt({{}, style, ++draws});
  if (!deep)
    return;
  for (Style style : {Style::Negative, Style::PowersOfTwo, Style::Edges})
    attempt({{}, style, ++draws});
  for (int i = 0; i < 12; ++i)
    attempt({{}, Style::Units, ++draws});
  trySolver();
  tryRandom(1000);
}

std::optional<FailingInput> Search::finish() {
  replay.limits.budget = subject.options.budget.share(0.5);
  sizes.workLimit = replay.work + shrinkAllowance;
  // One replay of a long run would overdraw the allowance many times.
  if (failure && allowance.run <= shrinkAllowance)
    shrink(*failure, replay, maker, sizes);
  return std::move(failure);
}

std::optional<FailingInput> searchQuickly(SearchPair &subject) {
  Search search(subject, quickAllowance);
  search.runQuick();
  return search.finish();
}

std::optional<FailingInput> searchThoroughly(SearchPair &subject,
                                             ArrayRef<Hint> hints,
                                             std::vector<Point> &tooLong) {
  Search search(subject, thoroughAllowance);
  search.runThorough(hints);
  tooLong = search.longPoints.takeVector();
  return search.finish();
}

std::optional<FailingInput>
searchAtLength(SearchPair &subject, const Point &point, ArrayRef<Hint> hints) {
  Search search(subject, longAllowance);
  search.runLong(point, hints);
  return search.finish();
}

std::optional<FailingInput> searchFocused(SearchPair &subject,
                                          const Hint &hint) {
  Search search(subject, focusedAllowance);
  search.runFocused(hint);
  return search.finish();
}

std::optional<FailingInput> searchSlices(SearchPair &subject, bool deep) {
  Search search(subject, sliceAllowance);
  search.runOnSlices(deep);
  return search.finish();
}

} // namespace nform::search
