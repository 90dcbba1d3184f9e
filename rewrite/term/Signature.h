#ifndef NFORM_REWRITE_TERM_SIGNATURE_H
#define NFORM_REWRITE_TERM_SIGNATURE_H

#include "nform/LLVM.h"

/// What the rule language knows of the elementwise ops of `arith`, `math` and
/// `index`: enough to type a rule that has no annotations, with no context.
namespace nform {

/// A set of kinds of element type.
enum TypeKinds : unsigned {
  BoolKind = 1,
  /// A signless integer of more than one bit.
  WideKind = 2,
  IndexKind = 4,
  FloatKind = 8,
  OtherKind = 16,
  FixedKinds = BoolKind | WideKind,
  IntegerKinds = FixedKinds | IndexKind,
  ScalarKinds = IntegerKinds | FloatKind,
  AllKinds = ScalarKinds | OtherKind,
};

TypeKinds kindOf(Type element);
/// The bits of an integer or float type. `index` has 64.
unsigned bitWidth(Type element);

/// A set of flags. The fast-math ones have the values of arith::FastMathFlags.
enum OpFlags : unsigned {
  FastMathFlags = 127,
  NswFlag = 128,
  NuwFlag = 256,
  OverflowFlags = NswFlag | NuwFlag,
  ExactFlag = 512,
};

/// 0 if `name` is no flag.
unsigned parseFlag(StringRef name);
SmallVector<StringRef> flagNames(unsigned flags);
unsigned flagsOf(Operation *op);

struct Signature {
  /// How the type of the result stands to those of the operands.
  enum Shape {
    Same,
    /// The result is `i1`.
    Test,
    /// The first operand is `i1`; the others are the same as the result.
    Select,
    Widen,
    Narrow,
    /// Exactly one side is `index`.
    IndexCast,
    BitCast,
    Convert,
  };
  Shape shape;
  unsigned arity;
  unsigned operandKinds;
  /// For a cast.
  unsigned resultKinds = 0;
  /// The flags that it can have.
  unsigned flags = 0;
  bool commutative = false;
  /// The predicates that it can have. It needs one, unless there are none.
  ArrayRef<StringRef> predicates;
};

/// Null for any other op.
const Signature *signatureOf(StringRef opName);
std::vector<std::string> opsWithSignatures();
/// Whether such an op is undefined behaviour on some operands.
inline bool mayTrap(StringRef opName) {
  return opName == "math.ipowi" ||
         ((opName.contains("div") || opName.contains("rem")) &&
          !opName.ends_with("f"));
}

/// The predicate of a comparison, or nothing.
StringRef predicateOf(Operation *op);
/// The predicate that gives the same result once the operands are swapped.
StringRef mirrorPredicate(StringRef predicate);
inline bool isGreaterPredicate(StringRef predicate) {
  return predicate.contains('g');
}

/// The attributes that give the op named so this predicate and these flags.
DictionaryAttr spellAttributes(MLIRContext *context, StringRef opName,
                               StringRef predicate, unsigned flags);

} // namespace nform

#endif // NFORM_REWRITE_TERM_SIGNATURE_H
