"""A character tokenizer that also tells what word each character stands in."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .encoding import Integers
from .tokenization_characters import CharacterTokenizer

WORDS_FILE = "words.json"
BEGIN, MIDDLE, END, SINGLE = range(4)
DICTIONARY_LENGTHS = (2, 3, 4, 5)
N_DICTIONARY_BITS = 2 * len(DICTIONARY_LENGTHS)
N_WORD_FEATURES = 3 + N_DICTIONARY_BITS


def tag_words(text: str) -> list[tuple[str, str]]:
    """Words and their parts of speech. The words join to a string as long as ``text``."""
    try:  # under try, Transformers does not demand it of folders that never use it
        import rjieba
    except ImportError as error:
        raise ImportError("this model needs rjieba: pip install rjieba") from error
    tagged: list[tuple[str, str]] = rjieba.tag(text.encode("utf-8", "replace").decode())
    return tagged


class WordFeatureTokenizer(CharacterTokenizer):
    """Adds ``word_features``, ``(length, 11)`` per text: see ``features``."""

    vocab_files_names = CharacterTokenizer.vocab_files_names | {"words_file": WORDS_FILE}

    def __init__(
        self,
        table_file: str | None = None,
        words_file: str | None = None,
        *,
        pos_tags: Sequence[str] = (),
        dictionary: Iterable[str] = (),
        words: Sequence[str] = (),
        **kwargs: Any,
    ) -> None:
        if words_file:
            saved = json.loads(Path(words_file).read_bytes())
            pos_tags, dictionary = saved["pos_tags"], saved["dictionary"]
            words = saved.get("words", ())
        self.word_ids = {word: index for index, word in enumerate(words, 1)}
        self.pos_ids = {tag: index for index, tag in enumerate(pos_tags, 1)}
        self.dictionary = frozenset(dictionary)
        super().__init__(table_file, **kwargs)

    def features(self, text: str, is_listed: Callable[[str], bool] | None = None) -> Integers:
        """Per character: its place in its word, its part of speech, eight bits and the word.

        The bits tell whether the 2- to 5-character string that ends here, and then the one that
        starts here, is in the dictionary. An unknown word or part of speech is 0.
        """
        features = np.zeros((len(text), N_WORD_FEATURES), dtype=np.int64)
        places: list[int] = []
        parts: list[int] = []
        words: list[int] = []
        for word, tag in tag_words(text):
            places += [SINGLE] if len(word) == 1 else [BEGIN, *[MIDDLE] * (len(word) - 2), END]
            parts += [self.pos_ids.get(tag, 0)] * len(word)
            words += [self.word_ids.get(word, 0)] * len(word)
        features[:, 0], features[:, 1], features[:, -1] = places, parts, words
        if self.dictionary:
            is_listed = is_listed or self.dictionary.__contains__
            for column, length in enumerate(DICTIONARY_LENGTHS, 2):
                for start in range(len(text) - length + 1):
                    if is_listed(text[start : start + length]):
                        features[start + length - 1, column] = 1
                        features[start, column + len(DICTIONARY_LENGTHS)] = 1
        return features

    def __call__(self, text: Any, *args: Any, **kwargs: Any) -> Any:
        return self._with_token_values(text, "word_features", self.features, *args, **kwargs)

    def save_vocabulary(
        self, save_directory: str, filename_prefix: str | None = None
    ) -> tuple[str, ...]:
        (characters,) = super().save_vocabulary(save_directory, filename_prefix)
        path = self._saved_path("words_file", save_directory, filename_prefix)
        content = {
            "pos_tags": list(self.pos_ids),
            "dictionary": sorted(self.dictionary),
            "words": list(self.word_ids),
        }
        path.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
        return characters, str(path)
