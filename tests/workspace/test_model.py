"""Random edits, steps, undos and rewinds, against a model that is only a list of disk states."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import sampling
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from oracle import state_of

import amends

names = st.sampled_from(["a", "b", "c", os.fsdecode(b"\xff")])
paths = st.lists(names, min_size=1, max_size=2).map("/".join)
texts = st.lists(st.sampled_from([b"one\n", b"two\n", b"\0"]), max_size=3).map(b"".join)
edits = st.one_of(
    st.tuples(st.just("write"), paths, texts),
    st.tuples(st.just("write"), paths, texts),
    st.tuples(st.sampled_from(["folder", "remove", "fifo", "sparse"]), paths, st.none()),
    st.tuples(st.sampled_from(["rename", "symlink", "link", "copy"]), paths, paths),
    st.tuples(st.just("chmod"), paths, st.sampled_from([0o700, 0o755, 0o4711, 0o3770])),
    st.tuples(st.just("touch"), paths, st.integers(-(10**9), 2 * 10**18)),
    st.tuples(st.just("xattr"), paths, st.sampled_from([b"", b"x"])),
    st.tuples(st.just("chown"), paths, st.sampled_from([0, 1234])),
)


def without_folder_times(state):
    return {p: n._replace(mtime=None) if n.kind == "d" else n for p, n in state.items()}


def own(node):
    """What belongs to a path itself."""
    return node and node._replace(linked_with=(), mtime=None if node.kind == "d" else node.mtime)


def changed(one, other):
    return {
        path for path in one.keys() | other.keys() if own(one.get(path)) != own(other.get(path))
    }


def related(path, other):
    return b"." in (path, other) or any(
        (a + b"/").startswith(b + b"/") for a, b in ((path, other), (other, path))
    )


def remove(path):
    shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir=os.environ["HOME"]))
        (self.root / "a").mkdir()
        (self.root / "a/a").write_bytes(b"one\n")
        (self.root / "b").write_bytes(b"two\n")
        self.workspace = amends.Workspace(self.root)
        self.workspace.checkpoint()
        self.after = {0: self.state()}
        self.before = {}

    def state(self):
        return state_of(self.root)

    def edit(self, action, name, value):
        path = self.root / name
        other = self.root / value if isinstance(value, str) else None
        if any(each and each.parent.is_symlink() for each in (path, other)):
            return
        is_plain = not path.is_symlink() and not path.is_fifo()
        actions = {
            "write": lambda: is_plain and path.write_bytes(value),
            "folder": path.mkdir,
            "remove": lambda: remove(path),
            "fifo": lambda: os.mkfifo(path),
            "sparse": lambda: is_plain and os.truncate(path, 300_000),
            "rename": lambda: path.rename(other),
            "symlink": lambda: path.symlink_to(value),
            "link": lambda: is_plain and os.link(path, other),
            "copy": lambda: is_plain and not os.path.lexists(other) and shutil.copy2(path, other),
            "chmod": lambda: not path.is_symlink() and path.chmod(value),
            "touch": lambda: os.utime(path, ns=(value, value), follow_symlinks=False),
            "xattr": lambda: is_plain and os.setxattr(path, "user.tag", value),
            "chown": lambda: os.chown(path, value, value, follow_symlinks=False),
        }
        with suppress(OSError):
            actions[action]()

    def note(self, step, before):
        """A step is made exactly when something other than a folder's mtime changed."""
        now = self.state()
        is_new = without_folder_times(now) != without_folder_times(before)
        assert step == max(self.after) + is_new
        if is_new:
            self.before[step], self.after[step] = before, now
        return is_new

    @rule(batch=st.lists(edits, min_size=1, max_size=4))
    def agent_step(self, batch):
        before = self.state()
        for each in batch:
            self.edit(*each)
        self.note(self.workspace.checkpoint(), before)

    @rule(data=st.data(), unrecorded=st.lists(edits, max_size=2))
    def rewind(self, data, unrecorded):
        number = data.draw(st.sampled_from(sorted(self.after)))
        before = self.state()
        for each in unrecorded:
            self.edit(*each)
        present = self.state()
        if without_folder_times(present) != without_folder_times(before):
            self.before[len(self.after)], self.after[len(self.after)] = before, present
        if self.note(self.workspace.rewind(number), present):
            assert self.state() == self.after[number]
        assert without_folder_times(self.state()) == without_folder_times(self.after[number])

    @precondition(lambda self: self.before)
    @rule(data=st.data(), keep_both=st.booleans())
    def undo(self, data, keep_both):
        number = data.draw(st.sampled_from(sorted(self.before)))
        old, new, present = self.before[number], self.after[number], self.state()
        mine = changed(old, new)
        later = {
            p for n in self.before if n > number for p in changed(self.before[n], self.after[n])
        }
        independent = not any(related(path, other) for path in mine for other in later)
        try:
            step = self.workspace.undo(number, keep_both=keep_both)
        except amends.ConflictError:
            assert not independent
            assert self.state() == present
            return
        now = self.state()
        if number == max(self.before):
            assert without_folder_times(now) == without_folder_times(old)
        elif independent:
            expected = {p: n for p, n in present.items() if p not in mine}
            assert changed(now, expected | {p: old[p] for p in mine if p in old}) == set()
        else:
            # Content that neither side of the step knows is later work, and stays or is merged.
            known = {node.content for node in [*old.values(), *new.values()]}
            kept = {node.content for node in now.values()}
            for node in present.values():
                if node.content not in known and isinstance(node.content, bytes):
                    mergeable = node.kind == "-" and b"\0" not in node.content
                    assert node.content in kept or mergeable
        self.note(step, present)

    @precondition(lambda self: self.before)
    @rule(data=st.data())
    def recover(self, data):
        present = self.state()
        if plans := self.workspace.plans():
            assert self.state() == present
            plan = data.draw(st.sampled_from(plans))
            outcome = self.workspace.apply(plan)
            assert outcome.verified
            self.note(outcome.step, present)

    @invariant()
    def the_log_has_every_step(self):
        assert [step.id for step in self.workspace.log()] == sorted(self.after)


Machine.TestCase.settings = settings(
    max_examples=sampling.examples(40),
    stateful_step_count=25,
    phases=[Phase.generate],  # shrinking on a real disk takes minutes
)
TestAgainstModel = Machine.TestCase
