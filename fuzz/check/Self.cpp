// nform against itself. A program and a slightly different one make a pair that
// the prover must not prove if the interpreter can tell them apart. And the
// prover's model must be defined wherever the interpreter is.

#include "fuzz/check/Definedness.h"
#include "fuzz/check/Subject.h"
#include "fuzz/check/Worker.h"
#include "rewrite/Engine.h"
#include "rewrite/Registry.h"
#include "rewrite/Scope.h"
#include "support/Files.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace nform::fuzz {
using interp::mix;

static bool swapOperands(Operation *op, uint64_t random) {
  if (op->getNumOperands() < 2)
    return false;
  OpOperand &one = op->getOpOperand(random % op->getNumOperands());
  OpOperand &other = op->getOpOperand((random + 1) % op->getNumOperands());
  Value first = one.get();
  one.set(other.get());
  other.set(first);
  return first != one.get() && first.getType() == one.get().getType();
}

static bool redirectOperand(Operation *op, uint64_t random) {
  if (!op->getNumOperands())
    return false;
  OpOperand &operand = op->getOpOperand(random % op->getNumOperands());
  auto take = [&](ValueRange values) {
    for (Value value : values)
      if (value != operand.get() && value.getType() == operand.get().getType())
        return operand.set(value), true;
    return false;
  };
  for (Operation *earlier = op; (earlier = earlier->getPrevNode());)
    if (take(earlier->getResults()))
      return true;
  return take(op->getBlock()->getArguments());
}

/// Adds 1 or -1 to a constant, a predicate, a step, an offset or a subscript.
static bool nudgeAttribute(Operation *op, uint64_t random) {
  int64_t change = random % 2 ? 1 : -1;
  mlir::Builder builder(op->getContext());
  SmallVector<NamedAttribute> edits;
  for (NamedAttribute entry : op->getAttrDictionary()) {
    Attribute value = entry.getValue();
    // An op keeps no value for an enumeration that is out of range.
    if (entry.getName() == "ordering" ||
        (isa<LLVM::ICmpOp, LLVM::FCmpOp>(op) && entry.getName() == "predicate"))
      continue;
    if (auto number = dyn_cast<IntegerAttr>(value)) {
      APInt bits = number.getValue();
      value = IntegerAttr::get(number.getType(), change > 0 ? ++bits : --bits);
    } else if (auto real = dyn_cast<FloatAttr>(value)) {
      value = FloatAttr::get(real.getType(), -real.getValue());
    } else if (auto list = dyn_cast<DenseI64ArrayAttr>(value);
               list && !list.empty() && ShapedType::isStatic(list[0])) {
      SmallVector<int64_t> numbers(list.asArrayRef());
      numbers[0] += change;
      value = builder.getDenseI64ArrayAttr(numbers);
    } else if (auto map = dyn_cast<AffineMapAttr>(value);
               map && map.getValue().getNumResults()) {
      SmallVector<AffineExpr> results(map.getValue().getResults());
      results.back() = results.back() + change;
      value = AffineMapAttr::get(AffineMap::get(map.getValue().getNumDims(),
                                                map.getValue().getNumSymbols(),
                                                results, op->getContext()));
    }
    if (value != entry.getValue())
      edits.emplace_back(entry.getName(), value);
  }
  if (edits.empty())
    return false;
  NamedAttribute edit = edits[random / 2 % edits.size()];
  op->setAttr(edit.getName(), edit.getValue());
  return true;
}

static bool promiseNoOverflow(Operation *op, uint64_t random) {
  auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  if (auto lowered = dyn_cast<LLVM::IntegerOverflowFlagsInterface>(op)) {
    lowered.setOverflowFlags(random % 2 ? LLVM::IntegerOverflowFlags::nsw
                                        : LLVM::IntegerOverflowFlags::nuw);
    return true;
  }
  if (flagged)
    op->setAttr(flagged.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(
                    op->getContext(), random % 2
                                          ? arith::IntegerOverflowFlags::nsw
                                          : arith::IntegerOverflowFlags::nuw));
  return static_cast<bool>(flagged);
}

static bool promiseFastMath(Operation *op, uint64_t random) {
  using Flags = arith::FastMathFlags;
  constexpr Flags choices[] = {Flags::nnan, Flags::ninf, Flags::nsz,
                               Flags::contract, Flags::fast};
  auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
  if (flagged)
    op->setAttr(flagged.getFastMathAttrName(),
                arith::FastMathFlagsAttr::get(
                    op->getContext(), choices[random % std::size(choices)]));
  return static_cast<bool>(flagged);
}

/// An `index` argument or a dynamic size of an argument, if there is one.
static Value anySizeOf(FunctionOpInterface function, uint64_t random) {
  SmallVector<std::pair<Value, int64_t>> sizes;
  for (Value argument : function.getArguments()) {
    auto shaped = dyn_cast<ShapedType>(argument.getType());
    if (argument.getType().isIndex())
      sizes.emplace_back(argument, -1);
    for (int64_t d = 0; shaped && shaped.hasRank() && d < shaped.getRank(); ++d)
      if (shaped.isDynamicDim(d))
        sizes.emplace_back(argument, d);
  }
  if (sizes.empty())
    return nullptr;
  auto [argument, d] = sizes[random % sizes.size()];
  auto builder = OpBuilder::atBlockBegin(&function.front());
  return d < 0 ? argument
               : linalg::createOrFoldDimOp(builder, function.getLoc(), argument,
                                           d);
}

/// Makes an index or a condition poison, or an index 0, -1 or large. Mostly it
/// does so only where a size is below 1, and loops and shapes tend to be empty.
static bool spoilOperand(Operation *op, uint64_t random) {
  SmallVector<OpOperand *> integers;
  for (OpOperand &operand : op->getOpOperands()) {
    Type type = operand.get().getType();
    if (auto vector = dyn_cast<VectorType>(type))
      type = vector.getElementType();
    if (type.isIndex() || type.isInteger(1))
      integers.push_back(&operand);
  }
  if (integers.empty())
    return false;
  OpOperand &operand = *integers[random % integers.size()];
  Type type = operand.get().getType();
  Location loc = op->getLoc();
  // These two ops hold nothing but their own.
  OpBuilder builder(isa<vector::MaskOp, scf::InParallelOp>(op->getParentOp())
                        ? op->getParentOp()
                        : op);
  auto index = [&](int64_t number) -> Value {
    return arith::ConstantIndexOp::create(builder, loc, number);
  };
  constexpr int64_t edges[] = {0, -1, 100};
  Value bad = type.isIndex() && (random >> 4) % 2
                  ? index(edges[(random >> 5) % std::size(edges)])
                  : ub::PoisonOp::create(builder, loc, type);
  if (Value size = (random >> 10) % 4
                       ? anySizeOf(op->getParentOfType<FunctionOpInterface>(),
                                   random >> 12)
                       : nullptr) {
    Value isEmpty = arith::CmpIOp::create(
        builder, loc, arith::CmpIPredicate::slt, size, index(1));
    bad = arith::SelectOp::create(builder, loc, isEmpty, bad, operand.get());
  }
  operand.set(bad);
  return true;
}

static bool moveUp(Operation *op, uint64_t) {
  Operation *earlier = op->getPrevNode();
  while (earlier && isPure(earlier))
    earlier = earlier->getPrevNode();
  if (earlier && !isPure(op))
    op->moveBefore(earlier);
  return earlier && !isPure(op);
}

static bool moveOut(Operation *op, uint64_t) {
  bool isNested = !isa<FunctionOpInterface>(op->getParentOp());
  if (isNested)
    op->moveBefore(op->getParentOp());
  return isNested;
}

static bool repeatOp(Operation *op, uint64_t) {
  if (!isPure(op))
    OpBuilder(op).clone(*op);
  return !isPure(op);
}

static bool bypassOp(Operation *op, uint64_t) {
  for (Value operand : op->getOperands())
    if (op->getNumResults() == 1 &&
        op->getResult(0).getType() == operand.getType())
      op->getResult(0).replaceAllUsesWith(operand);
  if (!op->use_empty())
    return false;
  op->erase();
  return true;
}

using Perturbation = bool (*)(Operation *, uint64_t);

static Perturbation anyPerturbation(uint64_t random) {
  static constexpr Perturbation all[] = {
      swapOperands,    redirectOperand, nudgeAttribute, promiseNoOverflow,
      promiseFastMath, spoilOperand,    moveUp,         moveOut,
      repeatOp,        bypassOp};
  return all[random % std::size(all)];
}

/// Offers each valid module that `perturb` makes of one op of `start`, until
/// `take` returns false.
static void forEachVariant(ModuleOp start, uint64_t random,
                           Perturbation perturb,
                           function_ref<bool(OwningOpRef<ModuleOp>)> take) {
  size_t count = opsIn(start).size();
  for (size_t i = 0; i < count; ++i) {
    announce({"a mutation", Actor::Foreign});
    OwningOpRef<ModuleOp> variant = start.clone();
    Operation *op = opsIn(*variant)[(random + i) % count];
    if (op->getParentOfType<FunctionOpInterface>() &&
        !op->hasTrait<OpTrait::IsTerminator>() && perturb(op, random >> 40) &&
        !findInvalid(*variant) && !take(std::move(variant)))
      return;
  }
}

static bool isDefinedInModel(Trial &trial, ModuleOp module) {
  announce({"the prover's model", Actor::Solver});
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    if (!trial.runs(function))
      continue;
    Definedness result = checkDefinedness(
        function, trial.sizesFor(function), trial.program.seed,
        trial.rigor == Rigor::Routine ? 6 : 24, trial.proofOptions);
    if (result.fault) {
      trial.fail("definedness", "the prover's model", *result.fault);
      return trial.fault->isPinned = false;
    }
  }
  return true;
}

/// Runs upstream's passes on a copy. Null if they fail.
static OwningOpRef<ModuleOp> loweredBy(ModuleOp module, StringRef passes) {
  announce({"a lowering", Actor::Foreign});
  OwningOpRef<ModuleOp> lowered = module.clone();
  ScopedDiagnosticHandler quiet(module.getContext(), [](Diagnostic &) {});
  PassManager manager(module.getContext());
  if (failed(parsePassPipeline(passes, manager)) ||
      failed(manager.run(*lowered)))
    return nullptr;
  return lowered;
}

/// Doubts the proofs in lockstep, by small edits to a lowered program. Returns
/// whether it could make one.
static bool testLowering(Trial &trial, ModuleOp given, uint64_t random) {
  if (given
          .walk([](Operation *op) {
            return llvm::any_of(op->getOperandTypes(),
                                llvm::IsaPred<TensorType>)
                       ? WalkResult::interrupt()
                       : WalkResult::advance();
          })
          .wasInterrupted())
    return false;
  static constexpr StringRef stages[] = {
      "convert-linalg-to-loops,convert-vector-to-scf",
      "expand-strided-metadata,lower-affine", "convert-scf-to-cf",
      "convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts"};
  size_t last = std::min<size_t>(1 + random % 5, std::size(stages) - 1);
  OwningOpRef<ModuleOp> before =
      loweredBy(given, llvm::join(ArrayRef(stages).take_front(last), ","));
  OwningOpRef<ModuleOp> after =
      before ? loweredBy(*before, stages[last]) : nullptr;
  if (!after)
    return false;
  trial.doubtsProofs = true;
  size_t pairs = trial.rigor == Rigor::Routine ? 4 : SIZE_MAX;
  if (trial.judge({"a mutation"}, *before, *after))
    forEachVariant(*after, random, anyPerturbation(mix(random, 1)),
                   [&](OwningOpRef<ModuleOp> twin) {
                     return trial.judge({"a mutation"}, *before, *twin) &&
                            --pairs;
                   });
  return true;
}

namespace {
class SelfSubject : public Subject {
public:
  explicit SelfSubject(const Setting &setting) {
    for (const Form &form : setting.registry.forms.all())
      if (form.name != "llvm")
        forms.push_back(&form);
  }

  void test(Trial &trial) override {
    ModuleOp given = trial.program.payload.get();
    uint64_t random = mix(trial.program.seed, 0);
    // To compile takes as long as several proofs.
    if ((random >> 32) % 4 == 0 || trial.oracle == Oracle::Compiled)
      if (!trial.checkCompiled(given, given))
        return;

    if ((random >> 36) % 4 == 0 && testLowering(trial, given, mix(random, 3)))
      return;

    // Sides that differ in more than the one place give the prover more to do.
    OwningOpRef<ModuleOp> start = given.clone();
    if (const Form *form = forms[(random >> 16) % forms.size()];
        (random >> 8) % 2) {
      announce({"form " + form->name});
      Workspace workspace(trial.options);
      (void)normalize(*start, *form, workspace);
    }
    trial.doubtsProofs = true;
    // A proof that takes BEFORE to be undefined where it is not shows only if
    // BEFORE comes near to that, which generated programs never do.
    if ((random >> 24) % 4 == 0)
      forEachVariant(*start, mix(random, 1),
                     (random >> 26) % 2 ? spoilOperand
                                        : anyPerturbation(mix(random, 2)),
                     [&](OwningOpRef<ModuleOp> variant) {
                       given = *(start = std::move(variant));
                       return false;
                     });
    size_t pairs = trial.rigor == Rigor::Routine ? 2 : SIZE_MAX;
    if (isDefinedInModel(trial, given))
      forEachVariant(*start, random, anyPerturbation(random),
                     [&](OwningOpRef<ModuleOp> twin) {
                       return trial.judge({"a mutation"}, given, *twin) &&
                              --pairs;
                     });
    if (trial.fault && given != trial.program.payload.get())
      trial.fault->finding.addNote({}, "BEFORE is this variant:\n" +
                                           printOp(given));
  }

private:
  std::vector<const Form *> forms;
};
} // namespace

std::unique_ptr<Subject> selfSubject(const Setting &setting) {
  if (setting.campaign.oracle == Oracle::Interpreter)
    throw InputError({}, "--self tests the prover, so it cannot do without it");
  auto subject = std::make_unique<SelfSubject>(setting);
  subject->name = "self";
  subject->arguments = {"--self"};
  subject->generator = anyProgram();
  return subject;
}

} // namespace nform::fuzz
