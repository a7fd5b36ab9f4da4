"""The stars that reviewers gave, and the column that holds them."""

import re
from collections.abc import Sequence
from typing import Any

from pingxi.files.finding.clues import spelled_out
from pingxi.files.finding.columns import columns_that_read
from pingxi.files.rows import Row

_NUMBER = re.compile(r"(?:star ?)?([1-5](?:\.\d+)?) ?(?:[颗顆]?星|分|stars?|/ ?5)?", re.IGNORECASE)
_TENS = re.compile(
    r"(?:allstar|sml-str|irr-star)([1-5][05])"
)  # the classes in Douban's and Dianping's pages
_WORDS = {
    word: float(stars)
    for words in ("很差 较差 还行 推荐 力荐", "一星 二星 三星 四星 五星")
    for stars, word in enumerate(words.split(), 1)
}
_NAMED = re.compile(r"星|[评評打得总總]分|\b(star|rating|rate|score|grade)s?\b")
_CLASS = re.compile("(酒店|会员|用户|买家)[星等]级|hotel star|level")
_OVERALL = re.compile(r"^(星[级級]|[评評打]分|stars?|rating|score)$|[总總]|[综綜]合|整体|overall")


def stars_of(value: Any) -> float | None:
    """From 1 to 5."""
    text = str(value).strip()
    if found := _NUMBER.fullmatch(text):
        return stars if (stars := float(found[1])) <= 5 else None
    if found := _TENS.search(text):
        return min(int(found[1]) / 10, 5)
    if re.fullmatch("(?:[★⭐]\ufe0f?){1,5}☆*", text):
        return float(text.count("★") + text.count("⭐"))
    return _WORDS.get(text)


def star_column(sample: Sequence[Row]) -> str | None:
    """Bare numbers from 1 to 5 could be quantities, so those must be named as stars are."""
    ranks = {}
    for name, values in columns_that_read(sample, stars_of).items():
        words, texts = spelled_out(name), [str(value).strip() for value in values]
        numbers = [float(text) for text in texts if re.fullmatch(r"\d+(\.\d+)?", text)]
        is_stars = max(numbers, default=0) <= 5 and (_NAMED.search(words) or not numbers)
        if is_stars and not _CLASS.search(words):
            ranks[name] = bool(_OVERALL.search(words)), len(values)
    return max(ranks, key=ranks.__getitem__, default=None)
