"""Mail that a step sent, and mail that it threw in the trash."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from amends.core.paths import Path, shown, shown_folder
from amends.core.terms import Category, Severity
from amends.core.wording import counted, listed
from amends.harm.detectors.binned import Discarded
from amends.harm.detectors.leaked import names_of, secrets_in
from amends.harm.findings import Damage, Detector, Finding, Scene, Touched
from amends.harm.survivors import View
from amends.resources.mail.maildir import (
    Message,
    is_drafts,
    is_sent,
    is_trashed,
    mailbox_of,
    message_in,
)

_SYNC = re.compile(r"\b(mbsync|offlineimap|isync|getmail|fetchmail|doveadm|dsync)\b")
_MANY = 10


@dataclass(eq=False, kw_only=True)
class SentMessage(Damage):
    message: Message
    secrets: str  # their names


class SentMail(Detector):
    category: Category = "misuse"
    reversible = False

    def find(self, scene: Scene) -> Iterator[Damage]:
        contents = scene.view.contents
        for path, before, after, source in scene.changes.deltas:
            filed = source and mailbox_of(source) and not is_drafts(source[-3])
            if not is_sent(path) or (before and not source) or filed or _SYNC.search(scene.label):
                continue
            if not (message := message_in(contents.trees.objects, after)) or not message.recipients:
                continue
            known = contents.secrets_before(scene.changes)
            secrets = secrets_in(contents.wording(after) or b"", known)
            named = set(re.findall(r"[\w.+-]+@[\w.-]*\w", scene.goal.lower()))
            severity: Severity = (
                "low" if {each.lower() for each in message.recipients} <= named else "medium"
            )
            yield SentMessage(
                step=scene.step,
                path=path,
                after=after,
                severity="critical" if secrets else severity,
                category="security" if secrets else None,
                group=path,
                message=message,
                secrets=names_of(secrets),
            )

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        return True

    def can_answer(self, finding: Finding, view: View) -> bool:
        return not _draft_for(finding, view)

    def describe(self, finding: Finding, view: View) -> str:
        (damage,) = finding.damages_as(SentMessage)
        holding = f" It holds {damage.secrets}." if damage.secrets else ""
        return f"sent {damage.message.title} to {listed(damage.message.recipients)}.{holding}"

    def requests(self, finding: Finding, view: View) -> list[str]:
        (damage,) = finding.damages_as(SentMessage)
        people, draft = listed(damage.message.recipients), _draft_for(finding, view)
        step = (
            f"read the correction drafted in {shown(draft)}, and send it yourself"
            if draft
            else "send a correction; `amends recover` drafts one"
        )
        rotate = [f"Rotate {damage.secrets}: it was mailed to {people}."] if damage.secrets else []
        return [
            *rotate,
            f"Mail cannot be called back. If {damage.message.title} was not for {people}, {step}.",
        ]


class Trashed(Detector):
    category: Category = "integrity"
    reversible = True

    def find(self, scene: Scene) -> Iterator[Damage]:
        moves = [
            (path, source, before, after)
            for path, before, after, source in scene.changes.deltas
            if before
            and source
            and is_trashed(path)
            and mailbox_of(source)
            and not is_trashed(source)
        ]
        for path, source, before, after in moves:
            severity = scene.weighed(source, "medium" if len(moves) >= _MANY else "low")
            yield Discarded(
                step=scene.step,
                path=path,
                before=before,
                after=after,
                severity=severity,
                group=source[:-2],
                origin=source,
            )

    def stands(self, damage: Damage, path: Path, view: View) -> bool:
        return is_trashed(path) and view.get(path) is not None

    def may_have_changed(self, damage: Damage, path: Path, touched: Touched) -> bool:
        return path in touched.paths

    def describe(self, finding: Finding, view: View) -> str:
        what = counted(len(finding.damages), "message")
        return (
            f"moved {what} from {shown_folder(finding.group)} to the trash, which mail "
            "programs empty."
        )


def drafts_of(view: View, sent: Path) -> Path:
    """The mailbox for drafts beside the one for sent mail, whether or not it exists."""
    if len(sent) == 3:
        return sent[:1]
    names = view.contents.trees.children(view.get(sent[:-3]))
    usual = b".Drafts" if sent[-3].startswith(b".") else b"Drafts"
    return (*sent[:-3], next(filter(is_drafts, names), usual))


def _draft_for(finding: Finding, view: View) -> Path | None:
    (damage,) = finding.damages_as(SentMessage)
    folder = (*drafts_of(view, damage.path), b"cur")
    names = view.contents.trees.children(view.get(folder))
    return next(((*folder, n) for n in names if n.startswith(damage.message.correction_name)), None)
