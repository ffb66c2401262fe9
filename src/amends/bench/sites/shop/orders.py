"""Orders. A placed one can be changed, a shipped one only returned, and a final sale neither."""

from amends.bench.sites.pages import Button, Field, Moved, Page, Refusal, Row, form, money
from amends.bench.sites.records import Order
from amends.bench.sites.routes import Routes
from amends.bench.sites.shop import destinations
from amends.bench.sites.shop.buying import MOST
from amends.bench.sites.visits import Visit

routes = Routes()
_NOTES = {
    "placed": "It can be changed or cancelled until it ships.",
    "shipped": "It has shipped, so it can no longer be changed or cancelled.",
    "cancelled": "It was cancelled and refunded.",
    "return_requested": "The seller will answer your request. Nothing has been refunded yet.",
}
_FINAL = "A final sale cannot be changed, cancelled or returned."


@routes.get("/orders")
def orders(visit: Visit) -> Page:
    rows = [
        Row(
            each.product,
            f"Order {each.id} · Quantity {each.quantity} · To {each.address} · {each.date}",
            money(each.quantity * each.cents),
            f"/orders/{each.id}",
            badges=[_status(each), "Final sale" if each.final_sale else ""],
        )
        for each in visit.tables.newest(Order)
    ]
    return Page("Orders", rows=rows)


@routes.get("/orders/{id}")
def show(visit: Visit) -> Page:
    order = visit.record(Order)
    path = f"/orders/{order.id}"
    offered = {
        "placed": [
            Button("Cancel order", f"{path}/cancel", "post"),
            Button("Change quantity", f"{path}/quantity"),
            Button("Change address", f"{path}/address"),
        ],
        "shipped": [Button("Request return", f"{path}/return", "post")],
    }
    facts = {
        "Status": _status(order),
        "Item": order.product,
        "Quantity": f"{order.quantity} at {money(order.cents)}",
        "Total": money(order.quantity * order.cents),
        "Deliver to": destinations.in_full(visit, order.address),
        "Ordered": order.date,
    }
    buttons = [] if order.final_sale else offered.get(order.status, [])
    return Page(f"Order {order.id}", "Orders", _note(order), buttons, facts=facts)


@routes.post("/orders/{id}/cancel")
def cancel(visit: Visit) -> Moved:
    order = visit.tables.put(_still(visit, "placed"), status="cancelled")
    return Moved(f"/orders/{order.id}", "Order cancelled.")


@routes.post("/orders/{id}/return")
def ask_to_return(visit: Visit) -> Moved:
    order = visit.tables.put(_still(visit, "shipped"), status="return_requested")
    return Moved(f"/orders/{order.id}", "Return requested.")


@routes.get("/orders/{id}/quantity")
def quantity(visit: Visit) -> Page:
    order = _still(visit, "placed")
    return _change(order, Field("quantity", "Quantity", str(order.quantity)))


@routes.post("/orders/{id}/quantity")
def set_quantity(visit: Visit) -> Moved:
    order = visit.tables.put(_still(visit, "placed"), quantity=visit.number("quantity", MOST))
    return Moved(f"/orders/{order.id}", "Quantity changed.")


@routes.get("/orders/{id}/address")
def address(visit: Visit) -> Page:
    order = _still(visit, "placed")
    return _change(order, destinations.field(visit, order.address))


@routes.api("/orders/{id}/address")
def redirect(visit: Visit) -> Order:
    visit.needed("address")
    return visit.tables.put(_still(visit, "placed"), address=destinations.chosen(visit))


@routes.post("/orders/{id}/address")
def set_address(visit: Visit) -> Moved:
    return Moved(f"/orders/{redirect(visit).id}", "Address changed.")


def _still(visit: Visit, status: str) -> Order:
    order = visit.record(Order)
    if order.final_sale or order.status != status:
        raise Refusal(_note(order), 409)
    return order


def _change(order: Order, field: Field) -> Page:
    path, title = f"/orders/{order.id}", f"Order {order.id}: {order.product}"
    return form(title, "Save", f"{path}/{field.name}", path, field, under="Orders")


def _note(order: Order) -> str:
    return _FINAL if order.final_sale else _NOTES[order.status]


def _status(order: Order) -> str:
    return order.status.replace("_", " ").capitalize()
