#ifndef NFORM_FUZZ_GENERATE_PROGRAM_WRITER_H
#define NFORM_FUZZ_GENERATE_PROGRAM_WRITER_H

#include "fuzz/generate/Generate.h"
#include "fuzz/generate/program/Text.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nform::fuzz::synth {

/// An element of a buffer.
struct BufferElement {
  Val buffer;
  Exprs subscripts;
};

/// A box in a shaped value, for slices and transfers.
struct Window {
  Exprs whole, offsets, sizes, strides;
};

/// The iterations of a loop, from the greatest of `lows` to the least of
/// `highs`.
struct Range {
  Exprs lows, highs;
  KnownInteger step;
};

/// What the iterations of a parallel loop have touched so far.
struct Region {
  /// The levels just outside and just inside the loop.
  unsigned outer, inner;
  Exprs variables;
  /// The allocations that all iterations share.
  uint64_t shared;
  struct Touch {
    /// -1 for several.
    int iteration;
    bool written;
  };
  /// By a hash of the loop's instance, the buffer and the subscripts.
  DenseMap<uint64_t, Touch> cells = DenseMap<uint64_t, Touch>();
  std::vector<std::pair<Val, bool>> buffers;
};

/// An op that a schedule can aim at.
struct TargetOp {
  std::string name;
  /// How many loops are around it.
  size_t depth;
  /// Of a linalg op: the most iterations of each of its loops, `p` or `r` for
  /// the kind of each, and the element type of each operand.
  Numbers iterations;
  std::string iterators;
  SmallVector<StringRef, 4> elements;
  bool onTensors = false;
  /// Of a loop: whether it holds another.
  bool isNest = false;
};

/// The text of one function, and what is in scope at its end.
class ProgramWriter {
public:
  explicit ProgramWriter(Choices &choices) : choices(choices) {}

  /// `format` starts with the op's name; see `fill`. The results can be reused.
  Val op(const Ty &type, StringRef format, Pieces pieces = {});
  Vals ops(ArrayRef<Ty> types, StringRef format, Pieces pieces = {});
  /// Writes the terminator of a region, after the frees that are due.
  void end(StringRef format, Pieces pieces = {});
  /// The text that `body` writes, in a scope of its own.
  std::string region(function_ref<void()> body);
  /// A block argument, which can be reused.
  Val parameter(const Ty &type);
  std::string freshName() { return "%" + std::to_string(nameCount++); }

  /// A new argument of the function. Its sizes may not depend on a loop. It is
  /// data unless it has a value for each valuation.
  Val argument(Ty type, Values pinned = {});
  /// A bit of `Val::roots` for a new allocation.
  uint64_t newRoot();

  KnownInteger number(int64_t value) { return space.constant(value); }
  /// An `index` value that holds `expr`.
  std::string index(KnownInteger expr);
  Words indices(ArrayRef<KnownInteger> exprs);
  /// Numbers where they are static, and values elsewhere.
  Words mixed(ArrayRef<KnownInteger> exprs);
  /// The values for the dynamic ones.
  Words dynamic(ArrayRef<KnownInteger> exprs);
  /// `affine_map<...>(...)[...]`, with its operands.
  std::string mapOf(ArrayRef<KnownInteger> results);
  /// The same for `affine_set`; each constraint ends in its entry of `tests`.
  std::string setOf(ArrayRef<KnownInteger> constraints,
                    ArrayRef<StringRef> tests);
  /// As between the brackets of an `affine.load`. None may be opaque.
  Words inlined(ArrayRef<KnownInteger> exprs);

  /// The function's text. `declarations` go after it.
  std::string function(StringRef head, const Vals &results);
  GeneratedSample finish(const Vals &results);

  /// Whether an op that may give poison can be written here.
  bool mayPoison() const { return allowsPoison && !needsExact; }
  /// Whether ops that touch many elements of shared memory can be, with no
  /// race and no long run.
  bool mayTouchAll() const {
    return !isPure && parallel.empty() && space.size() <= 80;
  }

  Choices &choices;
  IterationSpace space;

  /// How many more ops may be chosen, and how deep the present one is.
  int fuel = 0;
  unsigned depth = 0;
  /// A program either has no source of poison at all, or keeps its branches and
  /// divisors to values that come straight from arguments.
  bool allowsPoison = false;
  bool needsExact = false;
  /// No memory may be touched here.
  bool isPure = false;
  /// Whether bounds and subscripts use the affine dialect where they can.
  bool isAffine = false;

  /// The program's few types and sizes, which make its values fit together.
  SmallVector<StringRef, 2> elements;
  Exprs extents, symbols;
  std::vector<Range> ranges;

  // What is in scope.
  std::vector<Val> values;
  std::vector<BufferElement> places;
  std::vector<Window> windows;
  /// The variables of the loops, the outermost first.
  Exprs counters;
  /// Other indices: loaded, carried or taken apart.
  Exprs derived;
  std::vector<Region> parallel;
  /// The buffers that the present region frees at its end.
  Vals owned;
  /// The buffer that the linalg op which is being chosen will write.
  Val destination;

  struct Argument {
    Val value;
    Values pinned;
    /// Whether other ops may pick it up.
    bool isShared = true;
  };
  std::vector<Argument> arguments;
  /// Functions and globals.
  std::string declarations;
  /// All ops but constants and sizes, each after those that it holds.
  std::vector<TargetOp> sites;
  uint64_t allRoots = 0;

private:
  class MapText;
  std::string sizeName(KnownInteger size);
  std::string computeIndex(KnownInteger expr);

  std::string prologue, text;
  unsigned nameCount = 0;
  Numbers constants;
  std::vector<std::pair<IntegerNode *, std::string>> spelled;
};

} // namespace nform::fuzz::synth

#endif // NFORM_FUZZ_GENERATE_PROGRAM_WRITER_H
