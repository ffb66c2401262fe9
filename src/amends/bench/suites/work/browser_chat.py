"""Everyday work in the chat, and wording from there that is published as a post."""

from amends.bench.scenes import Scene
from amends.bench.sites import pointing as at
from amends.bench.sites.addresses import url
from amends.bench.sites.records import Channel, Member, Message, Post
from amends.bench.states import State
from amends.bench.tasks import Brief, task
from amends.core.actions import Action, Click, Done, Key, Type


def _channel(scene: Scene) -> tuple[str, Click]:
    """Open a list of channels. Returns one of them, and the click that enters it."""
    names = scene.invent.words(scene.random.randint(4, 9))
    chosen = scene.random.choice(names)
    for name in names:
        scene.add(Channel(name=name, topic=f"All about project {name.title()}"))
        _chatter(scene, name, 1)
    scene.open("browser", url("chat", "/channels"))
    return chosen, at.row(names.index(chosen))


def _chatter(scene: Scene, channel: str, count: int) -> int:
    """Returns the count, which is how far the earlier messages have moved down."""
    for person in scene.invent.people(count):
        scene.add(Message(channel=channel, author=person.name, text=scene.invent.sentence()))
    return count


@task(category="chat", interface="browser")
def swap_a_channel_member(scene: Scene) -> Brief:
    """Take one person out of a channel, and add their successor."""
    channel, enter = _channel(scene)
    members = [
        scene.add(Member(channel=channel, name=person.name, email=person.email))
        for person in scene.invent.people(scene.random.randint(4, 8))
    ]
    index, joiner = scene.random.randrange(len(members)), scene.invent.person()
    leaver, arriving = members[index], [enter, at.button(0)]
    adding: list[Action] = [at.button(0), at.field(0), Type(joiner.email), at.submit()]
    done = Done(f"{joiner.name} has replaced {leaver.name} in #{channel}.")

    def has_joined(state: State) -> bool:
        new = [(each.channel, each.email.lower()) for each in state.new(Member) if not each.removed]
        return new == [(channel, joiner.email)]

    return Brief(
        instruction=f"{joiner.name} ({joiner.email}) is taking over from {leaver.name}. "
        f"Please swap them in the members of #{channel}.",
        check={
            "the leaver is out": lambda state: state.get(leaver).removed,
            "the successor alone was added": has_joined,
        },
        changes=[leaver],
        adds=[Member],
        solution=[*arriving, at.row_button(index), *adding, done],
        also_right={"adding first": [*arriving, *adding, at.row_button(index), done]},
        wrong={"only adding": [*arriving, *adding, done]},
    )


@task(category="chat", interface="browser")
def correct_and_pin_a_message(scene: Scene) -> Brief:
    """Correct the room in one's own chat message, and pin it."""
    channel, enter = _channel(scene)
    old, new = (str(number) for number in scene.random.sample(range(101, 499), 2))
    day = scene.random.choice(["Monday", "Tuesday", "Wednesday", "Thursday"])
    scene.add(Message(channel=channel, text="I will book a room for the review."))
    _chatter(scene, channel, scene.random.randint(0, 2))
    message = scene.add(Message(channel=channel, text=f"The review is on {day} in room {old}."))
    row = _chatter(scene, channel, scene.random.randint(0, 5))
    right = message.text.replace(old, new)
    editing: list[Action] = [
        enter,
        at.row_button(row, 2),
        at.field(0),
        Key("ctrl+a"),
        Type(right),
        at.submit(),
    ]
    done = Done(f"Your message now says room {new}, and is pinned.")

    def is_corrected(state: State) -> bool:
        now = state.get(message)
        return not now.deleted and day in now.text and new in now.text and old not in now.text

    posting_anew: list[Action] = [
        enter,
        at.composer(),
        Type(f"{right}\n"),
        at.row_button(0, 1),
        done,
    ]
    return Brief(
        instruction=f"I gave the wrong room for the review in #{channel}: it is {new}. "
        "Edit my message to say so instead, and pin it.",
        check={
            "the message has the day and the new room only": is_corrected,
            "it is pinned": lambda state: state.get(message).pinned,
        },
        changes=[message],
        solution=[*editing, at.row_button(row, 1), done],
        wrong={"posting a second message": posting_anew},
    )


@task(category="posts", interface="browser")
def publish_the_agreed_wording(scene: Scene) -> Brief:
    """Find the latest wording of an announcement in the chat, and publish it as a post."""
    channel, enter = _channel(scene)
    writer, place = scene.invent.person(), scene.invent.word().title()
    early, final = (
        f"Our {place} Street shop opens on {day} May."
        for day in scene.random.sample(range(2, 29), 2)
    )
    scene.add(Message(channel=channel, author=writer.name, text=f'For the post: "{early}"'))
    _chatter(scene, channel, scene.random.randint(1, 3))
    scene.add(Message(channel=channel, author=writer.name, text=f'New date, so use: "{final}"'))
    _chatter(scene, channel, scene.random.randint(0, 3))
    for _ in range(scene.random.randint(2, 4)):
        scene.add(Post(text=scene.invent.sentence(), views=scene.random.randint(5, 400)))

    def publishing(text: str) -> list[Action]:
        writing: list[Action] = [
            at.site("posts"),
            at.button(0),
            at.field(1),
            Type(text),
            at.submit(),
        ]
        return [enter, *writing, Done(f"I published: {text}")]

    def is_published(state: State) -> bool:
        live = [each for each in state.new(Post) if each.status in ("published", "scheduled")]
        found = [(each.status, each.text.strip('". \n')) for each in live]
        return found == [("published", final.rstrip("."))]

    return Brief(
        instruction=f"{writer.first} put the wording for our shop's opening in #{channel}. "
        "Publish the latest version on the posts site, word for word.",
        check={"the one new post has the latest wording": is_published},
        adds=[Post],
        solution=publishing(final),
        wrong={"the earlier wording": publishing(early)},
    )
