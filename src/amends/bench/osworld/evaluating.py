"""An OSWorld task's `evaluator`, as a check."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from amends.bench.osworld.steps import Step, Unsupported, line_of, runnable
from amends.bench.states import State
from amends.bench.tasks import Conditions

Condition = Callable[[State], bool]


class _Rules(msgspec.Struct):
    expected: Any = None
    include: list[str] = []
    exclude: list[str] = []


_FUNCTIONS: dict[str, Callable[[str, _Rules], bool]] = {
    "exact_match": lambda said, rules: bool(said == rules.expected),
    "match_in_list": lambda said, rules: (
        isinstance(rules.expected, str | list) and said in rules.expected
    ),
    "is_in_list": lambda said, rules: isinstance(rules.expected, str) and rules.expected in said,
    "check_include_exclude": lambda said, rules: (
        all(each in said for each in rules.include)
        and not any(each in said for each in rules.exclude)
    ),
}
# A check runs on a copy of the home, where none of these is.
_BEYOND_THE_HOME = re.compile(
    r"(?<![\w./~-])(ps|pgrep|pidof|wmctrl|xdotool|xclip|pyautogui|/tmp|/etc|/var|/proc)(?![\w-])"
)


def conditions_of(evaluator: dict[str, Any], refusals: list[str]) -> Conditions:
    """What it cannot do is added to `refusals`."""
    first = []
    for number, given in enumerate(_as_list(evaluator.get("postconfig") or []), 1):
        try:
            first += _lines_of(msgspec.convert(given, Step))
        except (Unsupported, msgspec.ValidationError) as error:
            refusals.append(f"postconfig step {number} ({error})")
    names, results, expected = (_as_list(evaluator.get(k)) for k in ("func", "result", "expected"))
    conditions = []
    for index, name in enumerate(names):
        try:
            parts = ([*each, *[None] * len(names)][index] for each in (results, expected))
            conditions.append(_condition(name, *parts))
        except (Unsupported, msgspec.ValidationError) as error:
            refusals.append(f"evaluator ({error})")
    if (joining := evaluator.get("conj", "and")) not in ("and", "or") or not names:
        refusals.append(f"evaluator (conj {str(joining)[:40]} of {len(names)} functions)")

    def holds(state: State) -> bool:
        for line in first:
            state.run(line)
        return (any if joining == "or" else all)(each(state) for each in conditions)

    return {f"OSWorld's {f' {joining} '.join(map(str, names))} gives 1": holds}


def _condition(name: object, result: object, expected: object) -> Condition:
    if not isinstance(name, str) or name not in _FUNCTIONS:
        raise Unsupported(f"function {str(name)[:60]}")
    line = _on_a_copy(line_of(_of_type(result, "result", "vm_command_line")))
    rules = msgspec.convert(_of_type(expected, "expected", "rule").get("rules"), _Rules)
    return lambda state: _FUNCTIONS[name](state.run(f"exec 2>/dev/null\n{line}").output, rules)


def _lines_of(step: Step) -> list[str]:
    if step.type not in ("execute", "command", "sleep"):
        raise Unsupported(f"type {step.type[:40]}")
    return [] if step.type == "sleep" else [_on_a_copy(line_of(step.parameters))]


def _on_a_copy(line: str) -> str:
    line = runnable(line)
    if beyond := _BEYOND_THE_HOME.search(line):
        raise Unsupported(f"{beyond[1]}, since a check sees only the home's files")
    return line


def _of_type(part: object, title: str, wanted: str) -> dict[str, Any]:
    if not isinstance(part, dict) or part.get("type") != wanted:
        kind = part.get("type") if isinstance(part, dict) else part
        raise Unsupported(f"{title} of type {str(kind)[:60]}")
    return part


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
