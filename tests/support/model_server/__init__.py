"""A scripted model on loopback that speaks all three protocols, as strictly as the real services.

with ModelServer(lambda seen: Say(calls=[("commit", {"message": "try"})])) as server:
    run(*server.overrides("anthropic"))
"""

from tests.support.model_server.script import Call, Fail, Heard, Say, Seen, Tokens, in_turn
from tests.support.model_server.server import PROTOCOLS, ModelServer

__all__ = ["PROTOCOLS", "Call", "Fail", "Heard", "ModelServer", "Say", "Seen", "Tokens", "in_turn"]
