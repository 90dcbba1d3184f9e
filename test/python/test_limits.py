"""One timeout bounds one call, and no call starts a server."""

import sys
import types

import pytest
from conftest import MATMUL

import nform
from nform import _engine, _workers


def test_the_jobs_of_one_call_share_its_timeout(monkeypatch, cache):
    """On a clock that each job moves on by 100 seconds."""
    given, clock, words_for_now = [], [0.0], _engine._words_for_now

    def watch(job):
        words = words_for_now(job)
        given.append(float([w for w in words if w.startswith("--timeout=")][-1].split("=")[1]))
        clock[0] += 100
        return words

    monkeypatch.setattr(_engine, "time", types.SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(_engine, "_words_for_now", watch)
    nform.jit(MATMUL, timeout=1000).compile()
    assert given == [1000, 500, 800]
    given.clear()
    nform.apply(lambda s: s.match("linalg.matmul").ops, MATMUL, timeout=1000)
    assert given == [1000, 900]


class ConnectedError(Exception):
    pass


@pytest.mark.parametrize(
    ("cluster", "variable", "joined"),
    [
        ("local", "", None),
        ("auto", "local", None),
        ("auto", "", "auto"),
        ("auto", "head:6379", "head:6379"),
        ("ray://head:10001", "local", "ray://head:10001"),
        ("", "", ValueError),
        ("local://", "", ValueError),
    ],
)
def test_ray_is_only_ever_joined(monkeypatch, cluster, variable, joined):
    def init(address, **rest):
        raise ConnectedError(address)

    stand_in = types.SimpleNamespace(is_initialized=lambda: False, init=init)
    monkeypatch.setitem(sys.modules, "ray", stand_in)
    monkeypatch.setenv("RAY_ADDRESS", variable)
    try:
        with _workers.open_workers(cluster, 1, cores=1, local_count=1):
            outcome = None
    except ConnectedError as error:
        outcome = error.args[0]
    except ValueError:
        outcome = ValueError
    assert outcome == joined
