#ifndef NFORM_VERIFY_REFUTE_SUBJECT_H
#define NFORM_VERIFY_REFUTE_SUBJECT_H

#include "nform/Options.h"
#include "verify/Assumption.h"
#include "verify/interp/Interpreter.h"

namespace nform::search {

using namespace interp;

/// A value for each of `SearchPair::variables`.
using Point = std::vector<int64_t>;

/// Two functions that are to be told apart, and the inputs that they share.
class SearchPair {
public:
  /// Throws an InputError if an assumption is malformed.
  /// `first` is BEFORE.
  SearchPair(FunctionOpInterface first, FunctionOpInterface second,
             const Options &options);

  /// Whether the proof would cover `input`: it fits both functions, meets the
  /// assumptions, and has no overlap or huge size that the options rule out.
  bool admits(const Input &input) const;
  bool meetsAssumptions(const Input &input) const;
  /// The first assumption that does not hold, given each quantity's value.
  const Assumption *
  violated(function_ref<int64_t(Assumption::Quantity)> valueOf) const;

  /// An argument or, after those, a global that both sides can change.
  struct Parameter {
    /// The more specific of its two types. A memref if either is.
    Type type;
    /// Of its elements, or its own.
    Type scalar;
    /// Of a shaped one, with the dimensions of its vectors. Some are dynamic.
    Shape shape;
    std::string global;
    /// Its value, or that of an element, may feed a bound or a subscript.
    bool isStructural = false;
    bool mayAlias = false;
    /// BEFORE may use it as a size, so that a proof covers only small values.
    bool isSize = false;
  };

  struct Constants {
    std::vector<int64_t> integers;
    std::vector<double> floats;
    /// Those that may be a tile size or a bound, in ascending order.
    std::vector<int64_t> boundaries;
  };
  /// Those of both programs. To replay a given input needs none.
  const Constants &constants() const;

  Interpreter before, after;
  const Options &options;
  /// False if the signatures leave no input that both can run on.
  bool isComparable = true;
  std::vector<Parameter> parameters;
  size_t argumentCount = 0;
  /// The dynamic sizes and the structural scalars.
  std::vector<Assumption::Quantity> variables;
  /// Whether external functions are called, with the same types on both sides.
  bool externalsMayWrite = false;

private:
  void addArguments();
  void addGlobals();
  void findStructural(const Interpreter &side, bool sizesOnly);

  std::vector<Assumption> assumptions;
  mutable std::optional<Constants> collected;
};

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_SUBJECT_H
