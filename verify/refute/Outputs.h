#ifndef NFORM_VERIFY_REFUTE_OUTPUTS_H
#define NFORM_VERIFY_REFUTE_OUTPUTS_H

#include "verify/interp/Interpreter.h"

namespace nform::search {

using namespace interp;

/// Something of a run that its caller can see.
struct Output {
  enum Kind { Call, Result, Argument, Global };

  Kind kind;
  /// As in `result 0`, `arg1`, `@table` or `argument 0 of external call 2`.
  std::string name;
  /// Of the value, or of its elements. Null if there is only `identity`.
  Type type;
  Datum datum;
  /// For a call, the callee. For a returned memref, what it aliases.
  std::string identity;
  /// The op that passes it out, if one does.
  Operation *op = nullptr;

  bool isFreed() const { return datum.view && datum.view->buffer->freedBy; }
  /// Its shape, or that it is freed.
  std::string form() const;
  /// Poison where a view leaves its buffer, as the base of an empty one does.
  const Cell &at(ArrayRef<int64_t> indices) const {
    static const Cell missing = Cell::undefined();
    if (!datum.view)
      return datum.cell;
    size_t cell = datum.view->cellOf(indices);
    return cell < datum.view->cells().size() ? datum.view->cells()[cell]
                                             : missing;
  }
  ArrayRef<int64_t> sizes() const {
    return datum.view ? ArrayRef<int64_t>(datum.view->sizes)
                      : ArrayRef<int64_t>();
  }
};

/// The outputs of a run that ended: its calls, results, memref arguments and
/// globals.
std::vector<Output> outputsOf(FunctionOpInterface function, const Input &input,
                              const Execution &run);

/// Where AFTER departs from BEFORE.
struct Difference {
  enum Aspect { Undefined, Identity, Form, Value };

  static Difference undefined(const Stop &stop) {
    return {Undefined, "",      "",         {},    "",         stop.message,
            nullptr,   stop.op, stop.other, false, stop.isRace};
  }

  Aspect aspect;
  /// The name of BEFORE's output, and of AFTER's if that is another.
  std::string output, counterpart;
  Shape indices;
  /// What each side has there. For undefined behaviour, what AFTER did.
  std::string before, after;
  /// The ops that are to blame, where they are known.
  Operation *beforeOp = nullptr, *afterOp = nullptr;
  /// The other op of a race, or the one that freed the buffer.
  Operation *otherOp = nullptr;
  /// Whether what AFTER has is poison or uninitialized.
  bool isPoison = false;
  bool isRace = false;
};

/// A literal that says exactly which value it is, as MLIR would spell it.
std::string formatBits(Type type, int64_t bits);
std::optional<int64_t> parseBits(Type type, StringRef literal);
/// The same for people: all NaNs read alike, and poison has a name.
std::string formatCell(Type type, const Cell &cell);

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_OUTPUTS_H
