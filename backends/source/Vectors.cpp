// The ops of the vector dialect that are left once vectors are unrolled to
// rows.

#include "backends/source/CompilerFaults.h"
#include "backends/source/Writer.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace nform::backend {

static int64_t lanesIn(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? type.getNumElements() : 1;
}

/// A scalar stands for each lane.
static std::string laneOf(Writer &writer, Value value,
                          const Twine &lane = "lane") {
  if (!isa<VectorType>(value.getType()))
    return writer.name(value);
  return (writer.name(value) + ".at[" + lane + "]").str();
}

static void defineLanes(Writer &writer, Value result, const Twine &expression) {
  writer.declare(result);
  writer.forLanes(lanesIn(result),
                  laneOf(writer, result) + " = " + expression + ";");
}

/// The lane at which a position starts. A dynamic one that is out of bounds
/// gives poison, so any lane will do that is inside the array.
static std::string startOf(Writer &writer, VectorType type,
                           ArrayRef<OpFoldResult> position) {
  int64_t known = 0;
  std::string dynamic;
  for (auto [index, size, stride] :
       llvm::zip(position, type.getShape(), computeStrides(type.getShape()))) {
    if (auto value = dyn_cast<Value>(index))
      dynamic += formatv(" + (uint64_t){0} % {1} * {2}", writer.name(value),
                         size, stride);
    else
      known += std::max<int64_t>(*getConstantIntValue(index), 0) * stride;
  }
  return std::to_string(known) + dynamic;
}

static void writeExtract(Writer &writer, vector::ExtractOp op) {
  std::string start =
      startOf(writer, op.getSourceVectorType(), op.getMixedPosition());
  if (isa<VectorType>(op.getType()))
    defineLanes(writer, op, laneOf(writer, op.getSource(), start + " + lane"));
  else
    writer.define(op, laneOf(writer, op.getSource(), start));
}

static void writeInsert(Writer &writer, vector::InsertOp op) {
  std::string start =
      startOf(writer, op.getDestVectorType(), op.getMixedPosition());
  Value part = op.getValueToStore(), whole = op.getDest();
  // The last use of the old vector may update it, and so save a copy.
  if (whole.hasOneUse() && whole.getDefiningOp<vector::InsertOp>() &&
      whole.getParentBlock() == op->getBlock())
    writer.setName(op, writer.name(whole));
  else
    writer.define(op, writer.name(whole));
  if (isa<VectorType>(part.getType()))
    writer.forLanes(lanesIn(part), laneOf(writer, op, start + " + lane") +
                                       " = " + laneOf(writer, part) + ";");
  else
    writer.line(laneOf(writer, op, start) + " = " + writer.name(part) + ";");
}

static void writeShuffle(Writer &writer, vector::ShuffleOp op) {
  int64_t row = lanesIn(op) / op.getMask().size(), first = lanesIn(op.getV1());
  Texts lanes;
  for (int64_t picked : op.getMask())
    for (int64_t i : llvm::seq(row)) {
      int64_t lane = std::max<int64_t>(picked, 0) * row + i;
      lanes.push_back(lane < first
                          ? laneOf(writer, op.getV1(), Twine(lane))
                          : laneOf(writer, op.getV2(), Twine(lane - first)));
    }
  writer.define(op, "{{" + llvm::join(lanes, ", ") + "}}");
}

static void writeReduction(Writer &writer, vector::ReductionOp op) {
  Type type = op.getType();
  std::string kind = stringifyCombiningKind(op.getKind()).str();
  if (kind.size() <= 3)
    kind += isa<FloatType>(type) ? "f" : "i";
  writer.define(op, writer.name(op.getAcc()));
  std::string total = writer.name(op.getResult());
  writer.forLanes(
      lanesIn(op.getVector()),
      total + " = " +
          scalarExpression(writer, kind, type, type,
                           {total, laneOf(writer, op.getVector())}) +
          ";");
}

/// Where a lane of a load or store lies, from its first element.
template <typename Op>
static std::string placeOfLane(Writer &writer, Op op) {
  if constexpr (requires { op.getOffsets(); }) {
    return elementOf(
        writer, op.getBase(), op.getOffsets(),
        Index::of(signExtended(getElementTypeOrSelf(op.getIndices()),
                               laneOf(writer, op.getIndices()))));
  } else {
    std::string lane = "lane";
    if (isa<vector::ExpandLoadOp, vector::CompressStoreOp>(op)) {
      lane = writer.freshName("next");
      writer.line("int64_t " + lane + "; " + lane + " = 0;");
      lane += "++";
    }
    if (isa<VectorType>(op.getMemRefType().getElementType()))
      return elementOf(writer, op.getBase(), op.getIndices()) + ".at[lane]";
    return elementOf(writer, op.getBase(), op.getIndices(), Index::of(lane));
  }
}

/// In a kernel, all the lanes of an aligned access as one lvalue. Else empty.
template <typename Op>
static std::string alignedRow(Writer &writer, Op op) {
  if (!writer.inKernel || !op.getAlignment())
    return "";
  return formatv("*({0}{1}{2} *)&{3}",
                 writer.language == Language::OpenCl
                     ? fieldsOf(writer, op.getBase()).space
                     : "",
                 std::is_same_v<Op, vector::LoadOp> ? "const " : "",
                 writer.type(op.getVectorType()),
                 elementOf(writer, op.getBase(), op.getIndices()));
}

static bool writeVectorAccess(Writer &writer, Operation *op) {
  auto lane = [&](Value value) { return laneOf(writer, value); };
  bool known = true;
  TypeSwitch<Operation *>(op)
      .Case([&](vector::LoadOp load) {
        if (std::string row = alignedRow(writer, load); !row.empty())
          writer.define(load, row);
        else
          defineLanes(writer, load, placeOfLane(writer, load));
      })
      .Case([&](vector::StoreOp store) {
        Value row = store.getValueToStore();
        if (std::string place = alignedRow(writer, store); !place.empty())
          writer.line(place + " = " + writer.name(row) + ";");
        else
          writer.forLanes(lanesIn(row),
                          placeOfLane(writer, store) + " = " + lane(row) + ";");
      })
      .Case<vector::MaskedLoadOp, vector::ExpandLoadOp, vector::GatherOp>(
          [&](auto load) {
            std::string element =
                writer.type(getElementTypeOrSelf(load.getType()));
            std::string choice =
                lane(load.getMask()) + " ? " +
                (writer.isRemote() ? "(" + element + ")" : "") +
                placeOfLane(writer, load) + " : " + lane(load.getPassThru());
            if (writer.language != Language::C || !mayMisplaceLoad(load)) {
              defineLanes(writer, load, choice);
              return;
            }
            writer.declare(load);
            writer.forLanes(lanesIn(load), "{ " + scalarForClang + " " +
                                               lane(load) + " = " + choice +
                                               "; }");
          })
      .template Case<vector::MaskedStoreOp, vector::CompressStoreOp,
                     vector::ScatterOp>([&](auto store) {
        Value row = store.getValueToStore();
        writer.forLanes(lanesIn(row), "if (" + lane(store.getMask()) + ") " +
                                          placeOfLane(writer, store) + " = " +
                                          lane(row) + ";");
      })
      .Default([&](Operation *) { known = false; });
  return known;
}

bool writeVectorOp(Writer &writer, Operation *op) {
  bool known = true;
  TypeSwitch<Operation *>(op)
      .Case([&](vector::ExtractOp extract) { writeExtract(writer, extract); })
      .Case([&](vector::InsertOp insert) { writeInsert(writer, insert); })
      .Case([&](vector::ShuffleOp shuffle) { writeShuffle(writer, shuffle); })
      .Case([&](vector::ReductionOp reduction) {
        writeReduction(writer, reduction);
      })
      .Case([&](vector::BroadcastOp broadcast) {
        known = lanesIn(broadcast.getSource()) == 1;
        defineLanes(writer, broadcast,
                    laneOf(writer, broadcast.getSource(), "0"));
      })
      .Case([&](vector::ShapeCastOp cast) {
        writer.define(cast, writer.name(cast.getSource()));
      })
      .Case([&](vector::FromElementsOp from) {
        writer.define(from,
                      "{{" + llvm::join(writer.name(from.getElements()), ", ") +
                          "}}");
      })
      .Case([&](vector::ToElementsOp to) {
        for (OpResult element : to.getResults())
          writer.define(element, laneOf(writer, to.getSource(),
                                        Twine(element.getResultNumber())));
      })
      .Case([&](vector::InterleaveOp weave) {
        defineLanes(writer, weave,
                    "lane % 2 ? " + laneOf(writer, weave.getRhs(), "lane / 2") +
                        " : " + laneOf(writer, weave.getLhs(), "lane / 2"));
      })
      .Case([&](vector::DeinterleaveOp split) {
        defineLanes(writer, split.getRes1(),
                    laneOf(writer, split.getSource(), "2 * lane"));
        defineLanes(writer, split.getRes2(),
                    laneOf(writer, split.getSource(), "2 * lane + 1"));
      })
      .Case([&](vector::BitCastOp cast) {
        Type from = cast.getSource().getType(), to = cast.getType();
        known = !getElementTypeOrSelf(from).isInteger(1) &&
                !getElementTypeOrSelf(to).isInteger(1);
        writer.define(cast, scalarExpression(writer, "bitcast", from, to,
                                             writer.name(cast.getSource())));
      })
      .Default([&](Operation *) { known = writeVectorAccess(writer, op); });
  return known;
}

} // namespace nform::backend
