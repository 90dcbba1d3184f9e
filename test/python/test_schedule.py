import subprocess
import sys

import numpy as np
import pytest
from conftest import AXPY, MATMUL, SHIFT, floats, next_line

import nform
from nform._engine import execute


def interchange(s):
    i, j = s.loops(2)
    s.interchange(i, j)


def place_of(diagnostics):
    return next((found.file, found.line) for found in diagnostics if found.file == __file__)


def test_enablers_are_inserted():
    verdict = nform.apply(interchange, AXPY, prove=True, explain=True)
    assert verdict.proved and "perfect-nest" in str(verdict)
    assert isinstance(nform.apply(interchange, AXPY, strict=True), nform.Refuted)


def test_handles_show_their_ops_and_forms():
    s = nform.Schedule(MATMUL)
    op = s.match("linalg.matmul")
    assert (op.ops, op.sizes) == (("linalg.matmul",), (32, 16, 24))
    assert "generic" not in op.forms
    s.tile(op, [8, 0, 5])
    s.interchange(op, [1, 0, 2])
    assert op.sizes == (16, 8, None)
    assert "generic" in op.forms and "linalg.generic; in " in repr(op)
    with pytest.raises(nform.ScheduleError, match="no payload"):
        print(nform.Schedule().root.forms)


def test_asking_a_handle_runs_only_the_new_steps(monkeypatch):
    schedules = []

    def record(job):
        schedules.append(job.files["<schedule>"].content.decode())
        return execute(job)

    monkeypatch.setattr("nform._progress.execute", record)
    s = nform.Schedule(MATMUL)
    op = s.match("linalg.matmul")
    s.tile(op, [8, 0, 0])
    assert op.sizes == op.sizes == (8, 16, 24)
    s.tile(op, [4, 0, 0])
    assert op.sizes == (4, 16, 24)
    assert [text.count("transform.nform.tile") for text in schedules] == [1, 1]


def test_a_failed_step_points_to_its_python_line():
    s = nform.Schedule()
    i, j = s.loops(2)
    line = next_line()
    s.interchange(i, j)
    verdict = nform.apply(s, SHIFT)
    assert isinstance(verdict, nform.Refuted)
    assert place_of(verdict.diagnostics) == (__file__, line)
    assert "a read would run before the write" in str(verdict)


def test_a_malformed_step_points_to_its_python_line():
    s = nform.Schedule()
    line = next_line()
    s.step("transform.no_such_op $0", s.root)
    with pytest.raises(nform.InputError) as raised:
        nform.lint(s)
    assert place_of(raised.value.diagnostics) == (__file__, line)


def test_a_match_must_find_something():
    with pytest.raises(nform.ScheduleError, match="there is no linalg.fill to match"):
        nform.jit(MATMUL, schedule=lambda s: s.match("linalg.fill")).compile()


def test_a_consumed_handle_is_stale():
    s = nform.Schedule()
    op = s.match("linalg.matmul")
    line = next_line()
    s.vectorize(op)
    with pytest.raises(nform.StaleHandleError, match=f"vectorize at .*:{line} consumed it"):
        s.tile(op, [4])
    with pytest.raises(nform.StaleHandleError, match="another schedule"):
        nform.Schedule().tile(s.match("scf.for"), [4])


def test_another_handle_to_a_consumed_op_is_stale():
    def schedule(s):
        first, second = s.match("linalg.matmul"), s.match("linalg.*")
        s.vectorize(first)
        s.tile(second, [4])

    with pytest.raises(nform.StaleHandleError, match="test_schedule.py"):
        nform.jit(MATMUL, schedule=schedule).compile()


def test_a_pass_makes_handles_stale():
    s = nform.Schedule(MATMUL)
    op = s.match("linalg.matmul")
    s.run_pass("linalg-generalize-named-ops")
    s.run_pass("canonicalize", {"max-iterations": 3, "top-down": True})
    assert s.match("linalg.*").ops == ("linalg.generic",)
    with pytest.raises(nform.StaleHandleError, match="run_pass"):
        s.vectorize(op)


def try_interchange(s):
    with s.attempt():
        interchange(s)
    with s.otherwise():
        s.unroll(s.loops([1])[0], 7)


def test_try_else():
    tried = nform.apply(try_interchange, AXPY, prove=True)
    assert tried.proved and tried.output == nform.apply(interchange, AXPY).output
    fallen_back = nform.apply(try_interchange, SHIFT, prove=True)
    assert fallen_back.proved and fallen_back.output.count("affine.store") == 7


def test_a_failed_attempt_is_undone_and_a_failed_else_is_not():
    s = nform.Schedule(SHIFT)
    (outside,) = s.loops(1)
    with s.attempt():
        with pytest.raises(nform.StaleHandleError, match="match its ops again"):
            s.unroll(outside)
        with s.attempt():
            s.unroll(s.loops([1])[0])
            assert len(s.match("affine.store").ops) == 7
        assert len(s.match("affine.store").ops) == 7
        s.match("linalg.matmul")
    assert nform.apply(s, SHIFT).output.count("affine.store") == 1
    with s.otherwise():
        interchange(s)
    assert isinstance(nform.apply(s, SHIFT), nform.Refuted)
    with pytest.raises(nform.ScheduleError, match="must follow an attempt"), s.otherwise():
        pass


def test_loop_transforms():
    def schedule(s):
        i, j = s.loops(2)
        outer, _ = s.tile([i, j], [8, 8])
        s.unroll(i, 2, jam=True)
        s.parallelize(outer)
        s.lower("loops")

    verdict = nform.apply(schedule, AXPY, prove=True)
    assert verdict.proved and "parallel" in verdict.output


@nform.transform(requires="generic", establishes="generic")
def rotate_and_tile(s, op, size):
    s.check(op, "generic")
    assert op.ops == ("linalg.generic",)
    s.interchange(op, [1, 0, 2])
    return s.tile(op, [size])[0]


def with_own_transform(s):
    op = s.match("linalg.matmul")
    loop = rotate_and_tile(s, op, s.param("size", [4, 8]))
    s.unroll(loop, 2)
    s.check(op, "generic")


def test_a_transform_gets_the_forms_that_it_requires():
    verdict = nform.apply(with_own_transform, MATMUL, prove=True, params={"size": 8})
    assert verdict.proved and "tensor<24x8xf32>" in verdict.output
    assert isinstance(nform.apply(with_own_transform, MATMUL, strict=True), nform.Refuted)


def test_an_attempt_in_a_transform():
    @nform.transform()
    def try_unroll(s, loop):
        with s.attempt():
            s.unroll(s.loops([1])[0])

    verdict = nform.apply(lambda s: try_unroll(s, *s.loops(1)), SHIFT, prove=True)
    assert verdict.proved and verdict.output.count("affine.store") == 7


def test_lint_catches_a_transform_that_breaks_its_promise():
    def lint(body):
        promising = nform.transform(establishes="generic")(body)
        return nform.lint(lambda s: promising(s, s.match("linalg.matmul")), MATMUL)

    assert lint(lambda s, op: s.normalize(op, "generic")).proved
    broken = lint(lambda s, op: s.tile(op, [4]))
    assert isinstance(broken, nform.Refuted) and "post-condition" in str(broken)


def test_a_saved_schedule_is_what_the_command_line_reads(tmp_path):
    s = nform.Schedule(MATMUL)
    with_own_transform(s)
    s.save(tmp_path / "s.mlir")
    expected = nform.apply(s, MATMUL).output
    command = [sys.executable, "-m", "nform", "apply", "s.mlir", "-", "--load", "s.nf"]
    done = subprocess.run(command, input=MATMUL, text=True, capture_output=True, cwd=tmp_path)
    assert done.stdout == expected
    nform.Schedule.load(tmp_path / "s.mlir").save(tmp_path / "again.mlir")
    assert (tmp_path / "again.mlir").read_text() == (tmp_path / "s.mlir").read_text()
    for path in tmp_path.glob("again.*"):
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert nform.apply(tmp_path / "again.mlir", MATMUL).output == expected


def test_names_stay_text():
    s = nform.Schedule()
    s.match('"]} in %root\né')
    assert "there is no" in str(nform.apply(s, MATMUL))
    with pytest.raises(nform.InputError, match="is no name"):
        s.param('a"> = 1', [1])
    with pytest.raises(TypeError, match="whole number"):
        s.tile(s.root, ["4] //"])


def product(a, b):
    return a @ b


@pytest.mark.parametrize(
    ("schedule", "reason"),
    [
        (
            lambda s: s.tile_and_fuse(s.match("linalg.matmul"), [0, 4, 6]),
            "again on each iteration",
        ),
        (
            lambda s: s.fuse(
                s.match("linalg.fill"), into=s.tile(s.match("linalg.matmul"), [0, 0, 6])[0]
            ),
            "could not fuse",
        ),
    ],
)
def test_a_fill_is_not_fused_into_the_loop_of_its_sum(schedule, reason):
    with pytest.raises(nform.ScheduleError, match=reason):
        nform.jit(product, schedule=schedule)(*floats((8, 12), (12, 8)))


def test_a_fill_is_fused_into_parallel_loops():
    a, b = floats((8, 12), (12, 8))
    f = nform.jit(product, schedule=lambda s: s.tile_and_fuse(s.match("linalg.matmul"), [2, 4]))
    np.testing.assert_array_equal(f(a, b), nform.jit(product)(a, b))


def test_interchange_keeps_the_order_of_a_float_sum():
    def schedule(s):
        s.interchange(s.match("linalg.generic"), [1, 0])

    (x,) = floats((5, 7))
    with pytest.raises(nform.ScheduleError, match="order of its reduction"):
        nform.jit(lambda x: x.sum(), schedule=schedule)(x)
    found = nform.jit(lambda x: x.sum(), schedule=schedule, reassociate=True)(x)
    np.testing.assert_allclose(found, x.sum(), atol=1e-5)
