"""The build cache. An entry appears whole or not at all, so processes share it without locks."""

import contextlib
import functools
import hashlib
import json
import os
import pathlib
import tempfile
import uuid
import warnings

from ._engine import ENGINE, Job, Reply, digest, execute, processor

_VERSION = 1


def write_whole(path: pathlib.Path, content: bytes) -> None:
    """Leaves all of `content` at `path`, or what was there before."""
    path = path.resolve()
    temporary = path.with_name(f".nform-{uuid.uuid4().hex}")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@functools.cache
def _stand_in() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="nform-")


def folder(kind: str) -> pathlib.Path:
    """Where to keep builds or records: in `$NFORM_CACHE`, or the user's cache."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    path = pathlib.Path(os.environ.get("NFORM_CACHE") or f"{home}/nform", kind).absolute()
    with contextlib.suppress(OSError):
        path.mkdir(parents=True, exist_ok=True)
        if os.access(path, os.W_OK):
            return path
    warnings.warn(f"cannot write to {path}; {kind} last only for this process", stacklevel=2)
    path = pathlib.Path(_stand_in().name, kind)
    path.mkdir(exist_ok=True)
    return path


@functools.cache
def _engine_identity() -> str:
    return hashlib.sha256(ENGINE.read_bytes()).hexdigest()


def _find(entry: pathlib.Path) -> tuple[Reply, pathlib.Path | None] | None:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(entry.read_bytes())
        name = stored["product"]
        if stored["version"] != _VERSION or stored["sum"] != digest(entry.name, stored["report"]):
            return None
        if name is None:
            return Reply(0, stored["report"], {}), None
        if hashlib.sha256(entry.with_name(name).read_bytes()).hexdigest() + ".so" == name:
            return Reply(0, stored["report"], {}), entry.with_name(name)
    return None


def run_cached(job: Job) -> tuple[Reply, pathlib.Path | None]:
    """The reply to a portable job, and the file of its product. Only success is kept."""
    builds = folder("builds")
    cores = len(os.sched_getaffinity(0))  # The default schedule depends on them.
    entry = builds / f"{digest(_VERSION, _engine_identity(), processor(), cores, job.key())}.json"
    if found := _find(entry):
        return found
    reply = execute(job)
    if reply.code != 0:
        return reply, None
    product = None
    for content in reply.files.values():
        # Named by content, so that two processes that race cannot mix their entries.
        product = builds / f"{hashlib.sha256(content).hexdigest()}.so"
        try:
            write_whole(product, content)
        except OSError as error:
            warnings.warn(f"cannot write to {builds}: {error.strerror}", stacklevel=2)
            product = pathlib.Path(_stand_in().name, product.name)
            write_whole(product, content)
            return reply, product
    stored = {
        "version": _VERSION,
        "product": product and product.name,
        "report": reply.report,
        "sum": digest(entry.name, reply.report),
    }
    with contextlib.suppress(OSError):  # A full disk costs only the next build.
        write_whole(entry, json.dumps(stored).encode())
    return reply, product
