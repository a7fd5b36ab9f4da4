"""A tokenizer of whole words, for models on word vectors."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from .encoding import FIRST, LAST, UNKNOWN, Tokens, gather_tokens
from .tokenization_characters import CharacterTokenizer

VOCABULARY_FILE = "vocabulary.json"
WORD = re.compile(r"[0-9A-Za-zÀ-ɏ]+|\S")
"""A run of Latin letters and digits, or any other one character."""


def folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).lower()


class WordEncoding:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = tokens
        self._ids = {token: index for index, token in enumerate(tokens)}
        self.first_id, self.last_id = self._ids[FIRST], self._ids[LAST]

    @classmethod
    def from_file(cls, path: str | Path) -> "WordEncoding":
        return cls(json.loads(Path(path).read_bytes()))

    def save(self, path: str | Path) -> None:
        Path(path).write_text(json.dumps(self.tokens, ensure_ascii=False), encoding="utf-8")

    def ids_of(self, words: Iterable[str]) -> list[int]:
        unknown = self._ids[UNKNOWN]
        return [self._ids.get(folded(word), unknown) for word in words]

    def encode(self, texts: Sequence[str]) -> Tokens:
        rows = []
        for text in texts:
            words = list(WORD.finditer(text))
            ids = self.ids_of(word[0] for word in words)
            rows.append([(index, *word.span()) for index, word in zip(ids, words, strict=True)])
        return gather_tokens(rows)


class VocabularyTokenizer(CharacterTokenizer):
    vocab_files_names = {"table_file": VOCABULARY_FILE}
    encoding_class = WordEncoding
