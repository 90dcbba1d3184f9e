#ifndef NFORM_VERIFY_MODEL_TERM_H
#define NFORM_VERIFY_MODEL_TERM_H

#include "nform/Finding.h"
#include "verify/isl/Isl.h"
#include "verify/scalar/Evaluate.h"

/// The parts of a Model: scalar terms over iteration domains, and the accesses
/// that connect them.
namespace nform::model {

struct Access;
struct Term;

/// Thrown where the model cannot express the program.
struct Unsupported {
  Position position;
  std::string reason;
  /// The name of the op that has no model, if it is one op.
  std::string op;
};

/// One dimension of an iteration domain: a loop, or the lanes of a shaped
/// value.
struct Dim {
  enum Kind {
    Sequential,
    Parallel,
    /// Parallel, but for barriers.
    Thread,
  };
  Kind kind;
  /// The induction variable, if there is one.
  Value variable;
  /// Whether the loop is still being translated.
  bool open = true;

  bool isThread() const { return kind == Thread; }
};

/// A place in the control flow, and the instances in which it is reached.
struct Scope {
  const Scope *parent;
  SmallVector<Dim *> dims;
  isl::set domain;
  /// An i1 that depends on data. Code runs only where it is true.
  Term *guard = nullptr;
  /// False if `domain` holds instances that do not run.
  bool exact = true;
  /// Whether it is this scope's own condition that is not known exactly.
  bool approximates = false;

  unsigned depth() const { return dims.size(); }
  bool isWithin(const Scope *other) const {
    return this == other || (parent && parent->isWithin(other));
  }
};

/// Where some instances of a term get their value.
struct Source {
  Term *term;
  /// A function to the instances of `term`.
  isl::map instances;
};

/// A scalar value, with one instance for each point of its domain. An instance
/// uses the instance of an operand whose coordinates are a prefix of its own.
struct Term {
  enum Kind {
    Constant,
    Poison,
    /// Uninitialized data. Unlike poison, a mask can make it defined.
    Undef,
    /// An argument, a global or a large constant. Instances are its elements.
    Input,
    /// A loop counter or a size.
    Affine,
    /// An elementwise op.
    Compute,
    /// A function of the operands of which only the name is known.
    Opaque,
    /// A whole array as one value: an element with more dimensions, then sizes.
    Snapshot,
    /// Its operand, at the edge of a reduction that may run in any order.
    ReductionBoundary,
    /// The value of other terms: a load, a view, a branch, a carried value.
    Copy,
    /// Any value. Only a model for facts has these.
    Unknown,
  };

  Kind kind;
  /// Terms are numbered in the order in which they were made.
  unsigned id;
  Type type;
  Location loc;
  const Scope *scope;
  isl::set domain;
  unsigned depth;
  SmallVector<Term *, 2> operands;

  /// Of a Constant.
  Scalar constant;
  /// Of an Input or an Opaque term. Equal names mean the same in both programs.
  std::string name;
  /// Of an Input that is an argument.
  std::optional<unsigned> argument;
  /// Of an Input of a fragment.
  bool mayBePoison = false;
  /// Of an Input that is a constant.
  DenseElementsAttr table;
  /// Of an Affine term: its signed value.
  poly::Nullable<isl::pw_aff> affine;
  /// Of an Affine term: a bound on its absolute value.
  double magnitude = INFINITY;
  /// Of a Compute term.
  std::optional<ScalarOp> op;
  /// Address arithmetic of the model's own, on integers that do not wrap.
  bool ideal = false;
  /// A step of a parallel reduction whose order matters.
  bool unordered = false;
  /// Of a Copy: it was a step with a neutral operand, at least in part.
  bool wasNeutralStep = false;
  /// Whether it may depend on a loop counter or a size.
  bool structural = false;
  /// Of a Copy: disjoint pieces that cover the domain. See Model::sourcesOf.
  std::vector<Source> sources;
  /// Of a Copy whose sources are not worked out yet.
  const Access *pendingRead = nullptr;

  bool is(StringRef opName) const { return kind == Compute && op->is(opName); }
  void becomeCopy(std::vector<Source> pieces) {
    kind = Copy;
    operands.clear();
    sources = std::move(pieces);
  }
  /// The signed value of an integer constant of at most 64 bits.
  std::optional<int64_t> asInteger() const {
    if (kind != Constant || !type.isIntOrIndex())
      return std::nullopt;
    return constant.bits.trySExtValue();
  }
};

using Terms = SmallVector<Term *, 4>;

/// A tensor or a vector, which is an array that is written once, or a scalar.
struct Shaped {
  /// Its instances are the `depth` loops around the value, then the indices,
  /// or a prefix of those.
  Term *element;
  unsigned depth;
  Terms sizes;
};

/// A buffer. One that is made in loops is a new one in each of their
/// iterations, so its elements are those loops' counters, then the indices.
struct Array {
  enum Kind {
    Argument,
    Global,
    /// What external functions have been told so far.
    ExternalState,
    Heap,
    Stack,
    /// Holds a loop-carried value or a tensor under construction.
    Cell,
    /// The shared output of an `scf.forall`.
    SharedCell,
    /// Any memory. Only a model for facts has these.
    Unknown,
  };

  Kind kind;
  std::string name;
  const Scope *scope;
  Shaped initial;
  bool readOnly = false;
  /// In bytes, of a row-major buffer; 0 if its addresses are not known.
  uint64_t alignment = 0;
  /// Whether it is the source or the result of a `bufferization.clone`.
  bool isCloned = false;
  /// Whether it may share memory with the others that have this set.
  bool mayAlias = false;
  /// Whether different indices may name one element.
  bool mayOverlapItself = false;
  /// Whether code without semantics may know its address.
  bool escapes = false;
  /// Whether an `alloc` or `alloca` made it, so that no other buffer has its
  /// address while it lives.
  bool hasOwnAddress = false;
  /// Whether an external call gave it. Later ones may reach it.
  bool isFromCallee = false;
  /// Only `gpu` ops free what `gpu.alloc` makes.
  enum Owner : uint8_t { Host, SharedWithDevice, Device } owner = Host;
  std::vector<const Access *> accesses;

  ArrayRef<Term *> sizes() const { return initial.sizes; }
  /// Its name if both programs know it by that; else nothing.
  StringRef sharedName() const {
    return kind <= ExternalState ? StringRef(name) : "";
  }
  bool isCell() const { return kind == Cell || kind == SharedCell; }
};

struct Access {
  enum Kind { Read, Write, Free };
  Kind kind;
  Array *array;
  const Scope *scope;
  /// The position in the program's text.
  unsigned tick;
  /// From instances to elements.
  isl::map elements;
  /// What is written or read. A model for facts may leave it out.
  Term *value;
  Operation *op;
  /// The memref that `op` names.
  Value memref;
  /// Results of different `memref.distinct_objects` operands do not overlap.
  SmallVector<OpResult, 1> distinct;
  /// False if the program may not really touch all of `elements`.
  bool exact;
  /// Whether it stands for what an alias or an event may do to the array.
  bool isImplied = false;
  /// The subscripts that are constants.
  SmallVector<std::optional<int64_t>, 4> constants;

  /// Whether constant subscripts keep two accesses to one array apart.
  bool isPlainlyApart(const Access &other) const {
    return llvm::any_of(llvm::zip(constants, other.constants), [](auto pair) {
      auto [x, y] = pair;
      return x && y && x != y;
    });
  }
};

/// A way in which a program can be undefined.
struct UBCondition {
  enum Kind {
    Other,
    OutOfBounds,
    SliceOutOfBounds,
    Race,
    UseAfterFree,
    /// Its condition is unknown, so only the same one in BEFORE rules it out.
    Claim,
    /// A loop with no upper bound outruns the limit that the model puts on it.
    EndlessLoop,
  };

  /// Completes "cannot rule out ...".
  std::string what;
  Operation *op;
  const Scope *scope;
  /// An i1. The program is undefined where it is true or poison, within the
  /// scope and its guard. Null if `where` says it all.
  Term *condition = nullptr;
  poly::MaybeSet where;
  /// False if the program may be defined even so.
  bool certain = true;
  /// A term whose counterpart shows where the other program has this UB
  /// condition.
  Term *anchor = nullptr;
  Kind kind = Other;
  /// `condition`, but false where the guard is.
  Term *fires = nullptr;
};

} // namespace nform::model

#endif // NFORM_VERIFY_MODEL_TERM_H
