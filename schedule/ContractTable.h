#ifndef NFORM_SCHEDULE_CONTRACTTABLE_H
#define NFORM_SCHEDULE_CONTRACTTABLE_H

#include "nform/Contract.h"

#include <map>

namespace nform {

/// The contracts that are known, by kind and name.
class ContractTable {
public:
  /// Replaces any earlier contract of that kind and name.
  void add(Contract contract);
  const Contract *find(Contract::Kind kind, StringRef name) const;
  std::vector<const Contract *> all() const;

  /// The contract of one step of a schedule: that of its op, pass or included
  /// sequence, or those of its pattern sets together, with what its attributes
  /// add (the form of a `transform.nform.normalize`). A step that does not edit
  /// the payload preserves everything. Nothing if the step has no contract, and
  /// so breaks every form.
  std::optional<Contract> of(Operation *step) const;

private:
  std::map<std::pair<Contract::Kind, std::string>, Contract> contracts;
};

} // namespace nform

#endif // NFORM_SCHEDULE_CONTRACTTABLE_H
