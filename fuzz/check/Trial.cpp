#include "fuzz/check/Trial.h"

#include "fuzz/check/Worker.h"
#include "rewrite/Scope.h"
#include "support/Files.h"
#include "verify/driver/Pairing.h"

#include "mlir/Rewrite/PatternApplicator.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/StringExtras.h"

namespace nform::fuzz {

std::map<StringRef, int> opBalance(Operation *before, Operation *after) {
  llvm::SmallDenseMap<OperationName, int, 32> counts;
  before->walk([&](Operation *op) { --counts[op->getName()]; });
  after->walk([&](Operation *op) { ++counts[op->getName()]; });
  std::map<StringRef, int> balance;
  for (auto [name, count] : counts)
    if (count)
      balance[name.getStringRef()] = count;
  return balance;
}

std::string gistOf(StringRef text) {
  constexpr size_t longest = 100;
  std::string gist;
  for (text = text.trim().split('\n').first;
       !text.empty() && gist.size() < longest;) {
    if (llvm::isDigit(text.front()) &&
        (gist.empty() || !llvm::isAlpha(gist.back()))) {
      text = text.drop_while(llvm::isAlnum);
      gist += 'N';
      continue;
    }
    gist += static_cast<unsigned char>(text.front()) < ' ' ? ' ' : text.front();
    text = text.drop_front();
  }
  return llvm::json::isUTF8(gist) ? gist : llvm::json::fixUTF8(gist);
}

Trial::Trial(const Program &program, const Options &granted, Oracle oracle,
             Rigor rigor)
    : program(program), options(granted), oracle(oracle), rigor(rigor),
      granted(granted) {
  constexpr uint64_t proofSteps = 200'000, subjectSteps = 400'000;
  options.mayAlias |= program.mayAlias;
  options.testsRules = true;
  proofOptions = options;
  if (granted.budget.steps)
    return;
  options.budget.steps = subjectSteps;
  proofOptions.budget.steps = proofSteps * (rigor == Rigor::Final ? 10 : 1);
}

bool Trial::runs(FunctionOpInterface function) const {
  return program.entry.empty() ? function.isPublic() && !function.isExternal()
                               : function.getName() == program.entry;
}

std::vector<Sizes> Trial::sizesFor(FunctionOpInterface function) const {
  return program.entry.empty() ? findSizes(function, options) : program.sizes;
}

bool Trial::fail(StringRef property, const Twine &culprit, Finding finding,
                 Operation *after) {
  fault = {property.str(), culprit.str(), std::move(finding)};
  if (after && rigor != Rigor::Shrinking)
    fault->after = printOp(after);
  return false;
}

/// What the verifier objects to, without the types that it quotes.
static std::string complaintOf(StringRef message) {
  auto [op, rest] = message.split(" op ");
  if (rest.empty())
    std::swap(op, rest);
  rest = rest.take_until([](char c) { return StringRef("'(:").contains(c); });
  return gistOf((op + " " + rest).str());
}

bool Trial::judge(const Actor &step, ModuleOp before, ModuleOp after) {
  // To verify what a step has left dangling may crash.
  announce(step);
  if (isSameOp(before, after))
    return true;
  changed = true;
  if (std::optional<Finding> error = findInvalid(after)) {
    fail("invalid-ir", step.name + ": " + complaintOf(error->message), *error);
    fault->isInNform = step.kind != Actor::Foreign;
  } else {
    fault = compare(step, before, after);
  }
  if (!fault)
    return true;
  if (rigor != Rigor::Shrinking)
    fault->after = printOp(after);
  for (auto [name, more] : opBalance(before, after))
    if (more < 0)
      fault->removed.push_back(name.str());
  return false;
}

bool Trial::judgeGiven(const Actor &step, ModuleOp before, ModuleOp after) {
  bool hadChanged = std::exchange(changed, false),
       hadCompared = std::exchange(compared, false);
  unsigned oldProofs = proofs, oldGaps = gaps;
  bool isFine = judge(step, before, after);
  bool isChecked = !isFine || compared || proofs > oldProofs || gaps == oldGaps;
  bool isAsked =
      !isFine ||
      (progress.advance(before, changed ? after : before, options.proveUntil) &&
       (step.kind == Actor::Foreign || !progress.hasLeftLoops));
  if (isAsked) {
    StepSeen &seen = givenSteps[step.name];
    seen.changed |= changed;
    seen.checked |= changed && isChecked;
  }
  changed |= hadChanged;
  compared |= hadCompared;
  return isFine;
}

bool Trial::checkLowering(const Finding &problem) {
  for (auto [index, note] : llvm::enumerate(problem.notes)) {
    StringRef step = note.message;
    if (!step.consume_front("in the lowering step "))
      continue;
    StringRef why = index ? problem.notes[index - 1].message : problem.message;
    // As where `materialize_in_destination` asks for the impossible.
    if (why.contains("not bufferizable"))
      continue;
    if (why.contains("is blocked: "))
      why = why.split("is blocked: ").second;
    fail("stuck", "the lowering step " + step + ": " + complaintOf(why),
         problem);
    fault->isSubtle = true;
    return false;
  }
  return true;
}

bool Trial::differs(ModuleOp before, ModuleOp after) const {
  Trial other(program, granted,
              fault && fault->isSubtle ? Oracle::Prover : Oracle::Interpreter,
              Rigor::Shrinking);
  return other.compare({}, before, after).has_value();
}

void Trial::noteOps(ModuleOp before, ModuleOp after) {
  for (auto [name, more] : opBalance(before, after))
    fired.insert(((more < 0 ? "removes " : "makes ") + name).str());
}

static std::string patternName(const tracing::Action &action) {
  std::string text;
  llvm::raw_string_ostream os(text);
  action.print(os);
  StringRef name = StringRef(text).split("pattern: ").second.split('<').first;
  name = name.substr(name.rfind(':') + 1);
  auto *root = cast<Operation *>(action.getContextIRUnits().front());
  return formatv("pattern {0}{1}on {2}", name, name.empty() ? "" : " ",
                 root->getName());
}

/// Folds the ops of `start` one at a time, and names the first that goes wrong.
static std::optional<StringRef> findWrongFolder(ModuleOp start,
                                                const Trial &trial) {
  bool wasInvalid = trial.fault->property == "invalid-ir";
  OwningOpRef<ModuleOp> module = start.clone();
  auto config =
      GreedyRewriteConfig().setStrictness(GreedyRewriteStrictness::ExistingOps);
  // Counted from the end, since a fold may add a constant before its op.
  for (size_t left = opsIn(*module).size(); left > 0; --left) {
    std::vector<Operation *> ops = opsIn(*module);
    if (left > ops.size() || ops[ops.size() - left]->getNumRegions())
      continue;
    Operation *op = ops[ops.size() - left];
    StringRef name = op->getName().getStringRef();
    OwningOpRef<ModuleOp> before = module->clone();
    bool hasFolded = false;
    announce({("the folder of " + name).str(), Actor::Foreign});
    (void)applyOpPatternsGreedily(op, {}, config, &hasFolded);
    if (!hasFolded)
      continue;
    if (findInvalid(*module))
      return wasInvalid ? std::optional(name) : std::nullopt;
    if (!wasInvalid && trial.differs(*before, *module))
      return name;
  }
  return std::nullopt;
}

/// Changes with any edit. `OperationFingerPrint` does too, but with SHA-1.
static llvm::hash_code hashOfState(ModuleOp module) {
  llvm::hash_code hash(0);
  module.walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, op, op->getBlock(), op->getName(),
                              op->getRawDictionaryAttrs(), op->hashProperties(),
                              llvm::hash_combine_range(op->getOperands()),
                              llvm::hash_combine_range(op->getResultTypes()));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        hash = llvm::hash_combine(
            hash, llvm::hash_combine_range(block.getArgumentTypes()));
  });
  return hash;
}

void Trial::blamePattern(ModuleOp start, function_ref<void(ModuleOp)> repeat) {
  bool isInvalid = fault->property == "invalid-ir";
  if (!isInvalid && (fault->property != "miscompile" || fault->isPinned))
    return;
  auto blame = [&](const Twine &culprit) {
    fault->finding.addNote({}, "that runs in " + fault->culprit);
    fault->culprit = culprit.str();
    fault->isPinned = true;
  };
  bool hasTriedPatterns = false;
  struct Rewrite {
    std::string pattern;
    std::shared_ptr<OwningOpRef<ModuleOp>> before, after;
  };
  constexpr size_t maxRewrites = 200;
  std::vector<Rewrite> rewrites;
  OwningOpRef<ModuleOp> module = start.clone();
  // The IR as it is now, or null while a conversion has it in pieces.
  std::shared_ptr<OwningOpRef<ModuleOp>> latest;
  std::optional<llvm::hash_code> seen;
  auto look = [&] {
    llvm::hash_code now = hashOfState(*module);
    if (seen != now)
      latest = findInvalid(*module)
                   ? nullptr
                   : std::make_shared<OwningOpRef<ModuleOp>>(module->clone());
    seen = now;
    return latest;
  };
  start.getContext()->registerActionHandler(
      [&](function_ref<void()> apply, const tracing::Action &action) {
        if (action.getTag() != ApplyPatternAction::tag ||
            rewrites.size() >= maxRewrites)
          return apply();
        hasTriedPatterns = true;
        if (isInvalid)
          return apply();
        Rewrite rewrite{patternName(action), look()};
        apply();
        rewrite.after = look();
        if (rewrite.before && rewrite.after && rewrite.before != rewrite.after)
          rewrites.push_back(std::move(rewrite));
      });
  repeat(*module);
  start.getContext()->registerActionHandler(nullptr);
  for (const Rewrite &rewrite : rewrites)
    if (differs(**rewrite.before, **rewrite.after))
      return blame(rewrite.pattern);
  // A step that neither drives patterns nor removed the op has not folded it.
  if (std::optional<StringRef> op = findWrongFolder(start, *this);
      op && (hasTriedPatterns || llvm::is_contained(fault->removed, *op)))
    blame("the folder of " + *op);
}

} // namespace nform::fuzz
