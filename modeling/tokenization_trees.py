"""A tokenizer that gives each review's words together with their dependency tree."""

import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import BatchEncoding

from .parsing import Parse, parse, parse_key
from .tokenization_vocabulary import VocabularyTokenizer, folded
from .windows import breaks_after, cut

# Older Transformers copies only the files that this one names, so these are named too.
_INDIRECT_IMPORTS = """
import .encoding
import .records
import .tidying
import .tokenization_characters
"""

N_PIECES = 8191
PIECES_PER_WORD = 4


@lru_cache(maxsize=100_000)
def _pieces(word: str) -> list[int]:
    """Hashes of a word's characters, or trigrams if it is ASCII, which an unknown word has too."""
    word = folded(word)
    size = 3 if word.isascii() else 1
    pieces = [word[start : start + size] for start in range(max(len(word) - size + 1, 1))]
    ids = [1 + zlib.crc32(piece.encode()) % (N_PIECES - 1) for piece in pieces[:PIECES_PER_WORD]]
    return ids + [0] * (PIECES_PER_WORD - len(ids))


class TreeTokenizer(VocabularyTokenizer):
    """``ready_parses`` holds parses by ``parse_key``. They are used first, and never saved."""

    def __init__(
        self,
        table_file: str | None = None,
        *,
        parser: str = "",
        latin_parser: str = "",
        **kwargs: Any,
    ) -> None:
        self.parser, self.latin_parser = parser, latin_parser
        self.ready_parses: dict[str, Parse] = {}
        super().__init__(table_file, parser=parser, latin_parser=latin_parser, **kwargs)

    def parses(self, texts: Sequence[str]) -> list[Parse]:
        ready = [self.ready_parses.get(key) if (key := parse_key(t)) else [] for t in texts]
        missing = [text for text, tree in zip(texts, ready, strict=True) if tree is None]
        if missing and not self.parser:
            raise OSError(
                f"this model has no parser, and no parse was given of {missing[0][:30]!r}"
            )
        made = iter(parse(missing, self.parser, self.latin_parser))
        return [next(made) if tree is None else tree for tree in ready]

    def windows(self, tree: Parse, size: int) -> Iterator[dict[str, list[Any]]]:
        """The model's inputs for each stretch of a review. An arc that leaves one is dropped."""
        breaks = breaks_after("".join(word[-1] for word, _ in tree))
        for stretch in cut(breaks, size) if tree else ():
            own = tree[stretch.own_start : stretch.own_end]
            heads = np.arange(len(own)) + [distance for _, distance in own]
            yield {
                "input_ids": self.pingxi_encoding.ids_of(word for word, _ in own),
                "pieces": [_pieces(word) for word, _ in own],
                "heads": np.where(
                    (heads >= 0) & (heads < len(own)), heads, range(len(own))
                ).tolist(),
            }

    def batch(self, windows: Sequence[dict[str, list[Any]]]) -> BatchEncoding:
        rows = [window | {"attention_mask": [1] * len(window["heads"])} for window in windows]
        return BatchEncoding(
            {
                name: pad_sequence([torch.tensor(row[name]) for row in rows], batch_first=True)
                for name in rows[0]
            }
        )

    def __call__(self, text: Any, *args: Any, **kwargs: Any) -> BatchEncoding:
        """Padded tensors, a row for each whole review."""
        if kwargs.get("return_offsets_mapping"):
            raise NotImplementedError("the words of a parse have no offsets")
        trees = self.parses([text] if isinstance(text, str) else text)
        if not all(trees):
            raise ValueError("a review with no words has no tree")
        return self.batch([window for tree in trees for window in self.windows(tree, len(tree))])
