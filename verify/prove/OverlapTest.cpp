#include "verify/prove/OverlapTest.h"

#include "verify/model/Layouts.h"
#include "verify/semantics/Alignment.h"
#include "verify/semantics/Semantics.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"

#include <z3++.h>

namespace nform::prover {

static bool isPolynomial(AffineMap map) {
  return llvm::none_of(map.getResults(), [](AffineExpr expr) {
    return expr
        .walk([](AffineExpr part) {
          return llvm::is_contained({AffineExprKind::Mod,
                                     AffineExprKind::FloorDiv,
                                     AffineExprKind::CeilDiv},
                                    part.getKind())
                     ? WalkResult::interrupt()
                     : WalkResult::advance();
        })
        .wasInterrupted();
  });
}

/// Whether `op` is one that a test is made of. Each is defined on all operands.
static bool isPartOfTest(Operation *op) {
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
      flagged && (flagged.hasNoSignedWrap() || flagged.hasNoUnsignedWrap()))
    return false;
  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
    return isPolynomial(op->getAttrOfType<AffineMapAttr>("map").getValue());
  return isa<memref::ExtractStridedMetadataOp,
             memref::ExtractAlignedPointerAsIndexOp>(op) ||
         (isa<arith::ConstantOp, arith::AddIOp, arith::SubIOp, arith::MulIOp,
              arith::MinSIOp, arith::MaxSIOp, arith::AndIOp, arith::OrIOp,
              arith::CmpIOp>(op) &&
          llvm::all_of(llvm::concat<Value>(ValueRange(op->getOperands()),
                                           ValueRange(op->getResults())),
                       [](Value value) {
                         return value.getType().isIndex() ||
                                value.getType().isSignlessInteger(1);
                       }));
}

/// The ops that compute the condition from memrefs of the entry block, each
/// after its operands. Empty if it needs anything else, or no address.
static SetVector<Operation *> sliceOf(scf::IfOp test) {
  Block *entry = &test->getParentOfType<FunctionOpInterface>().front();
  SetVector<Operation *> slice;
  auto add = [&](auto &self, Value value) -> bool {
    if (isa<BaseMemRefType>(value.getType()))
      return isa<MemRefType>(value.getType()) &&
             cast<MemRefType>(value.getType()).isStrided() &&
             value.getParentBlock() == entry;
    Operation *op = value.getDefiningOp();
    if (!op || slice.contains(op))
      return op;
    return isPartOfTest(op) &&
           llvm::all_of(op->getOperands(),
                        [&](Value operand) { return self(self, operand); }) &&
           slice.insert(op);
  };
  if (!add(add, test.getCondition()) ||
      llvm::none_of(slice,
                    llvm::IsaPred<memref::ExtractAlignedPointerAsIndexOp>))
    return {};
  return slice;
}

scf::IfOp findOverlapTest(FunctionOpInterface function) {
  scf::IfOp found;
  function->walk<WalkOrder::PreOrder>([&](scf::IfOp branch) {
    if (branch.getThenRegion().getOps<memref::DistinctObjectsOp>().empty() ||
        sliceOf(branch).empty())
      return WalkResult::advance();
    found = branch;
    return WalkResult::interrupt();
  });
  return found;
}

namespace {
/// Tests as formulas on integers. A sum or a product stands for its low 64
/// bits, and is cut to those where it is compared.
class AddressSolver {
public:
  explicit AddressSolver(const Options &options) : facts(context) {
    constexpr std::chrono::milliseconds longest(2000);
    timeout = options.budget.timeLeft(longest);
    timeout = std::min(timeout, longest);
  }

  z3::expr conditionOf(scf::IfOp test) {
    for (Operation *op : sliceOf(test))
      translate(op);
    return values.at(test.getCondition());
  }

  bool isPossible(const z3::expr &claim) {
    z3::solver solver(context);
    solver.set("timeout", static_cast<unsigned>(timeout.count()));
    solver.add(facts);
    solver.add(claim);
    return solver.check() != z3::unsat;
  }

  /// That an element of each has a byte in common.
  z3::expr overlap(Value x, Value y) {
    z3::expr byte = fresh();
    return covers(x, byte) && covers(y, byte);
  }

private:
  z3::expr fresh() {
    return context.int_const(("v" + std::to_string(count++)).c_str());
  }

  /// A field of a descriptor. Those of arguments are shared by two functions.
  z3::expr field(Value memref, const Twine &name, int64_t stated) {
    if (ShapedType::isStatic(stated))
      return context.int_val(stated);
    auto argument = dyn_cast<BlockArgument>(memref);
    std::string owner =
        argument
            ? std::to_string(argument.getArgNumber())
            : formatv("{0}",
                      static_cast<const void *>(memref.getAsOpaquePointer()))
                  .str();
    return context.int_const((name + " of " + owner).str().c_str());
  }

  /// The address, the offset, the sizes and the strides.
  std::vector<z3::expr> descriptorOf(Value memref) {
    auto type = cast<MemRefType>(memref.getType());
    auto [strides, offset] = type.getStridesAndOffset();
    std::vector<z3::expr> fields{field(memref, "address", ShapedType::kDynamic),
                                 field(memref, "offset", offset)};
    for (auto [d, size] : llvm::enumerate(type.getShape()))
      fields.push_back(field(memref, "size " + Twine(d), size));
    for (auto [d, stride] : llvm::enumerate(strides))
      fields.push_back(field(memref, "stride " + Twine(d), stride));
    return fields;
  }

  /// The byte is between the first and the last of a memref that is not empty.
  z3::expr covers(Value memref, const z3::expr &byte) {
    auto type = cast<MemRefType>(memref.getType());
    std::vector<z3::expr> fields = descriptorOf(memref);
    z3::expr low = fields[1], high = fields[1] + 1,
             holds = context.bool_val(true);
    for (int64_t d = 0; d < type.getRank(); ++d) {
      const z3::expr &size = fields[2 + d];
      z3::expr reach = (size - 1) * fields[2 + type.getRank() + d];
      holds = holds && size > 0;
      if (type.getLayout().isIdentity())
        holds = holds && reach >= 0;
      low = low + z3::min(reach, context.int_val(0));
      high = high + z3::max(reach, context.int_val(0));
    }
    z3::expr bytes = context.int_val(
        static_cast<int64_t>(model::bytesPerElement(type.getElementType())));
    low = fields[0] + bytes * low;
    high = fields[0] + bytes * high;
    return holds && 0 <= low && low <= byte && byte < high &&
           high <= context.int_val(int64_t{1} << 62);
  }

  z3::expr wrapped(const z3::expr &number) {
    z3::expr half = context.int_val(uint64_t{1} << 63),
             result = number - fresh() * 2 * half;
    facts.push_back(-half <= result && result < half);
    return result;
  }

  z3::expr evaluate(AffineExpr expr, Operation *op, unsigned dims) {
    if (auto number = dyn_cast<AffineConstantExpr>(expr))
      return context.int_val(number.getValue());
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      return values.at(op->getOperand(dim.getPosition()));
    if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
      return values.at(op->getOperand(dims + symbol.getPosition()));
    auto binary = cast<AffineBinaryOpExpr>(expr);
    z3::expr x = evaluate(binary.getLHS(), op, dims),
             y = evaluate(binary.getRHS(), op, dims);
    return expr.getKind() == AffineExprKind::Add ? x + y : x * y;
  }

  z3::expr compare(arith::CmpIPredicate predicate, const z3::expr &x,
                   const z3::expr &y) {
    using enum arith::CmpIPredicate;
    if (predicate == eq || predicate == ne)
      return (x == y) == context.bool_val(predicate == eq);
    bool swaps = llvm::is_contained({sgt, sle, ugt, ule}, predicate);
    z3::expr less = swaps ? y < x : x < y;
    if (llvm::is_contained({ult, ule, ugt, uge}, predicate))
      less = less != ((x < 0) != (y < 0));
    return llvm::is_contained({sle, sge, ule, uge}, predicate) ? !less : less;
  }

  z3::expr valueOf(Operation *op) {
    bool isBit = !op->getResult(0).getType().isIndex();
    if (std::optional<int64_t> number = getConstantIntValue(op->getResult(0)))
      return isBit ? context.bool_val(*number != 0) : context.int_val(*number);
    if (isa<memref::ExtractAlignedPointerAsIndexOp>(op))
      return descriptorOf(op->getOperand(0))[0];
    if (auto map = op->getAttrOfType<AffineMapAttr>("map")) {
      std::optional<z3::expr> best;
      for (AffineExpr result : map.getValue().getResults()) {
        z3::expr next = evaluate(result, op, map.getValue().getNumDims());
        best = !best ? next
               : isa<affine::AffineMinOp>(op)
                   ? z3::min(wrapped(*best), wrapped(next))
                   : z3::max(wrapped(*best), wrapped(next));
      }
      return *best;
    }
    z3::expr x = values.at(op->getOperand(0)), y = values.at(op->getOperand(1));
    if (x.is_bool())
      return isa<arith::AndIOp>(op)  ? x && y
             : isa<arith::OrIOp>(op) ? x || y
                                     : fresh() == 0;
    if (isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op))
      return isa<arith::AddIOp>(op)   ? x + y
             : isa<arith::SubIOp>(op) ? x - y
                                      : x * y;
    x = wrapped(x);
    y = wrapped(y);
    if (auto test = dyn_cast<arith::CmpIOp>(op))
      return compare(test.getPredicate(), x, y);
    if (isa<arith::MinSIOp, arith::MaxSIOp>(op))
      return isa<arith::MinSIOp>(op) ? z3::min(x, y) : z3::max(x, y);
    // Of these, only the sign bit is known.
    z3::expr result = wrapped(context.function(
        op->getName().getStringRef().str().c_str(), context.int_sort(),
        context.int_sort(), context.int_sort())(x, y));
    facts.push_back((result < 0) ==
                    (isa<arith::AndIOp>(op) ? x < 0 && y < 0 : x < 0 || y < 0));
    return result;
  }

  void translate(Operation *op) {
    if (!isa<memref::ExtractStridedMetadataOp>(op)) {
      values.try_emplace(op->getResult(0), valueOf(op));
      return;
    }
    for (auto [result, own] :
         llvm::zip_equal(op->getResults(), descriptorOf(op->getOperand(0))))
      values.try_emplace(result, own);
  }

  z3::context context;
  z3::expr_vector facts;
  DenseMap<Value, z3::expr> values;
  std::chrono::milliseconds timeout;
  unsigned count = 0;
};
} // namespace

bool takeSameBranch(scf::IfOp first, scf::IfOp second, const Options &options) {
  AddressSolver solver(options);
  return !solver.isPossible(solver.conditionOf(first) !=
                            solver.conditionOf(second));
}

static bool provesDistinct(scf::IfOp test, ValueRange memrefs,
                           const Options &options) {
  AddressSolver solver(options);
  z3::expr holds = solver.conditionOf(test);
  for (auto [i, x] : llvm::enumerate(memrefs)) {
    auto type = cast<MemRefType>(x.getType());
    if (!type.isStrided() || !type.getElementType().isIntOrIndexOrFloat())
      return false;
    for (Value y : memrefs.take_front(i))
      if (solver.isPossible(holds && solver.overlap(x, y)))
        return false;
  }
  return true;
}

bool touchesOnly(FunctionOpInterface function, ArrayRef<unsigned> arguments) {
  for (auto [i, argument] : llvm::enumerate(function.getArguments()))
    if (isa<BaseMemRefType>(argument.getType()) &&
        !llvm::is_contained(arguments, i) &&
        !function.getArgAttr(i, "llvm.noalias") &&
        !llvm::all_of(argument.getUsers(), llvm::IsaPred<memref::DimOp>))
      return false;
  return !function
              ->walk([&](Operation *op) {
                return isa<memref::GetGlobalOp, CallOpInterface>(op) ||
                               (op != function && model::isEffectfulEvent(op))
                           ? WalkResult::interrupt()
                           : WalkResult::advance();
              })
              .wasInterrupted();
}

SmallVector<unsigned> takeBranch(scf::IfOp test, bool holds,
                                 const Options &options) {
  auto function = test->getParentOfType<FunctionOpInterface>();
  IRRewriter rewriter(test);
  SmallVector<Value> apart;
  Region &branch = test->getRegion(!holds);
  for (auto claim : llvm::to_vector(branch.getOps<memref::DistinctObjectsOp>()))
    if (holds && provesDistinct(test, claim.getOperands(), options)) {
      apart.assign(claim.operand_begin(), claim.operand_end());
      rewriter.replaceOp(claim, apart);
    }
  SetVector<Operation *> slice = sliceOf(test);
  SmallVector<Value> results;
  if (!branch.empty()) {
    Operation *yield = branch.front().getTerminator();
    results = yield->getOperands();
    rewriter.eraseOp(yield);
    rewriter.inlineBlockBefore(&branch.front(), test);
  }
  rewriter.replaceOp(test, results);
  for (Operation *op : llvm::reverse(slice))
    if (op->use_empty())
      rewriter.eraseOp(op);
  SmallVector<unsigned> arguments;
  for (BlockArgument argument : function.getArguments())
    if (llvm::is_contained(apart, argument) &&
        model::overlapOf(cast<MemRefType>(argument.getType())) ==
            model::Overlap::None)
      arguments.push_back(argument.getArgNumber());
  return arguments;
}

} // namespace nform::prover
