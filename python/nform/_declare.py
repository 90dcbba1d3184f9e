"""Forms and rules, which stand for declarations of the `.nf` language."""

import dataclasses
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from ._errors import InputError
from ._text import Line, Origin, Text


def listed(given: object) -> tuple[Any, ...]:
    """One item, such as a string, stands for a list of it."""
    return tuple(given) if isinstance(given, list | tuple | set | frozenset) else (given,)


def checked_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][\w-]*", name, re.ASCII):
        raise InputError(f"{Origin.of_caller()}: {name!r} is no name: use letters, digits, - and _")
    return name


def _origin_field() -> Origin:
    return dataclasses.field(
        default_factory=Origin.of_caller, init=False, repr=False, compare=False
    )


def _lines(text: str, origin: Origin) -> Iterator[Line]:
    return (Line(part, origin) for part in text.split("\n"))


@dataclasses.dataclass(frozen=True)
class Rule:
    """A term rule: `pattern` becomes `result`, where the guard `when` holds."""

    name: str
    pattern: str
    result: str
    when: str | None = None
    _origin: Origin = _origin_field()


@dataclasses.dataclass(frozen=True)
class Form:
    """A normal form: what it forbids, and the rules that reach it.

    `clauses` holds any further clauses of the rule language, such as `use pass "cse"`.
    """

    name: str
    _: dataclasses.KW_ONLY
    extends: "Forms" = ()
    forbid: str | Sequence[str] = ()
    rules: Sequence[Rule] = ()
    clauses: str | Sequence[str] = ()
    _origin: Origin = _origin_field()

    def __post_init__(self) -> None:
        for name in (self.name, *(rule.name for rule in self.rules)):
            checked_name(name)

    def __str__(self) -> str:
        """The contents of a `.nf` file that declares it."""
        return declarations([self]).content.decode()


Forms: TypeAlias = str | Form | Sequence[str | Form]


def name_of(form: str | Form) -> str:
    return form.name if isinstance(form, Form) else checked_name(form)


def names_of(forms: Forms) -> str:
    return ", ".join(name_of(form) for form in listed(forms))


def declarations(forms: Iterable[object], contracts: Iterable[Line] = ()) -> Text:
    """A `.nf` file with each `Form` among `forms`, those that they extend, and `contracts`."""
    lines = [Line("version 1")]
    pending, done = list(forms), list[Form]()
    for form in pending:
        if not isinstance(form, Form) or form in done:
            continue
        done.append(form)
        pending += listed(form.extends)
        bases = names_of(form.extends)
        lines.append(Line(f"form {form.name}{bases and ' extends '}{bases} {{", form._origin))
        for clause in [*(f"forbid {site}" for site in listed(form.forbid)), *listed(form.clauses)]:
            lines += _lines(f"  {clause}", form._origin)
        for rule in form.rules:
            guard = f" if {rule.when}" if rule.when else ""
            equation = f"  rule {rule.name}: {rule.pattern} => {rule.result}{guard}"
            lines += _lines(equation, rule._origin)
        lines.append(Line("}", lines[-1].origin))
    return Text.of_lines([*lines, *contracts])
