"""Time ``pingxi extract`` against a stock BERT pipeline, in one run on a quiet Linux host."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import pingxi
from pingxi.data_scripts.lasted import CORPORA

BASELINE_MODEL = "google-bert/bert-base-chinese"
BASELINE_BATCH = 16
BASELINE_STRIDE = 30
EXTRACT = [str(Path(sys.executable).with_name("pingxi")), "extract"]


def write_reviews(path: Path, texts: list[str], count: int) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{text}\n" for text in islice(cycle(texts), count))
    return path


def run_file(source: Path, count: int) -> tuple[float, float]:
    """Seconds from launch to exit, and peak megabytes, of one file-to-file run."""
    output = source.with_suffix(".jsonl")
    started = time.perf_counter()
    process = subprocess.Popen([*EXTRACT, str(source), "-o", str(output)])
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    with output.open("rb") as records:
        if status or sum(1 for _ in records) != count:
            raise SystemExit("pingxi extract failed or lost rows")
    output.unlink()
    return seconds, usage.ru_maxrss * 1024 / 1e6


def first_answer_seconds(source: Path) -> float:
    started = time.perf_counter()
    with subprocess.Popen([*EXTRACT, str(source)], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        json.loads(process.stdout.readline())
        seconds = time.perf_counter() - started
        process.kill()
    return seconds


def warm_milliseconds(texts: list[str]) -> float:
    times = []
    for text in texts[:1000]:
        started = time.perf_counter()
        pingxi.extract(text)
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def baseline_rate(texts: list[str]) -> float:
    """Reviews a second, already loaded and warm, on evenly spaced batches of the sorted texts."""
    import transformers

    transformers.logging.set_verbosity_error()
    pipeline = transformers.pipeline("token-classification", BASELINE_MODEL, device="cpu")
    ordered = sorted(texts, key=len)
    step = BASELINE_BATCH * BASELINE_STRIDE
    starts = range(step // 2, len(ordered), step)
    sample = [text for start in starts for text in ordered[start : start + BASELINE_BATCH]]
    pipeline(sample[:BASELINE_BATCH], batch_size=BASELINE_BATCH)
    started = time.perf_counter()
    pipeline(sample, batch_size=BASELINE_BATCH)
    return len(sample) / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=1_000_000, help="reviews in the memory run")
    large = parser.parse_args().large
    (lasted,) = CORPORA
    texts = [record["text"] for record in lasted.read(lasted.splits["train"].sources[0].fetch())]

    # These come before torch is imported, since a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as folder:
        source = write_reviews(Path(folder) / "reviews.txt", texts, len(texts))
        runs = [run_file(source, len(texts)) for _ in range(5)]
        first = statistics.median(first_answer_seconds(source) for _ in range(5))
        many = write_reviews(Path(folder) / "many.txt", texts, large)
        large_run = run_file(many, large)
    warm = warm_milliseconds(texts)
    baseline = baseline_rate(texts)

    print(f"baseline         {baseline:,.1f} reviews/s")
    for count, (seconds, megabytes) in ((len(texts), sorted(runs)[2]), (large, large_run)):
        rate = count / seconds
        print(f"{count:>9,} rows   {rate:,.0f}/s, {rate / baseline:.0f} times, {megabytes:.0f} MB")
    print(f"first answer     {first:.2f} s from a cold start")
    print(f"one warm review  {warm:.2f} ms")


if __name__ == "__main__":
    main()
