#include "backends/data/Arguments.h"

#include "backends/data/Sizes.h"
#include "backends/sparse/Sparse.h"
#include "support/InputError.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

#include <random>

namespace nform::backend {

/// Reads nested brackets down to `shape.size()` levels. The first list at each
/// level sets its size, which the others must have too.
static bool takeList(StringRef &text, MutableArrayRef<int64_t> shape,
                     SmallVectorImpl<StringRef> &elements) {
  auto take = [&](StringRef token) {
    text = text.ltrim();
    return text.consume_front(token);
  };
  if (shape.empty()) {
    StringRef element = text.take_front(text.find_first_of(",[]"));
    text = text.drop_front(element.size());
    elements.push_back(element.trim());
    return true;
  }
  if (!take("["))
    return false;
  int64_t length = 0;
  for (; !take("]"); ++length)
    if ((length && !take(",")) || !takeList(text, shape.drop_front(), elements))
      return false;
  if (shape.front() < 0)
    shape.front() = length;
  return shape.front() == length;
}

namespace {

/// What the user said about one argument.
class GivenArgument {
public:
  GivenArgument(StringRef flag, Type type);

  SmallVector<int64_t> shape;
  /// Empty if only the shape is given.
  std::optional<HostValue> datum;

private:
  [[noreturn]] void refuse(const Twine &problem) const {
    throw InputError({}, "--arg " + flag + ": " + problem);
  }
  void readElements(StringRef text, size_t rank);
  void readShape(StringRef text);

  StringRef flag;
  Type type;
};

} // namespace

GivenArgument::GivenArgument(StringRef flag, Type type)
    : flag(flag), type(type) {
  StringRef text = flag.split('=').second;
  auto shaped = dyn_cast<ShapedType>(type);
  ArrayRef<int64_t> declared = shaped ? shaped.getShape() : ArrayRef<int64_t>();
  if (text.ends_with_insensitive(".npy")) {
    datum = readNpy(text, getElementTypeOrSelf(type));
    shape.assign(datum->shape());
  } else if (declared.empty() || text.starts_with("[")) {
    readElements(text, declared.size());
  } else {
    readShape(text);
  }
  if (failed(verifyCompatibleShape(shape, declared)))
    refuse(formatv("the shape ({0}) does not fit {1}",
                   llvm::make_range(shape.begin(), shape.end()), type));
}

void GivenArgument::readElements(StringRef text, size_t rank) {
  shape.assign(rank, -1);
  SmallVector<StringRef> elements;
  if (!takeList(text, shape, elements) || !text.trim().empty())
    refuse(formatv("expected {0} for {1}",
                   rank ? "a rectangular list" : "one value", type));
  std::replace(shape.begin(), shape.end(), -1, 0);
  datum.emplace(getElementTypeOrSelf(type), shape);
  for (auto [i, element] : llvm::enumerate(elements))
    if (!datum->parse(i, element))
      refuse(formatv("'{0}' is not a value of type {1}", element,
                     datum->element()));
}

void GivenArgument::readShape(StringRef text) {
  for (StringRef size : llvm::split(text, 'x'))
    if (size.getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
      refuse(formatv("expected a shape such as 5x7, a list or a .npy file for "
                     "{0}",
                     type));
}

/// Floats are uniform in [-1, 1), or in [0.5, 1.5) for a scalar, which is often
/// a factor. Integers are below `integerLimit`, so that they can be subscripts.
static void fillRandomly(HostValue &datum, std::mt19937_64 &random,
                         uint64_t integerLimit) {
  auto type = dyn_cast<FloatType>(datum.element());
  for (size_t i : llvm::seq(datum.count())) {
    if (!type) {
      unsigned width = datum.bits(i).getBitWidth();
      datum.setBits(i, APInt(64, random() % integerLimit).zextOrTrunc(width));
      continue;
    }
    double unit = std::ldexp(random() >> 11, -53);
    APFloat value(datum.shape().empty() ? unit + 0.5 : 2 * unit - 1);
    bool rounded = false;
    value.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                  &rounded);
    datum.setBits(i, value.bitcastToAPInt());
  }
}

/// Keeps about one element in four.
static void thinOut(HostValue &datum, std::mt19937_64 &random) {
  for (size_t i : llvm::seq(datum.count()))
    if (random() % 4)
      datum.setBits(i, APInt::getZero(datum.bits(i).getBitWidth()));
}

static std::map<unsigned, GivenArgument>
readGiven(FunctionOpInterface function, ArrayRef<std::string> flags) {
  std::map<unsigned, GivenArgument> given;
  for (StringRef flag : flags) {
    unsigned position = 0;
    if (!flag.contains('=') || flag.split('=').first.getAsInteger(10, position))
      throw InputError({}, "--arg takes POSITION=VALUE, not '" + flag + "'");
    if (position >= function.getNumArguments())
      throw InputError(
          function.getLoc(),
          formatv("--arg {0}: @{1} has {2} arguments, counted from 0", flag,
                  function.getName(), function.getNumArguments()));
    if (!given
             .try_emplace(position, flag, function.getArgumentTypes()[position])
             .second)
      throw InputError({}, formatv("argument {0} is given twice", position));
  }
  return given;
}

static void checkTotalSize(FunctionOpInterface function, const Sizes &sizes,
                           const Budget &budget) {
  SmallVector<double> bytes;
  for (Type type : function.getArgumentTypes())
    bytes.push_back(HostValue::sizeOf(getElementTypeOrSelf(type)));
  for (auto [key, size] : sizes)
    if (key.second != wholeValue)
      bytes[key.first] *= std::max<int64_t>(size, 1);
  double total = std::accumulate(bytes.begin(), bytes.end(), 0.0);
  if (total > (budget.memory ? budget.memory : 0x1p47))
    throw InputError({}, formatv("the arguments take {0:F0} MB, which is more "
                                 "than --memory allows",
                                 total / (1 << 20)));
}

std::vector<HostValue> makeArguments(FunctionOpInterface function,
                                     const ArgumentRequest &request,
                                     const Options &options) {
  std::map<unsigned, GivenArgument> given = readGiven(function, request.given);
  ArrayRef<Type> types = function.getArgumentTypes();
  Sizes sizes;
  for (const auto &[position, argument] : given) {
    for (auto [dimension, size] : llvm::enumerate(argument.shape))
      sizes[{position, dimension}] = size;
    if (types[position].isIntOrIndex())
      sizes[{position, wholeValue}] =
          argument.datum->bits(0).sextOrTrunc(64).getSExtValue();
  }
  sizes = completeSizes(function, sizes, request.size, options);
  checkTotalSize(function, sizes, options.budget);

  int64_t integerLimit = 100;
  for (auto [key, size] : sizes)
    if (key.second != wholeValue && size > 1)
      integerLimit = std::min(integerLimit, size);

  std::vector<HostValue> arguments;
  for (auto [position, type] : llvm::enumerate(types)) {
    if (auto found = given.find(position);
        found != given.end() && found->second.datum) {
      arguments.push_back(std::move(*found->second.datum));
      continue;
    }
    SmallVector<int64_t> shape;
    if (auto shaped = dyn_cast<ShapedType>(type))
      for (int64_t dimension : llvm::seq(shaped.getRank()))
        shape.push_back(sizes.at({position, dimension}));
    HostValue &datum =
        arguments.emplace_back(getElementTypeOrSelf(type), shape);
    // Each argument has its own stream, which the others' sizes leave alone.
    std::mt19937_64 random(request.seed * 1000003 + position);
    if (type.isIntOrIndex())
      datum.setBits(0, APInt(64, sizes.at({position, wholeValue}))
                           .sextOrTrunc(datum.bits(0).getBitWidth()));
    else
      fillRandomly(datum, random, integerLimit);
    if (function.getArgAttr(position, sparseArgumentMark))
      thinOut(datum, random);
  }
  return arguments;
}

interp::Input toInput(TypeRange types, ArrayRef<HostValue> arguments) {
  interp::Input input;
  for (auto [type, datum] : llvm::zip(types, arguments)) {
    auto shaped = dyn_cast<ShapedType>(type);
    if (!shaped) {
      input.arguments.push_back({datum.bits(0).getSExtValue()});
      continue;
    }
    interp::Layout layout = interp::Layout::of(shaped, datum.shape());
    std::vector<int64_t> bits(layout.extent());
    size_t next = 0;
    interp::forEachPoint(layout.sizes, [&](ArrayRef<int64_t> point) {
      bits[layout.cellOf(point)] = datum.bits(next++).getSExtValue();
    });
    input.arguments.push_back(
        {0, static_cast<int>(input.buffers.size()), layout});
    input.buffers.push_back({datum.element(), std::move(bits)});
  }
  return input;
}

} // namespace nform::backend
