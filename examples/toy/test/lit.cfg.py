# ruff: noqa: F821 (lit provides `config` and `lit_config`)
import os
import pathlib

import lit.formats

given = lit_config.params
here = pathlib.Path(__file__).resolve().parent

config.name = "toy"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = str(here)
config.test_exec_root = given["build"]
tools = [str(pathlib.Path(given["nform"]).parent), given["llvm"], os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(tools)
config.substitutions += [
    ("%toy", f"%plugins --load {here.parent / 'toy.nf'}"),
    ("%plugins", f"--load-dialect-plugin={given['toy']} --load-pass-plugin={given['toy']}"),
]
