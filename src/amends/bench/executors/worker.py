"""A local worker: jobs come in on a socket, and results go back."""

import gc
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

import msgspec

from amends.bench.jobs import Job, carry_out


def _end_with_owner(pipe: int) -> None:
    os.read(pipe, 1)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    line, lifeline = Connection(int(sys.argv[1])), os.dup(0)
    os.set_inheritable(line.fileno(), False)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with_owner, args=[lifeline], daemon=True).start()
    gc.freeze()
    with suppress(EOFError, ConnectionError):
        while True:
            finished = carry_out(msgspec.msgpack.decode(line.recv_bytes(), type=Job))
            sys.stdout.flush()
            line.send_bytes(msgspec.msgpack.encode(finished))


if __name__ == "__main__":
    main()
