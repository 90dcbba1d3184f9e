// What the attributes of a function promise. AFTER may promise no more than
// BEFORE does.

#include "verify/driver/Convention.h"
#include "verify/driver/Coverage.h"
#include "verify/driver/Pairing.h"
#include "verify/prove/Obligations.h"
#include "verify/semantics/Semantics.h"

namespace nform::prover {

[[noreturn]] static void refuse(Operation *op, const Twine &reason) {
  throw Unsupported{op->getLoc(), reason.str()};
}

/// Whether the attribute can change what a function or its callers compute.
static bool isPromise(NamedAttribute attribute) {
  StringRef name = attribute.getName();
  return name == "bufferization.writable" || name == "bufferization.access" ||
         name == "passthrough" ||
         (name.starts_with("llvm.") && name != "llvm.emit_c_interface" &&
          name != "llvm.linkage");
}

/// These change how a value is passed, so to drop one is no weaker promise.
static bool isCallingConvention(NamedAttribute attribute) {
  return llvm::is_contained({"llvm.signext", "llvm.zeroext", "llvm.inreg"},
                            attribute.getName().getValue());
}

static void compareAttributes(ArrayRef<NamedAttribute> src,
                              ArrayRef<NamedAttribute> tgt, Operation *after,
                              const Twine &subject,
                              ArrayRef<StringRef> checkedElsewhere = {}) {
  for (NamedAttribute attribute : tgt)
    if (isPromise(attribute) && !llvm::is_contained(src, attribute) &&
        !llvm::is_contained(checkedElsewhere, attribute.getName().getValue()))
      refuse(after, "only AFTER has this '" + attribute.getName().getValue() +
                        "' on " + subject);
  for (NamedAttribute attribute : src)
    if (isCallingConvention(attribute) && !llvm::is_contained(tgt, attribute))
      refuse(after, "only BEFORE has '" + attribute.getName().getValue() +
                        "' on " + subject);
}

static bool touchesNoMemory(FunctionOpInterface function) {
  return !function.isExternal() &&
         llvm::all_of(function.getFunctionBody().getOps(),
                      [](Operation &op) { return isMemoryEffectFree(&op); });
}

/// `before` is null for a callee that only AFTER has.
static void comparePromises(FunctionOpInterface before,
                            FunctionOpInterface after, bool checksNoAlias) {
  using Attributes = ArrayRef<NamedAttribute>;
  std::string name = "@" + after.getName().str();
  SmallVector<StringRef> shown;
  if (touchesNoMemory(after))
    shown.push_back("llvm.readnone");
  compareAttributes(before ? before->getAttrs() : Attributes(),
                    after->getAttrs(), after, name, shown);
  for (unsigned i = 0; i < after.getNumArguments(); ++i) {
    SmallVector<StringRef> elsewhere;
    if (checksNoAlias)
      elsewhere.push_back("llvm.noalias");
    // These two say something only of a tensor.
    if (!isa<TensorType>(after.getArgumentTypes()[i]))
      elsewhere.append({"bufferization.writable", "bufferization.access"});
    compareAttributes(before && i < before.getNumArguments()
                          ? before.getArgAttrs(i)
                          : Attributes(),
                      after.getArgAttrs(i), after,
                      "arg" + Twine(i) + " of " + name, elsewhere);
  }
  for (unsigned i = 0; i < after.getNumResults(); ++i)
    compareAttributes(
        before && i < before.getNumResults() ? before.getResultAttrs(i)
                                             : Attributes(),
        after.getResultAttrs(i), after, "result " + Twine(i) + " of " + name);
}

void compareSignatures(FunctionOpInterface before, FunctionOpInterface after,
                       const Options &options) {
  if (before.getNumArguments() != after.getNumArguments())
    refuse(after, "the numbers of arguments differ");
  // These have attributes of their own, which say how they are called.
  if (!isa<func::FuncOp>(before) || !isa<func::FuncOp>(after))
    if (std::optional<std::string> added = addedPromise(before, after))
      refuse(after, "the attribute '" + *added + "' is not the same in AFTER");
  for (auto [i, src, tgt] :
       llvm::enumerate(before.getArgumentTypes(), after.getArgumentTypes())) {
    if (!isBufferizedType(src, tgt))
      refuse(after, "the type of arg" + Twine(i) + " differs");
    if (isa<TensorType>(tgt) && isReadOnlyTensor(before, i) &&
        !isReadOnlyTensor(after, i))
      refuse(after, "only AFTER takes arg" + Twine(i) + " to be writable");
  }
  // The arguments of the function under study alias nothing, unless they may.
  comparePromises(before, after, /*checksNoAlias=*/!options.mayAlias);
}

bool isReadOnlyTensor(FunctionOpInterface function, unsigned argument) {
  auto writable =
      function.getArgAttrOfType<BoolAttr>(argument, "bufferization.writable");
  return writable && !writable.getValue();
}

void compareCallees(ModelledFunction &before, ModelledFunction &after) {
  for (Operation *op : after.builder.callees) {
    auto callee = cast<FunctionOpInterface>(op);
    auto twin = SymbolTable::lookupNearestSymbolFrom<FunctionOpInterface>(
        before.function, callee.getNameAttr());
    // BEFORE's promises bind only the calls that it makes.
    comparePromises(callee.isExternal() || before.builder.callees.contains(twin)
                        ? twin
                        : nullptr,
                    callee, /*checksNoAlias=*/!callee.isExternal());
  }
}

void compareEvents(ModelledFunction &before, ModelledFunction &after) {
  ChangeDetector changes;
  for (auto [own, other] : {std::pair(&before, &after), {&after, &before}})
    for (const auto &[name, op] : own->builder.events) {
      auto twin = other->builder.events.find(name);
      if (twin == other->builder.events.end()) {
        if (own == &after || !isOpTriviallyDead(op))
          refuse(op, changedWithoutSemantics(op));
        continue;
      }
      forEachSymbolUse(op, [&](Operation *, SymbolRefAttr symbol) {
        Operation *x = SymbolTable::lookupNearestSymbolFrom(own->function,
                                                            symbol),
                  *y = SymbolTable::lookupNearestSymbolFrom(other->function,
                                                            symbol);
        if (x != y && (!x || !y || !changes.isUnchanged(x, y)))
          refuse(twin->second,
                 formatv(
                     "'{0}' has no semantics, and names {1}, which has changed",
                     twin->second->getName(), symbol));
      });
    }
}

void requireSameFootprint(ModelledFunction &before, ModelledFunction &after) {
  const Cut &cut = *before.model.parameters.cut;
  for (const auto &[name, array] : after.builder.namedArrays) {
    if (!array || array->kind > Array::Global || array->readOnly ||
        (!cut.isConcurrent &&
         (array->kind == Array::Global ||
          cut.inputs[*array->initial.element->argument].isOwned)))
      continue;
    const Array *twin = before.builder.namedArray(name);
    auto touched = [&](const Access *access) {
      isl::set elements = access->elements.range();
      return cut.isConcurrent ? elements : poly::truncate(elements, 0);
    };
    for (const Access *access : array->accesses) {
      if (access->isImplied || access->kind == Access::Free)
        continue;
      isl::set extra = touched(access);
      for (const Access *other :
           twin ? ArrayRef(twin->accesses) : ArrayRef<const Access *>())
        if (other->exact &&
            (other->kind == Access::Write || other->kind == access->kind))
          extra = extra.subtract(touched(other));
      if (after.model.mayHappen(extra))
        refuse(access->op,
               "AFTER may touch " + name + " where BEFORE does not");
    }
  }
}

} // namespace nform::prover
