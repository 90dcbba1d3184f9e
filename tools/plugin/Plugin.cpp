// The entry points for mlir-opt's --load-dialect-plugin and --load-pass-plugin.

#include "library/Passes.h"
#include "lowering/Register.h"
#include "schedule/Apply.h"
#include "support/Version.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "nform", NFORM_VERSION,
          [](mlir::DialectRegistry *registry) {
            nform::registerScheduleOps(*registry);
            nform::registerLowering(*registry);
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "nform", NFORM_VERSION,
          nform::registerPasses};
}
