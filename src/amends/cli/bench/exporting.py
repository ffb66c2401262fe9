import argparse
from pathlib import Path

from amends.bench.folders import Folder
from amends.cli import terminal
from amends.core.errors import UsageError
from amends.core.wording import counted, printable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", metavar="PATH", help="a folder of results of the suite replay")
    add("--out", required=True, metavar="DIR", help="a new or empty folder")
    add("--failed", action="store_true", help="add the failed recoveries, with reward 0")


def run(args: argparse.Namespace) -> int:
    from amends.bench.replay.export_folders import require_room
    from amends.bench.replay.triples import TRIPLES, export

    folder, target = Folder(Path(args.path).expanduser()), Path(args.out).expanduser()
    if not folder.schedule().replay:
        raise UsageError(
            f"{printable(args.path)} holds no recoveries.\nGive a folder that "
            "`amends bench run replay` made."
        )
    require_room(target, folder.path)
    triples = export(folder, target, with_failed=args.failed)
    failed = sum(not each.reward for each in triples)
    pictures = len({name for each in triples for name in each.pictures if name})
    if args.json:
        counts = {"triples": len(triples), "failed": failed, "screenshots": pictures}
        terminal.emit({**counts, "out": str(target)})
    else:
        terminal.say(
            f"{counted(len(triples), 'triple')}{f' ({failed:,} with reward 0)' * bool(failed)} "
            f"and {counted(pictures, 'screenshot')}: {printable(str(target / TRIPLES))}"
        )
    return 0
