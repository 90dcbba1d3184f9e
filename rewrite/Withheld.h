#ifndef NFORM_REWRITE_WITHHELD_H
#define NFORM_REWRITE_WITHHELD_H

#include "nform/Finding.h"
#include "nform/Workspace.h"

namespace nform {

/// The rewrites that validation has blocked since the IR last changed. A form
/// that holds where no rule applies holds there too, so `normalize` warns.
struct WithheldRewrites : Analysis {
  explicit WithheldRewrites(const Options &) {}
  void invalidate(Operation *) override { warnings.clear(); }

  std::vector<Finding> warnings;
};

} // namespace nform

#endif // NFORM_REWRITE_WITHHELD_H
