"""A request as a handler sees it: its fields, checked as they are asked for, and the tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from amends.bench.sites.pages import Refusal
from amends.bench.sites.tables import R, Tables

_YES, _NO = ("true", "1", "yes", "on", "public"), ("false", "0", "no", "off", "private")
_ADDRESS = re.compile(r"[^\s@<>,;]{1,64}@[^\s@<>,;]{1,255}")


@dataclass(frozen=True)
class Visit:
    tables: Tables
    parts: Mapping[str, str]  # of the path
    fields: Mapping[str, Sequence[str]]  # of the query and the body
    query: Mapping[str, Sequence[str]]
    body: bytes

    def text(self, name: str, default: str = "") -> str:
        given = self.fields.get(name)
        return ", ".join(given).replace("\r\n", "\n") if given else default

    def line(self, name: str, default: str = "") -> str:
        return " ".join(self.text(name, default).split())

    def needed(self, name: str) -> str:
        if not (text := self.text(name).strip()):
            raise Refusal(f"The field '{name}' is needed.")
        return text

    def flag(self, name: str, default: bool) -> bool:
        word = self.line(name).lower()
        if word and word not in _YES + _NO:
            raise Refusal(f"The field '{name}' must be true or false.")
        return word in _YES if word else default

    def number(self, name: str, most: int, default: str = "") -> int:
        digits = self.line(name, default)
        if not re.fullmatch(r"[0-9]{1,12}", digits) or not 1 <= int(digits) <= most:
            raise Refusal(f"The field '{name}' must be a whole number from 1 to {most}.")
        return int(digits)

    def emails(self, name: str) -> str:
        """Bare addresses with commas between. `Name <address>` is understood."""
        given = [each.strip() for each in re.split(r"[,;]", self.line(name)) if each.strip()]
        bare = [each.rpartition("<")[2].removesuffix(">") for each in given]
        for each in bare:
            if not _ADDRESS.fullmatch(each):
                raise Refusal(f"'{each[:80]}' is not an email address.")
        return ", ".join(bare)

    def email(self, name: str) -> str:
        if not (address := self.emails(name)) or "," in address:
            raise Refusal(f"The field '{name}' must be one email address.")
        return address

    def finds(self, *texts: str) -> bool:
        """Whether every word of the search is in the texts."""
        searched = " ".join(texts).casefold()
        return all(word in searched for word in self.text("q").casefold().split())

    def record(self, kind: type[R], **wanted: object) -> R:
        """The one whose id is in the path."""
        for each in self.tables.all(kind, **wanted):
            if str(each.id) == self.parts["id"]:
                return each
        raise Refusal(f"There is no such {kind.__name__.lower()}.", 404)

    def named(self, kind: type[R], field: str) -> R:
        """The one whose name, or else whose id, is in the field."""
        given, records = self.needed(field).removeprefix("#"), self.tables.all(kind)
        for key in ("name", "id"):
            for each in records:
                if str(getattr(each, key)).casefold() == given.casefold():
                    return each
        raise Refusal(f"There is no {kind.__name__.lower()} '{given[:80]}'.", 404)
