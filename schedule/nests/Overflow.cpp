#include "schedule/nests/Overflow.h"

#include "normalforms/loops/Intervals.h"

namespace nform {

namespace {

class OverflowSearch {
public:
  explicit OverflowSearch(const ScopSpace &space) : space(space) {}

  void visit(const isl::ast_node &node);

  bool found = false;

private:
  Interval evaluate(const isl::ast_expr &expr);
  Interval checked(const Interval &values) {
    found |= !values.fits();
    return values;
  }

  const ScopSpace &space;
  Intervals intervals;
  std::map<std::string, Interval> iterators;
};

} // namespace

static Interval combineIntervals(isl_ast_expr_op_type type, const Interval &x,
                                 const Interval &y) {
  switch (type) {
  case isl_ast_expr_op_max:
    return x.max(y);
  case isl_ast_expr_op_min:
    return x.min(y);
  case isl_ast_expr_op_add:
    return x + y;
  case isl_ast_expr_op_sub:
    return x - y;
  case isl_ast_expr_op_mul:
    return x * y;
  case isl_ast_expr_op_div:
  case isl_ast_expr_op_fdiv_q:
  case isl_ast_expr_op_pdiv_q:
    return x.divided(y);
  case isl_ast_expr_op_pdiv_r:
  case isl_ast_expr_op_zdiv_r:
    return x.mod(y);
  case isl_ast_expr_op_cond:
  case isl_ast_expr_op_select:
    return x.hull(y);
  default:
    return {0, 1};
  }
}

Interval OverflowSearch::evaluate(const isl::ast_expr &expr) {
  if (expr.isa<isl::ast_expr_int>()) {
    isl::val number = expr.as<isl::ast_expr_int>().val();
    return checked(number.abs().le(INT64_MAX) ? number.num_si()
                                              : Interval::unlimited());
  }
  if (expr.isa<isl::ast_expr_id>()) {
    std::string name = expr.as<isl::ast_expr_id>().id().name();
    auto iterator = iterators.find(name);
    return iterator != iterators.end() ? iterator->second
                                       : intervals.of(space.parameter(name));
  }
  auto op = expr.as<isl::ast_expr_op>();
  isl_ast_expr_op_type type = isl_ast_expr_op_get_type(op.get());
  // The first argument of a call names a statement.
  Interval result = type == isl_ast_expr_op_call ? 0 : evaluate(op.arg(0));
  if (type == isl_ast_expr_op_minus)
    return checked(Interval(0) - result);
  for (unsigned i : llvm::seq(1U, op.n_arg()))
    result = checked(combineIntervals(type, result, evaluate(op.arg(i))));
  return result;
}

void OverflowSearch::visit(const isl::ast_node &node) {
  if (node.isa<isl::ast_node_for>()) {
    auto loop = node.as<isl::ast_node_for>();
    Interval values = evaluate(loop.init());
    if (!loop.is_degenerate()) {
      values = {values.least,
                evaluate(loop.cond().as<isl::ast_expr_op>().arg(1)).most};
      checked(values + evaluate(loop.inc()));
    }
    iterators.insert_or_assign(
        loop.iterator().as<isl::ast_expr_id>().id().name(), values);
    visit(loop.body());
  } else if (node.isa<isl::ast_node_block>()) {
    isl::ast_node_list children = node.as<isl::ast_node_block>().children();
    for (unsigned i : llvm::seq(children.size()))
      visit(children.at(i));
  } else if (node.isa<isl::ast_node_mark>()) {
    visit(node.as<isl::ast_node_mark>().node());
  } else if (node.isa<isl::ast_node_if>()) {
    auto branch = node.as<isl::ast_node_if>();
    evaluate(branch.cond());
    visit(branch.then_node());
    if (branch.has_else_node())
      visit(branch.else_node());
  } else {
    evaluate(node.as<isl::ast_node_user>().expr());
  }
}

bool mayOverflow(const isl::ast_node &tree, const ScopSpace &space) {
  OverflowSearch search(space);
  search.visit(tree);
  return search.found;
}

} // namespace nform
