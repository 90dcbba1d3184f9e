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
  Made (*make)(ProgramWriter &, const Ty &);
};
constexpr unsigned scalars = 1 << Ty::Scalar, vectors = 1 << Ty::Vector,
                   tensors = 1 << Ty::Tensor, buffers = 1 << Ty::MemRef,
                   anyValues = scalars | vectors | tensors;

/// One way to write code for its effect. It may decline too.
struct StatementKind {
  StringRef feature;
  unsigned odds;
  bool (*write)(ProgramWriter &);
};

// Produce.cpp

/// A value of `type`, which is no memref.
Val produce(ProgramWriter &w, const Ty &type);
/// The same, but never poison.
Val produceExact(ProgramWriter &w, const Ty &type);
Val constantOf(ProgramWriter &w, const Ty &type);
/// A literal for an element of `type`, often one at an edge of its range.
std::string literalOf(Choices &choices, const Ty &type);
/// The same for all elements of a static shape, in brackets.
std::string denseLiteral(Choices &choices, const Ty &type,
                         ArrayRef<KnownInteger> shape);
void writeStatement(ProgramWriter &w);
/// Writes some linalg op into `buffer`.
void writeLinalg(ProgramWriter &w, const Val &buffer);
/// The values and shared arguments in scope that pass `test`.
Vals inScope(ProgramWriter &w, function_ref<bool(const Val &)> test);

StringRef anyElement(ProgramWriter &w);
KnownInteger anyExtent(ProgramWriter &w);
Ty anyType(ProgramWriter &w, Ty::Kind kind);
Numbers anyPermutation(Choices &choices, size_t count);
/// `exprs[order[0]]`, `exprs[order[1]]` and so on.
Exprs permuted(ArrayRef<KnownInteger> exprs, ArrayRef<int64_t> order);

// Scalars.cpp. These work on vectors and tensors too.

ArrayRef<Producer> elementwiseProducers();
Val convert(ProgramWriter &w, const Val &value, StringRef element);
/// Fast-math flags after a space, or nothing.
StringRef floatFlags(ProgramWriter &w);
/// An integer constant with `value` in every element.
Val splatOf(ProgramWriter &w, const Ty &type, int64_t value);
/// An op that is defined on any two operands.
Val applyBinary(ProgramWriter &w, const Val &a, const Val &b);
/// A way to reduce: its op, and its name in the vector dialect.
struct Reducer {
  StringRef op, kind;
};
Reducer anyReducer(ProgramWriter &w, const Ty &type);
/// One step of some reduction, perhaps with flags.
Val applyReducer(ProgramWriter &w, const Val &a, const Val &b);

// Math.cpp

ArrayRef<Producer> mathProducers();
Val applyUnary(ProgramWriter &w, const Val &value);

// Indices.cpp

ArrayRef<Producer> indexProducers();
/// An integer argument, which may be zero or negative.
KnownInteger anySymbol(ProgramWriter &w);
KnownInteger positiveSymbol(ProgramWriter &w);
/// A tree over the counters and symbols.
KnownInteger anyIndex(ProgramWriter &w, unsigned height);
/// One from 0 to `limit`, which is not negative.
KnownInteger indexUpTo(ProgramWriter &w, KnownInteger limit);
/// A window inside a value of that shape, or a shape around one of those sizes.
/// Either may be one that was used before. They have unit strides if `isDense`.
Window windowIn(ProgramWriter &w, const Exprs &whole, bool isDense = false);
Window windowAround(ProgramWriter &w, const Exprs &sizes, bool isDense = false);
/// `[offsets] [sizes] [strides]`.
std::string spellWindow(ProgramWriter &w, const Window &window);
/// The sizes, with the unit ones perhaps left out.
Exprs sliceShape(ProgramWriter &w, const Window &window);

// Control.cpp

ArrayRef<Producer> controlProducers();
ArrayRef<StatementKind> controlStatements();
Range anyRange(ProgramWriter &w);
using LoopBody = function_ref<Vals(KnownInteger counter, const Vals &carried)>;
/// A sequential loop, in any spelling.
Vals writeLoop(ProgramWriter &w, const Range &range, const Vals &inits,
               LoopBody body);
/// Opens the level of a loop, and gives its counter. The caller leaves it.
KnownInteger enterLoop(ProgramWriter &w, const Range &range, std::string name,
                       IntegerNode::Role role);
Range rangeUpTo(ProgramWriter &w, KnownInteger high, int64_t step = 1);
/// Whether a loop over `range` keeps the number of points small.
bool isAffordable(ProgramWriter &w, const Range &range);
void writeBlock(ProgramWriter &w);

// Parallel.cpp

ArrayRef<Producer> parallelProducers();
ArrayRef<StatementKind> parallelStatements();
/// The text of a parallel loop's body, which gets the counters.
std::string parallelRegion(ProgramWriter &w, ArrayRef<Range> ranges,
                           const Words &names, IntegerNode::Role role,
                           function_ref<void(const Exprs &)> body);
/// Whether `lanes` elements from `place` on can be touched with no race. If so,
/// they count as touched.
bool claim(ProgramWriter &w, const BufferElement &place, int64_t lanes,
           bool writes);

// Accesses.cpp

ArrayRef<Producer> accessProducers();
ArrayRef<StatementKind> accessStatements();
/// The caller knows that the place is in bounds and free of races.
Val loadFrom(ProgramWriter &w, const BufferElement &place);
void storeTo(ProgramWriter &w, const BufferElement &place, const Val &value);

// Remade.cpp

ArrayRef<Producer> remadeProducers();

// Kernels.cpp

ArrayRef<StatementKind> kernelStatements();

// Buffers.cpp

ArrayRef<StatementKind> bufferStatements();
struct BufferNeeds {
  /// The allocations that it may not be a view of.
  uint64_t avoid = 0;
  bool isIdentity = false;
  bool hasUnitStride = false;
  /// The user writes every element before it reads any.
  bool isOverwritten = false;
};
/// A memref with the shape and elements of `wanted`.
Val bufferOf(ProgramWriter &w, const Ty &wanted, BufferNeeds needs = {});
Val subviewOf(ProgramWriter &w, const Val &buffer, const Window &window,
              const Exprs &shape);
/// A tensor or a memref, as `type` says.
Val operandOf(ProgramWriter &w, const Ty &type, BufferNeeds needs = {});
/// Fixes the sizes of a buffer that is about to be used as a whole.
Val frozen(Val buffer);

// Tensors.cpp

ArrayRef<Producer> tensorProducers();
Val emptyOf(ProgramWriter &w, const Ty &type);
/// A tensor for an op to write. With `isOverwritten` it may be uninitialized.
Val destinationOf(ProgramWriter &w, const Ty &type, bool isOverwritten);
Val sliceOf(ProgramWriter &w, const Val &whole, const Window &window,
            const Exprs &shape);
/// How the dimensions of a shape are split into those of a longer one.
struct Regrouping {
  Exprs fewer, more;
  /// As a reassociation list, without its outer brackets.
  Words groups;
};
Regrouping mergeDimensions(ProgramWriter &w, const Exprs &more);
Regrouping splitDimensions(ProgramWriter &w, const Exprs &fewer);

// Tiles.cpp

ArrayRef<Producer> tileProducers();
ArrayRef<StatementKind> tileStatements();

// Linalg.cpp, NamedLinalg.cpp and Packs.cpp. A producer that is given a memref
// type writes to `ProgramWriter::destination`.

ArrayRef<Producer> linalgProducers();
ArrayRef<Producer> namedLinalgProducers();
ArrayRef<Producer> packProducers();

// Vectors.cpp and Transfers.cpp

ArrayRef<Producer> vectorProducers();
ArrayRef<Producer> transferProducers();
ArrayRef<StatementKind> transferStatements();
KnownInteger anyLanes(ProgramWriter &w);
Val maskOf(ProgramWriter &w, const Exprs &shape);
/// Reads a vector out of a tensor or memref, changes it, and writes it back.
/// Gives the new tensor, or the memref.
Val updateLanes(ProgramWriter &w, const Val &whole, const Window &window);
/// A window of static sizes that may hang over the end.
Window lanesIn(ProgramWriter &w, const Exprs &whole);

} // namespace nform::fuzz::synth

#endif // NFORM_FUZZ_GENERATE_PROGRAM_PARTS_H
