#ifndef NFORM_SESSION_H
#define NFORM_SESSION_H

#include "nform/Certificate.h"
#include "nform/MemoryFacts.h"
#include "nform/Normalize.h"
#include "nform/Schedule.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace nform {

/// nform for the IR of one context: the options, the forms and contracts, and
/// what has been worked out about the IR so far. Keep it between calls.
///
/// The context must have what `api::registerAll` adds, and must outlive the
/// session. One thread at a time may use a session. Nothing here throws: a
/// mistake in the input is a `FindingError`, or the outcome `BadInput`.
class Session {
public:
  /// It starts with the built-in forms and contracts.
  explicit Session(MLIRContext &context, Options options = {});
  ~Session();
  Session(Session &&) noexcept;
  Session &operator=(Session &&) noexcept;

  MLIRContext &context() const;
  const Options &options() const;

  /// Each adds a record, which forms in C++ and `.nf` files may then use, and
  /// fails if its name is taken or it lacks a part. Each use of a rule is
  /// proved before it is made, unless the rule `isTrusted`.
  llvm::Expected<const Rule *> add(Rule rule);
  llvm::Expected<const Predicate *> add(Predicate predicate);
  llvm::Expected<const Measure *> add(Measure measure);
  llvm::Expected<const Form *> add(Form form);
  /// Replaces any earlier contract for that step.
  llvm::Error add(Contract contract);

  /// Reads `.nf`, PDL or PDLL files as one, so that each may use the names of
  /// the others. After an error nothing of them is kept.
  llvm::Error load(ArrayRef<std::string> paths);
  /// The same for the text of a `.nf` file, which can import nothing.
  llvm::Error loadText(StringRef text, StringRef name = "<text>");

  /// Null if there is none of that name.
  const Form *findForm(StringRef name) const;
  const Rule *findRule(StringRef name) const;
  const Predicate *findPredicate(StringRef name) const;
  const Measure *findMeasure(StringRef name) const;

  /// Decides whether `root`, a module, a function or an op in one, is in
  /// `form`.
  CheckResult check(Operation *root, StringRef form);
  /// Rewrites `root` to `form` in place. Ops that no rule replaces stay the
  /// same objects; a rule that runs a pass replaces all of a function or
  /// module. Unless the form is reached, the IR is as it was.
  NormalizeResult normalize(Operation *root, StringRef form,
                            NormalizeOptions how = {});

  /// Translation validation: proves that each function of `after` refines the
  /// one of `before` for all sizes, or finds a counterexample.
  Verdict verify(ModuleOp before, ModuleOp after);

  /// Says whether the rules of `form` are sound, terminating, confluent and
  /// covering. Rules in C++ are tested on the loaded examples and on
  /// `examples`.
  llvm::Expected<certify::Certificate>
  certify(StringRef form, ArrayRef<ModuleOp> examples = {});

  /// Checks a schedule against the contracts of its steps. With a payload, also
  /// runs it on a copy and proves each step.
  LintReport lint(ModuleOp schedule, ModuleOp payload = nullptr);
  /// Inserts the enablers that `schedule` needs, and runs it on `payload`.
  /// After a failure the payload holds what the earlier steps made of it.
  ApplyResult apply(ModuleOp schedule, ModuleOp payload, ApplyOptions how = {});

  /// The facts of the IR around `op` as it is now. They hold until that
  /// changes, or this session is called again. If it has not changed since the
  /// last call, they are not worked out again.
  MemoryFacts memoryFacts(Operation *op);

private:
  class State;
  std::unique_ptr<State> state;
};

} // namespace nform

#endif // NFORM_SESSION_H
