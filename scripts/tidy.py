"""Runs clang-tidy on the sources under the given paths, or on all.

Nearly all of clang-tidy's time goes to MLIR's headers, so each folder is checked as one
generated file that includes its sources. File-local names must be unique in a folder.
A folder that was clean is not checked again until something that it reads changes.
"""

import collections
import concurrent.futures
import hashlib
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"


def compiler_flags(command: str) -> list[str]:
    words = shlex.split(command)
    return words[1 : words.index("-o")]


def fingerprint(unity: pathlib.Path, flags: list[str]) -> str:
    """Of the flags, the checks, MLIR's headers, and each file of ours that `unity` includes."""
    digest = hashlib.sha256(shlex.join(flags).encode())
    for path in (ROOT / ".clang-tidy", BUILD / "CMakeFiles/nform_pch.dir/cmake_pch.hxx.pch.sum"):
        digest.update(path.read_bytes())
    folders = [ROOT, BUILD, *(pathlib.Path(flag[2:]) for flag in flags if flag.startswith("-I"))]
    files = [unity]
    for file in files:
        text = file.read_bytes()
        digest.update(hashlib.sha256(text).digest())
        for name in re.findall(rb'^#include ["<](.*)[">]', text, re.MULTILINE):
            found = (folder / name.decode() for folder in (file.parent, *folders))
            files += [path for path in found if path.is_file() and path not in files][:1]
    return digest.hexdigest()


def tidy(folder: pathlib.Path, entries: list[dict[str, str]]) -> str:
    """The findings in one folder; empty if there are none."""
    unity = BUILD / "tidy" / ("-".join(folder.relative_to(ROOT).parts) + ".cpp")
    unity.parent.mkdir(exist_ok=True)
    files = dict.fromkeys(entry["file"] for entry in entries)  # Two targets may share one.
    unity.write_text("".join(f'#include "{file}"\n' for file in files))
    flags = compiler_flags(entries[0]["command"])
    stamp, state = unity.with_suffix(".clean"), fingerprint(unity, flags)
    if stamp.exists() and stamp.read_text() == state:
        return ""
    command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT}/.clang-tidy", str(unity)]
    done = subprocess.run([*command, "--", *flags], cwd=BUILD, capture_output=True, text=True)
    if done.returncode:
        return done.stdout + done.stderr or f"clang-tidy fails on {folder}\n"
    stamp.write_text(state)
    return ""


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
