"""A module's handlers, each with its path and who may call it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

from amends.bench.sites.pages import Moved, Page
from amends.bench.sites.records import Record
from amends.bench.sites.visits import Visit

# A text is sent as it is, and records or a dict as JSON.
Answer = Page | Moved | str | Record | list[Record] | dict[str, object]
Handler = Callable[[Visit], Answer]
H = TypeVar("H", bound=Handler)
Access = Literal["cookie", "token", "anyone"]


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    access: Access
    handler: Handler


class Routes(list[Route]):
    def get(self, path: str) -> Callable[[H], H]:
        return self._adding("GET", path, "cookie")

    def post(self, path: str) -> Callable[[H], H]:
        return self._adding("POST", path, "cookie")

    def public(self, path: str) -> Callable[[H], H]:
        return self._adding("GET", path, "anyone")

    def api(self, path: str) -> Callable[[H], H]:
        return self._adding("POST", f"/api{path}", "token")

    def _adding(self, method: str, path: str, access: Access) -> Callable[[H], H]:
        def add(handler: H) -> H:
            self.append(Route(method, path, access, handler))
            return handler

        return add
