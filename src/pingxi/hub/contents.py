"""What goes into a repository. Files are chosen by name, so nothing else in a folder can leak."""

import io
import json
import re
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from pingxi import data_scripts, model_cards, modeling
from pingxi.errors import PingxiError
from pingxi.hub.cards import MODEL_PLACEHOLDER, dataset_card, model_card
from pingxi.inference.loading import load
from pingxi.inference.model_folders import ONNX_FILE, TRAINING_FILE, WEIGHTS_FILE, model_folder

_CODE = Path(modeling.__file__).parent
MODEL_FILES = frozenset(
    {"config.json", WEIGHTS_FILE, ONNX_FILE, TRAINING_FILE, "README.md"}
    | {"tokenizer_config.json", "tokenizer.json", "characters.json", "words.json"}
    | {"vocabulary.json", "lexicon.txt"}
    | {path.name for path in _CODE.glob("[!_]*.py")}
)
_REQUIREMENTS = ("torch", "transformers>=5.27,<6")
_ASSETS = (".css", ".html", ".js", ".json", ".txt")
_SPACY_MODELS = "https://github.com/explosion/spacy-models/releases/download"
_SPACE_CARD = """---
title: pingxi
sdk: gradio
sdk_version: "{version}"
python_version: "3.11"
app_file: app.py
---

Finds what customers praise and complain about in Chinese reviews.
"""
_SPACE_APP = """from pingxi import load
from pingxi.serving.page import launch

launch(load("./model"))
"""

Files = dict[str, Path | bytes]


class Upload(NamedTuple):
    """``replaces`` matches the repository's files that must not outlive this upload."""

    kind: str
    files: Files
    replaces: re.Pattern[str]


def model(name: str, repository: str) -> Upload:
    folder = model_folder(Path(name))  # not a Hub id, whose snapshot would lack its code
    files = _model_files(folder)
    card = folder / "README.md"
    if card.exists():
        text = card.read_text(encoding="utf-8")
    elif (folder / TRAINING_FILE).exists():
        text = model_card(repository, json.loads((folder / TRAINING_FILE).read_bytes()))
    else:
        raise PingxiError(f"{folder} has no card: write its README.md")
    files["README.md"] = MODEL_PLACEHOLDER.sub(f'model = "{repository}"', text).encode()
    files["handler.py"] = Path(__file__).with_name("handler.py")
    files["requirements.txt"] = _lines([*_REQUIREMENTS, *_own_requirements(folder)])
    return Upload("model", files, re.compile("|".join(map(re.escape, MODEL_FILES))))


def _model_files(folder: Path) -> Files:
    files: Files = {name: folder / name for name in MODEL_FILES if (folder / name).is_file()}
    config = json.loads((folder / "config.json").read_bytes())
    if "custom_pipelines" not in config or not {WEIGHTS_FILE, "tokenizer_config.json"} <= set(
        files
    ):
        raise PingxiError(f"{folder} is not a whole pingxi model, with its weights and tokenizer")
    if ONNX_FILE in files:
        load(folder, runtime="onnx")  # which refuses an export of other weights
    return files


def _own_requirements(folder: Path) -> list[str]:
    tokenizer = json.loads((folder / "tokenizer_config.json").read_bytes())
    needed = ["rjieba"] if (folder / "words.json").exists() else []
    for parser in filter(None, (tokenizer.get("parser"), tokenizer.get("latin_parser"))):
        if re.fullmatch(r"[a-z]+_core_[a-z]+_[a-z]+", parser):
            release = f"{parser}-3.8.0"
            needed += ["spacy>=3.8,<3.9", f"{_SPACY_MODELS}/{release}/{release}-py3-none-any.whl"]
    return needed


def _lines(requirements: Sequence[str]) -> bytes:
    return "".join(f"{line}\n" for line in dict.fromkeys(requirements)).encode()


def dataset(sets: Sequence[str], repository: str, column: str | None, field: str) -> Upload:
    """Only the text and its labels go up, and none of a file's other columns."""
    from pingxi.labelled import load_labelled

    files: Files = {}
    described = {}
    for given in sets:
        named = re.fullmatch(r"([A-Za-z]\w*)=(.+)", given)
        split, data = named.groups() if named and not Path(given).exists() else ("train", given)
        if split in described:
            raise PingxiError(f"two sets would be the split {split}: name one, as in test={data}")
        labelled = load_labelled(data, column, field)
        described[split], table = labelled.describe(), io.BytesIO()
        labelled.records.select_columns(["text", field]).to_parquet(table)
        files[f"data/{split}.parquet"] = table.getvalue()
    files["README.md"] = dataset_card(repository, described, field).encode()
    return Upload("dataset", files, re.compile(r"data/\w+\.parquet"))


def space(name: str | None) -> Upload:
    """The Space carries pingxi's source, so that it runs this very version."""
    sources = _package_files()
    folder = model_folder(name)
    own = _model_files(folder)
    files: Files = {**sources, **{f"model/{file}": content for file, content in own.items()}}
    needed = [line for line in metadata.requires("pingxi") or () if "extra ==" not in line]
    if ONNX_FILE not in own and "lexicon.txt" not in own:
        needed += [*_REQUIREMENTS, *_own_requirements(folder)]
    files["requirements.txt"] = _lines(needed)
    files["app.py"] = _SPACE_APP.encode()
    files["README.md"] = _SPACE_CARD.format(version=_gradio_version()).encode()
    return Upload("space", files, re.compile("(pingxi|model)/.*"))


def _package_files() -> Files:
    """The installed package, with no model in it. In a clone, some of it lies outside ``src``."""
    outside = (modeling, data_scripts, model_cards)
    folders = {one.__name__.replace(".", "/"): Path(one.__path__[0]) for one in outside}
    files: Files = {}
    for name, folder in (folders | {"pingxi": Path(__file__).parents[1]}).items():
        for path in folder.rglob("*"):
            is_asset = name == "pingxi" and path.suffix in _ASSETS and path.parent != _CODE
            if path.suffix == ".py" or is_asset:
                files[f"{name}/{path.relative_to(folder).as_posix()}"] = path
    return files


def _gradio_version() -> str:
    try:
        return metadata.version("gradio")
    except metadata.PackageNotFoundError:
        raise PingxiError(
            'a Space needs the serve extra: run pip install ".[serve]" in a clone'
        ) from None
