#include "normalforms/Builtin.h"

namespace nform {

void registerFoldForms(Registry &registry) {}

} // namespace nform
