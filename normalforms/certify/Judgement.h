#ifndef NFORM_NORMALFORMS_CERTIFY_JUDGEMENT_H
#define NFORM_NORMALFORMS_CERTIFY_JUDGEMENT_H

#include "nform/Certificate.h"
#include "support/Report.h"

namespace nform::certify {

/// "1 rule", "2 rules".
inline std::string counted(size_t count, StringRef noun) {
  return formatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_JUDGEMENT_H
