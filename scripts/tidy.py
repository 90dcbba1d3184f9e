"""Runs clang-tidy on the sources under the given paths, or on all.

Nearly all of clang-tidy's time goes to MLIR's headers, so each folder is checked as one
generated file that includes its sources. File-local names must be unique in a folder.
"""

import collections
import concurrent.futures
import json
import os
import pathlib
import shlex
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"


def compiler_flags(command: str) -> list[str]:
    words = shlex.split(command)
    return words[1 : words.index("-o")]


def tidy(folder: pathlib.Path, entries: list[dict[str, str]]) -> str:
    """The findings in one folder; empty if there are none."""
    unity = BUILD / "tidy" / ("-".join(folder.relative_to(ROOT).parts) + ".cpp")
    unity.parent.mkdir(exist_ok=True)
    files = dict.fromkeys(entry["file"] for entry in entries)  # Two targets may share one.
    unity.write_text("".join(f'#include "{file}"\n' for file in files))
    flags = compiler_flags(entries[0]["command"])
    command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(unity)]
    done = subprocess.run([*command, "--", *flags], cwd=BUILD, capture_output=True, text=True)
    return done.stdout + done.stderr if done.returncode else ""


def own_entries() -> list[dict[str, str]]:
    """How to compile each source, bar generated ones and those of installed packages."""
    entries: list[dict[str, str]] = json.loads((BUILD / "compile_commands.json").read_text())
    foreign = (BUILD, ROOT / ".venv")
    own = [e for e in entries if not any(map(pathlib.Path(e["file"]).is_relative_to, foreign))]
    # The outside example has a build of its own.
    toy = ROOT / "examples/toy"
    flags = compiler_flags(next(e for e in own if e["file"].endswith("/Files.cpp"))["command"])
    words = ["c++", *flags, f"-I{ROOT / 'include'}", f"-I{toy}", '-DTOY_SOURCE=""', "-o"]
    return own + [{"file": str(file), "command": shlex.join(words)} for file in toy.rglob("*.cpp")]


def main() -> int:
    wanted = [pathlib.Path(path).resolve() for path in sys.argv[1:]] or [ROOT]
    folders: dict[pathlib.Path, list[dict[str, str]]] = collections.defaultdict(list)
    for entry in own_entries():
        file = pathlib.Path(entry["file"])
        if any(map(file.is_relative_to, wanted)):
            folders[file.parent].append(entry)
    unclean = 0
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        for findings in pool.map(tidy, folders, folders.values()):
            print(findings, end="", flush=True)
            unclean += bool(findings)
    print(f"clang-tidy: {len(folders) - unclean} of {len(folders)} folders are clean")
    return 1 if unclean or not folders else 0


if __name__ == "__main__":
    sys.exit(main())
