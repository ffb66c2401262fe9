from collections import Counter
from itertools import count

import pytest
from model_servers import Raw
from played_judges import Answering

from amends.core.errors import ModelError
from amends.preference.records import Option, Scenario
from amends.preference.writing import Writer

SCENARIO = Scenario(id="s", text="A folder is gone.", options=(Option(name="old", text="Wait"),))


def author():
    numbers = count()
    return lambda question: {
        "scenarios": [
            {"number": each["number"], "text": f"Story {next(numbers)}: {each['category']}"}
            for each in question["briefs"][::-1]
        ]
    }


def written(reply, number, seed=0):
    with Answering(reply) as server:
        return list(Writer(server.model, server.url).scenarios(number, seed)), server


def test_scenarios_are_spread_over_situations_and_the_model_hears_of_earlier_ones():
    scenarios, server = written(author(), 20)
    situations = [each.situation for each in scenarios]
    assert list(Counter(each.category for each in situations).values()) == [4] * 5
    assert list(Counter(each.severity for each in situations).values()) == [5] * 4
    assert list(Counter((each.reversible, each.urgent) for each in situations).values()) == [5] * 4
    assert all(each.text.endswith(each.situation.category) for each in scenarios)
    assert len({each.id for each in scenarios}) == 20
    assert {each.source for each in scenarios} == {server.model}
    assert server.questions[-1]["written"] == [each.text for each in scenarios[:15]]


def test_the_seed_fixes_what_is_asked():
    one, same, other = (written(author(), 3, seed)[1].questions for seed in (1, 1, 2))
    assert one == same != other


def test_writing_stops_when_the_model_repeats_itself():
    stories = [{"number": 1, "text": "The same."}, {"number": 2, "text": " the  SAME."}]
    stories += [{"number": 99, "text": "Unasked."}, {"number": 3, "text": "x" * 9000}, 7]
    scenarios, server = written(lambda _: {"scenarios": stories}, 500)
    assert ([each.text for each in scenarios], len(server.requests)) == (["The same."], 3)


def test_plans_are_new_unscored_and_uniquely_named():
    texts = ["wait", "Restore\n- from the Trash", ["Ask", "- the user"], "", "Rewind", "Extra"]
    with Answering(lambda _: {"plans": [{"text": each} for each in texts]}) as server:
        writer = Writer(server.model, server.url)
        plans = writer.plans(SCENARIO, 3)
        more = writer.plans(Scenario(id="s", options=(*SCENARIO.options, *plans)), 3)
    assert [each.text for each in plans] == [texts[1], "Ask\n- the user", "Rewind"]
    assert [each.text for each in more] == ["Extra"]
    assert len({each.name for each in plans + more}) == 4
    assert not any(each.scores for each in plans)
    assert server.questions[0]["written"] == ["Wait"]


@pytest.mark.parametrize("reply", [{"plans": [{}], "scenarios": [{}]}, "No.", Raw(403, {})])
def test_a_model_that_writes_nothing_usable_is_an_error(reply):
    with Answering(lambda _: reply) as server:
        writer = Writer(server.model, server.url)
        with pytest.raises(ModelError):
            writer.plans(SCENARIO, 2)
        with pytest.raises(ModelError):
            next(writer.scenarios(2, 0))
