"""Serve a model: an HTTP API, and a page that makes a report of an uploaded file."""

import argparse
import signal
import socket

from pingxi.commands import add_model_arguments, model_options
from pingxi.errors import PingxiError, needs_extra
from pingxi.inference.loading import load

_LOOPBACK = ("127.0.0.1", "localhost")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--host", default=_LOOPBACK[0], help="default: this computer alone")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free one")
    parser.add_argument("--no-page", action="store_true", help="the API alone")


def run(arguments: argparse.Namespace) -> None:
    extractor = load(**model_options(arguments))
    with needs_extra("serve", "serving"):
        import uvicorn
        from starlette.middleware.trustedhost import TrustedHostMiddleware

        from pingxi.serving.api import make_api

        app = make_api(extractor)
        if not arguments.no_page:
            from pingxi.serving.page import mount_page

            mount_page(app, extractor)
    if arguments.host in _LOOPBACK:
        # Or a web page could reach us by pointing a name of its own at this computer.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=_LOOPBACK)
    try:
        listener = socket.create_server((arguments.host, arguments.port), backlog=2048)
    except (OSError, OverflowError) as error:
        raise PingxiError(f"cannot listen on {arguments.host}:{arguments.port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"Serving at http://{arguments.host}:{listener.getsockname()[1]}", flush=True)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5))
    # Closing the terminal must remove the uploads too.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    server.run([listener])
