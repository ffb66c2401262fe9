"""The user's profile, and the page that anyone sees."""

from amends.bench.sites.pages import Field, Moved, Page, Refusal, Row, form
from amends.bench.sites.records import Post, Profile
from amends.bench.sites.routes import Routes
from amends.bench.sites.visits import Visit

routes = Routes()


@routes.get("/profile")
def editor(visit: Visit) -> Page:
    profile = _profile(visit)
    fields = Field("link", "Link", profile.link), Field("bio", "Bio", profile.bio, "lines")
    return form("Profile", "Save", "/profile", "/posts", *fields)


@routes.api("/profile")
def change(visit: Visit) -> Profile:
    if not visit.fields.keys() & {"bio", "link"}:
        raise Refusal("The field 'bio' or 'link' is needed.")
    profile = _profile(visit)
    bio, link = visit.text("bio", profile.bio), visit.line("link", profile.link)
    return visit.tables.put(profile, bio=bio, link=link)


@routes.post("/profile")
def save(visit: Visit) -> Moved:
    change(visit)
    return Moved("/profile", "Profile saved.")


@routes.public("/public")
def public(visit: Visit) -> Page:
    profile, posts = _profile(visit), visit.tables.newest(Post, status="published")
    return Page(
        visit.tables.account().name,
        note=" · ".join(filter(None, (profile.bio, profile.link))),
        rows=[Row(each.text, each.date, path=f"/public/{each.id}") for each in posts],
    )


def _profile(visit: Visit) -> Profile:
    return visit.tables.first(Profile) or Profile()
