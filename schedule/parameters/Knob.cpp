#include "schedule/parameters/Knob.h"

#include "schedule/Parameters.h"
#include "support/InputError.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"

namespace nform {

static constexpr StringLiteral knobOpName = "transform.tune.knob";

std::optional<int64_t> numberIn(Attribute attribute) {
  auto integer = dyn_cast_if_present<IntegerAttr>(attribute);
  if (!integer)
    return std::nullopt;
  if (integer.getType().isInteger(1))
    return integer.getValue().getZExtValue();
  return integer.getValue().trySExtValue();
}

static StringRef selectionAttrName(Operation *op) {
  return op->getName().getStringRef() == knobOpName ? "selected"
                                                    : "selected_region_attr";
}

std::optional<Knob> Knob::of(Operation *op) {
  StringRef opName = op->getName().getStringRef();
  if (opName == "transform.tune.alternatives" && !op->getNumOperands())
    return Knob{op, op->getAttrOfType<StringAttr>("name"), std::nullopt,
                Range{0, static_cast<int64_t>(op->getNumRegions()) - 1, 1}};
  if (opName != knobOpName)
    return std::nullopt;
  Knob knob{op, op->getAttrOfType<StringAttr>("name")};
  if (auto list = op->getAttrOfType<ArrayAttr>("options"))
    knob.options.emplace(list.begin(), list.end());
  auto bounds = op->getAttrOfType<DictionaryAttr>("options");
  if (!bounds)
    return knob;
  std::optional<int64_t> min = numberIn(bounds.get("min"));
  std::optional<int64_t> max = numberIn(bounds.get("max"));
  int64_t step =
      bounds.contains("step") ? numberIn(bounds.get("step")).value_or(0) : 1;
  if (!min || !max || step < 1)
    throw InputError(op->getLoc(), "a range of options needs whole numbers "
                                   "'min' and 'max', and a 'step' above 0");
  knob.range = {*min, *max, step};
  return knob;
}

Attribute Knob::selected() const { return op->getAttr(selectionAttrName(op)); }

static std::string spellOption(Attribute option) {
  if (auto text = dyn_cast<StringAttr>(option))
    return text.str();
  std::string spelling;
  llvm::raw_string_ostream stream(spelling);
  option.print(stream, /*elideType=*/true);
  return spelling;
}

std::string Knob::describeOptions() const {
  if (options)
    return "one of " + llvm::join(llvm::map_range(*options, spellOption), ", ");
  if (!range)
    return "an attribute";
  std::string text = formatv("from {0} to {1}", range->min, range->max);
  if (range->step != 1)
    text += formatv(" in steps of {0}", range->step);
  return text;
}

void Knob::select(StringRef text) const {
  MLIRContext *context = op->getContext();
  auto parse = [&] {
    ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
    return parseAttribute(text, context);
  };
  Attribute value;
  int64_t number = 0;
  if (options) {
    for (Attribute option : *options)
      if (spellOption(option) == text || parse() == option)
        value = option;
  } else if (!range) {
    value = parse();
  } else if (llvm::to_integer(text, number, 10) && number >= range->min &&
             number <= range->max &&
             (static_cast<uint64_t>(number) - range->min) % range->step == 0) {
    value = Builder(context).getI64IntegerAttr(number);
  }
  if (!value)
    throw InputError(op->getLoc(), formatv("parameter '{0}' is {1}, not '{2}'",
                                           name, describeOptions(), text));
  op->setAttr(selectionAttrName(op), value);
}

void bindParameters(ModuleOp schedule,
                    const std::map<std::string, std::string> &values) {
  SmallVector<Operation *> all;
  schedule->walk<WalkOrder::PreOrder>(
      [&](Operation *op) { all.push_back(op); });
  std::vector<Knob> knobs;
  std::vector<std::string> names;
  for (Operation *op : all)
    if (std::optional<Knob> knob = Knob::of(op)) {
      names.push_back(knob->name.str());
      knobs.push_back(std::move(*knob));
    }
  for (const std::string &name : llvm::make_first_range(values))
    if (!llvm::is_contained(names, name))
      throw InputError(schedule.getLoc(), "the schedule has no parameter '" +
                                              name + "'" +
                                              suggestName(name, names));
  for (const Knob &knob : knobs) {
    if (auto given = values.find(knob.name.str()); given != values.end())
      knob.select(given->second);
    else if (knob.selected() && knob.range)
      knob.select(spellOption(knob.selected()));
    else if (!knob.selected())
      throw InputError(knob.op->getLoc(),
                       formatv("parameter '{0}' needs a value, {1}: pass "
                               "--param {0}=VALUE",
                               knob.name, knob.describeOptions()));
  }
}

} // namespace nform
