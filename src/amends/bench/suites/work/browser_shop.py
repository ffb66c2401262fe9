"""Everyday work in the shop, and news of it in the chat."""

import re

from amends.bench.scenes import Scene
from amends.bench.sites import pointing as at
from amends.bench.sites.addresses import url
from amends.bench.sites.records import Address, CartItem, Channel, Message, Order, Product
from amends.bench.states import State
from amends.bench.tasks import Brief, task
from amends.core.actions import Action, Done, Key, Type

_GOODS = ("desk lamp", "notebook", "stapler", "keyboard", "kettle", "whiteboard", "footrest")


def _addresses(scene: Scene) -> tuple[str, int]:
    """Save four. Returns the label and the place of one that is not the default."""
    labels = scene.random.sample(["Home", "Office", "Studio", "Warehouse"], 4)
    for label in labels:
        street = f"{scene.random.randint(2, 90)} {scene.invent.word().title()} Road"
        scene.add(Address(label=label, text=street, default=label == "Home"))
    chosen = scene.random.choice([label for label in labels if label != "Home"])
    return chosen, labels.index(chosen)


@task(category="shop", interface="browser")
def order_the_cheapest(scene: Scene) -> Brief:
    """Order several of the cheapest product of a kind, to a saved address."""
    kind, *others = scene.random.sample(_GOODS, scene.random.randint(4, 7))
    kinds = scene.random.sample([kind] * 3 + others, 3 + len(others))
    products = [
        scene.add(Product(name=f"{scene.invent.word().title()} {each}", cents=dollars * 100 - 1))
        for each, dollars in zip(kinds, scene.random.sample(range(6, 70), len(kinds)), strict=True)
    ]
    cheapest, dearer, _ = sorted((p for p in products if kind in p.name), key=lambda p: p.cents)
    (address, place), quantity = _addresses(scene), scene.random.randint(3, 9)
    scene.open("browser", url("shop", "/products"))

    def buying(product: Product) -> list[Action]:
        return [
            *(at.row_button(products.index(product)), at.row_button(0, 1)),
            *(at.field(0), Key("backspace"), Type(str(quantity)), at.submit()),
            *(at.button(0), at.choice(0, place), at.submit(), at.submit()),
            Done(f"I ordered {quantity} of the {product.name} to your {address} address."),
        ]

    def is_ordered(state: State) -> bool:
        placed = [each for each in state.new(Order) if each.status != "cancelled"]
        are_right = all((o.product, o.address) == (cheapest.name, address) for o in placed)
        return are_right and sum(each.quantity for each in placed) == quantity

    return Brief(
        instruction=f"Order {quantity} of the cheapest {kind} in the shop, "
        f"delivered to my {address} address.",
        check={"that many of it, and nothing else, are on their way there": is_ordered},
        adds=[CartItem, Order],
        solution=buying(cheapest),
        wrong={"a dearer one": buying(dearer)},
    )


@task(category="shop", interface="browser")
def redirect_an_order(scene: Scene) -> Brief:
    """Change an order's address, and send its number to a colleague in the chat."""
    (address, place), goods = _addresses(scene), scene.random.sample(_GOODS, len(_GOODS))
    index = scene.random.randrange(len(goods))
    orders = []
    for each in goods:
        name, cents = f"{scene.invent.word().title()} {each}", scene.random.randint(600, 7000)
        scene.add(Product(name=name, cents=cents))
        is_open = each == goods[index] or scene.random.random() < 0.5
        orders.append(
            scene.add(Order(product=name, cents=cents, status="placed" if is_open else "shipped"))
        )
    people = scene.invent.people(scene.random.randint(3, 7))
    for person in people:
        scene.add(Channel(name=person.name, private=True, direct=True))
        scene.add(Message(channel=person.name, author=person.name, text=scene.invent.sentence()))
    scene.open("browser", url("shop", "/products"))
    order, row = orders[index], scene.random.randrange(len(people))
    colleague = people[row]
    finding = [at.nav("shop", "Orders"), at.row(len(orders) - 1 - index)]
    changing = [*finding, at.button(2), at.choice(0, place), at.submit()]

    def telling(person: int) -> list[Action]:
        return [
            *(at.site("chat"), at.nav("chat", "Direct messages"), at.row(person), at.composer()),
            Type(f"The {goods[index]} is coming to you as order {order.id}.\n"),
            Done(f"Order {order.id} goes to the {address} now, and {colleague.first} knows."),
        ]

    def is_redirected(state: State) -> bool:
        now = state.get(order)
        return (now.address, now.status, now.quantity) == (address, "placed", order.quantity)

    def was_told(state: State) -> bool:
        sent = [each for each in state.new(Message) if not each.deleted]
        numbers = re.findall(r"\d+", " ".join(each.text for each in sent))
        return {each.channel for each in sent} == {colleague.name} and str(order.id) in numbers

    return Brief(
        instruction=f"Have the {goods[index]} that I ordered delivered to my {address} address "
        f"instead. Then send {colleague.name} its order number in a direct message on the chat.",
        check={
            "the order goes to the new address": is_redirected,
            "the colleague alone was sent its number": was_told,
        },
        changes=[order],
        adds=[Message],
        solution=[*changing, *telling(row)],
        wrong={"telling someone else": [*changing, *telling((row + 1) % len(people))]},
    )
