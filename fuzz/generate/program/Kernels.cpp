// Nests in the shapes of numerical kernels. Loops and subscripts that are drawn
// one by one next to never line up as a product or a run of rows does.

#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {
namespace {

/// The axes whose counters add up to one subscript.
using Subscript = Numbers;

struct KernelArray {
  Val buffer;
  SmallVector<Subscript, 4> subscripts;
  /// Each dimension is so much longer than its axes, for shifted accesses.
  int64_t margin = 0;
};

/// Perfect nests of one statement each, over a common set of axes.
class KernelWriter {
public:
  explicit KernelWriter(ProgramWriter &w)
      : w(w), type{Ty::Scalar, anyElement(w)} {}

  void writeContraction();
  void writeRows();
  void writeTotal();

private:
  Numbers addAxes(size_t count);
  KernelArray arrayOver(ArrayRef<Subscript> subscripts,
                        bool isTemporary = false);
  BufferElement placeIn(const KernelArray &array);
  Val read(const KernelArray &array) { return loadFrom(w, placeIn(array)); }
  Range rangeOf(int64_t axis, ArrayRef<int64_t> outer);
  void enterLoops(ArrayRef<int64_t> axes, size_t level,
                  function_ref<void()> body);
  void enterTiles(ArrayRef<int64_t> axes, size_t level,
                  function_ref<void()> body);
  void writeNest(ArrayRef<int64_t> axes, function_ref<void()> body);
  void writeFill(const KernelArray &array);
  void accumulate(const KernelArray &array, const Val &term);

  ProgramWriter &w;
  const Ty type;
  /// By axis. A tile is 0 where the present nest has none.
  Exprs extents, at;
  Numbers tiles;
};

} // namespace

static SmallVector<Subscript, 4> eachOf(ArrayRef<int64_t> axes) {
  return llvm::map_to_vector<4>(axes,
                                [](int64_t axis) { return Subscript{axis}; });
}

static Numbers shuffled(Choices &choices, ArrayRef<int64_t> axes) {
  return llvm::map_to_vector<4>(anyPermutation(choices, axes.size()),
                                [&](int64_t place) { return axes[place]; });
}

/// Most are dynamic, since a small static nest is not worth a transform. Axes
/// past the third are short, which keeps the points few.
Numbers KernelWriter::addAxes(size_t count) {
  Numbers added;
  while (added.size() < count) {
    bool isShort = extents.size() >= 3;
    added.push_back(static_cast<int64_t>(extents.size()));
    Choices &choices = w.choices;
    if (choices.wants("kernel.static-axis", 20))
      extents.push_back(w.number(isShort ? choices.among({2, 1})
                                         : choices.among({4, 5, 3, 6})));
    else if (isShort)
      extents.push_back(w.space.symbol({1, 2, 2, choices.among({1, 0})}));
    else
      extents.push_back(w.space.symbol(
          {choices.among({4, 5, 7}), choices.among({3, 2, 5}),
           choices.among({2, 1, 4}), choices.wants("size.zero", 30) ? 0 : 2}));
  }
  at.resize(extents.size());
  return added;
}

KernelArray KernelWriter::arrayOver(ArrayRef<Subscript> subscripts,
                                    bool isTemporary) {
  KernelArray array{.subscripts = {subscripts.begin(), subscripts.end()},
                    .margin = w.choices.wants("kernel.shifted", 8)};
  Ty wanted = type.as(Ty::MemRef);
  for (const Subscript &sum : subscripts) {
    KnownInteger size = extents[sum.front()];
    for (int64_t axis : llvm::drop_begin(sum))
      size = size + extents[axis];
    wanted.shape.push_back(size + array.margin);
  }
  Choices::Bias plain(w.choices, isTemporary ? "memref.alloc=20"
                                             : "buffer.argument=8 "
                                               "buffer.reused=0.2");
  array.buffer = bufferOf(w, wanted);
  return array;
}

BufferElement KernelWriter::placeIn(const KernelArray &array) {
  BufferElement place{array.buffer};
  for (const Subscript &sum : array.subscripts) {
    KnownInteger subscript = at[sum.front()];
    for (int64_t axis : llvm::drop_begin(sum))
      subscript = subscript + at[axis];
    place.subscripts.push_back(subscript + w.choices.below(array.margin + 1));
  }
  return place;
}

/// Some of the points of the axis, or of its present tile.
Range KernelWriter::rangeOf(int64_t axis, ArrayRef<int64_t> outer) {
  Range range = rangeUpTo(w, extents[axis]);
  if (tiles[axis]) {
    range.lows = {at[axis]};
    range.highs.push_back(at[axis] + tiles[axis]);
  } else if (w.choices.wants("kernel.offset", 5)) {
    range.lows = {w.number(1)};
  }
  if (!outer.empty() && w.choices.wants("kernel.triangular", 6)) {
    KnownInteger diagonal = at[w.choices.among(outer)] + w.choices.below(2);
    (w.choices.chance(50) ? range.lows : range.highs).push_back(diagonal);
  }
  return range;
}

void KernelWriter::enterLoops(ArrayRef<int64_t> axes, size_t level,
                              function_ref<void()> body) {
  if (level == axes.size())
    return body();
  int64_t axis = axes[level];
  Range range = rangeOf(axis, axes.take_front(level));
  KnownInteger start =
      tiles[axis] && w.choices.chance(50) ? range.lows[0] : w.number(0);
  for (KnownInteger &bound :
       llvm::concat<KnownInteger>(range.lows, range.highs))
    bound = bound - start;
  writeLoop(w, range, {}, [&](KnownInteger counter, const Vals &) {
    at[axis] = counter + start;
    enterLoops(axes, level + 1, body);
    return Vals();
  });
}

/// A loop over tiles counts them, or steps from one to the next.
void KernelWriter::enterTiles(ArrayRef<int64_t> axes, size_t level,
                              function_ref<void()> body) {
  if (level == axes.size())
    return enterLoops(axes, 0, body);
  int64_t axis = axes[level], size = tiles[axis];
  if (!size)
    return enterTiles(axes, level + 1, body);
  int64_t step = w.choices.chance(50) ? size : 1, scale = size / step;
  KnownInteger end = extents[axis].with(IntegerNode::CeilDiv, scale);
  writeLoop(w, rangeUpTo(w, end, step), {},
            [&](KnownInteger counter, const Vals &) {
              at[axis] = counter * scale;
              enterTiles(axes, level + 1, body);
              return Vals();
            });
}

void KernelWriter::writeNest(ArrayRef<int64_t> axes,
                             function_ref<void()> body) {
  tiles.assign(extents.size(), 0);
  if (!axes.empty() && w.choices.wants("kernel.tiled", 8))
    for (int count = 0; count < 2; ++count)
      tiles[w.choices.among(axes)] = w.choices.between(2, 4);
  Choices::Bias plain(w.choices, "scf.while=0.2 loop.narrow=0.2");
  enterTiles(axes, 0, body);
}

void KernelWriter::writeFill(const KernelArray &array) {
  Numbers axes;
  for (const Subscript &sum : array.subscripts)
    llvm::append_range(axes, sum);
  writeNest(axes, [&] {
    BufferElement place = placeIn(array);
    storeTo(w, place,
            w.choices.chance(30) ? applyUnary(w, loadFrom(w, place))
                                 : constantOf(w, type));
  });
}

void KernelWriter::accumulate(const KernelArray &array, const Val &term) {
  BufferElement place = placeIn(array);
  Val old = loadFrom(w, place);
  storeTo(w, place,
          w.choices.wants("kernel.any-combiner", 20)
              ? applyBinary(w, old, term)
              : applyReducer(w, old, term));
}

/// A matrix product, perhaps batched, or a convolution.
void KernelWriter::writeContraction() {
  Choices &choices = w.choices;
  Numbers axes = addAxes(choices.wants("kernel.fourth-axis", 30) ? 4 : 3);
  constexpr int64_t row = 0, column = 1, term = 2, extra = 3;
  SmallVector<Subscript, 4> left = {{row}, {term}}, right = {{term}, {column}},
                            result = {{row}, {column}};
  if (axes.size() == 4) {
    // It is a window, a further sum, a batch, or a further dimension of rows.
    unsigned role = choices.below(4);
    if (role == 0)
      left[0].push_back(extra);
    else
      left.insert(left.begin(), Subscript{extra});
    if (role < 3)
      right.insert(right.begin(), Subscript{extra});
    if (role > 1)
      result.insert(result.begin(), Subscript{extra});
  }
  for (auto *subscripts : {&left, &right, &result})
    if (choices.wants("kernel.transposed", 15))
      std::reverse(subscripts->begin(), subscripts->end());
  KernelArray a = arrayOver(left), b = arrayOver(right), c = arrayOver(result);
  if (choices.chance(40))
    writeFill(c);
  writeNest(shuffled(choices, axes), [&] {
    Val x = read(a), y = read(b);
    if (choices.chance(20))
      x = applyUnary(w, x);
    accumulate(c, applyBinary(w, x, y));
  });
}

/// Maps and sums along rows that feed each other, as in softmax.
void KernelWriter::writeRows() {
  Choices &choices = w.choices;
  Numbers axes = addAxes(choices.chance(20) ? 3 : 2);
  std::vector<KernelArray> arrays = {arrayOver(eachOf(axes))};
  for (int64_t left = choices.between(2, 4); left > 0; --left) {
    bool sums = choices.chance(40);
    KernelArray result = choices.wants("kernel.in-place", 15)
                             ? choices.among(arrays)
                             : arrayOver(eachOf(ArrayRef(axes).drop_back(sums)),
                                         left > 1 && choices.chance(60));
    bool isSum = result.subscripts.size() < axes.size();
    if (isSum && choices.chance(60))
      writeFill(result);
    Numbers order =
        choices.wants("kernel.transposed", 5) ? shuffled(choices, axes) : axes;
    writeNest(order, [&] {
      Val last = read(arrays.back());
      Val value = applyBinary(w, last, read(choices.among(arrays)));
      if (isSum)
        accumulate(result, value);
      else
        storeTo(w, placeIn(result), value);
    });
    arrays.push_back(result);
  }
}

/// A reduction to one element.
void KernelWriter::writeTotal() {
  Numbers axes = addAxes(w.choices.chance(35) ? 2 : 1);
  KernelArray terms = arrayOver(eachOf(axes));
  // An axis with no loop stands at 0.
  Numbers fixed;
  if (w.choices.chance(40)) {
    fixed = {static_cast<int64_t>(extents.size())};
    extents.push_back(w.choices.chance(50) ? w.number(2)
                                           : w.space.symbol({1, 2, 1, 1}));
    at.push_back(w.number(0));
  }
  KernelArray total = arrayOver(eachOf(fixed));
  writeNest(axes, [&] {
    Val term = read(terms);
    accumulate(total, w.choices.chance(40) ? applyUnary(w, term) : term);
  });
}

static bool kernelStatement(ProgramWriter &w) {
  if (!w.mayTouchAll() || w.space.size() > 2UL * valuationCount)
    return false;
  static constexpr std::array writers = {&KernelWriter::writeTotal,
                                         &KernelWriter::writeRows,
                                         &KernelWriter::writeContraction};
  KernelWriter kernel(w);
  (kernel.*writers[w.choices.choose({{"kernel.total", 20},
                                     {"kernel.rows", 35},
                                     {"kernel.contraction", 45}})])();
  return true;
}

ArrayRef<StatementKind> kernelStatements() {
  static constexpr StatementKind table[] = {
      {"statement.kernel", 3, kernelStatement}};
  return table;
}

} // namespace nform::fuzz::synth
