#ifndef NFORM_VERIFY_LOCKSTEP_TRANSLATOR_H
#define NFORM_VERIFY_LOCKSTEP_TRANSLATOR_H

#include "verify/lockstep/Graph.h"
#include "verify/lockstep/Pair.h"

namespace nform::lockstep {

using Parts = ArrayRef<const Term *>;
class Translator;

/// The meaning of each op, by its name. A meaning returns false, before it has
/// done anything, to leave the op without one.
class MeaningTable {
public:
  template <typename... Ops, typename Meaning>
  void add(Meaning meaning) {
    ((meanings[Ops::getOperationName()] =
          [meaning](Translator &t, Operation *op) {
            if constexpr (std::is_void_v<decltype(meaning(t, cast<Ops>(op)))>)
              return meaning(t, cast<Ops>(op)), true;
            else
              return meaning(t, cast<Ops>(op));
          }),
     ...);
  }
  template <typename Result, typename OpType>
  void add(Result (*meaning)(Translator &, OpType)) {
    add<OpType>([meaning](Translator &t, OpType op) { return meaning(t, op); });
  }
  /// Declares inherent attributes that the meanings of these ops account for,
  /// beyond those that the model of a proof as one does.
  template <typename... Ops>
  void reads(std::initializer_list<StringRef> names) {
    (attributes[Ops::getOperationName()].append(names), ...);
  }

  llvm::StringMap<std::function<bool(Translator &, Operation *)>> meanings;
  llvm::StringMap<SmallVector<StringRef>> attributes;
};
void addCallMeanings(MeaningTable &table);
void addGpuMeanings(MeaningTable &table);
void addLlvmMeanings(MeaningTable &table);
void addLoopMeanings(MeaningTable &table);
void addMemRefMeanings(MeaningTable &table);
void addParallelMeanings(MeaningTable &table);
void addScalarMeanings(MeaningTable &table);
void addVectorMeanings(MeaningTable &table);
void addVectorMemoryMeanings(MeaningTable &table);

/// The parallel loops of BEFORE that AFTER seems to run in order.
DenseSet<Operation *> guessSerialized(FunctionPair functions);

/// Turns one function into a Graph.
class Translator {
public:
  Translator(ProgramPair &pair, Side side, FunctionPair functions,
             Graph &graph);

  /// Translates `function` on these arguments, and gives what it returns.
  /// Nothing if it never does.
  std::optional<Terms> translateBody(FunctionOpInterface function,
                                     Parts arguments);
  [[noreturn]] void refuse(const Twine &reason) const {
    throw OutOfStep{op, reason.str()};
  }

  // Values and steps (Translator.cpp).

  Parts get(Value value) const;
  Terms get(ValueRange range) const;
  const Term *scalar(OpFoldResult value) const;
  Terms scalars(ArrayRef<OpFoldResult> list) const;
  void bind(Value value, Parts parts);
  void bind(ValueRange range, Parts parts);
  /// Binds without a copy what `get` has given, or a slice of that.
  void alias(Value value, Parts parts) { values[value] = parts; }
  /// New Symbols for values of these types, but for what the types state.
  Terms unknown(TypeRange types);
  /// Translates a block but for its terminator, whose operands it gives.
  Terms translate(Block &block, Parts arguments = {});
  void translate(Operation *next);

  /// The function may be undefined here, in a way that depends on these alone.
  void require(StringRef what, Parts operands, uint64_t alignment = 0,
               const Term *mask = nullptr);
  void requireThat(const Term *condition);
  void requireEqual(const Term *x, const Term *y);
  Step &effect(Step::Kind kind, const Term *term, bool changesMemory = true);
  /// Adds a region to a step of the current node, which may run it at any time.
  /// `body` gets new values of these types.
  void translateApart(size_t step, TypeRange types,
                      function_ref<void(Parts)> body);
  /// The symbol that a name means in BEFORE and in AFTER. Either may be null.
  std::array<Operation *, 2> resolve(SymbolRefAttr name) const;

  // Control flow (Control.cpp).

  /// The ways into a place, each with its values and the state.
  using Join = SmallVector<std::pair<Node *, Terms>, 2>;
  /// Ends the current node, if there is one.
  void jump(Join &join, Parts passed);
  /// Goes on where the ways meet, and gives the values. Nothing if none does.
  std::optional<Terms> enter(Join &join);
  /// Each arm must end with a jump.
  void branch(const Term *condition, function_ref<void()> taken,
              function_ref<void()> otherwise);
  /// Runs the arm of the first case that `key` equals, or else the one after
  /// them.
  void choose(const Term *key, ArrayRef<APInt> cases,
              function_ref<void(size_t)> arm, size_t first = 0);
  /// Goes on at the head of a loop, and puts its values in the place of these.
  Node *enterLoop(Terms &passed);
  void closeLoop(Node *head, Join &back);
  /// A terminator that returns jumps to `exit`. Without one it has no
  /// semantics.
  void translate(Region &region, Parts arguments, Join *exit);
  /// Whether the regions of `holder` become nodes of the graph around it.
  bool isFlattened(Operation *holder) const;
  /// Ends the current node with undefined behaviour.
  void stop();

  // Memory (Memory.cpp).

  /// Each takes a part of a value. `mask` is null if it always runs.
  const Term *load(const Term *pointer, const Field &field, uint64_t alignment,
                   const Term *mask = nullptr);
  void store(const Term *pointer, const Field &field, const Term *value,
             uint64_t alignment, const Term *mask = nullptr);
  /// Whole values. The alignment is that of `type` unless it is given.
  Terms load(const Term *pointer, Type type,
             std::optional<uint64_t> alignment = std::nullopt);
  void store(const Term *pointer, Type type, Parts value,
             std::optional<uint64_t> alignment = std::nullopt);
  /// Its results are the pointer to free and the aligned one.
  Step &allocate(bool isOnStack, const Term *bytes, uint64_t alignment,
                 Type pointer);
  /// Gives an allocation an aligned pointer that may differ from the other.
  const Term *alignAllocation(Step &step);
  /// Requires that no two of these point into one allocation.
  void requireSeparate(Parts pointers);
  /// Stack memory that is written once, to pass a struct by its address.
  const Term *makeSlot(Type type);
  /// Puts a Record in the place of each pointer to a slot that has been filled.
  Terms withRecords(Parts parts);
  /// The stack memory that is made between these two ends with the second.
  const Term *beginScope();
  /// `isNested` says that nothing runs between them but what was translated.
  void endScope(const Term *token, bool isNested = true);
  /// The variable that stands for the stack memory at `pointer`, if any.
  const Term **variableAt(Value pointer);

  ProgramPair &pair;
  TermTable &terms;
  const Side side;
  /// The op being translated.
  Operation *op;
  /// Null where control cannot reach.
  Node *node;
  const Term *memory;
  /// The functions being translated, the innermost last.
  SmallVector<Operation *> callStack;
  /// Where names are looked up.
  FunctionPair functions;
  /// In a kernel that is launched: the block's ids, the grid's sizes, the
  /// thread's ids, then the block's sizes.
  Terms launchValues;

private:
  void translateUnknown();
  void translateRegionsOfUnknown(size_t step);
  void translateTerminator(Operation *terminator,
                           function_ref<Join &(Block *)> joinOf, Join *exit);
  Node *follow(Node *from);
  Terms withState(Parts passed) const;
  Terms takeState(Terms all);
  void declareVariables(FunctionOpInterface function);

  struct Slot {
    Type type;
    const Node *node;
    std::optional<Terms> contents;
  };
  struct Scope {
    Node *node;
    size_t step, slots, allocations;
  };

  Graph &graph;
  DenseMap<Value, Parts> values;
  llvm::BumpPtrAllocator storage;
  llvm::MapVector<const Term *, Slot> slots;
  DenseMap<const Term *, Scope> scopes;
  size_t stackAllocations = 0;
  Terms variables;
  DenseMap<Value, size_t> variableOf;
  /// Stands for the nearest op without semantics around the current one.
  const Term *place;
  /// Whether the op around gives the ops in it another meaning.
  bool isLiteral = false;
  DenseSet<Operation *> serialized;
  size_t translatedOps = 0;
};

} // namespace nform::lockstep

#endif // NFORM_VERIFY_LOCKSTEP_TRANSLATOR_H
