"""What a command has to say."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal, NoReturn


@dataclasses.dataclass(frozen=True)
class Diagnostic:
    """One finding. A note belongs to the error or warning before it."""

    severity: Literal["error", "warning", "note"]
    message: str
    file: str | None = None
    line: int = 0
    column: int = 0
    code: str | None = None

    def __str__(self) -> str:
        place = (self.file or "nform") + (f":{self.line}:{self.column}" if self.line else "")
        return f"{place}: {self.severity}: {self.message}" + (
            f" [{self.code}]" if self.code else ""
        )


def describe(diagnostics: Iterable[Diagnostic]) -> str:
    return "\n".join(map(str, diagnostics))


@dataclasses.dataclass(frozen=True, repr=False)
class Verdict:
    """The answer of a command: a `Proved`, `Passed`, `Refuted` or `Unknown`.

    It has no truth value, since "not refuted" is not "proved".
    """

    name: ClassVar[str]
    diagnostics: tuple[Diagnostic, ...] = ()
    assumptions: tuple[str, ...] = ()
    details: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """The command's further JSON fields, such as `steps` and `proved_through`."""

    @property
    def proved(self) -> bool:
        return isinstance(self, Proved)

    @property
    def output(self) -> str:
        """The IR or code that the command made. Raises a `VerdictError` if it made none."""
        from ._errors import VerdictError

        if "output" not in self.details:
            raise VerdictError("there is no output", self)
        return str(self.details["output"])

    def __bool__(self) -> NoReturn:
        raise TypeError(
            f"a verdict is no boolean (this one is '{self.name}'): use .proved, isinstance or match"
        )

    def __repr__(self) -> str:
        return f"<nform.{type(self).__name__}: {len(self.diagnostics)} diagnostics>"

    def __str__(self) -> str:
        assumed = (f"assuming: {fact}" for fact in self.assumptions)
        return "\n".join([self.name, *map(str, self.diagnostics), *assumed])


class Proved(Verdict):
    """It holds for every input, under `assumptions`."""

    name = "proved"


class Passed(Verdict):
    """Nothing was found, and no proof was asked for."""

    name = "passed"


class Refuted(Verdict):
    """It is violated; the diagnostics hold the witness."""

    name = "refuted"


class Unknown(Verdict):
    """It could not be decided; the diagnostics say why."""

    name = "unknown"
