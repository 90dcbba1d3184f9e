#ifndef NFORM_SCHEDULE_CONTRACTS_LOAD_H
#define NFORM_SCHEDULE_CONTRACTS_LOAD_H

#include "schedule/ContractTable.h"

namespace nform {
struct Registry;
struct SourceText;

/// The contracts of upstream's transforms and of ours, and those that the files
/// loaded into `registry` declare, which replace any of the same name. Throws
/// an InputError for a malformed one, or one that names an unknown form or
/// rule.
ContractTable loadContracts(const Registry &registry);

/// The contracts in `texts`, in order. They may name what `registry` holds.
std::vector<Contract> parseContracts(ArrayRef<SourceText> texts,
                                     const Registry &registry);

/// Whether `contract` comes with nform.
bool isBuiltin(const Contract &contract);

/// Whether all the ops that `name` stands for are among those of `patterns`.
/// Both may be `dialect.*`, and a pattern may be `*`.
bool namesOp(ArrayRef<std::string> patterns, StringRef name);
/// Whether some are.
bool mayNameOp(ArrayRef<std::string> patterns, StringRef name);

/// Whether no op called `name` that a step meets is left by it.
inline bool removesOp(const Contract &contract, StringRef name) {
  return namesOp(contract.removed, name) && !namesOp(contract.kept, name);
}

/// Whether `op` is one that the contract `skips`.
bool skipsOp(const Contract &contract, Operation *op);
/// Whether `root` is or holds such an op.
bool skipsPartOf(const Contract &contract, Operation *root);

} // namespace nform

#endif // NFORM_SCHEDULE_CONTRACTS_LOAD_H
