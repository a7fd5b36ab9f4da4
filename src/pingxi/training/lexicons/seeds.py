"""Where a lexicon starts: words proposed by TF-IDF, or drawn from a labelled sample."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from pingxi.errors import PingxiError
from pingxi.modeling.lexicon import Lexicon
from pingxi.training.lexicons.words import content_words

Sample = Sequence[tuple[str, Sequence[str]]]
"""Reviews, each with its aspects."""


def propose(texts: Sequence[str], count: int) -> list[tuple[str, float, int]]:
    """The nouns with the most TF-IDF over all reviews: each with that, and its reviews."""
    frequency: dict[str, float] = defaultdict(float)
    reviews: Counter[str] = Counter()
    for text in texts:
        words = [word for word in content_words(text, nouns_only=True) if len(word) > 1]
        reviews.update(set(words))
        for word in words:
            frequency[word] += 1 / len(words)
    weights = {w: f * math.log((1 + len(texts)) / reviews[w]) for w, f in frequency.items()}
    best = sorted(weights, key=lambda word: (-weights[word], word))[:count]
    return [(word, weights[word], reviews[word]) for word in best]


def excess(inside: int, overall: int, share: float) -> float:
    """By how many standard deviations a word beats chance, in a part that is ``share`` of all."""
    return (inside - share * overall) / math.sqrt((overall + 1) * share * (1 - share))


def seeds_from_sample(sample: Sample, per_aspect: int = 10) -> Lexicon:
    """For each aspect, the words whose presence best tells that a review has it."""
    overall: Counter[str] = Counter()
    inside: dict[str, Counter[str]] = {}
    sizes = Counter(aspect for _, aspects in sample for aspect in set(aspects))
    for text, aspects in sample:
        words = set(content_words(text))
        overall.update(words)
        for aspect in set(aspects):
            inside.setdefault(aspect, Counter()).update(words)

    def strength(aspect: str, word: str) -> float:
        return excess(
            inside[aspect][word], overall[word], (sizes[aspect] + 0.5) / (len(sample) + 1)
        )

    seeds: dict[str, list[str]] = {aspect: [] for aspect in sorted(inside)}
    ranked = sorted((-strength(a, word), word, a) for a in inside for word in inside[a])
    taken = set()
    for _, word, aspect in ranked:
        if word not in taken and len(seeds[aspect]) < per_aspect:
            seeds[aspect].append(word)
            taken.add(word)
    if lacking := [aspect for aspect, words in seeds.items() if not words]:
        raise PingxiError(f"the labelled reviews give no seed word for {lacking[0]}: label more")
    return Lexicon(seeds)
