"""Runs many jobs: in local processes, or on a Ray cluster."""

import concurrent.futures
import contextlib
import os
import re
import signal
import threading
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from ._engine import Job, Reply, execute

_RETRIES = 3


def _execute_again_if_killed(job: Job, stop: threading.Event | None = None) -> Reply:
    """A process that was killed from outside says nothing about its job."""
    for _ in range(_RETRIES):
        reply = execute(job, stop)
        if reply.code not in (-signal.SIGKILL, -signal.SIGTERM):
            return reply
    return execute(job, stop)


class Workers(Protocol):
    count: int
    """How many jobs run at a time."""

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Reply]]:
        """The position of each portable job, with its reply, as they end."""

    def close(self) -> None:
        """Ends the jobs that are still running."""


class _Local:
    def __init__(self, count: int) -> None:
        self.count = count
        self._stop = threading.Event()
        self._threads = concurrent.futures.ThreadPoolExecutor(count, "nform")

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Reply]]:
        started = [self._threads.submit(_execute_again_if_killed, job, self._stop) for job in jobs]
        for future in concurrent.futures.as_completed(started):
            yield started.index(future), future.result()

    def close(self) -> None:
        self._stop.set()
        self._threads.shutdown(cancel_futures=True)


class _Ray:
    """Ray runs a job again if its worker or its node dies."""

    def __init__(self, address: str, count: int | None, cores: int) -> None:
        try:
            import ray
        except ImportError as error:
            raise ImportError("a cluster needs Ray: install nform[ray]") from error
        self._ray: Any = ray
        self._connects = not self._ray.is_initialized()
        if self._connects:
            # Given anything else, Ray may start a server, which queries cloud metadata addresses.
            if not re.fullmatch(r"auto|(ray://)?[^\s/]+:\d+", address):
                raise ValueError(f"a cluster is 'HOST:PORT', 'auto' or 'local', not {address!r}")
            self._ray.init(address=address, log_to_driver=False)
        nodes = [int(n["Resources"].get("CPU", 0)) for n in self._ray.nodes() if n["Alive"]]
        # A job that asks for more than any node has would wait for ever.
        cores = max(1, min(cores, max(nodes, default=1)))
        self.count = count or max(1, sum(node // cores for node in nodes))
        self._task = self._ray.remote(num_cpus=cores, max_retries=_RETRIES)(
            _execute_again_if_killed
        )
        self._running: dict[Any, int] = {}

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Reply]]:
        waiting = list(enumerate(jobs))
        while waiting or self._running:
            while waiting and len(self._running) < self.count:
                position, job = waiting.pop(0)
                self._running[self._task.remote(job)] = position
            (done,), _ = self._ray.wait(list(self._running))
            yield self._running.pop(done), self._ray.get(done)

    def close(self) -> None:
        for task in self._running:
            self._ray.cancel(task)
        if self._connects:
            self._ray.shutdown()


@contextlib.contextmanager
def open_workers(
    cluster: str | None, count: int | None, *, cores: int, local_count: int
) -> Iterator[Workers]:
    """Workers for jobs that take `cores` each. Without `count`, a cluster is filled."""
    if count is not None and count < 1:
        raise ValueError("there must be at least one worker")
    address = (os.environ.get("RAY_ADDRESS") or cluster) if cluster == "auto" else cluster
    workers = (
        _Local(count or local_count)
        if address is None or address == "local"
        else _Ray(address, count, cores)
    )
    with contextlib.closing(workers):
        yield workers
