"""Ready-made dependency parses: CoNLL-U, or JSON Lines of LTP's words and heads."""

import json
from collections.abc import Iterator
from pathlib import Path

from pingxi.errors import PingxiError, needs_extra
from pingxi.files.reading import read_lines
from pingxi.modeling.parsing import Parse, parse_key

Sentence = tuple[list[str], list[int]]


def read_parses(path: str | Path) -> dict[str, Parse]:
    """Each review's parse, by ``parse_key``."""
    lines = read_lines(Path(path))
    is_json = "".join(lines[:5]).lstrip().startswith("{")
    parses: dict[str, Parse] = {}
    number = 1
    try:
        for review in _from_ltp(lines) if is_json else _from_conllu(lines):
            tree = [word for sentence in review for word in _tree(*sentence)]
            parses[parse_key("".join(word for word, _ in tree))] = tree
            number += 1
    except (ValueError, TypeError) as error:
        raise PingxiError(f"{path}, review {number}: {error}") from None
    return parses


def _tree(words: list[str], heads: list[int]) -> Parse:
    """Heads count from 1, and a root's is 0."""
    if len(words) != len(heads) or not all(isinstance(word, str) and word for word in words):
        raise ValueError(f"{len(words)} words need as many heads, and none may be empty")
    if 0 not in heads or not all(head in range(len(words) + 1) for head in heads):
        raise ValueError(f"heads count from 1 to {len(words)}, with 0 for a root")
    return [
        (word, head and head - n)
        for n, (word, head) in enumerate(zip(words, heads, strict=True), 1)
    ]


def _from_ltp(lines: list[str]) -> Iterator[list[Sentence]]:
    for line in filter(str.strip, lines):
        match json.loads(line):
            case {"words": list(words), "heads": list(heads)}:
                yield [(words, heads)]
            case _:
                raise ValueError('write {"words": […], "heads": […]}')


def _from_conllu(lines: list[str]) -> Iterator[list[Sentence]]:
    """A review is a ``# newdoc``, or each sentence if the file marks none."""
    with needs_extra("parser", "reading CoNLL-U"):
        import conllu

    try:
        sentences = conllu.parse(
            "\n".join(lines), metadata_parsers={"newdoc": lambda k, _: (k, "")}
        )
    except conllu.exceptions.ParseException as error:
        raise ValueError(error) from None
    opens = [any(key.startswith("newdoc") for key in s.metadata) for s in sentences]
    is_grouped = any(opens)
    review: list[Sentence] = []
    for sentence, is_first in zip(sentences, opens, strict=True):
        if review and (is_first or not is_grouped):
            yield review
            review = []
        words = [token for token in sentence if isinstance(token["id"], int)]
        review.append(([word["form"] for word in words], [word.get("head") for word in words]))
    if review:
        yield review
