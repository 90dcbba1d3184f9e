import os
import pathlib
import subprocess
import sys
import time

import numpy as np
import pytest

ROOT = pathlib.Path(__file__).parents[2]
os.environ["JAX_PLATFORMS"] = "cpu"

MATMUL = """
func.func @f(%a: tensor<32x24xf32>, %b: tensor<24x16xf32>, %c: tensor<32x16xf32>)
    -> tensor<32x16xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<32x24xf32>, tensor<24x16xf32>)
                     outs(%c : tensor<32x16xf32>) -> tensor<32x16xf32>
  return %r : tensor<32x16xf32>
}"""

# Its loops cannot be interchanged.
SHIFT = """
func.func @f(%a: memref<8x8xf32>) {
  affine.for %i = 1 to 8 {
    affine.for %j = 0 to 7 {
      %v = affine.load %a[%i - 1, %j + 1] : memref<8x8xf32>
      affine.store %v, %a[%i, %j] : memref<8x8xf32>
    }
  }
  return
}"""

AXPY = (ROOT / "examples/interchange/payload.mlir").read_text()


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    os.environ["NFORM_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NFORM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def floats(*shapes):
    random = np.random.default_rng(0)
    return [random.uniform(-1, 1, shape).astype(np.float32) for shape in shapes]


def matmul_args():
    return floats((32, 24), (24, 16), (32, 16))


def next_line():
    return sys._getframe(1).f_lineno + 1


def start_python(code, **how):
    """Another interpreter, which can import this file."""
    path = os.pathsep.join([str(pathlib.Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    env = os.environ | {"PYTHONPATH": path}
    return subprocess.Popen([sys.executable, "-c", code], env=env, text=True, **how)


def wait_for(condition):
    """What `condition` gives once that is true. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def children_of(pid):
    found = []
    for listing in pathlib.Path(f"/proc/{pid}/task").glob("*/children"):
        try:
            found += map(int, listing.read_text().split())
        except OSError:
            pass
    return found


def status_of(pid, field):
    try:
        lines = pathlib.Path(f"/proc/{pid}/status").read_text().splitlines()
    except OSError:
        return None
    return next(line.split()[1] for line in lines if line.startswith(field))


def engines_under(pid):
    """The engines that the process, or one of its descendants, started; each with its parent."""
    for child in children_of(pid):
        if status_of(child, "Name") == "nform-engine":
            yield pid, child
        else:
            yield from engines_under(child)
