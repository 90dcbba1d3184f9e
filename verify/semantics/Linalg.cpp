#include "verify/model/Algebra.h"
#include "verify/semantics/ParallelIterators.h"
#include "verify/semantics/Shapes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace nform::model {

/// The trip count of each loop: the size of the operands that it indexes alone.
static Terms loopSizesOf(Builder &b, linalg::LinalgOp op) {
  Terms sizes(op.getNumLoops(), nullptr);
  for (OpOperand &operand : op->getOpOperands()) {
    if (op.isScalar(&operand))
      continue;
    for (auto [expr, size] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   b.sizesOf(operand.get()))) {
      auto dim = dyn_cast<AffineDimExpr>(expr);
      if (!dim)
        continue;
      Term *&known = sizes[dim.getPosition()];
      if (known)
        b.requireEqual(known, size, "operand shapes that disagree");
      if (!known || size->asInteger())
        known = size;
    }
  }
  if (llvm::is_contained(sizes, nullptr))
    b.unsupported("no operand gives the size of a loop");
  return sizes;
}

ArrayRef<StringRef> attributesOfStructured() {
  // A named op spells its attributes out in its maps, iterators and body.
  static constexpr StringRef names[] = {
      "indexing_maps", "iterator_types", "cast",        "kind", "strides",
      "dilations",     "dimensions",     "permutation", "doc"};
  return names;
}

void translateStructured(Builder &b, Operation *operation) {
  auto op = cast<linalg::LinalgOp>(operation);
  for (OpOperand &operand : op->getOpOperands()) {
    Type type = operand.get().getType();
    if (isa<VectorType>(type) || isa<ShapedType>(getElementTypeOrSelf(type)) ||
        op.getMatchingIndexingMap(&operand).getNumSymbols())
      b.unsupported("an operand holds vectors, or its map has symbols");
  }
  Terms sizes = loopSizesOf(b, op);
  unsigned depth = b.scope->depth();
  // A tensor of which each element is written once needs no cell.
  DenseMap<OpOperand *, Array *> cells;
  for (OpOperand &init : op.getDpsInitsMutable())
    if (isa<TensorType>(init.get().getType()) &&
        !op.getMatchingIndexingMap(&init).isPermutation())
      cells[&init] = b.allocate(Array::Cell, "a result", b.shaped(init.get()));

  Terms yielded;
  {
    Builder::Nest nest(b);
    Terms variables = b.implicitVariables[op] = b.enterLanes(sizes);
    size_t firstAccess = b.model.accesses.size();
    DenseMap<OpOperand *, Terms> indices;
    for (OpOperand &operand : op->getOpOperands()) {
      AffineMap map = op.getMatchingIndexingMap(&operand);
      indices[&operand] = b.evaluate(map, variables);
      if (!op.isScalar(&operand) && !map.isProjectedPermutation())
        b.requireInBounds(indices[&operand], b.sizesOf(operand.get()));
    }
    Block &body = *op.getBlock();
    for (auto [argument, operand] :
         llvm::zip(body.getArguments(), op.getOpOperandsMatchingBBargs())) {
      if (argument.use_empty())
        continue;
      Array *cell = cells.lookup(operand);
      b.bind(argument, cell ? b.load(cell, indices[operand])
                            : b.read(b.get(operand->get()), indices[operand]));
    }
    Bindings values = b.translate(body);
    for (auto [init, value] : llvm::zip(op.getDpsInitsMutable(), values)) {
      yielded.push_back(std::get<Shaped>(value).element);
      if (Array *cell = cells.lookup(&init))
        b.store(cell, indices[&init], yielded.back());
      else if (isa<MemRefType>(init.get().getType()))
        b.store(b.view(init.get()), indices[&init], yielded.back());
    }
    requireIndependentIterations(b, op, firstAccess);
  }

  for (auto [init, element] : llvm::zip(op.getDpsInitsMutable(), yielded)) {
    if (!isa<TensorType>(init.get().getType()))
      continue;
    Value result = op.getTiedOpResult(&init);
    AffineMap map = op.getMatchingIndexingMap(&init);
    Shaped byLoop{element, depth, sizes};
    if (Array *cell = cells.lookup(&init))
      b.bind(result, b.contents(cell));
    else if (map.isIdentity())
      b.bind(result, byLoop);
    else
      b.bind(result,
             b.generate(b.evaluate(map, sizes), [&](ArrayRef<Term *> at) {
               return b.read(byLoop, b.evaluate(inversePermutation(map), at));
             }));
  }
}

namespace {
/// How a packed tensor's indices relate to those of the plain one.
struct Packing {
  template <typename OpType>
  Packing(Builder &b, OpType op, Value plain, Value packed)
      : plainSizes(b.sizesOf(plain)), packedSizes(b.sizesOf(packed)),
        tiles(b.scalars(op.getMixedTiles())), tiled(op.getInnerDimsPos()),
        outer(op.getOuterDimsPerm()) {
    if (!op.hasPureTensorSemantics())
      b.unsupported("packing memrefs has no semantics");
    if (outer.empty())
      outer = llvm::to_vector(llvm::seq<int64_t>(plainSizes.size()));
    for (auto [tile, size] :
         llvm::zip(tiles, ArrayRef(packedSizes).take_back(tiles.size()))) {
      b.undefinedIf(b.less(tile, b.index(1)), "a tile size below 1");
      b.requireEqual(tile, size, "a tile of the wrong size");
    }
    for (auto [size, d] : llvm::zip(packedSizes, outer)) {
      size_t tile = llvm::find(tiled, d) - tiled.begin();
      if (tile == tiled.size()) {
        b.requireEqual(size, plainSizes[d], "shapes that disagree");
        continue;
      }
      Term *room = b.multiply(size, tiles[tile]);
      b.undefinedIf(b.less(room, plainSizes[d]), "too few tiles");
      if (std::is_same_v<OpType, linalg::PackOp>)
        b.undefinedIf(b.negate(b.less(room, b.add(plainSizes[d], tiles[tile]))),
                      "a tile of padding alone");
    }
  }

  Terms plainSizes, packedSizes, tiles;
  SmallVector<int64_t> tiled, outer;
};
} // namespace

static void translatePack(Builder &b, linalg::PackOp op) {
  Packing packing(b, op, op.getSource(), op.getDest());
  Shaped source = b.shaped(op.getSource());
  b.bind(op->getResult(0),
         b.generate(packing.packedSizes, [&](ArrayRef<Term *> at) {
           Terms plain(source.sizes.size());
           for (auto [i, d] : llvm::zip(at, packing.outer))
             plain[d] = i;
           Term *inside = b.boolean(true);
           for (auto [i, d, tile] : llvm::zip(at.drop_front(plain.size()),
                                              packing.tiled, packing.tiles)) {
             plain[d] = b.add(b.multiply(plain[d], tile), i);
             inside = b.both(inside, b.less(plain[d], source.sizes[d]));
           }
           if (!op.getPaddingValue()) {
             b.undefinedIf(b.negate(inside),
                           "a partial tile with no padding value");
             return b.read(source, plain);
           }
           return b.choose(
               inside, [&] { return b.read(source, plain); },
               [&] { return b.scalar(op.getPaddingValue()); });
         }));
}

static void translateUnpack(Builder &b, linalg::UnPackOp op) {
  Packing packing(b, op, op.getDest(), op.getSource());
  reindex(b, op->getResult(0), op.getSource(), packing.plainSizes,
          [&](ArrayRef<Term *> at) {
            Terms major(at), inner, packed;
            for (auto [d, tile] : llvm::zip(packing.tiled, packing.tiles)) {
              major[d] = b.floorDiv(at[d], tile);
              inner.push_back(b.mod(at[d], tile));
            }
            for (int64_t d : packing.outer)
              packed.push_back(major[d]);
            return concatenate(packed, inner);
          });
}

/// `exp(x - max) / sum`, with the maximum and the sum taken in index order.
static void translateSoftmax(Builder &b, linalg::SoftmaxOp op) {
  Terms sizes = b.sizesOf(op.getInput());
  b.requireEqual(sizes, b.sizesOf(op.getOutput()), "shapes that disagree");
  Type type = op.getInputOperandType().getElementType();
  TypedAttr lowest = neutralElement("arith.maxnumf", type);
  if (!lowest)
    b.unsupported("a softmax is not on IEEE floats");
  auto row = [&](ArrayRef<Term *> at) {
    Terms rest(at);
    rest.erase(rest.begin() + op.getDimension());
    return rest;
  };
  auto reduce = [&](StringRef name, TypedAttr initial, const Shaped &values) {
    Array *total =
        b.allocate(Array::Cell, "", b.splat(b.constant(initial), row(sizes)));
    {
      Builder::Nest nest(b);
      Terms at = b.enterLanes(sizes);
      b.store(
          total, row(at),
          b.compute(name, type, {b.read(values, at), b.load(total, row(at))}));
    }
    return b.contents(total);
  };
  auto combine = [&](StringRef name, const Shaped &values, const Shaped &totals,
                     ArrayRef<Term *> at) {
    return b.compute(name, type, {b.read(values, at), b.read(totals, row(at))});
  };
  Binding source = b.get(op.getInput());
  Shaped input = b.generate(
      sizes, [&](ArrayRef<Term *> at) { return b.read(source, at); });
  Shaped largest = reduce("arith.maxnumf", lowest, input);
  Shaped powers = b.generate(sizes, [&](ArrayRef<Term *> at) {
    return b.compute("math.exp", type,
                     combine("arith.subf", input, largest, at));
  });
  Shaped sums = reduce("arith.addf", FloatAttr::get(type, 0.0), powers);
  Shaped result = b.generate(sizes, [&](ArrayRef<Term *> at) {
    return combine("arith.divf", powers, sums, at);
  });
  if (op->getNumResults())
    b.bind(op->getResult(0), result);
  else
    b.overwrite(b.view(op.getOutput()), result);
}

void addLinalgSemantics(SemanticsTable &table) {
  table.add(translatePack);
  table.add(translateUnpack);
  table.add(translateSoftmax);
  table.reads<linalg::PackOp, linalg::UnPackOp>(
      {"inner_dims_pos", "outer_dims_perm", "static_inner_tiles"});
  table.reads<linalg::SoftmaxOp>({"dimension"});
  table.reads<linalg::IndexOp>({"dim"});
  table.add<linalg::IndexOp>([](Builder &b, linalg::IndexOp op) {
    Terms variables =
        b.implicitVariables.lookup(op->getParentOfType<linalg::LinalgOp>());
    if (op.getDim() >= variables.size())
      b.unsupported("the loop of a 'linalg.index' is not known");
    b.bind(op, variables[op.getDim()]);
  });
}

} // namespace nform::model
