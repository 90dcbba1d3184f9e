#include "fuzz/generate/program/Parts.h"

namespace nform::fuzz::synth {

namespace {
/// How the lanes of a vector lie in a window.
struct TransferSpec {
  /// The window's axis for each of the vector's, or -1 where it is broadcast.
  Numbers axes;
  Window window;

  Exprs lanes() const {
    return llvm::map_to_vector<4>(
        axes, [&](int64_t axis) { return window.sizes[axis]; });
  }
  std::string attributes(ProgramWriter &w) const;
  /// In the order of the window's axes.
  Exprs maskShape() const;
  Val read(ProgramWriter &w, const Val &whole, const Ty &type) const;
  Val write(ProgramWriter &w, const Val &vector, const Val &whole) const;
};
} // namespace

std::string TransferSpec::attributes(ProgramWriter &w) const {
  Words loops, taken, inBounds;
  for (size_t axis = 0; axis < window.whole.size(); ++axis)
    loops.push_back("d" + std::to_string(axis));
  bool isSure = !w.choices.wants("transfer.may-overhang", 25);
  for (int64_t axis : axes) {
    taken.push_back(axis < 0 ? "0" : loops[axis]);
    bool fits =
        axis < 0 || (isSure && (window.whole[axis] - window.offsets[axis] -
                                window.sizes[axis])
                                       .least() >= 0);
    inBounds.push_back(fits ? "true" : "false");
  }
  return fill("{in_bounds = [$0], permutation_map = affine_map<($1) -> ($2)>}",
              {inBounds, loops, taken});
}

Exprs TransferSpec::maskShape() const {
  Exprs shape;
  for (auto [axis, size] : llvm::enumerate(window.sizes))
    if (llvm::is_contained(axes, static_cast<int64_t>(axis)))
      shape.push_back(size);
  return shape;
}

enum class Masking { None, Operand, Region };

static Masking anyMasking(ProgramWriter &w, const Exprs &shape) {
  if (shape.empty() || !w.choices.wants("transfer.masked", 18))
    return Masking::None;
  return w.choices.wants("vector.mask", 40) ? Masking::Region
                                            : Masking::Operand;
}

Val TransferSpec::read(ProgramWriter &w, const Val &whole,
                       const Ty &type) const {
  Masking masking = anyMasking(w, maskShape());
  Val mask = masking == Masking::None ? Val() : maskOf(w, maskShape());
  llvm::SaveAndRestore spent(w.fuel, 0);
  std::string text =
      fill("vector.transfer_read $0[$1], $2$3 $4 : &0, $5",
           {whole, w.indices(window.offsets), produce(w, type.scalar()),
            masking == Masking::Operand ? ", " + mask.name : "", attributes(w),
            type});
  if (masking == Masking::Region)
    return w.op(type, "vector.mask $0 { $1 } : &0 -> $T", {mask, text});
  return w.op(type, "$0", {text});
}

Val TransferSpec::write(ProgramWriter &w, const Val &vector,
                        const Val &whole) const {
  Masking masking = anyMasking(w, maskShape());
  Val mask = masking == Masking::None ? Val() : maskOf(w, maskShape());
  std::string text = fill("vector.transfer_write $0, $1[$2]$3 $4 : &0, &1",
                          {vector, whole, w.indices(window.offsets),
                           masking == Masking::Operand ? ", " + mask.name : "",
                           attributes(w)});
  bool isTensor = whole.type.kind == Ty::Tensor;
  if (masking == Masking::Region)
    text = fill(isTensor ? "vector.mask $0 { $1 } : &0 -> &2"
                         : "vector.mask $0 { $1 } : &0",
                {mask, text, whole});
  Vals results =
      w.ops(isTensor ? ArrayRef(whole.type) : ArrayRef<Ty>(), "$0", {text});
  return isTensor ? results[0] : whole;
}

/// Whether the window can be that of a transfer: only lanes may hang over.
static bool isForLanes(const Window &window) {
  return llvm::all_of(window.sizes,
                      [](KnownInteger size) {
                        return size.isStatic() && size.value() > 0 &&
                               size.value() <= 8;
                      }) &&
         llvm::all_of(window.strides,
                      [](KnownInteger stride) { return stride.is(1); });
}

Window lanesIn(ProgramWriter &w, const Exprs &whole) {
  for (const Window &known : llvm::reverse(w.windows))
    if (isForLanes(known) && sameShapes(known.whole, whole) &&
        w.choices.wants("window.repeated", 55))
      return known;
  Window window{whole};
  for (KnownInteger extent : whole) {
    int64_t room = std::min<int64_t>(extent.least(), 8);
    if (room == 0 || w.choices.wants("transfer.overhang", 15)) {
      window.sizes.push_back(anyLanes(w));
      window.offsets.push_back(indexUpTo(w, extent));
    } else {
      window.sizes.push_back(
          w.number(w.choices.chance(50) ? w.choices.between(1, room) : room));
      window.offsets.push_back(indexUpTo(w, extent - window.sizes.back()));
    }
    window.strides.push_back(w.number(1));
  }
  return w.windows.emplace_back(window);
}

/// The window's axes in some order, less some that take one element for sure.
static TransferSpec transferIn(ProgramWriter &w, const Window &window) {
  TransferSpec transfer{{}, window};
  for (auto [axis, size] : llvm::enumerate(window.sizes))
    if (!size.is(1) ||
        (window.whole[axis] - window.offsets[axis]).least() < 1 ||
        (axis + 1 == window.sizes.size() && transfer.axes.empty()) ||
        w.choices.chance(50))
      transfer.axes.push_back(static_cast<int64_t>(axis));
  if (w.choices.wants("map.permuted", 20))
    applyPermutationToVector(transfer.axes,
                             anyPermutation(w.choices, transfer.axes.size()));
  return transfer;
}

static Ty::Kind anyHolder(ProgramWriter &w) {
  return w.mayTouchAll() && w.choices.wants("transfer.on-buffer", 50)
             ? Ty::MemRef
             : Ty::Tensor;
}

static Made readOf(ProgramWriter &w, const Ty &type) {
  if (type.isBool())
    return {};
  Numbers kept;
  for (int64_t axis = 0; axis < std::ssize(type.shape); ++axis)
    if (!w.choices.wants("map.broadcast", 8))
      kept.push_back(axis);
  if (w.choices.wants("map.permuted", 20))
    applyPermutationToVector(kept, anyPermutation(w.choices, kept.size()));
  TransferSpec transfer{Numbers(type.rank(), -1),
                        windowAround(w, permuted(type.shape, kept), true)};
  Window &window = transfer.window;
  // Unit axes that the window has besides may stand anywhere.
  size_t next = 0;
  for (auto [axis, size] : llvm::enumerate(window.sizes)) {
    size_t left = window.sizes.size() - axis;
    if (left > kept.size() - next)
      continue;
    transfer.axes[kept[next++]] = static_cast<int64_t>(axis);
    if (w.choices.wants("transfer.overhang", 12))
      window.whole[axis] =
          w.number(w.choices.between(1, window.whole[axis].most()));
  }
  w.windows.push_back(window);
  Val whole = operandOf(w, {anyHolder(w), type.element, window.whole},
                        {.hasUnitStride = true});
  if (whole.type.kind == Ty::MemRef &&
      w.choices.wants("transfer.after-write", 25)) {
    TransferSpec earlier = transferIn(w, lanesIn(w, window.whole));
    earlier.write(w, produce(w, type.shaped(earlier.lanes())), whole);
    if (w.choices.wants("block.longer", 30))
      writeStatement(w);
  }
  return transfer.read(w, whole, type);
}

Val updateLanes(ProgramWriter &w, const Val &whole, const Window &window) {
  TransferSpec transfer = transferIn(w, window);
  Ty type{Ty::Vector, whole.type.element, transfer.lanes()};
  Val old = transfer.read(w, whole, type);
  if (w.choices.wants("transfer.other-order", 8))
    transfer = transferIn(w, window);
  Ty other = type.shaped(transfer.lanes());
  Val fresh = !type.matches(other)   ? produce(w, other)
              : w.choices.chance(15) ? old
                                     : applyBinary(w, old, produce(w, type));
  return transfer.write(w, fresh, whole);
}

static Made writtenOf(ProgramWriter &w, const Ty &type) {
  if (type.isBool() || type.rank() > 3)
    return {};
  Window window = lanesIn(w, type.shape);
  Val whole = operandOf(w, type, {.hasUnitStride = true});
  if (w.choices.wants("transfer.update", 30))
    return updateLanes(w, whole, window);
  TransferSpec transfer = transferIn(w, window);
  return transfer.write(
      w, produce(w, {Ty::Vector, type.element, transfer.lanes()}), whole);
}

namespace {
/// The operands of an op that touches a row of a buffer under a mask.
struct MaskedRow {
  MaskedRow(ProgramWriter &w, const Ty &type, bool isIndexed) {
    Window window = windowAround(w, type.shape, true);
    bool isDense = !w.choices.wants("transfer.strided-row", 25);
    buffer = bufferOf(w, {Ty::MemRef, type.element, window.whole},
                      {.hasUnitStride = isDense});
    address = fill("$0[$1]", {buffer, w.indices(window.offsets)});
    mask = maskOf(w, type.shape);
    if (!isIndexed)
      return;
    // Each lane has an element of its own.
    Numbers order = anyPermutation(w.choices, type.volume());
    lanes = w.op(type.of(w.choices.among({"index", "i32"})),
                 "arith.constant dense<[$0]> : $T", {order});
  }
  Val buffer, mask, lanes;
  std::string address;
};
} // namespace

static Made maskedLoadOf(ProgramWriter &w, const Ty &type) {
  if (!w.mayTouchAll() || type.rank() != 1)
    return {};
  StringRef name = w.choices.among({"maskedload", "gather", "expandload"});
  MaskedRow row(w, type, name == "gather");
  if (name == "gather")
    return w.op(
        type, "vector.gather $0[$1], $2, $3 : &4, &1, &2, $T into $T",
        {row.address, row.lanes, row.mask, produce(w, type), row.buffer});
  return w.op(type, "vector.$0 $1, $2, $3 : &4, &2, $T into $T",
              {name, row.address, row.mask, produce(w, type), row.buffer});
}

static bool maskedStoreStatement(ProgramWriter &w) {
  Ty type{Ty::Vector, anyElement(w), {anyLanes(w)}};
  if (!w.mayTouchAll())
    return false;
  StringRef name = w.choices.among({"maskedstore", "scatter", "compressstore"});
  MaskedRow row(w, type, name == "scatter");
  if (name == "scatter")
    w.ops({}, "vector.scatter $0[$1], $2, $3 : &4, &1, &2, &3",
          {row.address, row.lanes, row.mask, produce(w, type), row.buffer});
  else
    w.ops({}, "vector.$0 $1, $2, $3 : &4, &2, &3",
          {name, row.address, row.mask, produce(w, type), row.buffer});
  return true;
}

ArrayRef<Producer> transferProducers() {
  static constexpr Producer table[] = {
      {"vector.transfer_read", 90, vectors, readOf},
      {"vector.transfer_write", 25, tensors, writtenOf},
      {"vector.maskedload", 12, vectors, maskedLoadOf}};
  return table;
}

ArrayRef<StatementKind> transferStatements() {
  static constexpr StatementKind table[] = {
      {"statement.vector-transfer", 4,
       [](ProgramWriter &w) {
         return w.mayTouchAll() && writtenOf(w, anyType(w, Ty::MemRef));
       }},
      {"statement.vector-masked", 1, maskedStoreStatement}};
  return table;
}

} // namespace nform::fuzz::synth
