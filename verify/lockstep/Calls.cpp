// Calls: of functions with a body, of external ones, and of the C library and
// MLIR's runtime, which stand for ops.

#include "verify/lockstep/Calls.h"

#include "verify/lockstep/Descriptor.h"
#include "verify/lockstep/Scalars.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "verify/scalar/Runtime.h"

namespace nform::lockstep {

constexpr StringLiteral wantsCInterface = "llvm.emit_c_interface";

Terms unknownFor(Translator &t, TypeRange types, Convention convention,
                 bool areArguments) {
  Terms all;
  for (Type type : types) {
    Terms parts = t.unknown(type);
    if (convention == Convention::BarePointers && isa<MemRefType>(type) &&
        !areArguments)
      parts[0] = parts[1];
    all.append(parts);
  }
  return all;
}

Terms asPassed(ProgramPair &pair, TypeRange types, Parts parts,
               Convention convention) {
  Terms passed;
  for (Type type : types) {
    Parts own = parts.take_front(pair.partsOf(type).size());
    parts = parts.drop_front(own.size());
    llvm::append_range(passed, convention == Convention::BarePointers &&
                                       isa<MemRefType>(type)
                                   ? own.slice(1, 1)
                                   : own);
  }
  return passed;
}

Convention requireSameInterface(FunctionPair functions) {
  auto [before, after] = functions;
  std::optional<Convention> convention = conventionOf(before, after);
  if (!convention)
    throw OutOfStep{after, formatv("the signatures of @{0} do not correspond",
                                   after.getName())};
  if (std::optional<std::string> added = addedPromise(before, after))
    throw OutOfStep{
        after, formatv("the attribute '{0}' of @{1} is not the same in AFTER",
                       *added, after.getName())};
  if (*convention != Convention::Same &&
      llvm::any_of(before.getResultTypes(), llvm::IsaPred<UnrankedMemRefType>))
    throw OutOfStep{after, "a function gives a memref with no rank"};
  return *convention;
}

static void print(Translator &t, const Twine &what, Parts operands = {}) {
  t.effect(Step::Event, t.terms.apply(what.str(), t.terms.none, operands),
           /*changesMemory=*/false);
}

/// `vector.print` is a series of calls of the runtime.
static void printValue(Translator &t, Type type, Parts lanes) {
  if (auto vector = dyn_cast<VectorType>(type)) {
    size_t rows = vector.getRank() ? vector.getDimSize(0) : 1,
           length = lanes.size() / rows;
    print(t, "printOpen");
    for (size_t i = 0; i < rows; ++i) {
      if (i)
        print(t, "printComma");
      printValue(t,
                 vector.getRank() > 1
                     ? Type(VectorType::Builder(vector).dropDim(0))
                     : vector.getElementType(),
                 lanes.slice(i * length, length));
    }
    return print(t, "printClose");
  }
  PrintCall call = *PrintCall::of(type);
  print(t, call.function,
        type.isIntOrIndex()
            ? t.terms.resize(lanes[0], call.passed, call.isSigned)
            : bitcast(t, lanes, call.passed).front());
}

static bool translatePrint(Translator &t, vector::PrintOp op) {
  if (!isPrintable(op) || !hasLanes(op->getOperandTypes()))
    return false;
  if (Value source = op.getSource())
    printValue(t, source.getType(), t.get(source));
  if (std::string end = endOfPrint(op); !end.empty())
    print(t, end);
  return true;
}

/// The text at `pointer`, if that is a constant global.
static std::optional<std::string> textAt(Translator &t, const Term *pointer) {
  StringRef name = pointer->kind == Term::Apply
                       ? cast<StringAttr>(pointer->attribute).getValue()
                       : "";
  if (!name.consume_front("@"))
    return std::nullopt;
  auto global = dyn_cast_or_null<LLVM::GlobalOp>(
      t.resolve(SymbolRefAttr::get(t.terms.context, name))[t.side]);
  if (!global || !global.getConstant() || !isLocal(global.getLinkage()))
    return std::nullopt;
  std::string text;
  if (auto literal = dyn_cast_or_null<StringAttr>(global.getValueOrNull()))
    text = literal.str();
  else if (auto bytes =
               dyn_cast_or_null<DenseIntElementsAttr>(global.getValueOrNull());
           bytes && bytes.getElementType().isInteger(8))
    for (const APInt &byte : bytes)
      text += static_cast<char>(byte.getZExtValue());
  size_t end = text.find('\0');
  return end == std::string::npos ? std::nullopt
                                  : std::optional(text.substr(0, end));
}

/// The view that an argument of `memrefCopy` points to.
static std::optional<Descriptor> viewAt(Translator &t, const Term *unranked) {
  if (unranked->kind != Term::Record || unranked->operands.size() != 2)
    return std::nullopt;
  constexpr uint64_t highestRank = 64;
  uint64_t rank = unranked->operands[0]->asInteger().value_or(-1);
  const Term *ranked = unranked->operands[1];
  if (rank > highestRank || ranked->kind != Term::Record)
    return std::nullopt;
  SmallVector<int64_t> open(rank, ShapedType::kDynamic);
  auto type = MemRefType::get(
      open, t.terms.i64,
      StridedLayoutAttr::get(t.terms.context, ShapedType::kDynamic, open));
  if (ranked->attribute != TypeAttr::get(loweredType(type)))
    return std::nullopt;
  return Descriptor(t.terms, type, ranked->operands);
}

/// False unless the callee is one of the C library or of the runtime.
static bool callRuntime(Translator &t, FunctionOpInterface callee,
                        Parts operands) {
  TermTable &terms = t.terms;
  StringRef name = callee.getName();
  Type pointer = LLVM::LLVMPointerType::get(terms.context);
  auto is = [&](StringRef known, ArrayRef<Type> arguments,
                ArrayRef<Type> results = {}) {
    return name == known && callee.getArgumentTypes() == arguments &&
           callee.getResultTypes() == results;
  };
  if (callee->hasAttr(wantsCInterface) ||
      (t.side == Target && addedPromise(nullptr, callee)))
    return false;
  Builder types(terms.context);
  if (is("malloc", terms.i64, pointer)) {
    constexpr uint64_t alignmentOfMalloc = 16;
    t.bind(t.op->getResult(0), t.allocate(/*isOnStack=*/false, operands[0],
                                          alignmentOfMalloc, pointer)
                                   .results[0]);
  } else if (is("aligned_alloc", {terms.i64, terms.i64}, pointer) &&
             operands[0]->asInteger() > 0 &&
             llvm::isPowerOf2_64(*operands[0]->asInteger())) {
    t.bind(t.op->getResult(0), t.allocate(/*isOnStack=*/false, operands[1],
                                          *operands[0]->asInteger(), pointer)
                                   .results[0]);
  } else if (is("free", pointer)) {
    t.effect(Step::Free, terms.apply("free", terms.none, operands));
  } else if (is("memrefCopy", {terms.i64, pointer, pointer})) {
    std::optional<Descriptor> from = viewAt(t, operands[1]),
                              to = viewAt(t, operands[2]);
    if (!from || !to || from->rank() != to->rank())
      return false;
    copyElements(t, *from, *to, operands[0]);
  } else if (std::optional<std::string> text = is("printString", pointer)
                                                   ? textAt(t, operands[0])
                                                   : std::nullopt) {
    print(t, "print " + *text);
  } else if (is("printOpen", {}) || is("printClose", {}) ||
             is("printComma", {}) || is("printNewline", {}) ||
             is("printI64", terms.i64) || is("printU64", terms.i64) ||
             is("printF32", types.getF32Type()) ||
             is("printF64", types.getF64Type()) ||
             is("printF16", types.getI16Type()) ||
             is("printBF16", types.getI16Type())) {
    print(t, name, operands);
  } else {
    return false;
  }
  return true;
}

/// An unknown function of the memory and of the operands. Gives BEFORE's
/// values.
static Terms callUnknown(Translator &t, FunctionOpInterface original,
                         Parts operands, Convention convention) {
  Terms results = unknownFor(t, original.getResultTypes(), convention,
                             /*areArguments=*/false);
  t.effect(Step::Event, t.terms.apply("call @" + original.getName().str(),
                                      t.terms.none, operands))
      .results = results;
  return results;
}

/// A call of `_mlir_ciface_f` in AFTER is one of the external `f` of BEFORE.
static bool callThroughCInterface(Translator &t, FunctionOpInterface wrapper,
                                  Parts operands) {
  StringRef name = wrapper.getName();
  if (t.side != Target || !name.consume_front(cInterfacePrefix))
    return false;
  auto original = dyn_cast_or_null<func::FuncOp>(
      t.resolve(SymbolRefAttr::get(t.terms.context, name))[Source]);
  if (!original || !original.isExternal() ||
      !original->hasAttr(wantsCInterface) ||
      !isCInterfaceOf(wrapper, original) ||
      llvm::any_of(original.getResultTypes(),
                   llvm::IsaPred<UnrankedMemRefType>))
    return false;
  const Term *out = wrapper.getNumArguments() > original.getNumArguments()
                        ? operands.consume_front()
                        : nullptr;
  Terms passed;
  for (Type type : original.getArgumentTypes()) {
    size_t count = isa<BaseMemRefType>(type) ? 1 : t.pair.partsOf(type).size();
    passed.append(isa<BaseMemRefType>(type)
                      ? t.load(operands.front(), loweredType(type))
                      : Terms(operands.take_front(count)));
    operands = operands.drop_front(count);
  }
  Terms results =
      callUnknown(t, original, t.withRecords(passed), Convention::Descriptors);
  if (out)
    t.store(out, packedResults(original, Convention::Descriptors).front(),
            results);
  else
    t.bind(t.op->getResults(), results);
  return true;
}

static void callInline(Translator &t, FunctionOpInterface callee,
                       Parts operands) {
  if (llvm::is_contained(t.callStack, callee))
    t.refuse("the call is recursive");
  if (std::optional<std::string> added =
          t.side == Target ? addedPromise(nullptr, callee) : std::nullopt)
    t.refuse(formatv("the attribute '{0}' of @{1} is not checked", *added,
                     callee.getName()));
  const Term *token = t.beginScope();
  std::optional<Terms> results = t.translateBody(callee, operands);
  if (!results)
    return;
  t.endScope(token);
  t.bind(t.op->getResults(), *results);
}

static bool translateCall(Translator &t, CallOpInterface op) {
  auto name = dyn_cast<SymbolRefAttr>(op.getCallableForCallee());
  if (!name)
    return false;
  auto [x, y] = t.resolve(name);
  FunctionPair both{dyn_cast_or_null<FunctionOpInterface>(x),
                    dyn_cast_or_null<FunctionOpInterface>(y)};
  FunctionOpInterface callee = t.side == Source ? both.before : both.after;
  if (!callee || op->getNumOperands() != callee.getNumArguments())
    return false;
  Terms operands = t.get(op->getOperands());
  bool isPaired = both.before && both.after &&
                  both.before.isExternal() == both.after.isExternal();
  if (!callee.isExternal() && (t.pair.reading.inlines || !isPaired ||
                               !conventionOf(both.before, both.after))) {
    callInline(t, callee, operands);
    return true;
  }
  if (callee.isExternal() &&
      (callRuntime(t, callee, t.withRecords(operands)) ||
       (!both.before && callThroughCInterface(t, callee, operands))))
    return true;
  if (!isPaired) {
    // AFTER may have given an external function a body that calls its C
    // interface.
    if (t.side == Target || !callee->hasAttr(wantsCInterface))
      t.refuse(formatv("only one of the two declares {0}", name));
    t.bind(op->getResults(),
           callUnknown(t, callee, operands, Convention::Descriptors));
    return true;
  }
  Convention convention = requireSameInterface(both);
  if (!callee.isExternal())
    t.pair.functions.insert({x, y});
  else if (x->hasAttr(wantsCInterface) != y->hasAttr(wantsCInterface) ||
           (x->hasAttr(wantsCInterface) && x->getName() != y->getName()))
    t.refuse(
        formatv("only one of the two calls {0} through its C interface", name));
  operands = t.withRecords(operands);
  if (t.side == Source)
    operands =
        asPassed(t.pair, both.before.getArgumentTypes(), operands, convention);
  Terms results = callUnknown(t, both.before, operands, convention);
  t.bind(op->getResults(), t.side == Source
                               ? results
                               : asPassed(t.pair, both.before.getResultTypes(),
                                          results, convention));
  return true;
}

void checkCInterface(ProgramPair &pair, FunctionPair functions) {
  auto [before, after] = functions;
  if (before->getName() == after->getName() ||
      (!before->hasAttr(wantsCInterface) && !after->hasAttr(wantsCInterface)))
    return;
  auto wrapper = pair.symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
      after,
      StringAttr::get(after.getContext(), cInterfacePrefix + after.getName()));
  auto refuse = [&] {
    throw OutOfStep{
        wrapper ? wrapper : after,
        formatv("the C interface of @{0} is not one that just calls it",
                after.getName())};
  };
  if (!wrapper || wrapper.isExternal() || !isCInterfaceOf(wrapper, before) ||
      conventionOf(before, after) == Convention::BarePointers)
    refuse();
  // The descriptors are only read.
  for (unsigned i = 0; i < wrapper.getNumArguments(); ++i)
    for (NamedAttribute attribute : wrapper.getArgAttrs(i))
      if (unsigned own =
              i + before.getNumArguments() - wrapper.getNumArguments();
          attribute.getName().strref().starts_with("llvm.") &&
          attribute.getName() != "llvm.noalias" &&
          (own >= before.getNumArguments() ||
           !llvm::is_contained(before.getArgAttrs(own), attribute)))
        refuse();
  ProgramPair own(after.getContext(), {}, pair.budget);
  Graph graph;
  Translator t(own, Target, functions, graph);
  Terms passed, expected;
  Type packed = wrapper.getNumArguments() > before.getNumArguments()
                    ? packedResults(before, Convention::Descriptors).front()
                    : nullptr;
  if (packed)
    passed.push_back(t.makeSlot(packed));
  for (Type type : before.getArgumentTypes()) {
    Terms parts = t.unknown(type);
    expected.append(parts);
    if (!isa<BaseMemRefType>(type)) {
      passed.append(parts);
      continue;
    }
    t.store(passed.emplace_back(t.makeSlot(loweredType(type))),
            loweredType(type), parts);
  }
  std::optional<Terms> results = t.translateBody(wrapper, passed);
  if (results && packed)
    results = t.load(passed.front(), packed);
  ArrayRef<Step> steps = graph.nodes.front().steps;
  if (!results || graph.nodes.size() != 1 || steps.size() != 1 ||
      steps[0].term != own.terms.apply("call @" + before.getName().str(),
                                       own.terms.none, expected) ||
      steps[0].results != *results)
    refuse();
}

void addCallMeanings(MeaningTable &table) {
  table.add<func::CallOp, LLVM::CallOp>(translateCall);
  table.reads<LLVM::CallOp>({"callee", "no_inline"});
  table.add(translatePrint);
  table.reads<vector::PrintOp>({"punctuation", "stringLiteral"});
}

} // namespace nform::lockstep
