"""Starting a run, and resuming one."""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path

from atoll.agentsys.engine.halt import Halt, StartFailed
from atoll.agentsys.engine.permission import (
    CheckedJournal,
    remember_as_own,
    require_consent_to_resume,
)
from atoll.agentsys.engine.preflight import Cast, check_search
from atoll.agentsys.engine.results import export_best
from atoll.agentsys.engine.revision import changed_files, first_spec, with_changes
from atoll.agentsys.engine.run import Observer, Run, restore_task, store_task
from atoll.agentsys.engine.sitting import Sitting
from atoll.agentsys.journal.events import Noted, Resumed, Started, Stopped
from atoll.agentsys.journal.folder import RUNS, discard, held, make_folder
from atoll.agentsys.journal.state import State
from atoll.agentsys.journal.store import Journal, JournalFull
from atoll.agentsys.journal.summary import Summary, keep_summary, summarise
from atoll.islands.policy import PolicyError
from atoll.sandbox.interface import SandboxError
from atoll.tasks.consent import Trust
from atoll.tasks.loader import Overrides, layer_of, revise
from atoll.tasks.results import EvaluatorError
from atoll.tasks.spec import SpecError
from atoll.tasks.task import Task

SUMMARY_SECONDS = 0.5
"""How far `show` may lag behind a live run."""


async def start(
    task: Task, out: Path | None = None, observer: Observer | None = None, *, runs: Path = RUNS
) -> Summary:
    """Run a search to its stop. Cancelled, it stops resumably.

    One that cannot begin raises SpecError, SandboxError or StartFailed, and leaves nothing behind.
    """
    cast = Cast.of(task.spec)
    check_search(task)
    folder = make_folder(out, task.name, runs)
    run = None
    try:
        with held(folder), Journal(folder, "rwc") as journal:
            if not journal.empty:
                raise SpecError(f"{folder} holds another run.")
            journal.go_live(durable=cast.paid)
            with journal.transaction():
                copy = store_task(task, journal)
                first = Started(task=copy, secret_seed=secrets.randbits(63))
                remember_as_own(first, task, origins=True)
                entry = journal.append(first, elapsed=0.0)
            run = Run(journal, State(first, journal), observer)
            if observer:
                observer(run, entry)
            return await _sit(run, Sitting(run, task, cast), cast)
    except (SpecError, SandboxError, StartFailed):
        if run and not run.state.history.commits and not run.state.spending.total.usd:
            discard(folder)
        raise


async def resume(
    folder: Path,
    overrides: Overrides = (),
    observer: Observer | None = None,
    *,
    rescore: bool = False,
    trust: Trust = False,
) -> Summary:
    """Go on with a run. It keeps its own copy of the task, unless `rescore` adopts changes."""
    with CheckedJournal(folder, "rw") as journal, held(folder):
        state = State.read(journal)
        spec = revise(state.spec, overrides, commits_made=state.history.spent)
        task = restore_task(state.task, spec, journal)
        own = layer_of(overrides)
        require_consent_to_resume(journal.path, state, task, own, trust, rescore=rescore)
        cast = Cast.of(spec)
        check_search(task)
        remember_as_own(state.start, task, origins=rescore)
        changed = [] if rescore else changed_files(task)
        if rescore:
            as_loaded = restore_task(state.start.task, first_spec(state.start, spec), journal)
            task = with_changes(task, as_loaded)
            remember_as_own(state.start, task, origins=True)
        journal.go_live(durable=cast.paid)
        run = Run(journal, state, observer)
        old_spec, old_stop = state.spec, state.stop
        run.record(Resumed(spec=spec), *state.spending.lost())
        if changed:
            run.record(Noted(text=_change_notice(changed, task)))
        try:
            return await _sit(run, Sitting(run, task, cast, rescoring=rescore), cast)
        except (SpecError, StartFailed):
            # Settings that were refused must not stand in the way of the next resume.
            run.record(Resumed(spec=old_spec), old_stop or Stopped(reason="killed"))
            raise


def _change_notice(changed: list[str], task: Task) -> str:
    return (
        f"Changed since the run began: {', '.join(str(task.origins[n]) for n in changed[:10])}. "
        "The run goes on with its own copy. To adopt a changed evaluator or data, and evaluate "
        "every commit again, resume with --rescore (in Python, rescore=True). "
        "A changed spec takes a new run."
    )


async def _sit(run: Run, sitting: Sitting, cast: Cast) -> Summary:
    summarising = asyncio.create_task(_keep_summaries(run))
    try:
        for note in dict.fromkeys(profile.note for profile in cast.distinct if profile.note):
            run.record(Noted(text=note))
        _stop(run, await _reason_to_stop(run, sitting))
    except asyncio.CancelledError:
        with suppress(JournalFull):
            _stop(run, Halt("interrupted"))
        raise
    except JournalFull as error:
        # Memory may be ahead of the disk, and only the disk counts.
        run.state = State.read(run.journal)
        run.state.stop = Stopped(reason="disk", detail=f"{error} Free some space, then resume.")
    finally:
        summarising.cancel()
    return summarise(run.state, run.folder)


async def _keep_summaries(run: Run) -> None:
    with suppress(JournalFull):  # The search meets it at its own next write.
        while True:
            if run.journal.kept_summary()[0] < run.journal.last_seq():
                keep_summary(run.state, run.journal)
            await asyncio.sleep(SUMMARY_SECONDS)


async def _reason_to_stop(run: Run, sitting: Sitting) -> Halt:
    try:
        return await sitting.work()
    except Halt as halt:
        return halt
    except EvaluatorError as error:
        return Halt("evaluator", str(error))
    except PolicyError as error:
        return Halt("bad_policy", str(error))
    except SandboxError as error:
        if not run.state.history.commits:
            raise
        return Halt("sandbox", str(error))


def _stop(run: Run, halt: Halt) -> None:
    try:
        export_best(run)
    except Halt as failed:
        halt = failed
    with run.journal.transaction():
        run.record(Stopped(reason=halt.reason, detail=halt.detail))
        keep_summary(run.state, run.journal)
