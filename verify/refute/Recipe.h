#ifndef NFORM_VERIFY_REFUTE_RECIPE_H
#define NFORM_VERIFY_REFUTE_RECIPE_H

#include "verify/Hint.h"
#include "verify/refute/Subject.h"

namespace nform::search {

/// The powers of two at which the usual integer types wrap.
inline constexpr unsigned narrowEdges[] = {7, 8, 15, 16, 31, 32};

/// A kind of data. Each shows faults that the others hide.
enum class Style {
  /// Positive whole numbers: a wrong element shows, and nothing rounds.
  Whole,
  /// Every bit of a float is used, so a change of order shows.
  Fractions,
  Signed,
  Negative,
  /// One of -1, -0, +0 and 1 for each whole argument.
  Units,
  /// Products are exact and sums are not.
  PowersOfTwo,
  /// Positive with a heavy diagonal: factorizations give no NaN.
  Dominant,
  /// Zeros, infinities, extremes and the programs' constants.
  Edges,
  /// One of those for each whole argument.
  OneEdge,
  EdgesAmongZeros,
  EdgesAmongWhole,
  /// Large numbers, with one sign for each argument.
  Large,
  /// From -2 to 2, so that many are equal.
  Tiny,
  RandomBits,
  /// Another style for each argument.
  Mixed,
  Zeros,
};

/// A short description of an input. An element depends on its indices and not
/// on the sizes, so the sizes can shrink around it.
struct InputRecipe {
  Point point;
  Style style = Style::Whole;
  uint64_t seed = 1;
  /// Whether the seed also picks strides, overlaps, the order of parallel loops
  /// and what external functions do.
  bool varies = false;
  /// Values that take the place of the style's. An `argument` is a position in
  /// `SearchPair::parameters`.
  Hint fixed;
};

/// Turns recipes into inputs.
class InputMaker {
public:
  explicit InputMaker(const SearchPair &subject) : subject(subject) {}

  /// Nothing if it would have more than `maxCells` elements.
  std::optional<Input> make(const InputRecipe &recipe, int64_t maxCells);
  /// What `make` gives one element, or a scalar argument.
  int64_t element(const InputRecipe &recipe, unsigned parameter,
                  ArrayRef<int64_t> indices);
  Shape sizesOf(const Point &point, unsigned parameter) const;

private:
  int64_t styled(const InputRecipe &recipe, unsigned position,
                 ArrayRef<int64_t> indices);
  int64_t edge(Type type, uint64_t random);

  const SearchPair &subject;
  DenseMap<Type, std::vector<int64_t>> edges;
};

/// Where a parameter lies in `input`; nothing for a global that it leaves out.
std::optional<Input::Argument> placeOf(const SearchPair &subject,
                                       const Input &input, unsigned position);

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_RECIPE_H
