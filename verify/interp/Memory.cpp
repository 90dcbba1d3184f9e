#include "verify/interp/Memory.h"

#include <bit>

namespace nform::interp {

bool isScalarType(Type type) {
  if (isa<FloatType>(type))
    return bitWidthOf(type) <= 64;
  return type.isIntOrIndex() && bitWidthOf(type) > 0;
}

Scalar toScalar(Type type, const Cell &cell) {
  return {type, APInt(64, cell.bits).sextOrTrunc(bitWidthOf(type)),
          cell.poison};
}

std::optional<Cell> toCell(const Scalar &scalar) {
  if (scalar.poison)
    return Cell::undefined();
  if (std::optional<int64_t> bits = scalar.bits.trySExtValue())
    return Cell{*bits};
  return std::nullopt;
}

double toDouble(Type type, int64_t bits) {
  if (isa<Float64Type>(type))
    return std::bit_cast<double>(bits);
  if (isa<Float32Type>(type))
    return std::bit_cast<float>(static_cast<int32_t>(bits));
  APFloat value(cast<FloatType>(type).getFloatSemantics(),
                toScalar(type, {bits}).bits);
  bool lossy = false;
  value.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &lossy);
  return value.convertToDouble();
}

int64_t fromDouble(Type type, double value, llvm::RoundingMode mode) {
  if (isa<Float64Type>(type))
    return std::bit_cast<int64_t>(value);
  if (isa<Float32Type>(type) && mode == APFloat::rmNearestTiesToEven)
    return std::bit_cast<int32_t>(static_cast<float>(value));
  const llvm::fltSemantics &format = cast<FloatType>(type).getFloatSemantics();
  // APFloat aborts on a value that the format has no way to spell.
  if (!APFloat::semanticsHasNaN(format) && !std::isfinite(value))
    value = 1;
  if (!APFloat::semanticsHasSignedRepr(format))
    value = std::fabs(value);
  APFloat converted(value);
  bool lossy = false;
  converted.convert(format, mode, &lossy);
  return converted.bitcastToAPInt().getSExtValue();
}

int64_t wrapTo(Type type, uint64_t value) {
  return llvm::SignExtend64(value, std::min(bitWidthOf(type), 64U));
}

int64_t bitsOfNumber(Type type, double value) {
  return isa<FloatType>(type) ? fromDouble(type, value)
                              : wrapTo(type, static_cast<int64_t>(value));
}

Type scalarTypeOf(Type type) {
  return getElementTypeOrSelf(getElementTypeOrSelf(type));
}

static thread_local int64_t cellsOfThread = 0;

Buffer::Buffer(Kind kind, Type element, int64_t size)
    : kind(kind), element(element), cells(size, Cell::undefined()) {
  cellsOfThread += size;
}

Buffer::~Buffer() { cellsOfThread -= static_cast<int64_t>(cells.size()); }

int64_t Buffer::liveCells() { return cellsOfThread; }

void Buffer::release(Operation *by) {
  freedBy = by;
  for (Part &part : parts)
    part.typed->freedBy = by;
}

/// `a * b + c` for numbers that are not negative, or the greatest int64_t.
static int64_t saturated(int64_t a, int64_t b, int64_t c = 0) {
  return static_cast<int64_t>(std::min<uint64_t>(
      llvm::SaturatingMultiplyAdd<uint64_t>(a, b, c), INT64_MAX));
}

Layout Layout::dense(ArrayRef<int64_t> sizes) {
  Layout layout{0, 0, Shape(sizes), Shape(sizes.size())};
  int64_t stride = 1;
  for (size_t i = sizes.size(); i-- > 0;) {
    layout.strides[i] = stride;
    stride = saturated(stride, sizes[i]);
  }
  return layout;
}

Layout Layout::of(ShapedType type, ArrayRef<int64_t> sizes, int64_t gap) {
  Layout layout = dense(sizes);
  auto memref = dyn_cast<MemRefType>(type);
  SmallVector<int64_t> strides;
  int64_t offset = 0;
  if (!memref || memref.getLayout().isIdentity() ||
      static_cast<size_t>(memref.getRank()) != sizes.size() ||
      failed(memref.getStridesAndOffset(strides, offset)))
    return layout;
  int64_t span = 1;
  for (size_t i = sizes.size(); i-- > 0;) {
    int64_t stride = ShapedType::isDynamic(strides[i]) ? saturated(span, 1, gap)
                                                       : strides[i];
    layout.strides[i] = stride;
    int64_t steps = std::max<int64_t>(sizes[i] - 1, 0);
    span = saturated(steps, std::abs(stride), span);
    if (stride < 0)
      layout.origin = saturated(steps, -stride, layout.origin);
  }
  if (ShapedType::isDynamic(offset))
    offset = gap;
  if (offset < 0)
    layout.origin = saturated(-offset, 1, layout.origin);
  layout.offset = layout.origin + offset;
  return layout;
}

int64_t Layout::count() const {
  int64_t count = 1;
  for (int64_t size : sizes)
    count = saturated(count, size);
  return count;
}

int64_t Layout::extent() const {
  if (count() == 0)
    return 0;
  int64_t end = saturated(offset, 1, 1);
  for (auto [size, stride] : llvm::zip(sizes, strides))
    end = saturated(size - 1, std::max<int64_t>(stride, 0), end);
  return end;
}

bool Layout::isContiguous() const {
  Layout packed = dense(sizes);
  for (size_t i = 0; i < rank(); ++i)
    if (sizes[i] > 1 && strides[i] != packed.strides[i])
      return count() == 0;
  return true;
}

bool Layout::isInjective() const {
  SmallVector<std::pair<int64_t, int64_t>> axes;
  for (auto [size, stride] : llvm::zip(sizes, strides))
    if (size > 1)
      axes.emplace_back(std::abs(stride), size);
  std::sort(axes.begin(), axes.end());
  int64_t span = 1;
  for (auto [stride, size] : axes) {
    if (stride < span)
      return count() == 0;
    span = saturated(size - 1, stride, span);
  }
  return true;
}

bool Layout::hasStridesOf(Type type) const {
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref || count() == 0)
    return true;
  if (memref.getLayout().isIdentity())
    return offset == origin && isContiguous();
  SmallVector<int64_t> wanted;
  int64_t start = 0;
  if (isa<VectorType>(memref.getElementType()) ||
      failed(memref.getStridesAndOffset(wanted, start)))
    return true;
  for (auto [size, stride, want] : llvm::zip(sizes, strides, wanted))
    if (size > 1 && !ShapedType::isDynamic(want) && stride != want)
      return false;
  return ShapedType::isDynamic(start) || offset - origin == start;
}

BufferView BufferView::row(ArrayRef<int64_t> prefix) const {
  return {buffer,
          {origin, cellOf(prefix),
           Shape(ArrayRef(sizes).drop_front(prefix.size())),
           Shape(ArrayRef(strides).drop_front(prefix.size()))}};
}

bool BufferView::sharesCellWith(const BufferView &other) const {
  if (buffer != other.buffer)
    return false;
  DenseSet<int64_t> mine;
  forEachPoint(sizes, [&](ArrayRef<int64_t> at) { mine.insert(cellOf(at)); });
  bool shares = false;
  forEachPoint(other.sizes, [&](ArrayRef<int64_t> at) {
    shares |= mine.contains(other.cellOf(at));
  });
  return shares;
}

void forEachPoint(ArrayRef<int64_t> sizes,
                  function_ref<void(ArrayRef<int64_t>)> visit) {
  if (llvm::any_of(sizes, [](int64_t size) { return size <= 0; }))
    return;
  SmallVector<int64_t, 8> point(sizes.size());
  int64_t *at = point.data();
  const int64_t *ends = sizes.data();
  while (true) {
    visit(point);
    size_t axis = sizes.size();
    for (; axis > 0 && ++at[axis - 1] == ends[axis - 1]; --axis)
      at[axis - 1] = 0;
    if (axis == 0)
      return;
  }
}

static std::string joinNumbers(ArrayRef<int64_t> numbers, StringRef between) {
  std::string text;
  for (int64_t number : numbers)
    text += (text.empty() ? "" : between.str()) + std::to_string(number);
  return text;
}

std::string formatIndices(ArrayRef<int64_t> indices) {
  return "[" + joinNumbers(indices, ", ") + "]";
}

std::string formatShape(ArrayRef<int64_t> sizes) {
  return sizes.empty() ? "()" : joinNumbers(sizes, "x");
}

} // namespace nform::interp
