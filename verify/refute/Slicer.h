#ifndef NFORM_VERIFY_REFUTE_SLICER_H
#define NFORM_VERIFY_REFUTE_SLICER_H

#include "nform/Options.h"
#include "verify/interp/Interpreter.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace nform::search {

using namespace interp;

/// For each argument, the row-major positions of the elements that a slice
/// reads, each with its place in the slice's own argument.
using Footprint = std::vector<std::map<int64_t, int64_t>>;

/// Cuts out of a function, at fixed sizes, the scalar ops that one element of
/// an output depends on. isl's exact dataflow says which those are, so the cost
/// is that of the slice and not of the run.
///
/// A method that meets what the model cannot express, or the end of the budget,
/// returns nothing or false.
class Slicer {
public:
  /// `arguments` gives the sizes. A scalar keeps its value there if it is
  /// `pinned`, and is an input of the slices otherwise.
  static std::unique_ptr<Slicer> of(FunctionOpInterface function,
                                    ArrayRef<Input::Argument> arguments,
                                    ArrayRef<unsigned> pinned,
                                    const Options &options);
  virtual ~Slicer() = default;

  /// Whether isl shows that it is defined on all data.
  virtual bool isDefined() = 0;
  /// An access out of bounds, a race or a use after free that happens on all
  /// data.
  virtual std::optional<Stop> findUndefined() = 0;

  /// The sizes of the results and memref arguments, by their `Output::name`.
  virtual std::map<std::string, Shape> outputs() = 0;
  /// Elements at the ends of the boxes that its statements write.
  virtual std::vector<Shape> corners() = 0;

  struct Slice {
    /// The same for slices that apply the same ops to the same elements.
    uint64_t hash;
    size_t size;
  };
  virtual std::optional<Slice> cut(const std::string &output,
                                   ArrayRef<int64_t> indices) = 0;
  /// Adds what the last slice reads to `footprint`.
  virtual void addReads(Footprint &footprint) = 0;
  /// The last slice as a function that returns the element. Each argument is a
  /// memref of the elements in `footprint`, which must hold all that it reads.
  virtual func::FuncOp emit(ModuleOp module, StringRef name,
                            const Footprint &footprint) = 0;
};

} // namespace nform::search

#endif // NFORM_VERIFY_REFUTE_SLICER_H
