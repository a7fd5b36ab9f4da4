"""Qu, Wu and Wang's aspect lexicons, as a Transformers model. All it knows is in lexicon.txt."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import BatchEncoding
from transformers.utils import ModelOutput

from .base import PingxiConfig, PingxiModel
from .encoding import SPECIAL_TOKENS, CharacterEncoding
from .lexicon import LEXICON_FILE, Lexicon
from .tokenization_characters import CharacterTokenizer

# Older Transformers copies only the files that this one names, so these are named too.
_INDIRECT_IMPORTS = """
import .pipeline
import .records
import .saved_format
import .tidying
import .windows
"""


class LexiconTokenizer(CharacterTokenizer):
    """Gives ``aspect_hits``: how many words of each aspect a text holds."""

    vocab_files_names = {"lexicon_file": LEXICON_FILE}

    def __init__(
        self, lexicon_file: str | None = None, *, lexicon: Lexicon | None = None, **kwargs: Any
    ) -> None:
        self.lexicon = lexicon or Lexicon.from_lines(
            Path(str(lexicon_file)).read_text(encoding="utf-8-sig").splitlines()
        )
        super().__init__(encoding=CharacterEncoding([*SPECIAL_TOKENS], {}), **kwargs)

    def __call__(self, text: Any, *args: Any, **kwargs: Any) -> BatchEncoding:
        found = map(self.lexicon.matches, [text] if isinstance(text, str) else text)
        hits = [[names.count(aspect) for aspect in self.lexicon.words] for names in found]
        return BatchEncoding({"aspect_hits": torch.tensor(hits)})

    def save_vocabulary(
        self, save_directory: str, filename_prefix: str | None = None
    ) -> tuple[str, ...]:
        path = self._saved_path("lexicon_file", save_directory, filename_prefix)
        path.write_text(str(self.lexicon), encoding="utf-8")
        return (str(path),)


class AspectLexiconConfig(PingxiConfig):
    model_type = "pingxi-aspect-lexicon"

    answer_field: str = "aspects"


@dataclass
class AspectOutput(ModelOutput):
    """``aspect_vectors`` is ``(batch, aspects)`` of 0 and 1, in the lexicon's order."""

    aspect_vectors: Tensor | None = None


class AspectLexiconModel(PingxiModel):
    config_class = AspectLexiconConfig
    tokenizer_class = LexiconTokenizer

    def __init__(self, config: AspectLexiconConfig) -> None:
        super().__init__(config)
        # Transformers reads a model's device and dtype from its first weight, so it needs one.
        self.anchor = nn.Parameter(torch.zeros(1), requires_grad=False)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        nn.init.zeros_(self.anchor)

    def forward(self, aspect_hits: Tensor) -> AspectOutput:
        return AspectOutput(aspect_vectors=(aspect_hits > 0).to(self.anchor))

    def answer(self, texts: Sequence[str], tokenizer: Any) -> list[list[str]]:
        return [tokenizer.lexicon.aspects(text) for text in texts]
