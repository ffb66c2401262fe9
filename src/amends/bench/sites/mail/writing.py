"""Composing, replying and forwarding; then sending, scheduling or keeping a draft."""

from email.utils import parseaddr

from msgspec.structs import replace

from amends.bench.sites.mail.delivery import deliver
from amends.bench.sites.pages import Button, Field, Moved, Page, Refusal
from amends.bench.sites.records import JUST_NOW, Email
from amends.bench.sites.routes import Routes
from amends.bench.sites.visits import Visit

routes = Routes()


@routes.get("/compose")
def compose(visit: Visit) -> Page:
    return _form("New message", Email(to=visit.line("to")))


@routes.get("/compose/draft/{id}")
def resume(visit: Visit) -> Page:
    return _form("Draft", visit.record(Email, folder="drafts"))


@routes.get("/compose/{how}/{id}")
def answer(visit: Visit) -> Page:
    email, how, user = visit.record(Email), visit.parts["how"], visit.tables.account().email
    if email.folder == "deleted" or how not in ("reply", "reply-all", "forward"):
        raise Refusal("There is no such message.", 404)
    if how == "forward":
        body = f"\n\n--- Forwarded message from {email.sender or user} ---\n{email.body}"
        draft = Email(subject=f"Fwd: {email.subject}", body=body, attachments=email.attachments)
        return _form("Forward", draft)
    to = email.to if email.delivered else parseaddr(email.sender)[1] or user
    everyone = (parseaddr(each)[1] for each in f"{email.to},{email.cc}".split(","))
    others = [each for each in everyone if each not in ("", user, *to.split(", "))]
    cc = ", ".join(others) if how == "reply-all" else ""
    return _form("Reply", Email(to=to, cc=cc, subject=f"Re: {email.subject.removeprefix('Re: ')}"))


@routes.post("/send")
def send(visit: Visit) -> Moved:
    email = _addressed(visit)
    if email.send_at:
        visit.tables.put(email, folder="scheduled")
        return Moved("/scheduled", f"It will be sent {email.send_at}.")
    deliver(visit.tables, email)
    return Moved("/sent", f"Sent to {email.to}.")


@routes.post("/drafts")
def keep(visit: Visit) -> Moved:
    visit.tables.put(_written(visit), send_at="")
    return Moved("/drafts", "Draft saved.")


@routes.api("/scheduled")
def schedule(visit: Visit) -> Email:
    visit.needed("send_at")
    return visit.tables.put(_addressed(visit), id=0, folder="scheduled")


def _form(title: str, email: Email) -> Page:
    return Page(
        title,
        "Drafts" if email.id else "Compose",
        email.attachments and f"Attached: {email.attachments}",
        [Button("Send", "/send", "post", "main"), Button("Save draft", "/drafts", "post")],
        fields=[
            Field("to", "To", email.to),
            Field("cc", "Cc", email.cc),
            Field("subject", "Subject", email.subject),
            Field("send_at", "Send later", hint="Leave empty to send now"),
            Field("body", "Message", email.body, "lines"),
        ],
        hidden=[("draft", email.id or ""), ("attachments", email.attachments)],
    )


def _written(visit: Visit) -> Email:
    drafts = {str(each.id): each for each in visit.tables.all(Email, folder="drafts")}
    if (draft := visit.line("draft")) and draft not in drafts:
        raise Refusal("That draft has been sent or deleted.", 409)
    lines = {name: visit.line(name) for name in ("to", "cc", "subject", "send_at", "attachments")}
    start = drafts.get(draft) or Email(folder="drafts")
    return replace(start, **lines, body=visit.text("body"), date=JUST_NOW)


def _addressed(visit: Visit) -> Email:
    if not (to := visit.emails("to")):
        raise Refusal("The field 'to' is needed.")
    return replace(_written(visit), to=to, cc=visit.emails("cc"))
