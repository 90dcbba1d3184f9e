#include "normalforms/Builtin.h"
#include "tools/nform/Command.h"

#include "llvm/ADT/StringExtras.h"

namespace nform::cli {

/// The words that may follow a flag, with blanks between. Empty for a file, or
/// for anything.
static std::string choicesAfter(const Flag &flag, const Registry &registry) {
  SmallVector<StringRef> words;
  if (flag.name == "--form")
    for (const Form &form : registry.forms.all())
      words.push_back(form.name);
  else if (flag.value.contains('|') && flag.value.lower() == flag.value)
    flag.value.split(words, '|');
  return llvm::join(words, " ");
}

static auto publicCommands() {
  return llvm::make_filter_range(allCommands(), [](const auto &entry) {
    return !entry.second.isPrivate();
  });
}

static void writeBash(raw_ostream &os, const Registry &registry) {
  os << "_nform() {\n"
        "  local word=${COMP_WORDS[COMP_CWORD]} words=\n"
        "  if ((COMP_CWORD == 1)); then\n    words='"
     << llvm::join(llvm::make_first_range(publicCommands()), " ")
     << "'\n  elif [[ $word == -* ]]; then\n    case ${COMP_WORDS[1]} in\n";
  for (const auto &[name, command] : publicCommands()) {
    os << "      " << name << ") words='--help";
    for (const Flag &flag : allFlagsOf(command))
      os << ' ' << flag.name;
    os << "' ;;\n";
  }
  os << "    esac\n  else\n"
        "    case \"${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD - 1]}\" in\n";
  for (const auto &[name, command] : publicCommands())
    for (const Flag &flag : allFlagsOf(command))
      if (std::string words = choicesAfter(flag, registry); !words.empty())
        os << "      '" << name << ' ' << flag.name << "') words='" << words
           << "' ;;\n";
  os << "    esac\n  fi\n"
        "  COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}\n"
        "complete -o default -F _nform nform\n";
}

static void writeFish(raw_ostream &os, const Registry &registry) {
  auto describe = [&](StringRef text) {
    os << " -d '" << llvm::join(llvm::split(text, '\''), "\\'") << "'\n";
  };
  for (const auto &[name, command] : publicCommands()) {
    os << "complete -c nform -n __fish_use_subcommand -f -a " << name;
    describe(command.summary);
    for (const Flag &flag : allFlagsOf(command)) {
      os << "complete -c nform -n '__fish_seen_subcommand_from " << name << "'"
         << (flag.name.starts_with("--") ? " -l " : " -s ")
         << flag.name.ltrim('-') << (flag.value.empty() ? "" : " -r");
      if (std::string words = choicesAfter(flag, registry); !words.empty())
        os << " -f -a '" << words << "'";
      describe(flag.help);
    }
  }
}

static Outcome runCompletion(Invocation &invocation) {
  StringRef shell = invocation.operands.front();
  if (!llvm::is_contained({"bash", "zsh", "fish"}, shell))
    throw InputError({}, "the shell is bash, zsh or fish, not '" + shell + "'");
  std::string script;
  llvm::raw_string_ostream os(script);
  if (shell == "zsh")
    os << "autoload -U bashcompinit && bashcompinit\n";
  (shell == "fish" ? writeFish : writeBash)(os, makeBuiltinRegistry());
  invocation.emit(script);
  return Outcome::Passed;
}

static const CommandRegistration completionCommand({
    "completion",
    "bash|zsh|fish",
    "Print a script that completes commands, flags and forms",
    1,
    1,
    {{"-o", "FILE", "Where to write the script"}},
    runCompletion,
});

} // namespace nform::cli
