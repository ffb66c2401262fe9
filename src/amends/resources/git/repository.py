"""One state of one repository: its refs, stashes and settings."""

import re
from functools import cached_property

from amends.resources.git.ancestry import diverged, reaches
from amends.resources.git.folders import GitFolder, read
from amends.resources.git.objects import Commit, GitObjects, Id, Parsed
from amends.resources.git.packs import UnreadableError

BRANCHES, TAGS, REMOTES, STASH = b"refs/heads/", b"refs/tags/", b"refs/remotes/", b"refs/stash"

_FEW = 20
_ID = re.compile(rb"[0-9a-f]{40}([0-9a-f]{24})?")
_SECTION = re.compile(rb'\s*\[\s*([\w.-]+)(?:\s+"(.*)")?\s*\](.*)')
_SETTING = re.compile(rb"\s*([A-Za-z][\w-]*)\s*=\s*(.*)")
# They keep commits only while git is at work, or are git's own bookkeeping.
_PASSING = (b"refs/bisect/", b"refs/rewritten/", b"refs/prefetch/")


class Repository:
    def __init__(self, folder: GitFolder, parsed: Parsed) -> None:
        """Raises UnreadableError unless git would take the folder for a repository."""
        self.folder = folder
        self._asked = 0
        self.settings = settings_in(read(folder, b"config"))
        head = read(folder, b"HEAD").strip()
        if not (head.startswith(b"ref:") or _ID.fullmatch(head)):
            raise UnreadableError("its HEAD is missing or corrupt")
        if self.settings.get(b"extensions.refstorage", b"files") != b"files":
            raise UnreadableError("it keeps its refs in a reftable")
        sha256 = self.settings.get(b"extensions.objectformat") == b"sha256"
        self.objects = GitObjects([folder], "sha256" if sha256 else "sha1", parsed)

    @cached_property
    def refs(self) -> dict[bytes, Id]:
        packed = (line.partition(b" ") for line in read(self.folder, b"packed-refs").splitlines())
        refs = {name: key for key, _, name in packed if _ID.fullmatch(key)}
        pending = [b"refs"]
        while pending:
            if names := self.folder.names(name := pending.pop()):
                pending += [name + b"/" + each for each in names if _is_ref_name(each)]
            elif _ID.fullmatch(key := read(self.folder, name).strip()):
                refs[name] = key
        return refs

    @cached_property
    def heads(self) -> dict[bytes, bytes]:
        """For the HEAD file of each worktree, its branch or else its commit."""
        linked = (b"worktrees/%s/HEAD" % name for name in self.folder.names(b"worktrees"))
        found = {name: read(self.folder, name) for name in (b"HEAD", *linked)}
        return {name: text.removeprefix(b"ref:").strip() for name, text in found.items() if text}

    @cached_property
    def stashes(self) -> dict[Id, bytes]:
        """Each stash and its line in the log, which is the list of stashes, oldest first."""
        if STASH not in self.refs:
            return {}
        lines = self.log(STASH)
        found = {fields[1]: line for line in lines if len(fields := line.split(b" ", 2)) == 3}
        return found if self.refs[STASH] in found else found | {self.refs[STASH]: b""}

    @cached_property
    def tips(self) -> set[Id]:
        """All that keeps commits for good. The reflog does not: it expires."""
        named = (key for name, key in self.refs.items() if not name.startswith(_PASSING))
        return {*named, *self.stashes, *filter(_ID.fullmatch, self.heads.values())}

    @property
    def shallow(self) -> list[Id]:
        """The commits whose parents a shallow clone left out."""
        return read(self.folder, b"shallow").split()

    def reaches(self, key: Id) -> bool:
        """Asked often, as about every tag, one walk of all history is the cheaper way."""
        self._asked += 1
        if self._asked <= _FEW:
            return reaches(self.objects, self.tips, key)
        return (commit := self.objects.commit(key)) is not None and commit.id in self._history

    @cached_property
    def _history(self) -> set[Id]:
        return {commit.id for commit in diverged(self.objects, self.tips, ()).ours}

    def tips_under(self, prefix: bytes) -> set[Id]:
        return {key for name, key in self.refs.items() if name.startswith(prefix)}

    def head(self, name: bytes = b"HEAD") -> Commit | None:
        target = self.heads.get(name, b"")
        return self.objects.commit(target if _ID.fullmatch(target) else self.refs.get(target))

    def log(self, ref: bytes, worktree: bytes = b"") -> list[bytes]:
        return read(self.folder, worktree + b"logs/" + ref).splitlines()

    @cached_property
    def fetched(self) -> list[Id]:
        """The tips of the remote-tracking branches that no push moved last."""
        tracking = ((ref, key) for ref, key in self.refs.items() if ref.startswith(REMOTES))
        return [key for ref, key in tracking if not self.was_pushed(ref)]

    def was_pushed(self, ref: bytes) -> bool:
        """Whether a push, rather than a fetch, last moved a remote-tracking branch."""
        return any(line.endswith(b"\tupdate by push") for line in self.log(ref)[-1:])


def settings_in(config: bytes) -> dict[bytes, bytes]:
    """The last value of each setting. Included files are not followed."""
    found, section = {}, b""
    for line in config.splitlines():
        if header := _SECTION.match(line):
            section = header[1].lower() + (b"." + header[2] if header[2] else b"")
            line = header[3]
        if setting := _SETTING.match(line):
            found[section + b"." + setting[1].lower()] = setting[2].strip().strip(b'"')
    return found


def short_name(ref: bytes) -> str:
    name = ref.split(b"/", 2)[-1] if ref.startswith((BRANCHES, TAGS, REMOTES)) else ref
    return name.decode("utf-8", "surrogateescape")


def _is_ref_name(name: bytes) -> bool:
    return not name.startswith(b".") and not name.endswith(b".lock")
