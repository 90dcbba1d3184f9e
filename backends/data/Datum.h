#ifndef NFORM_BACKENDS_DATA_DATUM_H
#define NFORM_BACKENDS_DATA_DATUM_H

#include "nform/Finding.h"

namespace nform::backend {

/// An argument or a result of compiled code: a scalar, or the elements of a
/// vector, tensor or memref in row-major order, whatever its layout.
class HostValue {
public:
  /// All zeros. `element` is an integer, index or float type; a scalar has no
  /// sizes.
  explicit HostValue(Type element, ArrayRef<int64_t> shape = {});

  /// Whether values of `type` can be held.
  static bool canHold(Type type);
  /// The bytes that one element takes, here and in a memref.
  static size_t sizeOf(Type element);

  Type element() const { return elementType; }
  ArrayRef<int64_t> shape() const { return sizes; }
  size_t count() const { return bytes.size() / sizeOf(elementType); }
  /// As in `5x7xf32`.
  std::string describeType() const;

  APInt bits(size_t i) const;
  void setBits(size_t i, const APInt &value);
  /// The nearest double to an element; a signless integer is signed.
  double toDouble(size_t i) const;
  /// The shortest text that reads back as the same element.
  std::string format(size_t i) const;
  /// Sets an element from text. Returns false if that is no value of the type.
  bool parse(size_t i, StringRef text);
  /// As in `[2, 0]`; empty for a scalar.
  std::string formatPosition(size_t i) const;

  bool operator==(const HostValue &) const = default;

  /// The elements, in the machine's byte order.
  std::string bytes;

private:
  Type elementType;
  SmallVector<int64_t> sizes;
};

/// Reads NumPy's `.npy` format, versions 1 to 3. Throws an InputError if the
/// file is malformed or holds other elements.
HostValue readNpy(StringRef path, Type element);
std::string toNpy(const HostValue &datum);

} // namespace nform::backend

#endif // NFORM_BACKENDS_DATA_DATUM_H
