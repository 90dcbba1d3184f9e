#include "library/Passes.h"
#include "lowering/Register.h"
#include "schedule/Apply.h"
#include "support/Dialects.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  nform::registerUpstream(registry);
  nform::registerScheduleOps(registry);
  nform::registerLowering(registry);
  nform::registerPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(
      argc, argv, "mlir-opt with nform's passes and transform ops\n",
      registry));
}
