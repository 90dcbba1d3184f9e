#ifndef NFORM_BACKENDS_SOURCE_WRITER_H
#define NFORM_BACKENDS_SOURCE_WRITER_H

#include "backends/source/Index.h"
#include "nform/Finding.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/SetVector.h"

namespace nform::backend {

using Texts = SmallVector<std::string>;

enum class Language { C, Cuda, OpenCl };

/// The parts of a memref's descriptor, as expressions.
struct Fields {
  std::string allocated, aligned;
  Index offset;
  SmallVector<Index> sizes, strides;
  /// For a dense buffer, the number of elements.
  Index count = 1;
  /// In a kernel, OpenCL's name for the address space, and a space after it.
  StringRef space;
};

/// The text of a file as it grows, and the names of types and values in it.
///
/// An integer is held in the signed type of its width. A memref is its
/// descriptor, and a vector a struct with the array `at` of all its lanes. A
/// kernel has no descriptors: it spells out each access from the fields.
///
/// The text of each value, a literal too, has the C type of that value.
class Writer {
public:
  explicit Writer(Operation *root, Language language = Language::C)
      : current(root), language(language) {}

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
  /// The bits of a constant's elements, as integers between braces.
  std::string bitsInitializer(DenseElementsAttr elements);
  /// The C name of a function or global of the module. It is no C keyword.
  std::string symbol(StringRef name);

  /// A variable, or a literal for a constant.
  std::string name(Value value) const;
  /// The same for a signed integer of any width, as a subscript.
  Index index(OpFoldResult value) const;
  /// The same as a term of a sum, where it needs no parentheses.
  std::string term(Value value) const;
  Texts name(ValueRange values) const;
  SmallVector<Index> indices(ValueRange values) const;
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

  /// What gives a declaration this alignment, and a space after it.
  std::string alignedTo(uint64_t bytes) const;
  /// Whether the code runs on the host, and its buffers lie on a device.
  bool isRemote() const { return language == Language::Cuda && !inKernel; }

  /// Whether this is a half float that nform's own functions convert. Few
  /// OpenCL devices compute on one, and x86 flushes when it rounds to `bf16`.
  bool isHeldAsBits(Type type) const {
    return (language == Language::OpenCl && type.isF16()) ||
           (language != Language::Cuda && type.isBF16());
  }

  Operation *current;
  const Language language;
  bool inKernel = false;
  /// Whether a multiply and an add may be fused.
  bool mayFuse = false;
  /// Whether to hide each negation from the compiler: see `negatedOperand`.
  bool negatesBits = false;
  /// Whether a jump may pass the declarations, which C++ wants plain then.
  bool hasJumps = false;
  /// The buffers of a kernel.
  DenseMap<Value, Fields> views;
  /// The terms of the sums and products that `name` gives in parentheses.
  DenseMap<Value, std::string> terms;
  std::string text;
  /// Counts the variables of one function.
  unsigned nextName = 0;

private:
  std::string addStruct(const std::string &name, const Twine &fields,
                        StringRef attributes = "");

  unsigned depth = 0;
  DenseMap<Value, std::string> names;
  llvm::StringMap<std::string> symbols;
  llvm::SetVector<std::string, Texts, std::set<std::string>> definitions;
};

bool isCIdentifier(StringRef name);
/// A string literal that holds exactly `text`.
std::string quoted(StringRef text);

/// The expression for the `arith` or `math` op `name` on one element. Empty if
/// there is none. A second result is named by adding `#1`.
std::string scalarExpression(Writer &writer, StringRef name, Type operandType,
                             Type resultType, ArrayRef<std::string> operands);

/// `operand` of the integer type `type`, extended by its sign to `int64_t`.
std::string signExtended(Type type, const std::string &operand);

/// Each writes an op, or returns false if it is not one of its own.
bool writeElementwiseOp(Writer &writer, Operation *op);
bool writeMemoryOp(Writer &writer, Operation *op);
bool writeVectorOp(Writer &writer, Operation *op);

/// The fields of a buffer, with what is static taken from its type.
Fields fieldsOf(Writer &writer, Value buffer);

/// The element at these subscripts and `lane` places further, as an lvalue.
std::string elementOf(Writer &writer, Value buffer, ValueRange subscripts,
                      const Index &lane = 0);

} // namespace nform::backend

#endif // NFORM_BACKENDS_SOURCE_WRITER_H
