#ifndef NFORM_CERTIFICATE_H
#define NFORM_CERTIFICATE_H

#include "nform/Finding.h"

namespace nform::certify {

/// The verdict on one property, with its grounds.
struct [[nodiscard]] Judgement {
  /// From the best to the worst.
  enum Status { Proved, Tested, NotClaimed, Undecided, Refuted };

  Judgement(Status status, const Twine &detail = "") : status(status) {
    if (std::string text = detail.str(); !text.empty())
      details.push_back(text);
  }
  static Judgement refuted(Finding witness) {
    return Judgement(Refuted).with(std::move(witness));
  }
  static Judgement undecided(Position where, const Twine &reason) {
    return Judgement(Undecided).with(
        Finding::warning(std::move(where), reason));
  }
  Judgement with(Finding finding) && {
    findings.push_back(std::move(finding));
    return std::move(*this);
  }

  /// Becomes the verdict on this claim and `other` together: the worse one.
  void conjoin(const Judgement &other) {
    status = std::max(status, other.status);
    for (const std::string &detail : other.details)
      if (!llvm::is_contained(details, detail))
        details.push_back(detail);
    llvm::append_range(findings, other.findings);
  }

  StringRef statusName() const {
    static constexpr StringRef names[] = {"proved", "tested", "not claimed",
                                          "undecided", "refuted"};
    return names[status];
  }
  Outcome outcome() const {
    static constexpr Outcome outcomes[] = {Outcome::Proved, Outcome::Passed,
                                           Outcome::Proved, Outcome::Unknown,
                                           Outcome::Refuted};
    return outcomes[status];
  }

  Status status;
  /// Short phrases that say what was done.
  std::vector<std::string> details;
  std::vector<Finding> findings;
};

/// Properties, each with its verdict.
struct Certificate {
  std::string subject;
  std::vector<std::pair<std::string, Judgement>> verdicts;

  /// Refuted if a property is; else Unknown if one is undecided; else Passed if
  /// one is only tested.
  Outcome outcome() const;
};

} // namespace nform::certify

#endif // NFORM_CERTIFICATE_H
