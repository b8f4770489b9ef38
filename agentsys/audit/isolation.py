"""Which isolation held."""

from collections.abc import Iterator, Sequence

from atoll.agentsys.audit.report import Confinement, Isolation
from atoll.agentsys.journal.events import TaskCopy
from atoll.agentsys.journal.state import SETUP, State
from atoll.agentsys.journal.store import Journal
from atoll.tasks.spec import Spec
from atoll.tasks.task import SHARED

CONFINING = ("docker", "native")


def read_setting(journal: Journal, last: int) -> tuple[TaskCopy, list[Confinement]]:
    """The task as of event `last`, and each sitting's sandbox. All work is judged by these."""
    state, sittings = State.at_start(journal), []
    for seq, _, _, event in state.follow(last, SETUP):
        if event.type == "sandbox":
            box = state.spec.sandbox
            sittings.append(
                Confinement(seq=seq, kind=event.kind, network=box.network, gpu=box.gpu, env=box.env)
            )
    return state.task, sittings


def isolation_of(sittings: Sequence[Confinement], spec: Spec) -> Isolation:
    gaps = list(_gaps(sittings, spec))
    return Isolation(
        held=bool(sittings) and not gaps,
        sittings=list(sittings),
        evaluator=spec.isolation,
        feedback=spec.feedback,
        gaps=gaps,
    )


def _gaps(sittings: Sequence[Confinement], spec: Spec) -> Iterator[str]:
    if unconfined := [one for one in sittings if one.kind not in CONFINING]:
        yield (
            f"There was no sandbox {_when(unconfined, sittings)}: "
            "agents' code could read the evaluator, its data and the journal, and change them."
        )
    if networked := [one for one in sittings if one.network]:
        yield f"The network was open to agents' code {_when(networked, sittings)}."
    if driving := [one for one in sittings if one.gpu]:
        yield f"The GPU's driver and /proc were open to agents' code {_when(driving, sittings)}."
    if told := [one for one in sittings if one.env]:
        names = ", ".join(dict.fromkeys(name for one in told for name in one.env))
        yield f"Environment variables were passed in {_when(told, sittings)}: {names}."
    if spec.isolation == "shared":
        yield SHARED
    if spec.feedback == "full":
        yield "Feedback was `full`: a program's errors and output could carry its inputs to agents."


def _when(some: Sequence[Confinement], sittings: Sequence[Confinement]) -> str:
    if len(some) == len(sittings):
        return "throughout"
    return f"in {len(some)} of {len(sittings)} sittings, first at event {some[0].seq}"
