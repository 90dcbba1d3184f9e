import json
import re
import signal

import numpy as np
import pytest
from conftest import AXPY, MATMUL, floats, matmul_args, next_line, start_python, wait_for

import nform


def register_tiles(s):
    rows, lanes = s.param("rows", [1, 2, 4, 8]), s.param("lanes", range(4, 17, 4))
    s.require("lanes divides 16 and rows * lanes <= 32")
    op = s.match("linalg.matmul")
    s.tile(op, [rows, lanes, 1])
    s.vectorize(op)


VALID = {(r, n) for r in (1, 2, 4, 8) for n in (4, 8, 16) if r * n <= 32}


def tunable(schedule=register_tiles, **options):
    return nform.jit(MATMUL, schedule=schedule, threads=1, **options)


def points(tuning):
    return [(trial.params["rows"], trial.params["lanes"]) for trial in tuning.trials]


def stored(cache):
    return b"".join(path.read_bytes() for path in cache.glob("records/*.jsonl")).splitlines()


def test_tuning(cache, tmp_path, capsys):
    f, (a, b, c) = tunable(), matmul_args()
    tuning = nform.tune(f, a, b, c, trials=100, progress=True)
    assert sorted(points(tuning)) == sorted(VALID)
    assert all(trial.seconds for trial in tuning.trials)
    assert tuning.verdict.proved and tuning.best.seconds <= tuning.default_seconds
    assert f.compile() is tuning.kernel
    np.testing.assert_allclose(f(a, b, c), a @ b + c, atol=1e-5)
    assert "best" in capsys.readouterr().err
    figure = tuning.plot(tmp_path / "tuning.svg")
    assert len(figure.axes[0].collections[0].get_offsets()) == len(VALID)
    assert "Default schedule" in (tmp_path / "tuning.svg").read_text()

    # Another function with the same op takes over the records, and measures nothing.
    records = stored(cache)
    again = nform.tune(tunable(), a, b, c)
    assert (again.best.params, again.best.seconds) == (tuning.best.params, tuning.best.seconds)
    assert stored(cache) == records


def test_a_killed_search_resumes(cache):
    code = "import nform, test_tune as t; nform.tune(t.tunable(), *t.matmul_args())"
    with start_python(code) as python:
        wait_for(lambda: len(stored(cache)) >= 2)
        python.send_signal(signal.SIGKILL)
    (file,) = cache.glob("records/*.jsonl")
    kept = [json.loads(line) for line in stored(cache)][:2]
    noise = [kept[0] | {"version": 2, "id": "x"}, kept[0] | {"seconds": "fast"}, [], None]
    file.write_text("\n".join(map(json.dumps, [*noise, *kept])) + '\n{"version": 1, "kin')
    tuning = nform.tune(tunable(), *matmul_args(), trials=3)
    assert [trial.seconds for trial in tuning.trials[:2]] == [r["seconds"] for r in kept]
    assert len(set(points(tuning))) == 3
    assert json.loads(stored(cache)[-2])["params"] == tuning.trials[2].params


def test_an_empty_space():
    def contradiction(s):
        register_tiles(s)
        nonlocal line
        line = next_line()
        s.require("rows > 8")

    line = 0
    with pytest.raises(nform.EmptySpaceError, match="rows > 8") as raised:
        nform.tune(tunable(contradiction), *matmul_args())
    assert raised.value.diagnostics[0].line == line
    with pytest.raises(nform.EmptySpaceError, match="no values"):
        nform.tune(tunable(params={"lanes": 12}), *matmul_args())
    with pytest.raises(nform.EmptySpaceError, match="no options"):
        nform.Schedule().param("size", range(4, 4))
    with pytest.raises(nform.EmptySpaceError, match="no parameter"):
        nform.tune(tunable(lambda s: None), *matmul_args())


def test_sparse_constraints_and_the_conditions_of_steps(cache):
    def schedule(s):
        size = s.param("size", range(-4000, 4000))
        s.param("other", range(4000))
        s.require("size * size == 16 and other == 3 * size + 1000")
        s.tile(s.match("linalg.matmul"), [size])

    tuning = nform.tune(tunable(schedule), *matmul_args())
    assert [trial.params for trial in tuning.trials] == [{"size": 4, "other": 1012}]


def test_the_winner_is_proved_even_if_a_wrong_one_is_faster(cache):
    def drops_elements(s):
        lanes = s.param("lanes", [1])
        op = s.match("linalg.matmul")
        s.tile(op, [0, 0, lanes])
        s.step("transform.structured.vectorize $0 vector_sizes [1, 1, 1] : !transform.any_op", op)

    dynamic = re.sub(r"\d+x", "?x", MATMUL)
    f, (a, b, c) = nform.jit(dynamic, schedule=drops_elements), floats(*[(99, 99)] * 3)
    tuning = nform.tune(f, a, b, c)
    assert tuning.trials[0].seconds and tuning.best.schedule is None and tuning.verdict.proved
    np.testing.assert_allclose(f(a, b, c), a @ b + c, atol=1e-4)


def test_the_cost_model_guides_the_search():
    import optuna

    from nform._sampler import GuidedSampler
    from nform._space import Space

    s = nform.Schedule()
    for name in "xyz":
        s.param(name, range(1, 65))
    space = Space(s, {}, {})

    def cost(trial):
        point = [trial.suggest_int(name, 0, 63) + 1 for name in "xyz"]
        return float(np.square(np.log2(point) - [5, 2, 3.5]).sum())

    def best(sampler):
        study = optuna.create_study(sampler=sampler)
        study.optimize(cost, n_trials=25)
        return study.best_value

    assert best(GuidedSampler(space, 0)) < 0.2 < best(optuna.samplers.RandomSampler(0))


@nform.transform(requires="generic")
def rows_first(s, op):
    s.interchange(op, [0, 2, 1])


def test_autoschedule_of_a_linalg_op(cache):
    f, (a, b, c) = nform.jit(lambda a, b, c: a @ b, threads=1), floats((37, 20), (20, 50), 1)
    tuning = nform.autoschedule(f, a, b, c, trials=8, transforms=[rows_first])
    scripts = [str(trial.schedule) for trial in tuning.trials]
    assert len(set(scripts)) == 8 and all(trial.seconds for trial in tuning.trials)
    assert any("@rows_first" in script for script in scripts)
    assert not any("normalize" in script or "apply_" in script for script in scripts)
    assert tuning.verdict.proved
    np.testing.assert_allclose(f(a, b, c), a @ b, atol=1e-5)
    records = stored(cache)
    nform.autoschedule(f, a, b, c, trials=8, transforms=[rows_first])
    assert stored(cache) == records


def test_autoschedule_of_a_loop_nest(cache):
    f, (scale, a, b) = nform.jit(AXPY, threads=1), floats(1, (40, 30), (40, 30))
    tuning = nform.autoschedule(f, scale, a, b, trials=4)
    assert all(trial.seconds for trial in tuning.trials) and tuning.verdict.proved
    strict = [nform.apply(trial.schedule, AXPY, strict=True) for trial in tuning.trials]
    assert any(isinstance(verdict, nform.Refuted) for verdict in strict)
    expected = scale * a + b
    f(scale, a, b)
    np.testing.assert_array_equal(b, expected)
