#include "tools/nform/Driver.h"

int main(int argc, char **argv) {
  return nform::cli::runProgram(
      std::vector<llvm::StringRef>(argv + 1, argv + argc));
}
