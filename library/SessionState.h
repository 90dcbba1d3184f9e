#ifndef NFORM_LIBRARY_SESSIONSTATE_H
#define NFORM_LIBRARY_SESSIONSTATE_H

#include "library/Guard.h"
#include "nform/Session.h"
#include "rewrite/Registry.h"
#include "schedule/ContractTable.h"

namespace nform {

class Session::State {
public:
  State(MLIRContext &context, Options options)
      : context(context), options(std::move(options)) {}

  /// The built-in registry is shared until a session adds to it.
  const Registry &registry() const;
  Registry &editRegistry();
  /// Throws an InputError if a loaded contract is malformed.
  const ContractTable &contracts();
  void add(Contract contract);

  /// The workspace for a call on the IR around `op`. It holds nothing stale.
  Workspace &enter(Operation *op);
  /// Notes what the IR around `op` is like, if that saves work later.
  void leave(Operation *op);

  /// Throws an InputError unless `op` is in this session's context.
  void checkContext(Operation *op) const;
  /// The form for a call on `root`. Throws an InputError if there is none, or
  /// if `root` does not suit the context or the assumptions.
  const Form &formFor(Operation *root, StringRef name) const;

  MLIRContext &context;
  /// Only a load changes them, by its declarations.
  Options options;

private:
  std::optional<Registry> ownRegistry;
  std::vector<Contract> ownContracts;
  std::optional<ContractTable> table;
  std::optional<Workspace> workspace;
  /// Of the IR that the analyses in `workspace` are about.
  std::optional<OperationFingerPrint> fingerprint;
};

} // namespace nform

#endif // NFORM_LIBRARY_SESSIONSTATE_H
