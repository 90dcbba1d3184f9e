#include "normalforms/Builtin.h"

namespace nform {

void registerStructuredForms(Registry &registry) {}

} // namespace nform
