"""The ``char-crf`` recipe: Zhou and Wang's tagger, with Li et al.'s features as switches."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset, Features, List, Value
from transformers import get_constant_schedule

from pingxi.errors import PingxiError
from pingxi.files.reading import read_lines
from pingxi.modeling.encoding import Integers
from pingxi.modeling.modeling_char_crf import CharCrfConfig, CharCrfModel, framed
from pingxi.modeling.records import Opinion, Record, spans_in
from pingxi.modeling.tags import LONE_TARGET, tag_set
from pingxi.modeling.tokenization_words import (
    BEGIN,
    DICTIONARY_LENGTHS,
    N_WORD_FEATURES,
    SINGLE,
    WordFeatureTokenizer,
    tag_words,
)
from pingxi.training.batches import Example
from pingxi.training.characters import tokenizer_from_texts
from pingxi.training.neural import Settings
from pingxi.training.tagging import TaggingRecipe
from pingxi.training.word_vectors import pretrain


@dataclass(frozen=True, kw_only=True)
class CharCrfSettings(Settings):
    position_vectors: bool = True
    word_vectors: bool = True
    """Each character also gets its word's vector, composed with those of the word's characters."""
    pos_vectors: bool = True
    crf: bool = True
    position_pos_lstm: bool = False
    dictionary: bool = False
    """Use dictionary features, from the training data's own spans unless ``word_list`` is set."""
    word_list: str = ""
    """A file of one word a line. Anything after the word, such as a count, is ignored."""
    one_target: bool = False
    sgd: bool = False
    """Train with the paper's plain SGD at a constant rate, in place of Adam."""
    l2: float = 1e-7


class CharCrfRecipe(TaggingRecipe[CharCrfSettings]):
    example_features = Features(
        input_ids=List(Value("int32")),
        word_features=List(Value("int32")),
        labels=List(Value("int16")),
    )
    takes_base = False
    levels = ("target", "pair", "triplet")
    tags_polarity = True

    @classmethod
    def default_settings(cls, base: str | None) -> CharCrfSettings:
        return CharCrfSettings(epochs=12, learning_rate=1e-3, min_steps=400)

    def build(self, train: Dataset) -> None:
        settings, texts = self.settings, train["text"][:]
        self.choose_tags(train)
        if settings.one_target and self.tags != tag_set([LONE_TARGET]):
            raise PingxiError("one_target needs data that labels targets alone")
        self._training_texts = set(texts)
        self._span_counts: Counter[str] = Counter()
        if settings.dictionary and not settings.word_list:
            self._span_counts.update(w for labels in train["opinions"][:] for w in _words(labels))
        words = (
            _read_word_list(Path(settings.word_list)) if settings.word_list else self._span_counts
        )
        tagged = [pair for text in texts for pair in tag_words(text)]
        pos_tags = sorted({tag for _, tag in tagged})
        counts = Counter(word for word, _ in tagged if settings.word_vectors)
        # A word seen once stays unknown, so that unknown ones are learned.
        common = sorted(word for word, count in counts.items() if count > 1)
        self.tokenizer = WordFeatureTokenizer(
            encoding=tokenizer_from_texts(texts).pingxi_encoding,
            pos_tags=pos_tags,
            dictionary=(word for word in words if len(word) in DICTIONARY_LENGTHS),
            words=common,
        )
        config = CharCrfConfig(
            **self.switches(CharCrfConfig)
            | {"dictionary": settings.dictionary or bool(settings.word_list)},
            tags=self.tags,
            n_tokens=self.tokenizer.vocab_size,
            n_pos_tags=len(pos_tags) + 1,
            n_words=len(common) + 1,
        )
        self.model = CharCrfModel(config)
        self._pretrain(texts)

    def _pretrain(self, texts: list[str]) -> None:
        characters, words, parts_of_speech = [], [], []
        for text in texts:
            ids = torch.from_numpy(self.tokenizer.pingxi_encoding.encode([text]).ids)
            places, pos, *_, word = torch.from_numpy(self.tokenizer.features(text)).T
            characters.append(self.model.character_rows(ids, places).tolist())
            begins = (places == BEGIN) | (places == SINGLE)
            words.append(word[begins].tolist())
            parts_of_speech.append(pos[begins].tolist())
        pretrain(self.model.characters, characters, self.settings.seed)
        if self.settings.word_vectors:
            pretrain(self.model.words, words, self.settings.seed)
        if self.settings.pos_vectors:
            pretrain(self.model.pos, parts_of_speech, self.settings.seed)

    def _training_features(self, record: Record) -> Integers:
        """A word that only this review's labels put in the dictionary is hidden from it.

        Otherwise every training span would be listed, and the model would find no others.
        """
        own = {word for word in _words(record["opinions"]) if self._span_counts[word] == 1}
        own = own if record["text"] in self._training_texts else set()
        listed = self.tokenizer.dictionary
        features: Integers = self.tokenizer.features(
            record["text"], lambda word: word in listed and word not in own
        )
        return features

    def examples(self, records: list[Record]) -> Iterator[Example]:
        windows = self.windows(records)
        features = np.concatenate([self._training_features(record) for record in records])
        for window, input_ids, labels in self.tagged_windows(windows, records):
            own = framed(features[windows.token_indices(np.array([window]))])
            yield {"input_ids": input_ids, "word_features": own.ravel(), "labels": labels}

    def collate(self, examples: Sequence[Example]) -> dict[str, torch.Tensor]:
        batch = super().collate(examples)
        return batch | {"word_features": batch["word_features"].unflatten(1, (-1, N_WORD_FEATURES))}

    def optimizer(self) -> torch.optim.Optimizer:
        rate, l2 = self.settings.learning_rate, self.settings.l2
        if self.settings.sgd:
            # The paper's loss is a sum over the batch, and ours is a mean over its characters.
            rate *= self.settings.batch_tokens
        kind = torch.optim.SGD if self.settings.sgd else torch.optim.Adam
        return kind(self.model.parameters(), rate, weight_decay=l2, fused=True)

    def schedule(self, optimizer: torch.optim.Optimizer, steps_per_epoch: int) -> Any:
        return get_constant_schedule(optimizer) if self.settings.sgd else None


def _words(opinions: Iterable[Opinion]) -> set[str]:
    return {span["text"] for opinion in opinions for span in spans_in(opinion)}


def _read_word_list(path: Path) -> list[str]:
    words = [word for line in read_lines(path) for word in line.replace(",", " ").split()[:1]]
    if not any(len(word) in DICTIONARY_LENGTHS for word in words):
        raise PingxiError(f"{path} has no line that starts with a word of 2 to 5 characters")
    return words


RECIPE = CharCrfRecipe
