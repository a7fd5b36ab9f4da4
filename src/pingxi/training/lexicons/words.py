"""The words of a review that could name an aspect, in Chinese and English."""

import re
from collections.abc import Iterable
from functools import cache

import rjieba

from pingxi.training.vector_files import needs_gensim

_SENTENCE = re.compile(r"[^。！？；!?;\n]+")
_ENGLISH = re.compile(r"[a-z]{3,}")
_HAN = re.compile(r"[\u3400-\u9fff]+")
# Nouns, adjectives, verbs and set phrases: 好吃 signals food with no noun.
_CONTENT_TAGS = ("n", "a", "v", "i", "l", "z")


def sentences(texts: Iterable[str]) -> list[str]:
    return [sentence for text in texts for sentence in _SENTENCE.findall(text.lower())]


def content_words(text: str, *, nouns_only: bool = False) -> list[str]:
    """English has no tagger here, so all but its stop words count."""
    tags = ("n", "vn") if nouns_only else _CONTENT_TAGS
    words = []
    for word, tag in rjieba.tag(text.lower().encode("utf-8", "replace").decode()):
        if _ENGLISH.fullmatch(word):
            words += [] if word in _stop_words() else [word]
        # A one-character verb, such as 是 or 有, is in nearly every sentence.
        elif _HAN.fullmatch(word) and tag.startswith(tags) and (len(word) > 1 or tag[0] in "na"):
            words.append(word)
    return words


@cache
def _stop_words() -> frozenset[str]:
    with needs_gensim("finding aspects among English words"):
        from gensim.parsing.preprocessing import STOPWORDS

    return frozenset(STOPWORDS)
