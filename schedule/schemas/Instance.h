#ifndef NFORM_SCHEDULE_SCHEMAS_INSTANCE_H
#define NFORM_SCHEDULE_SCHEMAS_INSTANCE_H

#include "schedule/schemas/Schema.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace nform {

/// A schema as affine loops, at one value of each factor. A statement is a
/// store to an argument of its own, at its arguments. The last argument gives
/// the symbols, each as the difference of two of its sizes.
struct SchemaInstance {
  /// A loop that the schema does not mention.
  enum ExtraLoop { None, Sequential, Parallel };

  /// One for each choice of the factors.
  static std::vector<SchemaInstance> allOf(const Schema &schema);

  /// A module with one function that does nothing.
  OwningOpRef<ModuleOp> makeModule(MLIRContext &context) const;
  /// Adds a nest at the end of that function. Gives its stores. Throws an
  /// InputError if it is not quasi-affine.
  SmallVector<Operation *> append(const Schema::Nest &nest,
                                  ModuleOp module) const;
  /// As in "with n = 2, ". Empty if there is no factor.
  std::string describe() const;

  const Schema *schema;
  /// By slot, the factors and any symbols that are constants.
  std::map<unsigned, int64_t> values;
  ExtraLoop around = None, within = None;
};

inline func::FuncOp functionOf(ModuleOp module) {
  return cast<func::FuncOp>(module.getBody()->front());
}

} // namespace nform

#endif // NFORM_SCHEDULE_SCHEMAS_INSTANCE_H
