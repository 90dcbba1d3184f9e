#ifndef NFORM_VERIFY_INTERP_MEMORY_H
#define NFORM_VERIFY_INTERP_MEMORY_H

#include "verify/scalar/Evaluate.h"

#include "llvm/ADT/IntrusiveRefCntPtr.h"

#include <vector>

/// The values that the interpreter computes with. None may change threads.
namespace nform::interp {

template <typename T>
using Ref = llvm::IntrusiveRefCntPtr<T>;
using Shape = SmallVector<int64_t, 4>;

/// One scalar. Its type is known from the IR or from its buffer.
struct Cell {
  /// Sign-extended from the type's width, for floats too.
  int64_t bits = 0;
  /// What an Observer knows of the value; 0 for nothing.
  uint32_t tag = 0;
  /// The op that stored it (`Interpreter::opAt`); 0 for none.
  uint16_t writer = 0;
  /// Poison, or uninitialized.
  bool poison = false;

  static Cell undefined() { return {0, 0, 0, true}; }
};

/// Whether a Cell can hold values of `type`.
bool isScalarType(Type type);
Scalar toScalar(Type type, const Cell &cell);
/// Nothing if the value needs more than 64 bits.
std::optional<Cell> toCell(const Scalar &scalar);
double toDouble(Type type, int64_t bits);
int64_t
fromDouble(Type type, double value,
           llvm::RoundingMode mode = llvm::RoundingMode::NearestTiesToEven);
/// The low bits of `value` as those of a Cell of `type`.
int64_t wrapTo(Type type, uint64_t value);
/// `value` as a float or an integer of `type`.
int64_t bitsOfNumber(Type type, double value);
/// The element type of `type` and of the vectors that it holds.
Type scalarTypeOf(Type type);
/// Scrambles the bits of `a` and `b` together, the same way on every machine.
inline uint64_t mix(uint64_t a, uint64_t b) {
  uint64_t x = (a ^ (a >> 29)) * 0x9E3779B97F4A7C15 + b + 0x632BE59BD9B4E019;
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

/// When, and by which op, a cell was touched within a parallel loop.
struct Stamp {
  uint32_t time = 0;
  uint16_t op = 0;
};
struct History {
  Stamp read, write, atomic;
};

struct Datum;

struct Buffer : llvm::RefCountedBase<Buffer> {
  enum Kind {
    /// The elements of a tensor or vector. Never changed while it is shared.
    Immutable,
    Argument,
    Global,
    Heap,
    Stack
  };

  /// All cells start uninitialized.
  Buffer(Kind kind, Type element, int64_t size);
  ~Buffer();
  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;

  /// The cells of all buffers of this thread.
  static int64_t liveCells();
  /// Ends the lifetime.
  void release(Operation *by);

  Kind kind;
  Type element;
  std::vector<Cell> cells;
  /// Empty until a parallel loop touches the buffer.
  std::vector<History> history;
  /// The time of the allocation.
  uint32_t born = 0;
  /// Its position in `Input::buffers`, or -1.
  int input = -1;
  /// The name of a global.
  StringAttr global;
  /// Its place in memory, once the program has asked for it.
  int64_t address = 0;
  bool readOnly = false;
  /// Whether it is the source or the result of a `bufferization.clone`.
  bool isCloned = false;
  /// The buffer that it is a clone of.
  Ref<Buffer> original;
  /// Whether a `writable` tensor may have overwritten it.
  bool isLent = false;
  Operation *freedBy = nullptr;

  /// A range of a byte buffer that `memref.view` has given another type.
  struct Part {
    int64_t begin, end;
    Ref<Buffer> typed;
  };
  std::vector<Part> parts;

  /// Of a struct, an array or a complex number, which has no cells; or the one
  /// struct that this stack memory holds.
  std::vector<Datum> members;
  /// Of memory from `malloc` or `llvm.alloca`. It has no `element` and no cells
  /// until it is first used.
  int64_t bytes = 0;
};

/// Where the elements of a shaped value lie in their buffer. A memref of
/// vectors has the vectors' dimensions after its own.
struct Layout {
  /// The cell that the memref's pointer points at.
  int64_t origin = 0;
  /// The cell of the first element.
  int64_t offset = 0;
  Shape sizes, strides;

  static Layout dense(ArrayRef<int64_t> sizes);
  /// A layout that `type` allows. Dynamic strides and offsets leave `gap`
  /// unused cells.
  static Layout of(ShapedType type, ArrayRef<int64_t> sizes, int64_t gap = 0);

  size_t rank() const { return sizes.size(); }
  /// The number of elements, or the greatest int64_t if that is less.
  int64_t count() const;
  /// One past the last cell, with the same ceiling.
  int64_t extent() const;
  bool isContiguous() const;
  /// False if, as far as the strides show, two elements may share a cell.
  bool isInjective() const;
  /// Whether the static offset and strides of `type` are these.
  bool hasStridesOf(Type type) const;

  /// Whether `indices` name an element.
  bool holds(ArrayRef<int64_t> indices) const {
    return llvm::equal(indices, sizes, [](uint64_t index, uint64_t size) {
      return index < size;
    });
  }
  int64_t cellOf(ArrayRef<int64_t> indices) const {
    int64_t cell = offset;
    for (size_t i = 0; i < indices.size(); ++i)
      cell += indices[i] * strides[i];
    return cell;
  }
  bool operator==(const Layout &) const = default;
};

/// A count of references that stays behind when its object is assigned.
template <typename T>
class Counted : public llvm::RefCountedBase<T> {
  friend T;
  Counted() = default;
  Counted(const Counted &) = default;
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  Counted &operator=(const Counted &) { return *this; }
};

/// A memref, tensor or vector. The last two are always dense.
struct BufferView : Counted<BufferView>, Layout {
  BufferView(Ref<Buffer> buffer, Layout layout)
      : Layout(std::move(layout)), buffer(std::move(buffer)) {}

  /// Unchecked.
  Cell &at(ArrayRef<int64_t> indices) const {
    return buffer->cells[cellOf(indices)];
  }
  /// The elements of a tensor or vector, in row-major order.
  std::vector<Cell> &cells() const { return buffer->cells; }
  /// The elements whose leading indices are `prefix`.
  BufferView row(ArrayRef<int64_t> prefix) const;
  bool sharesCellWith(const BufferView &other) const;

  Ref<Buffer> buffer;
};

/// The value of an SSA name: shaped if it has a view. A pointer is a view of
/// its buffer, or none, and a count of bytes.
struct Datum {
  Datum() = default;
  Datum(Cell cell) : cell(cell) {}
  Datum(BufferView shaped) : view(new BufferView(std::move(shaped))) {}

  Cell cell;
  Ref<BufferView> view;
};
using Data = SmallVector<Datum, 4>;

/// Visits the indices of a box in row-major order.
void forEachPoint(ArrayRef<int64_t> sizes,
                  function_ref<void(ArrayRef<int64_t>)> visit);

/// As in `[1, 2]`.
std::string formatIndices(ArrayRef<int64_t> indices);
/// As in `3x4`.
std::string formatShape(ArrayRef<int64_t> sizes);

} // namespace nform::interp

#endif // NFORM_VERIFY_INTERP_MEMORY_H
