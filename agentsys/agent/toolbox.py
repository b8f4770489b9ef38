"""Carries out tool calls. A call's effects are journalled with its result, as one."""

import json
from collections.abc import Iterable
from itertools import islice

from pydantic import BaseModel, ValidationError

from atoll.agentsys.agent import browsing, tools
from atoll.agentsys.agent.briefing import Briefer
from atoll.agentsys.agent.conversation import Conversation
from atoll.agentsys.agent.editing import replace_once
from atoll.agentsys.agent.prompting import clip, decode, render
from atoll.agentsys.agent.station import Station
from atoll.agentsys.agent.workspace import ToolError, Workspace
from atoll.agentsys.journal.events import Analysed, Answered
from atoll.agentsys.journal.island import Turn
from atoll.agentsys.journal.store import short_name
from atoll.agentsys.models.interface import Reply, ToolCall, ToolResult
from atoll.tasks.editable import matches

OUTPUT = "@output/"
"""Where `read` finds the whole of a result that was clipped."""


class Toolbox:
    def __init__(self, station: Station, turn: Turn, conversation: Conversation) -> None:
        self._station = station
        self._run = station.run
        self._turn = turn
        self._island = turn.assignment.island
        self._conversation = conversation
        self._public = station.run.state.task.public
        self._workspace = Workspace(station.run, turn)

    async def carry_out(self, call: ToolCall) -> None:
        try:
            match arguments := self._parse(call):
                case tools.RunAnalysis():
                    await self._analyse(call, arguments.code)
                case tools.Commit():
                    await self._commit(call, arguments.message)
                case _:
                    with self._run.journal.transaction():
                        self._answer(call, self._on_files(arguments) + self._if_repeated(call))
        except ToolError as error:
            self._answer(call, f"Error: {error}", self._station.output_limit)

    def _parse(self, call: ToolCall) -> BaseModel:
        offered = {tool.name: tool for tool in self._station.tools}
        if call.name not in offered:
            raise ToolError(f"There is no tool {call.name!r}. Use one of: {', '.join(offered)}.")
        try:
            given = json.loads(call.arguments or "{}", strict=False)
            return tools.ARGUMENTS[call.name].model_validate(given)
        except ValidationError as error:
            problem = "; ".join(
                f"{'.'.join(map(str, item['loc'])) or 'arguments'}: {item['msg']}"
                for item in error.errors()
            )
        except (ValueError, RecursionError) as error:
            problem = f"they are not valid JSON ({error})"
        parameters = offered[call.name].parameters
        expected = ", ".join(parameters["required"] or parameters["properties"])
        raise ToolError(f"Wrong arguments: {problem}. `{call.name}` takes an object of {expected}.")

    def _if_repeated(self, call: ToolCall) -> str:
        """A weak model that gets the same answer again tends to ask for it a third time."""
        replies = (one for one in reversed(self._conversation.messages) if isinstance(one, Reply))
        last_two = [[(c.name, c.arguments) for c in reply.calls] for reply in islice(replies, 2)]
        return f"\n{render('repeated')}" if last_two == [[(call.name, call.arguments)]] * 2 else ""

    def _on_files(self, arguments: BaseModel) -> str:
        match arguments:
            case tools.Read():
                return self._read(arguments.path, arguments.offset)
            case tools.Write():
                return self._write(arguments.path, arguments.content.encode(errors="replace"))
            case tools.Edit():
                # Bytes that are not UTF-8 pass through untouched.
                raw = self._workspace.read(arguments.path).decode(errors="surrogateescape")
                edited = replace_once(raw, _encodable(arguments.old), _encodable(arguments.new))
                return self._write(arguments.path, edited.encode(errors="surrogateescape"))
            case tools.Delete():
                return f"Deleted {self._workspace.write(arguments.path, None)}."
            case tools.ListFiles():
                paths = _matching([*self._workspace.manifest, *self._public], arguments.path)
                return "\n".join(browsing.outline(paths))
            case tools.Search():
                paths = _matching(self._workspace.manifest, arguments.path)
                return browsing.search(
                    ((p, self._workspace.read(p)) for p in paths), arguments.text
                )
        assert isinstance(arguments, tools.ReadCommit)
        return self._read_commit(arguments.id, restore=arguments.restore)

    def _read(self, path: str, offset: int) -> str:
        if path.startswith(OUTPUT):
            text = self._whole_output(path.removeprefix(OUTPUT))
        else:
            text = decode(self._workspace.read(path))
        end = offset + self._station.source_limit
        more = f"\n[{len(text) - end:,} more characters: read on with offset={end}]"
        return text[offset:end] + (more if end < len(text) else "") or "(nothing)"

    def _whole_output(self, name: str) -> str:
        digest = self._run.state.outputs.get(name)
        if digest is None:
            raise ToolError(f"There is no output {name!r}.")
        return decode(self._run.journal.content(digest))

    def _write(self, path: str, content: bytes) -> str:
        before = self._workspace.manifest
        name = self._workspace.write(path, content)
        if self._workspace.manifest == before:
            return f"{name} already held exactly this, so nothing changed."
        if not self._workspace.commits(name):
            return f"Saved {name}. It is not part of the program."
        return f"Saved {name}. `commit` has it evaluated."

    def _read_commit(self, number: int, *, restore: bool) -> str:
        commits = self._run.state.history.commits
        if number not in range(len(commits)):
            raise ToolError(f"There is no commit {number}. They run from 0 to {len(commits) - 1}.")
        if restore:
            self._workspace.restore(commits[number].event.files)
        return Briefer(self._station, self._turn).other_commit(commits[number], restored=restore)

    async def _analyse(self, call: ToolCall, code: str) -> None:
        allowed = self._run.spec.search.analyses_per_commit
        if self._turn.analyses >= allowed:
            raise ToolError(f"You have used all {allowed} analyses. Commit to get more.")
        files = self._run.journal.files(self._workspace.manifest)
        analysis = await self._station.lab.analyse(_encodable(code), files)
        with self._run.journal.transaction():
            self._run.record(
                Analysed(island=self._island, ok=analysis.ok, seconds=analysis.seconds)
            )
            before = self._workspace.program
            losses = self._workspace.replace(analysis.workspace)
            after = self._workspace.program
            text = render(
                "analysis",
                output=analysis.output.rstrip(),
                changed=[p for p in sorted({*before, *after}) if before.get(p) != after.get(p)],
                losses=losses,
                left=allowed - self._turn.analyses,
            )
            self._answer(call, text, self._station.output_limit)

    async def _commit(self, call: ToolCall, message: str) -> None:
        state, committer = self._run.state, self._station.committer
        program = self._workspace.program
        base = state.history.commits[self._turn.agent.commit]
        name = state.task.main_file or "The program"
        if not program:
            raise ToolError(f"{name} is missing from the workspace. Write it first.")
        if program == base.event.files:
            raise ToolError(
                f"{name} has not changed since commit {base.id}, so nothing was committed or "
                "spent. Change it with `write` or `edit` first."
            )
        if not committer.claim(self._island):
            raise ToolError("The budget has no commit left.")
        island = state.islands[self._island]
        offers = island.offers
        async with committer.commit(self._turn, program, message) as commit:
            briefer = Briefer(self._station, self._turn)
            self._answer(call, briefer.feedback(commit, migrants_arrived=island.offers != offers))

    def _answer(self, call: ToolCall, text: str, limit: int | None = None) -> None:
        # Room is left for the note that ends a part of a long file.
        limit = limit or self._station.source_limit + 100
        whole = None
        with self._run.journal.transaction():
            if len(text) > limit:
                whole = self._run.journal.keep({"": text.encode(errors="replace")})[""]
                text = clip(text, limit, f"; read {OUTPUT}{short_name(whole)} for all")
            self._conversation.append(
                Answered(
                    island=self._island,
                    previous=self._conversation.last,
                    message=ToolResult(call.id, text),
                    tool=call.name,
                    whole=whole,
                )
            )


def _matching(paths: Iterable[str], pattern: str) -> list[str]:
    found = sorted(path for path in paths if matches(path, pattern))
    if not found:
        raise ToolError(
            f"No file matches {pattern!r}. `**/*.c` matches at any depth, `*.c` at one."
        )
    return found


def _encodable(text: str) -> str:
    """Replace the half characters that JSON can spell and UTF-8 cannot."""
    return text.encode(errors="replace").decode()
