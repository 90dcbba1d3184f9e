#include "schedule/ContractTable.h"

#include "schedule/ops/Ops.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"

namespace nform {

void ContractTable::add(Contract contract) {
  std::pair key(contract.kind, contract.name);
  contracts.insert_or_assign(std::move(key), std::move(contract));
}

const Contract *ContractTable::find(Contract::Kind kind, StringRef name) const {
  auto found = contracts.find({kind, name.str()});
  return found == contracts.end() ? nullptr : &found->second;
}

std::vector<const Contract *> ContractTable::all() const {
  std::vector<const Contract *> result;
  result.reserve(contracts.size());
  for (const auto &entry : contracts)
    result.push_back(&entry.second);
  return result;
}

template <typename T>
static void appendMissing(std::vector<T> &to, const std::vector<T> &from) {
  for (const T &item : from)
    if (!llvm::is_contained(to, item))
      to.push_back(item);
}

/// Pattern sets run to one fixpoint, so what any of them establishes holds.
static std::optional<Contract> joinPatternSets(const ContractTable &table,
                                               Operation *step) {
  Contract all;
  all.name = step->getName().getStringRef();
  all.preservesAll = all.isEnabler = true;
  for (Operation &set : step->getRegion(0).getOps()) {
    const Contract *one =
        table.find(Contract::Kind::Op, set.getName().getStringRef());
    if (!one)
      return std::nullopt;
    appendMissing(all.required, one->required);
    appendMissing(all.established, one->established);
    appendMissing(all.removed, one->removed);
    appendMissing(all.kept, one->kept);
    appendMissing(all.introduced, one->introduced);
    appendMissing(all.approached, one->approached);
    llvm::append_range(all.skipped, one->skipped);
    llvm::append_range(all.introductions, one->introductions);
    llvm::append_range(all.conditions, one->conditions);
    if (all.preservesAll)
      all.preserved = one->preserved;
    else
      llvm::erase_if(all.preserved,
                     [&](StringRef form) { return !one->preserves(form); });
    all.preservesAll &= one->preservesAll;
    all.isEnabler &= one->isEnabler;
  }
  return all;
}

static bool setsOption(Operation *step, StringRef name) {
  auto pass = dyn_cast<transform::ApplyRegisteredPassOp>(step);
  Attribute value = pass ? pass.getOptions().get(name) : step->getAttr(name);
  if (auto text = dyn_cast_or_null<StringAttr>(value))
    return text != "false" && text != "0";
  return value && !matchPattern(value, m_Zero());
}

/// Adds what a lowering does after `bufferized`. With no `form` it goes to the
/// end.
static void addLoweringStages(Contract &contract, StringAttr form) {
  if (form && form == "bufferized")
    return;
  contract.established.push_back({form ? form.str() : "llvm"});
  contract.removed.emplace_back("linalg.*");
  if (form && form == "loops")
    return;
  contract.removed = {"*"};
  contract.kept = {"llvm.*", "omp.*", "builtin.module"};
  contract.introduced = {"llvm.*", "omp.*"};
  contract.introductions.clear();
}

std::optional<Contract> ContractTable::of(Operation *step) const {
  if (isa<transform::ApplyPatternsOp>(step))
    return joinPatternSets(*this, step);

  StringRef name = step->getName().getStringRef();
  const Contract *declared = nullptr;
  if (auto pass = dyn_cast<transform::ApplyRegisteredPassOp>(step))
    declared = find(Contract::Kind::Pass, pass.getPassName());
  else if (auto include = dyn_cast<transform::IncludeOp>(step))
    declared =
        find(Contract::Kind::Sequence, include.getTarget().getLeafReference());
  else
    declared = find(Contract::Kind::Op, name);
  if (declared) {
    Contract contract = *declared;
    for (auto *clauses : {&contract.required, &contract.established})
      llvm::erase_if(*clauses, [&](const FormClause &clause) {
        return !clause.onlyWith.empty() && !setsOption(step, clause.onlyWith);
      });
    if (auto normalize = dyn_cast<ops::NormalizeOp>(step)) {
      if (normalize.getIfPossible())
        contract.approached.push_back(normalize.getForm().str());
      else
        contract.established.push_back(normalize.getClause());
      contract.changes = normalize.getClause().extent;
    } else if (auto check = dyn_cast<ops::CheckOp>(step)) {
      contract.established.push_back({check.getForm().str()});
    } else if (auto tile = dyn_cast<ops::TileOp>(step)) {
      // The other policies put a branch between the loops.
      if (tile.getPolicy().value_or("clamp") != "clamp")
        llvm::erase(contract.preserved, "forall-nest");
      else if (!tile.getIntoForall())
        contract.preserved.emplace_back("perfect-nest");
    } else if (name == "transform.nform.lower") {
      addLoweringStages(contract, step->getAttrOfType<StringAttr>("form"));
    }
    return contract;
  }

  auto transformOp = dyn_cast<transform::TransformOpInterface>(step);
  if (!transformOp || isa<CallOpInterface>(step) ||
      transform::doesModifyPayload(transformOp))
    return std::nullopt;
  Contract reader;
  reader.name = name;
  reader.preservesAll = true;
  return reader;
}

} // namespace nform
