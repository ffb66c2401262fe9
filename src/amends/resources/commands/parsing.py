"""The commands in a line of shell, of the programs that `outward_of` and `killing` know.

Nothing is run or expanded. A text of more than MOST_TEXT characters gives no commands, nor does
whatever is nested deeper than MOST_NESTING. After MOST_SECONDS of processor time, or
MOST_COMMANDS, the rest is left out.
"""

import posixpath
import re
import time
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

from amends.resources.commands import outward, signals
from amends.resources.commands.command import MOST_TEXT, Command, Read, arguments
from amends.resources.commands.streams import UNSEEN, Stream, output_of
from amends.resources.commands.syntax import parsed, sound_children, unquoted, written
from amends.resources.commands.wrappers import with_setting, wrapped

if TYPE_CHECKING:
    from tree_sitter import Node

__all__ = ["Command", "commands_in", "commands_of"]

MOST_NESTING = 8
MOST_COMMANDS = 1000
MOST_SECONDS = 2.0

_PROGRAMS = {*outward.FAMILIES, *signals.PROGRAMS}
_SHELLS = ("sh", "bash", "zsh", "dash", "source", ".")
_WORTH_PARSING = re.compile(
    rf"\b(?:{'|'.join(sorted(_PROGRAMS))}|(?:ba|z|da|s)?sh|source)\b"
    r"|(?:^|[\s;&|(])[.~]{0,2}/|(?:^|[\n;&|(]) ?(?:[\w.-]+/|\. )"
)
_SHEBANG = re.compile(r"#!.{0,80}\b(?:ba|z|da)?sh\b")
# With one of these as a word of its own, "git push the fix" is a sentence.
_PROSE = re.compile(
    "(?:the|an|to|of|for|with|from|and|or|if|is|are|was|it|my|our|this|that|not|when|then|after"
    "|before|again|failed|fails|should|later|now|please)[,.:?!]?"
)
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_BRANCHES = ("if_statement", "case_statement", "function_definition")


def commands_in(line: str, read: Read) -> list[Command]:
    """`line` may be prose or broken shell. `read` gives a local file's text, or None."""
    return list(islice(_in_text(line, _start(read)), MOST_COMMANDS))


def commands_of(argv: Sequence[str], read: Read) -> list[Command]:
    return list(islice(_run_by(Command(tuple(argv)), _start(read)), MOST_COMMANDS))


class _Scope(NamedTuple):
    read: Read
    deadline: float
    outer: Command  # a command inherits its input, host, folder and server
    depth: int = 0
    in_script: bool = False

    def inside(self, outer: Command) -> "_Scope":
        return self._replace(outer=outer, depth=self.depth + 1)

    def spent(self) -> bool:
        return self.depth > MOST_NESTING or time.thread_time() > self.deadline


def _start(read: Read) -> _Scope:
    return _Scope(cache(read), time.thread_time() + MOST_SECONDS, Command(()))


def _in_text(text: str, scope: _Scope) -> Iterator[Command]:
    if len(text) > MOST_TEXT or scope.spent() or not _WORTH_PARSING.search(text):
        return
    if root := parsed(text, scope.deadline):
        yield from _in_shell(root, text, scope)


def _in_shell(root: "Node", text: str, scope: _Scope) -> Iterator[Command]:
    """Walk one shell's commands in order, on a stack: `a && b && ...` is as deep as it is long."""
    outer, output, after_pipe = scope.outer, UNSEEN, False
    stack: list[tuple[Node, list[Node]]] = []
    for child in sound_children(root, text):
        if child.type == "command" and written(child, text).split()[:1] == ["exit"]:
            break
        stack.append((child, []))
    stack.reverse()
    while stack and not scope.spent():
        node, redirects = stack.pop()
        here = output.into(outer) if after_pipe else outer
        if node.type in _SUBSHELLS:
            yield from _in_shell(node, text, scope.inside(here))
            output, after_pipe = (
                (UNSEEN, False) if node.type == "subshell" else (output, after_pipe)
            )
        elif node.type == "command" and not (node.has_error and not redirects):
            inner = scope._replace(outer=outer)
            yield from _in_substitutions(node, text, inner)
            command = _command(node, redirects, text, here)
            yield from _run_by(command, inner)
            outer, output, after_pipe = _after(command, outer), output_of(command), False
        elif node.type in ("|", "|&"):
            after_pipe = True
        elif node.type in ("}", "done", "fi", "esac"):
            output = UNSEEN  # several commands wrote it
        elif node.type != "command" and _may_run(node, text, scope):
            if node.type == "variable_assignment":
                outer = with_setting(outer, unquoted(node, text))
            stack += reversed(_parts(node, redirects, text))


def _in_substitutions(command: "Node", text: str, scope: _Scope) -> Iterator[Command]:
    stack = command.named_children[::-1]
    while stack and not scope.spent():
        if (node := stack.pop()).type in _SUBSHELLS:
            yield from _in_shell(node, text, scope.inside(scope.outer))
        else:
            stack += reversed(node.named_children)


def _may_run(node: "Node", text: str, scope: _Scope) -> bool:
    if scope.in_script:
        return node.type not in _BRANCHES
    name = node.child_by_field_name("name") if node.type == "function_definition" else None
    return name is None or text.find(written(name, text), node.end_byte) >= 0


def _parts(node: "Node", redirects: list["Node"], text: str) -> list[tuple["Node", list["Node"]]]:
    """A node's children, each with the redirections that belong to it."""
    parts: list[tuple[Node, list[Node]]] = [(child, []) for child in sound_children(node, text)]
    if parts and node.type == "redirected_statement":
        parts[0][1].extend([*node.children_by_field_name("redirect"), *redirects])
    elif parts and node.type in ("list", "pipeline", "negated_command"):
        parts[-1][1].extend(redirects)  # the grammar hangs those of `a && b <f` on the whole list
    return parts


def _command(node: "Node", redirects: list["Node"], text: str, command: Command) -> Command:
    words = [unquoted(part, text) for part in node.named_children if "redirect" not in part.type]
    for redirect in [*node.children_by_field_name("redirect"), *redirects]:
        # The grammar takes the words after a redirection to be part of it.
        targets = [unquoted(part, text) for part in redirect.children_by_field_name("destination")]
        words += targets[1:]
        words += [unquoted(part, text) for part in redirect.children_by_field_name("argument")]
        for part in redirect.children:
            if part.type == "heredoc_body":
                command = Stream(written(part, text)).into(command)
            elif part.type == "<<<":
                command = Stream(unquoted(redirect.children[-1], text)).into(command)
            elif part.type == "<":
                files = tuple(name for name in targets[:1] if name != "/dev/null")
                command = Stream(piped=files).into(command)
    return command._replace(words=tuple(words))


def _after(command: Command, outer: Command) -> Command:
    if command.program != "cd" or len(command.words) != 2:
        return outer
    return outer._replace(folder=posixpath.join(outer.folder, command.words[1])[:4096])


def _run_by(command: Command, scope: _Scope) -> Iterator[Command]:
    if scope.spent() or not command.words:
        return
    if inner := wrapped(command):
        yield from _run_by(inner, scope.inside(inner))
    elif command.program == "eval":
        yield from _in_text(" ".join(command.words[1:]), scope.inside(command))
    elif command.program in _SHELLS:
        yield from _run_by_shell(command, scope)
    elif command.program in _PROGRAMS:
        if not _is_prose(command.words):
            yield _with_files_read(command, scope)
    elif "/" in command.words[0] and not scope.in_script:
        script = command.text_of(command.words[0], scope.read) or ""
        if _SHEBANG.match(script):
            yield from _in_text(script, scope.inside(command)._replace(in_script=True))


def _is_prose(words: Sequence[str]) -> bool:
    # The subject in `mail -s failed` is not part of a sentence.
    return any(_PROSE.fullmatch(word) and before != "-s" for before, word in pairwise(words))


def _run_by_shell(command: Command, scope: _Scope) -> Iterator[Command]:
    found = arguments(command.words[1:], "-o -O --rcfile", leading=True)
    if found.has("-n --help --version"):
        return
    if found.has("-c"):
        yield from _in_text("".join(found.operands[:1]), scope.inside(command))
    elif found.operands and not found.has("-s"):
        script = None if scope.in_script else command.text_of(found.operands[0], scope.read)
        yield from _in_text(script or "", scope.inside(command)._replace(in_script=True))
    elif not (command.piped and scope.in_script):
        inner = scope.inside(Stream().into(command))
        inner = inner._replace(in_script=scope.in_script or bool(command.piped))
        yield from _in_text(_with_files_read(command, scope).given, inner)


def _with_files_read(command: Command, scope: _Scope) -> Command:
    if command.unseen or command.given:
        return command
    given, unseen = "", False
    for name in command.piped:
        text = scope.read(posixpath.join(command.folder, name))
        given += (text or "")[: MOST_TEXT + 1]
        unseen = unseen or text is None
        if len(given) > MOST_TEXT:
            return command._replace(given=given[:MOST_TEXT], unseen=True)
    return command._replace(given=given, unseen=unseen)
