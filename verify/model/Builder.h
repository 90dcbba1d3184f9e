#ifndef NFORM_VERIFY_MODEL_BUILDER_H
#define NFORM_VERIFY_MODEL_BUILDER_H

#include "verify/model/Model.h"
#include "verify/model/View.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace nform::model {

class Builder;
/// Gives an op its meaning, and binds its results. False if it has none.
using Translator = bool (*)(Builder &, Operation *);

/// The vocabulary in which the semantics of ops are written. Terms are made in
/// the current scope; accesses happen in the order of the calls.
///
/// What the model cannot express throws Unsupported. A model for facts never
/// lets that out of `translate`: it assumes the worst of the op instead.
class Builder {
public:
  Builder(Model &model, Translator translator, Operation *function);

  [[noreturn]] void unsupported(const Twine &reason) const;

  // Ops and values (Builder.cpp).

  void translate(Operation *next);
  /// Translates a block but for its terminator, whose operands it returns.
  Bindings translate(Block &block, ArrayRef<Binding> arguments = {});
  bool isBound(Value value) const { return bindings.contains(value); }
  Binding get(Value value);
  Bindings get(ValueRange values);
  Shaped shaped(Value value) { return std::get<Shaped>(get(value)); }
  ViewRef view(Value value) { return std::get<ViewRef>(get(value)); }
  Term *scalar(OpFoldResult value);
  Terms scalars(ValueRange values);
  Terms scalars(ArrayRef<OpFoldResult> values);
  Terms sizesOf(Value value);
  /// The sizes of a type, with `dynamic` for those it leaves open.
  Terms sizesOf(ShapedType type, ArrayRef<Term *> dynamic = {});
  /// What the scalable dimensions of vectors are multiplied by.
  Term *vscale();
  Shaped asValue(Term *term) const { return {term, scope->depth(), {}}; }
  void bind(Value value, Binding binding);
  void bind(Value value, Term *term) { bind(value, asValue(term)); }
  void bind(ValueRange values, ArrayRef<Binding> to);
  /// The value of an argument of the function under study.
  Binding argument(unsigned position, Type type, bool mayAlias);

  // Scalars (Scalars.cpp).

  Term *make(Term::Kind kind, Type type, ArrayRef<Term *> operands = {});
  Term *constant(TypedAttr value);
  Term *index(int64_t value);
  Term *boolean(bool value);
  Term *poison(Type type);
  Term *undef(Type type);
  /// `magnitude` bounds its absolute value.
  Term *affine(const isl::pw_aff &value, Type type,
               double magnitude = INFINITY);
  Term *input(const std::string &name, Type type, unsigned rank);
  Term *opaque(const Twine &name, Type type, ArrayRef<Term *> operands);
  /// An op of the program. Adds no UB condition.
  Term *compute(ScalarOp scalarOp, ArrayRef<Term *> operands);
  Term *compute(StringRef name, Type type, ArrayRef<Term *> operands,
                ArrayRef<NamedAttribute> attributes = {});
  Term *compare(arith::CmpIPredicate predicate, Term *x, Term *y);
  Term *select(Term *condition, Term *x, Term *y);
  /// An affine expression, in wrapping arithmetic, with its UB conditions.
  Term *evaluate(AffineExpr expr, ArrayRef<Term *> dims,
                 ArrayRef<Term *> symbols = {});
  Terms evaluate(AffineMap map, ArrayRef<Term *> operands);
  Term *divisorOf(Term *value);
  Term *wrappingMod(Term *x, Term *divisor);

  /// The model's own address arithmetic, which does not wrap.
  Term *add(Term *x, Term *y);
  Term *subtract(Term *x, Term *y);
  Term *multiply(Term *x, Term *y);
  Term *floorDiv(Term *x, Term *y);
  Term *mod(Term *x, Term *y);
  Term *less(Term *x, Term *y);
  Term *equal(Term *x, Term *y);
  /// `0 <= x < size`.
  Term *within(Term *x, Term *size);
  Term *within(ArrayRef<Term *> indices, ArrayRef<Term *> sizes);
  Term *both(Term *x, Term *y);
  Term *either(Term *x, Term *y);
  Term *negate(Term *x);

  /// The program is undefined where `condition` is true or poison.
  UBCondition *undefinedIf(Term *condition, const Twine &what,
                           Term *anchor = nullptr,
                           UBCondition::Kind kind = UBCondition::Other);
  /// Here the program may be undefined, but is not certain to be: it relies on
  /// something that the model cannot see, or that MLIR leaves open. That
  /// excuses nothing in BEFORE. AFTER may rely on it only where BEFORE makes a
  /// claim of the same `what` and `key`, about an equal `subject`.
  void claim(const Twine &what, const Twine &key = "",
             ArrayRef<Term *> subject = {});
  /// Says that `term` is a bound or a subscript. See Integers::useAsSize.
  void useAsSize(Term *term, bool isExtent = false) {
    model.integers.useAsSize(term, scope, isExtent);
  }
  /// The program is undefined where one of these integers is poison. It is for
  /// the operands of an op that may have no iteration, lane or case to use them
  /// in.
  void requireDefined(ArrayRef<Term *> values);
  void requireEqual(Term *x, Term *y, const Twine &what);
  void requireEqual(ArrayRef<Term *> x, ArrayRef<Term *> y, const Twine &what);
  void requireInBounds(ArrayRef<Term *> indices, ArrayRef<Term *> sizes);
  /// Whether two integers are equal on every input that matters.
  bool areEqual(Term *x, Term *y);
  /// A bound or subscript in the current scope, if it is quasi-affine.
  std::optional<isl::pw_aff> address(Term *term, bool isSigned = true);

  // Loops and branches (Control.cpp).

  /// Restores the scope when it ends, which closes the loops entered since.
  class Nest {
  public:
    explicit Nest(Builder &builder) : builder(builder), outer(builder.scope) {}
    Nest(const Nest &) = delete;
    ~Nest();

  private:
    Builder &builder;
    const Scope *outer;
  };

  struct Range {
    Term *lower, *upper, *step;
    bool isUnsigned = false;
  };
  /// Enters a loop, and returns the value of its variable.
  Term *enterLoop(Range range, Dim::Kind kind, Value variable = {});
  /// Enters the dimensions of a parallel loop, and binds their variables.
  void enterParallelLoops(ArrayRef<Range> ranges, ValueRange variables);
  /// Enters a loop with no upper bound, and returns its count of iterations.
  Term *enterUnboundedLoop(Dim::Kind kind = Dim::Sequential,
                           Value variable = {});
  /// The same, up to a limit that is above the trip count of every loop.
  Term *enterLongLoop(Dim::Kind kind = Dim::Sequential, Value variable = {});
  /// Enters a loop from 0 for each size, and returns their variables.
  Terms enterLanes(ArrayRef<Term *> sizes);
  void enterSubset(const isl::set &instances, bool exact = true);

  struct Condition {
    Term *term;
    /// Null if it depends on data.
    poly::MaybeSet holds;
  };
  /// Prepares to branch on an i1, which must not be poison.
  Condition decide(Term *condition);
  void enterBranch(const Condition &condition, bool taken);
  /// `x` where the condition holds, `y` elsewhere.
  Term *merge(const Condition &condition, Term *x, Term *y);
  Binding merge(const Condition &condition, const Binding &x, const Binding &y);
  Bindings branch(Term *term, function_ref<Bindings()> taken,
                  function_ref<Bindings()> otherwise);
  /// Runs `body` where `condition` holds.
  void when(Term *condition, function_ref<void()> body);
  Term *choose(Term *term, function_ref<Term *()> taken,
               function_ref<Term *()> otherwise);

  // Tensors and vectors (Elements.cpp).

  using ElementFn = function_ref<Term *(ArrayRef<Term *>)>;
  Shaped generate(ArrayRef<Term *> sizes, ElementFn element);
  Shaped splat(Term *element, ArrayRef<Term *> sizes);
  Shaped constant(ElementsAttr elements);
  /// The element whose row-major position is `i` is `elements[i]`.
  Shaped fromElements(ArrayRef<Term *> elements, ArrayRef<int64_t> shape);
  /// An element. The caller sees to it that the indices are within bounds.
  Term *read(const Shaped &value, ArrayRef<Term *> indices);
  /// An element of a tensor, a vector or a memref.
  Term *read(const Binding &value, ArrayRef<Term *> indices);
  /// A whole array as one value.
  Term *snapshot(ArrayRef<Term *> sizes, ElementFn element);

  // Memory (Memory.cpp).

  Array *allocate(Array::Kind kind, const Twine &name, Shaped initial);
  ViewRef viewOf(Array *array, BaseMemRefType type);
  ViewRef window(ViewRef parent, BaseMemRefType type, Terms sizes,
                 View::Mapping toParent);
  Term *load(Array *array, ArrayRef<Term *> indices);
  void store(Array *array, ArrayRef<Term *> indices, Term *value);
  /// These two add the UB condition of being out of bounds.
  Term *load(const ViewRef &view, ArrayRef<Term *> indices);
  void store(const ViewRef &view, ArrayRef<Term *> indices, Term *value);
  /// The same for a lane of a vector access, which MLIR lets run past the end.
  Term *loadLane(const ViewRef &view, ArrayRef<Term *> indices);
  void storeLane(const ViewRef &view, ArrayRef<Term *> indices, Term *value);
  void free(const ViewRef &view);
  /// A clone may be its source, so from here on AFTER may write to neither.
  void markCloned(const ViewRef &source, const ViewRef &clone);
  /// Whether two indices of the view may name one element.
  bool mayOverlapItself(const ViewRef &view);
  Shaped contents(Array *array);
  Shaped contents(const ViewRef &view);
  void overwrite(const ViewRef &view, const Shaped &value);
  /// Calls `visit` with the array and the indices that `indices` name. In a
  /// model for facts, an index that is not known is null.
  void locate(const ViewRef &view, ArrayRef<Term *> indices,
              function_ref<void(Array *, ArrayRef<Term *>)> visit);
  /// Adds an access. A null or non-affine index stands for any.
  Access &record(Access::Kind kind, Array *array, ArrayRef<Term *> indices,
                 Term *value = nullptr);
  /// Says that the accesses from this one on need not happen.
  void markImplied(size_t firstAccess);
  /// An array of which the function has just one, made when first named.
  Array *&namedArray(const Twine &name) { return namedArrays[name.str()]; }
  Array *externalState();
  unsigned nextTick() { return ticks++; }

  // Ops without semantics, in a model for facts (Conservative.cpp).

  Binding unknown(Type type);
  void assumeWorst(Operation *worst);
  /// Takes each op of the region to run or not, in the order of the text.
  void assumeWorstOf(Region &region);
  void escape(const Binding &binding);
  void noteNotAffine(const Twine &reason);

  Model &model;
  const Scope *scope;
  /// The op being translated.
  Operation *op;
  /// The functions being translated, the innermost last.
  SmallVector<Operation *> callStack;
  /// All that have been called.
  SetVector<Operation *> callees;
  std::map<std::string, Array *> namedArrays;
  /// How many calls of each external function have been translated.
  llvm::StringMap<unsigned> callsOf;
  /// An op without semantics for each that has run, by its text.
  std::map<std::string, Operation *> events;
  /// The buffers of the function's own that those have been given.
  SetVector<Array *> escaped;
  /// The variables of ops whose bodies ask for them, as `linalg.index` does.
  DenseMap<Operation *, Terms> implicitVariables;

  /// For each shared output of an `scf.forall`, the array that has its races.
  DenseMap<Value, Array *> sharedOutputs;

  /// For the result of each `bufferization.clone`, its source.
  DenseMap<const Array *, ViewRef> cloneSources;

  /// In a kernel: the block's ids, the grid's sizes, the thread's ids, then the
  /// block's sizes.
  Terms launchValues;
  /// The scope of the GPU block that is being translated, if any.
  const Scope *block = nullptr;

  /// What a `vector.mask` puts on the op in it. That op must take it.
  struct Mask {
    Shaped lanes;
    std::optional<Shaped> passthru;
  };
  std::optional<Mask> mask;

private:
  /// A counter that was split in two: `high * radix + low`.
  struct Digits {
    Term *high, *radix, *low;
  };
  /// A read of a tensor or vector at constant indices.
  struct FixedRead {
    Term *element;
    SmallVector<int64_t, 2> indices;
    bool operator==(const FixedRead &) const = default;
  };
  Term *ideal(StringRef name, Type type, ArrayRef<Term *> operands,
              ArrayRef<NamedAttribute> attributes = {});
  Term *simplifyDivision(const ScalarOp &division, ArrayRef<Term *> operands);
  void excludeOverrunsBeforeWrap(Term *subscript, Term *size);
  void noteWideningHint(Term *term);
  void requirePositiveStep(Range range);
  void claimCounterFits(Range range, const isl::pw_aff &counter,
                        const isl::val &step, double magnitude);
  Term *enterDim(Dim::Kind kind, Value variable, Type type);
  Term *enterProductLoop(Term *count, Dim::Kind kind);
  Term *enterIrregularLoop(Range range, Dim::Kind kind, Value variable);
  bool constrain(isl::set &domain, const isl::pw_aff &value, Term *bound,
                 bool isUpper, bool isSigned);
  /// The element at indices of which some are not affine.
  Term *gather(ArrayRef<Term *> indices, ArrayRef<Term *> sizes, ElementFn at);
  bool areAffine(ArrayRef<Term *> indices);
  void requireInArray(const ViewRef &view, Array *array,
                      ArrayRef<Term *> indices);
  Term *loadVia(const ViewRef &view, ArrayRef<Term *> indices,
                function_ref<Term *(Array *, ArrayRef<Term *>)> element);
  bool mayOverrun(const ViewRef &view, ArrayRef<Term *> indices);
  void claimOverrun(const ViewRef &view, ArrayRef<Term *> indices);
  void scatter(Array *array, ArrayRef<Term *> indices, Term *value);
  void disturbAliases(Array *array, ArrayRef<Term *> indices, Term *value);
  void touch(Access::Kind kind, Value memref);
  Array *anyMemory();

  Translator translator;
  DenseMap<Value, Binding> bindings;
  DenseMap<Attribute, Term *> constants;
  DenseMap<Term *, Digits> digits;
  DenseMap<Term *, FixedRead> fixedReads;
  /// The view being accessed, and the `distinct_objects` results on the way.
  ViewRef accessedView;
  SmallVector<OpResult, 1> distinctPath;
  unsigned ticks = 0;
  size_t translatedOps = 0;
};

} // namespace nform::model

#endif // NFORM_VERIFY_MODEL_BUILDER_H
