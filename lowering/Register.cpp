#include "lowering/Register.h"

#include "lowering/Lower.h"
#include "normalforms/stages/Stages.h"
#include "schedule/ScheduleState.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Dialect/Transform/IR/TransformTypes.h"

namespace nform {

/// The module that `targets` make up: itself, or all its functions.
static ModuleOp moduleOf(ArrayRef<Operation *> targets) {
  if (targets.size() == 1 && isa<ModuleOp>(targets.front()))
    return cast<ModuleOp>(targets.front());
  auto module = dyn_cast_or_null<ModuleOp>(targets.front()->getParentOp());
  auto isCovered = [&](FunctionOpInterface function) {
    return function.isExternal() || isa<transform::NamedSequenceOp>(function) ||
           llvm::is_contained(targets, function.getOperation());
  };
  if (module && llvm::all_of(module.getOps<FunctionOpInterface>(), isCovered))
    return module;
  return nullptr;
}

// These have names outside this file, which give them the same TypeID in each
// library that has a copy of nform.
namespace ops {

/// `transform.nform.lower %module (to "FORM")? serial? (: TYPE)?`
class LowerOp
    : public Op<LowerOp, OpTrait::OneOperand, OpTrait::ZeroResults,
                OpTrait::ZeroRegions, transform::TransformOpInterface::Trait,
                MemoryEffectOpInterface::Trait> {
public:
  using Op::Op;

  static StringRef getOperationName() { return "transform.nform.lower"; }
  static ArrayRef<StringRef> getAttributeNames() { return formName; }

  static ParseResult parse(OpAsmParser &parser, OperationState &state) {
    OpAsmParser::UnresolvedOperand target;
    StringAttr form;
    Type type = transform::AnyOpType::get(parser.getContext());
    return failure(
        parser.parseOperand(target) ||
        (succeeded(parser.parseOptionalKeyword("to")) &&
         parser.parseAttribute(form, NoneType::get(parser.getContext()),
                               formName, state.attributes)) ||
        parseSerial(parser, state) ||
        parser.parseOptionalAttrDict(state.attributes) ||
        (succeeded(parser.parseOptionalColon()) && parser.parseType(type)) ||
        parser.resolveOperand(target, type, state.operands));
  }

  void print(OpAsmPrinter &printer) {
    printer << ' ' << getOperand();
    if (Attribute form = (*this)->getAttr(formName))
      printer << " to " << form;
    if ((*this)->hasAttr(serialName))
      printer << ' ' << serialName;
    printer.printOptionalAttrDict((*this)->getAttrs(), {formName, serialName});
    if (!isa<transform::AnyOpType>(getOperand().getType()))
      printer << " : " << getOperand().getType();
  }

  LogicalResult verify() {
    if (!isa<transform::TransformHandleTypeInterface>(getOperand().getType()))
      return emitOpError("takes a handle to ops");
    if (!getStage())
      return emitOpError(R"(lowers to "bufferized", "loops" or "llvm")");
    return success();
  }

  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
    transform::onlyReadsHandle((*this)->getOpOperands(), effects);
    transform::modifiesPayload(effects);
  }

  DiagnosedSilenceableFailure apply(transform::TransformRewriter &,
                                    transform::TransformResults &,
                                    transform::TransformState &state) {
    auto targets = llvm::to_vector(state.getPayloadOps(getOperand()));
    if (targets.empty())
      return DiagnosedSilenceableFailure::success();
    ModuleOp module = moduleOf(targets);
    if (!module)
      return emitSilenceableFailure(getLoc())
             << "lowering changes the types of functions, so it needs a handle "
                "to a module, or to all the functions of one";
    return editPayload(
        state, *this, module.getOperation(), [&](ScheduleState &session) {
          return lower(module, {.options = session.options,
                                .stopAt = *getStage(),
                                .contracts = &session.contracts,
                                .threads = !(*this)->hasAttr(serialName)});
        });
  }

private:
  static constexpr StringRef formName = "form", serialName = "serial";

  static ParseResult parseSerial(OpAsmParser &parser, OperationState &state) {
    if (succeeded(parser.parseOptionalKeyword(serialName)))
      state.addAttribute(serialName, parser.getBuilder().getUnitAttr());
    return success();
  }

  std::optional<Stage> getStage() {
    if (!(*this)->hasAttr(formName))
      return Stage::Llvm;
    auto form = (*this)->getAttrOfType<StringAttr>(formName);
    return form ? findStage(form) : std::nullopt;
  }
};

class LoweringExtension
    : public transform::TransformDialectExtension<LoweringExtension> {
public:
  using Base::Base;

  void init() { registerTransformOps<LowerOp>(); }
};

} // namespace ops

void registerLowering(DialectRegistry &registry) {
  registry.addExtensions<ops::LoweringExtension>();
  // No dialect can be loaded once a pass is running.
  registry.addExtension(
      +[](MLIRContext *context, transform::TransformDialect *) {
        loadLoweringDialects(context);
      });
  provideStageLowering(
      [](ModuleOp module, StringRef form, const Options &options) {
        return lower(
            module,
            {.options = options, .stopAt = *findStage(form), .threads = false});
      });
}

} // namespace nform
