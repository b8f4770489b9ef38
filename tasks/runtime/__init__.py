"""The code that runs inside the sandbox. Only batches need more than the standard library."""

from atoll.tasks.runtime.candidate import Candidate
from atoll.tasks.runtime.context import Context
from atoll.tasks.runtime.errors import CandidateError, Rejected

__all__ = ["Candidate", "CandidateError", "Context", "Rejected"]
