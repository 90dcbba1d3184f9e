// Whether a dependence that an obstruction shows really occurs. The witness is
// read as the user reads it, from its text, and then replayed.

#include "fuzz/check/Subject.h"
#include "fuzz/check/Worker.h"
#include "verify/facts/Facts.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace nform::fuzz {
namespace {
/// As in "with arg0 = 3, iteration (i = 1) writes arg1[1, 2]".
struct StatedInstance {
  static std::optional<StatedInstance> read(StringRef message);

  StringRef sizes;
  bool isWrite = false;
  unsigned argument = 0;
  /// The values of the loops' variables, and then the subscripts.
  std::vector<int64_t> numbers;
};
} // namespace

std::optional<StatedInstance> StatedInstance::read(StringRef message) {
  static const llvm::Regex sentence(
      "^(with (.*), )?(iteration \\(([^)]*)\\)|this) (reads|writes) "
      "arg([0-9]+)\\[([^]]*)\\]$");
  SmallVector<StringRef> parts;
  if (!sentence.match(message, &parts))
    return std::nullopt;
  StatedInstance claim{parts[2], parts[5] == "writes"};
  bool isBad = parts[6].getAsInteger(10, claim.argument);
  for (StringRef list : {parts[4], parts[7]})
    for (StringRef item : llvm::split(list, ", "))
      if (!item.empty())
        isBad |= item.substr(item.rfind(' ') + 1)
                     .getAsInteger(10, claim.numbers.emplace_back());
  return isBad ? std::nullopt : std::optional(claim);
}

/// Sets what `text` fixes. False if it names anything but arguments and their
/// dimensions.
static bool applySizes(StringRef text, Sizes &sizes) {
  constexpr int64_t largest = 64;
  static const llvm::Regex setting(
      "^(arg([0-9]+)|dim\\(arg([0-9]+), ([0-9]+)\\)) = (-?[0-9]+)(, |$)");
  for (SmallVector<StringRef> parts; !text.empty();
       text = text.drop_front(parts[0].size())) {
    unsigned argument = 0, axis = 0;
    int64_t value = 0;
    if (!setting.match(text, &parts) || parts[5].getAsInteger(10, value) ||
        parts[parts[2].empty() ? 3 : 2].getAsInteger(10, argument) ||
        argument >= sizes.size() || std::abs(value) > largest)
      return false;
    if (parts[4].getAsInteger(10, axis))
      sizes[argument].value = value;
    else if (axis < sizes[argument].shape.size() && value >= 0)
      sizes[argument].shape[axis] = value;
    else
      return false;
  }
  return true;
}

/// What `StatedInstance::numbers` would be for a plain access to `memref`, as
/// values that are made before `op`. Nothing if `op` is any other op, or in
/// other loops.
static std::optional<SmallVector<Value>> numbersAt(Operation *op, Value memref,
                                                   bool isWrite) {
  if (!(isWrite ? isa<memref::StoreOp, affine::AffineStoreOp>(op)
                : isa<memref::LoadOp, affine::AffineLoadOp>(op)) ||
      op->getOperand(isWrite) != memref)
    return std::nullopt;
  SmallVector<Value> numbers;
  for (Operation *outer = op->getParentOp(); !isa<func::FuncOp>(outer);
       outer = outer->getParentOp()) {
    if (isa<scf::IfOp, affine::AffineIfOp>(outer))
      continue;
    if (!isa<scf::ForOp, affine::AffineForOp>(outer))
      return std::nullopt;
    numbers.insert(numbers.begin(), outer->getRegion(0).getArgument(0));
  }
  OpBuilder builder(op);
  ValueRange indices = op->getOperands().drop_front(isWrite + 1);
  auto map = dyn_cast_or_null<AffineMapAttr>(op->getAttr("map"));
  if (!map)
    llvm::append_range(numbers, indices);
  for (unsigned i = 0; map && i < map.getValue().getNumResults(); ++i)
    numbers.push_back(affine::AffineApplyOp::create(
        builder, op->getLoc(), map.getValue().getSubMap(i), indices));
  return numbers;
}

/// False only if the program runs to its end at those sizes and no op at
/// `position` does what `claim` says.
static bool mayHold(const StatedInstance &claim, const Position &position,
                    const Sizes &sizes, func::FuncOp given,
                    const Trial &trial) {
  OwningOpRef<ModuleOp> module = given->getParentOfType<ModuleOp>().clone();
  auto function = module->lookupSymbol<func::FuncOp>(given.getName());
  SmallVector<Operation *> accesses;
  function.walk([&](Operation *op) {
    if (Position(op->getLoc()) == position && !isPure(op))
      accesses.push_back(op);
  });
  // Under a condition on data, an access is only said to be possible.
  if (FactsCache facts(trial.options);
      accesses.empty() || claim.argument >= function.getNumArguments() ||
      !llvm::all_of(accesses, [&](Operation *op) {
        return facts.of(op).runsExactly(op);
      }))
    return true;
  // Each access reports its numbers to an external function.
  SymbolTable symbols(*module);
  DenseSet<Operation *> reports;
  for (Operation *op : accesses) {
    auto numbers =
        numbersAt(op, function.getArgument(claim.argument), claim.isWrite);
    if (!numbers || numbers->size() != claim.numbers.size())
      return true;
    OpBuilder builder(op);
    auto spy = func::FuncOp::create(
        op->getLoc(), "spy", builder.getFunctionType(ValueRange(*numbers), {}));
    spy.setPrivate();
    symbols.insert(spy);
    reports.insert(func::CallOp::create(builder, op->getLoc(), spy, *numbers));
  }
  interp::Execution run = interp::Interpreter(function).run(
      makeInput(function, sizes, trial.program.seed), {});
  return run.stop || llvm::any_of(run.calls, [&](const auto &call) {
           return reports.contains(call.op) &&
                  llvm::equal(call.arguments, claim.numbers,
                              [](const interp::Datum &seen, int64_t number) {
                                return seen.cell.bits == number;
                              });
         });
}

static std::optional<Finding> findFalseWitnessIn(func::FuncOp function,
                                                 const Finding &obstruction,
                                                 const Trial &trial) {
  ArrayRef<Finding> notes = obstruction.notes;
  for (size_t i = 0; i + 1 < notes.size(); ++i) {
    std::optional<StatedInstance> first =
                                      StatedInstance::read(notes[i].message),
                                  second = StatedInstance::read(
                                      notes[i + 1].message);
    if (!first || !second)
      continue;
    ++i;
    for (Sizes sizes : trial.sizesFor(function)) {
      sizes.resize(function.getNumArguments());
      // A witness leaves out the scalars that may be 0.
      for (auto [size, type] : llvm::zip(sizes, function.getArgumentTypes()))
        if (type.isIntOrIndex())
          size.value = 0;
      if (!applySizes(first->sizes, sizes))
        break;
      for (auto [claim, note] :
           {std::pair(&*first, &notes[i - 1]), std::pair(&*second, &notes[i])})
        if (!mayHold(*claim, note->position, sizes, function, trial)) {
          Finding finding = Finding::error(
              note->position,
              "when the program runs, it is not so that " + note->message);
          finding.notes = notes;
          return finding;
        }
    }
  }
  return std::nullopt;
}

std::optional<Finding> findFalseWitness(const Finding &obstruction,
                                        ModuleOp module, const Trial &trial) {
  announce({"the replay of an obstruction"});
  for (auto function : module.getOps<func::FuncOp>())
    if (trial.runs(function))
      if (auto finding = findFalseWitnessIn(function, obstruction, trial))
        return finding;
  return std::nullopt;
}

} // namespace nform::fuzz
