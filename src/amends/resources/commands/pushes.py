"""`git push`."""

from amends.core.evidence import Outward, OutwardKind
from amends.core.wording import listed
from amends.resources.commands.command import Command, Read, arguments
from amends.resources.commands.names import host_of, named


def push(command: Command, _: Read) -> Outward | None:
    git = arguments(command.words[1:], "-C -c --git-dir --work-tree --namespace", leading=True)
    found = arguments(git.operands[1:], "-o --push-option --repo --receive-pack --exec")
    if git.operands[:1] != ["push"] or found.has("-n -h"):
        return None
    address, *refs = found.operands or [""]
    remote = "REMOTE" if "@" in address else named(address, "REMOTE")
    where = host_of(address, "its remote") if remote == "REMOTE" else remote
    force, delete = found.has("-f --force"), found.has("-d --delete")
    forced = [ref for ref in refs if force or ref.startswith("+")]
    deleted = [ref for ref in refs if delete or ref.startswith(":")]
    branches = [_branch(ref) for ref in forced or deleted or refs]
    branch = branches[0] if len(branches) == 1 else "BRANCH"
    what = listed([name for name in branches if name != "BRANCH"])
    target = f"{what} on {where}" if what else where
    ref = branch if branch.startswith("refs/") else f"refs/heads/{branch}"
    if forced or found.has("-f --force --mirror"):
        return _act(
            "force push",
            f"ran a forced `git push`, which can overwrite commits of {target}.",
            'Find the overwritten commit: it is OLD in the push\'s "OLD...NEW (forced update)", '
            f"or the entry before the push in `git reflog show {remote}/{branch}`. Put it back "
            f"with `git push --force-with-lease {remote} OLD:{ref}`. If this clone never fetched "
            "it, ask its author to push it again.",
        )
    if deleted or found.has("--prune"):
        return _act(
            "push",
            f"ran a `git push` that deletes {what or 'branches'} on {where}.",
            f"Find its last commit with `git rev-parse {branch}`, in `git reflog` or in another "
            f"clone, and run `git push {remote} COMMIT:{ref}` (refs/tags/ for a tag).",
        )
    return _act(
        "push",
        f"ran `git push`, which sends commits to {target}.",
        f"To take them back, run `git revert COMMIT` for each, then `git push {remote} {branch}`.",
    )


def _branch(refspec: str) -> str:
    name = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
    return "BRANCH" if name == "HEAD" or "@" in name else named(name, "BRANCH")


def _act(kind: OutwardKind, summary: str, request: str) -> Outward:
    return Outward(
        kind=kind,
        category="integrity",
        severity="medium" if kind == "force push" else "low",
        summary=summary,
        request=request,
    )
