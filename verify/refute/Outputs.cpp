#include "verify/refute/Outputs.h"

#include <charconv>

namespace nform::search {

std::string Output::form() const {
  if (isFreed())
    return "freed";
  return datum.view ? "of shape " + formatShape(sizes()) : "a scalar";
}

/// Which argument or global a returned memref aliases.
static std::string aliasOf(const BufferView &view, FunctionOpInterface function,
                           const Input &input) {
  // A clone counts as the buffer that it clones.
  const Buffer &buffer =
      view.buffer->original ? *view.buffer->original : *view.buffer;
  if (buffer.global)
    return "part of @" + buffer.global.str();
  for (unsigned i = 0; buffer.input >= 0 && i < function.getNumArguments(); ++i)
    if (input.arguments[i].buffer == buffer.input)
      return "part of arg" + std::to_string(i);
  return "a buffer of its own";
}

std::vector<Output> outputsOf(FunctionOpInterface function, const Input &input,
                              const Execution &run) {
  std::vector<Output> outputs;
  auto addGlobals = [&](Output::Kind kind, const auto &globals,
                        const std::string &suffix, Operation *op) {
    for (auto &[name, datum] : globals)
      outputs.push_back({kind, ("@" + Twine(name) + suffix).str(),
                         datum.view->buffer->element, datum, "", op});
  };
  for (auto [i, call] : llvm::enumerate(run.calls)) {
    std::string name = "external call " + std::to_string(i);
    outputs.push_back({Output::Call,
                       name,
                       {},
                       {},
                       call.callee
                           ? "to @" + call.callee.str()
                           : formatv("to '{0}'", call.op->getName()).str(),
                       call.op});
    for (auto [k, argument] : llvm::enumerate(call.arguments))
      outputs.push_back({Output::Call, formatv("argument {0} of {1}", k, name),
                         scalarTypeOf(call.types[k]), argument, "", call.op});
    addGlobals(Output::Call, call.globals, " at " + name, call.op);
  }
  outputs.push_back({Output::Call,
                     "external call " + std::to_string(run.calls.size()),
                     {},
                     {},
                     "not made"});

  for (auto [i, result, type] :
       llvm::enumerate(run.results, function.getResultTypes()))
    outputs.push_back({Output::Result, "result " + std::to_string(i),
                       scalarTypeOf(type), result,
                       isa<BaseMemRefType>(type)
                           ? aliasOf(*result.view, function, input)
                           : "",
                       run.exit});
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
    if (const Input::Argument &argument = input.arguments[i];
        isa<BaseMemRefType>(type))
      outputs.push_back(
          {Output::Argument, "arg" + std::to_string(i), scalarTypeOf(type),
           BufferView(run.buffers[argument.buffer], argument.layout)});
  addGlobals(Output::Global, run.globals, "", nullptr);
  for (auto [i, call] : llvm::enumerate(run.calls))
    for (const auto &[k, buffer] : call.buffers)
      outputs.push_back({Output::Global,
                         formatv("result {0} of external call {1}", k, i),
                         buffer.view->buffer->element, buffer, "", call.op});
  return outputs;
}

std::string formatBits(Type type, int64_t bits) {
  if (type.isInteger(1))
    return bits ? "true" : "false";
  if (!isa<FloatType>(type))
    return std::to_string(bits);
  double value = toDouble(type, bits);
  if (!std::isfinite(value))
    return "0x" + llvm::utohexstr(toScalar(type, {bits}).bits.getZExtValue());
  char digits[32];
  std::string text(
      digits, type.isF64() ? std::to_chars(digits, std::end(digits), value).ptr
                           : std::to_chars(digits, std::end(digits),
                                           static_cast<float>(value))
                                 .ptr);
  if (!StringRef(text).contains('.'))
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

std::optional<int64_t> parseBits(Type type, StringRef literal) {
  unsigned width = std::min(bitWidthOf(type), 64U);
  if (type.isInteger(1) && (literal == "true" || literal == "false"))
    return literal == "true" ? -1 : 0;
  uint64_t pattern = 0;
  if (literal.consume_front("0x")) {
    if (literal.getAsInteger(16, pattern) || !llvm::isUIntN(width, pattern))
      return std::nullopt;
    return llvm::SignExtend64(pattern, width);
  }
  if (!isa<FloatType>(type)) {
    int64_t value = 0;
    if (literal.getAsInteger(10, value) || !llvm::isIntN(width, value))
      return std::nullopt;
    return value;
  }
  // Straight to the narrower type: a detour through double would round twice.
  APFloat value(type.isF64() ? APFloat::IEEEdouble() : APFloat::IEEEsingle());
  if (llvm::errorToBool(
          value.convertFromString(literal, APFloat::rmNearestTiesToEven)
              .takeError()))
    return std::nullopt;
  return fromDouble(type, value.convertToDouble());
}

std::string formatCell(Type type, const Cell &cell) {
  if (cell.poison)
    return "poison or uninitialized";
  double value = isa<FloatType>(type) ? toDouble(type, cell.bits) : 0;
  if (std::isfinite(value))
    return formatBits(type, cell.bits);
  return std::isnan(value) ? "NaN" : value < 0 ? "-inf" : "inf";
}

} // namespace nform::search
