"""The options that all commands share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeAlias, TypedDict

from ._declare import Form, declarations, listed
from ._engine import Job
from ._text import Line, Source

Params: TypeAlias = Mapping[str, int | str]


class Options(TypedDict, total=False):
    """Keyword arguments that stand for the command line's shared flags."""

    fma: bool
    reassociate: bool
    reals: bool
    may_alias: bool
    prove_until: Literal["loops", "bufferized"]
    assume: str | Sequence[str]
    load: Source | Form | Sequence[Source | Form]
    timeout: float
    budget: int
    memory: int
    threads: int


_FLAGS = {name: "--" + name.replace("_", "-") for name in Options.__annotations__}


def check_options(options: Options) -> None:
    for name in options.keys() - _FLAGS.keys():
        raise TypeError(f"unknown option {name!r}; there are {', '.join(_FLAGS)}")


def add_options(
    job: Job, options: Options, forms: Iterable[object] = (), contracts: Sequence[Line] = ()
) -> Job:
    """Adds the flags, and loads each `Form` among `forms`, and `contracts`."""
    check_options(options)
    for name, value in sorted(options.items()):
        if name not in ("assume", "load"):
            job.flag("-j" if name == "threads" else _FLAGS[name], value)
    job.flags("--assume", listed(options.get("assume", ())))
    loaded: tuple[Source | Form, ...] = listed(options.get("load", ()))
    for number, source in enumerate(loaded):
        if not isinstance(source, Form):
            job.flag("--load", job.file(f"<rules {number}>.nf", source))
    declared = declarations([*forms, *loaded], contracts)
    if len(declared.lines) > 1:
        job.flag("--load", job.file("<declarations>.nf", declared))
    return job


def add_params(job: Job, params: Params | None) -> Job:
    return job.flags(
        "--param", (f"{name}={value}" for name, value in sorted((params or {}).items()))
    )
