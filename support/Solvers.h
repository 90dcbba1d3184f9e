#ifndef NFORM_SUPPORT_SOLVERS_H
#define NFORM_SUPPORT_SOLVERS_H

#include <string>

namespace nform {

/// The releases of isl and Z3 that this process calls, a line for each.
std::string solverVersions();

} // namespace nform

#endif // NFORM_SUPPORT_SOLVERS_H
