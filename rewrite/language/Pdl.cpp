#include "rewrite/language/Pdl.h"

#include "rewrite/Patterns.h"
#include "rewrite/language/TermParser.h"
#include "rewrite/term/Match.h"
#include "support/Files.h"
#include "support/InputError.h"
#include "support/Isolate.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/PDL/IR/PDLOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

namespace nform {

bool isPatternFile(StringRef path) {
  return llvm::is_contained({".pdll", ".pdl", ".mlir", ".mlirbc"},
                            llvm::sys::path::extension(path));
}

static OwningOpRef<ModuleOp> translatePdll(StringRef path,
                                           MLIRContext &context) {
  namespace fs = llvm::sys::fs;
  using llvm::sys::path::parent_path;
  (void)readFile(path);
  llvm::ErrorOr<std::string> tool = llvm::sys::findProgramByName(
      "mlir-pdll-" + std::to_string(LLVM_VERSION_MAJOR));
  if (!tool)
    tool = llvm::sys::findProgramByName("mlir-pdll");
  SmallString<128> installed;
  if (!tool || fs::real_path(*tool, installed))
    throw InputError(path.str(), "PDLL needs mlir-pdll, which is not on PATH");
  std::string upstream =
      (parent_path(parent_path(installed)) + "/include").str();
  StringRef folder = parent_path(path).empty() ? "." : parent_path(path);
  ToolResult compiler =
      runTool({*tool, "-x", "mlir", "-I", folder.str(), "-I", upstream, "--",
               path.str()},
              {.deadline = Budget::Clock::now() + std::chrono::minutes(1)});
  if (compiler.ending != ProcessResult::Returned)
    throw InputError(path.str(), "mlir-pdll fails:\n" +
                                     StringRef(compiler.printed).rtrim());
  return parseModule(
      llvm::MemoryBuffer::getMemBufferCopy(compiler.output, path), context);
}

namespace {

/// Spells a PDL pattern in the rule language, where that can say the same.
class EquationWriter {
public:
  /// Empty if it cannot.
  std::string write(pdl::PatternOp pattern) {
    pdl::RewriteOp rewrite = pattern.getRewriter();
    auto replacements = rewrite.getBodyRegion().getOps<pdl::ReplaceOp>();
    if (!rewrite.getRoot() || !llvm::hasSingleElement(replacements))
      return "";
    pdl::ReplaceOp replace = *replacements.begin();
    if (replace.getOpValue() != rewrite.getRoot() ||
        replace->getNumOperands() != 2)
      return "";
    std::string text = term(rewrite.getRoot());
    text += " => " + term(replace->getOperand(1));
    // An op that neither side reaches is a further condition or effect.
    pattern.walk([&](Operation *op) {
      if (isa<pdl::OperationOp, pdl::EraseOp>(op) && !written.contains(op))
        fits = false;
    });
    return fits ? text : "";
  }

private:
  std::string unfit() {
    fits = false;
    return "";
  }
  std::string nameOf(StringRef prefix, Value value) {
    return formatv("{0}{1}", prefix,
                   numbers.try_emplace(value, numbers.size()).first->second);
  }

  std::string annotation(Value type) {
    if (auto range = type.getDefiningOp<pdl::TypesOp>())
      return range.getConstantTypes() ? unfit() : ": " + nameOf("T", type);
    auto single = type.getDefiningOp<pdl::TypeOp>();
    if (!single)
      return unfit();
    if (std::optional<Type> fixed = single.getConstantType())
      return formatv(": {0}", *fixed);
    return ": " + nameOf("T", type);
  }

  std::string term(Value value) {
    Operation *source = value.getDefiningOp();
    // Sharing can make the tree far larger than the pattern.
    if (!fits || ++size > Lexer::maxNesting)
      return unfit();
    if (auto operand = dyn_cast<pdl::OperandOp>(source))
      return nameOf("x", value) +
             (operand.getValueType() ? annotation(operand.getValueType()) : "");
    if (auto result = dyn_cast<pdl::ResultOp>(source))
      return result.getIndex() ? unfit() : term(result.getParent());
    if (auto results = dyn_cast<pdl::ResultsOp>(source))
      return results.getIndex().value_or(0) ? unfit()
                                            : term(results.getParent());
    auto op = dyn_cast<pdl::OperationOp>(source);
    if (!op || !op.getOpName() || op.getTypeValues().size() > 1 ||
        op.getAttributeValues().size() > 1)
      return unfit();
    written.insert(op);
    return operation(op);
  }

  std::string operation(pdl::OperationOp op) {
    StringRef name = *op.getOpName(), attributeName;
    Attribute attribute;
    if (!op.getAttributeValues().empty()) {
      attributeName = cast<StringAttr>(op.getAttributeValueNames()[0]);
      auto given = op.getAttributeValues()[0].getDefiningOp<pdl::AttributeOp>();
      attribute = given ? given.getValueAttr() : Attribute();
      if (!attribute)
        return unfit();
    }
    std::string type =
        op.getTypeValues().empty() ? "" : annotation(op.getTypeValues()[0]);
    auto integer = dyn_cast_if_present<IntegerAttr>(attribute);
    if (name == "arith.constant" && attributeName == "value")
      return constant(attribute);

    std::string text = name.str();
    if (name == "arith.cmpi" && attributeName == "predicate" && integer &&
        integer.getValue().ule(arith::getMaxEnumValForCmpIPredicate()))
      text += formatv("<{0}>", stringifyEnum(arith::CmpIPredicate(
                                   integer.getValue().getZExtValue())));
    else if (attribute)
      return unfit();
    auto operands = llvm::map_to_vector(
        op.getOperandValues(), [&](Value operand) { return term(operand); });
    return text + "(" + llvm::join(operands, ", ") + ")" + type;
  }

  std::string constant(Attribute attribute) {
    SmallString<32> digits;
    if (auto integer = dyn_cast<IntegerAttr>(attribute))
      integer.getValue().toStringSigned(digits);
    else if (auto real = dyn_cast<FloatAttr>(attribute))
      digits = formatv("{0:e17}", real.getValueAsDouble()).str();
    else
      return unfit();
    return formatv("const {0}: {1}", digits,
                   cast<TypedAttr>(attribute).getType());
  }

  bool fits = true;
  unsigned size = 0;
  DenseMap<Value, unsigned> numbers;
  DenseSet<Operation *> written;
};

} // namespace

static std::shared_ptr<const TermRule> asEquation(pdl::PatternOp pattern) {
  Lexer lexer("", EquationWriter().write(pattern));
  try {
    auto equation = parseEquation(lexer, pattern.getContext());
    return lexer.atEnd() && equation->elementwise ? equation : nullptr;
  } catch (const InputError &) {
    return nullptr;
  }
}

static Rule asPatternRule(std::string name, pdl::PatternOp pattern) {
  // The rule may outlive this context, so it keeps the text.
  OwningOpRef<ModuleOp> alone = ModuleOp::create(pattern.getLoc());
  alone->push_back(pattern->clone());
  return makePatternRule(std::move(name), "A PDL pattern",
                         [text = printOp(*alone)](RewritePatternSet &patterns) {
                           if (auto module = parseSourceString<ModuleOp>(
                                   text, patterns.getContext()))
                             patterns.add(PDLPatternModule(std::move(module)));
                         });
}

std::vector<Rule> readPatternFile(StringRef path, MLIRContext &context) {
  OwningOpRef<ModuleOp> module = path.ends_with(".pdll")
                                     ? translatePdll(path, context)
                                     : readModule(path, context);
  std::multimap<unsigned, pdl::PatternOp, std::greater<>> patterns;
  Operation *native = nullptr;
  module->walk([&](Operation *op) {
    if (auto pattern = dyn_cast<pdl::PatternOp>(op))
      patterns.emplace(pattern.getBenefit(), pattern);
    auto rewrite = dyn_cast<pdl::RewriteOp>(op);
    if (isa<pdl::ApplyNativeConstraintOp, pdl::ApplyNativeRewriteOp>(op) ||
        (rewrite && rewrite.getName()))
      native = op;
  });
  if (native)
    throw InputError(native->getLoc(),
                     "this pattern calls native code, which nform cannot load");
  if (patterns.empty())
    throw InputError(path.str(), "this file holds no PDL pattern");

  std::vector<Rule> rules;
  for (pdl::PatternOp pattern : llvm::make_second_range(patterns)) {
    std::string name = pattern.getSymName().value_or("").str();
    if (name.empty())
      name = formatv("{0}-{1}", llvm::sys::path::stem(path), rules.size() + 1);
    auto equation = asEquation(pattern);
    rules.push_back(equation ? makeTermRule(name, equation)
                             : asPatternRule(name, pattern));
    rules.back().position = pattern.getLoc();
  }
  return rules;
}

} // namespace nform
