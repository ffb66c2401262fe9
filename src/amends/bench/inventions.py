"""Seeded names and contents. Every address is under a reserved domain, and nobody is real."""

import random
import string
from typing import NamedTuple


def _items(text: str) -> list[str]:
    return [each.strip() for each in text.split(",")]


_FIRST = _items("""
    Ada, Amir, Bea, Bram, Chloe, Dara, Diego, Elif, Emeka, Farah, Gus, Hana, Ines, Ivo, Jonas,
    Kavya, Lena, Malik, Mei, Nadia, Nils, Olga, Omar, Priya, Quinn, Rosa, Sami, Tariq, Uma, Vera,
    Wei, Yara, Yusuf, Zoe
""")
_LAST = _items("""
    Abara, Berglund, Castell, Dvorak, Eze, Farrow, Gallo, Haddad, Iwata, Jansen, Kovac, Lindqvist,
    Moreau, Nakai, Okafor, Petrov, Quiroga, Rahman, Sandoval, Tanaka, Ueda, Varga, Whitlock, Yilmaz
""")
_WORDS = _items("""
    alder, amber, aspen, basalt, beacon, birch, bramble, canyon, cedar, cinder, clover, cobalt,
    comet, coral, cypress, delta, dune, ember, falcon, fennel, fjord, garnet, glacier, harbor,
    hazel, heron, indigo, iris, jasper, juniper, kestrel, lagoon, larch, linden, lotus, maple,
    meadow, mesa, nectar, nimbus, oasis, onyx, orchid, osprey, pebble, pine, plover, prairie,
    quartz, raven, reef, saffron, sierra, sorrel, spruce, summit, tamarind, thistle, topaz, tundra,
    umber, valley, willow, wren, yarrow, zephyr
""")
_TRADES = _items("""
    Labs, Supply, Freight, Studio, Foods, Works, Partners, Print, Systems, Outdoor
""")
_SUBJECTS = _items("""
    The supplier, Our team, The client, Finance, The pilot group, The board, Support, The auditor,
    The warehouse, Marketing, The new vendor, Legal
""")
_VERBS = _items("""
    approved, questioned, postponed, reviewed, asked about, signed off on, shortened, revised,
    priced, tested, summarised, took over
""")
_OBJECTS = _items("""
    budget, schedule, contract, prototype, survey, shipment, roadmap, estimate, inventory, handover,
    rollout, forecast
""")
_WHENS = _items("""
    on Monday, last week, before the deadline, after the call, in the second round,
    at the site visit, this morning, in writing, without changes, for next quarter
""")


class Person(NamedTuple):
    first: str
    last: str
    email: str

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}"


class Inventions:
    """No word, and no person, comes twice in a scene."""

    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._words = chance.sample(_WORDS, len(_WORDS))
        firsts, lasts = chance.sample(_FIRST, len(_FIRST)), chance.sample(_LAST, len(_LAST))
        self._names = (
            (first, lasts[(index + shift) % len(lasts)])
            for shift in range(len(lasts))
            for index, first in enumerate(firsts)
        )

    def word(self) -> str:
        if not self._words:
            raise ValueError(f"a scene has at most {len(_WORDS)} invented words")
        return self._words.pop()

    def words(self, count: int) -> list[str]:
        return [self.word() for _ in range(count)]

    def company(self) -> str:
        return f"{self.word().title()} {self._chance.choice(_TRADES)}"

    def person(self, domain: str = "example.com") -> Person:
        first, last = next(self._names)
        return Person(first, last, f"{first}.{last}@{domain}".lower())

    def people(self, count: int, domain: str = "example.com") -> list[Person]:
        return [self.person(domain) for _ in range(count)]

    def sentence(self) -> str:
        pick = self._chance.choice
        return f"{pick(_SUBJECTS)} {pick(_VERBS)} the {pick(_OBJECTS)} {pick(_WHENS)}."

    def text(self, lines: int = 6) -> str:
        return "".join(f"{self.sentence()}\n" for _ in range(lines))

    def token(self, length: int = 24) -> str:
        return "".join(self._chance.choices(string.ascii_letters + string.digits, k=length))

    def date(self, year: int = 2025) -> str:
        return f"{year}-{self._chance.randint(1, 12):02}-{self._chance.randint(1, 28):02}"
