#include "backends/data/Datum.h"

#include "support/Files.h"
#include "support/InputError.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Regex.h"

namespace nform::backend {

constexpr StringLiteral npyMagic = "\x93NUMPY";

/// NumPy's name for a type, less its byte order. It has none for `bf16`, which
/// is stored as raw bytes.
static std::string npyType(Type element) {
  char kind = element.isUnsignedInteger() ? 'u' : 'i';
  if (element.isInteger(1))
    kind = 'b';
  else if (isa<FloatType>(element))
    kind = element.isF16() || element.isF32() || element.isF64() ? 'f' : 'V';
  return kind + std::to_string(HostValue::sizeOf(element));
}

/// What NumPy's users call it. In the file `i8` has 8 bytes, and not 8 bits.
static std::string dtypeName(StringRef type) {
  static const llvm::StringMap<StringRef> kinds = {{"i", "int"},
                                                   {"u", "uint"},
                                                   {"f", "float"},
                                                   {"c", "complex"},
                                                   {"V", "void"}};
  unsigned bytes = 0;
  if (type == "b1")
    return "bool";
  if (!kinds.contains(type.take_front()) ||
      !llvm::to_integer(type.drop_front(), bytes))
    return formatv("'{0}'", type);
  return formatv("{0}{1}", kinds.at(type.take_front()), 8 * uint64_t{bytes});
}

namespace {
struct NpyHeader {
  std::string type;
  bool bigEndian = false, columnMajor = false;
  SmallVector<int64_t> shape;
};
} // namespace

/// Reads the header, and leaves the elements in `file`.
static std::optional<NpyHeader> takeNpyHeader(StringRef &file) {
  namespace endian = llvm::support::endian;
  if (!file.consume_front(npyMagic) || file.size() < 6 || file[0] < 1 ||
      file[0] > 3)
    return std::nullopt;
  bool isShort = file[0] == 1;
  size_t length = isShort ? endian::read16le(file.data() + 2)
                          : endian::read32le(file.data() + 2);
  file = file.drop_front(isShort ? 4 : 6);
  if (length > file.size())
    return std::nullopt;
  StringRef text = file.take_front(length);
  file = file.drop_front(length);

  SmallVector<StringRef> type, order, shape;
  auto field = [&](StringRef key, StringRef value, auto &groups) {
    return llvm::Regex(("['\"]" + key + "['\"] *: *" + value).str())
        .match(text, &groups);
  };
  if (!field("descr", "['\"]([<>|=]?)([A-Za-z0-9]+)['\"]", type) ||
      !field("fortran_order", "(True|False)", order) ||
      !field("shape", "\\(([0-9, ]*)\\)", shape))
    return std::nullopt;
  NpyHeader header{type[2].str(), type[1] == ">", order[1] == "True"};
  for (StringRef size : llvm::split(shape[1], ','))
    if (!size.trim().empty() &&
        size.trim().getAsInteger(10, header.shape.emplace_back()))
      return std::nullopt;
  return header;
}

HostValue readNpy(StringRef path, Type element) {
  std::unique_ptr<llvm::MemoryBuffer> buffer = readFile(path);
  StringRef file = buffer->getBuffer();
  std::optional<NpyHeader> header = takeNpyHeader(file);
  if (!header)
    throw InputError(path.str(), "not a .npy file of numbers, version 1 to 3");
  // Either sign will do: an integer is its bits.
  auto signless = [](std::string type) {
    std::replace(type.begin(), type.begin() + 1, 'u', 'i');
    return type;
  };
  if (signless(header->type) != signless(npyType(element)))
    throw InputError(path.str(),
                     formatv("holds elements of type {0}, but {1} needs {2}",
                             dtypeName(header->type), element,
                             dtypeName(npyType(element))));
  uint64_t size = HostValue::sizeOf(element), expected = size;
  for (int64_t extent : header->shape)
    expected = llvm::SaturatingMultiply<uint64_t>(expected, extent);
  if (expected != file.size())
    throw InputError(path.str(),
                     formatv("has {0} bytes of data, but its shape needs {1}",
                             file.size(), expected));

  HostValue datum(element, header->shape);
  datum.bytes = file;
  if (header->columnMajor && !file.empty()) {
    SmallVector<int64_t> strides = computeStrides(header->shape);
    for (size_t stored : llvm::seq(datum.count())) {
      size_t place = 0, rest = stored;
      for (auto [extent, stride] : llvm::zip(header->shape, strides)) {
        place += rest % extent * stride;
        rest /= extent;
      }
      datum.bytes.replace(place * size, size, file.substr(stored * size, size));
    }
  }
  if (header->bigEndian)
    for (auto at = datum.bytes.begin(); at != datum.bytes.end(); at += size)
      std::reverse(at, at + size);
  return datum;
}

std::string toNpy(const HostValue &datum) {
  std::string order = HostValue::sizeOf(datum.element()) == 1 ? "|" : "<";
  std::string header = "{'descr': '" + order + npyType(datum.element()) +
                       "', 'fortran_order': False, 'shape': (";
  for (int64_t size : datum.shape())
    header += std::to_string(size) + ", ";
  header += "), }";
  // The elements start at a multiple of 64.
  constexpr size_t prefix = npyMagic.size() + 4;
  header.resize(llvm::alignTo(prefix + header.size() + 1, 64) - prefix, ' ');
  header.back() = '\n';
  std::string versionAndLength("\1\0\0\0", 4);
  llvm::support::endian::write16le(&versionAndLength[2], header.size());
  return npyMagic.str() + versionAndLength + header + datum.bytes;
}

} // namespace nform::backend
