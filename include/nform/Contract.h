#ifndef NFORM_CONTRACT_H
#define NFORM_CONTRACT_H

#include "nform/Finding.h"

namespace nform {

/// The code that a clause is about, seen from an op of a handle.
enum class Extent {
  /// The op and what it holds.
  Target,
  /// The outermost loop around the op, or else the op.
  Nest,
  /// The function around the op, or else the op.
  Function,
};

/// A form, and the code that is in it.
struct FormClause {
  std::string form;
  /// The position of the handle: an operand in a requirement, and in a promise
  /// too, unless `onResult` is set.
  unsigned handle = 0;
  bool onResult = false;
  Extent extent = Extent::Target;
  /// For a requirement: the step works without it, but gives slower code. An
  /// obstruction to the form does not fail the step.
  bool preferred = false;
  /// If not empty, the clause counts only for a step that sets this attribute
  /// or pass option.
  std::string onlyWith;

  bool operator==(const FormClause &other) const {
    return form == other.form && handle == other.handle &&
           onResult == other.onResult && extent == other.extent &&
           preferred == other.preferred && onlyWith == other.onlyWith;
  }
};

/// A numeric condition on a step, such as `vector_sizes >= tile`. The language
/// is described in docs/schedules.md.
struct Condition {
  std::string text;
  /// What goes wrong if it does not hold.
  std::string reason;
  Position position;
};

/// Ops that a transform makes, and from what.
struct Introduction {
  std::vector<std::string> ops;
  /// It makes them only where it meets one of these. Empty for always.
  std::vector<std::string> causes;
  /// False if it makes them only now and then.
  bool usual = true;
};

/// Ops that a transform may leave, whatever it promises.
struct Skip {
  enum Types { Any, Tensors, NdVectors };
  std::vector<std::string> ops;
  /// Only those that take or give a value of these types.
  Types on = Any;
};

struct Schema;

/// What a result handle holds.
struct ResultShape {
  /// The name of its ops, `target` for that of operand 0's, or `any`.
  std::string op;
  /// The result whose ops these hold. Several that say so nest in their order.
  std::optional<unsigned> around;
  /// The operand whose ops hold these, or are these.
  std::optional<unsigned> inside;
};

/// What a transform needs and what it does. Forms are named, not pointed to. An
/// op name may be `dialect.*`.
struct Contract {
  enum class Kind {
    /// By its full name. Also a pattern set in `transform.apply_patterns`.
    Op,
    /// By its name in `transform.apply_registered_pass` or a pipeline.
    Pass,
    /// A `transform.named_sequence`, by its symbol.
    Sequence,
  };
  Kind kind = Kind::Op;
  std::string name;
  std::string summary;
  /// Where it is declared.
  Position position;

  /// In the order in which their enablers are to run.
  std::vector<FormClause> required;
  std::vector<FormClause> established;
  /// Forms that hold afterwards wherever they held before. Any other form is
  /// lost within `changes` and on the ops around that. Since a known form
  /// brings those that it implies, to preserve `forall-nest` alone is to weaken
  /// `perfect-nest` to it.
  std::vector<std::string> preserved;
  bool preservesAll = false;
  /// How far from the ops of its operands the step edits.
  Extent changes = Extent::Target;

  /// Ops of which none is left in the target.
  std::vector<std::string> removed;
  /// The exceptions to `removed`.
  std::vector<std::string> kept;
  /// `removed` does not cover these. Nothing is established or preserved of
  /// code that holds one.
  std::vector<Skip> skipped;
  /// Ops that may be new in it.
  std::vector<std::string> introduced;
  /// The same ops, with their causes.
  std::vector<Introduction> introductions;
  /// The ops that it is for. To leave as many of them as deep in loops is to do
  /// nothing, whatever else it tidies.
  std::vector<std::string> subjects;
  /// By position. The last stands for all further results.
  std::vector<ResultShape> results;
  /// The term rules that it is made of, if it is.
  std::vector<std::string> rules;
  /// What it does to a loop nest, whatever the body.
  std::vector<std::shared_ptr<const Schema>> schemas;
  /// The operands whose handles it consumes.
  std::vector<unsigned> consumed;
  std::vector<Condition> conditions;

  /// It only tidies up, and a schedule that nform applies can do without it.
  bool isEnabler = false;
  /// Forms that it works towards, with no promise to get there.
  std::vector<std::string> approached;

  /// The stage in which the lowering planner may run this pass: `bufferized`,
  /// `loops` or `llvm`. Empty if it may not.
  std::string stage;
  /// The planner runs it after the steps that remove or work on these.
  std::vector<std::string> awaited;

  bool preserves(StringRef form) const {
    return preservesAll || llvm::is_contained(preserved, form);
  }
};

} // namespace nform

#endif // NFORM_CONTRACT_H
