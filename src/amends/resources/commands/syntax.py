"""Shell text as a tree, with tree-sitter kept away from the inputs that it handles badly."""

import re
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_PIPES = 2000

_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def parsed(text: str, deadline: float) -> "Node | None":
    """The tree, whose offsets count characters, or None if time ran out."""
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    # The grammar's scanner crashes on high code points, as in `{1..\U0010ffff}`.
    source = re.sub(r"[^\x01-\x7f]", "_", text).encode()
    # An error after a long pipeline takes quadratic memory, in one step that cannot be stopped.
    *early, late = source.split(b"|", MOST_PIPES)
    source = b"|".join([*early, late.replace(b"|", b" ")])

    def piece(offset: int, _: object) -> bytes:
        # Other errors take quadratic time. Ending the input ends the parse.
        return source[offset : offset + 256] if time.thread_time() < deadline else b""

    root = Parser(Language(tree_sitter_bash.language())).parse(piece).root_node
    return root if time.thread_time() < deadline else None


def written(node: "Node", text: str) -> str:
    return text[node.start_byte : node.end_byte]


def unquoted(node: "Node", text: str) -> str:
    """A word without its quotes. Variables and substitutions stay as written."""
    word = written(node, text)
    match node.type:
        case "command_name" | "concatenation" | "variable_assignment":
            return "".join(unquoted(part, text) for part in node.children)
        case "raw_string":
            return word[1:-1]
        case "ansi_c_string":
            return unescaped(word[2:-1])
        case "string":
            return re.sub(r'\\(?:\n|([$`"\\]))', r"\1", word[1:-1])
        case "word":
            return re.sub(r"\\(?:\n|(.))", r"\1", word)
    return word


def unescaped(word: str) -> str:
    return re.sub(r"\\([ntr'\\])", lambda match: _ESCAPES.get(match[1], match[1]), word)


def sound_children(node: "Node", text: str) -> Iterator["Node"]:
    """The children that a shell would get to run: not those on a line that is broken."""
    children = node.children
    for child, after in zip(children, [*children[1:], None], strict=False):
        line_ends = text.startswith("\n", child.end_byte)
        if node.is_error and not (line_ends and child.is_named):
            return
        if line_ends or after is None or not after.is_error:
            yield child
