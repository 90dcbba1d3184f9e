#include "support/Dialects.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"

#include <mutex>

namespace nform {

void registerUpstream(DialectRegistry &registry) {
  static std::once_flag passes;
  std::call_once(passes, registerAllPasses);
  registerAllDialects(registry);
  registerAllExtensions(registry);
}

} // namespace nform
