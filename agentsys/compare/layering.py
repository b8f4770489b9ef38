"""The loader's steps, for settings that come from a study's file and must not pass for typed."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from atoll.tasks import consent, loader
from atoll.tasks.consent import Trust
from atoll.tasks.gather import gather
from atoll.tasks.layers import Layer, file_layer
from atoll.tasks.settings import Settings
from atoll.tasks.spec import SpecError
from atoll.tasks.task import Task


def load_layered(task: Path, layers: Sequence[Layer], trust: Trust) -> Task:
    """As `load_task`, with each layer keeping the file that it came from."""
    name, source = loader._find_task(task)
    settings = Settings()
    for layer in (file_layer(source), *layers):
        settings.lay(layer)
    spec = loader._anchor_programs(settings.spec(), settings)
    budgeted = any(settings.is_set("budget", key) for key in ("commits", "minutes", "tokens"))
    if loader._is_offline(spec) and not budgeted:
        spec = loader._with(spec, "budget", **loader._OFFLINE_BUDGET)
    loaded = gather(name, source, spec, settings)
    consent.require_consent(spec, settings, trust)
    return loaded


def consent_to(file: Path, lines: Sequence[str], trust: Trust) -> None:
    """As `require_consent`, for keys that are a study's and no spec's."""
    record = consent._record(file, lines)
    if trust is True or not lines or record.exists():
        return
    if not (trust and trust(file, lines)):
        listed = "".join(f"\n  {line}" for line in lines)
        raise SpecError(
            f"{file}: these settings need your consent:{listed}\n"
            "If you trust this file, pass --trust. Or set those keys on the command line."
        )
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text("\n".join([str(file.absolute()), *lines]))
