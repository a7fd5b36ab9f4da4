"""Self-trained lexicons beside their seeds alone, LDA and always-yes, over several seed sets.

Growth reads the texts of train, and the labels of dev or none at all. Test is only scored.
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from gensim.corpora import Dictionary
from gensim.models import LdaModel
from saved import save

from pingxi.files.reading import read_lexicon
from pingxi.labelled import load_labelled
from pingxi.metrics.review_level import label_scores, macro_f1
from pingxi.modeling.lexicon import Lexicon
from pingxi.training.lexicons.growth import GrowthSettings, grow
from pingxi.training.lexicons.seeds import Sample, seeds_from_sample
from pingxi.training.lexicons.words import content_words, sentences

Tagger = Callable[[str], Sequence[str]]

CORPORA = {"chinese": "aichallenger2018", "english": "citysearch"}
VECTORS = {"english": "en_core_web_lg"}
LDA_TOPICS = 14
SAMPLE_SIZE = 200


def lda_tagger(texts: list[str], dev: Sample, aspects: list[str]) -> Tagger:
    """Each sentence is a document. A topic stands for the aspect that it most favours on dev."""
    documents = [content_words(sentence) for sentence in sentences(texts)]
    words = Dictionary(documents)
    model = LdaModel(
        list(map(words.doc2bow, documents)), LDA_TOPICS, words, passes=4, random_state=0
    )

    def topics(text: str) -> list[int]:
        bags = [bag for s in sentences([text]) if (bag := words.doc2bow(content_words(s)))]
        return list(model.inference(bags)[0].argmax(1)) if bags else []

    sizes = Counter(aspect for _, own in dev for aspect in own)
    met = Counter((topic, aspect) for text, own in dev for topic in topics(text) for aspect in own)
    meaning = [max(aspects, key=lambda a: met[topic, a] / sizes[a]) for topic in range(LDA_TOPICS)]
    return lambda text: [meaning[topic] for topic in topics(text)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=CORPORA)
    parser.add_argument("--split", default="test", help="dev, while choosing settings")
    arguments = parser.parse_args()
    train, dev_data, scored = (
        load_labelled(f"{CORPORA[arguments.language]}:{split}")
        for split in ("train", "dev", arguments.split)
    )
    files = sorted(Path(__file__).with_name("seeds").glob(f"{arguments.language}-*.txt"))
    seed_sets = {path.stem: read_lexicon(path) for path in files}
    aspects = list(seed_sets[files[0].stem].words)
    dev = [
        (text, [aspect for aspect in own if aspect in aspects])
        for text, own in zip(dev_data.texts, dev_data.labels("aspects"), strict=True)
    ]

    def score(tagger: Tagger) -> float:
        found = list(map(tagger, scored.texts))
        return macro_f1(label_scores(found, scored.labels("aspects"), aspects))

    def grown(seeds: Lexicon, labels: Sample | None, **settings: Any) -> float:
        return score(grow(seeds, train.texts, labels, GrowthSettings(**settings)).lexicon.aspects)

    def methods(seeds: Lexicon) -> dict[str, float]:
        scores = {
            "seeds": score(seeds.aspects),
            "no_labels": grown(seeds, None),
            "whole_rounds": grown(seeds, dev, veto=False),
            "labels": grown(seeds, dev),
        }
        if vectors := VECTORS.get(arguments.language):
            scores["no_labels_vectors"] = grown(seeds, None, vectors=vectors)
            scores["labels_vectors"] = grown(seeds, dev, vectors=vectors)
        return scores

    sampled = seeds_from_sample(random.Random(0).sample(dev, min(SAMPLE_SIZE, len(dev))))
    result = {
        "labelled_reviews": len(dev),
        "always_yes": score(lambda _: aspects),
        "lda": score(lda_tagger(train.texts, dev, aspects)),
        "seed_sets": [methods(seeds) for seeds in seed_sets.values()],
        "sampled_seeds": grown(sampled, dev),
    }
    save(f"aspects-{arguments.language}", result, publish=arguments.split == "test")


if __name__ == "__main__":
    main()
