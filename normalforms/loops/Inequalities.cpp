#include "normalforms/loops/Inequalities.h"

#include "mlir/Analysis/Presburger/Simplex.h"
#include "mlir/Interfaces/ShapedOpInterfaces.h"

namespace nform {

/// Adds what holds of an atom by its nature.
static void addAtomBounds(const IndexExpr::Atom &atom,
                          SmallVectorImpl<IndexExpr> &rows) {
  IndexExpr self(atom);
  if (atom.value) {
    if (atom.value.getDefiningOp<ShapedDimOpInterface>())
      rows.push_back(self);
    return;
  }
  const auto &[lhs, rhs] = *atom.operands;
  if (atom.kind == IndexExpr::Atom::Kind::Product ||
      atom.kind == IndexExpr::Atom::Kind::Clamp ||
      rhs.asConstant().value_or(0) < 1)
    return;
  IndexExpr remainder =
      atom.kind == IndexExpr::Atom::Kind::Mod ? self : lhs - self * rhs;
  rows.append({remainder, rhs - 1 - remainder});
}

bool impliesNonNegative(ArrayRef<IndexExpr> known, const IndexExpr &claim) {
  if (claim.asConstant().value_or(-1) >= 0)
    return true;
  SmallVector<IndexExpr> rows(known);
  rows.push_back(claim * -1 - 1);
  SmallVector<IndexExpr::Atom> atoms;
  for (size_t next = 0; next < rows.size(); ++next) {
    IndexExpr row = rows[next];
    for (const IndexExpr::Term &term : row.terms())
      if (!llvm::is_contained(atoms, term.atom))
        addAtomBounds(atoms.emplace_back(term.atom), rows);
  }

  presburger::Simplex simplex(atoms.size());
  for (const IndexExpr &row : rows) {
    SmallVector<llvm::DynamicAPInt> coefficients(atoms.size() + 1);
    for (const auto &[atom, coefficient] : row.terms())
      coefficients[llvm::find(atoms, atom) - atoms.begin()] = coefficient;
    coefficients.back() = row.constantTerm();
    simplex.addInequality(coefficients);
  }
  return simplex.isEmpty();
}

} // namespace nform
