"""Grow each aspect's words, round by round, until validation stops improving."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from pingxi.errors import PingxiError
from pingxi.metrics.review_level import label_scores, macro_f1
from pingxi.modeling.lexicon import Lexicon
from pingxi.training.lexicons.seeds import Sample, excess
from pingxi.training.lexicons.words import content_words, sentences
from pingxi.training.vector_files import Vectors, needs_gensim, read_vectors

_MIN_COUNT = 2
_MIN_EXCESS = 2.0
_MAX_SENTENCES = 20_000  # per skip-gram model, which bounds a round's time on any corpus
_MAX_VALIDATION = 3000
_WORDS_PER_MODEL = 150_000

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class GrowthSettings:
    words_per_round: int = 10
    rounds: int = 20
    patience: int = 3
    """An aspect stops after this many rounds with no gain on validation."""
    veto: bool = True
    """Leave out a new word that by itself harms validation. The paper keeps whole rounds."""
    vectors: str = ""
    """Pretrained vectors to measure nearness by, where the corpus is too small to learn them."""
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.words_per_round, self.patience) < 1 or self.rounds < 0:
            raise PingxiError("words_per_round and patience must be above 0, and rounds 0 or more")


class Grown(NamedTuple):
    lexicon: Lexicon
    rounds: int
    best_round: int
    validation_f1: float


def grow(
    seeds: Lexicon, texts: Sequence[str], validation: Sample | None, settings: GrowthSettings
) -> Grown:
    """With no ``validation``, the new words must find the seeds' sentences by themselves."""
    corpus = list(dict.fromkeys(sentences(texts)))
    if validation is None:
        corpus, validation = _hide_seeds(corpus, seeds)
    if unlabelled := set(seeds.words) - {name for _, names in validation for name in names}:
        raise PingxiError(f"no review to validate on has the aspect {min(unlabelled)}: give more")
    neighbours = _Neighbours(corpus, settings)
    words = {aspect: list(own) for aspect, own in seeds.words.items()}
    best = {a: (_merit(a, own, validation), 0, len(own)) for a, own in words.items()}
    vetoed: dict[str, set[str]] = {aspect: set() for aspect in words}
    rounds = 0
    while rounds < settings.rounds and (
        growing := [aspect for aspect in words if rounds - best[aspect][1] < settings.patience]
    ):
        rounds += 1
        for aspect in growing:
            merit = _merit(aspect, words[aspect], validation)
            for word in neighbours.nearest(aspect, Lexicon(words), vetoed[aspect]):
                with_word = _merit(aspect, [*words[aspect], word], validation)
                if settings.veto and with_word < merit:
                    vetoed[aspect].add(word)
                else:
                    words[aspect].append(word)
                    merit = with_word
            if merit > best[aspect][0]:
                best[aspect] = merit, rounds, len(words[aspect])
        logger.info("Round %d: %s", rounds, ", ".join(f"{a} {b[0]:.1f}" for a, b in best.items()))
    lexicon = Lexicon({aspect: own[: best[aspect][2]] for aspect, own in words.items()})
    best_round = max(round_number for _, round_number, _ in best.values())
    return Grown(lexicon, rounds, best_round, _macro_f1(lexicon, validation))


def _macro_f1(lexicon: Lexicon, validation: Sample) -> float:
    found = [lexicon.aspects(text) for text, _ in validation]
    return macro_f1(label_scores(found, [names for _, names in validation], lexicon.words))


def _merit(aspect: str, words: list[str], validation: Sample) -> float:
    """Balanced accuracy. Where most reviews have an aspect, F1 would reward any word."""
    lexicon = Lexicon({aspect: words})
    right: dict[bool, list[bool]] = defaultdict(list)
    for text, names in validation:
        right[aspect in names].append(bool(lexicon.matches(text)) == (aspect in names))
    return 100 * fmean(map(fmean, right.values()))


def _hide_seeds(corpus: list[str], seeds: Lexicon) -> tuple[list[str], Sample]:
    """Up to a fifth of the sentences validate, labelled by the seeds and with those blanked out.

    Sentences with no seed count as having no aspect, which keeps out words that match anything.
    """
    held_out = corpus[:: max(5, len(corpus) // _MAX_VALIDATION)]
    blank = re.compile("|".join(map(re.escape, sorted(seeds.name_of, key=len, reverse=True))))
    validation = [(blank.sub(" ", sentence), seeds.aspects(sentence)) for sentence in held_out]
    hidden = set(held_out)
    return [sentence for sentence in corpus if sentence not in hidden], validation


class _Neighbours:
    def __init__(self, corpus: list[str], settings: GrowthSettings) -> None:
        self.corpus, self.settings = corpus, settings
        self.words = [content_words(sentence) for sentence in corpus]
        self.counts = Counter(word for own in self.words for word in set(own))
        self.pretrained: Vectors = {}
        if settings.vectors:
            self.pretrained = read_vectors(settings.vectors, 0, self.counts)

    def nearest(self, aspect: str, lexicon: Lexicon, vetoed: set[str]) -> list[str]:
        """The words nearest to the aspect's that no aspect has yet."""
        own = Lexicon({aspect: lexicon.words[aspect]})
        matched = [w for s, w in zip(self.corpus, self.words, strict=True) if own.matches(s)]
        inside = Counter(word for words in matched for word in set(words))
        vectors = self.pretrained or self._skip_gram(matched[:_MAX_SENTENCES])
        known = [word for word in own.name_of if word in vectors]
        # A word must be clearly commoner in the aspect's sentences, or it would match anything.
        share = (len(matched) + 0.5) / (len(self.corpus) + 1)
        candidates = [
            word
            for word in vectors
            if self.counts[word] >= _MIN_COUNT
            and (self.pretrained or excess(inside[word], self.counts[word], share) > _MIN_EXCESS)
            and word not in vetoed
            and not lexicon.matches(word)
        ]
        if not (known and candidates):
            return []
        table = np.array([vectors[word] for word in known + candidates])
        table -= table.mean(0)
        table /= np.linalg.norm(table, axis=1, keepdims=True) + 1e-9
        nearness = table[len(known) :] @ table[: len(known)].mean(0)
        order = np.argsort(-nearness, kind="stable")[: self.settings.words_per_round]
        return [candidates[index] for index in order]

    def _skip_gram(self, matched: list[list[str]]) -> Vectors:
        counts = Counter(word for words in matched for word in words)
        if max(counts.values(), default=0) < _MIN_COUNT:
            return {}
        with needs_gensim("growing a lexicon"):
            from gensim.models import Word2Vec

        # One worker, since threads would make the vectors differ from run to run.
        table = Word2Vec(
            matched,
            vector_size=48,
            sg=1,
            hs=1,
            negative=0,
            min_count=_MIN_COUNT,
            epochs=min(max(_WORDS_PER_MODEL // counts.total(), 3), 40),
            workers=1,
            seed=self.settings.seed,
        ).wv
        return dict(zip(table.index_to_key, table.vectors, strict=True))
