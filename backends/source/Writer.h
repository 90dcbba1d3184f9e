#ifndef NFORM_BACKENDS_SOURCE_WRITER_H
#define NFORM_BACKENDS_SOURCE_WRITER_H

#include "support/Finding.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"

namespace nform::backend {

using Texts = SmallVector<std::string>;

/// The text of a C file as it grows, and the C names of types and values.
///
/// An integer is held in the signed type of its width. A memref is its
/// descriptor, and a vector a struct with the array `at` of all its lanes.
class Writer {
public:
  explicit Writer(Operation *root) : current(root) {}

  /// Throws an InputError at the op that is being written.
  [[noreturn]] void refuse(const Twine &what) const;

  void line(const Twine &contents);
  /// Writes `header {`, then what `body` writes, then `}`.
  void block(const Twine &header, function_ref<void()> body);
  /// A loop over `count` lanes, whose counter is `lane`.
  void forLanes(int64_t count, const Twine &statement);

  std::string type(Type type);
  /// `void`, the one type, or a struct with the fields `r0`, `r1` and so on.
  std::string resultType(TypeRange results);
  std::string literal(TypedAttr scalar);
  /// The elements of a constant between braces.
  std::string initializer(ElementsAttr elements);
  /// The C name of a function or global of the module. It is no C keyword.
  std::string symbol(StringRef name);

  /// A variable, or a literal for a constant.
  std::string name(Value value) const { return names.at(value); }
  Texts name(ValueRange values) const;
  void setName(Value value, std::string text) {
    names[value] = std::move(text);
  }
  std::string freshName(StringRef prefix);
  /// Gives `value` a variable, and returns `TYPE NAME`.
  std::string declarator(Value value);
  std::string declare(Value value);
  void define(Value value, const Twine &expression);
  /// Assigns all at once, as a branch does.
  void assign(ValueRange targets, ValueRange sources);

  /// The types used so far, each after those that it needs.
  std::string typeDefinitions() const;

  Operation *current;
  std::string text;
  /// Counts the variables of one function.
  unsigned nextName = 0;

private:
  std::string addStruct(const std::string &name, const Twine &fields);

  unsigned depth = 0;
  DenseMap<Value, std::string> names;
  llvm::StringMap<std::string> symbols;
  llvm::SetVector<std::string, Texts, std::set<std::string>> definitions;
};

bool isCIdentifier(StringRef name);

/// The expression for the `arith` or `math` op `name` on one element. Empty if
/// there is none. A second result is named by adding `#1`.
std::string scalarExpression(Writer &writer, StringRef name, Type operandType,
                             Type resultType, ArrayRef<std::string> operands);

/// Each writes an op, or returns false if it is not one of its own.
bool writeElementwiseOp(Writer &writer, Operation *op);
bool writeMemoryOp(Writer &writer, Operation *op);
bool writeVectorOp(Writer &writer, Operation *op);

/// The element at these subscripts and `lane` places further, as an lvalue.
std::string elementOf(Writer &writer, Value buffer, ValueRange subscripts,
                      StringRef lane = "");

} // namespace nform::backend

#endif // NFORM_BACKENDS_SOURCE_WRITER_H
