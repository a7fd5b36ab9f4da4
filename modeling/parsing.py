"""Clean reviews, and parse them into dependency trees with spaCy."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

Parse = list[tuple[str, int]]
"""Each word, and how many words onward its head stands. A sentence's root has 0."""

_LINK = re.compile(r"(?:https?://|www\.)[!-~]+")
_REPEATS = re.compile(r"(\D)\1{2,}")  # not digits, or 1000 would become 100
# The bound keeps the parser's memory small where a review has no punctuation.
_SENTENCE = re.compile(r"[^。！？!?\n]{1,300}[。！？!?]*")


def parse_key(text: str) -> str:
    """Parsers drop spaces, so a ready-made parse is found by its text without them."""
    return "".join(text.split())


def clean(text: str) -> str:
    """Shao et al.'s cleaning: no links, and no character more than twice running."""
    valid = text.encode("utf-8", "replace").decode()
    return _REPEATS.sub(r"\1\1", _LINK.sub(" ", valid))


@cache
def load_parser(name: str) -> Any:
    try:  # under try, Transformers does not demand it of folders that never use it
        import spacy

        parser = spacy.load(name, exclude=["ner", "tagger", "attribute_ruler", "lemmatizer"])
    except (ImportError, OSError) as error:
        raise OSError(
            f"this model needs spaCy and its parser {name}: "
            f"run pip install spacy, then python -m spacy download {name}"
        ) from error
    if "parser" not in parser.pipe_names:
        raise OSError(f"the spaCy model {name} has no dependency parser")
    return parser


def parse(texts: Sequence[str], parser: str, latin_parser: str = "") -> list[Parse]:
    """One forest per text. A sentence mostly in Latin letters goes to ``latin_parser``, if any."""
    sentences = [_SENTENCE.findall(clean(text)) for text in texts]
    by_parser: dict[str, list[str]] = {}
    for sentence in dict.fromkeys(sentence for own in sentences for sentence in own):
        latin = latin_parser and 2 * len(re.findall("[A-Za-z]", sentence)) > len(sentence)
        by_parser.setdefault(latin_parser if latin else parser, []).append(sentence)
    trees = {
        sentence: _without_spaces(document)
        for name, group in by_parser.items()
        for sentence, document in zip(group, load_parser(name).pipe(group), strict=True)
    }
    return [[word for sentence in own for word in trees[sentence]] for own in sentences]


def _without_spaces(document: Any) -> Parse:
    words = [token for token in document if not token.is_space]
    place = {token.i: index for index, token in enumerate(words)}
    return [(word.text, place.get(word.head.i, index) - index) for index, word in enumerate(words)]
