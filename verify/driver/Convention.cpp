#include "verify/driver/Convention.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace nform {
using LLVM::LLVMArrayType;
using LLVM::LLVMPointerType;
using LLVM::LLVMStructType;

std::optional<unsigned> addressSpaceOf(BaseMemRefType type) {
  if (auto number = dyn_cast_or_null<IntegerAttr>(type.getMemorySpace()))
    return number.getValue().getZExtValue();
  return type.getMemorySpace() ? std::nullopt : std::optional(0U);
}

static Type nest(Type element, ArrayRef<int64_t> shape) {
  for (int64_t size : llvm::reverse(shape))
    element = LLVMArrayType::get(element, size);
  return element;
}

static Type descriptorType(BaseMemRefType type) {
  MLIRContext *context = type.getContext();
  Type i64 = IntegerType::get(context, 64);
  std::optional<unsigned> space = addressSpaceOf(type);
  if (!space || !loweredType(type.getElementType()))
    return nullptr;
  if (!type.hasRank())
    return LLVMStructType::getLiteral(context,
                                      {i64, LLVMPointerType::get(context)});
  if (!cast<MemRefType>(type).isStrided())
    return nullptr;
  Type pointer = LLVMPointerType::get(context, *space);
  SmallVector<Type> fields{pointer, pointer, i64};
  if (type.getRank())
    fields.append(2, nest(i64, type.getRank()));
  return LLVMStructType::getLiteral(context, fields);
}

Type loweredType(Type type) {
  MLIRContext *context = type.getContext();
  if (type.isIntOrIndex())
    return IntegerType::get(context,
                            type.isIndex() ? 64 : type.getIntOrFloatBitWidth());
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Type part = loweredType(complex.getElementType());
    return part ? LLVMStructType::getLiteral(context, {part, part}) : Type();
  }
  if (auto memref = dyn_cast<BaseMemRefType>(type))
    return descriptorType(memref);
  auto vector = dyn_cast<VectorType>(type);
  if (!vector)
    return LLVM::isCompatibleOuterType(type) ? type : Type();
  Type lane = loweredType(vector.getElementType());
  if (!lane || !vector.getRank())
    return lane ? VectorType::get(1, lane) : Type();
  if (llvm::is_contained(vector.getScalableDims().drop_back(), true))
    return nullptr;
  return nest(VectorType::get(vector.getShape().back(), lane,
                              vector.getScalableDims().back()),
              vector.getShape().drop_back());
}

static uint64_t bitsOf(Type scalar) {
  return isa<LLVMPointerType>(scalar) ? 64 : scalar.getIntOrFloatBitWidth();
}

std::optional<MemoryLayout> MemoryLayout::of(Type type) {
  type = loweredType(type);
  if (!type)
    return std::nullopt;
  if (auto array = dyn_cast<LLVMArrayType>(type)) {
    std::optional<MemoryLayout> layout = of(array.getElementType());
    if (layout)
      layout->size *= array.getNumElements();
    return layout;
  }
  if (auto structure = dyn_cast<LLVMStructType>(type)) {
    if (structure.isOpaque() || structure.isPacked())
      return std::nullopt;
    MemoryLayout whole{0, 1};
    for (Type member : structure.getBody()) {
      std::optional<MemoryLayout> part = of(member);
      if (!part)
        return std::nullopt;
      whole = {llvm::alignTo(whole.size, part->alignment) + part->size,
               std::max(whole.alignment, part->alignment)};
    }
    return MemoryLayout{llvm::alignTo(whole.size, whole.alignment),
                        whole.alignment};
  }
  auto vector = dyn_cast<VectorType>(type);
  Type scalar = getElementTypeOrSelf(type);
  if ((vector && vector.isScalable()) ||
      (!scalar.isIntOrFloat() && !isa<LLVMPointerType>(scalar)) ||
      bitsOf(scalar) > 128)
    return std::nullopt;
  uint64_t size = llvm::PowerOf2Ceil(llvm::divideCeil(
      bitsOf(scalar) * (vector ? vector.getNumElements() : 1), 8));
  return MemoryLayout{size, size};
}

uint64_t MemoryLayout::offsetIn(Type structure, unsigned i) {
  uint64_t end = 0, start = 0;
  for (Type member :
       cast<LLVMStructType>(structure).getBody().take_front(i + 1)) {
    MemoryLayout part = *of(member);
    start = llvm::alignTo(end, part.alignment);
    end = start + part.size;
  }
  return start;
}

static void addFields(Type type, uint64_t byte, SmallVector<Field> &fields) {
  if (auto array = dyn_cast<LLVMArrayType>(type)) {
    uint64_t size = MemoryLayout::of(array.getElementType())->size;
    for (uint64_t i = 0; i < array.getNumElements(); ++i)
      addFields(array.getElementType(), byte + i * size, fields);
  } else if (auto structure = dyn_cast<LLVMStructType>(type)) {
    for (auto [i, member] : llvm::enumerate(structure.getBody()))
      addFields(member, byte + MemoryLayout::offsetIn(type, i), fields);
  } else if (auto vector = dyn_cast<VectorType>(type)) {
    Type lane = vector.getElementType();
    unsigned lanes = vector.getNumElements();
    for (unsigned i = 0; i < lanes; ++i)
      fields.push_back(bitsOf(lane) % 8
                           ? Field{lane, byte, i, lanes}
                           : Field{lane, byte + i * bitsOf(lane) / 8});
  } else {
    fields.push_back({type, byte});
  }
}

SmallVector<Field> MemoryLayout::fieldsOf(Type type) {
  SmallVector<Field> fields;
  addFields(loweredType(type), 0, fields);
  return fields;
}

bool isBufferizedType(Type before, Type after) {
  auto tensor = dyn_cast<TensorType>(before);
  auto buffer = dyn_cast<BaseMemRefType>(after);
  if (!tensor || !buffer)
    return before == after;
  return tensor == (buffer.hasRank()
                        ? Type(RankedTensorType::get(buffer.getShape(),
                                                     buffer.getElementType()))
                        : UnrankedTensorType::get(buffer.getElementType()));
}

SmallVector<Type> passedAs(Type type, Convention convention) {
  if (convention == Convention::Same)
    return {type};
  Type lowered = loweredType(type);
  if (!lowered || !isa<BaseMemRefType>(type))
    return {lowered};
  SmallVector<Type> fields = llvm::map_to_vector(MemoryLayout::fieldsOf(type),
                                                 std::mem_fn(&Field::type));
  if (convention == Convention::Descriptors)
    return fields;
  auto ranked = dyn_cast<MemRefType>(type);
  bool isKnown =
      ranked && ranked.hasStaticShape() &&
      ShapedType::isStaticShape(ranked.getStridesAndOffset().first) &&
      ranked.getStridesAndOffset().second == 0;
  return {isKnown ? fields.front() : Type()};
}

SmallVector<Type> packedResults(FunctionOpInterface function,
                                Convention convention) {
  SmallVector<Type> types;
  for (Type type : function.getResultTypes())
    types.push_back(convention == Convention::BarePointers
                        ? passedAs(type, convention).front()
                        : loweredType(type));
  if (types.size() > 1 && !llvm::is_contained(types, Type()))
    return {LLVMStructType::getLiteral(function.getContext(), types)};
  return types;
}

static bool isVariadic(FunctionOpInterface function) {
  auto type = dyn_cast<LLVM::LLVMFunctionType>(function.getFunctionType());
  return type && type.isVarArg();
}

std::optional<Convention> conventionOf(FunctionOpInterface before,
                                       FunctionOpInterface after) {
  if (before.getArgumentTypes() == after.getArgumentTypes() &&
      before.getResultTypes() == after.getResultTypes())
    return isVariadic(before) == isVariadic(after)
               ? std::optional(Convention::Same)
               : std::nullopt;
  if (!isa<LLVM::LLVMFuncOp>(after) || isVariadic(after))
    return std::nullopt;
  for (Convention convention :
       {Convention::Descriptors, Convention::BarePointers}) {
    SmallVector<Type> arguments;
    for (Type type : before.getArgumentTypes())
      arguments.append(passedAs(type, convention));
    if (llvm::equal(arguments, after.getArgumentTypes()) &&
        llvm::equal(packedResults(before, convention), after.getResultTypes()))
      return convention;
  }
  return std::nullopt;
}

bool isCInterfaceOf(FunctionOpInterface wrapper, FunctionOpInterface function) {
  if (!isa<LLVM::LLVMFuncOp>(wrapper) || isVariadic(wrapper))
    return false;
  Type pointer = LLVMPointerType::get(function.getContext());
  SmallVector<Type> arguments,
      results = packedResults(function, Convention::Descriptors);
  if (!results.empty() && isa_and_present<LLVMStructType>(results.front())) {
    arguments.push_back(pointer);
    results.clear();
  }
  for (Type type : function.getArgumentTypes())
    arguments.push_back(isa<BaseMemRefType>(type) ? pointer
                                                  : loweredType(type));
  return llvm::equal(arguments, wrapper.getArgumentTypes()) &&
         llvm::equal(results, wrapper.getResultTypes());
}

/// Whether an attribute of a function says nothing of what it does or of how it
/// is called, or says what holds anyway.
static bool isNeutral(NamedAttribute attribute, Operation *function) {
  StringRef name = attribute.getName();
  if (auto convention = dyn_cast<LLVM::CConvAttr>(attribute.getValue()))
    return convention.getCallingConv() == LLVM::CConv::C;
  if (auto linkage = dyn_cast<LLVM::LinkageAttr>(attribute.getValue()))
    return linkage.getLinkage() == LLVM::Linkage::External ||
           (isLocal(linkage.getLinkage()) &&
            !cast<FunctionOpInterface>(function).isPublic());
  if (name == "visibility_" || name == "unnamed_addr")
    return cast<IntegerAttr>(attribute.getValue()).getInt() == 0;
  // Those of other dialects are notes, unless they are known to be more.
  if (!llvm::is_contained(function->getName().getAttributeNames(), name) &&
      !name.starts_with("llvm.") && !name.starts_with("gpu.") &&
      !name.starts_with("nvvm.") && !name.starts_with("rocdl.") &&
      name != "passthrough")
    return true;
  return llvm::is_contained({"sym_name", "sym_visibility", "function_type",
                             "arg_attrs", "res_attrs", "no_inline",
                             "llvm.emit_c_interface"},
                            name);
}

static bool isAbi(NamedAttribute attribute) {
  return llvm::is_contained(
      {"llvm.signext", "llvm.zeroext", "llvm.inreg", "llvm.byval", "llvm.sret"},
      attribute.getName().getValue());
}

static std::optional<std::string> addedTo(ArrayRef<NamedAttribute> before,
                                          ArrayRef<NamedAttribute> after) {
  for (NamedAttribute attribute : after)
    if ((attribute.getName().strref().starts_with("llvm.") ||
         attribute.getName().strref().starts_with("bufferization.")) &&
        !llvm::is_contained(before, attribute))
      return attribute.getName().str();
  for (NamedAttribute attribute : before)
    if (isAbi(attribute) && !llvm::is_contained(after, attribute))
      return attribute.getName().str();
  return std::nullopt;
}

std::optional<std::string> addedPromise(FunctionOpInterface before,
                                        FunctionOpInterface after) {
  auto has = [](FunctionOpInterface function, NamedAttribute attribute) {
    return function &&
           (function->getAttr(attribute.getName()) == attribute.getValue() ||
            function->getAttr("llvm." + attribute.getName().str()) ==
                attribute.getValue());
  };
  for (NamedAttribute attribute : after->getAttrDictionary())
    if (!isNeutral(attribute, after) && !has(before, attribute))
      return attribute.getName().str();
  if (before && before->getName() == after->getName())
    for (NamedAttribute attribute : before->getAttrDictionary())
      if (!isNeutral(attribute, before) && !has(after, attribute))
        return attribute.getName().str();

  std::optional<Convention> convention =
      before ? conventionOf(before, after) : std::nullopt;
  SmallVector<ArrayRef<NamedAttribute>> allowed;
  for (unsigned i = 0; convention && i < before.getNumArguments(); ++i)
    for (Type part : passedAs(before.getArgumentTypes()[i], *convention))
      allowed.push_back(
          isa<LLVMPointerType>(part) || *convention == Convention::Same ||
                  !isa<BaseMemRefType>(before.getArgumentTypes()[i])
              ? before.getArgAttrs(i)
              : ArrayRef<NamedAttribute>());
  allowed.resize(after.getNumArguments());
  for (auto [i, attributes] : llvm::enumerate(allowed))
    if (std::optional<std::string> added =
            addedTo(attributes, after.getArgAttrs(i)))
      return added;
  for (unsigned i = 0; i < after.getNumResults(); ++i)
    if (std::optional<std::string> added = addedTo(
            convention && before.getNumResults() == after.getNumResults()
                ? before.getResultAttrs(i)
                : ArrayRef<NamedAttribute>(),
            after.getResultAttrs(i)))
      return added;
  return std::nullopt;
}

bool returnsOtherTypes(Operation *op) {
  auto function = isa<LLVM::ReturnOp>(op)
                      ? dyn_cast<FunctionOpInterface>(op->getParentOp())
                      : nullptr;
  return function &&
         !llvm::equal(op->getOperandTypes(), function.getResultTypes());
}

static bool isBufferizedGlobal(Operation *before, memref::GlobalOp after) {
  auto type = before->getAttrOfType<TypeAttr>("type");
  return before->getName().getStringRef() == "ml_program.global" && type &&
         isBufferizedType(type.getValue(), after.getType()) &&
         after.getType().getLayout().isIdentity() &&
         before->hasAttr("is_mutable") != after.getConstant() &&
         before->getAttr("value") == after.getInitialValueAttr() &&
         SymbolTable::getSymbolVisibility(before) == after.getVisibility();
}

bool isLoweredGlobal(Operation *before, Operation *after) {
  if (auto buffer = dyn_cast<memref::GlobalOp>(after))
    return isBufferizedGlobal(before, buffer);
  auto old = dyn_cast<memref::GlobalOp>(before);
  auto now = dyn_cast<LLVM::GlobalOp>(after);
  Type element = old ? loweredType(old.getType().getElementType()) : nullptr;
  if (!element || !now || !old.getType().getLayout().isIdentity() ||
      now.getGlobalType() != nest(element, old.getType().getShape()) ||
      now.getAddrSpace() != addressSpaceOf(old.getType()) ||
      now.getConstant() != old.getConstant() || now.getThreadLocal_() ||
      now.getExternallyInitialized() || now.getComdat() ||
      now.getUnnamedAddr().value_or(LLVM::UnnamedAddr::None) !=
          LLVM::UnnamedAddr::None ||
      now.getAlignment() != old.getAlignment() ||
      now.getLinkage() != (old.isPublic() || old.isExternal()
                               ? LLVM::Linkage::External
                               : LLVM::Linkage::Private))
    return false;
  if (Block *initializer = now.getInitializerBlock())
    return old.isUninitialized() && initializer->getTerminator()
                                        ->getOperand(0)
                                        .getDefiningOp<LLVM::UndefOp>();
  auto elements = dyn_cast_or_null<ElementsAttr>(old.getInitialValueAttr());
  if (!elements)
    return old.isExternal() && !now.getValueOrNull();
  return now.getValueOrNull() == elements ||
         (!old.getType().getRank() && isa<DenseElementsAttr>(elements) &&
          now.getValueOrNull() == elements.getSplatValue<Attribute>());
}

} // namespace nform
