#ifndef NFORM_BUDGET_H
#define NFORM_BUDGET_H

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

namespace nform {

/// What a piece of work may spend. Running out is `unknown`, never a verdict.
struct Budget {
  using Clock = std::chrono::steady_clock;

  /// `--timeout`.
  std::optional<Clock::time_point> deadline;
  /// `--budget`: the steps that each solver may take on one function. 0 is no
  /// limit.
  uint64_t steps = 0;
  /// `--memory`: the resident size of the process and of all that it starts,
  /// in bytes. 0 is no limit.
  uint64_t memory = 0;
  /// Whether `memory` includes what the process holds as a call begins.
  bool countsHost = false;
  /// Whether the deadline is that of `orDefault`, and none that the user gave.
  bool isDefault = false;

  static constexpr std::chrono::seconds defaultProofTime{120};
  /// For one proof: the same limits, or if none is on time or steps, those with
  /// the default time.
  Budget orDefault() const;

  /// The deadline that is so many seconds away, or a year.
  static Clock::time_point after(double seconds) {
    return Clock::now() +
           std::chrono::duration_cast<Clock::duration>(
               std::chrono::duration<double>(std::min(seconds, 3.2e7)));
  }

  bool pastDeadline() const { return deadline && Clock::now() >= *deadline; }
  bool pastMemory() const;
  bool exhausted() const { return pastDeadline() || pastMemory(); }

  /// The time to the deadline, or `ceiling` if that is less.
  std::chrono::milliseconds timeLeft(std::chrono::milliseconds ceiling) const {
    if (!deadline)
      return ceiling;
    auto left = std::chrono::duration_cast<std::chrono::milliseconds>(
        *deadline - Clock::now());
    return std::clamp(left, std::chrono::milliseconds(0), ceiling);
  }

  /// The same limits, with only this share of the time that is left.
  Budget share(double fraction) const {
    Budget part = *this;
    if (deadline)
      part.deadline =
          Clock::now() + std::chrono::duration_cast<Clock::duration>(
                             (*deadline - Clock::now()) * fraction);
    return part;
  }
};

} // namespace nform

#endif // NFORM_BUDGET_H
