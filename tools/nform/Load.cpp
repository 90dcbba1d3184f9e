#include "tools/nform/Load.h"

#include "support/Files.h"

#include "llvm/Support/xxhash.h"

#include <dlfcn.h>

namespace nform::cli {

std::string saltOfCache(const Invocation &invocation) {
  std::vector<std::string> paths{"/proc/self/exe"};
  if (Dl_info self; dladdr(reinterpret_cast<void *>(saltOfCache), &self) &&
                    StringRef(self.dli_fname).contains("libnform.so"))
    paths.emplace_back(self.dli_fname);
  for (StringRef flag :
       {"--load", "--load-dialect-plugin", "--load-pass-plugin"})
    llvm::append_range(paths, invocation.values(flag));
  std::string salt;
  for (const std::string &path : paths)
    salt +=
        std::to_string(llvm::xxh3_64bits(readFile(path)->getBuffer())) + " ";
  return salt;
}

} // namespace nform::cli
