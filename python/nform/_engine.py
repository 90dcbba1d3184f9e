"""Runs a command in a child process.

The engine is the command line's own program. Keeping it out of the interpreter means that its
LLVM never meets that of JAX or PyTorch, that a pass which crashes takes nothing with it, and that
the verifier forks a process with no foreign threads. `subprocess` starts it with vfork and exec.
"""

import contextlib
import contextvars
import dataclasses
import functools
import hashlib
import json
import math
import os
import pathlib
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any

from ._errors import InputError, UnsupportedError
from ._text import Source, Text, as_path
from ._verdict import Diagnostic, Passed, Proved, Refuted, Unknown, Verdict

ENGINE = pathlib.Path(__file__).parent / "nform-engine"
_VERDICTS = {kind.name: kind for kind in (Proved, Passed, Refuted, Unknown)}
_BAD_INPUT = 2


@functools.cache
def processor() -> str:
    """This machine's CPU model, and a digest of its instruction set."""
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", pathlib.Path("/proc/cpuinfo").read_text(), re.M))
    traits = ("cpu family", "model", "CPU implementer", "CPU part", "flags", "Features")
    return f"{fields.get('model name', os.uname().machine)} {digest(*map(fields.get, traits))[:8]}"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@dataclasses.dataclass
class Reply:
    """How a job ended. A negative `code` is a signal."""

    code: int
    report: dict[str, Any]
    files: dict[str, bytes]
    folder: str = ""
    """Where it ran, which is gone."""
    processor: str = dataclasses.field(default_factory=processor)


class Job:
    """A command and the files that it reads.

    It runs in a folder of its own. A `portable` one names no file outside that, so that it can be
    cached, or sent to another machine.
    """

    def __init__(self, command: str, *, portable: bool = False) -> None:
        self.words = [command, "--format=json"]
        self.files: dict[str, Text] = {}
        self.products: list[str] = []
        self.portable = portable

    def file(self, name: str, source: Source | Text) -> str:
        """The word for `source`, which is called `name` unless it is a file already."""
        if not isinstance(source, Text):
            path = as_path(source)
            if path and not self.portable:
                return str(path.absolute())
            source = Text.read(source)
        self.files[name] = source
        return name

    def operand(self, name: str, source: Source | Text) -> "Job":
        self.words.append(self.file(name, source))
        return self

    def flag(self, name: str, value: object = True) -> "Job":
        """Adds a switch for True, a flag with its value, or nothing for None and False."""
        if value is not None and value is not False:
            self.words.append(name if value is True else f"{name}={value}")
        return self

    def flags(self, name: str, values: Iterable[object]) -> "Job":
        self.words += (f"{name}={value}" for value in values)
        return self

    def product(self, flag: str, name: str) -> "Job":
        """Has the command write a file or folder, which comes back in the reply."""
        self.products.append(name)
        return self.flag(flag, name)

    def move(self, name: str, path: str) -> None:
        """Has the command read one of its files from `path`, which holds the same."""
        self.files[path] = self.files.pop(name)
        self.words = [
            word.removesuffix(name) + path if word.split("=", 1)[-1] == name else word
            for word in self.words
        ]

    def key(self) -> str:
        """Equal for jobs that do the same, wherever their sources stand."""
        return digest(self.words, sorted((name, text.key) for name, text in self.files.items()))

    def verdict(self, reply: Reply) -> Verdict:
        """Raises an `InputError` on bad input."""
        details = dict(reply.report)
        diagnostics = tuple(map(self.locate, details.pop("diagnostics")))
        if reply.code == _BAD_INPUT:
            unsupported = any(found.code == "not-lowered" for found in diagnostics)
            raise (UnsupportedError if unsupported else InputError)("", diagnostics)
        kind = _VERDICTS[details.pop("verdict")]
        return kind(diagnostics, tuple(details.pop("assumptions", ())), details)

    def locate(self, entry: dict[str, Any]) -> Diagnostic:
        """A diagnostic on generated text is moved to the Python line that generated it."""
        found = Diagnostic(
            entry["severity"],
            entry["message"],
            entry.get("file"),
            entry.get("line", 0),
            entry.get("column", 0),
            entry.get("code"),
        )
        for text in self.files.values():
            found = text.explain(found)
        text_at_fault = self.files.get(found.file or "")
        return text_at_fault.relocate(found) if text_at_fault else found

    def run(self) -> Verdict:
        return self.verdict(execute(self))


_deadline: contextvars.ContextVar[float] = contextvars.ContextVar("deadline", default=math.inf)


@contextlib.contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Makes the jobs that this thread runs in the block share one `timeout`."""
    end = math.inf if seconds is None else time.monotonic() + seconds
    token = _deadline.set(min(end, _deadline.get()))
    try:
        yield
    finally:
        _deadline.reset(token)


def _words_for_now(job: Job) -> list[str]:
    """With only the time that is left. Of several `--timeout` flags, the last counts."""
    left = max(_deadline.get() - time.monotonic(), 1e-3)
    own = [word.partition("=")[2] for word in job.words if word.startswith("--timeout=")]
    return [*job.words, f"--timeout={left}"] if own and left < float(own[-1]) else job.words


def _wait(process: "subprocess.Popen[bytes]", stop: threading.Event | None) -> tuple[bytes, bytes]:
    """Ends the process and all its children if the wait ends early, as on Ctrl-C."""
    try:
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.communicate(timeout=0.1)
            if stop and stop.is_set():
                raise KeyboardInterrupt
    finally:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _parse_report(code: int, printed: bytes, complaints: bytes) -> dict[str, Any]:
    # A schedule's `transform.print` writes to standard output too, before the report.
    start = printed.rfind(b"\n{\n") + 1
    if code >= 0:
        with contextlib.suppress(ValueError):
            return dict(json.loads(printed[start:]))
    cause = signal.strsignal(-code) if code < 0 else f"exit {code}"
    last_words = complaints.decode(errors="replace").strip()[-1000:]
    crash = {"severity": "error", "message": f"nform crashed ({cause}) {last_words}".strip()}
    return {"verdict": "unknown", "diagnostics": [crash | {"code": "crash"}]}


def execute(job: Job, stop: threading.Event | None = None) -> Reply:
    """Runs a job to its end, or until `stop` is set. The GIL is free meanwhile."""
    if any("\0" in word for word in job.words):
        raise InputError("an option holds a null character")
    with tempfile.TemporaryDirectory(prefix="nform-") as name:
        folder = pathlib.Path(name).resolve()
        for file, text in job.files.items():
            if os.path.isabs(file):
                continue
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(text.content)
        with subprocess.Popen(
            [ENGINE, *_words_for_now(job)],
            cwd=folder,
            env=os.environ | {"NFORM_PARENT": str(os.getpid()), "TMPDIR": name},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            printed, complaints = _wait(process, stop)
        made = [path for top in job.products for path in [folder / top, *(folder / top).rglob("*")]]
        files = {str(p.relative_to(folder)): p.read_bytes() for p in made if p.is_file()}
    report = _parse_report(process.returncode, printed, complaints)
    return Reply(process.returncode, report, files, str(folder))
