"""The code that runs inside the sandbox. Only batches need more than the standard library.

What few jobs need, such as `threading` and `subprocess`, is imported where it is used: in a lean
server it would slow every fork. `tasks/lean.py` keeps the jobs that do need it off those servers.
"""

from atoll.tasks.runtime.candidate import Candidate
from atoll.tasks.runtime.context import Context
from atoll.tasks.runtime.errors import CandidateError, Rejected

__all__ = ["Candidate", "CandidateError", "Context", "Rejected"]
