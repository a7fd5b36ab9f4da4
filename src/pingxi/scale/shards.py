"""Extract from a folder of files into a folder of files, here or on a Ray cluster."""

import logging
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError, needs_extra
from pingxi.files.reading import ReviewFile
from pingxi.files.streams import STANDARD_STREAM, is_litter
from pingxi.inference.file_to_file import OUTPUT_FORMATS, extract_file
from pingxi.inference.loading import load, loader

logger = logging.getLogger(__name__)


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
    found = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    names = [name for name in map(str, found) if not is_litter(name)]
    if not names:
        raise PingxiError(f"{source.path} holds no files")
    gpu = on_ray and _start_ray(options)
    on_workers = {"threads": options.get("threads") or 1, "gpu": gpu} if on_ray else {}
    load_model = loader(options | on_workers)
    if not on_ray:
        load_model()  # a wrong model is one message, and not one for each file

    def extract_shard(task: dict[str, str]) -> dict[str, str]:
        shard = replace(source, path=folder / task["name"])
        try:
            read = extract_file(load_model(), shard, destination / f"{task['name']}.{kind}")
        except (PingxiError, OSError) as error:
            return {"read": "", "fault": str(error)}
        return {"read": read, "fault": ""}

    tasks = [{"name": name} for name in names]
    faults = []
    for result in _on_ray(extract_shard, tasks, gpu) if on_ray else map(extract_shard, tasks):
        logger.info("%s", result["read"] or result["fault"])
        faults += [result["fault"]] if result["fault"] else []
    if faults:
        raise PingxiError(f"{len(faults)} of {len(tasks)} files have no output. {min(faults)}")


def _start_ray(options: dict[str, Any]) -> bool:
    """Whether each task should reserve a GPU."""
    with needs_extra("ray", "--ray"):
        import ray

    if not ray.is_initialized():
        if "RAY_ADDRESS" in os.environ:
            ray.init()
        else:
            ray.init("local", include_dashboard=False, _node_ip_address="127.0.0.1")
    return load(**options).runtime == "torch" and "GPU" in ray.cluster_resources()


def _on_ray(work: Callable[[Any], Any], tasks: list[Any], gpu: bool) -> list[Any]:
    import ray

    shards = ray.data.from_items(tasks, override_num_blocks=len(tasks))
    return list(shards.map(work, num_gpus=int(gpu)).take_all())
