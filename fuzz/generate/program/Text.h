#ifndef NFORM_FUZZ_GENERATE_PROGRAM_TEXT_H
#define NFORM_FUZZ_GENERATE_PROGRAM_TEXT_H

#include "fuzz/generate/program/Space.h"

/// Types and values as the writer knows them. It writes text and not IR, so
/// that no builder folds anything, and a seed needs no context.
namespace nform::fuzz::synth {

struct Ty {
  enum Kind { Scalar, Vector, Tensor, MemRef };
  Kind kind = Scalar;
  /// As MLIR spells it.
  StringRef element;
  Exprs shape;
  /// Of a memref whose layout is not the identity: the strides and then the
  /// offset, of which some are `ShapedType::kDynamic`.
  SmallVector<int64_t, 4> layout;

  size_t rank() const { return shape.size(); }
  Ty scalar() const { return {Scalar, element}; }
  Ty of(StringRef other) const { return {kind, other, shape}; }
  Ty shaped(Exprs other) const { return {kind, element, std::move(other)}; }
  Ty as(Kind other) const { return {other, element, shape}; }

  bool isFloat() const { return element[0] != 'i'; }
  bool isBool() const { return element == "i1"; }
  bool isIndex() const { return element == "index"; }
  unsigned width() const;
  bool isStatic() const;
  /// The most elements that it has in any iteration, or more.
  int64_t volume() const;
  /// `layout`, also for the identity.
  SmallVector<int64_t, 4> stridesAndOffset() const;
  /// Whether both read the same and have the same sizes, layouts aside.
  bool matches(const Ty &other) const;
  std::string str() const;
};

bool sameShapes(ArrayRef<KnownInteger> a, ArrayRef<KnownInteger> b);
/// Of numbers that may be `ShapedType::kDynamic`.
int64_t staticProduct(int64_t a, int64_t b);

struct Val {
  std::string name;
  Ty type;
  /// For a memref, a bit for each allocation that it may be a view of.
  uint64_t roots = 0;
  /// It is an argument or a constant, and so never poison.
  bool isGiven = false;
  /// For a view, the deepest level on whose points its place depends.
  unsigned level = 0;
};
using Vals = SmallVector<Val, 2>;

/// What goes in a gap of a format. Lists get commas.
struct Piece {
  Piece(const char *text) : text(text) {}
  Piece(StringRef text) : text(text) {}
  Piece(std::string text) : text(std::move(text)) {}
  Piece(int64_t number) : text(std::to_string(number)) {}
  Piece(const Ty &type) : text(type.str()) {}
  Piece(const Val &value) : text(value.name), types(value.type.str()) {}
  Piece(const Vals &values);
  Piece(const SmallVectorImpl<int64_t> &numbers);
  Piece(const SmallVectorImpl<std::string> &words);

  std::string text, types;
};
/// Braces fix the order in which the pieces are made, and with it the choices.
using Pieces = std::initializer_list<Piece>;
using Words = SmallVector<std::string, 4>;
using Numbers = SmallVector<int64_t, 4>;

/// Puts piece N for each `$N`, its types for `&N`, and `result` for `$T`.
std::string fill(StringRef format, Pieces pieces, StringRef result = {});

} // namespace nform::fuzz::synth

#endif // NFORM_FUZZ_GENERATE_PROGRAM_TEXT_H
