#ifndef NFORM_VERIFY_INTERP_PROGRAM_H
#define NFORM_VERIFY_INTERP_PROGRAM_H

#include "verify/interp/Interpreter.h"
#include "verify/interp/Kernel.h"

#include "verify/driver/Convention.h"
#include <deque>

namespace nform::interp {

class Machine;

/// The number of a register.
using Slot = unsigned;

/// What one op does when it runs.
class Step {
public:
  template <typename Body>
    requires std::is_invocable_v<const Body &, Machine &>
  Step(Body body) : action(new Closure<Body>(std::move(body))) {}

  struct Action {
    virtual ~Action() = default;
    virtual void run(Machine &machine) const = 0;
    Operation *op = nullptr;
    uint16_t id = 0;
  };
  std::unique_ptr<Action> action;

private:
  template <typename Body>
  struct Closure final : Action {
    explicit Closure(Body body) : body(std::move(body)) {}
    void run(Machine &machine) const override { body(machine); }
    Body body;
  };
};

/// An operand. After its last use a tensor can be changed in place.
struct OperandUse {
  Slot slot;
  bool isLast;
};

/// A block. The op that holds it runs the terminator.
struct Code {
  std::vector<Slot> arguments;
  std::vector<Step> steps;
  Operation *terminator = nullptr;
  std::vector<OperandUse> yields;
};

/// The handler of each op. An op that runs once for each element has one that
/// compiles it; the others are read off the IR each time.
class OpTable {
public:
  static const OpTable &get();

  /// Adds `void Run(OpT, Machine &)`.
  template <auto Run>
  void add() {
    using OpT = llvm::function_traits<decltype(Run)>::template arg_t<0>;
    handlers[OpT::getOperationName()].run = [](Operation *op, Machine &m) {
      Run(cast<OpT>(op), m);
    };
  }
  /// Adds one handler that has no state for each of `OpTs`.
  template <typename... OpTs, typename Run>
  void add(Run) {
    ((handlers[OpTs::getOperationName()].run =
          [](Operation *op, Machine &m) { Run()(cast<OpTs>(op), m); }),
     ...);
  }
  /// Adds `Step Compile(OpT, Program &)`.
  template <auto Compile>
  void compiled() {
    using OpT = llvm::function_traits<decltype(Compile)>::template arg_t<0>;
    handlers[OpT::getOperationName()].compile = [](Operation *op,
                                                   CompiledProgram &p) {
      return Compile(cast<OpT>(op), p);
    };
  }
  /// Adds ops that do nothing, and those that the op around them runs.
  template <typename... OpTs>
  void passive() {
    ((handlers[OpTs::getOperationName()].run = nothing), ...);
  }

  struct Handler {
    void (*run)(Operation *, Machine &) = nullptr;
    Step (*compile)(Operation *, CompiledProgram &) = nullptr;
  };
  llvm::StringMap<Handler> handlers;

private:
  static void nothing(Operation *, Machine &) {}
};

void addAffineOps(OpTable &table);
void addBufferizationOps(OpTable &table);
void addComplexOps(OpTable &table);
void addControlOps(OpTable &table);
void addGpuOps(OpTable &table);
void addLinalgOps(OpTable &table);
void addLlvmOps(OpTable &table);
void addMemRefOps(OpTable &table);
void addScalarOps(OpTable &table);
void addScfOps(OpTable &table);
void addTensorOps(OpTable &table);
void addVectorOps(OpTable &table);
void addVectorMemoryOps(OpTable &table);
/// For any op of `arith`, `math` or `index`.
Step compileElementwise(Operation *op, CompiledProgram &program);
/// For `vector.print`, and an op of an unknown dialect: each is an external
/// call.
Step compileEvent(Operation *op);
/// For any LinalgOp.
Step compileStructured(Operation *op, CompiledProgram &program);

/// A function and its callees, with registers for values and Steps for ops.
class CompiledProgram {
public:
  CompiledProgram(FunctionOpInterface entry, FunctionOpInterface original);

  Slot slot(Value value);
  std::vector<Slot> slots(ValueRange values);
  OperandUse use(OpOperand &operand);
  /// The first of `count` registers that belong to `op`.
  Slot scratch(Operation *op, unsigned count);
  /// Compiles the block, and those in it, if that has not been done.
  const Code &code(Block &block);

  const ScalarKernel &kernel(const ScalarOp &op, ArrayRef<Type> operandTypes);
  /// The op `name` without flags, on operands of one type.
  const ScalarKernel &
  kernel(StringRef name, Type result, Type operand, unsigned operands,
         arith::FastMathFlags flags = arith::FastMathFlags::none);

  /// The symbol that `name` means at `from`. A function is compiled in turn.
  Operation *resolve(Operation *from, SymbolRefAttr name);
  /// What it means beside `original`, if anything.
  Operation *resolveOriginal(SymbolRefAttr name) {
    return symbols.lookupNearestSymbolFrom(original, name);
  }

  FunctionOpInterface entry;
  /// The function that `entry` may be a lowering of, or else itself.
  FunctionOpInterface original;
  /// How `entry` takes the arguments of that.
  Convention convention;
  std::vector<Operation *> functions;
  /// By `Cell::writer`.
  std::vector<Operation *> ops = {nullptr};
  unsigned slotCount = 0;
  bool hasFastMath = false;
  /// By the data layout. Only 64 bits can be run.
  uint64_t indexWidth;
  /// Constants that have been built.
  DenseMap<Attribute, Datum> constants;

private:
  Step compile(Operation *op);

  DenseMap<Value, Slot> valueSlots;
  DenseMap<Operation *, Slot> scratchSlots;
  DenseSet<OpOperand *> lastUses;
  DenseMap<Block *, const Code *> blocks;
  std::deque<Code> codes;
  std::deque<ScalarKernel> kernels;
  DenseMap<std::tuple<StringRef, Type, Type, unsigned>, const ScalarKernel *>
      named;
  SymbolTableCollection symbols;
};

/// Quasi-affine expressions over registers.
class IndexMap {
public:
  /// `operands` stand for the dimensions and then the symbols.
  IndexMap(ArrayRef<AffineExpr> expressions, unsigned dimensions,
           ArrayRef<Slot> operands);
  IndexMap(AffineMap map, ArrayRef<Slot> operands)
      : IndexMap(map.getResults(), map.getNumDims(), operands) {}
  /// Each operand as it is.
  explicit IndexMap(ArrayRef<Slot> operands);

  size_t size() const { return results.size(); }
  /// Whether a result is computed from poison. An operand that none mentions
  /// does not count, and a poison divisor is undefined.
  bool givesPoison(Machine &machine) const;
  /// Inline in Machine.h.
  inline int64_t evaluate(size_t result, Machine &machine) const;
  Shape evaluate(Machine &machine) const;

private:
  struct Sum;
  /// A product, quotient or remainder of two sums.
  struct Nonlinear {
    int64_t factor;
    AffineExprKind kind;
    std::vector<Sum> sides;
  };
  struct Term {
    int64_t factor;
    Slot slot;
  };
  struct Sum {
    /// Set if the sum is nothing but this register.
    std::optional<Slot> only;
    int64_t constant = 0;
    std::vector<Term> terms;
    std::vector<Nonlinear> others;
  };

  void addTo(Sum &sum, AffineExpr expression, unsigned dimensions);
  static int64_t evaluate(const Sum &sum, Machine &machine);
  static int64_t divisorOf(const Nonlinear &division, Machine &machine);
  static bool isPoison(const Sum &sum, Machine &machine);

  std::vector<Slot> operands;
  std::vector<Sum> results;
};

} // namespace nform::interp

#endif // NFORM_VERIFY_INTERP_PROGRAM_H
