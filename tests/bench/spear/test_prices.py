"""`bench report --prices`."""

from pathlib import Path

import pytest
from spear_results import steps, stored

HEADER = "model,input,output\n"


def spending(amends_cli, table, tokens=(2000, 100), agent="compatible/big"):
    stored(
        "run",
        steps("P", "a", "gi", tokens=tokens) + steps("S", "a", "g", tokens=tokens),
        agent,
    )
    Path("prices.csv").write_text(table)
    document = amends_cli("bench", "report", "run", "--prices", "prices.csv", "--json")
    return [document["spear"]["spending"][name] for name in ("cost", "cost_per_step")]


@pytest.mark.parametrize(
    "table",
    [
        HEADER + "small,1,1\nbig,2.5,10\n",
        HEADER + "big,9,9\ncompatible/big,$2.50,$10.00\n",
        "\ufeffPrices\r\n\r\nOutput price;Model;Input price\r\n10 €;BIG;2,50 €\r\n",
        '[{"model": "big", "input": 2.5, "output": 10}]',
    ],
)
def test_input_and_output_tokens_have_their_own_prices(amends_cli, table):
    assert spending(amends_cli, table) == pytest.approx([0.018, 0.006])  # a step: 0.005 + 0.001


@pytest.mark.parametrize(
    ("row", "tokens", "cost"),
    [("other,1,1", (9, 9), None), ("big,1,1", (None, None), None), ("big,0,0", (9, 9), 0)],
)
def test_a_cost_needs_a_price_and_tokens(amends_cli, row, tokens, cost):
    assert spending(amends_cli, HEADER + row, tokens) == [cost, cost]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (HEADER, "has no prices"),
        ("model,input\nbig,1", "no column output"),
        (HEADER + "big,1,", "row 2: output is"),
        (HEADER + "big,-1,1", "row 2: input is"),
        (HEADER + "big,cheap,1", "row 2: input is"),
        (HEADER + ",1,1", "row 2: it names no model"),
        (HEADER + "big,1,1\nBig,1,2", 'row 3: "Big" has another price'),
        (HEADER + "big,$1,$1\nsmall,€1,€1", "Use one currency"),
    ],
)
def test_a_bad_table_names_its_place(amends_cli, table, said):
    stored("run", steps("P", "a", "g"))
    Path("prices.csv").write_text(table)
    assert said in amends_cli("bench", "report", "run", "--prices", "prices.csv", code=2)


@pytest.mark.parametrize(
    ("agent", "row", "cost"),
    [
        ("compatible/qwen3-vl:8b", "qwen3-vl:8b", 0),
        ("compatible/qwen3-vl:8b", "8b", None),
        ("compatible/maker/big", "maker/big", 0),
        ("py:my/agent.py:Good", "my/agent.py:Good", 0),
    ],
)
def test_a_row_may_leave_out_only_the_provider(amends_cli, agent, row, cost):
    assert spending(amends_cli, f"{HEADER}{row},0,0", agent=agent) == [cost, cost]


def test_a_miss_names_the_rows_that_were_looked_for(amends_cli):
    spending(amends_cli, HEADER + "8b,1,1", agent="compatible/qwen3-vl:8b")
    stored("other", steps("P", "a", "g"), "8b")
    for folders in ["run"], ["run", "other"]:
        said = amends_cli("bench", "report", *folders, "--prices", "prices.csv")
        assert said.count("has no row") == 1
        assert 'no row "compatible/qwen3-vl:8b" or "qwen3-vl:8b"' in said
