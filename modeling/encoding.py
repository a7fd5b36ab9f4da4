"""Texts to token ids with offsets, for many texts at once and without torch."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

CHARACTERS_FILE = "characters.json"
SPECIAL_TOKENS = PAD, UNKNOWN, FIRST, LAST = "[PAD]", "[UNK]", "[CLS]", "[SEP]"


@dataclass(frozen=True)
class Tokens:
    """The tokens of several texts, end to end: text ``i`` has ``bounds[i]:bounds[i + 1]``."""

    ids: Integers
    starts: Integers  # code-point offsets, each within its own text
    ends: Integers
    bounds: Integers


class Encoding(Protocol):
    """``first_id`` and ``last_id`` are the special tokens that frame every window."""

    first_id: int
    last_id: int

    def encode(self, texts: Sequence[str]) -> Tokens: ...


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)


def _bounds(lengths: Sequence[int]) -> Integers:
    return np.cumsum([0, *lengths], dtype=np.int64)


def gather_tokens(texts: Sequence[list[tuple[int, int, int]]]) -> Tokens:
    """From each text's ``(id, start, end)`` tokens."""
    flat = [token for tokens in texts for token in tokens]
    ids, starts, ends = np.array(flat, dtype=np.int64).reshape(-1, 3).T
    return Tokens(ids, starts, ends, _bounds([len(tokens) for tokens in texts]))


class CharacterEncoding:
    """One token per code point. Forms of a character (case, width, Traditional) share an id."""

    def __init__(self, tokens: list[str], characters: dict[str, int]) -> None:
        self.tokens = tokens
        self.characters = characters
        self.first_id = tokens.index(FIRST)
        self.last_id = tokens.index(LAST)
        self._table = np.full(sys.maxunicode + 1, tokens.index(UNKNOWN), dtype=np.int32)
        self._table[code_points("".join(characters))] = list(characters.values())

    @classmethod
    def from_file(cls, path: str | Path) -> "CharacterEncoding":
        return cls(**json.loads(Path(path).read_bytes()))

    def save(self, path: str | Path) -> None:
        content = {"tokens": self.tokens, "characters": self.characters}
        Path(path).write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")

    def encode(self, texts: Sequence[str]) -> Tokens:
        bounds = _bounds([len(text) for text in texts])
        ids = self._table[code_points("".join(texts))].astype(np.int64)
        starts = np.arange(len(ids)) - np.repeat(bounds[:-1], np.diff(bounds))
        return Tokens(ids, starts, starts + 1, bounds)


class SubwordEncoding:
    """An encoder's own word-piece or byte-level tokenizer, from its ``tokenizer.json`` text."""

    def __init__(self, serialized: str) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_str(serialized)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # a typed "[SEP]" is plain text
        frame = self._tokenizer.encode("").ids
        if len(frame) != 2:
            raise ValueError("the base's tokenizer must put one token before a text and one after")
        self.first_id, self.last_id = frame

    def encode(self, texts: Sequence[str]) -> Tokens:
        # A lone surrogate becomes one "?", which keeps every offset.
        valid = [text.encode("utf-8", "replace").decode() for text in texts]
        rows = []
        encoded = self._tokenizer.encode_batch(valid, add_special_tokens=False)
        for text, pieces in zip(valid, encoded, strict=True):
            # Byte-level and SentencePiece tokens own the space before them; spans must not.
            own = [
                (token, end - len(visible), end)
                for token, (start, end) in zip(pieces.ids, pieces.offsets, strict=True)
                if (visible := text[start:end].lstrip())
            ]
            rows.append(own)
        return gather_tokens(rows)


def encoding_of(tokenizer: Any) -> Encoding:
    """The encoding behind a Transformers tokenizer, built once and kept on it."""
    if "pingxi_encoding" not in vars(tokenizer):
        tokenizer.pingxi_encoding = SubwordEncoding(tokenizer.backend_tokenizer.to_str())
    encoding: Encoding = tokenizer.pingxi_encoding
    return encoding


def load_encoding(folder: Path) -> Encoding:
    """The encoding of a saved model, without Transformers."""
    if (folder / CHARACTERS_FILE).exists():
        return CharacterEncoding.from_file(folder / CHARACTERS_FILE)
    return SubwordEncoding((folder / "tokenizer.json").read_text(encoding="utf-8"))
