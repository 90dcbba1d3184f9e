#include "python/engine/Engine.h"

#include "support/InputError.h"

#include "llvm/ADT/StringExtras.h"

#include <csignal>
#include <sys/prctl.h>
#include <unistd.h>

namespace nform::cli {

/// An interpreter that is killed must not leave its commands running.
[[gnu::constructor]] static void endWithInterpreter() {
  const char *parent = getenv("NFORM_PARENT");
  if (!parent)
    return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (std::to_string(getppid()) != parent)
    _exit(1);
  unsetenv("NFORM_PARENT");
}

func::FuncOp entryFunction(Invocation &invocation, ModuleOp module) {
  std::vector<std::string> defined, exported;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isExternal())
      defined.push_back(function.getName().str());
    if (!function.isExternal() && function.isPublic())
      exported.push_back(defined.back());
  }
  const std::string &file = invocation.operands.front();
  if (defined.empty())
    throw InputError(file, "there is no func.func to call");
  std::string name = invocation.value(
      "--function", exported.size() == 1 ? exported.front() : "main");
  if (llvm::is_contained(defined, name))
    return module.lookupSymbol<func::FuncOp>(name);
  throw InputError(file, "choose one of these with function=: " +
                             llvm::join(defined, ", "));
}

llvm::json::Array jsonSizes(ArrayRef<int64_t> sizes) {
  return llvm::json::Array(llvm::map_range(sizes, [](int64_t size) {
    return ShapedType::isDynamic(size) ? llvm::json::Value(nullptr) : size;
  }));
}

} // namespace nform::cli
