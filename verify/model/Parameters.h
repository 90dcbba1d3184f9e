#ifndef NFORM_VERIFY_MODEL_PARAMETERS_H
#define NFORM_VERIFY_MODEL_PARAMETERS_H

#include "verify/Assumption.h"
#include "verify/Hint.h"
#include "verify/isl/Isl.h"

#include "verify/model/Cut.h"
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
  /// Where a scalar input of a fragment is poison.
  isl::set wherePoison(unsigned argument, MLIRContext *context);
  /// Stands for the signed value of a function that isl cannot express. The
  /// same function of the same operands gives the same parameter.
  isl::pw_aff opaque(const std::string &function,
                     ArrayRef<isl::pw_aff> operands, Type type);

  /// One element of an input array.
  isl::pw_aff element(const std::string &array, ArrayRef<isl::pw_aff> indices,
                      Type type);
  /// A limit above the trip count of every loop that ends.
  isl::pw_aff tripLimit(Type type);

  /// `floor(dividend / divisor)` as a parameter. An affine hull keeps that, and
  /// sets need no existential variable for it.
  isl::pw_aff quotient(const isl::pw_aff &dividend, const isl::val &divisor);

  /// Sizes are at most 2 to this power.
  static constexpr int sizeBits = 48;
  /// If `value` is a parameter that stands for an input, or with `orComputed`
  /// for any value, takes it to be a size or minus one. Returns whether that is
  /// new.
  bool assumeSmall(const isl::pw_aff &value, bool orComputed);
  bool isSmall(unsigned argument) const;
  /// The names of those that `assumeSmall` took.
  std::vector<std::string> smallValues() const;
  bool hasSizes() const;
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

  /// The conditions that the exclusions put on the parameters, in words.
  std::vector<std::string> describeLimits();

  /// See `ProofAttempt::coveredSizes`.
  unsigned coveredSizes();

  /// What a parameter stands for.
  struct Entry {
    isl::pw_aff value;
    /// Null for a size.
    Type type;
    std::optional<Assumption::Quantity> quantity;
    enum Kind { Argument, Element, Computed, TripLimit } kind = Argument;
    /// The array of an element, or the op that computes the value.
    std::string function;
    SmallVector<isl::pw_aff> operands;
    bool small = false;
  };
  /// Each entry comes after those that its operands name.
  const std::deque<Entry> &all() const { return entries; }
  /// Each quotient, and the parameter that stands for it.
  ArrayRef<std::pair<isl::pw_aff, isl::pw_aff>> allQuotients() const {
    return quotients;
  }

  Hint toHint(const poly::Sample &sample) const;
  /// "dim(arg0, 0) = 3, arg1 = 2".
  static std::string describe(const poly::Sample &sample);

  /// Notes what a proof takes for granted, once.
  void noteAssumption(const std::string &text);
  std::vector<std::string> assumptions;
  const isl::ctx ctx;
  /// Null unless the models are of a fragment.
  const Cut *cut = nullptr;

  /// By name, the alignment that BEFORE states for an argument or a global.
  std::map<std::string, uint64_t> alignments;
  /// Whether a vector access of BEFORE may run past the end of its memref.
  bool hasOverruns = false;

private:
  Entry &declare(const std::string &name, Type type);
  isl::pw_aff apply(Entry::Kind kind, const std::string &function,
                    const std::string &name, ArrayRef<isl::pw_aff> operands,
                    Type type);
  void bound(const isl::pw_aff &value, const isl::val &low,
             const isl::val &high);
  void evaluateExclusions();
  const isl::set *exclusionOf(const isl::set &point, const isl::set &query);

  std::deque<Entry> entries;
  std::map<std::string, Entry *> byName;
  std::vector<std::pair<isl::pw_aff, isl::pw_aff>> quotients;
  std::vector<isl::pw_aff> poisonFlags;
  isl::set knownFacts;
  /// Bounds with large constants, which would slow down every other query.
  isl::set ranges;
  /// The ranges of all but the first few sizes, by name. A set gets only those
  /// of its own parameters, since each parameter slows isl down.
  llvm::StringMap<poly::MaybeSet> lateRanges;
  isl::set withLateRanges(isl::set set, const isl::set &of) const;
  /// `knownFacts` and `ranges`, from when it is asked for until either changes.
  mutable std::optional<isl::set> possible;
  std::deque<std::function<isl::set()>> pending;
  std::deque<isl::set> excluded;
  bool evaluating = false;
};

} // namespace nform::model

#endif // NFORM_VERIFY_MODEL_PARAMETERS_H
