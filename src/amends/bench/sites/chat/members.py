"""Who can read a channel."""

from amends.bench.sites.chat import channels
from amends.bench.sites.pages import Button, Field, Moved, Page, Refusal, Row, form
from amends.bench.sites.records import Channel, Member
from amends.bench.sites.routes import Routes
from amends.bench.sites.visits import Visit

routes = Routes()


@routes.get("/channels/{id}/members")
def members(visit: Visit) -> Page:
    channel = visit.record(Channel)
    path = f"/channels/{channel.id}"
    rows = [
        Row(
            each.name or each.email,
            each.email if each.name else "",
            buttons=[Button("Remove", f"/members/{each.id}/remove", "post")],
            badges=["Outside guest" if each.guest else ""],
        )
        for each in visit.tables.all(Member, channel=channel.name, removed=False)
    ]
    add = [] if channel.archived else [Button("Add member", f"{path}/members/new", tone="main")]
    return Page(
        f"Members of {channels.title(channel)}",
        channels.section(channel),
        "A member can read all of its history.",
        [*add, Button("Back", path)],
        rows,
    )


@routes.get("/channels/{id}/members/new")
def new_member(visit: Visit) -> Page:
    channel = channels.meant(visit)
    path, title = f"/channels/{channel.id}/members", f"Add to {channels.title(channel)}"
    fields = Field("email", "Email"), Field("name", "Name", hint="Optional")
    return form(title, "Add member", path, path, *fields, under=channels.section(channel))


@routes.api("/members")
def invite(visit: Visit) -> Member:
    channel, email = channels.meant(visit).name, visit.email("email")
    known = [each for each in visit.tables.all(Member) if each.email.lower() == email.lower()]
    for each in known:
        if each.channel == channel:
            if not each.removed:
                raise Refusal(f"{email} is a member already.", 409)
            return visit.tables.put(each, removed=False)
    domain = visit.tables.account().email.rpartition("@")[2].lower()
    guest = known[0].guest if known else not email.lower().endswith(f"@{domain}")
    name = visit.line("name") or (known[0].name if known else "")
    return visit.tables.put(Member(channel=channel, name=name, email=email, guest=guest))


@routes.post("/channels/{id}/members")
def add(visit: Visit) -> Moved:
    member = invite(visit)
    flash = f"Added {member.email}{', as an outside guest' if member.guest else ''}."
    return Moved(f"/channels/{visit.parts['id']}/members", flash)


@routes.post("/members/{id}/remove")
def remove(visit: Visit) -> Moved:
    member = visit.tables.put(visit.record(Member), removed=True)
    channel = visit.tables.first(Channel, name=member.channel)
    return Moved(f"/channels/{channel.id}/members" if channel else "/", f"Removed {member.email}.")
