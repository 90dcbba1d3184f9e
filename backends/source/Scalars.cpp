// Ops on single elements, or on each lane of a vector.

#include "backends/source/CompilerFaults.h"
#include "backends/source/Writer.h"
#include "support/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

namespace nform::backend {

/// In a template `$0` is an operand, and `$s0` its signed value. `$u0` is its
/// unsigned value in 64 bits, in which C wraps. `$f` ends the name of a float
/// function, `$t` is the float type that it takes, and `$w` is the operands'
/// width. The result is cut to its type.
static const llvm::StringMap<StringRef> &scalarTemplates() {
  static const llvm::StringMap<StringRef> templates = {
      {"addi", "(uint64_t)$0 + $1"},
      {"subi", "(uint64_t)$0 - $1"},
      {"muli", "(uint64_t)$0 * $1"},
      {"divsi", "$s0 / $s1"},
      {"divui", "$u0 / $u1"},
      {"remsi", "$s1 == -1 ? 0 : $s0 % $s1"},
      {"remui", "$u0 % $u1"},
      {"andi", "$0 & $1"},
      {"ori", "$0 | $1"},
      {"xori", "$0 ^ $1"},
      {"shli", "$u0 << ($1 & ($w - 1))"},
      {"shrui", "$u0 >> ($1 & ($w - 1))"},
      {"shrsi", "$s0 >> ($1 & ($w - 1))"},
      {"maxsi", "$s0 > $s1 ? $0 : $1"},
      {"minsi", "$s0 < $s1 ? $0 : $1"},
      {"maxui", "$u0 > $u1 ? $0 : $1"},
      {"minui", "$u0 < $u1 ? $0 : $1"},
      {"absi", "$s0 < 0 ? -$u0 : $u0"},
      {"ctlz", "$0 ? __builtin_clzll($u0) - (64 - $w) : $w"},
      {"cttz", "$0 ? __builtin_ctzll($u0) : $w"},
      {"ctpop", "__builtin_popcountll($u0)"},
      {"mului_extended", "$u0 * $u1"},
      {"mului_extended#1", "(unsigned __int128)$u0 * $u1 >> $w"},
      {"mulsi_extended", "$u0 * $u1"},
      {"mulsi_extended#1", "(__int128)$s0 * $s1 >> $w"},

      {"cmpi eq", "$0 == $1"},
      {"cmpi ne", "$0 != $1"},
      {"cmpi slt", "$s0 < $s1"},
      {"cmpi sle", "$s0 <= $s1"},
      {"cmpi sgt", "$s0 > $s1"},
      {"cmpi sge", "$s0 >= $s1"},
      {"cmpi ult", "$u0 < $u1"},
      {"cmpi ule", "$u0 <= $u1"},
      {"cmpi ugt", "$u0 > $u1"},
      {"cmpi uge", "$u0 >= $u1"},
      {"cmpf false", "0"},
      {"cmpf true", "1"},
      {"cmpf oeq", "$0 == $1"},
      {"cmpf une", "$0 != $1"},
      {"cmpf olt", "$0 < $1"},
      {"cmpf uge", "!($0 < $1)"},
      {"cmpf ole", "$0 <= $1"},
      {"cmpf ugt", "!($0 <= $1)"},
      {"cmpf ogt", "$0 > $1"},
      {"cmpf ule", "!($0 > $1)"},
      {"cmpf oge", "$0 >= $1"},
      {"cmpf ult", "!($0 >= $1)"},
      {"cmpf one", "$0 < $1 || $0 > $1"},
      {"cmpf ueq", "!($0 < $1 || $0 > $1)"},
      {"cmpf ord", "$0 == $0 && $1 == $1"},
      {"cmpf uno", "$0 != $0 || $1 != $1"},

      {"extsi", "$s0"},
      {"extui", "$u0"},
      {"trunci", "$s0"},
      {"index_cast", "$s0"},
      {"index_castui", "$u0"},
      {"sitofp", "$s0"},
      {"uitofp", "$u0"},
      {"fptosi", "(int64_t)$0"},
      {"fptoui", "(uint64_t)$0"},
      {"extf", "$0"},
      {"truncf", "$0"},

      {"addf", "$0 + $1"},
      {"subf", "$0 - $1"},
      {"mulf", "$0 * $1"},
      {"divf", "$0 / $1"},
      {"remf", "fmod$f($0, $1)"},
      {"negf", "-$0"},
      // Clang 22 drops iterations when it vectorizes a loop over `fmax`.
      // Workaround(llvm-short-extrema)
      {"maxnumf", "$0 > $1 || $1 != $1 ? $0 : $1"},
      {"minnumf", "$0 < $1 || $1 != $1 ? $0 : $1"},
      {"maximumf",
       "$0 > $1 || $0 != $0 || ($0 == $1 && signbit($1)) ? $0 : $1"},
      {"minimumf",
       "$0 < $1 || $0 != $0 || ($0 == $1 && signbit($0)) ? $0 : $1"},
      {"absf", "fabs$f($0)"},
      {"copysign", "copysign$f($0, $1)"},
      {"fma", "fma$f($0, $1, $2)"},
      {"powf", "pow$f($0, $1)"},
      {"atan2", "atan2$f($0, $1)"},
      {"rsqrt", "1 / sqrt$f($0)"},
      {"roundeven", "nearbyint$f($0)"},
      {"sincos", "sin$f($0)"},
      {"sincos#1", "cos$f($0)"}};
  return templates;
}

/// The template for `name` where a GPU's language differs from C, or nothing.
static StringRef deviceTemplate(const Writer &writer, StringRef name) {
  static const llvm::StringMap<StringRef> cuda = {
      {"ctlz", "__clzll($u0) - (64 - $w)"},
      {"cttz", "$0 ? __ffsll($u0) - 1 : $w"},
      {"ctpop", "__popcll($u0)"},
      {"maxnumf", "fmax$f($0, $1)"},
      {"minnumf", "fmin$f($0, $1)"}};
  // nvcc fuses by default, also what it makes of `x / 2` and `x + x`.
  static const llvm::StringMap<StringRef> unfused = {
      {"addf", "nform_add($0, $1)"},
      {"subf", "nform_sub($0, $1)"},
      {"mulf", "nform_mul($0, $1)"},
      {"divf", "nform_div($0, $1)"}};
  static const llvm::StringMap<StringRef> openCl = {
      {"ctlz", "clz($u0) - (64 - $w)"},
      {"cttz", "$0 ? 63 - clz($u0 & -$u0) : $w"},
      {"ctpop", "popcount($u0)"},
      {"mului_extended#1", "mul_hi($u0 << (64 - $w), $u1)"},
      {"mulsi_extended#1", "mul_hi((int64_t)($u0 << (64 - $w)), (int64_t)$s1)"},
      {"roundeven", "rint($0)"},
      {"divf", "NFORM_EXACT($0) / $1"},
      {"sqrt", "sqrt(NFORM_EXACT($0))"},
      {"rsqrt", "NFORM_EXACT(1.0f) / ($t)sqrt(NFORM_EXACT($0))"}};
  if (writer.language == Language::OpenCl)
    return openCl.lookup(name);
  if (writer.language == Language::Cuda && !writer.mayFuse &&
      unfused.contains(name))
    return unfused.at(name);
  return writer.inKernel ? cuda.lookup(name) : "";
}

static bool isNamedAsInC(StringRef name) {
  return llvm::is_contained({"acos", "asin", "atan", "ceil", "cos", "cosh",
                             "exp", "exp2", "floor", "log", "log10", "log2",
                             "round", "sin", "sinh", "sqrt", "tan", "tanh",
                             "trunc"},
                            name);
}

static unsigned bitsIn(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

static std::string operandAs(char view, Type type, const std::string &operand) {
  unsigned width = bitsIn(type);
  if (view == 's')
    return width == 1 ? "(-" + operand + ")" : operand;
  if (view == 'u' && width > 1 && width < 64)
    return formatv("(uint64_t)(uint{0}_t){1}", width, operand);
  if (view == 'u')
    return "(uint64_t)" + operand;
  return isa<FloatType>(type) && width < 32 ? "(float)" + operand : operand;
}

std::string signExtended(Type type, const std::string &operand) {
  return bitsIn(type) == 64 ? operand
                            : "(int64_t)" + operandAs('s', type, operand);
}

static std::string bitcast(Writer &writer, Type from, Type to,
                           const std::string &operand) {
  if (writer.language == Language::Cuda)
    return formatv("nform_bitcast<{1}, {0}>({2})", writer.type(from),
                   writer.type(to), operand);
  return formatv("((union {{ {0} from; {1} to; }){{.from = {2}}).to",
                 writer.type(from), writer.type(to), operand);
}

/// A half keeps its other bits only if it does not pass through a float.
static std::string changeSignBit(Writer &writer, StringRef name, Type type,
                                 ArrayRef<std::string> operands) {
  auto word = IntegerType::get(type.getContext(), bitsIn(type));
  std::string sign = writer.literal(
      IntegerAttr::get(word, APInt::getSignMask(word.getWidth())));
  std::string bits = bitcast(writer, type, word, operands.front()) +
                     (name == "negf" ? " ^ " : " & ~") + sign;
  if (name == "copysign")
    bits = formatv("({0}) | ({1} & {2})", bits,
                   bitcast(writer, type, word, operands[1]), sign);
  return bitcast(writer, word, type,
                 formatv("({0})({1})", writer.type(word), bits));
}

std::string scalarExpression(Writer &writer, StringRef name, Type operandType,
                             Type resultType, ArrayRef<std::string> operands) {
  if (name == "select")
    return formatv("{0} ? {1} : {2}", operands[0], operands[1], operands[2]);
  if (name == "bitcast")
    return bitcast(writer, operandType, resultType, operands[0]);
  bool onHalves = operandType.isF16() || operandType.isBF16();
  if ((onHalves && llvm::is_contained({"negf", "absf", "copysign"}, name)) ||
      (name == "negf" && writer.negatesBits))
    return changeSignBit(writer, name, operandType, operands);
  // Lowering leaves these only in CUDA's kernels.
  if (onHalves && name == "fma")
    return (operandType.isF16() ? "__hfma(" : "nform_fma(") +
           llvm::join(operands, ", ") + ")";
  std::string pattern = isNamedAsInC(name)
                            ? name.str() + "$f($0)"
                            : scalarTemplates().lookup(name).str();
  if (StringRef own = deviceTemplate(writer, name); !own.empty())
    pattern = own;
  if (pattern.empty())
    return "";
  bool inDouble = operandType.isF64();
  std::string text;
  for (StringRef rest = pattern; !rest.empty();) {
    if (rest.consume_front("$f")) {
      text += inDouble || writer.language == Language::OpenCl ? "" : "f";
    } else if (rest.consume_front("$t")) {
      text += inDouble ? "double" : "float";
    } else if (rest.consume_front("$w")) {
      text += std::to_string(bitsIn(operandType));
    } else if (rest.consume_front("$")) {
      size_t length = llvm::isDigit(rest.front()) ? 1 : 2;
      const std::string &operand = operands[rest[length - 1] - '0'];
      text += writer.isHeldAsBits(operandType)
                  ? formatv("nform_from_{0}({1})", operandType, operand).str()
                  : operandAs(rest.front(), operandType, operand);
      rest = rest.drop_front(length);
    } else {
      text += rest.front();
      rest = rest.drop_front();
    }
  }
  if (resultType.isInteger(1))
    return name.starts_with("cmp") ? text : "(" + text + ") & 1";
  if (writer.isHeldAsBits(resultType))
    return formatv("nform_to_{0}({1})", resultType, text);
  if (resultType == operandType && (resultType.isF32() || resultType.isF64()))
    return text;
  return formatv("({0})({1})", writer.type(resultType), text);
}

/// The op's key among the templates.
static std::string templateName(Operation *op) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return "cmpi " + stringifyEnum(compare.getPredicate()).str();
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return "cmpf " + stringifyEnum(compare.getPredicate()).str();
  if (auto compare = dyn_cast<index::CmpOp>(op))
    return "cmpi " + stringifyEnum(compare.getPred()).str();
  if (isa<index::CastSOp, index::CastUOp>(op))
    return isa<index::CastSOp>(op) ? "index_cast" : "index_castui";
  StringRef dialect = op->getName().getDialectNamespace();
  std::string name = op->getName().stripDialect().str();
  if (dialect == "index")
    return name + "i";
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op);
      narrowing && narrowing.getRoundingmode().value_or(
                       arith::RoundingMode::to_nearest_even) !=
                       arith::RoundingMode::to_nearest_even)
    return "";
  return dialect == "arith" || dialect == "math" || isa<vector::FMAOp>(op)
             ? name
             : "";
}

static void writeConstant(Writer &writer, Value value, Attribute constant) {
  Type type = value.getType();
  // Any value will do for poison.
  if (isa<ub::PoisonAttr>(constant) && !isa<BaseMemRefType>(type))
    constant = Builder(type.getContext()).getZeroAttr(type);
  DenseElementsAttr elements = denseElements(constant);
  if (isa_and_present<IntegerAttr, FloatAttr>(constant)) {
    writer.setName(value, writer.literal(cast<TypedAttr>(constant)));
  } else if (isa_and_present<ub::PoisonAttr>(constant)) {
    writer.define(value, "{0}");
  } else if (!elements || !elements.getElementType().isIntOrIndexOrFloat()) {
    writer.refuse("this constant");
  } else if (elements.isSplat()) {
    writer.forLanes(elements.size(),
                    writer.declare(value) + ".at[lane] = " +
                        writer.literal(elements.getSplatValue<TypedAttr>()) +
                        ";");
  } else {
    Texts lanes = llvm::map_to_vector(
        elements.getValues<TypedAttr>(),
        [&](TypedAttr lane) { return writer.literal(lane); });
    writer.define(value, "{{" + llvm::join(lanes, ", ") + "}}");
  }
}

/// In a kernel, writes index arithmetic that cannot overflow as people do. A
/// result that one later op of its block uses gets no variable.
static bool writePlainIndexOp(Writer &writer, Operation *op) {
  if (!writer.inKernel || op->getNumOperands() != 2 ||
      op->getNumResults() != 1 || !op->getResult(0).getType().isIndex() ||
      matchPattern(op->getOperand(0), m_Constant()))
    return false;
  auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  bool isExact = flagged && flagged.hasNoSignedWrap();
  Value left = op->getOperand(0), right = op->getOperand(1),
        result = op->getResult(0);
  std::string text;
  if (isa<arith::AddIOp>(op) && isExact) {
    int64_t step = getConstantIntValue(right).value_or(0);
    text = writer.term(left) + (step < 0 && step != INT64_MIN
                                    ? " - " + std::to_string(-step)
                                    : " + " + writer.term(right));
  } else if (isa<arith::MulIOp>(op) && isExact) {
    text = writer.name(left) + " * " + writer.name(right);
  } else if (isa<arith::AndIOp>(op)) {
    text = writer.name(left) + " & " + writer.name(right);
  } else if (isa<arith::ShRSIOp>(op) &&
             static_cast<uint64_t>(getConstantIntValue(right).value_or(-1)) <
                 64) {
    text = writer.name(left) + " >> " + writer.name(right);
  } else {
    return false;
  }
  // A terminator assigns to variables that the text may name.
  Operation *user = result.hasOneUse() ? *result.user_begin() : nullptr;
  if (!user || user->getBlock() != op->getBlock() || user->getNumRegions() ||
      user->hasTrait<OpTrait::IsTerminator>()) {
    writer.define(result, text);
    return true;
  }
  writer.setName(result, "(" + text + ")");
  if (isExact)
    writer.terms[result] = text;
  return true;
}

bool writeElementwiseOp(Writer &writer, Operation *op) {
  if (Attribute constant; matchPattern(op, m_Constant(&constant))) {
    writeConstant(writer, op->getResult(0), constant);
    return true;
  }
  if (writePlainIndexOp(writer, op))
    return true;
  std::string name = templateName(op);
  if (name.empty() || op->getNumOperands() == 0)
    return false;
  Texts operands = writer.name(op->getOperands());
  if (Value negated = writer.negatesBits ? negatedOperand(op) : nullptr) {
    name = "negf";
    operands = {writer.name(negated)};
  }
  for (auto [operand, type] : llvm::zip(operands, op->getOperandTypes()))
    if (isa<VectorType>(type))
      operand += ".at[lane]";
  for (OpResult result : op->getResults()) {
    std::string expression =
        scalarExpression(writer, result.getResultNumber() ? name + "#1" : name,
                         getElementTypeOrSelf(op->getOperand(0)),
                         getElementTypeOrSelf(result), operands);
    if (expression.empty())
      return false;
    if (auto vector = dyn_cast<VectorType>(result.getType()))
      writer.forLanes(vector.getNumElements(), writer.declare(result) +
                                                   ".at[lane] = " + expression +
                                                   ";");
    else
      writer.define(result, expression);
  }
  return true;
}

} // namespace nform::backend
