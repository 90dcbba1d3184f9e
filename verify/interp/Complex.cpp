// The ops of `complex` that verify/spell leaves.

#include "verify/interp/Pointers.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

namespace nform::interp {

/// A part whose value depends on the library is held as an empty aggregate,
/// which nothing but these ops may see.
static Cell partOf(Machine &m, Value number, bool isImaginary) {
  const Datum &part = membersOf(m[number])[isImaginary];
  if (part.view)
    m.stop(Stop::Unclear, "the value depends on the library");
  return part.cell;
}

/// Libraries differ on large and special values.
static std::pair<Cell, Cell> modestParts(Machine &m, Value number,
                                         double limit) {
  std::pair parts(partOf(m, number, false), partOf(m, number, true));
  for (const Cell &part : {parts.first, parts.second})
    if (!part.poison &&
        !(std::abs(
              toDouble(cast<ComplexType>(number.getType()).getElementType(),
                       part.bits)) < limit))
      m.stop(Stop::Unclear, "the value depends on the library");
  return parts;
}

static Cell angleOf(Machine &m, Value number) {
  auto [re, im] = modestParts(m, number, INFINITY);
  return m.apply("math.atan2",
                 cast<ComplexType>(number.getType()).getElementType(),
                 {im, re});
}

static void runExp(complex::ExpOp op, Machine &m) {
  constexpr double limit = 10;
  Type type = op.getType().getElementType();
  auto [re, im] = modestParts(m, op.getComplex(), limit);
  Cell modulus = m.apply("math.exp", type, re);
  m[op.getResult()] = aggregateOf(
      m,
      {m.apply("arith.mulf", type, {modulus, m.apply("math.cos", type, im)}),
       m.apply("arith.mulf", type, {modulus, m.apply("math.sin", type, im)})});
}

void addComplexOps(OpTable &table) {
  table.add<complex::CreateOp>([](Operation *op, Machine &m) {
    m[op->getResult(0)] = aggregateOf(m, m.take(op->getOpOperands()));
  });
  table.add<complex::ReOp, complex::ImOp>([](Operation *op, Machine &m) {
    m[op->getResult(0)] = partOf(m, op->getOperand(0), isa<complex::ImOp>(op));
  });
  table.add<complex::AngleOp>([](complex::AngleOp op, Machine &m) {
    m[op.getResult()] = angleOf(m, op.getComplex());
  });
  table.add<complex::LogOp>([](complex::LogOp op, Machine &m) {
    m[op.getResult()] =
        aggregateOf(m, {aggregateOf(m, {}), angleOf(m, op.getComplex())});
  });
  table.add<runExp>();
}

} // namespace nform::interp
