"""What tells a review from other text: the model's verdict, the text's form, and names."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from typing import Any

from pingxi.modeling.records import Opinion

Judge = Callable[[Sequence[str]], list[list[Opinion]]]
"""A model's opinions on some texts. It is passed in, since nothing here loads a model."""

SAMPLE_ROWS = 1000
_JUDGED_CHARACTERS = 100
_SURE = 0.5
_WORD, _SURE_OF_A_WORD = 4, 0.7


@dataclass
class Clues:
    """What a reader has to go on, besides the file."""

    judge: Judge
    wanted: Sequence[str] = ()
    """The review columns that the user has named."""
    ignored: Callable[[str], object] = lambda _: False
    """Whether a column holds labels, which judge as reviews do."""
    ahead: int = SAMPLE_ROWS
    """How many rows may be read before the first is given."""
    _known: dict[str, list[Opinion]] = field(default_factory=dict)

    def opinions(self, texts: Iterable[str]) -> list[list[Opinion]]:
        """Those that the judge is fairly sure of, in the start of each text."""
        starts = [text[:_JUDGED_CHARACTERS] for text in texts]
        if new := [text for text in dict.fromkeys(starts) if text not in self._known]:
            for text, found in zip(new, self.judge(new), strict=True):
                self._known[text] = [one for one in found if (one["score"] or 1) >= _SURE]
        return [self._known[text] for text in starts]

    def judges(self, cell: Any) -> bool:
        """Whether a cell could be a review, and not a name or a number."""
        if not isinstance(cell, str) or not has_chinese(cell) or is_column_name(cell):
            return False
        # The model half believes a bare noun, such as 心声, which may well name a column.
        floor = _SURE_OF_A_WORD if len(cell) <= _WORD else _SURE
        return any((one["score"] or 1) >= floor for one in self.opinions([cell])[0])


has_chinese = re.compile("[\u3400-\u9fff]").search

_SENTENCE = re.compile(
    r"[，。！？…很太了挺也都还還就但没沒吧啊呢]|[^ -~][,!?~]|不[错錯好行]|非常|有[点點]|比[较較]"
    r"|(?:\b[A-Za-z']+[ ,.]+){3}[A-Za-z]"
)
_NUMBER = re.compile(r"\s*[-+¥￥$]?\d[\d\s.,:/+%TZeE年月日时分秒-]*")
_FROM_THE_SHOP = re.compile(
    r"您|^[亲親][，,~～!！ 亲親爱愛]|尊敬的|抱歉|本店|欢迎.{0,4}光临"  # in a reply
    r"|[感谢謝][谢謝].{0,8}(?:支持|惠顾|光临|反馈|信任|认可)|收到.{0,3}反馈|我们(?:会|将|一定)"
    r"|本表|数据来[源自]|仅供|字段|\d[分星](?:为|表示|代表)"  # in a workbook's notes
)
_SHORT = 8


def is_sentence(text: str) -> bool:
    return bool(_SENTENCE.search(text))


def is_number(cell: Any) -> bool:
    """A number, an id, a date or a time."""
    return bool(_NUMBER.fullmatch(cell)) if isinstance(cell, str) else cell is not None


def is_prose(text: str) -> bool:
    """A product's title is a long string of bare words."""
    return len(text) <= _SHORT or is_sentence(text)


def is_from_the_shop(text: str) -> bool:
    return bool(_FROM_THE_SHOP.search(text))


class Hint(Enum):
    """What a name says of its column."""

    REVIEW = "review"
    PART = "a part of a review: a follow-up, or its pros or cons"
    CONTENT = "text of some kind"
    OTHER = "something else"


def _words(chinese: str, english: str) -> str:
    return "|".join([*chinese.split(), rf"\b(?:{'|'.join(english.split())})s?\b"])


_REVIEW = _words(
    "[评評][价價论論语語] [点點短长影书初主首]评 留言 口碑 反馈", "review comment feedback"
)
_PART = _words(
    "追[评評加] 最不?[满滿]意 [优優缺][点點]",
    "after append(?:ed)? additional follow(?:\\s?up)? pros cons",
)
_CONTENT = _words("[内內]容 正文 文本 详情", "content text body sentence")
_REPLY = _words("回[复覆復] 解释", "reply replies response explanation")
_OTHER = _words(
    "[标標][题題签籤] 名[称稱字]? 昵称 商品 [产產]品 宝贝 规格 型号 款式 简介 地址 印象 关键[词字] "
    "[时時][间間] 日期 [数數人者号號度表] 用[户戶] [买買]家 [顾顧]客 客户 [评評打得]分 "
    "[星等][级級] [类類][型别別] [图圖]片 视频 是否\\w* 初次 信息 描述 [来來]源 [状狀][态態]",
    "title name nick(?:name)? product item sku tag label user author id time date count num type "
    "score rating star level image pic url msg statistic desc description",
)
_ANY_WORD = re.compile(
    f"(?P<REVIEW>{_REVIEW})|(?P<PART>{_PART})|(?P<CONTENT>{_CONTENT})|(?P<OTHER>{_OTHER}|{_REPLY})"
)


def spelled_out(name: str) -> str:
    """``afterUserComment.text (new)`` as ``after user comment text``."""
    name = re.sub(r"(?<=.)[(（].*?[)）]", "", name)
    words = re.sub(
        r"(?<=[a-z])(?=[A-Z\d])|(?<=[^ -~])(?=[ -~])|(?<=[ -~])(?=[^ -~])|[\W_]+", " ", name
    )
    return " ".join(words.lower().split())


@lru_cache(maxsize=4096)
def hint_in(name: str) -> Hint | None:
    """The last word decides, as in 商品评价 and 评价时间, except that a reply is never a review."""
    words = spelled_out(name[:200])
    found = list(_ANY_WORD.finditer(words))
    hints = [Hint[str(match.lastgroup)] for match in found]
    telling = [hint for hint in hints if hint is not Hint.CONTENT]
    if not telling:
        return Hint.CONTENT if hints else None
    is_last = not words[found[-1].end() :].strip(" 0123456789")  # 顾客心声 is not about 顾客
    if re.search(_REPLY, words) or (hints[-1] is Hint.OTHER and is_last):
        return Hint.OTHER
    if Hint.PART in telling and hints[-1] is not Hint.OTHER:
        return Hint.PART
    return Hint.REVIEW if telling[-1] is Hint.REVIEW else None


def names_reviews(name: str) -> bool:
    return hint_in(name) in (Hint.REVIEW, Hint.PART, Hint.CONTENT)


def is_column_name(cell: Any) -> bool:
    """Whether a cell is a review column's name and no more: 买家留言, but not 懒得评价."""
    if not (isinstance(cell, str) and len(cell) < 50 and names_reviews(cell)):
        return False
    rest = _ANY_WORD.sub("", spelled_out(cell))
    return not has_chinese(rest) and len(rest.split()) < 2
