"""From a model's name to an ``Extractor`` on the right runtime."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from pingxi.errors import PingxiError, needs_extra, reported_as
from pingxi.files.reading import read_lexicon
from pingxi.inference.extractor import Backend, Extractor, once_each
from pingxi.inference.language import Language
from pingxi.inference.model_folders import BUNDLED_MODEL, ONNX_FILE, model_folder, stamp
from pingxi.modeling.lexicon import LEXICON_FILE, Lexicon
from pingxi.modeling.records import Opinion, spans_in
from pingxi.modeling.saved_format import upgraded

Runtime = Literal["auto", "onnx", "torch"]


def load(
    model: str | Path | None = None,
    *,
    runtime: Runtime = "auto",
    lexicon: str | Path | None = None,
    parses: str | Path | None = None,
    threshold: float | None = None,
    point_threshold: float | None = None,
    threads: int | None = None,
    gpu: bool = True,
) -> Extractor:
    """Load the bundled model, a folder, a Hub id or a lexicon file. None of its code is run.

    By default a model runs on ONNX Runtime if it has been exported, and on torch if not.
    ``lexicon`` replaces the opinions' categories with its aspects, ``parses`` holds ready-made
    trees for ``og-att``, and the two thresholds replace an ``opinion`` model's own. With
    ``gpu`` false, a GPU is left alone.
    """
    if runtime not in ("auto", "onnx", "torch"):
        raise PingxiError(f"the runtime must be auto, onnx or torch, not {runtime!r}")
    if threads is not None and threads < 1:
        raise PingxiError(f"the threads must be 1 or more, not {threads}")
    thresholds = {"threshold": threshold, "point_threshold": point_threshold}
    changes = {name: value for name, value in thresholds.items() if value is not None}
    if model is not None and Path(model).is_file():
        extractor = _tagging_by(read_lexicon(model))
    else:
        extractor = _from_folder(model_folder(model), runtime, parses, changes, threads, gpu)
    is_bundled = model is None and not changes
    options = {"model": model, "runtime": runtime, "lexicon": lexicon, "parses": parses}
    return replace(
        extractor if lexicon is None else _with_categories(extractor, lexicon),
        bundled=extractor.backend if is_bundled else judge,
        reload=loader(options | changes | {"threads": threads, "gpu": gpu}),
    )


@cache
def bundled() -> Extractor:
    return load()


def judge(texts: Sequence[str]) -> list[list[Opinion]]:
    """The bundled model's opinions, by which readers tell reviews from other text."""
    return bundled().backend(texts)


def loader(options: dict[str, Any]) -> Callable[[], Extractor]:
    """``load(**options)`` for later, in any process and working folder, and once in each."""
    paths = {
        name: Path(options[name]).expanduser().resolve()
        for name in ("model", "lexicon", "parses")
        if options.get(name) and Path(options[name]).expanduser().exists()
    }
    resolved = options | {name: str(path) for name, path in paths.items()}
    return partial(_load_once, " ".join(map(stamp, paths.values())), **resolved)


@cache
def _load_once(stamps: str, **options: Any) -> Extractor:
    """``stamps`` keeps a retrained model from being taken for the earlier one."""
    return load(**options)


def _from_folder(
    folder: Path,
    runtime: Runtime,
    parses: str | Path | None,
    changes: dict[str, float],
    threads: int | None,
    gpu: bool,
) -> Extractor:
    with reported_as(f"cannot load the model {folder}"):
        config = upgraded(json.loads((folder / "config.json").read_bytes()))
        field = config["answer_field"]
    if field == "aspects":
        return _tagging_by(read_lexicon(folder / LEXICON_FILE))
    backend: Backend
    on_onnx = runtime == "onnx" or (runtime == "auto" and _prefers_onnx(folder, config, gpu))
    if on_onnx:
        from pingxi.inference.onnx_backend import OnnxBackend

        backend = OnnxBackend(folder, config | changes, threads)
    else:
        with needs_extra("train", "running a model on torch"):
            from pingxi.inference.torch_backend import TorchBackend

        backend = TorchBackend(folder, changes, parses, threads, gpu)
    is_bundled = folder.resolve() == BUNDLED_MODEL.resolve()
    language = Language.of(folder, is_only_chinese=is_bundled)
    return Extractor(
        backend=once_each(language.guarding(backend) if language and is_bundled else backend),
        field=field,
        labels=config.get("categories", ()),
        opinion_parts=config["opinion_parts"],
        threshold=config.get("threshold"),
        identity=f"{stamp(folder)} {on_onnx} {changes} {parses and stamp(Path(parses))}",
        runtime="onnx" if on_onnx else "torch",
        # One chunk's batches fill the gaps in another's. Torch spreads each over the cores itself.
        chunks_at_once=2 if on_onnx and threads is None else 1,
        language=language,
    )


def _prefers_onnx(folder: Path, config: dict[str, Any], gpu: bool) -> bool:
    """The export runs on the CPU, which a GPU beats for all but the small encoder."""
    if not (folder / ONNX_FILE).exists():
        return False
    if config.get("small_encoder") or not gpu:
        return True
    from importlib import metadata

    # Importing torch takes seconds, so first ask whether it could use a GPU at all.
    if find_spec("torch") is None or metadata.version("torch").endswith("+cpu"):
        return True
    import torch

    return not torch.accelerator.is_available()


def _tagging_by(lexicon: Lexicon) -> Extractor:
    return Extractor(
        backend=lambda texts: list(map(lexicon.aspects, texts)),
        field="aspects",
        labels=list(lexicon.words),
        identity=str(lexicon),
    )


def categorise(opinions: list[Opinion], lexicon: Lexicon) -> list[Opinion]:
    """The aspect of the target's last listed word, which heads it, or else the expression's."""
    for opinion in opinions:
        found = (lexicon.matches(span["text"]) for span in spans_in(opinion))
        opinion["category"] = next((names[-1] for names in found if names), None)
    return opinions


def lexicon_of(name: str | Path) -> Lexicon:
    """A lexicon file, or that of an ``aspect-lexicon`` folder or Hub id."""
    is_file = Path(name).is_file() or str(name).endswith(".txt")
    return read_lexicon(name if is_file else model_folder(name) / LEXICON_FILE)


def _with_categories(extractor: Extractor, name: str | Path) -> Extractor:
    if extractor.field != "opinions":
        raise PingxiError(f"a lexicon sorts opinions, and this model gives {extractor.field}")
    lexicon = lexicon_of(name)

    def backend(texts: Sequence[str]) -> list[list[Opinion]]:
        return [categorise(opinions, lexicon) for opinions in extractor.backend(texts)]

    identity = f"{extractor.identity} {lexicon}"
    return replace(extractor, backend=backend, labels=list(lexicon.words), identity=identity)
