"""Extract from a folder of files into a folder of files, here or on a Ray cluster."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError, needs_extra
from pingxi.files.reading import ReviewFile
from pingxi.files.streams import STANDARD_STREAM
from pingxi.inference.file_to_file import OUTPUT_FORMATS, extract_file
from pingxi.inference.loading import load
from pingxi.scale.workers import portable, worker_extractor


def extract_shards(
    source: ReviewFile, output: Path, kind: str, options: dict[str, Any], *, on_ray: bool
) -> None:
    """Each file gets one of its own, whole or not at all, so a task can be run again safely."""
    folder, destination = source.path.resolve(), output.resolve()
    if not folder.is_dir():
        raise PingxiError(f"--ray takes a folder of review files, and {source.path} is not one")
    if (
        output == STANDARD_STREAM
        or destination.is_relative_to(folder)
        or destination.suffix[1:] in OUTPUT_FORMATS
    ):
        raise PingxiError(f"give -o a folder outside {source.path}, for an output file per input")
    if kind not in OUTPUT_FORMATS:
        raise PingxiError(f"tasks for {kind} are made from one file, not from a folder")
    # Spark and Office leave files such as _SUCCESS and ~$a.xlsx beside the data.
    found = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    names = [str(n) for n in found if not any(part[0] in "._~" for part in n.parts)]
    if not names:
        raise PingxiError(f"{source.path} holds no files")
    worker_options = portable(options | {"threads": 1 if on_ray else None})

    def extract_shard(task: dict[str, str]) -> dict[str, str]:
        shard = replace(source, path=folder / task["name"])
        try:
            extractor = worker_extractor(**worker_options)
            extract_file(extractor, shard, destination / f"{task['name']}.{kind}")
        except (PingxiError, OSError) as error:
            return {"fault": str(error)}
        return {"fault": ""}

    tasks = [{"name": name} for name in names]
    results = _on_ray(extract_shard, tasks, options) if on_ray else map(extract_shard, tasks)
    if faults := sorted(filter(None, (result["fault"] for result in results))):
        raise PingxiError(f"{len(faults)} of {len(tasks)} files have no output. {faults[0]}")


def _on_ray(work: Callable[[Any], Any], tasks: list[Any], options: dict[str, Any]) -> list[Any]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    with needs_extra("ray", "--ray"):
        import ray

    if not ray.is_initialized():
        if "RAY_ADDRESS" in os.environ:
            ray.init()
        else:
            ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1")
    wants_gpu = load(**options).runtime == "torch" and "GPU" in ray.cluster_resources()
    shards = ray.data.from_items(tasks, override_num_blocks=len(tasks))
    return list(shards.map(work, num_gpus=int(wants_gpu)).take_all())
