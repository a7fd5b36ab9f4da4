"""The dates of reviews, and the column that holds them."""

import datetime
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pingxi.files.finding.clues import spelled_out
from pingxi.files.finding.columns import columns_that_read
from pingxi.files.rows import Row

_YEAR_FIRST = re.compile(
    r"(?:\D{0,5})(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)"
    r"|((?:19|20)\d\d)(\d\d)(\d\d)(?:[ T]?(?:[01]\d|2[0-3])(?::?[0-5]\d){1,2})?(?:\.0+)?$"
)
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3})?(?:\.\d+)?")
_EXCEL_SERIAL, _EXCEL_EPOCH = re.compile(r"([345]\d{4})(\.\d+)?"), datetime.date(1899, 12, 30)
_CHINA = datetime.timezone(datetime.timedelta(hours=8))
_ANY_DATE = re.compile(r"[时時][间間]|日期|date|time|\b(at|on|day|ts|created|updated)\b")
_OWN_DATE = re.compile(r"[评評]|[发發][表布佈]|review|comment|creat|publish|post")
_OTHER_DATE = re.compile(
    r"追|回[复覆]|下单|订单|购买|付款|[发收]货|入住|注册|出生|上映|导出|采集|抓取|爬取"
    r"|after|append|repl|order|buy|pay|regist|birth|release|crawl|export|reference"
)
_NO_DATE = re.compile(r"[号號]|\b(id|no|uid|sku|phone)\b")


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


def date_column(sample: Sequence[Row]) -> str | None:
    """The column of dates; of several, the review's own before its order's or its reply's.

    With none that ``day_of`` reads, one of dates in another form, for the caller to warn of.
    """
    ranks = {}
    dated = columns_that_read(sample, day_of)
    for name, values in (dated or columns_that_read(sample, _in_another_form)).items():
        words = spelled_out(name)
        is_named = bool(_ANY_DATE.search(words))
        if is_named or not (_NO_DATE.search(words) or any(map(_could_be_a_count, values))):
            is_own = not _OTHER_DATE.search(words), bool(_OWN_DATE.search(words))
            ranks[name] = len(values) > len(sample) / 2, *is_own, is_named, len(values)
    return max(ranks, key=ranks.__getitem__, default=None)


def _in_another_form(value: Any) -> object:
    return re.match(
        r"\d\d?[-/. ]\w{1,9}[-/. ]+\d{2,4}|[A-Z]\w{2,8} \d\d?, \d{4}|\d\d?月|\d+天前", str(value)
    )


def _could_be_a_count(value: Any) -> bool:
    """Excel's day numbers look like prices, and a time that is yet to come is an id."""
    day = day_of(value)
    is_future = day is not None and day.year > datetime.date.today().year + 1
    return is_future or bool(_EXCEL_SERIAL.fullmatch(str(value).strip()))
