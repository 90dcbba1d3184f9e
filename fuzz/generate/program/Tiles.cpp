// Loops that read a part of a tensor or buffer, change it and put it back, as
// tiling and vectorization leave them.

#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

namespace {
/// One axis of a shape, cut into tiles.
struct TileWriter {
  TileWriter(ProgramWriter &w, const Exprs &shape)
      : shape(shape), axis(w.choices.below(shape.size())),
        size(w.choices.among({2, 1, 3, 4})) {}

  Range range(ProgramWriter &w) const {
    return rangeUpTo(w, shape[axis], size);
  }
  Window tileAt(ProgramWriter &w, KnownInteger counter) const {
    Window tile{shape, Exprs(shape.size(), w.number(0)), shape,
                Exprs(shape.size(), w.number(1))};
    tile.offsets[axis] = counter;
    KnownInteger clipped = (shape[axis] - counter).with(IntegerNode::Min, size);
    tile.sizes[axis] =
        clipped.least() == size && !w.choices.wants("size.hidden", 30)
            ? w.number(size)
            : clipped;
    return w.windows.emplace_back(tile);
  }

  Exprs shape;
  size_t axis;
  int64_t size;
};
} // namespace

static bool canTile(ProgramWriter &w, const Ty &type) {
  return type.rank() > 0 && w.counters.size() < 2 &&
         llvm::all_of(
             type.shape,
             [&](KnownInteger size) {
               return isAffordable(w, rangeUpTo(w, size * 4));
             });
}

/// New contents for a window of `whole`, which may use the same one of
/// `inputs`.
static Val changedSlice(ProgramWriter &w, const Val &whole,
                        const Window &window, const Vals &inputs) {
  Exprs shape = sliceShape(w, window);
  Vals slices;
  for (const Val &input : inputs)
    slices.push_back(sliceOf(w, input, window, shape));
  Val old = sliceOf(w, whole, window, shape);
  if (w.choices.chance(35))
    return produce(w, old.type);
  Val other = slices.empty() ? produce(w, old.type) : slices[0];
  bool isFloat = old.type.isFloat();
  return w.op(old.type, "linalg.map { $0 } ins($1, $2 : $T, $T) outs($1 : $T)",
              {w.choices.chance(50) ? anyReducer(w, old.type).op
               : isFloat            ? "arith.subf"
                                    : "arith.subi",
               old, other});
}

static Val updateSlice(ProgramWriter &w, const Val &whole, const Window &window,
                       const Vals &inputs = {}) {
  return w.op(
      whole.type, "tensor.insert_slice $0 into $1$2 : &0 into $T",
      {changedSlice(w, whole, window, inputs), whole, spellWindow(w, window)});
}

static Made tiledOf(ProgramWriter &w, const Ty &type) {
  if (!canTile(w, type))
    return {};
  Vals inputs = {produce(w, type)};
  TileWriter tiling(w, type.shape);
  return writeLoop(
      w, tiling.range(w), {produce(w, type)},
      [&](KnownInteger counter, const Vals &carried) -> Vals {
        return {updateSlice(w, carried[0], tiling.tileAt(w, counter), inputs)};
      })[0];
}

static Made forallOf(ProgramWriter &w, const Ty &type) {
  if (!canTile(w, type))
    return {};
  Vals inputs = {produce(w, type)};
  Val init = produce(w, type), shared{w.freshName(), type};
  TileWriter tiling(w, type.shape);
  Range range = tiling.range(w);
  Words names = {w.freshName()}, high = w.mixed(range.highs);
  std::string body = parallelRegion(
      w, range, names, IntegerNode::Opaque, [&](const Exprs &counters) {
        Window tile = tiling.tileAt(w, counters[0]);
        w.end("scf.forall.in_parallel {\n"
              "tensor.parallel_insert_slice $0 into $1$2 : &0 into &1\n}",
              {changedSlice(w, w.choices.chance(15) ? init : shared, tile,
                            inputs),
               shared, spellWindow(w, tile)});
      });
  return w.op(
      type,
      "scf.forall ($0) = (0) to ($1) step ($2) shared_outs($3 = $4) -> ($T) $5",
      {names, high, tiling.size, shared, init, body});
}

/// A loop that updates one or two parts of `whole`, most often the same on each
/// iteration.
static Vals accumulate(ProgramWriter &w, const Val &whole) {
  bool isTensor = whole.type.kind == Ty::Tensor;
  bool inLanes = !isTensor || w.choices.wants("vector.accumulator", 50);
  auto anyWindow = [&] {
    Window window =
        inLanes ? lanesIn(w, whole.type.shape) : windowIn(w, whole.type.shape);
    // Spelled here, its offsets are the same values wherever it is used.
    w.dynamic(window.offsets);
    return window;
  };
  Window fixed = anyWindow();
  return writeLoop(w, anyRange(w), isTensor ? Vals{whole} : Vals(),
                   [&](KnownInteger, const Vals &carried) {
                     Val now = isTensor ? carried[0] : whole;
                     Window window = fixed;
                     for (int count = 0; count < 3; ++count) {
                       now = inLanes ? updateLanes(w, now, window)
                                     : updateSlice(w, now, window);
                       if (!w.choices.wants("loop.more-updates", 30))
                         break;
                       window = anyWindow();
                     }
                     if (!isTensor && w.choices.wants("block.longer", 20))
                       writeStatement(w);
                     return isTensor ? Vals{now} : Vals();
                   });
}

static bool canAccumulate(ProgramWriter &w, const Ty &type) {
  return type.rank() > 0 && type.rank() < 4 && !type.isBool() &&
         w.counters.size() < 2 &&
         llvm::all_of(
             type.shape, [](KnownInteger size) { return size.least() > 0; });
}

static Made accumulatedOf(ProgramWriter &w, const Ty &type) {
  if (!canAccumulate(w, type))
    return {};
  return accumulate(w, produce(w, type))[0];
}

static bool accumulateStatement(ProgramWriter &w) {
  Ty type = anyType(w, Ty::MemRef);
  if (!w.mayTouchAll() || !canAccumulate(w, type))
    return false;
  accumulate(w, bufferOf(w, type, {.hasUnitStride = true}));
  return true;
}

static bool tilesStatement(ProgramWriter &w) {
  Ty type = anyType(w, Ty::MemRef);
  if (!w.mayTouchAll() || !canTile(w, type))
    return false;
  Val target = bufferOf(w, type), source = bufferOf(w, type);
  TileWriter tiling(w, type.shape);
  writeLoop(w, tiling.range(w), {}, [&](KnownInteger counter, const Vals &) {
    Window tile = tiling.tileAt(w, counter);
    subviewOf(w, source, tile, tile.sizes);
    writeLinalg(w, subviewOf(w, target, tile, tile.sizes));
    return Vals();
  });
  return true;
}

ArrayRef<Producer> tileProducers() {
  static constexpr Producer table[] = {
      {"tiles.for", 10, tensors, tiledOf},
      {"tiles.forall", 6, tensors, forallOf},
      {"tiles.accumulator", 8, tensors, accumulatedOf}};
  return table;
}

ArrayRef<StatementKind> tileStatements() {
  static constexpr StatementKind table[] = {
      {"statement.linalg-tiles", 2, tilesStatement},
      {"statement.vector-accumulator", 1, accumulateStatement}};
  return table;
}

} // namespace nform::fuzz::synth
