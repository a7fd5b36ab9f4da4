"""Each family's speed in prediction and its size. Neither needs more than a few training steps."""

import shlex
import statistics
import tempfile
from pathlib import Path

from measured_models import BERT, MODELS
from saved import save
from timing import baseline_rate, command_cost, corpus_texts, processor, seconds_of

import pingxi

_CHINESE = "--train zhijiang2019-laptop:dev"
_ENGLISH = "--train semeval2014-laptop:dev"
_SEEDS = shlex.quote(f"seeds={Path(__file__).with_name('seeds') / 'chinese-1.txt'}")
_COMMANDS = {
    "opinion": f"--recipe opinion --base {BERT} {_CHINESE}",
    "token-tagger": f"--recipe token-tagger --base {BERT} {_CHINESE}",
    "boundary": f"--recipe boundary --base {BERT} {_CHINESE}",
    "char-crf": f"{MODELS['char-crf-bdci'].options} --train bdci2017:dev",
    "biregu": f"{MODELS['biregu-laptop'].options} {_ENGLISH}",
    "biregu-roberta": f"--recipe biregu --base FacebookAI/roberta-base {_ENGLISH}",
    "og-att": "--recipe og-att --train nlpcc2014:dev",
    "aspect-lexicon": f"--recipe aspect-lexicon --set {_SEEDS} --train aichallenger2018:dev",
}
_EXPORTED = ("opinion", "boundary")
_STEPS, _SECONDS = 3, 4


def timed(folder: Path, texts: list[str], baseline: float) -> dict[str, float]:
    extractor = pingxi.load(folder)
    one = statistics.median(seconds_of(extractor.extract, text) for text in texts[:15])
    # Slow models get fewer reviews, so that none takes over some seconds.
    texts = texts[15 :: max(1, int(one * len(texts) / _SECONDS / 2))]
    return {
        "speed": len(texts) / seconds_of(extractor.extract, texts) / baseline,
        "one_seconds": one,
        "megabytes": (folder / "model.safetensors").stat().st_size / 1e6,
    }


def main() -> None:
    chinese = corpus_texts("reviews-waimai", "train")
    english = corpus_texts("citysearch-all", "test")
    baseline = baseline_rate(chinese, 20)
    rows = {"bundled": timed(pingxi.BUNDLED_MODEL, chinese, baseline)}
    for name, command in _COMMANDS.items():
        with tempfile.TemporaryDirectory() as folder:
            command_cost("train", *shlex.split(command), "--max-steps", _STEPS, "-o", folder)
            if name in _EXPORTED:
                command_cost("export", "--model", folder)
            texts = english if name.startswith("biregu") else chinese
            rows[name] = timed(Path(folder), texts, baseline)
    save("families", {"processor": processor(), "rows": rows})


if __name__ == "__main__":
    main()
