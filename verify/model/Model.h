#ifndef NFORM_VERIFY_MODEL_MODEL_H
#define NFORM_VERIFY_MODEL_MODEL_H

#include "nform/Options.h"
#include "verify/model/Integers.h"
#include "verify/model/Parameters.h"

#include <deque>

namespace nform::model {

/// One function as terms, accesses and UB conditions. A Builder fills it.
class Model {
public:
  enum Role {
    /// The original of a proof. Inputs on which it is undefined are ruled out.
    Before,
    /// The result of a transform. It must be shown to be defined.
    After,
    /// Read for its facts. What has no exact model gets a safe one.
    Facts,
  };

  Model(Role role, Parameters &parameters, const Options &options);
  Model(const Model &) = delete;

  isl::ctx ctx() const { return parameters.ctx; }
  bool isForFacts() const { return role == Facts; }
  bool isOriginal() const { return role != After; }
  const Scope *root() const { return &scopes.front(); }
  /// Whether some of `instances` can occur on an input that matters.
  bool mayHappen(const isl::set &instances);

  Term *makeTerm(Term::Kind kind, Type type, Location loc, const Scope *scope);
  void addUBCondition(UBCondition ub);
  /// The instances at which the UB condition's condition holds, if that is
  /// affine.
  std::optional<isl::set> instancesOf(const UBCondition &ub);

  /// Turns a select into a Copy, if counters and sizes decide it.
  bool splitSelect(Term *select);
  /// Whether all the writes that a Copy might see are known yet.
  bool canResolve(const Term *copy) const;
  /// The sources of a Copy. For a load, those are the last writes before it.
  const std::vector<Source> &sourcesOf(Term *copy);

  const Role role;
  Parameters &parameters;
  const Options &options;
  Integers integers;
  /// False while code is translated that is defined where its translation is
  /// not, if only as poison. BEFORE may then not count on the UB conditions.
  bool ubIsCertain = true;
  /// Whether an op that may not return can have run. What is undefined after it
  /// excuses nothing before it.
  bool mayHaveEnded = false;

  std::deque<Dim> dims;
  std::deque<Scope> scopes;
  std::deque<Term> terms;
  std::deque<Array> arrays;
  std::deque<Access> accesses;
  std::deque<UBCondition> ubConditions;

  struct Barrier {
    const Scope *scope;
    unsigned tick;
  };
  std::vector<Barrier> barriers;

  /// Subscripts and counters that are not plain affine functions, which an
  /// affine hull would forget.
  struct WideningHint {
    const Scope *scope;
    isl::pw_aff value;
  };
  std::vector<WideningHint> wideningHints;

  /// A tensor that shares the memory of a buffer, once it is bufferized.
  struct Loan {
    Operation *op;
    Array *array;
    const Scope *scope;
    unsigned tick;
    bool isWritable, isRestrict;
  };
  std::vector<Loan> loans;
  /// Whether a loop to a product of sizes is taken as one loop for each.
  bool splitsProduct = false;

  /// For facts: where each op stands, and why it is not affine.
  DenseMap<Operation *, const Scope *> scopeOfOp;
  DenseMap<Operation *, std::string> notAffine;
  DenseSet<Operation *> withoutSemantics;
};

/// The instances of the initial value that `elements` of the array name.
Source initialSource(const Array *array, const isl::map &elements);

/// The number of leading dimensions that are the same loops in both scopes.
unsigned commonDepth(const Scope *a, const Scope *b);

/// The name of the term that holds two parts.
constexpr StringLiteral complexNumber = "a complex number";
/// The start of the name of what an op without semantics gives.
constexpr StringLiteral outcomeOfEvent = "the outcome of ";
/// The name of the term for such a read.
constexpr StringLiteral irregularElement =
    "an element at a subscript that is not quasi-affine";

/// Whether the term may be poison although its operands are not.
bool makesPoison(const Term *term);
/// Whether the term may be uninitialized although its operands are not.
bool makesUndef(const Term *term);

} // namespace nform::model

#endif // NFORM_VERIFY_MODEL_MODEL_H
