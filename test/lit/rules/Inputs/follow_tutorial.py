"""Follows a tutorial in the current folder, and fails if it shows other output.

A code block after `<!-- file: NAME -->` is written to that file. Each `$` line of a
`console` block is run. With --update, the page is given the output that was seen.
"""

import difflib
import pathlib
import re
import subprocess
import sys

BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)


def follow(block):
    name, language, text = block.groups()
    if name:
        pathlib.Path(name).write_text(text)
    if language != "console":
        return block.group()
    seen = ""
    for command in re.findall(r"^\$ (.*)$", text, re.MULTILINE):
        done = subprocess.run(
            command, shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        seen += f"$ {command}\n{done.stdout}"
        seen += f"[exit {done.returncode}]\n" if done.returncode else ""
    return f"```console\n{seen}```"


page = pathlib.Path(sys.argv[1])
shown = page.read_text()
assert "```console\n$ " in shown
followed = BLOCK.sub(follow, shown)
if "--update" in sys.argv:
    page.write_text(followed)
else:
    sys.exit("".join(difflib.unified_diff(*(t.splitlines(True) for t in (shown, followed)))) or 0)
