"""The inputs of commands: text from the user, and text that was generated from Python lines."""

import dataclasses
import hashlib
import os
import pathlib
import sys
import types
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from ._errors import InputError
from ._verdict import Diagnostic

Source: TypeAlias = str | bytes | os.PathLike[str]
"""Text, bytecode, or a file: a path object, or one line that ends in a usual suffix."""

_SUFFIXES = (".mlir", ".mlirbc", ".nf")


def as_path(source: Source) -> pathlib.Path | None:
    if isinstance(source, os.PathLike):
        return pathlib.Path(source)
    if not isinstance(source, str | bytes):
        raise TypeError(f"expected text, bytes or a path, not {type(source).__name__}")
    is_name = isinstance(source, str) and source.endswith(_SUFFIXES) and "\n" not in source
    return pathlib.Path(str(source)) if is_name else None


def quote(text: str) -> str:
    """A string literal for MLIR."""
    spelled = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}"
        for byte in text.encode(errors="replace")
    )
    return f'"{"".join(spelled)}"'


class Origin(NamedTuple):
    """A place in the user's Python."""

    file: str
    line: int
    column: int

    @staticmethod
    def of_caller() -> "Origin":
        """The innermost frame outside this package."""
        frame: types.FrameType = sys._getframe(1)
        inside = (__package__, "contextlib", "dataclasses")
        while frame.f_back and (frame.f_globals.get("__name__", "").partition(".")[0] in inside):
            frame = frame.f_back
        column = list(frame.f_code.co_positions())[frame.f_lasti // 2][2] or 0
        return Origin(frame.f_code.co_filename, frame.f_lineno, column + 1)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Line(NamedTuple):
    """A line of generated text."""

    text: str
    origin: Origin | None = None
    rewording: tuple[str, str] | None = None
    """Part of a message that the line can cause, and a message that suits its origin better."""


@dataclasses.dataclass(frozen=True)
class Text:
    """The contents of a file that a command reads."""

    content: bytes
    key: str
    """Equal for texts that differ only in their locations."""
    lines: tuple[Line, ...] = ()
    path: str | None = None

    @staticmethod
    def read(source: Source) -> "Text":
        path = as_path(source)
        try:
            data = path.read_bytes() if path else source
        except OSError as error:
            raise InputError(f"{path}: cannot read: {error.strerror}") from error
        content = data if isinstance(data, bytes) else str(data).encode(errors="replace")
        return Text(content, hashlib.sha256(content).hexdigest(), (), str(path) if path else None)

    @staticmethod
    def of_lines(lines: Iterable[Line]) -> "Text":
        kept = tuple(lines)
        plain = Text.read("".join(line.text + "\n" for line in kept).encode(errors="replace"))
        return dataclasses.replace(plain, lines=kept)

    def relocate(self, found: Diagnostic) -> Diagnostic:
        """Moves a diagnostic on this text to where the text came from."""
        origin = self.lines[found.line - 1].origin if 0 < found.line <= len(self.lines) else None
        if origin:
            return dataclasses.replace(found, **origin._asdict())
        return dataclasses.replace(found, file=self.path or found.file)

    def explain(self, found: Diagnostic) -> Diagnostic:
        for line in self.lines:
            if (
                line.rewording
                and line.origin == (found.file, found.line, found.column)
                and line.rewording[0] in found.message
            ):
                return dataclasses.replace(found, message=line.rewording[1])
        return found
