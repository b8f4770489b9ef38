"""The server behind `atoll view`. It only reads, and only from journals and its own files."""

import errno
import mimetypes
import socket
from collections.abc import Callable

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from atoll.agentsys.viewer import page
from atoll.agentsys.viewer.documents import encode
from atoll.agentsys.viewer.reader import NotFound
from atoll.agentsys.viewer.shelf import ITSELF, Shelf
from atoll.tasks.spec import SpecError

USUAL_PORT = 7470
LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
EVERY_ADDRESS = ("0.0.0.0", "::", "", "*")

HEADERS = [
    ("Content-Security-Policy", page.SERVED_POLICY),
    ("X-Content-Type-Options", "nosniff"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "no-referrer"),
    ("Cache-Control", "no-cache"),
]


def serve(shelf: Shelf, host: str, port: int | None, on_ready: Callable[[str], None]) -> None:
    """Runs until interrupted. `on_ready` is given the page's address."""
    name = _name_of(host)
    config = uvicorn.Config(
        _app(shelf, [*LOOPBACK_NAMES, name]),
        headers=HEADERS,
        log_level="error",
        lifespan="off",
        ws="none",
        server_header=False,
    )
    with _listen(host, port) as listener:
        on_ready(f"http://{name}:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])


def _name_of(host: str) -> str:
    if host in EVERY_ADDRESS:
        return "localhost"
    return f"[{host}]" if ":" in host else host.lower()


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    wanted = USUAL_PORT if port is None else port
    try:
        listener = socket.create_server((host, wanted), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(host, 0)
        raise SpecError(f"Cannot listen on {host}, port {wanted}: {error.strerror}.") from None
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _app(shelf: Shelf, hosts: list[str]) -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text

    # Starlette runs these in threads, so a long fold holds up no other request.
    def index(_: Request) -> Response:
        return HTMLResponse(page.served("run" if shelf.is_one_run else "folder"))

    def document(request: Request) -> Response:
        name, run = request.query_params.get("name", ""), request.query_params.get("run", ITSELF)
        try:
            return _json(shelf.listing() if name == "runs" else shelf.reader(run).document(name))
        except NotFound as error:
            return _json({"error": str(error)}, 404)
        except SpecError as error:
            return _json({"error": str(error)}, 422)

    return Starlette(
        routes=[
            Route("/", index),
            Route("/document", document),
            Mount("/static", StaticFiles(directory=page.STATIC)),
        ],
        # Another site could point a name of its own at this address, and then read the answers.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)],
    )


def _json(document: object, status: int = 200) -> Response:
    return Response(encode(document), status, media_type="application/json")
