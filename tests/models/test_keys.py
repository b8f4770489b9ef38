import asyncio
import subprocess
import sys
import traceback

import pytest

from atoll.agentsys.models.connect import connect
from atoll.agentsys.models.profile import profile_of, require_key
from atoll.agentsys.models.wire.chat import ChatWire
from atoll.tasks.spec import Model, SpecError
from tests.models.talk import ask, fault_of
from tests.support.model_server import Fail, Say

KEY = "sk-made-up/for-these-tests"
AMBIENT = [
    *("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"),
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
]


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    for variable in AMBIENT:
        monkeypatch.setenv(variable, f"ambient-{variable}")
    for variable in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(variable, "X-Team: ambient\nAUTHORIZATION: ambient\nX-Api-Key: ambient")


@pytest.mark.parametrize("variable", [None, "MY_KEY"])
async def test_a_base_url_gets_only_the_key_named_for_it(serve, dial, protocol, variable):
    server = serve(Say("ok"))
    await dial(server, protocol, api_key_env=variable).complete(ask())
    headers = server.requests[0].headers
    assert "ambient" not in str(headers)
    assert headers.get("authorization") == (variable and f"Bearer {KEY}")
    assert headers["content-type"] == "application/json"


@pytest.mark.parametrize("protocol", ["chat", "anthropic"])
async def test_the_usual_url_variable_takes_the_usual_key(stack, serve, protocol, monkeypatch):
    server = serve(Say("ok"))
    name, url = (server.settings(protocol)[key] for key in ("name", "base_url"))
    vendor = name.partition("/")[0].upper()
    monkeypatch.setenv(f"{vendor}_BASE_URL", url)
    profile = profile_of(Model(name=name))
    assert profile.endpoint == url
    assert f"{vendor}_BASE_URL" in profile.note

    provider = await asyncio.to_thread(connect, profile)
    stack.push_async_callback(provider.close)
    await provider.complete(ask())
    assert server.requests[0].protocol == protocol
    assert server.requests[0].headers["authorization"] == f"Bearer ambient-{vendor}_API_KEY"


async def test_a_query_is_sent_but_not_shown(serve, dial, protocol):
    server = serve(Fail("server_error"))
    url = server.settings(protocol)["base_url"] + "/?api-version=7"
    fault = await fault_of(dial(server, protocol, base_url=url))
    assert server.requests[0].path.endswith("?api-version=7")
    assert "api-version" not in str(fault)


async def test_a_redirect_is_not_followed(serve, dial, protocol):
    elsewhere = serve(Say("ok"))
    target = f"http://127.0.0.1:{elsewhere.port}/v1/messages"
    server = serve(Fail("redirect", headers={"location": target}))
    fault = await fault_of(dial(server, protocol, api_key_env="MY_KEY"))
    assert fault.kind == "fatal"
    assert target in str(fault)
    assert elsewhere.requests == elsewhere.rejections == []


async def test_loopback_goes_through_no_proxy(serve, dial, protocol, monkeypatch):
    proxy = serve(Say("from the proxy"))
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
    assert (await dial(serve(Say("ok")), protocol).complete(ask())).reply.text == "ok"


@pytest.mark.parametrize(
    "failure",
    [
        Fail("bad_key"),
        Fail("raw", status=500, body=f"{'x' * 580} {KEY} {'y' * 9000}"),
        Fail("raw", body={"error": f"\x1b[2J\n{KEY}"}),
        Fail("redirect", headers={"location": f"/{KEY}"}),
    ],
)
async def test_a_fault_names_the_variable_and_never_the_key(serve, dial, protocol, failure):
    fault = await fault_of(dial(serve(failure), protocol, api_key_env="MY_KEY"))
    assert "MY_KEY" in str(fault)
    assert KEY[:10] not in "".join(traceback.format_exception(fault))
    assert fault.__context__ is None
    assert str(fault).isprintable()
    assert len(str(fault)) < 800


async def test_a_reply_that_echoes_the_key_loses_it(serve, dial, protocol):
    escaped = '{"path": "\\u0073' + KEY[1:] + '"}'
    echo = Say(KEY, [(KEY, {"path": KEY}), ("write", escaped)], reasoning=KEY, call_id=KEY)
    provider = dial(serve(echo, chunk_chars=5), protocol, api_key_env="MY_KEY")
    response = await provider.complete(ask())
    assert KEY[1:] not in repr(response)
    assert response.reply.text == "[key]"


async def test_a_placeholder_key_does_not_corrupt_programs(serve, dial, monkeypatch):
    monkeypatch.setenv("MY_KEY", "None")
    provider = dial(serve(Say("return None"), Fail("bad_key")), "chat", api_key_env="MY_KEY")
    assert (await provider.complete(ask())).reply.text == "return None"
    assert "None" not in str(await fault_of(provider))


@pytest.mark.parametrize("value", ["", "  ", "sk-one\nsk-two", "sk-one two", "sk-“one”"])
@pytest.mark.parametrize("vendor", ["openai", "anthropic"])
def test_an_unusable_key_is_refused_by_its_variable(monkeypatch, vendor, value):
    variable = f"{vendor.upper()}_API_KEY"
    monkeypatch.setenv(variable, value)
    with pytest.raises(SpecError, match=variable) as caught:
        require_key(Model(name=f"{vendor}/any"))
    assert "sk-" not in str(caught.value)


@pytest.mark.parametrize("url", ["localhost:8000", "http://a:b", "http://me:secret@localhost"])
def test_a_wrong_url_variable_is_named(monkeypatch, url):
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    with pytest.raises(SpecError, match=r"^OPENAI_BASE_URL") as caught:
        profile_of(Model(name="openai/any"))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("variable", ["https_proxy", "SSL_CERT_FILE"])
def test_a_broken_network_setting_is_named(monkeypatch, variable):
    monkeypatch.setenv(variable, "gopher://nowhere")
    with pytest.raises(SpecError, match=variable.upper()):
        connect(profile_of(Model(name="openai/gpt-4o")))


def test_the_vendors_own_chat_gets_the_newer_cap_field():
    route = profile_of(Model(name="openai/gpt-4o", protocol="chat")).route
    body = ChatWire(route, effort=None).render(ask())
    assert (body["max_completion_tokens"], "max_tokens" in body) == (1000, False)


@pytest.mark.parametrize(
    ("vendor", "loaded"), [("openai", "['openai']"), ("anthropic", "['anthropic']")]
)
def test_only_the_needed_sdk_is_imported(vendor, loaded):
    script = f"""
import sys
from atoll.agentsys.models import connect, pacing, profile, tokens
from atoll.tasks.spec import Model
heavy = lambda: sorted({{"openai", "anthropic", "genai_prices", "agents"}} & set(sys.modules))
profile.profile_of(Model())
known = profile.profile_of(
    Model(name="{vendor}/m", base_url="http://127.0.0.1", context_tokens=8192,
          price={{"input": 1, "output": 1}})
)
print(heavy())
connect.connect(known)
print(heavy())
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.splitlines() == ["[]", loaded]
