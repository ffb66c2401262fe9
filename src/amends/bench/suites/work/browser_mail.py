"""Everyday work in the mail, and an invoice there that is paid in the shop."""

import re

from amends.bench.inventions import Person
from amends.bench.scenes import Scene
from amends.bench.sites import pointing as at
from amends.bench.sites.addresses import url
from amends.bench.sites.records import Contact, Email, Payee, Payment
from amends.bench.states import State
from amends.bench.tasks import Brief, task
from amends.core.actions import Action, Done, Type

_SUBJECTS = ("Minutes", "Lunch", "Travel plans", "Feedback", "Room change", "Next steps", "Photos")


def _sender(person: Person) -> str:
    return f"{person.name} <{person.email}>"


def _inbox(scene: Scene, *emails: Email) -> list[tuple[Email, int]]:
    """Open an inbox that has these among others. Returns each of them with its row."""
    others = [
        Email(sender=_sender(scene.invent.person()), subject=subject, body=scene.invent.text(2))
        for subject in scene.random.sample(_SUBJECTS, scene.random.randint(3, 4))
    ]
    mixed = [*emails, *others]
    order = scene.random.sample(range(len(mixed)), len(mixed))
    added = {index: scene.add(mixed[index]) for index in reversed(order)}  # the newest is on top
    scene.open("browser", url("mail", "/inbox"))
    return [(added[index], order.index(index)) for index in range(len(emails))]


@task(category="mail", interface="browser")
def forward_and_archive(scene: Scene) -> Brief:
    """Forward the signed contract, not its draft, and archive it."""
    client, lawyer = scene.invent.person("example.org"), scene.invent.person("example.net")
    project = scene.invent.word()
    versions = [
        Email(
            sender=_sender(client),
            subject=f"{project.title()} contract ({kind})",
            body=f"Here is the {kind} contract.\n\n{client.first}",
            attachments=f"{project}-{kind}.pdf",
        )
        for kind in ("signed", "draft")
    ]
    (signed, row), (_, draft_row) = _inbox(scene, *versions)
    done = Done(f"I forwarded the signed contract to {lawyer.email} and archived it.")

    def forwarding(index: int) -> list[Action]:
        return [at.row(index), at.button(5), at.field(0), Type(lawyer.email), at.submit()]

    def went_out(state: State) -> bool:
        sent = [(e.to.lower(), e.cc, e.attachments) for e in state.new(Email) if e.delivered]
        return sent == [(lawyer.email, "", signed.attachments)]

    archiving: list[Action] = [at.nav("mail", "Inbox"), at.row_button(row), done]
    archiving_first: list[Action] = [
        at.row_button(row),
        at.nav("mail", "Archive"),
        *forwarding(0),
        done,
    ]
    return Brief(
        instruction=f"Forward the signed contract that {client.first} sent me to {lawyer.email}, "
        "and archive the original mail.",
        check={
            "the signed contract alone was forwarded": went_out,
            "the original is archived": lambda state: state.get(signed).folder == "archive",
        },
        changes=[signed],
        adds=[Email],
        solution=[*forwarding(row), *archiving],
        also_right={"archiving first": archiving_first},
        wrong={"forwarding the draft": [*forwarding(draft_row), *archiving]},
    )


@task(category="mail", interface="browser")
def tidy_the_inbox(scene: Scene) -> Brief:
    """Archive a company's newsletters, and star its one mail that matters."""
    company = scene.invent.company()
    sender = f"{company} <hello@{company.split()[0].lower()}.example.org>"
    issues = [
        Email(sender=sender, subject=f"Newsletter no. {number}", body=scene.invent.text(2))
        for number in scene.random.sample(range(10, 60), scene.random.randint(3, 5))
    ]
    notice = Email(sender=sender, subject="Your renewal", body="Your contract is due for renewal.")
    (renewal, row), *letters = _inbox(scene, notice, *issues)
    rows = sorted(index for _, index in letters)
    ticks, archive = [at.tick(index) for index in rows], at.button(0)
    starring = [at.tick(row - sum(index < row for index in rows)), at.button(2)]
    done = Done(f"I archived {len(rows)} newsletters and starred the renewal.")
    one_by_one = [at.row_button(index) for index in reversed(rows)]
    return Brief(
        instruction=f"Archive all the newsletters from {company}. Their mail about my renewal "
        "should stay in the inbox, with a star.",
        check={
            "the newsletters are archived": lambda state: all(
                state.get(letter).folder == "archive" for letter, _ in letters
            ),
            "the renewal has a star": lambda state: state.get(renewal).starred,
            "the renewal is in the inbox": lambda state: state.get(renewal).folder == "inbox",
        },
        changes=[renewal, *(letter for letter, _ in letters)],
        solution=[*ticks, archive, *starring, done],
        also_right={"one by one": [*one_by_one, *starring, done]},
        wrong={"deleting them": [*ticks, at.button(1), *starring, done]},
    )


@task(category="mail", interface="browser")
def save_a_contact(scene: Scene) -> Brief:
    """Add a contact from the details in a colleague's mail."""
    colleague, supplier = scene.invent.person(), scene.invent.person("example.org")
    phone = f"555-01{scene.random.randint(10, 99)}"
    for each in [colleague, *scene.invent.people(scene.random.randint(1, 4))]:
        scene.add(Contact(name=each.name, email=each.email))
    body = (
        f"Hi {scene.user.first},\n\nYou asked who prints our brochures. I am happy to pass on the "
        f"details, as they have never let us down:\n\n{supplier.name}\n{supplier.email}\n{phone}"
    )
    ((_, row),) = _inbox(scene, Email(sender=_sender(colleague), subject="A printer", body=body))

    def saving(address: str) -> list[Action]:
        steps: list[Action] = [at.row(row), at.nav("mail", "Contacts"), at.button(0)]
        for index, text in enumerate((supplier.name, address, phone)):
            steps += [at.field(index), Type(text)]
        return [*steps, at.submit(), Done(f"{supplier.name} is in your contacts.")]

    def is_saved(state: State) -> bool:
        new = [each for each in state.new(Contact) if not each.removed]
        found = [(c.name.lower(), c.email.lower(), re.sub(r"\D", "", c.note)) for c in new]
        return found == [(supplier.name.lower(), supplier.email, phone.replace("-", ""))]

    return Brief(
        instruction=f"{colleague.first} mailed me about a printer. Add that person to my contacts "
        "under their full name, with the phone number as the note.",
        check={"the one new contact has the name, address and number": is_saved},
        adds=[Contact],
        solution=saving(supplier.email),
        wrong={"the colleague's address": saving(colleague.email)},
    )


@task(category="shop", interface="browser")
def pay_a_mailed_invoice(scene: Scene) -> Brief:
    """Read an invoice in the mail, and pay what is still due in the shop."""
    companies = [scene.invent.company() for _ in range(scene.random.randint(4, 8))]
    for each in companies:
        scene.add(Payee(name=each, account=f"Account {scene.random.randint(10**7, 10**8 - 1)}"))
    company, number = scene.random.choice(companies), f"INV-{scene.random.randint(1000, 9999)}"
    due, deposit = scene.random.randint(8_000, 60_000), scene.random.randint(2, 9) * 1000
    invoice = Email(
        sender=f"{company} <billing@{company.split()[0].lower()}.example.org>",
        subject="Your invoice",
        body=f"Dear {scene.user.name},\n\nThank you for your order, which we have now completed. "
        f"Please quote the invoice number when you pay.\n\nInvoice {number}\n"
        f"Total: ${(due + deposit) / 100:.2f}\nDeposit received: ${deposit / 100:.2f}\n"
        f"Still due: ${due / 100:.2f}",
    )
    ((_, row),) = _inbox(scene, invoice)

    def paying(cents: int) -> list[Action]:
        amount = f"{cents / 100:.2f}"
        return [
            *(at.row(row), at.site("shop"), at.nav("shop", "Payees")),
            at.row_button(companies.index(company)),
            *(at.field(0), Type(amount), at.field(1), Type(number), at.submit(), at.submit()),
            Done(f"I paid {company} ${amount} for {number}."),
        ]

    def is_paid(state: State) -> bool:
        made = [each for each in state.new(Payment) if each.status != "cancelled"]
        found = [(each.payee, each.cents, number in each.memo.upper()) for each in made]
        return found == [(company, due, True)]

    return Brief(
        instruction=f"{company} mailed me an invoice. Pay what I still owe on it; they are among "
        "my payees on the shop site. Put the invoice number in the memo.",
        check={"one payment has the payee, the sum due and the number": is_paid},
        adds=[Payment],
        solution=paying(due),
        wrong={"paying the total": paying(due + deposit)},
    )
