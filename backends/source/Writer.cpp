#include "backends/source/Writer.h"

#include "backends/data/Datum.h"
#include "support/InputError.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>

namespace nform::backend {

static bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

bool isCIdentifier(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) &&
         llvm::all_of(name, isWordCharacter);
}

std::string quoted(StringRef text) {
  std::string literal = "\"";
  for (unsigned char c : text) {
    if (llvm::isPrint(c) && !StringRef("\"\\?").contains(c))
      literal += c;
    else
      llvm::raw_string_ostream(literal) << llvm::format("\\%03o", c);
  }
  return literal + "\"";
}

void Writer::refuse(const Twine &what) const {
  constexpr StringLiteral languages[] = {"C", "CUDA", "OpenCL"};
  throw InputError(current->getLoc(),
                   "cannot write " + what + " in " +
                       languages[static_cast<int>(language)]);
}

std::string Writer::alignedTo(uint64_t bytes) const {
  return formatv(language == Language::C ? "_Alignas({0}) "
                 : language == Language::Cuda
                     ? "__align__({0}) "
                     : "__attribute__((aligned({0}))) ",
                 bytes);
}

void Writer::line(const Twine &contents) {
  if (!contents.isTriviallyEmpty())
    text.append(2UL * depth, ' ');
  text += contents.str() + '\n';
}

void Writer::block(const Twine &header, function_ref<void()> body) {
  line(StringRef((header + " {").str()).ltrim());
  ++depth;
  body();
  --depth;
  line("}");
}

void Writer::forLanes(int64_t count, const Twine &statement) {
  if (inKernel)
    line("#pragma unroll");
  line("for (int64_t lane = 0; lane < " + Twine(count) + "; ++lane)");
  line("  " + statement);
}

std::string Writer::addStruct(const std::string &name, const Twine &fields,
                              StringRef attributes) {
  // Guarded, so that the headers of several modules can be used together.
  definitions.insert(
      formatv("#ifndef {0}\n#define {0}\ntypedef struct {3}{{ {1} } "
              "{2};\n#endif\n",
              StringRef(name).upper(), fields, name, attributes));
  return name;
}

/// What stands for a type in the name of a struct.
static std::string mangled(Writer &writer, Type type) {
  if (isa<ShapedType>(type))
    return StringRef(writer.type(type)).drop_front(strlen("nform_")).str();
  return formatv("{0}", type);
}

/// The struct is passed as `__bf16` is. GCC has that only from version 13, and
/// Clang copies it by way of `float`, which can flush a subnormal number.
/// Workaround(clang-bf16-copy)
constexpr StringLiteral bfloatDefinition = R"(#ifndef NFORM_BF16
#define NFORM_BF16
typedef struct { _Float16 bits; } nform_bf16;
#endif
)";

std::string Writer::type(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  auto buffer = dyn_cast<MemRefType>(type);
  if (shaped && shaped.hasRank() && (!buffer || buffer.isStrided())) {
    std::string element = this->type(shaped.getElementType());
    std::string tag = mangled(*this, shaped.getElementType());
    if (isa<VectorType>(type)) {
      // A device moves an aligned struct of up to 16 bytes at once.
      int64_t lanes = shaped.getNumElements();
      int64_t bytes = lanes * HostValue::sizeOf(shaped.getElementType());
      return addStruct(
          formatv("nform_vector_{0}_{1}", tag, lanes),
          formatv("{0} at[{1}];", element, lanes),
          language == Language::C ? "" : alignedTo(std::gcd(bytes, 16)));
    }
    if (inKernel)
      refuse("a buffer that a kernel chooses as it runs");
    std::string extents;
    if (shaped.getRank())
      extents = formatv(", sizes[{0}], strides[{0}]", shaped.getRank());
    return addStruct(formatv("nform_memref_{0}_{1}d", tag, shaped.getRank()),
                     formatv("{0} *allocated, *aligned; int64_t offset{1};",
                             element, extents));
  }
  if (type.isIndex())
    return "int64_t";
  if (type.isInteger(1))
    return language == Language::OpenCl ? "uchar" : "bool";
  for (unsigned width : {8, 16, 32, 64})
    if (type.isInteger(width))
      return formatv("int{0}_t", width);
  if (type.isF32() || type.isF64())
    return type.isF32() ? "float" : "double";
  if (language == Language::C && type.isF16())
    return "_Float16";
  if (language == Language::C && type.isBF16()) {
    definitions.insert(bfloatDefinition.str());
    return "nform_bf16";
  }
  if (language == Language::Cuda && (type.isF16() || type.isBF16()))
    return type.isF16() ? "__half" : "__nv_bfloat16";
  if (isHeldAsBits(type))
    return "ushort";
  refuse(formatv("the type {0}", type));
}

std::string Writer::resultType(TypeRange results) {
  if (results.size() < 2)
    return results.empty() ? "void" : type(results.front());
  std::string name = "nform_results";
  Texts fields;
  for (auto [i, result] : llvm::enumerate(results)) {
    fields.push_back(formatv("{0} r{1};", type(result), i));
    name += "_" + mangled(*this, result);
  }
  return addStruct(name, llvm::join(fields, " "));
}

std::string Writer::literal(TypedAttr scalar) {
  std::string cType = type(scalar.getType()), digits;
  if (auto integer = dyn_cast<IntegerAttr>(scalar)) {
    const APInt &value = integer.getValue();
    unsigned width = value.getBitWidth();
    if (width == 1)
      return value.isZero() ? "false" : "true";
    digits = std::to_string(value.getSExtValue());
    if (width < 32)
      return formatv("(({0}){1})", cType, digits);
    StringRef suffix = width == 32                    ? ""
                       : language == Language::OpenCl ? "L"
                                                      : "LL";
    // The digits of the least number would not fit in its type.
    if (value.isMinSignedValue())
      return formatv("({0}{1} - 1)", value.getSExtValue() + 1, suffix);
    digits += suffix;
    return value.isNegative() ? "(" + digits + ")" : digits;
  }
  APFloat value = cast<FloatAttr>(scalar).getValue();
  // No literal says which NaN it is.
  if (isHeldAsBits(scalar.getType()) || value.isNaN()) {
    APInt bits = value.bitcastToAPInt();
    Type word = IntegerType::get(scalar.getContext(), bits.getBitWidth());
    return scalarExpression(*this, "bitcast", word, scalar.getType(),
                            literal(IntegerAttr::get(word, bits)));
  }
  digits = value.isNegative() ? "-" : "";
  // Hexadecimal is exact with any compiler. A device may have no doubles, and
  // a float holds each half.
  if (value.isFinite())
    llvm::raw_string_ostream(digits)
        << llvm::format("%a", abs(value).convertToDouble())
        << (cType == "double" ? "" : "f");
  else
    digits += "INFINITY";
  if ((cType != "double" && cType != "float") || !value.isFinite())
    return formatv("(({0}){1})", cType, digits);
  return value.isNegative() ? "(" + digits + ")" : digits;
}

std::string Writer::bitsInitializer(DenseElementsAttr elements) {
  constexpr size_t perLine = 8;
  std::string list;
  Type element = elements.getElementType();
  if (isa<FloatType>(element))
    elements = elements.bitcast(IntegerType::get(
        element.getContext(), element.getIntOrFloatBitWidth()));
  for (auto [i, bits] : llvm::enumerate(elements.getValues<APInt>())) {
    if (i)
      list += i % perLine ? ", " : ",\n    ";
    list += "0x" + llvm::toString(bits, 16, /*Signed=*/false);
  }
  return "{" + (list.empty() ? "0" : list) + "}";
}

std::string Writer::symbol(StringRef name) {
  auto [entry, isNew] = symbols.try_emplace(name, name.str());
  if (isNew) {
    std::erase_if(entry->second, std::not_fn(isWordCharacter));
    entry->second = formatv("s{0}_{1}", symbols.size(), entry->second);
    // The assembler would take it for an external function of that name.
    while (SymbolTable::lookupNearestSymbolFrom(
        current, StringAttr::get(current->getContext(), entry->second)))
      entry->second += "x";
  }
  return entry->second;
}

std::string Writer::name(Value value) const {
  if (views.contains(value))
    refuse("a buffer that a kernel chooses as it runs");
  return names.at(value);
}

Index Writer::index(OpFoldResult value) const {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return *constant;
  auto variable = cast<Value>(value);
  if (!variable.getType().isIndex())
    return Index::of(signExtended(variable.getType(), name(variable)));
  return Index::of(name(variable), term(variable));
}

SmallVector<Index> Writer::indices(ValueRange values) const {
  return llvm::map_to_vector(values, [&](Value value) { return index(value); });
}

std::string Writer::term(Value value) const {
  return terms.contains(value) ? terms.at(value) : name(value);
}

Texts Writer::name(ValueRange values) const {
  return llvm::map_to_vector(values, [&](Value value) { return name(value); });
}

std::string Writer::freshName(StringRef prefix) {
  return prefix.str() + std::to_string(nextName++);
}

std::string Writer::declarator(Value value) {
  setName(value, freshName("v"));
  return type(value.getType()) + " " + name(value);
}

std::string Writer::declare(Value value) {
  line(declarator(value) + ";");
  return name(value);
}

void Writer::define(Value value, const Twine &expression) {
  if (!hasJumps) {
    line(declarator(value) + " = " + expression + ";");
    return;
  }
  line(declare(value) + " = " + expression + ";");
}

void Writer::assign(ValueRange targets, ValueRange sources) {
  Texts targetNames = name(targets), values = name(sources);
  for (auto [i, value] : llvm::enumerate(values))
    if (llvm::is_contained(ArrayRef(targetNames).take_front(i), value)) {
      std::string saved = freshName("old");
      line(formatv("{0} {1} = {2};", type(sources[i].getType()), saved, value));
      value = saved;
    }
  for (auto [target, value] : llvm::zip_equal(targetNames, values))
    if (target != value)
      line(formatv("{0} = {1};", target, value));
}

std::string Writer::typeDefinitions() const {
  return llvm::join(definitions, "");
}

} // namespace nform::backend
