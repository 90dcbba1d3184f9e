#include "verify/refute/Shrink.h"

namespace nform::search {
namespace {

class InputShrinker {
public:
  InputShrinker(FailingInput &failure, Replay &replay, InputMaker &maker,
                SizeSpace &sizes)
      : failure(failure), replay(replay), maker(maker), sizes(sizes) {}

  void shrinkSizes();
  void simplifyData();
  /// Shrinks the sizes around the data as it is now.
  void cropData();

  bool isSpent() const {
    return replay.work > sizes.workLimit || replay.limits.budget.pastDeadline();
  }

private:
  bool accept(Input input);
  bool accept(const InputRecipe &recipe);
  bool moveAlong(const Point &step, size_t leader);
  /// Sets a range of a buffer or, for a `buffer` of -1, a scalar argument.
  bool assign(int buffer, size_t begin, size_t end, int64_t bits);
  void zeroRanges(int buffer, size_t begin, size_t end);
  void simplifyValue(int buffer, size_t position, Type type);
  int64_t &valueAt(Input &input, int buffer, size_t position) {
    return buffer < 0 ? input.arguments[position].bits
                      : input.buffers[buffer].bits[position];
  }

  FailingInput &failure;
  Replay &replay;
  InputMaker &maker;
  SizeSpace &sizes;
};

} // namespace

bool InputShrinker::accept(Input input) {
  if (isSpent())
    return false;
  ReplayResult trial = replay.run(input);
  // A plain difference must not shrink to one in the last digit.
  if (!trial.difference || (trial.restsOnLibrary && !failure.restsOnLibrary))
    return false;
  failure.restsOnLibrary = trial.restsOnLibrary;
  failure.input = std::move(input);
  failure.difference = std::move(*trial.difference);
  return true;
}

bool InputShrinker::accept(const InputRecipe &recipe) {
  std::optional<Input> input;
  if (!isSpent())
    input = maker.make(recipe, replay.limits.cells / 4);
  if (!input || !accept(std::move(*input)))
    return false;
  failure.recipe = recipe;
  return true;
}

/// Moves `leader` towards 0 in multiples of `step`, as far as it can.
bool InputShrinker::moveAlong(const Point &step, size_t leader) {
  int64_t far = failure.recipe.point[leader] / step[leader];
  int64_t unit = far < 0 ? -1 : 1;
  Point amounts = {far, far - unit, far - 2 * unit, far - 3 * unit};
  // Taking away whole tiles keeps the remainder that the fault may need.
  for (int64_t mark : llvm::reverse(replay.subject.constants().boundaries))
    amounts.push_back(unit * mark);
  for (int64_t part = far / 2; part; part /= 2)
    amounts.push_back(part);
  llvm::erase_if(amounts, [&](int64_t amount) {
    return amount * unit <= 0 || amount * unit > far * unit;
  });
  std::sort(amounts.begin(), amounts.end(),
            [&](int64_t a, int64_t b) { return a * unit > b * unit; });
  amounts.erase(llvm::unique(amounts), amounts.end());
  return llvm::any_of(amounts, [&](int64_t amount) {
    InputRecipe smaller = failure.recipe;
    for (auto [value, by, variable] :
         llvm::zip(smaller.point, step, replay.subject.variables)) {
      value -= amount * by;
      value = variable.dimension ? std::max<int64_t>(value, 0) : value;
    }
    auto weight = [](const Point &point) {
      return std::transform_reduce(point.begin(), point.end(),
                                   static_cast<int64_t>(0), std::plus(),
                                   [](int64_t v) { return std::abs(v); });
    };
    if (weight(smaller.point) >= weight(failure.recipe.point))
      return false;
    // What the smaller sizes cut off may show elsewhere with other data.
    for (int seeds = smaller.style == Style::Zeros ? 1 : 4; seeds > 0;
         --seeds, ++smaller.seed)
      if (accept(smaller))
        return true;
    return false;
  });
}

void InputShrinker::shrinkSizes() {
  if (failure.recipe.varies) {
    InputRecipe plain = failure.recipe;
    plain.varies = false;
    accept(plain);
  }
  std::vector<SizeSpace::Direction> directions = sizes.directions;
  size_t count = failure.recipe.point.size();
  for (size_t i = 0; i < count; ++i) {
    directions.push_back({i, Point(count)});
    directions.back().step[i] = 1;
  }
  for (bool moved = true; moved && !isSpent();) {
    moved = false;
    for (const SizeSpace::Direction &direction : directions)
      moved |= moveAlong(direction.step, direction.leader);
  }
}

bool InputShrinker::assign(int buffer, size_t begin, size_t end, int64_t bits) {
  bool changes = false;
  for (size_t i = begin; i < end && !changes; ++i)
    changes = valueAt(failure.input, buffer, i) != bits;
  if (!changes || isSpent())
    return !changes;
  Input simpler = failure.input;
  for (size_t i = begin; i < end; ++i)
    valueAt(simpler, buffer, i) = bits;
  return accept(std::move(simpler));
}

void InputShrinker::zeroRanges(int buffer, size_t begin, size_t end) {
  if (assign(buffer, begin, end, 0) || end - begin < 2 || isSpent())
    return;
  size_t middle = begin + (end - begin) / 2;
  zeroRanges(buffer, middle, end);
  zeroRanges(buffer, begin, middle);
}

void InputShrinker::simplifyValue(int buffer, size_t position, Type type) {
  int64_t bits = valueAt(failure.input, buffer, position);
  Point candidates;
  for (double value : {0, 1, -1, 2, 3})
    candidates.push_back(bitsOfNumber(type, value));
  double value = isa<FloatType>(type) ? toDouble(type, bits) : 0;
  if (std::isnormal(value)) {
    double unit = std::pow(10, std::floor(std::log10(std::fabs(value))));
    for (double digits : {unit, unit / 10})
      candidates.push_back(
          fromDouble(type, std::round(value / digits) * digits));
  }
  for (int64_t candidate : candidates)
    if (assign(buffer, position, position + 1, candidate))
      return;
}

void InputShrinker::simplifyData() {
  for (bool Input::*flag : {&Input::reversed, &Input::externalsWrite})
    if (failure.input.*flag) {
      Input plain = failure.input;
      plain.*flag = false;
      accept(std::move(plain));
    }
  const SearchPair &subject = replay.subject;
  for (unsigned i = 0; i < subject.argumentCount; ++i)
    if (const SearchPair::Parameter &parameter = subject.parameters[i];
        !isa<ShapedType>(parameter.type) && !parameter.isStructural)
      simplifyValue(-1, i, parameter.type);

  SmallVector<int> varied;
  for (int i = 0; i < static_cast<int>(failure.input.buffers.size()); ++i) {
    Type type = failure.input.buffers[i].element;
    size_t size = failure.input.buffers[i].bits.size();
    if (!assign(i, 0, size, 0) && !assign(i, 0, size, bitsOfNumber(type, 1)))
      varied.push_back(i);
  }
  for (int i : varied)
    zeroRanges(i, 0, failure.input.buffers[i].bits.size());
  for (int i : varied)
    for (size_t k = 0; k < failure.input.buffers[i].bits.size() && !isSpent();
         ++k)
      if (failure.input.buffers[i].bits[k])
        simplifyValue(i, k, failure.input.buffers[i].element);
}

void InputShrinker::cropData() {
  const SearchPair &subject = replay.subject;
  InputRecipe sparse = failure.recipe;
  sparse.style = Style::Zeros;
  sparse.fixed = {};
  for (unsigned i = 0; i < subject.parameters.size(); ++i) {
    std::optional<Input::Argument> place = placeOf(subject, failure.input, i);
    Type type = scalarTypeOf(subject.parameters[i].type);
    if (place && place->buffer < 0)
      sparse.fixed.scalars[i] = toScalar(type, {place->bits});
    else if (place)
      forEachPoint(place->layout.sizes, [&](ArrayRef<int64_t> at) {
        if (int64_t bits =
                valueAt(failure.input, place->buffer, place->layout.cellOf(at)))
          sparse.fixed.elements.push_back(
              {i, llvm::to_vector(at), toScalar(type, {bits})});
      });
  }
  failure.recipe = sparse;
  shrinkSizes();
}

void shrink(FailingInput &failure, Replay &replay, InputMaker &maker,
            SizeSpace &sizes) {
  InputShrinker shrinker(failure, replay, maker, sizes);
  shrinker.shrinkSizes();
  shrinker.simplifyData();
  if (!failure.recipe.point.empty() && !shrinker.isSpent()) {
    shrinker.cropData();
    shrinker.simplifyData();
  }
}

} // namespace nform::search
