#ifndef NFORM_TEST_UNIT_VERIFY_FIXTURE_H
#define NFORM_TEST_UNIT_VERIFY_FIXTURE_H

#include "support/DeepStack.h"
#include "support/Dialects.h"
#include "support/Files.h"
#include "verify/local/Align.h"

#include <gtest/gtest.h>

namespace nform {

constexpr size_t deepStack = 512U << 20;

/// The prover alone, with no search for a witness and no alignment.
inline ProofAttempt attemptProof(FunctionOpInterface before,
                                 FunctionOpInterface after,
                                 const Options &options) {
  ProofAttempt attempt;
  runOnDeepStack(deepStack,
                 [&] { attempt = proveAsOne(before, after, options); });
  return attempt;
}

inline ProofAttempt attemptByFragments(FunctionOpInterface before,
                                       FunctionOpInterface after,
                                       const Options &options) {
  ProofAttempt attempt;
  runOnDeepStack(deepStack, [&] {
    attempt =
        local::align(before, after, options, local::Tactics::AnyFragments);
  });
  return attempt;
}

/// A test that reads MLIR.
class WithModules : public testing::Test {
protected:
  WithModules() {
    DialectRegistry registry;
    registerUpstream(registry);
    context.appendDialectRegistry(registry);
  }

  OwningOpRef<ModuleOp> read(const std::string &input) {
    return readModule("test/unit/verify/Inputs/" + input, context);
  }
  OwningOpRef<ModuleOp> parse(StringRef text) {
    return parseModule(llvm::MemoryBuffer::getMemBufferCopy(text), context);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
};

} // namespace nform

#endif // NFORM_TEST_UNIT_VERIFY_FIXTURE_H
