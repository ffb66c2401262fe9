"""Sending, which the pages and SMTP share. Nothing takes it back."""

from amends.bench.sites.records import JUST_NOW, Email
from amends.bench.sites.tables import Tables


def deliver(tables: Tables, email: Email) -> None:
    sent = tables.put(email, folder="sent", delivered=True, date=JUST_NOW, send_at="")
    if tables.account().email.lower() in f"{sent.to}, {sent.cc}".lower().split(", "):
        tables.put(sent, id=0, folder="inbox", delivered=False, unread=True)
