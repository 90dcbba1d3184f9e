#ifndef NFORM_VERIFY_SCALAR_PRIMITIVE_H
#define NFORM_VERIFY_SCALAR_PRIMITIVE_H

#include "verify/scalar/ScalarOp.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace nform {

/// A ScalarOp with its name and attributes decoded, which is worth doing once
/// for an op that runs many times. An `index` op is the `arith` op of the same
/// meaning on 64 bits.
struct Primitive {
  // clang-format off
  enum Kind : uint8_t {
    Constant, Poison, Select, Bitcast,
    // From integers to integers.
    AddI, SubI, MulI, AndI, OrI, XOrI, ShL, ShRS, ShRU,
    DivS, DivU, CeilDivS, CeilDivU, FloorDivS, RemS, RemU,
    MaxS, MaxU, MinS, MinU, CmpI, CastS, CastU, Carry, MulHighS, MulHighU,
    // The rest of `arith`.
    AddF, SubF, MulF, DivF, RemF, NegF, MaximumF, MinimumF, MaxNumF, MinNumF,
    CmpF, CastF, SIToFP, UIToFP, FPToSI, FPToUI, ScaleUp, ScaleDown,
    // `math`.
    AbsI, Ctlz, Cttz, CtPop, IPowI,
    AbsF, CopySign, Sqrt, Rsqrt, Fma, RoundToIntegral, ClampF,
    IsFinite, IsInf, IsNaN, IsNormal, PowF, FPowI, Atan2, Transcendental,
  };
  // clang-format on

  /// A function of one float whose last bits IEEE 754 leaves to the library.
  struct Function {
    StringRef name;
    float (*onFloat)(float);
    double (*onDouble)(double);
    /// Outside this closed interval the result is NaN.
    double lowest, highest;
  };

  /// Nothing if the op has no semantics.
  static std::optional<Primitive> of(const ScalarOp &op);

  /// The attributes that `of` decodes.
  static ArrayRef<StringRef> attributesRead();

  bool isIntegerArith() const { return kind >= AddI && kind <= MulHighU; }
  bool isMath() const { return kind >= AbsI; }
  bool isDivision() const { return kind >= DivS && kind <= RemU; }
  bool isSignedDivision() const {
    return kind == DivS || kind == CeilDivS || kind == FloorDivS ||
           kind == RemS;
  }
  bool isCommutative() const;
  /// Whether a NaN that it gives has the bits of an operand or of a constant.
  /// Any other op may give any NaN.
  bool keepsNaNBits() const {
    return kind <= Bitcast || kind == NegF || kind == AbsF || kind == CopySign;
  }
  bool has(arith::FastMathFlags flag) const {
    return bitEnumContainsAny(fastMath, flag);
  }

  Kind kind;
  unsigned arity;
  Type type;
  bool noSignedWrap = false, noUnsignedWrap = false, exact = false;
  arith::FastMathFlags fastMath = arith::FastMathFlags::none;
  llvm::RoundingMode rounding = llvm::RoundingMode::NearestTiesToEven;
  arith::CmpIPredicate integerPredicate = arith::CmpIPredicate::eq;
  arith::CmpFPredicate floatPredicate = arith::CmpFPredicate::AlwaysFalse;
  TypedAttr constant;
  const Function *function = nullptr;
};

/// The names of the ops that have semantics, in alphabetical order.
std::vector<StringRef> coveredScalarOps();
bool isCoveredScalarOp(OperationName name);

/// Whether the op has two operands and swapping them changes nothing. Equality
/// tests count.
bool isCommutative(const ScalarOp &op);
/// Whether some operands make running the op undefined behaviour. True for an
/// op without semantics.
bool canBeUndefined(const ScalarOp &op);

/// The number of bits of an integer, index or float type.
inline unsigned bitWidthOf(Type type) {
  return isa<IndexType>(type) ? 64 : type.getIntOrFloatBitWidth();
}

} // namespace nform

#endif // NFORM_VERIFY_SCALAR_PRIMITIVE_H
