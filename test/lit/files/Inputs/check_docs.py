"""Usage: check_docs.py ROOT   Checks the manual's links and examples, in the current folder.

The tutorial and the Python examples have tests of their own.
"""

import pathlib
import re
import subprocess
import sys

root = pathlib.Path(sys.argv[1])
for folder in ("examples", "test"):
    pathlib.Path(folder).symlink_to(root / folder)
tested = " ".join(
    " ".join(path.read_text().split())
    for folder in ("examples", "test")
    for path in (root / folder).rglob("*")
    if path.suffix in (".cpp", ".mlir", ".test") and "corpus" not in path.parts
)


def run(command):
    return subprocess.run(
        command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def check_console(text):
    """The lines that are shown come in that order. Folders and times are left out."""
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE):
        output = run(command).stdout
        lines = iter(output.splitlines())
        for line in shown.splitlines():
            start = line.split(":")[0] if " ms " in line else line
            assert line == "..." or any(start in seen for seen in lines), (line, output)


def check_sh(text):
    """A command on the examples works, and any other has only flags that exist."""
    for command, name in re.findall(r"^(nform (\w+) [^|#\n]*)", text, re.MULTILINE):
        if " examples/" in command:
            done = run(command)
            assert done.returncode == (name == "check"), (command, done.stdout)
        known = run(f"nform {name} --help").stdout.replace(",", " ").split() + ["--toy-lower"]
        for flag in re.findall(r" (--?[a-z][\w-]*)", command):
            assert flag in known, (command, flag)


def check_text(text):
    """Rules load, and a message is one that a test expects."""
    if text.startswith("version"):
        pathlib.Path("common.nf").write_text("")
        pathlib.Path("shown.nf").write_text(text)
        done = run("nform lint --pipeline cse --load shown.nf")
        assert done.returncode == 0, done.stdout
    for message in re.findall(r"(?:error|note): (.*?)(?: \[[\w-]+\])?$", text, re.MULTILINE):
        assert message in tested, message


def check_quoted(text):
    for line in text.splitlines():
        assert " ".join(line.split()) in tested, line


def check_json(text):
    pathlib.Path("baseline.json").write_text(text)
    done = run("nform fuzz --form folded --runs 1 --baseline baseline.json")
    assert done.returncode == 0, done.stdout


def check_link(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    assert target.exists(), (page, link)
    if anchor:
        titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
        assert anchor in anchors, (page, link)


CHECKS = {
    "console": check_console,
    "sh": check_sh,
    "text": check_text,
    "cpp": check_quoted,
    "mlir": check_quoted,
    "json": check_json,
}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
for page in [root / "README.md", *sorted((root / "docs").glob("*.md"))]:
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    for link in re.findall(r"\]\((?!https:)([^)]+)\)", prose):
        check_link(page, link)
    for language, text in BLOCK.findall(page.read_text()):
        if language in CHECKS and page.name != "forms-tutorial.md":
            CHECKS[language](text)
