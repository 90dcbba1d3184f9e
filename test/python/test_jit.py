import concurrent.futures
import errno
import importlib.util
import pathlib
import signal
import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from conftest import MATMUL, floats, matmul_args, next_line, start_python

import nform

needs_torch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="no PyTorch")


def copy(layout=""):
    kind = f"memref<?xf32{layout}>"
    return f"""
func.func @f(%from: {kind}, %to: {kind}) -> {kind} {{
  linalg.copy ins(%from : {kind}) outs(%to : {kind})
  return %to : {kind}
}}"""


STRIDED = ", strided<[?], offset: ?>"
PICK = """
func.func @f(%table: memref<4xi32>, %at: memref<i32>) -> i32 {
  %i = memref.load %at[] : memref<i32>
  %k = arith.index_cast %i : i32 to index
  %v = memref.load %table[%k] : memref<4xi32>
  %r = arith.divsi %i, %v : i32
  return %r : i32
}"""


@pytest.fixture(scope="module")
def axpy():
    return nform.jit(lambda a, b: 2 * a + b)


def address(array):
    return np.asarray(array).__array_interface__["data"][0]


def test_results_are_of_the_kind_of_the_arguments(axpy):
    a, b = floats((3, 5), (3, 5))
    for _ in range(2):
        for convert, kind in ((np.asarray, np.ndarray), (jnp.asarray, jax.Array)):
            result = axpy(convert(a), convert(b))
            assert isinstance(result, kind)
            np.testing.assert_array_equal(result, 2 * a + b)
    assert jax.jit(jnp.sum)(result) == pytest.approx((2 * a + b).sum(), rel=1e-5)


def test_new_types_and_shapes_are_traced_anew(axpy):
    cases = [np.arange(4, dtype=np.uint8) * 60, np.ones((0, 2), np.float32), np.float32(3)]
    for a in [*cases, jnp.arange(4, dtype=jnp.bfloat16), *cases]:
        result = axpy(a, a)
        assert result.dtype == a.dtype
        np.testing.assert_array_equal(result, 2 * a + a)


def test_nested_arguments_and_results():
    def f(weights, scale):
        return {"sum": (weights["a"] + weights["b"]) * scale, "big": [weights["a"] > 0, None]}

    weights = dict(zip("ab", floats(4, 4), strict=True))
    fast = nform.jit(f)
    for scale in (0.5, 4.0):
        jax.tree.map(np.testing.assert_array_equal, fast(weights, scale), f(weights, scale))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: jnp.concatenate([x[::-1, 1:], jnp.pad(x[:, :2], ((0, 0), (1, 2)))]).reshape(-1),
        lambda x: (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5),
        lambda x: jax.nn.gelu(x) + jnp.tril(x) + jnp.arange(6),
        lambda x: x[jnp.argmax(x, axis=0)],
        lambda x: jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (2, 2), (2, 2), "VALID"),
        jax.grad(lambda x: jnp.sum(jnp.tanh(x @ x.T))),
    ],
)
def test_common_ops_agree_with_jax(function):
    (x,) = floats((4, 6))
    np.testing.assert_allclose(nform.jit(function)(x), jax.jit(function)(x), atol=1e-5)


def test_an_unsupported_op_names_itself_and_its_line():
    line = next_line()
    f = nform.jit(lambda x: jnp.fft.fft(x))
    with pytest.raises(nform.UnsupportedError, match=f"test_jit.py:{line}:.*JAX's 'fft'"):
        f(*floats(4))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda a: a.astype(np.float16), r"must be float32\[3, 5\], not float16\[3, 5\]"),
        (lambda a: a.astype(">f4"), "must be float32"),
        (lambda a: a[:2], r"not float32\[2, 5\]"),
        (lambda a: a.ravel(), r"not float32\[15\]"),
        (np.asfortranarray, "argument 1 has a stride of .* pass a C-contiguous array"),
        (lambda a: np.frombuffer(bytes(61), np.float32, offset=1).reshape(3, 5), "not aligned"),
        (lambda a: "text", "is a str"),
        (lambda a: [a], "expected arguments like"),
        (np.ma.masked_invalid, "masked"),
    ],
)
def test_wrong_arguments(axpy, change, message):
    a, b = floats((3, 5), (3, 5))
    kernel = axpy.compile(a, b)
    kernel(a, b)
    with pytest.raises(nform.ArgumentError, match=message):
        kernel(a, change(b))


def test_arguments_that_jax_cannot_give(axpy):
    with pytest.raises(nform.ArgumentError, match="jax_enable_x64"):
        axpy(np.ones(2), np.ones(2))
    a = jnp.ones((3, 5))
    axpy(a, a)
    a.delete()
    with pytest.raises(nform.ArgumentError, match="cannot read an argument"):
        axpy(a, a)


def test_buffers_are_passed_and_returned_in_place():
    f, (source, target) = nform.jit(copy()), floats(5, 5)
    assert address(f(source, target)) == address(target)
    np.testing.assert_array_equal(target, source)
    # The view of an argument keeps that alive.
    np.testing.assert_array_equal(f(jnp.arange(3.0), np.empty(3, np.float32)), [0, 1, 2])
    with pytest.raises(nform.ArgumentError, match="argument 1 is read-only"):
        f(source, jnp.zeros(5))
    with pytest.raises(nform.ArgumentError, match="expected 2 arguments"):
        f(source)
    with pytest.raises(nform.ArgumentError, match=r"dim\(arg1, 0\) == 4"):
        f(source, target[:4])


def test_overlap_and_strides():
    f, data = nform.jit(copy(STRIDED)), np.arange(8, dtype=np.float32)
    f(data[::2], data[:0:-2])
    np.testing.assert_array_equal(data, [0, 6, 2, 4, 4, 2, 6, 0])
    with pytest.raises(nform.ArgumentError, match="argument 1 is written, and overlaps argument 0"):
        f(data[:4], data[3:7])
    with pytest.raises(nform.ArgumentError, match="overlaps itself"):
        f(data[:4], np.lib.stride_tricks.as_strided(data[7:], (4,), (0,)))
    nform.jit(copy(STRIDED), may_alias=True)(data[3:7], data[4:])
    np.testing.assert_array_equal(data[3:], [4] * 5)


def test_assumptions_are_checked():
    f = nform.jit(copy(), assume="dim(arg0, 0) mod 4 == 0")
    f(*floats(8, 8))
    with pytest.raises(nform.ArgumentError, match="break the assumption"):
        f(*floats(6, 6))


def test_scalars():
    f = nform.jit("""
func.func @f(%a: memref<4xf64>, %i: index, %x: f32, %n: i8) -> (f64, f32, i8) {
  %v = memref.load %a[%i] : memref<4xf64>
  return %v, %x, %n : f64, f32, i8
}""")
    a = np.arange(4.0)
    assert f(a, 3, 0.5, -2) == (3.0, 0.5, -2)
    assert f(a, np.int32(1), 2, 255) == (1.0, 2.0, -1)
    f(a, 3, 0.5, -2)
    for i, n, message in ((4, -2, "out of bounds"), (1.0, -2, "must be"), (3, 256, "does not fit")):
        with pytest.raises(nform.ArgumentError, match=message):
            f(a, i, 0.5, n)


def test_faults_that_depend_on_data_are_exceptions():
    f, table = nform.jit(PICK), np.array([5, 0, 1, 1], np.int32)
    with pytest.warns(RuntimeWarning, match="runs with checks"):
        assert f(table, np.array(3, np.int32)) == 3
    with pytest.raises(nform.KernelError, match=":5:.*out of bounds.*index 1000000000, size 4"):
        f(table, np.array(10**9, np.int32))
    with pytest.raises(nform.KernelError, match="division by zero"):
        f(table, np.array(1, np.int32))
    assert f(table, np.array(2, np.int32)) == 2


@pytest.mark.filterwarnings("ignore:.*runs with checks")
def test_faults_that_no_check_catches_are_exceptions():
    divide = nform.jit("""
func.func @f(%a: memref<2xi32>) -> i32 {
  %x = affine.load %a[0] : memref<2xi32>
  %y = affine.load %a[1] : memref<2xi32>
  %r = arith.divsi %x, %y : i32
  return %r : i32
}""")
    with pytest.raises(nform.KernelError):
        divide(np.array([-(2**31), -1], np.int32))
    assert divide(np.array([6, -2], np.int32)) == -3
    huge = nform.jit("""
func.func @f(%n: index, %x: f32) -> tensor<?xf32> {
  %r = tensor.splat %x[%n] : tensor<?xf32>
  return %r : tensor<?xf32>
}""")
    with pytest.raises(nform.KernelError, match="cannot allocate"):
        huge(2**47, 1.0)
    np.testing.assert_array_equal(huge(2, 1.0), [1, 1])


def test_other_faults_still_end_the_process():
    code = """
import conftest, ctypes, nform
nform.jit(conftest.MATMUL)(*conftest.matmul_args())
ctypes.string_at(8)
"""
    assert start_python(code).wait() == -signal.SIGSEGV


def test_an_argument_cannot_be_freed():
    f = nform.jit("func.func @f(%a: memref<f32>) { memref.dealloc %a : memref<f32>\n return }")
    with pytest.raises(nform.InputError, match="frees argument 0"):
        f(np.zeros((), np.float32))


def test_an_assertion_is_an_exception():
    f = nform.jit("""
func.func @f(%a: memref<i1>) {
  %ok = memref.load %a[] : memref<i1>
  cf.assert %ok, "not ok"
  return
}""")
    with pytest.warns(RuntimeWarning):
        assert f(np.array(True)) is None
    with pytest.raises(nform.KernelError, match="assertion failed: not ok"):
        f(np.array(False))


def upstream_bufferization(s):
    s.run_pass("one-shot-bufferize", {"bufferize-function-boundaries": True})


@pytest.mark.parametrize("schedule", [None, upstream_bufferization])
def test_an_input_is_written_only_if_it_is_donated(schedule):
    a, b, c = matmul_args()
    before = c.copy()
    expected = nform.jit(MATMUL, schedule=schedule)(a, b, c)
    np.testing.assert_allclose(expected, a @ b + c, atol=1e-5)
    np.testing.assert_array_equal(c, before)
    donating, immutable = nform.jit(MATMUL, schedule=schedule, donate=2), jnp.array(c)
    np.testing.assert_array_equal(donating(a, b, immutable), expected)
    np.testing.assert_array_equal(immutable, before)
    np.testing.assert_array_equal(donating(a, b, c), expected)
    assert schedule is None or not np.array_equal(c, before)


def test_a_result_is_not_its_argument():
    (a,) = floats(4)
    first, second = nform.jit(lambda x: (x, x))(a)
    a[:] = 0
    assert first.all() and second.all()


def wrong_tiling(s):
    tile = "transform.structured.tile_using_forall $0 tile_sizes [0, 0, 8]"
    kinds = "(!transform.any_op) -> (!transform.any_op, !transform.any_op)"
    s.step(f"{tile} : {kinds}", s.match("linalg.matmul"), results=2)


def test_a_wrong_schedule_is_not_proved():
    with pytest.raises(nform.VerdictError) as raised:
        nform.jit(MATMUL, schedule=wrong_tiling, prove=True).compile()
    assert isinstance(raised.value.verdict, nform.Refuted)
    assert isinstance(nform.jit(MATMUL).compile().verdict, nform.Passed)


def test_threads_share_a_function(axpy):
    inputs = [np.full((3, 5) if n % 2 else (7,), n, np.float32) for n in range(200)]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        results = list(pool.map(axpy, inputs, inputs))
    assert all((result == 3 * a).all() for result, a in zip(results, inputs, strict=True))


def test_builds_are_cached_and_damage_is_a_miss(cache):
    def builds():
        return {path.name: path.stat().st_ino for path in (cache / "builds").iterdir()}

    def run(**options):
        np.testing.assert_array_equal(nform.jit(copy(), **options)(*floats(1, 1)), *floats(1))
        return builds()

    first = run()
    assert run() == first
    for suffix in ("so", "json"):
        for path in (cache / "builds").glob(f"*.{suffix}"):
            half = path.read_bytes()[:50]
            path.unlink()
            path.write_bytes(half)
        assert run().keys() == first.keys()
        assert all(path.stat().st_size > 50 for path in (cache / "builds").iterdir())
    assert run(prove=True).keys() > first.keys()


def test_a_cache_that_cannot_be_written(cache):
    cache.write_text("a file")
    with pytest.warns(UserWarning, match="cannot write"):
        assert nform.jit(copy())(*floats(1, 1)).shape == (1,)


def test_a_cache_on_a_full_disk(cache, monkeypatch):
    write = pathlib.Path.write_bytes

    def write_half(path, content):
        if not path.is_relative_to(cache):
            return write(path, content)
        write(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pathlib.Path, "write_bytes", write_half)
    with pytest.warns(UserWarning, match="No space left"):
        np.testing.assert_array_equal(nform.jit(copy())(*floats(1, 1)), *floats(1))
    assert not list((cache / "builds").iterdir())


def test_processes_share_a_cache(cache):
    code = """
import nform, conftest, numpy as np
a, b, c = conftest.matmul_args()
assert np.allclose(nform.jit(conftest.MATMUL)(a, b, c), a @ b + c, atol=1e-5)
"""
    assert [python.wait() for python in [start_python(code), start_python(code)]] == [0, 0]


@needs_torch
def test_torch(axpy):
    import torch

    a = torch.arange(15.0).reshape(3, 5)
    for x in (a, a.bfloat16(), a):
        assert torch.equal(axpy(x, x), 3 * x)
    target = torch.zeros(5)
    assert nform.jit(copy())(a[1], target).data_ptr() == target.data_ptr()
    assert torch.equal(target, a[1])
    for wrong, message in ((a.T.contiguous().T, "stride"), (a.clone().requires_grad_(), "grad")):
        with pytest.raises(nform.ArgumentError, match=message):
            axpy(a, wrong)


ORDERS = [("nform", "jax"), ("jax", "nform")]
ORDERS += [
    pytest.param(o, marks=needs_torch)
    for o in [("nform", "jax", "torch"), ("torch", "jax", "nform")]
]


@pytest.mark.parametrize("order", ORDERS)
def test_import_order(order):
    """Each library runs its threads before the next one loads, and again afterwards."""
    uses = {
        "nform": "nform.jit(AXPY, schedule=lambda s: s.parallelize(*s.loops(1)))(x[0, :1], x, y)",
        "jax": "assert jax.jit(lambda a: a @ a)(x)[0, 0] == 256",
        "torch": "assert (torch.from_numpy(x) @ torch.from_numpy(x)).exp2().isinf().all()",
    }
    lines = ["from conftest import *", "x, y = np.ones((2, 256, 256), np.float32)"]
    lines += [f"import {name}; {uses[name]}" for name in order] + [uses[name] for name in order]
    lines += ["assert (y == 3).all() and 'libLLVM' not in open('/proc/self/maps').read()"]
    python = start_python("\n".join(lines), stderr=subprocess.PIPE)
    assert "fork" not in python.communicate()[1]
    assert python.returncode == 0


@pytest.mark.parametrize("mode", ["RTLD_GLOBAL", "RTLD_LOCAL"])
@pytest.mark.parametrize("is_first", [True, False])
def test_another_openmp_runtime(tmp_path, mode, is_first):
    """PyTorch brings one of its own. A copy of LLVM's under Intel's name stands in for that."""
    call = "nform.jit(AXPY, schedule=lambda s: s.parallelize(*s.loops(1)), threads=2)"
    call += "(x[0, :1], x, y)"
    start = "import ctypes, nform; from conftest import *; x, y = np.ones((2, 64, 64), np.float32)"
    maps = start_python(
        f"{start}; {call}; print(open('/proc/self/maps').read())", stdout=subprocess.PIPE
    ).communicate()[0]
    (runtime,) = {word for word in maps.split() if "/libomp" in word}
    with open(runtime, "rb") as original:
        other = tmp_path / "libiomp5.so"
        other.write_bytes(original.read().replace(b"libomp.so.5\0", b"libiomp5.so\0"))
    load = f"assert ctypes.CDLL('{other}', ctypes.{mode}).omp_get_max_threads() > 0"
    steps = [load, call] if is_first else [call, load]
    assert start_python("; ".join([start, *steps, call, "assert (y == 3).all()"])).wait() == 0
