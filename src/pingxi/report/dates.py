"""The dates of reviews, and the periods that a trend is shown in."""

import datetime
import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from pingxi.files.rows import preferred_column

# In order of preference: a review's own date before that of its order or its stay.
_COLUMNS = (
    *(
        "评价时间",
        "评论时间",
        "点评时间",
        "评价日期",
        "评论日期",
        "点评日期",
        "初评时间",
        "发布时间",
    ),
    *("review_date", "review_time", "日期", "时间", "date", "time", "datetime", "timestamp"),
    *("created_at", "create_time", "creationtime", "创建时间", "下单时间", "入住日期"),
)
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)|(\d{4})(\d\d)(\d\d)$")
_UNIX_TIME = re.compile(r"(1\d{9})(\d{3})?")
_EXCEL_SERIAL, _EXCEL_EPOCH = re.compile(r"([345]\d{4})(\.\d+)?"), datetime.date(1899, 12, 30)
_CHINA = datetime.timezone(datetime.timedelta(hours=8))


def date_column(names: Collection[str]) -> str | None:
    return preferred_column(names, _COLUMNS)


def day_of(value: Any) -> datetime.date | None:
    """Only with the year first, since 01/02/2024 is two days. Unix times are China's."""
    text = str(value).strip()
    if found := _UNIX_TIME.fullmatch(text):
        return datetime.datetime.fromtimestamp(int(found[1]), _CHINA).date()
    if found := _EXCEL_SERIAL.fullmatch(text):
        return _EXCEL_EPOCH + datetime.timedelta(int(found[1]))
    return _day((found := _YEAR_FIRST.match(text)) and found.groups())


@lru_cache(maxsize=4096)
def _day(parts: tuple[str | None, ...] | None) -> datetime.date | None:
    try:
        return datetime.date(*map(int, filter(None, parts))) if parts else None
    except ValueError:
        return None


def period_for(days: Collection[datetime.date]) -> str:
    """The shortest that gives a readable number of points."""
    span = (max(days) - min(days)).days if days else 0
    return "day" if span <= 45 else "week" if span <= 200 else "month" if span <= 3000 else "year"


def period_start(day: datetime.date, period: str) -> datetime.date:
    if period == "week":
        return day - datetime.timedelta(day.weekday())
    return {"day": day, "month": day.replace(day=1), "year": day.replace(month=1, day=1)}[period]
