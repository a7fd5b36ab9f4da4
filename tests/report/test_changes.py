"""Trends, and the differences that are more than chance."""

import numpy as np
import pytest
from said import SLOW, review, year_of_reviews
from scipy.stats import fisher_exact

import pingxi
from pingxi.report import statistics


def changes(cold):
    found = pingxi.summarize(year_of_reviews(cold=lambda month, _: cold(month)))["changes"]
    return [
        (c["name"], c["start"][5:7], c["last"][5:7], c["share"] > c["usual_share"]) for c in found
    ]


@pytest.mark.parametrize(
    ("cold", "expected"),
    [
        (lambda month: 0.04, []),
        (lambda month: 0.2 if month == 8 else 0.04, [("08", "08", True)]),
        (lambda month: 0.2 if month == 1 else 0.04, [("01", "01", True)]),
        (
            lambda month: {3: 0.25, 10: 0.5}.get(month, 0.04),
            [("10", "10", True), ("03", "03", True)],
        ),
        (lambda month: 0.02 if month >= 7 else 0.15, [("07", "12", False)]),
    ],
    ids=["steady", "spike", "first month", "two spikes", "mended"],
)
def test_a_planted_change_is_named_with_its_period(cold, expected):
    assert changes(cold) == [("饭菜/凉", *change) for change in expected]


def test_what_is_particular_to_a_group():
    records = year_of_reviews(
        cold=lambda month, shop: (0.6 if month == 4 else 0.15) if shop == "西城" else 0.02
    )
    groups = {group["name"]: group for group in pingxi.summarize(records, by="shop")["segments"]}
    assert {name: [d["name"] for d in group["distinctive"]] for name, group in groups.items()} == {
        "西城": ["饭菜/凉"],
        "东城": [],
        "南城": [],
    }
    assert [change["start"] for change in groups["西城"]["changes"]] == ["2026-04-01"]
    assert groups["东城"]["changes"] == []


def test_chance_alone_raises_an_alarm_in_under_one_table_in_twenty():
    rng, reviews = np.random.default_rng(0), np.array([30, 0, 500, 2000, *[300] * 8])
    tables = rng.binomial(reviews, np.geomspace(0.003, 0.3, 20)[:, None], (200, 20, len(reviews)))
    for find in (statistics.changes, statistics.excesses):
        assert sum(any(find(hits, reviews, 0.05)) for hits in tables) <= 10


@pytest.mark.parametrize(
    "table", [(9, 30, 20, 400), (0, 200, 40, 900), (5, 5, 0, 5), (900, 9000, 50, 800)]
)
def test_the_exact_test_is_fishers(table):
    hits, reviews, other_hits, others = table
    cells = [[hits, reviews - hits], [other_hits, others - other_hits]]
    expected = min(fisher_exact(cells, side).pvalue for side in ("less", "greater"))
    assert statistics._tail(*table) == pytest.approx(expected)


@pytest.mark.parametrize("stray", ["1970-01-01", "2016-03-04", "2099-12-31", "", "昨天"])
def test_a_stray_date_does_not_bend_the_trend(stray):
    records = [record for record in year_of_reviews(300) if record["date"][5:7] != "06"]
    clean, summary = (
        pingxi.summarize(records),
        pingxi.summarize([*records, review(SLOW, date=stray)]),
    )
    assert (summary["period"], summary["undated"], summary["changes"]) == ("month", 1, [])
    assert summary["all"]["trend"] == clean["all"]["trend"]
    assert len(summary["all"]["complaints"][0]["trend"]) == len(summary["all"]["trend"]) == 11


@pytest.mark.parametrize(
    ("last", "period", "starts"),
    [
        ("2026-03-06", "day", ["2026-03-04", "2026-03-06"]),
        ("2026-05-31", "week", ["2026-03-02", "2026-05-25"]),
        ("2027-01-31", "month", ["2026-03-01", "2027-01-01"]),
        ("2036-12-31", "year", ["2026-01-01", "2036-01-01"]),
    ],
)
def test_periods_suit_the_span(last, period, starts):
    summary = pingxi.summarize([review(SLOW, updated_time=day) for day in ("20260304123000", last)])
    assert (summary["period"], [one["start"] for one in summary["all"]["trend"]]) == (
        period,
        starts,
    )


def test_dates_that_could_be_two_days_are_left_out_aloud(caplog):
    summary = pingxi.summarize([review(SLOW, date="03/04/2026")])
    assert (summary["undated"], summary["all"]["trend"]) == (1, [])
    assert "write dates as 2024-01-31, not '03/04/2026'" in caplog.text


def test_the_reviews_own_date_and_stars_are_found_or_can_be_left_out():
    others = {"cid": 1234567890, "订单号": "20260101123000", "下单时间": "2026-01-01", "数量": 1}
    records = [review(SLOW, **others, 评价时间="2026-03-04", 评分=2)]
    found, bare = pingxi.summarize(records), pingxi.summarize(records, date="", stars="")
    assert (found["date"], found["stars"], bare["date"], bare["stars"]) == (
        "评价时间",
        "评分",
        None,
        None,
    )
