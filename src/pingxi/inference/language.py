"""Tell text that a Chinese model can read from English, and from text in the wrong encoding."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError

# Bytes in the wrong encoding become rare characters, private ones, or the mark for a lost one.
_CHINESE = re.compile("[\u3400-\u9fff\ue600-\uf8ff\ufffd]")
_OLD_EMOJI = re.compile("[\ue000-\ue5ff]")
_HAN = re.compile("[\u3400-\u9fff]")
_WORD = re.compile(r"[^\W\d_]+")
_KNOWN_SHARE_OF_FILE, _KNOWN_SHARE_OF_REVIEW = 0.8, 0.6
_CHECKED_TEXTS = 100
_FEW = 3


class UnknownTextError(PingxiError):
    """The text is mostly not Chinese that the model knows."""


@dataclass(frozen=True)
class Language:
    known: frozenset[str]
    """The Chinese characters that the model has."""
    is_only_chinese: bool
    """False for a user's own model, which may have been taught another language too."""

    @classmethod
    def of(cls, folder: Path, *, is_only_chinese: bool) -> "Language | None":
        """``None`` unless the model reads by characters, and knows as many as a reader needs."""
        from pingxi.modeling.encoding import CHARACTERS_FILE  # it imports NumPy

        path = folder / CHARACTERS_FILE
        characters = json.loads(path.read_bytes())["characters"] if path.exists() else ()
        known = frozenset(_HAN.findall("".join(characters)))  # its training text has some garbage
        return cls(known, is_only_chinese) if len(known) > 3500 else None

    def check(self, name: str, texts: Sequence[str]) -> None:
        """A few English or emoji reviews among Chinese ones are ordinary."""
        texts = [text for text in texts if text]
        starts = (text[:100] for text in texts[:: len(texts) // _CHECKED_TEXTS + 1])
        worded = [text for text in starts if _CHINESE.search(text) or _WORD.search(text)]
        foreign = [text for text in worded if not _CHINESE.search(text)]
        if (
            self.is_only_chinese
            and len(foreign) > len(worded) / 2
            and any(map(_is_foreign, foreign))
        ):
            raise UnknownTextError(
                f"{name}: most of the text is not Chinese, such as {max(foreign, key=len)[:30]!r}. "
                "Give --model for another language, or --encoding if it is garbled"
            )
        if self._is_garbled("".join(worded), _KNOWN_SHARE_OF_FILE):
            example = next(
                (t for t in worded if self._is_garbled(t, _KNOWN_SHARE_OF_FILE)), worded[0]
            )
            raise UnknownTextError(
                f"{name}: the text is garbled, such as {example[:20]!r}. A character is cut or "
                "damaged, or the encoding is another: give --encoding utf-8, gb18030 or cp950"
            )

    def _is_garbled(self, text: str, share: float) -> bool:
        characters = _CHINESE.findall(text)
        known = sum(map(self.known.__contains__, characters))
        if len(characters) - known > 1:  # beside other unknown ones, these are no emoji
            characters += _OLD_EMOJI.findall(text)
        return len(characters) - known >= _FEW and known < share * len(characters)

    def can_read(self, text: str) -> bool:
        if self.known.issuperset(text[:_FEW]):  # as nearly every review does
            return True
        return not (_is_foreign(text) or self._is_garbled(text, _KNOWN_SHARE_OF_REVIEW))

    def guarding(
        self, backend: Callable[[Sequence[str]], list[Any]]
    ) -> Callable[[Sequence[str]], list[Any]]:
        """The model would invent opinions in a review that it cannot read."""
        return lambda texts: backend([text if self.can_read(text) else "" for text in texts])


def _is_foreign(text: str) -> bool:
    """A word or two, such as "very good", may be a Chinese customer's whole review."""
    return not _CHINESE.search(text) and len(_WORD.findall(text[:200])) >= _FEW
