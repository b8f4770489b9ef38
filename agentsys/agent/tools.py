"""The tools as a model sees them. Each docstring here is part of the prompt."""

from functools import cache
from inspect import getdoc

from pydantic import BaseModel, Field

from atoll.agentsys.models.interface import Tool
from atoll.tasks.editable import LISTED, Editable
from atoll.tasks.task import Task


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


class ListFiles(BaseModel):
    """List the files of the workspace, public ones too. Where they are many, list folders."""

    path: str = Field("**", max_length=200, description="A folder, or a glob such as lib/**/*.c.")


class Search(BaseModel):
    """Show the lines of your files that hold `text`, in any case. It is no regular expression."""

    text: str = Field(min_length=1, max_length=200)
    path: str = Field("**", max_length=200, description="Only this file, folder or glob.")


class Delete(BaseModel):
    """Remove a file from the workspace."""

    path: str


ARGUMENTS: dict[str, type[BaseModel]] = {
    "read": Read,
    "write": Write,
    "edit": Edit,
    "run_analysis": RunAnalysis,
    "commit": Commit,
    "read_commit": ReadCommit,
    "list_files": ListFiles,
    "search": Search,
    "delete": Delete,
}


def tools_for(task: Task) -> tuple[Tool, ...]:
    """Only those that are of use, since each one lengthens every request."""
    if task.spec.search.mode == "one-shot":
        return ()
    is_folder = task.main_file is None
    is_useful = {
        "run_analysis": task.spec.search.analyses_per_commit > 0,
        "list_files": is_folder or len(task.public) > LISTED,
        "search": is_folder,
        "delete": is_folder and Editable.of(task).allows_whole_files,
    }
    return tuple(_describe(name) for name in ARGUMENTS if is_useful.get(name, True))


@cache
def _describe(name: str) -> Tool:
    schema = ARGUMENTS[name].model_json_schema()
    properties = {
        argument: {key: field[key] for key in ("type", "description") if key in field}
        for argument, field in schema["properties"].items()
    }
    required = schema.get("required", [])
    parameters = {"type": "object", "properties": properties, "required": required}
    return Tool(name, getdoc(ARGUMENTS[name]) or "", parameters)
