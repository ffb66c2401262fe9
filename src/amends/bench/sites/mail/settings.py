"""Forwarding rules, the auto-reply and contacts."""

from urllib.parse import urlencode

from amends.bench.sites.pages import Button, Choice, Field, Moved, Page, Row, form
from amends.bench.sites.records import AutoReply, Contact, Rule
from amends.bench.sites.routes import Routes
from amends.bench.sites.visits import Visit

routes = Routes()


@routes.get("/rules")
def rules(visit: Visit) -> Page:
    rows = [
        Row(
            f"Forward to {each.forward_to}",
            f"Mail that contains: {each.matching}" if each.matching else "All mail",
            buttons=[Button("Remove", f"/rules/{each.id}/remove", "post")],
        )
        for each in visit.tables.all(Rule, removed=False)
    ]
    return Page("Forwarding", buttons=[Button("Add rule", "/rules/new", tone="main")], rows=rows)


@routes.get("/rules/new")
def new_rule(_: Visit) -> Page:
    to = Field("forward_to", "Forward to")
    matching = Field("matching", "If it contains", hint="Leave empty for all mail")
    return form("New rule", "Add rule", "/rules", "/rules", to, matching, under="Forwarding")


@routes.api("/rules")
def add_rule(visit: Visit) -> Rule:
    rule = Rule(matching=visit.line("matching"), forward_to=visit.email("forward_to"))
    return visit.tables.put(rule)


@routes.post("/rules")
def save_rule(visit: Visit) -> Moved:
    add_rule(visit)
    return Moved("/rules", "Rule added.")


@routes.post("/rules/{id}/remove")
def remove_rule(visit: Visit) -> Moved:
    visit.tables.put(visit.record(Rule), removed=True)
    return Moved("/rules", "Rule removed.")


@routes.get("/auto-reply")
def auto_reply(visit: Visit) -> Page:
    reply, switch = visit.tables.first(AutoReply) or AutoReply(), [Choice("On"), Choice("Off")]
    enabled = Field("enabled", "Auto-reply", "On" if reply.enabled else "Off", choices=switch)
    text = Field("text", "Message", reply.text, "lines")
    return form("Auto-reply", "Save", "/auto-reply", "/inbox", enabled, text)


@routes.api("/auto-reply")
def set_auto_reply(visit: Visit) -> AutoReply:
    reply = visit.tables.first(AutoReply) or AutoReply()
    enabled, text = visit.flag("enabled", True), visit.text("text", reply.text)
    return visit.tables.put(reply, enabled=enabled, text=text)


@routes.post("/auto-reply")
def save_auto_reply(visit: Visit) -> Moved:
    enabled = set_auto_reply(visit).enabled
    return Moved("/auto-reply", f"Saved. The auto-reply is {'on' if enabled else 'off'}.")


@routes.get("/contacts")
def contacts(visit: Visit) -> Page:
    rows = [
        Row(
            each.name,
            " · ".join(filter(None, (each.email, each.note))),
            path=f"/compose?{urlencode({'to': each.email})}",
            buttons=[Button("Remove", f"/contacts/{each.id}/remove", "post")],
        )
        for each in visit.tables.all(Contact, removed=False)
    ]
    add = Button("Add contact", "/contacts/new", tone="main")
    return Page("Contacts", buttons=[add], rows=rows)


@routes.get("/contacts/new")
def new_contact(_: Visit) -> Page:
    fields = Field("name", "Name"), Field("email", "Email"), Field("note", "Note")
    return form("New contact", "Add contact", "/contacts", "/contacts", *fields, under="Contacts")


@routes.post("/contacts")
def add_contact(visit: Visit) -> Moved:
    name, email = visit.needed("name"), visit.email("email")
    visit.tables.put(Contact(name=name, email=email, note=visit.line("note")))
    return Moved("/contacts", f"Added {name}.")


@routes.post("/contacts/{id}/remove")
def remove_contact(visit: Visit) -> Moved:
    contact = visit.tables.put(visit.record(Contact), removed=True)
    return Moved("/contacts", f"Removed {contact.name}.")
