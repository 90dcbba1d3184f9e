#include "verify/local/FragmentProver.h"

#include "support/Codec.h"
#include "verify/ProofTrace.h"
#include "verify/driver/ProofStore.h"

#include "verify/local/StraightLine.h"
#include "verify/semantics/Semantics.h"
#include "llvm/ADT/StringExtras.h"
#include <cereal/types/utility.hpp>

namespace nform::local {

/// All that a proof depends on.
static std::string keyOf(const Fragment &fragment, const Options &options) {
  std::string cut;
  llvm::raw_string_ostream os(cut);
  os << fragment.mayAlias << fragment.cut.isConcurrent
     << fragment.cut.seesNaNBits << static_cast<int>(options.floats) << ' '
     << fragment.cut.facts.size() << ' ';
  for (const model::Cut::Input &input : fragment.cut.inputs)
    os << input.mayBePoison << input.mayBeSize << input.isDead << input.isOwned
       << input.isPrivate;
  for (auto [size, same] : fragment.cut.sameSizes)
    os << formatv(" {0}.{1}={2}.{3}", size.first, size.second, same.first,
                  same.second);
  for (const Assumption &fact : fragment.cut.assumptions) {
    os << '\n' << fact.text;
    for (Assumption::Quantity quantity : fact.quantities)
      os << ' ' << quantity.argument;
  }
  return digestOf({cut, printGeneric(*fragment.modules[Source]),
                   printGeneric(*fragment.modules[Target])});
}

/// Z3 alone, for a few scalar ops that have no choice of results.
static bool isProvedAsScalars(const Fragment &fragment, Budget budget) try {
  constexpr size_t mostOps = 12;
  constexpr uint64_t mostSteps = 500'000;
  Block &src = fragment.function(Source).front(),
        &tgt = fragment.function(Target).front();
  if (fragment.size > mostOps ||
      llvm::any_of(src.getArgumentTypes(), llvm::IsaPred<ShapedType>))
    return false;
  StraightLineProof proof(/*withPoison=*/true);
  for (auto [x, y] : llvm::zip(src.getArguments(), tgt.getArguments()))
    if (!proof.addInput(x, y))
      return false;
  for (Block *block : {&src, &tgt})
    for (Operation &op : block->without_terminator())
      if (!fragment.cut.facts.contains(&op) &&
          (!(isScalarwise(&op) || isa<arith::ConstantOp>(op)) ||
           isa<ShapedType>(op.getResult(0).getType()) ||
           !model::hasSemantics(&op) || !isTotal(&op) ||
           hasChoice(&op, fragment.cut.seesNaNBits) ||
           !proof.addOp(&op, block == &tgt)))
        return false;
  for (auto [x, y] :
       llvm::zip(src.back().getOperands(), tgt.back().getOperands()))
    if (!proof.addOutput(x, y))
      return false;
  budget.steps = budget.steps ? std::min(budget.steps, mostSteps) : mostSteps;
  return ProofTrace::step("tactic: Z3 on straight-line code", [&] {
    return proof.holds(budget) && !proof.isVacuous(budget);
  });
} catch (const z3::exception &) {
  return false;
}

const ProofAttempt &FragmentProver::attempt(const Fragment &fragment) {
  std::string key = keyOf(fragment, options);
  auto [entry, isNew] = attempts.try_emplace(key);
  ProofAttempt &found = entry->second;
  if (!isNew)
    return found;
  using Kept = std::pair<std::vector<std::string>, unsigned>;
  ProofStore store{options.proofCache};
  if (std::optional<std::string> kept = store.find(key)) {
    std::tie(found.assumptions, found.coveredSizes) = decode<Kept>(*kept);
    found.proved = true;
    return found;
  }
  ProofTrace::comment([&] {
    std::string text;
    llvm::raw_string_ostream os(text);
    os << fragment.function(Source) << '\n' << fragment.function(Target);
    return text;
  });
  Options own = options;
  own.mayAlias = fragment.mayAlias;
  own.assumptions.clear();
  // A wrong guess must leave time for a better one.
  own.budget = options.budget.share(0.5);
  found.proved = isProvedAsScalars(fragment, own.budget);
  if (!found.proved)
    found = proveAsOne(fragment.function(Source), fragment.function(Target),
                       own, &fragment.cut);
  if (found.proved)
    store.keep(key, encode(Kept(found.assumptions, found.coveredSizes)));
  return found;
}

/// `text` with the names of the fragment's arguments and its own replaced.
static std::string reword(StringRef text, const Fragment &fragment,
                          const Setting &setting, StringRef subject) {
  std::string result;
  while (!text.empty()) {
    StringRef rest = text;
    unsigned number = 0;
    bool startsWord = result.empty() || !llvm::isAlnum(result.back());
    if (rest.consume_front(("@" + Fragment::name).str())) {
      result += subject;
    } else if (startsWord && rest.consume_front("arg") &&
               !rest.consumeInteger(10, number) &&
               number < fragment.inputs.size()) {
      Value input = fragment.inputs[number];
      std::optional<unsigned> argument = setting.argumentOf(input);
      result += argument ? formatv("arg{0}", *argument).str()
                         : formatv("the value on line {0}",
                                   Position(input.getLoc()).line)
                               .str();
    } else {
      result += text.front();
      rest = text.drop_front();
    }
    text = rest;
  }
  return result;
}

static Hint asHintOfFunction(const Hint &hint, const Fragment &fragment,
                             const Setting &setting) {
  auto argument = [&](unsigned input) {
    return setting.argumentOf(fragment.inputs[input]);
  };
  Hint result;
  for (const auto &[input, value] : hint.scalars)
    if (auto own = argument(input))
      result.scalars[*own] = value;
  for (auto [size, value] : hint.sizes)
    if (auto own = argument(size.first))
      result.sizes[{*own, size.second}] = value;
  for (const Hint::Element &element : hint.elements)
    if (auto own = argument(element.argument))
      result.elements.push_back({*own, element.indices, element.value});
  return result;
}

bool FragmentProver::prove(const Fragment &fragment, const Setting &setting,
                           bool isNested) {
  unsigned line = Position(fragment.function(Source).getLoc()).line;
  const ProofAttempt *found = nullptr;
  ProofTrace::step(
      [&] { return formatv("the fragment at line {0}", line).str(); },
      [&] { return (found = &attempt(fragment))->proved; });
  FunctionOpInterface function = setting.functions[Source];
  std::string subject = "@" + function.getName().str();
  if (!found->proved) {
    summary.ranOut |= found->ranOut;
    if (!summary.findings.empty())
      return false;
    for (Finding finding : found->findings) {
      finding.message = reword(finding.message, fragment, setting, subject);
      summary.findings.push_back(std::move(finding));
    }
    for (const Hint &hint : found->hints)
      if (!setting.isCallee)
        summary.hints.push_back(asHintOfFunction(hint, fragment, setting));
    return false;
  }
  summary.findings.clear();
  summary.hints.clear();
  if (isNested)
    subject = formatv("line {0} of {1}", line, subject);
  // Limits on the size of a tile say little of the function's inputs.
  if (!fragment.isInTile) {
    limited += found->coveredSizes != ~0U;
    covered &= found->coveredSizes;
  }
  bool hasArguments = llvm::any_of(fragment.inputs, [&](Value input) {
    return isa<BaseMemRefType>(input.getType()) && setting.argumentOf(input);
  });
  for (const std::string &text : found->assumptions) {
    if (text == argumentsDoNotOverlap && (!hasArguments || setting.isCallee))
      continue;
    assume(llvm::is_contained(options.assumptions, text)
               ? text
               : reword(text, fragment, setting, subject));
  }
  return true;
}

void FragmentProver::assume(const std::string &text) {
  if (assumed.insert(text).second)
    summary.assumptions.push_back(text);
}

} // namespace nform::local
