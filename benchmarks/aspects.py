"""Self-trained lexicons beside their seeds alone, LDA and always-yes, over several seed sets.

Seeds and stopping use train and dev alone. Test is only scored.
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from gensim.corpora import Dictionary
from gensim.models import LdaModel

from pingxi.files.reading import read_lexicon
from pingxi.labelled import load_labelled
from pingxi.metrics.review_level import label_scores, macro_f1
from pingxi.training.lexicons.growth import GrowthSettings, grow
from pingxi.training.lexicons.seeds import Sample, seeds_from_sample
from pingxi.training.lexicons.words import content_words, sentences

Tagger = Callable[[str], Sequence[str]]

CORPORA = {"chinese": "aichallenger2018", "english": "citysearch"}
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
    parser.add_argument("--vectors", default="", help="pretrained vectors, for a further row")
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
    seed_sets["sample"] = seeds_from_sample(
        random.Random(0).sample(dev, min(SAMPLE_SIZE, len(dev)))
    )

    def show(seeds: str, method: str, tagger: Tagger) -> None:
        scores = label_scores(list(map(tagger, scored.texts)), scored.labels("aspects"), aspects)
        cells = [
            f"{s['precision']:.0f} / {s['recall']:.0f} / {s['f1']:.1f}" for s in scores.values()
        ]
        print(f"| {' | '.join([seeds, method, *cells])} | {macro_f1(scores):.1f} |", flush=True)

    print(f"| Seeds | Method | {' | '.join(aspects)} | Macro F1 |")
    show("", "always yes", lambda _: aspects)
    show("", "LDA", lda_tagger(train.texts, dev, aspects))
    methods = {"whole rounds": GrowthSettings(veto=False), "self-trained": GrowthSettings()}
    if arguments.vectors:
        methods["with vectors"] = GrowthSettings(vectors=arguments.vectors)
    for name, seeds in seed_sets.items():
        show(name, "seeds alone", seeds.aspects)
        for method, settings in methods.items():
            show(name, method, grow(seeds, train.texts, dev, settings).lexicon.aspects)


if __name__ == "__main__":
    main()
