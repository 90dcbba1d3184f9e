#include "verify/semantics/Loans.h"

#include "llvm/Support/SaveAndRestore.h"

namespace nform::model {

void lend(Builder &b, const ViewRef &view, bool isWritable, bool isRestrict) {
  for (Array *array : view->arrays())
    b.model.loans.push_back(
        {b.op, array, b.scope, b.nextTick(), isWritable, isRestrict});
}

/// Whether another op may access the buffer in this way after the loan.
static bool isAccessedLater(const Model::Loan &loan, Access::Kind kind) {
  return llvm::any_of(loan.array->accesses, [&](const Access *access) {
    return access->kind == kind && access->op != loan.op &&
           (access->tick > loan.tick || commonDepth(access->scope, loan.scope) >
                                            loan.array->scope->depth());
  });
}

void addLoanClaims(Builder &b) {
  for (const Model::Loan &loan : b.model.loans) {
    llvm::SaveAndRestore at(b.op, loan.op);
    llvm::SaveAndRestore in(b.scope, loan.scope);
    const Array *array = loan.array;
    StringRef name = array->sharedName();
    if (loan.isWritable &&
        (!name.empty() || isAccessedLater(loan, Access::Read)))
      b.claim("a 'writable' tensor that overwrites its buffer", name);
    if (!loan.isRestrict)
      continue;
    if (isAccessedLater(loan, Access::Write) || array->mayAlias)
      b.claim("a write to the buffer of a 'restrict' tensor", name);
    if (llvm::any_of(b.model.loans, [&](const Model::Loan &other) {
          return other.op != loan.op && other.array == array;
        }))
      b.claim("a second tensor of a 'restrict' buffer", name);
  }
}

} // namespace nform::model
