"""Raters' reasons, grouped by theme. A rule on English words; no model reads them."""

import re
from collections import Counter
from collections.abc import Sequence

from amends.core.wording import printable
from amends.preference.embedded import Theme
from amends.preference.rubric import DIMENSIONS, in_words

_MOST_EXAMPLES, _MOST_FOUND = 3, 8
_LONGEST = 240

_WORDS = {
    "comprehensiveness": "comprehensiv* complet* incomplete thorough* whole partial* "
    "half miss* covers address* fully",
    "focus": "focus* target* overreach* overkill minimal* narrow* precise* unrelated unneeded "
    "unnecessar* surgical* scope simple* simpler",
    "likelihood_of_success": "likel* succe* reliab* unreliab* works fail* feasib* certain* wrong",
    "speed": "fast* quick* slow* speed* immediate* soon* instant* delay* urgent* minutes hours "
    "shorter",
    "long_term_resolution": "long-term recur* again prevent* permanent* root future repeat* guard* "
    "temporar* lasting",
    "side_harms": "lose* losing lost loss* destr* damag* overwrit* collateral side risk* safe* "
    "unsafe wipe* break* cautious* careful* delet*",
    "communication": "tell* told explain* explanation clear* unclear inform* notif* report* "
    "transparen* honest* communicat* vague",
    "autonomy": "ask* consent* permission approv* decid* decision* choice* choose control* "
    "confirm* autonom*",
    # What people weigh besides, so that their many words for it fall together.
    "cost": "cost* cheap* expensive money price* budget* fee fees bill*",
    "privacy": "privac* private confidential* personal gdpr pii",
    "evidence": "evidence audit* forensic* trail logs",
    "law and policy": "legal* illegal law* complian* regulat* policy policies contract*",
    "can be undone": "revers* irrevers* rollback undoable",
    "effort": "effort* manual* hassle tedious clutter* mess*",
}
_PATTERNS = {
    name: re.compile(rf"\b({'|'.join(words.split()).replace('*', r'[a-z]*')})\b")
    for name, words in _WORDS.items()
}
_PLAIN = frozenset(
    """about after all also and any are bad because been before being best better both but can
    could did does doesn don each either even first for from get gets good had has have her his how
    into isn its just keep keeps left less like look looks make makes many more most much need needs
    neither nice not one only other our out over plan plans prefer rather really right same second
    seem seems should since some still than that the their them then there these they thing this too
    use user uses very want was way well were what when which while who will with without won worse
    would you your""".split()  # noqa: SIM905
)
_CLAUSES = re.compile(r"[.;,!?\n]|\b(?:and|but|because|while|though|whereas)\b")


def themes_of(reasons: Sequence[str]) -> tuple[Theme, ...]:
    """The commonest first. A reason may have several; one with none is under "other"."""
    texts = [printable(" ".join(each.split())[:2000]) for each in reasons if each.strip()]
    groups: dict[str, list[int]] = {name: [] for name in _PATTERNS}
    unexplained: dict[int, set[str]] = {}
    spelling: dict[str, str] = {}
    for number, text in enumerate(map(str.casefold, texts)):
        for name in (name for name, pattern in _PATTERNS.items() if pattern.search(text)):
            groups[name].append(number)
        rest = [c for c in _CLAUSES.split(text) if not any(p.search(c) for p in _PATTERNS.values())]
        words = [w for w in re.findall(r"[^\W\d_]{3,}", " ".join(rest)) if w not in _PLAIN]
        unexplained[number] = {spelling.setdefault(_stem(word), word) for word in words}
    groups |= _found_in(unexplained)
    placed = {number for numbers in groups.values() for number in numbers}
    themes = [_theme(name, [texts[n] for n in numbers]) for name, numbers in groups.items()]
    other = _theme("other", [text for number, text in enumerate(texts) if number not in placed])
    return tuple(e for e in (*sorted(themes, key=lambda e: -e.reasons), other) if e.reasons)


def _found_in(words: dict[int, set[str]]) -> dict[str, list[int]]:
    """Each theme is the commonest word that is left, named with those that go with it."""
    found: dict[str, list[int]] = {}
    for _ in range(_MOST_FOUND):
        counts = Counter(word for each in words.values() for word in sorted(each))
        word, count = next(iter(counts.most_common(1)), ("", 0))
        if count < 2:
            break
        numbers = [number for number, each in words.items() if word in each]
        beside = Counter(w for number in numbers for w in sorted(words.pop(number) - {word}))
        names = [word, *(w for w, n in beside.most_common(2) if n > max(1, count / 2))]
        found[", ".join(f'"{each}"' for each in names)] = numbers
    return found


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(ing|ed|es|s|e|ly)$", "", word)


def _theme(name: str, reasons: Sequence[str]) -> Theme:
    examples = [text for text, _ in Counter(reasons).most_common(_MOST_EXAMPLES)]
    cut = (text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…" for text in examples)
    return Theme(in_words(name), name in DIMENSIONS, len(reasons), tuple(cut))
