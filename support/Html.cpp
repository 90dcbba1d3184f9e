#include "support/Html.h"

#include "support/Report.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::html {

static constexpr StringLiteral pageHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --line: #8884; --bad: #d1242f; --good: #1a7f37; --dim: #777 }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 90rem; margin: 0 auto; padding: 1rem 1.5rem }
h1, h2, h3, p, td, summary { overflow-wrap: anywhere }
h2 { margin-top: 2rem; border-bottom: 1px solid var(--line) }
h4 { margin: .6rem 0 .2rem }
code, pre { font: 13px/1.4 ui-monospace, monospace }
pre { margin: 0; padding: .5rem; background: #8881; white-space: pre-wrap; overflow-wrap: anywhere }
pre span { display: block; padding-left: 4ch; text-indent: -4ch; min-height: 1.4em }
.gone { background: #f8514930 } .new { background: #2ea04330 }
.bad { color: var(--bad) } .good { color: var(--good) } .dim { color: var(--dim) }
.figures { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem }
.figures b { display: block; font-size: 1.5rem }
.sides { display: grid; grid-template-columns: 1fr 1fr; gap: .75rem }
@media (max-width: 50rem) { .sides { grid-template-columns: 1fr } }
details { border: 1px solid var(--line); border-radius: 6px; padding: .5rem .75rem; margin: .5rem 0 }
summary { cursor: pointer }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .7rem; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap }
th:first-child, td:first-child { text-align: left; white-space: normal; min-width: 14rem }
ul.rules { columns: 24rem; list-style: none; padding: 0 }
ul.rules li { display: flex; justify-content: space-between; gap: 1rem; padding-right: 2rem }
</style>
)";

std::string head(StringRef title) {
  return pageHead.str() + "<title>" + escaped(title) +
         "</title></head><body>\n";
}

std::string escaped(StringRef text) {
  std::string plain = jsonText(text).getAsString()->str(), html;
  // XML has no way to write these.
  std::ranges::replace_if(
      plain, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; },
      '?');
  llvm::raw_string_ostream os(html);
  llvm::printHTMLEscaped(plain, os);
  return html;
}

/// A line without the numbers of its values, which any edit above it changes.
static std::string shapeOf(StringRef line) {
  std::string shape;
  for (StringRef piece : llvm::split(line.trim(), '%'))
    shape += shape.empty() ? piece.str() + "%"
                           : piece.drop_while([](char c) {
                                    return llvm::isAlnum(c) || c == '_';
                                  }).str() +
                                 "%";
  return shape;
}

void printSide(raw_ostream &os, StringRef title, StringRef text,
               StringRef other, StringRef mark) {
  std::multiset<std::string> theirs;
  for (StringRef line : llvm::split(other, '\n'))
    theirs.insert(shapeOf(line));
  os << "<div><h4>" << title << "</h4><pre>";
  for (StringRef line : llvm::split(text.rtrim(), '\n')) {
    bool isShared = other.empty() || !theirs.extract(shapeOf(line)).empty();
    os << (isShared ? "<span>" : "<span class=\"" + mark.str() + "\">")
       << escaped(line) << "</span>";
  }
  os << "</pre></div>";
}

} // namespace nform::html
