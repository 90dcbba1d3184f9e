#include "normalforms/Builtin.h"
#include "normalforms/loops/forms/Forms.h"

namespace nform {

void registerLoopForms(Registry &registry) {
  registerHoisted(registry);
  registerZeroBased(registry);
  registerAffine(registry);
  registerViewFree(registry);
  registerNoAlias(registry);
  registerFissioned(registry);
  registerStrideOrdered(registry);
  registerNests(registry);
}

} // namespace nform
