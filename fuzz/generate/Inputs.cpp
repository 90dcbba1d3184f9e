#include "fuzz/generate/Generate.h"

namespace nform::fuzz {
using namespace interp;

namespace {
/// Each kind of data shows faults that the others hide.
enum class DataKind { Whole, Signed, Tiny, Fractions, Edges, SomeEdges, Count };
} // namespace

static APFloat edgeFloat(const llvm::fltSemantics &format, uint64_t random) {
  bool negative = random & 1;
  switch ((random >> 1) % 7) {
  case 2:
    return APFloat::getOne(format, negative);
  case 3:
    return APFloat::getLargest(format, negative);
  case 4:
    return APFloat::getSmallest(format, negative);
  case 5:
    return APFloat::semanticsHasInf(format) ? APFloat::getInf(format, negative)
                                            : APFloat::getOne(format);
  case 6:
    return APFloat::semanticsHasNaN(format) ? APFloat::getQNaN(format)
                                            : APFloat::getOne(format);
  default:
    return APFloat::getZero(format, negative);
  }
}

static int64_t edgeDatum(Type type, uint64_t random) {
  if (auto real = dyn_cast<FloatType>(type))
    return wrapTo(type, edgeFloat(real.getFloatSemantics(), random)
                            .bitcastToAPInt()
                            .getLoBits(64)
                            .getZExtValue());
  unsigned width =
      type.isIndex() ? 64 : std::clamp(type.getIntOrFloatBitWidth(), 1U, 64U);
  uint64_t least = static_cast<uint64_t>(1) << (width - 1);
  uint64_t edges[] = {0,         1,         ~0ULL,     least,      least - 1,
                      least + 1, least / 2, width - 1, random >> 4};
  return wrapTo(type, edges[random % std::size(edges)]);
}

static int64_t datumOf(Type type, DataKind kind, uint64_t random) {
  auto number = [&](int low, int high) {
    return static_cast<double>(low +
                               static_cast<int>(random % (high - low + 1)));
  };
  switch (kind) {
  case DataKind::Signed:
    return bitsOfNumber(type, number(-20, 20));
  case DataKind::Tiny:
    return bitsOfNumber(type, number(-2, 2));
  case DataKind::Fractions:
    return isa<FloatType>(type)
               ? bitsOfNumber(type, number(-1000000, 1000000) / 300007)
               : wrapTo(type, random);
  case DataKind::Edges:
    return edgeDatum(type, random);
  case DataKind::SomeEdges:
    if (random >> 62 == 0)
      return edgeDatum(type, random);
    [[fallthrough]];
  default:
    return bitsOfNumber(type, number(1, 23));
  }
}

Input makeInput(FunctionOpInterface function, const Sizes &sizes,
                uint64_t seed) {
  Input input;
  input.seed = seed;
  auto kind = static_cast<DataKind>(seed % static_cast<int>(DataKind::Count));
  for (auto [position, type] : llvm::enumerate(function.getArgumentTypes())) {
    ArgumentSize size =
        position < sizes.size() ? sizes[position] : ArgumentSize();
    Input::Argument &argument = input.arguments.emplace_back();
    uint64_t random = mix(seed, position);
    Type element = scalarTypeOf(type);
    if (!isScalarType(element))
      continue;
    auto shaped = dyn_cast<ShapedType>(type);
    if (!shaped) {
      argument.bits =
          size.value ? wrapTo(type, *size.value) : datumOf(type, kind, random);
      continue;
    }
    Shape shape;
    if (shaped.hasRank())
      for (auto [axis, extent] : llvm::enumerate(shaped.getShape())) {
        int64_t given = axis < size.shape.size() ? size.shape[axis] : 1;
        shape.push_back(ShapedType::isStatic(extent) ? extent : given);
      }
    if (auto lanes = dyn_cast<VectorType>(shaped.getElementType()))
      llvm::append_range(shape, lanes.getShape());
    argument.layout = Layout::of(shaped, shape, seed >> 8 & 1);
    argument.buffer = static_cast<int>(input.buffers.size());
    Input::Contents &contents = input.buffers.emplace_back();
    contents.element = element;
    contents.bits.resize(argument.layout.extent());
    for (auto [cell, bits] : llvm::enumerate(contents.bits))
      bits = size.value ? wrapTo(element, *size.value)
                        : datumOf(element, kind, mix(random, cell));
  }
  return input;
}

} // namespace nform::fuzz
