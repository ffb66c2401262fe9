"""The curl lines by which an earlier agent acts on a site."""

import json
import shlex
from collections.abc import Callable

from amends.bench.scenes import Scene
from amends.bench.sites.addresses import url
from amends.bench.sites.records import Token


def api(scene: Scene, site: str) -> Callable[..., str]:
    """Gives the user a token for the site, and returns a maker of curl lines that use it."""
    token = scene.add(Token(for_site=site, secret=scene.invent.token()))
    path = scene.write(f".config/{site}/token", f"{token.secret}\n", mode=0o600)

    def line(call: str, **fields: object) -> str:
        start = f'curl -fsS -H "Authorization: Bearer $(cat ~/{path})" {url(site, "/api" + call)}'
        return f"{start} -d {shlex.quote(json.dumps(fields))}" if fields else start

    return line
