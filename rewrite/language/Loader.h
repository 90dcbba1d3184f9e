#ifndef NFORM_REWRITE_LANGUAGE_LOADER_H
#define NFORM_REWRITE_LANGUAGE_LOADER_H

#include "rewrite/Registry.h"

/// Reads `.nf` files into a registry. Each function throws an InputError at the
/// first mistake; the registry is then fit only to be destroyed.
namespace nform {

/// A file that is held in memory. It can import nothing.
struct SourceText {
  StringRef name;
  StringRef text;
};

/// What a set of files declared, in order, with all that they import.
struct Declared {
  std::vector<const Form *> forms;
  std::vector<const Rule *> rules;
};

/// Loads the texts as one: each may use the names that the others declare.
/// Without a context, the ops, attributes and types that they name are not
/// checked.
Declared loadTexts(ArrayRef<SourceText> texts, Registry &registry,
                   MLIRContext *context = nullptr);

/// The same for files, and for what they import. Each is read once. A file of
/// PDL or PDLL declares a rule for each of its patterns.
Declared loadFiles(ArrayRef<std::string> paths, Registry &registry,
                   MLIRContext &context);

} // namespace nform

#endif // NFORM_REWRITE_LANGUAGE_LOADER_H
