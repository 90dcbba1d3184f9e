// The addresses of buffers, and their comparison.

#include "verify/semantics/Memory.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform::model {

/// Any number. Each buffer of a function's own has another on each side.
static Term *addressOf(Builder &b, Array *array) {
  std::string name = array->sharedName().str();
  if (name.empty())
    name = formatv("{0} of {1}, at {2}", array->name,
                   b.model.isOriginal() ? "BEFORE" : "AFTER",
                   static_cast<const void *>(array));
  if (array->scope->depth())
    b.unsupported("the address of a buffer is taken in each iteration");
  return b.opaque("the address of " + name, b.index(0)->type, {});
}

/// `of` the array that the view is a part of.
static Term *withArray(Builder &b, const ViewRef &view,
                       function_ref<Term *(Array *)> of) {
  if (view->condition)
    return b.select(view->condition, withArray(b, view->parent, of),
                    withArray(b, view->otherwise, of));
  return view->array ? of(view->array) : withArray(b, view->parent, of);
}

/// An allocator may give the address of a buffer that was freed to another. A
/// clone, or the buffer of a tensor, may be any older one.
static bool areApart(Builder &b, const Array *x, const Array *y) {
  auto isKnown = [&](const Array *array) {
    return (array->hasOwnAddress ||
            (array->kind <= Array::Global && !array->isFromCallee)) &&
           llvm::none_of(array->accesses, [](const Access *access) {
             return access->kind == Access::Free;
           });
  };
  // Both are made outside all loops, so no later free can come between them.
  return (x->hasOwnAddress || y->hasOwnAddress) && isKnown(x) && isKnown(y) &&
         b.escaped.empty();
}

Term *haveOneAddress(Builder &b, Value x, Value y) {
  auto first = x.getDefiningOp<memref::ExtractAlignedPointerAsIndexOp>(),
       second = y.getDefiningOp<memref::ExtractAlignedPointerAsIndexOp>();
  if (!first || !second || b.model.isForFacts())
    return nullptr;
  return withArray(b, b.view(first.getSource()), [&](Array *one) {
    return withArray(b, b.view(second.getSource()), [&](Array *other) {
      if (one == other)
        return b.boolean(true);
      if (!areApart(b, one, other))
        return b.compare(arith::CmpIPredicate::eq, addressOf(b, one),
                         addressOf(b, other));
      b.model.parameters.noteAssumption("no two buffers that live at once have "
                                        "one address, even if they are empty");
      return b.boolean(false);
    });
  });
}

void addAddressSemantics(SemanticsTable &table) {
  table.add<memref::ExtractAlignedPointerAsIndexOp>(
      [](Builder &b, memref::ExtractAlignedPointerAsIndexOp op) {
        if (b.model.isForFacts() || b.model.parameters.cut)
          b.unsupported("the address of a buffer is not known");
        b.bind(op, withArray(b, b.view(op.getSource()), [&](Array *array) {
                 return addressOf(b, array);
               }));
      });
}

} // namespace nform::model
