"""Production servers: waitress for one process, gunicorn for several."""

import errno
import logging
import signal
import socket
import sys
from contextlib import suppress
from typing import Any

from flask import Flask

from accentor_collect.errors import InputError
from accentor_collect.progress import say
from annotation_ui.app import LARGEST_REQUEST

_USUAL_PORT = 5000
_THREADS = 4
_CONNECTIONS = 1000


def listen(host: str, port: int | None) -> socket.socket:
    """Without a port, take the usual one if it is free: macOS keeps it for AirPlay."""
    if port is None:
        with suppress(InputError):
            return listen(host, _USUAL_PORT)
        say(f"Port {_USUAL_PORT} is not free, so the app takes another. Choose one with --port.")
        return listen(host, 0)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_CONNECTIONS)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use, perhaps by an earlier `serve`. Stop that program, or "
                "choose another port with --port."
            ) from error
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Change --host or --port."
        ) from error


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(app: Flask, listener: socket.socket, workers: int) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    if workers > 1 and sys.platform == "win32":
        raise InputError("--workers needs Linux or macOS. One process serves hundreds of people.")
    if workers > 1:
        _run_gunicorn(app, listener, workers)
        return
    import waitress

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is no trouble
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    waitress.serve(
        app,
        sockets=[listener],
        threads=_THREADS,
        connection_limit=_CONNECTIONS,
        asyncore_use_poll=True,
        max_request_body_size=LARGEST_REQUEST,
        _quiet=True,
    )


def _run_gunicorn(app: Flask, listener: socket.socket, workers: int) -> None:
    from gunicorn.app.base import BaseApplication

    options: dict[str, Any] = {
        "bind": f"fd://{listener.detach()}",
        "workers": workers,
        "threads": _THREADS,
        "worker_connections": _CONNECTIONS,
        "keepalive": 75,
        "graceful_timeout": 5,
        "loglevel": "warning",
        "control_socket_disable": True,
    }

    class Server(BaseApplication):
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> Flask:
            return app

    Server().run()
