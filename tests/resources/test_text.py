import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amends.resources.text.diffs import unified
from amends.resources.text.mend import mended
from amends.resources.text.merge import merge
from amends.resources.text.placeholders import is_placeholder

BASE = [b"base %d\n" % number for number in range(12)]


def edited(tag):
    def apply(actions):
        forms = [
            [line, b"", b"%s %d\n" % (tag, n), b"%s new %d\n" % (tag, n) + line]
            for n, line in enumerate(BASE)
        ]
        return b"".join(form[actions.get(n, 0)] for n, form in enumerate(forms))

    return st.dictionaries(st.integers(0, 11), st.integers(1, 3), max_size=3).map(apply)


def test_wherever_git_merges_cleanly_the_result_is_gits(git, tmp_path):
    clean = []

    @settings(max_examples=300)
    @given(edited(b"ours"), edited(b"theirs"))
    def compare(ours, theirs):
        for name, text in {"ours": ours, "base": b"".join(BASE), "theirs": theirs}.items():
            (tmp_path / name).write_bytes(text)
        done = subprocess.run(
            ["git", "merge-file", "-p", "ours", "base", "theirs"], capture_output=True
        )
        merged = merge(b"".join(BASE), ours, theirs)
        if done.returncode == 0:
            clean.append(merged)
            assert merged == done.stdout
        elif merged is not None:
            new = {*ours.splitlines(True), *theirs.splitlines(True)} - {*BASE}
            assert new <= set(merged.splitlines(True))

    compare()
    assert len(clean) > 100


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        (b"a\nb\n", b"A\nb\n", b"a\nB\n", b"A\nB\n"),
        (b"a\nagent\n", b"a\nagent\nuser\n", b"a\n", b"a\nuser\n"),
        (b"a\nb", b"a\nb\nc", b"A\nb", b"A\nb\nc"),
        (b"a\nb\nc\n", b"a\r\nb\r\nC\r\n", b"A\nb\nc\n", b"A\r\nb\r\nC\r\n"),
        (b"a\n", b"b\n", b"c\n", None),
        (b"a\nz\n", b"a\nb\nz\n", b"a\nc\nz\n", None),
        (b"x\ndef f():\n  a\n", b"x\ndef f():\n  a\n  b\n", b"x\n", None),
        (b"def f(): 1\nx\n", b"@cache\ndef f(): 1\nx\n", b"x\n", None),
        (b"d\nd\n}\n}\ne\n", b"d\ny\nd\n}\ne\n", b"d\nd\n}\ne\n", None),
    ],
)
def test_neighbouring_edits_merge_unless_one_depends_on_the_other(base, ours, theirs, expected):
    assert merge(base, ours, theirs) == expected


@given(*[st.lists(st.sampled_from([b"a\n", b"b\n", b"\n", b"c\n", b"d\n"]), max_size=30)] * 2)
def test_a_diff_turns_the_old_text_into_the_new(old, new):
    result, position = [], 0
    for sign, text in unified(b"".join(old), b"".join(new)):
        if sign == "@":
            start, size = map(int, text.split()[1][1:].split(","))
            result += old[position : start - bool(size)]
            position = start - bool(size)
            continue
        if sign != "+":
            assert old[position] == f"{text}\n".encode()
            position += 1
        result += [] if sign == "-" else [f"{text}\n".encode()]
    assert result + old[position:] == new


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("// ... existing code ...", True),
        ("    # ... rest of the file remains the same", True),
        ("<!-- previous content unchanged -->", True),
        ("existing code unchanged", True),
        ("/* rest of code */", True),
        ("    ...", False),
        ("# The other lines are parsed below.", False),
        ("return unchanged", False),
    ],
)
def test_placeholders_are_told_from_ordinary_lines(line, expected):
    assert is_placeholder(line.encode()) is expected


FUNCTIONS = "".join(f"def f{n}(x):\n    y = {n}\n    return y\n\n" for n in range(8))
REST = "# ... existing code ...\n"


@pytest.mark.parametrize(
    ("cut", "expected"),
    [
        (f"{REST}def f3(x):\n    y = 99\n    return y\n\n{REST}", FUNCTIONS.replace("= 3", "= 99")),
        (
            f"{REST}def f3(x, z):\n    y = z\n{REST}",
            FUNCTIONS.replace("x):\n    y = 3", "x, z):\n    y = z"),
        ),
        (f"import os\n{REST}", f"import os\n{FUNCTIONS}"),
        (
            f"{REST}def g():\n    y = 9\n    return y\n\n",
            f"{FUNCTIONS}def g():\n    y = 9\n    return y\n\n",
        ),
        (FUNCTIONS[:70], None),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_mending_returns_the_dropped_lines_and_keeps_the_meant_edit(cut, expected, ending):
    old, cut, expected = (
        t.replace("\n", ending).encode() for t in (FUNCTIONS, cut, expected or FUNCTIONS)
    )
    assert mended(old, cut, is_settings=False) == expected


@pytest.mark.parametrize(
    "line",
    ["/* existing styles */", "{/* ... existing JSX ... */}", "# ... other services ...", "# ..."],
)
def test_placeholders_of_other_languages(line):
    assert is_placeholder(line.encode())


def test_a_function_written_out_in_full_replaces_the_old_one():
    def function(name, *body):
        return "".join(f"{line}\n" for line in [f"function {name}(n) {{", *body, "}", ""])

    a, c, d = (function(name, f"  log('{name}');", "  return n;") for name in "acd")
    old_b = function("b", "  if (n < 0) {", "    throw n;", "  }", "  return n * 2;")
    new_b, rest = function("b", "  return n * 3;"), "// ... existing code ...\n"
    result = mended(
        (a + old_b + c).encode(), f"{rest}\n{new_b}{d}{rest}".encode(), is_settings=False
    )
    assert result.decode() == a + new_b + d + c
