// The LLVM dialect, but for its scalar ops, branches and calls.

#include "verify/lockstep/Descriptor.h"
#include "verify/lockstep/Lanes.h"
#include "verify/scalar/Spelling.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace nform::lockstep {
using namespace LLVM;
using vector::CombiningKind;

/// The first of the parts that a position in an aggregate names.
static size_t placeIn(Translator &t, Type type, ArrayRef<int64_t> position) {
  size_t place = 0;
  for (int64_t i : position) {
    if (auto array = dyn_cast<LLVMArrayType>(type)) {
      type = array.getElementType();
      place += i * t.pair.partsOf(type).size();
      continue;
    }
    ArrayRef<Type> members = cast<LLVMStructType>(type).getBody();
    for (Type member : members.take_front(i))
      place += t.pair.partsOf(member).size();
    type = members[i];
  }
  return place;
}

static void translateExtractValue(Translator &t, ExtractValueOp op) {
  t.alias(op,
          t.get(op.getContainer())
              .slice(placeIn(t, op.getContainer().getType(), op.getPosition()),
                     t.pair.partsOf(op.getType()).size()));
}

static void translateInsertValue(Translator &t, InsertValueOp op) {
  Terms parts(t.get(op.getContainer()));
  llvm::copy(t.get(op.getValue()),
             parts.begin() + placeIn(t, op.getType(), op.getPosition()));
  t.bind(op, parts);
}

static const Term *positionOf(Translator &t, Value position) {
  if (position.getType().getIntOrFloatBitWidth() > 64)
    t.refuse("a position has more than 64 bits");
  return t.terms.resize(t.scalar(position), t.terms.i64, /*isSigned=*/false);
}

static bool translateShuffleVector(Translator &t, ShuffleVectorOp op) {
  if (!hasLanes(op.getType()))
    return false;
  Terms both = t.get(op->getOperands());
  t.bind(op, llvm::map_to_vector<4>(op.getMask(), [&](int32_t i) {
           return i < 0 ? t.terms.poison(both.front()->type) : both[i];
         }));
  return true;
}

static bool translateGep(Translator &t, GEPOp op) {
  TermTable &terms = t.terms;
  if (!isa<LLVMPointerType>(op.getType()) ||
      !MemoryLayout::of(op.getElemType()))
    return false;
  auto has = [&](GEPNoWrapFlags flag) {
    return bitEnumContainsAny(op.getNoWrapFlags(), flag);
  };
  uint8_t flags = (has(GEPNoWrapFlags::nusw) ? Term::NoSignedWrap : 0) |
                  (has(GEPNoWrapFlags::nuw) ? Term::NoUnsignedWrap : 0) |
                  (has(GEPNoWrapFlags::inboundsFlag) ? Term::InBounds : 0);
  t.pair.hasWrapFlags |= flags && t.side == Target;
  const Term *pointer = t.scalar(op.getBase());
  Type type;
  for (auto index : op.getIndices()) {
    const Term *i = isa<Value>(index)
                        ? t.scalar(cast<Value>(index))
                        : terms.constant(cast<IntegerAttr>(index));
    if (bitWidthOf(i->type) > 64 || isa_and_present<VectorType>(type))
      return false;
    i = terms.resize(i, terms.i64);
    if (auto structure = dyn_cast_or_null<LLVMStructType>(type)) {
      type = structure.getBody()[*i->asInteger()];
      i = terms.integer(static_cast<int64_t>(
          MemoryLayout::offsetIn(structure, *i->asInteger())));
    } else {
      type =
          type ? cast<LLVMArrayType>(type).getElementType() : op.getElemType();
      i = terms.multiply(
          i, terms.integer(static_cast<int64_t>(MemoryLayout::of(type)->size)),
          flags);
    }
    pointer = terms.offset(pointer, i, flags);
  }
  t.bind(op, pointer);
  return true;
}

/// `x - x % alignment`, with `x` that much less one past a new buffer, is an
/// aligned buffer within it.
static bool translateIntToPtr(Translator &t, IntToPtrOp op) {
  TermTable &terms = t.terms;
  if (op.getArg().getType() != terms.i64)
    return false;
  const Term *number = t.scalar(op.getArg());
  auto isUnflagged = [](const Term *term, Primitive::Kind kind) {
    return term->is(kind) && term->function == term->function->plain;
  };
  if (isUnflagged(number, Primitive::SubI) &&
      number->operands[1]->is(Primitive::RemU)) {
    const Term *end = number->operands[0], *rest = number->operands[1];
    int64_t alignment = rest->operands[1]->asInteger().value_or(0);
    auto effects = llvm::reverse(t.node->steps);
    auto step = llvm::find_if(effects, [](const Step &each) {
      return each.kind != Step::Requirement;
    });
    if (alignment > 0 && llvm::isPowerOf2_64(alignment) &&
        rest->operands[0] == end && step != effects.end() &&
        step->term->is("heap") && step->results[0] == step->results[1] &&
        step->results[0]->type == op.getType() &&
        end == terms.add(addressOf(terms, step->results[0]),
                         terms.integer(alignment - 1))) {
      step->term =
          terms.rebuild(step->term, terms.add(step->term->operands[0],
                                              terms.integer(-alignment)));
      step->alignment = std::max<uint64_t>(step->alignment, alignment);
      t.bind(op, t.alignAllocation(*step));
      return true;
    }
  }
  t.bind(op, terms.apply("pointer", op.getType(), number));
  return true;
}

static bool translateAlloca(Translator &t, LLVM::AllocaOp op) {
  if (const Term **variable = t.variableAt(op)) {
    *variable = t.terms.undef((*variable)->type);
    return true;
  }
  std::optional<MemoryLayout> layout = MemoryLayout::of(op.getElemType());
  const Term *count = t.scalar(op.getArraySize());
  if (!layout || bitWidthOf(count->type) > 64)
    return false;
  // A pair of floats is more likely to be a complex number.
  auto structure = dyn_cast<LLVMStructType>(op.getElemType());
  if (structure && count->asInteger() == 1 && !op.getType().getAddressSpace() &&
      !op.getAlignment() &&
      !llvm::all_of(structure.getBody(), llvm::IsaPred<FloatType>)) {
    t.bind(op, t.makeSlot(structure));
    return true;
  }
  const Term *bytes =
      t.terms.multiply(t.terms.resize(count, t.terms.i64, /*isSigned=*/false),
                       t.terms.integer(static_cast<int64_t>(layout->size)));
  uint64_t alignment = op.getAlignment().value_or(0);
  t.bind(op, t.allocate(/*isOnStack=*/true, bytes,
                        alignment ? alignment : layout->alignment, op.getType())
                 .results[0]);
  return true;
}

static bool translateLoad(Translator &t, LLVM::LoadOp op) {
  if (const Term **variable = t.variableAt(op.getAddr()))
    t.bind(op, *variable);
  else if (MemoryLayout::of(op.getType()))
    t.bind(op, t.load(t.scalar(op.getAddr()), op.getType(), op.getAlignment()));
  return MemoryLayout::of(op.getType()).has_value();
}

static bool translateStore(Translator &t, LLVM::StoreOp op) {
  Type type = op.getValue().getType();
  if (const Term **variable = t.variableAt(op.getAddr()))
    *variable = t.scalar(op.getValue());
  else if (MemoryLayout::of(type))
    t.store(t.scalar(op.getAddr()), type, t.get(op.getValue()),
            op.getAlignment());
  return MemoryLayout::of(type).has_value();
}

static bool translateMaskedLoad(Translator &t, LLVM::MaskedLoadOp op) {
  if (!hasLanes(op.getType()) || !MemoryLayout::of(op.getType()))
    return false;
  Terms lanes;
  for (auto [i, field, mask] : llvm::enumerate(
           MemoryLayout::fieldsOf(op.getType()), t.get(op.getMask())))
    lanes.push_back(t.terms.select(
        mask, t.load(t.scalar(op.getData()), field, op.getAlignment(), mask),
        op.getPassThru() ? t.get(op.getPassThru())[i]
                         : t.terms.poison(field.type)));
  t.bind(op, lanes);
  return true;
}

static bool translateMaskedStore(Translator &t, LLVM::MaskedStoreOp op) {
  Type type = op.getValue().getType();
  if (!hasLanes(type) || !MemoryLayout::of(type))
    return false;
  for (auto [field, value, mask] :
       llvm::zip(MemoryLayout::fieldsOf(type), t.get(op.getValue()),
                 t.get(op.getMask())))
    t.store(t.scalar(op.getData()), field, value, op.getAlignment(), mask);
  return true;
}

static void translateRestore(Translator &t, StackRestoreOp op) {
  // A loop may lead here again without passing the save.
  Operation *save = op.getPtr().getDefiningOp();
  bool isNested = save && save->getParentRegion() == op->getParentRegion();
  SetVector<Block *> between;
  between.insert(op->getBlock());
  for (size_t next = 0; isNested && next < between.size(); ++next)
    if (between[next] != save->getBlock()) {
      between.insert_range(between[next]->getPredecessors());
      isNested = !between[next]
                      ->walk([](Operation *inner) {
                        return isa<LLVM::AllocaOp, memref::AllocaOp>(inner)
                                   ? WalkResult::interrupt()
                                   : WalkResult::advance();
                      })
                      .wasInterrupted();
    }
  t.endScope(t.scalar(op.getPtr()), isNested);
}

/// What `memref.distinct_objects` and `memref.assume_alignment` become.
static bool translateAssume(Translator &t, AssumeOp op) {
  ArrayAttr tags = op.getOpBundleTagsAttr();
  if (!tags || tags.empty()) {
    t.requireThat(t.scalar(op.getCond()));
    return true;
  }
  Terms operands = t.get(op.getOpBundleOperands().front());
  StringRef tag = cast<StringAttr>(tags[0]);
  if (tags.size() != 1 || operands.size() != 2 ||
      (tag != "separate_storage" &&
       (tag != "align" || operands[1]->asInteger() <= 0)))
    return false;
  t.requireThat(t.scalar(op.getCond()));
  if (tag == "align")
    t.require("aligned", operands[0], *operands[1]->asInteger());
  else
    t.requireSeparate(operands);
  return true;
}

static bool translateZero(Translator &t, ZeroOp op) {
  Terms parts;
  for (Type type : t.pair.partsOf(op.getType())) {
    if (!type.isIntOrFloat() && !isa<LLVMPointerType>(type))
      return false;
    parts.push_back(type.isIntOrFloat()
                        ? t.terms.constant(Builder(op).getZeroAttr(type))
                        : t.terms.apply("null", type, {}));
  }
  t.bind(op, parts);
  return true;
}

static bool translateMulAdd(Translator &t, FMulAddOp op) {
  if (!hasLanes(op.getType()))
    return false;
  t.pair.assume(
      "'llvm.intr.fmuladd' is fused, as on a target that has the instruction");
  Terms lanes;
  for (auto [x, y, z] :
       llvm::zip(t.get(op.getA()), t.get(op.getB()), t.get(op.getC())))
    lanes.push_back(t.terms.compute("math.fma", {x, y, z}));
  t.bind(op, lanes);
  return true;
}

/// Between a value and the one that stands for it in the LLVM dialect.
static bool translateConversion(Translator &t, UnrealizedConversionCastOp op) {
  if (op.getNumResults() != 1 || !op.getNumOperands())
    return false;
  Type to = op.getType(0), from = op.getOperand(0).getType();
  bool isSame =
      op.getNumOperands() == 1
          ? to == from || to == loweredType(from) || from == loweredType(to)
          : llvm::equal(op.getOperandTypes(),
                        passedAs(to, Convention::Descriptors));
  Terms parts = t.get(op.getOperands());
  if (!isSame ||
      !llvm::equal(parts, t.pair.partsOf(to), [](const Term *part, Type type) {
        return part->type == type;
      }))
    return false;
  if (isa<UnrankedMemRefType>(to))
    parts = t.withRecords(parts);
  t.bind(op.getResult(0), parts);
  if (std::optional<Descriptor> view = Descriptor::of(t, op.getResult(0)))
    view->requireStated(t);
  return true;
}

template <typename OpType>
static void addReduction(MeaningTable &table, CombiningKind kind) {
  table.reads<OpType>({"fastmathFlags"});
  table.add<OpType>([kind](Translator &t, Operation *op) {
    const Term *total = hasLanes(op->getOperandTypes())
                            ? reduceLanes(t, kind, fastMathOfLlvmOp(op),
                                          t.get(op->getOperands().back()),
                                          op->getNumOperands() == 2
                                              ? t.scalar(op->getOperand(0))
                                              : nullptr)
                            : nullptr;
    if (total)
      t.bind(op->getResult(0), total);
    return total != nullptr;
  });
}

static void addReductions(MeaningTable &table) {
  addReduction<vector_reduce_add>(table, CombiningKind::ADD);
  addReduction<vector_reduce_fadd>(table, CombiningKind::ADD);
  addReduction<vector_reduce_mul>(table, CombiningKind::MUL);
  addReduction<vector_reduce_fmul>(table, CombiningKind::MUL);
  addReduction<vector_reduce_and>(table, CombiningKind::AND);
  addReduction<vector_reduce_or>(table, CombiningKind::OR);
  addReduction<vector_reduce_xor>(table, CombiningKind::XOR);
  addReduction<vector_reduce_smax>(table, CombiningKind::MAXSI);
  addReduction<vector_reduce_smin>(table, CombiningKind::MINSI);
  addReduction<vector_reduce_umax>(table, CombiningKind::MAXUI);
  addReduction<vector_reduce_umin>(table, CombiningKind::MINUI);
  addReduction<vector_reduce_fmax>(table, CombiningKind::MAXNUMF);
  addReduction<vector_reduce_fmin>(table, CombiningKind::MINNUMF);
  addReduction<vector_reduce_fmaximum>(table, CombiningKind::MAXIMUMF);
  addReduction<vector_reduce_fminimum>(table, CombiningKind::MINIMUMF);
}

void addLlvmMeanings(MeaningTable &table) {
  addReductions(table);
  table.add(translateExtractValue);
  table.add(translateInsertValue);
  table.add(translateShuffleVector);
  table.add(translateGep);
  table.add(translateIntToPtr);
  table.add(translateAlloca);
  table.add(translateLoad);
  table.add(translateStore);
  table.add(translateMaskedLoad);
  table.add(translateMaskedStore);
  table.add(translateZero);
  table.add(translateAssume);
  table.reads<AssumeOp>({"op_bundle_sizes", "op_bundle_tags"});
  table.add(translateMulAdd);
  table.add(translateConversion);
  table.reads<ExtractValueOp, InsertValueOp>({"position"});
  table.reads<ShuffleVectorOp>({"mask"});
  table.reads<GEPOp>({"rawConstantIndices", "elem_type", "noWrapFlags"});
  table.reads<LLVM::AllocaOp>({"elem_type", "alignment"});
  table.reads<LLVM::LoadOp, LLVM::StoreOp, LLVM::MaskedLoadOp,
              LLVM::MaskedStoreOp>({"alignment", "nontemporal"});
  table.reads<AddressOfOp>({"global_name"});
  table.reads<Prefetch>({"rw", "hint", "cache"});
  table.add<Prefetch>([](Translator &, Prefetch) {});
  table.add<ExtractElementOp>([](Translator &t, ExtractElementOp op) {
    if (hasLanes(op->getOperandTypes()))
      t.bind(op, extractLane(t.terms, t.get(op.getVector()),
                             positionOf(t, op.getPosition())));
    return hasLanes(op->getOperandTypes());
  });
  table.add<InsertElementOp>([](Translator &t, InsertElementOp op) {
    if (hasLanes(op->getOperandTypes()))
      t.bind(op, insertLane(t.terms, t.get(op.getVector()),
                            positionOf(t, op.getPosition()),
                            t.scalar(op.getValue())));
    return hasLanes(op->getOperandTypes());
  });
  table.add<PtrToIntOp>([](Translator &t, PtrToIntOp op) {
    if (op.getType() == t.terms.i64)
      t.bind(op, addressOf(t.terms, t.scalar(op.getArg())));
    return op.getType() == t.terms.i64;
  });
  table.add<AddrSpaceCastOp>([](Translator &t, AddrSpaceCastOp op) {
    if (isa<LLVMPointerType>(op.getType()))
      t.bind(op,
             t.terms.apply("in space", op.getType(), t.scalar(op.getArg())));
    return isa<LLVMPointerType>(op.getType());
  });
  table.add<AddressOfOp>([](Translator &t, AddressOfOp op) {
    t.bind(op, addressOfGlobal(t, op.getGlobalNameAttr(), op.getType()));
  });
  table.add<MemcpyOp>([](Translator &t, MemcpyOp op) {
    copyBytes(t, t.scalar(op.getSrc()), t.scalar(op.getDst()),
              positionOf(t, op.getLen()));
  });
  table.add<StackSaveOp>(
      [](Translator &t, StackSaveOp op) { t.bind(op, t.beginScope()); });
  table.add(translateRestore);
}

} // namespace nform::lockstep
