#include "schedule/lint/Enabler.h"

#include "support/Files.h"
#include "support/InputError.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "llvm/ADT/StringExtras.h"

namespace nform {
namespace {
/// Upstream's steps towards a form. `{0}` is a handle to functions, and `{1}` a
/// fresh name.
struct UpstreamSteps {
  StringRef form;
  StringRef summary;
  StringRef steps;
};
} // namespace

static constexpr StringRef cleanUpSteps =
    "transform.apply_patterns to {0} {{\n"
    "  transform.apply_patterns.linalg.tiling_canonicalization\n"
    "  transform.apply_patterns.scf.for_loop_canonicalization\n"
    "  transform.apply_patterns.canonicalization\n"
    "} {{apply_cse} : !transform.any_op";

static constexpr UpstreamSteps recipes[] = {
    {"folded", "canonicalization and CSE", cleanUpSteps},
    {"static-tiles", "canonicalization and CSE", cleanUpSteps},
    {"hoisted", "loop-invariant code motion",
     "{1} = transform.structured.match interface{{LoopLikeInterface} in {0} : "
     "(!transform.any_op) -> !transform.any_op\n"
     "transform.apply_licm to {1} : !transform.any_op"},
    {"view-free", "folding of views",
     "transform.apply_patterns to {0} {{\n"
     "  transform.apply_patterns.memref.fold_memref_alias_ops\n"
     "  transform.apply_patterns.tensor.fold_tensor_subset_ops\n"
     "} : !transform.any_op"},
};

static const UpstreamSteps *recipeFor(const Enabler &enabler,
                                      const FormClause &form) {
  const UpstreamSteps *found =
      llvm::find_if(recipes, [&](const UpstreamSteps &recipe) {
        return recipe.form == form.form;
      });
  return enabler.normalize || found == std::end(recipes) ? nullptr : found;
}

std::vector<std::string> Enabler::spell(StringRef handle,
                                        StringRef prefix) const {
  Type type = before->getOperand(operand).getType();
  std::string text, functions;
  llvm::raw_string_ostream os(text);
  StringRef lastSteps;
  for (auto [index, clause] : llvm::enumerate(forms)) {
    const UpstreamSteps *recipe = recipeFor(*this, clause);
    if (!recipe) {
      os << "transform.nform.normalize " << handle << " to "
         << StringAttr::get(type.getContext(), clause.form)
         << (clause.extent == Extent::Function ? " in_function"
             : clause.extent == Extent::Nest   ? " in_nest"
                                               : "")
         << (clause.preferred ? " if_possible" : "") << " : " << type << '\n';
      lastSteps = "";
      continue;
    }
    if (functions.empty()) {
      functions = prefix.str() + "_func";
      os << functions
         << (isInsideFunction ? formatv(" = transform.get_parent_op {0} "
                                        "{{isolated_from_above, deduplicate}",
                                        handle)
                              : formatv(" = transform.structured.match "
                                        "ops{{[\"func.func\"]} in {0}",
                                        handle))
         << " : (" << type << ") -> !transform.any_op\n";
    }
    if (std::exchange(lastSteps, recipe->steps) != recipe->steps)
      os << formatv(false, recipe->steps.str().c_str(), functions,
                    prefix + "_loops" + Twine(index))
         << '\n';
  }
  auto lines = llvm::split(StringRef(text).rtrim(), '\n');
  return {lines.begin(), lines.end()};
}

std::string Enabler::describe() const {
  std::vector<std::string> parts;
  for (const FormClause &clause : forms) {
    const UpstreamSteps *recipe = recipeFor(*this, clause);
    std::string part =
        recipe ? recipe->summary.str() : "normalizing to '" + clause.form + "'";
    if (!llvm::is_contained(parts, part))
      parts.push_back(part);
  }
  return llvm::join(parts, ", then ");
}

LogicalResult Enabler::insert() const {
  Value handle = before->getOperand(operand);
  std::string text = formatv(
      "module attributes {{transform.with_named_sequence} {{\n"
      "transform.named_sequence @s(%h: {0} {{transform.readonly}) {{\n{1}\n"
      "transform.yield\n}\n}",
      handle.getType(), llvm::join(spell("%h", "%e"), "\n"));
  auto parsed = parseSourceString<ModuleOp>(text, before->getContext());
  if (!parsed)
    return failure();
  Block &steps = parsed->getBody()->front().getRegion(0).front();
  IRMapping mapping;
  mapping.map(steps.getArgument(0), handle);
  OpBuilder builder(before);
  for (Operation &step : steps.without_terminator())
    builder.clone(step, mapping)->setLoc(before->getLoc());
  return success();
}

std::vector<Operation *> scriptOps(Operation *schedule) {
  std::vector<Operation *> ops;
  schedule->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op->getName().getDialectNamespace() == "transform")
      ops.push_back(op);
  });
  return ops;
}

namespace {
/// Edits the text of a script by op, with the parser's record of where each
/// op and each use of a value is.
class ScriptEditor {
public:
  ScriptEditor(StringRef path, StringRef original, ModuleOp schedule);

  void remove(ArrayRef<Operation *> steps);
  void insert(const Enabler &enabler);
  std::string finish();

private:
  size_t offsetOf(SMLoc loc) const { return loc.getPointer() - text.data(); }
  /// Where the op starts, results included.
  size_t startOf(Operation *twin) const;
  size_t lineStartAt(size_t offset) const {
    return text.take_front(offset).rfind('\n') + 1;
  }
  /// The name of a value, or of the operand that stands in for it.
  std::string nameOf(Value twin) const;

  llvm::SourceMgr sources;
  StringRef text, lineEnd;
  Block parsed;
  AsmParserState state;
  /// From the ops of the schedule to those in `parsed`.
  DenseMap<Operation *, Operation *> twins;
  DenseSet<Operation *> removed;
  /// Each start and end with its new text. Those that start together keep their
  /// order.
  std::multimap<std::pair<size_t, size_t>, std::string> edits;
  unsigned prefixes = 0;
};
} // namespace

ScriptEditor::ScriptEditor(StringRef path, StringRef original,
                           ModuleOp schedule) {
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(original, path), SMLoc());
  text = sources.getMemoryBuffer(sources.getMainFileID())->getBuffer();
  lineEnd = text.contains("\r\n") ? "\r\n" : "\n";
  if (failed(
          parseAsmSourceFile(sources, &parsed, schedule.getContext(), &state)))
    throw InputError(path.str(), "--fix needs a schedule in text form");
  std::vector<Operation *> reread;
  for (Operation &op : parsed)
    llvm::append_range(reread, scriptOps(&op));
  twins.insert_range(llvm::map_range(
      llvm::zip_equal(scriptOps(schedule), reread),
      [](auto ops) { return std::pair(std::get<0>(ops), std::get<1>(ops)); }));
}

size_t ScriptEditor::startOf(Operation *twin) const {
  const AsmParserState::OperationDefinition &definition = *state.getOpDef(twin);
  return offsetOf(definition.resultGroups.empty()
                      ? definition.loc.Start
                      : definition.resultGroups[0].definition.loc.Start);
}

std::string ScriptEditor::nameOf(Value twin) const {
  while (removed.contains(twin.getDefiningOp()))
    twin = twin.getDefiningOp()->getOperand(0);
  auto spelled = [&](SMRange range) {
    return text.slice(offsetOf(range.Start), offsetOf(range.End)).str();
  };
  if (auto argument = dyn_cast<BlockArgument>(twin))
    return spelled(state.getBlockDef(argument.getOwner())
                       ->arguments[argument.getArgNumber()]
                       .loc);
  unsigned number = cast<OpResult>(twin).getResultNumber();
  const auto &groups = state.getOpDef(twin.getDefiningOp())->resultGroups;
  const auto &group = *llvm::find_if(llvm::reverse(groups), [&](auto &entry) {
    return entry.startIndex <= number;
  });
  unsigned end = &group == &groups.back()
                     ? twin.getDefiningOp()->getNumResults()
                     : std::next(&group)->startIndex;
  number -= group.startIndex;
  return spelled(group.definition.loc) +
         (end - group.startIndex > 1 ? "#" + std::to_string(number) : "");
}

void ScriptEditor::remove(ArrayRef<Operation *> steps) {
  for (Operation *step : steps)
    removed.insert(twins.lookup(step));
  for (Operation *twin : removed) {
    const AsmParserState::OperationDefinition &definition =
        *state.getOpDef(twin);
    size_t start = startOf(twin), end = offsetOf(definition.scopeLoc.End);
    size_t lineStart = lineStartAt(start);
    size_t nextLine = std::min(text.find('\n', end), text.size() - 1) + 1;
    if (text.slice(lineStart, start).trim().empty() &&
        text.slice(end, nextLine).trim().empty())
      std::tie(start, end) = std::pair(lineStart, nextLine);
    edits.insert({{start, end}, ""});
    for (const auto &group : definition.resultGroups)
      for (SMRange use : group.definition.uses) {
        size_t useEnd = offsetOf(use.End);
        useEnd += text.substr(useEnd).starts_with("#0") ? 2 : 0;
        edits.insert(
            {{offsetOf(use.Start), useEnd}, nameOf(twin->getResult(0))});
      }
  }
}

void ScriptEditor::insert(const Enabler &enabler) {
  std::string prefix;
  do
    prefix = "%enabler" + std::to_string(++prefixes);
  while (text.contains(prefix));
  Operation *twin = twins.lookup(enabler.before);
  size_t start = startOf(twin);
  StringRef indent = text.substr(lineStartAt(start)).take_while([](char c) {
    return c == ' ' || c == '\t';
  });
  std::string lines;
  for (const std::string &line :
       enabler.spell(nameOf(twin->getOperand(enabler.operand)), prefix))
    lines += (line + lineEnd + indent).str();
  edits.insert({{start, start}, lines});
}

std::string ScriptEditor::finish() {
  std::string result;
  size_t copied = 0;
  for (const auto &[range, replacement] : edits) {
    // A use in a step that is removed needs no new name.
    if (range.first < copied)
      continue;
    result += text.slice(copied, range.first);
    result += replacement;
    copied = range.second;
  }
  return result + text.drop_front(copied).str();
}

std::string repairText(StringRef path, StringRef text, ModuleOp schedule,
                       const Repairs &repairs) {
  constexpr StringRef byteOrderMark = "\xEF\xBB\xBF";
  std::string result =
      text.consume_front(byteOrderMark) ? byteOrderMark.str() : "";
  ScriptEditor editor(path, text, schedule);
  editor.remove(repairs.removals);
  for (const Enabler &enabler : repairs.insertions)
    editor.insert(enabler);
  result += editor.finish();
  try {
    parseModule(llvm::MemoryBuffer::getMemBufferCopy(result, path),
                *schedule.getContext());
  } catch (const InputError &error) {
    throw InputError(
        path.str(),
        Twine("--fix would break the schedule, and left it alone: ") +
            error.what());
  }
  return result;
}

} // namespace nform
