#ifndef NFORM_NORMALFORMS_BUILTIN_H
#define NFORM_NORMALFORMS_BUILTIN_H

#include "rewrite/Registry.h"

namespace nform {

/// A new registry with the built-in predicates, rules, measures and forms, to
/// load more into.
Registry makeBuiltinRegistry();

/// The same, made once and shared.
const Registry &builtinRegistry();

bool isBuiltin(const Form &form);
/// The name of the built-in file that has this text, or nothing.
StringRef builtinFileWithText(StringRef text);

/// Each folder adds what it writes in C++. The files in forms/ are loaded next.
void registerFoldForms(Registry &registry);
void registerLoopForms(Registry &registry);
void registerStructuredForms(Registry &registry);

} // namespace nform

#endif // NFORM_NORMALFORMS_BUILTIN_H
