// From an isl schedule to scf loops, by way of isl's syntax tree.

#include "schedule/nests/Generate.h"

#include "normalforms/loops/Poison.h"
#include "schedule/nests/Overflow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"

namespace nform {

std::string statementName(size_t number) { return formatv("S{0}", number); }

std::string LoopRole::mark(unsigned depth) const {
  return formatv("c{0} {1} {2}", depth, static_cast<int>(kind), iterations);
}

Value enterLoop(OpBuilder &builder, Location loc, LoopRole role, Value lower,
                Value upper, int64_t step) {
  Value stride = arith::ConstantIndexOp::create(builder, loc, step);
  Operation *op = nullptr;
  if (role.kind == LoopRole::Sequential)
    op = scf::ForOp::create(builder, loc, lower, upper, stride);
  else
    op = scf::ParallelOp::create(builder, loc, lower, upper, stride);
  if (role.kind == LoopRole::Lanes)
    op->setAttr(lanesAttrName, builder.getI64IntegerAttr(role.iterations));
  if (role.kind == LoopRole::UnevenThreads)
    op->setAttr(unevenAttrName, builder.getUnitAttr());
  builder.setInsertionPointToStart(Loop::of(op).body());
  return Loop::of(op).inductionVar();
}

namespace {

class NestWriter {
public:
  NestWriter(RewriterBase &builder, ScopSpace &space, const Scop &scop)
      : builder(builder), loc(scop.nest->getLoc()), space(space), scop(scop) {}

  void write(const isl::ast_node &node);

private:
  void writeLoop(const isl::ast_node_for &loop);
  Value evaluate(const isl::ast_expr &expr);
  Value combine(isl_ast_expr_op_type type, Value x, Value y);
  Value successorOf(const isl::ast_expr &expr);
  Value number(int64_t value) {
    return arith::ConstantIndexOp::create(builder, loc, value);
  }
  Value truthOf(Value value) {
    return value.getType().isIndex()
               ? compare(arith::CmpIPredicate::ne, value, number(0))
               : value;
  }
  Value compare(arith::CmpIPredicate predicate, Value x, Value y) {
    return arith::CmpIOp::create(builder, loc, predicate, x, y);
  }

  RewriterBase &builder;
  Location loc;
  ScopSpace &space;
  const Scop &scop;
  /// By the names of isl's iterators.
  llvm::StringMap<Value> iterators;
  llvm::StringMap<LoopRole> roles;
};

} // namespace

static std::string nameIn(const isl::ast_expr &expr) {
  return expr.as<isl::ast_expr_id>().id().name();
}

static isl_ast_expr_op_type operatorOf(const isl::ast_expr &expr) {
  return expr.isa<isl::ast_expr_op>() ? isl_ast_expr_op_get_type(expr.get())
                                      : isl_ast_expr_op_error;
}

Value NestWriter::combine(isl_ast_expr_op_type type, Value x, Value y) {
  using enum arith::CmpIPredicate;
  switch (type) {
  case isl_ast_expr_op_and:
  case isl_ast_expr_op_and_then:
    return arith::AndIOp::create(builder, loc, truthOf(x), truthOf(y));
  case isl_ast_expr_op_or:
  case isl_ast_expr_op_or_else:
    return arith::OrIOp::create(builder, loc, truthOf(x), truthOf(y));
  case isl_ast_expr_op_max:
    return arith::MaxSIOp::create(builder, loc, x, y);
  case isl_ast_expr_op_min:
    return arith::MinSIOp::create(builder, loc, x, y);
  case isl_ast_expr_op_add:
    return arith::AddIOp::create(builder, loc, x, y);
  case isl_ast_expr_op_sub:
    return arith::SubIOp::create(builder, loc, x, y);
  case isl_ast_expr_op_mul:
    return arith::MulIOp::create(builder, loc, x, y);
  case isl_ast_expr_op_div:
  case isl_ast_expr_op_fdiv_q:
  case isl_ast_expr_op_pdiv_q:
    return arith::FloorDivSIOp::create(builder, loc, x, y);
  case isl_ast_expr_op_pdiv_r:
  case isl_ast_expr_op_zdiv_r:
    return emitIndex(builder, loc, IndexExpr(x).mod(y), LoopDialect::Scf);
  case isl_ast_expr_op_eq:
    return compare(eq, x, y);
  case isl_ast_expr_op_le:
    return compare(sle, x, y);
  case isl_ast_expr_op_lt:
    return compare(slt, x, y);
  case isl_ast_expr_op_ge:
    return compare(sge, x, y);
  case isl_ast_expr_op_gt:
    return compare(sgt, x, y);
  default:
    llvm_unreachable("isl makes no other operator of a schedule");
  }
}

Value NestWriter::evaluate(const isl::ast_expr &expr) {
  if (expr.isa<isl::ast_expr_int>())
    return number(expr.as<isl::ast_expr_int>().val().num_si());
  if (expr.isa<isl::ast_expr_id>()) {
    if (Value iterator = iterators.lookup(nameIn(expr)))
      return iterator;
    const IndexExpr &parameter = space.parameter(nameIn(expr));
    dropPoisonFlags(builder, parameter, scop.nest.op());
    return emitIndex(builder, loc, parameter, LoopDialect::Scf);
  }
  auto op = expr.as<isl::ast_expr_op>();
  SmallVector<Value> operands;
  for (unsigned i : llvm::seq(op.n_arg()))
    operands.push_back(evaluate(op.arg(i)));
  isl_ast_expr_op_type type = operatorOf(expr);
  if (type == isl_ast_expr_op_minus)
    return combine(isl_ast_expr_op_sub, number(0), operands[0]);
  if (type == isl_ast_expr_op_cond || type == isl_ast_expr_op_select)
    return arith::SelectOp::create(builder, loc, truthOf(operands[0]),
                                   operands[1], operands[2]);
  Value result = operands.front();
  for (Value operand : llvm::drop_begin(operands))
    result = combine(type, result, operand);
  return result;
}

/// `expr + 1`, with a minimum kept outermost, where analyses look for it.
Value NestWriter::successorOf(const isl::ast_expr &expr) {
  if (operatorOf(expr) != isl_ast_expr_op_min)
    return emitIndex(builder, loc, IndexExpr(evaluate(expr)) + 1,
                     LoopDialect::Scf);
  auto op = expr.as<isl::ast_expr_op>();
  Value least = successorOf(op.arg(0));
  for (unsigned i : llvm::seq(1U, op.n_arg()))
    least = combine(isl_ast_expr_op_min, least, successorOf(op.arg(i)));
  return least;
}

void NestWriter::writeLoop(const isl::ast_node_for &loop) {
  std::string name = nameIn(loop.iterator());
  Value lower = evaluate(loop.init());
  if (loop.is_degenerate()) {
    iterators[name] = lower;
    return write(loop.body());
  }
  isl::ast_expr limit = loop.cond().as<isl::ast_expr_op>().arg(1);
  Value upper = operatorOf(loop.cond()) == isl_ast_expr_op_le
                    ? successorOf(limit)
                    : evaluate(limit);
  OpBuilder::InsertionGuard guard(builder);
  iterators[name] =
      enterLoop(builder, loc, roles.lookup(name), lower, upper,
                loop.inc().as<isl::ast_expr_int>().val().num_si());
  write(loop.body());
}

void NestWriter::write(const isl::ast_node &node) {
  if (node.isa<isl::ast_node_for>())
    return writeLoop(node.as<isl::ast_node_for>());
  if (node.isa<isl::ast_node_block>()) {
    isl::ast_node_list children = node.as<isl::ast_node_block>().children();
    for (unsigned i : llvm::seq(children.size()))
      write(children.at(i));
  } else if (node.isa<isl::ast_node_mark>()) {
    auto mark = node.as<isl::ast_node_mark>();
    std::string text = mark.id().name();
    auto words = llvm::to_vector(llvm::split(text, ' '));
    roles[words[0]] = {static_cast<LoopRole::Kind>(std::stoi(words[1].str())),
                       std::stol(words[2].str())};
    write(mark.node());
    roles.erase(words[0]);
  } else if (node.isa<isl::ast_node_if>()) {
    auto branch = node.as<isl::ast_node_if>();
    auto op = scf::IfOp::create(builder, loc, truthOf(evaluate(branch.cond())),
                                branch.has_else_node());
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(op.thenBlock());
    write(branch.then_node());
    if (branch.has_else_node()) {
      builder.setInsertionPointToStart(op.elseBlock());
      write(branch.else_node());
    }
  } else {
    auto call = node.as<isl::ast_node_user>().expr().as<isl::ast_expr_op>();
    const ScopStatement &statement =
        scop.statements[std::stoul(nameIn(call.arg(0)).substr(1))];
    SmallVector<Value> values;
    for (unsigned i : llvm::seq(1U, call.n_arg()))
      values.push_back(evaluate(call.arg(i)));
    StatementCopier copier(builder, scop.nest, statement.counters, values);
    for (Operation *op : statement.ops)
      copier.copy(op);
  }
}

bool generateNest(RewriterBase &rewriter, ScopSpace &space, const Scop &scop,
                  const isl::schedule &schedule) {
  isl::ast_node tree =
      isl::ast_build::from_context(space.anyParameters()).node_from(schedule);
  if (mayOverflow(tree, space))
    return false;
  // Reading the tree counts as steps too, and must not stop half way.
  isl_ctx_reset_operations(space.ctx().get());
  rewriter.setInsertionPoint(scop.nest.op());
  NestWriter(rewriter, space, scop).write(tree);
  rewriter.eraseOp(scop.nest.op());
  return true;
}

} // namespace nform
