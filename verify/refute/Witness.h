#ifndef NFORM_VERIFY_REFUTE_WITNESS_H
#define NFORM_VERIFY_REFUTE_WITNESS_H

#include "nform/Finding.h"

namespace nform {

namespace search {
class Replay;
} // namespace search

/// An input that tells two functions apart. Only a replay can construct one.
class Witness {
public:
  /// An error that says what differs, with notes that give the input and the
  /// source lines. It outlives the IR.
  const Finding &finding() const { return description; }

  /// The contents of a witness file: versioned JSON.
  const std::string &serialize() const { return file; }

private:
  friend class search::Replay;
  Witness(Finding description, std::string file)
      : description(std::move(description)), file(std::move(file)) {}

  Finding description;
  std::string file;
};

} // namespace nform

#endif // NFORM_VERIFY_REFUTE_WITNESS_H
