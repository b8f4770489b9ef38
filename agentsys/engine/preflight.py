"""All that can be found wrong before a request is sent."""

from dataclasses import dataclass

from atoll.agentsys.agent.prompting import decode
from atoll.agentsys.agent.tools import tools_for
from atoll.agentsys.journal.events import Grade
from atoll.agentsys.models.profile import Profile, profile_of, require_key
from atoll.agentsys.models.tokens import estimate_tokens
from atoll.islands.features import BUILT_IN
from atoll.islands.policies import make_policy
from atoll.islands.policy import START, Outcome, PolicyError, Setting
from atoll.tasks.spec import Spec, SpecError
from atoll.tasks.task import Task
from atoll.tasks.wording import suggest

INSTRUCTIONS_SHARE = 0.55
"""Of a window. With more, a conversation would be compacted after every reply."""


@dataclass(frozen=True, slots=True)
class Cast:
    """The run's models."""

    islands: list[Profile]
    judge: Profile

    @classmethod
    def of(cls, spec: Spec, *, need_keys: bool = True) -> "Cast":
        models = {f"island_models.{n}": model for n, model in enumerate(spec.island_models)}
        models = models or {"model": spec.model}
        dealt = list(models)
        if spec.judge:
            models["judge"] = spec.judge
        profiles = {key: profile_of(model, key) for key, model in models.items()}
        if need_keys:
            for key, model in models.items():
                require_key(model, key)
        islands = [profiles[dealt[n % len(dealt)]] for n in range(spec.search.islands)]
        return cls(islands, profiles.get("judge", islands[0]))

    @property
    def distinct(self) -> list[Profile]:
        return list({id(profile): profile for profile in (*self.islands, self.judge)}.values())

    def label(self, profile: Profile) -> str:
        """Its name, with its endpoint where two share that name."""
        name = profile.spec.name
        endpoints = {other.endpoint for other in self.distinct if other.spec.name == name}
        return name if len(endpoints) == 1 else f"{name} at {profile.endpoint}"

    @property
    def paid(self) -> bool:
        return not all(profile.free for profile in self.distinct)


def check_search(task: Task) -> None:
    search = task.spec.search
    if search.mode == "one-shot" and task.main_file is None:
        raise SpecError(
            f"{task.source}: search.mode: one-shot needs a program of one file, not a folder."
        )
    start = Outcome(START, START, fitness=0.0, score=0.5, cost=0.0)
    try:
        make_policy(search.policy, Setting(search.islands, None, start), search.policy_params)
    except PolicyError as error:
        raise SpecError(f"search.policy: {error}") from None


def check_fit(system: str, task: Task, cast: Cast) -> None:
    """A folder can be worked on a file at a time; a single file has to be in view."""
    source = decode(task.program[task.main_file]) if task.main_file else ""
    tokens = estimate_tokens([system, source, *tools_for(task)])
    for profile in cast.islands:
        if tokens > INSTRUCTIONS_SHARE * profile.context_tokens:
            raise SpecError(
                f"The instructions, the description and the program take about {tokens:,} "
                f"tokens, too much of the {profile.context_tokens:,} that {profile.spec.name} "
                "can hold.\nShorten them, or set model.context_tokens if it holds more."
            )


def check_features(task: Task, start: Grade) -> None:
    known = [*start.metrics, *BUILT_IN]
    for axis in task.spec.features:
        if start.ok and axis not in known:
            raise SpecError(
                f"{task.source}: features.{axis}: the evaluator returns no such metric, and it is "
                f"not built in. {suggest(axis, known)}"
            )
