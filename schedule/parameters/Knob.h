#ifndef NFORM_SCHEDULE_PARAMETERS_KNOB_H
#define NFORM_SCHEDULE_PARAMETERS_KNOB_H

#include "nform/Finding.h"

namespace nform {

/// One view of `transform.tune.knob`, and of a `transform.tune.alternatives`
/// that no param selects for.
struct Knob {
  /// Throws an InputError if the op is a knob with a malformed range.
  static std::optional<Knob> of(Operation *op);

  struct Range {
    int64_t min, max, step;
  };

  Operation *op;
  StringRef name;
  /// The options, if they are listed.
  std::optional<SmallVector<Attribute>> options;
  std::optional<Range> range;

  Attribute selected() const;
  /// Throws an InputError unless `text` spells one of the options.
  void select(StringRef text) const;
  /// "one of 1, 2, 4", or the like.
  std::string describeOptions() const;
};

/// The value of an integer attribute, with `true` as 1.
std::optional<int64_t> numberIn(Attribute attribute);

} // namespace nform

#endif // NFORM_SCHEDULE_PARAMETERS_KNOB_H
