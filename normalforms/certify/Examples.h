#ifndef NFORM_NORMALFORMS_CERTIFY_EXAMPLES_H
#define NFORM_NORMALFORMS_CERTIFY_EXAMPLES_H

#include "normalforms/certify/Judgement.h"
#include "rewrite/Registry.h"

#include "mlir/IR/OwningOpRef.h"

/// What cannot be proved about a form is tested, by normalizing examples.
namespace nform::certify {

struct Example {
  OwningOpRef<ModuleOp> module;
  /// It is to be tested as with `--may-alias`.
  bool mayAlias = false;

  Options adjust(Options options) const {
    options.mayAlias |= mayAlias;
    return options;
  }
};

/// Each `example [may-alias] { ... }` declaration. Throws an InputError.
std::vector<Example> parseExamples(const Registry &registry,
                                   MLIRContext &context);

/// A predicate of `form` that `module` violates where no form declares an
/// obstruction for that; null if there is none.
const Predicate *findUndeclaredObstruction(ModuleOp module, const Form &form,
                                           Workspace &workspace);

/// What the examples show. None of it is ever "proved".
struct TestResults {
  /// Whether results compute what their examples do.
  Judgement sound{Judgement::Tested};
  /// Whether each run stopped, and each step lowered its measure.
  Judgement terminating{Judgement::Tested};
  /// Whether each run reached the form or a declared obstruction, and the forms
  /// that it says it implies hold then.
  Judgement covering{Judgement::Tested};
  /// The steps that each rule made.
  DenseMap<const Rule *, size_t> uses;
};

/// Results are verified where one of the `unproved` rules was used.
TestResults testOnExamples(const Form &form, ArrayRef<const Rule *> unproved,
                           ArrayRef<Example> examples, const Options &options);

} // namespace nform::certify

#endif // NFORM_NORMALFORMS_CERTIFY_EXAMPLES_H
