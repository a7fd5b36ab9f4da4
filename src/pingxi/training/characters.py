"""Build character tables, from a corpus or from a pretrained encoder's vocabulary."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from opencc import OpenCC

from pingxi.modeling.encoding import SPECIAL_TOKENS, CharacterEncoding
from pingxi.modeling.tokenization_characters import CharacterTokenizer

_PLAIN_PUNCTUATION = dict(zip("“”‘’…—–", "\"\"''.--", strict=True))


@cache
def _folds() -> dict[str, str]:
    """Each character that has a plainer form: narrow, lower-case, Simplified, one kind of space."""
    simplify = OpenCC("t2s").convert
    folds = {}
    for character in map(chr, range(1, 0x31350)):
        if unicodedata.category(character) in ("Cs", "Cn", "Co"):
            continue
        folded = " " if character.isspace() else unicodedata.normalize("NFKC", character).lower()
        if is_han(folded[0]):
            folded = simplify(folded)
        if len(folded) == 1 and folded != character:
            folds[character] = folded
    return folds | _PLAIN_PUNCTUATION


def is_han(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff" or "\U00020000" <= character <= "\U0003134f"


def is_chinese(texts: Sequence[str]) -> bool:
    letters = [letter for text in texts[:200] for letter in text if letter.isalpha()]
    return 4 * sum(map(is_han, letters)) >= len(letters)


def _common_characters(texts: Iterable[str]) -> list[str]:
    """One seen only once stays unknown, so that the model learns to read past unknown ones."""
    written: Counter[str] = Counter()
    for text in texts:
        written.update(text)
    counts: Counter[str] = Counter()
    for character, count in written.items():
        counts[_folds().get(character, character)] += count
    return sorted(character for character, count in counts.items() if count > 1)


def tokenizer_from_texts(texts: Iterable[str]) -> CharacterTokenizer:
    tokens = [*SPECIAL_TOKENS, *_common_characters(texts)]
    return CharacterTokenizer(encoding=CharacterEncoding(tokens, _table(tokens)))


def with_new_characters(tokenizer: CharacterTokenizer, texts: Iterable[str]) -> CharacterTokenizer:
    """The same ids, and further ones for the characters of ``texts`` that it lacks."""
    known = tokenizer.pingxi_encoding
    tokens = known.tokens + [c for c in _common_characters(texts) if c not in known.characters]
    return CharacterTokenizer(encoding=CharacterEncoding(tokens, _table(tokens) | known.characters))


def tokenizer_from_vocabulary(vocabulary: dict[str, int]) -> CharacterTokenizer:
    """A table onto a BERT vocabulary's own ids, which avoids its tokenizer's unknowns and gaps."""
    tokens = sorted(vocabulary, key=vocabulary.__getitem__)
    table = _table(tokens)
    # The encoder was pretrained on Chinese punctuation as written, and has never seen a space.
    table |= {t: i for t, i in vocabulary.items() if len(t) == 1 and t in "，！？：；（）～"}
    if "，" in table:
        spaces = [" ", *(c for c, folded in _folds().items() if folded == " ")]
        table |= dict.fromkeys(spaces, table["，"])
    return CharacterTokenizer(encoding=CharacterEncoding(tokens, table))


def _table(tokens: list[str]) -> dict[str, int]:
    ids = {token: index for index, token in enumerate(tokens) if len(token) == 1}
    return ids | {c: ids[folded] for c, folded in _folds().items() if folded in ids}
