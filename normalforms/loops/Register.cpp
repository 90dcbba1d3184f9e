#include "normalforms/Builtin.h"

namespace nform {

void registerLoopForms(Registry &registry) {}

} // namespace nform
