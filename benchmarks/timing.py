"""What the speed benchmarks share: their texts, their baseline, and timing a command on Linux."""

import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from pingxi.data_scripts import find_corpus
from pingxi.inference.cores import core_count

PINGXI = str(Path(sys.executable).with_name("pingxi"))
BASELINE_MODEL = "google-bert/bert-base-chinese"
_BASELINE_BATCH, _BASELINE_BATCHES = 16, 40

# A child's peak memory starts from its parent's, so a small process stands between.
_LAUNCHER = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(status, time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def processor() -> dict[str, Any]:
    """Its VNNI instructions, if it has them, double the speed of int8 against the baseline."""
    listing = Path("/proc/cpuinfo").read_text()
    names = re.findall(r"^model name\s*: (.*)", listing, re.MULTILINE) or [platform.machine()]
    return {"name": names[0], "cores": core_count(), "vnni": "vnni" in listing}


def command_cost(*arguments: object, piped: Path | None = None) -> Cost:
    """From launch to exit, of one pingxi command."""
    command = [sys.executable, "-c", _LAUNCHER, PINGXI, *map(str, arguments)]
    done = subprocess.run(command, input=piped.read_bytes() if piped else b"", capture_output=True)
    status, *cost = map(float, done.stdout.split())
    if status:
        raise SystemExit(done.stderr.decode())
    return Cost(*cost)


def seconds_of(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def corpus_texts(name: str, split: str) -> list[str]:
    """The distinct texts of a split's files, each on one line."""
    corpus = find_corpus(name)
    records = corpus.read(*(source.fetch() for source in corpus.splits[split].sources))
    return list(dict.fromkeys(" ".join(record["text"].splitlines()) for record in records))


def repeated(texts: Iterable[str], count: int) -> list[str]:
    """Repeats stand further apart than a chunk is long, so none is spared its work."""
    return list(islice(cycle(texts), count))


def write_lines(path: Path, texts: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{text}\n" for text in texts)
    return path


def baseline_rate(texts: Sequence[str], batches: int = _BASELINE_BATCHES) -> float:
    """Reviews a second, already loaded and warm, on evenly spaced batches of the sorted texts."""
    import transformers

    transformers.logging.set_verbosity_error()
    pipeline = transformers.pipeline("token-classification", BASELINE_MODEL, device="cpu")
    ordered, step = sorted(texts, key=len), len(texts) // batches
    starts = range(step // 2, len(ordered), step)
    sample = [text for start in starts for text in ordered[start : start + _BASELINE_BATCH]]
    pipeline(sample[:_BASELINE_BATCH], batch_size=_BASELINE_BATCH)
    return len(sample) / seconds_of(lambda: pipeline(sample, batch_size=_BASELINE_BATCH))
