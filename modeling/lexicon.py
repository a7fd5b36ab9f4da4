"""Named lists of words, in a file that a person can edit: ``价格: 贵 便宜 性价比``, a line each."""

import re
from collections.abc import Iterable, Mapping

LEXICON_FILE = "lexicon.txt"
_LATIN = "0-9a-zà-ɏ"


class Lexicon:
    """Chinese words match anywhere and Latin ones whole, in any case. The longest match wins."""

    def __init__(self, words: Mapping[str, Iterable[str]]) -> None:
        self.words = {name: list(dict.fromkeys(own)) for name, own in words.items()}
        self.name_of = {word.lower(): name for name, own in self.words.items() for word in own}
        # Grouped by first character, the search need not try every word at every place.
        endings: dict[str, list[str]] = {}
        for word in sorted(self.name_of, key=len, reverse=True):
            closing = f"(?![{_LATIN}])" if re.match(f"[{_LATIN}]", word[-1]) else ""
            endings.setdefault(word[0], []).append(re.escape(word[1:]) + closing)
        branches = (
            f"{re.escape(first)}(?<![{_LATIN}]{{2}})(?:{'|'.join(rests)})"
            for first, rests in endings.items()
        )
        self._pattern = re.compile("|".join(branches) or "(?!)")

    @classmethod
    def from_lines(cls, lines: Iterable[str]) -> "Lexicon":
        """Words are separated by spaces or commas, and a line that starts with # is a comment."""
        words: dict[str, list[str]] = {}
        owners: dict[str, str] = {}
        for number, line in enumerate(map(str.strip, lines), 1):
            if not line or line.startswith("#"):
                continue
            name, colon, rest = (part.strip() for part in line.replace("：", ":").partition(":"))
            own = re.findall(r"[^\s,，、;；]+", rest)
            if not (name and colon and own):
                raise ValueError(
                    f"line {number}: write a name, a colon and words, as in 价格: 贵 便宜"
                )
            for word in own:
                if (owner := owners.setdefault(word.lower(), name)) != name:
                    raise ValueError(f"line {number}: {word!r} is already a word of {owner}")
            words.setdefault(name, []).extend(own)
        if not words:
            raise ValueError("line 1: it lists no words")
        return cls(words)

    def __str__(self) -> str:
        return "".join(f"{name}: {' '.join(own)}\n" for name, own in self.words.items())

    def matches(self, text: str) -> list[str]:
        """The name behind each word that is found, in reading order."""
        return [self.name_of[word] for word in self._pattern.findall(text.lower())]

    def aspects(self, text: str) -> list[str]:
        """The names that the text mentions, in the lexicon's order."""
        found = set(self.matches(text))
        return [name for name in self.words if name in found]
