#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

namespace {
/// Which axes of a plain shape are tiled, and how the tiles are ordered.
struct PackSpec {
  PackSpec(ProgramWriter &w, size_t rank, size_t tileCount)
      : tiled(anyPermutation(w.choices, rank)),
        order(anyPermutation(w.choices,
                             w.choices.wants("map.permuted", 35) ? rank : 0)) {
    tiled.resize(tileCount);
  }

  std::string spell(ProgramWriter &w) const {
    return fill("$0inner_dims_pos = [$1] inner_tiles = [$2]",
                {order.empty() ? "" : fill("outer_dims_perm = [$0] ", {order}),
                 tiled, w.mixed(tiles)});
  }

  Numbers tiled, order;
  Exprs tiles;
};
} // namespace

static Made packedOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() < 2 || llvm::any_of(type.shape, [](KnownInteger size) {
        return size.least() < 1;
      }))
    return {};
  size_t tileCount =
      w.choices.between(1, static_cast<int64_t>(type.rank() / 2));
  size_t rank = type.rank() - tileCount;
  PackSpec packing(w, rank, tileCount);
  packing.tiles.assign(type.shape.begin() + rank, type.shape.end());
  Exprs shape(type.shape.begin(), type.shape.begin() + rank);
  if (!packing.order.empty())
    shape = permuted(shape, invertPermutationVector(packing.order));
  bool pads = w.choices.wants("linalg.pack.padded", 45);
  for (auto [axis, tile] : llvm::zip(packing.tiled, packing.tiles))
    shape[axis] =
        shape[axis] * tile - (pads ? w.choices.below(tile.least()) : 0);
  return w.op(
      type, "linalg.pack $0 $1$2 into $3 : &0 -> $T",
      {produce(w, type.shaped(shape)),
       pads ? fill("padding_value($0 : &0) ", {produce(w, type.scalar())}) : "",
       packing.spell(w), destinationOf(w, type, true)});
}

static Made unpackedOf(ProgramWriter &w, const Ty &type) {
  if (type.rank() == 0 || type.rank() > 3)
    return {};
  PackSpec packing(
      w, type.rank(),
      w.choices.between(
          1, std::min<int64_t>(2, static_cast<int64_t>(type.rank()))));
  Exprs shape = type.shape;
  for (int64_t axis : packing.tiled) {
    KnownInteger tile = w.choices.chance(25) && shape[axis].least() > 0
                            ? w.number(shape[axis].most())
                            : w.number(w.choices.among({2, 3, 4, 1}));
    packing.tiles.push_back(w.choices.wants("size.hidden", 5) ? tile.hidden()
                                                              : tile);
    shape[axis] = shape[axis].with(IntegerNode::CeilDiv, packing.tiles.back());
  }
  if (!packing.order.empty())
    shape = permuted(shape, packing.order);
  llvm::append_range(shape, packing.tiles);
  return w.op(type, "linalg.unpack $0 $1 into $2 : &0 -> $T",
              {produce(w, type.shaped(shape)), packing.spell(w),
               destinationOf(w, type, true)});
}

ArrayRef<Producer> packProducers() {
  static constexpr Producer table[] = {
      {"linalg.pack", 14, tensors, packedOf},
      {"linalg.unpack", 10, tensors, unpackedOf}};
  return table;
}

} // namespace nform::fuzz::synth
