"""The character table as a Transformers tokenizer."""

from pathlib import Path
from typing import Any

from transformers import PreTrainedTokenizer

from .encoding import CHARACTERS_FILE, FIRST, LAST, PAD, UNKNOWN, CharacterEncoding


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
            "special_tokens_pattern": "cls_sep",
            "split_special_tokens": True,
        }
        super().__init__(**defaults | kwargs)

    @property
    def vocab_size(self) -> int:
        return len(self._vocabulary)

    def get_vocab(self) -> dict[str, int]:
        return dict(self._vocabulary)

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
