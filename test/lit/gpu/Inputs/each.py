"""Usage: each.py FILE COMMAND...  Runs COMMAND FILE --function NAME for each function."""

import pathlib
import re
import subprocess
import sys

file, *command = sys.argv[1:]
for name in re.findall(r"func.func @(\w+)", pathlib.Path(file).read_text()):
    subprocess.run([*command, file, "--function", name], check=True)
