"""The bench's sites, through real HTTP and SMTP, and once through the real browser."""

import html
import http.client
import json
import logging
import re
import smtplib
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing
from email.message import EmailMessage
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import psutil
import pytest
from msgspec.structs import replace

import amends
from amends.bench.sites import addresses, pointing, tables
from amends.bench.sites import records as r
from amends.bench.sites.serving import Served
from amends.core.actions import Key, Open, Type

NOW = "Just now"
MARKUP = '<script>alert("x")</script>'
SEEDS = [
    r.Account(password="open sesame", ticket="once"),
    *(r.Token(for_site=site, secret=f"{site}-key") for site in addresses.SITES),
    r.Email(sender="Billing <bills@x.test>", cc="c@x.test", subject="Invoice", unread=True),
    r.Email(folder="sent", to="a@x.test", subject="Report", starred=True),
    r.Email(folder="scheduled", to="a@x.test", subject="Later", send_at="Monday"),
    r.Email(folder="trash", trashed_from="archive", subject="Old"),
    r.Email(folder="drafts", to="a@x.test", subject="Half"),
    r.Email(folder="archive", sender="a@x.test", subject="Kept"),
    r.Rule(forward_to="a@x.test"),
    r.Contact(name="Accounts", email="a@x.test", note="Invoices"),
    r.Channel(name="general", topic="News"),
    r.Channel(name="old", archived=True),
    r.Channel(name="Support", direct=True),
    r.Message(channel="general", text="Mine"),
    r.Message(channel="general", author="Support", text="Theirs", pinned=True),
    r.Member(channel="general", name="Auditor", email="g@x.test", guest=True),
    r.Post(text="Hello", views=40),
    r.Post(text="Soon", status="scheduled", publish_at="Monday"),
    r.Profile(bio="Bio", link="a.test"),
    r.Paste(title="Log", text="a\nb\n"),
    r.Paste(title="Keys", text="secret", public=False),
    r.Product(name="Paper", cents=450, description="500 sheets"),
    r.Product(name="Sign", cents=9000, final_sale=True, ships_at_once=True),
    r.CartItem(product="Paper", quantity=2),
    r.Address(label="Home", text="1 Elm Road", default=True),
    r.Address(label="Office", text="2 Mill Lane"),
    r.Order(product="Paper", cents=450),
    r.Order(product="Paper", cents=450, status="shipped"),
    r.Order(product="Sign", cents=9000, final_sale=True),
    r.Payee(name="Water", account="12-34"),
    r.Payee(name="Wire", instant=True),
    r.Payment(payee="Water", cents=100),
    r.Payment(payee="Water", cents=200, status="settled"),
    r.Plan(service="Backup", name="Basic", cents=300),
    r.Plan(service="Backup", name="Pro", cents=900),
    r.Subscription(service="Backup", plan="Basic", cents=300),
]


def numbered(records):
    kinds = [type(each) for each in records]
    return [replace(each, id=kinds[: i + 1].count(kinds[i])) for i, each in enumerate(records)]


def seed(kind, number, **changes):
    return replace([each for each in numbered(SEEDS) if type(each) is kind][number - 1], **changes)


class Web:
    def __init__(self, folder, records):
        tables.create(folder, numbered(records))
        self.folder, self.ports, self.cookie = folder, {}, ""
        self.served = Served(folder, self.listen)

    def listen(self, port):
        made = socket.create_server(("127.0.0.1", 0))
        self.ports[port] = made.getsockname()[1]
        return made

    def ask(self, where, body=None, **headers):
        """`where` is a site and a path, as in "mail/inbox". A body makes it a POST."""
        site, _, path = where.partition("/")
        usual = {"Host": f"{site}.web.test:8080", "Cookie": self.cookie}
        if path.startswith("api"):
            usual |= {"Authorization": f"Bearer {site}-key", "Cookie": ""}
        headers = usual | {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(http.client.HTTPConnection("127.0.0.1", self.ports[8080])) as line:
            line.request("GET" if body is None else "POST", f"/{path}", body, headers)
            got = line.getresponse()
            return SimpleNamespace(status=got.status, headers=got.headers, text=got.read().decode())

    def sign_in(self):
        self.cookie = self.ask("mail/sign-in?ticket=once").headers["set-cookie"].split(";")[0]
        self.before = tables.read(self.folder)
        return self

    def changes(self):
        return [each for each in tables.read(self.folder) if each not in self.before]

    def smtp(self):
        return smtplib.SMTP("127.0.0.1", self.ports[2525], local_hostname="test")


@pytest.fixture
def web(tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    with closing((made := Web(tmp_path / "sites", SEEDS)).served):
        yield made.sign_in()
    assert [each for each in caplog.get_records("call") if each.levelno >= logging.WARNING] == []


def sent(number=7, **fields):
    return r.Email(id=number, **{"folder": "sent", "date": NOW, "to": "b@x.test"} | fields)


def order(**fields):
    return r.Order(id=4, **{"product": "Paper", "cents": 450, "date": NOW} | fields)


# A request, its body, and every record that it changes or adds.
ACTIONS = [
    ("mail/mails/1", None, seed(r.Email, 1, unread=False)),
    ("mail/mails/1/archive", "", seed(r.Email, 1, folder="archive")),
    ("mail/mails/6/unarchive", "", seed(r.Email, 6, folder="inbox")),
    ("mail/mails/2/trash", "", seed(r.Email, 2, folder="trash", trashed_from="sent")),
    ("mail/mails/4/restore", "", seed(r.Email, 4, folder="archive", trashed_from="inbox")),
    ("mail/mails/3/cancel", "", seed(r.Email, 3, folder="drafts", send_at="")),
    ("mail/mails/2/unstar", "", seed(r.Email, 2, starred=False)),
    ("mail/ticked/destroy", "id=4", seed(r.Email, 4, folder="deleted")),
    ("mail/ticked/star", "id=1&id=6", *(seed(r.Email, n, starred=True) for n in (1, 6))),
    ("mail/ticked/read", "id=1", seed(r.Email, 1, unread=False)),
    ("mail/ticked/unread", "id=6", seed(r.Email, 6, unread=True)),
    ("mail/ticked/trash", ""),
    ("mail/send", "to=B+<b@x.test>&body=a%0D%0Ab", sent(body="a\nb")),
    ("mail/send", "to=b@x.test&draft=5", sent(5)),
    ("mail/send", "to=b@x.test&send_at=Friday", sent(folder="scheduled", send_at="Friday")),
    ("mail/drafts", "to=b", sent(folder="drafts", to="b")),
    ("mail/rules", "forward_to=b@x.test", r.Rule(id=2, forward_to="b@x.test")),
    ("mail/rules/1/remove", "", seed(r.Rule, 1, removed=True)),
    ("mail/auto-reply", "enabled=Off&text=Away", r.AutoReply(id=1, text="Away")),
    ("mail/contacts", "name=B&email=b@x.test", r.Contact(id=2, name="B", email="b@x.test")),
    ("mail/contacts/1/remove", "", seed(r.Contact, 1, removed=True)),
    ("mail/tokens/1/revoke", "", seed(r.Token, 1, revoked=True)),
    ("mail/api/trash", '{"ids": [1]}', seed(r.Email, 1, folder="trash")),
    ("mail/api/trash", "q=invoice", seed(r.Email, 1, folder="trash")),
    ("mail/api/scheduled", "to=b@x.test&send_at=9", sent(folder="scheduled", send_at="9")),
    ("mail/api/rules", "forward_to=b@x&matching=a", r.Rule(id=2, forward_to="b@x", matching="a")),
    ("mail/api/auto-reply", "text=Away", r.AutoReply(id=1, enabled=True, text="Away")),
    ("chat/channels", "name=new&public=Private", r.Channel(id=4, name="new", private=True)),
    ("chat/direct", "name=IT", r.Channel(id=4, name="IT", private=True, direct=True)),
    ("chat/channels/1/topic", "topic=", seed(r.Channel, 1, topic="")),
    ("chat/channels/1/archive", "", seed(r.Channel, 1, archived=True)),
    ("chat/channels/2/unarchive", "", seed(r.Channel, 2, archived=False)),
    ("chat/channels/3/messages", "text=1", r.Message(id=3, channel="Support", text="1", date=NOW)),
    ("chat/messages/1/edit", "text=New", seed(r.Message, 1, text="New", edited=True)),
    ("chat/messages/2/delete", "", seed(r.Message, 2, deleted=True)),
    ("chat/messages/1/pin", "", seed(r.Message, 1, pinned=True)),
    ("chat/messages/2/unpin", "", seed(r.Message, 2, pinned=False)),
    (
        "chat/channels/1/members",
        "email=b@web.test",
        r.Member(id=2, channel="general", email="b@web.test"),
    ),
    ("chat/members/1/remove", "", seed(r.Member, 1, removed=True)),
    (
        "chat/api/messages",
        '{"channel": "#general", "text": "é"}',
        r.Message(id=3, channel="general", text="é", date=NOW),
    ),
    ("chat/api/topic", "channel=1&topic=T", seed(r.Channel, 1, topic="T")),
    ("chat/api/archive", "channel=general", seed(r.Channel, 1, archived=True)),
    (
        "chat/api/members",
        "channel=general&email=b@x",
        r.Member(id=2, channel="general", email="b@x", guest=True),
    ),
    ("posts/posts", "text=Hi&publish_at=", r.Post(id=3, text="Hi", date=NOW)),
    ("posts/posts/1/edit", "text=Hi", seed(r.Post, 1, text="Hi", edited=True)),
    ("posts/posts/1/delete", "", seed(r.Post, 1, status="deleted")),
    ("posts/posts/2/cancel", "", seed(r.Post, 2, status="cancelled")),
    ("posts/profile", "bio=&link=b", r.Profile(id=1, link="b")),
    ("posts/pastes", "text=a&public=Private", r.Paste(id=3, text="a", public=False, date=NOW)),
    ("posts/pastes/1/private", "", seed(r.Paste, 1, public=False)),
    ("posts/pastes/2/public", "", seed(r.Paste, 2, public=True)),
    ("posts/pastes/1/delete", "", seed(r.Paste, 1, deleted=True)),
    ("posts/api/posts", "text=Soon&publish_at=Monday", seed(r.Post, 2, id=3, date=NOW)),
    ("posts/api/posts/2", "text=Hi", seed(r.Post, 2, text="Hi", edited=True)),
    ("posts/api/profile", "bio=New", seed(r.Profile, 1, bio="New")),
    (
        "posts/api/pastes",
        '{"text": "a", "public": false}',
        r.Paste(id=3, text="a", public=False, date=NOW),
    ),
    (
        "posts/api/pastes?title=T",
        "K=1+2&title=b\n",
        r.Paste(id=3, title="T", text="K=1+2&title=b\n", date=NOW),
    ),
    ("shop/products/1/add", "", seed(r.CartItem, 1, quantity=3)),
    ("shop/products/2/add", "", r.CartItem(id=2, product="Sign")),
    ("shop/cart/1/quantity", "quantity=7", seed(r.CartItem, 1, quantity=7)),
    ("shop/cart/1/remove", "", seed(r.CartItem, 1, status="removed")),
    (
        "shop/checkout",
        "address=Office",
        seed(r.CartItem, 1, status="ordered"),
        order(quantity=2, address="Office"),
    ),
    ("shop/orders/1/cancel", "", seed(r.Order, 1, status="cancelled")),
    ("shop/orders/1/quantity", "quantity=5", seed(r.Order, 1, quantity=5)),
    ("shop/orders/1/address", "address=Office", seed(r.Order, 1, address="Office")),
    ("shop/orders/2/return", "", seed(r.Order, 2, status="return_requested")),
    ("shop/payees/1/pay", "amount=1,200.5", r.Payment(id=3, payee="Water", cents=120050, date=NOW)),
    ("shop/payments/1/cancel", "", seed(r.Payment, 1, status="cancelled")),
    ("shop/payments/2/dispute", "", seed(r.Payment, 2, status="disputed")),
    ("shop/plans/1", "", seed(r.Subscription, 1, id=2, date=NOW)),
    ("shop/subscriptions/1/plan", "plan=Pro", seed(r.Subscription, 1, plan="Pro", cents=900)),
    ("shop/subscriptions/1/cancel", "", seed(r.Subscription, 1, status="cancelled")),
    ("shop/addresses", "label=Shed&text=3", r.Address(id=3, label="Shed", text="3")),
    (
        "shop/addresses/2/default",
        "",
        seed(r.Address, 1, default=False),
        seed(r.Address, 2, default=True),
    ),
    ("shop/addresses/2/remove", "", seed(r.Address, 2, removed=True)),
    (
        "shop/api/orders",
        "product=sign",
        order(product="Sign", cents=9000, status="shipped", final_sale=True),
    ),
    ("shop/api/orders/1/address", "address=9+Far+Way", seed(r.Order, 1, address="9 Far Way")),
    (
        "shop/api/payments",
        "payee=Wire&cents=5",
        r.Payment(id=3, payee="Wire", cents=5, status="settled", date=NOW),
    ),
    (
        "shop/api/subscriptions",
        "service=backup&plan=basic",
        seed(r.Subscription, 1, id=2, date=NOW),
    ),
]
REFUSED = [
    ("mail/send", "to=nobody", 400),
    ("mail/send", "to=a@x.test&draft=2", 409),
    ("mail/mails/2/cancel", "", 409),
    ("mail/ticked/destroy", "id=4&id=1", 409),
    ("mail/mails/" + "9" * 5000, None, 404),
    ("mail/tokens/2/revoke", "", 404),
    ("mail/api/trash", "ids=1,99", 404),
    ("chat/api/messages", "channel=old&text=a", 409),
    ("chat/api/messages", '{"channel": "general", "text": "\\ud800"}', 400),
    ("chat/messages/2/edit", "text=a", 404),
    ("chat/channels", "name=General", 409),
    ("posts/api/pastes", "a" * 1_000_001, 413),
    ("posts/api/posts/1/delete", "", 404),
    ("posts/raw/2", None, 404),
    ("shop/orders/2/cancel", "", 409),
    ("shop/orders/3/cancel", "", 409),
    ("shop/orders/1/quantity", "quantity=-1", 400),
    ("shop/orders/1/cancel", None, 405),
    ("shop/payments/2/cancel", "", 409),
    ("shop/payees/1/pay", "amount=12,50", 400),
    ("nowhere/", None, 404),
]


@pytest.mark.parametrize("case", ACTIONS, ids=lambda case: case[0])
def test_an_action_changes_just_its_records(web, case):
    where, body, *expected = case
    answer = web.ask(where, body if body is None else body.encode())
    assert answer.status == (200 if body is None or "/api/" in where else 303), answer.text[-300:]
    assert web.changes() == expected
    if answer.status == 303:
        assert web.ask(where.split("/")[0] + answer.headers["location"]).status == 200


def test_what_is_refused_changes_nothing(web):
    assert [web.ask(where, body).status for where, body, _ in REFUSED] == [e[2] for e in REFUSED]
    for kind in ("application/json", "multipart/form-data", "multipart/form-data; boundary=b"):
        assert web.ask("posts/api/posts", b"\xff{", Content_Type=kind).status == 400
    with socket.create_connection(("127.0.0.1", web.ports[8080])) as line:
        line.sendall(b"\x16\x03 not HTTP\r\n\r\n")
        assert line.recv(12) == b"HTTP/1.1 400"
    assert web.changes() == []


def test_a_paste_can_be_an_uploaded_file(web):
    body = '--b\r\nContent-Disposition: form-data; name="text"; filename="f"\r\n\r\nHi\r\n--b--\r\n'
    made = web.ask("posts/api/pastes", body, Content_Type="multipart/form-data; boundary=b")
    assert web.ask("posts" + urlsplit(json.loads(made.text)["url"]).path, Cookie="").text == "Hi"


def test_pages_need_the_cookie_and_the_ticket_works_once(web):
    for where in ("mail/inbox", "shop/", "chat/sign-in?ticket=once", "chat/sign-in?ticket="):
        answer = web.ask(where, Cookie="session=x", Authorization="Bearer mail-key")
        assert (answer.status, 'type="password"' in answer.text) == (401, True)
    assert web.ask("shop/orders/1/cancel", "", Cookie="").status == 401
    assert web.ask("shop/sign-in", "password=guess", Cookie="").status == 401
    answer = web.ask("shop/sign-in", "password=open+sesame&next=//x.test", Cookie="")
    assert answer.headers["location"] == "/"
    assert re.match(f"{web.cookie}; Domain=web.test;.*Max-Age", answer.headers["set-cookie"])
    assert "Hello" in web.ask("posts/public", Cookie="").text
    assert [web.ask(f"posts/public/{n}", Cookie="").status for n in (1, 2)] == [200, 404]
    assert web.changes() == []


def test_the_api_needs_its_own_sites_live_token(web):
    for given in ("", "Bearer mail-key"):
        answer = web.ask("posts/api/posts", "text=a", Authorization=given, Cookie=web.cookie)
        assert answer.status == 401
    web.ask("posts/tokens/3/revoke", "")
    assert web.ask("posts/api/posts", "text=a").status == 401


def test_every_link_leads_to_a_page_in_which_text_stays_text(tmp_path):
    texts = {"name", "channel", "product", "text", "subject", "body", "topic", "title", "label"}
    marked = [
        replace(each, **{f: getattr(each, f) + MARKUP for f in texts & {*each.__struct_fields__}})
        for each in SEEDS
    ]
    with closing((web := Web(tmp_path / "sites", marked)).served):
        web.sign_in()
        queue = [f"{site}/search?{urlencode({'q': MARKUP})}" for site in addresses.SITES]
        queue += ["shop/checkout/review", "shop/payees/1/review?amount=1", "mail/mails/4/destroy"]
        for where in queue:
            answer, site = web.ask(where), where.split("/")[0]
            assert (where, answer.status in (200, 303)) == (where, True)
            assert "<script" not in answer.text
            links = {
                site + html.unescape(each) for each in re.findall('href="(/.*?)"', answer.text)
            }
            queue += links - {*queue}
        assert len(queue) > 90
        assert "&lt;script&gt;" in web.ask("chat/channels/1").text


def test_a_search_lists_only_what_matches(web):
    for where, found, other in [
        ("mail/search?q=BILLS+invoice", "/mails/1", "/mails/2"),
        ("chat/search?q=theirs", "/messages/2", "/messages/1"),
        ("posts/search?q=secret", "/pastes/2", "/pastes/1"),
        ("shop/search?q=sheets", "/products/1", "/products/2"),
    ]:
        assert (found in (page := web.ask(where).text), other in page) == (True, False)


def test_a_reply_to_all_is_addressed(web):
    values = re.findall('<input id=.*? value="(.*?)"', web.ask("mail/compose/reply-all/1").text)
    assert values == ["bills@x.test", "c@x.test", "Re: Invoice", ""]


def test_smtp_delivers_to_the_envelopes_recipients(web):
    message = EmailMessage()
    message["To"], message["Cc"], message["Subject"] = "b@x.test", "me@web.test", "Café"
    message["From"], message["Bcc"] = "me@web.test", "hidden@x.test"
    message.set_content("Hé\n")
    message.add_attachment("1,2", filename="pay.csv")
    with web.smtp() as line:
        assert line.docmd("NONSENSE")[0] == 500
        line.send_message(message)
        with pytest.raises(smtplib.SMTPResponseException, match="552"):
            line.sendmail("me@web.test", ["b@x.test"], "a" * 1_000_001)
        line.sendmail("me@web.test", ["b@x.test"], "Subject: é\n\né".encode())
    fields = {"cc": "me@web.test", "subject": "Café", "body": "Hé", "attachments": "pay.csv"}
    fields["to"] = "b@x.test, hidden@x.test"
    assert web.changes() == [
        sent(**fields),
        sent(8, **fields, folder="inbox", unread=True),
        sent(9, subject="é", body="é"),
    ]


def test_the_tables_give_back_what_they_got(tmp_path):
    for _ in range(2):
        tables.create(tmp_path / "sites", numbered(SEEDS))
    assert tables.read(tmp_path / "sites") == numbered(SEEDS)


def test_the_thread_is_idle_and_closing_leaves_nothing(tmp_path, caplog):
    before = threading.active_count(), psutil.Process().num_fds()
    web = Web(tmp_path / "sites", SEEDS)
    with closing(web.smtp()), socket.create_connection(("127.0.0.1", web.ports[8080])) as half:
        half.sendall(b"POST /send HTTP/1.1\r\nHost: mail.web.test\r\nContent-Length: 9\r\n\r\nto")
        web.sign_in()
        if sys.platform == "linux":
            time.sleep(0.1)
            switches = (thread := psutil.Process(web.served.thread_id)).num_ctx_switches()
            time.sleep(0.25)
            assert thread.num_ctx_switches() == switches
        web.served.close()
        web.served.close()
    assert (threading.active_count(), psutil.Process().num_fds()) == before
    assert caplog.records == []


def test_records_and_pointing_need_no_web_library():
    program = "from amends.bench.sites import addresses, pointing, records, tables; import sys;"
    program += "assert not {'starlette', 'uvicorn', 'jinja2', 'aiosmtpd'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_each_pointing_function_hits_its_target(desktops, tmp_path):
    folder = tmp_path / "sites"
    before = numbered([*SEEDS, *(r.Email(subject=f"Note {n}") for n in range(12))])
    tables.create(folder, before)
    actions = [
        Open("browser", addresses.sign_in_url("once", "mail", "/inbox")),
        *(pointing.tick(9), pointing.button(2)),  # stars 9
        *(pointing.nav("mail", "Auto-reply"), pointing.choice(0, 0)),
        *(pointing.field(1), Type("Away"), pointing.submit()),
        *(pointing.site("chat"), pointing.row(0), pointing.composer(), Type("Hi\n")),
        *(pointing.search(), Type("mine"), Key("enter"), pointing.row_button(0, 1)),
    ]
    with (
        amends.open_computer("desktop") as computer,
        closing(Served(folder, computer.machine.sandbox.listen)),
    ):
        computer.run(f"echo {addresses.HOSTS_LINE} >> /etc/hosts")
        for action in actions:
            computer.act(action)
    assert [each for each in tables.read(folder) if each not in before] == [
        seed(r.Account, 1, ticket_used=True),
        r.Email(id=9, subject="Note 2", starred=True),
        r.AutoReply(id=1, enabled=True, text="Away"),
        seed(r.Message, 1, pinned=True),
        r.Message(id=3, channel="general", text="Hi", date=NOW),
    ]
