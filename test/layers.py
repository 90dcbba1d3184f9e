"""Fails if a layer includes a header of a layer above it."""

import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent
LAYERS = """include support rewrite verify normalforms schedule lowering library backends fuzz tools
    python test""".split()


def upward_includes():
    for height, layer in enumerate(LAYERS):
        for file in sorted((ROOT / layer).rglob("*")):
            if file.suffix in (".h", ".cpp", ".td"):
                for used in re.findall(r'include "([\w.]+)/', file.read_text()):
                    if used == ".." or used in LAYERS[height + 1 :]:
                        yield f"{file.relative_to(ROOT)}: {layer}/ may not use {used}/"


if __name__ == "__main__":
    sys.exit("\n".join(upward_includes()) or 0)
