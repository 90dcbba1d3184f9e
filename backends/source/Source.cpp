// Files, functions and control flow.

#include "backends/source/Source.h"

#include "backends/source/Writer.h"
#include "lowering/Lower.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace nform::backend {

static std::string listOrVoid(const Texts &parameters) {
  return parameters.empty() ? "void" : llvm::join(parameters, ", ");
}

static bool returnsInMemory(FunctionType type) {
  return type.getNumResults() > 1 ||
         llvm::any_of(type.getResults(), llvm::IsaPred<ShapedType>);
}

static std::string interfaceName(Writer &writer, func::FuncOp function) {
  std::string name = "_mlir_ciface_" + function.getName().str();
  if (!isCIdentifier(name))
    writer.refuse("the name '" + function.getName() + "'");
  return name;
}

/// Takes descriptors and structs by pointer: `result`, `arg0`, `arg1`...
static std::string interfacePrototype(Writer &writer, func::FuncOp function) {
  writer.current = function;
  FunctionType type = function.getFunctionType();
  for (ArrayRef<Type> types : {type.getInputs(), type.getResults()})
    for (Type part : types)
      if (isa<VectorType>(part) || isa<VectorType>(getElementTypeOrSelf(part)))
        writer.refuse("the interface of a function on vectors");
  std::string result = writer.resultType(type.getResults());
  Texts parameters;
  if (returnsInMemory(type))
    parameters.push_back(std::exchange(result, "void") + " *result");
  for (auto [i, input] : llvm::enumerate(type.getInputs()))
    parameters.push_back(formatv("{0} {1}arg{2}", writer.type(input),
                                 isa<ShapedType>(input) ? "*" : "", i));
  return formatv("{0} {1}({2})", result, interfaceName(writer, function),
                 listOrVoid(parameters));
}

static std::string quoted(StringRef text) {
  std::string literal = "\"";
  for (unsigned char c : text) {
    if (llvm::isPrint(c) && !StringRef("\"\\?").contains(c))
      literal += c;
    else
      llvm::raw_string_ostream(literal) << llvm::format("\\%03o", c);
  }
  return literal + "\"";
}

namespace {

class ModuleWriter : public Writer {
public:
  using Writer::Writer;

  void writeGlobal(memref::GlobalOp global);
  /// Declares the static function that calls name.
  void writePrototype(func::FuncOp function);
  void writeFunction(func::FuncOp function);
  void writeExternal(func::FuncOp function);
  void writeInterface(func::FuncOp function);

private:
  std::string signature(func::FuncOp function, const Texts &parameters);
  /// Writes a region whose yields assign to `targets`.
  void writeRegion(Region &region, ValueRange targets);
  void writeOp(Operation *op, ValueRange targets);
  bool writeControlOp(Operation *op, ValueRange targets);
  void writeFor(scf::ForOp loop);
  void writeParallel(scf::ParallelOp loop);
  void writeWhile(scf::WhileOp loop);
  void writeCall(func::CallOp call);
  void writeJump(Block *to, ValueRange operands);
  void declareAll(ValueRange values) {
    for (Value value : values)
      declare(value);
  }

  DenseMap<Block *, std::string> labels;
  /// Where the yields of a region with several blocks go.
  DenseMap<Region *, std::string> exits;
};

} // namespace

void ModuleWriter::writeJump(Block *to, ValueRange operands) {
  assign(to->getArguments(), operands);
  line("goto " + labels.at(to) + ";");
}

void ModuleWriter::writeRegion(Region &region, ValueRange targets) {
  // C wants a declaration before its uses, so dominators come first.
  SetVector<Block *> blocks = getBlocksSortedByDominance(region);
  for (Block *later : blocks.getArrayRef().drop_front()) {
    labels[later] = freshName("block");
    declareAll(later->getArguments());
  }
  bool jumpsOut = blocks.size() > 1 && !isa<func::FuncOp>(region.getParentOp());
  if (jumpsOut)
    exits[&region] = freshName("done");
  for (Block *next : blocks) {
    if (!next->isEntryBlock())
      line(labels[next] + ":;");
    for (Operation &op : *next)
      writeOp(&op, targets);
  }
  if (jumpsOut)
    line(exits[&region] + ":;");
}

void ModuleWriter::writeFor(scf::ForOp loop) {
  for (auto [result, carried, init] : llvm::zip(
           loop.getResults(), loop.getRegionIterArgs(), loop.getInitArgs())) {
    define(carried, name(init));
    setName(result, name(carried));
  }
  Value counter = loop.getInductionVar();
  std::string start = declarator(counter);
  std::string test = scalarExpression(
      *this, loop.getUnsignedCmp() ? "cmpi ult" : "cmpi slt", counter.getType(),
      IntegerType::get(loop.getContext(), 1),
      {name(counter), name(loop.getUpperBound())});
  block(formatv("for ({0} = {1}; {2}; {3} += {4})", start,
                name(loop.getLowerBound()), test, name(counter),
                name(loop.getStep())),
        [&] { writeRegion(loop.getRegion(), loop.getResults()); });
}

void ModuleWriter::writeParallel(scf::ParallelOp loop) {
  // Without the test, some compilers take the product of two negative counts.
  Texts hasTrips, headers;
  for (auto [counter, lower, upper, step] :
       llvm::zip(loop.getInductionVars(), name(loop.getLowerBound()),
                 name(loop.getUpperBound()), name(loop.getStep()))) {
    hasTrips.push_back(formatv("{0} < {1}", lower, upper));
    std::string start = declarator(counter);
    headers.push_back(formatv("for ({0} = {1}; {2} < {3}; {2} += {4})", start,
                              lower, name(counter), upper, step));
  }
  block("if (" + llvm::join(hasTrips, " && ") + ")", [&] {
    line("#pragma omp parallel for collapse(" + Twine(headers.size()) + ")");
    for (const std::string &header : ArrayRef(headers).drop_back())
      line(header);
    block(headers.back(), [&] { writeRegion(loop.getRegion(), {}); });
  });
}

void ModuleWriter::writeWhile(scf::WhileOp loop) {
  for (auto [carried, init] :
       llvm::zip(loop.getBeforeArguments(), loop.getInits()))
    define(carried, name(init));
  for (auto [result, passed] :
       llvm::zip(loop.getResults(), loop.getAfterArguments()))
    setName(passed, declare(result));
  block("for (;;)", [&] {
    writeRegion(loop.getBefore(), loop.getResults());
    writeRegion(loop.getAfter(), loop.getBeforeArguments());
  });
}

void ModuleWriter::writeCall(func::CallOp call) {
  std::string expression = symbol(call.getCallee()) + "(" +
                           llvm::join(name(call.getOperands()), ", ") + ")";
  if (call.getNumResults() == 0)
    line(expression + ";");
  else if (call.getNumResults() == 1)
    define(call.getResult(0), expression);
  if (call.getNumResults() < 2)
    return;
  std::string all = freshName("results");
  line(resultType(call.getResultTypes()) + " " + all + " = " + expression +
       ";");
  for (OpResult result : call.getResults())
    define(result, all + ".r" + Twine(result.getResultNumber()));
}

bool ModuleWriter::writeControlOp(Operation *op, ValueRange targets) {
  auto branch = [&](const Twine &header, Region &region) {
    if (!region.empty())
      block(header, [&] { writeRegion(region, op->getResults()); });
  };
  auto jumpIf = [&](const Twine &test, Block *to, ValueRange operands) {
    block("if (" + test + ")", [&] { writeJump(to, operands); });
  };
  if (isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp,
          memref::AllocaScopeOp>(op))
    declareAll(op->getResults());
  bool known = true;
  TypeSwitch<Operation *>(op)
      .Case([&](scf::ForOp loop) { writeFor(loop); })
      .Case([&](scf::ParallelOp loop) { writeParallel(loop); })
      .Case([&](scf::WhileOp loop) { writeWhile(loop); })
      .Case([&](scf::IfOp choice) {
        branch("if (" + name(choice.getCondition()) + ")",
               choice.getThenRegion());
        branch("else", choice.getElseRegion());
      })
      .Case([&](scf::IndexSwitchOp choice) {
        StringRef keyword = "if";
        for (auto [value, region] :
             llvm::zip(choice.getCases(), choice.getCaseRegions()))
          branch(formatv("{0} ({1} == {2})", std::exchange(keyword, "else if"),
                         name(choice.getArg()), value),
                 region);
        branch(choice.getCases().empty() ? "" : "else",
               choice.getDefaultRegion());
      })
      .Case<scf::ExecuteRegionOp, memref::AllocaScopeOp>(
          [&](Operation *) { branch("", op->getRegion(0)); })
      .Case<scf::YieldOp, scf::ReduceOp, memref::AllocaScopeReturnOp>(
          [&](Operation *) {
            assign(targets, op->getOperands());
            if (exits.contains(op->getParentRegion()))
              line("goto " + exits[op->getParentRegion()] + ";");
          })
      .Case([&](scf::ConditionOp condition) {
        assign(targets, condition.getArgs());
        line("if (!" + name(condition.getCondition()) + ") break;");
      })
      .Case([&](cf::BranchOp jump) {
        writeJump(jump.getDest(), jump.getDestOperands());
      })
      .Case([&](cf::CondBranchOp jump) {
        jumpIf(name(jump.getCondition()), jump.getTrueDest(),
               jump.getTrueOperands());
        writeJump(jump.getFalseDest(), jump.getFalseOperands());
      })
      .Case([&](cf::SwitchOp jump) {
        for (auto [i, to] : llvm::enumerate(jump.getCaseDestinations()))
          jumpIf(name(jump.getFlag()) + " == " +
                     literal(jump.getCaseValues()->getValues<IntegerAttr>()[i]),
                 to, jump.getCaseOperands(i));
        writeJump(jump.getDefaultDestination(), jump.getDefaultOperands());
      })
      .Case([&](cf::AssertOp check) {
        block("if (!" + name(check.getArg()) + ")", [&] {
          line("fputs(" + quoted(check.getMsg().str() + "\n") + ", stderr);");
          line("abort();");
        });
      })
      .Case([&](func::CallOp call) { writeCall(call); })
      .Case([&](func::ReturnOp) {
        std::string values = llvm::join(name(op->getOperands()), ", ");
        if (op->getNumOperands() > 1)
          values =
              "(" + resultType(op->getOperandTypes()) + "){" + values + "}";
        line(values.empty() ? "return;" : "return " + values + ";");
      })
      .Default([&](Operation *) { known = false; });
  return known;
}

void ModuleWriter::writeOp(Operation *op, ValueRange targets) {
  current = op;
  // An array ends with its block, which in MLIR need not be its scope.
  if (isa<memref::AllocaOp>(op) &&
      !op->getParentOp()->hasTrait<OpTrait::AutomaticAllocationScope>() &&
      llvm::any_of(op->getBlock()->back().getOperandTypes(),
                   llvm::IsaPred<MemRefType>))
    refuse("a stack buffer that may leave its block");
  if (!writeControlOp(op, targets) && !writeMemoryOp(*this, op) &&
      !writeElementwiseOp(*this, op) && !writeVectorOp(*this, op))
    refuse("'" + op->getName().getStringRef() + "'");
}

void ModuleWriter::writeGlobal(memref::GlobalOp global) {
  current = global;
  if (global.isExternal())
    refuse("an external global");
  std::string contents;
  if (auto elements = dyn_cast<ElementsAttr>(*global.getInitialValue()))
    contents = " = " + initializer(elements);
  line(formatv(
      "static _Alignas({0}) {1} {2}[{3}]{4};",
      std::max<uint64_t>(global.getAlignment().value_or(0), 64),
      type(global.getType().getElementType()), symbol(global.getSymName()),
      std::max<int64_t>(global.getType().getNumElements(), 1), contents));
}

std::string ModuleWriter::signature(func::FuncOp function,
                                    const Texts &parameters) {
  return formatv("static {0} {1}({2})", resultType(function.getResultTypes()),
                 symbol(function.getName()), listOrVoid(parameters));
}

void ModuleWriter::writePrototype(func::FuncOp function) {
  current = function;
  line(signature(function,
                 llvm::map_to_vector(function.getArgumentTypes(),
                                     [&](Type t) { return type(t); })) +
       ";");
}

void ModuleWriter::writeFunction(func::FuncOp function) {
  nextName = 0;
  Texts parameters = llvm::map_to_vector(
      function.getArguments(), [&](Value value) { return declarator(value); });
  block(signature(function, parameters),
        [&] { writeRegion(function.getBody(), {}); });
}

void ModuleWriter::writeInterface(func::FuncOp function) {
  Texts arguments;
  for (auto [i, input] : llvm::enumerate(function.getArgumentTypes()))
    arguments.push_back(
        formatv("{0}arg{1}", isa<ShapedType>(input) ? "*" : "", i));
  StringRef use = returnsInMemory(function.getFunctionType()) ? "*result = "
                  : function.getNumResults()                  ? "return "
                                                              : "";
  block(interfacePrototype(*this, function), [&] {
    line(use + symbol(function.getName()) + "(" + llvm::join(arguments, ", ") +
         ");");
  });
}

/// Calls an external function as compiled code does: through the C interface if
/// it asks for that, else with each descriptor spread out.
void ModuleWriter::writeExternal(func::FuncOp function) {
  current = function;
  bool byPointer = function->hasAttr("llvm.emit_c_interface");
  bool inMemory = returnsInMemory(function.getFunctionType());
  StringRef plainName = function.getName();
  plainName.consume_front(libraryPrefix);
  if (!byPointer && (inMemory || !isCIdentifier(plainName)))
    refuse("a call of this external function");
  Texts parameters, spreadTypes, arguments;
  if (inMemory)
    arguments.push_back("&result");
  for (auto [i, input] : llvm::enumerate(function.getArgumentTypes())) {
    std::string argument = formatv("arg{0}", i);
    parameters.push_back(type(input) + " " + argument);
    auto buffer = dyn_cast<MemRefType>(input);
    if (isa<VectorType>(input))
      refuse("a call that passes a vector to an external function");
    if (!buffer || byPointer) {
      spreadTypes.push_back(type(input));
      arguments.push_back((buffer ? "&" : "") + argument);
      continue;
    }
    spreadTypes.append(2, "void *");
    spreadTypes.append(1 + 2 * buffer.getRank(), "int64_t");
    arguments.push_back(
        formatv("{0}.allocated, {0}.aligned, {0}.offset", argument));
    for (StringRef field : {"sizes", "strides"})
      for (int64_t dimension : llvm::seq(buffer.getRank()))
        arguments.push_back(
            formatv("{0}.{1}[{2}]", argument, field, dimension));
  }
  std::string result = resultType(function.getResultTypes());
  std::string callee =
      byPointer ? interfaceName(*this, function) : "(" + plainName.str() + ")";
  line(byPointer
           ? interfacePrototype(*this, function) + ";"
           : result + " " + callee + "(" + listOrVoid(spreadTypes) + ");");
  std::string call = callee + "(" + llvm::join(arguments, ", ") + ");";
  block(signature(function, parameters), [&] {
    if (!inMemory) {
      line(function.getNumResults() ? "return " + call : call);
      return;
    }
    line(result + " result;");
    line(call);
    line("return result;");
  });
}

static bool isExported(func::FuncOp function) {
  return function.isPublic() && !function.isExternal();
}

constexpr StringLiteral commonStart = "// Generated by nform.\n"
                                      "#include <stdbool.h>\n"
                                      "#include <stdint.h>\n";

std::string emitC(ModuleOp module, const Options &options) {
  ModuleWriter writer(module);
  for (Operation &op : module.getOps()) {
    writer.current = &op;
    if (auto global = dyn_cast<memref::GlobalOp>(op))
      writer.writeGlobal(global);
    else if (auto function = dyn_cast<func::FuncOp>(op))
      writer.writePrototype(function);
    else
      writer.refuse("'" + op.getName().getStringRef() + "'");
  }
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    writer.line({});
    if (function.isExternal())
      writer.writeExternal(function);
    else
      writer.writeFunction(function);
    if (isExported(function)) {
      writer.line({});
      writer.writeInterface(function);
    }
  }
  std::string start = commonStart.str();
  for (StringRef header : {"math", "stdio", "stdlib", "string"})
    start += "#include <" + header.str() + ".h>\n";
  if (!options.fma)
    start += "\n// No multiply and add may be fused.\n"
             "#if defined(__GNUC__) && !defined(__clang__)\n"
             "#pragma GCC optimize(\"fp-contract=off\")\n"
             "#else\n"
             "#pragma STDC FP_CONTRACT OFF\n"
             "#endif\n";
  return start + "\n" + writer.typeDefinitions() + "\n" + writer.text;
}

std::string emitHeader(ModuleOp module) {
  Writer writer(module);
  for (auto function : module.getOps<FunctionOpInterface>())
    if (!isa<func::FuncOp>(function) && !function.isExternal())
      throw InputError(
          function.getLoc(),
          "cannot write a header for a function that is lowered already");
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (isExported(function))
      writer.line(interfacePrototype(writer, function) + ";");
  return commonStart.str() + "\n" + writer.typeDefinitions() +
         "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n" + writer.text +
         "#ifdef __cplusplus\n}\n#endif\n";
}

} // namespace nform::backend
