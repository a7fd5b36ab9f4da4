"""Each recipe's speed in training and in prediction, and its size, from accuracy.py's models."""

import argparse
import shlex
import tempfile
from pathlib import Path

from accuracy import BUNDLED, MODELS
from timing import baseline_rate, command_cost, corpus_texts, seconds_of

import pingxi

NAMES = (
    *(BUNDLED, "opinion-lasted", "boundary-cote", "token-tagger-laptop", "char-crf-bdci"),
    *("biregu-laptop", "biregu-laptop-roberta", "og-att-nlpcc", "aspect-lexicon-chinese"),
)
_STEPS = 10


def training_seconds(recipe: str, options: str, folder: Path) -> float:
    """Launch to exit, for a few steps on the same few reviews: set-up and export included."""
    data = "aichallenger2018" if recipe == "aspect-lexicon" else "zhijiang2019-laptop"
    data = "reviews-waimai" if recipe == "og-att" else data
    words = shlex.split(options)
    base = words[words.index("--base") :][:2] if "--base" in words else []
    quick = [] if recipe == "aspect-lexicon" else ["--set", "evaluations=1"]
    arguments = "--recipe", recipe, *base, "--train", f"{data}:dev", "--max-steps", _STEPS, *quick
    return command_cost("train", *arguments, "-o", folder).seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    runs = parser.parse_args().runs
    chinese, english = (
        corpus_texts("reviews-waimai", "train"),
        corpus_texts("citysearch-all", "test"),
    )
    baseline = baseline_rate(chinese, 20)
    print(f"baseline: {baseline:.1f} reviews/s")
    for name in NAMES:
        extractor = pingxi.load(runs / name)
        texts = (english if name.startswith("biregu") else chinese)[::4]
        extractor.extract(texts[0])
        one = seconds_of(extractor.extract, texts[1])
        # Slow models get fewer, so that none takes over some seconds.
        texts = texts[:: max(1, int(one * len(texts) / 15))]
        rate = len(texts) / seconds_of(extractor.extract, texts)
        long = seconds_of(extractor.extract, " ".join(texts)[:2000])
        size = (runs / name / "model.safetensors").stat().st_size / 1e6
        options = MODELS[name].options
        with tempfile.TemporaryDirectory() as folder:
            trained = training_seconds(options.split()[1], options, Path(folder))
        print(
            f"| {name} | {extractor.runtime} | {1000 * one:.1f} ms | {rate / baseline:.1f} | "
            f"{1000 * long:.0f} ms | {size:.0f} MB | {trained:.0f} s |",
            flush=True,
        )


if __name__ == "__main__":
    main()
