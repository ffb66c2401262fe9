"""Saved addresses."""

from amends.bench.sites.pages import Button, Choice, Field, Moved, Page, Refusal, Row, form
from amends.bench.sites.records import Address
from amends.bench.sites.routes import Routes
from amends.bench.sites.visits import Visit

routes = Routes()


def field(visit: Visit, label: str = "") -> Field:
    """With no saved address, a line to type one in."""
    choices = [Choice(each.label, each.text) for each in _saved(visit)]
    return Field("address", "Deliver to", label or _usual(visit), choices=choices)


def chosen(visit: Visit) -> str:
    """A saved address's label, or else the text as it was given."""
    if not (given := visit.line("address") or _usual(visit)):
        raise Refusal("The field 'address' is needed.")
    for each in _saved(visit):
        if given.casefold() in (each.label.casefold(), each.text.casefold()):
            return each.label
    return given


def in_full(visit: Visit, label: str) -> str:
    known = visit.tables.newest(Address, label=label)
    return f"{label}: {known[0].text}" if known and known[0].text else label


@routes.get("/addresses")
def addresses(visit: Visit) -> Page:
    add = Button("Add address", "/addresses/new", tone="main")
    return Page("Addresses", buttons=[add], rows=[_row(each) for each in _saved(visit)])


@routes.get("/addresses/new")
def new(_: Visit) -> Page:
    fields = Field("label", "Label", hint="Such as Home"), Field("text", "Address")
    return form("New address", "Save", "/addresses", "/addresses", *fields, under="Addresses")


@routes.post("/addresses")
def add(visit: Visit) -> Moved:
    label, saved = " ".join(visit.needed("label").split()), _saved(visit)
    if any(each.label.casefold() == label.casefold() for each in saved):
        raise Refusal("An address has that label already.", 409)
    visit.tables.put(Address(label=label, text=visit.needed("text"), default=not saved))
    return Moved("/addresses", f"Saved {label}.")


@routes.post("/addresses/{id}/default")
def prefer(visit: Visit) -> Moved:
    address = visit.record(Address, removed=False)
    for each in _saved(visit):
        visit.tables.put(each, default=each.id == address.id)
    return Moved("/addresses", f"{address.label} is now the default.")


@routes.post("/addresses/{id}/remove")
def remove(visit: Visit) -> Moved:
    address = visit.tables.put(visit.record(Address), removed=True, default=False)
    return Moved("/addresses", f"Removed {address.label}.")


def _saved(visit: Visit) -> list[Address]:
    return visit.tables.all(Address, removed=False)


def _usual(visit: Visit) -> str:
    saved = sorted(_saved(visit), key=lambda each: not each.default)
    return saved[0].label if saved else ""


def _row(address: Address) -> Row:
    path = f"/addresses/{address.id}"
    buttons = [Button("Remove", f"{path}/remove", "post")]
    if address.default:
        return Row(address.label, address.text, buttons=buttons, badges=["Default"])
    buttons.append(Button("Set default", f"{path}/default", "post"))
    return Row(address.label, address.text, buttons=buttons)
