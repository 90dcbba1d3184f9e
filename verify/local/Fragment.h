#ifndef NFORM_VERIFY_LOCAL_FRAGMENT_H
#define NFORM_VERIFY_LOCAL_FRAGMENT_H

#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "verify/local/Numbering.h"
#include "verify/model/Cut.h"

namespace nform::local {

/// What holds of a pair of functions that are being aligned.
struct Setting {
  std::array<FunctionOpInterface, 2> functions;
  /// Whether they are proved for a call. Their arguments are then any values.
  bool isCallee = false;
  /// Whether memref arguments may overlap.
  bool mayAlias = false;
  std::vector<Assumption> assumptions;
  /// Whether each argument is live and writable throughout.
  std::function<bool()> ownsArguments;
  /// Whether an op of the program may tell two NaNs apart.
  std::function<bool()> seesNaNBits;
  SymbolTableCollection &symbols;
  /// The position of a value of AFTER among the function's arguments.
  std::optional<unsigned> argumentOf(Value value) const {
    auto argument = dyn_cast<BlockArgument>(value);
    if (argument && argument.getOwner()->isEntryBlock() &&
        argument.getOwner()->getParentOp() == functions[Target])
      return argument.getArgNumber();
    return std::nullopt;
  }
  /// For a dimension of a value of AFTER, the first that is known to equal it.
  using Dimension = std::pair<Value, unsigned>;
  DenseMap<Dimension, Dimension> sizes = DenseMap<Dimension, Dimension>();
};

/// The part of two functions that does not align.
struct Piece {
  /// Consecutive ops of the frame's blocks, if it has effects.
  std::array<SmallVector<Operation *>, 2> ranges;
  /// Other ops whose undefined behaviour counts.
  std::array<SmallVector<Operation *>, 2> extras;
  /// Each value of AFTER must refine that of BEFORE.
  std::array<SmallVector<Value>, 2> outputs;
  /// How many shared ops it takes in, upwards from its inputs.
  unsigned reach = 0;
};

/// A piece with the ops that feed it, as a function on each side. Both take the
/// values that the sides share.
class Fragment {
public:
  /// Nothing if the piece cannot stand alone.
  static std::optional<Fragment> outline(const Piece &piece, Setting &setting,
                                         Numbering &numbering, Frame &frame);

  FunctionOpInterface function(Side side) const {
    return cast<FunctionOpInterface>(modules[side].get().getBody()->front());
  }
  /// The name of both functions.
  static constexpr StringLiteral name = "nform.fragment";

  std::array<OwningOpRef<ModuleOp>, 2> modules;
  model::Cut cut;
  bool mayAlias = false;
  /// Whether the sizes of the tiles around it are among its inputs.
  bool isInTile = false;
  /// The value of AFTER for each argument.
  SmallVector<Value> inputs;
  /// The ops that only one side has.
  std::array<SetVector<Operation *>, 2> ops;
  /// How many ops those are, with the ops in them.
  size_t size = 0;
};

} // namespace nform::local

#endif // NFORM_VERIFY_LOCAL_FRAGMENT_H
