"""The character table as a Transformers tokenizer."""

from pathlib import Path
from typing import Any

from transformers import PreTrainedTokenizer

from .encoding import CHARACTERS_FILE, FIRST, LAST, PAD, UNKNOWN, CharacterEncoding


class CharacterTokenizer(PreTrainedTokenizer):
    """One token per code point, so that position ``i + 1`` is character ``i``."""

    vocab_files_names = {"characters_file": CHARACTERS_FILE}
    model_input_names = ["input_ids", "attention_mask"]
    _auto_class = "AutoTokenizer"

    def __init__(
        self,
        characters_file: str | None = None,
        *,
        encoding: CharacterEncoding | None = None,
        **kwargs: Any,
    ) -> None:
        self.pingxi_encoding = encoding or CharacterEncoding.from_file(str(characters_file))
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
        return self.pingxi_encoding.tokens[index]

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        return "".join(tokens)

    def save_vocabulary(
        self, save_directory: str, filename_prefix: str | None = None
    ) -> tuple[str, ...]:
        name = f"{filename_prefix}-{CHARACTERS_FILE}" if filename_prefix else CHARACTERS_FILE
        path = Path(save_directory) / name
        self.pingxi_encoding.save(path)
        return (str(path),)
