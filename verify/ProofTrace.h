#ifndef NFORM_VERIFY_PROOFTRACE_H
#define NFORM_VERIFY_PROOFTRACE_H

#include "nform/LLVM.h"

namespace nform {

/// While this lives, the proofs of this thread are appended to a file, line by
/// line, so that it is of use after a time-out too. The file is an SMT-LIB
/// script: Z3's queries, with all else in comments.
class ProofTrace {
public:
  /// An empty path turns tracing off. Throws an InputError if it cannot write.
  explicit ProofTrace(const std::string &path);
  ~ProofTrace();
  ProofTrace(const ProofTrace &) = delete;
  ProofTrace &operator=(const ProofTrace &) = delete;

  /// Starts an empty trace at `path`. Throws an InputError if that would
  /// overwrite a file of another kind.
  static void create(const std::string &path);

  /// `text` is called only if a trace is on.
  static void comment(function_ref<std::string()> text);
  static void query(function_ref<std::string()> smtLib);
  /// Runs `attempt` under a heading, and adds whether it succeeded.
  static bool step(function_ref<std::string()> heading,
                   function_ref<bool()> attempt);
  static bool step(const Twine &heading, function_ref<bool()> attempt) {
    return step([&] { return heading.str(); }, attempt);
  }

private:
  std::optional<llvm::raw_fd_ostream> file;
  unsigned depth = 0;
  ProofTrace *outer = nullptr;
};

} // namespace nform

#endif // NFORM_VERIFY_PROOFTRACE_H
