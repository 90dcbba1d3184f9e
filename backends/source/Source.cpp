// Files and functions.

#include "backends/source/Source.h"

#include "backends/data/Datum.h"
#include "backends/source/CompilerFaults.h"
#include "backends/source/ModuleWriter.h"
#include "lowering/Lower.h"
#include "support/Constants.h"
#include "support/InputError.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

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

static StringRef linkage(const Writer &writer) {
  return writer.language == Language::Cuda ? "extern \"C\" " : "";
}

/// The type at which another compiler's code sees an argument, which says how
/// a narrow one is widened.
static std::string outerType(Writer &writer, func::FuncOp function,
                             unsigned index) {
  Type type = function.getArgumentTypes()[index];
  bool isUnsigned =
      function.isExternal() && (type.isInteger(8) || type.isInteger(16)) &&
      (type.isUnsignedInteger() || function.getArgAttr(index, "llvm.zeroext"));
  return (isUnsigned ? "u" : "") + writer.type(type);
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
    parameters.push_back(formatv("{0} {1}arg{2}",
                                 outerType(writer, function, i),
                                 isa<ShapedType>(input) ? "*" : "", i));
  return formatv("{0}{1} {2}({3})", linkage(writer), result,
                 interfaceName(writer, function), listOrVoid(parameters));
}

void ModuleWriter::writeGlobal(memref::GlobalOp global) {
  current = global;
  if (global.isExternal())
    refuse("an external global");
  Type elementType = global.getType().getElementType();
  std::string element = type(elementType), contents;
  int64_t count = std::max<int64_t>(global.getType().getNumElements(), 1);
  // As integers, the elements keep every bit.
  std::string bits = formatv("{0} bits[{1}]", element, count);
  if (!global.isUninitialized()) {
    DenseElementsAttr elements = denseElements(*global.getInitialValue());
    if (!elements || !elementType.isIntOrIndexOrFloat())
      refuse("a constant whose elements are not given");
    bits = formatv("uint{0}_t bits[{1}]", 8 * HostValue::sizeOf(elementType),
                   count);
    contents = bitsInitializer(elements);
  }
  if (!isRemote()) {
    line(formatv("static _Alignas({0}) union {{ {1}; {2} at[{3}]; } {4}{5};",
                 std::max<uint64_t>(global.getAlignment().value_or(0), 64),
                 bits, element, count, symbol(global.getSymName()),
                 contents.empty() ? "" : " = {" + contents + "}"));
    return;
  }
  block(formatv("static {0} *{1}()", element, symbol(global.getSymName())),
        [&] {
          line("static " + bits + (contents.empty() ? "" : " = ") + contents +
               ";");
          line(formatv("static {0} *copy = ({0} *)nform_upload(bits, {1});",
                       element, count));
          line("return copy;");
        });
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
    for (auto [i, input] : llvm::enumerate(function.getArgumentTypes()))
      if (isRemote() && isa<MemRefType>(input))
        line(formatv("nform_check_alignment(arg{0}->aligned);", i));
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
      spreadTypes.push_back(outerType(*this, function, i));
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
  // Under its own name it could clash with a keyword, a macro or a header.
  std::string callee = byPointer ? interfaceName(*this, function)
                                 : symbol(function.getName()) + "_external";
  line(byPointer
           ? interfacePrototype(*this, function) + ";"
           : formatv("{0}{1} {2}({3}) NFORM_SYMBOL({4});", linkage(*this),
                     result, callee, listOrVoid(spreadTypes), quoted(plainName))
                 .str());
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

void ModuleWriter::writeModule(ModuleOp module) {
  auto isKernel = [&](func::FuncOp function) {
    return program && llvm::any_of(program->kernels, [&](const Kernel &kernel) {
             return kernel.name == function.getName();
           });
  };
  module.walk([&](Operation *op) {
    negatesBits |= op->getName().stripDialect() == "fma";
  });
  SmallVector<func::FuncOp> functions;
  for (Operation &op : module.getOps()) {
    current = &op;
    auto function = dyn_cast<func::FuncOp>(op);
    if (auto global = dyn_cast<memref::GlobalOp>(op))
      writeGlobal(global);
    else if (!function)
      refuse("'" + op.getName().getStringRef() + "'");
    else if (!isKernel(function))
      writePrototype(functions.emplace_back(function));
  }
  for (func::FuncOp function : functions) {
    line({});
    if (function.isExternal())
      writeExternal(function);
    else
      writeFunction(function);
    if (isExported(function)) {
      line({});
      writeInterface(function);
    }
  }
}

constexpr StringLiteral cHeaders = R"(#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
)";

constexpr StringLiteral noContraction = R"(
// No multiply and add may be fused.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif
)";

constexpr StringLiteral bfloatFunctions = R"(
// By integers, as x86's instructions would flush subnormal numbers.
#ifndef NFORM_BF16_FUNCTIONS
#define NFORM_BF16_FUNCTIONS
static inline float nform_from_bf16(nform_bf16 x) {
  uint32_t bits = ((union { nform_bf16 from; uint16_t to; }){.from = x}).to;
  return ((union { uint32_t from; float to; }){bits << 16}).to;
}
static inline nform_bf16 nform_to_bf16(float x) {
  uint32_t bits = ((union { float from; uint32_t to; }){x}).to;
  bits = x != x ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1);
  return ((union { uint16_t from; nform_bf16 to; }){bits >> 16}).to;
}
#endif
)";

constexpr StringLiteral symbolDefinition = R"(
#define NFORM_TEXT(x) #x
#define NFORM_EXPANDED(x) NFORM_TEXT(x)
#define NFORM_SYMBOL(name) __asm__(NFORM_EXPANDED(__USER_LABEL_PREFIX__) name)
)";

std::string ModuleWriter::definitionsAndText() const {
  auto ifNamed = [&](StringRef name, StringRef definition) {
    return StringRef(text).contains(name) ? definition : "";
  };
  std::string types = typeDefinitions();
  return formatv(
      "{0}{1}\n{2}{3}\n{4}", ifNamed("NFORM_SYMBOL", symbolDefinition),
      ifNamed("NFORM_SCALAR_FOR", scalarDefinitions), types,
      StringRef(types).contains("NFORM_BF16\n") ? StringRef(bfloatFunctions)
                                                : "",
      text);
}

std::string emitC(ModuleOp module, const Options &options) {
  ModuleWriter writer(module);
  writer.writeModule(module);
  return (commonStart + cHeaders +
          (options.mayFuse() ? "" : StringRef(noContraction)) +
          writer.definitionsAndText())
      .str();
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
