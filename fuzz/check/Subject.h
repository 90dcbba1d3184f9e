#ifndef NFORM_FUZZ_CHECK_SUBJECT_H
#define NFORM_FUZZ_CHECK_SUBJECT_H

#include "fuzz/check/Trial.h"
#include "schedule/ContractTable.h"

namespace nform::fuzz {

/// What the subjects of a campaign share.
struct Setting {
  const Campaign &campaign;
  const Registry &registry;
  MLIRContext &context;
  ContractTable contracts;
  /// The campaign's, for one thread and with no deadline.
  Options options;
};

/// Something to test, and the programs to test it on.
class Subject {
public:
  virtual ~Subject() = default;

  /// Adds to a generated program what the generator leaves out.
  virtual void complete(Program &program) const {}
  /// Checks each property, up to the first that fails. It may crash or hang.
  virtual void test(Trial &trial) = 0;

  /// Such as `form folded`.
  std::string name;
  /// The flags that name it to `nform fuzz --replay`.
  std::vector<std::string> arguments;
  /// Null if it has none.
  Generator generator;
  /// Whether it can take any payload in place of the generator's.
  bool takesAnyPayload = true;
  /// The rules that should fire.
  std::vector<std::string> rules;
  /// Its share of the programs.
  unsigned weight = 1;
  /// The contents of the files that it depends on.
  std::string source;
};

/// Each throws an InputError if what it is given is malformed.
std::unique_ptr<Subject> formSubject(const Form &form, const Setting &setting);
/// For a contract that is made of term rules.
std::unique_ptr<Subject> rulesSubject(const Contract &contract,
                                      const Setting &setting);
/// `library` is the file that defines a named sequence.
std::unique_ptr<Subject> contractSubject(const Contract &contract,
                                         StringRef library,
                                         const Setting &setting);
std::unique_ptr<Subject> pipelineSubject(StringRef pipeline,
                                         const Setting &setting);
std::unique_ptr<Subject> scheduleSubject(StringRef path,
                                         const Setting &setting);
std::unique_ptr<Subject> targetSubject(StringRef target,
                                       const Setting &setting);
std::unique_ptr<Subject> selfSubject(const Setting &setting);

/// Pipes the trial's program through the campaign's tool with `flag`, if that
/// is not empty, and judges the result.
void testWithTool(const std::string &flag, const Setting &setting,
                  Trial &trial);
/// Throws an InputError unless the tool can be run with `flag`.
void checkTool(const std::string &flag, const Setting &setting);

/// Why the dependence that `obstruction` gives as its witness does not occur
/// when the trial's program runs, if it gives one and it does not.
std::optional<Finding> findFalseWitness(const Finding &obstruction,
                                        ModuleOp module, const Trial &trial);

} // namespace nform::fuzz

#endif // NFORM_FUZZ_CHECK_SUBJECT_H
