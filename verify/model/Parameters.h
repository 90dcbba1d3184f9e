#ifndef NFORM_VERIFY_MODEL_PARAMETERS_H
#define NFORM_VERIFY_MODEL_PARAMETERS_H

#include "verify/Assumption.h"
#include "verify/Hint.h"
#include "verify/isl/Isl.h"

#include <deque>

namespace nform::model {

/// The isl parameters that the models of one query share (sizes and integer
/// arguments), and the values of them that need no thought: those that are
/// ruled out by an assumption, or on which the original program is undefined.
///
/// Each parameter is returned as a function of no dimensions.
class Parameters {
public:
  explicit Parameters(isl::ctx ctx);

  isl::pw_aff size(unsigned argument, unsigned dimension);
  isl::pw_aff scalar(unsigned argument, Type type);
  /// Stands for the signed value of a function that isl cannot express. The
  /// same function of the same operands gives the same parameter.
  isl::pw_aff opaque(const std::string &function,
                     ArrayRef<isl::pw_aff> operands, Type type);

  /// `floor(dividend / divisor)` as a parameter. An affine hull keeps that, and
  /// sets need no existential variable for it.
  isl::pw_aff quotient(const isl::pw_aff &dividend, const isl::val &divisor);

  /// Takes a parameter to lie within ±2^48, as one that feeds an address does.
  void assumeSmall(const isl::pw_aff &parameter);
  bool hasSmallValues() const;
  /// Takes a fact about a function with these arguments as given.
  void assume(const Assumption &fact, TypeRange arguments);
  /// Takes a set of parameter values as given.
  void restrictTo(const isl::set &values);
  /// Rules out the parameter values for which `instances()` is not empty. It
  /// is called when first needed, and may return null.
  void exclude(std::function<isl::set()> instances);

  /// The simple facts that hold, such as that sizes are not negative.
  const isl::set &known() const { return knownFacts; }
  /// Some of the part of `instances` that is not ruled out; empty if none is.
  isl::set relevantPart(const isl::set &instances);
  bool isRelevant(const isl::set &instances) {
    return !relevantPart(instances).is_empty();
  }
  /// The part of `instances` that the assumptions allow.
  isl::set possiblePart(const isl::set &instances) const;

  Hint toHint(const poly::Sample &sample) const;
  /// "dim(arg0, 0) = 3, arg1 = 2".
  static std::string describe(const poly::Sample &sample);

  /// Notes what a proof takes for granted, once.
  void noteAssumption(const std::string &text);
  std::vector<std::string> assumptions;
  const isl::ctx ctx;

private:
  struct Entry {
    isl::pw_aff value;
    Type type;
    std::optional<Assumption::Quantity> quantity;
    std::string function;
    SmallVector<isl::pw_aff> operands;
    bool small = false;
  };
  Entry &declare(const std::string &name, Type type);
  void bound(const isl::pw_aff &value, const isl::val &low,
             const isl::val &high);
  void evaluateExclusions();
  const isl::set *exclusionOf(const isl::set &point, const isl::set &query);

  std::map<std::string, Entry> entries;
  std::vector<std::pair<isl::pw_aff, isl::pw_aff>> quotients;
  isl::set knownFacts;
  /// Bounds with large constants, which would slow down every other query.
  isl::set ranges;
  /// Both together, from when it is asked for until either changes.
  mutable std::optional<isl::set> possible;
  std::deque<std::function<isl::set()>> pending;
  std::deque<isl::set> excluded;
  bool evaluating = false;
};

} // namespace nform::model

#endif // NFORM_VERIFY_MODEL_PARAMETERS_H
