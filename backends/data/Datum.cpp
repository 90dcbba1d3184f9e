#include "backends/data/Datum.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>

namespace nform::backend {

static unsigned widthOf(Type element) {
  return element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
}

HostValue::HostValue(Type element, ArrayRef<int64_t> shape)
    : bytes(ShapedType::getNumElements(shape) * sizeOf(element), '\0'),
      elementType(element), sizes(shape) {}

bool HostValue::canHold(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  auto buffer = dyn_cast<MemRefType>(type);
  return (!shaped || shaped.hasRank()) && (!buffer || buffer.isStrided()) &&
         getElementTypeOrSelf(type).isIntOrIndexOrFloat() &&
         widthOf(getElementTypeOrSelf(type)) - 1 < 128;
}

size_t HostValue::sizeOf(Type element) {
  return llvm::PowerOf2Ceil(llvm::divideCeil(widthOf(element), 8));
}

std::string HostValue::describeType() const {
  std::string text;
  for (int64_t size : sizes)
    text += std::to_string(size) + "x";
  return formatv("{0}{1}", text, elementType);
}

APInt HostValue::bits(size_t i) const {
  size_t size = sizeOf(elementType);
  APInt stored(size * 8, 0);
  llvm::LoadIntFromMemory(
      stored, reinterpret_cast<const uint8_t *>(&bytes[i * size]), size);
  return stored.trunc(widthOf(elementType));
}

void HostValue::setBits(size_t i, const APInt &value) {
  size_t size = sizeOf(elementType);
  llvm::StoreIntToMemory(value.zext(size * 8),
                         reinterpret_cast<uint8_t *>(&bytes[i * size]), size);
}

double HostValue::toDouble(size_t i) const {
  auto type = dyn_cast<FloatType>(elementType);
  if (!type)
    return bits(i).roundToDouble(!elementType.isUnsignedInteger());
  if (type.isF64())
    return bits(i).bitsToDouble();
  if (type.isF32())
    return bits(i).bitsToFloat();
  APFloat value(type.getFloatSemantics(), bits(i));
  bool rounded = false;
  value.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &rounded);
  return value.convertToDouble();
}

std::string HostValue::format(size_t i) const {
  if (!isa<FloatType>(elementType))
    return llvm::toString(bits(i), 10, /*Signed=*/widthOf(elementType) > 1 &&
                                           !elementType.isUnsignedInteger());
  double value = toDouble(i);
  if (std::isnan(value))
    return "nan";
  std::array<char, 32> text;
  char *end =
      widthOf(elementType) > 32
          ? std::to_chars(text.begin(), text.end(), value).ptr
          : std::to_chars(text.begin(), text.end(), static_cast<float>(value))
                .ptr;
  return {text.begin(), end};
}

bool HostValue::parse(size_t i, StringRef text) {
  if (auto type = dyn_cast<FloatType>(elementType)) {
    APFloat value(type.getFloatSemantics());
    auto status = value.convertFromString(text, APFloat::rmNearestTiesToEven);
    if (llvm::errorToBool(status.takeError()) ||
        (*status & APFloat::opOverflow))
      return false;
    setBits(i, value.bitcastToAPInt());
    return true;
  }
  unsigned width = widthOf(elementType);
  if (width == 1 && (text == "true" || text == "false"))
    text = text == "true" ? "1" : "0";
  bool negative = text.consume_front("-");
  unsigned radix = text.consume_front("0x") ? 16 : 10;
  APInt value;
  if (text.getAsInteger(radix, value) || value.getActiveBits() > width)
    return false;
  value = value.zextOrTrunc(width);
  // Only a signless type takes both ranges.
  APInt least = APInt::getSignedMinValue(width);
  if (negative
          ? value.ugt(elementType.isUnsignedInteger() ? APInt(width, 0) : least)
          : elementType.isSignedInteger() && value.uge(least))
    return false;
  setBits(i, negative ? -value : value);
  return true;
}

std::string HostValue::formatPosition(size_t i) const {
  if (sizes.empty())
    return "";
  SmallVector<int64_t> position = delinearize(i, computeStrides(sizes));
  return formatv("[{0}]", llvm::make_range(position.begin(), position.end()));
}

} // namespace nform::backend
