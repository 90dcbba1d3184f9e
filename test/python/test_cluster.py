"""Many workers: local processes, and a Ray cluster of one node on the loopback interface."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading

import pytest
from conftest import engines_under, matmul_args, start_python, wait_for
from test_tune import points, stored, tunable

import nform

WRONG = nform.Form(
    "wrong", rules=[nform.Rule("swap", "arith.subi(const c, x)", "arith.subi(x, const c)")]
)


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # This keeps every one of Ray's servers on the loopback interface.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        import ray
        from ray._private import node, ray_constants

        assert not ray_constants.ENABLE_RAY_CLUSTER
        # With the dashboard and usage statistics off, Ray still starts this server, which asks
        # the metadata addresses of cloud providers where it runs.
        patch.setattr(node.Node, "start_api_server", lambda *args, **kwargs: None)
        context = ray.init(
            address="local",
            num_cpus=2,
            num_gpus=0,
            include_dashboard=False,
            object_store_memory=80 << 20,
            _node_ip_address="127.0.0.1",
            resources={"TPU": 0},  # Ray would look up a TPU's type at such an address too.
            _temp_dir=folder,
        )
        assert "dashboard" not in ray._private.worker._global_node.all_processes
        yield context.address_info["gcs_address"]
        ray.shutdown()


@contextlib.contextmanager
def one_worker_killed(on_ray):
    """Kills the first worker that is seen in the middle of a job."""
    killed = []

    def busy_workers():
        for parent, engine in engines_under(os.getpid()):
            with contextlib.suppress(OSError), open(f"/proc/{engine}/cmdline") as words:
                if re.search("--time|--shard", words.read()):
                    return parent if on_ray else engine

    def kill():
        killed.append(wait_for(busy_workers))
        os.kill(killed[0], signal.SIGKILL)

    thread = threading.Thread(target=kill, daemon=True)
    thread.start()
    yield
    assert killed and killed != [os.getpid()]


@pytest.fixture(params=["local", "ray"])
def address(request):
    return request.getfixturevalue("cluster") if request.param == "ray" else None


def test_no_trial_is_lost(address, cache):
    with one_worker_killed(address):
        tuning = nform.tune(tunable(), *matmul_args(), trials=4, workers=2, cluster=address)
    assert len(set(points(tuning))) == 4 and all(trial.seconds for trial in tuning.trials)
    assert len(stored(cache)) == 4 + 1 and tuning.verdict.proved


def test_no_shard_is_lost(address, tmp_path):
    def campaign(**how):
        verdict = nform.fuzz(form=WRONG, runs=120, seed=5, shards=3, **how)
        assert isinstance(verdict, nform.Refuted)
        found = verdict.details
        return found["programs"], found["changed"], sorted(f["id"] for f in found["findings"])

    with one_worker_killed(address):
        disturbed = campaign(cluster=address, folder=tmp_path)
    assert disturbed == campaign(folder=tmp_path / "calm") and disturbed[0] == 120
    assert campaign(cluster=address, folder=tmp_path) == disturbed
    assert (tmp_path / "report.html").exists()
    finding = next(tmp_path.glob("findings/*.mlir"))
    command = shlex.split(finding.read_text().splitlines()[0].removeprefix("// RUN: "))
    command = [sys.executable, "-m", *(finding if word == "%s" else word for word in command)]
    assert subprocess.run(command, capture_output=True).returncode == 1
    with pytest.raises(nform.InputError, match="3 shards, not 2"):
        nform.fuzz(form=WRONG, shards=2, folder=tmp_path)


def test_a_sound_form_passes():
    verdict = nform.fuzz(form="algebraic", runs=20)
    assert isinstance(verdict, nform.Passed) and verdict.details["programs"] == 20
    with pytest.raises(nform.InputError, match="did you mean"):
        nform.fuzz(form="algebraik")


def test_a_cluster_is_joined_by_its_address_and_left(cluster):
    code = f"""
import nform, ray
verdict = nform.fuzz(form="folded", runs=4, cluster={cluster!r})
assert verdict.details["programs"] == 4 and not ray.is_initialized()
"""
    assert start_python(code).wait() == 0


def test_ctrl_c_ends_all_workers(tmp_path):
    code = f"""
import nform, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    nform.fuzz(form="folded", time=3600, workers=2, folder={str(tmp_path)!r})
except KeyboardInterrupt:
    import conftest, os
    print(list(conftest.engines_under(os.getpid())))
"""
    with start_python(code, stdout=subprocess.PIPE) as python:
        wait_for(lambda: len(list(engines_under(python.pid))) == 2)
        python.send_signal(signal.SIGINT)
        assert python.communicate()[0] == "[]\n"
