"""What a platform shows for a buyer who wrote nothing, which is no review."""

import re

_USER = (
    "(?:[此该該本这這]位?)?(?:用[户戶]|[买買]家|[顾顧]客|客[户戶人]|[评評][价價]方|您|你|ta|他|她)"
)
_REVIEW = "(?:文字)?(?:[评評][价價论論语語]|[点點][评評]|[内內]容|心得)+"
_WROTE = "(?:及[时時]|主[动動])?(?:填[写寫]|做出|作出|[进進]行|留下|[发發]表|[写寫])?(?:任何)?"
_NOTHING = f"(?:超[时時]|超[过過]\\d+天|[暂暫][时時]?)?(?:[没沒]有?|未){_WROTE}{_REVIEW}"
_DEFAULT = (
    "(?:系[统統])?(?:默[认認]|自[动動]|預設)+(?:[给給]出)?(?:[五5]星)?(?:好[评評]|[评評][价價论論])"
)
_STARS_ONLY = f"{_USER}[觉覺]得.{{2,8}}[给給]出了?[1-5一二三四五]星(?:好[评評]|[评評][价價])?"
_DEFAULT_TEXT = re.compile(
    f"(?:(?:{_USER})?{_NOTHING}|{_DEFAULT}|{_STARS_ONLY}|[暂暫]?[无無]{_REVIEW})+[哦喔呢]?"
    f"|[此该該]用[户戶][觉覺]得.{{2,8}}",
    re.IGNORECASE,
)
# Quick to look for, and it spares 没有内容, which is a complaint about a book.
_MAY_BE_DEFAULT = re.compile("[没沒未无無].*[评評填]|默[认認]|自[动動]|預設|[觉覺]得")
_NOT_WORDS = re.compile(r"[\W_]+")
_LONGEST_DEFAULT = 50


def is_default_text(text: str) -> bool:
    """Such as 此用户没有填写评价 or 系统默认好评, with no words of the buyer's own."""
    if len(text) > _LONGEST_DEFAULT or not _MAY_BE_DEFAULT.search(text):
        return False
    return _DEFAULT_TEXT.fullmatch(_NOT_WORDS.sub("", text)) is not None
