#ifndef NFORM_FUZZ_GENERATE_PROGRAM_PARTS_H
#define NFORM_FUZZ_GENERATE_PROGRAM_PARTS_H

#include "fuzz/generate/program/Writer.h"

/// A program is written from its results back: each value that is needed picks
/// an op that can give its type, and that op asks for its operands in turn. So
/// little is dead, and each pair of ops that can meet does.
namespace nform::fuzz::synth {

using Made = std::optional<Val>;

/// One way to make a value. It gives nothing, and writes nothing, if it has no
/// way to make that type there.
struct Producer {
  StringRef feature;
  unsigned odds;
  /// A bit for each `Ty::Kind` that it makes.
  unsigned kinds;
  Made (*make)(Writer &, const Ty &);
};
constexpr unsigned scalars = 1 << Ty::Scalar, vectors = 1 << Ty::Vector,
                   tensors = 1 << Ty::Tensor, buffers = 1 << Ty::MemRef,
                   anyValues = scalars | vectors | tensors;

/// One way to write code for its effect. It may decline too.
struct Statement {
  StringRef feature;
  unsigned odds;
  bool (*write)(Writer &);
};

// Produce.cpp

/// A value of `type`, which is no memref.
Val produce(Writer &w, const Ty &type);
/// The same, but never poison.
Val produceExact(Writer &w, const Ty &type);
Val constantOf(Writer &w, const Ty &type);
/// A literal for an element of `type`, often one at an edge of its range.
std::string literalOf(Choices &choices, const Ty &type);
void writeStatement(Writer &w);
/// Writes some linalg op into `buffer`.
void writeLinalg(Writer &w, const Val &buffer);
/// The values and shared arguments in scope that pass `test`.
Vals inScope(Writer &w, function_ref<bool(const Val &)> test);

StringRef anyElement(Writer &w);
Expr anyExtent(Writer &w);
Ty anyType(Writer &w, Ty::Kind kind);
Numbers anyPermutation(Choices &choices, size_t count);
/// `exprs[order[0]]`, `exprs[order[1]]` and so on.
Exprs permuted(ArrayRef<Expr> exprs, ArrayRef<int64_t> order);

// Scalars.cpp. These work on vectors and tensors too.

ArrayRef<Producer> elementwiseProducers();
Val convert(Writer &w, const Val &value, StringRef element);
/// Fast-math flags after a space, or nothing.
StringRef floatFlags(Writer &w);
/// An integer constant with `value` in every element.
Val splatOf(Writer &w, const Ty &type, int64_t value);
/// An op that is defined on any two operands.
Val applyBinary(Writer &w, const Val &a, const Val &b);
/// A way to reduce: its op, and its name in the vector dialect.
struct Reducer {
  StringRef op, kind;
};
Reducer anyReducer(Writer &w, const Ty &type);
/// One step of some reduction, perhaps with flags.
Val applyReducer(Writer &w, const Val &a, const Val &b);

// Math.cpp

ArrayRef<Producer> mathProducers();
Val applyUnary(Writer &w, const Val &value);

// Indices.cpp

ArrayRef<Producer> indexProducers();
/// An integer argument, which may be zero or negative.
Expr anySymbol(Writer &w);
Expr positiveSymbol(Writer &w);
/// A tree over the counters and symbols.
Expr anyIndex(Writer &w, unsigned height);
/// One from 0 to `limit`, which is not negative.
Expr indexUpTo(Writer &w, Expr limit);
/// A window inside a value of that shape, or a shape around one of those sizes.
/// Either may be one that was used before. They have unit strides if `isDense`.
Window windowIn(Writer &w, const Exprs &whole, bool isDense = false);
Window windowAround(Writer &w, const Exprs &sizes, bool isDense = false);
/// `[offsets] [sizes] [strides]`.
std::string spellWindow(Writer &w, const Window &window);
/// The sizes, with the unit ones perhaps left out.
Exprs sliceShape(Writer &w, const Window &window);

// Control.cpp

ArrayRef<Producer> controlProducers();
ArrayRef<Statement> controlStatements();
Range anyRange(Writer &w);
using LoopBody = function_ref<Vals(Expr counter, const Vals &carried)>;
/// A sequential loop, in any spelling.
Vals writeLoop(Writer &w, const Range &range, const Vals &inits, LoopBody body);
/// Opens the level of a loop, and gives its counter. The caller leaves it.
Expr enterLoop(Writer &w, const Range &range, std::string name,
               Node::Role role);
Range rangeUpTo(Writer &w, Expr high, int64_t step = 1);
/// Whether a loop over `range` keeps the number of points small.
bool isAffordable(Writer &w, const Range &range);
void writeBlock(Writer &w);

// Parallel.cpp

ArrayRef<Producer> parallelProducers();
ArrayRef<Statement> parallelStatements();
/// The text of a parallel loop's body, which gets the counters.
std::string parallelRegion(Writer &w, ArrayRef<Range> ranges,
                           const Words &names, Node::Role role,
                           function_ref<void(const Exprs &)> body);
/// Whether `lanes` elements from `place` on can be touched with no race. If so,
/// they count as touched.
bool claim(Writer &w, const Place &place, int64_t lanes, bool writes);

// Accesses.cpp

ArrayRef<Producer> accessProducers();
ArrayRef<Statement> accessStatements();
/// The caller knows that the place is in bounds and free of races.
Val loadFrom(Writer &w, const Place &place);
void storeTo(Writer &w, const Place &place, const Val &value);

// Kernels.cpp

ArrayRef<Statement> kernelStatements();

// Buffers.cpp

ArrayRef<Statement> bufferStatements();
struct BufferNeeds {
  /// The allocations that it may not be a view of.
  uint64_t avoid = 0;
  bool isIdentity = false;
  bool hasUnitStride = false;
  /// The user writes every element before it reads any.
  bool isOverwritten = false;
};
/// A memref with the shape and elements of `wanted`.
Val bufferOf(Writer &w, const Ty &wanted, BufferNeeds needs = {});
Val subviewOf(Writer &w, const Val &buffer, const Window &window,
              const Exprs &shape);
/// A tensor or a memref, as `type` says.
Val operandOf(Writer &w, const Ty &type, BufferNeeds needs = {});
/// Fixes the sizes of a buffer that is about to be used as a whole.
Val frozen(Val buffer);

// Tensors.cpp

ArrayRef<Producer> tensorProducers();
Val emptyOf(Writer &w, const Ty &type);
/// A tensor for an op to write. With `isOverwritten` it may be uninitialized.
Val destinationOf(Writer &w, const Ty &type, bool isOverwritten);
Val sliceOf(Writer &w, const Val &whole, const Window &window,
            const Exprs &shape);
/// How the dimensions of a shape are split into those of a longer one.
struct Regrouping {
  Exprs fewer, more;
  /// As a reassociation list, without its outer brackets.
  Words groups;
};
Regrouping mergeDimensions(Writer &w, const Exprs &more);
Regrouping splitDimensions(Writer &w, const Exprs &fewer);

// Tiles.cpp

ArrayRef<Producer> tileProducers();
ArrayRef<Statement> tileStatements();

// Linalg.cpp, NamedLinalg.cpp and Packs.cpp. A producer that is given a memref
// type writes to `Writer::destination`.

ArrayRef<Producer> linalgProducers();
ArrayRef<Producer> namedLinalgProducers();
ArrayRef<Producer> packProducers();

// Vectors.cpp and Transfers.cpp

ArrayRef<Producer> vectorProducers();
ArrayRef<Producer> transferProducers();
ArrayRef<Statement> transferStatements();
Expr anyLanes(Writer &w);
Val maskOf(Writer &w, const Exprs &shape);
/// Reads a vector out of a tensor or memref, changes it, and writes it back.
/// Gives the new tensor, or the memref.
Val updateLanes(Writer &w, const Val &whole, const Window &window);
/// A window of static sizes that may hang over the end.
Window lanesIn(Writer &w, const Exprs &whole);

} // namespace nform::fuzz::synth

#endif // NFORM_FUZZ_GENERATE_PROGRAM_PARTS_H
