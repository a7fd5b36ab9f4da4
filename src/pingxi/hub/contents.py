"""What goes into a repository. Files are chosen by name, so nothing else in a folder can leak."""

import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pingxi import modeling
from pingxi.errors import PingxiError
from pingxi.hub.cards import MODEL_PLACEHOLDER, dataset_card, model_card
from pingxi.hub.endpoints import ENDPOINT_FILES, Files, endpoint_files
from pingxi.hub.spaces import space_files
from pingxi.inference.loading import load
from pingxi.inference.model_folders import ONNX_FILE, TRAINING_FILE, WEIGHTS_FILE, model_folder

_CODE = Path(modeling.__file__).parent
MODEL_FILES = frozenset(
    {"config.json", WEIGHTS_FILE, ONNX_FILE, TRAINING_FILE, "README.md"}
    | {"tokenizer_config.json", "tokenizer.json", "characters.json", "words.json"}
    | {"vocabulary.json", "lexicon.txt"}
    | {path.name for path in _CODE.glob("[!_]*.py")}
)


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
    replaces = "|".join([*map(re.escape, MODEL_FILES), ENDPOINT_FILES.pattern])
    return Upload("model", files | endpoint_files(folder), re.compile(replaces))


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
    folder = model_folder(name)
    files = space_files(folder, _model_files(folder))
    # A Space from pingxi 0.1 has an app.py, which nothing runs now.
    return Upload("space", files, re.compile(r"(pingxi|model)/.*|app\.py"))
