"""Run an exported model on ONNX Runtime, without torch."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from pingxi.errors import PingxiError, reported_as
from pingxi.files.digests import file_digest
from pingxi.inference.cores import core_count
from pingxi.inference.model_folders import BUNDLED_MODEL, ONNX_FILE, WEIGHTS_FILE
from pingxi.modeling.best_span import read_best_span
from pingxi.modeling.decoding import Decoder
from pingxi.modeling.encoding import Integers, load_encoding
from pingxi.modeling.records import Opinion
from pingxi.modeling.windows import Windows

DIGEST_KEY = "weights_sha256"
_BATCH_TOKENS = 1024  # keeps a batch's activations in the core's own cache

# For builds that ignore the variable, and for a program that imported the library before pingxi.
onnxruntime.disable_telemetry_events()


class OnnxBackend:
    """Runs one-thread batches side by side, which beats splitting small products over cores."""

    def __init__(self, folder: Path, config: dict[str, Any], threads: int | None) -> None:
        if not (folder / ONNX_FILE).exists():
            raise PingxiError(f"{folder} has no ONNX export: run pingxi export --model on it")
        self.config, self.threads = config, threads or core_count()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every batch shape
        with reported_as(f"cannot load the model {folder}"):
            self.encoding = load_encoding(folder)
            self.session = onnxruntime.InferenceSession(
                folder / ONNX_FILE, options, providers=["CPUExecutionProvider"]
            )
        self._check_fresh(folder)

    def _check_fresh(self, folder: Path) -> None:
        weights = folder / WEIGHTS_FILE
        exported_from = self.session.get_modelmeta().custom_metadata_map.get(DIGEST_KEY)
        if folder != BUNDLED_MODEL and weights.exists() and file_digest(weights) != exported_from:
            raise PingxiError(
                f"the weights in {folder} have changed since their ONNX export: "
                "run pingxi export --model on it again"
            )

    def __call__(self, texts: Sequence[str]) -> list[list[Opinion]]:
        windows = Windows(
            texts, self.encoding, self.config["window_size"], self.config["tidies_text"]
        )
        # A pool per call leaves no thread behind, so a forked process can use this extractor.
        with ThreadPoolExecutor(self.threads) as pool:
            # Starting threads costs more than a few short reviews do.
            map_batches = pool.map if len(windows.tokens.ids) > 256 else map
            if self.config["model_type"] == "pingxi-boundary":
                return read_best_span(
                    windows,
                    lambda batch: self.session.run(None, {"input_ids": windows.input_ids(batch)})[
                        0
                    ],
                    _BATCH_TOKENS,
                    map_batches,
                )
            return Decoder.of(self.config).read(
                windows, self._score_pairs, _BATCH_TOKENS, map_batches
            )

    def _score_pairs(self, input_ids: Integers) -> list[np.ndarray]:
        floor = np.array(self.config["threshold"], dtype=np.float32)
        outputs: list[np.ndarray] = self.session.run(None, {"input_ids": input_ids, "floor": floor})
        return outputs
