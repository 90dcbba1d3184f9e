#ifndef NFORM_VERIFY_FACTS_FACTS_H
#define NFORM_VERIFY_FACTS_FACTS_H

#include "nform/Finding.h"
#include "nform/Workspace.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

#include <isl/cpp.h>

namespace nform {

/// An op that reads or writes one buffer.
struct MemoryAccess {
  Operation *op;
  /// The memref operand; null if the op may touch any memory.
  Value memref;
  bool isWrite;
  /// From the op's instances to the elements of the underlying buffer.
  isl::map elements;
  /// False if `elements` holds more than the op may really touch.
  bool exact;
};

/// Instances of two ops that touch the same element, at least one by writing.
struct Dependence {
  const MemoryAccess *source;
  const MemoryAccess *sink;
  /// From instances of the source to instances of the sink. Never empty.
  isl::map instances;
  /// False if it rests on a non-affine access or a possible alias.
  bool exact;
  /// Those that found it, and can explain it.
  class Facts *facts;
};

/// What the polyhedral model says about a function, or some of its nests, for
/// all sizes. To ask about an op of another nest throws.
///
/// An *instance* of an op is a point in an unnamed isl space: the values of the
/// induction variables around the op, outermost first. A loop op is outside its
/// own variables. A region that repeats without one (`scf.while`, an unknown
/// op) adds a dimension that counts its iterations. Sizes are isl parameters.
///
/// Answers are safe: code that is not affine may do anything that its memory
/// effects allow. Dependences are those through memory; values that are passed
/// or carried in SSA form are the caller's to follow.
///
/// Any query throws an `isl::exception` when the budget runs out. isl objects
/// must not outlive the FactsCache, nor Facts be asked after the IR changed.
class Facts {
public:
  virtual ~Facts() = default;

  /// Why a bound, condition or subscript of `op` itself is not quasi-affine.
  virtual std::optional<Finding> whyNotAffine(Operation *op) = 0;

  /// The number of dimensions of the op's instances.
  virtual unsigned depth(Operation *op) = 0;
  /// The instances that run; more, if `runsExactly` is false.
  virtual isl::set instances(Operation *op) = 0;
  /// False if a bound or condition around `op` is not affine.
  virtual bool runsExactly(Operation *op) = 0;
  /// The signed value of an integer at each instance of `at`, which it must
  /// dominate. Nothing if it is not quasi-affine.
  virtual std::optional<isl::pw_aff> valueAt(Value value, Operation *at) = 0;

  /// The part of a set at which its parameters have values that they can have.
  virtual isl::set possiblePart(const isl::set &set) = 0;

  /// The accesses of `scope` and of the ops in it, in source order. Freeing a
  /// buffer writes all of it.
  virtual std::vector<const MemoryAccess *> accesses(Operation *scope) = 0;

  /// Conflicts of an op in `from` with an op in `to`, in either order of
  /// execution, where the first `shared` dimensions are equal.
  virtual std::vector<Dependence> conflicts(Operation *from, Operation *to,
                                            unsigned shared) = 0;
  /// Those of them in which the source runs before the sink.
  virtual std::vector<Dependence> dependences(Operation *from, Operation *to,
                                              unsigned shared) = 0;
  /// The dependences within one execution of `scope`.
  std::vector<Dependence> dependences(Operation *scope) {
    return dependences(scope, scope, depth(scope));
  }
  /// A dependence between different iterations of `loop`; none if it is
  /// parallel.
  virtual std::optional<Dependence> carriedBy(Operation *loop) = 0;

  /// Notes that show one small instance of `dependence`: the sizes, the two
  /// iterations, the element and the source lines. To show a certain part of
  /// it, restrict its `instances` first.
  virtual std::vector<Finding> explain(const Dependence &dependence) = 0;
  /// One small point of `instances`, a nonempty set of instances of `op`, as in
  /// "with dim(arg0, 0) = 3, iteration (i = 1, j = 0)".
  virtual std::string describe(Operation *op, const isl::set &instances) = 0;

  /// Whether `before` may be reached while `op`, which is in it, does not run,
  /// as in a loop with no iterations.
  virtual bool maySkip(Operation *op, Operation *before) = 0;
  /// A note with sizes at which it does, which costs more.
  virtual Finding explainSkip(Operation *op, Operation *before) = 0;
  /// A note with arguments at which an access of `op` is out of bounds. Nothing
  /// if that rests on a value that isl cannot express.
  virtual std::optional<Finding> findOverrun(Operation *op) = 0;
  /// Whether `op`, a load or a store of one element, is within bounds for all
  /// arguments.
  virtual bool staysInBounds(Operation *op) = 0;
  /// Whether a load whose operands dominate `before` is within bounds whenever
  /// `before` is reached, on every input on which the function is defined.
  virtual bool isInBoundsAt(Operation *load, Operation *before) = 0;
  /// A note that shows how two memrefs may share an element. The results of one
  /// `memref.distinct_objects` never do.
  virtual std::optional<Finding> mayOverlap(Value a, Value b) = 0;
};

/// The Facts of each nest, worked out when first asked for. A nest is an op in
/// the body of a function, with the ops in it. Its facts outlive the edits of
/// other nests.
class FactsCache : public Analysis {
public:
  explicit FactsCache(const Options &options);
  ~FactsCache() override;

  /// The facts of the nests that hold `op` and `other`, or of all of a
  /// function. For code outside any function, or among branches, those of the
  /// nearest op that is isolated from above.
  Facts &of(Operation *op, Operation *other = nullptr);
  void invalidate(Operation *function) override;

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace nform

#endif // NFORM_VERIFY_FACTS_FACTS_H
