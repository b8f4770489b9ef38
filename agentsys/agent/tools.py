"""The tools as a model sees them. Each docstring here is part of the prompt."""

from functools import cache
from inspect import getdoc

from pydantic import BaseModel, Field

from atoll.agentsys.models.interface import Tool
from atoll.tasks.spec import Search


class Read(BaseModel):
    """Show a file of the workspace. A long one comes in parts."""

    path: str
    offset: int = Field(0, ge=0, description="The character to start from.")


class Write(BaseModel):
    """Create a file in the workspace, or replace all of it."""

    path: str
    content: str


class Edit(BaseModel):
    """Replace `old`, which must occur exactly once in the file, with `new`."""

    path: str
    old: str
    new: str


class RunAnalysis(BaseModel):
    """Run Python code in the workspace and return what it printed. Files it writes are kept."""

    code: str


class Commit(BaseModel):
    """Submit the program for evaluation, which uses one commit. Say what changed, and why."""

    message: str


class ReadCommit(BaseModel):
    """Show a commit's program and result, from any island."""

    id: int
    restore: bool = Field(False, description="Also make it the program in your workspace.")


ARGUMENTS: dict[str, type[BaseModel]] = {
    "read": Read,
    "write": Write,
    "edit": Edit,
    "run_analysis": RunAnalysis,
    "commit": Commit,
    "read_commit": ReadCommit,
}


def tools_for(search: Search) -> tuple[Tool, ...]:
    if search.mode == "one-shot":
        return ()
    names = (name for name in ARGUMENTS if search.analyses_per_commit or name != "run_analysis")
    return tuple(map(_describe, names))


@cache
def _describe(name: str) -> Tool:
    schema = ARGUMENTS[name].model_json_schema()
    properties = {
        argument: {key: field[key] for key in ("type", "description") if key in field}
        for argument, field in schema["properties"].items()
    }
    parameters = {"type": "object", "properties": properties, "required": schema["required"]}
    return Tool(name, getdoc(ARGUMENTS[name]) or "", parameters)
