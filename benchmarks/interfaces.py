"""Time every interface on one review, on many, and on long ones, against the baseline on each."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil
from datasets import Dataset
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
from transformers import pipeline

import pingxi
from pingxi.scale import map_dataset

CLIENTS, SHARDS = 32, 8


@contextmanager
def server() -> Iterator[tuple[str, Any]]:
    with subprocess.Popen([PINGXI, "serve", "--port", "0"], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        try:
            yield (
                process.stdout.readline().decode().strip().rpartition("/")[2],
                psutil.Process(process.pid),
            )
        finally:
            process.terminate()


def ask(address: str, requests: list[Any]) -> list[float]:
    """One client's latencies, over one connection."""
    connection, latencies = HTTPConnection(address), []
    for inputs in requests:
        started = time.perf_counter()
        connection.request("POST", "/", json.dumps({"inputs": inputs}).encode())
        response = connection.getresponse()
        if response.status != 200 or not response.read():
            raise SystemExit(f"the server answered {response.status}")
        latencies.append(time.perf_counter() - started)
    return latencies


def ask_together(address: str, requests: list[Any]) -> list[float]:
    shares = [requests[client::CLIENTS] for client in range(min(CLIENTS, len(requests)))]
    with ThreadPoolExecutor(CLIENTS) as pool:
        return [seconds for own in pool.map(partial(ask, address), shares) for seconds in own]


def load_test(address: str, process: Any, texts: list[str]) -> dict[str, float]:
    started = time.perf_counter()
    cuts = statistics.quantiles(ask_together(address, texts), n=100)
    return {
        "clients": CLIENTS,
        "rate": len(texts) / (time.perf_counter() - started),
        "median_seconds": cuts[49],
        "slow_seconds": cuts[98],
        "megabytes": process.memory_info().rss / 1e6,
    }


def by_command(texts: list[str], command: str, output: str, *options: str) -> float:
    with tempfile.TemporaryDirectory() as name:
        source = Path(name) / "reviews"
        if "--ray" in options:
            source.mkdir()
            for shard in range(min(SHARDS, len(texts))):
                write_lines(source / f"{shard}.txt", texts[shard::SHARDS])
        else:
            write_lines(source, texts)
        return command_cost(command, source, *options, "-o", Path(name) / output).seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--many", type=int, default=20_000)
    many = parser.parse_args().many
    short = corpus_texts("bdci2017-semi", "unlabelled") + corpus_texts("reviews-waimai", "train")
    # The baseline refuses more than 512 tokens.
    long = [text for text in corpus_texts("aichallenger2018", "train") if len(text) <= 500]
    loads = {"one": short[:1], "many": repeated(short, many), "long": long}
    baselines = {"many": baseline_rate(short, 20), "long": baseline_rate(long, 3)}
    on_torch = pipeline("pingxi", model=str(pingxi.BUNDLED_MODEL))

    with server() as (address, process):

        def by_server(texts: list[str]) -> object:
            return ask_together(address, [texts[i : i + 200] for i in range(0, len(texts), 200)])

        def by_datasets(texts: list[str]) -> object:
            return map_dataset(Dataset.from_dict({"text": texts}), num_proc=min(2, len(texts)))

        calls: dict[str, Callable[[list[str]], object]] = {
            "pingxi.extract": pingxi.extract,
            "pipeline": on_torch,
            "map_dataset": by_datasets,
            "pingxi serve": by_server,
        }
        for call in calls.values():
            call(short[:2])
        ways: dict[str, Callable[[list[str]], float]] = {
            **{name: partial(seconds_of, call) for name, call in calls.items()},
            "pingxi extract": lambda texts: by_command(texts, "extract", "out.jsonl"),
            "pingxi report": lambda texts: by_command(texts, "report", "out.html"),
            "pingxi extract --ray": lambda texts: by_command(texts, "extract", "out", "--ray"),
        }
        rows = {}
        for name, way in ways.items():
            rows[name] = {"one_seconds": way(loads["one"])} | {
                size: len(loads[size]) / way(loads[size]) / rate for size, rate in baselines.items()
            }
        sizes = {
            name: {"reviews": len(texts), "characters": statistics.fmean(map(len, texts))}
            for name, texts in loads.items()
        }
        clients = load_test(address, process, short[:10_000])
    save("interfaces", {"processor": processor(), "sizes": sizes, "rows": rows, "load": clients})


if __name__ == "__main__":
    main()
