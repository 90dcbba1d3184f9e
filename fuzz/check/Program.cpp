#include "fuzz/check/Program.h"

#include "fuzz/Results.h"
#include "schedule/Apply.h"
#include "support/Files.h"
#include "support/InputError.h"
#include "support/Validity.h"

namespace nform::fuzz {
namespace json = llvm::json;

static constexpr int inputsVersion = 1;

static OwningOpRef<ModuleOp> parseText(const std::string &text, StringRef name,
                                       MLIRContext &context) {
  return parseModule(llvm::MemoryBuffer::getMemBuffer(text, name), context);
}

Program Program::of(const GeneratedSample &sample, uint64_t seed,
                    MLIRContext &context) {
  return {parseText(sample.payload, "<generated>", context),
          sample.schedule.empty()
              ? nullptr
              : parseText(sample.schedule, "<generated schedule>", context),
          sample.entry,
          sample.sizes,
          sample.mayAlias,
          seed};
}

/// An argument's size is its value, its shape, or null.
static bool readSizes(const json::Array &lists, std::vector<Sizes> &sizes) {
  constexpr int64_t maxExtent = 1 << 20;
  for (const json::Value &list : lists) {
    if (!list.getAsArray())
      return false;
    Sizes &arguments = sizes.emplace_back();
    for (const json::Value &entry : *list.getAsArray()) {
      ArgumentSize &size = arguments.emplace_back(entry.getAsInteger());
      std::vector<int64_t> shape;
      json::Path::Root root;
      if (!size.value && !entry.getAsNull() && !fromJSON(entry, shape, root))
        return false;
      if (llvm::any_of(shape, [](int64_t n) { return n < 0 || n > maxExtent; }))
        return false;
      size.shape.assign(shape.begin(), shape.end());
    }
  }
  return true;
}

static void readInputs(StringRef line, const Position &where,
                       Program &program) {
  json::Value value =
      llvm::expectedToOptional(json::parse(line)).value_or(nullptr);
  json::Path::Root root;
  json::ObjectMapper object(value, root);
  int version = 0;
  if (object && object.map("version", version) && version != inputsVersion)
    throw InputError(where,
                     formatv("these inputs have version {0}, and this nform "
                             "reads version {1}",
                             version, inputsVersion));
  const json::Array *sizes =
      version ? value.getAsObject()->getArray("sizes") : nullptr;
  if (!sizes || !readSizes(*sizes, program.sizes) ||
      !object.map("entry", program.entry) ||
      !object.map("may_alias", program.mayAlias) ||
      !object.map("seed", program.seed))
    throw InputError(where, "these inputs are malformed; without this line, "
                            "inputs are searched for");
}

Program Program::parse(StringRef text, StringRef name, MLIRContext &context) {
  Program program{parseText(text.str(), name, context)};
  program.schedule = takeSchedule(*program.payload);
  std::string start = (inputsComment + "{").str();
  SmallVector<StringRef> lines;
  text.split(lines, '\n', headerLines);
  for (auto [index, line] : llvm::enumerate(lines))
    if (index < headerLines && line.starts_with(start))
      readInputs(line.drop_front(inputsComment.size()),
                 Position(name.str(), index + 1, 1), program);
  return program;
}

Program Program::clone() const {
  return {payload.get().clone(),
          schedule ? schedule.get().clone() : nullptr,
          entry,
          sizes,
          mayAlias,
          seed};
}

Program Program::withText(StringRef text) const {
  OwningOpRef<ModuleOp> module =
      parseText(std::string(headerLines, '\n') + text.str(),
                Discovery::programFile, *payload.get().getContext());
  OwningOpRef<ModuleOp> steps = takeSchedule(*module);
  return {std::move(module), std::move(steps), entry, sizes, mayAlias, seed};
}

std::string Program::text() const {
  if (!schedule)
    return printOp(payload.get());
  Program copy = clone();
  copy.payload->push_back(copy.schedule.release());
  return printOp(*copy.payload);
}

std::string Program::inputs() const {
  json::Array lists;
  for (const Sizes &arguments : sizes)
    lists.push_back(json::Array(
        llvm::map_range(arguments, [](const ArgumentSize &size) -> json::Value {
          if (size.shape.empty())
            return size.value;
          return json::Array(size.shape);
        })));
  return formatv("{0}", json::Value(json::Object{{"version", inputsVersion},
                                                 {"entry", jsonText(entry)},
                                                 {"sizes", std::move(lists)},
                                                 {"may_alias", mayAlias},
                                                 {"seed", seed}}));
}

uint64_t Program::countOps() const {
  uint64_t count = 0;
  payload.get().getBody()->walk([&](Operation *) { ++count; });
  return count;
}

std::optional<Finding> findInvalid(Operation *root) {
  std::optional<Finding> first;
  ScopedDiagnosticHandler handler(root->getContext(), [&](Diagnostic &found) {
    if (!first && found.getSeverity() == DiagnosticSeverity::Error)
      first = Finding::fromDiagnostic(found);
  });
  if (succeeded(verifyMadeIr(root)))
    return std::nullopt;
  return first.value_or(Finding::error(root->getLoc(), "the IR is not valid"));
}

} // namespace nform::fuzz
