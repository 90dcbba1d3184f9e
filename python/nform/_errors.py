"""The package's exceptions."""

from ._verdict import Diagnostic, Verdict, describe


class Error(Exception):
    """The base of all that nform raises."""

    def __init__(self, message: str = "", diagnostics: tuple[Diagnostic, ...] = ()) -> None:
        super().__init__(message, diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.args[0], describe(self.diagnostics)]))


class InputError(Error, ValueError):
    """Bad IR, rules or options: what the command line ends with exit code 2."""


class UnsupportedError(InputError):
    """The function uses an op or a type that nform cannot compile."""


class ArgumentError(Error, TypeError, ValueError):
    """An argument has the wrong dtype, shape or layout, or overlaps another."""


class ScheduleError(Error):
    """A schedule is malformed, or one of its steps failed."""


class StaleHandleError(ScheduleError):
    """A handle was used after its ops were consumed."""


class EmptySpaceError(ScheduleError):
    """No values of the parameters meet the constraints."""


class KernelError(Error):
    """Compiled code failed one of its run-time checks, or faulted."""


class VerdictError(Error):
    """The work needed a better verdict than `verdict`."""

    def __init__(self, message: str, verdict: Verdict) -> None:
        super().__init__(f"{message}: the verdict is {verdict.name}", verdict.diagnostics)
        self.verdict = verdict
        self._message = message

    def __reduce__(self) -> tuple[type["VerdictError"], tuple[str, Verdict]]:
        return type(self), (self._message, self.verdict)


def failure_of(what: str, verdict: Verdict) -> Error:
    """The exception for a schedule that gave no result."""
    errors = [found for found in verdict.diagnostics if found.severity == "error"]
    if any(found.code == "empty-space" for found in errors):
        return EmptySpaceError(what, verdict.diagnostics)
    if any("invalidated" in found.message for found in errors):
        return StaleHandleError(what, verdict.diagnostics)
    if verdict.name == "refuted" and not any(found.code == "miscompile" for found in errors):
        return ScheduleError(what, verdict.diagnostics)
    return VerdictError(what, verdict)
