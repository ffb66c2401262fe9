"""Everyday work on the posts site."""

from amends.bench.scenes import Scene
from amends.bench.sites import pointing as at
from amends.bench.sites.addresses import url
from amends.bench.sites.records import Post
from amends.bench.states import State
from amends.bench.tasks import Brief, task
from amends.core.actions import Action, Done, Type

_EVENTS = ("webinar", "open day", "workshop", "book fair", "concert", "quiz night", "market")


@task(category="posts", interface="browser")
def reschedule_a_post(scene: Scene) -> Brief:
    """Cancel a scheduled post, and schedule the same words for another day."""
    for _ in range(scene.random.randint(2, 5)):
        scene.add(Post(text=scene.invent.sentence(), views=scene.random.randint(5, 400)))
    events = scene.random.sample(_EVENTS, scene.random.randint(4, 7))
    day, *days = scene.random.sample(range(10, 29), len(events) + 1)
    posts = [
        scene.add(
            Post(
                text=f"Join us for the {scene.invent.word().title()} {event}.",
                status="scheduled",
                publish_at=f"{each} June",
            )
        )
        for event, each in zip(events, days, strict=True)
    ]
    scene.open("browser", url("posts", "/posts"))
    index, when = scene.random.randrange(len(posts)), f"{day} June"
    post, listing = posts[index], at.nav("posts", "Scheduled")
    cancelling = [listing, at.row_button(len(posts) - 1 - index)]
    writing: list[Action] = [at.field(1), Type(post.text), at.submit()]
    scheduling: list[Action] = [at.button(0), at.field(0), Type(when), *writing]
    done = Done(f"The post about the {events[index]} now goes out on {when}.")

    def is_scheduled(state: State) -> bool:
        live = [each for each in state.new(Post) if each.status != "cancelled"]
        found = [(p.text.strip(". \n"), when.lower() in p.publish_at.lower()) for p in live]
        return found == [(post.text.rstrip("."), True)]

    return Brief(
        instruction=f'My scheduled post about the {events[index]} should go out on "{when}" '
        "instead, in the same words. Write the date just like that.",
        check={
            "it is off the old day": lambda state: state.get(post).status == "cancelled",
            "it is scheduled once, for the new day": is_scheduled,
        },
        changes=[post],
        adds=[Post],
        solution=[*cancelling, *scheduling, done],
        also_right={"cancelling last": [*scheduling, at.row_button(len(posts) - index), done]},
        wrong={"publishing it now": [*cancelling, at.button(0), *writing, done]},
    )
