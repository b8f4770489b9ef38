"""A program mutator behind the interface of a language model."""

import json
import re
from collections.abc import Iterator
from random import Random

from atoll.agentsys.models.interface import Reply, Request, Response, ToolCall, Usage
from atoll.agentsys.offline.genome import Mutant, is_text
from atoll.agentsys.offline.strategy import propose

NO_PROSE = "The offline model is not an LLM, so it cannot read or write prose."
NO_CHANGE = "The offline model finds no number, operator or expression to change in this program."


class OfflineModel:
    """A pure function of the request, so that forks and resumed runs need nothing from it."""

    async def complete(self, request: Request) -> Response:
        return Response(_reply(request), Usage())

    async def close(self) -> None:
        """There is nothing to close."""


def _reply(request: Request) -> Reply:
    situation = request.situation
    if situation is None:
        return Reply(NO_PROSE)
    rng = Random(f"{situation.seed}/{len(request.messages)}")
    stem = f"offline_{rng.getrandbits(64):016x}"
    mutant = propose(situation, rng)
    if mutant is None:
        return Reply(NO_CHANGE)
    workspace = (situation.recent[-1] if situation.recent else situation.best).program
    files = {
        path: content.decode()
        for path, content in mutant.program.items()
        if content != workspace.get(path) and is_text(content)
    }
    if not request.tools:
        return Reply(_fenced(next(iter(files.values()), "")))
    deleted = [path for path in workspace if path not in mutant.program]
    return Reply(
        calls=tuple(
            ToolCall(f"{stem}_{index}", name, json.dumps(arguments))
            for index, (name, arguments) in enumerate(_calls(mutant, files, deleted))
        )
    )


def _calls(
    mutant: Mutant, files: dict[str, str], deleted: list[str]
) -> Iterator[tuple[str, dict[str, object]]]:
    if mutant.migrant is not None:
        yield "read_commit", {"id": mutant.migrant}
    for path in deleted:
        yield "delete", {"path": path}
    for path, content in files.items():
        yield "write", {"path": path, "content": content}
    yield "commit", {"message": mutant.message}


def _fenced(content: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
    return f"{fence}\n{content.removesuffix(chr(10))}\n{fence}"
