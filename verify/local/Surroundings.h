#ifndef NFORM_VERIFY_LOCAL_SURROUNDINGS_H
#define NFORM_VERIFY_LOCAL_SURROUNDINGS_H

#include "verify/local/Fragment.h"

namespace nform::local {

/// The values that decide whether the body of a loop or a branch runs, an
/// induction variable first. Empty if a fragment carries nothing of that op.
SmallVector<Value> conditionsOf(Operation *op);
/// States what holds where `op`, an op around `frame`, runs its body. `copies`
/// has the conditions.
void stateConditions(OpBuilder &builder, Operation *op, const Frame &frame,
                     IRMapping &copies, model::Cut &cut);

/// The value of AFTER that a dynamic size of a tensor is sure to equal, or
/// null.
Value extentOf(Setting::Dimension size, Setting &setting);

/// For the size of a tile, the constant that it does not exceed.
std::optional<int64_t> ceilingOf(Value value, const Setting &setting);

/// Adds the values of which assumptions speak, or that give the others their
/// sizes, and puts those relations in `cut`.
void completeInputs(SetVector<Value> &inputs, Setting &setting,
                    Numbering &numbering, model::Cut &cut);
/// Says of each input whether it may be poison, and what it may alias.
void describeInputs(Fragment &fragment, const Piece &piece,
                    const Setting &setting, const Frame &frame);

/// Whether no two of these memrefs of a function, and no two elements of one,
/// are the same memory, nor that of a global.
bool areSeparate(ValueRange memrefs, const Setting &setting);

} // namespace nform::local

#endif // NFORM_VERIFY_LOCAL_SURROUNDINGS_H
