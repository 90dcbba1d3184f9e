#include "support/Solvers.h"

#include "nform/LLVM.h"

#include <isl/version.h>
#include <z3.h>

namespace nform {

std::string solverVersions() {
  unsigned major = 0, minor = 0, patch = 0, revision = 0;
  Z3_get_version(&major, &minor, &patch, &revision);
  // isl calls itself "isl-0.27-IMath-32".
  StringRef isl = StringRef(isl_version()).split('-').second.split('-').first;
  return formatv("isl {0}\nZ3 {1}.{2}.{3}\n", isl, major, minor, patch);
}

} // namespace nform
