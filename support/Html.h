#ifndef NFORM_SUPPORT_HTML_H
#define NFORM_SUPPORT_HTML_H

#include "nform/LLVM.h"

/// The parts of pages that have no script, and nothing to fetch.
namespace nform::html {

/// All up to the body's first element.
std::string head(StringRef title);
/// Any bytes as text, also within an attribute. It is valid in XML too.
std::string escaped(StringRef text);
/// Some IR, with the class `mark` on the lines that `other` does not have.
void printSide(raw_ostream &os, StringRef title, StringRef text,
               StringRef other, StringRef mark);

} // namespace nform::html

#endif // NFORM_SUPPORT_HTML_H
