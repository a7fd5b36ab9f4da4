import datetime

import pytest

from pingxi.files.finding.dates import date_column, day_of
from pingxi.files.finding.stars import star_column, stars_of
from pingxi.files.rows import Row


def sample(columns):
    return [Row(1, "很好", {"text": "很好"} | columns)]


@pytest.mark.parametrize(
    "value",
    [
        *("2026-03-04", "2026/3/4 12:30", "2026年3月4日 星期三", "发表于 2026-03-04", "2026.03.04"),
        *(20260304, "20260304123000", 20260304123000.0, "1772600000.0", 1772600000123, 46085.5),
        datetime.datetime(2026, 3, 4, 12, 30),
    ],
)
def test_dates_as_they_are_written(value):
    assert day_of(value) == datetime.date(2026, 3, 4)


@pytest.mark.parametrize("value", ["03/04/2026", "2026-13-01", "20260304998877", "", None, 5])
def test_what_is_no_certain_date(value):
    assert day_of(value) is None


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"x": "2026-03-04"}, "x"),
        ({"x": "03/04/2026"}, "x"),
        ({"x": "1772600000.0", "price": "45000"}, "x"),
        ({"comment_id": 1772600000, "订单号": "20260304123000", "电话": "13800138000"}, None),
        (
            {"下单时间": "2026-03-01", "回复时间": "2026-03-09", "updated_time": 20260304},
            "updated_time",
        ),
        ({"采集时间": "2026-03-09", "日期": "2026-03-01", "评价时间": 46085}, "评价时间"),
        ({"review": {"at": "2026-03-04"}}, "review.at"),
    ],
)
def test_the_date_column_is_found_by_content(columns, expected):
    assert date_column(sample(columns)) == expected


@pytest.mark.parametrize("value", [4, "4.0", "4星", "四星", "★★★★☆", "star4", "allstar40", "推荐"])
def test_stars_as_they_are_written(value):
    assert stars_of(value) == 4


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"数量": 2, "会员等级": 3, "酒店星级": "四星"}, None),
        ({"口味评分": 4, "总分": 5}, "总分"),
        ({"x": "力荐", "点赞数": 3}, "x"),
    ],
)
def test_the_star_column(columns, expected):
    assert star_column(sample(columns)) == expected


def test_a_score_out_of_ten_is_not_stars():
    assert star_column([row for score in (2, 4, 5, 9) for row in sample({"评分": score})]) is None
