#include "verify/log/Dumps.h"

namespace nform {

/// From `CSE (cse)`, `CSEPass: cse{...}` or a bare name, each of which may be
/// followed by the op that it ran on.
static std::string passNameIn(StringRef title) {
  title = title.split(" //-----").first.split(" ***").first.split(" ('").first;
  if (auto [name, argument] = title.split(": "); !argument.empty())
    title = argument.take_until([](char c) { return c == '{' || c == ' '; });
  else if (title.consume_back(" ()"))
    (void)title.consume_back(" Failed");
  else if (title.ends_with(")") && title.contains(" ("))
    title = title.rsplit(" (").second.drop_back();
  return title.rtrim(": \r").str();
}

static std::optional<IrDump> parseHeader(StringRef line) {
  // A pass that prints may have left its last line open.
  StringRef title = line.split("// -----// IR Dump ").second;
  if (title.empty())
    title = line.split("// *** IR Dump ").second;
  IrDump dump;
  if (title.consume_front("Before "))
    dump.kind = IrDump::Before;
  else if (!title.consume_front("After "))
    return std::nullopt;
  else if (title.split('{').first.contains(" Failed"))
    dump.kind = IrDump::AfterFailure;
  dump.pass = passNameIn(title);
  return dump;
}

/// Ends `dump.text`, which runs up to the next header, where the op does.
static void trimToOp(IrDump &dump) {
  StringRef rest = dump.text;
  auto next = [&] { return rest.split('\n').first.rtrim(); };
  auto skip = [&] { rest = rest.substr(rest.split('\n').first.size() + 1); };
  while (!rest.empty() &&
         (next().empty() || next().starts_with("#") || next().starts_with("!")))
    skip();
  dump.isModule =
      next().starts_with("\"builtin.module\"") || next().starts_with("module ");
  // Only the lines that close a region of the op begin with a brace.
  for (bool isOpen = true; isOpen && !rest.empty(); skip())
    if (!rest.starts_with(" ") && !rest.starts_with("^") && !next().empty())
      isOpen = next().ends_with("{");
  while (next().starts_with("#loc"))
    skip();
  if (rest.ltrim().starts_with("{-#"))
    rest = rest.substr(std::min(rest.find("#-}"), rest.size()) + 3);
  dump.text = dump.text.drop_back(rest.size());
}

std::vector<IrDump> findDumps(StringRef log) {
  std::vector<IrDump> dumps;
  for (unsigned number = 1; !log.empty(); ++number) {
    StringRef line = log.split('\n').first;
    log = log.substr(line.size() + 1);
    std::optional<IrDump> dump =
        line.contains("IR Dump") ? parseHeader(line) : std::nullopt;
    if (!dump)
      continue;
    if (!dumps.empty())
      dumps.back().text = dumps.back().text.take_front(
          line.begin() - dumps.back().text.begin());
    dump->line = number;
    dump->textLine = number + 1;
    dump->text = log;
    dumps.push_back(std::move(*dump));
  }
  llvm::for_each(dumps, trimToOp);
  return dumps;
}

} // namespace nform
