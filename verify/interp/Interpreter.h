#ifndef NFORM_VERIFY_INTERP_INTERPRETER_H
#define NFORM_VERIFY_INTERP_INTERPRETER_H

#include "nform/Budget.h"
#include "verify/interp/Memory.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <map>

/// The reference interpreter. It gives each op its meaning directly, with no
/// folder or lowering of MLIR's, and stops at undefined behaviour.
namespace nform::interp {

class ScalarKernel;
class CompiledProgram;

/// All that one run of a function depends on.
struct Input {
  struct Contents {
    Type element;
    /// As in `Cell::bits`.
    std::vector<int64_t> bits;
    /// The global that lives here, if one does. The other globals start with
    /// their initial values.
    std::string global;
  };
  struct Argument {
    /// The value of a scalar.
    int64_t bits = 0;
    /// The position of a shaped value's contents in `buffers`, or -1.
    int buffer = -1;
    Layout layout;
  };

  /// A function that takes fewer ignores the rest.
  std::vector<Argument> arguments;
  std::vector<Contents> buffers;
  /// Picks what external functions return.
  uint64_t seed = 0;
  /// Whether external functions overwrite the memory that they can reach.
  bool externalsWrite = false;
  /// Whether parallel loops run backwards.
  bool reversed = false;

  /// Why a function with these argument types cannot run on it, if it cannot.
  /// With `shapesOnly` the buffers need not hold the elements.
  std::optional<std::string> misfit(TypeRange types,
                                    bool shapesOnly = false) const;
};

/// Why a run did not reach its end.
struct Stop {
  enum Kind {
    Undefined,
    /// An op or type without semantics.
    Unsupported,
    /// MLIR leaves open what happens, so the run shows nothing.
    Unclear,
    OverLimit
  };
  /// A size that is not what the op needs.
  struct Mismatch {
    int64_t have, want;
    /// The input buffer that has this size, or -1 if that is not known.
    int buffer = -1;
    /// For an access or slice that is out of bounds, the dimension.
    int axis = -1;
    bool operator==(const Mismatch &) const = default;
  };

  Kind kind;
  Operation *op;
  std::string message;
  /// The other op of a race, or the one that freed the buffer.
  Operation *other = nullptr;
  std::optional<Mismatch> mismatch;
  bool isRace = false;
};

struct ExternalCall {
  Operation *op;
  /// Null for an event: an op without semantics.
  StringAttr callee;
  /// Copies of the arguments, and of the public globals, at the time.
  Data arguments;
  SmallVector<Type, 2> types;
  std::map<std::string, Datum> globals;
  /// The memrefs that an event gave, by the number of the result.
  std::map<unsigned, Datum> buffers;
};

/// Puts the calls of the runtime that a `vector.print` makes in its place.
void spellOutPrints(std::vector<ExternalCall> &calls);

/// What a run did. If it stopped, only `stop` and the counts say anything.
struct Execution {
  std::optional<Stop> stop;
  uint64_t steps = 0;
  /// How many sizes were found to be as needed.
  uint64_t checks = 0;

  Data results;
  /// The op that returned them.
  Operation *exit = nullptr;
  /// What became of `Input::buffers`.
  std::vector<Ref<Buffer>> buffers;
  /// The globals that can change and that were given or used, by name.
  std::map<std::string, Datum> globals;
  std::vector<ExternalCall> calls;

  /// Some float op has other permitted results than the one it gave.
  bool approximate = false;
  /// It ran a parallel reduction, a parallel atomic or a call in parallel.
  bool hasFreeOrder = false;
  /// Another order of a parallel loop may change more than rounding.
  bool dependsOnOrder = false;
  /// It turned the address of its own allocation into a number.
  bool tookAddress = false;
};

/// Follows a run and keeps what it knows of each value in `Cell::tag`. A method
/// may throw a Stop.
class Observer {
public:
  virtual ~Observer() = default;

  /// Sees `Input::buffers[buffer].bits[position]` or, for a `buffer` of -1, the
  /// scalar argument at `position`.
  virtual void given(int buffer, int64_t position, Type type, Cell &cell) {}
  /// Sees each scalar op, also one that is about to stop the run. An
  /// `unordered` one is a step of a reduction that may run in any order.
  virtual void computed(const ScalarKernel &kernel, ArrayRef<Cell> operands,
                        Cell &result, Evaluated::Status status,
                        bool unordered) = 0;
  /// Sees a tagged value before it decides a branch, bound, size or subscript.
  virtual void decides(const Cell &cell) {}
};

struct Limits {
  /// About one for each op that runs and each element that is moved.
  uint64_t steps = 1'000'000;
  /// The elements that may be live on this thread, at 16 bytes each.
  int64_t cells = static_cast<int64_t>(1) << 24;
  Budget budget;
  /// If set, uninitialized data has the low bits of this, and is not poison.
  std::optional<int64_t> filler;
  /// Whether a lane of a `vector.load` or `vector.store` may be past the end.
  /// It then reads uninitialized data, and its write is lost.
  bool permitsOverruns = false;
};

/// Values for `Limits::filler`. At each common width they give 0, -1, 1, and
/// large numbers of both signs.
inline constexpr int64_t fillers[] = {
    -1, 0x7E7E7E7E7E7E7E7E, 0, 1, ~0x7F7F7F7F7F7F7F7F, ~0x0101010101010101};

/// A function and its callees, ready to run many times on one thread. The IR
/// must outlive it and not change.
class Interpreter {
public:
  /// If `function` is a lowering of `original` to the LLVM dialect, it takes
  /// and gives the values of that, and so do its external calls.
  explicit Interpreter(FunctionOpInterface function,
                       FunctionOpInterface original = nullptr);
  ~Interpreter();

  /// `input` must fit the function. Throws nothing.
  Execution run(const Input &input, const Limits &limits,
                Observer *observer = nullptr);

  FunctionOpInterface function() const;
  /// The function whose arguments and results a run has.
  FunctionOpInterface interface() const;
  /// The function and all that it may call.
  ArrayRef<Operation *> functions() const;
  /// The op that `Cell::writer` stands for, or null.
  Operation *opAt(uint16_t writer) const;

private:
  std::unique_ptr<CompiledProgram> program;
};

/// The sorted names of the ops that the interpreter runs.
std::vector<std::string> coveredOps(MLIRContext &context);

} // namespace nform::interp

#endif // NFORM_VERIFY_INTERP_INTERPRETER_H
