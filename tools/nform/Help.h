#ifndef NFORM_TOOLS_NFORM_HELP_H
#define NFORM_TOOLS_NFORM_HELP_H

#include "tools/nform/Command.h"

namespace nform::cli {

void printOverview(raw_ostream &os);
void printHelp(const Command &command, raw_ostream &os);

} // namespace nform::cli

#endif // NFORM_TOOLS_NFORM_HELP_H
