"""Time ``pingxi extract`` against a stock BERT pipeline, in one run on a quiet Linux host."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from saved import save
from timing import (
    PINGXI,
    baseline_rate,
    command_cost,
    corpus_texts,
    processor,
    repeated,
    seconds_of,
    write_lines,
)

import pingxi
from pingxi.inference.cores import core_count
from pingxi.inference.model_folders import ONNX_FILE
from pingxi.modeling.encoding import load_encoding
from pingxi.modeling.windows import Windows


def file_to_file(folder: Path, texts: list[str], runs: int) -> dict[str, float]:
    source, output = write_lines(folder / "reviews.txt", texts), folder / "out.jsonl"
    median = sorted(command_cost("extract", source, "-o", output) for _ in range(runs))[runs // 2]
    with output.open("rb") as records:
        if sum(1 for _ in records) != len(texts):
            raise SystemExit("pingxi extract lost rows")
    rate = len(texts) / median.seconds
    return {"reviews": len(texts), "rate": rate, "megabytes": median.megabytes}


def first_answer_seconds(source: Path) -> float:
    started = time.perf_counter()
    with subprocess.Popen([PINGXI, "extract", source], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        json.loads(process.stdout.readline())
        seconds = time.perf_counter() - started
        process.kill()
    return seconds


def product_rate(texts: list[str], folder: Path) -> float:
    """Reviews a second if the graph's matrix products, as profiled, were all that took time."""
    import onnxruntime  # after pingxi, which switches its telemetry off

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.enable_profiling = 1, True
    options.profile_file_prefix = str(folder / "profile")
    session = onnxruntime.InferenceSession(pingxi.BUNDLED_MODEL / ONNX_FILE, options)
    extractor = pingxi.load()
    windows = Windows(texts, load_encoding(pingxi.BUNDLED_MODEL), 128)
    floor = np.array(extractor.threshold, dtype=np.float32)
    for batch in windows.batches(1024):
        session.run(None, {"input_ids": windows.input_ids(batch), "floor": floor})
    events = json.loads(Path(session.end_profiling()).read_bytes())
    names = ("Gemm", "MatMul", "Conv")
    micros: int = sum(e["dur"] for e in events if e["args"].get("op_name", "").endswith(names))
    return core_count() * len(texts) / (micros / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=300_000, help="reviews in the memory run")
    arguments = parser.parse_args()
    texts = corpus_texts("lasted", "train")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        result: dict[str, Any] = {"processor": processor(), "file": file_to_file(folder, texts, 5)}
        firsts = [first_answer_seconds(folder / "reviews.txt") for _ in range(5)]
        result["baseline"] = baseline_rate(texts)
        result["large"] = file_to_file(folder, repeated(texts, arguments.large), 1)
        result["products"] = product_rate(texts[::2], folder)
    warm = statistics.median(seconds_of(pingxi.extract, text) for text in texts[:1000])
    result |= {"first_seconds": statistics.median(firsts), "warm_seconds": warm}
    save("speed-with-vnni" if result["processor"]["vnni"] else "speed-without-vnni", result)


if __name__ == "__main__":
    main()
