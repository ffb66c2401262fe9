"""A watched snapshot is the one that a scan would take."""

import itertools
import mmap
import os
import shutil
import sqlite3
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
import sampling
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from amends.folder.mounts import mounts_under
from amends.folder.places import Places
from amends.folder.scan import Scan
from amends.folder.watcher import Watcher
from amends.store.store import Store
from amends.workspace.session import Session
from amends.workspace.settings import Flags

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")

TAG = "Signature: 8a477f597d28d172789f06886806bc55"
NUMBERS = itertools.count()


class Watched:
    def __init__(self, top, **flags):
        self.top, self.path = top, top / "ws"
        self.path.mkdir(parents=True, exist_ok=True)
        self.watcher = Watcher(Places(os.fsencode(self.path)))
        self.store = Store.create(top / "history/workspaces/ws")
        self.store.database.rows("PRAGMA synchronous = OFF")
        self.session = Session(self.path, self.store, watcher=self.watcher)
        self.session.record_outside(Flags(**flags))
        self.session.recorder.record()

    def close(self):
        self.watcher.close()
        self.store.close()

    def check(self):
        """Beside a scan that has no stamps to go by, and one that has."""
        recorder, walk = self.session.recorder, self.store.trees.walk
        rules = recorder.rules()
        with self.store.locked():
            stamped = dict(walk(Scan(self.store, rules).snapshot()))
            self.store.database.write("DELETE FROM stamps")
            scanned = dict(walk(Scan(self.store, rules).snapshot()))
            self.store.database.rollback()
        recorder.record()
        for found in (dict(walk(recorder.head())), stamped):
            assert sorted(found.items(), reverse=True) == sorted(scanned.items(), reverse=True)

    def overflow(self):
        limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
        with suppress(OSError):
            pair = [self.path / "ping", self.path / "pong"]
            for each in pair:
                each.touch()
            for each in itertools.islice(itertools.cycle(map(str, pair)), limit + 10):
                os.utime(each)


@pytest.fixture
def watched(tmp_path):
    with closing(Watched(tmp_path)) as watched:
        yield watched


@pytest.fixture
def scans(monkeypatch):
    """Counts whole scans."""
    made, snapshot = [], Scan.snapshot
    monkeypatch.setattr(Scan, "snapshot", lambda scan: made.append(1) or snapshot(scan))
    return made


NAMES = st.sampled_from(["a", "b", "c", "lib", "skip", "node_modules", "\udcff"])
NEW = st.lists(NAMES, min_size=1, max_size=3).map("/".join)
OLD = st.integers(0, 1000)
KINDS = ["write", "append", "remove", "chmod", "touch", "xattr", "out", "tag", "venv", "truncate"]
OPERATION = st.one_of(
    st.tuples(st.sampled_from(["write", "mkdir", "back", "fifo"]), NEW),
    st.tuples(st.sampled_from(KINDS), OLD),
    st.tuples(st.sampled_from(["move", "link", "symlink"]), OLD, NEW),
    st.tuples(st.sampled_from(["move", "swap"]), OLD, OLD),
    st.tuples(st.sampled_from(["check", "check", "drain", "look", "new root", "old root"])),
)


def perform(watched, kind, *names):
    existing = sorted(watched.path.rglob("*")) or [watched.path / "a"]
    paths = [existing[n % len(existing)] if isinstance(n, int) else watched.path / n for n in names]
    one, other, *_ = *paths, None, None
    aside, text = watched.top / "aside", f"text {next(NUMBERS)}\n"
    for path in paths[-1:]:
        path.parent.mkdir(parents=True, exist_ok=True)

    def write(path, mode, text=text):
        if not path.is_fifo() and not path.is_symlink():
            with path.open(mode) as file:
                file.write(text)

    def remove(path):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(True)

    def toggle(name, text):
        remove(one / name) if (one / name).exists() else write(one / name, "w", text)

    def link():
        """Nothing marks a file when it gets a name that is not recorded. Only a scan sees that."""
        os.link(one, other, follow_symlinks=False)
        recorder, name = watched.session.recorder, other.relative_to(watched.path)
        path = (b".", *map(os.fsencode, name.parts))
        recorder.record(thorough=not watched.store.trees.find(recorder.look(), path))
        watched.check()

    def old_root():
        if aside.is_dir() and not aside.is_symlink():
            remove(watched.path)
            aside.rename(watched.path)

    steps = {
        "write": lambda: write(one, "w"),
        "append": lambda: write(one, "a"),
        "truncate": lambda: one.is_symlink() or os.truncate(one, 2),
        "mkdir": lambda: one.mkdir(),
        "fifo": lambda: os.mkfifo(one),
        "remove": lambda: remove(one),
        "chmod": lambda: one.is_symlink() or one.chmod(0o700 | next(NUMBERS) % 64),
        "touch": lambda: os.utime(one, (5, next(NUMBERS)), follow_symlinks=False),
        "xattr": lambda: os.setxattr(one, "user.note", text.encode(), follow_symlinks=False),
        "move": lambda: one.rename(other),
        "swap": lambda: (remove(aside), one.rename(aside), other.rename(one), aside.rename(other)),
        "link": link,
        "symlink": lambda: other.symlink_to(one.name),
        "out": lambda: (remove(aside), one.rename(aside), write(aside / "away", "w")),
        "back": lambda: aside.rename(one),
        "tag": lambda: toggle("CACHEDIR.TAG", TAG),
        "venv": lambda: toggle("pyvenv.cfg", "home = /"),
        "new root": lambda: (remove(aside), watched.path.rename(aside), watched.path.mkdir()),
        "old root": old_root,
        "check": watched.check,
        "drain": lambda: watched.watcher.drain(0),
        "look": watched.session.recorder.look,
    }
    steps[kind]()


@settings(phases=[Phase.generate], max_examples=sampling.examples(80))
@given(st.lists(OPERATION, min_size=8, max_size=40), st.integers(0, 400))
def test_watched_snapshots_equal_scanned_ones(tmp_path_factory, operations, overflow_at):
    top = tmp_path_factory.mktemp("watched")
    for name in ("a/b/c", "a/lib/python3.11/x", "b/a", "c"):
        (top / "ws" / name).parent.mkdir(parents=True, exist_ok=True)
        (top / "ws" / name).write_text(name)
    with closing(Watched(top, exclude=["skip/"])) as watched:
        for number, operation in enumerate(operations):
            if number == overflow_at:
                watched.overflow()
            with suppress(OSError):
                perform(watched, *operation)
        watched.check()
        for folder in [watched.path, *(e for e in watched.path.rglob("*/") if not e.is_symlink())]:
            (folder / "last").write_text("every folder is still watched")
        watched.check()


def test_edits_and_renamed_folders_take_no_scan(watched, scans):
    (watched.path / "a/b").mkdir(parents=True)
    for step in (
        lambda: (watched.path / "a/b/f").write_text("one"),
        lambda: (watched.path / "a").rename(watched.path / "z"),
        lambda: None,
        lambda: (watched.path / "z/b/f").write_text("two"),
    ):
        step()
        watched.session.recorder.record()
    assert scans == []
    entry = watched.store.trees.find(watched.session.recorder.head(), (b".", b"z", b"b", b"f"))
    assert watched.store.objects.get(entry.content) == b"two"


def test_an_overflow_takes_one_scan_and_loses_nothing(watched, scans):
    watched.overflow()
    (watched.path / "after the queue was full").write_text("kept")
    watched.session.recorder.record()
    (watched.path / "later").write_text("kept")
    watched.session.recorder.record()
    assert (len(scans), watched.watcher.overflows) == (1, 1)
    watched.check()


def test_a_write_through_a_known_link_outside_is_seen(watched):
    (watched.top / "outside").write_text("one")
    os.link(watched.top / "outside", watched.path / "inside")
    watched.check()
    watched.check()
    (watched.top / "outside").write_text("two")
    watched.check()


def test_a_scan_finds_what_inotify_misses(watched):
    (watched.path / "file").write_text("one")
    recorder = watched.session.recorder
    before = recorder.record()
    os.link(watched.path / "file", watched.top / "outside")
    (watched.top / "outside").write_text("two")
    assert recorder.record() == before
    recorder.look(thorough=True)  # as for a rewind that is then called off
    assert recorder.record() == before + 1


def test_a_mapped_file_is_read_once_it_is_closed(watched):
    (watched.path / "file").write_bytes(b"....")
    with (watched.path / "file").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[0:1] = b"a"
        watched.session.recorder.record()
        mapped[1:2] = b"b"
    watched.check()


def test_a_folder_above_the_workspace_can_be_replaced(tmp_path):
    (tmp_path / "top/ws").mkdir(parents=True)
    watcher = Watcher(Places(os.fsencode(tmp_path / "top/ws")))
    with closing(watcher), closing(Store.create(tmp_path / "h/workspaces/ws")) as store:
        recorder = Session(tmp_path / "top/ws", store, watcher=watcher).recorder
        recorder.record()
        recorder.record()
        (tmp_path / "top").rename(tmp_path / "old")
        (tmp_path / "top/ws").mkdir(parents=True)
        (tmp_path / "top/ws/new").touch()
        recorder.record()
        assert store.trees.find(recorder.head(), (b".", b"new"))


def test_a_mount_inside_the_workspace_is_noticed(tmp_path, request):
    watcher = Watcher(Places(os.fsencode(tmp_path)))
    with closing(watcher):
        clock = watcher.since(None, [b"."]).clock
        assert watcher.since(clock, [b"."]).marks == []
        request.getfixturevalue("small_disk")
        assert watcher.since(clock, [b"."]).marks is None


@pytest.mark.parametrize("mode", ["wal", "delete"])
def test_an_open_database_is_followed_and_copied_only_when_it_changes(watched, mode, monkeypatch):
    from amends.resources.sqlite import live

    copies, copy_out = [], live.copy_out
    monkeypatch.setattr(live, "copy_out", lambda *paths: copies.append(1) or copy_out(*paths))
    monkeypatch.setattr("amends.folder.live_databases._AT_REST", 10**8)

    def recorded_rows():
        recorder = watched.session.recorder
        recorder.record()
        entry = watched.store.trees.find(recorder.head(), (b".", b"app.db"))
        copy = watched.top / f"copy{next(NUMBERS)}.db"
        copy.write_bytes(watched.store.objects.get(entry.content))
        with closing(sqlite3.connect(copy)) as connection:
            return connection.execute("SELECT count(*) FROM t").fetchone()[0]

    with closing(sqlite3.connect(watched.path / "app.db", isolation_level=None)) as connection:
        connection.executescript(f"PRAGMA journal_mode = {mode}; CREATE TABLE t (x)")
        for count in (1, 2):
            connection.execute("INSERT INTO t VALUES (1)")
            assert recorded_rows() == count
            time.sleep(0.15)
            assert recorded_rows() == count
            copies.clear()
            (watched.path / "beside").write_text(str(count))
            assert (recorded_rows(), recorded_rows(), copies) == (count, count, [])
    assert recorded_rows() == 2


def test_network_disks_are_told_from_local_ones():
    table = (
        b"22 1 254:0 / / rw - ext4 /dev/vda rw\n"
        b"30 22 0:40 / /home rw shared:1 - nfs4 server:/home rw\n"
        b"31 30 0:41 / /home/me/local\\040disk rw - xfs /dev/vdb rw\n"
        b"32 22 0:42 / /srv/site/remote rw - fuse.sshfs host: rw\n"
    )

    def shared(top):
        return [each.place for each in mounts_under(table, [top]) if each.is_shared]

    assert shared(b"/home/me/project") == [b"/home"]
    assert shared(b"/home/me/local disk/project") == shared(b"/homework") == []
    assert shared(b"/srv/site") == [b"/srv/site/remote"]
