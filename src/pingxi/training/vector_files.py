"""Read pretrained word vectors: a word2vec or GloVe file, or a spaCy model."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pingxi.errors import PingxiError, needs_extra, reported_as

Vectors = dict[str, np.ndarray]
"""By lower-case word, the commonest first."""

_SAMPLE_BYTES = 4096


@contextmanager
def needs_gensim(purpose: str) -> Iterator[None]:
    """Wrap its imports, so that every recipe that does not use it works without it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise PingxiError(
            f"{purpose} needs gensim, which the train extra leaves out from Python 3.14 on: "
            "use Python 3.13, or run pip install gensim, which may need a C compiler"
        ) from error


def read_vectors(source: str, common: int, wanted: Iterable[str]) -> Vectors:
    """The first ``common`` words of ``source``, and any of ``wanted`` after them."""
    needed = set(wanted)
    vectors: Vectors = {}
    with reported_as(f"cannot read word vectors from {source}"):
        for word, vector in _from_file(source) if Path(source).is_file() else _from_spacy(source):
            plain = unicodedata.normalize("NFKC", word).lower()
            is_kept = len(vectors) < common or plain in needed or plain in vectors
            # The vector of the word as written in lower case beats that of Apple or APPLE.
            if is_kept and (word == plain or plain not in vectors):
                vectors[plain] = vector
    if not vectors:
        raise PingxiError(f"{source} has no word vectors for this text")
    return vectors


def _from_file(path: str) -> Iterator[tuple[str, np.ndarray]]:
    with needs_gensim("reading a file of word vectors"):
        from gensim.models import KeyedVectors
        from gensim.utils import open as open_packed

    with open_packed(path, "rb") as file:
        first, rest = file.readline(), file.read(_SAMPLE_BYTES)
    # word2vec's formats begin with two counts, and GloVe's with its first word.
    has_counts = len(first.split()) == 2
    is_binary = has_counts and any(byte < 9 for byte in rest)
    table = KeyedVectors.load_word2vec_format(
        path, binary=is_binary, no_header=not has_counts, unicode_errors="replace"
    )
    return zip(table.index_to_key, table.vectors, strict=True)


def _from_spacy(name: str) -> Iterator[tuple[str, np.ndarray]]:
    with needs_extra("parser", f"{name} is not a file, and reading it as a spaCy model"):
        import spacy

    vocabulary = spacy.load(name, enable=[]).vocab
    table = vocabulary.vectors
    for key, row in table.key2row.items():  # by frequency, which the rows are not
        yield vocabulary.strings[key], table.data[row]
