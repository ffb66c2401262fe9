import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from amends.bench.folders import Folder
from amends.bench.replay.export_folders import require_room, whole_folder
from amends.bench.spear.selecting import VOTERS, Key, Selection, selected, successes_of
from amends.bench.spear.sets import Set, sets_in
from amends.cli import options, terminal
from amends.cli.bench import choosing
from amends.cli.tables import write_table
from amends.core.errors import AmendsError, UsageError
from amends.core.wording import printable
from amends.formats.rows import folded


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--strong", nargs=VOTERS, required=True, metavar="DIR", help="three runs of spear, to vote")
    add("--weak", nargs="+", default=[], metavar="DIR", help="runs whose successes are dropped")
    add("--solved", type=options.share, default=0.8, metavar="SHARE", help="of steps; default: 0.8")
    add("--vote", type=options.share, default=0.5, metavar="SHARE", help="of steps; default: 0.5")
    add("--steps", type=options.positive(int), metavar="N", help="to take in all, at 4:4:2")
    add("--seed", type=choosing.seed, default=0, metavar="S", help="default: 0")
    add("--out", required=True, metavar="DIR", help="a new folder, for `bench run spear --data`")


def run(args: argparse.Namespace) -> int:
    folders = [Folder(Path(each).expanduser()) for each in (*args.strong, *args.weak)]
    if len({each.path.resolve() for each in folders[:VOTERS]}) < VOTERS:
        raise UsageError("One run would vote twice. Give --strong the runs of three agents.")
    require_room(out := Path(args.out).expanduser(), folders[0].path)
    sets = {each.name: each for each in sets_in(_data_of(folders)) if each.subset == "P"}
    lengths = {(k, n): len(rows) for k, e in sets.items() for n, rows in enumerate(e.trajectories)}
    results = [each.results() for each in folders]
    for probe in (each.probe for each in results[0] if each.probe and each.probe.subset == "P"):
        if lengths.get((probe.set, probe.trajectory)) != probe.length:
            raise UsageError("The data has changed since these runs. Run them anew.")
    successes = [*map(successes_of, results)]
    weak, strong = successes[VOTERS:], successes[:VOTERS]
    made = selected(
        lengths, weak, strong, solved=args.solved, vote=args.vote, steps=args.steps, seed=args.seed
    )
    if not any(made.chosen.values()):
        counts = ", ".join(f"{count} {name}" for name, count in made.found.items() if count)
        raise AmendsError(f"No trajectory is left: {counts}.\nRaise --solved, or lower --vote.")
    with whole_folder(out) as put:
        _write_sets(made.chosen, sets, put)
    _report(made, lengths, out, args.json)
    taken = sum(lengths[key] for keys in made.chosen.values() for key in keys)
    if args.steps and taken < args.steps:
        terminal.tell(f"At 4:4:2 there are only {taken:,} of the {args.steps:,} steps.", "yellow")
    return 0


def _data_of(folders: Sequence[Folder]) -> Path:
    runs = {each.path: each.schedule().spear for each in folders}
    for path, spear in runs.items():
        if not spear or spear.live:
            raise UsageError(f"{printable(str(path))} has no steps. Give offline runs of spear.")
    first, *others = filter(None, runs.values())
    if any(each.digest != first.digest for each in others):
        raise UsageError("These runs are of different steps. Run each agent with the same flags.")
    return Path(first.given) if first.given else first.place(folders[0].path)


def _write_sets(
    chosen: Mapping[str, Sequence[Key]], sets: Mapping[str, Set], put: Callable[[str, bytes], None]
) -> None:
    files = defaultdict(list)
    for level, keys in chosen.items():
        for name, number in keys:
            for entry in sets[name].trajectories[number]:
                if not (image := sets[name].image(str(entry.get("image_path")).strip())):
                    raise UsageError(f"{entry.place}: its image has gone. Put it back.")
                content = (sets[name].top / image).read_bytes()
                put(
                    copy := f"images/{sha256(content).hexdigest()[:16]}{Path(image).suffix}",
                    content,
                )
                fields = {k: v for k, v in (entry.fields or {}).items() if folded(k) != "imagepath"}
                # Two trajectories of one task may come to lie side by side.
                row = {**fields, "image_path": copy, "trajectory": f"{name}-{number}"}
                files[f"P-subset/{name}_{level}.json"].append(row)
    for file, rows in files.items():
        put(file, json.dumps(rows, indent=1).encode() + b"\n")


def _report(made: Selection, lengths: Mapping[Key, int], out: Path, as_json: bool) -> None:
    chosen = {
        level: {"trajectories": len(keys), "steps": sum(lengths[each] for each in keys)}
        for level, keys in made.chosen.items()
    }
    if as_json:
        terminal.emit({"found": made.found, "chosen": chosen, "out": str(out)})
        return
    rows = [
        [name, f"{count:,}", *(f"{n:,}" for n in chosen.get(name, {"t": 0, "s": 0}).values())]
        for name, count in made.found.items()
    ]
    write_table(["", "Trajectories", "Chosen", "Their steps"], rows)
    terminal.say(f"\nThe set: {printable(str(out))}")
