#include "fuzz/generate/program/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::fuzz::synth {

unsigned Ty::width() const {
  unsigned bits = 64;
  if (!isIndex())
    (void)element.drop_until(llvm::isDigit).getAsInteger(10, bits);
  return bits;
}

bool Ty::isStatic() const {
  return llvm::all_of(shape, [](KnownInteger size) { return size.isStatic(); });
}

int64_t Ty::volume() const {
  int64_t count = 1;
  for (KnownInteger size : shape)
    count *= size.most();
  return count;
}

int64_t staticProduct(int64_t a, int64_t b) {
  if (a == 0 || b == 0)
    return 0;
  return ShapedType::isDynamic(a) || ShapedType::isDynamic(b)
             ? ShapedType::kDynamic
             : a * b;
}

SmallVector<int64_t, 4> Ty::stridesAndOffset() const {
  if (!layout.empty())
    return layout;
  SmallVector<int64_t, 4> all(rank() + 1, 0);
  int64_t stride = 1;
  for (size_t axis = rank(); axis-- > 0;) {
    all[axis] = stride;
    stride = staticProduct(stride, shape[axis].shown());
  }
  return all;
}

bool sameShapes(ArrayRef<KnownInteger> a, ArrayRef<KnownInteger> b) {
  return llvm::equal(a, b, [](KnownInteger x, KnownInteger y) {
    return x.isStatic() == y.isStatic() && x.equals(y);
  });
}

bool Ty::matches(const Ty &other) const {
  return kind == other.kind && element == other.element &&
         sameShapes(shape, other.shape);
}

static std::string numberOrMark(int64_t number) {
  return ShapedType::isDynamic(number) ? "?" : std::to_string(number);
}

std::string Ty::str() const {
  if (kind == Scalar)
    return element.str();
  static constexpr const char *heads[] = {"", "vector<", "tensor<", "memref<"};
  std::string text = heads[kind];
  for (KnownInteger size : shape)
    text.append(numberOrMark(size.shown())).push_back('x');
  text += element;
  if (!layout.empty())
    text +=
        fill(", strided<[$0], offset: $1>",
             {llvm::map_to_vector(ArrayRef(layout).drop_back(), numberOrMark),
              numberOrMark(layout.back())});
  return text + '>';
}

Piece::Piece(const Vals &values) {
  for (const Val &value : values) {
    const char *comma = text.empty() ? "" : ", ";
    text.append(comma).append(value.name);
    types.append(comma).append(value.type.str());
  }
}

Piece::Piece(const SmallVectorImpl<int64_t> &numbers) {
  for (int64_t number : numbers)
    text.append(text.empty() ? "" : ", ").append(std::to_string(number));
}

Piece::Piece(const SmallVectorImpl<std::string> &words)
    : text(llvm::join(words, ", ")) {}

std::string fill(StringRef format, Pieces pieces, StringRef result) {
  std::string text;
  text.reserve(2 * format.size());
  for (size_t i = 0; i < format.size(); ++i) {
    char mark = format[i];
    if (mark != '$' && mark != '&') {
      text += mark;
    } else if (format[++i] == 'T') {
      text += result;
    } else {
      const Piece &piece = ArrayRef(pieces)[format[i] - '0'];
      text += mark == '$' ? piece.text : piece.types;
    }
  }
  return text;
}

} // namespace nform::fuzz::synth
