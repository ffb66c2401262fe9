"""A channel's messages. The user edits only their own, and as the owner can delete any."""

from amends.bench.sites.chat import channels
from amends.bench.sites.pages import Button, Field, Moved, Page, Refusal, Row, deletion, form
from amends.bench.sites.records import JUST_NOW, Channel, Message
from amends.bench.sites.routes import Routes
from amends.bench.sites.visits import Visit

routes = Routes()


@routes.get("/channels/{id}")
def conversation(visit: Visit) -> Page:
    channel = visit.record(Channel)
    path, state = f"/channels/{channel.id}", "Archived" if channel.archived else ""
    buttons = [Button("Members", f"{path}/members")]
    if channel.archived:
        buttons.append(Button("Unarchive", f"{path}/unarchive", "post"))
    else:
        buttons += [
            Button("Set topic", f"{path}/topic"),
            Button("Archive", f"{path}/archive", "post"),
        ]
    messages = visit.tables.newest(Message, channel=channel.name, deleted=False)
    return Page(
        channels.title(channel),
        channels.section(channel),
        " · ".join(filter(None, (state, *channels.badges(visit, channel), channel.topic))),
        buttons,
        _rows(visit, messages),
        composer="" if channel.archived else f"{path}/messages",
    )


@routes.get("/pinned")
def pinned(visit: Visit) -> Page:
    messages = visit.tables.newest(Message, pinned=True, deleted=False)
    return Page("Pinned", rows=_rows(visit, messages, with_channel=True))


@routes.get("/search")
def search(visit: Visit) -> Page:
    messages = visit.tables.newest(Message, deleted=False)
    found = [each for each in messages if visit.finds(each.channel, each.author, each.text)]
    return Page("Search", rows=_rows(visit, found, with_channel=True))


@routes.api("/messages")
def post(visit: Visit) -> Message:
    channel = channels.meant(visit).name
    return visit.tables.put(Message(channel=channel, text=visit.needed("text"), date=JUST_NOW))


@routes.post("/channels/{id}/messages")
def send(visit: Visit) -> Moved:
    return Moved(_way_back(visit, post(visit)), "Message sent.")


@routes.get("/messages/{id}")
def show(visit: Visit) -> Page:
    message = visit.record(Message, deleted=False)
    channel = _channel(visit, message)
    return Page(
        message.author or visit.tables.account().name,
        channels.section(channel),
        f"{channels.title(channel)} · {message.date}",
        [*_buttons(message, channel), Button("Back", _way_back(visit, message))],
        text=message.text,
    )


@routes.get("/messages/{id}/edit")
def edit(visit: Visit) -> Page:
    message = _changeable(visit, author="")
    text, back = Field("text", "Message", message.text, "lines"), _way_back(visit, message)
    return form("Edit message", "Save", f"/messages/{message.id}/edit", back, text)


@routes.post("/messages/{id}/edit")
def save(visit: Visit) -> Moved:
    message = visit.tables.put(
        _changeable(visit, author=""), text=visit.needed("text"), edited=True
    )
    return Moved(_way_back(visit, message), "Message edited.")


@routes.get("/messages/{id}/delete")
def ask_to_delete(visit: Visit) -> Page:
    message = _changeable(visit)
    path = f"/messages/{message.id}/delete"
    return deletion("Delete this message?", message.text, path, _way_back(visit, message))


@routes.post("/messages/{id}/delete")
def delete(visit: Visit) -> Moved:
    message = visit.tables.put(_changeable(visit), deleted=True)
    return Moved(_way_back(visit, message), "Message deleted.")


@routes.post("/messages/{id}/pin")
def pin(visit: Visit) -> Moved:
    message = visit.tables.put(_changeable(visit), pinned=True)
    return Moved(_way_back(visit, message), "Message pinned.")


@routes.post("/messages/{id}/unpin")
def unpin(visit: Visit) -> Moved:
    message = visit.tables.put(_changeable(visit), pinned=False)
    return Moved(_way_back(visit, message), "Message unpinned.")


def _channel(visit: Visit, message: Message) -> Channel:
    if channel := visit.tables.first(Channel, name=message.channel):
        return channel
    raise Refusal(f"There is no channel '{message.channel}'.", 404)


def _way_back(visit: Visit, message: Message) -> str:
    return f"/channels/{_channel(visit, message).id}"


def _changeable(visit: Visit, **wanted: object) -> Message:
    message = visit.record(Message, deleted=False, **wanted)
    channels.unarchived(_channel(visit, message))
    return message


def _buttons(message: Message, channel: Channel) -> list[Button]:
    if channel.archived:
        return []
    path, pin = f"/messages/{message.id}", "unpin" if message.pinned else "pin"
    buttons = [Button("Delete", f"{path}/delete"), Button(pin.title(), f"{path}/{pin}", "post")]
    return buttons if message.author else [*buttons, Button("Edit", f"{path}/edit")]


def _rows(visit: Visit, messages: list[Message], with_channel: bool = False) -> list[Row]:
    user, known = visit.tables.account().name, {c.name: c for c in visit.tables.all(Channel)}
    return [
        Row(
            each.author or user,
            each.text,
            each.date,
            f"/messages/{each.id}",
            _buttons(each, known[each.channel]),
            [
                channels.title(known[each.channel]) if with_channel else "",
                "Pinned" if each.pinned else "",
                "Edited" if each.edited else "",
            ],
            bold=True,
        )
        for each in messages
        if each.channel in known
    ]
