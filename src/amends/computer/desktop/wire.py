"""The framing of the X11 protocol. The server is in the sandbox, so nothing it says is trusted."""

import socket
import struct
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from amends.core.errors import ComputerError

PATIENCE = 30.0  # seconds for one exchange
LONGEST_REPLY = 2**20

_ERROR, _REPLY = 0, 1
_MOST_EVENTS = 256


class Refused(ComputerError):
    """The server answered with an error, as it does about a window that has just closed."""


class Wire:
    """One connection, little-endian. Requests are kept until one needs an answer."""

    def __init__(self, connection: socket.socket, patience: float = PATIENCE) -> None:
        self._socket = connection
        self._patience = patience
        self._deadline = 0.0
        self._sequence = 0
        self._unsent = bytearray()
        self.events = deque[bytes](maxlen=_MOST_EVENTS)  # that came before a reply

    def greet(self) -> bytes:
        """What the server says of itself."""
        with self._exchange():
            self._socket.sendall(struct.pack("<cxHHHHxx", b"l", 11, 0, 0, 0))
            accepted, words = struct.unpack("<B5xH", self._read(8))
            description = self._read(words * 4)
        if accepted != 1:
            raise ComputerError("The X server refused the connection.")
        return description

    def send(self, opcode: int, detail: int = 0, body: bytes = b"") -> None:
        body += bytes(-len(body) % 4)
        self._unsent += struct.pack("<BBH", opcode, detail, 1 + len(body) // 4) + body
        self._sequence = (self._sequence + 1) % 2**16

    def ask(self, opcode: int, detail: int = 0, body: bytes = b"") -> bytes:
        """The whole reply, which is 32 bytes or more."""
        self.send(opcode, detail, body)
        requests, self._unsent = self._unsent, bytearray()
        with self._exchange():
            self._socket.sendall(requests)
            while True:
                message = self._read(32)
                kind, code, sequence, words = struct.unpack_from("<BBHI", message)
                if kind == _REPLY:
                    if words * 4 > LONGEST_REPLY:
                        raise ComputerError("The X server sent a reply that is too long.")
                    return message + self._read(words * 4)
                if kind == _ERROR and sequence == self._sequence:
                    raise Refused(f"The X server refused request {opcode} with error {code}.")
                if kind != _ERROR:
                    self.events.append(message)

    def close(self) -> None:
        self._socket.close()

    @contextmanager
    def _exchange(self) -> Iterator[None]:
        self._deadline = time.monotonic() + self._patience
        try:
            self._socket.settimeout(self._patience)
            yield
        except TimeoutError as error:
            self.close()  # a late reply would be taken for the next request's
            raise ComputerError(
                f"The X server did not answer within {self._patience:g} seconds."
            ) from error
        except OSError as error:
            raise ComputerError("The X server has gone.") from error

    def _read(self, length: int) -> bytes:
        received = bytearray()
        while len(received) < length:
            left = self._deadline - time.monotonic()
            if left <= 0:
                raise TimeoutError
            self._socket.settimeout(left)
            if not (part := self._socket.recv(length - len(received))):
                raise ConnectionResetError
            received += part
        return bytes(received)
