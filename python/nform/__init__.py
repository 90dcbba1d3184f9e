"""Normal forms and proofs for MLIR transforms: JAX in, a short schedule, proved code out."""

from ._auto import autoschedule
from ._commands import apply, certify, check, compile, lint, normalize, verify
from ._declare import Form, Rule
from ._errors import (
    ArgumentError,
    EmptySpaceError,
    Error,
    InputError,
    KernelError,
    ScheduleError,
    StaleHandleError,
    UnsupportedError,
    VerdictError,
)
from ._fuzz import fuzz
from ._jit import Function, jit
from ._kernel import Kernel
from ._options import Options
from ._schedule import Schedule
from ._script import Handle, Param
from ._search import Trial, Tuning
from ._transform import transform
from ._tune import tune
from ._verdict import Diagnostic, Passed, Proved, Refuted, Unknown, Verdict

__all__ = [
    "ArgumentError",
    "Diagnostic",
    "EmptySpaceError",
    "Error",
    "Form",
    "Function",
    "Handle",
    "InputError",
    "Kernel",
    "KernelError",
    "Options",
    "Param",
    "Passed",
    "Proved",
    "Refuted",
    "Rule",
    "Schedule",
    "ScheduleError",
    "StaleHandleError",
    "Trial",
    "Tuning",
    "Unknown",
    "UnsupportedError",
    "Verdict",
    "VerdictError",
    "apply",
    "autoschedule",
    "certify",
    "check",
    "compile",
    "fuzz",
    "jit",
    "lint",
    "normalize",
    "transform",
    "tune",
    "verify",
]

# Tracebacks and pickles then show the public name.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
