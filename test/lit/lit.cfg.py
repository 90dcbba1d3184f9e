# ruff: noqa: F821 (lit provides `config` and `lit_config`)
import os
import pathlib
import shutil
import subprocess
import sys

import lit.formats

root = pathlib.Path(__file__).resolve().parents[2]
build = pathlib.Path(lit_config.params.get("build", root / "build"))
llvm = lit_config.params.get("llvm", "/usr/lib/llvm-22/bin")
runtime = lit_config.params.get("sanitizer_runtime")

config.name = "nform"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".nf", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(root / "test" / "lit")
config.test_exec_root = str(build / "test" / "lit")
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), llvm, os.environ["PATH"]])
gcc = subprocess.run(["gcc", "-dumpversion"], capture_output=True, text=True, check=True)
config.available_features.add(f"gcc-{gcc.stdout.strip()}")
for feature, program in [("iree", "iree-compile"), ("xdsl", "xdsl-opt")]:
    if shutil.which(program):
        config.available_features.add(feature)
if runtime:
    config.available_features.add("sanitize")
config.substitutions += [
    (
        "%lower_with_stock",
        "--tosa-to-arith --one-shot-bufferize=bufferize-function-boundaries"
        " --convert-linalg-to-loops --convert-vector-to-scf --lower-affine --convert-scf-to-cf"
        " --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts",
    ),
    # Stock mlir-opt, with the runtime that a sanitized plugin needs.
    ("%plugin_host", f"env LD_PRELOAD={runtime} mlir-opt" if runtime else "mlir-opt"),
    ("%root", str(root)),
    ("%build", str(build)),
    ("%python", sys.executable),
    # `%exits 3 COMMAND` passes when COMMAND exits with exactly that code.
    ("%exits", f"bash {root / 'test' / 'exits.sh'}"),
]
