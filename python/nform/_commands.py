"""The commands of the command line, as functions.

Each gives a verdict, and raises an `InputError` on bad input.
"""

import dataclasses
import os
import pathlib
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias, Unpack

from ._compare import trace_pair
from ._declare import Form, declarations, listed, name_of
from ._engine import Job, execute, time_limit
from ._options import Options, Params, add_options, add_params
from ._schedule import ScheduleLike, add_schedule, resolve
from ._text import Source
from ._verdict import Verdict

Target: TypeAlias = Literal["llvm", "object", "shared", "c", "ptx", "cuda", "opencl"]


def check(ir: Source, form: str | Form, **options: Unpack[Options]) -> Verdict:
    """Decides whether `ir` is in a form: `Passed`, or `Refuted` with each violation."""
    job = Job("check").operand("<ir>", ir).flag("--form", name_of(form))
    return add_options(job, options, [form]).run()


def normalize(
    ir: Source, form: str | Form, *, prove: bool = False, **options: Unpack[Options]
) -> Verdict:
    """Rewrites `ir` to a form. The result is the verdict's `output`."""
    job = Job("normalize").operand("<ir>", ir).flag("--form", name_of(form))
    return add_options(job.flag("--verify", prove), options, [form]).run()


def verify(
    before: Source | Callable[..., Any],
    after: Source | Callable[..., Any] | None = None,
    *args: Any,
    pipeline: str | None = None,
    **options: Unpack[Options],
) -> Verdict:
    """Proves that `after`, or each pass of `pipeline`, keeps what `before` computes.

    Two JAX functions are compared on all arguments like `args`, whose shapes may be symbolic.
    A refutation has the text of its `witness`, or of its `reproducer`, in `details`.
    """
    if (after is None) == (pipeline is None):
        raise TypeError("verify takes either `after` or `pipeline`")
    if callable(before) and callable(after):
        before, after, facts = trace_pair(before, after, args, options.get("reals", False))
        options["assume"] = [*listed(options.get("assume", ())), *facts]
    elif callable(before) or callable(after) or args:
        raise TypeError("verify takes two JAX functions and their arguments, or MLIR alone")
    job = Job("verify").operand("<before>", before).product("--witness", "witness")
    if after is not None:
        job.operand("<after>", after)
    else:
        job.flag("--pipeline", pipeline).product("--reproducer", "reproducer")
    reply = execute(add_options(job, options))
    reply.report["diagnostics"] = [
        entry for entry in reply.report["diagnostics"] if entry.get("file") not in job.products
    ]
    verdict = job.verdict(reply)
    evidence = {name: content.decode(errors="replace") for name, content in reply.files.items()}
    return dataclasses.replace(verdict, details={**verdict.details, **evidence})


def certify(
    rules: Form | Source | None = None,
    *,
    form: str | None = None,
    contract: str | None = None,
    **options: Unpack[Options],
) -> Verdict:
    """Certifies a `Form` or a `.nf` file, or a form or contract that is known by name."""
    job = Job("certify").flag("--form", form).flag("--contract", contract)
    if rules is not None:
        job.operand("<rules>.nf", declarations([rules]) if isinstance(rules, Form) else rules)
    return add_options(job, options).run()


def lint(
    schedule: ScheduleLike,
    payload: Source | Sequence[Source] = (),
    *,
    params: Params | None = None,
    strict: bool = False,
    **options: Unpack[Options],
) -> Verdict:
    """Checks a schedule: alone, or as it is written on each payload, with proofs."""
    payloads: tuple[Source, ...] = listed(payload)
    job = Job("lint").flag("--strict", strict)
    job.flags("--payload", [job.file(f"<payload {i}>", ir) for i, ir in enumerate(payloads)])
    with time_limit(options.get("timeout")):
        script = resolve(schedule, next(iter(payloads), None), options, params)
        return add_schedule(add_params(job, params), script, options, flag=None).run()


def apply(
    schedule: ScheduleLike,
    payload: Source,
    *,
    params: Params | None = None,
    prove: bool = False,
    explain: bool = False,
    strict: bool = False,
    **options: Unpack[Options],
) -> Verdict:
    """Inserts the enablers, unless `strict`, and applies a schedule. The IR is the `output`."""
    job = Job("apply").flag("--verify", prove).flag("--explain", explain).flag("--strict", strict)
    with time_limit(options.get("timeout")):
        add_schedule(job, resolve(schedule, payload, options, params), options, flag=None)
        return add_params(job.operand("<payload>", payload), params).run()


def compile(
    ir: Source,
    target: Target = "llvm",
    *,
    schedule: ScheduleLike | None = None,
    params: Params | None = None,
    prove: bool = False,
    cpu: str | None = None,
    to: str | os.PathLike[str] | None = None,
    assume_no_races: bool = False,
    **options: Unpack[Options],
) -> Verdict:
    """Emits code, as the `output` or `to` a file, which `object` and `shared` need."""
    if to is None and target in ("object", "shared"):
        raise TypeError(f"the target '{target}' is binary, and needs a file: pass `to`")
    job = Job("compile").operand("<ir>", ir).flag("--target", target).flag("--verify", prove)
    job.flag("--cpu", cpu).flag("-o", to and pathlib.Path(to).absolute())
    job.flag("--assume-no-races", assume_no_races)
    with time_limit(options.get("timeout")):
        script = None if schedule is None else resolve(schedule, ir, options, params)
        return add_schedule(add_params(job, params), script, options).run()
