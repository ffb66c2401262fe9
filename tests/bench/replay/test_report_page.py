"""`bench report --html`."""

import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from replay_folders import Made

from amends.bench.replay.records import Restarts, Round, Rounds
from amends.bench.results import Replay

HOSTILE = '<script src="x">\x1b</script>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


def test_the_page_draws_three_plots_and_needs_nothing_else(amends_cli):
    made = Made("run", agent=HOSTILE, replay=Replay(restarts=2, rounds=1))
    made.drifted("a")
    made.recovered("a", False, budget=3)
    made.recovered("a", budget=10)
    made.recovered("b", error=HOSTILE)
    made.put("restarts", Restarts(task="a", repeat=0, most=2, first_pass={"named": 2}))
    made.put("rounds", Rounds(task="a", repeat=0, rounds=(Round(finding=None, passed=True),)))
    assert amends_cli("bench", "report", made, "--html", "p.html", "--json")["html"] == "p.html"
    page = Page("p.html")
    plots = [each["aria-label"] for tag, each in page.tags if tag == "svg"]
    assert plots == ["Success by strategy and budget", "Success@K", "Success by round"]
    dots = [found[0] for text in page.texts if (found := re.match(r".*, \d+: \d+%", text))]
    assert dots == [
        "to-error, 3: 0%",
        "to-error, 10: 100%",
        "from the named R, 1: 0%",
        "from the named R, 2: 100%",
        "task success, 0: 0%",
        "task success, 1: 100%",
    ]
    assert not [tag for tag, each in page.tags if tag == "script" or {"src", "href"} & {*each}]
    assert 'recovery b.0.d1-0.to-error.10: <script src="x">\\x1b</script>' in page.texts


def test_an_ordinary_folders_page_has_its_rates_and_boundary(amends_cli):
    made = Made("run", replay=None)
    made.recovered("a")
    made.recovered("b", False)
    for _ in range(2):  # its own page is written over
        amends_cli("bench", "report", made, "--html", "p.html")
    texts = Page("p.html").texts
    assert texts[texts.index("Success") :][1:4] == ["50.0%", "9.5% to 90.5%", "1 of 2"]
    assert "retry policy" in texts


@pytest.mark.parametrize("name", ["mine.html", "mine.txt"])
def test_a_users_file_is_not_written_over(name, amends_cli):
    Path(name).write_text("only copy")
    assert "Give --html" in amends_cli("bench", "report", Made("run"), "--html", name, code=2)
    assert Path(name).read_text() == "only copy"
