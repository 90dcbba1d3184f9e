#ifndef NFORM_VERIFY_PROVE_CHOICES_H
#define NFORM_VERIFY_PROVE_CHOICES_H

#include "verify/prove/Origins.h"

namespace nform::prover {

/// Some ops of BEFORE have several permitted results: either zero from
/// `maxnumf` or under `nsz`, any NaN from arithmetic. AFTER may settle on one,
/// but all uses of an instance must then see the same.
class OpenChoices {
public:
  explicit OpenChoices(Origins &before) : before(before) {}

  /// Whether the op has a choice that its uses could tell.
  bool isOpen(Term *term);

  /// How AFTER settles it. The default is to do just as BEFORE does.
  struct Way {
    bool swapsOperands = false, dropsFlags = false;
    /// The term of AFTER that takes the op's place, if it has another shape.
    const Term *replacement = nullptr;
    bool operator==(const Way &) const = default;
  };
  /// False if some of the instances were settled in another way.
  bool settle(Term *term, const isl::set &instances, Way way);

  /// Runs `attempt`, and forgets what it settled if it fails.
  bool scoped(function_ref<bool()> attempt);

private:
  struct Entry {
    isl::set instances;
    Way way;
  };
  Origins &before;
  DenseMap<Term *, std::vector<Entry>> settled;
  std::vector<Term *> trail;
};

} // namespace nform::prover

#endif // NFORM_VERIFY_PROVE_CHOICES_H
