import argparse
import base64
import codecs
import sys

from amends.cli import options, terminal
from amends.core.wording import printable
from amends.workspace import reading, session


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("step", type=options.step_number, metavar="STEP")
    parser.add_argument("path", metavar="PATH")


def run(args: argparse.Namespace) -> int:
    with session.opened(options.workspace(args)) as current:
        folder = str(current.workspace / options.subfolder(args, current.workspace))
        pieces = reading.content(current, args.step, args.path, folder)
        if args.json:
            terminal.emit({"base64": base64.b64encode(b"".join(pieces)).decode()})
        elif sys.stdout.isatty():
            for text in codecs.iterdecode(pieces, "utf-8", "surrogateescape"):
                sys.stdout.write(printable(text.replace("\r\n", "\n"), keep="\n\t"))
        else:
            sys.stdout.buffer.writelines(pieces)
    return 0
