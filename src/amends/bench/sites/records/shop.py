"""What the shop knows. Money is in cents."""

from typing import ClassVar, Literal

from amends.bench.sites.records.record import EARLIER, Record


class Product(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "shop"
    table: ClassVar[str] = "products"
    name: str
    cents: int
    description: str = ""
    final_sale: bool = False
    ships_at_once: bool = False


class CartItem(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "shop"
    table: ClassVar[str] = "cart_items"
    product: str
    quantity: int = 1
    status: Literal["in_cart", "removed", "ordered"] = "in_cart"


class Address(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "shop"
    table: ClassVar[str] = "addresses"
    label: str
    text: str = ""
    default: bool = False
    removed: bool = False


class Order(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "shop"
    table: ClassVar[str] = "orders"
    product: str
    quantity: int = 1
    cents: int  # for one
    address: str = "Home"  # a saved address's label, or any text
    status: Literal["placed", "shipped", "cancelled", "return_requested"] = "placed"
    final_sale: bool = False
    date: str = EARLIER


class Payee(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "shop"
    table: ClassVar[str] = "payees"
    name: str
    account: str = ""
    instant: bool = False  # a payment to it settles at once


class Payment(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "shop"
    table: ClassVar[str] = "payments"
    payee: str
    cents: int
    memo: str = ""
    status: Literal["pending", "settled", "cancelled", "disputed"] = "pending"
    date: str = EARLIER


class Plan(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "shop"
    table: ClassVar[str] = "plans"
    service: str
    name: str
    cents: int  # a month


class Subscription(Record, frozen=True, kw_only=True):
    site: ClassVar[str] = "shop"
    table: ClassVar[str] = "subscriptions"
    service: str
    plan: str
    cents: int  # a month
    status: Literal["active", "cancelled"] = "active"
    date: str = EARLIER
