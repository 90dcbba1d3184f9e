// The syntax and the registration of the ops.

#include "schedule/ops/Ops.h"

#include "schedule/Apply.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

// Our assertions are on, so upstream's headers call these two checks, which a
// release build of libMLIR leaves out.
namespace mlir::transform::detail {
[[gnu::weak]] void checkImplementsTransformOpInterface(StringRef,
                                                       MLIRContext *) {}
[[gnu::weak]] void checkImplementsTransformHandleTypeInterface(TypeID,
                                                               MLIRContext *) {}
} // namespace mlir::transform::detail

namespace nform::ops {

/// The types may be left out. If they are given, as upstream's ops have them,
/// only those of the results count.
static ParseResult parseSignature(OpAsmParser &parser,
                                  SmallVectorImpl<Type> &results) {
  results.assign(parser.getNumResults(),
                 transform::AnyOpType::get(parser.getContext()));
  if (failed(parser.parseOptionalColon()))
    return success();
  SmallVector<Type> types;
  if (parser.parseTypeList(types))
    return failure();
  if (auto function = dyn_cast<FunctionType>(types.front()))
    results.assign(function.getResults().begin(), function.getResults().end());
  return success();
}

static ParseResult parseSignature(OpAsmParser &parser, Type &result) {
  SmallVector<Type> results;
  ParseResult status = parseSignature(parser, results);
  result = results.empty() ? Type() : results.front();
  return status;
}

static ParseResult parseSignature(OpAsmParser &parser, std::nullptr_t) {
  SmallVector<Type> none;
  return parseSignature(parser, none);
}

template <typename Types>
static void printSignature(OpAsmPrinter &, Operation *, const Types &) {}

/// A number or a param.
static ParseResult
parseAmount(OpAsmParser &parser,
            std::optional<OpAsmParser::UnresolvedOperand> &param,
            IntegerAttr &constant) {
  int64_t value = ShapedType::kDynamic;
  OpAsmParser::UnresolvedOperand operand;
  if (OptionalParseResult parsed = parser.parseOptionalOperand(operand);
      parsed.has_value()) {
    if (failed(*parsed))
      return failure();
    param = operand;
  } else if (parser.parseInteger(value)) {
    return failure();
  }
  constant = parser.getBuilder().getI64IntegerAttr(value);
  return success();
}

static void printAmount(OpAsmPrinter &printer, Operation *, Value param,
                        IntegerAttr constant) {
  if (param)
    printer << param;
  else
    printer << constant.getInt();
}

} // namespace nform::ops

#define GET_OP_CLASSES
#include "schedule/Ops.cpp.inc"

namespace nform {

/// Its name gives it the same TypeID in each library that has a copy of nform.
class ScheduleExtension
    : public transform::TransformDialectExtension<ScheduleExtension> {
public:
  using Base::Base;

  void init() {
    declareGeneratedDialects<affine::AffineDialect, arith::ArithDialect,
                             bufferization::BufferizationDialect,
                             func::FuncDialect, linalg::LinalgDialect,
                             memref::MemRefDialect, scf::SCFDialect,
                             tensor::TensorDialect, ub::UBDialect,
                             vector::VectorDialect, gpu::GPUDialect>();
    registerTransformOps<
#define GET_OP_LIST
#include "schedule/Ops.cpp.inc"
        >();
  }

private:
  template <typename... Dialects>
  void declareGeneratedDialects() {
    (declareGeneratedDialect<Dialects>(), ...);
  }
};

void registerScheduleOps(DialectRegistry &registry) {
  registry.addExtensions<ScheduleExtension>();
}

} // namespace nform
