"""Tuning records: a file of JSON lines for each function, search and processor."""

import contextlib
import fcntl
import json
import os
import pathlib
from typing import Any

_VERSION = 1


class Records:
    """Lines are only appended, so a process that is killed tears at most its last one.

    A line that is torn, or of another version, is passed over.
    """

    def __init__(self, path: pathlib.Path) -> None:
        self.path = path

    def read(self, kind: str) -> list[dict[str, Any]]:
        found = []
        for line in self.path.read_bytes().splitlines() if self.path.exists() else []:
            with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
                record = json.loads(line)
                if record["version"] == _VERSION and record["kind"] == kind and _is_whole(record):
                    found.append(record)
        return found

    def append(self, kind: str, **fields: object) -> None:
        line = json.dumps({"version": _VERSION, "kind": kind, **fields}, sort_keys=True)
        with self.path.open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            size = os.fstat(file.fileno()).st_size
            is_torn = size and os.pread(file.fileno(), 1, size - 1) != b"\n"
            file.write(b"\n" * bool(is_torn) + line.encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())


def _is_time(seconds: object) -> bool:
    return seconds is None or (isinstance(seconds, float) and 0 < seconds < float("inf"))


def _is_whole(record: dict[str, Any]) -> bool:
    if record["kind"] == "final":
        times = record["seconds"]
        return isinstance(times, dict) and all(map(_is_time, times.values()))
    point = record["point"]
    return (
        isinstance(record["id"], str)
        and isinstance(record["error"], str | None)
        and _is_time(record["seconds"])
        and isinstance(point, dict)
        and all(type(choice) is int for choice in point.values())
    )
