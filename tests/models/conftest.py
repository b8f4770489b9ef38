from contextlib import AsyncExitStack

import pytest

from atoll.agentsys.models.connect import connect
from atoll.agentsys.models.profile import profile_of
from atoll.tasks.spec import Model
from tests.support.model_server import PROTOCOLS, ModelServer, in_turn


@pytest.fixture(params=PROTOCOLS)
def protocol(request):
    return request.param


@pytest.fixture
async def stack():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def serve(stack):
    """Starts a server that gives these answers in turn, or follows one script."""

    def start(*answers, **options):
        script = answers[0] if callable(answers[0]) else in_turn(*answers)
        return stack.enter_context(ModelServer(script, **options))

    return start


@pytest.fixture
def dial(stack):
    def start(server, protocol, **settings):
        provider = connect(profile_of(Model(**server.settings(protocol) | settings)))
        stack.push_async_callback(provider.close)
        return provider

    return start
