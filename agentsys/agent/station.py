"""What an agent has to work with."""

from dataclasses import dataclass

from atoll.agentsys.engine.committer import Committer
from atoll.agentsys.engine.gateway import Gateway
from atoll.agentsys.engine.run import Run
from atoll.agentsys.models.interface import Tool
from atoll.tasks.lab import Lab


@dataclass(frozen=True, slots=True)
class Station:
    """One island's equipment. It stays while agents come and go."""

    run: Run
    lab: Lab
    committer: Committer
    gateway: Gateway
    system: str
    tools: tuple[Tool, ...]

    @property
    def preamble(self) -> tuple[str | Tool, ...]:
        """What every request holds before its messages."""
        return (self.system, *self.tools)

    @property
    def output_limit(self) -> int:
        """Characters of a program's output that go into the conversation."""
        return min(8_000, self.gateway.window // 4)

    @property
    def source_limit(self) -> int:
        """Characters of a file that go into the conversation at once."""
        return min(40_000, self.gateway.window * 3 // 4)
