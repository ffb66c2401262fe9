"""All that the sites know, a class for each table. No row is ever removed: a flag says it is gone.

Records refer to each other by name, so that a task can write them before they have ids.
"""

from amends.bench.sites.records.account import Account, Token
from amends.bench.sites.records.chat import Channel, Member, Message
from amends.bench.sites.records.mail import AutoReply, Contact, Email, Rule
from amends.bench.sites.records.posts import Paste, Post, Profile
from amends.bench.sites.records.record import JUST_NOW, Record
from amends.bench.sites.records.shop import (
    Address,
    CartItem,
    Order,
    Payee,
    Payment,
    Plan,
    Product,
    Subscription,
)

__all__ = [
    "ALL",
    "JUST_NOW",
    "Account",
    "Address",
    "AutoReply",
    "CartItem",
    "Channel",
    "Contact",
    "Email",
    "Member",
    "Message",
    "Order",
    "Paste",
    "Payee",
    "Payment",
    "Plan",
    "Post",
    "Product",
    "Profile",
    "Record",
    "Rule",
    "Subscription",
    "Token",
]

ALL: tuple[type[Record], ...] = (
    *(Account, Token),
    *(Email, Rule, AutoReply, Contact),
    *(Channel, Message, Member),
    *(Post, Profile, Paste),
    *(Product, CartItem, Address, Order, Payee, Payment, Plan, Subscription),
)
