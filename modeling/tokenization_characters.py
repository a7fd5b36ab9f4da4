"""The character table as a Transformers tokenizer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from transformers import PreTrainedTokenizer

from .encoding import CHARACTERS_FILE, FIRST, LAST, PAD, UNKNOWN, CharacterEncoding, Integers


class CharacterTokenizer(PreTrainedTokenizer):
    """One token per code point, so that position ``i + 1`` is character ``i``."""

    vocab_files_names = {"table_file": CHARACTERS_FILE}
    model_input_names = ["input_ids", "attention_mask"]
    encoding_class: Any = CharacterEncoding
    _auto_class = "AutoTokenizer"

    def __init__(
        self, table_file: str | None = None, *, encoding: Any = None, **kwargs: Any
    ) -> None:
        self.pingxi_encoding = encoding or self.encoding_class.from_file(table_file)
        tokens = self.pingxi_encoding.tokens
        self._vocabulary = {token: index for index, token in enumerate(tokens)}
        defaults = {
            "pad_token": PAD,
            "unk_token": UNKNOWN,
            "cls_token": FIRST,
            "sep_token": LAST,
            "split_special_tokens": True,
        }
        super().__init__(**defaults | kwargs)

    @property
    def vocab_size(self) -> int:
        return len(self._vocabulary)

    def get_vocab(self) -> dict[str, int]:
        return dict(self._vocabulary)

    def __call__(
        self, text: Any, *args: Any, return_offsets_mapping: bool = False, **kwargs: Any
    ) -> Any:
        """Transformers gives offsets only for its Rust tokenizers, so ours are added here."""
        if not return_offsets_mapping:
            return super().__call__(text, *args, **kwargs)
        return self._with_token_values(text, "offset_mapping", self._offsets, *args, **kwargs)

    def _offsets(self, text: str) -> Integers:
        tokens = self.pingxi_encoding.encode([text])
        return np.column_stack([tokens.starts, tokens.ends])

    def _with_token_values(
        self,
        text: Any,
        name: str,
        values_of: Callable[[str], Integers],
        *args: Any,
        return_tensors: Any = None,
        **kwargs: Any,
    ) -> Any:
        """The usual encoding, and a row of values for each token, with zeros for special ones."""
        if args or kwargs.get("text_pair") or kwargs.get("is_split_into_words"):
            raise ValueError(f"{name} is given only for whole, single texts")
        wanted = kwargs.get("return_special_tokens_mask")
        kwargs["return_special_tokens_mask"] = True
        encoded = CharacterTokenizer.__call__(self, text, **kwargs)
        masks = encoded["special_tokens_mask"] if wanted else encoded.pop("special_tokens_mask")
        single, rows = isinstance(text, str), []
        for one, mask in [(text, masks)] if single else zip(text, masks, strict=True):
            values, kept = values_of(one), mask.count(0)
            first = len(values) - kept if self.truncation_side == "left" else 0
            row = np.zeros((len(mask), values.shape[1]), dtype=np.int64)
            row[np.equal(mask, 0)] = values[first : first + kept]
            rows.append(list(map(tuple, row.tolist())))
        encoded[name] = rows[0] if single else rows
        return encoded.convert_to_tensors(return_tensors, prepend_batch_axis=single)

    def build_inputs_with_special_tokens(self, ids: list[int], pair: Any = None) -> list[int]:
        return [
            self.cls_token_id,
            *ids,
            *([self.sep_token_id, *pair] if pair else []),
            self.sep_token_id,
        ]

    def get_special_tokens_mask(
        self,
        token_ids_0: list[int],
        token_ids_1: Any = None,
        already_has_special_tokens: bool = False,
    ) -> list[int]:
        """An unknown character is a token of the text, though its id is a special one."""
        if not already_has_special_tokens:
            token_ids_0 = self.build_inputs_with_special_tokens(token_ids_0, token_ids_1)
        frame = (self.cls_token_id, self.sep_token_id, self.pad_token_id)
        return [int(token in frame) for token in token_ids_0]

    def _tokenize(self, text: str, **kwargs: Any) -> list[str]:
        return [self._convert_id_to_token(i) for i in self.pingxi_encoding.encode([text]).ids]

    def _convert_token_to_id(self, token: str) -> int:
        return self._vocabulary.get(token, self._vocabulary[UNKNOWN])

    def _convert_id_to_token(self, index: int) -> str:
        return str(self.pingxi_encoding.tokens[index])

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        return "".join(tokens)

    def save_vocabulary(
        self, save_directory: str, filename_prefix: str | None = None
    ) -> tuple[str, ...]:
        path = self._saved_path("table_file", save_directory, filename_prefix)
        self.pingxi_encoding.save(path)
        return (str(path),)

    def _saved_path(self, file: str, folder: str, prefix: str | None) -> Path:
        return Path(folder) / "-".join(filter(None, (prefix, self.vocab_files_names[file])))
