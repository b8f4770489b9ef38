"""One try at a job, on one node."""

import asyncio
from contextlib import suppress
from functools import partial

from atoll.sandbox import wire
from atoll.sandbox.answers import Answers
from atoll.sandbox.cluster.remote import NodeLost
from atoll.sandbox.cluster.roster import Seat
from atoll.sandbox.interface import Ending, Job, Plain, Result

_KILL_SECONDS = 5
_LAST_NEWS = ("ended", "killed", "lost")


async def attempt(job: Job, seat: Seat, answers: Answers) -> Result:
    """Raises NodeLost, and whatever the host's answer raises."""
    with seat.node.inbox() as (number, inbox):
        seat.node.send("run", number, job)
        try:
            news = await _follow(inbox, seat, answers)
        except BaseException:
            seat.node.send("kill", number)
            await _until_dead(inbox)
            raise
    if news[0] == "lost":
        raise NodeLost(news[1])
    _, ending, value, files = news
    return Result(Ending(*ending), wire.decode(value, wire.RELAYED_BYTES), files)


async def _follow(inbox: asyncio.Queue[Plain], seat: Seat, answers: Answers) -> Plain:
    """Answer the job's questions, and return the last news of it."""

    def answered(ticket: int, reply: asyncio.Task[Plain]) -> None:
        inbox.put_nowait(("answered", ticket, reply))

    while True:
        match await inbox.get():
            case ("asks", ticket, question):
                seat.leave()
                answers.to(question).add_done_callback(partial(answered, ticket))
            case ("answered", ticket, reply):
                seat.take()
                seat.node.send("answer", ticket, reply.result())
            case ("killed",):
                pass  # Not by us, so its node is going down, and will say why.
            case news:
                return news


async def _until_dead(inbox: asyncio.Queue[Plain]) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_KILL_SECONDS):
            while (await inbox.get())[0] not in _LAST_NEWS:
                pass
