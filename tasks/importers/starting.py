"""Whether a search may begin from a program that fails."""

import re

from atoll.tasks.importers.adapter.plan import FOLDER
from atoll.tasks.task import Task

FROM_A_FAILURE = "The starting program fails, so agents must first make it work:"

_SOMETHING_IS_MISSING = re.compile(
    r"No module named|No such file|command not found|: not found|Permission denied"
    r"|Operation not permitted|Network is unreachable|name resolution|Connection error|API.key",
    re.IGNORECASE,
)


def is_unfinished(task: Task, failure: str) -> bool:
    """Other tools' tasks often start from a stub.

    A failure for want of a package, a file or the network is another matter: no agent can mend it.
    """
    is_imported = task.spec.evaluator.startswith(f"{FOLDER}/")
    return is_imported and not _SOMETHING_IS_MISSING.search(failure)
