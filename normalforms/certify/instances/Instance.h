#ifndef NFORM_NORMALFORMS_CERTIFY_INSTANCES_INSTANCE_H
#define NFORM_NORMALFORMS_CERTIFY_INSTANCES_INSTANCE_H

#include "rewrite/term/Bindings.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/OwningOpRef.h"

/// Programs that are made from the pattern of a rule.
///
/// A general instance stands for all the matches with its ranks, axes and
/// element types: each size, constant and entry of a list is an argument. The
/// rule need not apply to it as it is. A concrete instance is one such match.
namespace nform::certify {

/// What makes an instance concrete. Arguments are numbered as in the general
/// instance of the same decisions.
struct Valuation {
  std::function<TypedAttr(unsigned argument, Type)> constant;
  /// Null leaves the sizes of tensors dynamic.
  std::function<int64_t(unsigned argument, unsigned dimension)> size;
  /// Whether the entries of lists are numbers too.
  bool fixesLists = true;
  /// Picks among things on which no proof depends. Null takes the first.
  std::function<unsigned(unsigned count)> vary;
};

struct InstanceRecipe {
  /// Takes each decision, by a number below `count`.
  function_ref<unsigned(unsigned count)> choose;
  /// Also the most values that a variadic stands for.
  unsigned maxRank = 0;
  ArrayRef<Type> elementTypes;
  /// A match whose ranks, axes, types and ops take the place of all decisions.
  const terms::Bindings *like = nullptr;
  /// Null for a general instance.
  const Valuation *valuation = nullptr;
};

struct ProgramInstance {
  explicit operator bool() const { return root; }

  OwningOpRef<ModuleOp> module;
  func::FuncOp function;
  /// Null if the decisions give no valid program.
  Operation *root = nullptr;
  unsigned rank = 0;
  /// Why matches with these decisions may exist that it does not stand for.
  std::string gap;

  // The rest is for a general instance.

  /// Gives the rule's result where its guard holds, and else runs `root`. Null
  /// if that result is not valid, so that the rule never applies.
  scf::IfOp choice;
  /// The arguments that are never poison where the pattern is defined.
  DenseSet<Value> controls;
};

/// Marks an op of a general instance that stands for any op.
constexpr StringRef anyOpMarker = "nform.any";

ProgramInstance instantiate(const TermPattern &pattern,
                            const InstanceRecipe &recipe, MLIRContext &context);
/// A general instance, with its `choice`.
ProgramInstance instantiateRule(const TermRule &rule,
                                const InstanceRecipe &recipe,
                                MLIRContext &context);

/// Goes through all sequences of decisions, depth first.
class Decisions {
public:
  unsigned operator()(unsigned count);
  /// Starts the same sequence again.
  void rewind() { position = 0; }
  /// Starts the next one. False after the last.
  bool advance();

  /// If set, it takes each decision that is not yet fixed.
  std::function<unsigned(unsigned count)> draw;

private:
  /// What was taken, and of how many.
  SmallVector<std::pair<unsigned, unsigned>> taken;
  size_t position = 0;
};

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_INSTANCES_INSTANCE_H
