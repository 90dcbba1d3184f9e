#ifndef NFORM_VERIFY_INTERP_MACHINE_H
#define NFORM_VERIFY_INTERP_MACHINE_H

#include "verify/interp/Program.h"

namespace nform::interp {

class Workgroup;

/// The state of one run, and the services that op handlers share. Whatever ends
/// the run throws a Stop.
class Machine {
public:
  Machine(CompiledProgram &program, const Input &input, const Limits &limits,
          Observer *observer);

  // Registers.

  Datum &operator[](Slot slot) { return thread.registers[slot]; }
  Datum &operator[](Value value) { return (*this)[program.slot(value)]; }
  const BufferView &view(Value value) { return *(*this)[value].view; }
  Datum take(OperandUse use) {
    return use.isLast ? std::move((*this)[use.slot]) : (*this)[use.slot];
  }
  Datum take(OpOperand &operand) { return take(program.use(operand)); }
  Data take(MutableArrayRef<OpOperand> operands);
  /// A tensor or vector that nothing else sees, or the memref itself.
  BufferView own(OpOperand &operand);
  void define(ValueRange values, Data data);

  /// The value of an integer that decides a branch, bound, size or subscript.
  [[gnu::always_inline]] int64_t index(const Cell &cell) {
    if (cell.poison || cell.tag) [[unlikely]]
      decide(cell);
    return cell.bits;
  }
  [[gnu::always_inline]] int64_t index(Slot slot) {
    return index((*this)[slot].cell);
  }
  int64_t index(Value value) { return index((*this)[value].cell); }
  Shape indices(ValueRange values);
  /// `fixed`, with the next of `dynamic` for each dynamic entry.
  Shape mixed(ArrayRef<int64_t> fixed, ValueRange dynamic);
  /// `a * b + c`. Affine arithmetic is assumed not to overflow.
  [[gnu::always_inline]] int64_t multiplyAdd(int64_t a, int64_t b, int64_t c) {
    if (__builtin_mul_overflow(a, b, &a) || __builtin_add_overflow(a, c, &a))
      overflowed();
    return a;
  }

  // Control.

  void run(const Code &code);
  /// Runs a block on these arguments and returns what its terminator passes.
  Data run(const Code &code, Data arguments);
  /// The same for a region, following its branches.
  Data run(Region &region, Data arguments = {});
  /// The same for a region whose stack allocations end with it.
  Data runScope(Region &region, Data arguments);
  /// Runs the iterations of a parallel loop, and checks them for races.
  void runParallel(ArrayRef<int64_t> counts,
                   function_ref<void(ArrayRef<int64_t>)> iteration);
  size_t parallelDepth() const { return parallelLoops.size(); }
  [[gnu::always_inline]] void charge(uint64_t steps) {
    execution.steps += steps;
    if (execution.steps > nextCheck) [[unlikely]]
      checkLimits();
  }

  // Scalars.

  Cell apply(const ScalarKernel &kernel, ArrayRef<Cell> operands);
  /// Runs the op `name`, whose operands and result have one type.
  Cell apply(StringRef name, Type type, ArrayRef<Cell> operands) {
    return apply(program.kernel(name, type, type, operands.size()), operands);
  }
  const ScalarKernel &
  combiner(arith::AtomicRMWKind kind, Type type,
           arith::FastMathFlags flags = arith::FastMathFlags::none);
  Cell identity(arith::AtomicRMWKind kind, Type type);
  /// The value of an IntegerAttr, FloatAttr or ElementsAttr.
  Datum constant(Attribute attribute);

  // Memory.

  BufferView allocate(Buffer::Kind kind, Type element, Layout layout);
  /// Allocates a value of `type`, given its dynamic sizes.
  BufferView allocate(Buffer::Kind kind, Type type,
                      ValueRange dynamicSizes = {});
  /// A tensor or vector of poison.
  BufferView array(Type element, ArrayRef<int64_t> sizes);
  Cell uninitialized(Type type) const {
    return limits.filler ? Cell{wrapTo(type, *limits.filler)}
                         : Cell::undefined();
  }
  /// `view`, a new value, with all its cells uninitialized.
  BufferView uninitialized(BufferView view) const;
  bool permitsOverruns() const { return limits.permitsOverruns; }
  /// A tensor or vector with the present contents of `view`.
  BufferView snapshot(const BufferView &view);
  /// A new memref of `type` with the present contents of `view`.
  BufferView copyToBuffer(const BufferView &view, Type type);
  void free(const BufferView &view);
  BufferView global(Operation *from, SymbolRefAttr name);

  /// The cell of an element. It must be within bounds.
  int64_t locate(const BufferView &view, ArrayRef<int64_t> indices);
  [[gnu::always_inline]] int64_t locate(const BufferView &view,
                                        const IndexMap &map) {
    uint64_t cell = view.offset;
    const int64_t *sizes = view.sizes.data(), *strides = view.strides.data();
    for (size_t i = 0, rank = map.size(); i < rank; ++i) {
      uint64_t index = map.evaluate(i, *this);
      if (index >= static_cast<uint64_t>(sizes[i])) [[unlikely]]
        return locate(view, map.evaluate(*this));
      cell += index * strides[i];
    }
    return static_cast<int64_t>(cell);
  }
  enum class Access { Read, Write, Atomic };
  [[gnu::always_inline]] Cell &access(Buffer &buffer, int64_t cell,
                                      Access kind) {
    if (static_cast<uint64_t>(cell) >= buffer.cells.size() || buffer.freedBy ||
        (kind != Access::Read && (buffer.readOnly || buffer.isCloned)) ||
        buffer.born < iterationStart)
      checkAccess(buffer, cell, kind);
    return buffer.cells[cell];
  }
  [[gnu::always_inline]] void write(Buffer &buffer, int64_t cell, Cell value) {
    value.writer = thread.current->id;
    access(buffer, cell, Access::Write) = value;
    ++writes;
  }
  Cell load(const BufferView &view, ArrayRef<int64_t> indices) {
    return access(*view.buffer, locate(view, indices), Access::Read);
  }
  void store(const BufferView &view, ArrayRef<int64_t> indices, Cell value) {
    write(*view.buffer, locate(view, indices), value);
  }
  /// The shapes must agree.
  void copy(const BufferView &from, const BufferView &to);
  void fill(const BufferView &view, Cell value);

  // Shapes.

  void requireSize(int64_t have, int64_t want);
  void requireShape(ArrayRef<int64_t> have, ArrayRef<int64_t> want);
  /// The static sizes of `type` must be those of `view`.
  void requireType(const BufferView &view, Type type);
  /// A slice must be within bounds. It shares the buffer.
  BufferView slice(const BufferView &view, ArrayRef<int64_t> offsets,
                   ArrayRef<int64_t> sizes, ArrayRef<int64_t> steps = {});
  /// The slice that `op` names, without the dimensions that `type` drops.
  BufferView slice(const BufferView &view, OffsetSizeAndStrideOpInterface op,
                   const llvm::SmallBitVector &dropped);
  BufferView collapse(const BufferView &view,
                      ArrayRef<ReassociationIndices> groups);
  BufferView expand(const BufferView &view,
                    ArrayRef<ReassociationIndices> groups,
                    ArrayRef<int64_t> sizes);
  /// The contiguous `view` with the sizes that `shape` holds.
  BufferView reshape(const BufferView &view, const BufferView &shape);
  Cell dimension(Value shaped, Value position);

  // Ends.

  [[noreturn]] void stop(Stop::Kind kind, const Twine &message,
                         std::optional<Stop::Mismatch> mismatch = {},
                         Operation *other = nullptr);
  [[noreturn]] void undefined(const Twine &message) {
    stop(Stop::Undefined, message);
  }
  [[noreturn]] void unsupported(const Twine &what) {
    stop(Stop::Unsupported, "no semantics for " + what);
  }

  /// What each GPU thread has of its own.
  struct Thread {
    Datum *registers = nullptr;
    const Step::Action *current = nullptr;
    std::vector<Ref<Buffer>> *allocas = nullptr;
    /// The regions that are being run, and how many the stack has room for.
    unsigned depth = 0, maxDepth = 300;
  };

  CompiledProgram &program;
  const Input &input;
  Observer *observer;
  Execution execution;
  Thread thread;
  Workgroup *workgroup = nullptr;
  /// The globals in workgroup memory of the block that is being run: one of a
  /// launch, or an iteration of an `scf.forall` that is mapped to blocks.
  std::map<Operation *, Datum> *blockGlobals = nullptr;
  /// The mask of the `vector.mask` that is being run.
  const BufferView *mask = nullptr;
  /// Whether scalar ops are now steps of a parallel reduction.
  bool unordered = false;
  /// The kind of the atomic ops that have run in parallel.
  std::optional<arith::AtomicRMWKind> atomicKind;
  /// Counts the changes to memory and the external calls.
  uint64_t writes = 0;
  /// The calls that have not returned.
  std::vector<Operation *> callStack;
  DenseMap<Operation *, Datum> globals;
  /// The last address that was given to an allocation.
  int64_t lastAddress = 0;
  static constexpr int64_t addressesApart = int64_t{1} << 34;
  DenseMap<int64_t, Ref<Buffer>> addressed;
  /// Counts the external calls that do more than print.
  uint64_t requests = 0;

private:
  void decide(const Cell &cell);
  [[noreturn]] void overflowed();
  void checkLimits();
  void checkAccess(Buffer &buffer, int64_t cell, Access kind);
  bool isConcurrent(Stamp stamp) const;

  const Limits &limits;
  uint64_t nextCheck = 0;

  /// Time advances with each iteration of a parallel loop. What happened
  /// between the start of a loop and that of its present iteration is not
  /// ordered with now.
  struct ParallelLoop {
    uint32_t start, iterationStart;
  };
  std::vector<ParallelLoop> parallelLoops;
  uint32_t now = 0;
  /// Of the innermost loop, or 0. Younger buffers are private to the iteration.
  uint32_t iterationStart = 0;
};

[[gnu::always_inline]] inline int64_t IndexMap::evaluate(size_t result,
                                                         Machine &m) const {
  const Sum &sum = results[result];
  return sum.only ? m.index(*sum.only) : evaluate(sum, m);
}

/// Loads and stores of one element, which may be a vector.
Step compileLoad(CompiledProgram &program, Value result, Value from,
                 IndexMap indices);
Step compileStore(CompiledProgram &program, Value value, Value to,
                  IndexMap indices);
/// The box of `view` that a vector of `type` covers at `indices`.
BufferView vectorWindow(Machine &m, const BufferView &view,
                        ArrayRef<int64_t> indices, VectorType type);
/// `vector.load` and `vector.store`, whichever dialect spells them.
BufferView loadVector(Machine &m, const BufferView &view,
                      ArrayRef<int64_t> indices, VectorType type);
void storeVector(Machine &m, const BufferView &vector, const BufferView &view,
                 ArrayRef<int64_t> indices, VectorType type);
/// Runs a function that has no body, and gives its results.
Data callExternal(Machine &m, Operation *call, FunctionOpInterface callee,
                  Data arguments);
/// The bits of some lanes as lanes of another type, the lowest first.
std::vector<Cell> bitCast(Machine &m, ArrayRef<Cell> lanes, Type from, Type to);
/// Runs a `gpu.func` on each thread that it says it has.
void runKernel(Machine &m, Operation *function, const Data &arguments);
/// The iterations of a loop from `lower` up to `upper`.
int64_t tripCount(Machine &m, int64_t lower, int64_t upper, int64_t step);
/// Runs a counted loop whose last operands are the values that it carries.
void runLoop(Machine &m, Operation *loop, const Code &body, int64_t first,
             int64_t step, int64_t iterations);
/// Runs the branch of a conditional that was taken, if it has one.
void runBranch(Machine &m, Operation *conditional, const Code *taken);
/// The induction variables of a parallel loop on one of its iterations.
Data inductionValues(ArrayRef<int64_t> iteration, ArrayRef<int64_t> lower,
                     ArrayRef<int64_t> steps);
/// The buffer of a global in workgroup memory, which each block has anew.
Datum *workgroupGlobal(Machine &m, memref::GlobalOp global);

} // namespace nform::interp

#endif // NFORM_VERIFY_INTERP_MACHINE_H
