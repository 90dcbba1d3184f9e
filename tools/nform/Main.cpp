#include "tools/nform/Driver.h"

/// Read by jemalloc. It would give the large tables of each Z3 context back to
/// the system at once, and to fault them in again takes longer than most
/// proofs.
extern "C" {
const char *malloc_conf =
    "dirty_decay_ms:-1,muzzy_decay_ms:-1,oversize_threshold:0";
}

int main(int argc, char **argv) {
  return nform::cli::runProgram(
      std::vector<llvm::StringRef>(argv + 1, argv + argc));
}
