import inspect
import re
import shutil

import batch_matmul
import flash_attention
import jax
import layers
import numpy as np
import pytest
from conftest import AXPY, ROOT, floats

import nform


def test_batch_matmul(capsys):
    batch_matmul.main()
    verdicts = re.findall(r"^(\w+): (\w+)", capsys.readouterr().out, re.M)
    assert verdicts == [(target, "proved") for target in ("cpu", "ptx", "cuda", "opencl")]


def test_the_gpu_schedule_runs_on_opencl():
    a, b = floats((3, 64, 8), (3, 8, 128))
    f = nform.jit(
        batch_matmul.batch_matmul, schedule=batch_matmul.for_gpu, prove=True, device="opencl"
    )
    np.testing.assert_allclose(f(a, b), jax.jit(batch_matmul.batch_matmul)(a, b), atol=1e-4)
    source = nform.compile(f.mlir(a, b), "opencl", schedule=batch_matmul.for_gpu).output
    assert "get_group_id(2)" in source and "get_local_id(0)" in source


@pytest.mark.parametrize("layer", layers.LAYERS, ids=lambda layer: layer[0].__name__)
def test_layers_for_gpus(layer):
    function, _, shapes = layer
    schedule = layers.attention_for_gpu if function is layers.attention else None
    f, args = nform.jit(function, schedule=schedule, prove=True, device="opencl"), floats(*shapes)
    np.testing.assert_allclose(f(*args), jax.jit(function)(*args), atol=1e-4)
    for target, mark in (("cuda", "__global__"), ("ptx", ".entry")):
        if target == "ptx" and function is layers.attention and not shutil.which("nvcc"):
            pytest.skip("PTX for its exponential needs the CUDA Toolkit")
        assert mark in nform.compile(f.mlir(*args), target, schedule=schedule).output


def test_buffers_come_back_from_a_device():
    scale, a, b = floats(1, (5, 7), (5, 7))
    expected = scale * a + b
    assert nform.jit(AXPY, device="opencl")(scale, a, b) is None
    np.testing.assert_array_equal(b, expected)


def test_layers(capsys):
    layers.main()
    assert capsys.readouterr().out.count("proved, and equal to JAX") == 3


def test_flash_attention(capsys):
    flash_attention.main()
    assert capsys.readouterr().out == "proved\n"


SCHEDULES = [batch_matmul.for_cpu, batch_matmul.for_gpu, *(layer[1] for layer in layers.LAYERS)]


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_schedules_are_short_and_have_no_enabler(schedule):
    assert len(inspect.getsourcelines(schedule)[0]) <= 12
    s = nform.Schedule()
    schedule(s)
    assert not re.search("normalize|apply_patterns|apply_cse|apply_licm|registered_pass", str(s))
    assert isinstance(nform.lint(s), nform.Passed)


def test_the_manual_quotes_tested_code():
    files = [*(ROOT / "examples/python").glob("*.py"), *(ROOT / "test/python").glob("*.py")]
    tested = {line.strip() for file in files for line in file.read_text().splitlines()}
    quoted = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    assert quoted
    assert [line for line in "".join(quoted).splitlines() if line.strip() not in tested] == []
