#ifndef NFORM_BACKENDS_CPU_BUFFER_H
#define NFORM_BACKENDS_CPU_BUFFER_H

#include "backends/data/Datum.h"

namespace nform::backend {

/// MLIR's memref descriptor, for any rank.
struct Descriptor {
  /// Reads one off the front of `bytes`.
  static Descriptor take(StringRef &bytes, ShapedType type);
  void appendTo(std::string &bytes) const;
  static size_t sizeFor(ShapedType type) {
    return 8 * (3 + 2 * type.getRank());
  }

  /// Copies the elements out, or in.
  HostValue read(Type element) const;
  void write(const HostValue &datum) const;

  char *allocated = nullptr, *aligned = nullptr;
  int64_t offset = 0;
  SmallVector<int64_t> sizes, strides;
};

/// The storage of a memref argument, in the layout that its type asks for, and
/// between pages that may not be touched. It lasts as long as the process.
class GuardedBuffer {
public:
  GuardedBuffer(ShapedType type, const HostValue &contents);

  /// Whether the padding between the elements and the guard pages is intact.
  bool isPaddingIntact() const;

  Descriptor descriptor;

private:
  MutableArrayRef<char> before, after;
};

} // namespace nform::backend

#endif // NFORM_BACKENDS_CPU_BUFFER_H
