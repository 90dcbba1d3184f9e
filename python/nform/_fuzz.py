"""`nform.fuzz`: a campaign in shards, here or on a cluster."""

import contextlib
import json
import os
import pathlib
import re
import shutil
import tempfile
from collections.abc import Sequence
from typing import Literal, Unpack

from ._cache import write_whole
from ._declare import Form, listed, name_of
from ._engine import Job, Reply
from ._errors import InputError
from ._options import Options, Params, add_params
from ._schedule import ScheduleLike, add_schedule, resolve
from ._text import Source, Text
from ._verdict import Verdict
from ._workers import open_workers

_SHIPPED = "shard"
_STATE = "campaign.json"


def _ship(job: Job, place: pathlib.Path) -> Job:
    """Has the job go on from what an earlier run of its shard left."""
    for path in place.rglob("*"):
        if path.is_file():
            job.file(f"{_SHIPPED}/{path.relative_to(place)}", Text.read(path))
    return job.product("-o", _SHIPPED)


def _keep_inputs(job: Job, top: pathlib.Path) -> dict[str, str]:
    """Saves the job's texts, which the commands that reproduce findings name, and says where."""
    places = {}
    for name, text in job.files.items():
        path = top / "inputs" / text.key[:8] / re.sub("[<>]", "", name).replace(" ", "-")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, text.content)
        places[name] = str(path)
    return places


def _store(reply: Reply, place: pathlib.Path, inputs: dict[str, str]) -> None:
    # The state comes last, so that it never lists a finding that is not there.
    for name in sorted(reply.files, key=lambda name: name.endswith(_STATE)):
        content = reply.files[name]
        for shipped, kept in inputs.items():
            spelled = json.dumps(kept)[1:-1] if name.endswith(".json") else kept
            content = content.replace(
                os.fsencode(f"{reply.folder}/{shipped}"), os.fsencode(spelled)
            )
        path = place / pathlib.PurePath(name).relative_to(_SHIPPED)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)


def fuzz(
    *,
    form: str | Form | None = None,
    contract: str | None = None,
    pipeline: str | None = None,
    schedule: ScheduleLike | None = None,
    params: Params | None = None,
    corpus: Source | Sequence[Source] = (),
    seed: int = 1,
    runs: int | None = None,
    time: float | None = None,
    folder: str | os.PathLike[str] | None = None,
    baseline: str | os.PathLike[str] | None = None,
    oracle: Literal["interpreter", "prover", "compiled"] | None = None,
    shards: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    **options: Unpack[Options],
) -> Verdict:
    """Tests a form, a contract, a pipeline or a schedule on generated programs.

    The verdict's `details` have the counts, and the shrunk `findings`.

    Args:
        corpus: Programs to mutate, in place of generated ones.
        runs: How many programs, in all shards together.
        time: The seconds that each shard may take.
        folder: Keeps the campaign and its `report.html`. The same call resumes it.
            Without one, a campaign with findings stays in a new temporary folder.
        baseline: A file of known findings, which do not count.
        shards: Into how many parts to cut it; by default one for each worker.
        workers: How many shards run at a time; by default one for each core.
        cluster: The address of a Ray cluster to run them on.
    """
    if (form, contract, pipeline, schedule) == (None,) * 4:
        raise TypeError("fuzz needs a form, a contract, a pipeline or a schedule")
    if shards is not None and shards < 1:
        raise ValueError("there must be at least one shard")
    script = None if schedule is None else resolve(schedule, None, options, params)
    options = {"threads": 1} | options
    if isinstance(form, Form):
        options["load"] = [*listed(options.get("load", ())), form]
    programs: tuple[Source, ...] = listed(corpus)

    def shard_job(number: int, count: int, place: pathlib.Path) -> Job:
        job = Job("fuzz", portable=cluster is not None).flag("--shard", f"{number}/{count}")
        job.flag("--form", form and name_of(form)).flag("--contract", contract)
        job.flag("--pipeline", pipeline).flag("--oracle", oracle).flag("--seed", seed)
        job.flag("--runs", runs).flag("--time", time)
        for position, program in enumerate(programs):
            job.operand(f"<corpus {position}>", program)
        add_schedule(add_params(job, params), script, options)
        inputs.update(_keep_inputs(job, top))
        if job.portable:
            return _ship(job, place)
        for name in list(job.files):
            job.move(name, inputs[name])
        return job.flag("-o", place)

    inputs: dict[str, str] = {}
    top = pathlib.Path(folder or tempfile.mkdtemp(prefix="nform-fuzz-")).absolute()
    cores, here = options.get("threads", 1), len(os.sched_getaffinity(0))
    with contextlib.ExitStack() as stack:
        cleanup = stack.enter_context(contextlib.ExitStack())
        if not folder:
            cleanup.callback(shutil.rmtree, top)
        pool = stack.enter_context(
            open_workers(cluster, workers, cores=cores, local_count=max(1, here // cores))
        )
        started = {int(path.name.split("-")[-1]) for path in top.glob("shards/*-of-*[0-9]")}
        count = shards or max(started, default=min(pool.count, runs or pool.count))
        if started - {count}:
            raise InputError(f"{top} holds a campaign of {max(started)} shards, not {count}")
        places = [top / "shards" / f"{number}-of-{count}" for number in range(1, count + 1)]
        jobs = [shard_job(number, count, place) for number, place in enumerate(places, 1)]
        for position, reply in pool.run(jobs):
            _store(reply, places[position], inputs)
            verdict = jobs[position].verdict(reply)
            if "programs" not in verdict.details:  # It crashed; a merge would hide that.
                return verdict
        merge = Job("fuzz").flag("--merge").flag("-o", top)
        merge.flag("--baseline", baseline and pathlib.Path(baseline).absolute())
        for place in places:
            merge.operand("", place)
        verdict = merge.run()
        if verdict.details.get("findings"):
            cleanup.pop_all()
        return verdict
