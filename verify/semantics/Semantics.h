#ifndef NFORM_VERIFY_SEMANTICS_SEMANTICS_H
#define NFORM_VERIFY_SEMANTICS_SEMANTICS_H

#include "verify/model/Builder.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

/// What each op means in the model, a file for each dialect. No meaning goes
/// through an upstream lowering or folder: those are among the things on trial.
namespace nform::model {

/// The Translator for all ops with semantics.
bool translateOp(Builder &builder, Operation *op);

/// Whether `op` has a meaning, with its attributes and the encodings of its
/// types. A terminator has one if the op around it does.
bool hasSemantics(Operation *op);
std::string changedWithoutSemantics(Operation *op);
/// Takes an op without semantics for an unknown function of its operands and of
/// the memory that it can reach (Events.cpp).
void translateEvent(Builder &builder, Operation *op);
/// Whether two runs of `op` on equal operands may differ, though it declares no
/// effect.
inline bool choosesAnew(Operation *op) {
  return op->getName().getStringRef() == "llvm.freeze";
}
/// Whether `op` has no semantics, and may not return.
bool isEffectfulEvent(Operation *op);

/// The names of those ops, sorted. linalg's named ops are those of `context`.
std::vector<std::string> modelledOps(MLIRContext &context);

/// The inherent attributes that the meaning of an op accounts for. An op that
/// has another one has no meaning.
ArrayRef<StringRef> attributesRead(OperationName name);

/// Binds the arguments of the function under study. Under `mayAlias`, those
/// that `promises` does not mark `llvm.noalias` may overlap.
Bindings bindArguments(Builder &builder, ArrayRef<BlockArgument> values,
                       FunctionOpInterface promises, bool mayAlias);

/// Translates a region whose branches form no cycle, and gives what it returns.
Bindings translateRegion(Builder &builder, Region &region,
                         ArrayRef<Binding> arguments);

/// Gives an array to each global beside `function` that can be written.
void declareGlobals(Builder &builder, Operation *function);

class SemanticsTable {
public:
  template <typename OpType, typename Fn>
  void add(Fn meaning) {
    handlers[OpType::getOperationName()] =
        [meaning](Builder &b, Operation *op) { meaning(b, cast<OpType>(op)); };
  }
  template <typename OpType>
  void add(void (*meaning)(Builder &, OpType)) {
    add<OpType, decltype(meaning)>(meaning);
  }
  /// For ops that do nothing.
  template <typename... OpTypes>
  void ignore() {
    (add<OpTypes>([](Builder &, OpTypes) {}), ...);
  }

  /// Declares the inherent attributes that the meaning of these ops reads.
  template <typename... OpTypes>
  void reads(std::initializer_list<StringRef> names) {
    (attributes[OpTypes::getOperationName()].append(names), ...);
  }
  /// Declares those that are hints, which cannot change what the ops compute.
  template <typename... OpTypes>
  void hints(std::initializer_list<StringRef> names) {
    reads<OpTypes...>(names);
  }

  /// These ops have a meaning only where `holds`.
  template <typename... OpTypes>
  void onlyIf(bool (*holds)(Operation *)) {
    ((conditions[OpTypes::getOperationName()] = holds), ...);
  }

  llvm::StringMap<bool (*)(Operation *)> conditions;
  llvm::StringMap<std::function<void(Builder &, Operation *)>> handlers;
  llvm::StringMap<SmallVector<StringRef>> attributes;
};

void addAddressSemantics(SemanticsTable &table);
void addAffineSemantics(SemanticsTable &table);
void addArithSemantics(SemanticsTable &table);
void addBufferizationSemantics(SemanticsTable &table);
void addComplexSemantics(SemanticsTable &table);
void addFuncSemantics(SemanticsTable &table);
void addGpuSemantics(SemanticsTable &table);
void addLinalgSemantics(SemanticsTable &table);
void addMemRefSemantics(SemanticsTable &table);
void addMemRefViewSemantics(SemanticsTable &table);
void addPrintSemantics(SemanticsTable &table);
void addScfSemantics(SemanticsTable &table);
void addScfWhileSemantics(SemanticsTable &table);
void addTensorSemantics(SemanticsTable &table);
void addVectorMemorySemantics(SemanticsTable &table);
void addVectorReductionSemantics(SemanticsTable &table);
void addVectorShapeSemantics(SemanticsTable &table);

/// Whether two indices are one address, if both are those of buffers; else null
/// (Addresses.cpp).
Term *haveOneAddress(Builder &builder, Value x, Value y);
/// Tells the world outside of an event, which keeps its place among the calls.
void announce(Builder &builder, const Twine &function,
              ArrayRef<Term *> values = {});
/// A call of a function that has no body (External.cpp).
void callExternal(Builder &builder, Operation *call);
/// Translates the body of a `gpu.func` for each thread that it says it has.
Bindings translateKernel(Builder &builder, Operation *function,
                         ArrayRef<Binding> arguments);

/// Any op that implements linalg's structured interface.
void translateStructured(Builder &builder, Operation *op);
ArrayRef<StringRef> attributesOfStructured();

/// Refuses an op with an attribute or a type that its meaning does not read.
void requireUnderstood(Builder &builder, Operation *op);

} // namespace nform::model

#endif // NFORM_VERIFY_SEMANTICS_SEMANTICS_H
