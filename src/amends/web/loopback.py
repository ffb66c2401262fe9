"""A guarded web server that only this machine can reach."""

import errno
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn
from starlette.types import ASGIApp

from amends.core.errors import UsageError
from amends.web.guard import Guard

HOST = "127.0.0.1"

_SECONDS_TO_FINISH = 3


def listen(port: int | None, usual: int = 0) -> socket.socket:
    """With no `port`: the `usual` one, where tabs may still be open, or else any that is free."""
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, usual))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        cause = "another program has it" if error.errno == errno.EADDRINUSE else error.strerror
        raise UsageError(
            f"Cannot listen on port {port or 0}: {cause}.\n"
            "Give --port another, or leave it out for a free one."
        ) from error


class Server:
    """Its address may be given out at once: requests wait in the listener until it runs."""

    def __init__(self, app: ASGIApp, listener: socket.socket, token: str) -> None:
        self.url = f"http://{HOST}:{listener.getsockname()[1]}/{token}/"
        self._listener = listener
        config = uvicorn.Config(
            Guard(app, token),
            interface="asgi3",
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="error",
            access_log=False,  # it would hold the token
            proxy_headers=False,
            server_header=False,
            workers=1,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        self._uvicorn.run([self._listener])

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    @contextmanager
    def stopped_by_signals(self) -> Iterator[None]:
        """uvicorn hears signals only while it runs, and raises them again when it has stopped."""
        numbers = signal.SIGINT, signal.SIGTERM
        before = {each: signal.signal(each, lambda *_: self.stop()) for each in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
