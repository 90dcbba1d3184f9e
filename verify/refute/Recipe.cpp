#include "verify/refute/Recipe.h"

namespace nform::search {

int64_t InputMaker::edge(Type type, uint64_t random) {
  std::vector<int64_t> &pool = edges[type];
  if (pool.empty()) {
    for (const Scalar &value : edgeValues(type))
      if (std::optional<Cell> cell = toCell(value))
        pool.push_back(cell->bits);
    auto addAround = [&](uint64_t bits) {
      for (uint64_t near : {bits, bits + 1, bits - 1})
        pool.push_back(wrapTo(type, near));
    };
    if (isa<FloatType>(type))
      for (double constant : subject.constants().floats)
        for (double value : {constant, -constant})
          addAround(fromDouble(type, value));
    else
      for (uint64_t constant : subject.constants().integers)
        for (uint64_t value : {constant, -constant})
          addAround(value);
    // A cast may have gone through any narrower type.
    for (unsigned bits : narrowEdges)
      if (!isa<FloatType>(type) && bits + 1 < bitWidthOf(type))
        for (uint64_t value : {uint64_t{1} << bits, -(uint64_t{1} << bits)})
          addAround(value);
  }
  // The first few, which are the zeros, ones and infinities, come up more
  // often.
  size_t range =
      random % 3 == 0 ? std::min<size_t>(pool.size(), 8) : pool.size();
  return pool[random / 3 % range];
}

/// A number of a style that has no edge values. `common` is the same for all
/// elements of an argument.
static double numberOf(Style style, Type type, uint64_t random, uint64_t common,
                       bool isDiagonal) {
  auto real = dyn_cast<FloatType>(type);
  int precision = real ? static_cast<int>(real.getFPMantissaWidth())
                       : static_cast<int>(std::min(bitWidthOf(type), 62U)) - 1;
  double whole =
      static_cast<double>(1 + (random >> 8) % (precision < 12 ? 7 : 97));
  double sign = random & 1 ? -1 : 1,
         fraction = static_cast<double>(random >> 11) * 0x1p-53;
  switch (style) {
  case Style::Fractions:
    return sign * fraction * (real ? 4 : 1000);
  case Style::Signed:
    return sign * whole;
  case Style::Negative:
    return -whole;
  case Style::Units:
    return (common & 1 ? -1.0 : 1.0) * static_cast<double>(common >> 1 & 1);
  case Style::PowersOfTwo:
    return std::ldexp(sign, static_cast<int>((random >> 8) % (precision + 1)) -
                                (real ? precision / 2 : 0));
  case Style::Dominant:
    return real ? fraction + (isDiagonal ? 64 : 0) : whole;
  case Style::Large:
    return std::ldexp(
        (common & 1 ? -1 : 1) * (1 + fraction),
        real ? 7 + static_cast<int>((common >> 1) % (precision < 12 ? 7 : 20))
             : precision - 1);
  case Style::Tiny:
    return static_cast<double>((random >> 8) % 5) - 2;
  case Style::Zeros:
  case Style::EdgesAmongZeros:
    return 0;
  default:
    return whole;
  }
}

/// The bits of a hinted value, if it is one of `type`.
static std::optional<int64_t> hinted(const Scalar &value, Type type) {
  std::optional<Cell> cell = toCell(value);
  if (!cell || cell->poison || value.bits.getBitWidth() != bitWidthOf(type))
    return std::nullopt;
  return cell->bits;
}

int64_t InputMaker::styled(const InputRecipe &recipe, unsigned position,
                           ArrayRef<int64_t> indices) {
  const SearchPair::Parameter &parameter = subject.parameters[position];
  Type type = parameter.scalar;
  uint64_t common = mix(recipe.seed, position), random = mix(common, 0);
  for (int64_t index : indices)
    random = mix(random, index);
  Style style = recipe.style;
  if (const auto &focus = recipe.fixed.focus) {
    auto fed = focus->find(position);
    // A matrix passes data on if it is the identity, a bias if it is 0, and a
    // gain if it is 1. The seed says which a vector is.
    if (fed == focus->end() && position > 0 && !parameter.isStructural) {
      bool isOne = indices.size() < 2 ? recipe.seed % 2 == 0
                                      : llvm::all_equal(indices.take_back(2));
      for (auto [i, size] :
           llvm::zip(indices.drop_back(std::min<size_t>(indices.size(), 2)),
                     parameter.shape))
        isOne &= i == std::max<int64_t>(size, 0) / 2;
      return bitsOfNumber(type, isOne);
    }
    if (fed != focus->end() && fed->second && style == Style::Whole)
      if (std::optional<int64_t> bits = hinted(*fed->second, type))
        return *bits;
  }
  if (style == Style::Mixed)
    style = Style((common >> 32) % static_cast<unsigned>(Style::Mixed));

  // An element that may be a subscript is mostly one that small sizes allow.
  bool isSubscript = parameter.isStructural && style != Style::Zeros;
  if (isSubscript && (bitWidthOf(type) >= 64 || (common >> 16) % 4 != 0 ||
                      style == Style::Whole)) {
    int64_t range =
        2 +
        (style == Style::Whole ? 0 : static_cast<int64_t>(common >> 20) % 4);
    return wrapTo(type, random % range - (style == Style::Signed));
  }
  if (style == Style::OneEdge)
    return edge(type, common);
  bool isRare = (random >> 40) % 4 == 0 || indices.empty();
  if (style == Style::Edges || (isRare && (style == Style::EdgesAmongZeros ||
                                           style == Style::EdgesAmongWhole)))
    return edge(type, random);
  if (style == Style::RandomBits ||
      (type.isInteger(1) && style == Style::Whole))
    return wrapTo(type, random);
  double number = numberOf(style, type, random, common,
                           indices.size() > 1 && llvm::all_equal(indices));
  return bitsOfNumber(type, number);
}

int64_t InputMaker::element(const InputRecipe &recipe, unsigned parameter,
                            ArrayRef<int64_t> indices) {
  Type type = subject.parameters[parameter].type;
  std::optional<int64_t> bits;
  if (isa<ShapedType>(type)) {
    for (const Hint::Element &fixed : recipe.fixed.elements)
      if (fixed.argument == parameter && ArrayRef(fixed.indices) == indices)
        bits = hinted(fixed.value, scalarTypeOf(type));
  } else if (auto variable =
                 llvm::find(subject.variables, Assumption::Quantity{parameter});
             variable != subject.variables.end()) {
    bits = wrapTo(type, recipe.point[variable - subject.variables.begin()]);
  } else if (recipe.fixed.scalars.contains(parameter)) {
    bits = hinted(recipe.fixed.scalars.at(parameter), type);
  }
  return bits ? *bits : styled(recipe, parameter, indices);
}

Shape InputMaker::sizesOf(const Point &point, unsigned parameter) const {
  Shape sizes = subject.parameters[parameter].shape;
  for (auto [variable, value] : llvm::zip(subject.variables, point))
    if (variable.argument == parameter && variable.dimension)
      sizes[*variable.dimension] = std::max<int64_t>(value, 0);
  return sizes;
}

/// Makes `place` overlap itself, or one of `others`, as `random` says.
static void overlap(Input::Argument &place, Type type,
                    ArrayRef<Input::Argument> others, uint64_t random) {
  Layout folded = place.layout;
  if (random % 8 == 0 && folded.rank() > 0) {
    folded.strides[(random >> 8) % folded.rank()] =
        static_cast<int64_t>(random >> 16) % 2;
    if (folded.hasStridesOf(type))
      place.layout = folded;
  }
  if (others.empty() || (random >> 24) % 3 == 0)
    return;
  const Input::Argument &other = others[(random >> 32) % others.size()];
  int64_t reach = std::max<int64_t>(other.layout.extent(), 1);
  const int64_t shifts[] = {0, 0, 1, reach - 1,
                            static_cast<int64_t>(random >> 44) % reach};
  int64_t shift = shifts[(random >> 40) % std::size(shifts)];
  place.buffer = other.buffer;
  place.layout.origin += shift;
  place.layout.offset += shift;
}

std::optional<Input> InputMaker::make(const InputRecipe &recipe,
                                      int64_t maxCells) {
  auto choice = [&](uint64_t salt) {
    return recipe.varies ? mix(~recipe.seed, salt) : 0;
  };
  Input input;
  input.seed = recipe.seed;
  input.reversed = choice(0) % 2;
  input.externalsWrite = subject.externalsMayWrite && choice(1) % 2;

  // Globals come first, since an argument may point into one but not the
  // reverse. Of the arguments, any may be the one that starts lowest.
  size_t count = subject.parameters.size();
  auto order = llvm::to_vector(llvm::seq<unsigned>(subject.argumentCount));
  if (choice(2) % 2 && subject.options.mayAlias)
    std::reverse(order.begin(), order.end());
  for (unsigned global = subject.argumentCount; global < count; ++global)
    if (choice(3) % 4 != 1)
      order.insert(order.begin(), global);

  std::vector<Input::Argument> places(count);
  DenseMap<Type, SmallVector<Input::Argument>> overlappable;
  for (unsigned i : order) {
    const SearchPair::Parameter &parameter = subject.parameters[i];
    Input::Argument &place = places[i];
    auto type = dyn_cast<ShapedType>(parameter.type);
    if (!type) {
      place.bits = element(recipe, i, {});
      continue;
    }
    Type scalar = scalarTypeOf(type);
    bool isGlobal = !parameter.global.empty();
    place.layout =
        Layout::of(type, sizesOf(recipe.point, i),
                   isGlobal ? 0 : static_cast<int64_t>(choice(8 + i) % 3));
    maxCells -= std::min(std::max(place.layout.extent(), place.layout.count()),
                         maxCells + 1);
    if (maxCells < 0)
      return std::nullopt;
    if (parameter.mayAlias && recipe.varies && !isGlobal)
      overlap(place, type, overlappable[scalar],
              choice(~static_cast<uint64_t>(i)));
    if (place.buffer < 0) {
      place.buffer = static_cast<int>(input.buffers.size());
      input.buffers.push_back({scalar, {}, parameter.global});
    }
    if (parameter.mayAlias)
      overlappable[scalar].push_back(place);

    Input::Contents &contents = input.buffers[place.buffer];
    size_t extent = place.layout.extent();
    if (extent > contents.bits.size()) {
      if (!contents.global.empty() && !isGlobal)
        return std::nullopt;
      contents.bits.resize(extent);
    }
    forEachPoint(place.layout.sizes, [&](ArrayRef<int64_t> at) {
      contents.bits[place.layout.cellOf(at)] = styled(recipe, i, at);
    });
  }

  for (const Hint::Element &fixed : recipe.fixed.elements) {
    if (fixed.argument >= count || places[fixed.argument].buffer < 0)
      continue;
    const Input::Argument &place = places[fixed.argument];
    Input::Contents &contents = input.buffers[place.buffer];
    std::optional<int64_t> bits = hinted(fixed.value, contents.element);
    if (bits && place.layout.holds(fixed.indices))
      contents.bits[place.layout.cellOf(fixed.indices)] = *bits;
  }
  places.resize(subject.argumentCount);
  input.arguments = std::move(places);
  return input;
}

std::optional<Input::Argument> placeOf(const SearchPair &subject,
                                       const Input &input, unsigned position) {
  if (position < subject.argumentCount)
    return input.arguments[position];
  const SearchPair::Parameter &global = subject.parameters[position];
  for (auto [i, contents] : llvm::enumerate(input.buffers))
    if (contents.global == global.global)
      return Input::Argument{
          0, static_cast<int>(i),
          Layout::of(cast<ShapedType>(global.type), global.shape)};
  return std::nullopt;
}

} // namespace nform::search
