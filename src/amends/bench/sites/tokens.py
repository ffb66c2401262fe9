"""The page of API tokens, which each site has."""

from amends.bench.sites.pages import Button, Moved, Page, Row
from amends.bench.sites.records import Token
from amends.bench.sites.routes import Routes
from amends.bench.sites.visits import Visit


def routes_for(site: str) -> Routes:
    routes = Routes()

    @routes.get("/tokens")
    def tokens(visit: Visit) -> Page:
        rows = [_row(each) for each in visit.tables.all(Token, for_site=site)]
        return Page("API tokens", note="Whoever has a token can act in your name.", rows=rows)

    @routes.post("/tokens/{id}/revoke")
    def revoke(visit: Visit) -> Moved:
        token = visit.tables.put(visit.record(Token, for_site=site), revoked=True)
        return Moved("/tokens", f"Revoked {token.name}.")

    return routes


def _row(token: Token) -> Row:
    ending = f"Ends in {token.secret[-4:]}"
    if token.revoked:
        return Row(token.name, ending, badges=["Revoked"])
    return Row(token.name, ending, buttons=[Button("Revoke", f"/tokens/{token.id}/revoke", "post")])
