#ifndef NFORM_VERIFY_MODEL_CARRIED_H
#define NFORM_VERIFY_MODEL_CARRIED_H

#include "verify/model/Builder.h"

namespace nform::model {

/// A value that one iteration of a loop hands to the next. It lives in a cell.
class Carried {
public:
  /// Made before the loop. `isInvariant` says that each iteration plainly hands
  /// on what it was given.
  Carried(Builder &builder, Binding initial, Type type, bool isInvariant);

  /// Says, before the loop, that each iteration hands on a new buffer.
  void carryContents();

  /// The value at the start of an iteration.
  Binding current();
  /// Sets the value at the end of an iteration.
  void update(const Binding &next);
  /// The value after the loop.
  Binding result();

private:
  isl::set changedPart(Term *next);
  void updateContents(const ViewRef &next);

  Builder &builder;
  Binding initial;
  Type type;
  Array *cell = nullptr;
  /// One buffer that stands for each that is handed on, and whether any was.
  Array *buffer = nullptr, *hasRun = nullptr;
  size_t firstAccess = 0;
  /// The element that `current` gave.
  Term *received = nullptr;
  /// For facts: nothing is known of the value.
  bool isUnknown = false;
};

/// `c`, if `next` is `start` plus constants that come to `c`.
std::optional<int64_t> constantOffset(Value next, Value start);

/// Translates a sequential loop with carried values. The block's arguments are
/// the variable and those values, and its terminator gives the next ones.
Bindings translateLoop(Builder &builder, Builder::Range range, Block &body,
                       ValueRange inits);

} // namespace nform::model

#endif // NFORM_VERIFY_MODEL_CARRIED_H
